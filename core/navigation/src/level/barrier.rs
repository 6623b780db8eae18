//! Doors and obstacles that change during a run. The mesh is cut along a barrier's edges once;
//! opening and closing it then only flags triangles.

use glam::Vec2;
use teem_table::error::{Error, invalid};
use teem_table::limits;

use super::geometry::{Polygon, side};
use super::mesh::{Mesh, NONE, Place};
use super::same_floor;

/// Metres from a cut within which a vertex counts as on it, so that no slivers are made.
const SNAP: f32 = 0.004;
/// Tests of a triangle against an edge, for one barrier or for all the obstacles of a course.
const MOST_TESTS: usize = 64 * limits::TRIANGLES;

/// A polygon that can be closed to everyone on one floor, or on all.
#[derive(Clone, Debug)]
pub struct BarrierShape {
    /// From above.
    pub polygon: Polygon,
    /// The height that it stands near, or `None` for all floors.
    pub floor: Option<f32>,
}

impl Mesh {
    /// Splits a triangle if it straddles a cut, and tells whether it did.
    fn cut(&mut self, triangle: u32, cut: [Vec2; 2]) -> bool {
        let (direction, length) = (cut[1] - cut[0]).normalize_and_length();
        let corners = self.corners(triangle);
        let along = corners.map(|corner| (corner - cut[0]).dot(direction));
        let beside =
            along.iter().any(|&along| along > 0.0) && along.iter().any(|&along| along < length);
        let off = corners.map(|corner| side(cut, corner) / length);
        let straddles = |&edge: &usize| {
            off[edge].min(off[(edge + 1) % 3]) < -SNAP && off[edge].max(off[(edge + 1) % 3]) > SNAP
        };
        let share = |edge: usize| off[edge] / (off[edge] - off[(edge + 1) % 3]);
        let found = (0..3).find(straddles).filter(|_| beside);
        found.map(|edge| self.split(triangle, edge, share(edge))).is_some()
    }

    /// Splits triangles until none straddles an edge of the polygon. If that is too much work, it stops part of the way.
    pub fn cut_along(&mut self, polygon: &Polygon) -> Result<(), Error> {
        let mut tests = 0;
        let edges = polygon.0.len();
        let is_done = polygon.edges().enumerate().all(|(index, cut)| {
            let mut triangle = 0;
            if (edges - index).saturating_mul(self.triangles.len())
                > MOST_TESTS.saturating_sub(tests)
            {
                return false;
            }
            while (triangle as usize) < self.triangles.len() {
                triangle += u32::from(!self.cut(triangle, cut));
                if self.triangles.len() > limits::TRIANGLES {
                    return false;
                }
            }
            tests += self.triangles.len();
            true
        });
        self.index();
        let problem = "has too many points for this level, or cuts it into too many triangles";
        is_done.then_some(()).ok_or_else(|| invalid("the barrier", problem))
    }

