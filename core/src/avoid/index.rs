//! Agents sorted into strips, so that neighbours are near in memory. It takes no space or time
//! for empty ground.

use std::ops::Range;

use glam::{Vec2, Vec3};
use teem_simd::LANES;

use super::grid::{FINENESS, Grid};
use super::{Agent, Intent};
use crate::level::BODY_HEIGHT;

/// The most strip heights that the agents of one block span, or it would meet too many candidates.
const WIDEST_BLOCK: u32 = 10;
/// The most candidates from one strip.
pub(super) const WINDOW: usize = 1024;

/// Up to eight agents that are next to each other in a strip.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub agents: Range<u32>,
    /// Those who may be their neighbours, in the strip before, their own and the next.
    pub windows: [Range<u32>; 3],
}

/// Everyone, by strip and then along it.
#[derive(Default)]
pub struct Index {
    /// Strip and column in the high half, and the agent's number in the low.
    keys: Vec<u64>,
    spare_keys: Vec<u64>,
    /// In sorted order.
    pub(super) agents: Vec<Agent>,
    pub(super) intents: Vec<Intent>,
    /// For each agent's number, its place in that order.
    pub places: Vec<u32>,
    pub(super) blocks: Vec<Block>,
    /// Whether anyone is on another floor than anyone else.
    pub(super) has_floors: bool,
    pub(crate) grid: Grid,
}

impl Index {
    /// Makes room for this many agents.
    pub fn reserve(&mut self, count: usize) {
        fn fit<T>(list: &mut Vec<T>, count: usize) {
            list.reserve(count.saturating_sub(list.len()));
        }
        fit(&mut self.keys, count);
        fit(&mut self.spare_keys, count);
        fit(&mut self.agents, count + LANES);
        fit(&mut self.intents, count + LANES);
        fit(&mut self.places, count);
        fit(&mut self.blocks, count);
    }

    /// Sorts the agents whose numbers are in `live`, for finding neighbours within `range`.
    pub fn build(
        &mut self,
        agents: &[Agent],
        intents: &[Intent],
        live: impl Iterator<Item = Range<usize>> + Clone,
        range: f32,
    ) {
        let (mut min, mut max) = ([f32::MAX; 4], [f32::MIN; 4]);
        for numbers in live.clone() {
            for (agent, intent) in agents[numbers.clone()].iter().zip(&intents[numbers]) {
                let values = [agent.position[0], agent.position[1], intent.height, agent.radius];
                for field in 0..4 {
                    min[field] =
                        if values[field] < min[field] { values[field] } else { min[field] };
                    max[field] =
                        if values[field] > max[field] { values[field] } else { max[field] };
                }
            }
        }
        self.has_floors = max[2] - min[2] >= BODY_HEIGHT;
        let extent = (Vec2::new(max[0], max[1]) - Vec2::new(min[0], min[1])).max(Vec2::ZERO);
        let reach = (range * range + 4.0 * max[3].max(0.0) * max[3].max(0.0)).sqrt();
        self.grid = Grid::new(Vec2::new(min[0], min[1]), extent, reach);

        let mut keys = std::mem::take(&mut self.keys);
        keys.clear();
        for numbers in live {
            let key = |(agent, number): (&Agent, usize)| {
                u64::from(self.grid.key(agent.position.into())) << 32 | number as u64
            };
            keys.extend(agents[numbers.clone()].iter().zip(numbers).map(key));
        }
        self.keys = keys;
        self.sort(self.grid.key(self.grid.origin + extent).ilog2() + 1);

        self.places.resize(agents.len(), 0);
        self.keys
            .iter()
            .zip(0..)
            .for_each(|(&key, place)| self.places[key as u32 as usize] = place);
        self.agents.clear();
        self.agents.extend(self.keys.iter().map(|&key| agents[key as u32 as usize]));
        self.intents.clear();
        self.intents.extend(self.keys.iter().map(|&key| intents[key as u32 as usize]));
        self.cut_blocks();
    }

