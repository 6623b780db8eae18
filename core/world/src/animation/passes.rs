//! The passes that decide what everyone plays, and where their trackers aim.

use glam::{Vec2, Vec3};
use teem_animation::action::kernel::Movers;
use teem_animation::action::{self, Report, flag, turned};
use teem_animation::{Ticket, character, control, queue, tracker};
use teem_navigation::level::{BODY_HEIGHT, Mesh, Place};
use teem_simd::maths::wrap_angle;
use teem_table::workers::Workers;
use teem_table::{Handle, Reader, Turns, limits};

use crate::Event;
use crate::crowd::Crowd;
use crate::event::{Events, FlatEvent};
use crate::movement::{MovementState, Neighbourhood, SteeredColumns, mesh_of, row_of, stand};
use crate::table::{Drive, Table};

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
        let mut reports = std::mem::take(&mut self.animation.reports);
        for (row, report) in reports.drain() {
            if let Report::Moved(motion, is_queued) = report {
                self.apply_root_motion(mesh, row as usize, motion, is_queued);
            }
            events.extend(event_of(self.handles[row as usize], report));
        }
        self.animation.reports = reports;
    }

    /// Moves a model by its root motion. A steered character goes with it, and keeps a queued action's turn.
    fn apply_root_motion(
        &mut self,
        mesh: Option<&Mesh>,
        row: usize,
        [x, z, turn]: [f32; 3],
        is_queued: bool,
    ) {
        let mut body = self.bodies.get(row);
        let yaw = self.animation.matchers.get(row).yaw;
        self.animation.matchers.edit(row, |matcher| matcher.yaw = wrap_angle(yaw + turn));
        let shift = Vec2::from(turned([x, z], yaw)) * body.scale;
        let moved = |[x, _, z]: [f32; 3]| {
            (Vec2::new(x, z) + shift)
                .clamp(Vec2::splat(-limits::EXTENT), Vec2::splat(limits::EXTENT))
        };
        // A link carries whoever is on it.
        if self.link_of(row).is_some() {
            return;
        }
        match (&mut self.animation.manners, &mut self.drive) {
            (Some(manners), _) if manners.get(row).flags & flag::DECOUPLED != 0 => {
                manners.edit(row, |manner| {
                    [manner.place[0], manner.place[2]] = moved(manner.place).into()
                });
            }
            (_, Drive::Steered(SteeredColumns { steering, .. })) => {
                let from = Vec2::new(body.position[0], body.position[2]);
                let to = moved(body.position);
                body.position = [to.x, body.position[1], to.y];
                if let Some(mesh) = mesh {
                    steering.edit(row, |steering| {
                        let ground =
                            mesh.walkable_for(self.standings.get(row).groups, steering.surface);
                        let place =
                            ground.advance(Place { triangle: steering.surface, point: from }, to);
                        stand(mesh, place, steering, &mut body.position);
                    });
                }
                if is_queued {
                    body.heading = wrap_angle(body.heading + turn);
                }
                self.bodies.set(row, body);
            }
            (_, Drive::Fed(_)) => {}
        }
    }
}

/// What the passes that animate borrow.
pub(crate) struct Animating<'a> {
    pub crowd: &'a mut Crowd,
    pub neighbourhood: &'a mut Neighbourhood,
    pub events: &'a mut Events,
    pub movement: &'a MovementState,
}

