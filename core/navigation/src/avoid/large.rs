//! Bodies that are far larger than the rest. Strips that were high enough for them would give everyone far more
//! candidates, so each is paired with those round it instead.

use glam::Vec3;

use super::{Agent, Index, NEIGHBOURS};
use crate::level::BODY_HEIGHT;

/// A body is large if its radius is over half the range, and over this many times the mean.
pub(super) const LARGE: f32 = 4.0;

/// Scratch.
#[derive(Default)]
pub(super) struct Pairs {
    /// The places of the large, from the largest down.
    pub large: Vec<u32>,
    /// The places of each two who are within range and of whom one is large, both ways round and in order. Each large one is
    /// also paired with itself.
    pairs: Vec<[u32; 2]>,
}

impl Pairs {
    pub fn clear(&mut self) {
        self.large.clear();
        self.pairs.clear();
    }

    pub fn find(&mut self, index: &Index) {
        let range = index.range;
        let agent = |place: u32| &index.agents[place as usize];
        self.large
            .extend((0..index.count() as u32).filter(|&place| agent(place).radius > index.widest));
        let order = |a: &u32, b: &u32| agent(*b).radius.total_cmp(&agent(*a).radius).then(a.cmp(b));
        self.large.sort_unstable_by(order);
        for (rank, &place) in self.large.iter().enumerate() {
            let Agent { position: [x, z], radius, .. } = *agent(place);
            let height = index.height(place as usize);
            self.pairs.push([place; 2]);
            let next = self.large.get(rank + 1).map_or(index.widest, |&next| agent(next).radius);
            index.visit(
                index.grid.cover(Vec3::new(x, height, z), radius + range + next),
                |other| {
                    if order(&place, &(other as u32)).is_lt()
                        && agent(place).gap_to(agent(other as u32)) < range
                        && (index.height(other) - height).abs() < BODY_HEIGHT
                    {
                        self.pairs.extend([[place, other as u32], [other as u32, place]]);
                    }
                },
            );
        }
        self.pairs.sort_unstable();
    }

    /// Whether anyone at these places is large, or near to one who is.
    #[inline]
    pub fn meets(&self, places: std::ops::Range<u32>) -> bool {
        let first = self.pairs.partition_point(|pair| pair[0] < places.start);
        self.pairs.get(first).is_some_and(|pair| pair[0] < places.end)
    }

    /// Those whom the agent at a place is paired with.
    pub fn partners(&self, place: u32) -> impl Iterator<Item = u32> {
        let first = self.pairs.partition_point(|pair| pair[0] < place);
        let pairs = self.pairs[first..].iter().take_while(move |pair| pair[0] == place);
        pairs.map(|pair| pair[1]).filter(move |&other| other != place)
    }
}

/// Makes the neighbours of the agent at `place` those with the least gaps, of the ones that it has and its `partners`.
/// That place stands for no neighbour.
pub(super) fn merge(
    index: &Index,
    place: u32,
    partners: impl Iterator<Item = u32>,
    neighbours: &mut [u32; NEIGHBOURS],
) {
    let agent = |place: u32| &index.agents[place as usize];
    let is_large = |place: u32| agent(place).radius > index.widest;
    let small = neighbours
        .iter()
        .copied()
        .filter(|&other| other != place && !is_large(other) && !is_large(place));
    let mut best = [(f32::INFINITY, place); NEIGHBOURS];
    for other in small.chain(partners) {
        let entry = (agent(place).gap_to(agent(other)), other);
        let at = best.partition_point(|known| *known < entry);
        if at < NEIGHBOURS {
            best.copy_within(at..NEIGHBOURS - 1, at + 1);
            best[at] = entry;
        }
    }
    *neighbours = best.map(|best| best.1);
}
