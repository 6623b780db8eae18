//! Each lane's nearest neighbours, by networks of minima and maxima with no branches.

use arrayvec::ArrayVec;
use teem_simd::maths::Real;
use teem_simd::{Lanes, Select, SimdBase};

use super::blocks::{BATCH, Block, WINDOW};
use super::rules::{Fields, PLACE_BITS, dot, separation};
use super::{Index, NEIGHBOURS};
use crate::level::BODY_HEIGHT;

/// Each number from 0 on. Loading one into every lane takes no arithmetic, which is what the search is short of.
static CODES: [u32; 3 * WINDOW] = {
    let mut codes = [0; _];
    let mut code = 0;
    while code < codes.len() {
        codes[code] = code as u32;
        code += 1;
    }
    codes
};

/// Orders each pair of keys in turn.
macro_rules! network {
    ($keys:ident: $($low:literal $high:literal),*) => {
        $(($keys[$low], $keys[$high]) = $keys[$low].order($keys[$high]);)*
    };
}

/// Keeps the least of both, in order. It takes half the work of inserting them one by one.
#[inline(always)]
fn merge<F: Lanes>(best: &mut [F; NEIGHBOURS], mut keys: [F; BATCH]) {
    network!(keys: 0 2, 1 3, 0 1, 2 3, 1 2, 4 6, 5 7, 4 5, 6 7, 5 6);
    network!(keys: 0 4, 2 6, 2 4, 1 5, 3 7, 3 5, 1 2, 3 4, 5 6);
    // This leaves the least ten, rising and then falling, which a bitonic merge sorts.
    for index in 0..BATCH {
        let slot = NEIGHBOURS - 1 - index;
        best[slot] = best[slot].order(keys[index]).0;
    }
    network!(best: 0 8, 1 9, 2 6, 4 8, 2 4, 6 8, 3 7, 5 9, 3 5, 7 9, 0 1, 2 3, 4 5, 6 7, 8 9);
}

/// The keys of each lane's neighbours, nearest first. A key is a separation with the candidate's
/// place in its low bits. A key of `limit` or more is no neighbour. `PLAIN` is for an index with a plain radius.
#[inline(always)]
pub(super) fn find<F: Lanes, const PLAIN: bool>(
    simd: F::Simd,
    index: &Index,
    block: &Block,
    own: &Fields<F>,
    heights: F,
    limit: f32,
) -> [F; NEIGHBOURS] {
    let none = F::splat(simd, limit);
    let mut best = [none; NEIGHBOURS];
    let lanes = F::numbers(simd) + (block.agents.start - block.windows[1].start + WINDOW as u32);
    for (row, window) in block.windows.iter().enumerate() {
        let window = window.start as usize..window.end as usize;
        let codes = CODES[row * WINDOW..].as_chunks::<BATCH>().0;
        let batches = index.agents[window.clone()].as_chunks::<BATCH>().0.iter().zip(codes);
        for (batch, (agents, codes)) in batches.enumerate() {
            let mut keys = [none; BATCH];
            for ((key, agent), &code) in keys.iter_mut().zip(agents).zip(codes) {
                let offset =
                    [own.position[0] - agent.position[0], own.position[1] - agent.position[1]];
                let rank = if PLAIN {
                    dot(offset, offset)
                } else {
                    separation(offset, own.radius + agent.radius.at_most(index.widest))
                };
                *key = F::from_bits(rank.to_bits() & !PLACE_BITS | code);
            }
            if row == 1 {
                for (key, &code) in keys.iter_mut().zip(codes) {
                    *key = lanes.simd_eq(code).select(none, *key);
                }
            }
            if !PLAIN && index.has_floors {
                for (key, &height) in
                    keys.iter_mut().zip(&index.heights[window.start + batch * BATCH..][..BATCH])
                {
                    *key = (heights - height).abs().simd_lt(BODY_HEIGHT).select(*key, none);
                }
            }
            merge(&mut best, keys);
        }
    }
    best
}

/// The places of all who are in range of the agent at `place` and come after the key `last`, nearest first.
pub(super) fn beyond(
    index: &Index,
    block: &Block,
    place: u32,
    last: f32,
    limit: f32,
) -> impl Iterator<Item = u32> {
    let own = &index.agents[place as usize];
    let mut keys = ArrayVec::<u32, { 3 * WINDOW }>::new();
    for (row, window) in block.windows.iter().enumerate() {
        for (other, &code) in window.clone().zip(&CODES[row * WINDOW..]) {
            let agent = &index.agents[other as usize];
            let offset = [own.position[0] - agent.position[0], own.position[1] - agent.position[1]];
            let rank = match index.plain_radius {
                Some(_) => dot(offset, offset),
                None => separation(offset, own.radius + agent.radius.at_most(index.widest)),
            };
            let key = rank.to_bits() & !PLACE_BITS | code;
            let is_on_floor = || {
                !index.has_floors
                    || (index.heights[place as usize] - index.heights[other as usize]).abs()
                        < BODY_HEIGHT
            };
            if key > last.to_bits() && key < limit.to_bits() && other != place && is_on_floor() {
                keys.push(key);
            }
        }
    }
    keys.sort_unstable();
    keys.into_iter().map(|key| {
        let code = (key & PLACE_BITS) as usize;
        block.windows[code / WINDOW].start + (code % WINDOW) as u32
    })
}

/// The places in the index that keys stand for.
#[inline(always)]
pub(super) fn places<F: Lanes>(simd: F::Simd, block: &Block, keys: F) -> F::Bits {
    let candidate = keys.to_bits() & PLACE_BITS;
    let [before, own, after] =
        [0, 1, 2].map(|row| block.windows[row].start.wrapping_sub((row * WINDOW) as u32));
    let row = candidate >> WINDOW.ilog2();
    let start =
        F::select_bits(row.simd_eq(1), F::Bits::splat(simd, own), F::Bits::splat(simd, after));
    candidate + F::select_bits(row.simd_eq(0), F::Bits::splat(simd, before), start)
}

/// The separation beyond which nobody is a neighbour, with clear low bits so that no key equals it by chance.
pub(super) fn limit(index: &Index, range: f32) -> f32 {
    let radii = 2.0 * index.plain_radius.unwrap_or(0.0);
    f32::from_bits((range * range + radii * radii).to_bits() & !PLACE_BITS)
}
