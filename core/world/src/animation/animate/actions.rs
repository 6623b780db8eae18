//! The action queue and the matcher's settings.

use teem_animation::action::{Collision, Matching, Playing, flag};
use teem_animation::queue::{Queuing, Ticket};
use teem_table::error::Error;

use super::Animate;
use crate::Command;
use crate::ranges::check_velocity;

impl Animate<'_> {
    /// Plays an action from the next step. [`Event::ActionFinished`](crate::Event::ActionFinished) tells when it is over.
    pub fn play_action(&mut self, name: &str) -> Result<Ticket, Error> {
        self.queue_action(name, Queuing::default())
    }

    /// The same after a delay, or in a sequence. Up to 32 can wait and play.
    pub fn queue_action(&mut self, name: &str, how: Queuing) -> Result<Ticket, Error> {
        let action = self.data().actions.find(name)?;
        self.player().enqueue(action, &how)
    }

    /// Fades out each queued playing of an action, and ends those that have not begun. The matcher's is left alone.
    pub fn stop_action(&mut self, name: &str) -> Result<(), Error> {
        let action = self.data().actions.find(name)?;
        self.player().dequeue(action);
        Ok(())
    }

    /// Drops every action at once, with no events. The matcher starts afresh in the next step.
    pub fn flush_actions(&mut self) {
        let table = &mut self.world.crowd.tables[self.table];
        table.animation.queue.edit(self.row, |entries| entries.fill(Default::default()));
        table.animation.matchers.edit(self.row, |matcher| {
            matcher.current = Playing::default();
            matcher.fading = Default::default();
        });
    }

    /// Replaces how the matcher treats it.
    pub fn set_matching(&mut self, matching: &Matching) -> Result<(), Error> {
        matching.check()?;
        let scale = self.table().bodies.get(self.row).scale;
        self.edit_manner(|manner| manner.adopt(matching, scale));
        self.world.crowd.tables[self.table].animation.has_loose |=
            matching.collision == Collision::Loose;
        Ok(())
    }

    /// Starts its [patience](Matching::patience) again.
    pub fn reset_boredom(&mut self) {
        self.edit_manner(|manner| {
            manner.fuse = 0.0;
            manner.flags &= !flag::BORED;
        });
    }

    /// Gives the matcher a velocity to go by in place of the character's own, or with `None` takes it away.
    /// Each part is in metres a second, within ±1,000.
    pub fn provide_velocity(&mut self, velocity: Option<[f32; 3]>) -> Result<(), Error> {
        check_velocity(velocity.unwrap_or_default())?;
        self.edit_manner(|manner| {
            manner.change(flag::PROVIDED, velocity.is_some());
            manner.velocity = velocity.unwrap_or_default();
        });
        Ok(())
    }

    /// With `false`, nothing is matched, and the model stays where it is but for root motion. With `true` it
    /// and the character come together again.
    pub fn couple(&mut self, coupled: bool) {
        let position = self.table().bodies.get(self.row).position;
        let yaw = self.table().animation.matchers.get(self.row).yaw;
        let inherited = self.edit_manner(|manner| {
            let has_changed = manner.change(flag::DECOUPLED, !coupled);
            if has_changed && !coupled {
                manner.place = position;
            }
            (has_changed && coupled && manner.flags & flag::INHERITS != 0).then_some(manner.place)
        });
        if let Some(place) = inherited
            && self.table().steered().is_some()
        {
            // A model that has strayed off the level jumps back to its character instead.
            let handle = self.handle();
            _ = self
                .world
                .apply(handle, Command::Teleport(place))
                .and_then(|()| self.world.apply(handle, Command::Face(yaw)));
        }
    }
}
