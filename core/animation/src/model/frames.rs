//! A clip as a row of frames.

use std::sync::Arc;

use glam::{DQuat, DVec3, Vec4};
use teem_table::error::{Error, check_range};
use teem_table::placement::axis_angle;

use super::{Clip, Interpolation, Property, Skeleton, Track, Transform};

/// Frames a second under which a file's keys are too sparse to be its frames, and the rate taken instead.
const SPARSE: f32 = 12.0;
const USUAL: f32 = 30.0;
const MOST_FRAMES: usize = 1 << 18;

/// Every phase at which one of these tracks has a key that matters, with both ends.
pub(crate) fn key_phases(clip: &Clip, tracks: &[Track]) -> Vec<f64> {
    phases_of(clip, tracks.iter().filter(|track| track.moves()))
}

fn phases_of<'a>(clip: &Clip, tracks: impl Iterator<Item = &'a Track>) -> Vec<f64> {
    let mut phases: Vec<f64> =
        tracks.flat_map(|track| track.times.iter()).map(|&time| clip.phase_at(time)).collect();
    phases.extend([0.0, 1.0]);
    phases.sort_by(f64::total_cmp);
    phases.dedup();
    phases
}

/// Whether this many even intervals put a key on `phase`.
pub(crate) fn is_on_grid(phase: f64, intervals: usize) -> bool {
    let position = phase * intervals as f64;
    (position - position.round()).abs() < 0.01
}

/// The fewest even intervals that put a key on each of `phases`, if there is such a grid nearby.
pub(crate) fn grid_of(phases: &[f64]) -> usize {
    let least = phases.len() - 1;
    let mut phases = phases.to_vec();
    let fits = |&intervals: &usize| {
        let Some(miss) = phases.iter().position(|&phase| !is_on_grid(phase, intervals)) else {
            return true;
        };
        // What missed is tried first next time, or a long run of keys that fit any grid would be read for each.
        phases[..=miss].rotate_right(1);
        false
    };
    (least..=(8 * least).max(600)).find(fits).unwrap_or(least)
}

/// Refuses a rate outside 0.01 to 10,000 frames a second.
pub(crate) fn check_frame_rate(what: &str, rate: f32) -> Result<(), Error> {
    check_range(what, rate, 0.01, 10_000.0)
}

impl Track {
    /// Keys with straight lines between.
    pub fn linear(
        joint: usize,
        property: Property,
        times: &Arc<[f32]>,
        values: impl IntoIterator<Item = [f32; 4]>,
    ) -> Self {
        Self {
            joint,
            property,
            interpolation: Interpolation::Linear,
            times: times.clone(),
            values: values.into_iter().collect(),
            drift: DVec3::ZERO,
        }
    }

    /// The same keys at `(time − origin) × stretch`. A negative stretch plays them backwards.
    fn retimed(&self, origin: f32, stretch: f32) -> Self {
        let mut times: Vec<f32> = self.times.iter().map(|time| (time - origin) * stretch).collect();
        let mut values = self.values.to_vec();
        if stretch < 0.0 {
            times.reverse();
            values.reverse();
            if self.interpolation == Interpolation::Step {
                // What held after a key now holds before it.
                let last = values[values.len() - 1];
                values.remove(0);
                values.push(last);
            }
        }
        if self.interpolation == Interpolation::Cubic {
            let tangents = values.iter_mut().enumerate().filter(|value| value.0 % 3 != 1);
            tangents.for_each(|(_, tangent)| *tangent = (Vec4::from(*tangent) / stretch).into());
        }
        Self { times: times.into(), values: values.into(), ..*self }
    }
}

impl Clip {
    /// How many frames one loop lasts: the file's own keys, unless those are sparse.
    pub fn frames(&self) -> usize {
        if let Some(frames) = self.own_frames.or(self.cycle.map(|frames| frames as usize)) {
            return frames;
        }
        let own = grid_of(&phases_of(self, self.tracks.iter().chain(&self.sliders)));
        let is_sparse = (own as f32) < SPARSE * self.duration() - 0.5;
        let frames = if is_sparse { (USUAL * self.duration()).round() as usize } else { own };
        frames.clamp(1, MOST_FRAMES)
    }

