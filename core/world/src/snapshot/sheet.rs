//! Rows as named columns of words.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use teem_table::limits::SLOTS;
use teem_table::{Error, Fields, Row, Stacks};

use super::{damaged, require};

/// Each column has a little-endian word for each row, or just one if they are all the same. A field that has
/// no column takes its default, so fields can be added freely.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Sheet {
    pub rows: usize,
    columns: BTreeMap<String, ByteBuf>,
}

fn names<T: Fields>(subject: &str) -> Vec<String> {
    let mut names = Vec::new();
    T::name(subject, &mut names);
    names
}

impl Sheet {
    pub fn new(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn put<T: Fields>(&mut self, subject: &str, rows: impl Iterator<Item = T>) {
        let names = names::<T>(subject);
        let mut columns = vec![Vec::<[u8; 4]>::new(); names.len()];
        for row in rows {
            let mut columns = columns.iter_mut();
            row.write(&mut |word| {
                columns.next().into_iter().for_each(|column| column.push(word.to_le_bytes()))
            });
        }
        for (name, mut column) in names.into_iter().zip(columns) {
            if column.iter().all(|word| *word == column[0]) {
                column.truncate(1);
            }
            self.columns.insert(name, ByteBuf::from(column.into_flattened()));
        }
    }

    pub fn put_stacks<T: Row + Default>(&mut self, subject: &str, stacks: &Stacks<T>) {
        for level in 0..stacks.depth() {
            self.put(
                &format!("{subject}.{level}"),
                (0..self.rows).filter_map(|row| stacks.get(row).nth(level)),
            );
        }
    }

    /// Whether anything was put under this name.
    pub fn has(&self, subject: &str) -> bool {
        let prefix = format!("{subject}.");
        self.columns.contains_key(subject)
            || self
                .columns
                .range(prefix.clone()..)
                .next()
                .is_some_and(|first| first.0.starts_with(&prefix))
    }

    /// Whether it has a column that shows that there are as many rows as it says.
    pub fn is_backed(&self) -> bool {
        self.rows <= 1 || self.columns.values().any(|column| column.len() / 4 == self.rows)
    }

    /// The rows of a subject. `fit` changes each to suit this world, and tells whether it makes sense.
    pub fn get<T: Fields + Default, C: FromIterator<T>>(
        &self,
        subject: &str,
        mut fit: impl FnMut(&mut T) -> bool,
    ) -> Result<C, Error> {
        let mut defaults = Vec::new();
        T::default().write(&mut |word| defaults.push([word.to_le_bytes()]));
        let column = |(name, default): (String, _)| match self
            .columns
            .get(&name)
            .map(|bytes| bytes.as_chunks::<4>())
        {
            None => Ok(default),
            Some((words, [])) if words.len() == self.rows || words.len() == 1 => Ok(words),
            Some(_) => Err(damaged(&name)),
        };
        let columns: Vec<&[[u8; 4]]> = names::<T>(subject)
            .into_iter()
            .zip(defaults.iter().map(|word| &word[..]))
            .map(column)
            .collect::<Result<_, _>>()?;
        let row = |index: usize| {
            let mut columns = columns.iter();
            let mut row = T::read(&mut || {
                columns
                    .next()
                    .map_or(0, |words| u32::from_le_bytes(words[index.min(words.len() - 1)]))
            });
            (row.is_sound() && fit(&mut row)).then_some(row).ok_or_else(|| damaged(subject))
        };
        (0..self.rows).map(row).collect()
    }

    /// Fills stacks that have as many rows. `fit` is as for [`Self::get`], over all the entries of a row.
    pub fn get_stacks<T: Row + Default>(
        &self,
        subject: &str,
        stacks: &mut Stacks<T>,
        mut fit: impl FnMut(&mut [T]) -> bool,
    ) -> Result<(), Error> {
        let levels =
            (0..SLOTS).map(|level| format!("{subject}.{level}")).take_while(|name| self.has(name));
        let levels: Vec<Vec<T>> =
            levels.map(|name| self.get(&name, |_| true)).collect::<Result<_, _>>()?;
        stacks.deepen(levels.len());
        for row in 0..if levels.is_empty() { 0 } else { self.rows } {
            let fits = stacks.edit(row, |entries| {
                entries.iter_mut().zip(&levels).for_each(|(entry, level)| *entry = level[row]);
                fit(entries)
            });
            require(fits, subject)?;
        }
        Ok(())
    }
}
