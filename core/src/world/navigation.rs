//! The world's level, its routes and barriers, and the passes that move steered characters.

use std::sync::Arc;

use glam::Vec2;

use super::arrivals::arrive;
use super::table::Drive;
use super::{Event, State, World};
use crate::error::{Error, check_range, invalid};
use crate::level::geometry::Polygon;
use crate::level::{BarrierShape, Level, Mesh, Place};
use crate::motion::journey::{Note, Surroundings};
use crate::motion::{self, Steering};
use crate::route::{Goal, Route, RouteId};
use crate::table::{Handle, Location};
use crate::workers::Workers;
use crate::{Terrain, avoid, limits};

/// A door or an obstacle that can open and close, from [`World::add_barrier`].
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Barrier(pub(super) u64);

impl World {
    /// The level as it is now, with its closed barriers.
    pub fn level(&self) -> Option<&Level> {
        self.state.level.as_ref()
    }

    /// Adds a route for [`Goal::Route`]. Everyone who takes it shares one search per stage.
    pub fn add_route(&mut self, route: &Route) -> Result<RouteId, Error> {
        let first = self.state.planner.legs.len() as u32;
        let legs = route.legs(first, mesh_of(&self.state.level))?;
        self.state.planner.legs.extend(legs);
        Ok(RouteId(first))
    }

    /// Whether a goal would be accepted: its numbers, its leader, and that it is on the level.
    pub fn check_goal(&self, goal: &Goal) -> Result<(), Error> {
        self.state.check_goal(goal)
    }

    /// Adds a polygon that blocks the level while it is `closed`: on the floor within 1.8 m of
    /// `floor`, or on all. Anyone under it when it closes is put beside it, and everyone finds a new way.
    ///
    /// Adding one cuts the level's mesh, and takes time in proportion to its size. For something that
    /// comes and goes in one place, add it once and use [`Self::set_barrier`].
    pub fn add_barrier(
        &mut self,
        polygon: &[[f32; 2]],
        floor: Option<f32>,
        closed: bool,
    ) -> Result<Barrier, Error> {
        let shape = BarrierShape { polygon: Polygon::new("the barrier", polygon)?, floor };
        check_range("the barrier's floor", floor.unwrap_or(0.0), -limits::EXTENT, limits::EXTENT)?;
        let state = &mut self.state;
        let level = state
            .level
            .as_mut()
            .ok_or_else(|| invalid("a barrier", "needs a level to stand in"))?;
        Arc::make_mut(&mut level.0).cut_along(&shape.polygon);
        state.cuts.push(polygon.to_vec());
        let barrier = Barrier(state.barriers_added);
        state.barriers_added += 1;
        state.barriers.insert(barrier, (shape, closed));
        state.level_changed();
        Ok(barrier)
    }

    /// Opens or closes a barrier.
    pub fn set_barrier(&mut self, barrier: Barrier, closed: bool) -> Result<(), Error> {
        let entry = self
            .state
            .barriers
            .get_mut(&barrier)
            .ok_or_else(|| invalid("the barrier", "is not in this world"))?;
        if std::mem::replace(&mut entry.1, closed) != closed {
            self.state.level_changed();
        }
        Ok(())
    }

    /// Opens a barrier for good.
    pub fn remove_barrier(&mut self, barrier: Barrier) -> Result<(), Error> {
        self.set_barrier(barrier, false)?;
        self.state.barriers.remove(&barrier);
        Ok(())
    }

    /// How many steps of route search the last step took. It never exceeds
    /// [`Settings::search_budget`](crate::Settings::search_budget).
    pub fn search_steps(&self) -> u32 {
        self.state.planner.steps
    }
}

pub(super) fn mesh_of(level: &Option<Level>) -> Option<&Mesh> {
    level.as_ref().map(|level| &*level.0)
}

/// Puts a steered character on its place.
pub(super) fn stand(mesh: &Mesh, place: Place, steering: &mut Steering, position: &mut [f32; 3]) {
    *position = mesh.position(place);
    (steering.surface, steering.footing) =
        (place.triangle, mesh.triangles[place.triangle as usize].speed);
}

impl State {
    pub(super) fn check_goal(&self, goal: &Goal) -> Result<(), Error> {
        match *goal {
            Goal::Stand => Ok(()),
            Goal::Direction([x, z]) if (x * x + z * z).is_normal() => Ok(()),
            Goal::Direction(direction) => {
                Err(invalid("the direction", format!("is {direction:?}, which points nowhere")))
            }
            Goal::Reach(area) | Goal::Exit(area) | Goal::Wander(area) => {
                area.check(mesh_of(&self.level))
            }
            Goal::Follow(leader, distance) => self.slots.find(leader).and(check_range(
                "the distance to follow at",
                distance,
                0.0,
                1000.0,
            )),
            Goal::Route(route) if (route.0 as usize) < self.planner.legs.len() => Ok(()),
            Goal::Route(_) => Err(invalid("the route", "is not of this world")),
        }
    }

    fn level_changed(&mut self) {
        let Some(level) = &mut self.level else { return };
        let mesh = Arc::make_mut(&mut level.0);
        mesh.close(self.barriers.values().filter(|barrier| barrier.1).map(|barrier| &barrier.0));
        self.planner.clear();
        self.crowd.is_current = false;
        for table in &mut self.tables {
            let Drive::Steered(steering, _) = &mut table.drive else { continue };
            for row in 0..table.handles.len() {
                let ([x, height, z], surface) =
                    (table.bodies.get(row).position, steering.get(row).surface);
                let point = Vec2::new(x, z);
                if mesh.is_open(surface) && mesh.clamp(surface, point) == point {
                    continue;
                }
                let mut reaches = (0..24).map(|doublings| 0.005 * (1 << doublings) as f32);
                // A room that a barrier fills has no way out, and then any ground will do.
                if let Some(edge) = mesh
                    .way_out(point, height)
                    .or_else(|| reaches.find_map(|reach| mesh.locate(point, Some(height), reach)))
                {
                    let inward = (mesh.middle(edge.triangle) - edge.point)
                        .clamp_length_max(if edge.point == point { 0.0 } else { 0.02 });
                    let place = Place { point: edge.point + inward, ..edge };
                    steering.edit(row, |steering| {
                        table
                            .bodies
                            .edit(row, |body| stand(mesh, place, steering, &mut body.position))
                    });
                }
            }
        }
    }

    /// Reads bodies, goals and fields. Writes aims and arrivals, and extends the fields that are waited for.
    pub(super) fn find_ways(&mut self, workers: &Workers, dt: f32) {
        let mesh = mesh_of(&self.level);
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
            let world = Surroundings { mesh, planner: &self.planner, tick: self.tick, find: &find };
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
                            self.planner.request(key, place, &mut journey.ticket)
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
    pub(super) fn avoid(&mut self, workers: &Workers, dt: f32) {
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
    pub(super) fn travel(&mut self, workers: &Workers, dt: f32) {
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
                let leans = crate::character::data(&table.character).settings.matching.tilt;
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
