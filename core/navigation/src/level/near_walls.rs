//! The walls near a place. They are found by going from triangle to triangle, and so are those of its own floor.

use std::cell::Cell;

use arrayvec::ArrayVec;
use glam::Vec2;
use rustc_hash::FxHashSet;

use super::geometry::{
    box_of_segment, box_of_triangle, boxes_meet, cross, distance_between, nearest_on_segment,
    offset_to_segment, side,
};
use super::{Mesh, ON_GROUND, Place, Side, Walkable};

/// The most triangles that a search for nearby walls visits.
const FLOOD: usize = 96;

/// The triangles that a flood has come to, in order.
trait Reached: Default {
    /// Adds one, if it is new.
    fn add(&mut self, triangle: u32);
    fn all(&self) -> &[u32];
}

/// For the step: it does not allocate, and takes no more once it is full.
impl Reached for ArrayVec<u32, FLOOD> {
    #[inline]
    fn add(&mut self, triangle: u32) {
        if !self.is_full() && !self.contains(&triangle) {
            self.push(triangle);
        }
    }

    #[inline]
    fn all(&self) -> &[u32] {
        self
    }
}

#[derive(Default)]
struct Unbounded {
    order: Vec<u32>,
    known: FxHashSet<u32>,
}

impl Reached for Unbounded {
    fn add(&mut self, triangle: u32) {
        if self.known.insert(triangle) {
            self.order.push(triangle);
        }
    }

    fn all(&self) -> &[u32] {
        &self.order
    }
}

/// A piece of wall, seen from a point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wall {
    /// From the wall's nearest point towards the viewer, of unit length.
    pub normal: Vec2,
    /// Metres.
    pub distance: f32,
    /// Its ends, relative to the viewer.
    ends: [Vec2; 2],
}

/// Whether a point is on the inner side of an edge, but for rounding.
#[inline]
fn is_behind(ends: [Vec2; 2], point: Vec2) -> bool {
    side(ends, point) >= -ON_GROUND * ends[0].distance(ends[1])
}

impl Mesh {
    /// A quick test that holds only if no wall is within `reach` of a place.
    #[inline]
    pub(crate) fn is_in_the_open(&self, place: Place, reach: f32) -> bool {
        /// Metres. More than the rounding of a position at the edge of the world.
        const MARGIN: f32 = 0.01;
        let is_far = |edge: usize| {
            let ends = self.edge(place.triangle, edge);
            let inward = side(ends, place.point);
            inward * inward.abs()
                > (reach + MARGIN) * (reach + MARGIN) * ends[0].distance_squared(ends[1])
        };
        self.openness(place.point) > reach || (0..3).all(is_far)
    }
}

