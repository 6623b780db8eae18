//! Agents sorted into strips, so that neighbours are near in memory. It takes no space or time
//! for empty ground.

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{prefetch, reserve_large, resize_large};
use teem_table::CHUNK_ROWS;
use teem_table::workers::Workers;

use super::blocks::BATCH;
use super::grid::Grid;
use super::large::{LARGE, Pairs};
use super::sort::Sorter;
use super::{Agent, Intent};
use crate::level::BODY_HEIGHT;

/// Agents by which fetching runs ahead of copying.
const AHEAD: usize = 24;

/// The least and the greatest x, z, radius and priority of some agents, and the same for their heights.
#[derive(Clone, Copy)]
struct Bounds {
    fields: [Vec4; 2],
    heights: [f32; 2],
    count: usize,
    /// The sum of their radii.
    radii: f32,
}

impl Bounds {
    const EMPTY: Self = Self {
        fields: [Vec4::MAX, Vec4::MIN],
        heights: [f32::MAX, f32::MIN],
        count: 0,
        radii: 0.0,
    };

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        Self {
            fields: [self.fields[0].min(other.fields[0]), self.fields[1].max(other.fields[1])],
            heights: [
                self.heights[0].at_most(other.heights[0]),
                self.heights[1].at_least(other.heights[1]),
            ],
            count: self.count + other.count,
            radii: self.radii + other.radii,
        }
    }
}

/// Everyone, by strip and then along it.
#[derive(Default)]
pub struct Index {
    /// Strip and column in the high half, and the agent's number in the low.
    pub(super) keys: Vec<u64>,
    /// In sorted order, and then a batch of padding that is far from everyone.
    pub(super) agents: Vec<Agent>,
    /// The same, or none if everyone is at the `lowest`.
    pub(super) heights: Vec<f32>,
    lowest: f32,
    /// Whether anyone is on another floor than anyone else.
    pub(super) has_floors: bool,
    /// The greatest radius of those who are not large.
    pub(super) widest: f32,
    /// Metres within which it was built to find neighbours.
    pub(super) range: f32,
    /// Metres from one of those within which all its like that it notices are.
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
    bounds: Vec<Bounds>,
}

impl Index {
    /// Sorts the agents that are present, for finding neighbours within `range`. An agent's number is its place in
    /// these lists.
    pub fn build(&mut self, workers: &Workers, agents: &[Agent], intents: &[Intent], range: f32) {
        let all = self.measure(workers, agents, intents, f32::MAX);
        let Bounds { fields: [min, max], heights: [lowest, highest], count, radii } = all;
        let largest = (range / 2.0).max(LARGE * radii / count as f32);
        let has_large = max.z > largest;
        let [least, most] =
            if has_large { self.measure(workers, agents, intents, largest) } else { all }.fields;
        self.range = range;
        self.widest = most.z.max(0.0);
        self.has_floors = highest - lowest >= BODY_HEIGHT;
        self.is_uniform = most.z == least.z && most.w == least.w;
        self.plain_radius =
            (!self.has_floors && most.z == least.z && most.z <= range).then_some(most.z);
        let extent = (Vec2::new(max.x, max.y) - Vec2::new(min.x, min.y)).max(Vec2::ZERO);
        self.reach = (range * range + 4.0 * self.widest * self.widest).sqrt();
        self.grid = Grid::new(Vec2::new(min.x, min.y), extent, self.reach);

        let grid = self.grid;
        let beyond = self.grid.key(self.grid.origin + extent) + 1;
        resize_large(&mut self.keys, agents.len(), 0);
        let chunks = self.keys.par_chunks_mut(CHUNK_ROWS).zip(agents.par_chunks(CHUNK_ROWS));
        workers.for_each(chunks.enumerate(), |(chunk, (keys, agents))| {
            for ((key, agent), number) in
                keys.iter_mut().zip(agents).zip((chunk * CHUNK_ROWS) as u64..)
            {
                let cell =
                    if agent.is_present() { grid.key(agent.position.into()) } else { beyond };
                *key = u64::from(cell) << 32 | number;
            }
        });
        // There is room for all, so that one who stops being a ghost allocates nothing.
        resize_large(&mut self.agents, agents.len() + BATCH, Agent::default());
        let spare = &mut bytemuck::cast_slice_mut(&mut self.agents)[..agents.len()];
        self.sorter.sort(workers, &mut self.keys, spare, beyond.ilog2() + 1);
        self.keys.truncate(count);

        self.heights.clear();
        reserve_large(&mut self.heights, agents.len() + BATCH);
        self.agents[count..count + BATCH].fill(Agent { position: [1e9; 2], ..Agent::default() });
        let chunks = self.keys.par_chunks(CHUNK_ROWS);
        workers.for_each(
            chunks.clone().zip(self.agents.par_chunks_mut(CHUNK_ROWS)),
            |(keys, sorted)| gather(keys, agents, sorted, |agent| *agent),
        );
        self.lowest = lowest;
        if highest > lowest {
            self.heights.resize(count + BATCH, 0.0);
            workers
                .for_each(chunks.zip(self.heights.par_chunks_mut(CHUNK_ROWS)), |(keys, sorted)| {
                    gather(keys, intents, sorted, |intent| intent.height)
                });
        }
        let mut pairs = std::mem::take(&mut self.pairs);
        pairs.clear();
        if has_large {
            pairs.find(self);
        }
        self.pairs = pairs;
    }