    /// A stable radix sort on the lowest `bits` of the keys' high halves.
    fn sort(&mut self, bits: u32) {
        const WIDEST_DIGIT: u32 = 11;
        let digit_bits = bits.div_ceil(bits.div_ceil(WIDEST_DIGIT));
        self.spare_keys.resize(self.keys.len(), 0);
        for shift in (32..32 + bits).step_by(digit_bits as usize) {
            let digit = |key: u64| {
                (key >> shift) as usize & ((1 << digit_bits) - 1) & ((1 << WIDEST_DIGIT) - 1)
            };
            let (mut starts, mut total) = ([0_u32; 1 << WIDEST_DIGIT], 0);
            self.keys.iter().for_each(|&key| starts[digit(key)] += 1);
            starts[..1 << digit_bits]
                .iter_mut()
                .for_each(|start| total += std::mem::replace(start, total));
            for &key in &self.keys {
                self.spare_keys[starts[digit(key)] as usize] = key;
                starts[digit(key)] += 1;
            }
            std::mem::swap(&mut self.keys, &mut self.spare_keys);
        }
    }

    fn cut_blocks(&mut self) {
        let (keys, strip, reach) =
            (&self.keys[..], 1_u32 << self.grid.column_bits, FINENESS as u32);
        let cell = |place: usize| (keys[place] >> 32) as u32;
        // Each bound only ever moves forwards, and by about a block.
        let advance = |cursor: &mut usize, bound: u32| loop {
            let ahead = &keys[*cursor..keys.len().min(*cursor + 16)];
            let passed = ahead.iter().filter(|&&key| ((key >> 32) as u32) < bound).count();
            *cursor += passed;
            if passed < 16 {
                return *cursor as u32;
            }
        };
        self.blocks.clear();
        let (mut start, mut cursors) = (0, [[0; 2]; 3]);
        while start < keys.len() {
            let limit = (cell(start) + WIDEST_BLOCK * reach).min(cell(start) | (strip - 1));
            let end = start
                + (start..keys.len().min(start + LANES))
                    .filter(|&place| cell(place) <= limit)
                    .count();
            let windows = std::array::from_fn(|row| {
                let [first, last] =
                    [cell(start), cell(end - 1)].map(|cell| cell - strip + row as u32 * strip);
                let (low, high) = (
                    advance(&mut cursors[row][0], first - reach),
                    advance(&mut cursors[row][1], last + reach + 1),
                );
                // In a heap too deep to search, keep to those nearest in order.
                let low = (start as u32)
                    .saturating_sub(WINDOW as u32 / 2)
                    .min(high.saturating_sub(WINDOW as u32))
                    .max(low);
                low..high.min(low + WINDOW as u32)
            });
            self.blocks.push(Block { agents: start as u32..end as u32, windows });
            start = end;
        }
    }

    /// Visits the number and the distance of everyone whose position is within `radius` of `centre`.
    pub fn within(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(usize, f32)) {
        let Some(&last) = self.keys.last() else { return };
        let ([low, high], [first, last_column]) = self.grid.cover(centre, radius);
        for strip in low..=high.min(self.grid.strip_of((last >> 32) as u32)) {
            let [start, end] = [first, last_column + 1].map(|column| {
                self.keys
                    .partition_point(|&key| ((key >> 32) as u32) < self.grid.cell(strip, column))
            });
            for place in start..end {
                let [x, z] = self.agents[place].position;
                let distance = Vec3::new(x, self.intents[place].height, z).distance(centre);
                if distance <= radius {
                    visit(self.keys[place] as u32 as usize, distance);
                }
            }
        }
    }

    /// Everyone's cell, number and position, in order.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (u32, usize, [f32; 2])> {
        let entry = |(&key, agent): (&u64, &Agent)| {
            ((key >> 32) as u32, key as u32 as usize, agent.position)
        };
        self.keys.iter().zip(&self.agents).map(entry)
    }

    /// How many agents it holds.
    pub(crate) fn count(&self) -> usize {
        self.keys.len()
    }

    /// How many pairs the last build left to be compared: a count of the search's work.
    pub fn comparisons(&self) -> usize {
        self.blocks.iter().flat_map(|block| &block.windows).map(|window| window.len() * LANES).sum()
    }
}
