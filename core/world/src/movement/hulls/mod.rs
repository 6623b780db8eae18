//! People go round hulls, and hulls that are steered brake for whatever is in their way.
//!
//! To avoidance a hull is only the largest circle inside it. These passes come before and after that, and see its whole outline.

mod clusters;
mod contact;
mod course;
mod gaps;
mod locks;
mod placed;
mod reversing;

pub(crate) use clusters::Clusters;
use course::{CLEAR_METRES, Course, SLOWEST_CURVE};
use glam::{Vec2, Vec3, Vec3Swizzles};
use locks::turn_people_back;
pub(crate) use placed::Placed;
use placed::Scene;
pub(crate) use reversing::Reversing;
use reversing::STOPPED;
use teem_navigation::avoid::{IMMOVABLE, Obstacle, Passer};
use teem_navigation::level::{BODY_HEIGHT, Mesh};
use teem_navigation::motion::aim;
use teem_simd::maths::{atan2, wrap_angle};

use super::control::Controls;
use super::{Neighbourhood, row_of};
use crate::crowd::Crowd;

/// Metres from a hull within which people look out for it.
const RANGE: f32 = 4.0;

impl Controls {
    /// Reads the index. Lists, in order, those who have a hull at rest in their way. The line round that is not one of
    /// those that a walker weighs in a crowd, so to step aside would only undo its progress.
    pub fn find_who_goes_round(&self, crowd: &Crowd, neighbourhood: &mut Neighbourhood) {
        neighbourhood.going_round.clear();
        for (handle, control) in self.all.entries() {
            let (Some(hull), Ok(location)) = (control.hull, crowd.slots.find(*handle)) else {
                continue;
            };
            let (table, row) = crowd.at(location);
            let body = table.bodies.get(row);
            if Vec3::from(body.velocity).length() >= STOPPED || table.standings.get(row).ghost != 0
            {
                continue;
            }
            let obstacle =
                Obstacle::new(hull, Vec3::from(body.position).xz(), body.heading, Vec2::ZERO);
            let Neighbourhood { index, intents, going_round, .. } = neighbourhood;
            index.in_box(obstacle.surroundings(RANGE), |number, agent, height| {
                let wanted = intents[number].wanted.into();
                let passer = Passer {
                    point: agent.position.into(),
                    radius: agent.radius,
                    wanted,
                    seconds: f32::MAX,
                };
                if (height - body.position[1]).abs() < BODY_HEIGHT && obstacle.is_in_way(passer) {
                    going_round.push(number);
                }
            });
        }
        neighbourhood.going_round.sort_unstable();
    }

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
        let Neighbourhood { hulls, index, intents, stirring, clusters, longest_hull, .. } =
            neighbourhood;
        let scene = Scene { hulls, index, mesh, longest: *longest_hull };
        clusters.reset(hulls.len());
        for placed in scene.hulls {
            let mut course = Course::new(placed);
            let surroundings = course.coming.surroundings(RANGE + scene.longest);
            index.in_box(surroundings, |number, agent, height| {
                if number == placed.number || (height - placed.height).abs() >= BODY_HEIGHT {
                    return;
                }
                let point = Vec2::from(agent.position);
                if let Some(other) = Placed::find(scene.hulls, number) {
                    course.allow_for_hull(other, scene, clusters);
                } else if agent.priority >= IMMOVABLE && agent.velocity == [0.0; 2] {
                    course.go_round_body(point, agent.radius);
                } else {
                    course.brake(course.coming.room_before(point, agent.radius));
                    if agent.priority < IMMOVABLE {
                        stirring.rouse(number);
                        let wanted = Vec2::from(intents[number].wanted);
                        let seconds = seconds_to_go(crowd, number, point, wanted);
                        let passer = Passer { point, radius: agent.radius, wanted, seconds };
                        intents[number].wanted = course.way_for(passer, scene, clusters).into();
                    }
                }
            });
            if placed.is_steered {
                intents[placed.number].wanted = course.drivable(response).into();
            }
        }
        for placed in hulls {
            placed.wanted = intents[placed.number].wanted.into();
            let turn = turn_to(&placed.obstacle, placed.wanted) * (dt / response);
            // It does not spin while it stands.
            let pace = (placed.wanted.length() / SLOWEST_CURVE).min(1.0);
            placed.turn = turn * pace;
        }
        self.break_locks(neighbourhood);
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
    angle_between(velocity, hull.ahead)
}

/// Radians from one direction to another, which are positive towards its `perp`.
fn angle_between(from: Vec2, to: Vec2) -> f32 {
    atan2(from.perp_dot(to), from.dot(to))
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
