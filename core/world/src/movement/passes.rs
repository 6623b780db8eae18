//! The world's level, its routes, and the passes that move steered characters.

use teem_navigation::level::{Level, Mesh, Place};
pub(crate) use teem_navigation::motion::journey::{Note, Surroundings};
use teem_navigation::motion::{self, Steering};
use teem_navigation::route::{Goal, Route, RouteId};
use teem_navigation::{Terrain, avoid};
use teem_table::error::Error;
use teem_table::workers::Workers;
use teem_table::{Handle, Location};

use super::arrivals::arrive;
use crate::table::{Drive, Table};
use crate::world::State;
use crate::{Event, World};

impl World {
    /// The level as it is now, with its closed barriers.
    pub fn level(&self) -> Option<&Level> {
        self.state.level.as_ref()
    }

    /// Adds a route for [`Goal::Route`]. Everyone who takes it shares one search per stage.
    /// The world keeps it for good, so add each route once.
    pub fn add_route(&mut self, route: &Route) -> Result<RouteId, Error> {
        let first = self.state.planner.legs.len() as u32;
        let legs = route.legs(first, mesh_of(&self.state.level))?;
        self.state.planner.legs.extend(legs);
        Ok(RouteId(first))
    }

    /// Whether a goal would be accepted: its numbers, its leader, and that it is on the level.
    #[doc(hidden)]
    pub fn check_goal(&self, goal: &Goal) -> Result<(), Error> {
        self.state.check_goal(goal)
    }

    /// How many steps of route search the last step took. It never exceeds
    /// [`WorldSettings::search_budget`](crate::WorldSettings::search_budget).
    #[doc(hidden)]
    pub fn search_steps(&self) -> u32 {
        self.state.planner.steps
    }
}

pub(crate) fn mesh_of(level: &Option<Level>) -> Option<&Mesh> {
    level.as_ref().map(|level| &*level.0)
}

/// Puts a steered character on its place.
pub(crate) fn stand(mesh: &Mesh, place: Place, steering: &mut Steering, position: &mut [f32; 3]) {
    *position = mesh.position(place);
    (steering.surface, steering.footing) =
        (place.triangle, mesh.triangles[place.triangle as usize].speed);
}

impl State {
    pub(crate) fn check_goal(&self, goal: &Goal) -> Result<(), Error> {
        if let Goal::Follow(leader, _) = *goal {
            self.slots.find(leader)?;
        }
        teem_navigation::route::check_goal(goal, mesh_of(&self.level), self.planner.legs.len())
    }

    /// Reads bodies, goals and fields. Writes aims and arrivals, and extends the fields that are waited for.
    pub(crate) fn find_ways(&mut self, workers: &Workers, dt: f32) {
        let mesh = mesh_of(&self.level);
        let characters = self.tables.iter().map(Table::rows).sum();
        for index in 0..self.tables.len() {
            // Taken out for the pass, so that followers can read every table.
            let table = &mut self.tables[index];
            let Drive::Steered(steering, journeys) = &mut table.drive else { continue };
            let (mut steering, mut journeys, mut notes) = (
                std::mem::take(steering),
                std::mem::take(journeys),
                std::mem::take(&mut table.notes),
            );
            let find = |handle: Handle| {
                let Location { table, row } = self.slots.find(handle).ok()?;
                Some(self.tables[table as usize].bodies.get(row as usize).position)
            };
            let world = Surroundings {
                mesh,
                planner: &self.planner,
                tick: self.tick,
                keep_right: self.movement.keep_right,
                find: &find,
            };
            motion::review::update(
                workers,
                &world,
                &mut journeys.stored,
                &mut steering,
                &self.tables[index].bodies,
                dt,
                &mut notes,
            );

            let table = &mut self.tables[index];
            table.drive = Drive::Steered(steering, journeys);
            for (row, note) in notes.drain() {
                let (character, location, row) = (
                    table.handles[row as usize],
                    Location { table: index as u32, row },
                    row as usize,
                );
                match note {
                    Note::Arrived => arrive(table, row, &mut self.events, &mut self.pending),
                    Note::Passed(stage) => self.events.push(Event::Passed { character, stage }),
                    Note::Entered => self.settling.push((location, true)),
                    Note::Blocked => self.settling.push((location, false)),
                    Note::Request(key, place) => {
                        let Drive::Steered(_, journeys) = &mut table.drive else { continue };
                        journeys.edit(row, |journey| {
                            self.planner.request(key, place, &mut journey.ticket, characters)
                        });
                    }
                    Note::Unreachable => self.events.push(Event::Unreachable { character }),
                }
            }
            table.notes = notes;
        }
        if let Some(mesh) = mesh {
            self.planner.search(mesh, self.search_budget, self.tick);
        }
    }

    /// Reads the index. Writes everyone's velocity for this step.
    pub(crate) fn avoid(&mut self, workers: &Workers, dt: f32) {
        if dt > 0.0 {
            avoid::kernel::update(
                workers,
                &self.crowd.index,
                mesh_of(&self.level),
                &self.movement,
                dt,
                (&mut self.crowd.agents, &self.crowd.intents),
            );
        }
    }

    /// Reads those velocities. Writes the bodies of steered characters.
    pub(crate) fn travel(&mut self, workers: &Workers, dt: f32) {
        self.settle();
        let mut first = 0;
        for table in self.tables.iter_mut().filter(|_| dt > 0.0) {
            let (crowd, start) = (&self.crowd, first);
            first += table.rows().next_multiple_of(teem_simd::LANES);
            let Drive::Steered(steering, _) = &mut table.drive else { continue };
            motion::kernel::integrate(
                workers,
                steering,
                &mut table.bodies,
                &crowd.agents[start..],
                &crowd.intents[start..],
                dt,
            );
            if let Some(mesh) = mesh_of(&self.level) {
                motion::ground::update(
                    workers,
                    mesh,
                    steering,
                    &mut table.bodies,
                    &crowd.agents[start..],
                    dt,
                );
            }
            if let Some(course) = self.level.as_ref().and_then(Level::course) {
                let leans =
                    teem_animation::character::data(&table.character).settings.matching.tilt;
                let trails = &mut table.sides.trails;
                motion::ground::tread(
                    workers,
                    course,
                    (steering, &mut table.bodies),
                    leans,
                    trails,
                );
                self.events.extend(trails.drain().map(|(row, trail)| {
                    let terrain = trail.checked_sub(1);
                    let has = |test: fn(&Terrain) -> bool| {
                        terrain.is_some_and(|index| test(&course.terrains[index as usize]))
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
        self.crowd.is_current = false;
    }
}
