//! Matching across lanes.

use rayon::prelude::*;
use teem_simd::maths::{Real, turn_towards, wrap_angle};
use teem_simd::{
    Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdFloat, SimdMask, Words, append_lanes,
    dispatch, live_lanes,
};
use teem_table::body::{Body, BodyBlock};
use teem_table::workers::Workers;
use teem_table::{Columns, MarkedChunk, Marks, Outbox, Reader, Row, Turns, limits};

use super::choice::{GROUP, Inputs, choose, has};
use super::list::AT_ONCE;
use super::playback::{Cues, play_current, play_fading};
use super::{ActionList, Manner, MannerBlock, Matcher, MatcherBlock, Report, flag, reference};

/// Blocks that are matched before any is played, few enough to stay in L1.
const BATCH: usize = 8 * GROUP;
/// Bytes by which prefetching runs ahead, over blocks that sleep.
const FETCH_AHEAD: usize = 16 * size_of::<MatcherBlock>();

pub(super) type Reports = Vec<(u32, Report)>;

/// What matching reads of a table.
#[derive(Clone, Copy)]
pub struct Movers<'a> {
    /// Those that have not changed since they were [marked as read](Columns::mark_as_read) need no new match.
    pub bodies: &'a Columns<Body>,
    /// Those who have no turn keep their choices.
    pub turns: Turns<'a>,
}

/// Up to [`BATCH`] blocks.
struct Batch<'a> {
    first_row: usize,
    rows: usize,
    matchers: &'a mut [MatcherBlock],
    /// Those of the matchers. A block that is not marked for the matcher *sleeps*: nothing but its phases would change.
    marks: &'a mut [Marks],
    manners: &'a mut [MannerBlock],
    bodies: &'a [BodyBlock],
    turns: Turns<'a>,
}

/// Matches everyone, and plays their actions for `dt` seconds.
pub fn update(
    workers: &Workers,
    list: &ActionList,
    (matchers, manners): (&mut Columns<Matcher>, Option<&mut Columns<Manner>>),
    Movers { bodies, turns }: Movers,
    dt: f32,
    reports: &mut Outbox<(u32, Report)>,
) {
    let run = |chunk: MarkedChunk<MatcherBlock>,
               manners: &mut [MannerBlock],
               reports: &mut Reports| {
        let first_block = chunk.first_row / LANES;
        wake(chunk.marks, &bodies.marks()[first_block..]);
        let mut manners = manners.chunks_mut(BATCH);
        let batches = chunk.blocks.chunks_mut(BATCH).zip(chunk.marks.chunks_mut(BATCH));
        for ((matchers, marks), skipped) in batches.zip((0..).step_by(BATCH)) {
            let batch = Batch {
                first_row: chunk.first_row + skipped * LANES,
                rows: chunk.rows - skipped * LANES,
                bodies: &bodies.blocks()[first_block + skipped..][..matchers.len()],
                matchers,
                marks,
                manners: manners.next().unwrap_or_default(),
                turns,
            };
            if batch.manners.is_empty() {
                dispatch!(workers.level, simd => update_batch::<_, false>(simd, list, batch, dt, reports))
            } else {
                dispatch!(workers.level, simd => update_batch::<_, true>(simd, list, batch, dt, reports))
            }
        }
    };
    let chunks = matchers.marked_chunks().zip(reports.lists());
    match manners {
        Some(manners) => {
            workers.for_each(chunks.zip(manners.marked_chunks()), |((chunk, reports), manners)| {
                wake(chunk.marks, manners.marks);
                manners.marks.iter_mut().for_each(|marks| marks.set_for(Reader::Matcher, false));
                run(chunk, manners.blocks, reports)
            })
        }
        None => workers.for_each(chunks, |(chunk, reports)| run(chunk, &mut [], reports)),
    }
}

/// Wakes the blocks whose rows have changed in another column.
fn wake(marks: &mut [Marks], others: &[Marks]) {
    for (marks, &other) in marks.iter_mut().zip(others) {
        marks.set_for(Reader::Matcher, Marks::any_for(&[*marks, other], Reader::Matcher));
    }
}

