//! Finds, across lanes, the journeys that need a look.

use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{Column, Floats, LANES, Simd, SimdBase, SimdMask, Stencil, dispatch, set_lanes};
use teem_table::body::{Body, BodyBlock};
use teem_table::workers::Workers;
use teem_table::{Columns, Outbox, Row};

use super::journey::{ANY_FLOOR, Journey, JourneyBlock, Note, Surroundings, mode};
use super::{Steering, SteeringBlock};

/// Reviews the journeys that are due, or have reached their area.
pub fn update(
    workers: &Workers,
    world: &Surroundings,
    journeys: &mut Columns<Journey>,
    steering: &mut Columns<Steering>,
    bodies: &Columns<Body>,
    dt: f32,
    notes: &mut Outbox<(u32, Note)>,
) {
    let chunks = (journeys.chunks_mut(), steering.chunks_mut(), bodies.chunks(), notes.lists());
    workers.for_each(chunks.into_par_iter(), |(journeys, steering, bodies, notes)| {
        for (block, ((journey_block, steering), body)) in
            journeys.blocks.iter_mut().zip(steering.blocks).zip(bodies).enumerate()
        {
            if journey_block.mode.as_array().iter().all(|&mode| mode < mode::FOLLOW) {
                continue;
            }
            let (due, inside) =
                dispatch!(workers.level, simd => watch(simd, journey_block, steering, body, dt));
            for lane in set_lanes(due | inside) {
                let mut journey = Journey::get(journey_block, lane);
                let mut row = Steering::get(steering, lane);
                let number = (journeys.first_row + block * LANES + lane) as u32;
                journey.review(
                    &mut row,
                    &Body::get(body, lane),
                    inside >> lane & 1 == 1,
                    world,
                    |note| notes.push((number, note)),
                );
                journey.set(journey_block, lane);
                row.set(steering, lane);
            }
        }
    });
}

/// Runs the countdowns. Returns the lanes that are due, and those inside their areas.
#[inline(always)]
fn watch<S: Simd>(
    simd: S,
    journey: &mut JourneyBlock,
    steering: &SteeringBlock,
    body: &BodyBlock,
    dt: f32,
) -> (u64, u64) {
    let zero = Floats::splat(simd, 0.0);
    let kind = journey.mode.load(simd);
    let countdown = (journey.countdown.load(simd) - dt).at_least(zero.constant(-1.0));
    // An idle journey must stay as it is, since it may not be stored at all.
    Stencil::new(kind.simd_ge(mode::FOLLOW)).store(&mut journey.countdown, countdown);
    let started = steering.delay.load(simd).simd_le(dt);
    let position = body.position.load(simd);
    let velocity = body.velocity.load(simd);
    let floor = journey.floor.load(simd);
    let on_floor =
        floor.simd_eq(ANY_FLOOR) | (floor - position[1]).abs().simd_lt(crate::level::BODY_HEIGHT);
    let mut inside = started & kind.simd_gt(mode::FOLLOW) & kind.simd_lt(mode::PARK) & on_floor;
    for (axis, world) in [(0, 0), (1, 2)] {
        // An area that is thinner than a step is thickened, or it could be stepped over.
        let min = journey.area[0][axis].load(simd);
        let max = journey.area[1][axis].load(simd);
        let slack = ((velocity[world].abs() * dt - (max - min)) * 0.5).at_least(zero);
        inside &= position[world].simd_ge(min - slack) & position[world].simd_le(max + slack);
    }
    (
        (started & kind.simd_ge(mode::FOLLOW) & countdown.simd_le(zero)).to_bitmask(),
        inside.to_bitmask(),
    )
}
