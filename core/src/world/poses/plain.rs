//! Everyone of a kind who has only a matcher, in full detail. It needs no work list: slots follow the rows of the
//! kind's two tables, which are read a block at a time.

use std::ops::Range;

use teem_simd::maths::half_sin_cos;
use teem_simd::{Column, Floats, LANES, Simd, SimdBase, dispatch, prefetch_whole, transpose};

use super::batch::{CHUNK, Scene};
use crate::action::{ActionList, MatcherBlock, Playing};
use crate::character;
use crate::pose::kernel::{Blocks, Scratch};
use crate::pose::{Blend, Instance, JointMatrix, Layer};
use crate::table::{Handle, LARGE, Row};
use crate::world::table::Table;

/// Characters that one task poses. In a large crowd, the scratch of many small tasks would add up.
pub(super) fn chunk(count: usize) -> usize {
    if count >= LARGE / 2 { 8 * CHUNK } else { CHUNK }
}

/// One task's share of a batch.
pub(super) struct Slots<'a> {
    pub first: usize,
    pub handles: &'a mut [Handle],
    pub instances: &'a mut [Instance],
    pub changed: &'a mut [bool],
    /// Of what each was last posed from.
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
        let (length, at) = (
            (LANES - row % LANES).min(table.rows() - row).min(slots.end - slot),
            slot - slots.start,
        );
        slot += length;
        (length > 0).then_some((table, row..row + length, at))
    })
}

#[inline(always)]
fn place<S: Simd>(simd: S, table: &Table, rows: Range<usize>, instances: &mut [Instance]) {
    let (body, zero) = (table.bodies.block_of(rows.start), Floats::splat(simd, 0.0));
    let (sine, cosine) = half_sin_cos(table.matchers.block_of(rows.start).yaw.load(simd));
    let [x, y, z] = body.position.load(simd);
    let places = transpose(simd, [x, y, z, body.scale.load(simd), zero, sine, zero, cosine]);
    for (row, instance) in rows.zip(instances) {
        let [x, y, z, scale, rotation @ ..] = places[row % LANES].to_array();
        let (position, variation) = ([x, y, z], table.variations[row]);
        *instance = Instance { position, scale, rotation, variation, ..Instance::default() }
            .with_look(table.look(row));
    }
}

#[inline(always)]
fn blend_of(list: &ActionList, matcher: &MatcherBlock, lane: usize) -> Blend {
    // With no action matched, what is fading out shows alone.
    let layer = |block| {
        let Playing { action, phase, weight } = Playing::get(block, lane);
        Layer {
            clip: list.actions[action as usize].timing.clip,
            phase,
            weight: if action == 0 { 0.0 } else { weight },
        }
    };
    let [first, second, third] = &matcher.fading;
    match f32::get(&second.weight, lane) + f32::get(&third.weight, lane) == 0.0 {
        true => Blend::new([layer(&matcher.current), layer(first)]),
        false => Blend::new([layer(&matcher.current), layer(first), layer(second), layer(third)]),
    }
}

/// Poses those who have changed, and tells how many they are. `tables` are the kind's two.
pub(super) fn pose(
    scene: &Scene,
    tables: &[Table],
    slots: Slots,
    scratch: &mut Scratch,
    joints: &mut [JointMatrix],
) -> usize {
    let (level, range) = (scene.workers.level, slots.first..slots.first + slots.handles.len());
    let list = &character::data(&scene.repertoire.character).actions;
    let (mut blocks, mut count) = (Blocks::new(level, &scene.repertoire.rig, scratch, joints), 0);
    dispatch!(level, simd => for (table, rows, at) in runs(tables, range) {
        // The poses that are written in between would otherwise hide these streams from the CPU.
        let later = rows.start / LANES + 2;
        table.bodies.blocks().get(later).into_iter().for_each(prefetch_whole);
        table.matchers.blocks().get(later).into_iter().for_each(prefetch_whole);
        place(simd, table, rows.clone(), &mut slots.instances[at..]);
        let matcher = table.matchers.block_of(rows.start);
        for (row, slot) in rows.zip(at..) {
            let (blend, handle) = (blend_of(list, matcher, row % LANES), table.handles[row]);
            let is_new = std::mem::replace(&mut slots.handles[slot], handle) != handle;
            let has_moved = std::mem::replace(&mut slots.fingerprints[slot], blend.fingerprint())
                != blend.fingerprint();
            slots.changed[slot] = is_new | has_moved | scene.view.force;
            if slots.changed[slot] {
                blocks.add(slot, &blend);
                count += 1;
            }
        }
    });
    blocks.finish();
    count
}
