//! After avoidance, keeps everyone out of hulls, and hulls out of walls.

use glam::Vec2;
use teem_navigation::avoid::IMMOVABLE;
use teem_navigation::level::{BODY_HEIGHT, Mesh};
use teem_simd::maths::sin_cos;

use super::reversing::STOPPED;
use super::{Placed, Scene};
use crate::crowd::Crowd;
use crate::movement::control::Driving;
use crate::movement::{Control, Controls, Neighbourhood, row_of};

/// Metres from a hull within which people are kept out of it.
const REACH: f32 = 1.5;
/// A hull closes on another no faster than would take it there in this many seconds.
const STOPPING: f32 = 0.5;
/// Metres per second beyond that which are only rounding.
const CREEP: f32 = 1e-4;
/// The share of its radius by which one that reverses may scrape another.
const REVERSING_GIVE: f32 = 0.25;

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
        let Neighbourhood { hulls, index, agents, intents, stirring, longest_hull, .. } =
            neighbourhood;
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
            control.is_some_and(Control::is_impelled)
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
                    let outcome = &mut agents[number];
                    let chosen = Vec2::from(outcome.velocity);
                    let kept = obstacle.keep_out(agent.position.into(), agent.radius, chosen, dt);
                    outcome.velocity = kept.into();
                    // Avoidance took it that it could go there, so it would not count as stuck, and nobody would make room.
                    let speed = Vec2::from(intents[number].wanted).length();
                    if placed.stands() && speed > STOPPED {
                        outcome.stall = (outcome.stall + kept.distance(chosen) / speed).min(1.0);
                    }
                }
            });
        }
        for at in 0..hulls.len() {
            let scene = Scene { hulls, index, mesh, longest: *longest_hull };
            let placed = &hulls[at];
            let velocity = &mut agents[placed.number].velocity;
            if placed.is_steered && *velocity != [0.0; 2] {
                *velocity = placed.clear_velocity(scene, (*velocity).into(), dt).into();
            }
            if placed.is_steered && placed.turn != 0.0 && placed.turns_into_hull(scene) {
                hulls[at].turn = 0.0;
            }
        }
    }
}

impl Control {
    /// Whether the game moves it. A hull that the game holds still is parked, and nothing pushes that aside.
    fn is_impelled(&self) -> bool {
        let is_parked =
            self.hull.is_some() && matches!(self.driving, Some(Driving::Velocity(Vec2::ZERO)));
        self.driving.is_some() && !is_parked || self.push != Vec2::ZERO
    }
}

impl Placed {
    /// Metres by which it may overlap another. With none, it could not back out from where it has wedged itself.
    fn give(&self) -> f32 {
        if self.precedence.is_reversing { REVERSING_GIVE * self.radius } else { 0.0 }
    }

    /// As much of a velocity as leads into no hull and no wall.
    fn clear_velocity(&self, scene: Scene, mut velocity: Vec2, dt: f32) -> Vec2 {
        let speed = velocity.length();
        self.visit_limits(scene, speed, dt, |towards, most| {
            velocity -= towards * (velocity.dot(towards) - most).max(0.0);
        });
        if let Some(mesh) = scene.mesh {
            velocity = self.along_walls(mesh, velocity, dt);
        }
        // Sliding along one thing may have led it into another.
        self.visit_limits(scene, speed, dt, |towards, most| {
            if velocity.dot(towards) > most + CREEP {
                velocity *= most / velocity.dot(towards);
            }
        });
        velocity
    }

    /// As much of a velocity as leads into no wall. Avoidance saw to that, but has been overruled.
    fn along_walls(&self, mesh: &Mesh, velocity: Vec2, dt: f32) -> Vec2 {
        let from = self.middle();
        let to = from.point + velocity * dt;
        let reached =
            mesh.walkable_for(self.groups, from.triangle).slide(from, to, self.radius).point;
        if reached == to { velocity } else { (reached - from.point) / dt }
    }

    /// Visits each hull that it is near: the direction to that, and the most metres per second that it may go that way.
    fn visit_limits(&self, scene: Scene, speed: f32, dt: f32, mut visit: impl FnMut(Vec2, f32)) {
        // Each of two may close half of their gap in a step.
        let seconds = STOPPING.max(2.0 * dt);
        scene.visit_near(self, speed * seconds, |other| {
            let (gap, towards) = self.obstacle.gap_to(&other.obstacle);
            visit(towards, (gap + self.give()).max(0.0) / seconds);
        });
    }

    fn turns_into_hull(&self, scene: Scene) -> bool {
        let mut turned = self.obstacle;
        let (sine, cosine) = sin_cos(self.turn);
        turned.ahead = turned.ahead * cosine - turned.ahead.perp() * sine;
        let mut hits = false;
        scene.visit_near(self, 0.0, |other| {
            let [before, after] = [self.obstacle, turned].map(|own| own.gap_to(&other.obstacle).0);
            hits |= after < before.min(-self.give());
        });
        hits
    }
}