    #[inline(always)]
    pub(super) fn height(&self, place: usize) -> f32 {
        self.heights.get(place).copied().unwrap_or(self.lowest)
    }

    /// Those of the agents up to a radius.
    fn measure(
        &mut self,
        workers: &Workers,
        agents: &[Agent],
        intents: &[Intent],
        largest: f32,
    ) -> Bounds {
        self.bounds.resize(agents.len().div_ceil(CHUNK_ROWS), Bounds::EMPTY);
        let chunks =
            (agents.par_chunks(CHUNK_ROWS), intents.par_chunks(CHUNK_ROWS), &mut self.bounds);
        workers.for_each(chunks.into_par_iter(), |(agents, intents, bounds)| {
            let present = agents
                .iter()
                .zip(intents)
                .filter(|(agent, _)| agent.is_present() && agent.radius <= largest);
            *bounds = present.fold(Bounds::EMPTY, |bounds, (agent, intent)| {
                let fields =
                    Vec4::new(agent.position[0], agent.position[1], agent.radius, agent.priority);
                bounds.join(Bounds {
                    fields: [fields; 2],
                    heights: [intent.height; 2],
                    count: 1,
                    radii: agent.radius,
                })
            });
        });
        self.bounds.iter().copied().fold(Bounds::EMPTY, Bounds::join)
    }

    /// The number of the agent at a place.
    #[inline(always)]
    pub fn number(&self, place: usize) -> usize {
        self.keys[place] as u32 as usize
    }

    /// Visits the places of all who are in some strips and columns, from the first of each to the last.
    #[inline(always)]
    pub(super) fn visit(
        &self,
        ([low, high], [first, last]): ([u32; 2], [u32; 2]),
        mut visit: impl FnMut(usize),
    ) {
        let cell = |key: &u64| (key >> 32) as u32;
        let Some(end) = self.keys.last() else { return };
        for strip in low..=high.min(self.grid.strip_of(cell(end))) {
            let mut place =
                self.keys.partition_point(|key| cell(key) < self.grid.cell(strip, first));
            while self.keys.get(place).is_some_and(|key| cell(key) <= self.grid.cell(strip, last)) {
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
        let entry = |(&key, agent): (&u64, &Agent)| {
            ((key >> 32) as u32, key as u32 as usize, agent.position)
        };
        self.keys.iter().zip(&self.agents).map(entry)
    }

    /// How many agents it holds.
    pub(crate) fn count(&self) -> usize {
        self.keys.len()
    }
}

/// Copies the values that keys name. They lie all over a list that is larger than the cache.
fn gather<T, U>(keys: &[u64], values: &[T], sorted: &mut [U], part: impl Fn(&T) -> U) {
    let fetch = |key: &u64| prefetch(values, *key as u32 as usize * size_of::<T>());
    keys.iter().take(AHEAD).for_each(fetch);
    for (place, (sorted, &key)) in sorted.iter_mut().zip(keys).enumerate() {
        keys.get(place + AHEAD).into_iter().for_each(fetch);
        *sorted = part(&values[key as u32 as usize]);
    }
}
