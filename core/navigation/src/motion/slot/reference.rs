//! What keeping a slot does, one character at a time.

use teem_simd::maths::Real;
use teem_table::body::Body;

use super::{Slot, flag};
use crate::motion::{Steering, aim};

/// Seconds in which it means to make up its distance from its slot.
const CATCHING_UP: f32 = 0.55;
/// Metres from its slot that it does not trouble to make up.
const NEAR_ENOUGH: f32 = 0.02;
/// Metres within which it is in its slot: drilled, and facing its way. Within the second, it steps there without turning round.
pub(super) const IN_SLOT: f32 = 1.5;
pub(super) const SHUFFLING: f32 = 0.6;
/// Metres per second below which a slot stands.
pub(super) const STILL: f32 = 0.15;
/// Makes the rank of a drilled character negative.
pub(super) const DRILLED: f32 = -100_000.0;

/// What a slot asks of a character that is `offset` from it: a velocity, and the distance.
#[inline(always)]
pub(super) fn pull<R: Real>(
    offset: [R; 2],
    velocity: [R; 2],
    top_speed: R,
    waits: R,
    dt: f32,
) -> ([R; 2], R) {
    let zero = top_speed.constant(0.0);
    let tiny = top_speed.constant(1e-6);
    let distance = (offset[0] * offset[0] + offset[1] * offset[1]).root();
    let rate = (distance - NEAR_ENOUGH).at_least(zero) / distance.at_least(tiny)
        * (1.0 / (CATCHING_UP + dt));
    let [x, z] = [velocity[0] + offset[0] * rate, velocity[1] + offset[1] * rate];
    let square = velocity[0] * velocity[0] + velocity[1] * velocity[1];
    let backwards = ((x * velocity[0] + z * velocity[1]) / square.at_least(tiny)).at_most(zero);
    let backwards = square.if_below(zero.constant(STILL * STILL), zero, backwards * waits);
    (capped([x - velocity[0] * backwards, z - velocity[1] * backwards], top_speed), distance)
}

#[inline(always)]
pub(super) fn capped<R: Real>([x, z]: [R; 2], speed: R) -> [R; 2] {
    let length = (x * x + z * z).root().at_least(speed.constant(1e-6));
    let share = (speed / length).at_most(speed.constant(1.0));
    [x * share, z * share]
}

/// Turns what a character wants towards its slot. One who `joins` it has a way of its own there.
pub fn keep(
    slot: &mut Slot,
    steering: &mut Steering,
    body: &Body,
    joins: bool,
    wanted: &mut [f32; 2],
    dt: f32,
) {
    let has = |bit: u32| slot.flags & bit != 0;
    let own_speed = steering.free_speed();
    let top_speed = slot.top_speed.at_least(own_speed);
    let offset = [slot.point[0] - body.position[0], slot.point[1] - body.position[2]];
    let (pulled, distance) =
        pull(offset, slot.velocity, top_speed, f32::from(has(flag::WAITS)), dt);
    if has(flag::LEADS) {
        *wanted = capped(*wanted, slot.top_speed);
    }
    if !has(flag::KEEPS) || steering.delay > 0.0 || own_speed == 0.0 {
        return;
    }
    if joins {
        *wanted = wanted.map(|part| part * (top_speed / own_speed));
        return;
    }
    *wanted = pulled;
    let is_drilled = has(flag::IS_DRILLED) && distance < IN_SLOT;
    steering.aim_kind = aim::POINT;
    steering.aim = slot.point;
    steering.run_out = 0.0;
    steering.rest =
        (slot.flags >> flag::ORDER_SHIFT) as f32 + if is_drilled { DRILLED } else { 0.0 };
    let [x, z] = slot.velocity;
    let stands = x * x + z * z < STILL * STILL;
    if stands && distance < SHUFFLING || has(flag::HOLDS_FACING) && distance < IN_SLOT {
        slot.flags |= flag::FACES;
    }
}

/// Once it has moved: turns it, if its slot says so, and tells whether it does. The slot is then spent.
pub fn face(slot: &mut Slot, body: &mut Body) -> bool {
    let faces = slot.flags & flag::FACES != 0;
    if faces {
        body.heading = slot.heading;
    }
    *slot = Slot::default();
    faces
}
