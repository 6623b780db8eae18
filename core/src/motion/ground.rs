//! Keeps characters on the level: no step crosses a wall, and feet follow the ground.

use glam::Vec2;
use rayon::prelude::*;
use teem_simd::LANES;

use super::Steering;
use crate::avoid::Agent;
use crate::body::Body;
use crate::level::{Mesh, Place};
use crate::table::{Columns, Row};
use crate::workers::Workers;

/// Rise over run beyond which a change of height is a step, and not a slope.
const STEEPEST: f32 = 1.5;

/// Follows each character from where `agents` had it to where it is now.
pub(crate) fn update(
    workers: &Workers,
    mesh: &Mesh,
    steering: &mut Columns<Steering>,
    bodies: &mut Columns<Body>,
    agents: &[Agent],
    dt: f32,
) {
    workers.for_each(steering.chunks_mut().zip(bodies.chunks_mut()), |(steering, bodies)| {
        for (row, agent) in agents[steering.first_row..][..steering.rows].iter().enumerate() {
            let (steering, bodies, lane) =
                (&mut steering.blocks[row / LANES], &mut bodies.blocks[row / LANES], row % LANES);
            let [x, old_height, z] = <[f32; 3]>::get(&bodies.position, lane);
            let (from, wanted) = (
                Place { triangle: u32::get(&steering.surface, lane), point: agent.position.into() },
                Vec2::new(x, z),
            );
            if wanted == from.point {
                0.0.set(&mut bodies.velocity[1], lane);
                continue;
            }
            let place = mesh.advance(from, wanted);
            let (position, run) = (mesh.position(place), place.point - from.point);
            let slope = (position[1] - old_height) / run.length().max(1e-4);
            let slope = if slope.abs() < STEEPEST { slope } else { 0.0 };
            if place.point != wanted {
                (run.x / dt).set(&mut bodies.velocity[0], lane);
                (run.y / dt).set(&mut bodies.velocity[2], lane);
            }
            (slope * run.length() / dt).set(&mut bodies.velocity[1], lane);
            position.set(&mut bodies.position, lane);
            place.triangle.set(&mut steering.surface, lane);
            // The preferred speed is along the slope, not across the map.
            (mesh.triangles[place.triangle as usize].speed / (1.0 + slope * slope).sqrt())
                .set(&mut steering.footing, lane);
        }
    });
}
