//! Where each character is. Steering or a filter writes it, and the matcher and posing read it.

use crate::row;

row! {
    /// One character's place and motion.
    Body in BodyBlock {
        /// Metres, at the feet.
        position: [f32; 3],
        /// Metres per second.
        velocity: [f32; 3],
        /// The yaw that it means to face. The drawn model turns after it.
        heading: f32,
        /// Radians that it looks up.
        pitch: f32,
        /// Radians that its left side is raised.
        roll: f32,
        /// Its size, relative to its kind.
        scale: f32 = 1.0,
        /// Metres from its centre that others keep out of.
        radius: f32,
    }
}

/// The bits of [`Standing::ghost`]: why nobody notices a character.
pub mod ghost {
    /// Its machine's state says so.
    pub const BY_STATE: u32 = 1;
    /// It hangs from another.
    pub const ATTACHED: u32 = 2;
    /// Its twin on a server is unnoticed.
    pub const REMOTELY: u32 = 4;
}

row! {
    /// How one character counts among the others.
    Standing in StandingBlock {
        /// A bit for each that it is in.
        groups: u32 = 1,
        /// Bits of [`ghost`].
        ghost: u32,
        /// How many times it has jumped, so that a client can tell.
        teleports: u32,
        /// 1 if its items are as seen through its own eyes.
        first_person: u32,
    }
}
