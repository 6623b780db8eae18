//! The hulls that stand in one step, and the people who are stuck or seated beside them.

use glam::Vec2;
use teem_table::workers::Workers;

use super::{LONGEST_SWEEP, Trip};
use crate::avoid::{Agent, IMMOVABLE, Index, Intent, Obstacle};
use crate::level::geometry::{box_of, offset_to_segment};
use crate::level::{BODY_HEIGHT, Girth, Place, Walkable};

/// Metres for which the index is built, which is about the length of a car.
const RANGE: f32 = 4.0;
/// The metres that someone on a line adds to it: one who is stuck, one who comes the other way, and one who will not move.
const QUEUE_METRES: f32 = 2.0;
const ONCOMING_METRES: f32 = 6.0;
const FIXED_METRES: f32 = 12.0;

#[derive(Clone, Copy)]
enum Entry {
    Hull(Obstacle),
    /// With its number in the crowd.
    Person {
        number: usize,
        radius: f32,
        is_fixed: bool,
    },
}

/// Scratch. It has an index of its own, so that a long line costs nothing for the crowd that is on it.
#[derive(Default)]
pub struct Hindrances {
    entries: Vec<Entry>,
    agents: Vec<Agent>,
    intents: Vec<Intent>,
    index: Index,
    /// The most metres that an entry reaches from its middle.
    longest: f32,
}

impl Hindrances {
    /// Forgets the last step.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.agents.clear();
        self.intents.clear();
        self.longest = 0.0;
    }

    /// Adds a hull whose floor is at a height.
    pub fn add_hull(&mut self, hull: Obstacle, height: f32) {
        self.add(Entry::Hull(hull), hull.centre, height, hull.outer_radius());
    }

    /// Adds someone who is stuck or will not move, by their number in the crowd.
    pub fn add_person(&mut self, number: usize, agent: &Agent, height: f32) {
        let radius = agent.radius;
        let is_fixed = agent.priority >= IMMOVABLE;
        self.add(Entry::Person { number, radius, is_fixed }, agent.position.into(), height, radius);
    }

    fn add(&mut self, entry: Entry, middle: Vec2, height: f32, reach: f32) {
        self.entries.push(entry);
        self.agents.push(Agent { position: middle.into(), ..Agent::default() });
        self.intents.push(Intent { height, ..Intent::default() });
        self.longest = self.longest.max(reach);
    }

    /// Makes what has been added ready to be asked about.
    pub fn sort(&mut self, workers: &Workers) {
        self.index.build(workers, &self.agents, &self.intents, RANGE);
    }

    /// Visits the place and the entry of all that may be within `range` of a line, on any floor. Returns how many it
    /// looked at.
    fn visit_near(&self, line: [Vec2; 2], range: f32, mut visit: impl FnMut(usize, &Entry)) -> u32 {
        let reach = range + self.longest;
        let [min, max] = box_of(line);
        let mut count = 0;
        self.index.in_box([min - reach, max + reach], |at, agent, _| {
            count += 1;
            let middle = Vec2::from(agent.position);
            if offset_to_segment(middle, line, middle).length_squared() < reach * reach {
                visit(at, &self.entries[at]);
            }
        });
        count
    }
}

/// What a trip goes through.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// What the level does not have.
    pub hindrances: &'a Hindrances,
    /// The level, unless this is an open plane.
    pub ground: Option<Walkable<'a>>,
    /// What everyone wants, by number.
    pub crowd: &'a [Intent],
}

impl Surroundings<'_> {
    /// Whether an entry is on the floor that a straight walk is on as it goes by.
    fn is_on_floor(&self, trip: &Trip, from: Place, to: Vec2, at: usize) -> bool {
        let mut floor = trip.height;
        if let Some(ground) = &self.ground {
            let middle = Vec2::from(self.hindrances.agents[at].position);
            let way = offset_to_segment(from.point, [from.point, to], middle);
            let sweep = ground.sweep(from, from.point + way, Girth::POINT, LONGEST_SWEEP);
            let point = from.point + way * sweep.share;
            floor = ground.height(Place { triangle: sweep.triangle, point });
        }
        (self.hindrances.intents[at].height - floor).abs() < BODY_HEIGHT
    }

    /// Visits the place and the outline of each hull that blocks a straight walk. Returns how many it looked at.
    pub(super) fn visit_blockers(
        &self,
        trip: &Trip,
        from: Place,
        to: Vec2,
        mut visit: impl FnMut(usize, &Obstacle),
    ) -> u32 {
        let line = [from.point, to];
        self.hindrances.visit_near(line, trip.clearance(), |at, entry| {
            if let Entry::Hull(hull) = entry
                && trip.is_blocked_by(hull, line)
                && self.is_on_floor(trip, from, to, at)
            {
                visit(at, hull);
            }
        })
    }

    /// Whether no hull is between a trip's start and a point.
    pub fn is_clear(&self, trip: &Trip, to: Vec2) -> bool {
        let mut is_clear = true;
        self.visit_blockers(trip, trip.from, to, |_, _| is_clear = false);
        is_clear
    }

    /// Whether a body would touch a hull, at a point on the floor with this height.
    pub fn is_covered(&self, point: Vec2, height: f32, radius: f32) -> bool {
        let mut is_covered = false;
        self.hindrances.visit_near([point; 2], radius, |at, entry| {
            is_covered |= matches!(entry, Entry::Hull(hull) if hull.distance(point).0 < radius)
                && (self.hindrances.intents[at].height - height).abs() < BODY_HEIGHT;
        });
        is_covered
    }

    /// Whether a straight line over the ground gets to a trip's target, on the right floor.
    pub fn sees_target(&self, trip: &Trip) -> bool {
        let Some(ground) = &self.ground else { return true };
        let point = trip.target_from(trip.from.point);
        let sweep = ground.sweep(trip.from, point, Girth::POINT, LONGEST_SWEEP);
        sweep.clear && trip.is_on_floor(ground, Place { triangle: sweep.triangle, point })
    }

    /// The metres that the people on a straight walk add to it.
    pub(super) fn delay(&self, trip: &Trip, from: Place, to: Vec2) -> f32 {
        let line = [from.point, to];
        let mut metres = 0.0;
        self.hindrances.visit_near(line, trip.radius, |at, entry| {
            let Entry::Person { number, radius, is_fixed } = *entry else { return };
            let point = Vec2::from(self.hindrances.agents[at].position);
            let is_in_way = point != trip.from.point
                && offset_to_segment(point, line, point).length() < trip.radius + radius
                && self.is_on_floor(trip, from, to, at);
            if is_in_way && is_fixed {
                metres += FIXED_METRES;
            } else if is_in_way {
                let is_oncoming = (to - from.point).dot(self.crowd[number].wanted.into()) < 0.0;
                metres += if is_oncoming { ONCOMING_METRES } else { QUEUE_METRES };
            }
        });
        metres
    }
}
