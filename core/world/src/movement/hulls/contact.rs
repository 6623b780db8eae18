//! After avoidance, keeps everyone out of hulls, and hulls out of walls.

use glam::Vec2;
use teem_navigation::avoid::{IMMOVABLE, Index};
use teem_navigation::level::{BODY_HEIGHT, Mesh};
use teem_simd::maths::sin_cos;

use super::{Placed, longest_reach};
use crate::crowd::Crowd;
use crate::movement::{Controls, Neighbourhood, row_of};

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
            let speed = velocity.length();
            placed.visit_limits(hulls, index, longest, speed, dt, |towards, most| {
                velocity -= towards * (velocity.dot(towards) - most).max(0.0);
            });
            if let Some(mesh) = mesh {
                velocity = placed.along_walls(mesh, velocity, dt);
            }
            // Sliding along one thing may have led it into another.
            placed.visit_limits(hulls, index, longest, speed, dt, |towards, most| {
                if velocity.dot(towards) > most + CREEP {
                    velocity *= most / velocity.dot(towards);
                }
            });
            agents[placed.number].velocity = velocity.into();
            if placed.turns_into_hull(hulls, index, longest) {
                hulls[at].turn = 0.0;
            }
        }
    }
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

    /// Visits each hull that it is near: the direction to that, and the most metres per second that it may go that way.
    fn visit_limits(
        &self,
        hulls: &[Self],
        index: &Index,
        longest: f32,
        speed: f32,
        dt: f32,
        mut visit: impl FnMut(Vec2, f32),
    ) {
        // Each of two may close half of their gap in a step.
        let seconds = STOPPING.max(2.0 * dt);
        self.visit_others(hulls, index, longest + speed * seconds, |other| {
            let (gap, towards) = self.obstacle.gap_to(&other.obstacle);
            visit(towards, (gap + self.give()).max(0.0) / seconds);
        });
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
