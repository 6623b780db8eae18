//! The passes that move steered characters.

use teem_navigation::avoid::Walls;
use teem_navigation::level::{Level, Mesh, Place};
use teem_navigation::motion::{self, Steering, detour};
use teem_navigation::{Terrain, avoid};
use teem_table::workers::Workers;
use teem_table::{Handle, Reader, Turns};

use super::hulls::{Bypass, turn_hulls};
use super::{MovementState, Neighbourhood};
use crate::Event;
use crate::crowd::Crowd;
use crate::event::Events;
use crate::movement::SteeredColumns;
use crate::table::{Drive, Table};

pub(crate) fn mesh_of(level: &Option<Level>) -> Option<&Mesh> {
    level.as_ref().map(|level| &*level.0)
}

/// Puts a steered character on its place.
pub(crate) fn stand(mesh: &Mesh, place: Place, steering: &mut Steering, position: &mut [f32; 3]) {
    *position = mesh.position(place);
    steering.surface = place.triangle;
    steering.footing = mesh.triangles[place.triangle as usize].speed;
}

/// The news that a character has come onto one of the `terrains`, or with `None` has stopped.
fn trail_event(character: Handle, terrain: Option<u32>, terrains: &[Terrain]) -> Event {
    let own = terrain.map(|index| &terrains[index as usize]);
    Event::Trail {
        character,
        terrain,
        sound: own.is_some_and(|own| own.sound.is_some()),
        spray: own.is_some_and(|own| own.spray),
        track_marks: own.is_some_and(|own| own.track_marks),
    }
}

/// What moving steered characters borrows.
pub(crate) struct Moving<'a> {
    pub movement: &'a mut MovementState,
    pub crowd: &'a mut Crowd,
    pub neighbourhood: &'a mut Neighbourhood,
    pub events: &'a mut Events,
}

