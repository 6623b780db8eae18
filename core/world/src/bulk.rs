//! Whole columns in and out, through the caller's buffers.

use bytemuck::Pod;
use glam::{Vec4, vec4};
use teem_navigation::motion::Steering;
use teem_simd::{LANES, prefetch, prefetch_whole};
use teem_table::body::{Body, BodyBlock};
use teem_table::error::{Error, invalid};
use teem_table::{Location, Row};

use crate::extensions::HostColumn;
use crate::table::Table;
use crate::{Command, Goal, Handle, KindId, World};

/// Names a value that every character has: one of the constants here, or [one of your own](World::add_column).
///
/// Whole columns are in the order of [`Column::HANDLE`], which changes only when someone comes or goes.
pub struct Column<T> {
    /// Its place among the host's and its key, if it is one of those.
    host: Option<(usize, u64)>,
    value: fn(&Table, usize, usize) -> T,
    values: fn(&Table, usize, &mut [T]),
    writer: Writer<T>,
}

enum Writer<T> {
    Nobody,
    Command(fn(T) -> Command),
    /// Given the column's index and a row.
    Host(fn(&mut Table, usize, usize, T)),
}

impl<T> Clone for Writer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Writer<T> {}

impl<T> Clone for Column<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Column<T> {}

impl<T> std::fmt::Debug for Column<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Column<{}>", std::any::type_name::<T>())
    }
}

/// A column of Teem's own, from how one row is read, and how it is written.
macro_rules! built_in {
    (|$table:ident, $row:ident| $value:expr, $writer:expr) => {
        Column {
            host: None,
            value: |$table, _, $row| $value,
            values: |$table, _, values| read_rows($table, values, |$row| $value),
            writer: $writer,
        }
    };
}

/// The same for a field of the body, which is read a block at a time.
macro_rules! of_body {
    ($field:ident, $writer:expr) => {
        Column {
            host: None,
            value: |table, _, row| table.bodies.get(row).$field,
            values: |table, _, values| read_bodies(table, values, |body| body.$field),
            writer: $writer,
        }
    };
}

/// The same for a vector.
macro_rules! vector_of_body {
    ($field:ident, $writer:expr) => {
        Column {
            values: |table, _, values| read_vectors(table, values, |block| &block.$field),
            ..of_body!($field, $writer)
        }
    };
}

/// Gives each row's value its place in the list.
#[inline(always)]
fn read_rows<T>(table: &Table, values: &mut [T], value: impl Fn(usize) -> T) {
    match table.listing.ranks() {
        [] => values.iter_mut().enumerate().for_each(|(row, own)| *own = value(row)),
        ranks => {
            for (row, &rank) in ranks.iter().enumerate() {
                let later = ranks.get(row + 2 * LANES).map_or(0, |&rank| rank as usize);
                prefetch(values, later * size_of::<T>());
                values[rank as usize] = value(row);
            }
        }
    }
}

/// Four vectors go out in three stores.
#[inline(always)]
fn read_vectors(
    table: &Table,
    values: &mut [[f32; 3]],
    field: impl Fn(&BodyBlock) -> &<[f32; 3] as Row>::Block,
) {
    /// Blocks by which fetching runs ahead. The field is a small part of each, and the CPU does not foresee that.
    const AHEAD: usize = 16;
    let blocks = table.bodies.blocks();
    if !table.listing.ranks().is_empty() {
        return read_rows(table, values, |row| Row::get(field(&blocks[row / LANES]), row % LANES));
    }
    let (whole, rest) = values.as_chunks_mut::<LANES>();
    for (index, (values, block)) in whole.iter_mut().zip(blocks).enumerate() {
        prefetch_whole(field(blocks.get(index + AHEAD).unwrap_or(block)));
        prefetch(values, AHEAD * size_of_val(values));
        for (half, values) in values.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let [x, y, z] =
                field(block).each_ref().map(|axis| Vec4::from_slice(&axis.as_array()[4 * half..]));
            let mixed =
                [vec4(x.x, y.x, z.x, x.y), vec4(y.y, z.y, x.z, y.z), vec4(z.z, x.w, y.w, z.w)];
            *values = bytemuck::cast(mixed);
        }
    }
    for (lane, value) in rest.iter_mut().enumerate() {
        *value = Row::get(field(&blocks[whole.len()]), lane);
    }
}

#[inline(always)]
fn read_bodies<T>(table: &Table, values: &mut [T], field: impl Fn(Body) -> T) {
    if !table.listing.ranks().is_empty() {
        return read_rows(table, values, |row| field(table.bodies.get(row)));
    }
    let (whole, rest) = values.as_chunks_mut::<LANES>();
    for (values, block) in whole.iter_mut().zip(table.bodies.blocks()) {
        for lane in 0..LANES {
            values[lane] = field(Body::get(block, lane));
        }
    }
    for (value, row) in rest.iter_mut().zip(whole.len() * LANES..) {
        *value = field(table.bodies.get(row));
    }
}

/// 0 for a fed character.
#[inline(always)]
fn of_steering(table: &Table, row: usize, field: impl Fn(Steering) -> f32) -> f32 {
    table.steering().map_or(0.0, |steering| field(steering.get(row)))
}

