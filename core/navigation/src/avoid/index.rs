//! Agents sorted into strips, so that neighbours are near in memory. It takes no space or time
//! for empty ground.

use std::ops::Range;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use teem_simd::{LANES, prefetch, reserve_large, reserve_touched, resize_large};
use teem_table::CHUNK_ROWS;
use teem_table::workers::Workers;

use super::blocks::BATCH;
use super::bounds::{Bounds, Measure};
use super::grid::{Grid, cell_of, key_of, number_of};
use super::large::{LARGE, Pairs};
use super::patch::{Changes, Patch};
use super::sort::Sorter;
use super::{Agent, Intent};
use crate::level::BODY_HEIGHT;

/// Agents by which fetching runs ahead of copying.
const AHEAD: usize = 24;

/// Who an index is of. An agent's number is its place in these lists.
#[derive(Clone, Copy)]
pub struct Members<'a> {
    /// Those that are not present are left out.
    pub agents: &'a [Agent],
    /// What they want.
    pub intents: &'a [Intent],
    /// If not all: which blocks of them, from the lowest.
    pub blocks: Option<&'a [u32]>,
}

impl Members<'_> {
    pub(super) fn count(&self) -> usize {
        self.blocks.map_or(self.agents.len(), |blocks| blocks.len() * LANES)
    }

    /// The numbers of some of them, which start a block, in runs.
    #[inline(always)]
    pub(super) fn numbers(&self, some: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let blocks =
            self.blocks.map_or(&[][..], |blocks| &blocks[some.start / LANES..some.end / LANES]);
        let runs = blocks.chunk_by(|block, next| block + 1 == *next);
        let runs = runs.map(|run| run[0] as usize * LANES..(run[0] as usize + run.len()) * LANES);
        self.blocks.is_none().then_some(some).into_iter().chain(runs)
    }
}

/// Everyone, by strip and then along it.
#[derive(Default)]
pub struct Index {
    /// In order.
    pub(super) keys: Vec<u64>,
    /// In sorted order, and then a batch of padding that is far from everyone.
    pub(super) agents: Vec<Agent>,
    /// In the same order, or none if everyone is at the `lowest`.
    pub(super) heights: Vec<f32>,
    lowest: f32,
    /// Whether anyone is on another floor than anyone else.
    pub(super) has_floors: bool,
    /// The greatest radius of those who are not large.
    pub(super) widest: f32,
    /// Metres within which it was built to find neighbours.
    pub(super) range: f32,
    /// Metres within which one who is not large has all its neighbours who are not large.
    pub(super) reach: f32,
    pub(super) pairs: Pairs,
    /// Where all are on one floor, and all but the large have one radius, no greater than the range: that radius. Neighbours then rank by
    /// their distance alone.
    pub(super) plain_radius: Option<f32>,
    /// Whether all but the large have one radius and one priority.
    pub(super) is_uniform: bool,
    #[doc(hidden)]
    pub grid: Grid,
    sorter: Sorter,
    /// The bounds of everyone.
    bounds: Measure,
    /// The bounds of all but the large.
    small_bounds: Measure,
    pub(super) patch: Patch,
}

impl Index {
    /// Sorts the agents that are present, for finding neighbours within `range`.
    pub fn build(&mut self, workers: &Workers, agents: &[Agent], intents: &[Intent], range: f32) {
        self.update(workers, Members { agents, intents, blocks: None }, range, None);
    }

    /// The same. Given the `changes` since it was last brought up to date, it comes to just the same result in less time.
    pub fn update(
        &mut self,
        workers: &Workers,
        members: Members,
        range: f32,
        changes: Option<Changes>,
    ) {
        let stirring = changes.as_ref().map(|changes| changes.stirring);
        let all = self.bounds.take(workers, members, f32::MAX, stirring);
        let Bounds { fields: [min, max], heights: [lowest, highest], count, radii } = all;
        let largest = (range / 2.0).max(LARGE * radii / count as f32);
        let has_large = max.z > largest;
        let [least, most] = if has_large {
            self.small_bounds.take(workers, members, largest, None).fields
        } else {
            all.fields
        };
        let [_, _, least_radius, least_priority] = least.to_array();
        let [_, _, most_radius, most_priority] = most.to_array();
        let has_one_radius = most_radius == least_radius;
        self.range = range;
        self.widest = most_radius.max(0.0);
        self.has_floors = highest - lowest >= BODY_HEIGHT;
        self.is_uniform = has_one_radius && most_priority == least_priority;
        self.plain_radius =
            (!self.has_floors && has_one_radius && most_radius <= range).then_some(most_radius);
        self.reach = (range * range + 4.0 * self.widest * self.widest).sqrt();
        self.lowest = lowest;

        let corners = [Vec2::new(min.x, min.y), Vec2::new(max.x, max.y)];
        let grid = Grid::round(corners, self.reach, count);
        let has_heights = highest > lowest;
        let is_alike = std::mem::replace(&mut self.grid, grid) == grid
            && has_heights != self.heights.is_empty();
        match changes {
            Some(changes) if is_alike => self.mend(workers, members, changes),
            _ => self.sort(workers, members, count, has_heights),
        }
        self.agents[count..count + BATCH].fill(Agent { position: [1e9; 2], ..Agent::default() });

        let mut pairs = std::mem::take(&mut self.pairs);
        pairs.clear();
        if has_large {
            pairs.find(self);
        }
        self.pairs = pairs;
    }

    /// Makes room for this many agents, and touches it, so that the first sort need not.
    pub fn prepare(&mut self, agents: usize) {
        reserve_touched(&mut self.keys, agents);
        reserve_touched(&mut self.agents, agents + BATCH);
    }

