//! Rows as named columns of words.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::error::{Error, damaged};
use crate::{Digest, Fields};

/// Each column has a little-endian word for each row, or just one if they are all the same. A field that has
/// no column takes its default, so fields can be added freely.
#[derive(Default, Serialize, Deserialize)]
pub struct Sheet {
    /// How many it says that it has.
    pub rows: usize,
    columns: BTreeMap<String, ByteBuf>,
}

fn names<T: Fields>(subject: &str) -> Vec<String> {
    let mut names = Vec::new();
    T::name(subject, &mut names);
    names
}

impl Sheet {
    /// With no columns yet.
    pub fn new(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    /// Adds a column for each word of these rows.
    pub fn put<T: Fields>(&mut self, subject: &str, rows: impl Iterator<Item = T>) {
        let names = names::<T>(subject);
        let mut columns = vec![Vec::<[u8; 4]>::new(); names.len()];
        for row in rows {
            let mut columns = columns.iter_mut();
            row.write(&mut |word| {
                if let Some(column) = columns.next() {
                    column.push(word.to_le_bytes());
                }
            });
        }
        for (name, mut column) in names.into_iter().zip(columns) {
            if column.iter().all(|word| *word == column[0]) {
                column.truncate(1);
            }
            self.columns.insert(name, ByteBuf::from(column.into_flattened()));
        }
    }

    /// Whether anything was put under this name.
    pub fn has(&self, subject: &str) -> bool {
        self.columns.contains_key(subject) || self.names_under(subject).next().is_some()
    }

    /// What follows this name and a dot, in the names of its columns.
    pub fn names_under(&self, subject: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("{subject}.");
        self.columns.range(prefix.clone()..).map_while(move |column| column.0.strip_prefix(&prefix))
    }

    /// Whether it has a column that shows that there are as many rows as it says.
    pub fn is_backed(&self) -> bool {
        self.rows <= 1 || self.columns.values().any(|column| column.len() / 4 == self.rows)
    }

    /// The words of a column, if it has one of this name.
    fn words(&self, name: &str) -> Result<Option<&[[u8; 4]]>, Error> {
        let Some(bytes) = self.columns.get(name) else { return Ok(None) };
        match bytes.as_chunks::<4>() {
            (words, []) if words.len() == self.rows || words.len() == 1 => Ok(Some(words)),
            _ => Err(damaged(name)),
        }
    }

    /// The rows of a subject.
    pub fn get<T: Fields + Default, C: FromIterator<T>>(&self, subject: &str) -> Result<C, Error> {
        let mut defaults = Vec::new();
        T::default().write(&mut |word| defaults.push([word.to_le_bytes()]));
        let mut columns: Vec<&[[u8; 4]]> = Vec::new();
        for (name, default) in names::<T>(subject).iter().zip(&defaults) {
            columns.push(self.words(name)?.unwrap_or(default));
        }
        let row = |index: usize| {
            let mut columns = columns.iter();
            let row = T::read(&mut || {
                columns
                    .next()
                    .map_or(0, |words| u32::from_le_bytes(words[index.min(words.len() - 1)]))
            });
            if row.is_sound() { Ok(row) } else { Err(damaged(subject)) }
        };
        (0..self.rows).map(row).collect()
    }
}

/// Where columns are written to.
pub enum Sink<'a> {
    /// A snapshot.
    Sheet(&'a mut Sheet),
    /// The state hash, of a table that has this many rows.
    Hash(&'a mut Digest, usize),
}

impl Sink<'_> {
    /// How many rows the table has.
    pub fn rows(&self) -> usize {
        match self {
            Self::Sheet(sheet) => sheet.rows,
            Self::Hash(_, rows) => *rows,
        }
    }

    /// Takes a column.
    pub fn put<T: Fields>(&mut self, name: &str, rows: impl Iterator<Item = T>) {
        match self {
            Self::Sheet(sheet) => sheet.put(name, rows),
            Self::Hash(digest, _) => {
                digest.update(name.as_bytes());
                rows.for_each(|row| row.write(&mut |word| digest.update(&word.to_le_bytes())));
            }
        }
    }
}
