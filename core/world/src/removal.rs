//! Removing characters.

use teem_table::body::Body;
use teem_table::{Error, Handle};

use crate::crowd::Crowd;
use crate::event::{Departure, Events};
use crate::feeds::Feeds;
use crate::fields::FieldStore;
use crate::items::Items;
use crate::movement::Controls;
use crate::net::{Ledger, LeftReason, Sources};
use crate::step::Clock;
use crate::timers::Timers;
use crate::traps::Traps;
use crate::{Event, World};

impl World {
    /// Removes characters. If any handle is stale, as is that of one who has left by an exit, none is removed.
    pub fn despawn(&mut self, handles: &[Handle]) -> Result<(), Error> {
        for &handle in handles {
            self.crowd.slots.find(handle)?;
        }
        for &handle in handles {
            self.removing().despawn(handle);
        }
        Ok(())
    }

    pub(crate) fn removing(&mut self) -> Removing<'_> {
        let Self { crowd, events, movement, feeds, traps, timers, fields, items, ledger, .. } =
            self;
        let clock = self.clock;
        let controls = &mut movement.controls;
        Removing { crowd, events, controls, feeds, traps, timers, fields, items, ledger, clock }
    }
}

/// What removing characters borrows: their columns, and all that is kept by their handles.
pub(crate) struct Removing<'a> {
    pub crowd: &'a mut Crowd,
    pub events: &'a mut Events,
    pub controls: &'a mut Controls,
    pub feeds: &'a mut Feeds,
    pub traps: &'a mut Traps,
    pub timers: &'a mut Timers,
    pub fields: &'a mut FieldStore,
    pub items: &'a Items,
    pub ledger: &'a mut Ledger,
    /// The time is that which the bodies are at.
    pub clock: Clock,
}

impl Removing<'_> {
    /// Removes a character, if it is still there, for the next step to report.
    pub fn despawn(&mut self, character: Handle) {
        if let Some(Body { position, .. }) = self.crowd.body_of(character) {
            self.remove(character, LeftReason::Despawned);
            self.events.pending.push(Event::Despawned { character, position });
        }
    }

    /// Removes a character, if it is still there.
    fn remove(&mut self, handle: Handle, reason: LeftReason) {
        let Ok(location) = self.crowd.slots.find(handle) else { return };
        let (table, row) = self.crowd.at(location);
        let user_id = table.user_ids.get(row);
        if user_id != 0 {
            self.events.departed.insert(handle, Departure { user_id, tick: self.clock.tick });
        }
        self.timers.drop_those_of(handle);
        let fields = self.fields.values.remove(&handle).unwrap_or_default();
        if self.ledger.is_kept() {
            let sources = Sources { crowd: self.crowd, feeds: self.feeds, items: self.items };
            self.ledger.note(sources, handle, fields, reason, self.clock.time);
        }
        self.feeds.extras.remove(handle);
        self.controls.all.remove(handle);
        self.traps.is_tidy = false;
        self.crowd.remove(handle, location);
    }

    /// Ends a step's report, and removes those who left in it.
    pub fn remove_leavers(&mut self) {
        self.events.reported.append(&mut self.events.pending);
        for index in 0..self.events.reported.len() {
            if let Event::Left { character, .. } = self.events.reported[index] {
                if let Some(body) = self.crowd.body_of(character) {
                    self.events.reported[index] =
                        Event::Left { character, position: body.position };
                }
                self.remove(character, LeftReason::Exited);
            }
        }
        self.ledger.forget_old(self.clock.time);
        // Traps miss someone in the step after the one that it left in.
        self.events
            .departed
            .retain(|_, departure| departure.tick.saturating_add(1) >= self.clock.tick);
    }
}
