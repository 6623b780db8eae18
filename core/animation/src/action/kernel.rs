//! Matching and playback across lanes.

use rayon::prelude::*;
use teem_simd::maths::{Real, fraction, turn_towards, wrap_angle};
use teem_simd::{
    Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdFloat, SimdMask, Stencil, Words,
    append_lanes, dispatch, live_lanes, set_lanes,
};
use teem_table::body::{Body, BodyBlock};
use teem_table::workers::Workers;
use teem_table::{Chunk, Columns, Outbox, Row, limits};

use super::choice::{GROUP, Inputs, choose, has};
use super::list::AT_ONCE;
use super::{
    ActionList, Manner, MannerBlock, Matcher, MatcherBlock, Playing, Report, flag, reference,
};

/// Blocks that are matched before any is played, few enough to stay in L1.
const BATCH: usize = 8 * GROUP;

type Reports = Vec<(u32, Report)>;

/// Matches everyone, and plays their actions for `dt` seconds.
pub fn update(
    workers: &Workers,
    list: &ActionList,
    (matchers, manners): (&mut Columns<Matcher>, Option<&mut Columns<Manner>>),
    bodies: &Columns<Body>,
    dt: f32,
    reports: &mut Outbox<(u32, Report)>,
) {
    let run = |(matchers, bodies, reports): (Chunk<MatcherBlock>, &[BodyBlock], &mut Reports),
               manners: &mut [MannerBlock]| {
        let mut manners = manners.chunks_mut(BATCH);
        for (index, (blocks, bodies)) in
            matchers.blocks.chunks_mut(BATCH).zip(bodies.chunks(BATCH)).enumerate()
        {
            let skipped = index * BATCH * LANES;
            let batch = Chunk {
                first_row: matchers.first_row + skipped,
                rows: matchers.rows - skipped,
                blocks,
            };
            match manners.next() {
                Some(manners) => {
                    dispatch!(workers.level, simd => update_batch::<_, true>(simd, list, batch, manners, bodies, dt, reports))
                }
                None => {
                    dispatch!(workers.level, simd => update_batch::<_, false>(simd, list, batch, &mut [], bodies, dt, reports))
                }
            }
        }
    };
    let chunks = (matchers.chunks_mut(), bodies.chunks(), reports.lists()).into_par_iter();
    match manners {
        Some(manners) => workers.for_each(chunks.zip(manners.chunks_mut()), |(chunk, manners)| {
            run(chunk, manners.blocks)
        }),
        None => workers.for_each(chunks, |chunk| run(chunk, &mut [])),
    }
}

/// With `FULL`, there are manners.
#[inline(always)]
fn update_batch<S: Simd, const FULL: bool>(
    simd: S,
    list: &ActionList,
    matchers: Chunk<MatcherBlock>,
    manners: &mut [MannerBlock],
    bodies: &[BodyBlock],
    dt: f32,
    reports: &mut Reports,
) {
    let mut choices = [[0; LANES]; BATCH];
    let mut accepted = [[0; LANES]; BATCH];
    let mut distances = [Floats::splat(simd, 0.0); BATCH];
    let mut moving = [0; BATCH];
    let mut directions = distances;
    let mut changed = [0; BATCH * LANES];
    let mut count = 0;
    let last = bodies.len() - 1;
    for first in (0..=last).step_by(GROUP) {
        let mut group = [Inputs::idle(simd); GROUP];
        for member in 0..GROUP {
            let block = (first + member).min(last);
            teem_simd::prefetch_later(&matchers.blocks[block]);
            teem_simd::prefetch_later(&bodies[block]);
            group[member] = Inputs::new(
                simd,
                list,
                &matchers.blocks[block],
                &bodies[block],
                manners.get(block).filter(|_| FULL),
            );
        }
        let chosen = choose::<S, FULL>(simd, list, &group);
        for member in 0..GROUP {
            let block = first + member;
            let inputs = &group[member];
            distances[block] = inputs.pace * dt;
            let mut taken = chosen[member];
            let mut differs = chosen[member].simd_ne(inputs.current);
            if let Some(manner) = manners.get_mut(block).filter(|_| FULL) {
                let choice;
                (choice, taken, differs) = accept(simd, list, manner, inputs, taken, dt);
                choice.store_array(&mut choices[block]);
                directions[block] = inputs.direction;
                moving[block] = inputs.is_moving.to_bitmask();
            }
            taken.store_array(&mut accepted[block]);
            count = append_lanes(
                &mut changed,
                count,
                block,
                differs.to_bitmask() & live_lanes(block, matchers.rows),
            );
        }
    }
    for &row in &changed[..count] {
        let block = usize::from(row) / LANES;
        let lane = usize::from(row) % LANES;
        let manner = manners
            .get_mut(block)
            .map(|manner| (manner, choices[block][lane], moving[block] >> lane & 1 == 1));
        let row = matchers.first_row as u32 + u32::from(row);
        decide_lane(list, &mut matchers.blocks[block], manner, accepted[block][lane], row, reports);
    }
    for (block, (matcher, body)) in matchers.blocks.iter_mut().zip(bodies).enumerate() {
        let mut distance = distances[block];
        let mut elapsed = Floats::splat(simd, dt);
        let turn = if FULL {
            let manner = &mut manners[block];
            distance *= manner.move_scale.load(simd);
            elapsed *= manner.action_scale.load(simd);
            lean(simd, list, manner, body, directions[block], dt)
        } else {
            list.turn_rate.get(simd, matcher.current.action.load(simd)) * dt
        };
        matcher.yaw.store(turn_towards(matcher.yaw.load(simd), body.heading.load(simd), turn));
        let first_row = (matchers.first_row + block * LANES) as u32;
        let mut marks =
            Marks { list, live: live_lanes(block, matchers.rows), first_row, dt, reports };
        play::<S, FULL>(simd, list, matcher, distance, elapsed, &mut marks);
    }
}

