//! Seats, and other places of use: each is claimed, walked to, entered with an action, and given up.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_animation::character;
use teem_navigation::motion::Steering;
use teem_navigation::motion::slot::{Slot, flag};
use teem_simd::maths::wrap_angle;
use teem_table::error::{Error, invalid};
use teem_table::placement::check_position;
use teem_table::{Handle, Location};

use super::claim::stage;
use super::sites::remoteness;
use super::{Claim, Grouping, Groups, Holder, want};
use crate::animation::Player;
use crate::movement::mesh_of;
use crate::ranges::check_angle;
use crate::snapshot::plausible::are_moderate;
use crate::{Event, World};

/// Metres from a seat at which its user stops avoiding others, and at which it does if they hold it up.
const NEAR: f32 = 0.3;
const NEAR_IF_HELD_UP: f32 = 0.8;
/// The stall that counts as held up.
const HELD_UP: f32 = 0.5;
/// Seconds for which one is held up before it squeezes through to its seat.
const SQUEEZING_DELAY: f32 = 3.0;
/// Metres from the seat within which it does.
const SQUEEZING_REACH: f32 = 10.0;
/// Metres per second.
const SQUEEZING_SPEED: f32 = 0.8;
/// Seconds in which it means to make up the rest.
const EASING: f32 = 0.35;
/// How near it must be to the seat's position and heading to enter.
const PLACED_METRES: f32 = 0.04;
const PLACED_RADIANS: f32 = 0.05;
/// Seconds after which it enters from wherever it is.
const PLACING_TIME: f32 = 4.0;
/// Metres from its seat at which a user must have been moved off it.
const THROWN: f32 = 1.5;
/// Metres from their leader's seat within which companions take seats too.
const COMPANY: f32 = 3.0;

/// A place for one character to use, such as a chair, a bed or an anvil.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    position: Vec3,
    heading: f32,
    tag: u32,
    /// To enter, to stay and to leave.
    actions: [Option<String>; 3],
}

impl Seat {
    /// Where its user stands to play its actions, in metres, and the way that it faces there, in radians from +Z towards +X.
    pub fn at(position: impl Into<[f32; 3]>, heading: f32) -> Self {
        Self { position: position.into().into(), heading, tag: 0, actions: Default::default() }
    }

