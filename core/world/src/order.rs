//! Keeps the rows of a large table in an order of place: band by band across the ground, and along each band. Sorting
//! neighbours then reads memory nearly in order, and each [tile](teem_table::Tiles) is small.
//!
//! A large spawn is put in order as it comes. After that a window of rows is put right every few steps, so no step pays for
//! them all. Which one follows from the tick and the positions alone, so a run repeats.

use teem_table::body::Body;
use teem_table::workers::Workers;
use teem_table::{Column, Columns, LARGE, Location, TILE_ROWS, Tile, limits};

use crate::crowd::Crowd;
use crate::table::Table;

/// Rows from which a table is kept in order. A smaller one stays in the cache.
pub(crate) const ORDERED: usize = LARGE / 8;
/// Metres across a band, and along it within which order does not matter.
const BAND: f32 = 16.0;
const GRAIN: f32 = 0.5;
/// Steps from one window to the next, and windows in a table. At 30 Hz, a walker covers a band or two between its turns.
const INTERVAL: u64 = 4;
const WINDOWS: usize = 128;
/// Rows that are sampled for each window, to tell which places belong in it.
const SAMPLES: usize = 16;

/// Orders points on the ground.
#[inline(always)]
fn place_of([x, _, z]: [f32; 3]) -> u32 {
    const ALONG_BITS: u32 = 18;
    let steps = |metres: f32, size: f32| {
        ((metres.clamp(-limits::EXTENT, limits::EXTENT) + limits::EXTENT) * (1.0 / size)) as u32
    };
    steps(z, BAND) << ALONG_BITS | steps(x, GRAIN)
}

/// A place in the high half, and an index in the low.
#[inline(always)]
fn key_of(position: [f32; 3], index: usize) -> u64 {
    u64::from(place_of(position)) << 32 | index as u64
}

/// The indices of some positions, in an order of place.
pub(crate) fn in_order(positions: impl Iterator<Item = (usize, [f32; 3])>) -> Vec<u32> {
    let mut keys = Vec::from_iter(positions.map(|(index, position)| key_of(position, index)));
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32).collect()
}

/// Scratch.
#[derive(Default)]
pub(crate) struct Sorting {
    samples: Vec<u64>,
    /// The rows that take part, from the lowest.
    rows: Vec<u32>,
    /// Their keys, each with its index in that list.
    keys: Vec<u64>,
    pairs: Vec<[u32; 2]>,
}

/// The most rows that take part. It bounds the work where the samples mislead.
fn most_rows(rows: usize) -> usize {
    4 * rows.div_ceil(WINDOWS)
}

impl Sorting {
    /// Makes room for a table of this many rows.
    pub fn reserve(&mut self, rows: usize) {
        if rows >= ORDERED {
            self.clear();
            self.samples.reserve(WINDOWS * SAMPLES);
            self.rows.reserve(most_rows(rows));
            self.keys.reserve(most_rows(rows));
            self.pairs.reserve(most_rows(rows));
        }
    }

    fn clear(&mut self) {
        self.samples.clear();
        self.rows.clear();
        self.keys.clear();
        self.pairs.clear();
    }

    /// The keys from which and up to which rows belong in a window, with a little to spare.
    fn keys_of(&mut self, bodies: &Columns<Body>, window: usize) -> [u64; 2] {
        let rows =
            (0..WINDOWS * SAMPLES).map(|sample| sample * bodies.rows() / (WINDOWS * SAMPLES));
        self.samples.extend(rows.map(|row| key_of(bodies.get(row).position, row)));
        self.samples.sort_unstable();
        let first = (window * SAMPLES).checked_sub(1).map_or(0, |sample| self.samples[sample]);
        [first, self.samples.get((window + 1) * SAMPLES + 1).copied().unwrap_or(u64::MAX)]
    }

    /// Lists the rows of a window and those that belong in it.
    fn gather(&mut self, table: &Table, window: usize) {
        let count = table.rows();
        let own = window * count / WINDOWS..(window + 1) * count / WINDOWS;
        let [first, end] = self.keys_of(&table.bodies, window);
        let mut room = most_rows(count) - own.len();
        for (tile, start) in table.tiles.all().iter().zip((0..).step_by(TILE_ROWS)) {
            let rows = start..count.min(start + TILE_ROWS);
            let Tile { min, max, .. } = *tile;
            let may_belong =
                key_of(min.into(), rows.start) < end && key_of(max.into(), rows.end) >= first;
            if !may_belong && (rows.end <= own.start || rows.start >= own.end) {
                continue;
            }
            for row in rows {
                let position = table.bodies.get(row).position;
                let is_drawn_in = !own.contains(&row)
                    && room > 0
                    && (first..end).contains(&key_of(position, row));
                room -= usize::from(is_drawn_in);
                if is_drawn_in || own.contains(&row) {
                    self.keys.push(key_of(position, self.rows.len()));
                    self.rows.push(row as u32);
                }
            }
        }
    }

    /// The swaps that sort those among themselves.
    fn plan(&mut self) {
        self.keys.sort_unstable();
        for start in 0..self.keys.len() {
            // Follows one cycle of the permutation. A key is replaced by its own index once its row is in place.
            let mut here = start;
            loop {
                let source = std::mem::replace(&mut self.keys[here], here as u64) as u32 as usize;
                if source == start {
                    break;
                }
                self.pairs.push([self.rows[here], self.rows[source]]);
                here = source;
            }
        }
    }
}

impl Crowd {
    /// Reads bodies. Moves rows, and leaves the tiles up to date.
    pub(crate) fn keep_order(&mut self, workers: &Workers, tick: u64) {
        for (table, index) in self.tables.iter_mut().zip(0..) {
            table.tiles.update(workers, &mut table.bodies);
            // Each kind has its own steps.
            let turn = tick + u64::from(index / 2);
            if table.rows() < ORDERED || !turn.is_multiple_of(INTERVAL) {
                continue;
            }
            let sorting = &mut self.sorting;
            sorting.clear();
            sorting.gather(table, (turn / INTERVAL) as usize % WINDOWS);
            sorting.plan();
            table.swap_rows(&sorting.pairs);
            for &row in sorting.pairs.as_flattened() {
                self.slots.moved(table.handles[row as usize], Location { table: index, row });
            }
            table.tiles.update(workers, &mut table.bodies);
        }
    }
}
