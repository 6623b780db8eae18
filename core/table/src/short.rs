//! Columns for what many crowds never use.

use crate::{Column, Columns, Error, Row, Saved, Sheet, Sink};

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
    /// Reads a row.
    #[inline(always)]
    pub fn get(&self, row: usize) -> T {
        if row < self.stored.rows() { self.stored.get(row) } else { T::default() }
    }

    /// Writes a row.
    pub fn set(&mut self, row: usize, value: T) {
        if row < self.stored.rows() {
            self.stored.set(row, value);
        } else if value != T::default() {
            self.stored.grow(row);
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
}

impl<T: Row + Default + PartialEq> Column for Short<T> {
    fn make_room(&mut self, _: usize, more: usize) {
        self.stored.make_room(0, self.rows + more - self.stored.rows());
    }

    fn grow(&mut self, rows: usize) {
        self.rows = rows;
    }

    fn remove(&mut self, row: usize, _: usize) {
        self.rows -= 1;
        if self.stored.rows() > self.rows {
            self.stored.remove(row, self.rows)
        } else {
            self.set(row, T::default())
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

impl<T: Row + Default + PartialEq> Saved for Short<T> {
    fn write(&self, name: &str, sink: &mut Sink) {
        sink.put(name, self.iter());
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        self.rows = sheet.rows;
        for (row, value) in sheet.get::<T, Vec<T>>(name)?.into_iter().enumerate() {
            self.set(row, value);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn a_short_column_reads_as_a_whole_one_and_stores_no_more_than_it_must() {
        let mut short = Short::<u32>::default();
        let mut whole = Vec::new();
        let mut random = Random(1);
        whole.resize(50, 0);
        short.grow(50);
        assert_eq!(short.stored.rows(), 0);
        for _ in 0..2000 {
            let row = random.below(whole.len());
            let value = u32::from(random.below(9) == 0) * random.word();
            match random.below(3) {
                0 => {
                    short.edit(row, |old| *old = value);
                    whole[row] = value;
                }
                1 if whole.len() > 1 => {
                    short.remove(row, whole.len() - 1);
                    whole.swap_remove(row);
                }
                _ => {
                    short.grow(whole.len() + 1);
                    short.set(whole.len(), value);
                    whole.push(value);
                }
            }
            assert!(short.iter().eq(whole.iter().copied()));
        }
    }
}
