//! A host's columns, which are plain bytes to the world.

use bytemuck::Pod;
use teem_table::error::{Error, invalid};
use teem_table::{Column, Saved, Sheet, Sink, limits};

use crate::World;
use crate::seal::refusal;

/// What values are stored in. None may need a wider alignment.
type Unit = u128;
const WORD: usize = size_of::<u32>();

#[derive(Clone, Default)]
pub(crate) struct HostColumn {
    pub name: String,
    /// A hash of its name and its type, which tells it from another world's. While a pass has the column, it is 0.
    pub key: u64,
    /// The bytes of a new row's value.
    default: Vec<u8>,
    units: Vec<Unit>,
    rows: usize,
}

impl HostColumn {
    pub fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(
            &bytemuck::cast_slice::<Unit, u8>(&self.units)[..self.rows * self.default.len()],
        )
    }

    pub fn values_mut<T: Pod>(&mut self) -> &mut [T] {
        let bytes = bytemuck::cast_slice_mut::<Unit, u8>(&mut self.units);
        bytemuck::cast_slice_mut(&mut bytes[..self.rows * self.default.len()])
    }

    fn units_for(&self, rows: usize) -> usize {
        (rows * self.default.len()).div_ceil(size_of::<Unit>())
    }

    fn word_count(&self) -> usize {
        self.default.len().div_ceil(WORD)
    }

    /// A snapshot names each word by the size of a value and its place in that.
    fn write(&self, name: &str, sink: &mut Sink) {
        let name = format!("{name}.{}", self.default.len());
        for word in 0..self.word_count() {
            let words = self.values::<u8>().chunks(self.default.len()).map(|value| {
                let own = &value[word * WORD..value.len().min((word + 1) * WORD)];
                let mut bytes = [0; WORD];
                bytes[..own.len()].copy_from_slice(own);
                u32::from_le_bytes(bytes)
            });
            sink.put(&format!("{name}.{word}"), words);
        }
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        let name = &format!("{name}.{}", self.default.len());
        if sheet.names_under(name).count() != self.word_count() {
            return Err(refusal(format!("has column {:?} in another size", self.name)));
        }
        let size = self.default.len();
        for word in 0..self.word_count() {
            let words: Vec<u32> = sheet.get(&format!("{name}.{word}"))?;
            for (value, saved) in self.values_mut::<u8>().chunks_mut(size).zip(words) {
                let own = &mut value[word * WORD..size.min((word + 1) * WORD)];
                own.copy_from_slice(&saved.to_le_bytes()[..own.len()]);
            }
        }
        Ok(())
    }
}

/// Those of one table, in the order in which they were added.
pub(crate) struct HostColumns(pub Vec<HostColumn>);

impl Column for HostColumns {
    fn make_room(&mut self, rows: usize, more: usize) {
        for column in &mut self.0 {
            let more = column.units_for(rows + more) - column.units.len();
            teem_simd::reserve_large(&mut column.units, more);
        }
    }

    fn grow(&mut self, rows: usize) {
        for column in &mut self.0 {
            column.units.resize(column.units_for(rows), 0);
            let bytes = bytemuck::cast_slice_mut::<Unit, u8>(&mut column.units);
            for value in bytes.chunks_mut(column.default.len()).take(rows).skip(column.rows) {
                value.copy_from_slice(&column.default);
            }
            column.rows = rows;
        }
    }

    fn remove(&mut self, row: usize, last: usize) {
        for column in &mut self.0 {
            let size = column.default.len();
            column.values_mut::<u8>().copy_within(last * size.., row * size);
            column.rows = last;
            column.units.truncate(column.units_for(last));
        }
    }

    fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
        for column in &mut self.0 {
            let size = column.default.len();
            let bytes = column.values_mut::<u8>();
            for pair in pairs {
                let values = pair.map(|row| row as usize * size..(row as usize + 1) * size);
                if let Ok([first, second]) = bytes.get_disjoint_mut(values) {
                    first.swap_with_slice(second);
                }
            }
        }
    }
}

impl Saved for HostColumns {
    fn write(&self, name: &str, sink: &mut Sink) {
        for column in &self.0 {
            column.write(&format!("{name}.{}", column.name), sink);
        }
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        let mut saved = sheet.names_under(name).filter_map(|rest| rest.split('.').next());
        if let Some(lost) = saved.find(|saved| self.0.iter().all(|column| column.name != *saved)) {
            return Err(refusal(format!("has column {lost:?}, which this world lacks")));
        }
        self.grow(sheet.rows);
        for column in &mut self.0 {
            let name = format!("{name}.{}", column.name);
            if sheet.has(&name) {
                column.read(&name, sheet)?;
            }
        }
        Ok(())
    }
}

fn key_of<T>(name: &str) -> u64 {
    let key = format!("{name} {} {}", std::any::type_name::<T>(), size_of::<T>());
    xxhash_rust::xxh3::xxh3_64(key.as_bytes()).max(1)
}

impl World {
    /// Gives every character a value of your own, which starts as `default`. It is hashed, saved and restored with the
    /// rest, by its name: letters, digits, `_` and `-`.
    ///
    /// A world has up to 64 such columns, and a value has from 1 to 1,024 bytes.
    pub fn add_column<T: Pod>(
        &mut self,
        name: &str,
        default: T,
    ) -> Result<crate::Column<T>, Error> {
        let declared = &mut self.extensions.columns;
        let refuse = |problem: String| Err(invalid(format!("column {name:?}"), problem));
        if name.is_empty()
            || !name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter))
        {
            return refuse("needs a name of letters, digits, _ and -".into());
        }
        if declared.len() == limits::HOST_COLUMNS || declared.iter().any(|known| known.name == name)
        {
            return refuse(format!("is there already, or is more than {}", limits::HOST_COLUMNS));
        }
        if !(1..=limits::COLUMN_BYTES).contains(&size_of::<T>())
            || align_of::<T>() > align_of::<Unit>()
        {
            return refuse(format!(
                "needs values of 1 to {} bytes, aligned to at most {}",
                limits::COLUMN_BYTES,
                align_of::<Unit>()
            ));
        }
        let key = key_of::<T>(name);
        let column = HostColumn {
            name: name.into(),
            key,
            default: bytemuck::bytes_of(&default).into(),
            ..HostColumn::default()
        };
        for table in &mut self.crowd.tables {
            table.host.0.push(column.clone());
            table.host.grow(table.handles.len());
        }
        declared.push(column);
        Ok(crate::Column::of_host(declared.len() - 1, key))
    }

    /// The added column of this name and type. Those of a scenario are of `f32`.
    pub fn find_column<T: Pod>(&self, name: &str) -> Option<crate::Column<T>> {
        let key = key_of::<T>(name);
        let index = self.extensions.columns.iter().position(|column| column.key == key)?;
        Some(crate::Column::of_host(index, key))
    }

    /// The names of the added columns.
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.extensions.columns.iter().map(|column| column.name.as_str())
    }
}
