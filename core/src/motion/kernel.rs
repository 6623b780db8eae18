//! Steering across lanes.

use rayon::prelude::*;
use teem_simd::maths::{Real, atan2};
use teem_simd::{
    Column, Floats, LANES, Select, Simd, SimdBase, SimdMask, Stencil, dispatch, set_lanes,
};

use super::reference::{approach, integrate};
use super::{REACH, SLOWEST_HEADING, Steering, SteeringBlock, mode};
use crate::body::{Body, BodyBlock};
use crate::table::{Columns, Outbox};
use crate::workers::Workers;

/// Moves everyone for `dt` seconds, and reports the rows that are at their targets.
pub fn update(
    workers: &Workers,
    steering: &mut Columns<Steering>,
    bodies: &mut Columns<Body>,
    dt: f32,
    arrivals: &mut Outbox<u32>,
) {
    let chunks = (steering.chunks_mut(), bodies.chunks_mut(), arrivals.lists());
    workers.for_each(chunks.into_par_iter(), |(steering, bodies, arrivals)| {
        dispatch!(workers.level, simd => {
            for (index, (block, body)) in steering.blocks.iter_mut().zip(bodies.blocks).enumerate() {
                for lane in set_lanes(update_block(simd, block, body, dt)) {
                    arrivals.push((steering.first_row + index * LANES + lane) as u32);
                }
            }
        });
    });
}

#[inline(always)]
fn update_block<S: Simd>(
    simd: S,
    steering: &mut SteeringBlock,
    body: &mut BodyBlock,
    dt: f32,
) -> u64 {
    let position = [body.position[0].load(simd), body.position[2].load(simd)];
    let target = [steering.target[0].load(simd), steering.target[1].load(simd)];
    let speed = steering.speed.load(simd) * steering.pace.load(simd);
    let offset = [target[0] - position[0], target[1] - position[1]];
    let distance = (offset[0] * offset[0] + offset[1] * offset[1]).root();
    let (kind, share) = (steering.mode.load(simd), approach(speed, distance, dt));
    let (stands, heads) = (kind.simd_eq(mode::STAND), kind.simd_eq(mode::DIRECTION));
    for (axis, world) in [(0, 0), (1, 2)] {
        let wanted = heads.select(target[axis] * speed, offset[axis] * share);
        let wanted = stands.select(Floats::splat(simd, 0.0), wanted);
        let (velocity, carry) = (body.velocity[world].load(simd), steering.carry[axis].load(simd));
        let [position, velocity, carry] = integrate(position[axis], velocity, carry, wanted, dt);
        body.position[world].store(position);
        body.velocity[world].store(velocity);
        steering.carry[axis].store(carry);
    }
    let [x, _, z] = body.velocity.load(simd);
    let moving = (x * x + z * z).simd_gt(SLOWEST_HEADING * SLOWEST_HEADING);
    Stencil::new(moving).store(&mut body.heading, atan2(x, z));
    (!(stands | heads) & distance.simd_le(REACH)).to_bitmask()
}
