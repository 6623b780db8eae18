//! The registry of columns. A column is declared once, in [`columns!`](crate::columns), and then follows its table's
//! rows through spawning and removal, and is hashed, saved and restored with the rest.

use crate::sheet::{Sheet, Sink};
use crate::{Error, Fields};

/// Something that has a value for each row of a table.
pub trait Column {
    /// Makes room for `more` rows after the `rows` that it has.
    fn make_room(&mut self, rows: usize, more: usize);
    /// Adds default rows, until it has this many.
    fn grow(&mut self, rows: usize);
    /// Removes a row by moving the `last` one into its place.
    fn remove(&mut self, row: usize, last: usize);
    /// Swaps each pair of rows in turn.
    fn swap_rows(&mut self, pairs: &[[u32; 2]]);
}

/// A column that is part of the state.
pub trait Saved: Column {
    /// Gives its rows to a hash or a snapshot.
    fn write(&self, name: &str, sink: &mut Sink);
    /// Takes its rows from a snapshot, while it has none. What that lacks has the default.
    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error>;
    /// Whether a snapshot has any of it.
    fn is_in(name: &str, sheet: &Sheet) -> bool {
        sheet.has(name)
    }
}

/// The name of a column within a group of them.
pub fn joined(group: &str, own: &str) -> String {
    if group.is_empty() || own.is_empty() {
        [group, own].concat()
    } else {
        format!("{group}.{own}")
    }
}

/// Declares a group of columns, which is itself a [`Column`].
///
/// The first braces hold what the rows share. The second hold the columns, each with the name that snapshots know it
/// by. One with no name is scratch, or can be worked out again. A renamed one needs a migration.
#[macro_export]
macro_rules! columns {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $group:ident {
            $($(#[$shared_meta:meta])* $shared_visibility:vis $shared:ident: $shared_type:ty,)*
        } with {
            $($(#[$column_meta:meta])* $column_visibility:vis $column:ident: $type:ty $(as $name:literal)?,)*
        }
    ) => {
        $(#[$meta])*
        $visibility struct $group {
            $($(#[$shared_meta])* $shared_visibility $shared: $shared_type,)*
            $($(#[$column_meta])* $column_visibility $column: $type,)*
        }

        impl $crate::Column for $group {
            fn make_room(&mut self, rows: usize, more: usize) {
                $($crate::Column::make_room(&mut self.$column, rows, more);)*
            }

            fn grow(&mut self, rows: usize) {
                $($crate::Column::grow(&mut self.$column, rows);)*
            }

            fn remove(&mut self, row: usize, last: usize) {
                $($crate::Column::remove(&mut self.$column, row, last);)*
            }

            fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
                $($crate::Column::swap_rows(&mut self.$column, pairs);)*
            }
        }

        impl $crate::Saved for $group {
            fn write(&self, name: &str, sink: &mut $crate::Sink) {
                $($($crate::Saved::write(&self.$column, &$crate::joined(name, $name), sink);)?)*
            }

            fn read(&mut self, name: &str, sheet: &$crate::Sheet) -> Result<(), $crate::Error> {
                $($($crate::Saved::read(&mut self.$column, &$crate::joined(name, $name), sheet)?;)?)*
                $crate::Column::grow(self, sheet.rows);
                Ok(())
            }

            fn is_in(name: &str, sheet: &$crate::Sheet) -> bool {
                false $($(|| <$type as $crate::Saved>::is_in(&$crate::joined(name, $name), sheet))?)*
            }
        }
    };
}

impl<T: Default> Column for Vec<T> {
    fn make_room(&mut self, _: usize, more: usize) {
        teem_simd::reserve_large(self, more);
    }

    fn grow(&mut self, rows: usize) {
        self.resize_with(rows, T::default);
    }

    fn remove(&mut self, row: usize, _: usize) {
        self.swap_remove(row);
    }

    fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
        for &[first, second] in pairs {
            self.swap(first as usize, second as usize);
        }
    }
}

impl<T: Fields + Default> Saved for Vec<T> {
    fn write(&self, name: &str, sink: &mut Sink) {
        sink.put(name, self.iter().copied());
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        *self = sheet.get(name)?;
        Ok(())
    }
}

/// It is stored only once somebody uses it.
impl<C: Column> Column for Option<C> {
    fn make_room(&mut self, rows: usize, more: usize) {
        if let Some(column) = self {
            column.make_room(rows, more);
        }
    }

    fn grow(&mut self, rows: usize) {
        if let Some(column) = self {
            column.grow(rows);
        }
    }

    fn remove(&mut self, row: usize, last: usize) {
        if let Some(column) = self {
            column.remove(row, last);
        }
    }

    fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
        if let Some(column) = self {
            column.swap_rows(pairs);
        }
    }
}

impl<C: Saved + Default> Saved for Option<C> {
    fn write(&self, name: &str, sink: &mut Sink) {
        if let Some(column) = self {
            column.write(name, sink);
        }
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        if self.is_some() || C::is_in(name, sheet) {
            self.get_or_insert_default().read(name, sheet)?;
        }
        Ok(())
    }

    fn is_in(name: &str, sheet: &Sheet) -> bool {
        C::is_in(name, sheet)
    }
}

/// Several columns of one type, such as one for each slot. Each one's number follows their name.
#[derive(Default)]
pub struct Numbered<C>(pub Vec<C>);

impl<C> std::ops::Deref for Numbered<C> {
    type Target = Vec<C>;

    #[inline(always)]
    fn deref(&self) -> &Vec<C> {
        &self.0
    }
}

impl<C> std::ops::DerefMut for Numbered<C> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<C> {
        &mut self.0
    }
}

impl<C: Column + Default> Numbered<C> {
    /// Adds columns of this many default rows, until there are `count`.
    pub fn widen(&mut self, count: usize, rows: usize) {
        while self.len() < count {
            let mut column = C::default();
            column.grow(rows);
            self.push(column);
        }
    }
}

impl<C: Column> Column for Numbered<C> {
    fn make_room(&mut self, rows: usize, more: usize) {
        self.0.iter_mut().for_each(|column| column.make_room(rows, more));
    }

    fn grow(&mut self, rows: usize) {
        self.0.iter_mut().for_each(|column| column.grow(rows));
    }

    fn remove(&mut self, row: usize, last: usize) {
        self.0.iter_mut().for_each(|column| column.remove(row, last));
    }

    fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
        self.0.iter_mut().for_each(|column| column.swap_rows(pairs));
    }
}

impl<C: Saved + Default> Saved for Numbered<C> {
    fn write(&self, name: &str, sink: &mut Sink) {
        for (number, column) in self.iter().enumerate() {
            column.write(&format!("{name}.{number}"), sink);
        }
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        let is_there = |number: &usize| C::is_in(&format!("{name}.{number}"), sheet);
        let count = (0..crate::limits::SLOTS).rfind(is_there).map_or(0, |last| last + 1);
        self.widen(count, 0);
        for (number, column) in self.iter_mut().enumerate() {
            column.read(&format!("{name}.{number}"), sheet)?;
        }
        Ok(())
    }
}
