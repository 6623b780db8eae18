//! The list of those whom a batch poses. Each one's place in it is its slot in the output.

use std::ops::Range;

use arrayvec::ArrayVec;
use teem_table::Location;

/// One entry.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub location: Location,
    /// The error that does not show, in the character's own units.
    pub tolerance: f32,
    /// Metres from the eye.
    pub distance: f32,
}

impl Work {
    pub fn in_full(location: Location) -> Self {
        Self { location, tolerance: 0.0, distance: 0.0 }
    }
}

/// Those of one kind. A list of everyone is not stored.
#[derive(Clone, Default)]
pub(crate) struct WorkList {
    chosen: Vec<Work>,
    /// If it is everyone: the kind's first table, and the rows of both.
    everyone: Option<(u32, [usize; 2])>,
}

impl WorkList {
    /// Makes it all the rows of a table and of the next, in full detail.
    pub fn take_everyone(&mut self, first: u32, rows: [usize; 2]) {
        self.everyone = Some((first, rows));
    }

    /// The list, to change.
    pub fn edit(&mut self) -> &mut Vec<Work> {
        if self.everyone.is_some() {
            self.chosen = self.iter().collect();
            self.everyone = None;
        }
        &mut self.chosen
    }

    pub fn len(&self) -> usize {
        self.everyone.map_or(self.chosen.len(), |(_, rows)| rows[0] + rows[1])
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Work {
        let Some((first, [rows, _])) = self.everyone else { return self.chosen[slot] };
        let (table, row) = if slot < rows { (first, slot) } else { (first + 1, slot - rows) };
        Work::in_full(Location { table, row: row as u32 })
    }

    pub fn iter(&self) -> impl Iterator<Item = Work> {
        (0..self.len()).map(|slot| self.get(slot))
    }

    /// Those of some slots, which may be written out in `room`.
    #[inline]
    pub fn part<'a, const N: usize>(
        &'a self,
        slots: Range<usize>,
        room: &'a mut ArrayVec<Work, N>,
    ) -> &'a [Work] {
        if self.everyone.is_none() {
            return &self.chosen[slots];
        }
        room.extend(slots.map(|slot| self.get(slot)));
        room
    }
}