/// With `FULL`, there are manners.
#[inline(always)]
fn update_batch<S: Simd, const FULL: bool>(
    simd: S,
    list: &ActionList,
    batch: Batch,
    dt: f32,
    reports: &mut Reports,
) {
    let Batch { first_row, rows, matchers, marks, manners, bodies, turns } = batch;
    // This lets the compiler drop all that manners need from the plain kernel.
    let manners: &mut [MannerBlock] = if FULL { manners } else { &mut [] };
    // A bit for each block that is worked on.
    let mut awake = 0_u64;
    // A bit for each of those that may sleep after this step.
    let mut drowsy = 0_u64;
    let mut choices = [[0; LANES]; BATCH];
    let mut accepted = [[0; LANES]; BATCH];
    let mut distances = [Floats::splat(simd, 0.0); BATCH];
    let mut moving = [0; BATCH];
    let mut directions = distances;
    let mut changed = [0; BATCH * LANES];
    let mut count = 0;
    let last = bodies.len() - 1;
    for first in (0..=last).step_by(GROUP) {
        if !Marks::any_for(&marks[first..=last.min(first + GROUP - 1)], Reader::Matcher) {
            continue;
        }
        awake |= ((1 << GROUP) - 1) << first;
        let mut group = [Inputs::idle(simd); GROUP];
        for member in 0..GROUP {
            let block = (first + member).min(last);
            teem_simd::prefetch_later(&matchers[block]);
            teem_simd::prefetch_later(&bodies[block]);
            group[member] =
                Inputs::new(simd, list, &matchers[block], &bodies[block], manners.get(block));
        }
        let has_turn = turns.at(first_row + first * LANES).steps > 0;
        let mut chosen = [group[0].current; GROUP];
        if has_turn {
            chosen = choose::<S, FULL>(simd, list, &group);
        } else {
            for member in 0..GROUP {
                chosen[member] = match manners.get(first + member) {
                    Some(manner) => manner.choice.load(simd),
                    None => group[member].current,
                };
            }
        }
        for member in 0..GROUP {
            let block = first + member;
            let inputs = &group[member];
            distances[block] = inputs.pace * dt;
            let mut taken = chosen[member];
            let mut differs = chosen[member].simd_ne(inputs.current);
            if let Some(manner) = manners.get_mut(block) {
                let choice;
                (choice, taken, differs) = accept(simd, list, manner, inputs, taken, dt);
                choice.store_array(&mut choices[block]);
                directions[block] = inputs.direction;
                moving[block] = inputs.is_moving.to_bitmask();
            }
            let differing = differs.to_bitmask() & live_lanes(block, rows);
            let is_steady = differing == 0 && inputs.pace.simd_eq(0.0).all_true();
            drowsy |= u64::from(has_turn && is_steady) << block;
            taken.store_array(&mut accepted[block]);
            count = append_lanes(&mut changed, count, block, differing);
        }
    }
    for &row in &changed[..count] {
        let block = usize::from(row) / LANES;
        let lane = usize::from(row) % LANES;
        let manner = manners
            .get_mut(block)
            .map(|manner| (manner, choices[block][lane], moving[block] >> lane & 1 == 1));
        let row = first_row as u32 + u32::from(row);
        decide_lane(list, &mut matchers[block], manner, accepted[block][lane], row, reports);
    }
    for (block, (matcher, body)) in matchers.iter_mut().zip(bodies).enumerate() {
        let mut distance = distances[block];
        let mut elapsed = Floats::splat(simd, dt);
        if FULL {
            distance *= manners[block].move_scale.load(simd);
            elapsed *= manners[block].action_scale.load(simd);
        }
        let first_row = (first_row + block * LANES) as u32;
        let mut cues = Cues { list, live: live_lanes(block, rows), first_row, dt, reports };
        if awake >> block & 1 == 0 {
            teem_simd::prefetch(std::slice::from_ref(&matcher.current), FETCH_AHEAD);
            teem_simd::prefetch(std::slice::from_ref(&matcher.played), FETCH_AHEAD);
            play_current::<S, FULL>(simd, list, matcher, distance, elapsed, &mut cues);
            continue;
        }
        let mut is_settled = drowsy >> block & 1 == 1;
        let rate = if FULL {
            lean(simd, list, &mut manners[block], body, directions[block], dt, &mut is_settled)
        } else {
            list.turn_rate.get(simd, matcher.current.action.load(simd))
        };
        let yaw = matcher.yaw.load(simd);
        let heading = body.heading.load(simd);
        is_settled = is_settled && has_turned(yaw, heading, rate) && has_faded(simd, list, matcher);
        marks[block].set_for(Reader::Matcher, !is_settled);
        matcher.yaw.store(turn_towards(yaw, heading, rate * dt));
        let advance = play_current::<S, FULL>(simd, list, matcher, distance, elapsed, &mut cues);
        play_fading::<S, FULL>(simd, list, matcher, [advance, distance, elapsed], &mut cues);
    }
}

