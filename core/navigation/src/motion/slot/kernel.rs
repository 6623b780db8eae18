//! Keeping slots, across lanes.

use teem_simd::maths::Real;
use teem_simd::{
    Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdFloat, SimdInt, SimdMask, Stencil,
    Words, set_lanes, transpose,
};
use teem_table::body::BodyBlock;

use super::reference::{DRILLED, IN_SLOT, SHUFFLING, STILL, capped, pull};
use super::{Slot, flag};
use crate::avoid::Intent;
use crate::motion::{SteeringBlock, aim};

/// Eight slots, field by field.
#[inline(always)]
fn fields<S: Simd>(simd: S, slots: &[Slot; LANES]) -> [Floats<S>; 8] {
    let mut rows = [Floats::splat(simd, 0.0); LANES];
    for lane in 0..LANES {
        rows[lane] = Floats::load_array_ref(simd, bytemuck::cast_ref(&slots[lane]));
    }
    transpose(simd, rows)
}

#[inline(always)]
fn has<S: Simd>(flags: Words<S>, bit: u32) -> Mask<S> {
    (flags & bit).simd_ne(0)
}

/// Whether any of a block has a slot.
#[inline(always)]
pub fn has_any(slots: &[Slot; LANES]) -> bool {
    all_flags(slots) != 0
}

/// Whether any of a block is to face its slot's heading.
#[inline(always)]
pub fn any_faces(slots: &[Slot; LANES]) -> bool {
    all_flags(slots) & flag::FACES != 0
}

#[inline(always)]
fn all_flags(slots: &[Slot; LANES]) -> u32 {
    slots.iter().fold(0, |flags, slot| flags | slot.flags)
}

/// As [`keep`](super::reference::keep), for a block.
#[inline(always)]
pub fn keep<S: Simd>(
    simd: S,
    slots: &mut [Slot; LANES],
    steering: &mut SteeringBlock,
    body: &BodyBlock,
    joins: Mask<S>,
    intents: &mut [Intent; LANES],
    dt: f32,
) {
    let zero = Floats::splat(simd, 0.0);
    let [x, z, velocity_x, velocity_z, _, slot_speed, _, flags] = fields(simd, slots);
    let flags = flags.to_bits();
    let own_speed =
        steering.speed.load(simd) * steering.pace.load(simd) * steering.footing.load(simd);
    let top_speed = slot_speed.at_least(own_speed);
    let offset = [x - body.position[0].load(simd), z - body.position[2].load(simd)];
    let waits = has(flags, flag::WAITS).select(zero.constant(1.0), zero);
    let (pulled, distance) = pull(offset, [velocity_x, velocity_z], top_speed, waits, dt);

    let is_free = has(flags, flag::KEEPS)
        & !steering.delay.load(simd).simd_gt(zero)
        & !own_speed.simd_eq(zero);
    let keeps = is_free & !joins;
    let mut wanted = pulled;
    if !keeps.all_true() {
        let own = Intent::wanted_velocities(simd, intents);
        let led = capped(own, slot_speed);
        for axis in 0..2 {
            let own = has(flags, flag::LEADS).select(led[axis], own[axis]);
            let hurried = is_free.select(own * (top_speed / own_speed), own);
            wanted[axis] = keeps.select(pulled[axis], hurried);
        }
    }

    let is_in = distance.simd_lt(IN_SLOT);
    let drill = (has(flags, flag::IS_DRILLED) & is_in).select(zero.constant(DRILLED), zero);
    let order: Floats<S> = (flags >> flag::ORDER_SHIFT).cast_signed().to_float();
    let stencil = Stencil::new(keeps);
    stencil.store(&mut steering.aim[0], x);
    stencil.store(&mut steering.aim[1], z);
    stencil.store(&mut steering.run_out, zero);
    stencil.store(&mut steering.rest, order + drill);
    let kind = keeps.select(Words::splat(simd, aim::POINT), steering.aim_kind.load(simd));
    steering.aim_kind.store(kind);

    let stands = (velocity_x * velocity_x + velocity_z * velocity_z).simd_lt(STILL * STILL);
    let faces = stands & distance.simd_lt(SHUFFLING) | has(flags, flag::HOLDS_FACING) & is_in;
    for lane in 0..LANES {
        intents[lane].wanted = [wanted[0][lane], wanted[1][lane]];
    }
    for lane in set_lanes((keeps & faces).to_bitmask()) {
        slots[lane].flags |= flag::FACES;
    }
}

/// As [`face`](super::reference::face), for a block.
#[inline(always)]
pub fn face<S: Simd>(simd: S, slots: &mut [Slot; LANES], body: &mut BodyBlock) -> Mask<S> {
    let [_, _, _, _, heading, _, _, flags] = fields(simd, slots);
    let faces = has(flags.to_bits(), flag::FACES);
    Stencil::new(faces).store(&mut body.heading, heading);
    *slots = [Slot::default(); LANES];
    faces
}
