//! How a mesh's triangles hang together, and where its walls end.

use std::sync::Arc;

use glam::Vec2;

use super::buckets::Buckets;
use super::geometry::key;
use super::mesh::{Mesh, NONE, Triangle};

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
        self.triangles.iter_mut().for_each(|triangle| triangle.on_wall = [false; 3]);
        let mut fan = Vec::new();
        for wall in self.wall_edges().collect::<Vec<_>>() {
            self.mark_corner(wall, &mut fan);
        }
    }

    /// Each wall, as an open triangle and one of its edges.
    pub(super) fn wall_edges(&self) -> impl Iterator<Item = Side> {
        let open = (0..self.triangles.len() as u32).filter(|&triangle| self.is_open(triangle));
        sides_of(open).filter(|&(triangle, edge)| self.across(triangle, edge).is_none())
    }

    /// Replaces `fan` with the corners of the open triangles that meet at a corner, anticlockwise. If it is between
    /// walls, which it tells, the first one's edge is a wall, as is the edge before the last one's.
    pub(crate) fn fan(&self, corner: Side, fan: &mut Vec<Side>) -> bool {
        fan.clear();
        let mut next = Some(corner);
        while let Some((triangle, edge)) = next {
            fan.push((triangle, edge));
            next = self.across(triangle, edge).map(|(other, entry)| (other, (entry + 1) % 3));
            if next == Some(corner) {
                return false;
            }
        }
        fan.reverse();
        let mut last = corner;
        while let Some(next) = self.across(last.0, (last.1 + 2) % 3) {
            fan.push(next);
            last = next;
        }
        true
    }

    /// Notes whether a wall ends at a corner of an open triangle, in all that meet there. `fan` is scratch.
    pub(super) fn mark_corner(&mut self, corner: Side, fan: &mut Vec<Side>) {
        let is_on_wall = self.fan(corner, fan);
        for &(triangle, corner) in &*fan {
            self.triangles[triangle as usize].on_wall[corner] = is_on_wall;
        }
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
