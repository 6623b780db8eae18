//! Matching and playback across lanes.

use std::f32::consts::TAU;

use rayon::prelude::*;
use teem_simd::maths::{Real, atan2, fraction, turn_towards, wrap_angle};
use teem_simd::{
    Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdMask, Stencil, Words, append_lanes,
    dispatch, live_lanes,
};

use super::definition::OPEN;
use super::{ActionList, Change, Condition, Matcher, MatcherBlock, reference};
use crate::body::{Body, BodyBlock};
use crate::table::{Chunk, Columns, Outbox, Row};
use crate::workers::Workers;

/// Blocks that are tested against an action together, so that reading the action is paid once.
const GROUP: usize = 4;
/// Blocks that are matched before any is played, few enough to stay in L1.
const BATCH: usize = 8 * GROUP;

/// Matches everyone, and plays their actions for `dt` seconds.
pub fn update(
    workers: &Workers,
    list: &ActionList,
    matchers: &mut Columns<Matcher>,
    bodies: &Columns<Body>,
    dt: f32,
    changes: &mut Outbox<Change>,
) {
    let chunks = (matchers.chunks_mut(), bodies.chunks(), changes.lists());
    workers.for_each(chunks.into_par_iter(), |(matchers, bodies, changes)| {
        let batches = matchers.blocks.chunks_mut(BATCH).zip(bodies.chunks(BATCH));
        for (index, (blocks, bodies)) in batches.enumerate() {
            let skipped = index * BATCH * LANES;
            let (first_row, rows) = (matchers.first_row + skipped, matchers.rows - skipped);
            let batch = Chunk { first_row, rows, blocks };
            dispatch!(workers.level, simd => update_batch(simd, list, batch, bodies, dt, changes));
        }
    });
}

#[inline(always)]
fn update_batch<S: Simd>(
    simd: S,
    list: &ActionList,
    matchers: Chunk<MatcherBlock>,
    bodies: &[BodyBlock],
    dt: f32,
    changes: &mut Vec<Change>,
) {
    let mut choices = [[0; LANES]; BATCH];
    let mut distances = [Floats::splat(simd, 0.0); BATCH];
    let (mut changed, mut count) = ([0; BATCH * LANES], 0);
    let last = bodies.len() - 1;
    for first in (0..=last).step_by(GROUP) {
        let mut group = [Inputs::idle(simd); GROUP];
        for member in 0..GROUP {
            let block = (first + member).min(last);
            group[member] = Inputs::new(simd, list, &matchers.blocks[block], &bodies[block]);
        }
        let chosen = choose(simd, list, &group);
        for member in 0..GROUP {
            let block = first + member;
            chosen[member].store_array(&mut choices[block]);
            distances[block] = group[member].pace * dt;
            let differs = chosen[member].simd_ne(group[member].current).to_bitmask();
            count = append_lanes(
                &mut changed,
                count,
                block,
                differs & live_lanes(block, matchers.rows),
            );
        }
    }
    for &row in &changed[..count] {
        let (block, lane) = (usize::from(row) / LANES, usize::from(row) % LANES);
        let action = choices[block][lane];
        switch_lane(list, &mut matchers.blocks[block], lane, action);
        changes.push(Change { row: matchers.first_row as u32 + u32::from(row), action });
    }
    for ((matcher, body), distance) in matchers.blocks.iter_mut().zip(bodies).zip(distances) {
        play(simd, list, matcher, body.heading.load(simd), distance, dt);
    }
}

#[inline(never)]
fn switch_lane(list: &ActionList, block: &mut MatcherBlock, lane: usize, action: u32) {
    let mut matcher = Matcher::get(block, lane);
    reference::switch(list, &mut matcher, action);
    matcher.set(block, lane);
}

/// What conditions test.
#[derive(Clone, Copy)]
struct Inputs<S: Simd> {
    speed: Floats<S>,
    /// The speed that playback follows, which counts climbing.
    pace: Floats<S>,
    direction: Floats<S>,
    turn: Floats<S>,
    played: Floats<S>,
    capabilities: Words<S>,
    current: Words<S>,
}

impl<S: Simd> Inputs<S> {
    #[inline(always)]
    fn idle(simd: S) -> Self {
        let (zero, none) = (Floats::splat(simd, 0.0), Words::splat(simd, 0));
        Self {
            speed: zero,
            pace: zero,
            direction: zero,
            turn: zero,
            played: zero,
            capabilities: none,
            current: none,
        }
    }

