//! What a bypass needs to know of a character that is on its way.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use teem_navigation::avoid::{IMMOVABLE, Obstacle, Passer};
use teem_navigation::bypass::{LONGEST_SWEEP, Surroundings, Trip};
use teem_navigation::level::{Girth, Place};
use teem_navigation::motion::aim;
use teem_navigation::route::Way;

use super::Placed;
use super::bypass::GAIN;
use crate::crowd::Crowd;
use crate::movement::{Neighbourhood, row_of};

/// What a hull needs to spare, to turn into a gap: so many metres, and this share of half its length.
const SLACK_METRES: f32 = 0.3;
const SLACK_SHARE: f32 = 0.3;
/// The metres that a walker needs to spare.
const WALKER_SLACK: f32 = 0.1;
/// Metres at which the aim of one who keeps a direction is taken to be.
const DIRECTION_METRES: f32 = 3.0 * GAIN;

/// A box, which is mostly a point, and its height if that is known.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Target {
    pub corners: [Vec2; 2],
    pub floor: Option<f32>,
}

#[derive(Clone, Copy)]
pub(super) struct Traveller {
    pub from: Place,
    pub height: f32,
    /// Half its width, and the metres that it likes to have to spare.
    pub radius: f32,
    pub slack: f32,
    pub is_reversing: bool,
    pub groups: u32,
    pub wanted: Vec2,
    pub stall: f32,
    /// For random numbers.
    pub stream: u32,
    /// The area that its route leads to, if it has one.
    pub goal: Option<[[f32; 2]; 2]>,
    /// Whether it makes for a spot there that it has picked, and could pick another.
    pub has_spot: bool,
    /// Whether its aim is its slot in a formation, or among companions.
    pub keeps_party_slot: bool,
    /// The point that it makes for, and the metres of its route beyond that.
    pub aim: Vec2,
    pub rest: f32,
    /// Whether it means to stop at its aim.
    pub stops: bool,
}

impl Traveller {
    /// `None` unless the character with this number steers itself somewhere.
    pub fn of(crowd: &Crowd, neighbourhood: &Neighbourhood, number: usize) -> Option<Self> {
        let agent = &neighbourhood.agents[number];
        let intent = &neighbourhood.intents[number];
        let wanted = Vec2::from(intent.wanted);
        let direction = wanted.try_normalize()?;
        if agent.priority >= IMMOVABLE || agent.radius < 0.0 {
            return None;
        }
        let (table, row) = row_of(&crowd.tables, number)?;
        let columns = table.steered()?;
        let steering = columns.steering.get(row);
        let journey = columns.journeys.get(row);
        let point = Vec2::from(agent.position);
        let hull = Placed::find(&neighbourhood.hulls, number);
        let has_point = steering.aim_kind == aim::POINT;
        Some(Self {
            from: Place { triangle: intent.surface, point },
            height: intent.height,
            radius: hull.map_or(agent.radius, |hull| hull.obstacle.half_width()),
            slack: hull.map_or(WALKER_SLACK, |hull| SLACK_METRES + SLACK_SHARE * hull.reach),
            is_reversing: hull.is_some_and(|hull| hull.precedence.is_reversing),
            groups: table.standings.get(row).groups,
            wanted,
            stall: agent.stall,
            stream: steering.random,
            goal: journey.has_area().then_some(journey.area),
            has_spot: journey.has_spot(),
            keeps_party_slot: table.keeps_party_slot(row),
            aim: if has_point { steering.aim.into() } else { point + direction * DIRECTION_METRES },
            rest: steering.rest,
            stops: has_point && steering.run_out == 0.0,
        })
    }

    /// Whether a hull lies between it and its aim, or keeps it from the aim of its route.
    pub fn is_hindered_by(&self, hull: &Obstacle) -> bool {
        let Self { from: Place { point, .. }, radius, wanted, aim, .. } = *self;
        let seconds = point.distance(aim) / wanted.length();
        hull.is_before_aim(Passer { point, radius, wanted, seconds })
            || self.goal.is_some() && hull.distance(aim).0 < radius
    }

    /// Whether its aim is off its route, as when it steps aside.
    pub fn is_diverted(&self) -> bool {
        self.goal.is_some() && self.stops && self.rest > 0.0
    }

    /// Its trip to its aim.
    pub fn trip(&self) -> Trip {
        let Self { from, height, radius, slack, aim, .. } = *self;
        Trip { from, height, radius, slack, target: [aim; 2], floor: None, rim: 0.0 }
    }

    /// What to find a way to. A route's aim may be under a hull, and any other may be in a wall.
    pub fn target(&self, surroundings: Surroundings, way: Option<&Way>) -> Target {
        let mut target = Target { corners: [self.aim; 2], floor: None };
        if let Some(ground) = &surroundings.ground {
            let sweep = ground.sweep(self.from, self.aim, Girth::POINT, LONGEST_SWEEP);
            if sweep.clear {
                target.floor =
                    Some(ground.height(Place { triangle: sweep.triangle, point: self.aim }));
            } else if self.goal.is_none() {
                target.corners = [sweep.short_of_stop([self.from.point, self.aim], self.radius); 2];
            }
        }
        if !surroundings.is_covered(self.aim, target.floor.unwrap_or(self.height), self.radius) {
            return target;
        }
        if self.rest > 0.0 {
            return way.and_then(|way| self.further_along(way, surroundings)).unwrap_or(target);
        }
        Target { corners: self.inside_of_goal().unwrap_or(target.corners), ..target }
    }

    /// The first place on its route beyond its aim that no hull covers.
    fn further_along(&self, way: &Way, surroundings: Surroundings) -> Option<Target> {
        let ground = surroundings.ground.as_ref()?;
        let is_free = |place: &Place| {
            !surroundings.is_covered(place.point, ground.height(*place), self.radius)
        };
        let place = way.beyond_aim(ground, self.radius, self.aim).find(is_free)?;
        Some(Target { corners: [place.point; 2], floor: Some(ground.height(place)) })
    }

    /// The part of its goal that is well inside it, or all of one that is small.
    fn inside_of_goal(&self) -> Option<[Vec2; 2]> {
        let [min, max] = self.goal?.map(Vec2::from);
        let inset = ((max - min) / 2.0).min(Vec2::splat(self.radius));
        let is_small = (max - min).max_element() <= 4.0 * self.radius;
        Some(if is_small { [min, max] } else { [min + inset, max - inset] })
    }
}
