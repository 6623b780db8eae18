//! Fills lanes from a list of characters, and what the kernels share.
//!
//! Characters are grouped by kernel, by level of detail and by how many clips they blend. Each one therefore goes
//! through the same instructions whoever is beside it, and gets the same bits.

use teem_simd::{LANES, Lanes, Level, Stored, WIDEST, dispatch, dispatch_widest};

use super::hierarchy::Stack;
use super::outlet::Outlet;
use super::recipe::Path;
use super::{
    JointMatrix, LAYERS, Layer, Output, Recipe, Rig, Style, adjust, general, layered, rigid,
};

/// A 3 × 4 matrix, of floats or of lanes.
pub(super) type Rows<F> = [[F; 4]; 3];

/// A joint that its children have yet to read.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub rows: Rows<Stored>,
}

impl Slot {
    pub fn identity() -> Self {
        let unit =
            |one: usize| std::array::from_fn(|index| Stored([f32::from(index == one); WIDEST]));
        Self { rows: [unit(0), unit(1), unit(2)] }
    }

    #[inline(always)]
    pub fn load_rows<F: Lanes>(&self, simd: F::Simd) -> Rows<F> {
        let mut rows = [[F::splat(simd, 0.0); 4]; 3];
        for row in 0..3 {
            for column in 0..4 {
                rows[row][column] = self.rows[row][column].load(simd);
            }
        }
        rows
    }

    #[inline(always)]
    pub fn store_rows<F: Lanes>(&mut self, rows: &Rows<F>) {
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
    /// Those of one group, on their way to a compact buffer.
    matrices: Vec<JointMatrix>,
}

impl Scratch {
    /// Enough for this many characters of this rig.
    pub fn new(rig: &Rig, characters: usize) -> Self {
        Self { stack: Stack::new(rig), queue: Vec::with_capacity(characters), matrices: Vec::new() }
    }

    /// Lists a character for [`pose_recipes`].
    #[inline]
    pub fn enqueue(&mut self, rig: &Rig, index: usize, recipe: &Recipe, style: &Style) {
        self.queue.push((recipe.path(rig, style), recipe.tier, index as u32));
    }
}

/// Characters that each blend the same number of plain clips.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub layers: [[Layer; WIDEST]; LAYERS],
    pub tier: u8,
    pub outlet: Outlet,
}

/// Characters whose recipes have the same numbers of layers.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    pub recipes: [&'a Recipe; WIDEST],
    pub styles: [&'a Style; WIDEST],
    pub outlet: Outlet,
}

impl Group<'_> {
    /// One layer of each. Past the last is the rest pose.
    #[inline(always)]
    pub fn layer<const N: usize>(&self, index: usize) -> [Layer; N] {
        let mut layers = [Layer::default(); N];
        for lane in 0..N {
            layers[lane] = self.recipes[lane].layers.get(index).copied().unwrap_or_default();
        }
        layers
    }

    /// For the kernels that take eight at a time: each eight, in the first lanes.
    fn eights(mut self) -> impl Iterator<Item = Self> {
        let filled = self.outlet.filled;
        (0..filled).step_by(LANES).map(move |first| {
            self.recipes.rotate_left(first);
            self.styles.rotate_left(first);
            self.outlet.firsts.rotate_left(first);
            self.outlet.filled = LANES.min(filled - first);
            self
        })
    }
}

#[inline(always)]
pub(super) fn weights_of<F: Lanes>(simd: F::Simd, layers: &[Layer; WIDEST]) -> F {
    let mut weights = Stored([0.0; WIDEST]);
    for lane in 0..F::LEN {
        weights.0[lane] = layers[lane].weight;
    }
    weights.load(simd)
}

/// Adds the quaternion that `key` starts with to the one that `sum` starts with, by the shorter arc.
#[inline(always)]
pub(super) fn add_rotation<F: Lanes>(sum: &mut [F; 8], key: &[F; 8], weight: F) {
    let dot = sum[0].mul_add(key[0], sum[1] * key[1]) + sum[2].mul_add(key[2], sum[3] * key[3]);
    let weight = weight.copysign(dot);
    for part in 0..4 {
        sum[part] = key[part].mul_add(weight, sum[part]);
    }
}

