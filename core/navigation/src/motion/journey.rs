//! Where each character is going. A few times a second it looks along its way, and aims at the
//! furthest point that it can see.

use std::f32::consts::PI;

use glam::Vec2;
use teem_simd::maths::sin_cos;
use teem_table::body::Body;
use teem_table::random::Random;
use teem_table::{Handle, row};

use super::{Steering, aim};
use crate::level::{Girth, Mesh, NONE, Place, same_floor};
use crate::route::{
    Area, Destination, Goal, Key, Planner, Region, Then, Way, keep_lane, keep_side, reckon_side,
};

/// Seconds between looks along the way.
const INTERVAL: f32 = 0.25;
/// Seconds of being held up after which a character may settle short of its goal.
const PATIENCE: f32 = 1.5;
/// Seconds of being held up after which it takes the edge of its goal, or steps aside even in the open.
const RESIGNATION: f32 = 15.0;
/// One who has stayed within this many metres for about this many seconds steps aside at random.
const RUT: [f32; 2] = [0.15, 4.0];
/// The stall from which going backwards is the doing of others, and no turning round.
const JOSTLED: f32 = 0.1;
/// Metres from a waypoint at which one who is held up may count it as passed.
const WAYPOINT_SLACK: f32 = 2.0;
/// Metres added to a follower's way, so that in a jam it makes room for everyone who is not one.
const DEFERENCE: f32 = 60_000.0;
/// Metres from a wanderer's target within which it picks the next.
const WANDER_REACH: f32 = 0.5;
/// Metres from its spot within which it comes to rest.
const PARKED: f32 = 0.3;
/// Metres. A run-out that never makes anyone brake.
const NO_BRAKING: f32 = 1e6;
/// In place of a height: the lowest connected floor.
pub(super) const ANY_FLOOR: f32 = f32::MAX;

/// What [`Journey::mode`] can be. From `FOLLOW` on a way is looked for, and after it there is an area to reach.
pub mod mode {
    /// It stands, or keeps a direction.
    pub const NOTHING: u32 = 0;
    /// It has arrived, and stands.
    pub const SETTLED: u32 = 1;
    /// It keeps near a leader.
    pub const FOLLOW: u32 = 2;
    /// It walks into an area, and stops.
    pub const STOP: u32 = 3;
    /// It walks into an area, and leaves the world.
    pub const LEAVE: u32 = 4;
    /// On to the next leg.
    pub const PASS: u32 = 5;
    /// It walks between points of an area.
    pub const WANDER: u32 = 6;
    /// It is in its goal, and walks on to a free spot so as not to block those behind.
    pub const PARK: u32 = 7;
}

row! {
    /// One character's goal.
    Journey in JourneyBlock {
        /// One of [`mode`].
        mode: u32,
        /// Seconds until it next looks along its way.
        countdown: f32,
        /// The corners of the area that it is making for.
        area: [[f32; 2]; 2],
        /// That area's height.
        floor: f32 = ANY_FLOOR,
        /// The corners of the area that it wanders in.
        range: [[f32; 2]; 2],
        /// The leg of a route that it is on.
        leg: u32 = NONE,
        /// The bits of the handle that it follows.
        leader: [u32; 2],
        /// Metres that it keeps from its leader.
        distance: f32,
        /// Seconds that it has been held up for.
        held: f32,
        /// Where it was when it last got anywhere, and the seconds since.
        rut: [f32; 3],
        /// Metres that it has been driven back, and metres for which it is yet to keep to its side.
        side: [f32; 2],
        /// Whether it has been told that there is no way.
        lost: u32,
        /// Its place in the planner's queue.
        ticket: u32,
    }
}

/// What a look along the way needs done outside the parallel pass.
#[derive(Clone, Copy, Debug)]
pub enum Note {
    /// It has reached its exit.
    Arrived,
    /// It is in the goal that it is to stop in.
    Entered,
    /// It has reached this stage of its route.
    Passed(u32),
    /// It is held up on the way to stop, and may be at the edge of a full goal.
    Blocked,
    /// It waits for a search to reach its place.
    Request(Key, Place),
    /// No way leads to its goal.
    Unreachable,
}

