//! Cuts the sorted crowd into blocks, and finds where the neighbours of each can be.

use std::ops::Range;

use teem_simd::{LANES, Simd, SimdBase, SimdMask, Words};

use super::Index;
use super::grid::FINENESS;

/// The most strip heights that the agents of one block span, or it would meet too many candidates.
const WIDEST_BLOCK: u32 = 10;
/// The most candidates from one strip.
pub(super) const WINDOW: usize = 1024;
/// Candidates are taken so many at a time.
pub(super) const BATCH: usize = 8;
/// Leaves a window room to grow to whole batches.
const DEEPEST: u32 = (WINDOW - 4 * BATCH) as u32;

/// Up to eight agents that are next to each other in a strip.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub agents: Range<u32>,
    /// Those who may be their neighbours, in the strip before, their own and the next. Each is whole batches, and may
    /// reach into the index's padding. No two overlap.
    pub windows: [Range<u32>; 3],
}

/// The blocks of some places of an index.
pub(super) struct Blocks<'a> {
    keys: &'a [u64],
    places: Range<usize>,
    /// The difference between a cell and the one beside it in the next strip.
    strip: u32,
    /// The two ends of each window. Each only ever moves forwards, and by about a block.
    cursors: [[usize; 2]; 3],
}

#[inline(always)]
fn cell(key: u64) -> u32 {
    (key >> 32) as u32
}

impl<'a> Blocks<'a> {
    #[inline(always)]
    pub fn new(index: &'a Index, places: Range<usize>) -> Self {
        let keys = &index.keys[..];
        let strip = index.grid.cell(1, 0);
        let first = keys.get(places.start).map_or(0, |&key| cell(key) - strip - FINENESS as u32);
        let cursor = |row: u32| [keys.partition_point(|&key| cell(key) < first + row * strip); 2];
        Self { keys, places, strip, cursors: [0, 1, 2].map(cursor) }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.places.is_empty()
    }

    /// Moves a cursor on to the first agent whose cell is at least `bound`.
    #[inline(always)]
    fn advance<S: Simd>(simd: S, keys: &[u64], cursor: &mut usize, bound: u32) -> u32 {
        /// The lanes that hold the high halves of keys.
        const CELLS: u64 = if cfg!(target_endian = "little") { 0xAAAA_AAAA } else { 0x5555_5555 };
        while let Some(ahead) = keys[*cursor..].first_chunk::<16>() {
            let mut before = 0;
            for (part, words) in
                bytemuck::cast_ref::<_, [[u32; LANES]; 4]>(ahead).iter().enumerate()
            {
                before |= Words::load_array_ref(simd, words).simd_lt(bound).to_bitmask()
                    << (LANES * part);
            }
            *cursor += (before & CELLS).count_ones() as usize;
            if before & CELLS != CELLS {
                return *cursor as u32;
            }
        }
        *cursor += keys[*cursor..].iter().filter(|&&key| cell(key) < bound).count();
        *cursor as u32
    }

    #[inline(always)]
    pub fn next<S: Simd>(&mut self, simd: S) -> Option<Block> {
        let keys = self.keys;
        let strip = self.strip;
        let reach = FINENESS as u32;
        let start = self.places.start;
        let near = &keys[start..self.places.end.min(start + LANES)];
        let first = cell(*near.first()?);
        let limit = (first + WIDEST_BLOCK * reach).min(first | (strip - 1));
        let end = match cell(near[near.len() - 1]) <= limit {
            true => start + near.len(),
            false => start + near.partition_point(|&key| cell(key) <= limit),
        };
        let mut windows = [0..0, 0..0, 0..0];
        for row in 0..3 {
            let [first, last] =
                [first, cell(keys[end - 1])].map(|cell| cell - strip + row as u32 * strip);
            let low = Self::advance(simd, keys, &mut self.cursors[row][0], first - reach);
            let high = Self::advance(simd, keys, &mut self.cursors[row][1], last + reach + 1);
            // In a heap too deep to search, keep to those nearest in order.
            let low = (start as u32)
                .saturating_sub(DEEPEST / 2)
                .min(high.saturating_sub(DEEPEST))
                .max(low);
            windows[row] = low..high.min(low + DEEPEST);
        }
        let round = |window: &mut Range<u32>| {
            window.end = window.start + window.len().next_multiple_of(BATCH) as u32
        };
        let [before, own, after] = &mut windows;
        round(before);
        if before.end > own.start {
            before.end -= BATCH as u32;
            own.start = before.end;
        }
        round(own);
        after.start = after.start.max(own.end);
        round(after);
        self.places.start = end;
        Some(Block { agents: start as u32..end as u32, windows })
    }
}