impl Animating<'_> {
    /// Reads bodies, capabilities and the queue. Writes actions, their phases and weights, and the models' yaw.
    pub(crate) fn match_actions(&mut self, workers: &Workers, dt: f32) {
        for table in &mut self.crowd.tables {
            let list = &character::data(&table.character).actions;
            let columns = &mut table.animation;
            if let Some(manners) = &mut columns.manners {
                queue::kernel::block_tracks(workers, &columns.queue, manners, dt);
            }
            action::kernel::update(
                workers,
                list,
                (&mut columns.matchers, columns.manners.as_mut()),
                Movers { bodies: &table.bodies, turns: Turns(&table.turns) },
                dt,
                &mut columns.reports,
            );
            table.bodies.mark_as_read(Reader::Matcher);
            table.take_reports(mesh_of(&self.movement.level), &mut self.events.reported);
        }
    }

    /// Writes queued actions and playheads, and whatever their root motion moves.
    pub(crate) fn advance_queues(&mut self, workers: &Workers, dt: f32) {
        let first = self.events.reported.len();
        for table in &mut self.crowd.tables {
            let list = &character::data(&table.character).actions;
            let columns = &mut table.animation;
            if let Some(manners) = &columns.manners {
                queue::kernel::update(
                    workers,
                    list,
                    &mut columns.queue,
                    manners,
                    dt,
                    &mut columns.reports,
                );
            }
            table.take_reports(mesh_of(&self.movement.level), &mut self.events.reported);
        }
        // The most overdue first. No two have the same key, so the order is sure.
        self.events.reported[first..].sort_unstable_by_key(|event| {
            let FlatEvent { kind, character, numbers, seconds: lateness } = event.flat();
            (std::cmp::Reverse(lateness.abs().to_bits()), character, kind.0, numbers)
        });
        for Table { animation: columns, handles, .. } in &mut self.crowd.tables {
            control::kernel::update(workers, &mut columns.controls, dt, &mut columns.ended);
            let ended = |(row, animation): (u32, u32)| Event::ClipEnded {
                character: handles[row as usize],
                animation: animation - 1,
            };
            self.events.reported.extend(columns.ended.drain().map(ended));
        }
        if self.crowd.tables.iter().any(|table| table.animation.has_loose) {
            self.neighbourhood.build(
                workers,
                &self.crowd.tables,
                self.movement.settings.range,
                0.0,
            );
            self.jostle();
        }
    }

    /// Works out how far loose models are drawn from their characters.
    fn jostle(&mut self) {
        let flags = |table: &Table, row: usize| {
            table.animation.manners.as_ref().map_or(0, |manners| manners.get(row).flags)
        };
        for index in 0..self.crowd.tables.len() {
            if !self.crowd.tables[index].animation.has_loose {
                continue;
            }
            for row in 0..self.crowd.tables[index].rows() {
                let table = &self.crowd.tables[index];
                let mut nudge = Vec2::ZERO;
                if flags(table, row) & flag::LOOSE == 0 {
                    continue;
                }
                let here = Vec3::from(table.bodies.get(row).position);
                self.neighbourhood.index.within(here, ELBOW_ROOM + BODY_HEIGHT, |number, _| {
                    let Some((other, at)) = row_of(&self.crowd.tables, number) else { return };
                    let away = here - Vec3::from(other.bodies.get(at).position);
                    let flags = flags(other, at);
                    if flags & flag::COLLIDES != 0 && away.y.abs() < BODY_HEIGHT {
                        let away = Vec2::new(away.x, away.z);
                        let share = if flags & flag::LOOSE == 0 { 1.0 } else { 0.5 };
                        nudge += away.normalize_or_zero()
                            * ((ELBOW_ROOM - away.length()).max(0.0) * share);
                    }
                });
                if let Some(manners) = &mut self.crowd.tables[index].animation.manners {
                    manners.edit(row, |manner| manner.nudge = nudge.into());
                }
            }
        }
    }

    /// Reads bodies and the models' yaw. Writes aims.
    pub(crate) fn aim_trackers(&mut self, workers: &Workers, dt: f32) {
        for index in 0..self.crowd.tables.len() {
            // Targets may be in any table, this one too.
            let columns = &mut self.crowd.tables[index].animation;
            let mut aims = std::mem::take(&mut columns.aims);
            let mut reached = std::mem::take(&mut columns.reached);
            let table = &self.crowd.tables[index];
            let find = |handle| self.crowd.body_of(handle);
            let trackers = &character::data(&table.character).trackers;
            tracker::kernel::update(
                workers,
                trackers,
                &mut aims,
                (&table.bodies, &table.animation.matchers, table.animation.manners.as_ref()),
                find,
                dt,
                &mut reached,
            );
            let event = |(row, tracker, limit)| Event::TrackerLimit {
                character: table.handles[row as usize],
                tracker,
                limit,
            };
            self.events.reported.extend(reached.drain().map(event));
            self.crowd.tables[index].animation.aims = aims;
            self.crowd.tables[index].animation.reached = reached;
        }
    }
}
