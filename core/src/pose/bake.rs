//! Resamples clips to even keys, at the lowest rate whose measured error is small enough.

use glam::{DAffine3, DQuat, DVec3, DVec4, Vec3};

use super::rigid::{self, RigidKey};
use crate::model::{Clip, Interpolation, ModelData, Skeleton, Transform};

/// The error allowed at any joint or point of the skin, as a share of the model's size.
const TOLERANCE: f64 = 4e-4;
/// Multiples of the source's key rate that are tried in turn.
const REFINEMENTS: [usize; 10] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32];
/// Keys times joints, beyond which a clip is played from its source keys: 64 MB in each form.
const KEY_BUDGET: usize = 1 << 20;

/// A local transform in two registers: rotation and translation, then scale.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct LocalKey(pub [[f32; 8]; 2]);

impl LocalKey {
    pub fn new(local: &Transform) -> Self {
        let mut key = [[0.0; 8]; 2];
        local.rotation.as_quat().write_to_slice(&mut key[0]);
        local.translation.as_vec3().write_to_slice(&mut key[0][4..]);
        local.scale.as_vec3().write_to_slice(&mut key[1]);
        Self(key)
    }
}

/// A clip in the forms that the kernels read.
#[derive(Debug)]
pub struct BakedClip {
    /// The source keys.
    pub source: Clip,
    /// The largest error found, in the model's units.
    pub error: f32,
    pub(super) intervals: usize,
    /// `intervals + 1` rows of joints, or none for a clip that even keys cannot follow.
    pub(super) local: Vec<LocalKey>,
    /// `intervals` rows of joints, or none for a clip that scales unevenly or shears.
    pub(super) rigid: Vec<RigidKey>,
}

impl BakedClip {
    pub(super) fn new(model: &ModelData, source: Clip) -> Self {
        let skeleton = &model.skeleton;
        let mut baked =
            Self { source, error: 0.0, intervals: 1, local: Vec::new(), rigid: Vec::new() };
        let moving = || baked.source.tracks.iter().filter(|track| track.moves());
        let jumps = |times: &[f32]| times.windows(2).any(|pair| pair[0] == pair[1]);
        if moving().any(|track| track.interpolation == Interpolation::Step || jumps(&track.times)) {
            return baked;
        }
        let times = moving().flat_map(|track| track.times.iter());
        let mut phases: Vec<f64> = times.map(|&time| baked.source.phase_at(time)).collect();
        phases.extend([0.0, 1.0]);
        phases.sort_by(f64::total_cmp);
        phases.dedup();

        let gauge = Gauge::new(model, &phases);
        let most = KEY_BUDGET / skeleton.joints.len();
        let rates = REFINEMENTS.map(|factor| factor * source_intervals(&phases));
        for intervals in rates.into_iter().take_while(|&intervals| intervals <= most) {
            let keys = resample(skeleton, &baked.source, intervals);
            (baked.intervals, baked.local) = (intervals, keys.iter().map(LocalKey::new).collect());
            let local = |phase| skeleton.skin(|joint| baked.local_at(skeleton, joint, phase));
            let Some(error) = gauge.measure(&baked, local) else { continue };

            baked.rigid = rigid::bake(skeleton, &keys);
            let rigid_error = gauge.measure(&baked, |phase| rigid::skin(skeleton, &baked, phase));
            if rigid_error.is_none() {
                baked.rigid = Vec::new();
            }
            baked.error = error.max(rigid_error.unwrap_or(0.0)) as f32;
            return baked;
        }
        baked.local = Vec::new();
        baked
    }

    /// Even keys per second, or `None` where the source keys are played.
    pub fn key_rate(&self) -> Option<f32> {
        (!self.local.is_empty()).then(|| self.intervals as f32 / self.source.duration().max(1e-3))
    }

    /// Whether the fast kernel can play it.
    #[inline(always)]
    pub fn is_rigid(&self) -> bool {
        !self.rigid.is_empty()
    }

    /// The interval that `phase` falls in, and how far through that it is.
    #[inline(always)]
    pub(super) fn locate(&self, phase: f32) -> (usize, f32) {
        let intervals = self.intervals as i32;
        let position = phase * intervals as f32;
        let interval = (position as i32).min(intervals - 1);
        (interval as usize, position - interval as f32)
    }

