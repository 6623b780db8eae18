//! Where each character is going.

use glam::{Vec2, Vec3};
use teem_table::random::Random;
use teem_table::{Handle, row};

use super::{Steering, aim};
use crate::level::{Limits, Mesh, NONE, Place, Walkable};
use crate::route::{Area, Batch, Goal, Planner, Query, Region, Target, Then, Way};

/// Seconds between looks along the way.
pub(super) const INTERVAL: f32 = 0.25;
/// Metres from its spot within which it comes to rest.
pub(super) const PARKED: f32 = 0.3;
/// In place of a height: the lowest connected floor.
pub(super) const ANY_FLOOR: f32 = f32::MAX;

/// What [`Journey::mode`] can be. From `FOLLOW` on a way is looked for, and from `STOP` to `PARK` there is an area to reach.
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
    /// It gets away from a threat.
    pub const FLEE: u32 = 8;
    /// It cannot walk straight to its [slot](crate::motion::slot), which its area stands for.
    pub const JOIN: u32 = 9;
}

/// The bits of [`Journey::flags`].
pub mod flag {
    /// Its row of the ways is for its present goal.
    pub const HAS_WAY: u32 = 1;
    /// The nearest place will do, if its area cannot be reached.
    pub const APPROACHES: u32 = 2;
    /// It has got to that place.
    pub(crate) const IS_AS_NEAR: u32 = 4;
    /// Its request is an urgent one.
    pub(crate) const IS_URGENT: u32 = 8;
    /// It will take the answer only if that is much better than its way.
    pub const COMPARES: u32 = 16;
    /// A door has changed that might give it a better way.
    pub(crate) const IS_OUTDATED: u32 = 32;
    /// A door on its way is closed, and it waits for that to open.
    pub const IS_BLOCKED: u32 = 64;
    /// It wanders to a point that is out of sight.
    pub(crate) const TOURS: u32 = 128;
    /// Its goal is a slot.
    pub const HAS_SLOT: u32 = 256;
    /// It has yet to see whether it can walk straight to that.
    pub const IS_NEW_SLOT: u32 = 512;
    /// It takes its first look when its countdown ends, even if it is in its area.
    pub(crate) const WAITS_TO_START: u32 = 1024;
    /// It has found no way that keeps off benches.
    pub(crate) const CLIMBS: u32 = 2048;
    /// Parked hulls keep it out of its area, which counts as reached.
    pub(crate) const IS_KEPT_OUT: u32 = 4096;
    /// The flags that are about its goal, and not its way.
    pub(super) const OF_GOAL: u32 = APPROACHES | CLIMBS | TOURS | HAS_SLOT | IS_NEW_SLOT;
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
        /// A bit for each area of that leg that it has found no way to, past parked hulls.
        shunned: u32,
        /// The bits of the handle that it follows or flees from.
        leader: [u32; 2],
        /// Metres that it keeps from that one, or may stop short of the nearest place to its goal.
        distance: f32,
        /// Seconds that it has been held up for.
        held: f32,
        /// Where it was when it last got anywhere, and the seconds since.
        rut: [f32; 3],
        /// The last position that it has not yet got well away from, and the metres that it has walked since it was there.
        circuit: [f32; 4],
        /// The share of its speed that it has lost lately.
        lag: f32,
        /// If its stroll ends at a wall or at the edge of its range, the way back in from there.
        inward: [f32; 2],
        /// Whether it has been told that there is no way.
        lost: u32,
        /// Bits of [`flag`].
        flags: u32,
        /// The number of the request that it waits for, or 0.
        request: u32,
        /// How often it has changed its way.
        changes: u32,
        /// Seconds until it next thinks of changing it.
        pause: f32,
        /// The end at which it went on to the link that it is on.
        link: u32 = NONE,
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
    /// It asks for a way, urgently or not.
    Request(Batch, bool),
    /// No way leads to its goal.
    Unreachable,
    /// It is ready to go on to a link at this end.
    AtLink(u32),
}

