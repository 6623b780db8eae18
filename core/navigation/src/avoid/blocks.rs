//! Cuts the sorted crowd into blocks, and finds where the neighbours of each can be.

use std::ops::Range;

use teem_simd::{LANES, Lanes, SimdBase, SimdMask};

use super::Index;
use super::grid::{FINENESS, cell_of};

/// The most strip heights that the agents of one block span, or it would meet too many candidates.
const WIDEST_BLOCK: u32 = 10;
/// The most candidates from one strip.
pub(super) const WINDOW: usize = 1024;
/// Candidates are taken so many at a time.
pub(super) const BATCH: usize = 8;
/// Leaves a window room to grow to whole batches.
const DEEPEST: u32 = (WINDOW - 4 * BATCH) as u32;
/// Places up to which cursors walk to the start of a run. Further than that, they search.
const SHORT_SKIP: usize = 256;

/// Agents that are next to each other in a strip, one for each lane.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub agents: Range<u32>,
    /// Those who may be their neighbours, in the strip before, their own and the next. Each is whole batches, and may
    /// reach into the index's padding. No two overlap.
    pub windows: [Range<u32>; 3],
}

impl Block {
    /// A bit for each lane that has an agent.
    #[inline(always)]
    pub fn lanes(&self) -> u64 {
        (1 << self.agents.len()) - 1
    }
}

/// The blocks of runs of an index's places. An agent has the same neighbours whichever block it is in.
pub(super) struct Blocks<'a> {
    keys: &'a [u64],
    places: Range<usize>,
    /// The difference between a cell and the one beside it in the next strip.
    strip: u32,
    /// The two ends of each window. Each only ever moves forwards, and by about a block.
    cursors: [[usize; 2]; 3],
}

impl<'a> Blocks<'a> {
    /// With no run yet.
    #[inline(always)]
    pub fn new(index: &'a Index) -> Self {
        Self { keys: &index.keys, places: 0..0, strip: index.grid.cell(1, 0), cursors: [[0; 2]; 3] }
    }

    /// Starts on a run of places, which comes after any earlier one.
    pub fn start(&mut self, places: Range<usize>) {
        if places.start > self.places.end + SHORT_SKIP {
            let first = cell_of(self.keys[places.start]) - self.strip - FINENESS as u32;
            for (row, cursors) in (0..).zip(&mut self.cursors) {
                let bound = first + row * self.strip;
                *cursors = [self.keys.partition_point(|&key| cell_of(key) < bound); 2];
            }
        }
        self.places = places;
    }

    /// Moves a cursor on to the first agent whose cell is at least `bound`.
    #[inline(always)]
    fn advance<F: Lanes>(simd: F::Simd, keys: &[u64], cursor: &mut usize, bound: u32) -> u32 {
        /// The lanes that hold the high halves of keys.
        const CELLS: u64 = 0x5555_5555_5555_5555 << cfg!(target_endian = "little") as u32;
        while let Some(ahead) = keys[*cursor..].get(..2 * F::LEN) {
            let words = bytemuck::cast_slice::<_, u32>(ahead);
            let mut before = 0;
            for part in 0..4 {
                let words = F::Bits::from_slice(simd, &words[part * F::LEN..][..F::LEN]);
                before |= words.simd_lt(bound).to_bitmask() << (F::LEN * part);
            }
            let count = (before & CELLS).count_ones() as usize;
            *cursor += count;
            if count < ahead.len() {
                return *cursor as u32;
            }
        }
        *cursor += keys[*cursor..].iter().filter(|&&key| cell_of(key) < bound).count();
        *cursor as u32
    }

    /// Who may be near to those in the cells of a strip from `first` to `last`.
    #[inline(always)]
    fn windows<F: Lanes>(&mut self, simd: F::Simd, first: u32, last: u32) -> [Range<u32>; 3] {
        let reach = FINENESS as u32;
        let mut windows = [0..0, 0..0, 0..0];
        for row in 0..3 {
            let shift = |cell: u32| cell - self.strip + row as u32 * self.strip;
            let [low, high] = &mut self.cursors[row];
            windows[row] = Self::advance::<F>(simd, self.keys, low, shift(first) - reach)
                ..Self::advance::<F>(simd, self.keys, high, shift(last) + reach + 1);
        }
        windows
    }

    /// The next block, where the crowd is a heap too deep to search. It keeps to those who are nearest in order. So that
    /// those are the same at any width, it has one cell, and stays within an eight of places.
    #[cold]
    fn next_in_heap(&mut self) -> (usize, [Range<u32>; 3]) {
        let start = self.places.start;
        let own = cell_of(self.keys[start]);
        let eight = start - start % LANES;
        let near = &self.keys[start..self.places.end.min(eight + LANES)];
        let windows = std::array::from_fn(|row| {
            let middle = own - self.strip + row as u32 * self.strip;
            let bounds = [middle - FINENESS as u32, middle + FINENESS as u32 + 1];
            self.cursors[row] =
                bounds.map(|bound| self.keys.partition_point(|&key| cell_of(key) < bound));
            let [low, high] = self.cursors[row].map(|place| place as u32);
            let low = (eight as u32)
                .saturating_sub(DEEPEST / 2)
                .min(high.saturating_sub(DEEPEST))
                .max(low);
            low..high.min(low + DEEPEST)
        });
        (start + near.partition_point(|&key| cell_of(key) == own), windows)
    }

    #[inline(always)]
    pub fn next<F: Lanes>(&mut self, simd: F::Simd) -> Option<Block> {
        let start = self.places.start;
        let near = &self.keys[start..self.places.end.min(start + F::LEN)];
        let first = cell_of(*near.first()?);
        let limit = (first + WIDEST_BLOCK * FINENESS as u32).min(first | (self.strip - 1));
        let mut end = if cell_of(near[near.len() - 1]) <= limit {
            start + near.len()
        } else {
            start + near.partition_point(|&key| cell_of(key) <= limit)
        };
        let mut windows = self.windows::<F>(simd, first, cell_of(self.keys[end - 1]));
        if windows.iter().any(|window| window.end - window.start > DEEPEST) {
            (end, windows) = self.next_in_heap();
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
