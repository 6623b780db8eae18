//! A step of those who are far from every focus and wait for their turn. They keep their velocities.

use teem_simd::maths::Real;
use teem_simd::{Column, Floats, LANES, Mask, Select, Simd, SimdBase, prefetch};
use teem_table::body::BodyBlock;

use super::SteeringBlock;
use super::reference::{COURSE_TIME, smooth, travel};
use crate::avoid::Agent;

/// Blocks by which fetching runs ahead.
const AHEAD: usize = 12;

/// As [`glide`](super::reference::glide). Those who are not `present` stop.
#[inline(always)]
pub(super) fn glide<S: Simd>(
    simd: S,
    steering: &mut SteeringBlock,
    body: &mut BodyBlock,
    present: Mask<S>,
    dt: f32,
) {
    let zero = Floats::splat(simd, 0.0);
    for line in 0..3 {
        prefetch(&body.position, AHEAD * size_of::<BodyBlock>() + line * teem_simd::CACHE_LINE);
    }
    for field in [&steering.delay, &steering.course[0], &steering.carry[0], &steering.carry[1]] {
        prefetch(std::slice::from_ref(field), AHEAD * size_of::<SteeringBlock>());
    }
    let [x, _, z] = body.velocity.load(simd);
    move_on(simd, steering, body, [present.select(x, zero), present.select(z, zero)], dt);
}

/// The part of a step that everyone takes, at these velocities. Returns the courses.
#[inline(always)]
pub(super) fn move_on<S: Simd>(
    simd: S,
    steering: &mut SteeringBlock,
    body: &mut BodyBlock,
    velocity: [Floats<S>; 2],
    dt: f32,
) -> [Floats<S>; 2] {
    let mut courses = [Floats::splat(simd, 0.0); 2];
    steering.delay.store((steering.delay.load(simd) - dt).at_least(Floats::splat(simd, 0.0)));
    for (axis, world) in [(0, 0), (1, 2)] {
        let [position, velocity, carry] = travel(
            body.position[world].load(simd),
            velocity[axis],
            steering.carry[axis].load(simd),
            dt,
        );
        courses[axis] = smooth(steering.course[axis].load(simd), velocity, COURSE_TIME, dt);
        body.position[world].store(position);
        body.velocity[world].store(velocity);
        steering.carry[axis].store(carry);
        steering.course[axis].store(courses[axis]);
    }
    courses
}

/// Notes where a block starts its step, which is all that following the ground reads of its agents.
#[inline(always)]
pub(super) fn note_start(body: &BodyBlock, agents: &mut [Agent; LANES]) {
    for (lane, agent) in agents.iter_mut().enumerate() {
        agent.position = [body.position[0].as_array()[lane], body.position[2].as_array()[lane]];
    }
}
