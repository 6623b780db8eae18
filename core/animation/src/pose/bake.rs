//! Resamples clips to even keys, at the lowest rate whose measured error is small enough.

use std::sync::OnceLock;

use glam::{DQuat, DVec3, DVec4};
use teem_simd::{LANES, Lanes};

use super::gauge::Extent;
use super::resample::{Spans, resample, with_even_jumps};
use super::rigid::{self, RigidKey};
use super::sliders::SliderKeys;
use super::{Layering, Rig};
use crate::model::{Clip, Skeleton, Track, Transform, grid_of, key_phases};

/// Multiples of the source's key rate that are tried in turn.
const REFINEMENTS: [usize; 10] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32];
/// Keys times joints, beyond which a clip is played from its source keys: 64 MB in each form.
pub(super) const KEY_BUDGET: usize = 1 << 20;

/// A local transform in two registers: rotation, translation and heading; then scale, shear, pitch and roll.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct LocalKey(pub [[f32; 8]; 2]);

impl LocalKey {
    pub fn new(local: &Transform, angles: DVec3) -> Self {
        let mut key = [[0.0; 8]; 2];
        local.rotation.as_quat().write_to_slice(&mut key[0]);
        local.translation.as_vec3().write_to_slice(&mut key[0][4..]);
        local.scale.as_vec3().write_to_slice(&mut key[1]);
        local.shear.as_vec3().write_to_slice(&mut key[1][3..]);
        [key[0][7], key[1][6], key[1][7]] = angles.as_vec3().into();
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
    /// How many frames it has.
    pub frames: usize,
    /// How it joins other clips.
    pub layering: Layering,
    /// A weight for each joint, and for each slider, in whole blocks. None, if all are 1.
    pub(super) masks: [Vec<[f32; LANES]>; 2],
    /// A bit for each joint whose weight differs from that of the one before.
    pub(super) edges: Vec<u64>,
    /// The greatest of those weights.
    pub(super) heaviest: f32,
    pub(super) extent: Extent,
    pub(super) intervals: usize,
    /// Rows of joints, or none for a clip that even keys cannot follow. An interval runs from one row to the next, and one
    /// more after the last holds the final pose.
    pub(super) local: Vec<LocalKey>,
    /// The rows from one interval to the next. It is 2 in a clip that jumps, whose intervals do not share their ends.
    pub(super) stride: usize,
    /// A row of joints for each of those intervals, or none for a clip in which most scale unevenly or shear.
    pub(super) rigid: Vec<RigidKey>,
    /// For each joint, whether it or one above it scales unevenly or shears, so that its rigid keys are wrong. Empty if none does.
    pub(super) stretched: Vec<bool>,
    pub(super) sliders: SliderKeys,
    /// `frames + 1` rows of joints as they were stored, once a blend mode has asked for them.
    stored: OnceLock<Vec<LocalKey>>,
    /// For an additive clip, the pose that its keys are changes from.
    origin: Vec<Transform>,
}

/// What takes `origin` to `local`.
pub(super) fn change(origin: &Transform, local: &Transform) -> Transform {
    let scale = local.scale / origin.scale;
    Transform {
        translation: local.translation - origin.translation,
        rotation: origin.rotation.conjugate() * local.rotation,
        scale: if scale.is_finite() { scale } else { DVec3::ONE },
        shear: DVec3::ZERO,
    }
}

impl BakedClip {
    /// `mask` has a weight for each joint and then each slider.
    pub fn new(rig: &Rig, source: Clip, mask: Option<&[f32]>, layering: Layering) -> Self {
        let skeleton = &rig.skeleton;
        let joints = rig.joint_count();
        let blocks = |weights: &[f32]| {
            let block = |weights: &[f32]| {
                std::array::from_fn(|lane| weights.get(lane).copied().unwrap_or(0.0))
            };
            weights.chunks(LANES).map(block).collect()
        };
        let mut baked = Self {
            error: 0.0,
            frames: source.frames(),
            layering,
            masks: mask
                .map(|mask| [blocks(&mask[..joints]), blocks(&mask[joints..])])
                .unwrap_or_default(),
            edges: vec![0; joints.div_ceil(64)],
            heaviest: mask.map_or(1.0, |mask| mask.iter().copied().fold(0.0, f32::max)),
            extent: rig.gauge.extent(skeleton, &source),
            intervals: 1,
            local: Vec::new(),
            stride: 1,
            rigid: Vec::new(),
            stretched: Vec::new(),
            sliders: SliderKeys::new(&rig.sliders, &source, layering),
            stored: OnceLock::new(),
            origin: Vec::new(),
            source,
        };
        for joint in 1..joints {
            baked.edges[joint / 64] |=
                u64::from(baked.weight_at(joint) != baked.weight_at(joint - 1)) << (joint % 64);
        }
        let spans = baked.fit(rig);
        if layering == Layering::Add {
            baked.origin = (0..joints)
                .map(|joint| baked.source.local(skeleton, joint, baked.source.start))
                .collect();
            let changes = spans.iter().zip(baked.origin.iter().cycle());
            let changes =
                Vec::from_iter(changes.map(|(span, origin)| span.map(|key| change(origin, &key))));
            baked.store(&changes, joints);
            if baked.is_rigid() {
                baked.rigid = rigid::bake(skeleton, &spans, true);
            }
        }
        baked
    }

