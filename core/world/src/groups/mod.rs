//! Formations, companions, queues and seats. Each is a holder of [slots](teem_navigation::motion::slot).

mod claim;
mod companions;
mod formation;
mod keeping;
mod pass;
mod queue;
mod seat;
mod sites;
mod snapshot;
mod status;

pub(crate) use claim::{Claim, want};
use companions::Companions;
use formation::FormationState;
pub use formation::{Formation, FormationId, FormationStatus, March};
pub(crate) use keeping::squared_up;
pub(crate) use pass::Grouping;
use queue::QueueState;
pub use queue::{Queue, QueueId};
use rustc_hash::FxHashMap;
use seat::SeatState;
pub use seat::{Seat, SeatId};
use sites::Sites;
pub(crate) use snapshot::SavedGroups;
pub use status::{Holder, SlotStatus};
use teem_navigation::motion::journey::Note;
use teem_navigation::motion::slot::Slot;
use teem_table::error::{Error, invalid};

/// Seconds between a holder's looks at its members and its surroundings, and between a member's looks at its slot.
const INTERVAL: f32 = 0.25;
/// How many times its holder's speed a member may hurry at.
const HURRY: f32 = 1.4;

#[derive(Default)]
pub(crate) struct Groups {
    formations: Vec<FormationState>,
    /// Where each id is among those.
    formation_indices: FxHashMap<u32, usize>,
    /// These three are in the order of their ids.
    companions: Vec<Companions>,
    queues: Vec<QueueState>,
    seats: Vec<SeatState>,
    /// The last id that any holder was given.
    last_id: u32,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    /// By number. They are all empty between steps.
    slots: Vec<Slot>,
    /// For each block of those, whether any turns its character in this step.
    facing: Vec<bool>,
    /// What each formation shows the others of itself.
    signals: Vec<formation::Signal>,
    notes: Vec<(u32, Note)>,
    /// The numbers of those whom seats move in this step, and their velocities.
    sitters: Vec<(usize, glam::Vec2)>,
    queue_sites: Sites,
    seat_sites: Sites,
}

impl Groups {
    /// Whether there is no holder of slots.
    pub fn is_empty(&self) -> bool {
        self.formations.is_empty()
            && self.companions.is_empty()
            && self.queues.is_empty()
            && self.seats.is_empty()
    }

    fn next_id(&mut self) -> Result<u32, Error> {
        // The greatest is what an id that is out of range becomes.
        let id = self.last_id.checked_add(1).filter(|&id| id < u32::MAX);
        self.last_id = id.ok_or_else(|| invalid("the world", "has used up its ids"))?;
        Ok(self.last_id)
    }
}

/// Spreads over the ticks what is done once in an [`INTERVAL`].
#[derive(Clone, Copy)]
struct Beat {
    tick: u64,
    period: u64,
}

impl Beat {
    fn new(tick: u64, dt: f32) -> Self {
        Self { tick, period: ((INTERVAL / dt).round() as u64).max(1) }
    }

    /// The same, so many times as seldom.
    fn slower(self, times: u64) -> Self {
        Self { period: self.period.saturating_mul(times), ..self }
    }

    #[inline]
    fn is_due(self, turn: usize) -> bool {
        (self.tick + turn as u64).is_multiple_of(self.period)
    }
}
