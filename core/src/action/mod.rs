//! Chooses each character's action from how it moves, and plays and fades the clips.

mod definition;
pub mod kernel;
pub mod reference;
#[cfg(test)]
mod tests;

pub use definition::{Action, ActionList, ClipTiming, Condition};

use crate::table::row;

/// Actions that can be fading out at once. A further change drops the faintest.
pub const FADES: usize = 3;

row! {
    /// An action in play.
    Playing in PlayingBlock {
        /// Its index in the [`ActionList`] plus one, or 0 for none.
        action: u32,
        /// How far through its clip it is, from 0 to 1.
        phase: f32,
        /// From 0 to 1. Weights are relative to their sum.
        weight: f32,
    }
}

row! {
    /// One character's matcher.
    Matcher in MatcherBlock {
        /// Where the drawn model faces.
        yaw: f32,
        /// Capability bits set by the game.
        capabilities: u32,
        /// Capability bits set by the machine's state.
        state_capabilities: u32,
        /// The matched action.
        current: Playing,
        /// How much of its clip has been played since it started, up to 1.
        played: f32,
        /// Earlier matches, fading out. A slot is free once its weight is 0.
        fading: [Playing; FADES],
        /// The stream that starting phases are drawn from.
        random: u32,
    }
}

/// A character's matched action changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The character's row.
    pub row: u32,
    /// As [`Playing::action`].
    pub action: u32,
}