    /// What [`Goal::Seat`](crate::Goal::Seat) calls it. Seats that serve the same end share one. Default 0.
    pub fn tag(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    /// The action to get into it with. One who has no action of this name does without, as with the next two.
    pub fn enter(mut self, action: impl Into<String>) -> Self {
        self.actions[0] = Some(action.into());
        self
    }

    /// The action to stay in it with. Unless that is a filler, its last frame is held. With none, that of entering is.
    pub fn stay(mut self, action: impl Into<String>) -> Self {
        self.actions[1] = Some(action.into());
        self
    }

    /// The action to get out of it with.
    pub fn leave(mut self, action: impl Into<String>) -> Self {
        self.actions[2] = Some(action.into());
        self
    }
}

/// A [`Seat`] that a world has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SeatId(pub(crate) u32);

teem_table::id_bits!(SeatId(u32));

#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
enum Phase {
    Coming,
    /// From here on, others walk round it.
    Placing,
    Entering,
    Staying,
    Leaving,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct User {
    handle: Handle,
    phase: Phase,
    /// Seconds that are left of that.
    timer: f32,
    /// The companion that it came with, and that one's seat.
    along: Option<(Handle, u32)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SeatState {
    pub id: u32,
    seat: Seat,
    user: Option<User>,
}

impl SeatState {
    pub fn site(&self) -> (u32, Vec3) {
        (self.seat.tag, self.seat.position)
    }

    pub fn is_plausible(&self) -> bool {
        let timer = self.user.map_or(0.0, |user| user.timer);
        are_moderate(&[&self.seat.position.to_array(), &[self.seat.heading, timer]])
    }
}

impl Groups {
    fn seat_index(&self, id: u32) -> Option<usize> {
        self.seats.binary_search_by_key(&id, |seat| seat.id).ok()
    }

    pub(super) fn seat_slot(&self, id: u32) -> Option<(Holder, usize, Vec3)> {
        Some((Holder::Seat(SeatId(id)), 0, self.seats[self.seat_index(id)?].seat.position))
    }

    /// The nearest free seat of a tag, between two distances.
    fn free_seat(&mut self, tag: u32, from: Vec3, [least, most]: [f32; 2]) -> Option<usize> {
        let is_free = |index: usize| self.seats[index].user.is_none();
        self.scratch.seat_sites.best(tag, from, most, is_free, |index| {
            Some(remoteness(from, self.seats[index].seat.position))
                .filter(|&metres| metres >= least)
        })
    }
}

impl Grouping<'_> {
    /// Claims a seat for one who wants it, and those beside that for its companions.
    pub(super) fn find_seat(&mut self, location: Location) {
        let (table, row) = self.crowd.at_mut(location);
        let Claim { tag, barren, .. } = table.claims.get(row);
        let handle = table.handles[row];
        // One who is still getting out of a seat takes no other yet.
        if table.steering().is_some_and(|steering| steering.get(row).delay > 0.0) {
            return;
        }
        table.claims.get_mut(row).stage = stage::LOOKING;
        let Some(index) = self.groups.free_seat(tag, table.position_of(row), [barren, f32::MAX])
        else {
            return;
        };
        self.claim_seat(index, location, None);
        let SeatState { id, ref seat, .. } = self.groups.seats[index];
        let position = seat.position;
        for follower in self.groups.followers_of(self.crowd, location) {
            if let Some(beside) = self.groups.free_seat(tag, position, [0.0, COMPANY]) {
                self.claim_seat(beside, follower, Some((handle, id)));
            }
        }
    }

    fn claim_seat(&mut self, index: usize, location: Location, along: Option<(Handle, u32)>) {
        let seat = &mut self.groups.seats[index];
        let (table, row) = self.crowd.at_mut(location);
        table
            .claims
            .set(row, Claim { holder: seat.id, stage: stage::PLACED, ..table.claims.get(row) });
        seat.user = Some(User {
            handle: table.handles[row],
            phase: Phase::Coming,
            timer: SQUEEZING_DELAY,
            along,
        });
    }

    /// Takes each user a step further.
    pub(super) fn tend_seats(&mut self, dt: f32) {
        self.groups.scratch.sitters.reserve(self.groups.seats.len());
        for index in 0..self.groups.seats.len() {
            let Some(mut user) = self.groups.seats[index].user else { continue };
            let location = self.crowd.slots.find(user.handle).ok();
            let is_held_up = |location| {
                let (table, row) = self.crowd.at(location);
                table.steering().is_some_and(|steering| steering.get(row).stall > HELD_UP)
            };
            user.timer = if user.phase > Phase::Coming || location.is_some_and(is_held_up) {
                (user.timer - dt).max(0.0)
            } else {
                (user.timer + dt / 2.0).min(SQUEEZING_DELAY)
            };
            if let Some(location) = location
                && self.next_phase(index, &mut user, location)
            {
                self.groups.seats[index].user = Some(user);
                self.hold_user(index, user.phase, location);
            } else {
                self.release_seat(index);
            }
        }
    }

    /// Returns whether the user keeps the seat.
    fn next_phase(&mut self, index: usize, user: &mut User, location: Location) -> bool {
        let SeatState { id, ref seat, .. } = self.groups.seats[index];
        let (table, row) = self.crowd.at(location);
        let distance = table.position_of(row).distance(seat.position);
        let turn = wrap_angle(seat.heading - table.animation.matchers.get(row).yaw).abs();
        let steering = table.steering().map(|steering| steering.get(row)).unwrap_or_default();
        let is_wanted = self.crowd.user_of(id, user.handle).is_some()
            && user.along.is_none_or(|(leader, seat)| self.crowd.user_of(seat, leader).is_some());
        let near = if steering.stall > HELD_UP { NEAR_IF_HELD_UP } else { NEAR };
        let reach = THROWN + if user.phase == Phase::Placing { SQUEEZING_REACH } else { 0.0 };
        if !table.is_at_large(row) || user.phase > Phase::Coming && distance > reach {
            return false;
        }
        match user.phase {
            Phase::Coming | Phase::Placing if !is_wanted => return false,
            Phase::Coming if table.is_lost(row) => {
                let barren = remoteness(table.position_of(row), seat.position).next_up();
                let (table, row) = self.crowd.at_mut(location);
                table.claims.get_mut(row).barren = barren;
                table.forget_way_to_slot(row);
                return false;
            }
            Phase::Coming if distance < near && steering.delay == 0.0 => {
                user.phase = Phase::Placing;
                user.timer = PLACING_TIME;
            }
            // Those who sit in rows wall off the seats behind them.
            Phase::Coming
                if user.timer == 0.0
                    && distance < SQUEEZING_REACH
                    && steering.delay == 0.0
                    && !table.is_joining(row) =>
            {
                user.phase = Phase::Placing;
                user.timer = PLACING_TIME + distance / SQUEEZING_SPEED;
            }
            Phase::Placing
                if distance < PLACED_METRES && turn < PLACED_RADIANS || user.timer == 0.0 =>
            {
                user.phase = Phase::Entering;
                user.timer = self.play(index, Phase::Entering, location);
            }
            Phase::Staying if !is_wanted => {
                user.phase = Phase::Leaving;
                user.timer = self.play(index, Phase::Leaving, location);
                return user.timer > 0.0;
            }
            Phase::Entering if user.timer == 0.0 => {
                user.phase = Phase::Staying;
                self.play(index, Phase::Staying, location);
                self.seat_user(id, location);
            }
            Phase::Leaving => return user.timer > 0.0,
            _ => {}
        }
        true
    }

    fn seat_user(&mut self, id: u32, location: Location) {
        let (table, row) = self.crowd.at_mut(location);
        let character = table.handles[row];
        self.events.reported.push(Event::SeatEntered { character, seat: SeatId(id) });
        let claim = table.claims.get_mut(row);
        // It may have been given another goal as it got in.
        if claim.holder != id {
            return;
        }
        claim.stage = stage::IN;
        if claim.want == want::SEAT {
            table.report_arrival(row, &mut self.events.reported);
        }
    }

    /// The user's actions to enter, stay and leave with, where it has them.
    fn seat_actions(&self, index: usize, location: Location) -> [Option<u32>; 3] {
        let table = self.crowd.at(location).0;
        self.groups.seats[index]
            .seat
            .actions
            .each_ref()
            .map(|name| table.action_named(name.as_ref()?))
    }

    /// Plays the action of a phase, if the user has it, and tells for how many seconds that keeps it busy.
    fn play(&mut self, index: usize, phase: Phase, location: Location) -> f32 {
        let actions = self.seat_actions(index, location);
        let Some(action) = actions[phase as usize - Phase::Entering as usize] else { return 0.0 };
        let table = self.crowd.at(location).0;
        let baked = &character::data(&table.character).actions.actions[action as usize];
        let is_leaving = phase == Phase::Leaving;
        let busy = baked.timing.duration - if is_leaving { baked.fade_out } else { 0.0 };
        Player::new(self.crowd, self.animation, self.events, location).hand_over(
            actions.into_iter().flatten(),
            Some(action),
            !is_leaving,
        );
        busy.max(0.0)
    }

    /// Puts the velocities of those who are in seats, or getting in, in place of those that avoidance has chosen.
    pub fn keep_seated(&mut self) {
        for (number, velocity) in self.groups.scratch.sitters.drain(..) {
            if velocity != self.neighbourhood.agents[number].velocity.into() {
                self.neighbourhood.agent_mut(number).velocity = velocity.into();
            }
        }
    }

    fn hold_user(&mut self, index: usize, phase: Phase, location: Location) {
        let Seat { position, heading, .. } = self.groups.seats[index].seat;
        let mut slot = Slot::still(position, heading);
        let (table, row) = self.crowd.at_mut(location);
        if phase > Phase::Coming {
            table.edit_steering(row, |steering| steering.delay = Steering::HOLD);
            let offset = position.xz() - table.point_of(row);
            if offset.length() < NEAR_IF_HELD_UP {
                slot.flags |= flag::FACES;
            }
            let wanted =
                if offset.length() > PLACED_METRES / 2.0 { offset / EASING } else { Vec2::ZERO };
            let number = self.neighbourhood.number(location);
            self.groups.scratch.sitters.push((number, wanted.clamp_length_max(SQUEEZING_SPEED)));
        }
        self.set_slot(location, slot);
    }

    /// Frees a seat at once.
    fn release_seat(&mut self, index: usize) {
        let SeatState { id, user, .. } = &mut self.groups.seats[index];
        let id = *id;
        let Some(User { handle: character, phase, .. }) = user.take() else { return };
        if phase >= Phase::Staying {
            self.events.pending.push(Event::SeatLeft { character, seat: SeatId(id) });
        }
        self.crowd.dismiss(id, character);
        let Ok(location) = self.crowd.slots.find(character) else { return };
        if phase > Phase::Coming {
            let actions = self.seat_actions(index, location);
            let (table, row) = self.crowd.at_mut(location);
            table.edit_steering(row, |steering| steering.delay = 0.0);
            Player::new(self.crowd, self.animation, self.events, location).hand_over(
                actions.into_iter().flatten(),
                None,
                false,
            );
        }
    }
}

impl World {
    /// Adds a seat, for [`Goal::Seat`](crate::Goal::Seat). On a level, its position must be on the ground.
    pub fn add_seat(&mut self, seat: &Seat) -> Result<SeatId, Error> {
        let mut seat = seat.clone();
        check_position(seat.position.into())?;
        check_angle("the seat's heading", seat.heading)?;
        seat.heading = wrap_angle(seat.heading);
        if let Some(mesh) = mesh_of(&self.movement.level) {
            seat.position = mesh.position(mesh.find("the seat", seat.position.into())?).into();
        }
        let id = self.groups.next_id()?;
        self.groups.seats.push(SeatState { id, seat, user: None });
        self.groups.scratch.seat_sites.is_current = false;
        Ok(SeatId(id))
    }

    fn seat_index(&self, seat: SeatId) -> Result<usize, Error> {
        self.groups.seat_index(seat.0).ok_or_else(|| invalid("the seat", "is not in this world"))
    }

    /// Removes a seat. Its user is out of it at once, and looks for another of its tag.
    pub fn remove_seat(&mut self, seat: SeatId) -> Result<(), Error> {
        let index = self.seat_index(seat)?;
        let Self { groups, crowd, movement, animation, events, .. } = self;
        let neighbourhood = &mut Default::default();
        Grouping { groups, crowd, neighbourhood, movement, animation, events }.release_seat(index);
        self.groups.seats.remove(index);
        self.groups.scratch.seat_sites.is_current = false;
        Ok(())
    }

    /// Who has claimed a seat, whether it is on its way, in it or getting out.
    pub fn seat_user(&self, seat: SeatId) -> Result<Option<Handle>, Error> {
        let user = self.groups.seats[self.seat_index(seat)?].user;
        Ok(user.map(|user| user.handle).filter(|&handle| self.contains(handle)))
    }
}
