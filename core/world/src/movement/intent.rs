//! Where a character means to go.

use glam::{Vec2, Vec3};
use teem_navigation::level::NONE;
use teem_navigation::motion::aim;
use teem_navigation::motion::journey::{flag, mode};
use teem_navigation::{Area, Goal, RouteId};
use teem_table::{Error, Handle};

use crate::World;
use crate::groups::want;
use crate::table::Table;

/// The share of its speed that a character has lost when it counts as held up.
const HELD_UP: f32 = 0.6;
/// Metres per second below which a character that does not steer itself counts as idle.
const STILL: f32 = 0.05;

/// Whether a character is getting anywhere, and why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// It has nowhere to go, or is there.
    Idle,
    /// It is on its way.
    Moving,
    /// It waits: for its way to be found, for its delay to pass, for a door to open again, in a queue, or for a free seat.
    Waiting,
    /// No way leads to its goal.
    NoWay,
    /// Others, or a wall that it is heading into, have taken most of its speed.
    HeldUp,
    /// It is on the link with this index in [`Level::links`](crate::Level::links).
    OnLink(u32),
}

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

impl Table {
    pub fn progress(&self, row: usize) -> Progress {
        let body = self.bodies.get(row);
        let is_still = Vec3::from(body.velocity).length() < STILL;
        let columns = match self.steered() {
            Some(columns) if !self.behaviour.machines.is_dormant(row) => columns,
            _ if is_still => return Progress::Idle,
            _ => return Progress::Moving,
        };
        let steering = columns.steering.get(row);
        let journey = columns.journeys.get(row);
        let has_goal = journey.mode >= mode::FOLLOW || steering.aim_kind == aim::DIRECTION;
        let to_aim = self.point_of(row).distance(steering.aim.into());
        let is_stopping = match steering.aim_kind {
            aim::POINT => to_aim + steering.run_out < body.radius,
            kind => kind == aim::NOTHING,
        };
        let is_slow = journey.lag > HELD_UP
            || steering.aim_kind == aim::DIRECTION && steering.stall > HELD_UP;
        let has_looked = journey.countdown != 0.0;
        let is_at_slot = journey.has(flag::HAS_SLOT) && journey.mode != mode::JOIN;
        let claim = self.claims.get(row);
        let waits_at_slot =
            claim.want == want::QUEUE || claim.want == want::SEAT && !claim.has_slot();
        let waits_for_way = is_stopping && (journey.request != 0 || !has_looked);
        let waits_at_door = journey.has(flag::IS_BLOCKED) && is_slow;
        if journey.link != NONE {
            Progress::OnLink(journey.link / 2)
        } else if is_at_slot && steering.stall > HELD_UP {
            Progress::HeldUp
        } else if is_at_slot && !is_still {
            Progress::Moving
        } else if is_at_slot && waits_at_slot {
            Progress::Waiting
        } else if !has_goal || steering.speed * steering.pace == 0.0 {
            Progress::Idle
        } else if journey.lost != 0 && is_stopping {
            Progress::NoWay
        } else if steering.delay > 0.0 || waits_for_way || waits_at_door {
            Progress::Waiting
        } else if is_stopping {
            Progress::Idle
        } else if is_slow {
            Progress::HeldUp
        } else {
            Progress::Moving
        }
    }

    pub fn intent(&self, row: usize) -> Option<Intent> {
        let steering = self.steering()?.get(row);
        let journey = self.journey_of(row)?;

        let goal = match journey.mode {
            _ if journey.has(flag::HAS_SLOT) => self.claims.get(row).goal()?,
            mode::NOTHING if steering.aim_kind == aim::DIRECTION => Goal::Direction(steering.aim),
            mode::NOTHING | mode::SETTLED => Goal::Stand,
            mode::FOLLOW | mode::FLEE => journey.relative_goal()?,
            _ if journey.leg != NONE => Goal::Route(RouteId(journey.leg)),
            mode::WANDER => {
                let [min, max] = journey.range.map(Vec2::from);
                Goal::Wander(Area { min, max, ..journey.goal_area() })
            }
            mode::LEAVE => Goal::Exit(journey.goal_area()),
            _ if journey.has(flag::APPROACHES) => Goal::Approach(journey.goal_area()),
            _ => Goal::Reach(journey.goal_area()),
        };
        Some(Intent {
            goal,
            waypoint: (steering.aim_kind == aim::POINT).then_some(steering.aim),
            destination: journey
                .has_area()
                .then(|| journey.goal_area().entry(self.point_of(row)).into()),
        })
    }
}
