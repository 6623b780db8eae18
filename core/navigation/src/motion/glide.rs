//! A step of those who are far from every focus and wait for their turn. They keep their velocities, and nothing else of
//! theirs is read.

use teem_simd::maths::Real;
use teem_simd::{Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdMask, prefetch};
use teem_table::body::BodyBlock;

use super::SteeringBlock;
use super::reference::travel;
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
    for field in [&steering.delay, &steering.carry[0], &steering.carry[1]] {
        prefetch(std::slice::from_ref(field), AHEAD * size_of::<SteeringBlock>());
    }
    let delay = steering.delay.load(simd);
    if delay.simd_gt(zero).any_true() {
        steering.delay.store((delay - dt).at_least(zero));
    }
    for (axis, world) in [(0, 0), (1, 2)] {
        let velocity = present.select(body.velocity[world].load(simd), zero);
        let [position, velocity, carry] =
            travel(body.position[world].load(simd), velocity, steering.carry[axis].load(simd), dt);
        body.position[world].store(position);
        body.velocity[world].store(velocity);
        steering.carry[axis].store(carry);
    }
}

/// Notes where a block starts its step, which is all that following the ground reads of its agents.
#[inline(always)]
pub(super) fn note_start(body: &BodyBlock, agents: &mut [Agent; LANES]) {
    for (lane, agent) in agents.iter_mut().enumerate() {
        agent.position = [body.position[0].as_array()[lane], body.position[2].as_array()[lane]];
    }
}
