//! Fills lanes from a list of characters, and what the kernels share.
//!
//! Characters are grouped by kernel, by level of detail and by how many clips they blend. Each one therefore goes
//! through the same instructions whoever is beside it, and gets the same bits.

use teem_simd::{
    CACHE_LINE, Column, Floats, LANES, Level, Simd, SimdBase, SimdFloat, dispatch, prefetch,
    scatter_rows, transpose,
};
use wide::f32x8;

use super::hierarchy::Stack;
use super::recipe::Path;
use super::{JointMatrix, LAYERS, Layer, Recipe, Rig, Style, adjust, general, layered, rigid};

/// A 3 × 4 matrix in lanes.
pub(super) type Rows<S> = [[Floats<S>; 4]; 3];

/// A joint that its children have yet to read.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub rows: [[f32x8; 4]; 3],
}

impl Slot {
    pub fn identity() -> Self {
        let unit = |one: usize| std::array::from_fn(|index| f32x8::splat(f32::from(index == one)));
        Self { rows: [unit(0), unit(1), unit(2)] }
    }

    #[inline(always)]
    pub fn load_rows<S: Simd>(&self, simd: S) -> Rows<S> {
        let mut rows = [[Floats::splat(simd, 0.0); 4]; 3];
        for row in 0..3 {
            for column in 0..4 {
                rows[row][column] = self.rows[row][column].load(simd);
            }
        }
        rows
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
pub struct Scratch {
    stack: Stack,
    /// The characters that wait to be posed: each one's path, tier and index.
    queue: Vec<(Path, u8, u32)>,
}

impl Scratch {
    /// Enough for this many characters of this rig.
    pub fn new(rig: &Rig, characters: usize) -> Self {
        Self { stack: Stack::new(rig), queue: Vec::with_capacity(characters) }
    }

    /// Lists a character for [`pose_recipes`].
    #[inline]
    pub fn enqueue(&mut self, rig: &Rig, index: usize, recipe: &Recipe, style: &Style) {
        self.queue.push((recipe.path(rig, style), recipe.tier, index as u32));
    }
}

/// Eight characters that each blend the same number of plain clips.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub layers: [[Layer; LANES]; LAYERS],
    pub tier: u8,
    pub outlet: Outlet,
}

/// Eight characters whose recipes have the same numbers of layers.
pub(super) struct Group<'a> {
    pub recipes: [&'a Recipe; LANES],
    pub styles: [&'a Style; LANES],
    pub outlet: Outlet,
}

impl Group<'_> {
    /// One layer of each. Past the last is the rest pose.
    #[inline(always)]
    pub fn layer(&self, index: usize) -> [Layer; LANES] {
        let mut layers = [Layer::default(); LANES];
        for lane in 0..LANES {
            layers[lane] = self.recipes[lane].layers.get(index).copied().unwrap_or_default();
        }
        layers
    }
}

#[inline(always)]
pub(super) fn weights_of<S: Simd>(simd: S, layers: &[Layer; LANES]) -> Floats<S> {
    let mut weights = [0.0; LANES];
    for lane in 0..LANES {
        weights[lane] = layers[lane].weight;
    }
    Floats::load_array(simd, weights)
}

/// Where eight characters are written. Spare lanes repeat another, and write the same result to the same place.
#[derive(Clone, Copy, Default)]
pub(super) struct Outlet {
    /// The index of each one's first matrix in the output.
    pub firsts: [usize; LANES],
    pub filled: usize,
    /// The index of the first matrix that a later block is likely to write.
    upcoming: usize,
}

impl Outlet {
    /// The output is larger than the cache, so as much of it is fetched ahead as one joint writes.
    #[inline(always)]
    pub fn fetch_ahead<T>(&self, joint: usize, output: &[T]) {
        const BYTES: usize = LANES * size_of::<JointMatrix>();
        for line in 0..BYTES / CACHE_LINE {
            prefetch(
                output,
                self.upcoming * size_of::<JointMatrix>() + joint * BYTES + line * CACHE_LINE,
            );
        }
    }

