//! What characters notice of each other and of traps.

use glam::Vec3;
use rayon::prelude::*;
use teem_simd::{LANES, Simd, dispatch};
use teem_table::error::Error;
use teem_table::workers::Workers;
use teem_table::{Chunk, Handle, Location, Row};

use crate::World;
use crate::behaviour::{Input, Machine, RunBlock};
use crate::items::reference::with;
use crate::movement::crowd::numbers;
use crate::table::Table;
use crate::traps::{Census, Member};
use crate::world::State;

/// Metres of a search's radius for each tick between searches, and the most ticks.
const PACING: (f32, u64) = (5.0, 8);
/// Metres of travel in one step beyond which the crowd is sorted again for the census.
const MOST_DRIFT: f32 = 2.0;

/// Scratch.
#[derive(Default)]
pub(crate) struct Senses {
    members: Vec<Member>,
    pub census: Census,
    /// The groups that the census is of, while it is current.
    groups: Option<u32>,
    has_members: bool,
}

/// One sense of one table.
struct Search<'a> {
    state: &'a State,
    table: &'a Table,
    bit: u32,
    sense: usize,
    groups: u32,
    radius: f32,
}

impl Search<'_> {
    /// Whoever was found is kept for as long as they would be found.
    #[inline(always)]
    fn look<S: Simd>(&self, simd: S, row: usize, found: &mut Handle) -> bool {
        let (handle, here) =
            (self.table.handles[row], Vec3::from(self.table.bodies.get(row).position));
        let period = ((self.radius / PACING.0).ceil() as u64).clamp(1, PACING.1);
        let is_due = (self.state.tick + handle.slot() as u64).is_multiple_of(period);
        if *found == Handle::default() && !is_due {
            return false;
        }
        let stays = self.state.slots.find(*found).is_ok_and(|Location { table, row }| {
            let (table, row) = (&self.state.tables[table as usize], row as usize);
            let standing = table.standings.get(row);
            (standing.groups & self.groups != 0 || self.groups == u32::MAX)
                && standing.ghost == 0
                && here.distance_squared(table.bodies.get(row).position.into())
                    <= self.radius * self.radius
        });
        if !stays {
            *found = self
                .state
                .senses
                .census
                .nearest(simd, here, self.radius, handle)
                .unwrap_or_default();
        }
        is_due || !stays
    }

    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        runs: Chunk<RunBlock>,
        sightings: &mut [Handle],
        watchers: &mut Vec<(u32, bool)>,
    ) {
        let states = &self.table.machines.machine().states;
        for (index, found) in sightings[..runs.rows].iter_mut().enumerate() {
            let (block, lane, row) =
                (&mut runs.blocks[index / LANES], index % LANES, runs.first_row + index);
            let state = &states[u32::get(&block.state, lane) as usize];
            if state.needs & self.bit != 0 {
                let has_looked = self.look(simd, row, found);
                with(u32::get(&block.inputs, lane), self.bit, *found != Handle::default())
                    .set(&mut block.inputs, lane);
                if state.target == Some(self.sense) && (has_looked || state.effects.faces) {
                    watchers.push((row as u32, has_looked));
                }
            }
        }
    }
}

impl World {
    /// The [target](crate::State::target) of a character's state, if it has found one.
    pub fn target(&self, handle: Handle) -> Result<Option<Handle>, Error> {
        let Location { table, row } = self.state.slots.find(handle)?;
        Ok(self.state.tables[table as usize]
            .target_of(row as usize)
            .filter(|&target| self.contains(target)))
    }
}

