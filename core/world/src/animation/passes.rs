//! The passes that decide what everyone plays, and where their trackers aim.

use glam::{Vec2, Vec3};
use teem_animation::action::{self, Report, flag, turned};
use teem_animation::{Ticket, character, control, queue, tracker};
use teem_navigation::level::{BODY_HEIGHT, Mesh, Place};
use teem_simd::maths::wrap_angle;
use teem_table::workers::Workers;
use teem_table::{Handle, limits};

use crate::Event;
use crate::movement::crowd::row_of;
use crate::movement::passes::{mesh_of, stand};
use crate::table::{Drive, Table};
use crate::world::State;

/// Metres that models which collide are drawn apart to.
const ELBOW_ROOM: f32 = 0.6;

/// What users are told of a report, if anything.
pub(crate) fn event_of(character: Handle, report: Report) -> Option<Event> {
    Some(match report {
        Report::Falling(falling) => Event::Falling { character, falling },
        Report::Started(action) => {
            Event::StartedMoving { character, action: action.checked_sub(1) }
        }
        Report::Bored(action) => Event::Bored { character, action: action.checked_sub(1) },
        Report::Matched(action) => {
            Event::ActionChanged { character, action: action.checked_sub(1) }
        }
        Report::Cue { action, ticket, cue, lateness } => Event::Cue {
            character,
            action: action - 1,
            cue,
            ticket: (ticket != 0).then_some(Ticket(ticket)),
            lateness,
        },
        Report::Finished { action, ticket, lateness } => Event::ActionFinished {
            character,
            action: action - 1,
            ticket: Ticket(ticket),
            lateness,
        },
        Report::Moved(..) => return None,
    })
}

impl Table {
    fn take_reports(&mut self, mesh: Option<&Mesh>, events: &mut Vec<Event>) {
        let mut reports = std::mem::take(&mut self.reports);
        for (row, report) in reports.drain() {
            if let Report::Moved(motion, is_queued) = report {
                self.promote(mesh, row as usize, motion, is_queued);
            }
            events.extend(event_of(self.handles[row as usize], report));
        }
        self.reports = reports;
    }

    /// Moves a model by its root motion. A steered character goes with it, and keeps a queued action's turn.
    fn promote(
        &mut self,
        mesh: Option<&Mesh>,
        row: usize,
        [x, z, turn]: [f32; 3],
        is_queued: bool,
    ) {
        let (mut body, yaw) = (self.bodies.get(row), self.matchers.get(row).yaw);
        self.matchers.edit(row, |matcher| matcher.yaw = wrap_angle(yaw + turn));
        let shift = Vec2::from(turned([x, z], yaw)) * body.scale;
        let moved = |[x, _, z]: [f32; 3]| {
            (Vec2::new(x, z) + shift)
                .clamp(Vec2::splat(-limits::EXTENT), Vec2::splat(limits::EXTENT))
        };
        match (&mut self.sides.manners, &mut self.drive) {
            (Some(manners), _) if manners.get(row).flags & flag::DECOUPLED != 0 => {
                manners.edit(row, |manner| {
                    [manner.place[0], manner.place[2]] = moved(manner.place).into()
                });
            }
            (_, Drive::Steered(steering, _)) => {
                let (from, to) =
                    (Vec2::new(body.position[0], body.position[2]), moved(body.position));
                body.position = [to.x, body.position[1], to.y];
                if let Some(mesh) = mesh {
                    steering.edit(row, |steering| {
                        let place =
                            mesh.advance(Place { triangle: steering.surface, point: from }, to);
                        stand(mesh, place, steering, &mut body.position);
                    });
                }
                body.heading =
                    if is_queued { wrap_angle(body.heading + turn) } else { body.heading };
                self.bodies.set(row, body);
            }
            (_, Drive::Fed(_)) => {}
        }
    }
}

impl State {
    /// Reads bodies, capabilities and the queue. Writes actions, their phases and weights, and the models' yaw.
    pub(crate) fn match_actions(&mut self, workers: &Workers, dt: f32) {
        for table in &mut self.tables {
            let (list, sides) = (&character::data(&table.character).actions, &mut table.sides);
            if let Some(manners) = &mut sides.manners {
                queue::kernel::block_tracks(workers, &sides.queue, manners, dt);
            }
            action::kernel::update(
                workers,
                list,
                (&mut table.matchers, sides.manners.as_mut()),
                &table.bodies,
                dt,
                &mut table.reports,
            );
            table.take_reports(mesh_of(&self.level), &mut self.events);
        }
    }

