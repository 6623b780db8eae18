//! The filter across lanes. A third of a crowd reaches a waypoint in any tick, so even that
//! runs under a mask.

use std::hint::select_unpredictable;
use std::mem::offset_of;

use rayon::prelude::*;
use teem_simd::maths::{Real, wrap_angle};
use teem_simd::{
    CACHE_LINE, Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdMask, Stencil, Words,
    dispatch, gather_rows, prefetch, transpose,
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
        dispatch!(workers.level, simd => update_chunk(simd, settings, filters.blocks, histories, bodies.blocks, dt));
    });
}

/// Blocks by which each stage trails the clock. That gives the samples time to load, and cuts one long chain of
/// arithmetic into pieces that the CPU can overlap.
const SEARCH: usize = 4;
const ADVANCE: usize = 5;
const OUTPUT: usize = 6;
const RING: usize = 8;

/// What the stages of a block hand on.
#[derive(Clone, Copy)]
struct Plan<'a, S: Simd> {
    histories: [&'a History; LANES],
    /// The oldest sample that is still to come, and its age.
    slots: [u32; LANES],
    next_age: Floats<S>,
}

/// The CPU drops prefetches that come in a burst, so they are spread through the loop.
#[inline(always)]
fn update_chunk<S: Simd>(
    simd: S,
    settings: &FilterSettings,
    filters: &mut [FilterBlock],
    histories: &[Histories],
    bodies: &mut [BodyBlock],
    dt: f32,
) {
    const LINES: usize = size_of::<FilterBlock>() / CACHE_LINE;
    // Lanes that need no sample all read this, which costs no further cache line.
    let idle = &histories[0][0];
    let mut plans =
        [Plan { histories: [idle; LANES], slots: [0; LANES], next_age: Floats::splat(simd, 0.0) };
            RING];
    for index in 0..filters.len() + OUTPUT {
        let later = (index + SEARCH) * size_of::<FilterBlock>();
        (0..LINES / 2).for_each(|line| prefetch(filters, later + line * CACHE_LINE));
        if let Some(filter) = filters.get_mut(index.wrapping_sub(ADVANCE)) {
            advance(simd, filter, &plans[(index - ADVANCE) % RING]);
        }
        (0..BODY_LINES)
            .for_each(|line| prefetch(bodies, index * size_of::<BodyBlock>() + line * CACHE_LINE));
        if let Some(filter) = filters.get(index.wrapping_sub(SEARCH)) {
            find_next(simd, filter, &mut plans[(index - SEARCH) % RING]);
        }
        (LINES / 2..LINES).for_each(|line| prefetch(filters, later + line * CACHE_LINE));
        if let Some(filter) = filters.get_mut(index) {
            let due = run_clock(simd, settings, filter, dt).to_bitmask();
            let plan = &mut plans[index % RING].histories;
            for lane in 0..LANES {
                plan[lane] =
                    select_unpredictable(due >> lane & 1 == 1, &histories[index][lane], idle);
                prefetch(&plan[lane].offsets, 0);
                prefetch(&plan[lane].offsets, CACHE_LINE);
            }
        }
        if let Some(index) = index.checked_sub(OUTPUT) {
            output(simd, &filters[index], &mut bodies[index]);
        }
    }
}

/// Ages everything and adapts the latency. Returns the lanes that have played their segments out.
#[inline(always)]
fn run_clock<S: Simd>(
    simd: S,
    settings: &FilterSettings,
    filter: &mut FilterBlock,
    dt: f32,
) -> Mask<S> {
    let newest_age = filter.newest_age.load(simd) + dt;
    let to_age = filter.to.age.load(simd) + dt;
    filter.newest_age.store(newest_age);
    filter.from.age.store(filter.from.age.load(simd) + dt);
    filter.to.age.store(to_age);

    let lead = filter.lead.load(simd);
    let wanted = (newest_age + lead).at_least(lead.constant(settings.minimum_latency));
    Stencil::new(lead.simd_ge(0.0)).store(&mut filter.ideal, wanted);
    let latency = settings.adapt(filter.latency.load(simd), filter.ideal.load(simd), dt);
    filter.lead.store(lead.constant(NO_LEAD));
    filter.latency.store(latency);
    latency.simd_lt(to_age)
}

/// A sample from each lane's history.
struct Points<S: Simd> {
    position: [Floats<S>; 3],
    error: [Floats<S>; 3],
    yaw: Floats<S>,
    pitch: Floats<S>,
}

impl<S: Simd> Points<S> {
    #[inline(always)]
    fn fetch(simd: S, plan: &[&History; LANES], slots: &[u32; LANES]) -> Self {
        let mut rows = [Floats::splat(simd, 0.0); LANES];
        for lane in 0..LANES {
            let point = &plan[lane].points[slots[lane] as usize % HISTORY];
            rows[lane] = Floats::load_array_ref(simd, bytemuck::cast_ref(point));
        }
        let [x, y, z, error_x, error_y, error_z, yaw, pitch] = transpose(simd, rows);
        Self { position: [x, y, z], error: [error_x, error_y, error_z], yaw, pitch }
    }

    #[inline(always)]
    fn clamp(&self, axis: usize, value: Floats<S>) -> Floats<S> {
        let centre = self.position[axis];
        let error = self.error[axis];
        value.within(centre - error, centre + error)
    }
}

