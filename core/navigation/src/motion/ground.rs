//! Keeps characters on the level: no step crosses a wall, and feet follow the ground.

use glam::Vec2;
use rayon::prelude::*;
use teem_simd::LANES;
use teem_table::body::Body;
use teem_table::workers::Workers;
use teem_table::{Columns, Outbox, Reader, Row};

use super::Steering;
use crate::avoid::{Agent, Movement, Walls};
use crate::level::{Cover, Place};

/// Rise over run beyond which a change of height is a step, and not a slope.
const STEEPEST: f32 = 1.5;

/// Follows each character from where `agents` had it to where it is now. It writes only the blocks that
/// [motion](super::kernel::integrate) has just marked.
pub fn update(
    workers: &Workers,
    walls: Walls,
    movement: &Movement,
    steering: &mut Columns<Steering>,
    bodies: &mut Columns<Body>,
    agents: &[Agent],
    dt: f32,
) {
    workers.for_each(steering.marked_chunks().zip(bodies.marked_chunks()), |(steering, bodies)| {
        let moved =
            bodies.marks.iter().enumerate().filter(|(_, marks)| marks.is_for(Reader::Motion));
        for row in moved.flat_map(|(block, _)| block * LANES..bodies.rows.min((block + 1) * LANES))
        {
            let agent = &agents[steering.first_row + row];
            let mesh = walls.ground_of(steering.first_row + row);
            let steering = &mut steering.blocks[row / LANES];
            let bodies = &mut bodies.blocks[row / LANES];
            let lane = row % LANES;
            let [x, old_height, z] = <[f32; 3]>::get(&bodies.position, lane);
            let from =
                Place { triangle: u32::get(&steering.surface, lane), point: agent.position.into() };
            let wanted = Vec2::new(x, z);
            if wanted == from.point {
                0.0.set(&mut bodies.velocity[1], lane);
                continue;
            }
            if let Some(speed) = mesh.speed_if_level(Place { point: wanted, ..from }, old_height) {
                0.0.set(&mut bodies.velocity[1], lane);
                speed.set(&mut steering.footing, lane);
                continue;
            }
            let place = mesh.advance(from, wanted);
            let position = mesh.position(place);
            let run = place.point - from.point;
            let rise = (position[1] - old_height) / run.length().max(1e-4);
            let stairs = mesh.stairs(place);
            let slope = match stairs {
                Some(gradient) => gradient.dot(run.normalize_or_zero()),
                None if rise.abs() < STEEPEST => rise,
                None => 0.0,
            };
            if place.point != wanted {
                (run.x / dt).set(&mut bodies.velocity[0], lane);
                (run.y / dt).set(&mut bodies.velocity[2], lane);
            }
            (slope * run.length() / dt).set(&mut bodies.velocity[1], lane);
            position.set(&mut bodies.position, lane);
            place.triangle.set(&mut steering.surface, lane);
            // The preferred speed is along the slope, not across the map.
            let triangle = &mesh.triangles[place.triangle as usize];
            let pace = match &mesh.cover {
                Some(cover) => {
                    cover.pace(cover.footing(place.point).friction) * triangle.ground_speed
                }
                None => triangle.speed,
            };
            let climb = stairs.map(|gradient| slope / gradient.length().max(1e-6));
            let pace = pace * climb.map_or(1.0, |climb| movement.pace_on_stairs(climb));
            (pace / (1.0 + slope * slope).sqrt()).set(&mut steering.footing, lane);
        }
    });
}

/// Lists the rows whose trail has changed. With `leans`, it also tilts everyone to the slope.
pub fn tread(
    workers: &Workers,
    cover: &Cover,
    (steering, bodies): (&mut Columns<Steering>, &mut Columns<Body>),
    leans: bool,
    dt: f32,
    changes: &mut Outbox<(u32, u32)>,
) {
    /// Metres per second at which a trail starts, and at which it ends.
    const TRAIL_STARTS: f32 = 0.4;
    const TRAIL_ENDS: f32 = 0.2;
    /// Seconds in which a body tilts two thirds of the way to the slope.
    const TILT_RESPONSE: f32 = 0.1;
    let tilted = 1.0 - libm::expf(-dt / TILT_RESPONSE);
    let chunks = (steering.chunks_mut(), bodies.chunks_mut(), changes.lists()).into_par_iter();
    workers.for_each(chunks, |(steering, bodies, changes)| {
        for row in 0..steering.rows {
            let trails = &mut steering.blocks[row / LANES].trail;
            let bodies = &mut bodies.blocks[row / LANES];
            let lane = row % LANES;
            let [x, _, z] = <[f32; 3]>::get(&bodies.position, lane);
            let velocity = <[f32; 3]>::get(&bodies.velocity, lane);
            let point = Vec2::new(x, z);
            let old = u32::get(trails, lane);
            let least_speed = if old == 0 { TRAIL_STARTS } else { TRAIL_ENDS };
            let moves = Vec2::new(velocity[0], velocity[2]).length() > least_speed;
            let trail = if moves { cover.footing(point).terrain as u32 + 1 } else { 0 };
            if trail != old {
                trail.set(trails, lane);
                changes.push(((steering.first_row + row) as u32, trail));
            }
            if leans {
                let ahead = Vec2::from(libm::sincosf(f32::get(&bodies.heading, lane)));
                // Who stands still stands upright.
                let angle =
                    |way: Vec2| if moves { libm::atanf(cover.rise(point, way)) } else { 0.0 };
                for (column, way) in [(&mut bodies.pitch, ahead), (&mut bodies.roll, -ahead.perp())]
                {
                    let now = f32::get(column, lane);
                    (now + (angle(way) - now) * tilted).set(column, lane);
                }
            }
        }
    });
}