    /// Writes queued actions and playheads, and whatever their root motion moves.
    pub(crate) fn perform(&mut self, workers: &Workers, dt: f32) {
        let first = self.events.len();
        for table in &mut self.tables {
            let (list, sides) = (&character::data(&table.character).actions, &mut table.sides);
            if let Some(manners) = &sides.manners {
                queue::kernel::update(
                    workers,
                    list,
                    &mut sides.queue,
                    manners,
                    dt,
                    &mut table.reports,
                );
            }
            table.take_reports(mesh_of(&self.level), &mut self.events);
        }
        // The most overdue first. No two have the same key, so the order is sure.
        self.events[first..].sort_unstable_by_key(|event| {
            let (tag, character, numbers, lateness) = event.fields();
            (std::cmp::Reverse(lateness.abs().to_bits()), character, tag, numbers)
        });
        for Table { sides, handles, .. } in &mut self.tables {
            control::kernel::update(workers, &mut sides.controls, dt, &mut sides.ended);
            let ended = |(row, animation): (u32, u32)| Event::ClipEnded {
                character: handles[row as usize],
                animation: animation - 1,
            };
            self.events.extend(sides.ended.drain().map(ended));
        }
        if self.tables.iter().any(|table| table.sides.has_loose) {
            self.index_crowd(workers, 0.0);
            self.jostle();
        }
    }

    /// Works out how far loose models are drawn from their characters.
    fn jostle(&mut self) {
        let flags = |table: &Table, row: usize| {
            table.sides.manners.as_ref().map_or(0, |manners| manners.get(row).flags)
        };
        for index in 0..self.tables.len() {
            for row in
                0..if self.tables[index].sides.has_loose { self.tables[index].rows() } else { 0 }
            {
                let (table, mut nudge) = (&self.tables[index], Vec2::ZERO);
                if flags(table, row) & flag::LOOSE == 0 {
                    continue;
                }
                let here = Vec3::from(table.bodies.get(row).position);
                self.crowd.index.within(here, ELBOW_ROOM + BODY_HEIGHT, |number, _| {
                    let Some((other, at)) = row_of(&self.tables, number) else { return };
                    let (away, flags) =
                        (here - Vec3::from(other.bodies.get(at).position), flags(other, at));
                    if flags & flag::COLLIDES != 0 && away.y.abs() < BODY_HEIGHT {
                        let (away, share) = (
                            Vec2::new(away.x, away.z),
                            if flags & flag::LOOSE == 0 { 1.0 } else { 0.5 },
                        );
                        nudge += away.normalize_or_zero()
                            * ((ELBOW_ROOM - away.length()).max(0.0) * share);
                    }
                });
                self.tables[index]
                    .sides
                    .manners
                    .iter_mut()
                    .for_each(|manners| manners.edit(row, |manner| manner.nudge = nudge.into()));
            }
        }
    }

    /// Reads bodies and the models' yaw. Writes aims.
    pub(crate) fn aim_trackers(&mut self, workers: &Workers, dt: f32) {
        for index in 0..self.tables.len() {
            // Targets may be in any table, this one too.
            let sides = &mut self.tables[index].sides;
            let (mut aims, mut reached) =
                (std::mem::take(&mut sides.aims), std::mem::take(&mut sides.reached));
            let (table, tables, slots) = (&self.tables[index], &self.tables, &self.slots);
            let find = |handle| {
                slots
                    .find(handle)
                    .ok()
                    .map(|at| tables[at.table as usize].bodies.get(at.row as usize))
            };
            let trackers = &character::data(&table.character).trackers;
            tracker::kernel::update(
                workers,
                trackers,
                &mut aims,
                (&table.bodies, &table.matchers, table.sides.manners.as_ref()),
                find,
                dt,
                &mut reached,
            );
            let event = |(row, tracker, limit)| Event::TrackerLimit {
                character: table.handles[row as usize],
                tracker,
                limit,
            };
            self.events.extend(reached.drain().map(event));
            (self.tables[index].sides.aims, self.tables[index].sides.reached) = (aims, reached);
        }
    }
}
