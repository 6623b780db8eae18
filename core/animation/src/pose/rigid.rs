//! The fast kernel, for clips that only turn, move and scale evenly.
//!
//! The bind matrices are folded into the keys: with `B` a joint's bind matrix, the local transform
//! `L` is stored as `B(parent) × L × B⁻¹`, turning about the joint's own pivot. That map is linear in
//! the quaternion, translation and scale, so blends come out the same, and the hierarchy yields
//! skinning matrices directly. Rotations are composed as quaternions and normalised once.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};
use teem_simd::{Lanes, Stored, WIDEST};

use super::hierarchy::{self, Source, Stack};
use super::kernel::{Block, add_rotation, weights_of};
use super::{BakedClip, LAYERS, Layer, Output, Rig, bake};
use crate::model::{Skeleton, Transform};

/// Quaternions shrink a little in each blend, and would underflow down a longer chain than this.
const DEEPEST: usize = 48;

/// One joint over one interval, in one cache line: quaternion, pivot and scale, and their change.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct RigidKey {
    pub start: [f32; 8],
    pub change: [f32; 8],
}

impl RigidKey {
    /// The larger of its scales at the two ends, whatever their signs.
    pub fn most_scale(&self) -> f32 {
        self.start[7].abs().max((self.start[7] + self.change[7]).abs())
    }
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

/// One layer of each lane.
#[derive(Clone, Copy)]
pub(super) struct Cursors<'a, F: Lanes> {
    rows: [&'a [RigidKey]; WIDEST],
    /// How far through its interval the first lane of each quad is, spread over that quad; then for the second, and so on.
    spread: [F; 4],
    weight: F,
}

impl<'a, F: Lanes> Cursors<'a, F> {
    #[inline(always)]
    pub fn new(simd: F::Simd, rig: &'a Rig, layers: &[Layer; WIDEST]) -> Self {
        let joints = rig.links.len();
        let weight = weights_of(simd, layers);
        let mut clips = [rig.clip(0); WIDEST];
        let [mut phases, mut intervals] = [Stored([0.0; WIDEST]); 2];
        for lane in 0..F::LEN {
            clips[lane] = rig.clip(layers[lane].clip);
            phases.0[lane] = layers[lane].phase;
            intervals.0[lane] = clips[lane].intervals as u32 as f32;
        }
        let (intervals, along) = bake::locate_lanes::<F>(intervals.load(simd), phases.load(simd));
        let mut rows = [&[][..]; WIDEST];
        for lane in 0..F::LEN {
            rows[lane] = &clips[lane].rigid[intervals[lane] as usize * joints..][..joints];
        }
        Self { rows, spread: F::transpose_quads([along; 4]), weight }
    }

    /// Each lane interpolates its own key, and one transpose turns the keys into lanes. Unless `WHOLE`, only the
    /// rotation means anything.
    #[inline(always)]
    pub fn sample<const WHOLE: bool>(&self, simd: F::Simd, joint: usize) -> [F; 8] {
        let mut rotations = self.spread;
        let mut others = self.spread;
        for first in 0..4 {
            let [rotation, other, turning, changing] = F::deal_rows(
                simd,
                #[inline(always)]
                |quad| bytemuck::cast_ref(&self.rows[first + 4 * quad][joint]),
            );
            rotations[first] = turning.mul_add(self.spread[first], rotation);
            others[first] = changing.mul_add(self.spread[first], other);
        }
        let [x, y, z, w] = F::transpose_quads(rotations);
        let [pivot_x, pivot_y, pivot_z, scale] =
            if WHOLE { F::transpose_quads(others) } else { [w; 4] };
        [x, y, z, w, pivot_x, pivot_y, pivot_z, scale]
    }
}

/// Poses a block in which each blends `COUNT` layers.
#[inline(always)]
pub(super) fn pose_block<F: Lanes, const COUNT: usize, const COMPACT: bool>(
    zero: F,
    rig: &Rig,
    block: &Block,
    stack: &mut Stack,
    output: Output,
) {
    let simd = zero.token();
    const { assert!(COUNT <= LAYERS) };
    let mut layers = [Cursors::<F>::new(simd, rig, &block.layers[0]); COUNT];
    for layer in 1..COUNT {
        layers[layer] = Cursors::new(simd, rig, &block.layers[layer]);
    }
    let mut total = layers[0].weight;
    for layer in &layers[1..] {
        total += layer.weight;
    }
    if COUNT > 1 {
        for layer in &mut layers {
            layer.weight /= total;
        }
    }
    // Once the compiler can see that all rows have this length, it checks no joint against each.
    for layer in &mut layers {
        for row in &mut layer.rows[..F::LEN] {
            *row = &row[..rig.links.len()];
        }
    }
    hierarchy::pose::<F, COMPACT>(
        simd,
        (rig, block.tier),
        &mut layers,
        &block.outlet,
        stack,
        output,
    );
}

impl<F: Lanes, const COUNT: usize> Source<F> for [Cursors<'_, F>; COUNT] {
    #[inline(always)]
    fn blend<const WHOLE: bool>(&mut self, simd: F::Simd, joint: usize) -> [F; 8] {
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

/// The product of two quaternions.
#[inline(always)]
pub(super) fn multiply<F: Lanes>([a, b, c, d]: [F; 4], [x, y, z, w]: [F; 4]) -> [F; 4] {
    [
        d.mul_add(x, a.mul_add(w, b.mul_sub(z, c * y))),
        d.mul_add(y, b.mul_add(w, c.mul_sub(x, a * z))),
        d.mul_add(z, c.mul_add(w, a.mul_sub(y, b * x))),
        d.mul_sub(w, a.mul_add(x, b.mul_add(y, c * z))),
    ]
}