    /// Starts afresh. `count` of the agents are present.
    fn sort(&mut self, workers: &Workers, members: Members, count: usize, has_heights: bool) {
        let grid = self.grid;
        let beyond = grid.last_cell + 1;
        let Members { agents, intents, .. } = members;
        // There is room for all, so that one who stops being a ghost allocates nothing.
        let more = agents.len().saturating_sub(self.keys.len());
        reserve_large(&mut self.keys, more);
        self.keys.resize(members.count(), 0);
        resize_large(&mut self.agents, agents.len() + BATCH, Agent::default());
        workers.for_each(self.keys.par_chunks_mut(CHUNK_ROWS).enumerate(), |(chunk, mut keys)| {
            for numbers in members.numbers(chunk * CHUNK_ROWS..chunk * CHUNK_ROWS + keys.len()) {
                let own = keys.split_off_mut(..numbers.len()).unwrap_or_default();
                for ((key, agent), number) in
                    own.iter_mut().zip(&agents[numbers.clone()]).zip(numbers)
                {
                    let cell = if agent.is_present() {
                        grid.cell_at(agent.position.into())
                    } else {
                        beyond
                    };
                    *key = key_of(cell, number);
                }
            }
        });
        let spare = &mut bytemuck::cast_slice_mut(&mut self.agents)[..self.keys.len()];
        self.sorter.sort(workers, &mut self.keys, spare, beyond.ilog2() + 1);
        self.keys.truncate(count);

        self.heights.clear();
        reserve_large(&mut self.heights, agents.len() + BATCH);
        let chunks = self.keys.par_chunks(CHUNK_ROWS);
        workers.for_each(
            chunks.clone().zip(self.agents.par_chunks_mut(CHUNK_ROWS)),
            |(keys, sorted)| gather(keys, agents, sorted, |agent| *agent),
        );
        if has_heights {
            self.heights.resize(count + BATCH, 0.0);
            workers
                .for_each(chunks.zip(self.heights.par_chunks_mut(CHUNK_ROWS)), |(keys, sorted)| {
                    gather(keys, intents, sorted, |intent| intent.height)
                });
        }
        self.patch.make_room(agents.len());
    }

    #[inline(always)]
    pub(super) fn height(&self, place: usize) -> f32 {
        self.heights.get(place).copied().unwrap_or(self.lowest)
    }

    /// The number of the agent at a place.
    #[inline(always)]
    pub fn number(&self, place: usize) -> usize {
        number_of(self.keys[place])
    }

    /// Visits the places of all who are in some strips and columns, from the first of each to the last.
    #[inline(always)]
    pub(super) fn visit(
        &self,
        ([low, high], [first, last]): ([u32; 2], [u32; 2]),
        mut visit: impl FnMut(usize),
    ) {
        let Some(&end) = self.keys.last() else { return };
        for strip in low..=high.min(self.grid.strip_of(cell_of(end))) {
            let mut place =
                self.keys.partition_point(|&key| cell_of(key) < self.grid.cell(strip, first));
            while self
                .keys
                .get(place)
                .is_some_and(|&key| cell_of(key) <= self.grid.cell(strip, last))
            {
                visit(place);
                place += 1;
            }
        }
    }

    /// Visits the number, the agent and the height of all who may be in a box.
    #[inline(always)]
    pub fn in_box(&self, corners: [Vec2; 2], mut visit: impl FnMut(usize, &Agent, f32)) {
        self.visit(
            self.grid.cover_box(corners),
            #[inline(always)]
            |place| visit(self.number(place), &self.agents[place], self.height(place)),
        );
    }

    /// Visits the same of all whose bodies may come within `reach` of a point. A large one may come twice.
    pub(crate) fn bodies_near(
        &self,
        point: Vec2,
        reach: f32,
        mut visit: impl FnMut(usize, &Agent, f32),
    ) {
        let reach = reach + self.widest;
        self.in_box([point - reach, point + reach], &mut visit);
        for place in self.pairs.large.iter().map(|&place| place as usize) {
            visit(self.number(place), &self.agents[place], self.height(place));
        }
    }

    /// Visits the number and the distance of everyone whose position is within `radius` of `centre`.
    pub fn within(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(usize, f32)) {
        self.visit(self.grid.cover(centre, radius), |place| {
            let [x, z] = self.agents[place].position;
            let distance = Vec3::new(x, self.height(place), z).distance(centre);
            if distance <= radius {
                visit(self.number(place), distance);
            }
        });
    }

    /// Everyone's cell, number and position, in order.
    pub fn entries(&self) -> impl Iterator<Item = (u32, usize, [f32; 2])> {
        let entries = self.keys.iter().zip(&self.agents);
        entries.map(|(&key, agent)| (cell_of(key), number_of(key), agent.position))
    }

    /// How many agents it holds.
    pub(crate) fn count(&self) -> usize {
        self.keys.len()
    }
}

/// Copies the values that keys name. They lie all over a list that is larger than the cache.
fn gather<T, U>(keys: &[u64], values: &[T], sorted: &mut [U], part: impl Fn(&T) -> U) {
    let fetch = |&key: &u64| prefetch(values, number_of(key) * size_of::<T>());
    keys.iter().take(AHEAD).for_each(fetch);
    for (place, (sorted, &key)) in sorted.iter_mut().zip(keys).enumerate() {
        if let Some(later) = keys.get(place + AHEAD) {
            fetch(later);
        }
        *sorted = part(&values[number_of(key)]);
    }
}
