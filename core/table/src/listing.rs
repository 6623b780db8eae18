//! The order in which users see a table's rows. Rows are moved about to keep them in an order of place, which must not show.

use crate::error::require;
use crate::{Column, Error, Saved, Sheet, Sink};

/// Each row's *rank*: its place in lists. Removing a row gives its rank to the one who is last. Nothing is stored while each
/// row's rank is its own number.
#[derive(Default)]
pub struct Listing {
    /// By row.
    ranks: Vec<u32>,
    /// By rank.
    rows: Vec<u32>,
    count: usize,
}

impl Listing {
    /// The rank of each row, or none if they are the rows' own numbers.
    #[inline]
    pub fn ranks(&self) -> &[u32] {
        &self.ranks
    }

    /// The rows, by rank.
    pub fn rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.count).map(|rank| self.rows.get(rank).map_or(rank, |&row| row as usize))
    }

    /// Starts storing ranks, so that moving rows need not.
    pub fn store(&mut self) {
        for list in [&mut self.ranks, &mut self.rows] {
            teem_simd::reserve_large(list, self.count - list.len());
            list.extend(list.len() as u32..self.count as u32);
        }
    }

    /// Gives a row a rank. Whoever had that must be given another.
    pub fn set(&mut self, row: usize, rank: usize) {
        self.ranks[row] = rank as u32;
        self.rows[rank] = row as u32;
    }
}

impl Column for Listing {
    fn make_room(&mut self, _: usize, _: usize) {}

    fn grow(&mut self, rows: usize) {
        self.count = rows;
        if !self.ranks.is_empty() {
            self.store();
        }
    }

    fn remove(&mut self, row: usize, last: usize) {
        self.count = last;
        if self.ranks.is_empty() {
            return;
        }
        self.set(self.rows[last] as usize, self.ranks[row] as usize);
        if row != last {
            self.set(row, self.ranks[last] as usize);
        }
        self.ranks.pop();
        self.rows.pop();
    }

    fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
        self.store();
        for [first, second] in pairs.iter().map(|pair| pair.map(|row| row as usize)) {
            let rank = self.ranks[first] as usize;
            self.set(first, self.ranks[second] as usize);
            self.set(second, rank);
        }
    }
}

impl Saved for Listing {
    fn write(&self, name: &str, sink: &mut Sink) {
        if self.ranks.iter().zip(0..).any(|(&rank, row)| rank != row) {
            sink.put(name, self.ranks.iter().copied());
        }
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        if !sheet.has(name) {
            return Ok(());
        }
        self.ranks = sheet.get(name)?;
        self.rows = vec![u32::MAX; self.ranks.len()];
        for (&rank, row) in self.ranks.iter().zip(0..) {
            if let Some(own) = self.rows.get_mut(rank as usize) {
                *own = row;
            }
        }
        require(!self.rows.contains(&u32::MAX), "the order of a table")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn moving_rows_never_shows_in_the_list() {
        let mut listing = Listing::default();
        let mut rows: Vec<u32> = Vec::new();
        let mut list = Vec::new();
        let mut random = Random(1);
        for name in 0..3000 {
            let [row, other] = [0; 2].map(|_| random.below(rows.len().max(1)));
            match random.below(4) {
                0 if rows.len() > 1 => {
                    listing.remove(row, rows.len() - 1);
                    let gone = rows.swap_remove(row);
                    list.swap_remove(list.iter().position(|&own| own == gone).unwrap());
                }
                1 if name > 100 => {
                    listing.swap_rows(&[[row as u32, other as u32]]);
                    rows.swap(row, other);
                }
                _ => {
                    rows.push(name);
                    list.push(name);
                    listing.grow(rows.len());
                }
            }
            assert!(listing.rows().map(|row| rows[row]).eq(list.iter().copied()));
        }
    }
}
