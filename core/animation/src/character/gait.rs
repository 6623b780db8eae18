//! Measures how fast a clip would carry its character, from the feet.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::model::{Clip, Interpolation, ModelData, Property, Vertex};

/// Poses looked at per clip.
pub(super) const SAMPLES: usize = 120;
/// The most points of the soles that are followed.
const SOLE_POINTS: usize = 256;
/// The share of the model's height, from the bottom at rest, that counts as a sole.
const SOLE_HEIGHT: f64 = 0.06;
/// The share of all the soles' positions, lowest first, that may be on the ground.
const CONTACT_SHARE: f64 = 0.1;

/// The share of the model's height that a clip must travel by, for that to be taken out of it.
const LEAST_TRAVEL: f64 = 0.1;
/// Heights per second under which a sole is still.
const STILL: f64 = 0.05;
/// The cosine within which a sole goes the way that most do.
const SAME_WAY: f64 = 0.85;

/// How a clip moves, in the model's units.
#[derive(Clone, Debug)]
pub(crate) struct Gait {
    /// The clip, with any travel of its root taken out.
    pub in_place: Clip,
    /// The ground velocity that keeps its feet planted, as x and z. Zero if it is no gait.
    pub velocity: DVec2,
    /// The phase at which the left foot is furthest forward.
    pub footfall: f32,
    /// Whether it ends as it starts.
    pub loops: bool,
    /// The mean speed of the soles, in heights per second.
    pub footwork: f64,
    /// The phase at which the feet are closest together and down.
    pub stillest: f64,
}

/// The points of a model that touch the ground.
pub(crate) struct Feet<'a> {
    model: &'a ModelData,
    soles: Vec<Vertex>,
    rest: Vec<DVec3>,
    pub height: f64,
}

impl<'a> Feet<'a> {
    pub fn new(model: &'a ModelData, stance: &Clip) -> Self {
        // A held sword can hang lower than the feet, so rigid parts count only if there is no skin.
        let skinned = model.parts.iter().any(|part| part.joint.is_none());
        let body = model.parts.iter().filter(|part| !skinned || part.joint.is_none());
        let mut points: Vec<Vertex> = body.flat_map(|part| part.vertices.iter().copied()).collect();
        if points.is_empty() {
            points.extend(model.skeleton.joints.iter().enumerate().map(|(index, joint)| Vertex {
                position: joint.bind_position().as_vec3().into(),
                joints: [index as u16, 0, 0, 0],
                ..Vertex::default()
            }));
        }
        let skin = stance.skin(&model.skeleton, 0.0);
        let heights = || points.iter().map(|point| point.skinned(&skin).y);
        let floor = heights().fold(f64::MAX, f64::min);
        let height = (heights().fold(f64::MIN, f64::max) - floor).max(1e-9);
        points.retain(|point| point.skinned(&skin).y <= floor + SOLE_HEIGHT * height);
        let stride = points.len().div_ceil(SOLE_POINTS).max(1);
        let soles: Vec<Vertex> = points.into_iter().step_by(stride).collect();
        let rest = soles.iter().map(|point| point.skinned(&skin)).collect();
        Self { model, soles, rest, height }
    }

    /// The lowest that the soles go in a clip.
    pub fn floor(&self, clip: &Clip) -> f64 {
        self.trace(clip).iter().flatten().map(|point| point.y).fold(f64::MAX, f64::min)
    }

    /// The middle of the soles, on the ground plane.
    pub fn middle(&self) -> DVec2 {
        self.rest.iter().map(|point| point.xz()).sum::<DVec2>() / self.rest.len().max(1) as f64
    }

    fn trace(&self, clip: &Clip) -> Vec<Vec<DVec3>> {
        // Stepped keys have no speed between them, but stand for the same stride.
        let mut clip = clip.clone();
        let stepped =
            clip.tracks.iter_mut().filter(|track| track.interpolation == Interpolation::Step);
        stepped.for_each(|track| track.interpolation = Interpolation::Linear);
        let soles_at = |sample| {
            let skin =
                clip.skin(&self.model.skeleton, clip.time_at(sample as f64 / SAMPLES as f64));
            self.soles.iter().map(|point| point.skinned(&skin)).collect()
        };
        (0..=SAMPLES).map(soles_at).collect()
    }

    pub fn measure(&self, clip: &Clip) -> Gait {
        let (in_place, travel) = self.hold_in_place(clip);
        let trace = self.trace(&in_place);
        let duration = f64::from(clip.duration()).max(1e-9);
        let velocity = match travel {
            Some(travel) => travel / duration,
            None => self.planted_velocity(&trace, duration),
        };
        let mean_gap = |from: &[DVec3], to: &[DVec3]| {
            let gaps = from.iter().zip(to).map(|(from, to)| from.distance(*to));
            gaps.sum::<f64>() / (from.len() as f64 * self.height)
        };
        let steps = || trace.windows(2).map(|pair| mean_gap(&pair[0], &pair[1]));
        // Some exporters leave out the key that repeats the first, so allow a frame's gap.
        let allowed = 0.02 + steps().fold(0.0, f64::max) * SAMPLES as f64 / (24.0 * duration);
        let from_rest = |sample: &usize| mean_gap(&trace[*sample], &self.rest);
        let stillest = (0..SAMPLES).min_by(|a, b| from_rest(a).total_cmp(&from_rest(b)));
        Gait {
            footfall: self.footfall(&trace, velocity),
            loops: mean_gap(&trace[0], &trace[SAMPLES]) < allowed,
            footwork: steps().sum::<f64>() / duration,
            stillest: stillest.unwrap_or(0) as f64 / SAMPLES as f64,
            in_place,
            velocity,
        }
    }

