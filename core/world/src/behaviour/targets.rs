//! How characters search for targets near them.

use glam::Vec3;
use rayon::prelude::*;
use teem_navigation::level::{Mesh, Sight};
use teem_simd::{LANES, Simd, dispatch};
use teem_table::error::Error;
use teem_table::random::Random;
use teem_table::workers::Workers;
use teem_table::{Chunk, Handle, Location, Row, Whole};

use super::{Behaving, Choosing, Input, Machine, RunBlock, Sensed, Targeting};
use crate::World;
use crate::crowd::Crowd;
use crate::items::reference::with;
use crate::movement::mesh_of;
use crate::table::Table;
use crate::traps::Census;

/// A wide search costs more, so it is repeated less often: one tick apart for each so many metres of its radius.
const METRES_PER_TICK: f32 = 5.0;
/// The most ticks between two searches.
const LONGEST_PERIOD: u64 = 8;
/// The height of a character's eyes, as a share of its own.
const EYE_HEIGHT: f32 = 0.9;

/// One sense of one table, by their indices.
#[derive(Clone, Copy)]
struct TableSense {
    table: usize,
    sense: usize,
}

/// What the search for one sense of one table reads.
struct Search<'a> {
    crowd: &'a Crowd,
    census: &'a Census,
    mesh: Option<&'a Mesh>,
    /// How many attackers each character has, by its handle's slot. It is empty unless the targeting is shared.
    attackers: &'a [u32],
    tick: u64,
    table: &'a Table,
    sense: usize,
    targeting: Targeting,
    /// Whether a target that was given will do.
    takes_given: bool,
}

/// What one task of a search writes.
struct Findings<'a> {
    runs: Chunk<'a, RunBlock>,
    sightings: &'a mut [Handle],
    /// The rows whose states act on this target, and whether each has just looked.
    watchers: &'a mut Vec<(u32, bool)>,
    /// The rows that have just chosen a shared target, and how many attackers that had then.
    suitors: &'a mut Vec<(u32, u32)>,
}

/// What one character did about its target in this tick.
struct Looked {
    has_looked: bool,
    has_chosen: bool,
}

fn bit_of(sense: usize) -> u32 {
    1 << (usize::from(Machine::GAME_BITS) + sense)
}

fn eyes_of(table: &Table, row: usize) -> Vec3 {
    let body = table.bodies.get(row);
    Vec3::from(body.position) + Vec3::Y * (EYE_HEIGHT * table.character.height() * body.scale)
}

