//! Whose turn it is to avoid: those with someone [stirring](super::stirring) near them, and away from every focus only now and
//! then. The ground is cut into patches, and all who are in one take their turns together.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use glam::{Vec2, Vec3Swizzles};
use rayon::prelude::*;
use teem_table::workers::Workers;
use teem_table::{CHUNK_ROWS, Tile};

use super::grid::{FINENESS, Grid, cell_of, padded};
use super::{Agent, Index, Stirring};
use crate::Detail;

/// Someone has stirred near the patch since its last turn.
const STIRRED: u8 = 1;
/// It is near a focus.
const NEAR: u8 = 2;
/// There may be so many patches, or as many as there are agents.
const FEWEST_PATCHES: usize = 1 << 16;

/// How often a patch has a turn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rate {
    Full,
    Reduced,
}

fn most_patches(agents: usize) -> usize {
    agents.next_power_of_two().max(FEWEST_PATCHES)
}

/// How the cells of a grid make up patches. A patch is square, and no smaller than an agent's reach.
#[derive(Clone, Copy, Default, PartialEq)]
struct Layout {
    grid: Grid,
    /// A patch is two to this power strips high.
    coarseness: u32,
    rows: usize,
    columns: usize,
}

impl Layout {
    /// For a world of this many agents.
    fn of(grid: Grid, agents: usize) -> Self {
        let mut layout = Self { grid, ..Self::default() };
        loop {
            let [row, column] = layout.patch_of(grid.last_cell);
            layout.rows = row + 2;
            layout.columns = column + 2;
            if layout.rows * layout.columns <= most_patches(agents) {
                return layout;
            }
            layout.coarseness += 1;
        }
    }

    /// The row and the column of the patch that a strip and a column of cells are in. There is a border of patches all round.
    #[inline(always)]
    fn patch_at(&self, strip: u32, column: u32) -> [usize; 2] {
        [strip, column / FINENESS as u32].map(|part| (part >> self.coarseness) as usize + 1)
    }

    #[inline(always)]
    fn patch_of(&self, cell: u32) -> [usize; 2] {
        self.patch_at(self.grid.strip_of(cell), self.grid.column_of(cell))
    }

    /// The first cell of a strip that is in a column of patches, or else that of the next strip.
    fn first_cell(&self, strip: u32, column: usize) -> u32 {
        let column = ((column as u32 - 1) << self.coarseness) * FINENESS as u32;
        self.grid.cell(strip, column.min(self.grid.cell(1, 0)))
    }

    /// The row of the patches at a z. It may lie beyond the last.
    fn row_at(&self, z: f32) -> usize {
        let (strips, _) = self.grid.cover_box([Vec2::new(0.0, z); 2]);
        self.patch_at(strips[0], 0)[0]
    }

    /// The least and the greatest z of a row.
    fn span_of(&self, row: usize) -> [f32; 2] {
        [row - 1, row].map(|row| self.grid.start_of((row << self.coarseness) as u32))
    }

    /// For each row, the patches that a circle touches.
    fn cover(self, centre: Vec2, radius: f32) -> impl Iterator<Item = Range<usize>> {
        let radius = padded(radius);
        let rows =
            self.row_at(centre.y - radius)..self.rows.min(self.row_at(centre.y + radius) + 1);
        rows.map(move |row| {
            let [low, high] = self.span_of(row);
            let across = centre.y - centre.y.clamp(low, high);
            let half = (radius * radius - across * across).max(0.0).sqrt();
            let (_, columns) = self.grid.cover_box([centre - half, centre + half]);
            let [left, right] = columns.map(|column| self.patch_at(0, column)[1]);
            let first = row * self.columns;
            first + left.min(self.columns)..first + self.columns.min(right + 1)
        })
    }
}

/// The turns of one step. The default has everyone avoid.
#[derive(Default)]
pub struct Schedule {
    layout: Layout,
    /// Row by row. It is empty while everyone is due.
    patches: Vec<AtomicU8>,
    /// The steps from one turn to the next, if patches that are far from every focus take turns. One that is stirred then stays
    /// so until its turn.
    period: Option<u8>,
    /// The rows of the patches whose turn it is at the reduced rate.
    turn: Range<usize>,
}

impl Schedule {
    /// The most metres from a slab or a focus at which someone can be a neighbour of one who has a turn with it. `all` is round a
    /// world of this many agents, who notice others within `range`.
    pub fn reach(all: &Tile, agents: usize, range: f32) -> f32 {
        let between = range + 2.0 * all.radius;
        let extent = (all.max - all.min).xz().max_element() + Grid::MOST_ROUNDING;
        // Patches are doubled until they are few enough, and have a border.
        let patch = (2.1 * extent / (most_patches(agents) as f32).sqrt())
            .max(1.1 * between)
            .max(extent / 7000.0);
        between + 1.5 * patch
    }

