//! People go round hulls, and hulls that are steered brake for whatever is in their way.
//!
//! To avoidance a hull is only the largest circle inside it. These passes come before and after that, and see its whole outline.

mod backing;
mod bypass;
mod bypassing;
mod contact;
mod course;
mod dead_ends;
mod locks;
mod placed;
mod reversing;
mod traveller;

pub(crate) use bypass::Bypass;
pub(crate) use bypassing::Bypassing;
use course::{CLEAR_METRES, Course, SLOWEST_CURVE};
use glam::Vec2;
use locks::turn_people_back;
pub(crate) use placed::Placed;
use placed::Scene;
pub(crate) use reversing::Reversing;
use teem_navigation::avoid::{IMMOVABLE, Obstacle, Passer};
use teem_navigation::level::{BODY_HEIGHT, Mesh};
use teem_navigation::motion::aim;
use teem_simd::maths::{atan2, wrap_angle};
use teem_table::workers::Workers;

use super::control::Controls;
use super::{Neighbourhood, row_of};
use crate::crowd::Crowd;

/// Metres from a hull within which people look out for it.
const RANGE: f32 = 4.0;

impl Controls {
    /// Reads the index. Turns what people want round the hulls, and what hulls want to what they can do.
    /// `response` is the seconds in which a velocity follows what is wanted.
    pub fn steer_round_hulls(
        &mut self,
        workers: &Workers,
        crowd: &Crowd,
        neighbourhood: &mut Neighbourhood,
        mesh: Option<&Mesh>,
        response: f32,
        dt: f32,
    ) {
        self.place_hulls(crowd, neighbourhood, response, dt);
        self.follow_bypasses(workers, crowd, neighbourhood, mesh, dt);
        if let Some(mesh) = mesh {
            turn_people_back(neighbourhood, mesh);
        }
        let Neighbourhood { hulls, index, intents, stirring, longest_hull, .. } = neighbourhood;
        let scene = Scene { hulls, index, mesh, longest: *longest_hull };
        for placed in scene.hulls {
            let mut course = Course::new(placed);
            let surroundings = course.coming.surroundings(RANGE + scene.longest);
            index.in_box(surroundings, |number, agent, height| {
                if number == placed.number || (height - placed.height).abs() >= BODY_HEIGHT {
                    return;
                }
                let point = Vec2::from(agent.position);
                if let Some(other) = Placed::find(scene.hulls, number) {
                    course.allow_for_hull(other, mesh);
                } else if agent.priority >= IMMOVABLE && agent.velocity == [0.0; 2] {
                    course.go_round_body(point, agent.radius);
                } else {
                    course.brake(course.coming.room_before(point, agent.radius));
                    if agent.priority < IMMOVABLE {
                        stirring.rouse(number);
                        let wanted = Vec2::from(intents[number].wanted);
                        let seconds = self.seconds_to_go(crowd, number, point, wanted);
                        let passer = Passer { point, radius: agent.radius, wanted, seconds };
                        intents[number].wanted = course.coming.way_round(passer).into();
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

    /// The same as [`seconds_to_go`], for someone who may follow a bypass.
    fn seconds_to_go(&self, crowd: &Crowd, number: usize, point: Vec2, wanted: Vec2) -> f32 {
        match self.bypass_of_number(crowd, number).and_then(Bypass::next_corner) {
            Some(corner) => point.distance(corner) / wanted.length().max(0.01),
            None => seconds_to_go(crowd, number, point, wanted),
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
