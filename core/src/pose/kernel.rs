//! Fills lanes from a list of blends, and what the two kernels share.
//!
//! Characters are grouped by kernel and by how many clips they blend. Each one therefore goes
//! through the same instructions whoever is beside it, and gets the same bits.

use teem_simd::{
    CACHE_LINE, Column, Floats, LANES, Level, Simd, SimdBase, SimdFloat, dispatch, prefetch,
    scatter_rows,
};
use wide::f32x8;

use super::{Blend, JointMatrix, LAYERS, Rig, general, rigid};

/// A 3 × 4 matrix in lanes.
pub(super) type Rows<S> = [[Floats<S>; 4]; 3];

/// A joint that its children have yet to read.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub rows: [[f32x8; 4]; 3],
    pub rotation: [f32x8; 4],
    pub scale: f32x8,
}

impl Slot {
    fn identity() -> Self {
        let unit = |one: usize| std::array::from_fn(|index| f32x8::splat(f32::from(index == one)));
        Self { rows: [unit(0), unit(1), unit(2)], rotation: unit(3), scale: f32x8::splat(1.0) }
    }

    #[inline(always)]
    pub fn store_rows<S: Simd>(&mut self, rows: &Rows<S>) {
        for row in 0..3 {
            for column in 0..4 {
                self.rows[row][column].store(rows[row][column]);
            }
        }
    }
}

/// Working memory for one task.
#[derive(Clone)]
pub struct Scratch(Vec<Slot>);

impl Scratch {
    /// Enough for this rig.
    pub fn new(rig: &Rig) -> Self {
        Self(vec![Slot::identity(); rig.slots])
    }
}

/// Eight characters that take the same path.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub blends: [Blend; LANES],
    /// The index of each one's first matrix in the output.
    firsts: [usize; LANES],
    filled: usize,
    /// The index of the first matrix that a later block is likely to write.
    upcoming: usize,
}

impl Block {
    #[inline(always)]
    pub fn weights<S: Simd>(&self, simd: S, layer: usize) -> Floats<S> {
        let mut weights = [0.0; LANES];
        for lane in 0..LANES {
            weights[lane] = self.blends[lane].layers[layer].weight;
        }
        Floats::load_array(simd, weights)
    }

    #[inline(always)]
    pub fn write<S: Simd>(
        &self,
        simd: S,
        joint: usize,
        rows: &Rows<S>,
        output: &mut [JointMatrix],
    ) {
        // The output is larger than the cache, so fetch as much of it ahead as is written here.
        const BYTES: usize = LANES * size_of::<JointMatrix>();
        for line in 0..BYTES / CACHE_LINE {
            prefetch(
                simd,
                output,
                self.upcoming * size_of::<JointMatrix>() + joint * BYTES + line * CACHE_LINE,
            );
        }
        let rows =
            [scatter_rows(simd, rows[0]), scatter_rows(simd, rows[1]), scatter_rows(simd, rows[2])];
        for lane in 0..LANES {
            output[self.firsts[lane] + joint].rows = [rows[0][lane], rows[1][lane], rows[2][lane]];
        }
    }
}

/// Adds the quaternion that `key` starts with to the one that `sum` starts with, by the shorter arc.
#[inline(always)]
pub(super) fn add_rotation<S: Simd>(
    sum: &mut [Floats<S>; 8],
    key: &[Floats<S>; 8],
    weight: Floats<S>,
) {
    let dot = sum[0].mul_add(key[0], sum[1] * key[1]) + sum[2].mul_add(key[2], sum[3] * key[3]);
    let weight = weight.copysign(dot);
    for part in 0..4 {
        sum[part] = key[part].mul_add(weight, sum[part]);
    }
}

/// The rows of `scale` times the rotation of a quaternion of any length.
#[inline(always)]
pub(super) fn rotation_matrix<S: Simd>(
    [x, y, z, w]: [Floats<S>; 4],
    scale: Floats<S>,
) -> [[Floats<S>; 3]; 3] {
    let factor = (scale + scale) / (x.mul_add(x, y * y) + z.mul_add(z, w * w));
    let (twice_x, twice_y, twice_z) = (x * factor, y * factor, z * factor);
    let (wx, wy, wz) = (w * twice_x, w * twice_y, w * twice_z);
    let (without_x, without_y) = ((-x).mul_add(twice_x, scale), (-y).mul_add(twice_y, scale));
    [
        [(-z).mul_add(twice_z, without_y), x.mul_sub(twice_y, wz), x.mul_add(twice_z, wy)],
        [x.mul_add(twice_y, wz), (-z).mul_add(twice_z, without_x), y.mul_sub(twice_z, wx)],
        [x.mul_sub(twice_z, wy), y.mul_add(twice_z, wx), (-y).mul_add(twice_y, without_x)],
    ]
}

/// Poses one character per blend, each into the next `rig.joint_count()` matrices of `output`.
pub fn pose(
    level: Level,
    rig: &Rig,
    blends: impl Iterator<Item = Blend>,
    scratch: &mut Scratch,
    output: &mut [JointMatrix],
) {
    let mut waiting = [[Block::default(); LAYERS]; 2];
    let mut upcoming = 0;
    let mut run = |block: &mut Block, is_rigid: bool| {
        upcoming += LANES * rig.joint_count();
        block.upcoming = upcoming;
        let slots = &mut scratch.0[..];
        match (is_rigid, block.blends[0].count) {
            (true, 1) => {
                dispatch!(level, simd => rigid::pose_block::<_, 1>(simd, rig, block, slots, output))
            }
            (true, 2) => {
                dispatch!(level, simd => rigid::pose_block::<_, 2>(simd, rig, block, slots, output))
            }
            (true, 3) => {
                dispatch!(level, simd => rigid::pose_block::<_, 3>(simd, rig, block, slots, output))
            }
            (true, _) => {
                dispatch!(level, simd => rigid::pose_block::<_, LAYERS>(simd, rig, block, slots, output))
            }
            (false, count) => {
                dispatch!(level, simd => general::pose_block(simd, rig, block, count, slots, output))
            }
        }
        block.filled = 0;
    };
    for (index, blend) in blends.enumerate() {
        let is_rigid = blend.layers().iter().all(|layer| rig.clip(layer.clip).is_rigid());
        let block = &mut waiting[usize::from(is_rigid)][blend.count - 1];
        block.blends[block.filled] = blend;
        block.firsts[block.filled] = index * rig.joint_count();
        block.filled += 1;
        if block.filled == LANES {
            run(block, is_rigid);
        }
    }
    for (blocks, is_rigid) in waiting.iter_mut().zip([false, true]) {
        for block in blocks.iter_mut().filter(|block| block.filled > 0) {
            // Spare lanes repeat the first, and write the same result to the same place.
            let (blend, first) = (block.blends[0], block.firsts[0]);
            block.blends[block.filled..].fill(blend);
            block.firsts[block.filled..].fill(first);
            run(block, is_rigid);
        }
    }
}

/// [`pose`] into a new buffer.
pub fn pose_all(level: Level, rig: &Rig, blends: &[Blend]) -> Vec<JointMatrix> {
    let mut output = vec![JointMatrix::default(); blends.len() * rig.joint_count()];
    pose(level, rig, blends.iter().copied(), &mut Scratch::new(rig), &mut output);
    output
}
