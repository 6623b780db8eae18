//! Side columns: a few entries for each row of a table, stored only once some row has one.

use rayon::prelude::*;
use teem_simd::LANES;

use super::{CHUNK_BLOCKS, CHUNK_ROWS, Chunk, Row};
use crate::error::{Error, require};
use crate::limits::SLOTS;
use crate::{Column, Numbered, Saved, Sheet, Sink};

/// The same number of entries for every row. Each eight rows have that many blocks in a row.
#[derive(Clone)]
pub struct Stacks<T: Row> {
    blocks: Vec<T::Block>,
    depth: usize,
    rows: usize,
}

impl<T: Row> Default for Stacks<T> {
    fn default() -> Self {
        Self { blocks: Vec::new(), depth: 0, rows: 0 }
    }
}

/// Changes one lane of each of at most [`SLOTS`] blocks.
pub fn edit_lane<T: Row + Default, R>(
    blocks: &mut [T::Block],
    lane: usize,
    change: impl FnOnce(&mut [T]) -> R,
) -> R {
    let mut entries = [T::default(); SLOTS];
    for (entry, block) in entries.iter_mut().zip(&*blocks) {
        *entry = T::get(block, lane);
    }
    let result = change(&mut entries[..blocks.len()]);
    for (entry, block) in entries.iter().zip(blocks) {
        entry.set(block, lane);
    }
    result
}

impl<T: Row + Default> Stacks<T> {
    /// Entries per row.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Gives every row at least this many entries.
    pub fn deepen(&mut self, depth: usize) {
        if depth <= self.depth {
            return;
        }
        let groups = self.rows.div_ceil(LANES);
        let mut blocks = vec![T::default().splat(); groups * depth];
        for group in 0..groups {
            blocks[group * depth..][..self.depth].copy_from_slice(self.blocks_of(group * LANES));
        }
        self.blocks = blocks;
        self.depth = depth;
    }

    fn entry(&self, row: usize, slot: usize) -> T {
        T::get(&self.blocks[row / LANES * self.depth + slot], row % LANES)
    }

    fn set_entry(&mut self, row: usize, slot: usize, entry: T) {
        entry.set(&mut self.blocks[row / LANES * self.depth + slot], row % LANES);
    }

    /// The blocks that hold a row's entries.
    #[inline(always)]
    pub fn blocks_of(&self, row: usize) -> &[T::Block] {
        &self.blocks[row / LANES * self.depth..][..self.depth]
    }

    /// A row's entries.
    #[inline(always)]
    pub fn get(&self, row: usize) -> impl Iterator<Item = T> {
        self.blocks_of(row).iter().map(
            #[inline(always)]
            move |block| T::get(block, row % LANES),
        )
    }

    /// Changes a row's entries.
    pub fn edit<R>(&mut self, row: usize, change: impl FnOnce(&mut [T]) -> R) -> R {
        edit_lane(&mut self.blocks[row / LANES * self.depth..][..self.depth], row % LANES, change)
    }

    /// The blocks of a task's worth of rows at a time.
    pub fn chunks(&self) -> rayon::slice::Chunks<'_, T::Block> {
        self.blocks.par_chunks(CHUNK_BLOCKS * self.depth.max(1))
    }

    /// The same, to change.
    pub fn chunks_mut(&mut self) -> impl IndexedParallelIterator<Item = Chunk<'_, T::Block>> {
        let rows = self.rows;
        self.blocks
            .par_chunks_mut(CHUNK_BLOCKS * self.depth.max(1))
            .enumerate()
            .map(move |(index, blocks)| Chunk::new(index * CHUNK_ROWS, rows, blocks))
    }

    /// Changes restored rows to suit this world. `fit` tells whether the entries of each make sense.
    pub fn fit(&mut self, what: &str, mut fit: impl FnMut(&mut [T]) -> bool) -> Result<(), Error> {
        require(self.depth == 0 || (0..self.rows).all(|row| self.edit(row, &mut fit)), what)
    }
}

impl<T: Row + Default> Column for Stacks<T> {
    fn make_room(&mut self, _: usize, more: usize) {
        self.blocks.reserve((self.rows + more).div_ceil(LANES) * self.depth - self.blocks.len());
    }

    fn grow(&mut self, rows: usize) {
        self.rows = rows;
        self.blocks.resize(rows.div_ceil(LANES) * self.depth, T::default().splat());
    }

    fn remove(&mut self, row: usize, _: usize) {
        self.rows -= 1;
        for slot in 0..self.depth {
            self.set_entry(row, slot, self.entry(self.rows, slot));
            self.set_entry(self.rows, slot, T::default());
        }
        self.blocks.truncate(self.rows.div_ceil(LANES) * self.depth);
    }

    fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
        for pair in pairs {
            let [first, second] = pair.map(|row| row as usize);
            for slot in 0..self.depth {
                let entry = self.entry(first, slot);
                self.set_entry(first, slot, self.entry(second, slot));
                self.set_entry(second, slot, entry);
            }
        }
    }
}

impl<T: Row + Default> Saved for Stacks<T> {
    fn write(&self, name: &str, sink: &mut Sink) {
        for slot in 0..self.depth {
            sink.put(&format!("{name}.{slot}"), (0..self.rows).map(|row| self.entry(row, slot)));
        }
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        let mut slots = Numbered::<Vec<T>>::default();
        slots.read(name, sheet)?;
        self.deepen(slots.len());
        self.grow(sheet.rows);
        for (slot, entries) in slots.iter().enumerate() {
            for (row, &entry) in entries.iter().enumerate() {
                self.set_entry(row, slot, entry);
            }
        }
        Ok(())
    }
}