    /// Keeps even keys for the general kernel.
    fn store(&mut self, spans: &[[Transform; 2]], joints: usize) {
        let row = |row: &[[Transform; 2]], end: usize| {
            Vec::from_iter(row.iter().map(|span| LocalKey::new(&span[end], DVec3::ZERO)))
        };
        let rows =
            spans.chunks(joints).flat_map(|spans| (0..self.stride).map(move |end| (spans, end)));
        let last = spans.rchunks(joints).next().map(|spans| (spans, 1));
        self.local = rows.chain(last).flat_map(|(spans, end)| row(spans, end)).collect();
    }

    /// Finds the even keys that follow the source, and returns them. There may be none.
    fn fit(&mut self, Rig { skeleton, gauge, .. }: &Rig) -> Spans {
        let joints = skeleton.joints.len();
        self.stride = 1 + usize::from(self.source.tracks.iter().any(Track::jumps));
        let most = KEY_BUDGET / joints;
        let least = grid_of(&key_phases(&self.source, &self.source.tracks));
        let counts = REFINEMENTS.map(|factor| factor * least);
        for intervals in counts.into_iter().take_while(|&intervals| intervals <= most) {
            let Some(source) = with_even_jumps(&self.source, intervals) else { continue };
            let spans = resample(skeleton, &source, intervals);
            self.intervals = intervals;
            self.store(&spans, joints);
            let local = |phase| skeleton.skin(|joint| self.local_at(skeleton, joint, phase));
            let Some(error) = gauge.error(skeleton, &source, intervals, &[], local) else {
                continue;
            };

            self.rigid = rigid::bake(skeleton, &spans, false);
            let measure = |baked: &Self| {
                let skin = |phase| rigid::skin(skeleton, baked, phase);
                gauge.error(skeleton, &source, intervals, &baked.stretched, skin)
            };
            let rigid_error = measure(self).or_else(|| {
                self.stretched = rigid::stretched(skeleton, &spans);
                // With over half stretched, the general kernel alone is quicker than both.
                let stretched = self.stretched.iter().filter(|&&is_stretched| is_stretched).count();
                if 2 * stretched <= joints { measure(self) } else { None }
            });
            if rigid_error.is_none() {
                self.rigid = Vec::new();
                self.stretched = Vec::new();
            }
            self.error = error.max(rigid_error.unwrap_or(0.0)) as f32;
            return spans;
        }
        self.local = Vec::new();
        Vec::new()
    }