    /// What has been written for a joint.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, joint: usize, output: &[JointMatrix]) -> Rows<S> {
        let mut halves = [[Floats::splat(simd, 0.0); LANES]; 2];
        for lane in 0..LANES {
            let entries = output[self.firsts[lane] + joint].rows.as_flattened();
            halves[0][lane] = Floats::from_slice(simd, &entries[..8]);
            halves[1][lane] = Floats::from_slice(simd, &entries[4..]);
        }
        let [a, b, c, d, e, f, g, h] = transpose(simd, halves[0]);
        let [.., i, j, k, l] = transpose(simd, halves[1]);
        [[a, b, c, d], [e, f, g, h], [i, j, k, l]]
    }

    #[inline(always)]
    pub fn write<S: Simd>(
        &self,
        simd: S,
        joint: usize,
        rows: &Rows<S>,
        output: &mut [JointMatrix],
    ) {
        self.fetch_ahead(joint, output);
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
    rotation: [Floats<S>; 4],
    scale: Floats<S>,
) -> [[Floats<S>; 3]; 3] {
    scaled_rotation(rotation, scale, rotation_factor(rotation, scale))
}

/// The slow half of [`rotation_matrix`].
#[inline(always)]
pub(super) fn rotation_factor<S: Simd>(
    [x, y, z, w]: [Floats<S>; 4],
    scale: Floats<S>,
) -> Floats<S> {
    (scale + scale) / (x.mul_add(x, y * y) + z.mul_add(z, w * w))
}

/// The rest of it.
#[inline(always)]
pub(super) fn scaled_rotation<S: Simd>(
    [x, y, z, w]: [Floats<S>; 4],
    scale: Floats<S>,
    factor: Floats<S>,
) -> [[Floats<S>; 3]; 3] {
    let twice_x = x * factor;
    let twice_y = y * factor;
    let twice_z = z * factor;
    let wx = w * twice_x;
    let wy = w * twice_y;
    let wz = w * twice_z;
    let without_x = (-x).mul_add(twice_x, scale);
    let without_y = (-y).mul_add(twice_y, scale);
    [
        [(-z).mul_add(twice_z, without_y), x.mul_sub(twice_y, wz), x.mul_add(twice_z, wy)],
        [x.mul_add(twice_y, wz), (-z).mul_add(twice_z, without_x), y.mul_sub(twice_z, wx)],
        [x.mul_sub(twice_z, wy), y.mul_add(twice_z, wx), (-y).mul_add(twice_y, without_x)],
    ]
}

fn pose_plain(
    level: Level,
    rig: &Rig,
    block: &Block,
    count: usize,
    stack: &mut Stack,
    output: &mut [JointMatrix],
) {
    match count {
        1 => dispatch!(level, simd => rigid::pose_block::<_, 1>(simd, rig, block, stack, output)),
        2 => dispatch!(level, simd => rigid::pose_block::<_, 2>(simd, rig, block, stack, output)),
        3 => dispatch!(level, simd => rigid::pose_block::<_, 3>(simd, rig, block, stack, output)),
        _ => {
            dispatch!(level, simd => rigid::pose_block::<_, LAYERS>(simd, rig, block, stack, output))
        }
    }
}

/// Poses blends as they come, whenever eight have the same number of layers.
pub struct Blocks<'a> {
    level: Level,
    rig: &'a Rig,
    stack: &'a mut Stack,
    output: &'a mut [JointMatrix],
    waiting: [Block; LAYERS],
    upcoming: usize,
    posed: usize,
}

impl<'a> Blocks<'a> {
    /// `output` has `rig.joint_count()` matrices for each character.
    pub fn new(
        level: Level,
        rig: &'a Rig,
        scratch: &'a mut Scratch,
        output: &'a mut [JointMatrix],
    ) -> Self {
        let stack = &mut scratch.stack;
        Self { level, rig, stack, output, waiting: Default::default(), upcoming: 0, posed: 0 }
    }

    /// Takes the character of this index, with the layers of a [`Blend`](super::Blend).
    #[inline(always)]
    pub fn add(&mut self, index: usize, layers: &[Layer]) {
        let block = &mut self.waiting[layers.len() - 1];
        let lane = block.outlet.filled % LANES;
        block.layers.iter_mut().zip(layers).for_each(|(lanes, layer)| lanes[lane] = *layer);
        block.outlet.firsts[lane] = index * self.rig.joint_count();
        block.outlet.filled += 1;
        if block.outlet.filled == LANES {
            self.run(layers.len());
        }
    }