impl Column<Handle> {
    /// Who it is. It cannot be written.
    pub const HANDLE: Self = built_in!(|table, row| table.handles[row], Writer::Nobody);
}

impl Column<KindId> {
    /// What it is. It cannot be written.
    pub const KIND: Self = built_in!(|table, _row| table.kind, Writer::Nobody);
}

impl Column<u64> {
    /// As [`Spawn::user_id`](crate::Spawn::user_id).
    pub const USER_ID: Self =
        built_in!(|table, row| table.user_ids.get(row), Writer::Command(Command::SetUserId));
}

impl Column<[f32; 3]> {
    /// Metres, at the feet. Changing it [teleports](Command::Teleport).
    pub const POSITION: Self = vector_of_body!(position, Writer::Command(Command::Teleport));
    /// Metres per second. It is written as by [`Command::SetVelocity`].
    pub const VELOCITY: Self = vector_of_body!(velocity, Writer::Command(Command::SetVelocity));
}

impl Column<f32> {
    /// The way that it means to face, in radians from +Z towards +X. It is written as by [`Command::Face`].
    pub const HEADING: Self = of_body!(heading, Writer::Command(Command::Face));
    /// The way that its model faces. It cannot be written.
    pub const YAW: Self =
        built_in!(|table, row| table.animation.matchers.get(row).yaw, Writer::Nobody);
    /// As [`Spawn::radius`](crate::Spawn::radius).
    pub const RADIUS: Self = of_body!(radius, Writer::Command(Command::SetRadius));
    /// As [`Spawn::scale`](crate::Spawn::scale).
    pub const SCALE: Self = of_body!(scale, Writer::Command(Command::SetScale));
    /// Its preferred speed, in metres per second, or 0 if it is fed.
    pub const SPEED: Self = built_in!(
        |table, row| of_steering(table, row, |steering| steering.speed),
        Writer::Command(Command::SetSpeed)
    );
    /// As [`Spawn::priority`](crate::Spawn::priority), or 0 if it is fed.
    pub const PRIORITY: Self = built_in!(
        |table, row| of_steering(table, row, |steering| steering.priority),
        Writer::Command(Command::SetPriority)
    );
    /// How far through its matched action's clip it is, from 0 to 1. It cannot be written.
    pub const PHASE: Self =
        built_in!(|table, row| table.animation.matchers.get(row).current.phase, Writer::Nobody);
}

impl Column<Goal> {
    /// [What is left](crate::Intent::goal) of its goal. A fed character stands.
    pub const GOAL: Self = built_in!(
        |table, row| table.intent(row).map_or(Goal::Stand, |intent| intent.goal),
        Writer::Command(Command::SetGoal)
    );
}

impl Column<u32> {
    /// The index of its machine's state. Only the machine changes it: write [`Column::INPUTS`].
    pub const STATE: Self =
        built_in!(|table, row| table.behaviour.machines.runs.get(row).state, Writer::Nobody);
    /// The index of its matched action, or `u32::MAX` for none. It cannot be written.
    pub const ACTION: Self = built_in!(
        |table, row| table.animation.matchers.get(row).current.action.wrapping_sub(1),
        Writer::Nobody
    );
    /// As [`Spawn::groups`](crate::Spawn::groups).
    pub const GROUPS: Self = built_in!(
        |table, row| table.standings.get(row).groups,
        Writer::Command(Command::SetGroups)
    );
    /// As [`Spawn::enemies`](crate::Spawn::enemies).
    pub const ENEMIES: Self = built_in!(
        |table, row| table.behaviour.enemies.get(row),
        Writer::Command(Command::SetEnemies)
    );
    /// The bits that the game gives its action matcher.
    pub const CAPABILITIES: Self = built_in!(
        |table, row| table.animation.matchers.get(row).capabilities,
        Writer::Command(Command::SetCapabilities)
    );
}

impl Column<u16> {
    /// The game's input bits of its machine.
    pub const INPUTS: Self = built_in!(
        |table, row| table.behaviour.machines.runs.get(row).inputs as u16,
        Writer::Command(Command::SetInputs)
    );
}

impl<T: Pod> Column<T> {
    pub(crate) fn of_host(index: usize, key: u64) -> Self {
        Self {
            host: Some((index, key)),
            value: |table, index, row| table.host.0[index].values()[row],
            values: |table, index, values| {
                let own = table.host.0[index].values();
                read_rows(table, values, |row| own[row])
            },
            writer: Writer::Host(|table, index, row, value| {
                table.host.0[index].values_mut()[row] = value
            }),
        }
    }
}

impl<T> Column<T> {
    pub(crate) fn host_index(self) -> Option<usize> {
        self.host.map(|(index, _)| index)
    }

    /// Its place among the host's and its key, if it is one of those.
    pub(crate) fn host(self) -> Option<(usize, u64)> {
        self.host
    }

    fn index(self) -> usize {
        self.host_index().unwrap_or(0)
    }

