//! Whom characters find near them, and take as targets.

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

/// Metres of a search's radius for each tick between searches, and the most ticks.
const PACING: (f32, u64) = (5.0, 8);
/// The share of its height at which a character has its eyes.
const EYES: f32 = 0.9;

/// One sense of one table.
struct Search<'a> {
    crowd: &'a Crowd,
    census: &'a Census,
    mesh: Option<&'a Mesh>,
    /// By a handle's slot. It is empty unless the targeting is shared.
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
    watchers: &'a mut Vec<(u32, bool)>,
    suitors: &'a mut Vec<(u32, u32)>,
}

fn bit_of(sense: usize) -> u32 {
    1 << (usize::from(Machine::GAME_BITS) + sense)
}

fn eyes_of(table: &Table, row: usize) -> Vec3 {
    let body = table.bodies.get(row);
    Vec3::from(body.position) + Vec3::Y * (EYES * table.character.height() * body.scale)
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
        self.mesh.filter(|_| self.targeting.needs_sight).map(Sight::new)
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
        let mut best = ((f64::INFINITY, f32::INFINITY), Handle::default());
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
            if (score, square) < best.0 && has_room(other) && self.can_see(sight, row, other) {
                best = ((score, square), other);
            }
        });
        best.1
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

    /// Whoever was found is kept for as long as they would be found. Tells whether it has looked, and whether it has chosen anew.
    #[inline(always)]
    fn look<S: Simd>(
        &self,
        simd: S,
        (row, is_attacker): (usize, bool),
        found: &mut Handle,
        sight: &mut Option<Sight>,
    ) -> [bool; 2] {
        let period = ((self.targeting.radius / PACING.0).ceil() as u64).clamp(1, PACING.1);
        let is_due = (self.tick + self.table.handles[row].slot() as u64).is_multiple_of(period);
        if self.takes_given && self.table.behaviour.given_targets.get(row) != Handle::default() {
            *found = Handle::default();
            return [is_due, false];
        }
        if *found == Handle::default() && !is_due {
            return [false; 2];
        }
        let stays = self.is_in_reach(row, *found)
            && (is_attacker || self.attackers_of(*found) < self.targeting.most)
            && (!is_due || self.can_see(sight, row, *found));
        if !stays {
            *found = self.choose(simd, row, sight);
        }
        [is_due || !stays, !stays]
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
            let [has_looked, is_new] = self.look(simd, (row, is_attacker), found, &mut sight);
            let is_given = self.takes_given
                && self.table.behaviour.given_targets.get(row) != Handle::default();
            with(u32::get(&block.inputs, lane), bit, is_given || *found != Handle::default())
                .set(&mut block.inputs, lane);
            if is_new && is_attacker && *found != Handle::default() && self.targeting.is_shared() {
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
        let senses = &self.behaviour.machines.machine().senses;
        senses.iter().position(|sense| *sense == input).filter(|_| self.rows() > 0)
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

    /// Has a table look for someone by one of its senses. Where attackers count, the first table that has that does it for all.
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
            return self.search(workers, sensed, (index, sense), targeting);
        }
        if self.crowd.tables[..index].iter().any(|table| table.sense_of(input).is_some()) {
            return;
        }
        sensed.neighbourhood.attackers.resize(self.crowd.slots.capacity(), 0);
        for index in index..self.crowd.tables.len() {
            if let Some(sense) = self.crowd.tables[index].sense_of(input) {
                self.count_attackers(
                    &mut sensed.neighbourhood.attackers,
                    (index, sense),
                    targeting.most,
                );
            }
        }
        for index in index..self.crowd.tables.len() {
            if let Some(sense) = self.crowd.tables[index].sense_of(input) {
                self.search(workers, sensed, (index, sense), targeting);
                self.settle_suitors(workers, sensed, (index, sense), targeting);
            }
        }
    }

    /// Counts those of a table who keep their targets. One too many is left with itself, so that it looks again at once.
    fn count_attackers(
        &mut self,
        attackers: &mut [u32],
        (index, sense): (usize, usize),
        most: u32,
    ) {
        let Crowd { tables, slots, .. } = &mut *self.crowd;
        let Table { behaviour, handles, .. } = &mut tables[index];
        let Some(sightings) = &mut behaviour.sightings[sense] else { return };
        let states = &behaviour.machines.machine().states;
        for (row, found) in
            sightings.blocks_mut().as_flattened_mut()[..handles.len()].iter_mut().enumerate()
        {
            let is_attacker = || {
                states[behaviour.machines.runs.get(row).state as usize].uses & bit_of(sense) != 0
            };
            if slots.find(*found).is_ok() && is_attacker() {
                match &mut attackers[found.slot()] {
                    count if *count < most => *count += 1,
                    _ => *found = handles[row],
                }
            }
        }
    }

    fn searcher<'a>(
        &'a self,
        sensed: &'a Sensed,
        (index, sense): (usize, usize),
        targeting: Targeting,
    ) -> Search<'a> {
        let table = &self.crowd.tables[index];
        Search {
            crowd: self.crowd,
            census: &sensed.neighbourhood.census,
            mesh: mesh_of(&self.movement.level),
            attackers: &sensed.neighbourhood.attackers,
            tick: sensed.tick,
            table,
            sense,
            targeting,
            takes_given: matches!(
                table.behaviour.machines.machine().senses[sense],
                Input::Finds(_)
            ),
        }
    }

    fn search(
        &mut self,
        workers: &Workers,
        sensed: &mut Sensed,
        (index, sense): (usize, usize),
        targeting: Targeting,
    ) {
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
        let search = self.searcher(sensed, (index, sense), targeting);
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
        (index, sense): (usize, usize),
        targeting: Targeting,
    ) {
        let mut suitors = std::mem::take(&mut self.crowd.tables[index].behaviour.suitors);
        for (row, seen) in suitors.drain() {
            let row = row as usize;
            let search = self.searcher(sensed, (index, sense), targeting);
            let Some(sightings) = &search.table.behaviour.sightings[sense] else { continue };
            let mut found = sightings.get(row).0;
            let now = search.attackers_of(found);
            if now >= targeting.most || targeting.choosing == Choosing::LeastAttacked && now != seen
            {
                found =
                    dispatch!(workers.level, simd => search.choose(simd, row, &mut search.sight()));
            }
            let behaviour = &mut self.crowd.tables[index].behaviour;
            behaviour.sightings[sense]
                .iter_mut()
                .for_each(|sightings| sightings.set(row, Whole(found)));
            match found == Handle::default() {
                true => behaviour.machines.set_input(row, Machine::GAME_BITS + sense as u8, false),
                false => sensed.neighbourhood.attackers[found.slot()] += 1,
            }
        }
        self.crowd.tables[index].behaviour.suitors = suitors;
    }
}
