//! The points at which a way may cross from one triangle to the next.

use glam::Vec2;

use super::spans::moved_gates;
use crate::level::{Necks, Side, Walkable};

pub(super) const GATES: usize = 4;
/// How far along an edge a search takes each to be. The outer ones are nearly at its ends, so that a way round a corner
/// costs what it should, but not quite, so that they are on one side of a border that runs from there.
pub(super) const SHARES: [f32; GATES] = [0.01, 1.0 / 3.0, 2.0 / 3.0, 0.99];
/// Metres from an end that is on no wall, at most, at which a walker takes an outer gate to be.
const OPEN_INSET: f32 = 0.3;

/// How a way leaves a triangle: by a gate of an edge, or not at all. It fits in four bits.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Exit(pub u8);

impl Exit {
    /// The goal is in the triangle.
    pub const GOAL: Self = Self(3 * GATES as u8);
    /// The way goes on by a link.
    pub const LINK: Self = Self(Self::GOAL.0 + 1);

    #[inline(always)]
    pub fn by(edge: usize, gate: usize) -> Self {
        Self((edge * GATES + gate) as u8)
    }

    /// Its edge and its gate, if it is by one.
    #[inline(always)]
    pub fn gate(self) -> Option<(usize, usize)> {
        (self.0 < Self::GOAL.0)
            .then_some((usize::from(self.0) / GATES, usize::from(self.0) % GATES))
    }
}

/// Where a search takes the gates of an edge to be.
#[inline]
pub(super) fn searched([from, to]: [Vec2; 2]) -> [Vec2; GATES] {
    SHARES.map(|share| from + (to - from) * share)
}

/// Where a body goes through a gate.
#[inline]
pub(super) fn walked(ground: &Walkable, side: Side, gate: usize, radius: f32) -> Vec2 {
    moved_gates(ground, side, radius)[gate].unwrap_or_else(|| usual(ground, side, gate, radius))
}

#[inline]
fn usual(ground: &Walkable, side: Side, gate: usize, radius: f32) -> Vec2 {
    let [from, to] = ground.edge(side.0, side.1);
    from + (to - from) * usual_share(ground, side, gate, radius)
}

/// How far along its edge a body goes through a gate that has not moved, clear of any walls at the ends.
#[inline]
pub(super) fn usual_share(
    ground: &Walkable,
    (triangle, edge): Side,
    gate: usize,
    radius: f32,
) -> f32 {
    let [from, to] = ground.edge(triangle, edge);
    let on_wall = ground.corners_on_walls(triangle);
    let per_metre = 1.0 / from.distance(to);
    let inset = |corner: usize| {
        if on_wall[corner] {
            ((1.25 * radius + 0.01) * per_metre).min(0.5)
        } else {
            (OPEN_INSET * per_metre).min(0.1)
        }
    };
    let first = inset(edge);
    let last = 1.0 - inset((edge + 1) % 3);
    first + (last - first) * (gate as f32 * (1.0 / (GATES - 1) as f32))
}

/// A gate of a triangle that has necks over it.
#[derive(Clone, Copy)]
pub(super) struct Gate {
    /// Where a search counts its cost from, and where a body goes through it.
    pub searched: Vec2,
    pub walked: Vec2,
}

impl Gate {
    /// Those of an edge.
    pub fn all_of(ground: &Walkable, side: Side, radius: f32) -> [Self; GATES] {
        let moved = moved_gates(ground, side, radius);
        let searched = searched(ground.edge(side.0, side.1));
        std::array::from_fn(|gate| Self {
            searched: moved[gate].unwrap_or(searched[gate]),
            walked: moved[gate].unwrap_or_else(|| usual(ground, side, gate, radius)),
        })
    }

    /// The metres to it from a point of its triangle, which are infinite if a neck is in the way.
    pub fn metres_from(&self, point: Vec2, necks: &Necks) -> f32 {
        if necks.keep_from(point, self.walked) {
            return f32::INFINITY;
        }
        self.searched.distance(point)
    }
}