/// With a manner come the choice before refusal, and whether the character is moving.
#[inline(never)]
fn decide_lane(
    list: &ActionList,
    block: &mut MatcherBlock,
    manner: Option<(&mut MannerBlock, u32, bool)>,
    accepted: u32,
    row: u32,
    reports: &mut Reports,
) {
    let lane = row as usize % LANES;
    let mut matcher = Matcher::get(block, lane);
    if let Some((manners, choice, is_moving)) = manner {
        let mut manner = Manner::get(manners, lane);
        reference::decide(
            list,
            &mut matcher,
            &mut manner,
            [choice, accepted],
            is_moving,
            |report| reports.push((row, report)),
        );
        manner.set(manners, lane);
    } else {
        reference::switch(list, &mut matcher, accepted);
        reports.push((row, Report::Matched(accepted)));
    }
    matcher.set(block, lane);
}

/// Burns the fuse. Returns the choice, what the queue lets through of it, and where there may be something to report.
#[inline(always)]
fn accept<S: Simd>(
    simd: S,
    list: &ActionList,
    manner: &mut MannerBlock,
    inputs: &Inputs<S>,
    choice: Words<S>,
    dt: f32,
) -> (Words<S>, Words<S>, Mask<S>) {
    let none = Words::splat(simd, 0);
    let zero = Floats::splat(simd, 0.0);
    let patience = manner.patience.load(simd);
    let choice = has(simd, manner, flag::DECOUPLED).select(none, choice);
    let accepted = (manner.blocked.load(simd) & list.track.get(simd, choice).to_bits())
        .simd_eq(0)
        .select(choice, none);
    let stays = accepted.simd_eq(inputs.current);
    let burnt = (manner.fuse.load(simd) + dt).at_most(zero.constant(limits::DURATION));
    let fuse = (stays & accepted.simd_ne(0) & patience.simd_gt(zero)).select(burnt, zero);
    manner.fuse.store(fuse);
    let is_due = fuse.simd_gt(zero) & fuse.simd_ge(patience) & !has(simd, manner, flag::BORED);
    let has_changed = choice.simd_ne(manner.choice.load(simd))
        | inputs.is_moving ^ has(simd, manner, flag::MOVING);
    (choice, accepted, !stays | is_due | has_changed)
}

