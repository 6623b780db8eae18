//! How a mesh's triangles hang together, and where its walls end.

use std::sync::Arc;

use glam::Vec2;
use rustc_hash::FxHashSet;

use super::buckets::Buckets;
use super::geometry::{box_of, key};
use super::mesh::{Mesh, NONE, Triangle};
use super::openness::Openness;

/// A triangle and one of its edges, or the corner at which that starts.
pub(crate) type Side = (u32, usize);

/// Makes two edges one.
pub(super) fn join(triangles: &mut [Triangle], first: Side, second: Side) {
    for ((triangle, edge), (other, entry)) in [(first, second), (second, first)] {
        triangles[triangle as usize].neighbours[edge] = other;
        triangles[triangle as usize].entries[edge] = entry as u8;
    }
}

/// Joins those of some edges that run back along each other, where `may_join` allows. Returns the rest.
pub(super) fn join_opposites(
    triangles: &mut [Triangle],
    sides: impl Iterator<Item = Side>,
    may_join: impl Fn(&Triangle, &Triangle, [Vec2; 2]) -> bool,
) -> Vec<Side> {
    let ends = |own: &Triangle, edge: usize| [own.corners[edge], own.corners[(edge + 1) % 3]];
    let keyed = |side: Side| {
        let ends = ends(&triangles[side.0 as usize], side.1);
        let [from, to] = ends.map(|end| key(end.into()));
        ([from.min(to), from.max(to)], from < to, side)
    };
    let mut sides: Vec<_> = sides.map(keyed).collect();
    sides.sort_unstable();
    let is_free =
        |triangles: &[Triangle], side: Side| triangles[side.0 as usize].neighbours[side.1] == NONE;
    for same in sides.chunk_by(|a, b| a.0 == b.0) {
        let (backward, forward) = same.split_at(same.partition_point(|side| !side.1));
        for &(.., own) in backward {
            let triangle = &triangles[own.0 as usize];
            let fits = |&other: &Side| {
                is_free(triangles, other)
                    && other.0 != own.0
                    && may_join(triangle, &triangles[other.0 as usize], ends(triangle, own.1))
            };
            if let Some(other) = forward.iter().map(|side| side.2).find(fits) {
                join(triangles, own, other);
            }
        }
    }
    sides.into_iter().map(|side| side.2).filter(|&side| is_free(triangles, side)).collect()
}

/// Every edge of some triangles.
pub(super) fn sides_of(triangles: impl Iterator<Item = u32>) -> impl Iterator<Item = Side> {
    triangles.flat_map(|triangle| (0..3).map(move |edge| (triangle, edge)))
}

impl Mesh {
    /// Brings the look-up structures up to date with the triangles.
    pub(super) fn index(&mut self) {
        self.buckets = Arc::new(Buckets::new(self.triangles.iter().map(|own| own.corners)));
        self.landmarks = Arc::default();
        for triangle in &mut self.triangles {
            triangle.on_wall = [false; 3];
            triangle.corner_limits = [0; 3];
            triangle.door = None;
            triangle.whole = NONE;
        }
        let limited =
            self.open_triangles().filter(|&triangle| self.triangles[triangle as usize].limits != 0);
        let borders = Vec::from_iter(self.wall_edges().chain(sides_of(limited)));
        let mut fan = Vec::new();
        for &border in &borders {
            self.mark_corner(border, &mut fan);
        }
        let bounds = box_of(self.triangles.iter().flat_map(|triangle| triangle.corners));
        let mut openness = Openness::new(bounds, self.triangles.len());
        for &(triangle, edge) in &borders {
            openness.add_wall(self.edge(triangle, edge));
        }
        self.openness = Arc::new(openness);
        self.list_necks();
        self.place_links();
    }

    /// Notes that there may be a new wall.
    pub(super) fn mark_near(&mut self, wall: [Vec2; 2]) {
        Arc::make_mut(&mut self.openness).add_wall(wall);
    }

    /// Metres from a point within which there is surely no wall.
    #[inline(always)]
    pub(crate) fn openness(&self, point: Vec2) -> f32 {
        self.openness.at(point)
    }

    /// Each wall, as an open triangle and one of its edges.
    pub(super) fn wall_edges(&self) -> impl Iterator<Item = Side> {
        sides_of(self.open_triangles())
            .filter(|&(triangle, edge)| self.across(triangle, edge).is_none())
    }

    /// What an eye sees through the side by which it looks into a triangle: each of the other two, between two directions.
    #[inline]
    pub(crate) fn cones_through(
        &self,
        (triangle, entry): Side,
        eye: Vec2,
        [first, last]: [Vec2; 2],
    ) -> [Option<(Side, [Vec2; 2])>; 2] {
        let apex = self.corners(triangle)[(entry + 2) % 3] - eye;
        let is_past_first = first.perp_dot(apex) > 0.0;
        let is_before_last = apex.perp_dot(last) > 0.0;
        let up_to_apex = [first, if is_before_last { apex } else { last }];
        let from_apex = [if is_past_first { apex } else { first }, last];
        [
            is_past_first.then_some(((triangle, (entry + 1) % 3), up_to_apex)),
            is_before_last.then_some(((triangle, (entry + 2) % 3), from_apex)),
        ]
    }

    /// Notes whether a wall or a limit ends at a corner of an open triangle, in all that meet there. `fan` is scratch.
    pub(super) fn mark_corner(&mut self, corner: Side, fan: &mut Vec<Side>) {
        let is_on_wall = self.walkable().fan(corner, fan);
        let limits = fan.iter().fold(0, |all, side| all | self.triangles[side.0 as usize].limits);
        for &(triangle, corner) in &*fan {
            self.triangles[triangle as usize].on_wall[corner] = is_on_wall;
            self.triangles[triangle as usize].corner_limits[corner] = limits;
        }
    }

    /// The triangles that are not yet `seen` and can be got to from `starts`, by the edges that `lead_on` to a triangle.
    pub(super) fn spread_from(
        &self,
        starts: &[u32],
        seen: &mut FxHashSet<u32>,
        lead_on: impl Fn(u32, usize, u32) -> bool,
    ) -> Vec<u32> {
        let mut found = Vec::from_iter(starts.iter().copied().filter(|&start| seen.insert(start)));
        let mut next = 0;
        while let Some(&triangle) = found.get(next) {
            next += 1;
            for edge in 0..3 {
                if let Some((other, _)) = self.twin(triangle, edge)
                    && lead_on(triangle, edge, other)
                    && seen.insert(other)
                {
                    found.push(other);
                }
            }
        }
        found
    }

    /// Takes the closed triangles out of a mesh that has no barriers.
    pub(super) fn remove_closed(&mut self) {
        let mut count = 0;
        let renumber = |triangle: &Triangle| {
            count += u32::from(!triangle.closed);
            if triangle.closed { NONE } else { count - 1 }
        };
        let numbers: Vec<u32> = self.triangles.iter().map(renumber).collect();
        self.triangles.retain(|triangle| !triangle.closed);
        for neighbour in self.triangles.iter_mut().flat_map(|triangle| &mut triangle.neighbours) {
            *neighbour = numbers.get(*neighbour as usize).copied().unwrap_or(NONE);
        }
        self.index();
    }
}
