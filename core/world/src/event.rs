//! What a step reports.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use teem_animation::{Ticket, TrackerLimit};
use teem_navigation::TrapId;
use teem_table::Handle;
use teem_table::workers::Workers;

use crate::{EventKind, FormationId, KindId, QueueId, SeatId, TimerId};

/// Something that happened. Events come pass by pass, and in a stable order
/// within each.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Event {
    /// Its machine entered a state. A state that is passed straight through is not reported.
    #[non_exhaustive]
    StateEntered {
        /// Who.
        character: Handle,
        /// The state's index in the [`Machine`](crate::Machine).
        state: u32,
        /// Seconds of the step that were left, in a machine that carries the remainder. Else 0.
        leftover: f32,
    },
    /// Its machine went from a state to the same state, which only restarts the timer.
    #[non_exhaustive]
    StateRepeated {
        /// Who.
        character: Handle,
        /// The state's index.
        state: u32,
        /// As for [`Event::StateEntered`].
        leftover: f32,
    },
    /// Its machine entered 64 states in one step, and was stopped until the next.
    #[non_exhaustive]
    StateLoop {
        /// Who.
        character: Handle,
        /// The index of the state that it stopped in.
        state: u32,
    },
    /// It reached a stage of its route, and goes on to the next.
    #[non_exhaustive]
    Passed {
        /// Who.
        character: Handle,
        /// The stage's index in the [`Route`](teem_navigation::Route).
        stage: u32,
    },
    /// No way wide enough leads to its goal, so it stands until one opens, or [goes as near as it can](crate::Goal::Approach); or its leader has gone.
    #[non_exhaustive]
    Unreachable {
        /// Who.
        character: Handle,
    },
    /// It reached its exit, or came to rest in its goal or at the edge of the crowd that fills it.
    #[non_exhaustive]
    Arrived {
        /// Who.
        character: Handle,
    },
    /// It left the world, by an exit or by a state. Its handle is now stale.
    #[non_exhaustive]
    Left {
        /// Who.
        character: Handle,
        /// Where it was at the end of its last step.
        #[serde(default)]
        position: [f32; 3],
    },
    /// A call or a command removed it. Its handle is now stale.
    #[non_exhaustive]
    Despawned {
        /// Who.
        character: Handle,
        /// Where it was, in metres.
        position: [f32; 3],
    },
    /// The matcher chose another action.
    #[non_exhaustive]
    ActionChanged {
        /// Who.
        character: Handle,
        /// An index into [`Character::actions`](teem_animation::Character::actions).
        action: Option<u32>,
    },
    /// It took up or left a [falling](teem_animation::Action::falling) action.
    #[non_exhaustive]
    Falling {
        /// Who.
        character: Handle,
        /// Whether it is now falling.
        falling: bool,
    },
    /// Its speed rose to 0.1 m/s. Only with [`Matching::report_starts`](teem_animation::Matching::report_starts).
    #[non_exhaustive]
    StartedMoving {
        /// Who.
        character: Handle,
        /// The action that it sets off with.
        action: Option<u32>,
    },
    /// One action has outlasted its [patience](teem_animation::Matching::patience), or the matcher has since chosen another.
    #[non_exhaustive]
    Bored {
        /// Who.
        character: Handle,
        /// That action, or `None` when it is bored no longer.
        action: Option<u32>,
    },
    /// An action passed one of its cues.
    #[non_exhaustive]
    Cue {
        /// Who.
        character: Handle,
        /// An index into [`Character::actions`](teem_animation::Character::actions).
        action: u32,
        /// An index into that action's cues.
        cue: u32,
        /// Which playing it was, unless it is the matcher's.
        ticket: Option<Ticket>,
        /// Seconds before the end of the step that it happened.
        lateness: f32,
    },
    /// A queued action has faded out, handed over to the next, or been stopped before it began.
    #[non_exhaustive]
    ActionFinished {
        /// Who.
        character: Handle,
        /// An index into [`Character::actions`](teem_animation::Character::actions).
        action: u32,
        /// Which playing it was.
        ticket: Ticket,
        /// Seconds before the end of the step that it happened.
        lateness: f32,
    },
    /// A clip that was played once got to its end.
    #[non_exhaustive]
    ClipEnded {
        /// Who.
        character: Handle,
        /// An index into [`World::animations`](crate::World::animations).
        animation: u32,
    },
    /// A load in the background is over.
    #[non_exhaustive]
    ClipLoaded {
        /// The kind that it was for.
        kind: KindId,
        /// An index into [`World::animations`](crate::World::animations). The reason for a failure is there.
        animation: u32,
        /// Whether it failed.
        failed: bool,
    },
    /// A tracker that [reports](teem_animation::Tracker::report_limits) came to a limit.
    #[non_exhaustive]
    TrackerLimit {
        /// Who.
        character: Handle,
        /// Its index in the character's settings.
        tracker: u32,
        /// Which.
        limit: TrackerLimit,
    },
    /// A timer came due.
    #[non_exhaustive]
    Timer {
        /// Which.
        timer: TimerId,
        /// What it was set with.
        tag: u32,
        /// Whom it was set for.
        character: Option<Handle>,
    },
    /// It is in a trap, and was not at the last step.
    #[non_exhaustive]
    TrapEntered {
        /// Which.
        trap: TrapId,
        /// That of the trap.
        tag: u32,
        /// Who.
        character: Handle,
    },
    /// It was in a trap, and no longer is. It may have left the world.
    #[non_exhaustive]
    TrapLeft {
        /// Which.
        trap: TrapId,
        /// That of the trap.
        tag: u32,
        /// Who.
        character: Handle,
    },
    /// The [viewer](crate::World::set_viewer) entered or left a trap.
    #[non_exhaustive]
    TrapViewer {
        /// Which.
        trap: TrapId,
        /// That of the trap.
        tag: u32,
        /// Whether it is now inside.
        inside: bool,
    },
    /// Its playback passed a [`Mark`](crate::Mark).
    #[non_exhaustive]
    Mark {
        /// Who.
        character: Handle,
        /// That of the mark.
        tag: u32,
        /// Seconds of playback since.
        missed_by: f32,
    },
    /// Its samples took it into another space.
    #[non_exhaustive]
    SpaceChanged {
        /// Who.
        character: Handle,
        /// The new one.
        space: u32,
    },
    /// At least one boid of its landing flock is at its feet. It comes in every such step.
    #[non_exhaustive]
    BoidsLanded {
        /// The leader.
        character: Handle,
    },
    /// On a [course](teem_navigation::Course), it set off, stopped, or came onto another terrain. What it leaves behind goes on until
    /// its next such event.
    #[non_exhaustive]
    Trail {
        /// Who.
        character: Handle,
        /// An index into [`Course::terrains`](teem_navigation::Course::terrains), or `None` when it has stopped.
        terrain: Option<u32>,
        /// Whether it now makes that terrain's sound.
        sound: bool,
        /// Whether it now throws up spray.
        spray: bool,
        /// Whether it now leaves marks.
        track_marks: bool,
    },
    /// It went on to a [link](teem_navigation::Link).
    #[non_exhaustive]
    LinkEntered {
        /// Who.
        character: Handle,
        /// An index into [`Level::links`](teem_navigation::Level::links).
        link: u32,
        /// Whether it goes from the second end to the first.
        is_reversed: bool,
    },
    /// It came to the end of that link, or was taken off it.
    #[non_exhaustive]
    LinkLeft {
        /// Who.
        character: Handle,
        /// The same index.
        link: u32,
    },
    /// A formation has got to its goal, or has halted, and is formed.
    #[non_exhaustive]
    FormationArrived {
        /// Which.
        formation: FormationId,
    },
    /// Its turn at the front of a queue is over.
    #[non_exhaustive]
    Served {
        /// Who.
        character: Handle,
        /// Where.
        queue: QueueId,
    },
    /// It has got into a seat.
    #[non_exhaustive]
    SeatEntered {
        /// Who.
        character: Handle,
        /// Which.
        seat: SeatId,
    },
    /// It is out of that seat again. It may have left the world.
    #[non_exhaustive]
    SeatLeft {
        /// Who.
        character: Handle,
        /// Which.
        seat: SeatId,
    },
}