/// What a look along the way reads.
pub struct Surroundings<'a> {
    /// The level, unless it is an open plane.
    pub mesh: Option<&'a Mesh>,
    /// The shared searches.
    pub planner: &'a Planner,
    /// How many steps have been taken.
    pub tick: u64,
    /// Seconds in this one.
    pub dt: f32,
    /// As in the settings of movement.
    pub keep_right: f32,
    /// Where a character is.
    pub find: &'a (dyn Fn(Handle) -> Option<[f32; 3]> + Sync),
}

impl Journey {
    /// The area that it is making for.
    pub fn goal_area(&self) -> Area {
        Area {
            floor: (self.floor != ANY_FLOOR).then_some(self.floor),
            ..Area::new(self.area[0], self.area[1])
        }
    }

    /// Whether it is on its way to a random point of its range.
    fn strolls(&self) -> bool {
        self.mode == mode::WANDER && self.area != self.range
    }

    /// The region of its leg that has these bounds, or else the rectangle itself.
    fn region_with(&self, bounds: Area, planner: &Planner, from: Vec2) -> Region {
        let regions = planner.legs.get(self.leg as usize).into_iter().flat_map(|leg| &leg.areas);
        let nearest = regions
            .filter(|region| region.bounds == bounds)
            .min_by(|a, b| a.distance(from).total_cmp(&b.distance(from)));
        nearest.cloned().unwrap_or(bounds.into())
    }

    /// The region that it is making for.
    pub fn goal_region(&self, planner: &Planner, from: Vec2) -> Region {
        self.region_with(self.goal_area(), planner, from)
    }

    fn set_area(&mut self, area: Area) {
        self.area = [area.min.into(), area.max.into()];
        self.floor = area.floor.unwrap_or(ANY_FLOOR);
    }

    fn start_leg(&mut self, planner: &Planner, leg: u32) {
        let stage = &planner.legs[leg as usize];
        self.set_area(stage.areas[0].bounds);
        self.leg = leg;
        self.mode = match stage.then {
            Then::Stop => mode::STOP,
            Then::Leave => mode::LEAVE,
            Then::Wander => mode::WANDER,
            Then::Leg(_) => mode::PASS,
        };
        if self.mode == mode::WANDER {
            self.range = self.area;
        }
    }

    /// Takes a checked goal. The way to it is looked for in the next step.
    pub fn start(&mut self, steering: &mut Steering, goal: Goal, planner: &Planner) {
        *self = Self { ticket: self.ticket, ..Self::default() };
        steering.aim_kind = aim::NOTHING;
        match goal {
            Goal::Stand => {}
            Goal::Direction(direction) => {
                (steering.aim_kind, steering.aim) =
                    (aim::DIRECTION, Vec2::from(direction).normalize().into())
            }
            Goal::Reach(area) | Goal::Exit(area) => {
                self.set_area(area.padded());
                self.mode = if matches!(goal, Goal::Exit(_)) { mode::LEAVE } else { mode::STOP };
            }
            Goal::Wander(area) => {
                self.set_area(area.padded());
                (self.mode, self.range) = (mode::WANDER, self.area);
            }
            Goal::Follow(leader, distance) => {
                (self.mode, self.leader, self.distance) =
                    (mode::FOLLOW, bytemuck::cast(leader), distance)
            }
            Goal::Route(route) => self.start_leg(planner, route.0),
        }
    }

    /// Whether it has this goal of following already.
    pub fn follows(&self, goal: Goal) -> bool {
        self.mode == mode::FOLLOW
            && goal == Goal::Follow(bytemuck::cast(self.leader), self.distance)
    }

    /// Stops for good.
    pub fn settle(&mut self, steering: &mut Steering) {
        self.mode = mode::SETTLED;
        steering.aim_kind = aim::NOTHING;
    }