    /// One joint's local transform, as the general kernel sees it. Between even keys the
    /// rotation is a little short of unit length.
    pub(super) fn raw_local(&self, skeleton: &Skeleton, joint: usize, phase: f32) -> Transform {
        if self.local.is_empty() {
            return self.source.local(skeleton, joint, self.source.time_at(phase.into()));
        }
        let ((interval, along), joints) = (self.locate(phase), skeleton.joints.len());
        let [from, to] = [0, 1].map(|step| self.local[(interval + step) * joints + joint].0);
        let mix = |register: usize, first: usize| {
            DVec4::from_array(std::array::from_fn(|index| {
                let [from, to] = [from, to].map(|key| f64::from(key[register][first + index]));
                from + (to - from) * f64::from(along)
            }))
        };
        Transform {
            rotation: DQuat::from_vec4(mix(0, 0)),
            translation: mix(0, 4).truncate(),
            scale: mix(1, 0).truncate(),
        }
    }

    fn local_at(&self, skeleton: &Skeleton, joint: usize, phase: f32) -> Transform {
        let local = self.raw_local(skeleton, joint, phase);
        Transform { rotation: local.rotation.normalize(), ..local }
    }
}

/// The fewest even intervals that put a key on every source key, if there is such a grid nearby.
fn source_intervals(phases: &[f64]) -> usize {
    let least = phases.len() - 1;
    let fits = |&intervals: &usize| {
        let positions = phases.iter().map(|phase| phase * intervals as f64);
        positions.map(|position| (position - position.round()).abs()).all(|miss| miss < 0.01)
    };
    (least..=(8 * least).max(600)).find(fits).unwrap_or(least)
}

/// Rows of local transforms, with each rotation on the same side as the one before.
fn resample(skeleton: &Skeleton, clip: &Clip, intervals: usize) -> Vec<Transform> {
    let joints = skeleton.joints.len();
    let mut keys: Vec<Transform> = Vec::with_capacity((intervals + 1) * joints);
    for key in 0..=intervals {
        let time = clip.time_at(key as f64 / intervals as f64);
        for joint in 0..joints {
            let mut local = clip.local(skeleton, joint, time);
            if key > 0 && keys[keys.len() - joints].rotation.dot(local.rotation) < 0.0 {
                local.rotation = -local.rotation;
            }
            keys.push(local);
        }
    }
    keys
}

/// Compares a baked form with the source.
struct Gauge<'a> {
    skeleton: &'a Skeleton,
    source_phases: &'a [f64],
    /// For each joint, its own position and the corners of the box round its vertices.
    probes: Vec<Vec<DVec3>>,
    tolerance: f64,
}

impl<'a> Gauge<'a> {
    fn new(model: &'a ModelData, source_phases: &'a [f64]) -> Self {
        let joints = &model.skeleton.joints;
        let mut boxes = vec![[Vec3::INFINITY, Vec3::NEG_INFINITY]; joints.len()];
        for vertex in model.parts.iter().flat_map(|part| &part.vertices) {
            for influence in (0..4).filter(|&influence| vertex.weights[influence] >= 0.25) {
                let [min, max] = &mut boxes[usize::from(vertex.joints[influence])];
                (*min, *max) = (min.min(vertex.position.into()), max.max(vertex.position.into()));
            }
        }
        let probes = joints.iter().zip(boxes).map(|(joint, ends)| {
            let corner =
                |bits: usize| Vec3::new(ends[bits & 1].x, ends[bits >> 1 & 1].y, ends[bits >> 2].z);
            let corners =
                (0..8).map(|bits| corner(bits).as_dvec3()).filter(|point| point.is_finite());
            corners.chain([joint.bind_position()]).collect()
        });
        let tolerance = TOLERANCE * model.size();
        Self { skeleton: &model.skeleton, source_phases, probes: probes.collect(), tolerance }
    }

    /// The largest error of `skin`, or `None` as soon as one is over the tolerance.
    fn measure(&self, baked: &BakedClip, skin: impl Fn(f32) -> Vec<DAffine3>) -> Option<f64> {
        // A chord strays most in the middle, and its timing near these two other points.
        const PEAKS: [f64; 3] = [0.21, 0.5, 0.79];
        let intervals = baked.intervals as f64;
        let within_baked =
            (0..baked.intervals).flat_map(|key| PEAKS.map(|at| (key as f64 + at) / intervals));
        let within_source = self.source_phases.windows(2).flat_map(|pair| {
            [0.0, PEAKS[0], PEAKS[2]].map(|at| pair[0] + (pair[1] - pair[0]) * at)
        });
        let mut worst = 0.0_f64;
        for phase in within_source.chain(within_baked) {
            let exact = baked.source.skin(self.skeleton, baked.source.time_at(phase));
            for ((exact, found), probes) in exact.iter().zip(skin(phase as f32)).zip(&self.probes) {
                for &probe in probes {
                    let error =
                        exact.transform_point3(probe).distance(found.transform_point3(probe));
                    worst = worst.max((error <= self.tolerance).then_some(error)?);
                }
            }
        }
        Some(worst)
    }
}