#[inline(always)]
fn find_next<S: Simd>(simd: S, filter: &FilterBlock, plan: &mut Plan<S>) {
    let latency = filter.latency.load(simd);
    let newest_age = filter.newest_age.load(simd);
    let source = filter.source.load(simd);
    let mut slot = Words::splat(simd, 0);
    let mut next_age = newest_age;
    // Playback is seldom so far behind that the older half counts.
    let is_behind = source.simd_gt(4).any_true();
    for half in 0..1 + usize::from(is_behind) {
        let offsets = gather_rows(
            simd,
            #[inline(always)]
            |lane| &plan.histories[lane].offsets[4 * half..][..4],
        );
        for (offset, candidate) in offsets.into_iter().zip(4 * half as u32..) {
            let age = newest_age + offset;
            let is_to_come = age.simd_lt(latency) & source.simd_gt(candidate);
            slot = is_to_come.select(Words::splat(simd, candidate), slot);
            next_age = if candidate == 0 { age } else { is_to_come.select(age, next_age) };
        }
    }
    plan.slots = slot.to_array();
    plan.next_age = next_age;
}

/// The lanes in which `next` only changes the precision of the sample before it.
#[inline(always)]
fn find_refinements<S: Simd>(
    simd: S,
    filter: &FilterBlock,
    plan: &[&History; LANES],
    next: &Points<S>,
    fed: Mask<S>,
) -> Mask<S> {
    let slot = filter.source.load(simd);
    let may_differ = fed & slot.simd_ge(filter.uniform.load(simd)) & slot.simd_lt(HISTORY as u32);
    if !may_differ.any_true() {
        return may_differ;
    }
    let source = Points::fetch(simd, plan, &slot.to_array());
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
fn advance<S: Simd>(
    simd: S,
    filter: &mut FilterBlock,
    Plan { histories: plan, slots, next_age }: &Plan<S>,
) {
    let latency = filter.latency.load(simd);
    let to_age = filter.to.age.load(simd);
    let due = latency.simd_lt(to_age);
    let source = filter.source.load(simd);
    if !due.any_true() {
        return;
    }
    let fed = due & latency.simd_ge(filter.newest_age.load(simd)) & source.simd_ne(0);
    let slot = Words::load_array_ref(simd, slots);
    let next_age = *next_age;
    let next = Points::fetch(simd, plan, slots);
    let newest = Points::fetch(simd, plan, &[0; LANES]);
    let stays = find_refinements(simd, filter, plan, &next, fed);
    let position = thread_boxes(simd, filter, [&next, &newest], next_age, stays);

    filter.source.store(source ^ fed.select(source ^ slot, Words::splat(simd, 0)));
    let next_age = fed.select(next_age, latency);
    let due = Stencil::new(due);
    let fed = Stencil::new(fed);
    let from = &mut filter.from;
    let to = &mut filter.to;
    due.store(&mut from.age, to_age);
    due.store(&mut from.yaw, to.yaw.load(simd));
    due.store(&mut from.pitch, to.pitch.load(simd));
    due.store(&mut to.age, next_age);
    fed.store(&mut to.yaw, next.yaw);
    fed.store(&mut to.pitch, next.pitch);
    for axis in 0..3 {
        due.store(&mut from.position[axis], to.position[axis].load(simd));
        fed.store(&mut to.position[axis], position[axis]);
    }
}

/// The point in the box of `next` that continues the segment most nearly straight, or that `stays` at its end.
#[inline(always)]
fn thread_boxes<S: Simd>(
    simd: S,
    filter: &FilterBlock,
    [next, newest]: [&Points<S>; 2],
    next_age: Floats<S>,
    stays: Mask<S>,
) -> [Floats<S>; 3] {
    let zero = Floats::splat(simd, 0.0);
    let shortest = Floats::splat(simd, SHORTEST_SEGMENT);
    let from = filter.from.position.load(simd);
    let to = filter.to.position.load(simd);
    let to_age = filter.to.age.load(simd);
    let remaining = (to_age - filter.newest_age.load(simd)).at_least(shortest);
    let onwards = remaining / (filter.from.age.load(simd) - to_age).at_least(shortest);

    let share = stays.select(zero, (to_age - next_age) / remaining);

    let mut inside = stays | !stays;
    let mut line = [zero; 3];
    let mut position = [zero; 3];
    let mut reach = [zero; 3];
    for axis in 0..3 {
        let aim = newest.clamp(axis, to[axis] + (to[axis] - from[axis]) * onwards);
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
fn output<S: Simd>(simd: S, filter: &FilterBlock, body: &mut BodyBlock) {
    let from = &filter.from;
    let to = &filter.to;
    let from_age = from.age.load(simd);
    let span = (from_age - to.age.load(simd)).at_least(Floats::splat(simd, SHORTEST_SEGMENT));
    let per_second = Floats::splat(simd, 1.0) / span;
    let along = (from_age - filter.latency.load(simd)) * per_second;
    for axis in 0..3 {
        let start = from.position[axis].load(simd);
        let travel = to.position[axis].load(simd) - start;
        body.position[axis].store(start + travel * along);
        body.velocity[axis].store(travel * per_second);
    }
    let yaw = from.yaw.load(simd);
    let pitch = from.pitch.load(simd);
    body.heading.store(wrap_angle(yaw + wrap_angle(to.yaw.load(simd) - yaw) * along));
    body.pitch.store(wrap_angle(pitch + wrap_angle(to.pitch.load(simd) - pitch) * along));
}
