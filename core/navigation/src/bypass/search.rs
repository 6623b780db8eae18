//! A* over the corners of hulls and walls. A line is tested only when it is the best one left.

use glam::Vec2;
use rustc_hash::FxHashSet;

use super::graph::{Graph, Line};
use super::{LONGEST_SWEEP, Surroundings, Trip};
use crate::avoid::Obstacle;
use crate::level::{Girth, Place, Sweep, Walkable};

/// The work after which a search gives up. A look at a line, a hull or a wall counts one, and a walk over the ground more.
const MOST_WORK: u32 = 600_000;
const SWEEP_WORK: u32 = 40;
/// Metres of detour that a metre to spare is worth. So a walker goes 20 m further, rather than have under 0.1 m.
const SLACK_WORTH: f32 = 200.0;
/// Metres beyond its width within which it looks for the walls that stopped a line, and for the hulls that make a jam.
const LOOK_ROUND: f32 = 0.5;
/// Metres of a long line that are tried first. Most of those that fail lead straight into the next hull.
const FIRST_METRES: f32 = 3.0;
/// Metres round which it looks for a stair, and at how many points that far apart.
const STAIR_REACH: f32 = 4.0;
const STAIR_LOOKS: usize = 12;
/// Metres before a wall from which it looks round. On the wall, rounding may put it behind.
const BEFORE_WALL: f32 = 0.05;
/// Metres from a known wall within which the middle of a piece is part of that.
const ON_WALL: f32 = 0.02;

/// The best way that a search has found.
pub struct Found<'a> {
    /// Where it turns, in order.
    pub corners: &'a [Vec2],
    /// Its length all the way to the target, and what slows it there.
    pub metres: f32,
    /// Whether people in the way had a part in choosing it.
    pub has_met_people: bool,
}

/// Scratch, and the way that was last found.
#[derive(Default)]
pub struct Search {
    graph: Graph,
    known_hulls: FxHashSet<usize>,
    known_walls: Vec<Obstacle>,
    has_looked_for_stairs: bool,
    way: Vec<Vec2>,
    has_met_people: bool,
    work: u32,
}

