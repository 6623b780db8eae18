//! Columns of whole values that few rows have.

use crate::{Column, Error, Fields, Saved, Sheet, Sink};

/// Values that are stored only up to the last row that has ever had one. The rest have the default.
#[derive(Default)]
pub struct Tail<T> {
    /// It may end short of the rows.
    pub stored: Vec<T>,
}

impl<T: Default> Tail<T> {
    /// A row's value, to change.
    pub fn get_mut(&mut self, row: usize) -> &mut T {
        if row >= self.stored.len() {
            self.stored.resize_with(row + 1, T::default);
        }
        &mut self.stored[row]
    }
}

impl<T: Copy + Default + PartialEq> Tail<T> {
    /// Reads a row.
    #[inline(always)]
    pub fn get(&self, row: usize) -> T {
        self.stored.get(row).copied().unwrap_or_default()
    }

    /// Writes a row.
    pub fn set(&mut self, row: usize, value: T) {
        if value != self.get(row) {
            *self.get_mut(row) = value;
        }
    }
}

impl<T: Default> Column for Tail<T> {
    fn make_room(&mut self, _: usize, _: usize) {}

    fn grow(&mut self, _: usize) {}

    fn remove(&mut self, row: usize, last: usize) {
        let moved = if self.stored.len() > last { self.stored.pop() } else { None };
        if let Some(value) = self.stored.get_mut(row) {
            *value = moved.unwrap_or_default();
        }
    }

    fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
        for &[first, second] in pairs {
            if (first.min(second) as usize) < self.stored.len() {
                self.get_mut(first.max(second) as usize);
                self.stored.swap(first as usize, second as usize);
            }
        }
    }
}

impl<T: Fields + Default + PartialEq> Saved for Tail<T> {
    fn write(&self, name: &str, sink: &mut Sink) {
        if self.stored.iter().any(|value| *value != T::default()) {
            sink.put(name, (0..sink.rows()).map(|row| self.get(row)));
        }
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        if sheet.has(name) {
            self.stored = sheet.get(name)?;
        }
        Ok(())
    }
}
