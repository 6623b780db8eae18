//! Clips with their source keys, sampled exactly as glTF specifies.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, DVec4, Vec4};

use super::{Skeleton, Transform};

/// Seconds up to which a clip is only a pose, as the take of a body from Mixamo is.
pub const LONGEST_POSE: f32 = 0.2;

/// What a track moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// In x, y and z.
    Translation,
    /// A quaternion.
    Rotation,
    /// In x, y and z.
    Scale,
    /// As [`Transform::shear`].
    Shear,
    /// The rotation again, as unwrapped heading, pitch and roll. Only a blend of angles reads it.
    Angles,
    /// A slider's value, in x.
    Weight,
}

/// What happens between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// The earlier key holds.
    Step,
    /// A straight line, or the shorter arc.
    Linear,
    /// A Hermite spline. Each key has three values: in-tangent, value and out-tangent.
    Cubic,
}

/// Keys for one property of one joint.
#[derive(Clone, Debug)]
pub struct Track {
    /// The joint's index in the skeleton, or the slider's in the model.
    pub joint: usize,
    /// What it moves.
    pub property: Property,
    /// What happens between keys.
    pub interpolation: Interpolation,
    /// Seconds, at least one, never decreasing.
    pub times: Arc<[f32]>,
    /// One per time, or three for a spline.
    pub values: Arc<[[f32; 4]]>,
    /// Travel over the whole clip that is taken out evenly, so that it plays in place.
    pub drift: DVec3,
}

fn unit(rotation: DVec4) -> DVec4 {
    rotation.normalize_or(DVec4::W)
}

fn slerp(from: DVec4, to: DVec4, along: f64) -> DVec4 {
    let from = unit(from);
    let to = unit(to);
    let cosine = from.dot(to);
    let to = if cosine < 0.0 { -to } else { to };
    if cosine.abs() > 1.0 - 1e-6 {
        return from + (to - from) * along;
    }
    let angle = libm::acos(cosine.abs());
    from * libm::sin(angle * (1.0 - along)) + to * libm::sin(angle * along)
}

impl Track {
    fn stored(&self, index: usize) -> DVec4 {
        Vec4::from(self.values[index]).as_dvec4()
    }

    fn key(&self, key: usize) -> DVec4 {
        self.stored(if self.interpolation == Interpolation::Cubic { 3 * key + 1 } else { key })
    }

    /// The value at `time`, held before the first key and after the last.
    pub fn sample(&self, time: f32) -> DVec4 {
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() {
            return self.key(next.saturating_sub(1));
        }
        let from = self.key(next - 1);
        let to = self.key(next);
        let start = f64::from(self.times[next - 1]);
        let span = f64::from(self.times[next]) - start;
        let along = (f64::from(time) - start) / span;
        match (self.interpolation, self.property) {
            (Interpolation::Step, _) => from,
            (Interpolation::Linear, Property::Rotation) => slerp(from, to, along),
            (Interpolation::Linear, _) => from + (to - from) * along,
            (Interpolation::Cubic, _) => {
                let leaving = self.stored(3 * next - 1);
                let arriving = self.stored(3 * next);
                let rest = 1.0 - along;
                let eased = ease(along);
                from + (to - from) * eased
                    + (leaving * rest - arriving * along) * (span * along * rest)
            }
        }
    }

    /// Whether it changes with no time between, which even keys cannot follow.
    pub fn jumps(&self) -> bool {
        self.moves()
            && (self.interpolation == Interpolation::Step
                || self.times.windows(2).any(|pair| pair[0] == pair[1]))
    }

    /// Whether its value changes by more than rounding.
    pub fn moves(&self) -> bool {
        let first = self.key(0);
        let cubic = self.interpolation == Interpolation::Cubic;
        let noise = 1e-6 * first.length().max(1.0);
        (0..self.values.len()).any(|index| {
            let still = if cubic && index % 3 != 1 { DVec4::ZERO } else { first };
            !self.stored(index).abs_diff_eq(still, noise)
        })
    }
}

