//! The filter across lanes. A third of a crowd reaches a waypoint in any tick, so even that
//! runs under a mask.

use std::mem::offset_of;

use rayon::prelude::*;
use teem_simd::maths::{Real, wrap_angle};
use teem_simd::{
    CACHE_LINE, Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdMask, Stencil, Words,
    dispatch, prefetch, transpose,
};

use super::reference::SHORTEST_LINE;
use super::{ALIKE, Filter, FilterBlock, FilterSettings, HISTORY, Point, SHORTEST_SEGMENT};
use crate::body::{Body, BodyBlock};
use crate::table::Columns;
use crate::workers::Workers;

/// Moves every filter's clock on by `dt` seconds, and writes the bodies.
pub fn update(
    workers: &Workers,
    settings: &FilterSettings,
    filters: &mut Columns<Filter>,
    bodies: &mut Columns<Body>,
    dt: f32,
) {
    workers.for_each(filters.chunks_mut().zip(bodies.chunks_mut()), |(filters, bodies)| {
        let groups = filters.blocks.chunks_mut(GROUP).zip(bodies.blocks.chunks_mut(GROUP));
        dispatch!(workers.level, simd => for (filters, bodies) in groups {
            update_group(simd, settings, filters, bodies, dt);
        });
    });
}

/// Three short loops keep more in flight than one long one, and give the samples time to load.
#[inline(always)]
fn update_group<S: Simd>(
    simd: S,
    settings: &FilterSettings,
    filters: &mut [FilterBlock],
    bodies: &mut [BodyBlock],
    dt: f32,
) {
    let mut plans = [Plan::default(); GROUP];
    for (filter, plan) in filters.iter_mut().zip(&mut plans) {
        run_clock(simd, settings, filter, dt, plan);
    }
    for (index, plan) in plans.iter().enumerate().take(filters.len()) {
        // The rings lie between the blocks' columns, which defeats the CPU's own prefetching.
        for line in 0..offset_of!(FilterBlock, newest_time) / CACHE_LINE + 1 {
            prefetch(simd, filters, (index + GROUP) * size_of::<FilterBlock>() + line * CACHE_LINE);
        }
        advance(simd, &mut filters[index], plan);
    }
    for (filter, body) in filters.iter().zip(bodies) {
        output(simd, filter, body);
    }
}

/// The samples that a block needs, as indices into all its rings.
#[derive(Clone, Copy, Default)]
struct Plan {
    next: [u32; LANES],
    newest: [u32; LANES],
    next_age: wide::f32x8,
}

/// Blocks that pass through each stage together, few enough to stay in L1.
const GROUP: usize = 4;

/// Ages everything and adapts the latency. Finds the samples to play next, and starts loading them.
#[inline(always)]
fn run_clock<S: Simd>(
    simd: S,
    settings: &FilterSettings,
    filter: &mut FilterBlock,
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
        prefetch(simd, &filter.points, plan.next[lane] as usize * size_of::<Point>());
        prefetch(simd, &filter.points, plan.newest[lane] as usize * size_of::<Point>());
    }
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
    fn fetch(simd: S, filter: &FilterBlock, indices: &[u32; LANES]) -> Self {
        let points = filter.points.as_flattened();
        let mut rows = [Floats::splat(simd, 0.0); LANES];
        for lane in 0..LANES {
            let point = &points[indices[lane] as usize % (LANES * HISTORY)];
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
fn advance<S: Simd>(simd: S, filter: &mut FilterBlock, plan: &Plan) {
    let (latency, to_age) = (filter.latency.load(simd), filter.to.age.load(simd));
    let due = latency.simd_lt(to_age);
    if !due.any_true() {
        return;
    }
    let fed = due & latency.simd_ge(filter.newest_age.load(simd));
    let (next, next_age) = (Points::fetch(simd, filter, &plan.next), plan.next_age.load(simd));
    let position = thread_boxes(simd, filter, &next, plan, fed);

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
    next: &Points<S>,
    plan: &Plan,
    fed: Mask<S>,
) -> [Floats<S>; 3] {
    let (zero, shortest) = (Floats::splat(simd, 0.0), Floats::splat(simd, SHORTEST_SEGMENT));
    let (newest, next_age) = (Points::fetch(simd, filter, &plan.newest), plan.next_age.load(simd));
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