/// The rows of `scale` times the rotation of a quaternion of any length.
#[inline(always)]
pub(super) fn rotation_matrix<F: Lanes>(rotation: [F; 4], scale: F) -> [[F; 3]; 3] {
    scaled_rotation(rotation, scale, rotation_factor(rotation, scale))
}

/// The slow half of [`rotation_matrix`].
#[inline(always)]
pub(super) fn rotation_factor<F: Lanes>([x, y, z, w]: [F; 4], scale: F) -> F {
    (scale + scale) / (x.mul_add(x, y * y) + z.mul_add(z, w * w))
}

/// The rest of it.
#[inline(always)]
pub(super) fn scaled_rotation<F: Lanes>([x, y, z, w]: [F; 4], scale: F, factor: F) -> [[F; 3]; 3] {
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
    output: Output,
) {
    fn run<const COUNT: usize, const COMPACT: bool>(
        level: Level,
        rig: &Rig,
        block: &Block,
        stack: &mut Stack,
        output: Output,
    ) {
        dispatch_widest!(level, zero => rigid::pose_block::<_, COUNT, COMPACT>(zero, rig, block, stack, output))
    }
    let kernels = match output.packing {
        None => [run::<1, false>, run::<2, false>, run::<3, false>, run::<LAYERS, false>],
        Some(_) => [run::<1, true>, run::<2, true>, run::<3, true>, run::<LAYERS, true>],
    };
    kernels[count - 1](level, rig, block, stack, output)
}

/// Poses blends as they come, whenever enough to fill the lanes have the same number of layers.
pub struct Blocks<'a> {
    level: Level,
    rig: &'a Rig,
    stack: &'a mut Stack,
    output: Output<'a>,
    waiting: [Block; LAYERS],
    upcoming: usize,
    posed: usize,
}

impl<'a> Blocks<'a> {
    /// `output` has `rig.joint_count()` joints for each character.
    pub fn new(level: Level, rig: &'a Rig, scratch: &'a mut Scratch, output: Output<'a>) -> Self {
        let stack = &mut scratch.stack;
        Self { level, rig, stack, output, waiting: Default::default(), upcoming: 0, posed: 0 }
    }

    /// Takes the character of this index, with the layers of a [`Blend`](super::Blend).
    #[inline(always)]
    pub fn add(&mut self, index: usize, layers: &[Layer]) {
        let block = &mut self.waiting[layers.len() - 1];
        let lane = block.outlet.filled % WIDEST;
        block.layers.iter_mut().zip(layers).for_each(|(lanes, layer)| lanes[lane] = *layer);
        block.outlet.firsts[lane] = index * self.rig.joint_count();
        block.outlet.filled += 1;
        if block.outlet.filled == self.level.lanes() {
            self.run(layers.len());
        }
    }

    #[inline(never)]
    fn run(&mut self, count: usize) {
        let block = &mut self.waiting[count - 1];
        self.upcoming += self.level.lanes() * self.rig.joint_count();
        block.outlet.upcoming = self.upcoming;
        pose_plain(self.level, self.rig, block, count, self.stack, self.output.lend());
        self.posed += std::mem::take(&mut block.outlet.filled);
    }

    /// Poses those who are still waiting, and tells how many blends there were in all.
    pub fn finish(mut self) -> usize {
        for count in 1..=LAYERS {
            let block = &mut self.waiting[count - 1];
            if block.outlet.filled > 0 {
                for lane in block.outlet.filled..WIDEST {
                    block.layers.iter_mut().for_each(|lanes| lanes[lane] = lanes[0]);
                    block.outlet.firsts[lane] = block.outlet.firsts[0];
                }
                self.run(count);
            }
        }
        self.posed
    }
}