    /// The times that cut it into this many intervals, with both ends.
    pub(crate) fn even_times(&self, intervals: usize) -> Arc<[f32]> {
        (0..=intervals).map(|key| self.time_at(key as f64 / intervals as f64)).collect()
    }

    /// A joint in one of `frames` frames, with its quaternion's sign and its angles as they were stored.
    pub(crate) fn stored(
        &self,
        skeleton: &Skeleton,
        joint: usize,
        frame: usize,
        frames: usize,
    ) -> (Transform, DVec3) {
        let time = self.time_at(frame as f64 / frames as f64);
        // Rounding must not land just before a key, which may have the other sign or be a step.
        let just_after = self.time_at((frame as f64 + 0.01) / frames as f64);
        let key_of = |track: &Track| {
            track.times[track.times.partition_point(|&key| key <= just_after).saturating_sub(1)]
        };
        let time =
            self.tracks_of(joint).map(key_of).filter(|&key| key <= just_after).fold(time, f32::max);
        let local = self.local(skeleton, joint, time);
        let angles = self.tracks_of(joint).find(|track| track.property == Property::Angles);
        (local, angles.map_or_else(|| local.angles(), |track| track.sample(time).truncate()))
    }

    /// The part from frame `first` to frame `last`, at this many frames a second or its own. A negative
    /// frame counts from the end, so −1 is the last. It runs backwards if `first` is the later.
    pub(crate) fn section(&self, [first, last]: [i32; 2], frame_rate: Option<f32>) -> Self {
        if [first, last] == [0, -1] && frame_rate.is_none() {
            return self.clone();
        }
        let total = self.frames() as i32;
        let [first, last] = [first, last]
            .map(|frame| (if frame < 0 { total + frame + 1 } else { frame }).clamp(0, total));
        let [from, to] =
            [first, last].map(|frame| self.time_at(f64::from(frame) / f64::from(total)));
        if from == to {
            return self.held_at(from);
        }
        let end = frame_rate.map_or((to - from).abs(), |rate| (last - first).abs() as f32 / rate);
        let retime = |tracks: &[Track]| {
            tracks.iter().map(|track| track.retimed(from, end / (to - from))).collect()
        };
        Self {
            name: self.name.clone(),
            start: 0.0,
            end,
            tracks: retime(&self.tracks),
            sliders: retime(&self.sliders),
            ..Self::default()
        }
    }
}

/// The rotation of a heading about +Y, a pitch about +X and a roll about −Z.
pub(crate) fn from_angles(angles: DVec3) -> DQuat {
    axis_angle(DVec3::Y, angles.x)
        * axis_angle(DVec3::X, angles.y)
        * axis_angle(DVec3::NEG_Z, angles.z)
}

impl Transform {
    /// One property, as a track stores it.
    pub fn key(&self, property: Property) -> [f32; 4] {
        let vector = match property {
            Property::Rotation => return self.rotation.as_quat().into(),
            Property::Translation | Property::Weight => self.translation,
            Property::Scale => self.scale,
            Property::Shear => self.shear,
            Property::Angles => self.angles(),
        };
        vector.as_vec3().extend(0.0).into()
    }

    /// The inverse of [`from_angles`].
    pub(crate) fn angles(&self) -> DVec3 {
        let glam::DMat3 { x_axis, y_axis, z_axis } = glam::DMat3::from_quat(self.rotation);
        let level = libm::hypot(z_axis.x, z_axis.z);
        let pitch = libm::atan2(-z_axis.y, level);
        if level < 1e-6 {
            DVec3::new(0.0, pitch, libm::atan2(y_axis.x, x_axis.x))
        } else {
            DVec3::new(libm::atan2(z_axis.x, z_axis.z), pitch, libm::atan2(-x_axis.y, y_axis.y))
        }
    }
}