    /// Picks a point of the range that is in sight. From outside the range, there may be none.
    fn wander(&mut self, steering: &mut Steering, world: &Surroundings, from: Place, radius: f32) {
        let mut random = Random(steering.random);
        let range =
            Area { floor: self.goal_area().floor, ..Area::new(self.range[0], self.range[1]) };
        let wanted =
            Vec2::from_array([0, 1].map(|axis| random.between(range.min[axis], range.max[axis])));
        steering.random = random.0;
        let region = self.region_with(range, world.planner, from.point);
        let (point, on_floor) = world.mesh.map_or((wanted, true), |mesh| {
            let place = mesh.reach_towards(from, wanted, radius);
            (place.point, region.is_on_floor(mesh, place))
        });
        let target = Area { min: point - WANDER_REACH, max: point + WANDER_REACH, ..range };
        self.set_area(if region.distance(point) == 0.0 && on_floor { target } else { range });
    }

    /// Arrives if it can, and otherwise aims. `is_in_bounds` says that it is in the box round its area.
    pub(crate) fn review(
        &mut self,
        steering: &mut Steering,
        body: &Body,
        is_in_bounds: bool,
        world: &Surroundings,
        mut tell: impl FnMut(Note),
    ) {
        let from = Place {
            triangle: steering.surface,
            point: Vec2::new(body.position[0], body.position[2]),
        };
        let region = self.goal_region(world.planner, from.point);
        let is_on_floor = match world.mesh {
            Some(mesh)
                if region.height().is_none() && self.mode > mode::FOLLOW && !self.strolls() =>
            {
                // Far from its area, the answer is of no use.
                let reach = WAYPOINT_SLACK + 2.0 * body.radius;
                (is_in_bounds || region.bounds.distance(from.point) < reach)
                    && region.is_on_floor(mesh, from)
            }
            _ => same_floor(region.height(), body.position[1]),
        };
        let step = Vec2::new(body.velocity[0], body.velocity[2]).length() * world.dt;
        let is_inside = is_in_bounds && is_on_floor && region.catches(from.point, step);
        if !is_inside && self.countdown > 0.0 {
            return;
        }
        self.held = if steering.stall > 0.6 { self.held + INTERVAL } else { 0.0 };
        if self.mode == mode::PARK {
            self.countdown = INTERVAL;
            if from.point.distance(steering.aim.into()) < PARKED {
                tell(Note::Arrived);
            } else if self.held > PATIENCE || self.is_in_rut(steering, from, world) {
                tell(Note::Entered);
            }
            return;
        }
        let arrives = self.mode > mode::FOLLOW
            && is_on_floor
            && (is_inside || self.is_near_enough(steering, &region, from, body.radius, world));
        match self.mode {
            mode::STOP if arrives => return tell(Note::Entered),
            mode::LEAVE if arrives => return tell(Note::Arrived),
            mode::STOP if self.held > PATIENCE => tell(Note::Blocked),
            mode::PASS if arrives => {
                let legs = &world.planner.legs;
                tell(Note::Passed(legs[self.leg as usize].stage));
                if let Then::Leg(next) = legs[self.leg as usize].then {
                    self.start_leg(world.planner, next);
                }
            }
            mode::WANDER if arrives || self.held > 2.0 * PATIENCE => {
                self.wander(steering, world, from, body.radius);
                self.held = 0.0;
            }
            _ => {}
        }
        // The first look is at once, and the rest are spread over the ticks.
        let mut random = Random(steering.random);
        self.countdown = INTERVAL * random.between(0.7, 1.2);
        let aside = self.is_in_rut(steering, from, world).then(|| sin_cos(random.between(-PI, PI)));
        steering.random = random.0;
        match aside {
            // Nothing that is symmetric or wedged survives this for long.
            Some((x, z)) => {
                steering.rest += from.point.distance(steering.aim.into());
                steering.aim = (from.point + Vec2::new(x, z)).into();
                steering.run_out = 0.0;
                self.countdown = 3.0 * self.countdown + 0.2;
                self.rut[2] = 0.0;
            }
            None => self.look(steering, from, body.radius, world, tell),
        }
    }

