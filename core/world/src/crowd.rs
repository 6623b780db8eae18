//! Everyone in a world: their tables, and where each one's row is.

use teem_table::axes::Pose;
use teem_table::body::Body;
use teem_table::error::Error;
use teem_table::{Column, Handle, Location, Slots};

use crate::movement::LazyIndex;
use crate::order::Sorting;
use crate::table::Table;

#[derive(Default)]
pub(crate) struct Crowd {
    /// Two per kind: the steered characters, then the fed ones.
    pub tables: Vec<Table>,
    pub slots: Slots,
    /// How many characters have ever been spawned. Each one's number picks its random streams.
    pub spawned: u64,
    /// Whatever moves, adds or hides a body outside the step must invalidate it.
    pub index: LazyIndex,
    pub sorting: Sorting,
    /// Seconds of the last step, if the world keeps its past.
    pub past_step: f32,
}

impl Crowd {
    pub fn len(&self) -> usize {
        self.tables.iter().map(Table::rows).sum()
    }

    /// A character's table, and its row there.
    #[inline]
    pub fn row(&self, handle: Handle) -> Result<(&Table, usize), Error> {
        Ok(self.at(self.slots.find(handle)?))
    }

    #[inline]
    pub fn row_mut(&mut self, handle: Handle) -> Result<(&mut Table, usize), Error> {
        Ok(self.at_mut(self.slots.find(handle)?))
    }

    #[inline]
    pub fn at(&self, Location { table, row }: Location) -> (&Table, usize) {
        (&self.tables[table as usize], row as usize)
    }

    #[inline]
    pub fn at_mut(&mut self, Location { table, row }: Location) -> (&mut Table, usize) {
        (&mut self.tables[table as usize], row as usize)
    }

    #[inline]
    pub fn body_of(&self, handle: Handle) -> Option<Body> {
        let (table, row) = self.row(handle).ok()?;
        Some(table.bodies.get(row))
    }

    #[inline]
    pub fn pose_of(&self, handle: Handle) -> Option<Pose<f32>> {
        self.body_of(handle).as_ref().map(Pose::of)
    }

    /// Takes a living character's row out of every column.
    pub fn remove(&mut self, handle: Handle, location: Location) {
        self.slots.remove(handle);
        self.index.invalidate();
        let table = &mut self.tables[location.table as usize];
        table.remove(location.row as usize, table.rows() - 1);
        if let Some(&moved) = table.handles.get(location.row as usize) {
            self.slots.moved(moved, location);
        }
    }
}
