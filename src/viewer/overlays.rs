//! Lines over the picture: skeletons, routes, velocities and the walkable area.

use egui::{Color32, Painter, Pos2};
use glam::Vec3;

use super::Session;
use crate::{Camera, Handle, Level, PathSettings, Status};

/// The most characters and triangles that lines are drawn for, the nearest first.
const MOST_CHARACTERS: usize = 400;
const MOST_TRIANGLES: usize = 20_000;
/// Metres ahead of the eye at which lines start.
const NEAR: f32 = 0.2;
/// Ticks from one search for the selected character's way to the next, as a search can be long.
const SEARCH_INTERVAL: u64 = 10;

#[derive(Default)]
pub(super) struct Overlays {
    pub skeletons: bool,
    pub routes: bool,
    pub velocities: bool,
    pub walkable: bool,
    pub detail: bool,
    pub no_shadows: bool,
    way: Option<Way>,
}

/// The selected character's.
struct Way {
    character: Handle,
    /// The search interval that it was found in.
    interval: u64,
    points: Vec<[f32; 3]>,
}

struct Pen<'a> {
    painter: &'a Painter,
    camera: Camera,
    size: [u32; 2],
}

impl Pen<'_> {
    fn place(&self, point: Vec3) -> Option<Pos2> {
        Some(Pos2::from(self.camera.project(point, self.size)?) / self.painter.pixels_per_point())
    }

    /// It is cut where it passes behind the eye.
    fn line(&self, ends: [impl Into<Vec3>; 2], width: f32, colour: Color32) {
        let [from, to] = ends.map(Into::into);
        let eye = Vec3::from(self.camera.eye);
        let ahead = (Vec3::from(self.camera.target) - eye).normalize();
        let [from_depth, to_depth] = [from, to].map(|end| (end - eye).dot(ahead) - NEAR);
        let cut = from.lerp(to, from_depth / (from_depth - to_depth));
        let from = if from_depth < 0.0 { cut } else { from };
        let to = if to_depth < 0.0 { cut } else { to };
        if from_depth.max(to_depth) > 0.0
            && let Some(from) = self.place(from)
            && let Some(to) = self.place(to)
        {
            self.painter.line_segment([from, to], (width, colour));
        }
    }

    fn path(&self, points: &[[f32; 3]], width: f32, colour: Color32) {
        for pair in points.windows(2) {
            self.line([pair[0], pair[1]], width, colour);
        }
    }

    /// Keeps the `most` that are nearest to the eye.
    fn nearest<T>(
        &self,
        all: impl Iterator<Item = T>,
        most: usize,
        place: impl Fn(&T) -> [f32; 3],
    ) -> Vec<T> {
        let mut all = Vec::from_iter(all);
        let gap = |one: &T| Vec3::from(place(one)).distance_squared(self.camera.eye.into());
        if all.len() > most {
            all.select_nth_unstable_by(most, |a, b| gap(a).total_cmp(&gap(b)));
            all.truncate(most);
        }
        all
    }

    fn walkable(&self, level: &Level) {
        for corners in self.nearest(level.triangles(), MOST_TRIANGLES, |corners| corners[0]) {
            self.path(
                &[corners[0], corners[1], corners[2], corners[0]],
                0.6,
                Color32::from_rgba_unmultiplied(0, 220, 255, 110),
            );
        }
        for ends in self.nearest(level.walls(), MOST_TRIANGLES, |ends| ends[0]) {
            self.line(ends, 1.5, Color32::RED);
        }
    }

    /// A cross on the ground.
    fn slot(&self, position: [f32; 3], colour: Color32) {
        for arm in [Vec3::X, Vec3::Z] {
            self.line([-0.15, 0.15].map(|metres| Vec3::from(position) + arm * metres), 1.5, colour);
        }
    }

    fn skeletons(&self, session: &Session) {
        let members = session.poses.batches().flat_map(|batch| {
            let joints = batch.joints().chunks(batch.character().joint_count());
            batch
                .instances()
                .iter()
                .zip(joints)
                .map(move |(instance, joints)| (instance, joints, batch.character()))
        });
        for (instance, matrices, character) in
            self.nearest(members, MOST_CHARACTERS, |member| member.0.position)
        {
            let joints = character.skeleton().zip(matrices);
            let places: Vec<_> = joints
                .map(|(joint, matrix)| {
                    instance.transform_point(matrix.transform_point(joint.bind_position))
                })
                .collect();
            for (joint, place) in character.skeleton().zip(&places) {
                if let Some(parent) = joint.parent {
                    self.line([places[parent], *place], 1.5, Color32::WHITE);
                }
            }
        }
    }
}

