//! Carries characters along links.

use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_navigation::level::{Escape, Mesh, NONE};
use teem_navigation::motion::{Steering, aim};
use teem_simd::maths::atan2;
use teem_table::Handle;

use super::{MovementState, SteeredColumns, mesh_of, stand};
use crate::animation::{AnimationState, Player};
use crate::crowd::Crowd;
use crate::event::Events;
use crate::table::{Drive, Table};
use crate::{Event, Queuing};

/// Seconds for which people go on at one end while others wait at the far one.
const TURN: f32 = 8.0;
/// Seconds after such a turn for which the link is kept for them. Whoever came off it last has pushed them aside.
const HANDOVER: f32 = 1.5;

/// One character's way along a link.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LinkRide {
    character: Handle,
    /// The end that it went on at.
    end: u32,
    start: Vec3,
    /// How much of the way it has gone, from 0 to 1.
    share: f32,
    /// Seconds since the link was last empty.
    turn: f32,
    /// Whether anyone waits at the far end.
    is_awaited: bool,
    /// Once it has come off at the end of a turn, the seconds for which its end stays shut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    handover: Option<f32>,
}

impl LinkRide {
    /// The news of its end, unless that has been told or its character has gone.
    pub fn left(&self, crowd: &Crowd) -> Option<Event> {
        let is_news = self.handover.is_none() && crowd.slots.find(self.character).is_ok();
        is_news.then_some(Event::LinkLeft { character: self.character, link: self.end / 2 })
    }

    fn ends_turn(&self) -> bool {
        self.is_awaited && self.turn > TURN
    }

    /// Whether a snapshot could have held it.
    pub fn is_plausible(&self, mesh: Option<&Mesh>) -> bool {
        mesh.is_some_and(|mesh| (self.end as usize) < mesh.links.ends())
            && self.start.abs().cmple(Vec3::splat(teem_table::limits::EXTENT)).all()
            && (0.0..=1.0).contains(&self.share)
            && self.handover.is_none_or(|seconds| seconds <= HANDOVER)
    }
}

impl Table {
    /// The end at which a row went on to the link that it is on.
    pub fn link_of(&self, row: usize) -> Option<u32> {
        self.journey_of(row).map(|journey| journey.link).filter(|&end| end != NONE)
    }

    /// Lets go of a row that is on a link, wherever it is.
    pub fn leave_link(&mut self, row: usize) {
        if self.link_of(row).is_some()
            && let Drive::Steered(SteeredColumns { steering, journeys, .. }) = &mut self.drive
        {
            journeys.edit(row, |journey| journey.link = NONE);
            steering.edit(row, |steering| steering.delay = 0.0);
        }
    }

    /// The number of its action for the link that has this end.
    fn action_on(&self, mesh: &Mesh, end: u32) -> Option<u32> {
        self.action_named(mesh.links.of(end).action_name()?)
    }
}

/// What carrying characters along links borrows.
pub(crate) struct Riding<'a> {
    pub movement: &'a mut MovementState,
    pub crowd: &'a mut Crowd,
    pub animation: &'a mut AnimationState,
    pub events: &'a mut Events,
}

