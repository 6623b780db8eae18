//! The filter across lanes. A third of a crowd reaches a waypoint in any tick, so even that
//! runs under a mask. A *run* is as many blocks as fill the lanes.

use std::hint::select_unpredictable;
use std::mem::offset_of;

use rayon::prelude::*;
use teem_simd::maths::wrap_angle;
use teem_simd::{
    CACHE_LINE, Floats, LANES, Lanes, Select, SimdBase, SimdMask, WIDEST, dispatch_widest, prefetch,
};
use teem_table::Columns;
use teem_table::body::{Body, BodyBlock};
use teem_table::workers::Workers;

use super::reference::SHORTEST_LINE;
use super::{
    ALIKE, FilterBlock, FilterSettings, Filters, HISTORY, History, NO_LEAD, SHORTEST_SEGMENT,
};

/// The cache lines of a block of bodies that a filter writes, wherever it starts.
const BODY_LINES: usize = offset_of!(BodyBlock, roll) / CACHE_LINE + 1;

/// The histories of a block.
type Histories = [History; LANES];

/// Moves every filter's clock on by `dt` seconds, and writes the bodies.
pub fn update(
    workers: &Workers,
    settings: &FilterSettings,
    filters: &mut Filters,
    bodies: &mut Columns<Body>,
    dt: f32,
) {
    let chunks = (filters.lanes.chunks_mut(), filters.histories.chunks(), bodies.chunks_mut());
    workers.for_each(chunks.into_par_iter(), |(filters, histories, bodies)| {
        dispatch_widest!(workers.level, zero => update_chunk(zero, settings, filters.blocks, histories, bodies.blocks, dt));
    });
}

/// The runs by which each stage trails the clock. That gives the samples time to load, and cuts one long chain of arithmetic
/// into pieces that the CPU can overlap.
const REQUEST: usize = 1;
const SEARCH: usize = 3;
const FETCH: usize = 4;
const THREAD: usize = 5;
const ADVANCE: usize = 6;
const OUTPUT: usize = 7;
const RING: usize = 8;
/// Blocks by which fetching filters runs ahead of the clock.
const AHEAD: usize = 4;

/// What the stages of a run hand on.
#[derive(Clone, Copy)]
struct Plan<'a, F: Lanes> {
    /// The lanes that have played their segments out, and those of them that have a sample to go on to.
    due: F::Mask,
    fed: F::Mask,
    histories: [&'a History; WIDEST],
    /// The oldest sample that is still to come, and its age.
    slots: F::Bits,
    next_age: F,
    next: Points<F>,
    /// From the segment's end to where it would go on straight, and the share of that which ends in the box of `next`.
    line: [F; 3],
    along: F,
    is_inside: F::Mask,
}

/// The run of this number, if there is one. The last may be a block short.
#[inline(always)]
fn run_of<F: Lanes, B>(blocks: &mut [B], run: usize) -> Option<&mut [B]> {
    let width = F::LEN / LANES;
    let rest = blocks.get_mut(run.wrapping_mul(width)..).filter(|rest| !rest.is_empty())?;
    let count = rest.len().min(width);
    Some(&mut rest[..count])
}

