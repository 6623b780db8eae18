//! Everyone of a kind who has only a matcher, in full detail. It needs no work list: slots follow the rows of the
//! kind's two tables, which are read a block at a time.

use std::ops::Range;

use teem_animation::action::{ActionList, Playing, PlayingBlock};
use teem_animation::character;
use teem_animation::pose::kernel::{Blocks, Scratch};
use teem_animation::pose::{Blend, Instance, JointMatrix, Layer};
use teem_simd::maths::half_sin_cos;
use teem_simd::{
    CACHE_LINE, Column, Floats, LANES, Simd, SimdBase, SimdMask, dispatch, prefetch, transpose,
};
use teem_table::{Handle, LARGE, Row};

use super::batch::{CHUNK, Scene};
use crate::table::Table;

/// Characters that one task poses. In a large crowd, the scratch of many small tasks would add up.
pub(crate) fn chunk(count: usize) -> usize {
    if count >= LARGE / 2 { 8 * CHUNK } else { CHUNK }
}

/// One task's share of a batch.
pub(crate) struct Slots<'a> {
    pub first: usize,
    pub handles: &'a mut [Handle],
    pub instances: &'a mut [Instance],
    pub changed: &'a mut [bool],
    /// Of what each was last posed from. There are none if all are to be posed.
    pub fingerprints: &'a mut [u64],
}

/// The runs of rows that fill these slots, none of them across two blocks: each one's table, rows and first slot.
fn runs(
    tables: &[Table],
    slots: Range<usize>,
) -> impl Iterator<Item = (&Table, Range<usize>, usize)> {
    let mut slot = slots.start;
    std::iter::from_fn(move || {
        let (table, row) =
            slot.checked_sub(tables[0].rows()).map_or((&tables[0], slot), |row| (&tables[1], row));
        let length = (LANES - row % LANES).min(table.rows() - row).min(slots.end - slot);
        let at = slot - slots.start;
        slot += length;
        (length > 0).then_some((table, row..row + length, at))
    })
}

#[inline(always)]
fn place<S: Simd>(simd: S, table: &Table, rows: Range<usize>, instances: &mut [Instance]) {
    let body = table.bodies.block_of(rows.start);
    let zero = Floats::splat(simd, 0.0);
    let (sine, cosine) = half_sin_cos(table.animation.matchers.block_of(rows.start).yaw.load(simd));
    let [x, y, z] = body.position.load(simd);
    let places = transpose(simd, [x, y, z, body.scale.load(simd), zero, sine, zero, cosine]);
    for (row, instance) in rows.zip(instances) {
        let [x, y, z, scale, rotation @ ..] = places[row % LANES].to_array();
        let position = [x, y, z];
        let variation = table.variations[row];
        *instance = Instance { position, scale, rotation, variation, ..Instance::default() }
            .with_look(table.looks.get(row));
    }
}

/// With no action matched, what is fading out shows alone.
#[inline(always)]
fn layer_of(list: &ActionList, playing: &PlayingBlock, lane: usize) -> Layer {
    let Playing { action, phase, weight } = Playing::get(playing, lane);
    Layer {
        clip: list.actions[action as usize].timing.clip,
        phase,
        weight: if action == 0 { 0.0 } else { weight },
    }
}

/// Tells blends apart in a seventh of their memory. Were two ever to share one, a pose would be a frame late.
#[inline(always)]
fn fingerprint(layers: &[Layer]) -> u64 {
    let mix =
        |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    layers.iter().fold(1, |hash, layer| {
        mix(
            mix(hash, layer.clip.into()),
            u64::from(layer.phase.to_bits()) << 32 | u64::from(layer.weight.to_bits()),
        )
    })
}

impl Slots<'_> {
    /// Starts fetching one character's share of all that a later block needs. The poses that are written in between
    /// hide these streams from the CPU.
    #[inline(always)]
    fn fetch_ahead(&self, table: &Table, row: usize, slot: usize) {
        #[inline(always)]
        fn fetch<T>(values: &[T], index: usize, to_each: usize) {
            const AHEAD: usize = 3 * LANES;
            for offset in (0..size_of::<T>() / to_each).step_by(CACHE_LINE) {
                prefetch(values, (index + AHEAD) * size_of::<T>() / to_each + offset);
            }
        }
        fetch(table.bodies.blocks(), row, LANES);
        fetch(table.animation.matchers.blocks(), row, LANES);
        fetch(self.instances, slot, 1);
        if row.is_multiple_of(LANES) {
            fetch(&table.handles, row, 1);
            fetch(&table.variations, row, 1);
            fetch(self.handles, slot, 1);
            fetch(self.changed, slot, 1);
            fetch(self.fingerprints, slot, 1);
        }
    }

    /// Has a character posed, unless its slot shows these layers already.
    #[inline(always)]
    fn show(&mut self, slot: usize, handle: Handle, layers: &[Layer], blocks: &mut Blocks) {
        let is_new = std::mem::replace(&mut self.handles[slot], handle) != handle;
        let is_stale = |old: &mut u64| {
            let new = fingerprint(layers);
            std::mem::replace(old, new) != new
        };
        self.changed[slot] = is_new | self.fingerprints.get_mut(slot).is_none_or(is_stale);
        if self.changed[slot] {
            blocks.add(slot, layers);
        }
    }
}

/// Poses those who have changed, and tells how many they are. `tables` are the kind's two.
pub(crate) fn pose(
    scene: &Scene,
    tables: &[Table],
    mut slots: Slots,
    scratch: &mut Scratch,
    joints: &mut [JointMatrix],
) -> usize {
    let level = scene.workers.level;
    let range = slots.first..slots.first + slots.handles.len();
    let list = &character::data(&scene.repertoire.character).actions;
    let mut blocks = Blocks::new(level, &scene.repertoire.rig, scratch, joints);
    dispatch!(level, simd => for (table, rows, at) in runs(tables, range) {
        place(simd, table, rows.clone(), &mut slots.instances[at..]);
        let matcher = table.animation.matchers.block_of(rows.start);
        let [first, second, third] = &matcher.fading;
        let are_few = (second.weight.load(simd) + third.weight.load(simd)).simd_eq(0.0).all_true();
        for (row, slot) in rows.zip(at..) {
            let lane = row % LANES;
            let handle = table.handles[row];
            slots.fetch_ahead(table, row, slot);
            let current = layer_of(list, &matcher.current, lane);
            let fading = layer_of(list, first, lane);
            // Where the number of layers is known here, no list of them is built.
            match (are_few && current.weight > 0.0, fading.weight > 0.0) {
                (true, false) => slots.show(slot, handle, &[current], &mut blocks),
                (true, true) => slots.show(slot, handle, &[current, fading], &mut blocks),
                _ => {
                    let blend = Blend::new([current, fading, layer_of(list, second, lane), layer_of(list, third, lane)]);
                    slots.show(slot, handle, blend.layers(), &mut blocks)
                }
            }
        }
    });
    blocks.finish();
    slots.changed.iter().filter(|&&changed| changed).count()
}
