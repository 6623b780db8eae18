//! Where a character means to go.

use glam::Vec2;
use teem_navigation::level::NONE;
use teem_navigation::motion::aim;
use teem_navigation::{Area, Goal, RouteId};
use teem_table::{Error, Handle};

use crate::World;
pub(crate) use teem_navigation::motion::journey::mode;

/// A steered character's goal, and its way there. Points are `[x, z]`, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Intent {
    /// What is left of its goal: one who has arrived stands, and a route starts at the present leg.
    pub goal: Goal,
    /// The point in sight that it is walking to.
    pub waypoint: Option<[f32; 2]>,
    /// The nearest point of the area that it is making for.
    pub destination: Option<[f32; 2]>,
}

impl World {
    /// Where a character means to go, unless it is fed.
    pub fn intent(&self, handle: Handle) -> Result<Option<Intent>, Error> {
        let (table, row) = self.crowd.row(handle)?;
        Ok(table.intent(row))
    }
}

impl crate::table::Table {
    pub fn intent(&self, row: usize) -> Option<Intent> {
        let steering = self.steering()?.get(row);
        let journey = self.journey_of(row)?;
        let [x, _, z] = self.bodies.get(row).position;
        let goal = match journey.mode {
            mode::NOTHING if steering.aim_kind == aim::DIRECTION => Goal::Direction(steering.aim),
            mode::NOTHING | mode::SETTLED => Goal::Stand,
            mode::FOLLOW => Goal::Follow(bytemuck::cast(journey.leader), journey.distance),
            _ if journey.leg != NONE => Goal::Route(RouteId(journey.leg)),
            mode::WANDER => {
                let [min, max] = journey.range.map(Vec2::from);
                Goal::Wander(Area { min, max, ..journey.goal_area() })
            }
            mode::LEAVE => Goal::Exit(journey.goal_area()),
            _ => Goal::Reach(journey.goal_area()),
        };
        Some(Intent {
            goal,
            waypoint: (steering.aim_kind == aim::POINT).then_some(steering.aim),
            destination: (journey.mode >= mode::STOP)
                .then(|| journey.goal_area().entry(Vec2::new(x, z)).into()),
        })
    }
}
