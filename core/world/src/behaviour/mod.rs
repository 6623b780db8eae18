//! Table-driven state machines.

mod columns;
mod definition;
mod effects;
mod gauges;
pub(crate) mod kernel;
mod outline;
pub mod reference;
mod senses;
mod state;
mod targeting;
mod targets;
#[cfg(test)]
mod tests;

pub(crate) use columns::BehaviourColumns;
pub(crate) use definition::BakedState;
pub use definition::{Energy, Machine};
pub(crate) use effects::Behaving;
pub use gauges::Gauge;
pub use kernel::Machines;
pub(crate) use senses::Sensed;
pub(crate) use state::StateGoal;
pub use state::{Input, State};
pub use targeting::{Choosing, Targeting};

use teem_table::row;

/// A chain of entries is cut here, which only a loop of states that take no time reaches.
pub const ENTRY_LIMIT: u32 = 64;

row! {
    /// One character's place in its machine.
    Run in RunBlock {
        /// The current state.
        state: u32,
        /// Seconds left of its timeout.
        timer: f32,
        /// The bits that conditions test.
        inputs: u32,
        /// What states drain.
        energy: f32,
        /// The stream that timeouts are drawn from.
        random: u32,
    }
}

/// How a state was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// From another state, or at the start.
    Entered,
    /// From itself: only the timer starts again.
    Repeated,
    /// A condition led straight on, so it took no effect.
    Passed,
    /// The chain hit [`ENTRY_LIMIT`] and stopped in this state.
    Runaway,
}

/// How the current state came to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Passage {
    /// How it was reached.
    pub arrival: Arrival,
    /// Seconds of the tick that were left, in a machine that carries them over.
    pub leftover: f32,
    /// The state before, even if that was passed through.
    pub previous: u32,
}

/// A state that took effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// The character's row.
    pub row: u32,
    /// The state.
    pub state: u32,
    /// Seconds of the tick that were left, in a machine that carries them over.
    pub leftover: f32,
    /// How it was reached.
    pub arrival: Arrival,
}
