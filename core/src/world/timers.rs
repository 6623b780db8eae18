//! Timers on the world's clock.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Event, State, World};
use crate::error::{Error, check_range};
use crate::table::{Handle, Slots};
use crate::workers::Workers;

/// Each time that so many more have been set, the timers of those who have gone are dropped.
const SWEEP: u64 = 1 << 16;

/// Names a timer, from [`World::set_timer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TimerId(pub(super) u64);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Alarm {
    due: f64,
    tag: u32,
    character: Option<Handle>,
}

impl Alarm {
    fn is_wanted(&self, slots: &Slots) -> bool {
        self.character.is_none_or(|handle| slots.find(handle).is_ok())
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Timers {
    alarms: BTreeMap<TimerId, Alarm>,
    set: u64,
    /// The bits of times that are not negative sort as the times do.
    #[serde(skip)]
    order: BTreeSet<(u64, TimerId)>,
}

impl Timers {
    /// Works out what a snapshot leaves out.
    pub fn sorted(mut self) -> Self {
        self.order =
            self.alarms.iter().map(|(&timer, alarm)| (alarm.due.to_bits(), timer)).collect();
        self
    }
}

impl World {
    /// Has [`Event::Timer`] come once, in the first step that ends at least `delay` seconds from now. A negative
    /// delay is 0, and the longest is 10⁹. `tag` comes back in the event.
    /// One that is for a `character` is dropped if that has gone.
    pub fn set_timer(
        &mut self,
        delay: f32,
        tag: u32,
        character: Option<Handle>,
    ) -> Result<TimerId, Error> {
        check_range("the delay", delay, f32::MIN, 1e9)?;
        character.map(|handle| self.state.slots.find(handle)).transpose()?;
        // Twenty-five steps of 0.04 in `f32` fall just short of a second.
        let (due, timers) =
            (self.state.time + f64::from(delay).max(0.0) * (1.0 - 2e-7), &mut self.state.timers);
        let timer = TimerId(timers.set);
        timers.set = timers.set.wrapping_add(1);
        if timers.set.is_multiple_of(SWEEP) {
            let slots = &self.state.slots;
            timers.alarms.retain(|_, alarm| alarm.is_wanted(slots));
            timers.order.retain(|(_, timer)| timers.alarms.contains_key(timer));
        }
        timers.alarms.insert(timer, Alarm { due, tag, character });
        timers.order.insert((due.to_bits(), timer));
        Ok(timer)
    }

    /// Stops a timer, and tells whether it was still to come.
    pub fn cancel_timer(&mut self, timer: TimerId) -> bool {
        let timers = &mut self.state.timers;
        timers
            .alarms
            .remove(&timer)
            .is_some_and(|alarm| timers.order.remove(&(alarm.due.to_bits(), timer)))
    }
}

impl State {
    /// Reports the timers that are due, the earliest first, and among equals the first to be set.
    pub(super) fn ring_timers(&mut self, _: &Workers, dt: f32) {
        let (now, timers) = (self.time + f64::from(dt), &mut self.timers);
        while let Some(&(_, timer)) =
            timers.order.first().filter(|first| f64::from_bits(first.0) <= now)
        {
            timers.order.pop_first();
            let alarm = timers.alarms.remove(&timer).filter(|alarm| alarm.is_wanted(&self.slots));
            if let Some(Alarm { tag, character, .. }) = alarm {
                self.events.push(Event::Timer { timer, tag, character });
            }
        }
    }
}
