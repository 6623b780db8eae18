//! Finds, across lanes, the journeys that need a look.

use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{
    Column, Floats, LANES, Select, Simd, SimdBase, SimdMask, Stencil, dispatch, set_lanes,
};
use teem_table::body::{Body, BodyBlock, Standing};
use teem_table::workers::Workers;
use teem_table::{CHUNK_ROWS, Columns, Handle, Outbox, Row, Short, Turns};

use super::detour::Hindered;
use super::journey::{
    ANY_FLOOR, INTERVAL, Journey, JourneyBlock, Note, Surroundings, Walker, flag, mode,
};
use super::look::{Looker, OPEN_GAZE_STALL};
use super::{Steering, SteeringBlock};
use crate::level::Place;
use crate::route::{LEAST_LAG, Way};

/// The stall that cuts a long wait between looks short.
const STARTLING: f32 = 0.1;

/// The columns of a table that a review only reads.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    /// Who each is.
    pub handles: &'a [Handle],
    /// Where.
    pub bodies: &'a Columns<Body>,
    /// Their groups.
    pub standings: &'a Short<Standing>,
    /// Who is reviewed in this step.
    pub turns: Turns<'a>,
}

/// The columns that a review writes.
pub struct Travel<'a> {
    /// It may end short of the rows.
    pub journeys: &'a mut Columns<Journey>,
    /// Their aims.
    pub steering: &'a mut Columns<Steering>,
    /// Empty, until anyone has had one.
    pub ways: &'a mut [Way],
    /// What is left for the caller to do.
    pub notes: &'a mut Outbox<(u32, Note)>,
    /// Those who are to look for a [detour](super::detour).
    pub hindered: &'a mut Outbox<Hindered>,
}

impl Facts<'_> {
    /// What is known of a row.
    #[inline]
    pub fn walker(&self, row: usize, steering: &Steering, body: &Body, has_limits: bool) -> Walker {
        Walker {
            handle: self.handles[row],
            from: Place {
                triangle: steering.surface,
                point: [body.position[0], body.position[2]].into(),
            },
            radius: body.radius,
            speed: steering.speed * steering.pace,
            groups: if has_limits { self.standings.get(row).groups } else { 0 },
        }
    }
}

/// Reviews the journeys that are due, or have reached their area.
pub fn update(workers: &Workers, world: &Surroundings, facts: Facts, travel: Travel) {
    let Travel { journeys, steering, ways, notes, hindered } = travel;
    let has_limits = world.mesh.is_some_and(|mesh| mesh.has_limits());
    let no_ways = rayon::iter::repeat_n((), journeys.rows().div_ceil(CHUNK_ROWS));
    let ways = ways.par_chunks_mut(CHUNK_ROWS).chain(no_ways.map(|()| &mut [][..]));
    let chunks =
        (journeys.chunks_mut(), steering.marked_chunks(), ways, notes.lists(), hindered.lists());
    workers.for_each(chunks.into_par_iter(), |(journeys, mut steering, ways, notes, hindered)| {
        for (block, journey_block) in journeys.blocks.iter_mut().enumerate() {
            let first_row = journeys.first_row + block * LANES;
            let steps = facts.turns.at(first_row).steps;
            let modes = journey_block.mode.as_array();
            // Out of turn, only arrivals are looked for, as an area could be crossed before the next.
            let is_watched = match steps {
                0 => modes.iter().any(|mode| (mode::STOP..=mode::PASS).contains(mode)),
                _ => modes.iter().any(|&mode| mode >= mode::FOLLOW),
            };
            if !is_watched {
                continue;
            }
            let bodies = facts.bodies.block_of(first_row);
            let (due, inside) =
                dispatch!(workers.level, simd => watch(simd, journey_block, &steering.blocks[block], bodies, world, steps));
            for lane in set_lanes(due | inside) {
                let steering_block = steering.block_mut(block);
                let mut journey = Journey::get(journey_block, lane);
                journey.set_flags(flag::WAITS_TO_START, false);
                let mut steering = Steering::get(steering_block, lane);
                let body = Body::get(bodies, lane);
                let walker = facts.walker(first_row + lane, &steering, &body, has_limits);
                let mut looker = Looker {
                    world,
                    row: (first_row + lane) as u32,
                    walker,
                    ground: journey.ground(&walker, world),
                    journey: &mut journey,
                    steering: &mut steering,
                    way: ways.get_mut(block * LANES + lane),
                    notes,
                    hindered,
                };
                looker.review(&body, inside >> lane & 1 == 1);
                journey.set(journey_block, lane);
                steering.set(steering_block, lane);
            }
        }
    });
}