impl Search<'_> {
    #[inline(always)]
    fn groups_of(&self, row: usize) -> u32 {
        self.targeting.groups.unwrap_or_else(|| self.table.behaviour.enemies.get(row))
    }

    #[inline(always)]
    fn attackers_of(&self, target: Handle) -> u32 {
        self.attackers.get(target.slot()).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn can_see(&self, sight: &mut Option<Sight>, row: usize, target: Handle) -> bool {
        let Some(sight) = sight else { return true };
        let eyes = self.crowd.row(target).map(|(table, row)| eyes_of(table, row));
        eyes.is_ok_and(|eyes| sight.is_clear(eyes_of(self.table, row), eyes))
    }

    fn sight(&self) -> Option<Sight<'_>> {
        if self.targeting.needs_sight { self.mesh.map(Sight::new) } else { None }
    }

    #[inline(always)]
    fn has_given_target(&self, row: usize) -> bool {
        self.takes_given && self.table.behaviour.given_targets.get(row) != Handle::default()
    }

    /// The best target for a row, or the default handle for none.
    #[inline(always)]
    fn choose<S: Simd>(&self, simd: S, row: usize, sight: &mut Option<Sight>) -> Handle {
        let Targeting { radius, choosing, most, .. } = self.targeting;
        let seeker = self.table.handles[row];
        let groups = self.groups_of(row);
        let here = self.table.position_of(row);
        let has_room = |other: Handle| other != seeker && self.attackers_of(other) < most;
        if groups == 0 {
            return Handle::default();
        }
        if choosing == Choosing::Nearest {
            let will_do = |other| has_room(other) && self.can_see(sight, row, other);
            return self.census.nearest(simd, (here, radius), groups, will_do).unwrap_or_default();
        }
        let mut best = Handle::default();
        // The lowest score wins, and then the least distance.
        let mut best_rank = (f64::INFINITY, f32::INFINITY);
        self.census.visit(simd, (here, radius), groups, |other, square| {
            let score = match choosing {
                Choosing::Random => {
                    Random::new(seeker.to_bits() ^ self.tick << 24, other.to_bits()).0.into()
                }
                Choosing::Lowest(gauge) => {
                    self.crowd.row(other).map_or(0.0, |(table, row)| gauge.read(table, row))
                }
                Choosing::LeastAttacked | Choosing::Nearest => self.attackers_of(other).into(),
            };
            if (score, square) < best_rank && has_room(other) && self.can_see(sight, row, other) {
                best = other;
                best_rank = (score, square);
            }
        });
        best
    }

    /// Whether a row would still find someone, leaving sight and other attackers aside.
    #[inline(always)]
    fn is_in_reach(&self, row: usize, other: Handle) -> bool {
        let groups = self.groups_of(row);
        let radius = self.targeting.radius;
        self.crowd.row(other).is_ok_and(|(table, other_row)| {
            let standing = table.standings.get(other_row);
            (standing.groups & groups != 0 || groups == u32::MAX)
                && standing.ghost == 0
                && other != self.table.handles[row]
                && self.table.position_of(row).distance_squared(table.position_of(other_row))
                    <= radius * radius
        })
    }

    /// Keeps the target that a row has found for as long as it would still be found, and otherwise chooses another.
    #[inline(always)]
    fn look<S: Simd>(
        &self,
        simd: S,
        row: usize,
        is_attacker: bool,
        found: &mut Handle,
        sight: &mut Option<Sight>,
    ) -> Looked {
        let period =
            ((self.targeting.radius / METRES_PER_TICK).ceil() as u64).clamp(1, LONGEST_PERIOD);
        let is_due = (self.tick + self.table.handles[row].slot() as u64).is_multiple_of(period);
        if self.has_given_target(row) {
            *found = Handle::default();
            return Looked { has_looked: is_due, has_chosen: false };
        }
        if *found == Handle::default() && !is_due {
            return Looked { has_looked: false, has_chosen: false };
        }
        let stays = self.is_in_reach(row, *found)
            && (is_attacker || self.attackers_of(*found) < self.targeting.most)
            && (!is_due || self.can_see(sight, row, *found));
        if !stays {
            *found = self.choose(simd, row, sight);
        }
        Looked { has_looked: is_due || !stays, has_chosen: !stays }
    }

    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, findings: Findings) {
        let Findings { runs, sightings, watchers, suitors } = findings;
        let states = &self.table.behaviour.machines.machine().states;
        let bit = bit_of(self.sense);
        let mut sight = self.sight();
        for (index, found) in sightings[..runs.rows].iter_mut().enumerate() {
            let block = &mut runs.blocks[index / LANES];
            let lane = index % LANES;
            let row = runs.first_row + index;
            let state = &states[u32::get(&block.state, lane) as usize];
            if state.needs & bit == 0 {
                continue;
            }
            let is_attacker = state.uses & bit != 0;
            let Looked { has_looked, has_chosen } =
                self.look(simd, row, is_attacker, found, &mut sight);
            let has_found = *found != Handle::default();
            let has_target = self.has_given_target(row) || has_found;
            with(u32::get(&block.inputs, lane), bit, has_target).set(&mut block.inputs, lane);
            if has_chosen && is_attacker && has_found && self.targeting.is_shared() {
                suitors.push((row as u32, self.attackers_of(*found)));
            }
            if state.target == Some(self.sense) && (has_looked || state.effects.faces) {
                watchers.push((row as u32, has_looked));
            }
        }
    }
}

impl World {
    /// The target that a character was [given](crate::Command::SetTarget), or else the one that its [state](crate::State::target) has found.
    pub fn target(&self, handle: Handle) -> Result<Option<Handle>, Error> {
        let (table, row) = self.crowd.row(handle)?;
        Ok(table.target_of(row).filter(|&target| self.contains(target)))
    }
}

impl Table {
    /// The index of this input among its senses, if it has it and has any rows.
    fn sense_of(&self, input: Input) -> Option<usize> {
        if self.rows() == 0 {
            return None;
        }
        self.behaviour.machines.machine().senses.iter().position(|sense| *sense == input)
    }
}