/// Whether turning at this rate changes no bit of an angle, however long the step.
#[inline(always)]
fn has_turned<S: Simd>(angle: Floats<S>, target: Floats<S>, rate: Floats<S>) -> bool {
    let most = rate.simd_gt(0.0).select(rate.constant(AT_ONCE), rate);
    turn_towards(angle, target, most).to_bits().simd_eq(angle.to_bits()).all_true()
}

/// Whether nothing is fading out, and playing on cannot change the match.
#[inline(always)]
fn has_faded<S: Simd>(simd: S, list: &ActionList, matcher: &MatcherBlock) -> bool {
    let [first, second, third] = &matcher.fading;
    let fading = first.weight.load(simd) + second.weight.load(simd) + third.weight.load(simd);
    let held_until = list.held_until.get(simd, matcher.current.action.load(simd));
    (fading.simd_eq(0.0) & matcher.played.load(simd).simd_ge(held_until)).all_true()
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

/// Counts the time towards boredom. Returns the choice, what the queue lets through of it, and the lanes that may have
/// something to report.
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

/// Tilts the model and twists its feet, and returns how fast it may turn. It clears `is_settled` if either has further
/// to go, or anyone can get bored.
#[inline(always)]
fn lean<S: Simd>(
    simd: S,
    list: &ActionList,
    manner: &mut MannerBlock,
    body: &BodyBlock,
    direction: Floats<S>,
    dt: f32,
    is_settled: &mut bool,
) -> Floats<S> {
    let zero = Floats::splat(simd, 0.0);
    let choice = manner.choice.load(simd);
    let own = list.turn_rate.get(simd, choice);
    let set = manner.turn_rate.load(simd);
    let at_once = zero.constant(AT_ONCE);
    let rate =
        own.simd_gt(zero).select(set.if_below(zero, own, set), manner.least_turn_rate.load(simd));
    let rate =
        has(simd, manner, flag::DECOUPLED).select(zero, choice.simd_eq(0).select(at_once, rate));
    let tilts = has(simd, manner, flag::TILTS);
    for (tilt, target) in manner.tilt.iter_mut().zip([&body.pitch, &body.roll]) {
        let target = tilts.select(target.load(simd), zero);
        *is_settled = *is_settled && has_turned(tilt.load(simd), target, rate);
        tilt.store(turn_towards(tilt.load(simd), target, rate * dt));
    }
    let natural = list.natural_yaw.get(simd, choice);
    let twist = manner.twist.load(simd);
    let target = natural.if_below(at_once, wrap_angle(direction - natural), zero);
    let most = choice.simd_eq(0).select(at_once, manner.twist_rate.load(simd)) * dt;
    manner.twist.store(twist + (target - twist).within(-most, most));
    *is_settled = *is_settled
        && (twist.simd_eq(target) & manner.patience.load(simd).simd_le(zero)).all_true();
    rate
}
