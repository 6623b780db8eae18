//! Rows stored as blocks of eight, field by field.

use rayon::prelude::*;
use teem_simd::LANES;
use wide::{f32x8, u32x8};

use crate::error::{Error, require};
use crate::{Column, Fields, MarkedChunk, Marks, Reader, Saved, Sheet, Sink};

/// Blocks that one task steps: enough to outweigh the cost of handing it to a thread.
pub const CHUNK_BLOCKS: usize = 256;
/// Rows that one task steps.
pub const CHUNK_ROWS: usize = CHUNK_BLOCKS * LANES;

/// Collects the state hash.
pub type Digest = xxhash_rust::xxh3::Xxh3Default;

/// A value that is stored eight to a block.
pub trait Row: Fields + Send + Sync {
    /// Eight of them.
    type Block: Copy + Send + Sync;
    /// A block with this value in every lane.
    fn splat(self) -> Self::Block;
    /// Reads one lane.
    fn get(block: &Self::Block, lane: usize) -> Self;
    /// Writes one lane.
    fn set(self, block: &mut Self::Block, lane: usize);
}

macro_rules! number {
    ($number:ty, $block:ty) => {
        impl Row for $number {
            type Block = $block;

            fn splat(self) -> $block {
                <$block>::splat(self)
            }

            #[inline(always)]
            fn get(block: &$block, lane: usize) -> Self {
                block.as_array()[lane]
            }

            #[inline(always)]
            fn set(self, block: &mut $block, lane: usize) {
                block.as_mut_array()[lane] = self;
            }
        }
    };
}
number!(f32, f32x8);
number!(u32, u32x8);

impl<T: Row, const N: usize> Row for [T; N] {
    type Block = [T::Block; N];

    fn splat(self) -> Self::Block {
        self.map(T::splat)
    }

    #[inline(always)]
    fn get(block: &Self::Block, lane: usize) -> Self {
        // `from_fn` is not always inlined, and then fields that nobody reads are still fetched.
        let mut values = [T::get(&block[0], lane); N];
        for index in 1..N {
            values[index] = T::get(&block[index], lane);
        }
        values
    }

    #[inline(always)]
    fn set(self, block: &mut Self::Block, lane: usize) {
        for index in 0..N {
            self[index].set(&mut block[index], lane);
        }
    }
}

/// A field that is kept in one piece per character, because it is read one character at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Whole<T>(pub T);

impl<T: Fields> Fields for Whole<T> {
    fn name(path: &str, names: &mut Vec<String>) {
        T::name(path, names);
    }

    fn write(&self, word: &mut impl FnMut(u32)) {
        self.0.write(word);
    }

    fn read(word: &mut impl FnMut() -> u32) -> Self {
        Self(T::read(word))
    }

    fn is_sound(&self) -> bool {
        self.0.is_sound()
    }
}

impl<T: Fields + Send + Sync> Row for Whole<T> {
    type Block = [T; LANES];

    fn splat(self) -> Self::Block {
        [self.0; LANES]
    }

    #[inline(always)]
    fn get(block: &Self::Block, lane: usize) -> Self {
        Self(block[lane])
    }

    #[inline(always)]
    fn set(self, block: &mut Self::Block, lane: usize) {
        block[lane] = self.0;
    }
}

