//! Positions with a yaw, a pitch and a roll, for one character or for lanes.

use serde::{Deserialize, Serialize};
use teem_simd::maths::{Real, atan2, sin_cos};

use crate::body::Body;

/// A position and its yaw, pitch and roll, for one character or for lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose<R> {
    /// Metres.
    pub position: [R; 3],
    /// Radians.
    pub angles: [R; 3],
}

/// The left, up and forward axes.
#[derive(Clone, Copy)]
pub struct Axes<R>([[R; 3]; 3]);

impl<R: Real> Axes<R> {
    /// The axes of something with this yaw, pitch and roll.
    #[inline(always)]
    pub fn of([yaw, pitch, roll]: [R; 3]) -> Self {
        let (east, north) = sin_cos(yaw);
        let (rise, level) = sin_cos(pitch);
        let (lean, upright) = sin_cos(roll);
        let flat = [north, yaw.constant(0.0), -east];
        let up = [-east * rise, level, -north * rise];
        let mut axes = [flat, up, [east * level, rise, north * level]];
        for axis in 0..3 {
            axes[0][axis] = flat[axis] * upright + up[axis] * lean;
            axes[1][axis] = up[axis] * upright - flat[axis] * lean;
        }
        Self(axes)
    }

    /// A vector in these axes, in those of the world.
    #[inline(always)]
    pub fn turn(&self, [x, y, z]: [R; 3]) -> [R; 3] {
        let [left, up, ahead] = &self.0;
        let mut turned = [x; 3];
        for axis in 0..3 {
            turned[axis] = left[axis] * x + up[axis] * y + ahead[axis] * z;
        }
        turned
    }

    /// The yaw, pitch and roll of something that has `angles` within these axes.
    #[inline(always)]
    fn compose(&self, angles: [R; 3]) -> [R; 3] {
        let [left, up, ahead] = Self::of(angles).0;
        let left = self.turn(left);
        let up = self.turn(up);
        let [x, y, z] = self.turn(ahead);
        [atan2(x, z), atan2(y, (x * x + z * z).root()), atan2(left[1], up[1])]
    }
}

impl<R: Real> Pose<R> {
    /// What is at `local` in its frame, in the world; and a velocity, turned likewise.
    #[inline(always)]
    pub fn carry(&self, local: &Self, velocity: [R; 3]) -> (Self, [R; 3]) {
        let axes = Axes::of(self.angles);
        let mut position = axes.turn(local.position);
        for axis in 0..3 {
            position[axis] = position[axis] + self.position[axis];
        }
        (Self { position, angles: axes.compose(local.angles) }, axes.turn(velocity))
    }
}

impl Pose<f32> {
    /// The pose of a body.
    #[inline(always)]
    pub fn of(body: &Body) -> Self {
        Self { position: body.position, angles: [body.heading, body.pitch, body.roll] }
    }

    /// Gives it to a body.
    #[inline(always)]
    pub fn apply(&self, body: &mut Body) {
        body.position = self.position;
        [body.heading, body.pitch, body.roll] = self.angles;
    }

    /// What is at `world`, in its frame.
    pub fn enclose(&self, world: &Self) -> Self {
        let axes = Axes::of(self.angles).0;
        let inverse = Axes([0, 1, 2].map(|axis| axes.map(|column| column[axis])));
        let position =
            inverse.turn([0, 1, 2].map(|axis| world.position[axis] - self.position[axis]));
        Self { position, angles: inverse.compose(world.angles) }
    }
}