/// What every kind of event comes down to, for hashing, sorting and records.
pub(crate) struct FlatEvent {
    pub kind: EventKind,
    pub character: Option<Handle>,
    pub numbers: [u32; 3],
    pub seconds: f32,
}

impl Event {
    /// Who it happened to, if it was to one character.
    pub fn character(&self) -> Option<Handle> {
        self.flat().character
    }

    /// A departure. Its position is filled in once the step has moved everyone.
    pub(crate) fn left(character: Handle) -> Self {
        Self::Left { character, position: [0.0; 3] }
    }

    pub(crate) fn flat(&self) -> FlatEvent {
        let flat =
            |kind, character, numbers, seconds| FlatEvent { kind, character, numbers, seconds };
        let one =
            |kind, character, index, seconds| flat(kind, Some(character), [index, 0, 0], seconds);
        match *self {
            Event::StateEntered { character, state, leftover } => {
                one(EventKind::STATE_ENTERED, character, state, leftover)
            }
            Event::StateRepeated { character, state, leftover } => {
                one(EventKind::STATE_REPEATED, character, state, leftover)
            }
            Event::StateLoop { character, state } => {
                one(EventKind::STATE_LOOP, character, state, 0.0)
            }
            Event::Arrived { character } => one(EventKind::ARRIVED, character, 0, 0.0),
            Event::Left { character, .. } => one(EventKind::LEFT, character, 0, 0.0),
            Event::ActionChanged { character, action } => {
                one(EventKind::ACTION_CHANGED, character, action.unwrap_or(u32::MAX), 0.0)
            }
            Event::Passed { character, stage } => one(EventKind::PASSED, character, stage, 0.0),
            Event::Unreachable { character } => one(EventKind::UNREACHABLE, character, 0, 0.0),
            Event::Falling { character, falling } => {
                one(EventKind::FALLING, character, falling.into(), 0.0)
            }
            Event::StartedMoving { character, action } => {
                one(EventKind::STARTED_MOVING, character, action.unwrap_or(u32::MAX), 0.0)
            }
            Event::Bored { character, action } => {
                one(EventKind::BORED, character, action.unwrap_or(u32::MAX), 0.0)
            }
            Event::Cue { character, action, cue, ticket, lateness } => flat(
                EventKind::CUE,
                Some(character),
                [ticket.map_or(0, |ticket| ticket.0), action, cue],
                lateness,
            ),
            Event::ActionFinished { character, action, ticket, lateness } => {
                flat(EventKind::ACTION_FINISHED, Some(character), [ticket.0, action, 0], lateness)
            }
            Event::ClipEnded { character, animation } => {
                one(EventKind::CLIP_ENDED, character, animation, 0.0)
            }
            Event::ClipLoaded { kind, animation, failed } => {
                flat(EventKind::CLIP_LOADED, None, [kind.0, animation, failed.into()], 0.0)
            }
            Event::TrackerLimit { character, tracker, limit } => {
                flat(EventKind::TRACKER_LIMIT, Some(character), [tracker, limit as u32, 0], 0.0)
            }
            Event::Timer { timer, tag, character } => {
                flat(EventKind::TIMER, character, [timer.0 as u32, tag, 0], 0.0)
            }
            Event::TrapEntered { trap, character, .. } => {
                one(EventKind::TRAP_ENTERED, character, trap.0 as u32, 0.0)
            }
            Event::TrapLeft { trap, character, .. } => {
                one(EventKind::TRAP_LEFT, character, trap.0 as u32, 0.0)
            }
            Event::TrapViewer { trap, inside, .. } => {
                flat(EventKind::TRAP_VIEWER, None, [trap.0 as u32, inside.into(), 0], 0.0)
            }
            Event::Mark { character, tag, missed_by } => {
                one(EventKind::MARK, character, tag, missed_by)
            }
            Event::SpaceChanged { character, space } => {
                one(EventKind::SPACE_CHANGED, character, space, 0.0)
            }
            Event::Despawned { character, .. } => one(EventKind::DESPAWNED, character, 0, 0.0),
            Event::LinkEntered { character, link, is_reversed } => {
                flat(EventKind::LINK_ENTERED, Some(character), [link, is_reversed.into(), 0], 0.0)
            }
            Event::LinkLeft { character, link } => one(EventKind::LINK_LEFT, character, link, 0.0),
            Event::FormationArrived { formation } => {
                flat(EventKind::FORMATION_ARRIVED, None, [formation.0, 0, 0], 0.0)
            }
            Event::Served { character, queue } => one(EventKind::SERVED, character, queue.0, 0.0),
            Event::SeatEntered { character, seat } => {
                one(EventKind::SEAT_ENTERED, character, seat.0, 0.0)
            }
            Event::SeatLeft { character, seat } => {
                one(EventKind::SEAT_LEFT, character, seat.0, 0.0)
            }
            Event::BoidsLanded { character } => one(EventKind::BOIDS_LANDED, character, 0, 0.0),
            Event::Trail { character, terrain, .. } => {
                one(EventKind::TRAIL, character, terrain.unwrap_or(u32::MAX), 0.0)
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Events {
    /// What the last step reported, or the present one has so far.
    pub reported: Vec<Event>,
    /// What has happened since, for the next step to report.
    pub pending: Vec<Event>,
    /// A hash of every event so far.
    pub history: u64,
    /// Those with user ids who have gone so lately that events can still name them.
    pub departed: BTreeMap<Handle, Departure>,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct Departure {
    pub user_id: u64,
    pub tick: u64,
}

impl Events {
    /// Starts a step's report with what calls have caused since the last.
    pub fn start_step(&mut self) {
        let is_burst = self.pending.len() >= teem_table::LARGE;
        self.reported.clear();
        if is_burst {
            std::mem::swap(&mut self.reported, &mut self.pending);
            teem_simd::release_spare(&mut self.pending);
        }
        self.reported.append(&mut self.pending);
    }

    /// The hash of all events so far, with this step's. Those of a burst are hashed side by side.
    pub fn fold_reported(&self, workers: &Workers) -> u64 {
        const TASK: usize = 1 << 14;
        let history = self.history.wrapping_add(1);
        if self.reported.len() < teem_table::LARGE {
            return fold(history, &self.reported);
        }
        let sum = AtomicU64::new(0);
        workers.for_each(self.reported.par_chunks(TASK).enumerate(), |(task, events)| {
            sum.fetch_add(fold(history.wrapping_add(task as u64), events), Ordering::Relaxed);
        });
        sum.into_inner()
    }
}

/// Continues a hash of events.
pub(crate) fn fold(history: u64, events: &[Event]) -> u64 {
    events.iter().fold(history, |history, event| {
        let FlatEvent { kind, character, numbers: [first, second, third], seconds } = event.flat();
        let [index, generation] = bytemuck::cast(character.unwrap_or(Handle::from_bits(0)));
        let words = [kind.0, index, generation, first, second, third, seconds.to_bits()];
        xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::bytes_of(&words), history)
    })
}
