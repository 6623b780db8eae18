//! Places the models of a block at once.

use teem_animation::action::flag;
use teem_animation::pose::Instance;
use teem_simd::maths::{half_sin_cos, wrap_angle};
use teem_simd::{Column, Floats, LANES, Simd, SimdBase, SimdMask, set_lanes, transpose};

use crate::table::Table;

/// Whether a block's models stand upright, where their bodies are.
#[inline(always)]
pub(super) fn are_upright<S: Simd>(simd: S, table: &Table, row: usize) -> bool {
    let Some(manners) = &table.animation.manners else { return true };
    let manner = manners.block_of(row);
    let pitch = manner.tilt[0].load(simd);
    let roll = manner.tilt[1].load(simd);
    let is_with_body = (manner.flags.load(simd) & (flag::DECOUPLED | flag::LOOSE)).simd_eq(0);
    (is_with_body & pitch.simd_eq(0.0) & roll.simd_eq(0.0)).all_true()
}

/// Places some lanes of such a block, which starts at the row `first`.
#[inline(always)]
pub(super) fn place_lanes<S: Simd>(
    simd: S,
    table: &Table,
    (first, lanes): (usize, u64),
    instances: &mut [Instance],
) {
    let body = table.bodies.block_of(first);
    let zero = Floats::splat(simd, 0.0);
    let mut yaw = table.animation.matchers.block_of(first).yaw.load(simd);
    if let Some(manners) = &table.animation.manners {
        yaw = wrap_angle(yaw + manners.block_of(first).twist.load(simd));
    }
    let (sine, cosine) = half_sin_cos(yaw);
    let [x, y, z] = body.position.load(simd);
    let places = transpose(simd, [x, y, z, body.scale.load(simd), zero, sine, zero, cosine]);
    for (lane, instance) in set_lanes(lanes).zip(instances) {
        let row = first + lane;
        let [x, y, z, scale, rotation @ ..] = places[lane % LANES].to_array();
        let position = [x, y, z];
        let variation = table.variations[row];
        *instance = Instance { position, scale, rotation, variation, ..Instance::default() }
            .with_look(table.looks.get(row));
    }
}
