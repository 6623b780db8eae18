//! The passes that move steered characters.

use teem_navigation::level::{Level, Mesh, Place};
use teem_navigation::motion::{self, Steering};
use teem_navigation::{Terrain, avoid};
use teem_table::workers::Workers;
use teem_table::{Handle, Location};

use super::arrivals::arrive;
use super::{MovementState, Neighbourhood};
use crate::Event;
use crate::crowd::Crowd;
use crate::event::Events;
use crate::movement::SteeredColumns;
use crate::table::Drive;

pub(crate) use teem_navigation::motion::journey::{Note, Surroundings};

pub(crate) fn mesh_of(level: &Option<Level>) -> Option<&Mesh> {
    level.as_ref().map(|level| &*level.0)
}

/// Puts a steered character on its place.
pub(crate) fn stand(mesh: &Mesh, place: Place, steering: &mut Steering, position: &mut [f32; 3]) {
    *position = mesh.position(place);
    steering.surface = place.triangle;
    steering.footing = mesh.triangles[place.triangle as usize].speed;
}

/// What moving steered characters borrows.
pub(crate) struct Moving<'a> {
    pub movement: &'a mut MovementState,
    pub crowd: &'a mut Crowd,
    pub neighbourhood: &'a mut Neighbourhood,
    pub events: &'a mut Events,
}

impl Moving<'_> {
    /// Reads bodies, goals and fields. Writes aims and arrivals, and extends the fields that are waited for.
    pub(crate) fn find_ways(&mut self, workers: &Workers, tick: u64, dt: f32) {
        let mesh = mesh_of(&self.movement.level);
        let characters = self.crowd.len();
        for index in 0..self.crowd.tables.len() {
            // Taken out for the pass, so that followers can read every table.
            let Drive::Steered(columns) = &mut self.crowd.tables[index].drive else { continue };
            let SteeredColumns { mut steering, mut journeys, mut notes, trails } =
                std::mem::take(columns);
            let find = |handle: Handle| Some(self.crowd.body_of(handle)?.position);
            let world = Surroundings {
                mesh,
                planner: &self.movement.planner,
                tick,
                dt,
                keep_right: self.movement.settings.keep_right,
                find: &find,
            };
            motion::review::update(
                workers,
                &world,
                &mut journeys.stored,
                &mut steering,
                &self.crowd.tables[index].bodies,
                dt,
                &mut notes,
            );

            let table = &mut self.crowd.tables[index];
            table.drive = Drive::Steered(SteeredColumns {
                steering,
                journeys,
                notes: Default::default(),
                trails,
            });
            for (row, note) in notes.drain() {
                let location = Location { table: index as u32, row };
                let row = row as usize;
                let character = table.handles[row];
                match note {
                    Note::Arrived => arrive(table, row, self.events),
                    Note::Passed(stage) => {
                        self.events.reported.push(Event::Passed { character, stage })
                    }
                    Note::Entered => self.movement.settling.push((location, true)),
                    Note::Blocked => self.movement.settling.push((location, false)),
                    Note::Request(key, place) => {
                        let Drive::Steered(SteeredColumns { journeys, .. }) = &mut table.drive
                        else {
                            continue;
                        };
                        journeys.edit(row, |journey| {
                            self.movement.planner.request(
                                key,
                                place,
                                &mut journey.ticket,
                                characters,
                            )
                        });
                    }
                    Note::Unreachable => {
                        self.events.reported.push(Event::Unreachable { character })
                    }
                }
            }
            if let Drive::Steered(columns) = &mut table.drive {
                columns.notes = notes;
            }
        }
        if let Some(mesh) = mesh {
            self.movement.planner.search(mesh, self.movement.search_budget, tick);
        }
    }

    /// Reads the index. Writes everyone's velocity for this step.
    pub(crate) fn avoid(&mut self, workers: &Workers, dt: f32) {
        if dt > 0.0 {
            avoid::kernel::update(
                workers,
                &self.neighbourhood.index,
                mesh_of(&self.movement.level),
                &self.movement.settings,
                dt,
                (&mut self.neighbourhood.agents, &self.neighbourhood.intents),
            );
        }
    }

    /// Reads those velocities. Writes the bodies of steered characters.
    pub(crate) fn travel(&mut self, workers: &Workers, dt: f32) {
        self.settle();
        let mut first = 0;
        if dt == 0.0 {
            return;
        }
        for table in &mut self.crowd.tables {
            let start = first;
            first += table.rows().next_multiple_of(teem_simd::LANES);
            let Drive::Steered(SteeredColumns { steering, trails, .. }) = &mut table.drive else {
                continue;
            };
            motion::kernel::integrate(
                workers,
                steering,
                &mut table.bodies,
                &self.neighbourhood.agents[start..],
                &self.neighbourhood.intents[start..],
                dt,
            );
            if let Some(mesh) = mesh_of(&self.movement.level) {
                motion::ground::update(
                    workers,
                    mesh,
                    steering,
                    &mut table.bodies,
                    &self.neighbourhood.agents[start..],
                    dt,
                );
            }
            if let Some(cover) = mesh_of(&self.movement.level).and_then(|mesh| mesh.cover.as_ref())
            {
                let leans =
                    teem_animation::character::data(&table.character).settings.matching.tilt;
                motion::ground::tread(workers, cover, (steering, &mut table.bodies), leans, trails);
                self.events.reported.extend(trails.drain().map(|(row, trail)| {
                    let terrain = trail.checked_sub(1);
                    let has = |test: fn(&Terrain) -> bool| {
                        terrain.is_some_and(|index| test(&cover.terrains[index as usize]))
                    };
                    Event::Trail {
                        character: table.handles[row as usize],
                        terrain,
                        sound: has(|terrain| terrain.sound.is_some()),
                        spray: has(|terrain| terrain.spray),
                        track_marks: has(|terrain| terrain.track_marks),
                    }
                }));
            }
        }
    }
}
