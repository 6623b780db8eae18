//! Where each character is. Steering or a filter writes it, and the matcher and posing read it.

use crate::table::row;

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