    #[inline(always)]
    fn new(simd: S, list: &ActionList, matcher: &MatcherBlock, body: &BodyBlock) -> Self {
        let zero = Floats::splat(simd, 0.0);
        let ([x, y, z], yaw) = (body.velocity.load(simd), matcher.yaw.load(simd));
        let (level, climb) = (x * x + z * z, y.at_least(zero));
        let per_scale = zero.constant(1.0) / body.scale.load(simd);
        let speed = level.root() * per_scale;
        let direction = match list.tests_direction {
            true => speed.simd_gt(zero).select(wrap_angle(atan2(x, z) - yaw), zero),
            false => zero,
        };
        Self {
            speed,
            pace: (level + climb * climb).root() * per_scale,
            direction,
            turn: wrap_angle(body.heading.load(simd) - yaw),
            played: matcher.played.load(simd),
            capabilities: matcher.capabilities.load(simd) | matcher.state_capabilities.load(simd),
            current: matcher.current.action.load(simd),
        }
    }
}

#[inline(always)]
fn in_window<S: Simd>(angle: Floats<S>, [low, high]: [f32; 2]) -> Mask<S> {
    angle.simd_lt(low).select(angle + TAU, angle).simd_le(high)
}

/// Where `test` holds. Parts of it that are left open cost one branch for the whole group.
#[inline(always)]
fn holds<S: Simd>(simd: S, test: &Condition, group: &[Inputs<S>; GROUP]) -> [Mask<S>; GROUP] {
    let mut holds = [Mask::splat(simd, test.on & test.off == 0); GROUP];
    for member in 0..GROUP {
        let Inputs { speed, capabilities, .. } = group[member];
        holds[member] &= speed.simd_ge(test.speed[0])
            & speed.simd_le(test.speed[1])
            & (capabilities & (test.on | test.off)).simd_eq(test.on);
    }
    if test.direction != OPEN {
        for member in 0..GROUP {
            holds[member] &= in_window(group[member].direction, test.direction);
        }
    }
    if test.turn != OPEN {
        for member in 0..GROUP {
            holds[member] &= in_window(group[member].turn, test.turn);
        }
    }
    holds
}

#[inline(always)]
fn choose<S: Simd>(simd: S, list: &ActionList, group: &[Inputs<S>; GROUP]) -> [Words<S>; GROUP] {
    let mut chosen = [Words::splat(simd, 0); GROUP];
    // Backwards, so that the earliest action is written last.
    for (index, action) in list.actions.iter().enumerate().skip(1).rev() {
        let index = Words::splat(simd, index as u32);
        let mut taken = holds(simd, &action.trigger, group);
        if action.lingers {
            let cancelled = holds(simd, &action.cancel, group);
            for member in 0..GROUP {
                let Inputs { current, played, .. } = group[member];
                taken[member] |=
                    current.simd_eq(index) & played.simd_lt(action.spent_at) & !cancelled[member];
            }
        }
        for member in 0..GROUP {
            chosen[member] = taken[member].select(index, chosen[member]);
        }
    }
    chosen
}

#[inline(always)]
fn play<S: Simd>(
    simd: S,
    list: &ActionList,
    matcher: &mut MatcherBlock,
    heading: Floats<S>,
    distance: Floats<S>,
    dt: f32,
) {
    let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
    let current = &mut matcher.current;
    let action = current.action.load(simd);
    let turn = list.turn_rate.get(simd, action) * dt;
    matcher.yaw.store(turn_towards(matcher.yaw.load(simd), heading, turn));
    let per_metre = list.phase_per_metre.get(simd, action);
    let advance = list.phase_per_second.get(simd, action) * dt + per_metre * distance;
    current.phase.store(fraction(current.phase.load(simd) + advance));
    let weight = current.weight.load(simd) + list.fade_in_rate.get(simd, action) * dt;
    current.weight.store(weight.at_most(one));
    matcher.played.store((matcher.played.load(simd) + advance).at_most(one));

    for (slot, fading) in matcher.fading.iter_mut().enumerate() {
        let weight = fading.weight.load(simd);
        let active = weight.simd_gt(zero);
        // The first slot is in use in about half the blocks, too evenly for a branch to pay.
        if slot > 0 && !active.any_true() {
            continue;
        }
        let (old, phase) = (fading.action.load(simd), fading.phase.load(simd));
        let old_per_metre = list.phase_per_metre.get(simd, old);
        let in_step = old_per_metre.simd_gt(zero) & per_metre.simd_gt(zero);
        let own = list.phase_per_second.get(simd, old) * dt + old_per_metre * distance;
        Stencil::new(active)
            .store(&mut fading.phase, fraction(phase + in_step.select(advance, own)));
        fading.weight.store((weight - list.fade_out_rate.get(simd, old) * dt).at_least(zero));
    }
}