    /// Takes out travel along the ground, and returns how far the soles went with it.
    fn hold_in_place(&self, clip: &Clip) -> (Clip, Option<DVec2>) {
        let skeleton = &self.model.skeleton;
        let travel_of = |clip: &Clip| {
            let [first, last] = [clip.start, clip.end].map(|time| clip.skin(skeleton, time));
            self.soles
                .iter()
                .map(|point| (point.skinned(&last) - point.skinned(&first)).xz())
                .sum::<DVec2>()
                / self.soles.len() as f64
        };
        let whole = travel_of(clip);
        let mut in_place = clip.clone();
        if whole.length() <= LEAST_TRAVEL * self.height {
            return (in_place, None);
        }
        let mut carries_feet = vec![false; skeleton.joints.len()];
        for sole in &self.soles {
            let ancestors = skeleton.ancestry(sole.joints[0].into());
            ancestors.for_each(|joint| carries_feet[joint] = true);
        }
        let models = skeleton.models(|joint| clip.local(skeleton, joint, clip.start));
        for track in
            in_place.tracks.iter_mut().filter(|track| track.property == Property::Translation)
        {
            let frame = skeleton.frame(&models, track.joint).matrix3;
            let travel =
                (frame * (track.sample(clip.end) - track.sample(clip.start)).truncate()).xz();
            let drift = frame.inverse() * DVec3::new(travel.x, 0.0, travel.y);
            // Other branches that keep up with the feet are the body's too. A sliding prop is not.
            if drift.is_finite()
                && (carries_feet[track.joint] || travel.distance(whole) < 0.2 * whole.length())
            {
                track.drift = drift;
            }
        }
        let taken = whole - travel_of(&in_place);
        (in_place, (taken.length() > LEAST_TRAVEL * self.height).then_some(taken))
    }

    /// The velocity of the ground under the lowest points that stay level. Many feet also dip
    /// through the ground as they swing, but those go the other way, and briefly.
    fn planted_velocity(&self, trace: &[Vec<DVec3>], duration: f64) -> DVec2 {
        let steps = trace.windows(2).flat_map(|pair| pair[0].iter().zip(&pair[1]));
        let per_second = SAMPLES as f64 / duration;
        let mut contacts: Vec<_> =
            steps.map(|(from, to)| (from.y.max(to.y), (*from - *to) * per_second)).collect();
        contacts.sort_by(|a, b| a.0.total_cmp(&b.0));
        contacts.truncate((contacts.len() as f64 * CONTACT_SHARE) as usize);

        let mut moving: Vec<DVec3> = contacts.iter().map(|contact| contact.1).collect();
        moving.retain(|velocity| velocity.xz().length() > STILL * self.height);
        let course = |velocity: &DVec3| velocity.xz().normalize_or_zero();
        let direction = moving.iter().map(course).sum::<DVec2>().normalize_or_zero();
        moving.retain(|velocity| course(velocity).dot(direction) > SAME_WAY);
        if moving.len() * 2 <= contacts.len() {
            return DVec2::ZERO;
        }
        moving.sort_by(|a, b| a.y.abs().total_cmp(&b.y.abs()));
        moving.truncate(moving.len().div_ceil(4));
        moving.sort_by(|a, b| a.xz().length().total_cmp(&b.xz().length()));
        moving.iter().map(course).sum::<DVec2>().normalize_or_zero()
            * moving[moving.len() / 2].xz().length()
    }

    /// The peak of the first harmonic of the hindmost left sole's swing.
    fn footfall(&self, trace: &[Vec<DVec3>], velocity: DVec2) -> f32 {
        let forward = velocity.normalize_or(DVec2::Y);
        let hind_left = |point: &usize| {
            self.rest[*point].xz().dot(DVec2::new(forward.y, -forward.x) - forward * 0.2)
        };
        let Some(point) = (0..self.rest.len()).max_by(|a, b| hind_left(a).total_cmp(&hind_left(b)))
        else {
            return 0.0;
        };
        let term = |sample: usize| {
            let (sine, cosine) = libm::sincos(TAU * sample as f64 / SAMPLES as f64);
            DVec2::new(cosine, sine) * trace[sample][point].xz().dot(forward)
        };
        let harmonic: DVec2 = (0..SAMPLES).map(term).sum();
        let phase = (libm::atan2(harmonic.y, harmonic.x) / TAU).rem_euclid(1.0) as f32;
        if phase.is_finite() { phase } else { 0.0 }
    }
}