    /// Plans a step. The index must be up to date with the `agents`.
    pub fn plan(
        &mut self,
        workers: &Workers,
        index: &Index,
        (agents, stirring): (&[Agent], &mut Stirring),
        detail: &Detail,
    ) {
        let layout = Layout::of(index.grid, agents.len());
        let is_same = std::mem::replace(&mut self.layout, layout) == layout;
        let is_owing = std::mem::replace(&mut self.period, detail.period()).is_some();
        // Marking the patches of most of a crowd would take longer than it saves.
        let is_all_stirred = stirring.count() > agents.len() / 4 * 3 || is_owing && !is_same;
        let more = most_patches(agents.len()).saturating_sub(self.patches.len());
        teem_simd::reserve_untouched(&mut self.patches, more);
        if is_owing && !is_all_stirred {
            self.forget_those_done();
        } else {
            self.patches.clear();
        }
        if is_all_stirred && self.period.is_none() {
            return;
        }

        let start = if is_all_stirred { STIRRED } else { 0 };
        self.patches.resize_with(layout.rows * layout.columns, || start.into());
        if !is_all_stirred {
            self.mark_stirred(workers, index, agents, stirring);
        }
        // The grid differs from step to step, so a row on the border of two slabs has the turns of both.
        let [low, high] = detail.slab();
        self.turn = layout.row_at(low)..layout.row_at(high) + 1;
        for &(centre, radius) in detail.circles() {
            for patches in layout.cover(centre, radius) {
                self.patches[patches].iter_mut().for_each(|patch| *patch.get_mut() |= NEAR);
            }
        }
    }

    /// Clears the patches that had their turn in the last step.
    fn forget_those_done(&mut self) {
        for (row, patches) in self.patches.chunks_mut(self.layout.columns).enumerate() {
            let had_turn = self.turn.contains(&row);
            for patch in patches.iter_mut().map(AtomicU8::get_mut) {
                *patch = if *patch == STIRRED && !had_turn { STIRRED } else { 0 };
            }
        }
    }

    fn mark_stirred(
        &self,
        workers: &Workers,
        index: &Index,
        agents: &[Agent],
        stirring: &Stirring,
    ) {
        let layout = self.layout;
        let mark = |patches: Range<usize>| {
            self.patches[patches].iter().for_each(|patch| patch.store(STIRRED, Ordering::Relaxed))
        };
        workers.for_each((0..agents.len()).into_par_iter().step_by(CHUNK_ROWS), |first| {
            let numbers = stirring.among(first..agents.len().min(first + CHUNK_ROWS));
            for agent in numbers.map(|number| &agents[number]).filter(|agent| agent.is_present()) {
                if agent.radius > index.widest {
                    let reach = agent.radius + index.range + index.widest;
                    layout.cover(agent.position.into(), reach).for_each(mark);
                    continue;
                }
                let [row, column] = layout.patch_of(layout.grid.cell_at(agent.position.into()));
                for row in row - 1..=row + 1 {
                    let middle = row * layout.columns + column;
                    mark(middle - 1..middle + 2);
                }
            }
        });
        // A large body meets those who are further off than the patches beside its own.
        for &place in &index.pairs.large {
            let [row, column] = layout.patch_of(cell_of(index.keys[place as usize]));
            let own = row * layout.columns + column;
            mark(own..own + 1);
        }
    }

    /// The steps from one turn to the next, at the reduced rate.
    pub(super) fn period(&self) -> u8 {
        self.period.unwrap_or(1)
    }

    /// The runs of some `places` whose turn it is at one rate.
    pub(super) fn runs<'a>(
        &'a self,
        index: &'a Index,
        mut places: Range<usize>,
        rate: Rate,
    ) -> impl Iterator<Item = Range<usize>> {
        let (wanted, rows) = match (self.period, rate) {
            (None, Rate::Full) => (STIRRED, 0..usize::MAX),
            (None, Rate::Reduced) => (STIRRED, 0..0),
            (Some(_), Rate::Full) => (STIRRED | NEAR, 0..usize::MAX),
            (Some(_), Rate::Reduced) => (STIRRED, self.turn.clone()),
        };
        let keys = &index.keys[..places.end];
        let layout = self.layout;
        std::iter::from_fn(move || {
            while !rows.is_empty() && !places.is_empty() {
                if self.patches.is_empty() {
                    return Some(std::mem::take(&mut places));
                }
                // Along a strip, the patches that are due are found first, and then who is in them.
                let own = cell_of(keys[places.start]);
                let [row, column] = layout.patch_of(own);
                let patches = &self.patches[row * layout.columns..][..layout.columns];
                let is_due = |patch: &AtomicU8| patch.load(Ordering::Relaxed) == wanted;
                let skipped = if rows.contains(&row) {
                    patches[column..].iter().position(is_due)
                } else {
                    None
                };
                let first = skipped.map_or(layout.columns, |skipped| column + skipped);
                let end = first + patches[first..].iter().take_while(|patch| is_due(patch)).count();
                let [start, end] = [first, end].map(|column| {
                    let bound = layout.first_cell(layout.grid.strip_of(own), column);
                    places.start + keys[places.start..].partition_point(|&key| cell_of(key) < bound)
                });
                places.start = end;
                if start < end {
                    return Some(start..end);
                }
            }
            None
        })
    }
}
