//! The filter across lanes. A third of a crowd reaches a waypoint in any tick, so even that
//! runs under a mask.

use rayon::prelude::*;
use teem_simd::maths::{Real, wrap_angle};
use teem_simd::{
    CACHE_LINE, Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdMask, Stencil, Words,
    dispatch, prefetch, prefetch_whole, transpose,
};

use super::reference::SHORTEST_LINE;
use super::{
    ALIKE, FilterBlock, FilterSettings, Filters, HISTORY, History, Point, SHORTEST_SEGMENT,
};
use crate::body::{Body, BodyBlock};
use crate::table::Columns;
use crate::workers::Workers;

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

/// The clock runs some blocks ahead of the rest, which gives the samples time to load.
#[inline(always)]
fn update_chunk<S: Simd>(
    simd: S,
    settings: &FilterSettings,
    filters: &mut [FilterBlock],
    histories: &[Histories],
    bodies: &mut [BodyBlock],
    dt: f32,
) {
    let mut plans = [Plan::default(); AHEAD];
    for index in 0..filters.len() + AHEAD {
        let plan = &mut plans[index % AHEAD];
        if let Some(index) = index.checked_sub(AHEAD) {
            advance(simd, &mut filters[index], &histories[index], plan);
            output(simd, &filters[index], &mut bodies[index]);
        }
        if index < filters.len() {
            for line in 0..size_of::<FilterBlock>() / CACHE_LINE {
                prefetch(
                    simd,
                    filters,
                    (index + AHEAD) * size_of::<FilterBlock>() + line * CACHE_LINE,
                );
            }
            prefetch_whole(simd, &bodies[index]);
            run_clock(simd, settings, &mut filters[index], &histories[index], dt, plan);
        }
    }
}

/// The samples that a block needs, as the lane times eight, plus the slot.
#[derive(Clone, Copy, Default)]
struct Plan {
    next: [u32; LANES],
    newest: [u32; LANES],
    next_age: wide::f32x8,
}

/// Blocks by which the clock is ahead, few enough to stay in L1.
const AHEAD: usize = 4;

/// Ages everything and adapts the latency. Finds the samples to play next, and starts loading them.
#[inline(always)]
fn run_clock<S: Simd>(
    simd: S,
    settings: &FilterSettings,
    filter: &mut FilterBlock,
    histories: &Histories,
    dt: f32,
    plan: &mut Plan,
) {
    let newest_age = filter.newest_age.load(simd) + dt;
    filter.newest_age.store(newest_age);
    filter.from.age.store(filter.from.age.load(simd) + dt);
    filter.to.age.store(filter.to.age.load(simd) + dt);

    let floor = Floats::splat(simd, settings.minimum_latency);
    let wanted = (newest_age + filter.lead.load(simd)).at_least(floor);
    Stencil::new(filter.fresh.load(simd).simd_ne(0)).store(&mut filter.ideal, wanted);
    let latency = settings.adapt(filter.latency.load(simd), filter.ideal.load(simd), dt);
    filter.fresh.store(Words::splat(simd, 0));
    filter.latency.store(latency);

    let (mut slot, mut next_age) = (filter.head.load(simd), newest_age);
    for candidate in 0..HISTORY {
        let age = filter.ages[candidate].load(simd) + dt;
        filter.ages[candidate].store(age);
        let better = age.simd_lt(latency) & age.simd_gt(next_age);
        slot = better.select(Words::splat(simd, candidate as u32), slot);
        next_age = better.select(age, next_age);
    }
    plan.next_age.store(next_age);

    // Lanes that need no sample all read the first, which costs no further cache line.
    let (due, first) = (latency.simd_lt(filter.to.age.load(simd)), Words::splat(simd, 0));
    let rings = Words::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) * HISTORY as u32;
    due.select(rings + slot, first).store_array(&mut plan.next);
    due.select(rings + filter.head.load(simd), first).store_array(&mut plan.newest);
    for lane in 0..LANES {
        prefetch_whole(simd, point(histories, plan.next[lane]));
        prefetch_whole(simd, point(histories, plan.newest[lane]));
    }
}

#[inline(always)]
fn point(histories: &Histories, index: u32) -> &Point {
    &histories[index as usize / HISTORY % LANES].points[index as usize % HISTORY]
}

/// A sample from each lane's ring.
struct Points<S: Simd> {
    position: [Floats<S>; 3],
    error: [Floats<S>; 3],
    yaw: Floats<S>,
    pitch: Floats<S>,
}