    #[inline(never)]
    fn run(&mut self, count: usize) {
        let block = &mut self.waiting[count - 1];
        self.upcoming += LANES * self.rig.joint_count();
        block.outlet.upcoming = self.upcoming;
        pose_plain(self.level, self.rig, block, count, self.stack, self.output);
        self.posed += std::mem::take(&mut block.outlet.filled);
    }

    /// Poses those who are still waiting, and tells how many blends there were in all.
    pub fn finish(mut self) -> usize {
        for count in 1..=LAYERS {
            let block = &mut self.waiting[count - 1];
            if block.outlet.filled > 0 {
                for lane in block.outlet.filled..LANES {
                    block.layers.iter_mut().for_each(|lanes| lanes[lane] = lanes[0]);
                    block.outlet.firsts[lane] = block.outlet.firsts[0];
                }
                self.run(count);
            }
        }
        self.posed
    }
}

/// Poses the characters that were [listed](Scratch::enqueue), each into its `rig.joint_count()` matrices of `output`.
pub fn pose_recipes<'a>(
    level: Level,
    rig: &Rig,
    recipes: &'a [Recipe],
    style: impl Fn(usize) -> &'a Style,
    scratch: &mut Scratch,
    output: &mut [JointMatrix],
) {
    let Scratch { stack, queue } = scratch;
    queue.sort_unstable();
    let mut blocks = queue
        .chunk_by(|a, b| (a.0, a.1) == (b.0, b.1))
        .flat_map(|alike| alike.chunks(LANES))
        .peekable();
    while let Some(block) = blocks.next() {
        let first = block[0].2 as usize;
        let mut firsts = [0; LANES];
        let mut chosen = [&recipes[first]; LANES];
        let mut styles = [style(first); LANES];
        for lane in 0..LANES {
            let index = block.get(lane).map_or(first, |entry| entry.2 as usize);
            firsts[lane] = index * rig.joint_count();
            chosen[lane] = &recipes[index];
            styles[lane] = style(index);
        }
        let upcoming =
            blocks.peek().map_or(recipes.len(), |next| next[0].2 as usize) * rig.joint_count();
        let outlet = Outlet { firsts, filled: block.len(), upcoming };
        let group = &Group { recipes: chosen, styles, outlet };
        match block[0] {
            (Path::Plain(count, _), tier, _) => {
                let mut block = Block { outlet, tier, ..Block::default() };
                (0..count.into()).for_each(|index| block.layers[index] = group.layer(index));
                pose_plain(level, rig, &block, count.into(), stack, output);
            }
            (Path::Layered(..), tier, _) => {
                dispatch!(level, simd => layered::pose_block(simd, rig, group, tier, stack, output))
            }
            (Path::General(..), ..) => {
                dispatch!(level, simd => general::pose_block::<_, true>(simd, rig, group, &mut stack.slots, output))
            }
        }
        if let Path::Plain(_, true) | Path::Layered(_, true) = block[0].0 {
            dispatch!(level, simd => general::pose_block::<_, false>(simd, rig, group, &mut stack.slots, output))
        }
        if !rig.solvers.is_empty()
            || rig.legs.is_some()
            || group.styles.iter().any(|style| style.root.is_some())
        {
            dispatch!(level, simd => adjust::adjust_block(simd, rig, group, output));
        }
    }
    queue.clear();
}

/// [`pose_recipes`] for every one, in this style, into a new buffer.
pub(super) fn pose_styled(
    level: Level,
    rig: &Rig,
    recipes: &[Recipe],
    style: &Style,
) -> Vec<JointMatrix> {
    let mut output = vec![JointMatrix::default(); recipes.len() * rig.joint_count()];
    let mut scratch = Scratch::new(rig, recipes.len());
    recipes
        .iter()
        .enumerate()
        .for_each(|(index, recipe)| scratch.enqueue(rig, index, recipe, style));
    pose_recipes(level, rig, recipes, |_| style, &mut scratch, &mut output);
    output
}

/// Poses every recipe in the default style, into a new buffer.
pub fn pose_all(level: Level, rig: &Rig, recipes: &[Recipe]) -> Vec<JointMatrix> {
    pose_styled(level, rig, recipes, &Style::default())
}
