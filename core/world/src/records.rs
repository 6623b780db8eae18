//! Events as plain data, for bindings and for other engines' queues.

use bytemuck::{Pod, Zeroable};

use crate::event::FlatEvent;
use crate::{Event, Handle, World};

/// What an [`EventRecord`] tells of. The numbers never change, and later versions add more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct EventKind(pub u32);

impl EventKind {
    /// [`Event::StateEntered`]. `index` is the state, and `seconds` what was left of the step.
    pub const STATE_ENTERED: Self = Self(0);
    /// [`Event::StateRepeated`]. The same.
    pub const STATE_REPEATED: Self = Self(1);
    /// [`Event::StateLoop`]. `index` is the state.
    pub const STATE_LOOP: Self = Self(2);
    /// [`Event::Arrived`].
    pub const ARRIVED: Self = Self(3);
    /// [`Event::Left`]. `position` is where it got to.
    pub const LEFT: Self = Self(4);
    /// [`Event::ActionChanged`]. `index` is the action.
    pub const ACTION_CHANGED: Self = Self(5);
    /// [`Event::Passed`]. `index` is the stage.
    pub const PASSED: Self = Self(6);
    /// [`Event::Unreachable`].
    pub const UNREACHABLE: Self = Self(7);
    /// [`Event::Falling`]. `index` is 1 if it is now falling.
    pub const FALLING: Self = Self(8);
    /// [`Event::StartedMoving`]. `index` is the action.
    pub const STARTED_MOVING: Self = Self(9);
    /// [`Event::Bored`]. `index` is the action.
    pub const BORED: Self = Self(10);
    /// [`Event::Cue`]. `index` is the action, `detail` the cue, `id` the ticket or 0, and `seconds` how late it is.
    pub const CUE: Self = Self(11);
    /// [`Event::ActionFinished`]. `index` is the action, `id` the ticket, and `seconds` how late it is.
    pub const ACTION_FINISHED: Self = Self(12);
    /// [`Event::ClipEnded`]. `index` is the animation.
    pub const CLIP_ENDED: Self = Self(13);
    /// [`Event::ClipLoaded`]. `id` is the kind, `index` the animation, and `detail` 1 if it failed.
    pub const CLIP_LOADED: Self = Self(14);
    /// [`Event::TrackerLimit`]. `index` is the tracker, and `detail` the limit.
    pub const TRACKER_LIMIT: Self = Self(15);
    /// [`Event::Timer`]. `id` is the timer, and `index` its tag.
    pub const TIMER: Self = Self(16);
    /// [`Event::TrapEntered`]. `id` is the trap, and `index` its tag.
    pub const TRAP_ENTERED: Self = Self(17);
    /// [`Event::TrapLeft`]. The same.
    pub const TRAP_LEFT: Self = Self(18);
    /// [`Event::TrapViewer`]. The same, and `detail` is 1 if it is now inside.
    pub const TRAP_VIEWER: Self = Self(19);
    /// [`Event::Mark`]. `index` is the tag, and `seconds` how long ago it was passed.
    pub const MARK: Self = Self(20);
    /// [`Event::SpaceChanged`]. `index` is the space.
    pub const SPACE_CHANGED: Self = Self(21);
    /// [`Event::BoidsLanded`].
    pub const BOIDS_LANDED: Self = Self(22);
    /// [`Event::Trail`]. `index` is the terrain, and `detail` has 1 for sound, 2 for spray and 4 for marks.
    pub const TRAIL: Self = Self(23);
    /// [`Event::Despawned`]. `position` is where it was.
    pub const DESPAWNED: Self = Self(24);
    /// [`Event::LinkEntered`]. `index` is the link, and `detail` 1 if it is taken from its second end.
    pub const LINK_ENTERED: Self = Self(25);
    /// [`Event::LinkLeft`]. `index` is the link.
    pub const LINK_LEFT: Self = Self(26);
    /// [`Event::FormationArrived`]. `id` is the formation.
    pub const FORMATION_ARRIVED: Self = Self(27);
    /// [`Event::Served`]. `id` is the queue.
    pub const SERVED: Self = Self(28);
    /// [`Event::SeatEntered`]. `id` is the seat.
    pub const SEAT_ENTERED: Self = Self(29);
    /// [`Event::SeatLeft`]. The same.
    pub const SEAT_LEFT: Self = Self(30);
}

/// An [`Event`] in 56 bytes. Its [kind](EventKind) says which fields it uses, and the others are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct EventRecord {
    /// What happened.
    pub kind: EventKind,
    /// A state, an action, a tag or the like, or `u32::MAX` where the event has `None`.
    pub index: u32,
    /// Who it happened to, or the default handle for nobody.
    pub character: Handle,
    /// That character's [own number](crate::Spawn::user_id), even if it has just gone.
    pub user_id: u64,
    /// The bits of a trap, a timer, a ticket, a kind, a formation, a queue or a seat.
    pub id: u64,
    /// A second number.
    pub detail: u32,
    /// A time.
    pub seconds: f32,
    /// Metres.
    pub position: [f32; 3],
    /// 0.
    pub reserved: u32,
}

impl EventRecord {
    /// With no user id.
    fn of(event: &Event) -> Self {
        let FlatEvent { kind, character, numbers: [index, detail, _], seconds } = event.flat();
        let character = character.unwrap_or_default();
        let plain = Self { kind, index, character, detail, seconds, ..Self::default() };
        match *event {
            Event::Left { position, .. } | Event::Despawned { position, .. } => {
                Self { position, ..plain }
            }
            Event::Cue { action, cue, ticket, .. } => Self {
                id: ticket.map_or(0, |ticket| ticket.to_bits()),
                index: action,
                detail: cue,
                ..plain
            },
            Event::ActionFinished { action, ticket, .. } => {
                Self { id: ticket.to_bits(), index: action, detail: 0, ..plain }
            }
            Event::ClipLoaded { kind, animation, failed } => {
                Self { id: kind.to_bits(), index: animation, detail: failed.into(), ..plain }
            }
            Event::Timer { timer, tag, .. } => {
                Self { id: timer.to_bits(), index: tag, detail: 0, ..plain }
            }
            Event::TrapEntered { trap, tag, .. }
            | Event::TrapLeft { trap, tag, .. }
            | Event::TrapViewer { trap, tag, .. } => {
                Self { id: trap.to_bits(), index: tag, ..plain }
            }
            Event::Trail { sound, spray, track_marks, .. } => Self {
                detail: u32::from(sound) | u32::from(spray) << 1 | u32::from(track_marks) << 2,
                ..plain
            },
            Event::FormationArrived { .. }
            | Event::Served { .. }
            | Event::SeatEntered { .. }
            | Event::SeatLeft { .. } => Self { id: index.into(), index: 0, ..plain },
            _ => plain,
        }
    }
}

impl World {
    /// The same as [`Self::events`], as flat records.
    pub fn event_records(&self) -> impl ExactSizeIterator<Item = EventRecord> {
        self.events().iter().map(|event| {
            let record = EventRecord::of(event);
            EventRecord { user_id: self.user_id_in_event(record.character), ..record }
        })
    }

    /// The [user id](crate::Spawn::user_id) of a character that any event of the last step names, even if it has gone.
    pub fn user_id_in_event(&self, character: Handle) -> u64 {
        match self.crowd.row(character) {
            Ok((table, row)) => table.user_ids.get(row),
            Err(_) => self.events.departed.get(&character).map_or(0, |departure| departure.user_id),
        }
    }
}
