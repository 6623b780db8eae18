//! Where a hull drives in this step, and how fast, given what is near it.

use glam::Vec2;
use teem_navigation::avoid::{Obstacle, Passer};
use teem_navigation::level::Mesh;
use teem_simd::maths::{atan2, sin_cos};

use super::{Placed, turn_to};

/// The metres that a hull keeps clear ahead, and the seconds of driving besides.
pub(super) const CLEAR_METRES: f32 = 0.8;
const CLEAR_SECONDS: f32 = 1.0;
/// Radians from its heading at which a hull makes for its aim, which keeps it from spinning on the spot.
const LOCK: f32 = 0.3;
/// Metres per second that a hull gains in a second, and loses unless something is in its way.
const ACCELERATION: f32 = 2.5;
const BRAKING: f32 = 7.0;
/// Metres per second below which a tight curve slows it no further, and below which it turns more slowly.
pub(super) const SLOWEST_CURVE: f32 = 0.3;

/// The radii of its tightest curve within which a hull is in its slot, if it would have to turn by over so many radians.
const IN_SLOT_RADII: f32 = 2.0;
const IN_SLOT_TURN: f32 = 1.0;

/// Whether a hull is as near to its slot as it can get. If it drove on, it would circle round that for good.
pub(super) fn is_in_slot(hull: &Obstacle, slot: Vec2, wanted: Vec2, response: f32) -> bool {
    let tightest_radius = SLOWEST_CURVE * response / LOCK;
    hull.centre.distance(slot) < IN_SLOT_RADII * tightest_radius
        && turn_to(hull, wanted).abs() > IN_SLOT_TURN
}

pub(super) struct Course<'a> {
    placed: &'a Placed,
    /// The hull at the speed that it wants, which is what others must allow for.
    pub coming: Obstacle,
    wanted: Vec2,
    /// The metres that are clear before it.
    room: f32,
}

impl<'a> Course<'a> {
    pub fn new(placed: &'a Placed) -> Self {
        let mut coming = placed.obstacle;
        if placed.is_steered {
            coming.velocity = coming.ahead * placed.wanted.length();
        }
        Self { placed, coming, wanted: placed.wanted, room: f32::MAX }
    }

    /// The hull's front, since it starts to turn as that comes near, and not its middle.
    fn passer(&self) -> Passer {
        let Placed { reach, radius, .. } = *self.placed;
        let point = self.coming.centre + self.coming.ahead * (reach - radius);
        Passer { point, radius, wanted: self.wanted, seconds: f32::MAX }
    }

    /// Brakes for something that is so many metres before it, if it is before it.
    pub fn brake(&mut self, room: Option<f32>) {
        self.room = self.room.min(room.unwrap_or(f32::MAX));
    }

    pub fn allow_for_hull(&mut self, other: &Placed, mesh: Option<&Mesh>) {
        let Self { placed, coming, .. } = *self;
        // As it turns into a gap, its front points at the far side, and would be led round the wrong end of that.
        if !placed.is_steered || placed.follows_bypass && other.stands() {
            return;
        }
        if !placed.goes_round(other) {
            // Of two that have each got in the other's way, one must go on.
            let is_before = |own| other.obstacle.room_before(own, 0.0).is_some();
            if other.number < placed.number || !coming.corners().into_iter().any(is_before) {
                self.brake(coming.room_before_hull(&other.obstacle));
            }
        } else if mesh.is_none_or(|mesh| placed.has_room_to_pass(mesh, other)) {
            let mut passer = self.passer();
            if other.stands() {
                let metres = (placed.to_aim - passer.point.distance(coming.centre)).max(0.0);
                passer.seconds = metres / passer.wanted.length().max(0.01);
            }
            self.wanted = other.obstacle.way_round(passer);
        } else if !placed.precedence.is_reversing {
            // To swerve would only wedge it across the passage.
            self.brake(coming.room_before_hull(&other.obstacle));
        }
    }

    /// Steers round a character that will not move.
    pub fn go_round_body(&mut self, point: Vec2, radius: f32) {
        self.wanted = Obstacle::round(point, radius).way_round(self.passer());
        // It has to creep on, to turn at all.
        self.brake(self.coming.room_before(point, radius).map(|room| room.max(1.5 * CLEAR_METRES)));
    }

    /// The nearest to its wanted velocity that the hull can take.
    pub fn drivable(&self, response: f32) -> Vec2 {
        let Self { placed, wanted, room, .. } = *self;
        let hull = &placed.obstacle;
        let heading = atan2(hull.ahead.x, hull.ahead.y);
        let turn = turn_to(hull, wanted);
        let now = hull.velocity.dot(hull.ahead).max(0.0);
        // Any faster, and its aim would be inside the circle that it can turn in.
        let curving = 0.25 * LOCK / response * placed.to_aim / turn.abs().clamp(0.01, 1.0);
        let turning = wanted.length() / (1.0 + 2.0 * (turn.abs() - LOCK).max(0.0));
        let speed = (turning.min(curving).max(SLOWEST_CURVE))
            .min(wanted.length())
            .clamp(now - BRAKING * response, now + ACCELERATION * response);
        let allowed = ((room - CLEAR_METRES) / CLEAR_SECONDS).max(0.0);
        Vec2::from(sin_cos(heading + turn.clamp(-LOCK, LOCK))) * speed.min(allowed)
    }
}
