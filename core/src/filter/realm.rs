//! Spaces and vehicles: the frames that samples are given in.

use serde::{Deserialize, Serialize};
use teem_simd::maths::{Real, atan2, sin_cos};

use super::reference::Realms;
use super::{Filter, HISTORY, Taken};
use crate::Handle;
use crate::body::Body;

/// What a position is relative to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Realm {
    /// It is only reported.
    pub space: u32,
    /// Whose frame it is.
    pub vehicle: Option<Handle>,
}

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
pub(crate) struct Axes<R>([[R; 3]; 3]);

impl<R: Real> Axes<R> {
    #[inline(always)]
    pub fn of([yaw, pitch, roll]: [R; 3]) -> Self {
        let ((east, north), (rise, level), (lean, upright)) =
            (sin_cos(yaw), sin_cos(pitch), sin_cos(roll));
        let (flat, up) = ([north, yaw.constant(0.0), -east], [-east * rise, level, -north * rise]);
        let mut axes = [flat, up, [east * level, rise, north * level]];
        for axis in 0..3 {
            axes[0][axis] = flat[axis] * upright + up[axis] * lean;
            axes[1][axis] = up[axis] * upright - flat[axis] * lean;
        }
        Self(axes)
    }

    #[inline(always)]
    pub fn turn(&self, [x, y, z]: [R; 3]) -> [R; 3] {
        let ([left, up, ahead], mut turned) = (&self.0, [x; 3]);
        for axis in 0..3 {
            turned[axis] = left[axis] * x + up[axis] * y + ahead[axis] * z;
        }
        turned
    }

    /// The yaw, pitch and roll of something that has `angles` within these axes.
    #[inline(always)]
    fn compose(&self, angles: [R; 3]) -> [R; 3] {
        let [left, up, ahead] = Self::of(angles).0;
        let (left, up, [x, y, z]) = (self.turn(left), self.turn(up), self.turn(ahead));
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
    /// That of a body.
    #[inline(always)]
    pub fn of(body: &Body) -> Self {
        Self { position: body.position, angles: [body.heading, body.pitch, body.roll] }
    }

    /// Gives it to a body.
    #[inline(always)]
    pub fn apply(&self, body: &mut Body) {
        (body.position, [body.heading, body.pitch, body.roll]) = (self.position, self.angles);
    }

    /// What is at `world`, in its frame.
    pub(crate) fn enclose(&self, world: &Self) -> Self {
        let axes = Axes::of(self.angles).0;
        let inverse = Axes([0, 1, 2].map(|axis| axes.map(|column| column[axis])));
        let position =
            inverse.turn([0, 1, 2].map(|axis| world.position[axis] - self.position[axis]));
        Self { position, angles: inverse.compose(world.angles) }
    }
}

/// The realm of each sample in a history, and that of the segment being played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub struct Whereabouts {
    /// That of both waypoints.
    pub playing: Realm,
    /// Whether any sample is in another, which the kernel does not deal with.
    pub is_crossing: bool,
    /// Newest first.
    pub samples: [Realm; HISTORY],
}

impl Whereabouts {
    /// All in one realm.
    pub fn all(realm: Realm) -> Self {
        Self { playing: realm, is_crossing: false, samples: [realm; HISTORY] }
    }

    fn play(&mut self, realm: Realm) {
        (self.playing, self.is_crossing) = (realm, self.samples != [realm; HISTORY]);
    }

    /// Follows what became of a sample in `realm`.
    pub fn note(&mut self, taken: Taken, realm: Realm) {
        match taken {
            Taken::Dropped => {}
            Taken::Added => {
                self.samples.copy_within(..HISTORY - 1, 1);
                self.samples[0] = realm;
                self.play(self.playing);
            }
            Taken::First | Taken::Snapped => *self = Self::all(realm),
        }
    }
}

/// Converts between realms, through the vehicles' present poses.
pub(super) struct Crossing<'a, F> {
    pub whereabouts: &'a mut Whereabouts,
    pub find: F,
}

impl<F: Fn(Handle) -> Option<Pose<f32>>> Crossing<'_, F> {
    fn convert(&self, pose: Pose<f32>, from: Realm, to: Realm) -> Pose<f32> {
        if from.vehicle == to.vehicle {
            return pose;
        }
        let [from, to] = [from, to].map(|realm| realm.vehicle.and_then(&self.find));
        let world = from.map_or(pose, |vehicle| vehicle.carry(&pose, [0.0; 3]).0);
        to.map_or(world, |vehicle| vehicle.enclose(&world))
    }
}

impl<F: Fn(Handle) -> Option<Pose<f32>>> Realms for Crossing<'_, F> {
    fn board(&mut self, filter: &mut Filter, slot: usize) -> bool {
        let (old, new) = (self.whereabouts.playing, self.whereabouts.samples[slot]);
        for waypoint in [&mut filter.from, &mut filter.to] {
            let pose =
                Pose { position: waypoint.position, angles: [waypoint.yaw, waypoint.pitch, 0.0] };
            let Pose { position, angles: [yaw, pitch, _] } = self.convert(pose, old, new);
            (waypoint.position, waypoint.yaw, waypoint.pitch) = (position, yaw, pitch);
        }
        self.whereabouts.play(new);
        old == new
    }

    fn between(&self, position: [f32; 3], from: usize, to: usize) -> [f32; 3] {
        let realms = &self.whereabouts.samples;
        self.convert(Pose { position, angles: [0.0; 3] }, realms[from], realms[to]).position
    }
}
