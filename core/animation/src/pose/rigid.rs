//! The fast kernel, for clips that only turn, move and scale evenly.
//!
//! The bind matrices are folded into the keys: with `B` a joint's bind matrix, the local transform
//! `L` is stored as `B(parent) × L × B⁻¹`, turning about the joint's own pivot. That map is linear in
//! the quaternion, translation and scale, so blends come out the same, and the hierarchy yields
//! skinning matrices directly. Rotations are composed as quaternions and normalised once.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};
use teem_simd::{Floats, LANES, Simd, SimdBase, SimdFloat, halves, transpose, transpose_halves};

use super::hierarchy::{self, Source, Stack};
use super::kernel::{Block, add_rotation, weights_of};
use super::{BakedClip, JointMatrix, LAYERS, Layer, Rig, bake};
use crate::model::{Skeleton, Transform};

/// Quaternions shrink a little in each blend, and would underflow down a longer chain than this.
const DEEPEST: usize = 48;

/// One joint over one interval, in one cache line: quaternion, pivot and scale, and their change.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct RigidKey {
    pub start: [f32; 8],
    pub change: [f32; 8],
}

/// The nearest rotation and even scale. A mirror is a negative scale.
fn similarity(matrix: DMat3) -> (DQuat, f64) {
    let scale = libm::cbrt(matrix.determinant());
    (DQuat::from_mat3(&(matrix * (1.0 / scale))).normalize(), scale)
}

/// Folds rows of local keys, or if `additive` their changes from the first row. The caller measures
/// whether the result is faithful.
pub(super) fn bake(skeleton: &Skeleton, spans: &[[Transform; 2]], additive: bool) -> Vec<RigidKey> {
    let joints = &skeleton.joints;
    let mut depths: Vec<usize> = Vec::new();
    let mut frames = Vec::new();
    for joint in joints {
        depths.push(joint.parent.map_or(1, |parent| depths[parent] + 1));
        let parent_bind = joint.parent.map(|parent| joints[parent].inverse_bind.inverse());
        let before = parent_bind.unwrap_or_default() * joint.offset;
        frames.push((before, similarity(before.matrix3), similarity(joint.inverse_bind.matrix3)));
    }
    if depths.iter().any(|&depth| depth > DEEPEST) {
        return Vec::new();
    }
    let fold = |index: usize, end: usize| {
        let local = spans[index][end];
        let (before, turn_before, turn_after) = frames[index % joints.len()];
        Transform {
            rotation: turn_before.0 * local.rotation * turn_after.0,
            translation: before.transform_point3(local.translation),
            scale: DVec3::splat(turn_before.1 * local.scale.element_sum() / 3.0 * turn_after.1),
            shear: DVec3::ZERO,
        }
    };
    let fields = |index: usize, end: usize| {
        let Transform { rotation, translation: pivot, scale, .. } = if additive {
            bake::change(&fold(index % joints.len(), 0), &fold(index, end))
        } else {
            fold(index, end)
        };
        [rotation.x, rotation.y, rotation.z, rotation.w, pivot.x, pivot.y, pivot.z, scale.x]
    };
    let interval = |index: usize| {
        let start = fields(index, 0);
        let end = fields(index, 1);
        let change = std::array::from_fn(|field| (end[field] - start[field]) as f32);
        RigidKey { start: start.map(|value| value as f32), change }
    };
    (0..spans.len()).map(interval).collect()
}

/// Whether a matrix only turns, mirrors and scales evenly.
fn is_even(matrix: DMat3) -> bool {
    let products = matrix.transpose() * matrix;
    let square = products.x_axis.x;
    products.abs_diff_eq(DMat3::IDENTITY * square, 2e-4 * square)
}

/// For each joint, whether it or one above it does more than that.
pub(super) fn stretched(skeleton: &Skeleton, spans: &[[Transform; 2]]) -> Vec<bool> {
    let mut stretched = Vec::new();
    for (index, joint) in skeleton.joints.iter().enumerate() {
        let keys = spans.iter().skip(index).step_by(skeleton.joints.len()).flatten();
        let mut matrices =
            keys.map(Transform::stretch).chain([joint.offset.matrix3, joint.inverse_bind.matrix3]);
        stretched
            .push(joint.parent.is_some_and(|parent| stretched[parent]) || !matrices.all(is_even));
    }
    stretched
}

/// The skinning matrices that folded keys stand for, to measure them by.
pub(super) fn skin(skeleton: &Skeleton, clip: &BakedClip, phase: f32) -> Vec<DAffine3> {
    let (interval, along) = clip.locate(phase);
    let mut skin: Vec<DAffine3> = Vec::new();
    for (index, joint) in skeleton.joints.iter().enumerate() {
        let Some(key) = clip.rigid.get(interval * skeleton.joints.len() + index) else {
            return vec![DAffine3::NAN];
        };
        let key: [f64; 8] =
            std::array::from_fn(|field| (key.start[field] + key.change[field] * along).into());
        let local = Transform {
            rotation: DQuat::from_vec4(DVec4::from_slice(&key).normalize()),
            translation: DVec3::from_slice(&key[4..]),
            scale: DVec3::splat(key[7]),
            shear: DVec3::ZERO,
        };
        let own = local.matrix() * DAffine3::from_translation(-joint.bind_position());
        skin.push(joint.parent.map_or(own, |parent| skin[parent] * own));
    }
    skin
}