    /// Whether it is one of Teem's, or among these of a host's.
    #[inline]
    pub(crate) fn is_among(self, columns: &[HostColumn]) -> bool {
        self.host
            .is_none_or(|(index, key)| columns.get(index).is_some_and(|column| column.key == key))
    }

    #[inline]
    pub(crate) fn value(self, table: &Table, row: usize) -> T {
        (self.value)(table, self.index(), row)
    }

    pub(crate) fn check(self, world: &World) -> Result<(), Error> {
        if self.is_among(&world.extensions.columns) {
            Ok(())
        } else {
            Err(invalid("the column", "is not of this world"))
        }
    }
}

/// One value to write.
#[derive(Clone, Copy)]
struct Change<T> {
    /// Its place in the caller's list.
    index: usize,
    location: Location,
    value: T,
}

fn check_length(values: usize, characters: usize) -> Result<(), Error> {
    if values == characters {
        Ok(())
    } else {
        Err(invalid("the buffer", format!("has {values} values, for {characters} characters")))
    }
}

/// Says which of several values was refused.
fn at_index(index: usize, mut error: Error) -> Error {
    if let Error::Invalid { what, place, .. } = &mut error {
        *what = format!("value {index}: {what}");
        *place = teem_table::joined(place, &index.to_string()).into();
    }
    error
}

impl World {
    /// Fills a buffer with everyone's value of a column. It must have [one for each](Self::len).
    pub fn read<T>(&self, column: Column<T>, values: &mut [T]) -> Result<(), Error> {
        column.check(self)?;
        check_length(values.len(), self.len())?;
        let mut rest = values;
        for table in &self.crowd.tables {
            let (own, later) = rest.split_at_mut(table.rows());
            (column.values)(table, column.index(), own);
            rest = later;
        }
        Ok(())
    }

    /// One character's value of a column.
    pub fn get<T>(&self, column: Column<T>, handle: Handle) -> Result<T, Error> {
        column.check(self)?;
        let (table, row) = self.crowd.row(handle)?;
        Ok(column.value(table, row))
    }

    /// Replaces everyone's value of a column. Those that are as they were have no effect, so a column can be read,
    /// edited and written back. If any is refused, none changes, and the error's place ends in its index. Fed characters
    /// are passed over where a value is only for steered ones.
    pub fn write<T: Copy>(&mut self, column: Column<T>, values: &[T]) -> Result<(), Error> {
        check_length(values.len(), self.len())?;
        let mut rows = Vec::with_capacity(values.len());
        for (own, table) in self.crowd.tables.iter().zip(0..) {
            let is_steered = own.steering().is_some();
            rows.extend(
                own.listing.rows().map(|row| (Location { table, row: row as u32 }, is_steered)),
            );
        }
        let applies = |is_steered: bool, value: T| match column.writer {
            Writer::Command(command) => is_steered || !command(value).needs_steering(),
            _ => true,
        };
        let changes = rows.iter().zip(values).enumerate().filter_map(
            |(index, (&(location, is_steered), &value))| {
                applies(is_steered, value).then_some(Change { index, location, value })
            },
        );
        self.write_rows(column, changes)
    }

    /// Replaces the values of some characters. If any handle or value is refused, none changes.
    pub fn write_some<T: Copy>(
        &mut self,
        column: Column<T>,
        handles: &[Handle],
        values: &[T],
    ) -> Result<(), Error> {
        check_length(values.len(), handles.len())?;
        let locations: Vec<Location> = handles
            .iter()
            .map(|&handle| self.crowd.slots.find(handle))
            .collect::<Result<_, _>>()?;
        let change = |index| Change { index, location: locations[index], value: values[index] };
        self.write_rows(column, (0..values.len()).map(change))
    }

    /// Replaces one character's value of a column.
    pub fn set<T: Copy>(
        &mut self,
        column: Column<T>,
        handle: Handle,
        value: T,
    ) -> Result<(), Error> {
        let location = self.crowd.slots.find(handle)?;
        self.write_rows(column, std::iter::once(Change { index: 0, location, value }))
    }

    fn write_rows<T>(
        &mut self,
        column: Column<T>,
        rows: impl Iterator<Item = Change<T>> + Clone,
    ) -> Result<(), Error> {
        column.check(self)?;
        match column.writer {
            Writer::Nobody => Err(invalid("the column", "cannot be written")),
            Writer::Command(command) => {
                let change = |world: &Self, location, value| {
                    let (table, row) = world.crowd.at(location);
                    let new = command(value);
                    (new != command(column.value(table, row))).then_some(new)
                };
                for Change { index, location, value } in rows.clone() {
                    if let Some(command) = change(self, location, value) {
                        self.check_command(location, &command)
                            .map_err(|error| at_index(index, error))?;
                    }
                }
                for Change { location, value, .. } in rows {
                    if let Some(command) = change(self, location, value) {
                        self.obey(location, command)?;
                    }
                }
                Ok(())
            }
            Writer::Host(write) => {
                for Change { location, value, .. } in rows {
                    let (table, row) = self.crowd.at_mut(location);
                    write(table, column.index(), row, value);
                }
                Ok(())
            }
        }
    }
}
