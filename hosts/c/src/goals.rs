//! Goals and routes.

use bytemuck::Contiguous;
use teem::Goal;
use teem::movement::{Area, Route, RouteId};

use crate::arguments::{array, choice, convert_array, output};
use crate::error::{Outcome, TeemResult};
use crate::geometry::{TeemArea, TeemHandle, TeemVec2};
use crate::registry::world_id;
use crate::world::TeemWorld;

/// What a character is trying to do.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemGoalKind {
    /// Stay, but give way to those who need to pass.
    Stand = 0,
    /// Keep going in `direction`.
    Direction = 1,
    /// Walk into `area`, and stop.
    Reach = 2,
    /// Walk into `area`, and leave the world.
    Exit = 3,
    /// Walk from one random point of `area` to the next.
    Wander = 4,
    /// Go as near to `area` as can be.
    Approach = 5,
    /// Keep within `distance` of `other`.
    Follow = 6,
    /// Get `distance` away from `other`.
    Flee = 7,
    /// Take `route`.
    Route = 8,
    /// Keep its slot in its formation.
    Slot = 9,
    /// Wait in the quickest of a scenario's queues that have `tag`.
    Queue = 10,
    /// Take the nearest free one of a scenario's seats that have `tag`.
    Seat = 11,
}

/// A route of one world.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct TeemRoute {
    /// Opaque. 0 is null.
    pub bits: u64,
}
world_id!(TeemRoute, RouteId, "route");

/// A goal. Its kind says which fields count. All zeros means to stand.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct TeemGoal {
    /// A `TeemGoalKind`.
    pub kind: u32,
    /// Of any length but 0.
    pub direction: TeemVec2,
    /// Where to.
    pub area: TeemArea,
    /// A leader or a threat.
    pub other: TeemHandle,
    /// Metres.
    pub distance: f32,
    /// From `teem_route_add`.
    pub route: TeemRoute,
    /// That of a queue or a seat.
    pub tag: u32,
}

impl TeemGoal {
    pub(crate) fn own(&self) -> Outcome<Goal> {
        let area = self.area.into();
        Ok(match choice(self.kind, "goal.kind")? {
            TeemGoalKind::Stand => Goal::Stand,
            TeemGoalKind::Direction => Goal::Direction(self.direction.into()),
            TeemGoalKind::Reach => Goal::Reach(area),
            TeemGoalKind::Exit => Goal::Exit(area),
            TeemGoalKind::Wander => Goal::Wander(area),
            TeemGoalKind::Approach => Goal::Approach(area),
            TeemGoalKind::Follow => Goal::Follow(self.other.into(), self.distance),
            TeemGoalKind::Flee => Goal::Flee(self.other.into(), self.distance),
            TeemGoalKind::Route => Goal::Route(self.route.own()?),
            TeemGoalKind::Slot => Goal::Slot,
            TeemGoalKind::Queue => Goal::Queue(self.tag),
            TeemGoalKind::Seat => Goal::Seat(self.tag),
        })
    }
}

impl From<Goal> for TeemGoal {
    fn from(goal: Goal) -> Self {
        let of = |kind: TeemGoalKind| Self { kind: kind as u32, ..Self::default() };
        let to = |kind, area: Area| Self { area: area.into(), ..of(kind) };
        let from = |kind, other: teem::Handle, distance| Self {
            other: other.into(),
            distance,
            ..of(kind)
        };
        match goal {
            Goal::Direction(direction) => {
                Self { direction: direction.into(), ..of(TeemGoalKind::Direction) }
            }
            Goal::Reach(area) => to(TeemGoalKind::Reach, area),
            Goal::Exit(area) => to(TeemGoalKind::Exit, area),
            Goal::Wander(area) => to(TeemGoalKind::Wander, area),
            Goal::Approach(area) => to(TeemGoalKind::Approach, area),
            Goal::Follow(leader, distance) => from(TeemGoalKind::Follow, leader, distance),
            Goal::Flee(threat, distance) => from(TeemGoalKind::Flee, threat, distance),
            Goal::Route(route) => Self { route: route.into(), ..of(TeemGoalKind::Route) },
            Goal::Slot => of(TeemGoalKind::Slot),
            Goal::Queue(tag) => Self { tag, ..of(TeemGoalKind::Queue) },
            Goal::Seat(tag) => Self { tag, ..of(TeemGoalKind::Seat) },
            _ => of(TeemGoalKind::Stand),
        }
    }
}

/// One stage of a route, which ends in whichever of its areas is quickest to reach.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemStage {
    /// From 1 to 10,000.
    pub areas: *const TeemArea,
    /// How many there are.
    pub area_count: usize,
}

/// What a character does after the last stage of a route.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemRouteEnd {
    /// It stays there.
    Stop = 0,
    /// It leaves the world.
    Leave = 1,
    /// It walks between random points of the last area.
    Wander = 2,
    /// It starts again.
    Repeat = 3,
}

/// Adds a route through stages, for goals to take. `end` is a `TeemRouteEnd`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_route_add(
    world: TeemWorld,
    stages: *const TeemStage,
    stage_count: usize,
    end: u32,
    route: *mut TeemRoute,
) -> TeemResult {
    world.edit(|world| {
        let route = output(route, "route")?;
        let stages = convert_array(stages, stage_count, "stages", |stage| {
            array(stage.areas, stage.area_count, "areas")
        })?;
        let way = stages.iter().fold(Route::new(), |way, areas| match areas {
            [area] => way.to(Area::from(*area)),
            _ => way.to_nearest(areas.iter().map(|&area| Area::from(area))),
        });
        let way = match choice(end, "end")? {
            TeemRouteEnd::Stop => way,
            TeemRouteEnd::Leave => way.then_leave(),
            TeemRouteEnd::Wander => way.then_wander(),
            TeemRouteEnd::Repeat => way.then_repeat(),
        };
        route.write(world.add_route(&way)?.into());
        Ok(())
    })
}

/// Removes a route, unless a state leads along it. Whoever is on it stands.
#[unsafe(no_mangle)]
pub extern "C" fn teem_route_remove(world: TeemWorld, route: TeemRoute) -> TeemResult {
    world.edit(|world| Ok(world.remove_route(route.own()?)?))
}
