//! The action queue and the matcher's settings.

use teem_animation::action::{Collision, Matching, Playing, flag};
use teem_animation::character;
use teem_animation::queue::{self, Queuing, Ticket};
use teem_table::error::{Error, check_range};
use teem_table::limits;

use super::{Animate, make_room};
use crate::Command;
use crate::animation::passes::event_of;
use crate::table::Drive;

impl Animate<'_> {
    /// Plays an action from the next step. [`Event::ActionFinished`](crate::Event::ActionFinished) tells when it is over.
    pub fn play_action(&mut self, name: &str) -> Result<Ticket, Error> {
        self.queue_action(name, Queuing::default())
    }

    /// The same after a delay, or in a sequence. Up to 32 can wait and play.
    pub fn queue_action(&mut self, name: &str, how: Queuing) -> Result<Ticket, Error> {
        self.enqueue(self.data().actions.find(name)?, &how)
    }

    /// Fades out each queued playing of an action, and ends those that have not begun. The matcher's is left alone.
    pub fn stop_action(&mut self, name: &str) -> Result<(), Error> {
        self.dequeue(self.data().actions.find(name)?);
        Ok(())
    }

    /// Drops every action at once, with no events. The matcher starts afresh in the next step.
    pub fn flush_actions(&mut self) {
        let table = &mut self.state.tables[self.table];
        table.sides.queue.edit(self.row, |entries| entries.fill(Default::default()));
        table.matchers.edit(self.row, |matcher| {
            (matcher.current, matcher.fading) = (Playing::default(), Default::default())
        });
    }

    pub(crate) fn enqueue(&mut self, action: u32, how: &Queuing) -> Result<Ticket, Error> {
        check_range("the delay", how.delay, 0.0, limits::DURATION)?;
        let (table, ticket) =
            (&mut self.state.tables[self.table], self.state.ticket.checked_add(1).unwrap_or(1));
        make_room(&mut table.sides.queue, self.row, "actions in its queue")?;
        table.sides.manners(&table.character, &table.bodies);
        let list = &character::data(&table.character).actions;
        table
            .sides
            .queue
            .edit(self.row, |entries| queue::reference::play(list, entries, action, ticket, how))?;
        self.state.ticket = ticket;
        Ok(Ticket(ticket))
    }

    pub(crate) fn dequeue(&mut self, action: u32) {
        let (handle, table, pending) =
            (self.handle(), &mut self.state.tables[self.table], &mut self.state.pending);
        let list = &character::data(&table.character).actions;
        table.sides.queue.edit(self.row, |entries| {
            queue::reference::stop(list, entries, action, |report| {
                pending.extend(event_of(handle, report))
            })
        });
    }

    /// Whether it loops this action until it is stopped.
    pub(crate) fn is_filling_with(&self, action: u32) -> bool {
        let mut entries = self.table().sides.queue.get(self.row);
        self.data().actions.actions[action as usize].filler
            && entries.any(|entry| entry.action == action && entry.left > entry.fade_out)
    }

    pub(crate) fn stop_filler(&mut self, action: u32) {
        if self.is_filling_with(action) {
            self.dequeue(action);
        }
    }

    /// Replaces how the matcher treats it.
    pub fn set_matching(&mut self, matching: &Matching) -> Result<(), Error> {
        matching.check()?;
        let scale = self.table().bodies.get(self.row).scale;
        self.edit_manner(|manner| manner.adopt(matching, scale));
        self.state.tables[self.table].sides.has_loose |= matching.collision == Collision::Loose;
        Ok(())
    }

    /// Starts its [patience](Matching::patience) again.
    pub fn reset_boredom(&mut self) {
        self.edit_manner(|manner| (manner.fuse, manner.flags) = (0.0, manner.flags & !flag::BORED));
    }

    /// Gives the matcher a velocity to go by in place of the character's own, or with `None` takes it away.
    /// Each part is in metres a second, within ±1,000.
    pub fn provide_velocity(&mut self, velocity: Option<[f32; 3]>) -> Result<(), Error> {
        velocity.iter().flatten().try_for_each(|&part| {
            check_range("the velocity", part, -limits::SPEED, limits::SPEED)
        })?;
        self.edit_manner(|manner| {
            manner.change(flag::PROVIDED, velocity.is_some());
            manner.velocity = velocity.unwrap_or_default();
        });
        Ok(())
    }

    /// With `false`, nothing is matched, and the model stays where it is but for root motion. With `true` it
    /// and the character come together again.
    pub fn couple(&mut self, coupled: bool) {
        let (position, yaw) =
            (self.table().bodies.get(self.row).position, self.table().matchers.get(self.row).yaw);
        let inherited = self.edit_manner(|manner| {
            let has_changed = manner.change(flag::DECOUPLED, !coupled);
            manner.place = if has_changed && !coupled { position } else { manner.place };
            (has_changed && coupled && manner.flags & flag::INHERITS != 0).then_some(manner.place)
        });
        if let Some(place) = inherited.filter(|_| matches!(self.table().drive, Drive::Steered(..)))
        {
            // A model that has strayed off the level jumps back to its character instead.
            let handle = self.handle();
            _ = self
                .state
                .apply(handle, Command::Teleport(place))
                .and_then(|()| self.state.apply(handle, Command::Face(yaw)));
        }
    }
}
