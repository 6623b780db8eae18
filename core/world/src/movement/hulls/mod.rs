//! People go round hulls, and hulls that are steered brake for whatever is in their way.
//!
//! To avoidance a hull is only the largest circle inside it. These passes come before and after that, and see its whole outline.

mod locks;
mod placed;
mod reversing;

use glam::Vec2;
use locks::turn_people_back;
pub(crate) use placed::Placed;
pub(crate) use reversing::Reversing;
use teem_navigation::Hull;
use teem_navigation::avoid::{IMMOVABLE, Index, Obstacle};
use teem_navigation::level::{BODY_HEIGHT, Mesh};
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
/// A hull closes on another no faster than would take it there in this many seconds.
const STOPPING: f32 = 0.5;
/// The share of its radius by which one that reverses may scrape another.
const REVERSING_GIVE: f32 = 0.25;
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

impl Controls {
    /// Reads the velocities that avoidance has chosen, or the game, and takes from them whatever would lead into a hull.
    pub fn keep_out_of_hulls(
        &self,
        crowd: &Crowd,
        neighbourhood: &mut Neighbourhood,
        mesh: Option<&Mesh>,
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
        let longest = longest_reach(hulls);
        for at in 0..hulls.len() {
            let placed = &hulls[at];
            if !placed.is_steered {
                continue;
            }
            let mut velocity = Vec2::from(agents[placed.number].velocity);
            if let Some(mesh) = mesh {
                velocity = placed.along_walls(mesh, velocity, dt);
            }
            let share = placed.share_before_hulls(hulls, index, longest, velocity, dt);
            agents[placed.number].velocity = (velocity * share).into();
            if placed.turns_into_hull(hulls, index, longest) {
                hulls[at].turn = 0.0;
            }
        }
    }
}

/// The most metres that any hull reaches from its middle.
fn longest_reach(hulls: &[Placed]) -> f32 {
    hulls.iter().fold(0.0, |longest, placed| placed.reach.max(longest))
}

impl Placed {
    /// Metres by which it may overlap another. With none, it could not back out from where it has wedged itself.
    fn give(&self) -> f32 {
        if self.precedence.is_reversing { REVERSING_GIVE * self.radius } else { 0.0 }
    }

    /// As much of a velocity as leads into no wall. Avoidance saw to that, but has been overruled.
    fn along_walls(&self, mesh: &Mesh, velocity: Vec2, dt: f32) -> Vec2 {
        let from = self.middle();
        let to = from.point + velocity * dt;
        let reached =
            mesh.walkable_for(self.groups, from.triangle).slide(from, to, self.radius).point;
        if reached == to { velocity } else { (reached - from.point) / dt }
    }

    /// The share of a velocity at which it drives into no other hull. Steering round one may have failed for want of room.
    fn share_before_hulls(
        &self,
        hulls: &[Self],
        index: &Index,
        longest: f32,
        velocity: Vec2,
        dt: f32,
    ) -> f32 {
        // Each of two may close half of their gap in a step.
        let seconds = STOPPING.max(2.0 * dt);
        let range = longest + velocity.length() * seconds;
        let mut share = 1.0_f32;
        self.visit_others(hulls, index, range, |other| {
            let (gap, towards) = self.obstacle.gap_to(&other.obstacle);
            let closing = velocity.dot(towards);
            if closing > 0.0 {
                share = share.min((gap + self.give()).max(0.0) / seconds / closing);
            }
        });
        share
    }

    fn turns_into_hull(&self, hulls: &[Self], index: &Index, longest: f32) -> bool {
        let mut turned = self.obstacle;
        let (sine, cosine) = sin_cos(self.turn);
        turned.ahead = turned.ahead * cosine - turned.ahead.perp() * sine;
        let mut hits = false;
        self.visit_others(hulls, index, longest, |other| {
            let [before, after] = [self.obstacle, turned].map(|own| own.gap_to(&other.obstacle).0);
            hits |= after < before.min(-self.give());
        });
        hits
    }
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