impl State {
    /// Makes the census one of these groups, where they are now.
    pub(crate) fn take_census(&mut self, workers: &Workers, groups: u32) {
        let members = &mut self.senses.members;
        if !std::mem::replace(&mut self.senses.has_members, true) {
            members.resize(self.crowd.agents.len(), bytemuck::Zeroable::zeroed());
            for (table, rows) in self.tables.iter().zip(numbers(&self.tables)) {
                for (row, (member, &handle)) in
                    members[rows].iter_mut().zip(&table.handles).enumerate()
                {
                    *member = Member {
                        position: table.bodies.get(row).position,
                        groups: table.standings.get(row).groups,
                        handle,
                    };
                }
            }
        }
        if self.senses.groups.replace(groups) != Some(groups) {
            self.senses.census.take(&self.crowd.index, members, groups);
            if self.senses.census.drift > MOST_DRIFT {
                self.index_crowd(workers, 0.0);
                self.senses.census.take(&self.crowd.index, &self.senses.members, groups);
            }
        }
    }

    /// Reads bodies and groups. Writes who is in traps, the machines' senses, and what states do about their targets.
    pub(crate) fn sense(&mut self, workers: &Workers, _: f32) {
        (self.senses.groups, self.senses.has_members) = (None, false);
        self.poll_traps(workers);
        for index in 0..self.tables.len() {
            let machine = self.tables[index].machines.machine();
            for sense in 0..if self.tables[index].rows() > 0 { machine.senses.len() } else { 0 } {
                let bit = 1 << (usize::from(Machine::GAME_BITS) + sense);
                match self.tables[index].machines.machine().senses[sense] {
                    Input::Near(groups, radius) => {
                        self.look_around(workers, index, (sense, bit), groups, radius)
                    }
                    Input::InTrap(tag) => self.feel_traps(index, bit, tag, false),
                    Input::TrapSprung(tag) => self.feel_traps(index, bit, tag, true),
                    Input::Bit(_) | Input::Arrived => {}
                }
            }
            let mut watchers = std::mem::take(&mut self.tables[index].conduct.watchers);
            for (row, has_looked) in watchers.drain() {
                self.follow_target(Location { table: index as u32, row }, has_looked);
            }
            self.tables[index].conduct.watchers = watchers;
        }
    }

    fn look_around(
        &mut self,
        workers: &Workers,
        index: usize,
        (sense, bit): (usize, u32),
        groups: u32,
        radius: f32,
    ) {
        self.take_census(workers, groups);
        // Taken out for the pass, so that every table can be read.
        let Table { machines, conduct, .. } = &mut self.tables[index];
        let Some(mut sightings) = conduct.sightings[sense].take() else { return };
        let (mut runs, mut watchers) =
            (std::mem::take(&mut machines.runs), std::mem::take(&mut conduct.watchers));
        let search = Search { state: self, table: &self.tables[index], bit, sense, groups, radius };
        let chunks = (runs.chunks_mut(), sightings.chunks_mut(), watchers.lists()).into_par_iter();
        workers.for_each(chunks, |(runs, sightings, watchers)| {
            dispatch!(workers.level, simd => search.run(simd, runs, sightings.blocks.as_flattened_mut(), watchers));
        });
        let Table { machines, conduct, .. } = &mut self.tables[index];
        (machines.runs, conduct.sightings[sense], conduct.watchers) =
            (runs, Some(sightings), watchers);
    }

    fn feel_traps(&mut self, index: usize, bit: u32, tag: u32, is_for_all: bool) {
        let tagged =
            || self.traps.laid.iter().filter(|laid| laid.trap.is_some_and(|trap| trap.tag == tag));
        let is_sprung =
            is_for_all && tagged().any(|laid| laid.has_viewer || !laid.inside.is_empty());
        let runs = &mut self.tables[index].machines.runs;
        for inputs in runs.blocks_mut().iter_mut().flat_map(|block| block.inputs.as_mut_array()) {
            *inputs = with(*inputs, bit, is_sprung);
        }
        let inside = tagged().filter(|_| !is_for_all).flat_map(|laid| &laid.inside);
        for location in inside
            .flat_map(|&handle| self.slots.find(handle))
            .filter(|at| at.table as usize == index)
        {
            runs.edit(location.row as usize, |run| run.inputs |= bit);
        }
    }
}
