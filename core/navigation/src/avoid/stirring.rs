//! Who may be asleep.
//!
//! An agent is *at rest* if it neither moves nor wants to, and is not held up. It *stirs* if it is not at rest, has just come to
//! rest, or has changed in any other way. One at rest with nobody stirring near it sleeps: a step would leave it just as it
//! is, so it is not stepped. Sleep therefore changes no result, and is no part of the state.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use teem_simd::{LANES, Lanes, SimdMask, set_lanes};

/// A bit for each lane that is at rest.
#[inline(always)]
pub fn is_at_rest<F: Lanes>(velocity: [F; 2], wanted: [F; 2], stall: F) -> u64 {
    let sum =
        velocity[0].abs() + velocity[1].abs() + wanted[0].abs() + wanted[1].abs() + stall.abs();
    sum.simd_eq(0.0).to_bitmask()
}

/// A bit for each agent of a block.
#[derive(Default)]
pub struct StirringBlock {
    /// Those who have stirred since avoidance last looked.
    stirred: AtomicU8,
    /// Those who will stir in the next step too.
    moving: AtomicU8,
}

impl StirringBlock {
    /// Those who stir.
    #[inline(always)]
    pub fn lanes(&self) -> u8 {
        self.stirred.load(Ordering::Relaxed)
    }

    /// Notes who is not at rest now, and who else has changed.
    #[inline(always)]
    pub fn note(&mut self, moving: u8, changed: u8) {
        *self.moving.get_mut() = moving;
        *self.stirred.get_mut() |= moving | changed;
    }

    /// Has these lanes stir in this step and the next.
    #[inline(always)]
    pub fn rouse(&self, lanes: u8) {
        if lanes & !self.moving.load(Ordering::Relaxed) != 0 {
            self.moving.fetch_or(lanes, Ordering::Relaxed);
            self.stirred.fetch_or(lanes, Ordering::Relaxed);
        }
    }
}

/// Who stirs, by number.
#[derive(Default)]
pub struct Stirring(Vec<StirringBlock>);

impl Stirring {
    /// Fits it to a number of agents. Those who are new stir.
    pub fn resize(&mut self, count: usize) {
        let stirs = || StirringBlock { stirred: u8::MAX.into(), moving: 0.into() };
        self.0.resize_with(count.div_ceil(LANES), stirs);
    }

    /// Has these agents stir. They start a block.
    pub fn stir(&mut self, numbers: Range<usize>) {
        for block in &mut self.0[numbers.start / LANES..numbers.end.div_ceil(LANES)] {
            *block.stirred.get_mut() = u8::MAX;
        }
    }

    /// Has one stir in this step and the next. Whatever writes an agent or its intent after they were worked out must call it.
    #[inline]
    pub fn rouse(&self, number: usize) {
        self.0[number / LANES].rouse(1 << (number % LANES));
    }

    /// Ends a step in which avoidance has looked.
    pub fn settle(&mut self) {
        for block in &mut self.0 {
            *block.stirred.get_mut() = *block.moving.get_mut();
        }
    }

    /// The blocks from a number on.
    #[inline]
    pub fn blocks_from(&self, first: usize) -> &[StirringBlock] {
        &self.0[first / LANES..]
    }

    /// The same, to change.
    pub fn blocks_mut_from(&mut self, first: usize) -> &mut [StirringBlock] {
        &mut self.0[first / LANES..]
    }

    /// How many stir.
    pub fn count(&mut self) -> usize {
        self.0.iter_mut().map(|block| block.stirred.get_mut().count_ones() as usize).sum()
    }

    /// Whether anyone stirs in the blocks of these numbers.
    #[inline]
    pub(super) fn any_of(&self, numbers: Range<usize>) -> bool {
        let blocks = &self.0[numbers.start / LANES..numbers.end.div_ceil(LANES)];
        blocks.iter().any(|block| block.lanes() != 0)
    }

    /// The numbers of those who stir, in the blocks of these numbers.
    #[inline]
    pub fn among(&self, numbers: Range<usize>) -> impl Iterator<Item = usize> {
        let blocks = numbers.start / LANES..numbers.end.div_ceil(LANES);
        blocks.flat_map(move |block| {
            let lanes = set_lanes(self.0[block].lanes().into());
            lanes.map(move |lane| block * LANES + lane).filter(move |&number| number < numbers.end)
        })
    }
}
