//! Queues: people stand in order along a line, and are served one at a time at its front.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_navigation::Goal;
use teem_navigation::level::{Mesh, same_floor};
use teem_navigation::motion::slot::{Slot, flag};
use teem_simd::maths::atan2;
use teem_table::error::{Error, check_range, invalid, off_level};
use teem_table::placement::check_position;
use teem_table::random::Random;
use teem_table::{Handle, Location, limits};

use super::claim::stage;
use super::pass::{IN_SLOT, ground_for};
use super::sites::remoteness;
use super::{Claim, Grouping, Groups, Holder, want};
use crate::movement::mesh_of;
use crate::snapshot::plausible::are_moderate;
use crate::{Event, Machine, World};

/// The most places along one queue, and the most beyond the end of its line. Any more people wait near the last.
const MOST_PLACES: usize = 10_000;
const PLACES_BEYOND: usize = 100;
/// Metres from the back within which one takes its place.
const JOINING: f32 = 1.5;
/// Metres by which one must be nearer to a newcomer's place to take it.
const OVERTAKING: f32 = 0.02;
/// Seconds that one takes to notice that the place ahead is free.
const REACTION: f32 = 0.3;
/// Metres from the front within which one is at it, and within which it will do for one who can get no nearer.
const AT_FRONT: [f32; 2] = [0.15, 1.5];
/// Seconds after which that one lets the next go first, if that is nearer, and after which it counts as unable to.
const SHUT_OUT: f32 = 2.5;
const RESIGNATION: f32 = 5.0;
/// How much quicker another queue must be for one who is on its way to change to it.
const LEAST_GAIN: f32 = 1.25;
/// The random streams of queues. Characters' own count up from 0.
const STREAMS: u64 = 1 << 61;

/// A line to wait along, and how long service takes at its front.
#[derive(Clone, Debug, PartialEq)]
pub struct Queue {
    line: Vec<[f32; 3]>,
    service: [f32; 2],
    spacing: f32,
    tag: u32,
}

