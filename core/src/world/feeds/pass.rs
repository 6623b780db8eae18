//! The pass that moves fed characters. The kernel plays everyone as an avatar in one realm, and then those
//! who need more are put right.

use glam::{DQuat, DVec3, Vec2};
use rayon::prelude::*;
use teem_simd::LANES;

use super::DROP_DEPTH;
use crate::body::Body;
use crate::filter::ride::{self, Ride};
use crate::filter::{
    self, Extras, Filter, FilterId, Filtering, HISTORY, Pose, Realm, Waypoint, Whereabouts,
};
use crate::level::Mesh;
use crate::limits;
use crate::placement::{Frame, turn};
use crate::table::{Handle, Location, Row};
use crate::workers::Workers;
use crate::world::navigation::mesh_of;
use crate::world::table::{Drive, Table};
use crate::world::{Event, State};

/// Metres above a character from which a drop looks down.
const DROP_START: f32 = 0.1;
/// The most vehicles on top of each other.
const MOST_NESTING: usize = 8;

/// One character that has extras.
#[derive(Clone, Copy)]
struct Special {
    handle: Handle,
    location: Location,
    /// Where it was, for if its vehicle is missing.
    before: Pose<f32>,
    /// The index of its filter as it was before the kernel, if that cannot deal with it.
    saved: Option<u32>,
    is_done: bool,
}

#[derive(Default)]
pub(super) struct Scratch {
    specials: Vec<Special>,
    saved: Vec<Filter>,
    /// By a handle's slot, whether it is a passenger who has not been carried yet.
    is_waiting: Vec<bool>,
    riders: Vec<(Handle, Location)>,
}

