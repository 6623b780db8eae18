//! People go round hulls, and hulls that are steered brake for whatever is in their way.
//!
//! To avoidance a hull is only the largest circle inside it. These passes come before and after that, and see its whole outline.

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_navigation::Hull;
use teem_navigation::avoid::{IMMOVABLE, Obstacle};
use teem_navigation::level::BODY_HEIGHT;
use teem_navigation::motion::aim;
use teem_simd::maths::{atan2, sin_cos, wrap_angle};

use super::control::Controls;
use super::{Neighbourhood, row_of};
use crate::crowd::Crowd;

/// Metres from a hull within which people look out for it, and are kept out of it.
const RANGE: f32 = 4.0;
const REACH: f32 = 1.5;
/// The metres that a hull keeps clear ahead, and the seconds of driving besides.
const CLEAR_METRES: f32 = 0.8;
const CLEAR_SECONDS: f32 = 1.0;
/// Radians from its heading at which a hull makes for its aim, which keeps it from spinning on the spot.
const LOCK: f32 = 0.3;
/// Metres per second that a hull gains in a second, and loses unless something is in its way.
const ACCELERATION: f32 = 2.5;
const BRAKING: f32 = 7.0;
/// Metres per second below which a tight curve slows it no further.
const SLOWEST_CURVE: f32 = 0.3;
/// The cosine beyond which two hulls come at each other.
const ONCOMING: f32 = -0.7;

/// Scratch: a hull in this step.
#[derive(Clone, Copy)]
pub(crate) struct Placed {
    number: usize,
    obstacle: Obstacle,
    height: f32,
    radius: f32,
    /// Half its length.
    reach: f32,
    is_steered: bool,
    /// Whether it has nowhere to go, so that there is no use in waiting behind it.
    is_parked: bool,
    /// For one that is steered, the velocity that it makes for.
    wanted: Vec2,
}

impl Controls {
    fn place_hulls(&self, crowd: &Crowd, neighbourhood: &mut Neighbourhood) {
        neighbourhood.hulls.clear();
        for (handle, control) in self.all.entries() {
            let Some((hull, location)) = control.hull.zip(crowd.slots.find(*handle).ok()) else {
                continue;
            };
            let (table, row) = crowd.at(location);
            let number = neighbourhood.number(location);
            let body = table.bodies.get(row);
            let steering =
                table.steering().map(|steering| steering.get(row)).filter(|own| own.delay == 0.0);
            let velocity = Vec3::from(body.velocity).xz();
            if table.standings.get(row).ghost == 0 {
                neighbourhood.hulls.push(Placed {
                    number,
                    obstacle: Obstacle::new(
                        hull,
                        Vec3::from(body.position).xz(),
                        body.heading,
                        velocity,
                    ),
                    height: body.position[1],
                    radius: body.radius,
                    reach: hull.outer_radius(),
                    is_steered: steering.is_some(),
                    wanted: Vec2::ZERO,
                    is_parked: steering.is_some_and(|own| own.aim_kind == aim::NOTHING),
                });
            }
        }
        neighbourhood.hulls.sort_unstable_by_key(|placed| placed.number);
    }

