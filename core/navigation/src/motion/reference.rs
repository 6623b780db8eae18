//! What steering does, one character at a time.

use teem_simd::maths::{Real, atan2};
use teem_table::body::Body;
use teem_table::limits;

use super::{Steering, aim};
use crate::avoid::{Agent, IDLE_RANK, IMMOVABLE, Intent, Outcome};

/// Seconds over which a character slows for the end of its way.
pub(super) const BRAKING: f32 = 0.6;
/// Seconds over which the stall and the course are smoothed.
pub(super) const STALL_TIME: f32 = 0.5;
pub(super) const COURSE_TIME: f32 = 0.15;
/// How much the wanted velocity counts in the heading, so that being jostled turns nobody round.
pub(super) const PURPOSE: f32 = 0.35;
/// Metres per second below which the heading stays as it is.
pub(super) const SLOWEST_HEADING: f32 = 0.15;
/// Metres. Gives those who keep a direction a rank behind anyone with an end in sight.
pub(super) const ENDLESS: f32 = 30_000.0;

/// What one character wants, and what others see of it.
pub fn intend(steering: &Steering, body: &Body, dt: f32) -> (Agent, Intent) {
    let position = [body.position[0], body.position[2]];
    let speed = if steering.delay > 0.0 { 0.0 } else { steering.free_speed() };
    let offset = [0, 1].map(|axis| steering.aim[axis] - position[axis]);
    let distance = (offset[0] * offset[0] + offset[1] * offset[1]).sqrt();
    let (wanted, rank) = match steering.aim_kind {
        _ if speed == 0.0 => ([0.0; 2], IDLE_RANK),
        aim::NOTHING => ([0.0; 2], IDLE_RANK),
        aim::DIRECTION => (
            steering.aim.map(|part| part * speed),
            ENDLESS - (position[0] * steering.aim[0] + position[1] * steering.aim[1]),
        ),
        _ => (
            offset.map(|part| part * approach(speed, distance, steering.run_out, dt)),
            distance + steering.rest,
        ),
    };
    let velocity = [body.velocity[0], body.velocity[2]];
    let stands_ground = steering.delay > 0.0 || steering.pace == 0.0;
    let agent = Agent {
        position,
        velocity,
        radius: body.radius,
        priority: if stands_ground {
            IMMOVABLE
        } else {
            steering.priority.max(steering.claimed_priority)
        },
        rank,
        stall: steering.stall,
    };
    (agent, Intent { wanted, height: body.position[1], surface: steering.surface })
}

/// Moves one character on by `dt` seconds at the velocity that it has.
pub fn glide(steering: &mut Steering, body: &mut Body, dt: f32) {
    steering.delay = (steering.delay - dt).at_least(0.0);
    for (axis, world) in [(0, 0), (1, 2)] {
        [body.position[world], body.velocity[world], steering.carry[axis]] =
            travel(body.position[world], body.velocity[world], steering.carry[axis], dt);
        steering.course[axis] =
            smooth(steering.course[axis], body.velocity[world], COURSE_TIME, dt);
    }
}

/// Moves one character on the ground plane for `dt` seconds.
pub fn integrate(
    steering: &mut Steering,
    body: &mut Body,
    intent: &Intent,
    outcome: &Outcome,
    dt: f32,
) {
    [body.velocity[0], body.velocity[2]] = outcome.velocity;
    glide(steering, body, dt);
    steering.stall = smooth(steering.stall, outcome.hindrance, STALL_TIME, dt);
    let [x, z] = [0, 1].map(|axis| steering.course[axis] + intent.wanted[axis] * PURPOSE);
    if x * x + z * z > SLOWEST_HEADING * SLOWEST_HEADING {
        body.heading = atan2(x, z);
    }
}

/// The hindrance that changes a `stall` in one step of `dt` seconds as much as this one would in all the `steps` that it
/// stands for.
#[inline]
pub(crate) fn for_steps(hindrance: f32, stall: f32, dt: f32, steps: u8) -> f32 {
    /// A smaller change is left as it is, so that a stall can still end exactly.
    const SLIGHT: f32 = 1e-3;
    let gain = f32::from(steps) * (STALL_TIME + dt) / (STALL_TIME + dt * f32::from(steps));
    if (hindrance - stall).abs() < SLIGHT { hindrance } else { stall + (hindrance - stall) * gain }
}

/// The share of the offset to the aim to cover each second: at full speed, then braking.
#[inline(always)]
pub(super) fn approach<R: Real>(speed: R, distance: R, run_out: R, dt: f32) -> R {
    let braked = ((distance + run_out) * (1.0 / (BRAKING + dt))).within(speed.constant(0.0), speed);
    braked / distance.at_least(speed.constant(1e-3))
}

/// Eases a value towards `wanted` over `time` seconds.
#[inline(always)]
pub(super) fn smooth<R: Real>(value: R, wanted: R, time: f32, dt: f32) -> R {
    ease(value, wanted, time / (time + dt))
}

/// Takes a value towards `wanted`, so that the share `kept` of the difference is left.
#[inline(always)]
pub(crate) fn ease<R: Real>(value: R, wanted: R, kept: f32) -> R {
    let lag = (value - wanted) * kept;
    // The lag would otherwise never end, and decay through the denormals, which are slow.
    lag.magnitude().if_below(lag.constant(1e-4), wanted, wanted + lag)
}

/// A coordinate after a step, the velocity along it, and what its rounding left over. A step that would go
/// beyond the limit of distance is not taken.
#[inline(always)]
pub(super) fn travel<R: Real>(position: R, velocity: R, carry: R, dt: f32) -> [R; 3] {
    let travel = velocity * dt + carry;
    let moved = position + travel;
    // One who is restored beyond the limit can still walk back.
    let limit = position.magnitude().at_least(position.constant(limits::EXTENT));
    let zero = position.constant(0.0);
    [
        limit.if_below(moved.magnitude(), position, moved),
        limit.if_below(moved.magnitude(), zero, velocity),
        limit.if_below(moved.magnitude(), zero, travel - (moved - position)),
    ]
}