/// What a look along the way reads.
pub struct Surroundings<'a> {
    /// The level, unless it is an open plane.
    pub mesh: Option<&'a Mesh>,
    /// The routes, the crowd and the doors.
    pub planner: &'a Planner,
    /// Seconds in this step.
    pub dt: f32,
    /// Whether routes count the crowd, unless they say otherwise.
    pub heeds_crowd: bool,
    /// Whether walkers keep a time gap, and so can be slowed for long with nobody holding them up.
    pub is_on_foot: bool,
    /// The share by which everyone takes longer on stairs.
    pub stair_delay: f32,
    /// Where a character is.
    pub find: &'a (dyn Fn(Handle) -> Option<[f32; 3]> + Sync),
}

/// What is known of one character while its journey is reviewed.
#[derive(Clone, Copy)]
pub struct Walker {
    /// Who it is.
    pub handle: Handle,
    /// Where it is.
    pub from: Place,
    /// Metres.
    pub radius: f32,
    /// The metres per second that it would walk at on plain ground.
    pub speed: f32,
    /// A bit for each group that it is in.
    pub groups: u32,
}

impl Journey {
    /// Whether it has any of these [flags](flag).
    #[inline]
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    pub(super) fn set_flags(&mut self, flags: u32, is_set: bool) {
        self.flags = if is_set { self.flags | flags } else { self.flags & !flags };
    }

    /// Whether it makes for an area, and not for or from a character.
    pub fn has_area(&self) -> bool {
        (mode::STOP..=mode::PARK).contains(&self.mode)
    }

    /// The area that it is making for.
    pub fn goal_area(&self) -> Area {
        Area {
            floor: (self.floor != ANY_FLOOR).then_some(self.floor),
            ..Area::new(self.area[0], self.area[1])
        }
    }

    /// Whether it is on its way to a random point of its range.
    pub(super) fn strolls(&self) -> bool {
        self.mode == mode::WANDER && self.area != self.range
    }

