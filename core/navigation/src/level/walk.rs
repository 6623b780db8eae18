//! Straight walks, which go from triangle to triangle, and so stay on one floor.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::geometry::side;
use super::mesh::Place;
use super::{Girth, Passage, Walkable};

/// How far a straight walk got.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    /// The last triangle that it entered.
    pub triangle: u32,
    /// The share of the way that was clear.
    pub share: f32,
    /// Whether it reached its end.
    pub clear: bool,
    /// Metres walked, each times the toll there.
    pub cost: f32,
    /// The part of that which is due to the crowd.
    pub delay: f32,
}

impl Sweep {
    /// The point of its line that is so many metres before where it stopped, or else the start.
    pub fn short_of_stop(&self, [from, to]: [Vec2; 2], metres: f32) -> Vec2 {
        let walked = (to - from) * self.share;
        from + (walked - walked.clamp_length_max(metres))
    }
}

/// Scratch for [`Walkable::way_out`].
pub struct Escape {
    open: BinaryHeap<Reverse<(u32, u32)>>,
    seen: FxHashSet<u32>,
}

impl Default for Escape {
    /// With room for the triangles under any door.
    fn default() -> Self {
        const ROOM: usize = 256;
        Self {
            open: BinaryHeap::with_capacity(ROOM),
            seen: FxHashSet::with_capacity_and_hasher(ROOM, FxBuildHasher),
        }
    }
}

impl Walkable<'_> {
    /// Walks straight towards `to` over at most `limit` triangles. It stops at a wall, or where it
    /// would take a body too near to a wall's end, or through too narrow a gap.
    pub fn sweep(
        &self,
        from: Place,
        to: Vec2,
        Girth { clearance, width }: Girth,
        limit: usize,
    ) -> Sweep {
        let way = to - from.point;
        let mut entry = usize::MAX;
        let length = way.length();
        let mut sweep =
            Sweep { triangle: from.triangle, share: 0.0, clear: false, cost: 0.0, delay: 0.0 };
        for _ in 0..limit {
            let corners = self.corners(sweep.triangle);
            let on_wall = self.corners_on_walls(sweep.triangle);
            let mut share = 1.0;
            let mut exit = None;
            let mut graze = f32::MAX;
            for edge in 0..3 {
                let ends = [corners[edge], corners[(edge + 1) % 3]];
                let before = side(ends, from.point);
                let after = side(ends, to);
                if edge != entry
                    && after < 0.0
                    && after < before
                    && before / (before - after) <= share
                {
                    share = before / (before - after);
                    exit = Some(edge);
                }
                let corner = corners[edge] - from.point;
                let ahead = corner.dot(way);
                if on_wall[edge]
                    && ahead > 0.0
                    && ahead < length * length
                    && way.perp_dot(corner).abs() < clearance * length
                {
                    graze = graze.min((ahead / length - clearance).max(0.0) / length);
                }
            }
            if let Some(exit) = exit
                && width > 0.0
            {
                let pivot = if entry.wrapping_add(1) % 3 == exit { exit } else { entry };
                let passage = self.passage(sweep.triangle, exit, width);
                let is_narrow = passage == Passage::Shut
                    || passage == Passage::FromWithin && entry != usize::MAX
                    || entry != usize::MAX
                        && way.perp_dot(corners[pivot] - from.point).abs() < width * length
                        && !self.fits(sweep.triangle, pivot, width);
                if is_narrow {
                    graze = graze.min(sweep.share);
                }
            }
            let share = share.max(sweep.share);
            // The line starts where the walk does, so that no neck falls between two triangles' parts of it.
            if self.is_pinched(sweep.triangle, [from.point, from.point + way * share], width) {
                graze = graze.min(sweep.share);
            }
            let metres = (share - sweep.share) * length;
            sweep.cost += metres * self.toll(sweep.triangle);
            sweep.delay += metres * self.delay(sweep.triangle);
            sweep.share = share.min(graze);
            sweep.clear = exit.is_none() && graze == f32::MAX;
            if graze != f32::MAX {
                break;
            }
            let Some(next) = exit.and_then(|edge| self.across(sweep.triangle, edge)) else { break };
            (sweep.triangle, entry) = next;
        }
        sweep
    }

    /// A limit of triangles that no straight walk reaches.
    pub(crate) fn longest_walk(&self) -> usize {
        self.triangles.len() + 8
    }

    /// Where a walk towards `to` ends: there, or just short of the first wall.
    pub fn advance(&self, from: Place, to: Vec2) -> Place {
        /// Metres. More than the rounding of a position at the edge of the world.
        const MARGIN: f32 = 0.004;
        if (0..3).all(|edge| side(self.edge(from.triangle, edge), to) >= 0.0) {
            return Place { triangle: from.triangle, point: to };
        }
        let sweep = self.sweep(from, to, Girth::POINT, self.longest_walk());
        if sweep.clear {
            return Place { triangle: sweep.triangle, point: to };
        }
        let way = to - from.point;
        let point = from.point + way * (sweep.share - MARGIN / way.length()).max(0.0);
        let short = self.sweep(from, point, Girth::POINT, self.longest_walk());
        if short.clear { Place { triangle: short.triangle, point } } else { from }
    }

    /// The furthest towards `wanted` that a body can walk straight, and have room to stand.
    pub fn reach_towards(&self, from: Place, wanted: Vec2, radius: f32) -> Place {
        let sweep = self.sweep(from, wanted, Girth::new(radius, 1.0), 4096);
        let way = wanted - from.point;
        let mut share = sweep.share;
        for _ in 0..6 {
            let place =
                self.advance(from, if share >= 1.0 { wanted } else { from.point + way * share });
            if self.clearance(place, radius) >= radius {
                return place;
            }
            share = (0.8 * share - radius / way.length().max(radius)).max(0.0);
        }
        from
    }

    /// The nearest open ground that can be got to from under a barrier, crossing no wall of the level itself.
    pub fn way_out(&self, point: Vec2, height: f32, scratch: &mut Escape) -> Option<Place> {
        let place = |triangle: u32| Place { triangle, point: self.clamp(triangle, point) };
        let away = |triangle: u32| place(triangle).point.distance(point);
        let miss =
            |triangle: &u32| away(*triangle) + (self.height(place(*triangle)) - height).abs();
        let start = self
            .near_any([point - 0.01, point + 0.01])
            .filter(|&triangle| away(triangle) < 0.01)
            .min_by(|a, b| miss(a).total_cmp(&miss(b)))?;
        let Escape { open, seen } = scratch;
        open.clear();
        open.push(Reverse((0, start)));
        seen.clear();
        seen.insert(start);
        while let Some(Reverse((_, triangle))) = open.pop() {
            if self.is_open(triangle) {
                return Some(place(triangle));
            }
            let beyond = (0..3)
                .filter_map(|edge| self.twin(triangle, edge))
                .filter(|twin| seen.insert(twin.0));
            open.extend(beyond.map(|(twin, _)| Reverse((away(twin).to_bits(), twin))));
        }
        None
    }
}
