//! People go round hulls, and hulls that are steered brake for whatever is in their way.
//!
//! To avoidance a hull is only the largest circle inside it. These passes come before and after that, and see its whole outline.

mod contact;
mod locks;
mod placed;
mod reversing;

use glam::Vec2;
use locks::turn_people_back;
pub(crate) use placed::Placed;
pub(crate) use reversing::Reversing;
use teem_navigation::Hull;
use teem_navigation::avoid::{IMMOVABLE, Obstacle};
use teem_navigation::level::{BODY_HEIGHT, Mesh};
use teem_navigation::motion::aim;
use teem_simd::maths::{atan2, sin_cos, wrap_angle};

use super::control::Controls;
use super::{Neighbourhood, row_of};
use crate::crowd::Crowd;

/// Metres from a hull within which people look out for it.
const RANGE: f32 = 4.0;
/// The metres that a hull keeps clear ahead, and the seconds of driving besides.
const CLEAR_METRES: f32 = 0.8;
const CLEAR_SECONDS: f32 = 1.0;
/// Radians from its heading at which a hull makes for its aim, which keeps it from spinning on the spot.
const LOCK: f32 = 0.3;
/// Metres per second that a hull gains in a second, and loses unless something is in its way.
const ACCELERATION: f32 = 2.5;
const BRAKING: f32 = 7.0;
/// Metres per second below which a tight curve slows it no further, and below which it turns more slowly.
const SLOWEST_CURVE: f32 = 0.3;

impl Controls {
    /// Reads the index. Turns what people want round the hulls, and what hulls want to what they can do.
    /// `response` is the seconds in which a velocity follows what is wanted.
    pub fn steer_round_hulls(
        &mut self,
        crowd: &Crowd,
        neighbourhood: &mut Neighbourhood,
        mesh: Option<&Mesh>,
        response: f32,
        dt: f32,
    ) {
        self.place_hulls(crowd, neighbourhood, dt);
        if let Some(mesh) = mesh {
            turn_people_back(neighbourhood, mesh);
        }
        let Neighbourhood { hulls, index, intents, stirring, .. } = neighbourhood;
        let longest = longest_reach(hulls);
        for placed in &*hulls {
            let mut wanted = placed.wanted;
            let mut coming = placed.obstacle;
            if placed.is_steered {
                coming.velocity = coming.ahead * wanted.length();
            }
            let mut room = f32::MAX;
            // It starts to turn as its front comes near, not its middle.
            let front = coming.centre + coming.ahead * (placed.reach - placed.radius);
            index.in_box(coming.surroundings(RANGE + longest), |number, agent, height| {
                if number == placed.number || (height - placed.height).abs() >= BODY_HEIGHT {
                    return;
                }
                let point = Vec2::from(agent.position);
                let ahead = match Placed::find(hulls, number) {
                    Some(other) if placed.goes_round(other) => {
                        if mesh.is_none_or(|mesh| placed.has_room_to_pass(mesh, other)) {
                            wanted =
                                other.obstacle.way_round(front, placed.radius, wanted, f32::MAX);
                            None
                        } else if placed.precedence.is_reversing {
                            None
                        } else {
                            // To swerve would only wedge it across the passage.
                            coming.room_before_hull(&other.obstacle)
                        }
                    }
                    Some(other) => {
                        let room = coming.room_before_hull(&other.obstacle);
                        // Of two that have each got in the other's way, one must go on.
                        let is_before = |own| other.obstacle.room_before(own, 0.0).is_some();
                        let gives_way = other.number < placed.number
                            || !coming.corners().into_iter().any(is_before);
                        if gives_way { room } else { None }
                    }
                    None if agent.priority >= IMMOVABLE && agent.velocity == [0.0; 2] => {
                        let round = Hull::capsule(2.0 * agent.radius, 2.0 * agent.radius);
                        let body = Obstacle::new(round, point, 0.0, Vec2::ZERO);
                        wanted = body.way_round(front, placed.radius, wanted, f32::MAX);
                        // It has to creep on, to turn at all.
                        coming
                            .room_before(point, agent.radius)
                            .map(|room| room.max(1.5 * CLEAR_METRES))
                    }
                    None => {
                        if agent.priority < IMMOVABLE {
                            stirring.rouse(number);
                            let own = Vec2::from(intents[number].wanted);
                            let seconds = seconds_to_go(crowd, number, point, own);
                            intents[number].wanted =
                                coming.way_round(point, agent.radius, own, seconds).into();
                        }
                        coming.room_before(point, agent.radius)
                    }
                };
                room = room.min(ahead.unwrap_or(f32::MAX));
            });
            if placed.is_steered {
                intents[placed.number].wanted =
                    drivable(wanted, &placed.obstacle, room, placed.to_aim, response).into();
            }
        }
        for placed in hulls {
            placed.wanted = intents[placed.number].wanted.into();
            let turn = turn_to(&placed.obstacle, placed.wanted) * (dt / response);
            // It does not spin while it stands.
            let pace = (placed.wanted.length() / SLOWEST_CURVE).min(1.0);
            placed.turn = turn * pace;
        }
        self.break_locks(neighbourhood, longest);
    }
}

