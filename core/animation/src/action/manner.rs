//! The matcher's settings and state beyond the plain ones. A table has them only once it needs them.

use std::f32::consts::{PI, TAU};

use teem_table::error::{Error, check_range};
use teem_table::{limits, row};

/// What a character's size does to the speed that conditions test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SizeRule {
    /// It is divided by the size, so that a giant walks where others run.
    #[default]
    Divide,
    /// Nothing.
    Ignore,
    /// It is multiplied by the size, as in BigWorld.
    Multiply,
}

/// Whether models that come within 0.6 m are drawn apart. It moves nothing in the simulation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collision {
    /// It neither pushes nor is pushed.
    #[default]
    Off,
    /// It pushes others.
    Rooted,
    /// It pushes, and is pushed.
    Loose,
}

/// How the matcher treats a character.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Matching {
    /// Radians a second at which the model turns to its heading, 0 to 10,000. Default: each action's own rate.
    pub turn_rate: Option<f32>,
    /// Whether it turns during actions whose own rate is 0 too. Default false.
    pub always_turn: bool,
    /// Radians a second at which feet twist to follow the direction, 0 to 10,000. Default 3π.
    pub twist_rate: f32,
    /// Whether the model also turns to the character's pitch and roll. Default false.
    pub tilt: bool,
    /// What its size does to the speed that is tested. Default [`SizeRule::Divide`].
    pub size_rule: SizeRule,
    /// Multiplies the pace of gaits, by 0 to 1,000. Default 1.
    pub move_scale: f32,
    /// Multiplies time for fades, and for actions that play by the clock, by 0 to 1,000. Default 1.
    pub action_scale: f32,
    /// Seconds of one action after which it is bored, up to a day. Default 0: never.
    pub patience: f32,
    /// Whether to report `Event::StartedMoving`. Default false.
    pub report_starts: bool,
    /// Whether a steered character moves to its model when they are coupled
    /// again, and not the model to it. Default true.
    pub inherit_on_recouple: bool,
    /// Whether it is drawn apart from others. Default [`Collision::Off`].
    pub collision: Collision,
}

impl Default for Matching {
    fn default() -> Self {
        Self {
            turn_rate: None,
            always_turn: false,
            twist_rate: 3.0 * PI,
            tilt: false,
            size_rule: SizeRule::default(),
            move_scale: 1.0,
            action_scale: 1.0,
            patience: 0.0,
            report_starts: false,
            inherit_on_recouple: true,
            collision: Collision::default(),
        }
    }
}

impl Matching {
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        check_range("the turn rate", self.turn_rate.unwrap_or(0.0), 0.0, limits::ANGLE)?;
        check_range("the twist rate", self.twist_rate, 0.0, limits::ANGLE)?;
        check_range("the move scale", self.move_scale, 0.0, 1000.0)?;
        check_range("the action scale", self.action_scale, 0.0, 1000.0)?;
        check_range("the patience", self.patience, 0.0, limits::DURATION)
    }
}

/// The bits of [`Manner::flags`].
pub mod flag {
    /// The model stays at its own place.
    pub const DECOUPLED: u32 = 1;
    /// Its own velocity replaces the body's.
    pub const PROVIDED: u32 = 1 << 1;
    /// It turns to the body's pitch and roll.
    pub const TILTS: u32 = 1 << 2;
    /// Setting off is reported.
    pub const REPORTS_STARTS: u32 = 1 << 3;
    /// The body comes to the model on recoupling.
    pub const INHERITS: u32 = 1 << 4;
    /// It pushes other models.
    pub const COLLIDES: u32 = 1 << 5;
    /// They push it.
    pub const LOOSE: u32 = 1 << 6;
    /// It was moving at the last tick.
    pub const MOVING: u32 = 1 << 7;
    /// It was falling.
    pub const FALLING: u32 = 1 << 8;
    /// It has been reported as bored.
    pub const BORED: u32 = 1 << 9;
    /// Its size does not change its speed, as the matcher sees it.
    pub const IGNORES_SIZE: u32 = 1 << 10;
    /// Its size multiplies that speed.
    pub const MULTIPLIES_SIZE: u32 = 1 << 11;
}

row! {
    /// One character's [`Matching`], and the state that goes with it.
    Manner in MannerBlock {
        /// Bits of [`flag`].
        flags: u32 = flag::INHERITS,
        /// The tracks that the queue keeps the matcher off.
        blocked: u32,
        /// The last choice, whether or not the queue refused it.
        choice: u32,
        /// Replaces the rates of actions that turn, unless it is negative.
        turn_rate: f32 = -1.0,
        /// The rate of those that do not.
        least_turn_rate: f32,
        /// Radians a second.
        twist_rate: f32 = 3.0 * PI,
        /// Multiplies the tested speed.
        speed_factor: f32 = 1.0,
        /// Multiplies the pace of gaits.
        move_scale: f32 = 1.0,
        /// Multiplies time.
        action_scale: f32 = 1.0,
        /// Seconds of one action after which it is bored, or 0 for never.
        patience: f32,
        /// Seconds that it has had one action. It is bored once this reaches its patience.
        fuse: f32,
        /// Radians that the drawn model is turned by, for its feet.
        twist: f32,
        /// The model's pitch and roll.
        tilt: [f32; 2],
        /// Where the model is while it is decoupled.
        place: [f32; 3],
        /// The velocity that was provided.
        velocity: [f32; 3],
        /// How far other models push it, on the ground.
        nudge: [f32; 2],
        /// From 0 to just under 1. It chooses among the clips of an action.
        taste: f32,
    }
}

impl Manner {
    /// Sets or clears a flag, and tells whether that changed it.
    pub fn change(&mut self, bit: u32, on: bool) -> bool {
        let flags = if on { self.flags | bit } else { self.flags & !bit };
        std::mem::replace(&mut self.flags, flags) != flags
    }

    /// Takes settings, for a character of this size.
    pub fn adopt(&mut self, matching: &Matching, scale: f32) {
        self.change(flag::TILTS, matching.tilt);
        self.change(flag::REPORTS_STARTS, matching.report_starts);
        self.change(flag::INHERITS, matching.inherit_on_recouple);
        self.change(flag::COLLIDES, matching.collision != Collision::Off);
        self.change(flag::LOOSE, matching.collision == Collision::Loose);
        self.turn_rate = matching.turn_rate.unwrap_or(-1.0);
        self.least_turn_rate =
            if matching.always_turn { matching.turn_rate.unwrap_or(TAU) } else { 0.0 };
        self.change(flag::IGNORES_SIZE, matching.size_rule == SizeRule::Ignore);
        self.change(flag::MULTIPLIES_SIZE, matching.size_rule == SizeRule::Multiply);
        self.resize(scale);
        self.twist_rate = matching.twist_rate;
        self.patience = matching.patience;
        self.nudge = [0.0; 2];
        self.move_scale = matching.move_scale;
        self.action_scale = matching.action_scale;
    }

    /// Follows a new size of its character.
    pub fn resize(&mut self, scale: f32) {
        self.speed_factor = match self.flags {
            flags if flags & flag::IGNORES_SIZE != 0 => scale,
            flags if flags & flag::MULTIPLIES_SIZE != 0 => scale * scale,
            _ => 1.0,
        };
    }
}