/// The CPU drops prefetches that come in a burst, so they are spread through the loop.
#[inline(always)]
fn update_chunk<F: Lanes>(
    zero: F,
    settings: &FilterSettings,
    filters: &mut [FilterBlock],
    histories: &[Histories],
    bodies: &mut [BodyBlock],
    dt: f32,
) {
    let width = F::LEN / LANES;
    let lines = width * size_of::<FilterBlock>() / CACHE_LINE;
    // Lanes that need no sample all read this, which costs no further cache line.
    let idle = &histories[0][0];
    let none = zero.simd_lt(zero);
    let next = Points { position: [zero; 3], error: [zero; 3], yaw: zero, pitch: zero };
    let mut plans = [Plan {
        due: none,
        fed: none,
        histories: [idle; WIDEST],
        slots: zero.to_bits(),
        next_age: zero,
        next,
        line: [zero; 3],
        along: zero,
        is_inside: none,
    }; RING];
    for run in 0..filters.len().div_ceil(width) + OUTPUT {
        let later = (run * width + AHEAD) * size_of::<FilterBlock>();
        let [requested, searched, fetched, threaded, advanced, done] =
            [REQUEST, SEARCH, FETCH, THREAD, ADVANCE, OUTPUT].map(|stage| run.wrapping_sub(stage));
        if let Some(filters) = run_of::<F, _>(filters, run) {
            plans[run % RING].due = run_clock(zero, settings, filters, dt);
        }
        (0..lines / 2).for_each(|line| prefetch(filters, later + line * CACHE_LINE));
        if let Some(filters) = run_of::<F, _>(filters, fetched) {
            fetch(zero, filters, &mut plans[fetched % RING]);
        }
        if let Some(filters) = run_of::<F, _>(filters, requested) {
            let plan = &mut plans[requested % RING];
            let due = plan.due.to_bitmask();
            let own =
                [&histories[requested * width], &histories[requested * width + filters.len() - 1]];
            for lane in 0..F::LEN {
                let history = select_unpredictable(
                    due >> lane & 1 == 1,
                    &own[lane / LANES][lane % LANES],
                    idle,
                );
                plan.histories[lane] = history;
                prefetch(&history.offsets, 0);
                prefetch(&history.offsets, CACHE_LINE);
            }
        }
        if let Some(filters) = run_of::<F, _>(filters, threaded) {
            thread_box(zero, filters, &mut plans[threaded % RING]);
        }
        for block in run * width..(run + 1) * width {
            (0..BODY_LINES).for_each(|line| {
                prefetch(bodies, block * size_of::<BodyBlock>() + line * CACHE_LINE)
            });
        }
        if let Some(filters) = run_of::<F, _>(filters, searched) {
            find_next(zero, filters, &mut plans[searched % RING]);
        }
        (lines / 2..lines).for_each(|line| prefetch(filters, later + line * CACHE_LINE));
        if let Some(filters) = run_of::<F, _>(filters, advanced) {
            advance(zero, filters, &plans[advanced % RING]);
        }
        if let Some((filters, bodies)) =
            run_of::<F, _>(filters, done).zip(run_of::<F, _>(bodies, done))
        {
            output(zero, filters, bodies);
        }
    }
}

/// Ages everything and adapts the latency. Returns the lanes that have played their segments out.
#[inline(always)]
fn run_clock<F: Lanes>(
    zero: F,
    settings: &FilterSettings,
    filters: &mut [FilterBlock],
    dt: f32,
) -> F::Mask {
    let newest_age = zero.read(filters, |filter| &filter.newest_age) + dt;
    let from_age = zero.read(filters, |filter| &filter.from.age) + dt;
    let to_age = zero.read(filters, |filter| &filter.to.age) + dt;
    newest_age.write(filters, |filter| &mut filter.newest_age);
    from_age.write(filters, |filter| &mut filter.from.age);
    to_age.write(filters, |filter| &mut filter.to.age);

    let lead = zero.read(filters, |filter| &filter.lead);
    let wanted = (newest_age + lead).at_least(lead.constant(settings.minimum_latency));
    let ideal = zero.read(filters, |filter| &filter.ideal);
    wanted.write_where(zero.stencil(lead.simd_ge(0.0)), filters, |filter| &mut filter.ideal);
    let ideal = lead.simd_ge(0.0).select(wanted, ideal);
    let latency = settings.adapt(zero.read(filters, |filter| &filter.latency), ideal, dt);
    zero.constant(NO_LEAD).write(filters, |filter| &mut filter.lead);
    latency.write(filters, |filter| &mut filter.latency);
    latency.simd_lt(to_age)
}

/// A sample from each lane's history.
#[derive(Clone, Copy)]
struct Points<F> {
    position: [F; 3],
    error: [F; 3],
    yaw: F,
    pitch: F,
}

impl<F: Lanes> Points<F> {
    #[inline(always)]
    fn fetch(simd: F::Simd, plan: &[&History; WIDEST], slots: &F::Bits) -> Self {
        let [x, y, z, error_x, error_y, error_z, yaw, pitch] = F::gather_eights(
            simd,
            #[inline(always)]
            |lane| {
                Floats::load_array_ref(
                    simd,
                    bytemuck::cast_ref(&plan[lane].points[slots[lane] as usize % HISTORY]),
                )
            },
        );
        Self { position: [x, y, z], error: [error_x, error_y, error_z], yaw, pitch }
    }

