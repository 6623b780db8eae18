//! Everyone of every table in one list, for the passes where they meet.

use std::ops::Range;

use glam::Vec3;
use teem_navigation::avoid::{Agent, Index, Intent};
use teem_navigation::motion;
use teem_simd::{LANES, resize_large};
use teem_table::Handle;
use teem_table::error::{Error, check_range};
use teem_table::placement::check_position;
use teem_table::workers::Workers;

use crate::World;
use crate::table::Table;
use crate::world::State;

/// Scratch: all of it is rebuilt in each step. A character's number is its row, after the whole
/// blocks of the tables before.
#[derive(Default)]
pub(crate) struct Crowd {
    pub agents: Vec<Agent>,
    pub intents: Vec<Intent>,
    pub index: Index,
    /// Whether the index has everyone where they are now.
    pub is_current: bool,
}

/// The numbers of each table's rows.
pub(crate) fn numbers(tables: &[Table]) -> impl Iterator<Item = Range<usize>> + Clone {
    tables.iter().scan(0, |next: &mut usize, table| {
        let first = std::mem::replace(next, *next + table.rows().next_multiple_of(LANES));
        Some(first..first + table.rows())
    })
}

/// The table and the row of a number.
pub(crate) fn row_of(tables: &[Table], number: usize) -> Option<(&Table, usize)> {
    tables
        .iter()
        .zip(numbers(tables))
        .find(|(_, rows)| rows.contains(&number))
        .map(|(table, rows)| (table, number - rows.start))
}

impl State {
    /// Reads bodies and aims. Writes what everyone wants, and the index of where they are.
    pub(crate) fn index_crowd(&mut self, workers: &Workers, dt: f32) {
        let crowd = &mut self.crowd;
        let count = numbers(&self.tables).last().map_or(0, |rows| rows.end.next_multiple_of(LANES));
        resize_large(&mut crowd.agents, count, Agent::default());
        resize_large(&mut crowd.intents, count, Intent::default());
        for (table, rows) in self.tables.iter().zip(numbers(&self.tables)) {
            let lanes = rows.start..rows.end.next_multiple_of(LANES);
            motion::kernel::intend(
                workers,
                table.steering(),
                &table.bodies,
                dt,
                &mut crowd.agents[lanes.clone()],
                &mut crowd.intents[lanes.clone()],
            );
            crowd.agents[rows.end..lanes.end].iter_mut().for_each(Agent::withdraw);
            if table.has_ghosts {
                let standings = crowd.agents[rows].iter_mut().zip(table.standings.stored.iter());
                standings.filter(|row| row.1.ghost != 0).for_each(|row| row.0.withdraw());
            }
        }
        crowd.index.build(workers, &crowd.agents, &crowd.intents, self.movement.range);
    }
}

/// Answers questions about who is near a point. Any number of threads may ask at once.
#[derive(Clone, Copy)]
pub struct Neighbours<'a>(&'a State);

impl std::fmt::Debug for Neighbours<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Neighbours")
    }
}

impl Neighbours<'_> {
    /// Replaces `found` with everyone whose position is within `radius` metres of `centre`, and
    /// their distances, nearest first.
    pub fn within(
        &self,
        centre: impl Into<[f32; 3]>,
        radius: f32,
        found: &mut Vec<(Handle, f32)>,
    ) -> Result<(), Error> {
        let centre = centre.into();
        check_position(centre)?;
        check_range("the radius", radius, 0.0, f32::INFINITY)?;
        found.clear();
        self.0.crowd.index.within(Vec3::from(centre), radius, |number, distance| {
            found.extend(
                row_of(&self.0.tables, number).map(|(table, row)| (table.handles[row], distance)),
            );
        });
        found.sort_unstable_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        Ok(())
    }

    /// As [`Self::within`], for the `count` who are nearest, however far away.
    pub fn nearest(
        &self,
        centre: impl Into<[f32; 3]>,
        count: usize,
        found: &mut Vec<(Handle, f32)>,
    ) -> Result<(), Error> {
        let centre = centre.into();
        for radius in (0..16).map(|doublings| (1 << doublings) as f32).chain([f32::INFINITY]) {
            self.within(centre, radius, found)?;
            if found.len() >= count {
                break;
            }
        }
        found.truncate(count);
        Ok(())
    }
}

impl World {
    /// Radius and nearest-neighbour queries. The first call after a change takes time in proportion to the crowd.
    pub fn neighbours(&mut self) -> Neighbours<'_> {
        let (state, workers) = (&mut self.state, &self.workers);
        if !state.crowd.is_current {
            workers.enter(|| workers.pass("neighbours", || state.index_crowd(workers, 0.0)));
            state.crowd.is_current = true;
        }
        Neighbours(state)
    }
}