/// Tilts the model and twists its feet. Returns how far it may turn.
#[inline(always)]
fn lean<S: Simd>(
    simd: S,
    list: &ActionList,
    manner: &mut MannerBlock,
    body: &BodyBlock,
    direction: Floats<S>,
    dt: f32,
) -> Floats<S> {
    let zero = Floats::splat(simd, 0.0);
    let choice = manner.choice.load(simd);
    let own = list.turn_rate.get(simd, choice);
    let set = manner.turn_rate.load(simd);
    let at_once = zero.constant(AT_ONCE);
    let rate =
        own.simd_gt(zero).select(set.if_below(zero, own, set), manner.least_turn_rate.load(simd));
    let turn = has(simd, manner, flag::DECOUPLED)
        .select(zero, choice.simd_eq(0).select(at_once, rate))
        * dt;
    let tilts = has(simd, manner, flag::TILTS);
    for (tilt, target) in manner.tilt.iter_mut().zip([&body.pitch, &body.roll]) {
        tilt.store(turn_towards(tilt.load(simd), tilts.select(target.load(simd), zero), turn));
    }
    let natural = list.natural_yaw.get(simd, choice);
    let twist = manner.twist.load(simd);
    let target = natural.if_below(at_once, wrap_angle(direction - natural), zero);
    let most = choice.simd_eq(0).select(at_once, manner.twist_rate.load(simd)) * dt;
    manner.twist.store(twist + (target - twist).within(-most, most));
    turn
}

/// Finds the lanes of a block that pass a cue or have root motion.
struct Marks<'a> {
    list: &'a ActionList,
    live: u64,
    first_row: u32,
    dt: f32,
    reports: &'a mut Reports,
}

impl Marks<'_> {
    #[inline(always)]
    fn pass<S: Simd>(
        &mut self,
        action: Words<S>,
        phase: Floats<S>,
        advance: Floats<S>,
        active: u64,
    ) {
        let end = phase + advance;
        let mut found = 0;
        for &index in &self.list.eventful {
            let baked = &self.list.actions[index as usize];
            let mut passes = Mask::splat(phase.simd, baked.impacting);
            for &cue in &baked.cues {
                passes |= phase.simd_le(cue) & end.simd_gt(cue) | (end - 1.0).simd_gt(cue);
            }
            found |= (passes & action.simd_eq(index)).to_bitmask();
        }
        for lane in set_lanes(found & active & self.live) {
            let playing = Playing { action: action[lane], phase: phase[lane], weight: 1.0 };
            reference::pass(self.list, playing, advance[lane], self.dt, |report| {
                self.reports.push((self.first_row + lane as u32, report))
            });
        }
    }
}

/// As much of an advance as does not take a held action past its last frame.
#[inline(always)]
fn short_of_end<S: Simd>(
    list: &ActionList,
    action: Words<S>,
    phase: Floats<S>,
    advance: Floats<S>,
) -> Floats<S> {
    match &list.last_phase {
        Some(last_phase) => advance.at_most(last_phase.get(phase.simd, action) - phase),
        None => advance,
    }
}

#[inline(always)]
fn play<S: Simd, const FULL: bool>(
    simd: S,
    list: &ActionList,
    matcher: &mut MatcherBlock,
    distance: Floats<S>,
    dt: Floats<S>,
    marks: &mut Marks,
) {
    let zero = Floats::splat(simd, 0.0);
    let one = Floats::splat(simd, 1.0);
    let current = &mut matcher.current;
    let action = current.action.load(simd);
    let per_metre = list.phase_per_metre.get(simd, action);
    let mut advance = list.phase_per_second.get(simd, action) * dt + per_metre * distance;
    if FULL {
        advance = short_of_end(list, action, current.phase.load(simd), advance);
        marks.pass(action, current.phase.load(simd), advance, u64::MAX);
    }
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
        let old = fading.action.load(simd);
        let phase = fading.phase.load(simd);
        let old_per_metre = list.phase_per_metre.get(simd, old);
        let in_step = old_per_metre.simd_gt(zero) & per_metre.simd_gt(zero);
        let own = list.phase_per_second.get(simd, old) * dt + old_per_metre * distance;
        let mut advance = in_step.select(advance, own);
        if FULL {
            advance = short_of_end(list, old, phase, advance);
            marks.pass(old, phase, advance, active.to_bitmask());
        }
        Stencil::new(active).store(&mut fading.phase, fraction(phase + advance));
        fading.weight.store((weight - list.fade_out_rate.get(simd, old) * dt).at_least(zero));
    }
}