    /// Reads the index. Turns what people want round the hulls, and what hulls want to what they can do.
    /// `response` is the seconds in which a velocity follows what is wanted.
    pub fn steer_round_hulls(
        &self,
        crowd: &Crowd,
        neighbourhood: &mut Neighbourhood,
        response: f32,
    ) {
        self.place_hulls(crowd, neighbourhood);
        let Neighbourhood { hulls, index, intents, stirring, .. } = neighbourhood;
        let longest = hulls.iter().fold(0.0_f32, |longest, placed| longest.max(placed.reach));
        let hull_of = |number: usize| {
            hulls.binary_search_by_key(&number, |own| own.number).ok().map(|at| &hulls[at])
        };
        for placed in &*hulls {
            let mut wanted = Vec2::from(intents[placed.number].wanted);
            let mut coming = placed.obstacle;
            if placed.is_steered {
                coming.velocity = coming.ahead * wanted.length();
            }
            let mut room = f32::MAX;
            let to_aim = seconds_to_go(crowd, placed.number, coming.centre, wanted).min(1e6)
                * wanted.length();
            // It starts to turn as its front comes near, not its middle.
            let front = coming.centre + coming.ahead * (placed.reach - placed.radius);
            index.in_box(coming.surroundings(RANGE + longest), |number, agent, height| {
                if number == placed.number || (height - placed.height).abs() >= BODY_HEIGHT {
                    return;
                }
                let point = Vec2::from(agent.position);
                let ahead = match hull_of(number) {
                    Some(other)
                        if other.is_parked || other.obstacle.ahead.dot(coming.ahead) < ONCOMING =>
                    {
                        wanted = other.obstacle.way_round(front, placed.radius, wanted, f32::MAX);
                        None
                    }
                    Some(other) => {
                        let points = other.obstacle.corners().into_iter().chain([point]);
                        let room = points
                            .filter_map(|point| coming.room_before(point, 0.0))
                            .reduce(f32::min);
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
                    drivable(wanted, &placed.obstacle, room, to_aim, response).into();
            }
        }
        for placed in hulls {
            placed.wanted = intents[placed.number].wanted.into();
        }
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

/// The nearest to a wanted velocity that a hull can take, with so many metres clear ahead, and to its aim.
fn drivable(wanted: Vec2, hull: &Obstacle, room: f32, to_aim: f32, response: f32) -> Vec2 {
    let heading = atan2(hull.ahead.x, hull.ahead.y);
    let turn =
        if wanted == Vec2::ZERO { 0.0 } else { wrap_angle(atan2(wanted.x, wanted.y) - heading) };
    let now = hull.velocity.dot(hull.ahead).max(0.0);
    // Any faster, and its aim would be inside the circle that it can turn in.
    let curving = 0.25 * LOCK / response * to_aim / turn.abs().clamp(0.01, 1.0);
    let speed = (wanted.length() / (1.0 + 2.0 * (turn.abs() - LOCK).max(0.0)))
        .min(curving.max(SLOWEST_CURVE))
        .clamp(now - BRAKING * response, now + ACCELERATION * response);
    let allowed = ((room - CLEAR_METRES) / CLEAR_SECONDS).max(0.0);
    Vec2::from(sin_cos(heading + turn.clamp(-LOCK, LOCK))) * speed.min(allowed)
}

impl Controls {
    /// Reads the velocities that avoidance has chosen, or the game, and takes from them whatever would lead into a hull.
    pub fn keep_out_of_hulls(
        &self,
        crowd: &Crowd,
        neighbourhood: &mut Neighbourhood,
        response: f32,
        dt: f32,
    ) {
        let Neighbourhood { hulls, index, agents, stirring, .. } = neighbourhood;
        // Avoidance would have them sidestep, which swings their ends through people.
        for Placed { number, obstacle, wanted, .. } in
            hulls.iter().filter(|placed| placed.is_steered)
        {
            agents[*number].velocity =
                (obstacle.velocity + (*wanted - obstacle.velocity) * (dt / response)).into();
        }
        let is_impelled = |number| {
            let control = row_of(&crowd.tables, number)
                .and_then(|(table, row)| self.all.get(table.handles[row]));
            control.is_some_and(|control| control.driving.is_some() || control.push != Vec2::ZERO)
        };
        for placed in &*hulls {
            let mut obstacle = placed.obstacle;
            if placed.is_steered {
                obstacle.velocity = agents[placed.number].velocity.into();
            }
            index.in_box(obstacle.surroundings(REACH), |number, agent, height| {
                let is_near =
                    number != placed.number && (height - placed.height).abs() < BODY_HEIGHT;
                if is_near && (agent.priority < IMMOVABLE || is_impelled(number)) {
                    stirring.rouse(number);
                    let velocity = &mut agents[number].velocity;
                    *velocity = obstacle
                        .keep_out(agent.position.into(), agent.radius, (*velocity).into(), dt)
                        .into();
                }
            });
        }
    }
}