/// Declares a row, and the block that holds eight of it. The default row fills spare lanes, so
/// it must be harmless to step.
#[macro_export]
macro_rules! row {
    (
        $(#[$meta:meta])*
        $name:ident in $block:ident {
            $($(#[$field_meta:meta])* $field:ident: $type:ty $(= $default:expr)?,)*
        }
    ) => {
        $crate::record! {
            $(#[$meta])*
            $name { $($(#[$field_meta])* $field: $type $(= $default)?,)* }
        }

        #[doc = concat!("Eight of [`", stringify!($name), "`], field by field.")]
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        pub struct $block {
            $($(#[$field_meta])* pub $field: <$type as $crate::Row>::Block,)*
        }

        impl $crate::Row for $name {
            type Block = $block;

            fn splat(self) -> $block {
                $block { $($field: $crate::Row::splat(self.$field),)* }
            }

            #[inline(always)]
            fn get(block: &$block, lane: usize) -> Self {
                Self { $($field: $crate::Row::get(&block.$field, lane),)* }
            }

            #[inline(always)]
            fn set(self, block: &mut $block, lane: usize) {
                $($crate::Row::set(self.$field, &mut block.$field, lane);)*
            }
        }
    };
}

/// The blocks that one task steps.
pub struct Chunk<'a, B> {
    /// The table row in the first lane.
    pub first_row: usize,
    /// How many lanes hold characters.
    pub rows: usize,
    /// The blocks.
    pub blocks: &'a mut [B],
}

impl<'a, B> Chunk<'a, B> {
    /// The one that starts at `first_row`, in a table of `rows` rows.
    pub(super) fn new(first_row: usize, rows: usize, blocks: &'a mut [B]) -> Self {
        Self { first_row, rows: (rows - first_row).min(CHUNK_ROWS), blocks }
    }
}

/// Dense rows of one subject.
#[derive(Clone)]
pub struct Columns<T: Row> {
    blocks: Vec<T::Block>,
    /// One for each block. Every way of writing a block sets its marks, but for [`Self::marked_chunks`].
    marks: Vec<Marks>,
    rows: usize,
}

impl<T: Row> Default for Columns<T> {
    fn default() -> Self {
        Self { blocks: Vec::new(), marks: Vec::new(), rows: 0 }
    }
}

impl<T: Row + Default> Columns<T> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Adds a row at the end.
    pub fn push(&mut self, value: T) {
        if self.rows.is_multiple_of(LANES) {
            self.blocks.push(T::default().splat());
            self.marks.push(Marks::WRITTEN);
        }
        self.set(self.rows, value);
        self.rows += 1;
    }

    /// Reads a row.
    #[inline(always)]
    pub fn get(&self, row: usize) -> T {
        T::get(&self.blocks[row / LANES], row % LANES)
    }

    /// Writes a row.
    #[inline(always)]
    pub fn set(&mut self, row: usize, value: T) {
        let (block, lane) = self.lane_mut(row);
        value.set(block, lane);
    }

    /// Changes a row in place.
    #[inline(always)]
    pub fn edit<R>(&mut self, row: usize, change: impl FnOnce(&mut T) -> R) -> R {
        let mut value = self.get(row);
        let result = change(&mut value);
        self.set(row, value);
        result
    }

    /// Every row, in order.
    pub fn iter(&self) -> impl Iterator<Item = T> {
        (0..self.rows).map(|row| self.get(row))
    }

    /// The block that holds a row.
    #[inline(always)]
    pub fn block_of(&self, row: usize) -> &T::Block {
        &self.blocks[row / LANES]
    }

    /// The block and the lane of a row, to change a few of its fields.
    #[inline(always)]
    pub fn lane_mut(&mut self, row: usize) -> (&mut T::Block, usize) {
        self.marks[row / LANES] = Marks::WRITTEN;
        (&mut self.blocks[row / LANES], row % LANES)
    }

    /// Every block.
    #[inline]
    pub fn blocks(&self) -> &[T::Block] {
        &self.blocks
    }

    /// Every block, to change.
    #[inline(always)]
    pub fn blocks_mut(&mut self) -> &mut [T::Block] {
        self.marks.fill(Marks::WRITTEN);
        &mut self.blocks
    }

    /// The blocks, a task's worth at a time.
    pub fn chunks(&self) -> rayon::slice::Chunks<'_, T::Block> {
        self.blocks.par_chunks(CHUNK_BLOCKS)
    }

    /// The blocks, a task's worth at a time, to change.
    pub fn chunks_mut(&mut self) -> impl IndexedParallelIterator<Item = Chunk<'_, T::Block>> {
        let rows = self.rows;
        self.blocks_mut()
            .par_chunks_mut(CHUNK_BLOCKS)
            .enumerate()
            .map(move |(index, blocks)| Chunk::new(index * CHUNK_ROWS, rows, blocks))
    }

    /// The same, for a pass that marks the blocks that it writes.
    pub fn marked_chunks(
        &mut self,
    ) -> impl IndexedParallelIterator<Item = MarkedChunk<'_, T::Block>> {
        let rows = self.rows;
        let chunks =
            self.blocks.par_chunks_mut(CHUNK_BLOCKS).zip(self.marks.par_chunks_mut(CHUNK_BLOCKS));
        chunks.enumerate().map(move |(index, (blocks, marks))| {
            let Chunk { first_row, rows, blocks } = Chunk::new(index * CHUNK_ROWS, rows, blocks);
            MarkedChunk { first_row, rows, blocks, marks }
        })
    }

    /// The marks of each block.
    #[inline(always)]
    pub fn marks(&self) -> &[Marks] {
        &self.marks
    }

    /// Notes that a reader has seen every block as it is.
    pub fn mark_as_read(&mut self, reader: Reader) {
        for marks in &mut self.marks {
            marks.set_for(reader, false);
        }
    }

    /// Changes restored rows to suit this world. `fit` tells whether each makes sense.
    pub fn fit(&mut self, what: &str, mut fit: impl FnMut(&mut T) -> bool) -> Result<(), Error> {
        require((0..self.rows).all(|row| self.edit(row, &mut fit)), what)
    }
}

impl<T: Row + Default> FromIterator<T> for Columns<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        let mut columns = Self::default();
        for row in rows {
            columns.push(row);
        }
        columns
    }
}

impl<T: Row + Default> Column for Columns<T> {
    fn make_room(&mut self, _: usize, more: usize) {
        let more = (self.rows + more).div_ceil(LANES) - self.blocks.len();
        teem_simd::reserve_large(&mut self.blocks, more);
        self.marks.reserve(more);
    }

    fn grow(&mut self, rows: usize) {
        self.blocks.resize(rows.div_ceil(LANES), T::default().splat());
        if rows != self.rows {
            self.marks.truncate(self.rows / LANES);
        }
        self.marks.resize(self.blocks.len(), Marks::WRITTEN);
        self.rows = rows;
    }

    fn remove(&mut self, row: usize, _: usize) {
        self.rows -= 1;
        self.set(row, self.get(self.rows));
        self.set(self.rows, T::default());
        self.blocks.truncate(self.rows.div_ceil(LANES));
        self.marks.truncate(self.blocks.len());
        // The last tile has lost a row.
        if let Some(marks) = self.marks.last_mut() {
            *marks = Marks::WRITTEN;
        }
    }

    fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
        for &[first, second] in pairs {
            let value = self.get(first as usize);
            self.set(first as usize, self.get(second as usize));
            self.set(second as usize, value);
        }
    }
}

impl<T: Row + Default> Saved for Columns<T> {
    fn write(&self, name: &str, sink: &mut Sink) {
        sink.put(name, self.iter());
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        *self = sheet.get(name)?;
        Ok(())
    }
}
