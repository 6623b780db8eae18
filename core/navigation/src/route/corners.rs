//! The shortest way between two places, from corner to corner of the walls. A search's gates lie where the triangles
//! happen to, so its ways are a few per cent long; this one depends on the walls alone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::f32::consts::{FRAC_PI_2, PI};
use std::ops::Range;

use glam::Vec2;

use crate::level::geometry::{distance_between, distance_to_segment, nearest_on_segment};
use crate::level::{Girth, Place, Side, Walkable};

/// Triangles that a search may look into before it gives up.
const BUDGET: usize = 3_000_000;
/// Metres that even a point keeps from walls.
const LEAST_RADIUS: f32 = 0.005;
/// Radians that a way turns by at one point, and the share of the radius that it must keep. The first puts the point
/// less far beyond the radius than the second forgives, so a body passes a gap that it fits exactly.
const WIDEST_BEND: f32 = PI / 12.0;
const SLACK: f32 = 0.991;
/// Radians below which a wall counts as straight.
const LEAST_TURN: f32 = 1e-4;
/// The sine of the angle by which a line may seem to cut into a corner, as short walls have rough directions.
const GRAZE: f32 = 0.05;
const START: usize = 0;
const END: usize = 1;

/// A point at which a way may bend.
struct Bend {
    place: Place,
    /// The normals of the two lines that meet here on the way round a corner. The start and the end have none, nor has a
    /// corner that lacks room for some of its bends.
    normals: Option<[Vec2; 2]>,
    /// The bend before it, once its shortest way is known.
    before: Option<usize>,
}

impl Bend {
    /// Whether a line in this direction touches its corner without cutting into it.
    fn is_tangent(&self, direction: Vec2) -> bool {
        self.normals.is_none_or(|normals| {
            let [first, second] = normals.map(|normal| normal.dot(direction));
            first.min(second) < GRAZE && first.max(second) > -GRAZE
        })
    }
}

struct Search<'a> {
    mesh: Walkable<'a>,
    radius: f32,
    /// Metres beyond which a way is of no interest.
    bound: f32,
    bends: Vec<Bend>,
    /// The bends round each corner that has been seen.
    corners: BTreeMap<Side, Range<usize>>,
    /// The bits of the least length of a way and of its length so far, its next bend and its last. Whether that stretch
    /// is clear is checked only when its turn comes.
    open: BinaryHeap<Reverse<(u32, u32, usize, usize)>>,
    spent: usize,
}

pub(super) enum Outcome {
    Found(Vec<Place>),
    /// No way is that short.
    None,
    OutOfBudget,
}

/// The bends of the shortest way for a body, if that is under `bound` metres.
pub(super) fn shortest(mesh: Walkable, from: Place, to: Place, radius: f32, bound: f32) -> Outcome {
    let mut search = Search {
        mesh,
        radius: (Girth::width(radius) / 2.0).max(0.995 * radius).max(LEAST_RADIUS),
        bound,
        bends: [from, to].map(|place| Bend { place, normals: None, before: None }).into(),
        corners: BTreeMap::new(),
        open: BinaryHeap::new(),
        spent: 0,
    };
    search.bends[START].before = Some(START);
    search.go_on_from(START, 0.0);
    while search.bends[END].before.is_none() {
        if search.spent >= BUDGET {
            return Outcome::OutOfBudget;
        }
        let Some(Reverse((_, length, bend, before))) = search.open.pop() else {
            return Outcome::None;
        };
        if search.bends[bend].before.is_none() && search.is_clear(before, bend) {
            search.bends[bend].before = Some(before);
            search.go_on_from(bend, f32::from_bits(length));
        }
    }
    let mut bend = END;
    let mut places = vec![search.bends[END].place];
    while bend != START
        && let Some(before) = search.bends[bend].before
    {
        places.push(search.bends[before].place);
        bend = before;
    }
    places.reverse();
    Outcome::Found(places)
}