impl Walkable<'_> {
    /// Visits the walls that can be got to from `start` across edges for which `near` holds.
    /// Among storeys it crosses only the edges that
    /// `lead_away`, or it would wind round the pole of a spiral to the walls above and below.
    #[inline]
    fn flood<R: Reached>(
        &self,
        start: u32,
        near: impl Fn([Vec2; 2]) -> bool,
        lead_away: impl Fn([Vec2; 2]) -> bool,
        mut visit: impl FnMut(Side, [Vec2; 2]),
    ) {
        let mut next = 0;
        let mut reached = R::default();
        reached.add(start);
        while let Some(&triangle) = reached.all().get(next) {
            next += 1;
            for edge in 0..3 {
                let ends = self.edge(triangle, edge);
                if !near(ends) {
                    continue;
                }
                match self.across(triangle, edge) {
                    None => visit((triangle, edge), ends),
                    Some(_) if self.storeys.is_some() && !lead_away(ends) => {
                        // The middle of a spiral with no pole is a wall of one point.
                        let on_wall = self.corners_on_walls(triangle);
                        for end in
                            (0..2).filter(|&end| on_wall[(edge + end) % 3] && near([ends[end]; 2]))
                        {
                            visit((triangle, edge), [ends[end]; 2]);
                        }
                    }
                    Some((other, _)) => reached.add(other),
                }
            }
        }
    }

    /// Visits the walls within `reach` of the way from `from` to `to`.
    pub(crate) fn walls_along(
        &self,
        from: Place,
        to: Vec2,
        reach: f32,
        mut visit: impl FnMut([Vec2; 2]),
    ) {
        self.flood::<Unbounded>(
            from.triangle,
            |ends| distance_between(ends, [from.point, to]) < reach,
            |ends| {
                let line = [from.point, to];
                cross(ends, line)
                    || ends.iter().any(|&end| is_behind(ends, nearest_on_segment(end, line)))
            },
            |_, ends| visit(ends),
        );
    }

    /// Visits the walls that start within `reach` of a triangle, and a few more. It does not allocate.
    pub(super) fn walls_starting_near(
        &self,
        triangle: u32,
        reach: f32,
        mut visit: impl FnMut(Side),
    ) {
        let [min, max] = box_of_triangle(self.corners(triangle));
        let edges = [0, 1, 2].map(|edge| self.edge(triangle, edge));
        let least_sides = edges.map(|[from, to]| -reach * from.distance(to));
        let is_near = |ends: [Vec2; 2]| {
            let is_within =
                |edge: usize| ends.iter().any(|&end| side(edges[edge], end) >= least_sides[edge]);
            boxes_meet(box_of_segment(ends), [min - reach, max + reach]) && (0..3).all(is_within)
        };
        self.flood::<ArrayVec<u32, FLOOD>>(
            triangle,
            is_near,
            |_| true,
            |wall, [start, _]| {
                if is_near([start; 2]) {
                    visit(wall);
                }
            },
        );
    }

    /// Visits the walls within `reach`, each with the offset of its nearest point. It does not allocate.
    #[inline]
    pub(crate) fn walls_near(
        &self,
        place: Place,
        reach: f32,
        mut visit: impl FnMut([Vec2; 2], Vec2),
    ) {
        self.wall_edges_near(place, reach, |_, ends| {
            visit(ends, offset_to_segment(place.point, ends, place.point));
        });
    }

    /// The same, each with the edge of a triangle that it is.
    #[inline]
    pub(crate) fn wall_edges_near(
        &self,
        place: Place,
        reach: f32,
        visit: impl FnMut(Side, [Vec2; 2]),
    ) {
        if self.openness(place.point) > reach {
            return;
        }
        let offset = |ends| offset_to_segment(place.point, ends, place.point);
        self.flood::<ArrayVec<u32, FLOOD>>(
            place.triangle,
            |ends| offset(ends).length_squared() < reach * reach,
            |ends| is_behind(ends, place.point),
            visit,
        );
    }

    /// The nearest walls within `reach`, nearest first. One that lies wholly behind the line of a
    /// nearer one is left out, so that a wall made of many pieces can be slid along.
    pub(crate) fn nearest_walls<const N: usize>(
        &self,
        place: Place,
        reach: f32,
    ) -> ([Wall; N], usize) {
        if self.is_in_the_open(place, reach) {
            return ([Wall::default(); N], 0);
        }
        let mut found = [Wall::default(); 24];
        let mut count = 0;
        self.walls_near(place, reach, |ends, offset| {
            let distance = offset.length();
            let inward = (ends[1] - ends[0]).perp().normalize_or(Vec2::X);
            // On the wall itself, rounding decides which side the point seems to be on.
            let normal = if distance > ON_GROUND { -offset / distance } else { inward };
            let at = found[..count].partition_point(|wall| wall.distance <= distance);
            if at < found.len() {
                count = (count + 1).min(found.len());
                found.copy_within(at..count - 1, at + 1);
                found[at] = Wall { normal, distance, ends: ends.map(|end| end - place.point) };
            }
        });
        let mut walls = [Wall::default(); N];
        let mut kept = 0;
        for wall in &found[..count] {
            let hides = |nearer: &Wall| {
                wall.ends.iter().all(|end| end.dot(nearer.normal) + nearer.distance < 0.01)
            };
            if kept < N && !walls[..kept].iter().any(hides) {
                walls[kept] = *wall;
                kept += 1;
            }
        }
        (walls, kept)
    }

    /// As [`Self::clearance`], for any reach.
    pub(crate) fn far_clearance(&self, place: Place, reach: f32) -> f32 {
        if self.is_in_the_open(place, reach) {
            return reach;
        }
        let least = Cell::new(reach);
        let distance = |ends| offset_to_segment(place.point, ends, place.point).length();
        self.flood::<Unbounded>(
            place.triangle,
            |ends| distance(ends) < least.get(),
            |ends| is_behind(ends, place.point),
            |_, ends| least.set(least.get().min(distance(ends))),
        );
        least.get()
    }

    /// How far the nearest wall is, up to a `reach` of about a body's size.
    pub(crate) fn clearance(&self, place: Place, reach: f32) -> f32 {
        let mut least = reach;
        self.walls_near(place, reach, |_, offset| least = least.min(offset.length()));
        least
    }
}