impl Queue {
    /// Through 2 to 1,000 points in metres, from where one is served backwards. It goes straight on beyond the last, until it
    /// meets a wall.
    pub fn along(line: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Self {
        let line = line.into_iter().take(1001).map(Into::into).collect();
        Self { line, service: [3.0; 2], spacing: 0.7, tag: 0 }
    }

    /// Seconds from one's turn to the next's, up to a day. They include stepping up to the front. Default 3.
    pub fn service(self, seconds: f32) -> Self {
        self.service_between(seconds, seconds)
    }

    /// Draws that time anew for each, evenly between two.
    pub fn service_between(self, shortest: f32, longest: f32) -> Self {
        Self { service: [shortest, longest], ..self }
    }

    /// Metres from one's place to the next's, 0.1 to 100. Default 0.7.
    pub fn spacing(self, metres: f32) -> Self {
        Self { spacing: metres, ..self }
    }

    /// What [`Goal::Queue`] calls it. Queues that serve the same end share one. Default 0.
    pub fn tag(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    fn check(&self) -> Result<(), Error> {
        if !(2..=1000).contains(&self.line.len()) {
            return Err(invalid("the queue's line", "needs 2 to 1,000 points"));
        }
        self.line.iter().copied().try_for_each(check_position)?;
        if self.line.array_windows().any(|[from, to]| (from[0], from[2]) == (to[0], to[2])) {
            return Err(invalid("the queue's line", "has the same point twice in a row"));
        }
        check_range("the service time", self.service[0], 0.0, limits::DURATION)?;
        check_range(
            "the longest service time",
            self.service[1],
            self.service[0],
            limits::DURATION,
        )?;
        check_range("the queue's spacing", self.spacing, 0.1, 100.0)
    }

    /// Where each stands, from the front.
    fn places(&self, mesh: Option<&Mesh>) -> Result<Vec<Vec3>, Error> {
        let line = Vec::from_iter(self.line.iter().map(|&point| Vec3::from(point)));
        let mut places = vec![line[0]];
        let mut left = self.spacing;
        let mut way = Vec3::ZERO;
        for &[mut from, to] in line.array_windows() {
            way = (to - from) / from.xz().distance(to.xz());
            while from.xz().distance(to.xz()) >= left && places.len() < MOST_PLACES {
                from += way * left;
                places.push(from);
                left = self.spacing;
            }
            left -= from.xz().distance(to.xz());
        }
        let on_line = places.len();
        let end = line[line.len() - 1];
        let beyond = (0..PLACES_BEYOND)
            .map(|count| end + way.with_y(0.0) * (left + count as f32 * self.spacing));
        places.extend(beyond.take(MOST_PLACES - on_line));
        let Some(mesh) = mesh else { return Ok(places) };

        let mut last = mesh.find("the front of the queue", line[0].into())?;
        places[0] = mesh.position(last).into();
        for index in 1..places.len() {
            let point = places[index].xz();
            let next = match index < on_line {
                true => mesh
                    .locate(point, Some(places[index].y), 0.005)
                    .ok_or(off_level("a place in the queue", point))?,
                false => mesh.walkable().reach_towards(last, point, self.spacing.min(1.0) / 3.0),
            };
            if next.point.distance(point) > 0.01 {
                places.truncate(index);
                break;
            }
            places[index] = mesh.position(next).into();
            last = next;
        }
        Ok(places)
    }
}

/// A [`Queue`] that a world has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct QueueId(pub(crate) u32);

teem_table::id_bits!(QueueId(u32));

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Waiter {
    handle: Handle,
    /// The place that it stands in. It lags behind its turn, as each moves up only after the one before.
    place: u32,
    /// Seconds for which the place ahead has been free.
    pause: f32,
    /// Whether it came with the companion before it, and so leaves if that one gives up.
    is_along: bool,
    /// Whether it has been in a place yet. From then on, its turn is fixed.
    has_stood: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct QueueState {
    pub id: u32,
    tag: u32,
    places: Vec<Vec3>,
    /// The way that the first faces.
    heading: f32,
    spacing: f32,
    service: [f32; 2],
    waiters: Vec<Waiter>,
    /// Seconds that are left of the first one's turn, once that has begun.
    turn: Option<f32>,
    /// Seconds for which the first has been near the front, but not at it.
    struggle: f32,
    /// How many were on their way to it in the last step, and how many have been counted in this one.
    coming: [u32; 2],
    random: Random,
}

impl QueueState {
    pub fn site(&self) -> (u32, Vec3) {
        (self.tag, self.places[0])
    }

    pub fn start_step(&mut self) {
        self.coming = [self.coming[1], 0];
    }

    /// The place of the next who comes.
    fn back(&self) -> u32 {
        self.waiters.last().map_or(0, |last| last.place + 1)
    }

    fn position(&self, place: u32) -> Vec3 {
        self.places[(place as usize).min(self.places.len() - 1)]
    }

    fn slot(&self, place: u32) -> Slot {
        let place = place.min(self.places.len() as u32 - 1);
        let position = self.position(place);
        let way = place.checked_sub(1).map(|ahead| self.position(ahead) - position);
        let slot = Slot::still(position, way.map_or(self.heading, |way| atan2(way.x, way.z)));
        Slot { flags: slot.flags | flag::IS_DRILLED | place << flag::ORDER_SHIFT, ..slot }
    }

    /// The metres that one could walk in the time until it would be served here, with some more for the walk itself.
    fn cost(&self, from: Vec3, speed: f32, is_counted: bool) -> f32 {
        let ahead = self.waiters.len() as u32 + self.coming[0].saturating_sub(is_counted.into());
        let wait = ahead as f32 * (self.service[0] + self.service[1]) / 2.0;
        let walk = remoteness(from, self.places[0]);
        walk.max(wait * speed) + 0.3 * walk
    }

    fn begin_turn(&mut self) -> f32 {
        self.struggle = 0.0;
        self.random.between(self.service[0], self.service[1])
    }

    pub fn is_plausible(&self) -> bool {
        let places = self.places.iter().all(|place| are_moderate(&[&place.to_array()]));
        places
            && (1..=MOST_PLACES).contains(&self.places.len())
            && self.waiters.is_sorted_by(|a, b| a.place < b.place)
            && self.waiters.last().is_none_or(|last| (last.place as usize) < 4 * limits::CHARACTERS)
            && self.coming.iter().all(|&count| count as usize <= limits::CHARACTERS)
            && are_moderate(&[
                &self.service,
                &[self.heading, self.spacing, self.turn.unwrap_or(0.0)],
            ])
    }
}

impl Groups {
    fn queue_index(&self, id: u32) -> Option<usize> {
        self.queues.binary_search_by_key(&id, |queue| queue.id).ok()
    }

    pub(super) fn queue_slot(&self, id: u32, handle: Handle) -> Option<(Holder, usize, Vec3)> {
        let queue = &self.queues[self.queue_index(id)?];
        let index = queue.waiters.iter().take_while(|waiter| waiter.handle != handle).count();
        let place = queue.waiters.get(index).map_or(queue.back(), |waiter| waiter.place);
        Some((Holder::Queue(QueueId(id)), index, queue.position(place)))
    }
}

impl Grouping<'_> {
    /// Leads one to the back of its queue, and gives it its place once it is there. If it `reconsiders`, it may take another.
    pub(super) fn come_to_queue(&mut self, location: Location, reconsiders: bool) {
        let (table, row) = self.crowd.at(location);
        let mut claim = table.claims.get(row);
        let here = table.position_of(row);
        let speed = table.steering().map_or(0.0, |steering| steering.get(row).speed);
        let mut own = self.groups.queue_index(claim.holder);
        let Groups { queues, scratch, .. } = &mut *self.groups;
        if reconsiders || own.is_none() && claim.stage == stage::NEW {
            let is_lost = table.is_lost(row);
            if let Some(own) = own.filter(|_| is_lost) {
                claim.barren = remoteness(here, queues[own].places[0]);
            }
            let kept = own.filter(|_| !is_lost);
            let limit =
                kept.map_or(f32::MAX, |own| queues[own].cost(here, speed, true) / LEAST_GAIN);
            let cost = |index: usize| {
                let is_new =
                    own != Some(index) && remoteness(here, queues[index].places[0]) >= claim.barren;
                is_new.then(|| queues[index].cost(here, speed, false))
            };
            match scratch.queue_sites.best((claim.tag, here), limit, |_| true, cost) {
                Some(better) => {
                    own.into_iter().for_each(|own| {
                        queues[own].coming[0] = queues[own].coming[0].saturating_sub(1)
                    });
                    queues[better].coming[0] += 1;
                    own = Some(better);
                }
                None => claim.barren = 0.0,
            }
        }
        claim.holder = own.map_or(0, |own| queues[own].id);
        claim.stage = stage::LOOKING;
        let (table, row) = self.crowd.at_mut(location);
        if table.claims.get(row).holder != claim.holder {
            table.forget_way_to_slot(row);
        }
        table.claims.set(row, claim);
        let Some(own) = own else { return };
        if self.is_at_back(own, location) {
            self.join_queue(own, location, false);
            for follower in self.groups.followers_of(self.crowd, location) {
                self.join_queue(own, follower, true);
            }
        } else {
            let queue = &mut self.groups.queues[own];
            queue.coming[1] += 1;
            let back = queue.slot(queue.back());
            self.set_slot(location, Slot { flags: flag::KEEPS | back.flags & !0xFF, ..back });
        }
    }

    fn is_at_back(&self, index: usize, location: Location) -> bool {
        let queue = &self.groups.queues[index];
        let (table, row) = self.crowd.at(location);
        let back = queue.position(queue.back());
        // Those who have no place stand round the last one.
        let unplaced = (queue.back() as usize + 1).saturating_sub(queue.places.len());
        let reach = JOINING + queue.spacing * (unplaced as f32).sqrt();
        let is_in_line = |mesh| {
            let from = table.place_of(row);
            ground_for(mesh, table.standings.get(row).groups, from.triangle)
                .is_in_line(from, back, 0.0, IN_SLOT)
        };
        table.position_of(row).distance(back) < reach
            && mesh_of(&self.movement.level).is_none_or(is_in_line)
    }

    fn join_queue(&mut self, index: usize, location: Location, is_along: bool) {
        let queue = &mut self.groups.queues[index];
        let (table, row) = self.crowd.at_mut(location);
        let claim = Claim { holder: queue.id, stage: stage::PLACED, ..table.claims.get(row) };
        table.claims.set(row, claim);
        queue.waiters.push(Waiter {
            handle: table.handles[row],
            place: queue.back(),
            pause: 0.0,
            is_along,
            has_stood: false,
        });
    }

    /// Drops those who have given up, serves the first, and moves the others up.
    pub(super) fn serve_queues(&mut self, dt: f32) {
        for index in 0..self.groups.queues.len() {
            self.drop_leavers(index);
            self.order_newcomers(index);
            self.serve(index, dt);
            self.move_up(index, dt);
        }
    }

    fn drop_leavers(&mut self, index: usize) {
        let queue = &mut self.groups.queues[index];
        let first = queue.waiters.first().map(|waiter| waiter.handle);
        let mut has_company = true;
        queue.waiters.retain(|waiter| {
            let is_waiting = |location| {
                let (table, row) = self.crowd.at(location);
                table.claims.get(row).stage >= stage::PLACED && !table.is_lost(row)
            };
            let stays = self.crowd.user_of(queue.id, waiter.handle).is_some_and(is_waiting);
            has_company = if waiter.is_along { has_company } else { stays };
            if !(stays && has_company) {
                self.crowd.dismiss(queue.id, waiter.handle);
            }
            stays && has_company
        });
        if queue.waiters.first().map(|waiter| waiter.handle) != first {
            queue.turn = None;
            queue.struggle = 0.0;
        }
    }

    /// One who has yet to get to the queue lets the next go first, if that one is nearer to its place, and so may be in its way.
    fn order_newcomers(&mut self, index: usize) {
        let queue = &mut self.groups.queues[index];
        for turn in 1..queue.waiters.len() {
            let [first, second] = [queue.waiters[turn - 1], queue.waiters[turn]];
            let has_company = queue.waiters.get(turn + 1).is_some_and(|next| next.is_along);
            let is_shut_out = turn == 1 && queue.struggle > SHUT_OUT;
            if first.has_stood && !is_shut_out || first.is_along || second.is_along || has_company {
                continue;
            }
            let place = queue.position(first.place);
            let [Some(own), Some(next)] = [first, second].map(|waiter| {
                self.crowd.body_of(waiter.handle).map(|body| place.distance(body.position.into()))
            }) else {
                continue;
            };
            if next + OVERTAKING < own {
                queue.waiters[turn - 1] = Waiter { place: first.place, ..second };
                queue.waiters[turn] = Waiter { place: second.place, has_stood: false, ..first };
                queue.struggle = if turn == 1 { 0.0 } else { queue.struggle };
            }
        }
    }

    fn serve(&mut self, index: usize, dt: f32) {
        let queue = &mut self.groups.queues[index];
        let Some(character) = queue.waiters.first().map(|first| first.handle) else { return };
        let Ok((table, row)) = self.crowd.row_mut(character) else { return };
        let distance = table.position_of(row).distance(queue.places[0]);
        if distance < AT_FRONT[1] {
            queue.struggle += dt;
        }
        let is_there = distance < AT_FRONT[0] || queue.struggle > RESIGNATION;
        let left = match queue.turn {
            Some(left) => (left - dt).max(-dt),
            None if is_there => queue.begin_turn(),
            None => return,
        };
        queue.turn = Some(left);
        if left > dt / 2.0 || !is_there {
            return;
        }
        queue.waiters.remove(0);
        // What rounding to whole ticks gives or takes is made up in the next turn.
        let rounding = if left > -dt { left } else { 0.0 };
        queue.turn = (!queue.waiters.is_empty()).then(|| queue.begin_turn() + rounding);
        self.events.reported.push(Event::Served { character, queue: QueueId(queue.id) });
        if table.claims.get(row).want == want::QUEUE {
            table.set_goal(row, Goal::Stand, &self.movement.planner);
            table.behaviour.machines.set_input(row, Machine::ARRIVED, true);
            self.events.reported.push(Event::Arrived { character });
        } else {
            self.crowd.dismiss(queue.id, character);
        }
    }

    fn move_up(&mut self, index: usize, dt: f32) {
        let mut free = 0;
        for turn in 0..self.groups.queues[index].waiters.len() {
            let queue = &mut self.groups.queues[index];
            let waiter = &mut queue.waiters[turn];
            waiter.pause = if waiter.place > free { waiter.pause + dt } else { 0.0 };
            if waiter.pause > REACTION || turn == 0 {
                waiter.place = free;
                waiter.pause = 0.0;
            }
            let Waiter { handle, place, .. } = *waiter;
            free = place + 1;
            let Ok(location) = self.crowd.slots.find(handle) else { continue };
            let (table, row) = self.crowd.at_mut(location);
            let has_place = (place as usize) < queue.places.len();
            let slot = queue.slot(place);
            let here = table.position_of(row);
            let is_in = has_place
                && here.xz().distance(Vec2::from(slot.point)) < IN_SLOT
                && same_floor(Some(slot.height), here.y);
            queue.waiters[turn].has_stood |= here.xz().distance(slot.point.into()) < AT_FRONT[0];
            table.claims.get_mut(row).stage = if is_in { stage::IN } else { stage::PLACED };
            self.set_slot(location, if has_place { slot } else { Slot::default() });
        }
    }
}

impl World {
    /// Adds a queue, for [`Goal::Queue`].
    pub fn add_queue(&mut self, queue: &Queue) -> Result<QueueId, Error> {
        queue.check()?;
        let places = queue.places(mesh_of(&self.movement.level))?;
        let id = self.groups.next_id()?;
        let way = Vec3::from(queue.line[0]) - Vec3::from(queue.line[1]);
        self.groups.queues.push(QueueState {
            id,
            tag: queue.tag,
            heading: atan2(way.x, way.z),
            spacing: queue.spacing,
            service: queue.service,
            waiters: Vec::with_capacity(places.len() + PLACES_BEYOND),
            places,
            turn: None,
            struggle: 0.0,
            coming: [0; 2],
            random: Random::new(self.seed, STREAMS + u64::from(id)),
        });
        self.groups.scratch.queue_sites.is_current = false;
        Ok(QueueId(id))
    }

    fn queue_index(&self, queue: QueueId) -> Result<usize, Error> {
        self.groups.queue_index(queue.0).ok_or_else(|| invalid("the queue", "is not in this world"))
    }

    /// Removes a queue. Those who were in it look for another of its tag.
    pub fn remove_queue(&mut self, queue: QueueId) -> Result<(), Error> {
        self.groups.queues.remove(self.queue_index(queue)?);
        self.groups.scratch.queue_sites.is_current = false;
        let claims = self.crowd.tables.iter_mut().flat_map(|table| &mut table.claims.stored);
        for claim in claims.filter(|claim| claim.holder == queue.0) {
            claim.holder = 0;
            claim.stage = stage::NEW;
        }
        Ok(())
    }

    /// Who had a place in a queue at the last step, from the one who is being served.
    pub fn queued(&self, queue: QueueId) -> Result<impl ExactSizeIterator<Item = Handle>, Error> {
        Ok(self.groups.queues[self.queue_index(queue)?].waiters.iter().map(|waiter| waiter.handle))
    }
}
