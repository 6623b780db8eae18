//! Those who have a standing hull in their way look for a *bypass*, and follow that in place of their route.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use teem_navigation::avoid::STUCK;
use teem_navigation::bypass::{Found, Search, Surroundings, Trip};
use teem_navigation::level::Girth;
use teem_navigation::route::{SIGHT, Way};
use teem_table::random::Random;

use super::backing::Backing;
use super::traveller::{Target, Traveller};
use crate::snapshot::plausible::are_moderate;

/// Metres towards its aim that a bypass must get it.
pub(super) const GAIN: f32 = 16.0;
/// The corners that it remembers.
const CORNERS: usize = 4;
/// Seconds between searches, at least and at most. They differ, so that a crowd does not search or turn away in step.
const LEAST_INTERVAL: f32 = 0.5;
const MOST_INTERVAL: f32 = 1.5;
/// The work of a search that adds a second to that.
const WORK_A_SECOND: f32 = 50_000.0;
/// How often that doubles, for searches running that find nothing. Or a crowd that is shut in would search in every step.
const MOST_DOUBLINGS: u8 = 3;
/// How many searches running must find nothing for it to be in a dead end.
const DEAD_END_FAILURES: u8 = 2;
/// Radii within which it is at a corner, and by which it must miss the end of a wall to cut the corner short.
const AT_CORNER: f32 = 0.6;
const WALL_BERTH: f32 = 0.5;
/// Metres within which two aims are the same one.
const SAME_AIM: f32 = 1.0;
/// The share of its distance by which its aim must jump, for it to search again at once.
const JUMP: f32 = 0.2;
/// The share of its distance by which its aim may drift from a far target.
const DRIFT: f32 = 0.7;
/// How many searches running must say that its way is shut, before it takes a longer one. A gap that only just fits can
/// seem open from one spot and shut from the next.
const MOST_DOUBTS: u8 = 4;
/// Metres of slack that a hull wants more for each second that it reverses, and at most. It has failed to turn into a gap,
/// and would fail again.
const CAUTION_RATE: f32 = 0.1;
const MOST_CAUTION: f32 = 2.0;
/// Metres per second at which a hull takes a right angle, and the seconds in which it slows to that.
const CORNERING: f32 = 0.4;
const SLOWING: f32 = 1.5;

/// One character's way past standing hulls.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Bypass {
    /// The area that its route leads to.
    goal: Option<[[f32; 2]; 2]>,
    /// The furthest point of that route that it has aimed at, and the metres that are left from there.
    aim: Vec2,
    rest: f32,
    /// What it searches for in place of that aim.
    target: Target,
    /// It must get as near to its target as this point is. That stays until it has, or it would turn back into a pocket
    /// that it had begun to leave.
    mark: Vec2,
    corners: [Option<Vec2>; CORNERS],
    /// The length of its way when that was found, and how many searches since have found only longer ones.
    metres: f32,
    doubts: u8,
    /// How many searches running have found nothing, and the seconds for which it has been in a dead end.
    failures: u8,
    dead_end_seconds: f32,
    /// The metres of slack that it wants beyond its usual.
    caution: f32,
    /// Seconds until its next search. They are negative while it waits for its turn.
    wait: f32,
    pub(super) backing: Backing,
}

impl Bypass {
    pub fn is_plausible(&self) -> bool {
        let Self { goal, aim, rest, target, mark, corners, metres, caution, wait, backing, .. } =
            self;
        let mut points = corners.iter().flatten().chain(&target.corners).chain([aim, mark]);
        let numbers = [*rest, target.floor.unwrap_or_default(), *metres, *wait];
        points.all(|point| are_moderate(&[&point.to_array()]))
            && are_moderate(&[goal.unwrap_or_default().as_flattened(), &numbers])
            && (0.0..=MOST_CAUTION).contains(caution)
            && self.dead_end_seconds >= 0.0
            && backing.is_plausible()
    }

    /// The point that it makes for, if that is not its own aim.
    pub fn next_corner(&self) -> Option<Vec2> {
        self.corners[0]
    }

    pub(super) fn aim(&self) -> Vec2 {
        self.aim
    }

    pub(super) fn wait(&self) -> f32 {
        self.wait
    }

    /// The seconds for which it has known that it has no way, if it does know that.
    pub(super) fn seconds_in_dead_end(&self) -> Option<f32> {
        (self.next_corner().is_none() && self.failures >= DEAD_END_FAILURES)
            .then_some(self.dead_end_seconds)
    }

    /// Whether the route has turned back, as it does when it does not know why the bypass has left it.
    fn overrules_route(&self, traveller: &Traveller) -> bool {
        self.next_corner().is_some()
            && self.goal.is_some_and(|goal| traveller.goal == Some(goal))
            && traveller.rest > self.rest
            && traveller.aim.distance(self.aim) > SAME_AIM
    }

    /// Whether its target is far off, and its aim has only drifted, as it does along a wide goal. The rim would drift with
    /// that, and might lie in a dead end at one search and not at the next.
    fn keeps_target(&self, traveller: &Traveller) -> bool {
        let trip = self.trip(traveller);
        self.next_corner().is_some()
            && trip.rim > 0.0
            && trip.distance_from(traveller.aim) < DRIFT * trip.distance_from(trip.from.point)
    }

    fn trip(&self, traveller: &Traveller) -> Trip {
        let slack = traveller.slack + self.caution;
        let trip = Trip {
            target: self.target.corners,
            floor: self.target.floor,
            slack,
            ..traveller.trip()
        };
        let rim = trip.distance_from(self.mark);
        // Where the target is not much further, it may as well find the whole way.
        Trip { rim: if rim < GAIN { 0.0 } else { rim }, ..trip }
    }