impl Moving<'_> {
    /// Reads bodies and aims. Writes what everyone wants, and the index of where they are.
    /// It has everyone if a pass of another subsystem `seeks` people.
    pub(crate) fn find_neighbours(
        &mut self,
        workers: &Workers,
        passengers: impl Iterator<Item = Handle>,
        seeks: bool,
        dt: f32,
    ) {
        let is_partial = self.leave_out_idle(seeks);
        self.neighbourhood.intend(workers, &self.crowd.tables, is_partial, dt);
        for Table { bodies, standings, drive, .. } in &mut self.crowd.tables {
            bodies.mark_as_read(Reader::Intent);
            standings.stored.mark_as_read(Reader::Intent);
            if let Drive::Steered(columns) = drive {
                columns.steering.mark_as_read(Reader::Intent);
            }
        }
        self.movement.controls.brace(self.crowd, self.neighbourhood);
        for location in passengers.filter_map(|handle| self.crowd.slots.find(handle).ok()) {
            self.neighbourhood.lift(location);
        }
        self.neighbourhood.sort(workers, self.movement.settings.range);
    }

    /// Reads the index. Turns the aims of those who are slowed towards the quickest lines.
    pub(crate) fn take_detours(&mut self, workers: &Workers) {
        let Some(mesh) = mesh_of(&self.movement.level) else { return };
        let has_hindered = |table: &mut Table| match &mut table.drive {
            Drive::Steered(columns) => columns.hindered.iter_mut().any(|list| !list.is_empty()),
            _ => false,
        };
        if !self.crowd.tables.iter_mut().any(has_hindered) {
            return;
        }
        let controls = &self.movement.controls;
        let Neighbourhood { index, agents, intents, .. } = &mut *self.neighbourhood;
        let mut first = 0;
        for table in &mut self.crowd.tables {
            let rows = table.rows();
            if let Drive::Steered(SteeredColumns { steering, hindered, .. }) = &mut table.drive {
                // A bypass is not one of the lines that a walker weighs, so to step aside would only undo its progress.
                for list in hindered.iter_mut() {
                    list.retain(|own| {
                        let bypass = controls.bypass(table.handles[own.row as usize]);
                        bypass.and_then(Bypass::next_corner).is_none()
                    });
                }
                let keep_right = self.movement.settings.keep_right;
                detour::update(
                    workers,
                    mesh,
                    (index, agents, intents),
                    keep_right,
                    (steering, first),
                    hindered,
                );
            }
            first += rows.next_multiple_of(teem_simd::LANES);
        }
    }

    /// Reads the index. Writes everyone's velocity for this step.
    pub(crate) fn avoid(&mut self, workers: &Workers, dt: f32) {
        let MovementState { level, leavers, settings, controls, planner, .. } = &mut *self.movement;
        let mesh = mesh_of(level);
        self.neighbourhood.find_limits(mesh, &self.crowd.tables);
        if dt == 0.0 {
            return;
        }
        controls.steer_round_hulls(
            workers,
            self.crowd,
            self.neighbourhood,
            mesh,
            settings.response + dt,
            dt,
        );
        controls.leave_dead_ends(self.crowd, planner, &self.neighbourhood.bypassing.dead_ends);
        controls.push(self.crowd, self.neighbourhood);
        let Neighbourhood { index, agents, intents, barred, stirring, schedule, detail, .. } =
            &mut *self.neighbourhood;
        avoid::follow_leavers(leavers, (index, intents), mesh, settings, dt);
        let walls = mesh.map(|mesh| Walls { mesh, barred });
        schedule.plan(workers, index, (agents, stirring), detail);
        let crowd = avoid::kernel::Crowd { agents, intents, stirring };
        avoid::kernel::update(workers, (index, schedule), walls, settings, dt, crowd);
        controls.overrule(self.crowd, self.neighbourhood);
        controls.keep_out_of_hulls(
            self.crowd,
            self.neighbourhood,
            mesh,
            settings.response + dt,
            dt,
        );
    }

    /// Writes what the game has imposed, over what steering has done.
    pub(crate) fn impose(&mut self, dt: f32) {
        let MovementState { level, controls, .. } = &mut *self.movement;
        controls.impose(self.crowd, self.neighbourhood, mesh_of(level), dt);
    }

    /// Reads those velocities. Writes the bodies of steered characters.
    pub(crate) fn travel(&mut self, workers: &Workers, dt: f32) {
        self.settle();
        if dt == 0.0 {
            return;
        }
        let mut first = 0;
        for table in &mut self.crowd.tables {
            let start = first;
            first += table.rows().next_multiple_of(teem_simd::LANES);
            let Drive::Steered(SteeredColumns { steering, trails, .. }) = &mut table.drive else {
                continue;
            };
            let outcomes = motion::kernel::Outcomes {
                agents: &mut self.neighbourhood.agents[start..],
                intents: &self.neighbourhood.intents[start..],
                stirring: self.neighbourhood.stirring.blocks_from(start),
                turns: Turns(&table.turns),
                standings: &table.standings.stored,
                has_ground: self.movement.level.is_some(),
            };
            motion::kernel::integrate(workers, steering, &mut table.bodies, outcomes, dt);
            if let Some(mesh) = mesh_of(&self.movement.level) {
                motion::ground::update(
                    workers,
                    Walls { mesh, barred: self.neighbourhood.barred.get(start..).unwrap_or(&[]) },
                    &self.movement.settings,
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
                motion::ground::tread(
                    workers,
                    cover,
                    (steering, &mut table.bodies),
                    leans,
                    dt,
                    trails,
                );
                for (row, trail) in trails.drain() {
                    self.events.reported.push(trail_event(
                        table.handles[row as usize],
                        trail.checked_sub(1),
                        &cover.terrains,
                    ));
                }
            }
        }
        turn_hulls(self.crowd, self.neighbourhood);
        self.neighbourhood.stirring.settle();
    }
}
