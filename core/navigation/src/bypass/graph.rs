//! The corners that a search knows of, and the lines between them that it has yet to try.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;

use super::Trip;
use crate::avoid::Obstacle;
use crate::level::Place;

/// Metres beyond its clearance at which it rounds a corner, so that the line along a side is clear.
const MARGIN: f32 = 0.01;
/// About the radians by which a line may point into a corner, or bend away from it. Corners are square, but what a body
/// must keep clear of is rounded.
const LEEWAY: f32 = 0.15;
/// The start's index among the corners that have been reached.
const START: usize = 0;

/// A point to turn at.
#[derive(Clone, Copy)]
struct Corner {
    point: Vec2,
    /// The directions out of the two sides that meet there.
    outward: [Vec2; 2],
    /// Whether the way to it is known, or it is known to be inside something.
    is_done: bool,
}

impl Corner {
    /// Whether a line through it goes past what it is a corner of.
    fn is_grazed_by(&self, line: Vec2) -> bool {
        line.dot(self.outward[0]) * line.dot(self.outward[1]) <= LEEWAY * line.length_squared()
    }
}

/// A corner with the quickest way to it.
#[derive(Clone, Copy)]
struct Reached {
    corner: Corner,
    triangle: u32,
    metres: f32,
    /// The one before it among those reached, and the unit direction from there.
    previous: usize,
    arrival: Vec2,
}

impl Reached {
    /// Whether a way that goes on along a line bends round the corner, and not away from it.
    fn is_rounded_by(&self, line: Vec2) -> bool {
        let Corner { outward, .. } = self.corner;
        let outside = self.arrival.perp_dot(outward[0] + outward[1]).signum();
        let bend = self.arrival.perp_dot(line) * outside;
        bend <= 0.0 || bend <= LEEWAY * self.arrival.dot(line)
    }
}

/// A line from a corner that has been reached, to another or to the end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Line {
    /// The bits of the least metres that the whole way has if it takes this line.
    estimate: u32,
    from: usize,
    to: Option<usize>,
    /// Whether the estimate includes what slows it there.
    pub is_priced: bool,
}

impl Line {
    pub fn estimate(&self) -> f32 {
        f32::from_bits(self.estimate)
    }

    pub fn is_last(&self) -> bool {
        self.to.is_none()
    }
}

#[derive(Default)]
pub(super) struct Graph {
    corners: Vec<Corner>,
    reached: Vec<Reached>,
    lines: BinaryHeap<Reverse<Line>>,
}

impl Graph {
    /// Forgets all but a trip's start.
    pub fn start(&mut self, trip: &Trip) {
        self.corners.clear();
        self.reached.clear();
        self.lines.clear();
        let Place { triangle, point } = trip.from;
        let corner = Corner { point, outward: [Vec2::ZERO; 2], is_done: true };
        let arrival = Vec2::ZERO;
        self.go_on_from(trip, Reached { corner, triangle, metres: 0.0, previous: START, arrival });
    }

    /// How many pairs of corners it has considered.
    pub fn pairs(&self) -> usize {
        self.corners.len() * self.reached.len()
    }

    /// The most promising line that is still of use.
    pub fn next_line(&mut self) -> Option<Line> {
        let mut lines = std::iter::from_fn(|| self.lines.pop().map(|line| line.0));
        lines.find(|line| line.to.is_none_or(|to| !self.corners[to].is_done))
    }

    pub fn ends_of(&self, trip: &Trip, line: Line) -> (Place, Vec2) {
        let Reached { corner: Corner { point, .. }, triangle, .. } = self.reached[line.from];
        let to = line.to.map_or(trip.end_from(point), |to| self.corners[to].point);
        (Place { triangle, point }, to)
    }

    /// Puts a line back, to be tried again when it is the best with so many metres more.
    pub fn put_back(&mut self, line: Line, metres: f32) {
        let estimate = (line.estimate() + metres).to_bits();
        self.lines.push(Reverse(Line { estimate, is_priced: true, ..line }));
    }

    /// Gives up the corner at the end of a line.
    pub fn rule_out(&mut self, line: Line) {
        if let Some(to) = line.to {
            self.corners[to].is_done = true;
        }
    }

    /// Takes a line to a corner, which is on `triangle`.
    pub fn take(&mut self, trip: &Trip, line: Line, triangle: u32) {
        let Some(to) = line.to else { return };
        self.corners[to].is_done = true;
        let corner = self.corners[to];
        let metres = line.estimate() - trip.distance_from(corner.point);
        let arrival = (corner.point - self.reached[line.from].corner.point).normalize_or_zero();
        self.go_on_from(trip, Reached { corner, triangle, metres, previous: line.from, arrival });
    }

    /// Writes the corners that lead up to a line, in order.
    pub fn write_way(&self, line: Line, way: &mut Vec<Vec2>) {
        way.clear();
        let mut last = line.from;
        while last != START {
            way.push(self.reached[last].corner.point);
            last = self.reached[last].previous;
        }
        way.reverse();
    }

    pub fn add_corners(&mut self, trip: &Trip, obstacle: &Obstacle) {
        for (point, outward) in obstacle.corners_with_sides() {
            let point = point + (outward[0] + outward[1]) * (trip.clearance() + MARGIN);
            self.corners.push(Corner { point, outward, is_done: false });
            for from in 0..self.reached.len() {
                self.offer(trip, from, self.corners.len() - 1);
            }
        }
    }

    fn go_on_from(&mut self, trip: &Trip, reached: Reached) {
        let from = self.reached.len();
        self.reached.push(reached);
        self.queue(from, None, reached.metres + trip.distance_from(reached.corner.point));
        for to in 0..self.corners.len() {
            self.offer(trip, from, to);
        }
    }

    /// Queues a line, if a shortest way could have it.
    fn offer(&mut self, trip: &Trip, from: usize, to: usize) {
        let first = &self.reached[from];
        let second = &self.corners[to];
        let line = second.point - first.corner.point;
        // The start may be nearer to a side than its corners are, so it comes at those from any angle.
        let is_taut = from == START
            || first.corner.is_grazed_by(line)
                && second.is_grazed_by(line)
                && (first.previous == START || first.is_rounded_by(line));
        if is_taut && !second.is_done {
            let metres = first.metres + line.length() + trip.distance_from(second.point);
            self.queue(from, Some(to), metres);
        }
    }

    fn queue(&mut self, from: usize, to: Option<usize>, metres: f32) {
        let estimate = metres.max(0.0).to_bits();
        self.lines.push(Reverse(Line { estimate, from, to, is_priced: false }));
    }
}