impl Search {
    /// The quickest way, unless there is none or it takes too much work to find. It has a gap with less than its slack only
    /// if that saves a long detour.
    pub fn find(&mut self, trip: Trip, surroundings: Surroundings) -> Option<Found<'_>> {
        self.work = 0;
        self.has_met_people = false;
        let detour = SLACK_WORTH * trip.slack;
        let straight = trip.distance_from(trip.from.point);
        let mut run = |slack, longest| {
            let metres = self.run(&Trip { slack, ..trip }, surroundings, longest);
            self.work += self.graph.pairs() as u32;
            metres
        };
        let metres = run(trip.slack, straight + detour).or_else(|| {
            let least = run(0.0, f32::MAX)?;
            let roomier = run(trip.slack, least + detour);
            roomier.or_else(|| run(trip.slack / 2.0, least + detour)).or(Some(least))
        })?;
        Some(Found { corners: &self.way, metres, has_met_people: self.has_met_people })
    }

    /// The work that the last search took.
    pub fn work(&self) -> u32 {
        self.work
    }

    /// If there is a way of at most so many metres, notes it and returns its length.
    fn run(&mut self, trip: &Trip, surroundings: Surroundings, longest: f32) -> Option<f32> {
        self.known_hulls.clear();
        self.known_walls.clear();
        self.has_looked_for_stairs = false;
        self.graph.start(trip);
        while let Some(line) = self.graph.next_line() {
            if line.estimate() > longest || self.work + self.graph.pairs() as u32 > MOST_WORK {
                break;
            }
            let Some((triangle, extra)) = self.try_line(trip, surroundings, line) else { continue };
            if extra > 0.0 && !line.is_priced {
                self.graph.put_back(line, extra);
            } else if line.is_last() {
                self.graph.write_way(line, &mut self.way);
                return Some(line.estimate());
            } else {
                self.graph.take(trip, line, triangle);
            }
        }
        None
    }

    /// If a line is clear, the triangle at its end and the metres that slow ground and people add to it. Learns of whatever
    /// is in its way.
    fn try_line(
        &mut self,
        trip: &Trip,
        surroundings: Surroundings,
        line: Line,
    ) -> Option<(u32, f32)> {
        let (from, to) = self.graph.ends_of(trip, line);
        if from.point.distance(to) > 2.0 * FIRST_METRES {
            let near = from.point + (to - from.point).clamp_length_max(FIRST_METRES);
            if self.meets_known_hull(trip, surroundings, from, near) {
                return None;
            }
        }
        let mut end = Place { triangle: from.triangle, point: to };
        let mut extra = 0.0;
        if let Some(ground) = &surroundings.ground {
            let sweep = self.walk(trip, ground, from, to)?;
            end.triangle = sweep.triangle;
            extra += (sweep.cost - from.point.distance(to)).max(0.0);
            if line.is_last() {
                extra += self.walk_to_target(trip, ground, end)?;
            }
        }
        if self.is_blocked(trip, surroundings, line) {
            return None;
        }
        let delay = surroundings.delay(trip, from, to);
        if delay > 0.0 {
            self.has_met_people = true;
            let wide = Trip { slack: 2.0 * (trip.radius + LOOK_ROUND), from: end, ..*trip };
            self.work += surroundings
                .visit_blockers(&wide, from, to, |at, hull| self.learn_hull(trip, at, hull));
        }
        Some((end.triangle, extra + delay))
    }

    fn meets_known_hull(
        &mut self,
        trip: &Trip,
        surroundings: Surroundings,
        from: Place,
        to: Vec2,
    ) -> bool {
        let mut meets = false;
        self.work += surroundings.visit_blockers(trip, from, to, |at, hull| {
            // One that is beside the target may yet be excused.
            let is_beside_target = hull.distance(trip.target[0]).0 < trip.clearance();
            meets |= self.known_hulls.contains(&at) && !is_beside_target;
        });
        meets
    }

    /// Whether a line is too near to a hull, or to a wall that is known.
    fn is_blocked(&mut self, trip: &Trip, surroundings: Surroundings, line: Line) -> bool {
        let (from, to) = self.graph.ends_of(trip, line);
        let mut is_blocked = false;
        let mut ends_inside = false;
        let mut note = |obstacle: &Obstacle| {
            is_blocked = true;
            ends_inside |= obstacle.distance(to).0 < trip.clearance();
        };
        self.work += self.known_walls.len() as u32;
        for wall in &self.known_walls {
            if trip.is_blocked_by(wall, [from.point, to]) {
                note(wall);
            }
        }
        self.work += surroundings.visit_blockers(trip, from, to, |at, hull| {
            note(hull);
            self.learn_hull(trip, at, hull);
        });
        if ends_inside {
            self.graph.rule_out(line);
        }
        is_blocked
    }

    fn learn_hull(&mut self, trip: &Trip, at: usize, hull: &Obstacle) {
        if self.known_hulls.insert(at) {
            self.graph.add_corners(trip, hull);
        }
    }

    fn learn_walls(&mut self, trip: &Trip, ground: &Walkable, place: Place, reach: f32) {
        ground.wall_edges_near(place, reach, |piece, [from, to]| {
            let middle = from.midpoint(to);
            self.work += self.known_walls.len() as u32;
            if self.known_walls.iter().all(|known| known.distance(middle).0 > ON_WALL) {
                let ends = if from == to { [from, to] } else { ground.straight_wall(piece) };
                let wall = Obstacle::wall(ends);
                self.work += SWEEP_WORK;
                self.known_walls.push(wall);
                self.graph.add_corners(trip, &wall);
            }
        });
    }

    /// A straight walk, if it gets to its end. Learns of the walls that it comes too near to.
    fn walk(&mut self, trip: &Trip, ground: &Walkable, from: Place, to: Vec2) -> Option<Sweep> {
        let roomy = Girth::new(trip.clearance(), 1.0);
        // One that only grazes a corner is judged by the walls that are known, which excuse that at its start.
        let grazing = Girth::new(trip.radius, 0.0);
        for girth in [roomy, grazing] {
            self.work += SWEEP_WORK;
            let sweep = ground.sweep(from, to, girth, LONGEST_SWEEP);
            let mut stop = Place { triangle: sweep.triangle, point: to };
            if sweep.clear {
                self.learn_walls(trip, ground, stop, trip.clearance());
                return Some(sweep);
            }
            stop.point = sweep.short_of_stop([from.point, to], BEFORE_WALL);
            self.learn_walls(trip, ground, stop, 2.0 * trip.clearance() + LOOK_ROUND);
        }
        None
    }

    /// The metres that slow ground adds from the end of a way to the target. It is no use to be near that with a wall
    /// between, or on another floor.
    fn walk_to_target(&mut self, trip: &Trip, ground: &Walkable, from: Place) -> Option<f32> {
        let point = trip.target_from(from.point);
        let sweep = self.walk(trip, ground, from, point)?;
        if !trip.is_on_floor(ground, Place { triangle: sweep.triangle, point }) {
            self.look_for_stairs(trip, ground);
            return None;
        }
        Some((sweep.cost - from.point.distance(point)).max(0.0))
    }

    /// Learns of the walls along the straight line to the target. A line that misses a stair runs into none of its walls.
    fn look_for_stairs(&mut self, trip: &Trip, ground: &Walkable) {
        if std::mem::replace(&mut self.has_looked_for_stairs, true) {
            return;
        }
        let target = trip.target_from(trip.from.point);
        let mut place = trip.from;
        for _ in 0..STAIR_LOOKS {
            let point = place.point + (target - place.point).clamp_length_max(STAIR_REACH);
            let sweep = ground.sweep(place, point, Girth::POINT, LONGEST_SWEEP);
            if !sweep.clear {
                break;
            }
            place = Place { triangle: sweep.triangle, point };
            self.learn_walls(trip, ground, place, STAIR_REACH);
        }
    }
}