/// Poses the characters that were [listed](Scratch::enqueue), each into its `rig.joint_count()` joints of `output`. Tells
/// whether they all fit its form.
pub fn pose_recipes<'a>(
    level: Level,
    rig: &Rig,
    recipes: &'a [Recipe],
    style: impl Fn(usize) -> &'a Style,
    scratch: &mut Scratch,
    output: Output,
) -> bool {
    let Scratch { stack, queue, matrices } = scratch;
    let joints = rig.joint_count();
    let mut fits = true;
    queue.sort_unstable();
    let mut blocks = queue
        .chunk_by(|a, b| (a.0, a.1) == (b.0, b.1))
        .flat_map(|alike| alike.chunks(level.lanes()))
        .peekable();
    while let Some(block) = blocks.next() {
        let (path, tier, first) = block[0];
        let indices: [usize; WIDEST] =
            std::array::from_fn(|lane| block.get(lane).map_or(first, |entry| entry.2) as usize);
        let upcoming = blocks.peek().map_or(recipes.len(), |next| next[0].2 as usize) * joints;
        let mut group = Group {
            recipes: indices.map(|index| &recipes[index]),
            styles: indices.map(&style),
            outlet: Outlet {
                firsts: indices.map(|index| index * joints),
                filled: block.len(),
                upcoming,
            },
        };
        let Some(packing) = output.packing else {
            pose_group(
                level,
                rig,
                path,
                tier,
                &group,
                stack,
                bytemuck::cast_slice_mut(output.quads),
            );
            continue;
        };
        // Trackers and the general kernel work on matrices, so those are made first.
        matrices.resize(level.lanes() * joints, JointMatrix::default());
        group.outlet.firsts =
            std::array::from_fn(|lane| if lane < block.len() { lane * joints } else { 0 });
        group.outlet.upcoming = 0;
        pose_group(level, rig, path, tier, &group, stack, matrices);
        for (matrices, index) in matrices.chunks(joints).zip(&indices[..block.len()]) {
            let compact = &mut output.quads[index * joints..][..joints];
            fits &= packing.convert_all(level, matrices, compact);
        }
    }
    queue.clear();
    fits
}

fn pose_group(
    level: Level,
    rig: &Rig,
    path: Path,
    tier: u8,
    group: &Group,
    stack: &mut Stack,
    output: &mut [JointMatrix],
) {
    match path {
        Path::Plain(count, _) => {
            let mut block = Block { outlet: group.outlet, tier, ..Block::default() };
            for index in 0..count.into() {
                block.layers[index] = group.layer(index);
            }
            pose_plain(level, rig, &block, count.into(), stack, output.into());
        }
        Path::Layered(..) => {
            dispatch_widest!(level, zero => layered::pose_block(zero, rig, group, tier, stack, output.into()))
        }
        Path::General(..) => group.eights().for_each(|group| {
            dispatch!(level, simd => general::pose_block::<_, true>(simd, rig, &group, &mut stack.slots, output))
        }),
    }
    if let Path::Plain(_, true) | Path::Layered(_, true) = path {
        for group in group.eights() {
            dispatch!(level, simd => general::pose_block::<_, false>(simd, rig, &group, &mut stack.slots, output))
        }
    }
    if !rig.solvers.is_empty()
        || rig.legs.is_some()
        || group.styles.iter().any(|style| style.root.is_some())
    {
        for group in group.eights() {
            dispatch!(level, simd => adjust::adjust_block(simd, rig, &group, output));
        }
    }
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
    for (index, recipe) in recipes.iter().enumerate() {
        scratch.enqueue(rig, index, recipe, style);
    }
    pose_recipes(level, rig, recipes, |_| style, &mut scratch, output[..].as_mut().into());
    output
}

/// Poses every recipe in the default style, into a new buffer.
pub fn pose_all(level: Level, rig: &Rig, recipes: &[Recipe]) -> Vec<JointMatrix> {
    pose_styled(level, rig, recipes, &Style::default())
}