impl<S: Simd> Points<S> {
    #[inline(always)]
    fn fetch(simd: S, histories: &Histories, indices: &[u32; LANES]) -> Self {
        let mut rows = [Floats::splat(simd, 0.0); LANES];
        for lane in 0..LANES {
            let point = point(histories, indices[lane]);
            rows[lane] = Floats::load_array_ref(simd, bytemuck::cast_ref(point));
        }
        let [x, y, z, error_x, error_y, error_z, yaw, pitch] = transpose(simd, rows);
        Self { position: [x, y, z], error: [error_x, error_y, error_z], yaw, pitch }
    }

    #[inline(always)]
    fn clamp(&self, axis: usize, value: Floats<S>) -> Floats<S> {
        let (centre, error) = (self.position[axis], self.error[axis]);
        value.within(centre - error, centre + error)
    }
}

/// Starts the next segment in the lanes that have played theirs out.
#[inline(always)]
fn advance<S: Simd>(simd: S, filter: &mut FilterBlock, histories: &Histories, plan: &Plan) {
    let (latency, to_age) = (filter.latency.load(simd), filter.to.age.load(simd));
    let due = latency.simd_lt(to_age);
    if !due.any_true() {
        return;
    }
    let fed = due & latency.simd_ge(filter.newest_age.load(simd));
    let (next, next_age) = (Points::fetch(simd, histories, &plan.next), plan.next_age.load(simd));
    let newest = Points::fetch(simd, histories, &plan.newest);
    let position = thread_boxes(simd, filter, [&next, &newest], next_age, fed);

    let next_age = fed.select(next_age, latency);
    let (due, fed) = (Stencil::new(due), Stencil::new(fed));
    let (from, to) = (&mut filter.from, &mut filter.to);
    due.store(&mut from.age, to_age);
    due.store(&mut from.yaw, to.yaw.load(simd));
    due.store(&mut from.pitch, to.pitch.load(simd));
    due.store(&mut to.age, next_age);
    fed.store(&mut to.yaw, next.yaw);
    fed.store(&mut to.pitch, next.pitch);
    for axis in 0..3 {
        due.store(&mut from.position[axis], to.position[axis].load(simd));
        fed.store(&mut to.position[axis], position[axis]);
        fed.store(&mut filter.source_position[axis], next.position[axis]);
        fed.store(&mut filter.source_error[axis], next.error[axis]);
    }
}

/// The point in the box of `next` that continues the segment most nearly straight.
#[inline(always)]
fn thread_boxes<S: Simd>(
    simd: S,
    filter: &FilterBlock,
    [next, newest]: [&Points<S>; 2],
    next_age: Floats<S>,
    fed: Mask<S>,
) -> [Floats<S>; 3] {
    let (zero, shortest) = (Floats::splat(simd, 0.0), Floats::splat(simd, SHORTEST_SEGMENT));
    let (from, to) = (filter.from.position.load(simd), filter.to.position.load(simd));
    let to_age = filter.to.age.load(simd);
    let remaining = (to_age - filter.newest_age.load(simd)).at_least(shortest);
    let onwards = remaining / (filter.from.age.load(simd) - to_age).at_least(shortest);

    let (mut alike, mut overlap, mut inside) = (fed, fed, fed);
    for axis in 0..3 {
        let error = filter.source_error[axis].load(simd);
        let apart = (next.position[axis] - filter.source_position[axis].load(simd)).abs();
        alike &= (next.error[axis] - error).abs().simd_le(ALIKE);
        overlap &= apart.simd_le(next.error[axis] + error);
    }
    let share = (overlap & !alike).select(zero, (to_age - next_age) / remaining);

    let (mut line, mut position, mut reach) = ([zero; 3], [zero; 3], [zero; 3]);
    for axis in 0..3 {
        let aim = newest.clamp(axis, to[axis] + (to[axis] - from[axis]) * onwards);
        line[axis] = (aim - to[axis]) * share;
        position[axis] = to[axis] + line[axis];
        let (centre, error) = (next.position[axis], next.error[axis]);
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
    let (from, to) = (&filter.from, &filter.to);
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
    let (yaw, pitch) = (from.yaw.load(simd), from.pitch.load(simd));
    body.heading.store(wrap_angle(yaw + wrap_angle(to.yaw.load(simd) - yaw) * along));
    body.pitch.store(wrap_angle(pitch + wrap_angle(to.pitch.load(simd) - pitch) * along));
}