/// Puts a body on the ground below it, if there is any.
fn drop_to_ground(mesh: Option<&Mesh>, body: &mut Body, aligns: bool) {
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

impl State {
    /// Reads samples. Writes the bodies of fed characters.
    pub(in crate::world) fn run_filters(&mut self, workers: &Workers, dt: f32) {
        let now = self.time + f64::from(dt);
        self.list_specials();
        self.run_custom_filters(now, dt);
        for Table { drive, bodies, .. } in &mut self.tables {
            if let Drive::Fed(filters) = drive {
                filter::kernel::update(workers, &self.filter, filters, bodies, dt);
            }
        }
        self.take_custom_results();
        self.drop_characters(workers);
        for round in 1..=MOST_NESTING {
            if !self.finish_specials(workers, now, dt, round == MOST_NESTING) {
                break;
            }
        }
        self.fly_flocks(dt);
    }

    fn list_specials(&mut self) {
        let (scratch, slots, tables) = (&mut self.feeds.scratch, &self.slots, &self.tables);
        scratch.specials.clear();
        scratch.saved.clear();
        self.feeds.extras.retain(|&handle, extras| {
            let Some(location) = slots.find(handle).ok().filter(|_| !extras.is_plain()) else {
                return false;
            };
            let (table, row) = (&tables[location.table as usize], location.row as usize);
            let Drive::Fed(filters) = &table.drive else { return false };
            let saved = extras.is_crossing().then(|| {
                scratch.saved.push(filters.get(row));
                scratch.saved.len() as u32 - 1
            });
            scratch.is_waiting.resize(slots.capacity(), false);
            scratch.is_waiting[handle.slot()] =
                saved.is_some() || extras.whereabouts.playing.vehicle.is_some();
            scratch.specials.push(Special {
                handle,
                location,
                before: Pose::of(&table.bodies.get(row)),
                saved,
                is_done: false,
            });
            true
        });
    }

    /// Finishes those whose vehicles are where they will be, and tells whether any are left.
    fn finish_specials(&mut self, workers: &Workers, now: f64, dt: f32, is_last: bool) -> bool {
        let (mut feeds, mut are_left) = (std::mem::take(&mut self.feeds), false);
        let Scratch { specials, saved, is_waiting, riders } = &mut feeds.scratch;
        for (special, extras) in
            specials.iter_mut().zip(feeds.extras.values_mut()).filter(|special| !special.0.is_done)
        {
            let waits_for = |realm: &Realm| {
                realm.vehicle.is_some_and(|vehicle| {
                    is_waiting.get(vehicle.slot()) == Some(&true)
                        && self.slots.find(vehicle).is_ok()
                })
            };
            let Whereabouts { ring, playing } = &extras.whereabouts;
            if !is_last
                && (waits_for(playing) || special.saved.is_some() && ring.iter().any(waits_for))
            {
                are_left = true;
                continue;
            }
            special.is_done = true;
            match self.finish_special(
                special,
                extras,
                special.saved.map(|index| saved[index as usize]),
                now,
                dt,
            ) {
                Some(ride) => {
                    riders.push((special.handle, special.location));
                    feeds.rides.push(ride);
                }
                None => is_waiting[special.handle.slot()] = false,
            }
        }
        riders.iter().for_each(|rider| is_waiting[rider.0.slot()] = false);
        ride::carry(workers.level, &mut feeds.rides);
        for ((_, Location { table, row }), Ride { position, angles, velocity, .. }) in
            riders.drain(..).zip(feeds.rides.drain(..))
        {
            self.tables[table as usize].bodies.edit(row as usize, |body| {
                Pose { position, angles }.apply(body);
                body.velocity = velocity;
            });
        }
        self.feeds = feeds;
        are_left
    }

    /// Plays one character in its own realm, and returns what is needed to carry it into the world.
    #[inline(always)]
    fn finish_special(
        &mut self,
        special: &Special,
        extras: &mut Extras,
        saved: Option<Filter>,
        now: f64,
        dt: f32,
    ) -> Option<Ride> {
        let (character, index, row) =
            (special.handle, special.location.table as usize, special.location.row as usize);
        let (mut body, old) = (self.tables[index].bodies.get(row), extras.whereabouts.playing);
        let crossed = saved.map(|mut filter| {
            extras.update(&self.filter, (&mut filter, &mut body), dt, |vehicle| {
                self.body_of(vehicle).as_ref().map(Pose::of)
            });
            filter
        });
        let (realm, mesh) = (extras.whereabouts.playing, mesh_of(&self.level));
        let vehicle = realm.vehicle.map(|vehicle| self.body_of(vehicle).as_ref().map(Pose::of));
        let Table { drive: Drive::Fed(filters), bodies, .. } = &mut self.tables[index] else {
            return None;
        };
        crossed.into_iter().for_each(|filter| filters.set(row, filter));
        let (block, lane) = (filters.block_of(row), row % LANES);
        let filtering = Filtering::from_code(u32::get(&block.style, lane));
        self.events.extend(
            (realm.space != old.space)
                .then_some(Event::SpaceChanged { character, space: realm.space }),
        );
        if matches!(filtering, Filtering::Custom(_)) {
            return None;
        }
        if realm.vehicle.or(old.vehicle).is_some() {
            body.roll = f32::get(&block.roll, lane);
        }
        if vehicle == Some(None) {
            special.before.apply(&mut body);
            body.velocity = [0.0; 3];
        } else if !(extras.marks.is_empty() && extras.gaps.is_empty()) {
            let playing = (
                Waypoint::get(&block.from, lane),
                Waypoint::get(&block.to, lane),
                f32::get(&block.latency, lane),
            );
            extras.refine(playing, &mut body, now, |tag, missed_by| {
                self.events.push(Event::Mark { character, tag, missed_by })
            });
        }
        if vehicle.is_none() && matches!(filtering, Filtering::Drop | Filtering::DropAligned) {
            drop_to_ground(mesh, &mut body, filtering == Filtering::DropAligned);
        }
        let Some(Some(vehicle)) = vehicle else {
            bodies.set(row, body);
            return None;
        };
        Some(Ride::new(Pose::of(&body), body.velocity, vehicle))
    }

    /// Drops those who have no extras.
    fn drop_characters(&mut self, workers: &Workers) {
        let (mesh, extras) = (mesh_of(&self.level), &self.feeds.extras);
        for Table { drive, bodies, handles, .. } in
            self.tables.iter_mut().filter(|table| table.has_styles)
        {
            let Drive::Fed(filters) = drive else { continue };
            workers.for_each(filters.chunks().zip(bodies.chunks_mut()), |(filters, bodies)| {
                for (index, handle) in handles[bodies.first_row..][..bodies.rows].iter().enumerate()
                {
                    let (block, lane) = (index / LANES, index % LANES);
                    let filtering = Filtering::from_code(u32::get(&filters[block].style, lane));
                    if matches!(filtering, Filtering::Drop | Filtering::DropAligned)
                        && !extras.contains_key(handle)
                    {
                        let mut body = Body::get(&bodies.blocks[block], lane);
                        drop_to_ground(mesh, &mut body, filtering == Filtering::DropAligned);
                        body.set(&mut bodies.blocks[block], lane);
                    }
                }
            });
        }
    }

    fn run_custom_filters(&mut self, now: f64, dt: f32) {
        let mut custom = std::mem::take(&mut self.feeds.custom);
        custom.iter_mut().for_each(|(_, batch)| batch.clear());
        let has_any = !custom.is_empty();
        for table in self.tables.iter().filter(|table| table.has_styles && has_any) {
            let Drive::Fed(filters) = &table.drive else { continue };
            for (row, &handle) in table.handles.iter().enumerate() {
                let at = (filters.block_of(row), row % LANES);
                let Filtering::Custom(FilterId(id)) =
                    Filtering::from_code(u32::get(&at.0.style, at.1))
                else {
                    continue;
                };
                let (batch, body) = (&mut custom[id as usize].1, table.bodies.get(row));
                batch.handles.push(handle);
                batch.samples.push(std::array::from_fn::<_, HISTORY, _>(|back| {
                    self.feeds.sample(handle, at, back, self.time)
                }));
                batch.positions.push(body.position);
                batch.velocities.push(body.velocity);
                batch.angles.push(Pose::of(&body).angles);
            }
        }
        for (filter, batch) in custom.iter_mut().filter(|custom| !custom.1.handles.is_empty()) {
            (batch.time, batch.dt) = (now, dt);
            filter.update(batch);
            batch.positions.resize(batch.handles.len(), [f32::NAN; 3]);
            batch.velocities.resize(batch.handles.len(), [f32::NAN; 3]);
            batch.angles.resize(batch.handles.len(), [f32::NAN; 3]);
            for (index, &handle) in batch.handles.iter().enumerate() {
                let numbers =
                    [batch.positions[index], batch.velocities[index], batch.angles[index]];
                if let Some(body) = self.body_of(handle).filter(|_| {
                    !numbers.as_flattened().iter().all(|number| number.abs() <= limits::EXTENT)
                }) {
                    (batch.positions[index], batch.velocities[index], batch.angles[index]) =
                        (body.position, body.velocity, Pose::of(&body).angles);
                }
            }
        }
        self.feeds.custom = custom;
    }

    fn take_custom_results(&mut self) {
        for (_, batch) in &self.feeds.custom {
            for (index, Location { table, row }) in
                batch.handles.iter().flat_map(|&handle| self.slots.find(handle)).enumerate()
            {
                self.tables[table as usize].bodies.edit(row as usize, |body| {
                    Pose {
                        position: batch.positions[index],
                        angles: batch.angles[index].map(teem_simd::maths::wrap_angle),
                    }
                    .apply(body);
                    body.velocity = batch.velocities[index];
                });
            }
        }
    }
}
