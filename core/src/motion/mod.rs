//! Steers characters towards their goals.

mod goal;
pub mod kernel;
pub mod reference;
#[cfg(test)]
mod tests;

pub use goal::{Area, Goal};
pub(crate) use goal::{check_position, on_arrival};

use crate::table::row;

/// Seconds that a character takes to come within a third of a new velocity.
const RESPONSE: f32 = 0.25;
/// Metres per second below which the heading stops following the velocity.
const SLOWEST_HEADING: f32 = 0.05;
/// Metres from a target within which a character has arrived.
const REACH: f32 = 0.05;

/// What [`Steering::mode`] can be.
pub mod mode {
    /// No goal.
    pub const STAND: u32 = 0;
    /// The target is a unit direction.
    pub const DIRECTION: u32 = 1;
    /// Walk to the target, then stand.
    pub const STOP: u32 = 2;
    /// Walk to the target, then leave the world.
    pub const LEAVE: u32 = 3;
    /// Walk to the target, then pick another in the area.
    pub const WANDER: u32 = 4;
}

row! {
    /// Where one character is going.
    Steering in SteeringBlock {
        /// One of [`mode`].
        mode: u32,
        /// A point on the ground, or a direction.
        target: [f32; 2],
        /// The preferred speed, in metres per second.
        speed: f32,
        /// The share of that speed that the machine's state allows.
        pace: f32,
        /// Metres of travel that were too fine to add to the position, kept for the next step.
        carry: [f32; 2],
        /// The corners of the area that it wanders in.
        area: [[f32; 2]; 2],
        /// The stream that its targets are drawn from.
        random: u32,
    }
}
