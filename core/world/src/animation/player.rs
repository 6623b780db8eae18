//! What a step, as well as a caller, can have one character play.

use teem_animation::tracker::Aim;
use teem_animation::{Character, character, queue};
use teem_table::error::{Error, check_range, invalid, unknown};
use teem_table::{Location, Row, Stacks, limits};

use super::AnimationState;
use super::passes::event_of;
use crate::crowd::Crowd;
use crate::event::Events;
use crate::table::Table;
use crate::{Queuing, Target, Ticket};

/// One character's queue and trackers. Actions count from 1.
pub(crate) struct Player<'a> {
    table: &'a mut Table,
    row: usize,
    animation: &'a mut AnimationState,
    events: &'a mut Events,
}

/// The index of a character's tracker of this name.
pub(crate) fn find_tracker(character: &Character, name: &str) -> Result<usize, Error> {
    let names = || character::data(character).trackers.iter().map(|tracker| tracker.name.as_str());
    names().position(|known| known == name).ok_or_else(|| unknown("tracker", name, names()))
}

/// Makes sure that the last of a row's entries is free.
pub(super) fn make_room<T: Row + Default + PartialEq>(
    stacks: &mut Stacks<T>,
    row: usize,
    what: &str,
) -> Result<(), Error> {
    let is_full = stacks.get(row).last().is_none_or(|entry| entry != T::default());
    if is_full && stacks.depth() == limits::SLOTS {
        return Err(invalid("a character", format!("can have at most {} {what}", limits::SLOTS)));
    }
    stacks.deepen(stacks.depth() + usize::from(is_full));
    Ok(())
}

impl<'a> Player<'a> {
    pub fn new(
        crowd: &'a mut Crowd,
        animation: &'a mut AnimationState,
        events: &'a mut Events,
        location: Location,
    ) -> Self {
        let (table, row) = crowd.at_mut(location);
        Self { table, row, animation, events }
    }

    /// This character's own, of the actions that share a name.
    fn variant(&self, action: u32) -> u32 {
        let manners = self.table.animation.manners.as_ref();
        let taste = manners.map_or(0.0, |manners| manners.get(self.row).taste);
        character::data(&self.table.character).actions.variant(action, taste)
    }

    pub fn enqueue(&mut self, action: u32, how: &Queuing) -> Result<Ticket, Error> {
        let action = self.variant(action);
        check_range("the delay", how.delay, 0.0, limits::DURATION)?;
        let Table { animation: columns, character, bodies, .. } = self.table;
        let ticket = self.animation.ticket.checked_add(1).unwrap_or(1);
        make_room(&mut columns.queue, self.row, "actions in its queue")?;
        columns.manners(character, bodies);
        let list = &character::data(character).actions;
        columns
            .queue
            .edit(self.row, |entries| queue::reference::play(list, entries, action, ticket, how))?;
        self.animation.ticket = ticket;
        Ok(Ticket(ticket))
    }

    pub fn dequeue(&mut self, action: u32) {
        let action = self.variant(action);
        let handle = self.table.handles[self.row];
        let list = &character::data(&self.table.character).actions;
        self.table.animation.queue.edit(self.row, |entries| {
            queue::reference::stop(list, entries, action, |report| {
                self.events.pending.extend(event_of(handle, report))
            })
        });
    }

    /// Whether an action is in the queue, and goes on until it is stopped.
    pub fn is_endless(&self, action: u32) -> bool {
        let action = self.variant(action);
        self.table
            .animation
            .queue
            .get(self.row)
            .any(|entry| entry.action == action && entry.is_endless())
    }

    pub fn stop_endless(&mut self, action: u32) {
        if self.is_endless(action) {
            self.dequeue(action);
        }
    }

    /// Plays `next` in place of any of the `earlier` actions that would go on for ever, with nothing else showing in between. With
    /// `holds`, it stays on its last frame unless it loops.
    pub fn hand_over(
        &mut self,
        earlier: impl Iterator<Item = u32>,
        next: Option<u32>,
        holds: bool,
    ) {
        if let Some(next) = next {
            let data = character::data(&self.table.character);
            let baked = &data.actions.actions[next as usize];
            let goes_on = baked.filler || baked.holds || data.is_pose(next);
            let how = Queuing {
                holds,
                takes_over: Some(data.overlap_before(next)),
                ..Queuing::default()
            };
            if !(goes_on && self.is_endless(next)) {
                // A queue that is full has enough to show.
                _ = self.enqueue(next, &how);
            }
        }
        for action in earlier.filter(|&action| Some(action) != next) {
            self.stop_endless(action);
        }
    }

    pub fn point(&mut self, tracker: usize, target: Option<Target>) {
        let yaw = self.table.animation.matchers.get(self.row).yaw;
        self.edit_aims(|aims| aims[tracker].point_at(target.as_ref(), yaw));
    }

    pub fn edit_aims(&mut self, change: impl FnOnce(&mut [Aim])) {
        let aims = &mut self.table.animation.aims;
        aims.deepen(character::data(&self.table.character).trackers.len());
        aims.edit(self.row, change);
    }
}