/// One animation. The default has no tracks, and so is the rest pose.
#[derive(Clone, Debug, Default)]
pub struct Clip {
    /// The name in the file, or else the index.
    pub name: String,
    /// A second name that finds it.
    pub alias: Option<String>,
    /// What it is called once a clip of its name has come from another file.
    pub file_name: Option<String>,
    /// Where a loop starts, in seconds on the file's axis.
    pub start: f32,
    /// Where it ends.
    pub end: f32,
    /// Sorted by joint.
    pub tracks: Vec<Track>,
    /// The tracks of sliders.
    pub sliders: Vec<Track>,
    /// For a clip whose last frame blends into its first, how many it has. Its last key is then a copy
    /// of the first, and is never held.
    pub cycle: Option<u32>,
    /// How many frames it has, where it also has keys between them.
    pub own_frames: Option<usize>,
    /// In a model that has a [`lift`](super::ModelData::lift), this clip's own, and whether it faces −Z.
    pub footing: Option<(f64, bool)>,
}

impl Clip {
    /// A clip that runs from its first key to its last. A lone key holds
    /// for all time, so it sets neither end.
    pub fn new(name: String, mut tracks: Vec<Track>) -> Self {
        tracks.sort_by_key(|track| track.joint);
        let keyed = || tracks.iter().map(|track| &track.times).filter(|times| times.len() > 1);
        let start = keyed().map(|times| times[0]).reduce(f32::min).unwrap_or(0.0);
        let end = keyed().map(|times| times[times.len() - 1]).fold(start, f32::max);
        let (sliders, tracks) =
            tracks.into_iter().partition(|track| track.property == Property::Weight);
        Self { name, start, end, tracks, sliders, ..Self::default() }
    }

    /// Its name, and its alias if it has one.
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.alias)
    }

    /// Seconds in one loop.
    pub fn duration(&self) -> f32 {
        self.end - self.start
    }

    /// The time that is `phase` of the way through.
    pub fn time_at(&self, phase: f64) -> f32 {
        (f64::from(self.start) + (f64::from(self.end) - f64::from(self.start)) * phase) as f32
    }

    /// How far through `time` is, from 0 to 1.
    pub(crate) fn phase_at(&self, time: f32) -> f64 {
        let start = f64::from(self.start);
        let end = f64::from(self.end);
        if end > start { ((f64::from(time) - start) / (end - start)).clamp(0.0, 1.0) } else { 0.0 }
    }

    /// The tracks that move one joint.
    pub(crate) fn tracks_of(&self, joint: usize) -> impl Iterator<Item = &Track> {
        let first = self.tracks.partition_point(|track| track.joint < joint);
        self.tracks[first..].iter().take_while(move |track| track.joint == joint)
    }

    /// One slider's value at `time`, if the clip has keys for it.
    pub fn slider(&self, slider: usize, time: f32) -> Option<f32> {
        let found = self.sliders.binary_search_by_key(&slider, |track| track.joint).ok()?;
        Some(self.sliders[found].sample(time).x as f32)
    }

    /// One joint's local transform at `time`.
    pub fn local(&self, skeleton: &Skeleton, joint: usize, time: f32) -> Transform {
        let mut local = skeleton.joints[joint].rest;
        for track in self.tracks_of(joint) {
            let value = track.sample(time);
            match track.property {
                Property::Translation => {
                    local.translation = value.truncate() - track.drift * self.phase_at(time)
                }
                Property::Rotation => local.rotation = DQuat::from_vec4(unit(value)),
                Property::Scale => local.scale = value.truncate(),
                Property::Shear => local.shear = value.truncate(),
                Property::Angles | Property::Weight => {}
            }
        }
        local
    }

    /// A clip of no length that holds the pose at `time`.
    pub fn held_at(&self, time: f32) -> Self {
        let hold = |track: &Track| {
            let value = track.sample(time) - (track.drift * self.phase_at(time)).extend(0.0);
            Track::linear(track.joint, track.property, &[0.0].into(), [value.as_vec4().into()])
        };
        Self::new(self.name.clone(), self.tracks.iter().chain(&self.sliders).map(hold).collect())
    }

    /// Every joint in the model's space at `time`.
    pub(crate) fn models(&self, skeleton: &Skeleton, time: f32) -> Vec<DAffine3> {
        skeleton.models(|joint| self.local(skeleton, joint, time))
    }

    /// Every joint's skinning matrix at `time`.
    pub fn skin(&self, skeleton: &Skeleton, time: f32) -> Vec<DAffine3> {
        skeleton.skin(|joint| self.local(skeleton, joint, time))
    }
}

/// A share from 0 to 1, made to start and to end gently.
pub(crate) fn ease(share: f64) -> f64 {
    share * share * (3.0 - 2.0 * share)
}
