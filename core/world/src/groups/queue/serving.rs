//! Serving the first of a queue, and moving the others up.

use glam::{Vec2, Vec3Swizzles};
use teem_navigation::Goal;
use teem_navigation::level::same_floor;
use teem_navigation::motion::slot::Slot;

use super::{QueueId, Waiter};
use crate::Event;
use crate::groups::claim::stage;
use crate::groups::pass::IN_SLOT;
use crate::groups::{Grouping, want};

/// Metres by which one must be nearer to a newcomer's place to take it.
const OVERTAKING: f32 = 0.02;
/// Seconds that one takes to notice that the place ahead is free.
const REACTION: f32 = 0.3;
/// Metres from the front within which one is at it, and within which it will do for one who can get no nearer.
const AT_FRONT: f32 = 0.15;
const NEAR_FRONT: f32 = 1.5;
/// Seconds after which that one lets the next go first, if that is nearer, and after which it counts as unable to.
const SHUT_OUT: f32 = 2.5;
const RESIGNATION: f32 = 5.0;

impl Grouping<'_> {
    /// Drops those who have given up, serves the first, and moves the others up.
    pub(in crate::groups) fn serve_queues(&mut self, dt: f32) {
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
            if !waiter.is_along {
                has_company = stays;
            }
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
                if turn == 1 {
                    queue.struggle = 0.0;
                }
            }
        }
    }

    fn serve(&mut self, index: usize, dt: f32) {
        let queue = &mut self.groups.queues[index];
        let Some(character) = queue.waiters.first().map(|first| first.handle) else { return };
        let Ok((table, row)) = self.crowd.row_mut(character) else { return };
        let distance = table.position_of(row).distance(queue.places[0]);
        if distance < NEAR_FRONT {
            queue.struggle += dt;
        }
        let is_there = distance < AT_FRONT || queue.struggle > RESIGNATION;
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
            table.report_arrival(row, &mut self.events.reported);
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
            let distance = here.xz().distance(Vec2::from(slot.point));
            let is_in = has_place && distance < IN_SLOT && same_floor(Some(slot.height), here.y);
            queue.waiters[turn].has_stood |= distance < AT_FRONT;
            table.claims.get_mut(row).stage = if is_in { stage::IN } else { stage::PLACED };
            self.set_slot(location, if has_place { slot } else { Slot::default() });
        }
    }
}
