//! What steering does, one character at a time.

use teem_simd::maths::{Real, atan2};

use super::{REACH, RESPONSE, SLOWEST_HEADING, Steering, mode};
use crate::body::Body;

/// Moves one character for `dt` seconds. Returns whether it is at its target.
pub fn update(steering: &mut Steering, body: &mut Body, dt: f32) -> bool {
    let position = [body.position[0], body.position[2]];
    let speed = steering.speed * steering.pace;
    let offset = [0, 1].map(|axis| steering.target[axis] - position[axis]);
    let distance = (offset[0] * offset[0] + offset[1] * offset[1]).sqrt();
    let wanted = match steering.mode {
        mode::STAND => [0.0; 2],
        mode::DIRECTION => steering.target.map(|part| part * speed),
        _ => offset.map(|part| part * approach(speed, distance, dt)),
    };
    for (axis, world) in [(0, 0), (1, 2)] {
        let moved =
            integrate(position[axis], body.velocity[world], steering.carry[axis], wanted[axis], dt);
        [body.position[world], body.velocity[world], steering.carry[axis]] = moved;
    }
    let [x, _, z] = body.velocity;
    if x * x + z * z > SLOWEST_HEADING * SLOWEST_HEADING {
        body.heading = atan2(x, z);
    }
    steering.mode > mode::DIRECTION && distance <= REACH
}

/// The share of the offset to a target to cover each second: at full speed, then braking.
#[inline(always)]
pub(super) fn approach<R: Real>(speed: R, distance: R, dt: f32) -> R {
    (speed / distance.at_least(speed.constant(1e-6))).at_most(speed.constant(0.5 / (RESPONSE + dt)))
}

/// Eases a velocity towards `wanted` along one axis, and returns position, velocity and carry.
#[inline(always)]
pub(super) fn integrate<R: Real>(position: R, velocity: R, carry: R, wanted: R, dt: f32) -> [R; 3] {
    let lag = (velocity - wanted) * (RESPONSE / (RESPONSE + dt));
    // The lag would otherwise decay through the denormals, which are slow.
    let velocity = lag.magnitude().if_below(lag.constant(1e-4), wanted, wanted + lag);
    let travel = velocity * dt + carry;
    let moved = position + travel;
    [moved, velocity, travel - (moved - position)]
}
