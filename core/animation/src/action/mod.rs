//! Chooses each character's action from how it moves, and plays and fades the clips.

mod choice;
mod condition;
mod definition;
pub mod kernel;
mod list;
mod manner;
mod playback;
pub mod reference;
mod root_motion;
#[cfg(test)]
mod tests;

pub(crate) use choice::has;
pub use condition::Condition;
pub use definition::{Action, Cue};
pub use list::{ActionList, ClipTiming};
pub(crate) use list::{BakedAction, MAIN_TRACK, NO_TRACK};
pub use manner::{Collision, Manner, MannerBlock, Matching, SizeRule, flag};
pub use root_motion::{RootMotion, inverse, turned};

use teem_table::row;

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

/// What the matcher or the queue reports of a character. Actions are as [`Playing::action`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Report {
    /// It started or stopped falling.
    Falling(bool),
    /// It set off, with this action.
    Started(u32),
    /// It has had this action for too long, or no longer has.
    Bored(u32),
    /// Its matched action changed to this.
    Matched(u32),
    /// It passed a cue.
    Cue {
        /// Whose cue it is.
        action: u32,
        /// That of the queue's entry, or 0 for the matched action.
        ticket: u32,
        /// Its index.
        cue: u32,
        /// Seconds ago.
        lateness: f32,
    },
    /// An entry of the queue is over.
    Finished {
        /// What it played.
        action: u32,
        /// Which it was.
        ticket: u32,
        /// Seconds ago.
        lateness: f32,
    },
    /// Root motion, as x, z and yaw in the model's own space; and whether a queued action caused it.
    Moved([f32; 3], bool),
}
