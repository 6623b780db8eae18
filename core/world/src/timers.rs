//! Timers on the world's clock.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use teem_table::error::{Error, check_range};
use teem_table::{Handle, Slots};

use super::{Event, World};

/// Names a timer, from [`World::set_timer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TimerId(pub(crate) u64);

teem_table::id_bits!(TimerId(u64));

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Alarm {
    due: f64,
    tag: u32,
    character: Option<Handle>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Timers {
    alarms: BTreeMap<TimerId, Alarm>,
    /// How many have ever been set, which is the id of the next.
    set: u64,
    /// By the bits of the time that each is due. No time is negative, so those sort as the times do.
    #[serde(skip)]
    order: BTreeSet<(u64, TimerId)>,
    /// Those that are for a character, so that they can go with it.
    #[serde(skip)]
    owned: BTreeSet<(Handle, TimerId)>,
}

impl Timers {
    /// Works out what a snapshot leaves out. Those of characters who have gone are dropped.
    pub fn restored(self, slots: &Slots) -> Self {
        let mut timers = Self { set: self.set, ..Self::default() };
        for (timer, alarm) in self.alarms {
            if alarm.character.is_none_or(|handle| slots.find(handle).is_ok()) {
                timers.insert(timer, alarm);
            }
        }
        timers
    }

    fn insert(&mut self, timer: TimerId, alarm: Alarm) {
        self.remove(timer);
        self.alarms.insert(timer, alarm);
        self.order.insert((alarm.due.to_bits(), timer));
        if let Some(character) = alarm.character {
            self.owned.insert((character, timer));
        }
    }

    fn remove(&mut self, timer: TimerId) -> Option<Alarm> {
        let alarm = self.alarms.remove(&timer)?;
        self.order.remove(&(alarm.due.to_bits(), timer));
        if let Some(character) = alarm.character {
            self.owned.remove(&(character, timer));
        }
        Some(alarm)
    }

    pub fn drop_those_of(&mut self, character: Handle) {
        let own = (character, TimerId(0))..=(character, TimerId(u64::MAX));
        while let Some(&(_, timer)) = self.owned.range(own.clone()).next() {
            self.remove(timer);
        }
    }
}

impl World {
    /// Has [`Event::Timer`] come once, in the first step that ends at least `delay` seconds from now. A negative
    /// delay is 0, and the longest is 10⁹. `tag` comes back in the event.
    /// One that is for a `character` goes when that does.
    pub fn set_timer(
        &mut self,
        delay: f32,
        tag: u32,
        character: Option<Handle>,
    ) -> Result<TimerId, Error> {
        check_range("the delay", delay, f32::MIN, 1e9)?;
        if let Some(character) = character {
            self.crowd.slots.find(character)?;
        }
        // Twenty-five steps of 0.04 in `f32` fall just short of a second.
        let due = self.clock.time + f64::from(delay).max(0.0) * (1.0 - 2e-7);
        let timers = &mut self.timers;
        let timer = TimerId(timers.set);
        timers.set = timers.set.wrapping_add(1);
        timers.insert(timer, Alarm { due, tag, character });
        Ok(timer)
    }

    /// Stops a timer, and tells whether it was still to come.
    pub fn cancel_timer(&mut self, timer: TimerId) -> bool {
        self.timers.remove(timer).is_some()
    }

    /// How many timers are still to come.
    pub fn timer_count(&self) -> usize {
        self.timers.alarms.len()
    }
}

impl Timers {
    /// Reports those that are due by the time `now`, earliest first.
    pub fn ring(&mut self, now: f64, events: &mut Vec<Event>) {
        while let Some(&(due, timer)) = self.order.first()
            && f64::from_bits(due) <= now
        {
            if let Some(Alarm { tag, character, .. }) = self.remove(timer) {
                events.push(Event::Timer { timer, tag, character });
            }
        }
    }
}