    /// The region of its leg that has these bounds, or else the rectangle itself.
    pub(super) fn region_with(&self, bounds: Area, planner: &Planner, from: Vec2) -> Region {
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

    pub(super) fn set_area(&mut self, area: Area) {
        self.area = [area.min.into(), area.max.into()];
        self.floor = area.floor.unwrap_or(ANY_FLOOR);
    }

    pub(super) fn start_leg(&mut self, planner: &Planner, leg: u32) {
        let stage = &planner.legs[leg as usize];
        self.set_area(stage.areas[0].bounds);
        self.leg = leg;
        self.shunned = 0;
        self.flags = if stage.approaches { flag::APPROACHES } else { 0 };
        self.request = 0;
        self.changes = 0;
        self.distance = 0.0;
        self.circuit[3] = 0.0;
        self.lost = 0;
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

    /// Takes a checked goal. The way to it is looked for in the next step, or once it is off its link.
    pub fn start(&mut self, steering: &mut Steering, goal: Goal, planner: &Planner) {
        *self = Self { link: self.link, ..Self::default() };
        steering.stop();
        match goal {
            Goal::Stand => {}
            Goal::Direction(direction) => {
                steering.aim_kind = aim::DIRECTION;
                steering.aim = Vec2::from(direction).normalize().into();
            }
            Goal::Reach(area) | Goal::Exit(area) | Goal::Approach(area) => {
                self.set_area(area.padded());
                self.mode = if matches!(goal, Goal::Exit(_)) { mode::LEAVE } else { mode::STOP };
                self.set_flags(flag::APPROACHES, matches!(goal, Goal::Approach(_)));
            }
            Goal::Wander(area) => {
                self.set_area(area.padded());
                self.mode = mode::WANDER;
                self.range = self.area;
            }
            Goal::Follow(other, distance) | Goal::Flee(other, distance) => {
                self.mode = if matches!(goal, Goal::Flee(..)) { mode::FLEE } else { mode::FOLLOW };
                self.leader = bytemuck::cast(other);
                self.distance = distance;
            }
            Goal::Route(route) => self.start_leg(planner, route.0),
            Goal::Slot | Goal::Queue(_) | Goal::Seat(_) => {
                self.flags = flag::HAS_SLOT | flag::IS_NEW_SLOT
            }
        }
    }

    /// Puts its first look off by this share of the time between two.
    pub fn start_later(&mut self, share: f32) {
        if self.mode >= mode::FOLLOW {
            self.countdown = INTERVAL * share;
            self.flags |= flag::WAITS_TO_START;
        }
    }

    /// Its goal, if that is to follow or to flee.
    pub fn relative_goal(&self) -> Option<Goal> {
        match self.mode {
            mode::FOLLOW => Some(Goal::Follow(bytemuck::cast(self.leader), self.distance)),
            mode::FLEE => Some(Goal::Flee(bytemuck::cast(self.leader), self.distance)),
            _ => None,
        }
    }

    /// Where its leader, its threat or its slot is, unless that has gone.
    pub(super) fn other(&self, world: &Surroundings) -> Option<Vec3> {
        match self.mode {
            mode::JOIN => Some(Vec3::new(self.area[0][0], self.floor, self.area[0][1])),
            _ => (world.find)(bytemuck::cast(self.leader)).map(Vec3::from),
        }
    }

    /// Stops for good.
    pub fn settle(&mut self, steering: &mut Steering) {
        self.mode = mode::SETTLED;
        self.lag = 0.0;
        self.drop_way();
        steering.stop();
    }

    /// Walks on to a spot in its goal.
    pub fn park(&mut self, steering: &mut Steering, spot: Vec2) {
        self.mode = mode::PARK;
        self.held = 0.0;
        self.rut[2] = 0.0;
        self.countdown = INTERVAL;
        self.drop_way();
        steering.random = Random(steering.random).word();
        steering.aim_kind = aim::POINT;
        steering.aim = spot.into();
        steering.rest = 0.0;
        steering.run_out = PARKED;
    }

    /// Forgets its way, and any request for one.
    pub fn drop_way(&mut self) {
        self.flags &= flag::OF_GOAL;
        self.request = 0;
    }

    /// Takes the answer to its request: a new way, or none if it is to keep its own.
    pub fn take_answer(&mut self, way: Option<&Way>) {
        self.request = 0;
        if way.is_some() {
            if self.has(flag::COMPARES) {
                self.changes = self.changes.saturating_add(1);
            }
            self.flags = self.flags & flag::OF_GOAL | flag::HAS_WAY;
            self.countdown = 0.0;
        }
    }

    fn heeds_crowd(&self, world: &Surroundings) -> bool {
        world.heeds_crowd
            && !world.planner.legs.get(self.leg as usize).is_some_and(|leg| leg.ignores_crowd)
    }

    /// The limits that apply on it. Benches are among them, unless it has to climb or its slot may be on one.
    #[inline]
    pub fn barred(&self, mesh: &Mesh, groups: u32, triangle: u32) -> Limits {
        let climbs = self.has(flag::CLIMBS | flag::HAS_SLOT);
        mesh.barred_to(groups, triangle) | if climbs { 0 } else { mesh.perches_from(triangle) }
    }

    /// The level as it meets it.
    pub(super) fn ground<'a>(
        &self,
        walker: &Walker,
        world: &Surroundings<'a>,
    ) -> Option<Walkable<'a>> {
        let mesh = world.mesh?;
        let ground = mesh.without(self.barred(mesh, walker.groups, walker.from.triangle));
        let ground = ground.with_stair_delay(world.stair_delay);
        Some(if self.heeds_crowd(world) { ground.crowded(&world.planner.crowding) } else { ground })
    }

    /// What it would ask a search for. `None` if its leader or its threat has gone.
    pub fn query(&self, walker: &Walker, world: &Surroundings) -> Option<Query> {
        let mesh = world.mesh?;
        let target = match (self.mode, world.planner.legs.get(self.leg as usize)) {
            (mode::FOLLOW | mode::JOIN, _) => Target::Leader(self.other(world)?),
            (mode::FLEE, _) => Target::Refuge(self.other(world)?),
            (_, Some(leg)) if !self.strolls() => {
                Target::Leg { leg: self.leg, known: self.options(leg, walker.handle) }
            }
            _ => Target::Area(self.goal_area()),
        };
        Some(Query {
            target,
            barred: self.barred(mesh, walker.groups, walker.from.triangle),
            heeds_crowd: self.heeds_crowd(world),
            approaches: self.has(flag::APPROACHES),
            pace: Query::pace_class(mesh, walker.speed),
        })
    }
}
