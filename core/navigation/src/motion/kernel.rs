//! Steering across lanes.

use rayon::prelude::*;
use teem_simd::maths::{Real, atan2};
use teem_simd::{
    Column, Floats, LANES, Select, Simd, SimdBase, SimdFloat, Stencil, dispatch, prefetch_later,
    scatter_rows, transpose,
};
use teem_table::body::{Body, BodyBlock};
use teem_table::workers::Workers;
use teem_table::{CHUNK_ROWS, Columns, Row};

use super::reference::{
    COURSE_TIME, ENDLESS, PURPOSE, SLOWEST_HEADING, STALL_TIME, approach, smooth, travel,
};
use super::{Steering, SteeringBlock, aim};
use crate::avoid::{Agent, IDLE_RANK, IMMOVABLE, Intent};

/// Writes an agent and an intent for every lane. Without `steering`, the bodies are moved from outside.
pub fn intend(
    workers: &Workers,
    steering: Option<&Columns<Steering>>,
    bodies: &Columns<Body>,
    dt: f32,
    agents: &mut [Agent],
    intents: &mut [Intent],
) {
    let immovable = Steering { priority: IMMOVABLE, ..Steering::default() }.splat();
    let chunks =
        (bodies.chunks(), agents.par_chunks_mut(CHUNK_ROWS), intents.par_chunks_mut(CHUNK_ROWS));
    workers.for_each(chunks.into_par_iter().enumerate(), |(chunk, (bodies, agents, intents))| {
        let blocks = bodies.iter().zip(agents.as_chunks_mut().0).zip(intents.as_chunks_mut().0).enumerate();
        dispatch!(workers.level, simd => for (block, ((body, agents), intents)) in blocks {
            let steering = steering.map_or(&immovable, |steering| steering.block_of(chunk * CHUNK_ROWS + block * LANES));
            prefetch_later(steering);
            prefetch_later(body);
            intend_block(simd, steering, body, dt, agents, intents);
        });
    });
}

#[inline(always)]
fn intend_block<S: Simd>(
    simd: S,
    steering: &SteeringBlock,
    body: &BodyBlock,
    dt: f32,
    agents: &mut [Agent; LANES],
    intents: &mut [Intent; LANES],
) {
    let zero = Floats::splat(simd, 0.0);
    let [x, height, z] = body.position.load(simd);
    let [velocity_x, _, velocity_z] = body.velocity.load(simd);
    let aim = [steering.aim[0].load(simd), steering.aim[1].load(simd)];
    let kind = steering.aim_kind.load(simd);
    let speed = steering.speed.load(simd) * steering.pace.load(simd) * steering.footing.load(simd);
    let idle =
        kind.simd_eq(aim::NOTHING) | steering.delay.load(simd).simd_gt(zero) | speed.simd_eq(zero);
    let heads = kind.simd_eq(aim::DIRECTION);
    let offset = [aim[0] - x, aim[1] - z];
    let distance = (offset[0] * offset[0] + offset[1] * offset[1]).root();
    let share = approach(speed, distance, steering.run_out.load(simd), dt);
    let mut wanted = [zero; 2];
    for axis in 0..2 {
        wanted[axis] = idle.select(zero, heads.select(aim[axis] * speed, offset[axis] * share));
    }
    let rank = heads.select(
        zero.constant(ENDLESS) - (x * aim[0] + z * aim[1]),
        distance + steering.rest.load(simd),
    );
    let rank = idle.select(zero.constant(IDLE_RANK), rank);
    let stands_ground =
        steering.delay.load(simd).simd_gt(zero) | steering.pace.load(simd).simd_eq(zero);
    let fields = [
        x,
        z,
        velocity_x,
        velocity_z,
        body.radius.load(simd),
        stands_ground.select(zero.constant(IMMOVABLE), steering.priority.load(simd)),
        rank,
        steering.stall.load(simd),
    ];
    let rows = transpose(simd, fields);
    for lane in 0..LANES {
        rows[lane].store_array(bytemuck::cast_mut(&mut agents[lane]));
    }
    *intents = bytemuck::cast(scatter_rows(
        simd,
        [wanted[0], wanted[1], height, Floats::from_bits(steering.surface.load(simd))],
    ));
}

/// Moves everyone on the ground plane for `dt` seconds, by the [outcomes](Agent::outcome) in `agents`.
pub fn integrate(
    workers: &Workers,
    steering: &mut Columns<Steering>,
    bodies: &mut Columns<Body>,
    agents: &[Agent],
    intents: &[Intent],
    dt: f32,
) {
    workers.for_each(steering.chunks_mut().zip(bodies.chunks_mut()), |(steering, bodies)| {
        let inputs = agents[steering.first_row..].as_chunks::<LANES>().0.iter().zip(intents[steering.first_row..].as_chunks::<LANES>().0);
        dispatch!(workers.level, simd => for ((steering, body), (agents, intents)) in steering.blocks.iter_mut().zip(bodies.blocks).zip(inputs) {
            prefetch_later(steering);
            prefetch_later(body);
            let [velocity_x, velocity_z, hindrance] = Agent::outcomes(simd, agents);
            let [wanted_x, wanted_z] = Intent::wanted_velocities(simd, intents);
            integrate_block(simd, steering, body, [velocity_x, velocity_z, hindrance, wanted_x, wanted_z], dt);
        });
    });
}

/// `fields` are the chosen velocity, the hindrance and the wanted velocity.
#[inline(always)]
fn integrate_block<S: Simd>(
    simd: S,
    steering: &mut SteeringBlock,
    body: &mut BodyBlock,
    fields: [Floats<S>; 5],
    dt: f32,
) {
    let mut facing = [Floats::splat(simd, 0.0); 2];
    steering.delay.store((steering.delay.load(simd) - dt).at_least(facing[0]));
    steering.stall.store(smooth(steering.stall.load(simd), fields[2], STALL_TIME, dt));
    for (axis, world) in [(0, 0), (1, 2)] {
        let [position, velocity, carry] = travel(
            body.position[world].load(simd),
            fields[axis],
            steering.carry[axis].load(simd),
            dt,
        );
        let course = smooth(steering.course[axis].load(simd), velocity, COURSE_TIME, dt);
        body.position[world].store(position);
        body.velocity[world].store(velocity);
        steering.carry[axis].store(carry);
        steering.course[axis].store(course);
        facing[axis] = course + fields[3 + axis] * PURPOSE;
    }
    let [x, z] = facing;
    Stencil::new((x * x + z * z).simd_gt(SLOWEST_HEADING * SLOWEST_HEADING))
        .store(&mut body.heading, atan2(x, z));
}
