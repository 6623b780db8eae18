//! Where a body of some width cannot get through.

use glam::Vec2;

use super::geometry::{distance_to_segment, side};
use super::{Place, Walkable};

/// The room that a straight walk needs.
#[derive(Clone, Copy, Debug)]
pub struct Girth {
    /// From the ends of walls.
    pub(super) clearance: f32,
    /// Between walls.
    pub(super) width: f32,
}

impl Girth {
    /// Metres that a body may give on each side, so that one which fits a gap exactly gets through.
    pub const GIVE: f32 = 0.003;
    /// Metres by which a gap may seem narrower than it is.
    const ROUNDING: f32 = 0.002;
    /// None at all.
    pub const POINT: Self = Self { clearance: 0.0, width: 0.0 };

    /// For a body that keeps `share` of its radius from corners.
    pub fn new(radius: f32, share: f32) -> Self {
        Self { clearance: share * radius, width: Self::width(radius) }
    }

    /// The narrowest gap that a body goes through, with a little allowed for rounding.
    pub fn width(radius: f32) -> f32 {
        2.0 * radius - Self::ROUNDING
    }

    /// The radius of a body that has this [width](Self::width).
    pub(crate) fn radius(width: f32) -> f32 {
        (width + Self::ROUNDING) / 2.0
    }
}

/// Who can cross an edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passage {
    /// The body fits through.
    Open,
    /// A gap just before it is too narrow, so only one who starts past that.
    FromWithin,
    /// It does not.
    Shut,
}

impl Walkable<'_> {
    /// Whether a triangle is so large every way that a body `width` across surely passes between any two of its edges,
    /// and through each. Most are, and this is quicker than asking about each gap.
    #[inline]
    pub(crate) fn is_roomy(&self, triangle: u32, width: f32) -> bool {
        let [a, b, c] = self.corners(triangle);
        let [first, second, third] = [b - a, c - b, a - c].map(Vec2::length_squared);
        let twice_area = (b - a).perp_dot(c - a);
        first.min(second).min(third) > 4.1 * width * width
            && twice_area * twice_area > 1.1 * width * width * first.max(second).max(third)
    }

    /// Whether a body can go into a triangle by one edge and out by another.
    #[inline]
    pub(crate) fn can_cross(&self, triangle: u32, [entry, exit]: [usize; 2], width: f32) -> bool {
        let pivot = if (entry + 1) % 3 == exit { exit } else { entry };
        self.fits(triangle, pivot, width) && self.passage(triangle, exit, width) == Passage::Open
    }

    /// Whether a body `width` across can go between the two edges that meet at a corner of a
    /// triangle. The gap is from that corner to the nearest wall beyond the third edge.
    pub(crate) fn fits(&self, triangle: u32, corner: usize, width: f32) -> bool {
        let corners = self.corners(triangle);
        let on_wall = self.corners_on_walls(triangle);
        let pivot = corners[corner];
        if !on_wall[corner] {
            // Cuts leave corners just short of a wall, and the gap is then from that wall. Any other gap is from a
            // corner of a neighbour, which shows it.
            let opposite = self.edge(triangle, (corner + 1) % 3);
            let mut fits = true;
            self.walls_near(Place { triangle, point: pivot }, width / 2.0, |_, offset| {
                fits &= side(opposite, pivot + offset) <= side(opposite, pivot)
                    || self.is_clear_beyond(pivot + offset, triangle, (corner + 1) % 3, width, 12);
            });
            return fits;
        }
        if (1..3)
            .map(|step| (corner + step) % 3)
            .any(|other| on_wall[other] && corners[other].distance(pivot) < width)
        {
            return false;
        }
        self.is_clear_beyond(pivot, triangle, (corner + 1) % 3, width, 12)
    }

    /// Who can leave a triangle by an open edge. A gap under `width` may lie between its ends, or between one end
    /// and a wall that starts at the other.
    #[inline]
    pub(crate) fn passage(&self, triangle: u32, edge: usize, width: f32) -> Passage {
        let ends = self.edge(triangle, edge);
        let on_wall = self.corners_on_walls(triangle);
        let length = ends[0].distance(ends[1]);
        let leans = |side| [1, 2].into_iter().any(|step| self.leans_on_wall(side, step, width));
        // The metres from each end that are surely too near a wall. A slit may be made of edges that touch none.
        let cramped = |end: usize| match on_wall[(edge + end) % 3] {
            true => width / 2.0,
            false => {
                width / 2.0 - self.clearance(Place { triangle, point: ends[end] }, width / 2.0)
            }
        };
        match () {
            () if length < width && cramped(0) + cramped(1) > length => Passage::Shut,
            // A longer edge that runs so close to a wall is in a triangle whose corners show it.
            () if !(on_wall[edge] && on_wall[(edge + 1) % 3]) || length >= 2.0 * width => {
                Passage::Open
            }
            () if length < width || self.across(triangle, edge).is_some_and(leans) => Passage::Shut,
            () if leans((triangle, edge)) => Passage::FromWithin,
            () => Passage::Open,
        }
    }

    /// Goes round one end of an edge, by `step` edges in each triangle, for as long as the edges pass within
    /// `width` of the other end. Tells whether one of those is a wall.
    fn leans_on_wall(
        &self,
        (mut triangle, mut edge): (u32, usize),
        step: usize,
        width: f32,
    ) -> bool {
        let ends = self.edge(triangle, edge);
        let (tip, pivot) = if step == 1 { (ends[0], ends[1]) } else { (ends[1], ends[0]) };
        for _ in 0..8 {
            edge = (edge + step) % 3;
            let spoke = self.edge(triangle, edge);
            let far = spoke[2 - step];
            if (tip - pivot).dot(far - pivot) <= 0.0
                || (tip - far).dot(pivot - far) <= 0.0
                || distance_to_segment(tip, spoke) >= width
            {
                return false;
            }
            let Some(next) = self.across(triangle, edge) else { return true };
            (triangle, edge) = next;
        }
        false
    }

    fn is_clear_beyond(
        &self,
        pivot: Vec2,
        triangle: u32,
        edge: usize,
        width: f32,
        depth: u32,
    ) -> bool {
        let [from, to] = self.edge(triangle, edge);
        let faces_it = (pivot - from).dot(to - from) > 0.0 && (pivot - to).dot(from - to) > 0.0;
        if !faces_it || depth == 0 || distance_to_segment(pivot, [from, to]) >= width {
            return true;
        }
        self.across(triangle, edge).is_some_and(|(other, entry)| {
            let apex = (entry + 2) % 3;
            !(self.corners_on_walls(other)[apex]
                && self.corners(other)[apex].distance(pivot) < width)
                && (1..3).all(|step| {
                    self.is_clear_beyond(pivot, other, (entry + step) % 3, width, depth - 1)
                })
        })
    }
}
