//! Turns goals into wanted velocities, and chosen velocities into motion.

mod arrival;
mod cornered;
mod cramped;
pub mod detour;
mod glide;
pub mod ground;
pub mod journey;
pub mod kernel;
mod look;
mod reconsider;
pub mod reference;
pub mod review;
pub mod shunning;
pub mod slot;
mod stuck;
#[cfg(test)]
mod tests;
mod wander;

use teem_table::row;

use crate::level::NONE;

/// What [`Steering::aim_kind`] can be.
pub mod aim {
    /// Stand.
    pub const NOTHING: u32 = 0;
    /// The aim is a unit direction.
    pub const DIRECTION: u32 = 1;
    /// The aim is a point.
    pub const POINT: u32 = 2;
}

row! {
    /// What every step needs to move one character.
    Steering in SteeringBlock {
        /// One of [`aim`].
        aim_kind: u32,
        /// A point in sight, or a direction.
        aim: [f32; 2],
        /// Metres of the way that lie beyond the aim.
        rest: f32,
        /// Metres beyond the aim within which it must be able to stop.
        run_out: f32,
        /// The preferred speed, in metres per second.
        speed: f32,
        /// The share of that speed that the machine's state allows.
        pace: f32,
        /// The share of that speed that the terrain and its slope allow.
        footing: f32 = 1.0,
        /// Seconds until it sets off.
        delay: f32,
        /// Its weight in avoiding others.
        priority: f32 = 1.0,
        /// The priority that it has claimed to get out of a corner, or 0. It keeps that until it walks freely.
        claimed_priority: f32,
        /// How much it has been held up lately, from 0 to 1.
        stall: f32,
        /// Its velocity, smoothed, which its heading follows.
        course: [f32; 2],
        /// Metres of travel that were too fine to add to the position, kept for the next step.
        carry: [f32; 2],
        /// The level's triangle that it is on.
        surface: u32 = NONE,
        /// The index of the cover's terrain that it is moving over plus one, or 0.
        trail: u32,
        /// The stream that its journeys draw from.
        random: u32,
    }
}

impl Steering {
    /// Drops its aim, and any priority that it claimed on the way there.
    fn stop(&mut self) {
        self.aim_kind = aim::NOTHING;
        self.claimed_priority = 0.0;
    }

    /// Seconds of delay that keep a character from steering for a step, and have others go round it. Whatever moves it in
    /// place of its steering sets this in every step.
    pub const HOLD: f32 = 2.0 * teem_table::limits::STEP;

    /// The metres per second that it would walk at here, if it were alone.
    #[inline]
    pub fn free_speed(&self) -> f32 {
        self.speed * self.pace * self.footing
    }
}
