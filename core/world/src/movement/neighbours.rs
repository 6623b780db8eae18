//! Everyone of every table in one list, for the passes where they meet.

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use teem_navigation::Detail;
use teem_navigation::avoid::{Agent, Changes, Index, Intent, Members, Moved, Schedule, Stirring};
use teem_navigation::level::{Limits, Mesh};
use teem_navigation::motion::aim;
use teem_navigation::motion::kernel::{self, Sources, Wishes};
use teem_simd::{LANES, reserve_touched, resize_large};
use teem_table::workers::Workers;
use teem_table::{Location, Outbox, Turns};

use super::rays::Extent;
use crate::World;
use crate::crowd::Crowd;
use crate::table::Table;
use crate::traps::{Census, Member};

/// Metres of travel in one step beyond which the crowd is sorted again for the census.
const MOST_DRIFT: f32 = 2.0;

/// No part of the state: all of it follows from that, and is kept only to save work. A character's number is its row, after the whole
/// blocks of the tables before.
#[derive(Default)]
pub(crate) struct Neighbourhood {
    pub agents: Vec<Agent>,
    pub intents: Vec<Intent>,
    pub stirring: Stirring,
    pub index: Index,
    pub detail: Detail,
    pub schedule: Schedule,
    /// Whether the index leaves idle tiles out, and if so the blocks that it has.
    is_partial: bool,
    blocks: Vec<u32>,
    /// For each table, those who have moved since the index was brought up to date.
    moved: Vec<Outbox<Moved>>,
    /// Whether those lists are kept.
    can_mend: bool,
    /// The limits that apply to each, by number. It is empty where the level has none.
    pub barred: Vec<Limits>,
    /// The number of each table's first row.
    pub firsts: Vec<usize>,
    pub(super) hulls: Vec<super::hulls::Placed>,
    /// The most metres that any of those reaches from its middle.
    pub(super) longest_hull: f32,
    pub(super) bypassing: super::hulls::Bypassing,
    /// Metres within which the index was built to find others.
    range: f32,
    members: Vec<Member>,
    has_members: bool,
    pub census: Census,
    /// By a handle's slot, how many have it as their target.
    pub attackers: Vec<u32>,
    /// How far the bodies reach, once a ray has asked.
    pub extent: OnceLock<Extent>,
    /// The groups that the census is of, while it is current.
    groups: Option<u32>,
}

/// The neighbourhood between steps, which the first query after a change brings up to date.
#[derive(Default)]
pub(crate) struct LazyIndex {
    current: OnceLock<Neighbourhood>,
    /// Its memory, while it is out of date.
    stale: Mutex<Neighbourhood>,
}

impl LazyIndex {
    #[inline]
    pub fn invalidate(&mut self) {
        if let Some(old) = self.current.take() {
            self.put_back(old);
        }
    }

    /// The same, after a change of the level or of the rules, which anyone at rest may have to move for.
    pub fn wake_everyone(&mut self) {
        let mut neighbourhood = self.take();
        neighbourhood.stirring.stir(0..neighbourhood.agents.len());
        self.put_back(neighbourhood);
    }

    /// Makes room for this many, and touches it, so that the first step need not.
    pub fn prepare(&mut self, count: usize) {
        let mut neighbourhood = self.take();
        reserve_touched(&mut neighbourhood.agents, count);
        reserve_touched(&mut neighbourhood.intents, count);
        neighbourhood.index.prepare(count);
        self.put_back(neighbourhood);
    }