    /// The point after its next corner.
    fn onward(&self, trip: &Trip) -> Vec2 {
        self.corners[1].unwrap_or(trip.end_from(trip.from.point))
    }

    /// The most metres per second at which a hull would still get round its next corner.
    pub(super) fn top_speed(&self, traveller: &Traveller) -> f32 {
        let Some(corner) = self.next_corner() else { return f32::MAX };
        let (before, metres) = (corner - traveller.from.point).normalize_and_length();
        let after = (self.onward(&self.trip(traveller)) - corner).normalize_or(before);
        // It swings wide by this share of the radius that it turns in, which grows with its speed.
        let bend = (1.0 - before.dot(after)).clamp(f32::EPSILON, 1.0);
        CORNERING / bend + metres / SLOWING
    }

    /// Keeps up with a step: with a new aim, and with a corner that has been rounded.
    pub(super) fn advance(&mut self, traveller: &Traveller, surroundings: Surroundings, dt: f32) {
        self.wait -= dt;
        self.dead_end_seconds = self.seconds_in_dead_end().map_or(0.0, |seconds| seconds + dt);
        if traveller.is_reversing {
            self.caution = (self.caution + CAUTION_RATE * dt).min(MOST_CAUTION);
        }
        self.backing.count_down(traveller.stall, dt);
        let overrules_route = self.overrules_route(traveller);
        if !overrules_route {
            self.take_aim(traveller);
        }
        if self.is_past_corner(traveller, surroundings) {
            self.corners.rotate_left(1);
            self.corners[CORNERS - 1] = None;
            if overrules_route {
                self.keep_on_to_end(traveller, surroundings);
            }
            if self.next_corner().is_none() {
                self.wait = self.wait.min(0.0);
            }
        }
    }

    /// Makes its end a corner, if it has no other. Left to its route, it would walk back to the hull.
    fn keep_on_to_end(&mut self, traveller: &Traveller, surroundings: Surroundings) {
        let trip = self.trip(traveller);
        let end = trip.end_from(trip.from.point);
        if self.next_corner().is_none()
            && trip.from.point.distance(end) > SAME_AIM
            && surroundings.sees_target(&trip)
        {
            self.corners[0] = Some(end);
        }
    }

    fn take_aim(&mut self, traveller: &Traveller) {
        let distance = traveller.from.point.distance(self.aim);
        let jumps = traveller.aim.distance(self.aim) > JUMP * distance;
        if traveller.goal != self.goal {
            self.take_found(None);
            self.failures = 0;
        }
        if jumps && self.next_corner().is_some() || traveller.goal != self.goal {
            self.wait = self.wait.min(0.0);
        }
        self.goal = traveller.goal;
        self.aim = traveller.aim;
        self.rest = traveller.rest;
    }

    fn is_past_corner(&self, traveller: &Traveller, surroundings: Surroundings) -> bool {
        let Some(corner) = self.next_corner() else { return false };
        let trip = self.trip(traveller);
        if trip.from.point.distance(corner) < AT_CORNER * trip.radius {
            return true;
        }
        let onward = self.onward(&trip);
        let girth = Girth::new(trip.radius, WALL_BERTH);
        surroundings.is_clear(&trip, onward)
            && surroundings
                .ground
                .is_none_or(|ground| ground.sweep(trip.from, onward, girth, SIGHT).clear)
    }

    /// Looks for its way again.
    pub(super) fn plan(
        &mut self,
        traveller: &Traveller,
        way: Option<&Way>,
        surroundings: Surroundings,
        search: &mut Search,
    ) {
        let here = traveller.from.point;
        let last_target = self.target.corners[0];
        let overrules_route = self.overrules_route(traveller);
        if !overrules_route && !self.keeps_target(traveller) {
            let last_floor = self.target.floor;
            self.target = traveller.target(surroundings, way);
            // Its bypass may have taken it out of sight of its aim.
            if self.target.floor.is_none() && self.next_corner().is_some() {
                self.target.floor = last_floor;
            }
        }
        let trip = self.trip(traveller);
        if self.next_corner().is_none() || trip.distance_from(here) <= trip.distance_from(self.mark)
        {
            self.mark = here + (trip.target_from(here) - here).clamp_length_max(GAIN);
        }
        let found = search.find(self.trip(traveller), surroundings);
        let patience = f32::from(1_u8 << self.failures.min(MOST_DOUBLINGS));
        if !traveller.is_diverted() {
            self.failures = if found.is_some() { 0 } else { self.failures.saturating_add(1) };
        }
        let is_going_well = self.next_corner().is_some()
            && traveller.stall <= STUCK
            && self.target.corners[0].distance(last_target) < SAME_AIM;
        let is_worse = |found: &Found| found.metres > self.metres && !found.has_met_people;
        if is_going_well && self.doubts < MOST_DOUBTS && found.as_ref().is_none_or(is_worse) {
            self.doubts += 1;
        } else {
            let has_way = found.is_some();
            self.take_found(found);
            if has_way && overrules_route {
                self.keep_on_to_end(traveller, surroundings);
            }
        }
        let interval = Random(traveller.stream).between(LEAST_INTERVAL, MOST_INTERVAL);
        self.wait = interval + patience * search.work() as f32 / WORK_A_SECOND;
    }

    fn take_found(&mut self, found: Option<Found>) {
        let corners = found.as_ref().map_or(&[][..], |found| found.corners);
        self.corners = std::array::from_fn(|index| corners.get(index).copied());
        self.metres = found.map_or(0.0, |found| found.metres);
        self.doubts = 0;
    }
}
