//! The pass that moves fed characters. The kernel plays everyone as an avatar in one realm, and then those
//! who need more are put right.

use glam::{DQuat, DVec3, Vec2};
use rayon::prelude::*;
use teem_navigation::level::Mesh;
use teem_simd::LANES;
use teem_simd::maths::wrap_angle;
use teem_table::axes::Pose;
use teem_table::body::Body;
use teem_table::placement::{Frame, turn};
use teem_table::workers::Workers;
use teem_table::{Row, limits};

use super::samples::DROP_DEPTH;
use super::{Feeding, kernel};
use crate::feeds::{FilterId, Filtering, HISTORY};
use crate::movement::mesh_of;
use crate::table::{Drive, Table};

/// Metres above a character from which a drop looks down.
const DROP_START: f32 = 0.1;

/// Puts a body on the ground below it, if there is any.
pub(crate) fn drop_to_ground(mesh: Option<&Mesh>, body: &mut Body, aligns: bool) {
    let [x, y, z] = body.position;
    let ground = match mesh {
        Some(mesh) => mesh.below(Vec2::new(x, z), y + DROP_START, DROP_DEPTH).map(|place| {
            (mesh.height(place), if aligns { mesh.normal(place).as_dvec3() } else { DVec3::Y })
        }),
        None => (0.0..=DROP_DEPTH).contains(&(y + DROP_START)).then_some((0.0, DVec3::Y)),
    };
    let (height, normal) = ground.unwrap_or((y, DVec3::Y));
    body.position[1] = height;
    if aligns {
        let rotation =
            DQuat::from_rotation_arc(DVec3::Y, normal.normalize()) * turn([body.heading, 0.0, 0.0]);
        [_, body.pitch, body.roll] = Frame { rotation, ..Frame::default() }.angles();
    }
}

impl Feeding<'_> {
    /// Reads samples. Writes the bodies of fed characters.
    pub(crate) fn run_filters(&mut self, workers: &Workers, dt: f32) {
        let now = self.clock.time + f64::from(dt);
        self.list_specials();
        self.run_custom_filters(now, dt);
        for Table { drive, bodies, .. } in &mut self.crowd.tables {
            if let Drive::Fed(filters) = drive {
                kernel::update(workers, &self.feeds.settings, filters, bodies, dt);
            }
        }
        self.take_custom_results();
        self.drop_characters(workers);
        self.finish_specials(workers, now, dt);
        self.fly_flocks(dt);
    }

    /// Drops those who have no extras.
    fn drop_characters(&mut self, workers: &Workers) {
        let mesh = mesh_of(&self.movement.level);
        let extras = &self.feeds.extras;
        for Table { drive, bodies, handles, .. } in
            self.crowd.tables.iter_mut().filter(|table| table.has_styles)
        {
            let Drive::Fed(filters) = drive else { continue };
            workers.for_each(
                filters.styles.chunks().zip(bodies.chunks_mut()),
                |(styles, bodies)| {
                    for (index, handle) in
                        handles[bodies.first_row..][..bodies.rows].iter().enumerate()
                    {
                        let block = index / LANES;
                        let lane = index % LANES;
                        let filtering = Filtering::from_code(u32::get(&styles[block], lane));
                        if matches!(filtering, Filtering::Drop | Filtering::DropAligned)
                            && extras.get(*handle).is_none()
                        {
                            let mut body = Body::get(&bodies.blocks[block], lane);
                            drop_to_ground(mesh, &mut body, filtering == Filtering::DropAligned);
                            body.set(&mut bodies.blocks[block], lane);
                        }
                    }
                },
            );
        }
    }

    fn run_custom_filters(&mut self, now: f64, dt: f32) {
        if self.feeds.custom.is_empty() {
            return;
        }
        let mut custom = std::mem::take(&mut self.feeds.custom);
        for (_, batch) in &mut custom {
            batch.clear();
        }
        for table in self.crowd.tables.iter().filter(|table| table.has_styles) {
            let Drive::Fed(filters) = &table.drive else { continue };
            for (row, &handle) in table.handles.iter().enumerate() {
                let Filtering::Custom(FilterId(id)) = filters.style(row) else {
                    continue;
                };
                let batch = &mut custom[id as usize].1;
                let body = table.bodies.get(row);
                batch.handles.push(handle);
                batch.samples.push(std::array::from_fn::<_, HISTORY, _>(|back| {
                    self.feeds.sample(handle, (filters, row), back, self.clock.time)
                }));
                batch.positions.push(body.position);
                batch.velocities.push(body.velocity);
                batch.angles.push(Pose::of(&body).angles);
            }
        }
        for (filter, batch) in custom.iter_mut().filter(|custom| !custom.1.handles.is_empty()) {
            batch.time = now;
            batch.dt = dt;
            filter.update(batch);
            batch.positions.resize(batch.handles.len(), [f32::NAN; 3]);
            batch.velocities.resize(batch.handles.len(), [f32::NAN; 3]);
            batch.angles.resize(batch.handles.len(), [f32::NAN; 3]);
            for (index, &handle) in batch.handles.iter().enumerate() {
                let numbers =
                    [batch.positions[index], batch.velocities[index], batch.angles[index]];
                let is_in_range =
                    numbers.as_flattened().iter().all(|number| number.abs() <= limits::EXTENT);
                if !is_in_range && let Some(body) = self.crowd.body_of(handle) {
                    batch.positions[index] = body.position;
                    batch.velocities[index] = body.velocity;
                    batch.angles[index] = Pose::of(&body).angles;
                }
            }
        }
        self.feeds.custom = custom;
    }

    fn take_custom_results(&mut self) {
        for (_, batch) in &self.feeds.custom {
            for (index, &handle) in batch.handles.iter().enumerate() {
                let Ok((table, row)) = self.crowd.row_mut(handle) else { continue };
                table.bodies.edit(row, |body| {
                    Pose {
                        position: batch.positions[index],
                        angles: batch.angles[index].map(wrap_angle),
                    }
                    .apply(body);
                    body.velocity = batch.velocities[index];
                });
            }
        }
    }
}
