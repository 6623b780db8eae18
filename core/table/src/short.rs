//! Columns for what many crowds never use.

use super::{Columns, Digest, Row};

/// Rows that are stored only up to the last that has ever differed from the default. Room is reserved for the rest,
/// but memory that is never touched costs nothing.
#[derive(Clone)]
pub struct Short<T: Row> {
    /// The rows after these have the default.
    pub stored: Columns<T>,
    rows: usize,
}

impl<T: Row> Default for Short<T> {
    fn default() -> Self {
        Self { stored: Columns::default(), rows: 0 }
    }
}

impl<T: Row + Default + PartialEq> Short<T> {
    /// Makes room for `more` rows.
    pub fn reserve(&mut self, more: usize) {
        self.stored.reserve(self.rows + more - self.stored.rows());
    }

    /// Adds a row at the end.
    pub fn push(&mut self, value: T) {
        self.rows += 1;
        self.set(self.rows - 1, value);
    }

    /// Removes a row by moving the last one into its place.
    pub fn swap_remove(&mut self, row: usize) {
        match self.stored.rows() == self.rows {
            true => self.stored.swap_remove(row),
            false => self.set(row, T::default()),
        }
        self.rows -= 1;
    }

    /// Reads a row.
    #[inline(always)]
    pub fn get(&self, row: usize) -> T {
        if row < self.stored.rows() { self.stored.get(row) } else { T::default() }
    }

    fn set(&mut self, row: usize, value: T) {
        if row < self.stored.rows() {
            self.stored.set(row, value);
        } else if value != T::default() {
            (self.stored.rows()..row).for_each(|_| self.stored.push(T::default()));
            self.stored.push(value);
        }
    }

    /// Changes a row in place.
    #[inline]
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

    /// Adds every row to a hash, stored or not.
    pub fn digest(&self, digest: &mut Digest) {
        self.iter().for_each(|row| row.digest(digest));
    }
}

impl<T: Row + Default + PartialEq> FromIterator<T> for Short<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        let mut short = Self::default();
        rows.into_iter().for_each(|row| short.push(row));
        short.reserve(0);
        short
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn it_reads_as_a_whole_column_and_stores_no_more_than_it_must() {
        let (mut short, mut whole, mut random) = (Short::<u32>::default(), Vec::new(), Random(1));
        whole.resize(50, 0);
        whole.iter().for_each(|&value| short.push(value));
        assert_eq!(short.stored.rows(), 0);
        for _ in 0..2000 {
            let (row, value) =
                (random.below(whole.len()), u32::from(random.below(9) == 0) * random.word());
            match random.below(3) {
                0 => {
                    short.edit(row, |old| *old = value);
                    whole[row] = value;
                }
                1 if whole.len() > 1 => {
                    short.swap_remove(row);
                    whole.swap_remove(row);
                }
                _ => {
                    short.push(value);
                    whole.push(value);
                }
            }
            assert!(short.iter().eq(whole.iter().copied()));
        }
    }
}
