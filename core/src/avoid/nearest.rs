//! Each lane's nearest neighbours, by a chain of minima and maxima with no branches.

use teem_simd::maths::Real;
use teem_simd::{Floats, Select, Simd, SimdBase, SimdFloat, Words};

use super::NEIGHBOURS;
use super::index::{Block, Index, WINDOW};
use super::rules::{Fields, PLACE_BITS, separation};
use crate::level::BODY_HEIGHT;

/// The keys of each lane's neighbours, nearest first. A key is a separation with the candidate's
/// place in its low bits. A key of `limit` or more is no neighbour.
#[inline(always)]
pub(super) fn find<S: Simd, const FLOORS: bool>(
    simd: S,
    index: &Index,
    block: &Block,
    own: &Fields<Floats<S>>,
    heights: Floats<S>,
    limit: f32,
) -> [Floats<S>; NEIGHBOURS] {
    let none = Floats::splat(simd, limit);
    let mut best = [none; NEIGHBOURS];
    let lanes = Words::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7])
        + (block.agents.start - block.windows[1].start + WINDOW as u32);
    for (row, window) in block.windows.iter().enumerate() {
        let window = window.start as usize..window.end as usize;
        let mut place = Words::splat(simd, (row * WINDOW) as u32);
        #[expect(clippy::explicit_counter_loop, reason = "lanes make no range")]
        for (agent, intent) in index.agents[window.clone()].iter().zip(&index.intents[window]) {
            let offset = [own.position[0] - agent.position[0], own.position[1] - agent.position[1]];
            let mut key = Floats::from_bits(
                separation(offset, own.radius + agent.radius).to_bits() & !PLACE_BITS | place,
            );
            if row == 1 {
                key = place.simd_eq(lanes).select(none, key);
            }
            if FLOORS {
                key = (heights - intent.height).abs().simd_lt(BODY_HEIGHT).select(key, none);
            }
            // From the far end, each slot depends only on the old values, so nothing waits.
            for slot in (1..NEIGHBOURS).rev() {
                best[slot] = best[slot].at_most(best[slot - 1].at_least(key));
            }
            best[0] = best[0].at_most(key);
            place += 1;
        }
    }
    best
}

/// The places in the index that keys stand for.
#[inline(always)]
pub(super) fn places<S: Simd>(simd: S, block: &Block, keys: Floats<S>) -> Words<S> {
    let candidate = keys.to_bits() & PLACE_BITS;
    let [before, own, after] =
        [0, 1, 2].map(|row| block.windows[row].start.wrapping_sub((row * WINDOW) as u32));
    let row = candidate >> WINDOW.ilog2();
    let start = row.simd_eq(1).select(Words::splat(simd, own), Words::splat(simd, after));
    candidate + row.simd_eq(0).select(Words::splat(simd, before), start)
}

/// The separation beyond which nobody is a neighbour, with clear low bits so that no key equals it by chance.
pub(super) fn limit(range: f32) -> f32 {
    f32::from_bits((range * range).to_bits() & !PLACE_BITS)
}