/// From a character to the point that it has in sight, and on to its destination. With `searches`, that is by the way.
fn way_of(session: &Session, status: &Status, searches: bool) -> Vec<[f32; 3]> {
    let world = session.world();
    let mut way = vec![status.position];
    let Ok(Some(intent)) = world.intent(status.handle) else { return way };
    let ground = |[x, z]: [f32; 2]| {
        world.level().and_then(|level| level.ground([x, z], Some(status.position[1]))).unwrap_or([
            x,
            status.position[1],
            z,
        ])
    };
    way.extend(intent.waypoint.map(ground));
    let mut settings = PathSettings::default();
    settings.radius = status.radius;
    match (intent.destination.map(ground), world.level()) {
        (Some(end), Some(level)) if searches => way.extend(
            level.path(way[way.len() - 1], end, &settings).into_iter().flat_map(|path| path.points),
        ),
        (end, None) => way.extend(end),
        _ => {}
    }
    way
}

/// Searches for the selected character's way, unless that has been done lately.
fn update_way(session: &mut Session) {
    let Some(status) = session.selected_status() else { return };
    let character = status.handle;
    let interval = session.world().tick() / SEARCH_INTERVAL;
    let known = session.overlays.way.as_ref();
    if known.is_some_and(|way| way.character == character && way.interval == interval) {
        return;
    }
    let points = way_of(session, &status, true);
    session.overlays.way = Some(Way { character, interval, points });
}

pub(super) fn draw(painter: &Painter, session: &mut Session) {
    update_way(session);
    let pen = Pen { painter, camera: session.camera(), size: session.size };
    let world = session.world();
    let overlays = &session.overlays;
    if overlays.walkable
        && let Some(level) = world.level()
    {
        pen.walkable(level);
    }
    if overlays.skeletons {
        pen.skeletons(session);
    }
    if overlays.routes || overlays.velocities {
        for (handle, instance, _) in
            pen.nearest(session.posed(), MOST_CHARACTERS, |member| member.1.position)
        {
            let Ok(status) = world.status(handle) else { continue };
            let feet = Vec3::from(instance.position);
            if overlays.routes {
                pen.path(&way_of(session, &status, false), 1.0, Color32::from_rgb(255, 190, 40));
            }
            if overlays.velocities {
                pen.line([feet, feet + Vec3::from(status.velocity)], 2.0, Color32::GREEN);
            }
        }
    }
    let slots = session
        .selected_formation()
        .into_iter()
        .flat_map(|own| world.formation_slots(own))
        .flatten();
    for (_, position) in pen.nearest(slots, MOST_CHARACTERS, |slot| slot.1) {
        pen.slot(position, Color32::LIGHT_BLUE);
    }
    if let Some(status) = session.selected_status() {
        if let Ok(Some(slot)) = world.slot(status.handle) {
            pen.slot(slot.position, Color32::YELLOW);
        }
        let feet = world
            .placement_between(status.handle, session.share())
            .map_or(status.position, |placement| placement.position);
        let around = |step: u8| {
            (Vec3::from(feet)
                + glam::Quat::from_rotation_y(f32::from(step) * std::f32::consts::TAU / 24.0)
                    * Vec3::X
                    * (status.radius + 0.1))
                .into()
        };
        pen.path(&(0..=24).map(around).collect::<Vec<_>>(), 2.0, Color32::YELLOW);
        let way = overlays.way.iter().flat_map(|way| way.points.iter().skip(1).copied());
        pen.path(&[feet].into_iter().chain(way).collect::<Vec<_>>(), 2.0, Color32::YELLOW);
    }
}