    /// Cuts many small polygons out of a new mesh for good. It looks only at the triangles near each.
    pub(super) fn carve(&mut self, polygons: &[Polygon]) -> Result<(), Error> {
        // For each triangle, the next piece of the one that it was cut from. The buckets know only the first.
        let mut next = vec![NONE; self.triangles.len()];
        let pieces = |mesh: &Self, next: &[u32], ends| {
            let mut firsts: Vec<u32> = mesh.buckets.near(ends).collect();
            firsts.sort_unstable();
            firsts.dedup();
            let chain = |first| {
                std::iter::successors(Some(first), |&piece: &u32| {
                    Some(next[piece as usize]).filter(|&piece| piece != NONE)
                })
            };
            firsts.into_iter().flat_map(chain).collect::<Vec<u32>>()
        };
        let mut budget = MOST_TESTS;
        for polygon in polygons {
            for cut in polygon.edges() {
                let mut waiting = pieces(self, &next, [cut[0].min(cut[1]), cut[0].max(cut[1])]);
                budget = budget.saturating_sub(waiting.len());
                if budget == 0 || self.triangles.len() > limits::TRIANGLES {
                    return Err(invalid(
                        "the level",
                        "has too many obstacles, or too many in one place",
                    ));
                }
                while let Some(triangle) = waiting.pop() {
                    if !self.triangles[triangle as usize].closed && self.cut(triangle, cut) {
                        waiting.push(triangle);
                        for added in next.len()..self.triangles.len() {
                            let first = self.triangles[added].origin as usize;
                            let second = std::mem::replace(&mut next[first], added as u32);
                            next.push(second);
                            waiting.push(added as u32);
                        }
                    }
                }
            }
            for triangle in pieces(self, &next, polygon.bounds()) {
                self.triangles[triangle as usize].closed |= polygon.contains(self.middle(triangle));
            }
        }
        let mut count = 0;
        for (number, triangle) in next.iter_mut().zip(&self.triangles) {
            *number = if triangle.closed { NONE } else { count };
            count += u32::from(!triangle.closed);
        }
        self.triangles.retain(|triangle| !triangle.closed);
        for neighbour in self.triangles.iter_mut().flat_map(|triangle| &mut triangle.neighbours) {
            *neighbour = next.get(*neighbour as usize).copied().unwrap_or(NONE);
        }
        if count == 0 {
            return Err(invalid("the level", "is all covered by obstacles"));
        }
        self.index();
        Ok(())
    }

    /// Puts a vertex `share` of the way along an edge, and halves the triangles on both sides.
    fn split(&mut self, triangle: u32, edge: usize, share: f32) {
        let corners = self.triangles[triangle as usize].corners;
        let [from, to] =
            [edge, (edge + 1) % 3].map(|corner| self.vertices[corners[corner] as usize]);
        self.vertices.push(from + (to - from) * share);
        let vertex = self.vertices.len() as u32 - 1;
        let twin = self.twin(triangle, edge);
        let added = self.halve(triangle, edge, vertex);
        if let Some((other, other_edge)) = twin {
            let other_added = self.halve(other, other_edge, vertex);
            for (own, own_edge, facing) in [
                (triangle, edge, other_added),
                (added, edge, other),
                (other, other_edge, added),
                (other_added, other_edge, triangle),
            ] {
                self.triangles[own as usize].neighbours[own_edge] = facing;
            }
        }
    }

    /// The triangle keeps the start of the edge, and a new one, which is returned, takes the end.
    fn halve(&mut self, triangle: u32, edge: usize, vertex: u32) -> u32 {
        let added = self.triangles.len() as u32;
        let next = (edge + 1) % 3;
        let previous = (edge + 2) % 3;
        if let Some((beyond, beyond_edge)) = self.twin(triangle, next) {
            self.triangles[beyond as usize].neighbours[beyond_edge] = added;
        }
        let kept = &mut self.triangles[triangle as usize];
        kept.neighbours[edge] = NONE;
        let mut half = *kept;
        kept.corners[next] = vertex;
        kept.neighbours[next] = added;
        half.corners[edge] = vertex;
        half.neighbours[previous] = triangle;
        self.triangles.push(half);
        added
    }

    /// Flags as closed just the triangles that these barriers cover.
    pub fn close<'a>(&mut self, barriers: impl Iterator<Item = &'a BarrierShape>) {
        self.triangles.iter_mut().for_each(|triangle| triangle.closed = false);
        for BarrierShape { polygon, floor } in barriers {
            let middles = self
                .buckets
                .near(polygon.bounds())
                .map(|triangle| Place { triangle, point: self.middle(triangle) });
            let covered: Vec<Place> = middles
                .filter(|&middle| {
                    polygon.contains(middle.point) && same_floor(*floor, self.height(middle))
                })
                .collect();
            covered
                .iter()
                .for_each(|middle| self.triangles[middle.triangle as usize].closed = true);
        }
        self.mark_walls();
    }
}
