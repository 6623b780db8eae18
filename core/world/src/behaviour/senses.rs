//! What characters notice of each other and of traps.

use glam::Vec3;
use rayon::prelude::*;
use teem_simd::{LANES, Simd, dispatch};
use teem_table::error::Error;
use teem_table::workers::Workers;
use teem_table::{Chunk, Handle, Location, Row};

use super::Behaving;
use crate::World;
use crate::behaviour::{Input, Machine, RunBlock};
use crate::crowd::Crowd;
use crate::items::reference::with;
use crate::movement::Neighbourhood;
use crate::table::Table;
use crate::traps::{Census, Traps};

/// Metres of a search's radius for each tick between searches, and the most ticks.
const PACING: (f32, u64) = (5.0, 8);
/// One sense of one table.
struct Search<'a> {
    crowd: &'a Crowd,
    census: &'a Census,
    tick: u64,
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
        let handle = self.table.handles[row];
        let here = Vec3::from(self.table.bodies.get(row).position);
        let period = ((self.radius / PACING.0).ceil() as u64).clamp(1, PACING.1);
        let is_due = (self.tick + handle.slot() as u64).is_multiple_of(period);
        if *found == Handle::default() && !is_due {
            return false;
        }
        let stays = self.crowd.slots.find(*found).is_ok_and(|Location { table, row }| {
            let table = &self.crowd.tables[table as usize];
            let row = row as usize;
            let standing = table.standings.get(row);
            (standing.groups & self.groups != 0 || self.groups == u32::MAX)
                && standing.ghost == 0
                && here.distance_squared(table.bodies.get(row).position.into())
                    <= self.radius * self.radius
        });
        if !stays {
            *found = self.census.nearest(simd, here, self.radius, handle).unwrap_or_default();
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
        let states = &self.table.behaviour.machines.machine().states;
        for (index, found) in sightings[..runs.rows].iter_mut().enumerate() {
            let block = &mut runs.blocks[index / LANES];
            let lane = index % LANES;
            let row = runs.first_row + index;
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
        let Location { table, row } = self.crowd.slots.find(handle)?;
        Ok(self.crowd.tables[table as usize]
            .target_of(row as usize)
            .filter(|&target| self.contains(target)))
    }
}

/// What machines sense.
pub(crate) struct Sensed<'a> {
    pub neighbourhood: &'a mut Neighbourhood,
    pub traps: &'a Traps,
    pub tick: u64,
}

impl Behaving<'_> {
    /// Reads bodies, groups and traps. Writes the machines' senses, and what states do about their targets.
    pub(crate) fn sense(&mut self, workers: &Workers, mut sensed: Sensed) {
        for index in 0..self.crowd.tables.len() {
            let machine = self.crowd.tables[index].behaviour.machines.machine();
            for sense in
                0..if self.crowd.tables[index].rows() > 0 { machine.senses.len() } else { 0 }
            {
                let bit = 1 << (usize::from(Machine::GAME_BITS) + sense);
                match self.crowd.tables[index].behaviour.machines.machine().senses[sense] {
                    Input::Near(groups, radius) => {
                        self.look_around(workers, &mut sensed, index, (sense, bit), groups, radius)
                    }
                    Input::InTrap(tag) => self.feel_traps(sensed.traps, index, bit, tag, false),
                    Input::TrapSprung(tag) => self.feel_traps(sensed.traps, index, bit, tag, true),
                    Input::Bit(_) | Input::Arrived => {}
                }
            }
            let mut watchers = std::mem::take(&mut self.crowd.tables[index].behaviour.watchers);
            for (row, has_looked) in watchers.drain() {
                self.follow_target(Location { table: index as u32, row }, has_looked);
            }
            self.crowd.tables[index].behaviour.watchers = watchers;
        }
    }

    fn look_around(
        &mut self,
        workers: &Workers,
        sensed: &mut Sensed,
        index: usize,
        (sense, bit): (usize, u32),
        groups: u32,
        radius: f32,
    ) {
        sensed.neighbourhood.take_census(workers, &self.crowd.tables, groups);
        // Taken out for the pass, so that every table can be read.
        let behaviour = &mut self.crowd.tables[index].behaviour;
        let Some(mut sightings) = behaviour.sightings[sense].take() else { return };
        let mut runs = std::mem::take(&mut behaviour.machines.runs);
        let mut watchers = std::mem::take(&mut behaviour.watchers);
        let search = Search {
            crowd: self.crowd,
            census: &sensed.neighbourhood.census,
            tick: sensed.tick,
            table: &self.crowd.tables[index],
            bit,
            sense,
            groups,
            radius,
        };
        let chunks = (runs.chunks_mut(), sightings.chunks_mut(), watchers.lists()).into_par_iter();
        workers.for_each(chunks, |(runs, sightings, watchers)| {
            dispatch!(workers.level, simd => search.run(simd, runs, sightings.blocks.as_flattened_mut(), watchers));
        });
        let behaviour = &mut self.crowd.tables[index].behaviour;
        behaviour.machines.runs = runs;
        behaviour.sightings[sense] = Some(sightings);
        behaviour.watchers = watchers;
    }

    fn feel_traps(&mut self, traps: &Traps, index: usize, bit: u32, tag: u32, is_for_all: bool) {
        let tagged =
            || traps.laid.iter().filter(|laid| laid.trap.is_some_and(|trap| trap.tag == tag));
        let is_sprung =
            is_for_all && tagged().any(|laid| laid.has_viewer || !laid.inside.is_empty());
        let runs = &mut self.crowd.tables[index].behaviour.machines.runs;
        for inputs in runs.blocks_mut().iter_mut().flat_map(|block| block.inputs.as_mut_array()) {
            *inputs = with(*inputs, bit, is_sprung);
        }
        let inside = tagged().filter(|_| !is_for_all).flat_map(|laid| &laid.inside);
        for location in inside
            .flat_map(|&handle| self.crowd.slots.find(handle))
            .filter(|at| at.table as usize == index)
        {
            runs.edit(location.row as usize, |run| run.inputs |= bit);
        }
    }
}