    #[inline(always)]
    fn clamp(&self, axis: usize, value: F) -> F {
        let centre = self.position[axis];
        let error = self.error[axis];
        value.within(centre - error, centre + error)
    }
}

#[inline(always)]
fn find_next<F: Lanes>(zero: F, filters: &[FilterBlock], plan: &mut Plan<F>) {
    let simd = zero.token();
    let latency = zero.read(filters, |filter| &filter.latency);
    let newest_age = zero.read(filters, |filter| &filter.newest_age);
    let source = zero.read(filters, |filter| &filter.source).to_bits();
    let mut slot = zero.to_bits();
    let mut next_age = newest_age;
    // Playback is seldom so far behind that the older half counts.
    let is_behind = source.simd_gt(4).any_true();
    for half in 0..1 + usize::from(is_behind) {
        let offsets = F::gather_fours(
            simd,
            #[inline(always)]
            |lane| &plan.histories[lane].offsets[4 * half..][..4],
        );
        for (offset, candidate) in offsets.into_iter().zip(4 * half as u32..) {
            let age = newest_age + offset;
            let is_to_come = age.simd_lt(latency) & source.simd_gt(candidate);
            slot = F::select_bits(is_to_come, F::Bits::splat(simd, candidate), slot);
            next_age = if candidate == 0 { age } else { is_to_come.select(age, next_age) };
        }
    }
    plan.slots = slot;
    plan.next_age = next_age;
}

/// The lanes in which `next` only changes the precision of the sample before it.
#[inline(always)]
fn find_refinements<F: Lanes>(
    zero: F,
    filters: &[FilterBlock],
    plan: &[&History; WIDEST],
    next: &Points<F>,
    fed: F::Mask,
) -> F::Mask {
    let slot = zero.read(filters, |filter| &filter.source).to_bits();
    let uniform = zero.read(filters, |filter| &filter.uniform).to_bits();
    let may_differ = fed & slot.simd_ge(uniform) & slot.simd_lt(HISTORY as u32);
    if !may_differ.any_true() {
        return may_differ;
    }
    let source = Points::<F>::fetch(zero.token(), plan, &slot);
    let mut alike = may_differ;
    let mut overlap = may_differ;
    for axis in 0..3 {
        let apart = (next.position[axis] - source.position[axis]).abs();
        alike &= (next.error[axis] - source.error[axis]).abs().simd_le(ALIKE);
        overlap &= apart.simd_le(next.error[axis] + source.error[axis]);
    }
    overlap & !alike
}

/// Reads the samples, and draws the line that continues each segment most nearly straight.
#[inline(always)]
fn fetch<F: Lanes>(zero: F, filters: &[FilterBlock], plan: &mut Plan<F>) {
    if !plan.due.any_true() {
        return;
    }
    let newest_age = zero.read(filters, |filter| &filter.newest_age);
    let to_age = zero.read(filters, |filter| &filter.to.age);
    let shortest = zero.constant(SHORTEST_SEGMENT);
    let remaining = (to_age - newest_age).at_least(shortest);
    let onwards =
        remaining / (zero.read(filters, |filter| &filter.from.age) - to_age).at_least(shortest);
    let share = (to_age - plan.next_age) / remaining;

    let source = zero.read(filters, |filter| &filter.source).to_bits();
    plan.fed = plan.due
        & zero.read(filters, |filter| &filter.latency).simd_ge(newest_age)
        & source.simd_ne(0);
    let newest = Points::fetch(zero.token(), &plan.histories, &zero.to_bits());
    plan.next = Points::fetch(zero.token(), &plan.histories, &plan.slots);
    // A segment stays at its end for a sample that is only a refinement.
    let share =
        find_refinements(zero, filters, &plan.histories, &plan.next, plan.fed).select(zero, share);
    for axis in 0..3 {
        let from = zero.read(filters, |filter| &filter.from.position[axis]);
        let to = zero.read(filters, |filter| &filter.to.position[axis]);
        plan.line[axis] = (newest.clamp(axis, to + (to - from) * onwards) - to) * share;
    }
}