impl Riding<'_> {
    /// Reads who is at a link. Writes the bodies of those who are on one.
    pub fn ride(&mut self, dt: f32) {
        let MovementState { level, rides, boarding, taken, escape, .. } = &mut *self.movement;
        let Some(mesh) = mesh_of(level) else { return };
        if rides.is_empty() && boarding.is_empty() {
            return;
        }
        boarding.sort_unstable_by_key(|&(character, end)| (end, character));
        taken.clear();
        taken.resize(mesh.links.ends(), false);
        rides.retain_mut(|ride| {
            if let Some(seconds) = &mut ride.handover {
                *seconds -= dt;
                taken[ride.end as usize] = true;
                return *seconds > 0.0;
            }
            let Ok(location) = self.crowd.slots.find(ride.character) else { return false };
            let (table, row) = self.crowd.at_mut(location);
            if table.link_of(row) == Some(ride.end) && carry(mesh, table, row, ride, dt, escape) {
                let link = mesh.links.of(ride.end);
                let is_close =
                    ride.share * link.seconds() < link.headway(table.bodies.get(row).radius);
                ride.turn += dt;
                ride.is_awaited |=
                    boarding.binary_search_by_key(&(ride.end ^ 1), |own| own.1).is_ok();
                taken[ride.end as usize] |= is_close || ride.ends_turn();
                taken[ride.end as usize ^ 1] = true;
                return true;
            }
            if let Some(action) = table.action_on(mesh, ride.end) {
                Player::new(self.crowd, self.animation, self.events, location).stop_endless(action);
            }
            self.events.reported.extend(ride.left(self.crowd));
            let ends_turn = ride.ends_turn();
            ride.handover = ends_turn.then_some(HANDOVER);
            taken[ride.end as usize] |= ends_turn;
            ends_turn
        });
        for (character, end) in boarding.drain(..) {
            let Ok(location) = self.crowd.slots.find(character) else { continue };
            let is_open = mesh.is_open(mesh.links.place(end ^ 1).triangle);
            if taken[end as usize] || !is_open {
                continue;
            }
            taken[end as usize] = true;
            taken[end as usize ^ 1] = true;
            let (table, row) = self.crowd.at_mut(location);
            let turn = rides.iter().rfind(|ride| ride.end == end).map_or(0.0, |ride| ride.turn);
            let start = table.bodies.get(row).position.into();
            rides.push(LinkRide {
                character,
                end,
                start,
                share: 0.0,
                turn,
                is_awaited: false,
                handover: None,
            });
            if let Drive::Steered(SteeredColumns { steering, journeys, .. }) = &mut table.drive {
                journeys.edit(row, |journey| {
                    journey.link = end;
                    journey.lag = 0.0;
                    journey.drop_way();
                });
                steering.edit(row, |steering| steering.delay = Steering::HOLD);
            }
            if let Some(action) = table.action_on(mesh, end) {
                // A queue that is full has enough to show.
                _ = Player::new(self.crowd, self.animation, self.events, location)
                    .enqueue(action, &Queuing::default());
            }
            self.events.reported.push(Event::LinkEntered {
                character,
                link: end / 2,
                is_reversed: end % 2 == 1,
            });
        }
    }
}

/// Moves a rider on for `dt` seconds. Returns whether it is still on its link.
fn carry(
    mesh: &Mesh,
    table: &mut Table,
    row: usize,
    ride: &mut LinkRide,
    dt: f32,
    escape: &mut Escape,
) -> bool {
    let links = &mesh.links;
    let before = links.along(ride.end, ride.start, ride.share);
    ride.share = (ride.share + dt / links.of(ride.end).seconds()).min(1.0);
    let position = links.along(ride.end, ride.start, ride.share);
    let [entry, exit] = [ride.end, ride.end ^ 1].map(|end| links.place(end));
    let ahead = exit.point - ride.start.xz();
    let mut body = table.bodies.get(row);
    body.position = position.into();
    body.heading = atan2(ahead.x, ahead.y);
    if dt > 0.0 {
        body.velocity = ((position - before) / dt).into();
    }
    table.edit_steering(row, |steering| {
        steering.delay = Steering::HOLD;
        steering.surface = entry.triangle;
        steering.course = [body.velocity[0], body.velocity[2]];
        if steering.aim_kind == aim::POINT {
            steering.aim_kind = aim::NOTHING;
        }
    });
    let has_landed = ride.share == 1.0;
    if has_landed {
        // A door may have closed there since it went on.
        let place = if mesh.is_open(exit.triangle) {
            exit
        } else {
            mesh.walkable().way_out(exit.point, position.y, escape).unwrap_or(entry)
        };
        table.edit_steering(row, |steering| stand(mesh, place, steering, &mut body.position));
        body.velocity[1] = 0.0;
        table.look_for_way_again(row);
        table.leave_link(row);
    }
    table.bodies.set(row, body);
    !has_landed
}