impl Search<'_> {
    fn go_on_from(&mut self, bend: usize, length: f32) {
        if bend == END {
            return;
        }
        self.offer(bend, END, length);
        for corner in self.corners_in_sight(self.bends[bend].place, length) {
            for next in self.bends_round(corner) {
                self.offer(bend, next, length);
            }
        }
    }

    fn offer(&mut self, bend: usize, next: usize, length: f32) {
        let [from, to, end] = [bend, next, END].map(|bend| &self.bends[bend]);
        let (direction, stretch) = (to.place.point - from.place.point).normalize_and_length();
        let least = length + stretch + to.place.point.distance(end.place.point);
        // Among corners that are close together, the points that a tangent would touch may have had no room.
        let is_taut =
            stretch < 2.0 * self.radius || from.is_tangent(direction) && to.is_tangent(direction);
        if to.before.is_none() && least < self.bound && is_taut {
            self.open.push(Reverse((least.to_bits(), (length + stretch).to_bits(), next, bend)));
        }
    }

    /// Looks through triangle after triangle, in cones that narrow at each corner.
    fn corners_in_sight(&mut self, from: Place, length: f32) -> Vec<Side> {
        let mesh = self.mesh;
        let end = self.bends[END].place.point;
        let mut seen: Vec<Side> = (0..3).map(|corner| (from.triangle, corner)).collect();
        let whole = |&side: &Side| (side, mesh.edge(side.0, side.1).map(|end| end - from.point));
        let mut cones: Vec<(Side, [Vec2; 2])> = seen.iter().map(whole).collect();
        while self.spent < BUDGET
            && let Some(((triangle, edge), [first, last])) = cones.pop()
        {
            let ends = mesh.edge(triangle, edge);
            let least =
                length + distance_to_segment(from.point, ends) + distance_to_segment(end, ends);
            if least >= self.bound {
                continue;
            }
            let Some((other, entry)) = mesh.across(triangle, edge) else { continue };
            self.spent += 1;
            let beyond = mesh.cones_through((other, entry), from.point, [first, last]);
            if beyond.iter().all(Option::is_some) {
                seen.push((other, (entry + 2) % 3));
            }
            cones.extend(beyond.into_iter().flatten());
        }
        seen.retain(|&(triangle, corner)| mesh.corners_on_walls(triangle)[corner]);
        seen
    }

    /// The bends round a corner, where the body has room.
    fn bends_round(&mut self, corner: Side) -> Range<usize> {
        if let Some(known) = self.corners.get(&corner) {
            return known.clone();
        }
        let mut fan = Vec::new();
        self.mesh.fan(corner, &mut fan);
        let widest = if self.radius < 0.05 { FRAC_PI_2 } else { WIDEST_BEND };
        let mut bends = self.arc(&fan, self.radius, widest);
        // Beside another wall, it keeps as close as it may.
        if bends.iter().any(Option::is_none) {
            bends = self.arc(&fan, self.clearance() + 0.0002, widest / 3.0);
        }
        let is_whole = bends.iter().all(Option::is_some);
        let first = self.bends.len();
        self.bends.extend(
            bends
                .into_iter()
                .flatten()
                .map(|bend| Bend { normals: if is_whole { bend.normals } else { None }, ..bend }),
        );
        self.corners.extend(fan.into_iter().map(|corner| (corner, first..self.bends.len())));
        first..self.bends.len()
    }

    /// The corners of a polygon that holds an arc round the corner of a fan. Those that have no room are `None`.
    fn arc(&self, fan: &[Side], radius: f32, widest: f32) -> Vec<Option<Bend>> {
        let mesh = self.mesh;
        let [tip, ahead] = mesh.edge(fan[0].0, fan[0].1);
        // Round the end of a wall between two flights, the ground may turn through more than a circle.
        let angle = |&(triangle, corner): &Side| {
            let [first, second] =
                [1, 2].map(|step| (mesh.corners(triangle)[(corner + step) % 3] - tip).as_dvec2());
            libm::atan2(first.perp_dot(second), first.dot(second))
        };
        let turn = (fan.iter().map(angle).sum::<f64>() - std::f64::consts::PI) as f32;
        let count = if turn > LEAST_TURN { (turn / widest - 0.01).ceil().max(1.0) } else { 0.0 };
        let half = turn / (2.0 * count);
        let turned = |halves: usize| {
            let (sine, cosine) = libm::sincosf(halves as f32 * half);
            Vec2::new(cosine, sine).rotate((ahead - tip).normalize_or_zero().perp())
        };
        let bend = |index: usize| {
            let point = tip + turned(2 * index + 1) * (radius / libm::cosf(half));
            // It is reached from the triangle that holds its direction.
            let mut left = f64::from(FRAC_PI_2 + (2 * index + 1) as f32 * half);
            let &(triangle, _) = fan.iter().find(|corner| {
                left -= angle(corner);
                left <= 0.0
            })?;
            let inside = tip + (mesh.middle(triangle) - tip).clamp_length_max(LEAST_RADIUS);
            let place = mesh.advance(Place { triangle, point: inside }, point);
            let normals = Some([turned(2 * index), turned(2 * index + 2)]);
            (place.point == point && mesh.clearance(place, self.radius) >= self.clearance())
                .then_some(Bend { place, normals, before: None })
        };
        (0..count as usize).map(bend).collect()
    }

    fn clearance(&self) -> f32 {
        (SLACK * self.radius).min(self.radius - 0.0004)
    }

    fn is_clear(&mut self, before: usize, bend: usize) -> bool {
        let mesh = self.mesh;
        let [from, to] = [before, bend].map(|bend| self.bends[bend].place);
        self.spent += 16;
        let most = mesh.longest_walk();
        let sweep = mesh.sweep(from, to.point, Girth::POINT, most);
        let is_same_floor = || {
            (mesh.height(Place { triangle: sweep.triangle, ..to }) - mesh.height(to)).abs() < 0.05
        };
        if !sweep.clear || sweep.triangle != to.triangle && !is_same_floor() {
            return false;
        }
        let line = [from.point, to.point];
        let ends = [(before == START).then_some(from), (bend == END).then_some(to)];
        let full = self.clearance();
        // Nothing can be done for a wall that an end of the way is itself too near.
        let is_at_end = |wall: [Vec2; 2]| {
            let away = distance_between(wall, line);
            ends.iter().flatten().any(|end| away >= SLACK * distance_to_segment(end.point, wall))
        };
        // From such an end the line only gains its room as it goes, so it may pass the corners of that wall as closely.
        let [first, last] = ends.map(|end| end.map_or(full, |end| mesh.clearance(end, full)));
        let is_passed = |corner: &Vec2| {
            let nearest = nearest_on_segment(*corner, line);
            let share = nearest.distance(from.point) / to.point.distance(from.point).max(1e-6);
            nearest.distance(*corner) >= SLACK * (first + (last - first) * share)
        };
        let is_wide_enough =
            || mesh.sweep(from, to.point, Girth::new(self.radius, 0.0), most).clear;
        let is_easing = first.min(last) < full && is_wide_enough();
        let mut is_clear = true;
        mesh.walls_along(from, to.point, full, |wall| {
            is_clear &= is_at_end(wall) || is_easing && wall.iter().all(is_passed);
        });
        is_clear
    }
}
