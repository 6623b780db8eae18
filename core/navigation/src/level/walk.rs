//! Questions that are answered by going from triangle to triangle, and so stay on one floor.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::geometry::{cross, distance_between, nearest_on_segment, offset_to_segment, side};
use super::mesh::{NONE, Place};
use super::{Girth, Mesh, Passage, Walkable};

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

/// The most triangles that a search for nearby walls visits.
const FLOOD: usize = 96;

/// Whether a point is on the inner side of an edge, but for rounding.
#[inline]
fn is_behind(ends: [Vec2; 2], point: Vec2) -> bool {
    side(ends, point) >= -0.005 * ends[0].distance(ends[1])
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
            if let Some(exit) = exit.filter(|_| width > 0.0) {
                let pivot = if entry.wrapping_add(1) % 3 == exit { exit } else { entry };
                let passage = self.passage(sweep.triangle, exit, width);
                let is_narrow = passage == Passage::Shut
                    || passage == Passage::FromWithin && entry != usize::MAX
                    || entry != usize::MAX
                        && way.perp_dot(corners[pivot] - from.point).abs() < width * length
                        && !self.fits(sweep.triangle, pivot, width);
                graze = if is_narrow { graze.min(sweep.share) } else { graze };
            }
            let share = share.max(sweep.share);
            if width > 0.0
                && entry == usize::MAX
                && self.is_pinched(sweep.triangle, [from.point, from.point + way * share], width)
            {
                graze = 0.0;
            }
            let metres = (share - sweep.share) * length;
            sweep.cost += metres * self.toll(sweep.triangle);
            sweep.delay += metres * self.delay(sweep.triangle);
            sweep.share = share.min(graze);
            sweep.clear = exit.is_none() && graze == f32::MAX;
            match exit
                .filter(|_| graze == f32::MAX)
                .and_then(|edge| self.across(sweep.triangle, edge))
            {
                Some(next) => (sweep.triangle, entry) = next,
                None => break,
            }
        }
        sweep
    }

    /// Where a walk towards `to` ends: there, or just short of the first wall.
    pub fn advance(&self, from: Place, to: Vec2) -> Place {
        /// Metres. More than the rounding of a position at the edge of the world.
        const MARGIN: f32 = 0.004;
        if (0..3).all(|edge| side(self.edge(from.triangle, edge), to) >= 0.0) {
            return Place { triangle: from.triangle, point: to };
        }
        let sweep = self.sweep(from, to, Girth::POINT, self.triangles.len() + 8);
        if sweep.clear {
            return Place { triangle: sweep.triangle, point: to };
        }
        let way = to - from.point;
        let point = from.point + way * (sweep.share - MARGIN / way.length()).max(0.0);
        let short = self.sweep(from, point, Girth::POINT, self.triangles.len() + 8);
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

    /// Visits the walls that can be got to from `start` across edges for which `near` holds.
    /// `seen` is scratch, and bounds how many triangles are visited. Among storeys it crosses only the edges that
    /// `lead_away`, or it would wind round the pole of a spiral to the walls above and below.
    #[inline]
    fn flood(
        &self,
        start: u32,
        seen: &mut [u32],
        near: impl Fn([Vec2; 2]) -> bool,
        lead_away: impl Fn([Vec2; 2]) -> bool,
        mut visit: impl FnMut([Vec2; 2]),
    ) {
        let mut next = 0;
        let mut count = 1;
        seen[0] = start;
        while next < count {
            let triangle = seen[next];
            next += 1;
            for (edge, ends) in
                (0..3).map(|edge| (edge, self.edge(triangle, edge))).filter(|edge| near(edge.1))
            {
                match self.across(triangle, edge) {
                    None => visit(ends),
                    Some(_) if self.storeys.is_some() && !lead_away(ends) => {
                        // The middle of a spiral with no pole is a wall of one point.
                        let on_wall = self.corners_on_walls(triangle);
                        for end in
                            (0..2).filter(|&end| on_wall[(edge + end) % 3] && near([ends[end]; 2]))
                        {
                            visit([ends[end]; 2]);
                        }
                    }
                    Some((other, _)) if count < seen.len() && !seen[..count].contains(&other) => {
                        seen[count] = other;
                        count += 1;
                    }
                    Some(_) => {}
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
        visit: impl FnMut([Vec2; 2]),
    ) {
        let mut seen = vec![NONE; self.triangles.len().min(8192)];
        self.flood(
            from.triangle,
            &mut seen,
            |ends| distance_between(ends, [from.point, to]) < reach,
            |ends| {
                let line = [from.point, to];
                cross(ends, line)
                    || ends.iter().any(|&end| is_behind(ends, nearest_on_segment(end, line)))
            },
            visit,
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
        if self.openness(place.point) > reach {
            return;
        }
        let offset = |ends| offset_to_segment(place.point, ends, place.point);
        self.flood(
            place.triangle,
            &mut [NONE; FLOOD],
            |ends| offset(ends).length_squared() < reach * reach,
            |ends| is_behind(ends, place.point),
            |ends| visit(ends, offset(ends)),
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
            let normal = if distance > 0.005 { -offset / distance } else { inward };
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

    /// How far the nearest wall is, up to `reach`.
    pub(crate) fn clearance(&self, place: Place, reach: f32) -> f32 {
        let mut least = reach;
        self.walls_near(place, reach, |_, offset| least = least.min(offset.length()));
        least
    }
}
