//! What happened in a step.

use teem::world::{EventKind, EventRecord};

use crate::arguments::hand_over;
use crate::error::TeemResult;
use crate::geometry::{TeemHandle, TeemVec3};
use crate::world::TeemWorld;

/// What an event tells of. The numbers never change. Pass over any that you do not know: a scenario can cause more.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum TeemEventKind {
    /// It entered the state `index`, with `seconds` of the step left.
    StateEntered = 0,
    /// The timer of the state `index` started again.
    StateRepeated = 1,
    /// Its states went round without taking any time, and it was stopped in `index`.
    StateLoop = 2,
    /// It got to its goal.
    Arrived = 3,
    /// It left the world, at `position`.
    Left = 4,
    /// Its matched action is now `index`, or `TEEM_NONE`.
    ActionChanged = 5,
    /// It passed the stage `index` of its route.
    Passed = 6,
    /// No way leads to its goal.
    Unreachable = 7,
    /// The action `index` passed its cue `detail`, `seconds` ago. `id` is the ticket, or 0.
    Cue = 11,
    /// The action `index`, with the ticket `id`, ended `seconds` ago.
    ActionFinished = 12,
    /// A clip that was played once got to its end.
    ClipEnded = 13,
    /// It entered the trap whose bits are `id`, and whose tag is `index`.
    TrapEntered = 17,
    /// It left that trap.
    TrapLeft = 18,
    /// It was despawned, at `position`.
    Despawned = 24,
    /// It went on to the link `index` of a scenario's level.
    LinkEntered = 25,
    /// It came off that link.
    LinkLeft = 26,
    /// The formation whose bits are `id` is at its goal, and formed.
    FormationArrived = 27,
    /// It was served in a queue.
    Served = 28,
    /// It got into a seat.
    SeatEntered = 29,
    /// It left its seat.
    SeatLeft = 30,
}

/// One thing that happened. Its kind says which fields count, and the others are 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemEvent {
    /// A `TeemEventKind`.
    pub kind: u32,
    /// A state, an action, a tag or the like.
    pub index: u32,
    /// Whom it happened to, or all zeros.
    pub character: TeemHandle,
    /// That character's own number, even if it has just gone.
    pub user_id: u64,
    /// A ticket, or the bits of an id.
    pub id: u64,
    /// A second number.
    pub detail: u32,
    /// A time.
    pub seconds: f32,
    /// A place.
    pub position: TeemVec3,
}

impl From<EventRecord> for TeemEvent {
    fn from(record: EventRecord) -> Self {
        // C's ids are one more than the world's own, as in `world_id!`.
        let has_world_id =
            [EventKind::TRAP_ENTERED, EventKind::TRAP_LEFT, EventKind::FORMATION_ARRIVED]
                .contains(&record.kind);
        Self {
            kind: record.kind.0,
            index: record.index,
            character: record.character.into(),
            user_id: record.user_id,
            id: record.id + u64::from(has_world_id),
            detail: record.detail,
            seconds: record.seconds,
            position: record.position.into(),
        }
    }
}

/// Lists what happened in the last step, in an order that repeats. They stay until the next step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_events(
    world: TeemWorld,
    events: *mut TeemEvent,
    capacity: usize,
    count: *mut usize,
) -> TeemResult {
    world.query(|world| {
        hand_over(world.event_records().map(TeemEvent::from), events, "events", capacity, count)
    })
}
