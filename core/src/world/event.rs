//! What a step reports.

use crate::Handle;

/// Something that happened to a character. Events come pass by pass, and in a stable order
/// within each.
#[derive(Clone, Copy, Debug, PartialEq)]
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
        /// The stage's index in the [`Route`](crate::Route).
        stage: u32,
    },
    /// No way wide enough leads to its goal, so it stands until one opens; or its leader has gone.
    #[non_exhaustive]
    Unreachable {
        /// Who.
        character: Handle,
    },
    /// It reached the area of its goal, or the edge of the crowd that fills it.
    #[non_exhaustive]
    Arrived {
        /// Who.
        character: Handle,
    },
    /// It left the world by an exit. Its handle is now stale.
    #[non_exhaustive]
    Left {
        /// Who.
        character: Handle,
    },
    /// The matcher chose another action.
    #[non_exhaustive]
    ActionChanged {
        /// Who.
        character: Handle,
        /// An index into [`Character::actions`](crate::Character::actions).
        action: Option<u32>,
    },
}

impl Event {
    /// Who it happened to.
    pub fn character(&self) -> Handle {
        self.fields().1
    }

    fn fields(&self) -> (u32, Handle, u32, f32) {
        match *self {
            Event::StateEntered { character, state, leftover } => (0, character, state, leftover),
            Event::StateRepeated { character, state, leftover } => (1, character, state, leftover),
            Event::StateLoop { character, state } => (2, character, state, 0.0),
            Event::Arrived { character } => (3, character, 0, 0.0),
            Event::Passed { character, stage } => (6, character, stage, 0.0),
            Event::Unreachable { character } => (7, character, 0, 0.0),
            Event::Left { character } => (4, character, 0, 0.0),
            Event::ActionChanged { character, action } => {
                (5, character, action.unwrap_or(u32::MAX), 0.0)
            }
        }
    }
}

/// Continues a hash of events.
pub(super) fn fold(history: u64, events: &[Event]) -> u64 {
    events.iter().fold(history, |history, event| {
        let (tag, character, index, time) = event.fields();
        let words =
            [tag.into(), character.to_bits(), u64::from(index) << 32 | u64::from(time.to_bits())];
        xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::bytes_of(&words), history)
    })
}