    /// Walks on to a spot in its goal.
    pub fn park(&mut self, steering: &mut Steering, spot: Vec2) {
        self.mode = mode::PARK;
        self.held = 0.0;
        self.rut[2] = 0.0;
        self.countdown = INTERVAL;
        steering.random = Random(steering.random).word();
        steering.aim_kind = aim::POINT;
        steering.aim = spot.into();
        steering.rest = 0.0;
        steering.run_out = PARKED;
    }

    /// Whether it has been trying to walk for some time, and got nowhere.
    fn is_in_rut(&mut self, steering: &Steering, from: Place, world: &Surroundings) -> bool {
        let [x, z, seconds] = self.rut;
        let pace = steering.speed * steering.pace * steering.footing;
        let tries = steering.aim_kind == aim::POINT
            && pace * RUT[1] > 4.0 * RUT[0]
            && from.point.distance(steering.aim.into()) + steering.run_out > RUT[0];
        self.rut = if tries && from.point.distance(Vec2::new(x, z)) < RUT[0] {
            [x, z, seconds + INTERVAL]
        } else {
            [from.point.x, from.point.y, 0.0]
        };
        // In the open, a jam mostly works loose by itself.
        self.rut[2] > RUT[1]
            && (self.rut[2] > RESIGNATION
                || world.mesh.is_some_and(|mesh| mesh.clearance(from, 1.0) < 1.0))
    }

    /// Whether it counts as at its area without being in it.
    fn is_near_enough(
        &self,
        steering: &Steering,
        region: &Region,
        from: Place,
        radius: f32,
        world: &Surroundings,
    ) -> bool {
        let area = region.bounds;
        let away = region.distance(from.point);
        let is_in_sight = steering.aim_kind == aim::POINT && steering.rest == 0.0;
        if self.mode == mode::PASS
            && is_in_sight
            && steering.stall > 0.6
            && away < WAYPOINT_SLACK * self.held.min(1.0)
        {
            return true;
        }
        // Several who close on an area smaller than themselves keep each other out of it.
        let is_small = (area.max - area.min).max_element() < 2.0 * radius;
        if self.mode == mode::LEAVE
            && is_small
            && is_in_sight
            && steering.stall > 0.6
            && away < radius * (1.0 + self.held.min(1.0))
        {
            return true;
        }
        // A goal that lies along a wall can be touched, but not stood in.
        let has_room = |mesh: &Mesh| {
            let inside = mesh.locate(
                region.deep_entry(from.point, 1.5 * radius),
                Some(mesh.height(from)),
                0.0,
            );
            inside.is_some_and(|place| {
                // Room in an exit frees itself, so whoever can see it has only to wait.
                let comes_free = || {
                    self.mode == mode::LEAVE
                        && mesh.sweep(from, place.point, Girth::POINT, 64).clear
                };
                mesh.clearance(place, radius) >= radius && (self.held < RESIGNATION || comes_free())
            })
        };
        let is_at_wall =
            |mesh: &Mesh| mesh.clearance(from, 2.0 * radius) < 1.1 * radius && !has_room(mesh);
        self.held > PATIENCE && away <= radius + 0.02 && world.mesh.is_some_and(is_at_wall)
    }