impl Behaving<'_> {
    /// Takes back the targets that were given, and have gone or are ghosts.
    pub(super) fn drop_lost_targets(&mut self) {
        for index in 0..self.crowd.tables.len() {
            for row in 0..self.crowd.tables[index].behaviour.given_targets.stored.len() {
                let target = self.crowd.tables[index].behaviour.given_targets.get(row);
                let is_there =
                    || self.crowd.row(target).is_ok_and(|(table, row)| !table.is_ghost(row));
                if target != Handle::default() && !is_there() {
                    self.give_target(Location { table: index as u32, row: row as u32 }, None);
                }
            }
        }
    }

    /// Has a table look for someone by one of its senses. Where attackers are counted, the first table with that
    /// sense searches for all the tables.
    pub(super) fn look_around(
        &mut self,
        workers: &Workers,
        sensed: &mut Sensed,
        index: usize,
        sense: usize,
    ) {
        let input = self.crowd.tables[index].behaviour.machines.machine().senses[sense];
        let Some(targeting) = input.targeting() else { return };
        sensed.neighbourhood.attackers.clear();
        if !targeting.is_shared() {
            return self.search(workers, sensed, TableSense { table: index, sense }, targeting);
        }
        if self.crowd.tables[..index].iter().any(|table| table.sense_of(input).is_some()) {
            return;
        }
        let attackers = &mut sensed.neighbourhood.attackers;
        attackers.resize(self.crowd.slots.capacity(), 0);
        for table in index..self.crowd.tables.len() {
            if let Some(sense) = self.crowd.tables[table].sense_of(input) {
                self.count_attackers(attackers, TableSense { table, sense }, targeting.most);
            }
        }
        for table in index..self.crowd.tables.len() {
            if let Some(sense) = self.crowd.tables[table].sense_of(input) {
                self.search(workers, sensed, TableSense { table, sense }, targeting);
                self.settle_suitors(workers, sensed, TableSense { table, sense }, targeting);
            }
        }
    }

    /// Counts the attackers in a table who keep their targets. An attacker over the limit gets itself as its target.
    /// That is never in reach, so it looks again at once.
    fn count_attackers(&mut self, attackers: &mut [u32], which: TableSense, most: u32) {
        let TableSense { table: index, sense } = which;
        let Crowd { tables, slots, .. } = &mut *self.crowd;
        let Table { behaviour, handles, .. } = &mut tables[index];
        let Some(sightings) = &mut behaviour.sightings[sense] else { return };
        let states = &behaviour.machines.machine().states;
        let sightings = &mut sightings.blocks_mut().as_flattened_mut()[..handles.len()];
        for (row, found) in sightings.iter_mut().enumerate() {
            let is_attacker = || {
                states[behaviour.machines.runs.get(row).state as usize].uses & bit_of(sense) != 0
            };
            if slots.find(*found).is_ok() && is_attacker() {
                let count = &mut attackers[found.slot()];
                if *count < most {
                    *count += 1;
                } else {
                    *found = handles[row];
                }
            }
        }
    }

    fn searcher<'a>(
        &'a self,
        sensed: &'a Sensed,
        which: TableSense,
        targeting: Targeting,
    ) -> Search<'a> {
        let table = &self.crowd.tables[which.table];
        let input = table.behaviour.machines.machine().senses[which.sense];
        Search {
            crowd: self.crowd,
            census: &sensed.neighbourhood.census,
            mesh: mesh_of(&self.movement.level),
            attackers: &sensed.neighbourhood.attackers,
            tick: sensed.tick,
            table,
            sense: which.sense,
            targeting,
            takes_given: matches!(input, Input::Finds(_)),
        }
    }

    fn search(
        &mut self,
        workers: &Workers,
        sensed: &mut Sensed,
        which: TableSense,
        targeting: Targeting,
    ) {
        let TableSense { table: index, sense } = which;
        let enemies = || {
            self.crowd.tables[index].behaviour.enemies.stored.iter().fold(0, |all, own| all | own)
        };
        sensed.neighbourhood.take_census(
            workers,
            &self.crowd.tables,
            targeting.groups.unwrap_or_else(enemies),
        );
        // Taken out for the pass, so that every table can be read.
        let behaviour = &mut self.crowd.tables[index].behaviour;
        let Some(mut sightings) = behaviour.sightings[sense].take() else { return };
        let mut runs = std::mem::take(&mut behaviour.machines.runs);
        let mut watchers = std::mem::take(&mut behaviour.watchers);
        let mut suitors = std::mem::take(&mut behaviour.suitors);
        let search = self.searcher(sensed, which, targeting);
        let chunks = (runs.chunks_mut(), sightings.chunks_mut(), watchers.lists(), suitors.lists())
            .into_par_iter();
        workers.for_each(chunks, |(runs, sightings, watchers, suitors)| {
            let findings = Findings {
                runs,
                sightings: sightings.blocks.as_flattened_mut(),
                watchers,
                suitors,
            };
            dispatch!(workers.level, simd => search.run(simd, findings));
        });
        let behaviour = &mut self.crowd.tables[index].behaviour;
        behaviour.machines.runs = runs;
        behaviour.sightings[sense] = Some(sightings);
        behaviour.watchers = watchers;
        behaviour.suitors = suitors;
    }

    /// Those who have chosen at the same time take their targets in turn. One whose choice is no longer good chooses again.
    fn settle_suitors(
        &mut self,
        workers: &Workers,
        sensed: &mut Sensed,
        which: TableSense,
        targeting: Targeting,
    ) {
        let TableSense { table: index, sense } = which;
        let mut suitors = std::mem::take(&mut self.crowd.tables[index].behaviour.suitors);
        for (row, attackers_then) in suitors.drain() {
            let row = row as usize;
            let search = self.searcher(sensed, which, targeting);
            let Some(sightings) = &search.table.behaviour.sightings[sense] else { continue };
            let mut found = sightings.get(row).0;
            let attackers = search.attackers_of(found);
            let is_outdated =
                targeting.choosing == Choosing::LeastAttacked && attackers != attackers_then;
            if attackers >= targeting.most || is_outdated {
                found =
                    dispatch!(workers.level, simd => search.choose(simd, row, &mut search.sight()));
            }
            let behaviour = &mut self.crowd.tables[index].behaviour;
            if let Some(sightings) = &mut behaviour.sightings[sense] {
                sightings.set(row, Whole(found));
            }
            if found == Handle::default() {
                behaviour.machines.set_input(row, Machine::GAME_BITS + sense as u8, false);
            } else {
                sensed.neighbourhood.attackers[found.slot()] += 1;
            }
        }
        self.crowd.tables[index].behaviour.suitors = suitors;
    }
}