    /// Lends it to a step.
    pub fn take(&mut self) -> Neighbourhood {
        self.invalidate();
        std::mem::take(self.stale.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn put_back(&mut self, neighbourhood: Neighbourhood) {
        self.stale = Mutex::new(neighbourhood);
    }
}

/// The numbers of each table's rows.
pub(crate) fn numbers(tables: &[Table]) -> impl Iterator<Item = Range<usize>> + Clone {
    tables.iter().scan(0, |next: &mut usize, table| {
        let first = *next;
        *next += table.rows().next_multiple_of(LANES);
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

impl Neighbourhood {
    #[inline]
    pub fn number(&self, location: Location) -> usize {
        self.firsts[location.table as usize] + location.row as usize
    }

    /// Reads bodies and aims. Writes what everyone wants, and the index of where they are.
    pub fn build(&mut self, workers: &Workers, tables: &[Table], range: f32, dt: f32) {
        self.intend(workers, tables, false, dt);
        self.sort(workers, range);
    }

    /// Works out what everyone wants, which is the first half of [`Self::build`]. If it `is_partial`, idle tiles are left out.
    pub fn intend(&mut self, workers: &Workers, tables: &[Table], is_partial: bool, dt: f32) {
        self.extent.take();
        let count = numbers(tables).last().map_or(0, |rows| rows.end.next_multiple_of(LANES));
        let was_partial = std::mem::replace(&mut self.is_partial, is_partial);
        let is_whole = !was_partial && !is_partial;
        self.can_mend = is_whole && count == self.agents.len() && self.are_few_stirring();
        resize_large(&mut self.agents, count, Agent::default());
        resize_large(&mut self.intents, count, Intent::default());
        self.stirring.resize(count);
        self.blocks.clear();
        teem_simd::reserve_untouched(&mut self.blocks, count / LANES);
        if !is_whole {
            self.stirring.stir(0..count);
        }
        self.firsts.resize(tables.len(), usize::MAX);
        self.moved.resize_with(tables.len(), Outbox::default);
        for (index, (table, rows)) in tables.iter().zip(numbers(tables)).enumerate() {
            let first = rows.start;
            if std::mem::replace(&mut self.firsts[index], first) != first {
                self.stirring.stir(rows.clone());
            }
            let moved = &mut self.moved[index];
            moved.fit(rows.len().next_multiple_of(LANES), 1);
            let wishes = Wishes {
                agents: &mut self.agents[first..],
                intents: &mut self.intents[first..],
                stirring: self.stirring.blocks_mut_from(first),
                moved: self.can_mend.then_some((moved, first)),
            };
            let sources = Sources {
                steering: table.steering(),
                bodies: &table.bodies,
                standings: &table.standings.stored,
                turns: Turns(if is_partial { &table.turns } else { &[] }),
            };
            if is_partial {
                let busy =
                    (0..rows.len()).step_by(LANES).filter(|&row| !sources.turns.at(row).is_idle);
                self.blocks.extend(busy.map(|row| ((first + row) / LANES) as u32));
            }
            kernel::intend(workers, sources, dt, wishes);
        }
    }

    fn are_few_stirring(&mut self) -> bool {
        self.stirring.count() <= self.agents.len() / Changes::RARITY
    }

    /// Brings the index up to date, which is the second half.
    pub fn sort(&mut self, workers: &Workers, range: f32) {
        self.range = range;
        let mends = self.can_mend && self.are_few_stirring();
        let changes = mends.then_some(Changes { stirring: &self.stirring, moved: &mut self.moved });
        let blocks = self.is_partial.then_some(&self.blocks[..]);
        let members = Members { agents: &self.agents, intents: &self.intents, blocks };
        self.index.update(workers, members, range, changes);
        self.moved.iter_mut().for_each(Outbox::clear);
    }

    /// An agent, to change after it was worked out.
    #[inline]
    pub fn agent_mut(&mut self, number: usize) -> &mut Agent {
        self.stirring.rouse(number);
        &mut self.agents[number]
    }

    /// Puts a passenger on a floor above all others for this step, so that neither its vehicle nor anyone else steers round it.
    /// Unlike a ghost, it is still found by traps and as a target.
    pub fn lift(&mut self, location: Location) {
        let number = self.number(location);
        self.stirring.rouse(number);
        self.intents[number].height = 2.0 * teem_table::limits::EXTENT;
    }

    /// Reads groups. Writes who is barred from what.
    pub fn find_limits(&mut self, mesh: Option<&Mesh>, tables: &[Table]) {
        let Some(mesh) = mesh.filter(|mesh| mesh.has_limits()) else { return self.barred.clear() };
        self.barred.resize(self.intents.len(), 0);
        for (table, rows) in tables.iter().zip(numbers(tables)) {
            for number in self.stirring.among(rows.clone()) {
                // The intents of idle tiles are out of date.
                let row = number - rows.start;
                self.barred[number] = table.barred(mesh, row);
            }
        }
    }

    /// Has the next census look at everyone again, as they have moved.
    pub fn forget_census(&mut self) {
        self.groups = None;
        self.has_members = false;
    }

    /// Makes the census one of these groups, where they are now.
    pub(crate) fn take_census(&mut self, workers: &Workers, tables: &[Table], groups: u32) {
        let members = &mut self.members;
        if !std::mem::replace(&mut self.has_members, true) {
            members.resize(self.agents.len(), bytemuck::Zeroable::zeroed());
            for (table, rows) in tables.iter().zip(numbers(tables)) {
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
        if self.groups.replace(groups) != Some(groups) {
            self.census.take(&self.index, members, groups);
            if self.census.drift > MOST_DRIFT {
                self.build(workers, tables, self.range, 0.0);
                self.census.take(&self.index, &self.members, groups);
            }
        }
    }
}

impl Table {
    /// The limits that apply to a row as it moves. One who only keeps a direction, or is moved by something else, has no
    /// way round a bench, and steps on it. One who stands still must not be woken by it.
    fn barred(&self, mesh: &Mesh, row: usize) -> Limits {
        let groups = self.standings.get(row).groups;
        let triangle = self.place_of(row).triangle;
        let Some(columns) = self.steered() else { return mesh.barred_to(groups, triangle) };
        let steering = columns.steering.get(row);
        let [speed_x, _, speed_z] = self.bodies.get(row).velocity;
        let is_still = speed_x == 0.0 && speed_z == 0.0;
        if steering.aim_kind == aim::DIRECTION || steering.delay > 0.0 || is_still {
            return mesh.barred_to(groups, triangle);
        }
        columns.journeys.get(row).barred(mesh, groups, triangle)
    }
}

impl World {
    /// Brings the neighbourhood up to date, if it is not.
    pub(super) fn neighbourhood(&self) -> &Neighbourhood {
        let Crowd { tables, index, .. } = &self.crowd;
        index.current.get_or_init(|| {
            let mut neighbourhood =
                std::mem::take(&mut *index.stale.lock().unwrap_or_else(PoisonError::into_inner));
            // On this thread alone: one that waited for others could take up a query of its own, and wait for itself.
            let workers = Workers::single(self.workers.level);
            neighbourhood.build(&workers, tables, self.movement.settings.range, 0.0);
            neighbourhood
        })
    }
}
