//! Choosing a queue, and getting a place in it.

use teem_navigation::level::Mesh;
use teem_navigation::motion::slot::{Slot, flag};
use teem_table::Location;

use super::Waiter;
use crate::groups::claim::stage;
use crate::groups::pass::IN_SLOT;
use crate::groups::sites::remoteness;
use crate::groups::{Claim, Grouping, Groups};
use crate::movement::mesh_of;

/// Metres from the back within which one takes its place.
const JOINING: f32 = 1.5;
/// The places behind the front that count as the head of a queue.
const HEAD: u32 = 2;
/// The stall at which one is caught there.
const CAUGHT: f32 = 0.5;
/// Metres from its line within which one is in its way, and the most that the head reaches from the front.
const IN_LINE: f32 = 0.3;
const HEAD_REACH: f32 = 3.0;
/// How much quicker another queue must be for one who is on its way to change to it.
const LEAST_GAIN: f32 = 1.25;

impl Grouping<'_> {
    /// Leads one to the back of its queue, and gives it its place once it is there. If it `reconsiders`, it may take another.
    pub(in crate::groups) fn come_to_queue(&mut self, location: Location, reconsiders: bool) {
        let (table, row) = self.crowd.at(location);
        let mut claim = table.claims.get(row);
        let here = table.position_of(row);
        let speed = table.steering().map_or(0.0, |steering| steering.get(row).speed);
        let mut own = self.groups.queue_index(claim.holder);
        let Groups { queues, scratch, .. } = &mut *self.groups;
        if reconsiders || own.is_none() && claim.stage == stage::NEW {
            let is_lost = table.is_lost(row);
            if is_lost && let Some(own) = own {
                claim.barren = remoteness(here, queues[own].places[0]);
            }
            let kept = if is_lost { None } else { own };
            let limit =
                kept.map_or(f32::MAX, |own| queues[own].cost(here, speed, true) / LEAST_GAIN);
            let cost = |index: usize| {
                let is_new =
                    own != Some(index) && remoteness(here, queues[index].places[0]) >= claim.barren;
                is_new.then(|| queues[index].cost(here, speed, false))
            };
            match scratch.queue_sites.best(claim.tag, here, limit, |_| true, cost) {
                Some(better) => {
                    if let Some(own) = own {
                        queues[own].coming[0] = queues[own].coming[0].saturating_sub(1);
                    }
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
            // Of the flags of that place it takes only the order in a jam.
            let order = back.flags >> flag::ORDER_SHIFT << flag::ORDER_SHIFT;
            self.set_slot(location, Slot { flags: flag::KEEPS | order, ..back });
        }
    }

    fn is_at_back(&self, index: usize, location: Location) -> bool {
        let queue = &self.groups.queues[index];
        let (table, row) = self.crowd.at(location);
        let back = queue.position(queue.back());
        // Those who have no place stand round the last one.
        let unplaced = (queue.back() as usize + 1).saturating_sub(queue.places.len());
        let reach = JOINING + queue.spacing * (unplaced as f32).sqrt();
        let is_in_line = |mesh: &Mesh| {
            let from = table.place_of(row);
            mesh.walkable_for(table.standings.get(row).groups, from.triangle)
                .is_in_line(from, back, 0.0, IN_SLOT)
        };
        table.position_of(row).distance(back) < reach
            && mesh_of(&self.movement.level).is_none_or(is_in_line)
    }

    /// One who is caught at the head of a queue, and cannot get out of its way, takes its turn there.
    pub(in crate::groups) fn cut_in_if_caught(&mut self, location: Location) {
        let (table, row) = self.crowd.at(location);
        let claim = table.claims.get(row);
        let handle = table.handles[row];
        let here = table.position_of(row);
        if table.steering().is_none_or(|steering| steering.get(row).stall < CAUGHT) {
            return;
        }
        let Groups { queues, scratch, .. } = &mut *self.groups;
        let cost = |index: usize| {
            let is_in_line = |half: u32| {
                let between = queues[index]
                    .position(half / 2)
                    .midpoint(queues[index].position(half.div_ceil(2)));
                between.distance(here) < IN_LINE
            };
            (0..=2 * HEAD).any(is_in_line).then(|| remoteness(here, queues[index].places[0]))
        };
        let Some(index) = scratch.queue_sites.best(claim.tag, here, HEAD_REACH, |_| true, cost)
        else {
            return;
        };
        let head = || queues[index].waiters.iter().take(HEAD as usize + 2);
        if head().any(|waiter| waiter.handle == handle) {
            return;
        }
        let front = queues[index].places[0];
        let is_before = |waiter: &&Waiter| {
            self.crowd
                .body_of(waiter.handle)
                .is_some_and(|body| front.distance(body.position.into()) < front.distance(here))
        };
        let turn = head().take_while(is_before).count();
        if let Some(own) = self.groups.queue_index(claim.holder) {
            self.groups.queues[own].waiters.retain(|waiter| waiter.handle != handle);
        }
        self.join_queue(index, location, false);
        let waiters = &mut self.groups.queues[index].waiters;
        waiters[turn..].rotate_right(1);
        for (waiter, place) in waiters.iter_mut().zip(0..) {
            waiter.place = place;
        }
        let (table, row) = self.crowd.at_mut(location);
        table.forget_way_to_slot(row);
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
}
