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

/// Blocks by which the search trails the clock. Each later stage is one run further behind. That gives the samples time to
/// load, and cuts one long chain of arithmetic into pieces that the CPU can overlap.
const LEAD: usize = 4;
const RING: usize = 8;

/// What the stages of a run hand on.
#[derive(Clone, Copy)]
struct Plan<'a, F: Lanes> {
    histories: [&'a History; WIDEST],
    /// The oldest sample that is still to come, and its age.
    slots: F::Bits,
    next_age: F,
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
    let [search, advancing, placing] = [0, 1, 2].map(|stage| LEAD / width + stage);
    // Lanes that need no sample all read this, which costs no further cache line.
    let idle = &histories[0][0];
    let mut plans =
        [Plan { histories: [idle; WIDEST], slots: zero.to_bits(), next_age: zero }; RING];
    for run in 0..filters.len().div_ceil(width) + placing {
        let later = (run * width + LEAD) * size_of::<FilterBlock>();
        (0..lines / 2).for_each(|line| prefetch(filters, later + line * CACHE_LINE));
        if let Some(filters) = run_of::<F, _>(filters, run.wrapping_sub(advancing)) {
            advance(zero, filters, &plans[(run - advancing) % RING]);
        }
        for block in run * width..(run + 1) * width {
            (0..BODY_LINES).for_each(|line| {
                prefetch(bodies, block * size_of::<BodyBlock>() + line * CACHE_LINE)
            });
        }
        if let Some(filters) = run_of::<F, _>(filters, run.wrapping_sub(search)) {
            find_next(zero, filters, &mut plans[(run - search) % RING]);
        }
        (lines / 2..lines).for_each(|line| prefetch(filters, later + line * CACHE_LINE));
        if let Some(filters) = run_of::<F, _>(filters, run) {
            let due = run_clock(zero, settings, filters, dt).to_bitmask();
            let own = [&histories[run * width], &histories[run * width + filters.len() - 1]];
            let plan = &mut plans[run % RING].histories;
            for lane in 0..F::LEN {
                plan[lane] = select_unpredictable(
                    due >> lane & 1 == 1,
                    &own[lane / LANES][lane % LANES],
                    idle,
                );
                prefetch(&plan[lane].offsets, 0);
                prefetch(&plan[lane].offsets, CACHE_LINE);
            }
        }
        let done = run.wrapping_sub(placing);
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
    wanted.write_where(zero.stencil(lead.simd_ge(0.0)), filters, |filter| &mut filter.ideal);
    let ideal = zero.read(filters, |filter| &filter.ideal);
    let latency = settings.adapt(zero.read(filters, |filter| &filter.latency), ideal, dt);
    zero.constant(NO_LEAD).write(filters, |filter| &mut filter.lead);
    latency.write(filters, |filter| &mut filter.latency);
    latency.simd_lt(to_age)
}

/// A sample from each lane's history.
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

/// Starts the next segment in the lanes that have played theirs out.
#[inline(always)]
fn advance<F: Lanes>(zero: F, filters: &mut [FilterBlock], plan: &Plan<F>) {
    let latency = zero.read(filters, |filter| &filter.latency);
    let to_age = zero.read(filters, |filter| &filter.to.age);
    let due = latency.simd_lt(to_age);
    if !due.any_true() {
        return;
    }
    let source = zero.read(filters, |filter| &filter.source).to_bits();
    let fed =
        due & latency.simd_ge(zero.read(filters, |filter| &filter.newest_age)) & source.simd_ne(0);
    let next = Points::fetch(zero.token(), &plan.histories, &plan.slots);
    let newest = Points::fetch(zero.token(), &plan.histories, &zero.to_bits());
    let stays = find_refinements(zero, filters, &plan.histories, &next, fed);
    let position = thread_boxes(zero, filters, [&next, &newest], plan.next_age, stays);

    let source = source ^ F::select_bits(fed, source ^ plan.slots, zero.to_bits());
    F::from_bits(source).write(filters, |filter| &mut filter.source);
    let next_age = fed.select(plan.next_age, latency);
    let due = zero.stencil(due);
    let fed = zero.stencil(fed);
    to_age.write_where(due, filters, |filter| &mut filter.from.age);
    zero.read(filters, |filter| &filter.to.yaw)
        .write_where(due, filters, |filter| &mut filter.from.yaw);
    zero.read(filters, |filter| &filter.to.pitch)
        .write_where(due, filters, |filter| &mut filter.from.pitch);
    next_age.write_where(due, filters, |filter| &mut filter.to.age);
    next.yaw.write_where(fed, filters, |filter| &mut filter.to.yaw);
    next.pitch.write_where(fed, filters, |filter| &mut filter.to.pitch);
    for axis in 0..3 {
        let to = zero.read(filters, |filter| &filter.to.position[axis]);
        to.write_where(due, filters, |filter| &mut filter.from.position[axis]);
        position[axis].write_where(fed, filters, |filter| &mut filter.to.position[axis]);
    }
}

/// The point in the box of `next` that continues the segment most nearly straight, or that `stays` at its end.
#[inline(always)]
fn thread_boxes<F: Lanes>(
    zero: F,
    filters: &[FilterBlock],
    [next, newest]: [&Points<F>; 2],
    next_age: F,
    stays: F::Mask,
) -> [F; 3] {
    let shortest = zero.constant(SHORTEST_SEGMENT);
    let to_age = zero.read(filters, |filter| &filter.to.age);
    let remaining = (to_age - zero.read(filters, |filter| &filter.newest_age)).at_least(shortest);
    let onwards =
        remaining / (zero.read(filters, |filter| &filter.from.age) - to_age).at_least(shortest);

    let share = stays.select(zero, (to_age - next_age) / remaining);

    let mut inside = stays | !stays;
    let mut to = [zero; 3];
    let mut line = [zero; 3];
    let mut position = [zero; 3];
    let mut reach = [zero; 3];
    for axis in 0..3 {
        let from = zero.read(filters, |filter| &filter.from.position[axis]);
        to[axis] = zero.read(filters, |filter| &filter.to.position[axis]);
        let aim = newest.clamp(axis, to[axis] + (to[axis] - from) * onwards);
        line[axis] = (aim - to[axis]) * share;
        position[axis] = to[axis] + line[axis];
        let centre = next.position[axis];
        let error = next.error[axis];
        inside &= (centre - error).simd_le(position[axis]) & position[axis].simd_lt(centre + error);
        reach[axis] = (next.clamp(axis, position[axis]) - to[axis]) * line[axis];
    }
    let length = line[0] * line[0] + line[1] * line[1] + line[2] * line[2];
    let along = (reach[0] + reach[1] + reach[2]) / length.at_least(zero.constant(SHORTEST_LINE));
    for axis in 0..3 {
        let projected = next.clamp(axis, to[axis] + line[axis] * along);
        position[axis] = inside.select(position[axis], projected);
    }
    position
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