/// Reviews the journey of a point that scouts ahead of others. Nothing slows it, and it steps exactly on to its aims.
pub fn scout(
    world: &Surroundings,
    (walker, height): (Walker, f32),
    (journey, steering, way): (&mut Journey, &mut Steering, &mut Way),
    notes: &mut Vec<(u32, Note)>,
) {
    if journey.mode < mode::FOLLOW {
        return;
    }
    let point = walker.from.point;
    journey.countdown = (journey.countdown - world.dt).max(-1.0);
    journey.rut[2] = 0.0;
    let onward = (glam::Vec2::from(steering.aim) - point).normalize_or_zero();
    steering.course = (onward * steering.free_speed()).into();
    let area = journey.goal_area();
    let is_in_bounds = journey.has_area() && area.distance(point) == 0.0;
    let body = Body { position: [point.x, height, point.y], ..Body::default() };
    let ground = journey.ground(&walker, world);
    let hindered = &mut Vec::new();
    Looker { world, row: 0, walker, ground, journey, steering, way: Some(way), notes, hindered }
        .review(&body, is_in_bounds);
}

/// Runs the countdowns, for so many `steps`. Returns the lanes that are due, and those inside their areas.
#[inline(always)]
fn watch<S: Simd>(
    simd: S,
    journey: &mut JourneyBlock,
    steering: &SteeringBlock,
    body: &BodyBlock,
    world: &Surroundings,
    steps: u8,
) -> (u64, u64) {
    let dt = world.dt;
    let zero = Floats::splat(simd, 0.0);
    let kind = journey.mode.load(simd);
    let countdown =
        (journey.countdown.load(simd) - dt * f32::from(steps)).at_least(zero.constant(-1.0));
    // One who has been gazing far ahead looks up once someone is in its way.
    let stall = steering.stall.load(simd);
    let is_startled = match world.mesh {
        Some(_) => stall.simd_gt(STARTLING) & journey.lag.load(simd).simd_lt(LEAST_LAG / 2.0),
        None => stall.simd_gt(OPEN_GAZE_STALL),
    };
    let countdown = is_startled.select(countdown.at_most(zero.constant(INTERVAL)), countdown);
    // An idle journey must stay as it is, since it may not be stored at all.
    Stencil::new(kind.simd_ge(mode::FOLLOW)).store(&mut journey.countdown, countdown);
    let started = steering.delay.load(simd).simd_le(dt);
    let position = body.position.load(simd);
    let velocity = body.velocity.load(simd);
    let floor = journey.floor.load(simd);
    let on_floor =
        floor.simd_eq(ANY_FLOOR) | (floor - position[1]).abs().simd_lt(crate::level::BODY_HEIGHT);
    let mut inside = started & kind.simd_gt(mode::FOLLOW) & kind.simd_lt(mode::PARK) & on_floor;
    for (axis, in_space) in [(0, 0), (1, 2)] {
        // An area that is thinner than a step is thickened, or it could be stepped over.
        let min = journey.area[0][axis].load(simd);
        let max = journey.area[1][axis].load(simd);
        let slack = ((velocity[in_space].abs() * dt - (max - min)) * 0.5).at_least(zero);
        inside &= position[in_space].simd_ge(min - slack) & position[in_space].simd_le(max + slack);
    }
    if inside.any_true() {
        inside &=
            countdown.simd_le(zero) | (journey.flags.load(simd) & flag::WAITS_TO_START).simd_eq(0);
    }
    let due = started & kind.simd_ge(mode::FOLLOW) & countdown.simd_le(zero);
    (if steps > 0 { due.to_bitmask() } else { 0 }, inside.to_bitmask())
}
