//! The queue across lanes.

use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{
    Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdMask, Stencil, Words, dispatch,
    set_lanes,
};
use teem_table::workers::Workers;
use teem_table::{Columns, Outbox, Stacks, edit_lane, limits};

use super::{Entry, EntryBlock, reference, stage};
use crate::action::{ActionList, Manner, MannerBlock, Report};

/// Tells the matcher which tracks it is kept off in a step of `dt` seconds.
pub fn block_tracks(
    workers: &Workers,
    entries: &Stacks<Entry>,
    manners: &mut Columns<Manner>,
    dt: f32,
) {
    let depth = entries.depth();
    workers.for_each(entries.chunks().zip(manners.marked_chunks()), |(entries, mut manners)| {
        dispatch!(workers.level, simd => for (block, entries) in entries.chunks(depth).enumerate() {
            let tracks = blocked_tracks(simd, entries, &manners.blocks[block], dt);
            if tracks.simd_ne(manners.blocks[block].blocked.load(simd)).any_true() {
                manners.block_mut(block).blocked.store(tracks);
            }
        })
    });
}

#[inline(always)]
fn blocked_tracks<S: Simd>(
    simd: S,
    entries: &[EntryBlock],
    manner: &MannerBlock,
    dt: f32,
) -> Words<S> {
    let dt = manner.action_scale.load(simd) * dt;
    let mut tracks = Words::splat(simd, 0);
    for entry in entries {
        let is_active = entry.stage.load(simd).simd_eq(stage::ACTIVE);
        if is_active.any_true() {
            let dt = dt * entry.rate.load(simd);
            let holds = is_active & (entry.left.load(simd) - dt).simd_gt(entry.fade_out.load(simd));
            tracks |= holds.select(entry.blocks.load(simd), Words::splat(simd, 0));
        }
    }
    tracks
}

/// Plays everyone's entries for `dt` seconds.
pub fn update(
    workers: &Workers,
    list: &ActionList,
    entries: &mut Stacks<Entry>,
    manners: &Columns<Manner>,
    dt: f32,
    reports: &mut Outbox<(u32, Report)>,
) {
    let depth = entries.depth();
    let chunks = (entries.chunks_mut(), manners.chunks(), reports.lists());
    workers.for_each(chunks.into_par_iter(), |(chunk, manners, reports)| {
        dispatch!(workers.level, simd => for (block, (entries, manner)) in chunk.blocks.chunks_mut(depth).zip(manners).enumerate() {
            let dt = manner.action_scale.load(simd) * dt;
            for lane in set_lanes(advance(simd, entries, dt)) {
                update_lane(list, entries, (chunk.first_row + block * LANES + lane) as u32, dt[lane], reports);
            }
        })
    });
}

#[inline(never)]
fn update_lane(
    list: &ActionList,
    blocks: &mut [EntryBlock],
    row: u32,
    dt: f32,
    reports: &mut Vec<(u32, Report)>,
) {
    edit_lane(blocks, row as usize % LANES, |entries| {
        reference::update(list, entries, dt, |report| reports.push((row, report)))
    });
}

/// Lets time pass for the lanes where nothing else happens, and returns the others.
#[inline(always)]
fn advance<S: Simd>(simd: S, entries: &mut [EntryBlock], dt: Floats<S>) -> u64 {
    let mut is_due = Mask::splat(simd, false);
    let mut used = 0;
    for entry in &*entries {
        let stage = entry.stage.load(simd);
        if stage.simd_eq(stage::FREE).all_true() {
            break;
        }
        let dt = dt * entry.rate.load(simd);
        let passes = (entry.left.load(simd) - dt).simd_lt(0.0)
            | (entry.cursor.load(simd) + dt).simd_gt(entry.mark.load(simd));
        is_due |= stage.simd_eq(stage::ACTIVE) & passes
            | stage.simd_eq(stage::WAITING) & (entry.age.load(simd) + dt).simd_ge(0.0);
        used += 1;
    }
    for entry in &mut entries[..used] {
        let dt = dt * entry.rate.load(simd);
        let stencil = Stencil::new(entry.stage.load(simd).simd_ge(stage::WAITING) & !is_due);
        let age = entry.age.load(simd);
        let left = entry.left.load(simd);
        let cursor = entry.cursor.load(simd);
        stencil.store(&mut entry.age, (age + dt).at_most(dt.constant(limits::DURATION)));
        stencil.store(&mut entry.left, left - dt);
        stencil.store(&mut entry.cursor, cursor + dt);
    }
    is_due.to_bitmask()
}