/// Finds how much of that line leads into the box of the next sample.
#[inline(always)]
fn thread_box<F: Lanes>(zero: F, filters: &[FilterBlock], plan: &mut Plan<F>) {
    let Plan { due, next, line, .. } = *plan;
    let mut is_inside = due;
    let mut reach = [zero; 3];
    for axis in 0..3 {
        let to = zero.read(filters, |filter| &filter.to.position[axis]);
        let position = to + line[axis];
        let centre = next.position[axis];
        let error = next.error[axis];
        is_inside &= (centre - error).simd_le(position) & position.simd_lt(centre + error);
        reach[axis] = (next.clamp(axis, position) - to) * line[axis];
    }
    let length = line[0] * line[0] + line[1] * line[1] + line[2] * line[2];
    plan.along = (reach[0] + reach[1] + reach[2]) / length.at_least(zero.constant(SHORTEST_LINE));
    plan.is_inside = is_inside;
}

/// Starts the next segment in the lanes that have played theirs out.
#[inline(always)]
fn advance<F: Lanes>(zero: F, filters: &mut [FilterBlock], plan: &Plan<F>) {
    if !plan.due.any_true() {
        return;
    }
    let Plan { next, line, along, .. } = *plan;
    let source = zero.read(filters, |filter| &filter.source).to_bits();
    let source = source ^ F::select_bits(plan.fed, source ^ plan.slots, zero.to_bits());
    F::from_bits(source).write(filters, |filter| &mut filter.source);
    let next_age = plan.fed.select(plan.next_age, zero.read(filters, |filter| &filter.latency));
    let due = zero.stencil(plan.due);
    let fed = zero.stencil(plan.fed);
    zero.read(filters, |filter| &filter.to.age)
        .write_where(due, filters, |filter| &mut filter.from.age);
    zero.read(filters, |filter| &filter.to.yaw)
        .write_where(due, filters, |filter| &mut filter.from.yaw);
    zero.read(filters, |filter| &filter.to.pitch)
        .write_where(due, filters, |filter| &mut filter.from.pitch);
    next_age.write_where(due, filters, |filter| &mut filter.to.age);
    next.yaw.write_where(fed, filters, |filter| &mut filter.to.yaw);
    next.pitch.write_where(fed, filters, |filter| &mut filter.to.pitch);
    for axis in 0..3 {
        let to = zero.read(filters, |filter| &filter.to.position[axis]);
        let position =
            plan.is_inside.select(to + line[axis], next.clamp(axis, to + line[axis] * along));
        to.write_where(due, filters, |filter| &mut filter.from.position[axis]);
        position.write_where(fed, filters, |filter| &mut filter.to.position[axis]);
    }
}

#[inline(always)]
fn output<F: Lanes>(zero: F, filters: &[FilterBlock], bodies: &mut [BodyBlock]) {
    let from_age = zero.read(filters, |filter| &filter.from.age);
    let span = (from_age - zero.read(filters, |filter| &filter.to.age))
        .at_least(zero.constant(SHORTEST_SEGMENT));
    let per_second = zero.constant(1.0) / span;
    let along = (from_age - zero.read(filters, |filter| &filter.latency)) * per_second;
    for axis in 0..3 {
        let start = zero.read(filters, |filter| &filter.from.position[axis]);
        let travel = zero.read(filters, |filter| &filter.to.position[axis]) - start;
        (start + travel * along).write(bodies, |body| &mut body.position[axis]);
        (travel * per_second).write(bodies, |body| &mut body.velocity[axis]);
    }
    let yaw = zero.read(filters, |filter| &filter.from.yaw);
    let pitch = zero.read(filters, |filter| &filter.from.pitch);
    let turn = wrap_angle(zero.read(filters, |filter| &filter.to.yaw) - yaw);
    let tilt = wrap_angle(zero.read(filters, |filter| &filter.to.pitch) - pitch);
    wrap_angle(yaw + turn * along).write(bodies, |body| &mut body.heading);
    wrap_angle(pitch + tilt * along).write(bodies, |body| &mut body.pitch);
}