/// One layer of eight characters.
#[derive(Clone, Copy)]
pub(super) struct Cursors<'a, S: Simd> {
    rows: [&'a [RigidKey]; LANES],
    along: [f32; LANES],
    /// The same for lanes 0 and 4 as the halves of one register, then 1 and 5, and so on.
    paired: [Floats<S>; 4],
    weight: Floats<S>,
}

impl<'a, S: Simd> Cursors<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, rig: &'a Rig, layers: &[Layer; LANES]) -> Self {
        let joints = rig.links.len();
        let weight = weights_of(simd, layers);
        let mut cursors =
            Self { rows: [&[]; LANES], along: [0.0; LANES], paired: [weight; 4], weight };
        for (lane, layer) in layers.iter().enumerate() {
            let clip = rig.clip(layer.clip);
            let (interval, along) = clip.locate(layer.phase);
            cursors.rows[lane] = &clip.rigid[interval * joints..][..joints];
            cursors.along[lane] = along;
        }
        for lane in 0..4 {
            cursors.paired[lane] =
                halves(simd, &[cursors.along[lane]; 4], &[cursors.along[lane + 4]; 4]);
        }
        cursors
    }

    /// Each lane interpolates its own key, and one transpose turns the keys into lanes. Unless `WHOLE`, only the
    /// rotation means anything.
    #[inline(always)]
    pub fn sample<const WHOLE: bool>(&self, simd: S, joint: usize) -> [Floats<S>; 8] {
        if !WHOLE {
            let mut pairs = self.paired;
            for lane in 0..4 {
                let low = &self.rows[lane][joint];
                let high = &self.rows[lane + 4][joint];
                let change = halves(simd, &low.change[..4], &high.change[..4]);
                pairs[lane] =
                    change.mul_add(pairs[lane], halves(simd, &low.start[..4], &high.start[..4]));
            }
            let [x, y, z, w] = transpose_halves(simd, pairs);
            return [x, y, z, w, w, w, w, w];
        }
        let mut keys = [self.weight; LANES];
        for lane in 0..LANES {
            let key = &self.rows[lane][joint];
            let start = Floats::load_array_ref(simd, &key.start);
            let change = Floats::load_array_ref(simd, &key.change);
            keys[lane] = change.mul_add(self.along[lane], start);
        }
        transpose(simd, keys)
    }
}

/// Poses eight characters that each blend `COUNT` layers.
#[inline(always)]
pub(super) fn pose_block<S: Simd, const COUNT: usize>(
    simd: S,
    rig: &Rig,
    block: &Block,
    stack: &mut Stack,
    output: &mut [JointMatrix],
) {
    const { assert!(COUNT <= LAYERS) };
    let mut layers = [Cursors::new(simd, rig, &block.layers[0]); COUNT];
    for layer in 1..COUNT {
        layers[layer] = Cursors::new(simd, rig, &block.layers[layer]);
    }
    let mut total = layers[0].weight;
    for layer in &layers[1..] {
        total += layer.weight;
    }
    for layer in &mut layers[..if COUNT > 1 { COUNT } else { 0 }] {
        layer.weight /= total;
    }
    hierarchy::pose(simd, (rig, block.tier), &mut layers, &block.outlet, stack, output);
}

impl<S: Simd, const COUNT: usize> Source<S> for [Cursors<'_, S>; COUNT] {
    #[inline(always)]
    fn blend<const WHOLE: bool>(&mut self, simd: S, joint: usize) -> [Floats<S>; 8] {
        let mut sum = self[0].sample::<WHOLE>(simd, joint);
        if COUNT > 1 {
            for field in &mut sum {
                *field *= self[0].weight;
            }
        }
        for layer in &self[1..] {
            let key = layer.sample::<WHOLE>(simd, joint);
            add_rotation(&mut sum, &key, layer.weight);
            for field in 4..8 {
                sum[field] = key[field].mul_add(layer.weight, sum[field]);
            }
        }
        sum
    }
}

#[inline(always)]
pub(super) fn multiply<S: Simd>(
    [a, b, c, d]: [Floats<S>; 4],
    [x, y, z, w]: [Floats<S>; 4],
) -> [Floats<S>; 4] {
    [
        d.mul_add(x, a.mul_add(w, b.mul_sub(z, c * y))),
        d.mul_add(y, b.mul_add(w, c.mul_sub(x, a * z))),
        d.mul_add(z, c.mul_add(w, a.mul_sub(y, b * x))),
        d.mul_sub(w, a.mul_add(x, b.mul_add(y, c * z))),
    ]
}