    fn look(
        &mut self,
        steering: &mut Steering,
        from: Place,
        radius: f32,
        world: &Surroundings,
        mut tell: impl FnMut(Note),
    ) {
        let Some((area, point, destination)) = self.choose(from, world) else {
            self.mode = mode::NOTHING;
            steering.aim_kind = aim::NOTHING;
            return tell(Note::Unreachable);
        };
        let way = world.mesh.map_or(Way::Towards(point, 0.0), |mesh| {
            // With several areas, one that is in sight may not be the nearest.
            let is_nearest = self.leg == NONE
                || self.strolls()
                || world.planner.legs[self.leg as usize].areas.len() == 1
                || point.distance(from.point) < 1.0;
            let strolls = self.strolls();
            let straight = is_nearest
                .then(|| Planner::straight(mesh, from, radius, &area, point, !strolls))
                .flatten();
            straight.unwrap_or_else(|| match strolls {
                // A random point is not worth a search of its own.
                true => Way::Towards(from.point, 0.0),
                false => world.planner.way(mesh, from, Key::new(destination, radius), world.tick),
            })
        });
        match way {
            Way::Towards(point, _) if point == from.point && self.mode == mode::WANDER => {
                self.wander(steering, world, from, radius)
            }
            Way::Towards(point, rest) => {
                let pace = (steering.speed * steering.pace * steering.footing).max(0.01);
                let (point, rest) =
                    self.find_room(steering, (from, radius, pace), (point, rest), world);
                let size = area.bounds.max - area.bounds.min;
                steering.run_out = match self.mode {
                    mode::FOLLOW => rest - self.distance,
                    mode::STOP => rest + (area.thickness() / 2.0).min(1.0),
                    // At full speed it could circle a small area without ever entering it.
                    _ if size.max_element() < 0.5 => rest + 0.2,
                    _ => NO_BRAKING,
                };
                steering.aim_kind = aim::POINT;
                steering.aim = point.into();
                steering.rest = rest;
                self.lost = 0;
                steering.rest += if self.mode == mode::FOLLOW { DEFERENCE } else { 0.0 };
                if rest > 0.0 {
                    let time_to_aim = point.distance(from.point) / pace;
                    self.countdown = self.countdown.min(0.5 * time_to_aim);
                }
            }
            Way::Unknown => {
                // While it waits, it goes on to its last aim and stops there.
                steering.run_out = steering.run_out.min(0.0);
                tell(Note::Request(Key::new(destination, radius), from));
            }
            Way::Unreachable => {
                steering.aim_kind = aim::NOTHING;
                if std::mem::replace(&mut self.lost, 1) == 0 {
                    tell(Note::Unreachable);
                }
            }
        }
    }

    /// Bends the shortest way, an aim and the metres beyond it, to the crowd that is on it.
    fn find_room(
        &mut self,
        steering: &Steering,
        (from, radius, pace): (Place, f32, f32),
        way: (Vec2, f32),
        world: &Surroundings,
    ) -> (Vec2, f32) {
        let (Some(mesh), course) = (world.mesh, Vec2::from(steering.course)) else { return way };
        let ground = course.dot((way.0 - from.point).normalize_or_zero()) * INTERVAL;
        if ground > 0.0 || steering.stall > JOSTLED {
            self.side = reckon_side(mesh, from, way, self.side, ground);
        }
        let way = keep_lane(mesh, from, radius, way, 1.0 - course.length() / pace).unwrap_or(way);
        if self.side[1] == 0.0 || world.keep_right == 0.0 {
            return way;
        }
        keep_side(mesh, from, radius, way, world.keep_right.signum()).unwrap_or(way)
    }

    /// The area to make for, the point of it to try first, and the field that leads there. `None`
    /// if the leader has gone.
    fn choose(&mut self, from: Place, world: &Surroundings) -> Option<(Region, Vec2, Destination)> {
        if self.mode == mode::FOLLOW {
            let [x, height, z] = (world.find)(bytemuck::cast(self.leader))?;
            let point = Vec2::new(x, z);
            let place =
                world.mesh.and_then(|mesh| mesh.locate(point, Some(height), 1.0)).unwrap_or(from);
            return Some((
                Area::new(point, point).on_floor(height).into(),
                point,
                Destination::Triangle(place.triangle),
            ));
        }
        if self.leg == NONE || self.strolls() {
            let area = self.goal_area();
            let point =
                if self.strolls() { (area.min + area.max) / 2.0 } else { area.entry(from.point) };
            return Some((area.into(), point, area.into()));
        }
        let height = world.mesh.map(|mesh| mesh.height(from));
        let away = |area: &&Region| {
            area.distance(from.point)
                + area.height().zip(height).map_or(0.0, |(floor, height)| (floor - height).abs())
        };
        let area = world.planner.legs[self.leg as usize]
            .areas
            .iter()
            .min_by(|a, b| away(a).total_cmp(&away(b)))?;
        self.set_area(area.bounds);
        if self.mode == mode::WANDER {
            self.range = self.area;
        }
        Some((area.clone(), area.entry(from.point), Destination::Leg(self.leg)))
    }
}
