//! Where those who stop at a goal come to rest.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_navigation::avoid::Leaver;
use teem_navigation::level::{Girth, Mesh};
use teem_navigation::motion::journey::{Journey, mode};
use teem_simd::maths::sin_cos;
use teem_table::Location;
use teem_table::random::Random;

use super::neighbours::row_of;
use super::passes::mesh_of;
use super::{MovementState, Moving};
use crate::Event;
use crate::event::Events;
use crate::movement::SteeredColumns;
use crate::table::{Drive, Table};

/// Metres between bodies that count as touching, and within which someone is on another's heels.
const TOUCHING: f32 = 0.3;
const FOLLOWING: f32 = 2.5;
/// Tries for a free spot: first ever further off, and then all over the goal.
const NEAR_PROBES: u8 = 16;
const PROBES: u8 = 64;
/// Radii round a spot that must be free: at first with room for others to walk between, and then without.
const ROOMY: f32 = 4.0;
const TIGHT: f32 = 2.6;
/// Radii within which a spot is not worth moving to.
const LEAST_MOVE: f32 = 6.0;
/// Seconds of being held up after which one stops outside a goal that still has room.
const RESIGNATION: f32 = 90.0;

impl Moving<'_> {
    /// Settles those who have entered their goals, and those who are held up outside goals that are full.
    pub(crate) fn settle(&mut self) {
        for index in 0..self.movement.settling.len() {
            let (location, is_inside) = self.movement.settling[index];
            let (table, row) = self.crowd.at(location);
            let Some(journey) = table.journey_of(row) else { continue };
            let (gap, wanted) =
                if is_inside { (FOLLOWING, mode::STOP) } else { (TOUCHING, mode::SETTLED) };
            // The last steps of a flight are near enough to a floor to count as it, but are no place to stay.
            let is_on_stairs =
                |mesh: &Mesh| is_inside && mesh.stairs(table.place_of(row)).is_some();
            let has_company = mesh_of(&self.movement.level).is_some_and(is_on_stairs)
                || self.has_company(location, &journey, gap, wanted);
            let spot =
                if has_company { self.free_spot(location, &journey, is_inside) } else { None };
            let table = &mut self.crowd.tables[location.table as usize];
            match (spot, &mut table.drive) {
                (Some(spot), Drive::Steered(SteeredColumns { steering, journeys, .. }))
                    if is_inside =>
                {
                    journeys.edit(row, |journey| {
                        steering.edit(row, |steering| journey.park(steering, spot))
                    });
                }
                _ if is_inside || has_company && (spot.is_none() || journey.held > RESIGNATION) => {
                    self.movement.arrive(table, row, self.events)
                }
                _ => {}
            }
        }
        self.movement.settling.clear();
    }

    /// Whether someone within `gap` of it has the same goal, and is in this mode.
    fn has_company(&self, location: Location, journey: &Journey, gap: f32, wanted: u32) -> bool {
        let (table, row) = self.crowd.at(location);
        let mut found = false;
        let body = table.bodies.get(row);
        let from = table.place_of(row);
        self.neighbourhood.index.within(
            Vec3::from(body.position),
            2.0 * body.radius + gap,
            |number, distance| {
                let is_other = distance > 0.0;
                if found || !is_other {
                    return;
                }
                let Some((table, row)) = row_of(&self.crowd.tables, number) else { return };
                // Those behind may still be round a corner, but nobody is held up through a wall.
                let is_in_sight = |mesh: &Mesh| {
                    wanted == mode::STOP
                        || mesh
                            .walkable()
                            .sweep(from, table.place_of(row).point, Girth::POINT, 64)
                            .clear
                };
                found = table.journey_of(row).is_some_and(|other| {
                    other.mode == wanted && other.goal_area() == journey.goal_area()
                }) && mesh_of(&self.movement.level).is_none_or(is_in_sight);
            },
        );
        found
    }

    /// A point of its goal that has nobody near. One who is inside must be able to walk straight to it. Near ones are tried first.
    fn free_spot(&self, location: Location, journey: &Journey, is_inside: bool) -> Option<Vec2> {
        let (table, row) = self.crowd.at(location);
        let area = journey.goal_area();
        let body = table.bodies.get(row);
        let from = table.place_of(row);
        let region = journey.goal_region(&self.movement.planner, from.point);
        let steering = table.steering()?;
        let mut random = Random(steering.get(row).random);
        let inset = ((area.max - area.min) / 2.0).min(Vec2::splat(2.0 * body.radius));
        (0..PROBES).find_map(|probe| {
            let (x, z) = sin_cos(random.between(-PI, PI));
            let reach = body.radius * (10.0 + f32::from(probe) * 2.0);
            let anywhere =
                area.min + (area.max - area.min) * Vec2::new(random.unit(), random.unit());
            let wanted =
                if probe < NEAR_PROBES { from.point + Vec2::new(x, z) * reach } else { anywhere };
            let wanted = wanted.max(area.min + inset).min(area.max - inset);
            let spot = match mesh_of(&self.movement.level) {
                Some(mesh) => {
                    let journey = table.steered()?.journeys.get(row);
                    let groups = table.standings.get(row).groups;
                    let ground = mesh.without(journey.barred(mesh, groups, from.triangle));
                    let place = if is_inside {
                        ground.reach_towards(from, wanted, body.radius)
                    } else {
                        mesh.locate(wanted, area.floor, 0.0)?
                    };
                    let is_fit = mesh.stairs(place).is_none() && region.is_on_floor(mesh, place);
                    is_fit.then(|| mesh.position(place))?
                }
                None => [wanted.x, body.position[1], wanted.y],
            };
            let point = Vec2::new(spot[0], spot[2]);
            let mut is_free = true;
            let room = body.radius * if probe < PROBES / 2 { ROOMY } else { TIGHT };
            self.neighbourhood.index.within(Vec3::from(spot), room, |_, _| is_free = false);
            (is_free
                && region.distance(point) == 0.0
                && point.distance(from.point) > LEAST_MOVE * body.radius)
                .then_some(point)
        })
    }
}

impl MovementState {
    pub(super) fn arrive(&mut self, table: &mut Table, row: usize, events: &mut Events) {
        let character = table.handles[row];
        let Drive::Steered(SteeredColumns { steering, journeys, .. }) = &mut table.drive else {
            return;
        };
        if journeys.get(row).mode == mode::LEAVE {
            events.pending.push(Event::left(character));
            if self.settings.is_on_foot() && table.standings.get(row).ghost == 0 {
                let body = table.bodies.get(row);
                let velocity = Vec3::from(body.velocity).xz();
                let wanted = Vec2::from(sin_cos(body.heading)) * steering.get(row).free_speed();
                self.leavers.push(Leaver::new(body.position.into(), velocity, wanted, body.radius));
            }
        } else {
            journeys.edit(row, |journey| steering.edit(row, |steering| journey.settle(steering)));
        }
        table.report_arrival(row, &mut events.reported);
    }
}
