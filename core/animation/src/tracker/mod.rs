//! Where trackers aim. The step moves each aim, and posing turns the joints after it.

mod definition;
pub mod kernel;
mod rule;
#[cfg(test)]
mod tests;

pub(crate) use definition::{BakedTracker, limb};
pub use definition::{Pointing, Tracker};

use teem_table::error::{Error, check_range};
use teem_table::placement::check_position;
use teem_table::{Handle, limits, row};

/// One of a character's angles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Angle {
    /// Its heading.
    Yaw,
    /// How far it looks up.
    Pitch,
    /// How far its left side is raised.
    Roll,
}

/// What a tracker aims at. Yaw is positive to the left and pitch upwards, in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    source: Source,
    relative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Point([f32; 3]),
    Character(Handle, f32),
    Direction([f32; 2]),
    Angles(Handle, [Angle; 2]),
    Scan([f32; 3]),
}

impl Target {
    /// A point in the world, in metres.
    pub fn point(point: impl Into<[f32; 3]>) -> Self {
        Self { source: Source::Point(point.into()), relative: false }
    }

    /// The point this many metres above a character's feet. The tracker lets go when that one has gone.
    pub fn character(character: Handle, height: f32) -> Self {
        Self { source: Source::Character(character, height), relative: false }
    }

    /// A direction in the world.
    pub fn direction(yaw: f32, pitch: f32) -> Self {
        Self { source: Source::Direction([yaw, pitch]), relative: false }
    }

    /// The direction whose yaw and pitch are these angles of a character, which may be the tracker's own.
    pub fn angles_of(character: Handle, yaw: Angle, pitch: Angle) -> Self {
        Self { source: Source::Angles(character, [yaw, pitch]), relative: false }
    }

    /// A level sweep, with a yaw of `amplitude × sin(2π(t / period + offset))` at `t` seconds after it is
    /// given, so giving it again restarts it. The period is 0.001 s to a day.
    pub fn scan(amplitude: f32, period: f32, offset: f32) -> Self {
        Self { source: Source::Scan([amplitude, period, offset]), relative: false }
    }

    /// Takes a direction or a sweep as from where the model faces.
    pub fn relative(self) -> Self {
        Self { relative: true, ..self }
    }

    /// The character that it depends on.
    #[doc(hidden)]
    pub fn subject(&self) -> Option<Handle> {
        match self.source {
            Source::Character(character, _) | Source::Angles(character, _) => Some(character),
            _ => None,
        }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        let angle = |what, value| check_range(what, value, -limits::ANGLE, limits::ANGLE);
        match self.source {
            Source::Point(point) => check_position(point),
            Source::Character(_, height) => {
                check_range("the height", height, -limits::EXTENT, limits::EXTENT)
            }
            Source::Direction([yaw, pitch]) => angle("the yaw", yaw).and(angle("the pitch", pitch)),
            Source::Angles(..) => Ok(()),
            Source::Scan([amplitude, period, offset]) => angle("the amplitude", amplitude)
                .and(angle("the offset", offset))
                .and(check_range("the period", period, 0.001, limits::DURATION)),
        }
    }
}

/// The end of its range that a tracker or a sweep has come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum TrackerLimit {
    /// As far down as it may.
    MinPitch,
    /// As far up.
    MaxPitch,
    /// As far to the right.
    MinYaw,
    /// As far to the left.
    MaxYaw,
    /// A sweep is a quarter of the way through its period.
    ScanPeak,
    /// It is three quarters of the way through.
    ScanTrough,
}

/// What the first of [`Aim::given`] can be. They are floats, so that one rule serves lanes and single values.
pub mod form {
    /// No target.
    pub const NONE: f32 = 0.0;
    /// A point.
    pub const POINT: f32 = 1.0;
    /// A yaw and a pitch.
    pub const DIRECTION: f32 = 2.0;
    /// An amplitude, and periods a second.
    pub const SCAN: f32 = 3.0;
}

// Indices into `Aim::given` and `Aim::state`.
const FORM: usize = 0;
const STRENGTH: usize = 3;
const SWEEP_PHASE: usize = 4;
const LIMITS: usize = 5;

row! {
    /// One tracker of one character.
    Aim in AimBlock {
        /// The halves of the handle that the target is read from, or zeros.
        subject: [u32; 2],
        /// The height on that character, or which of its angles are read.
        detail: [f32; 2],
        /// The target: a [`form`], 1 if it is relative, and three values.
        given: [f32; 5],
        /// Yaw and pitch in the world; the ramp; the strength; a sweep's phase; and which limits it is at.
        state: [f32; 6],
        /// The direction in the world, or for a limb that reaches the point, from the character's feet.
        vector: [f32; 3],
    }
}

impl Aim {
    /// How much it turns its joints, from 0 to 1.
    #[inline(always)]
    pub fn strength(&self) -> f32 {
        self.state[STRENGTH]
    }

    /// Gives it a target, or takes it away. One that was idle starts from where the model faces.
    pub fn point_at(&mut self, target: Option<&Target>, model_yaw: f32) {
        if self.strength() == 0.0 && self.given[FORM] == form::NONE {
            self.state = [model_yaw, 0.0, 0.0, 0.0, 0.0, 0.0];
        }
        let bits = target.and_then(Target::subject).map_or(0, Handle::to_bits);
        self.subject = [bits as u32, (bits >> 32) as u32];
        self.detail = [0.0; 2];
        let (form, [a, b, c]) = match target.map(|target| target.source) {
            None => (form::NONE, [0.0; 3]),
            Some(Source::Point(point)) => (form::POINT, point),
            Some(Source::Direction([yaw, pitch])) => (form::DIRECTION, [yaw, pitch, 0.0]),
            Some(Source::Character(_, height)) => {
                self.detail[0] = height;
                (form::POINT, [0.0; 3])
            }
            Some(Source::Angles(_, angles)) => {
                self.detail = angles.map(|angle| f32::from(angle as u8));
                (form::DIRECTION, [0.0; 3])
            }
            Some(Source::Scan([amplitude, period, offset])) => {
                self.state[SWEEP_PHASE] = offset.rem_euclid(1.0);
                self.state[LIMITS] = rule::sweep_code(self.state[SWEEP_PHASE]);
                (form::SCAN, [amplitude, 1.0 / period, 0.0])
            }
        };
        self.given = [form, target.is_some_and(|target| target.relative).into(), a, b, c];
    }
}
