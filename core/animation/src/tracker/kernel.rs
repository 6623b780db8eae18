//! Aims across lanes.

use rayon::prelude::*;
use teem_simd::{
    Column, Floats, LANES, Select, Simd, SimdBase, SimdMask, Stencil, dispatch, set_lanes,
};
use teem_table::body::Body;
use teem_table::limits::TRACKERS;
use teem_table::workers::Workers;
use teem_table::{Columns, Handle, Outbox, Row, Stacks};

use super::rule::{self, Carrier};
use super::{Aim, AimBlock, BakedTracker, TrackerLimit, form};
use crate::action::{Manner, Matcher, flag, has};

/// Moves everyone's aims on by `dt` seconds. `find` gives the body of a character that is still there.
/// Reports the row, the tracker and the limit of each that reaches one.
pub fn update(
    workers: &Workers,
    trackers: &[BakedTracker],
    aims: &mut Stacks<Aim>,
    (bodies, matchers, manners): (&Columns<Body>, &Columns<Matcher>, Option<&Columns<Manner>>),
    find: impl Fn(Handle) -> Option<Body> + Sync,
    dt: f32,
    reached: &mut Outbox<(u32, u32, TrackerLimit)>,
) {
    let kept: [f32; TRACKERS] =
        std::array::from_fn(|index| trackers.get(index).map_or(0.0, |tracker| tracker.kept(dt)));
    let chunks = (aims.chunks_mut(), bodies.chunks(), matchers.chunks(), reached.lists());
    workers.for_each(chunks.into_par_iter(), |(chunk, bodies, matchers, reached)| {
        read_subjects(chunk.blocks, &find);
        dispatch!(workers.level, simd => for (block, aims) in chunk.blocks.chunks_mut(trackers.len()).enumerate() {
            let body = &bodies[block];
            let yaw = matchers[block].yaw.load(simd);
            let mut carrier = Carrier { position: body.position.load(simd), yaw, scale: body.scale.load(simd) };
            if let Some(manner) = manners.map(|manners| manners.block_of(chunk.first_row + block * LANES)) {
                let is_apart = has(simd, manner, flag::DECOUPLED);
                for axis in 0..3 {
                    carrier.position[axis] = is_apart.select(manner.place[axis].load(simd), carrier.position[axis]);
                }
            }
            for (index, (aim, tracker)) in aims.iter_mut().zip(trackers).enumerate() {
                let old = aim.state[5].to_array();
                for lane in set_lanes(advance(simd, tracker, aim, carrier, dt, kept[index])) {
                    let new = Aim::get(aim, lane);
                    let row = (chunk.first_row + block * LANES + lane) as u32;
                    let limits = rule::limits_reached([old[lane], new.state[5]], new.given[0] == form::SCAN);
                    reached.extend(limits.map(|limit| (row, index as u32, limit)));
                }
            }
        })
    });
}

/// Fills in the targets that are read from characters. Neighbours often have the same one.
fn read_subjects(blocks: &mut [AimBlock], find: impl Fn(Handle) -> Option<Body>) {
    let mut last = ([0; 2], None);
    for block in blocks.iter_mut().filter(|block| block.subject[1].to_array() != [0; LANES]) {
        for lane in 0..LANES {
            let subject = <[u32; 2]>::get(&block.subject, lane);
            let detail = <[f32; 2]>::get(&block.detail, lane);
            if subject == [0; 2] {
                continue;
            }
            if subject != last.0 {
                last = (
                    subject,
                    find(Handle::from_bits(u64::from(subject[1]) << 32 | u64::from(subject[0]))),
                );
            }
            let [shape, _, a, b, c] =
                block.given.each_mut().map(|column| &mut column.as_mut_array()[lane]);
            match &last.1 {
                Some(Body { position: [x, y, z], .. }) if *shape == form::POINT => {
                    (*a, *b, *c) = (*x, y + detail[0], *z)
                }
                Some(body) => {
                    [*a, *b] =
                        detail.map(|angle| [body.heading, body.pitch, body.roll][angle as usize])
                }
                None => {
                    *shape = form::NONE;
                    [0; 2].set(&mut block.subject, lane);
                }
            }
        }
    }
}

/// Returns the lanes that have limits to report.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    tracker: &BakedTracker,
    aim: &mut AimBlock,
    carrier: Carrier<Floats<S>>,
    dt: f32,
    kept: f32,
) -> u64 {
    let has_target = aim.given[0].load(simd).simd_gt(form::NONE);
    let is_live = has_target | aim.state[3].load(simd).simd_gt(0.0);
    if !is_live.any_true() {
        return 0;
    }
    let mut given = [carrier.yaw; 5];
    let mut old = [carrier.yaw; 6];
    for (lanes, column) in given.iter_mut().chain(&mut old).zip(aim.given.iter().chain(&aim.state))
    {
        *lanes = column.load(simd);
    }
    let (state, vector) = rule::update(tracker, carrier, given, old, dt, kept);
    let live = Stencil::new(is_live);
    let aiming = Stencil::new(has_target);
    for field in 0..6 {
        live.store(&mut aim.state[field], state[field]);
    }
    for axis in 0..3 {
        aiming.store(&mut aim.vector[axis], vector[axis]);
    }
    if tracker.reports { (has_target & !state[5].simd_eq(old[5])).to_bitmask() } else { 0 }
}
