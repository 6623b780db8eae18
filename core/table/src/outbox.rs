//! What kernels report, gathered in row order whichever thread ran them.

use rayon::prelude::*;

use super::{CHUNK_ROWS, Column, LARGE};

/// One list per chunk.
pub struct Outbox<T> {
    lists: Vec<Vec<T>>,
    /// The reports from each row that it keeps room for, as its table grows.
    per_row: usize,
}

impl<T> Default for Outbox<T> {
    fn default() -> Self {
        Self::with_room(0)
    }
}

impl<T> Outbox<T> {
    /// One that keeps room for this many reports from each row.
    pub fn with_room(per_row: usize) -> Self {
        Self { lists: Vec::new(), per_row }
    }
}

impl<T: Send> Column for Outbox<T> {
    fn make_room(&mut self, _: usize, _: usize) {}

    fn grow(&mut self, rows: usize) {
        self.fit(rows, self.per_row);
    }

    fn remove(&mut self, _: usize, _: usize) {}

    fn swap_rows(&mut self, _: &[[u32; 2]]) {}
}

impl<T: Send> Outbox<T> {
    /// Makes room for `per_row` reports from each of `rows` rows, so that a tick need not.
    pub fn fit(&mut self, rows: usize, per_row: usize) {
        self.per_row = per_row;
        let chunks = rows.div_ceil(CHUNK_ROWS).max(self.lists.len());
        self.lists.resize_with(chunks, Vec::new);
        for (index, list) in self.lists.iter_mut().enumerate() {
            let room = rows.saturating_sub(index * CHUNK_ROWS).min(CHUNK_ROWS) * per_row;
            teem_simd::reserve_untouched(list, room.saturating_sub(list.len()));
        }
    }

    /// The lists, to go beside a table's chunks.
    pub fn lists(&mut self) -> rayon::slice::IterMut<'_, Vec<T>> {
        self.lists.par_iter_mut()
    }

    /// The lists, one after another.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Vec<T>> {
        self.lists.iter_mut()
    }

    /// The lists, as a slice.
    pub fn as_slice(&mut self) -> &mut [Vec<T>] {
        &mut self.lists
    }

    /// The list of the chunk that holds `row`.
    pub fn list_of(&mut self, row: usize) -> &mut Vec<T> {
        &mut self.lists[row / CHUNK_ROWS]
    }

    /// Takes every report.
    pub fn drain(&mut self) -> impl Iterator<Item = T>
    where
        T: Copy,
    {
        self.take().flat_map(|taken| (0..taken.list.len()).map(move |index| taken.get(index)))
    }

    /// Drops every report.
    pub fn clear(&mut self) {
        self.take().for_each(drop);
    }

    /// The lists, each of which is emptied when it is dropped. A large table hands back what a burst has touched.
    fn take(&mut self) -> impl Iterator<Item = Taken<'_, T>> {
        let is_large = self.lists.len() * CHUNK_ROWS >= LARGE;
        let is_burst = move |list: &Vec<T>| is_large && list.len() >= CHUNK_ROWS / 2;
        self.lists.iter_mut().map(move |list| Taken { is_burst: is_burst(list), list })
    }
}

/// A list that is emptied once it has been read.
struct Taken<'a, T> {
    list: &'a mut Vec<T>,
    is_burst: bool,
}

impl<T: Copy> Taken<'_, T> {
    fn get(&self, index: usize) -> T {
        self.list[index]
    }
}

impl<T> Drop for Taken<'_, T> {
    fn drop(&mut self) {
        self.list.clear();
        if self.is_burst {
            teem_simd::release_spare(self.list);
        }
    }
}