/// For how long someone means to keep a velocity.
fn seconds_to_go(crowd: &Crowd, number: usize, point: Vec2, wanted: Vec2) -> f32 {
    let steering =
        row_of(&crowd.tables, number).and_then(|(table, row)| Some(table.steering()?.get(row)));
    let aim =
        steering.filter(|steering| steering.aim_kind == aim::POINT).map(|steering| steering.aim);
    aim.map_or(f32::MAX, |aim| point.distance(aim.into()) / wanted.length().max(0.01))
}

/// Radians from the way that a hull travels to a velocity.
fn turn_to(hull: &Obstacle, velocity: Vec2) -> f32 {
    if velocity == Vec2::ZERO {
        return 0.0;
    }
    atan2(velocity.perp_dot(hull.ahead), velocity.dot(hull.ahead))
}

/// The nearest to a wanted velocity that a hull can take, with so many metres clear ahead, and to its aim.
fn drivable(wanted: Vec2, hull: &Obstacle, room: f32, to_aim: f32, response: f32) -> Vec2 {
    let heading = atan2(hull.ahead.x, hull.ahead.y);
    let turn = turn_to(hull, wanted);
    let now = hull.velocity.dot(hull.ahead).max(0.0);
    // Any faster, and its aim would be inside the circle that it can turn in.
    let curving = 0.25 * LOCK / response * to_aim / turn.abs().clamp(0.01, 1.0);
    let turning = wanted.length() / (1.0 + 2.0 * (turn.abs() - LOCK).max(0.0));
    let speed = (turning.min(curving).max(SLOWEST_CURVE))
        .min(wanted.length())
        .clamp(now - BRAKING * response, now + ACCELERATION * response);
    let allowed = ((room - CLEAR_METRES) / CLEAR_SECONDS).max(0.0);
    Vec2::from(sin_cos(heading + turn.clamp(-LOCK, LOCK))) * speed.min(allowed)
}

/// The most metres that any hull reaches from its middle.
fn longest_reach(hulls: &[Placed]) -> f32 {
    hulls.iter().fold(0.0, |longest, placed| placed.reach.max(longest))
}

/// Writes the headings of steered hulls. A walker's follows its velocity, but a hull that scrapes along a wall must still
/// turn, and one that reverses must not.
pub(super) fn turn_hulls(crowd: &mut Crowd, neighbourhood: &Neighbourhood) {
    for placed in neighbourhood.hulls.iter().filter(|placed| placed.is_steered) {
        let (table, row) = crowd.at_mut(placed.location);
        let heading = wrap_angle(placed.heading + placed.turn);
        // An edit would wake one that sleeps.
        if table.bodies.get(row).heading != heading {
            table.bodies.edit(row, |body| body.heading = heading);
        }
    }
}