    /// The memory that its even keys take.
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.local[..]) + size_of_val(&self.rigid[..]) + self.sliders.bytes()
    }

    /// Even keys per second, or `None` where the source keys are played.
    pub fn key_rate(&self) -> Option<f32> {
        (!self.local.is_empty()).then(|| self.intervals as f32 / self.source.duration().max(1e-3))
    }

    /// Whether the fast kernels can play it.
    #[inline(always)]
    pub fn is_rigid(&self) -> bool {
        !self.rigid.is_empty()
    }

    /// Whether the general kernel must pose some joints again after those.
    #[inline(always)]
    pub fn is_stretched(&self) -> bool {
        !self.stretched.is_empty()
    }

    /// Whether it has the same weight at every joint and slider.
    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.masks[0].is_empty()
    }

    /// Whether a [`Blend`](super::Blend) can hold it.
    pub fn is_plain(&self) -> bool {
        self.is_rigid() && !self.is_stretched() && self.is_whole() && self.layering == Layering::Mix
    }

    /// Its weight at one joint.
    #[inline(always)]
    pub fn weight_at(&self, joint: usize) -> f32 {
        self.masks[0].get(joint / LANES).map_or(1.0, |block| block[joint % LANES])
    }

    /// The interval that `phase` falls in, and how far through that it is.
    #[inline(always)]
    pub(super) fn locate(&self, phase: f32) -> (usize, f32) {
        let position = phase * self.intervals as i32 as f32;
        let interval = (position as i32).min(self.intervals as i32);
        (interval as usize, position - interval as f32)
    }

    /// Its frames as they were stored, or none if there are too many to keep.
    pub(super) fn stored(&self, skeleton: &Skeleton) -> &[LocalKey] {
        let joints = skeleton.joints.len();
        let rows = self.frames + 1;
        let key = |index: usize| self.stored_key(skeleton, index % joints, index / joints);
        self.stored.get_or_init(|| {
            if rows * joints > KEY_BUDGET {
                return Vec::new();
            }
            (0..rows * joints).map(key).collect()
        })
    }

    pub(super) fn stored_key(&self, skeleton: &Skeleton, joint: usize, frame: usize) -> LocalKey {
        let (local, angles) = self.source.stored(skeleton, joint, frame, self.frames);
        LocalKey::new(&local, angles)
    }

    /// One joint's local transform, as the general kernel sees it. Between even keys the
    /// rotation is a little short of unit length.
    pub(super) fn raw_local(&self, skeleton: &Skeleton, joint: usize, phase: f32) -> Transform {
        if self.local.is_empty() {
            let local = self.source.local(skeleton, joint, self.source.time_at(phase.into()));
            return self.origin.get(joint).map_or(local, |origin| change(origin, &local));
        }
        let (interval, along) = self.locate(phase);
        let joints = skeleton.joints.len();
        let [from, to] =
            [0, 1].map(|step| self.local[(interval * self.stride + step) * joints + joint].0);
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
            shear: mix(1, 3).truncate(),
        }
    }

    fn local_at(&self, skeleton: &Skeleton, joint: usize, phase: f32) -> Transform {
        let local = self.raw_local(skeleton, joint, phase);
        Transform { rotation: local.rotation.normalize(), ..local }
    }
}

/// Which of this many intervals `phase` falls in, and how far through that it is.
#[inline(always)]
pub(super) fn locate(intervals: usize, phase: f32) -> (usize, f32) {
    let position = phase * intervals as i32 as f32;
    let interval = (position as i32).min(intervals as i32 - 1);
    (interval as usize, position - interval as f32)
}

/// As [`BakedClip::locate`], across lanes.
#[inline(always)]
pub(super) fn locate_lanes<F: Lanes>(intervals: F, phase: F) -> (F::Bits, F) {
    /// Adding it to a whole number leaves that in the low bits.
    const SHIFT: f32 = 8_388_608.0;
    let position = phase * intervals;
    let interval = position.floor().within(phase.constant(0.0), intervals);
    ((interval + SHIFT).to_bits() - SHIFT.to_bits(), position - interval)
}
