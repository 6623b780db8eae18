//! Aims across lanes.

use rayon::prelude::*;
use teem_simd::{
    Column, Floats, LANES, Select, Simd, SimdBase, SimdMask, Stencil, dispatch, set_lanes,
};
use teem_table::body::Body;
use teem_table::limits::TRACKERS;
use teem_table::workers::Workers;
use teem_table::{Columns, Handle, Outbox, Row, Stacks};

use super::rule::{self, Owner};
use super::{Aim, AimBlock, BakedTracker, FORM, LIMITS, STRENGTH, TrackerLimit, form};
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
            let mut owner = Owner { position: body.position.load(simd), yaw, scale: body.scale.load(simd) };
            if let Some(manner) = manners.map(|manners| manners.block_of(chunk.first_row + block * LANES)) {
                let is_apart = has(simd, manner, flag::DECOUPLED);
                for axis in 0..3 {
                    owner.position[axis] = is_apart.select(manner.place[axis].load(simd), owner.position[axis]);
                }
            }
            for (index, (aim, tracker)) in aims.iter_mut().zip(trackers).enumerate() {
                let old = aim.state[LIMITS].to_array();
                for lane in set_lanes(advance(simd, tracker, aim, owner, dt, kept[index])) {
                    let new = Aim::get(aim, lane);
                    let row = (chunk.first_row + block * LANES + lane) as u32;
                    let limits = rule::limits_reached([old[lane], new.state[LIMITS]], new.given[FORM] == form::SCAN);
                    reached.extend(limits.map(|limit| (row, index as u32, limit)));
                }
            }
        })
    });
}

/// Fills in the targets that are read from characters. Neighbours often have the same one.
fn read_subjects(blocks: &mut [AimBlock], find: impl Fn(Handle) -> Option<Body>) {
    let mut last_subject = [0; 2];
    let mut body = None;
    for block in blocks.iter_mut().filter(|block| block.subject[1].to_array() != [0; LANES]) {
        for lane in 0..LANES {
            let subject = <[u32; 2]>::get(&block.subject, lane);
            let detail = <[f32; 2]>::get(&block.detail, lane);
            if subject == [0; 2] {
                continue;
            }
            if subject != last_subject {
                last_subject = subject;
                body = find(Handle::from_bits(u64::from(subject[1]) << 32 | u64::from(subject[0])));
            }
            let [form, _, a, b, c] =
                block.given.each_mut().map(|column| &mut column.as_mut_array()[lane]);
            match &body {
                Some(Body { position: [x, y, z], .. }) if *form == form::POINT => {
                    [*a, *b, *c] = [*x, y + detail[0], *z]
                }
                Some(body) => {
                    [*a, *b] =
                        detail.map(|angle| [body.heading, body.pitch, body.roll][angle as usize])
                }
                None => {
                    *form = form::NONE;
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
    owner: Owner<Floats<S>>,
    dt: f32,
    kept: f32,
) -> u64 {
    let has_target = aim.given[FORM].load(simd).simd_gt(form::NONE);
    let is_live = has_target | aim.state[STRENGTH].load(simd).simd_gt(0.0);
    if !is_live.any_true() {
        return 0;
    }
    let mut given = [owner.yaw; 5];
    let mut old = [owner.yaw; 6];
    for (lanes, column) in given.iter_mut().chain(&mut old).zip(aim.given.iter().chain(&aim.state))
    {
        *lanes = column.load(simd);
    }
    let (state, vector) = rule::update(tracker, owner, given, old, dt, kept);
    let live = Stencil::new(is_live);
    let aiming = Stencil::new(has_target);
    for field in 0..6 {
        live.store(&mut aim.state[field], state[field]);
    }
    for axis in 0..3 {
        aiming.store(&mut aim.vector[axis], vector[axis]);
    }
    if tracker.reports {
        (has_target & !state[LIMITS].simd_eq(old[LIMITS])).to_bitmask()
    } else {
        0
    }
}
