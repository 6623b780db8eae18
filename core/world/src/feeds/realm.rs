//! Spaces and vehicles: the frames that samples are given in.

use serde::{Deserialize, Serialize};
use teem_table::Handle;
use teem_table::axes::Pose;

use super::reference::Realms;
use super::{Filter, HISTORY, Taken};

/// What a position is relative to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Realm {
    /// It is only reported.
    pub space: u32,
    /// Whose frame it is.
    pub vehicle: Option<Handle>,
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
        self.playing = realm;
        self.is_crossing = self.samples != [realm; HISTORY];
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
    /// Where the character is in the world, which is all that is known of a place on a vehicle that has gone.
    pub shown: Pose<f32>,
}

impl<F: Fn(Handle) -> Option<Pose<f32>>> Crossing<'_, F> {
    fn convert(&self, pose: Pose<f32>, from: Realm, to: Realm) -> Pose<f32> {
        if from.vehicle == to.vehicle {
            return pose;
        }
        let world = match from.vehicle.map(&self.find) {
            Some(Some(vehicle)) => vehicle.carry(&pose, [0.0; 3]).0,
            Some(None) => self.shown,
            None => pose,
        };
        to.vehicle.and_then(&self.find).map_or(world, |vehicle| vehicle.enclose(&world))
    }
}

impl<F: Fn(Handle) -> Option<Pose<f32>>> Realms for Crossing<'_, F> {
    fn board(&mut self, filter: &mut Filter, slot: usize) -> bool {
        let old = self.whereabouts.playing;
        let new = self.whereabouts.samples[slot];
        for waypoint in [&mut filter.from, &mut filter.to] {
            let pose =
                Pose { position: waypoint.position, angles: [waypoint.yaw, waypoint.pitch, 0.0] };
            let Pose { position, angles: [yaw, pitch, _] } = self.convert(pose, old, new);
            waypoint.position = position;
            waypoint.yaw = yaw;
            waypoint.pitch = pitch;
        }
        self.whereabouts.play(new);
        old == new
    }

    fn between(&self, position: [f32; 3], from: usize, to: usize) -> [f32; 3] {
        let realms = &self.whereabouts.samples;
        self.convert(Pose { position, angles: [0.0; 3] }, realms[from], realms[to]).position
    }
}
