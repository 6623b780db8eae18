//! One character, as the client's end of a connection keeps track of it.

use serde::{Deserialize, Serialize};
use teem_table::axes::Pose;
use teem_table::body::ghost;
use teem_table::limits::ITEM_SLOTS;
use teem_table::{Error, Handle};

use super::NetEvent;
use super::clock::Clock;
use crate::items::Bulletin;
use crate::net::value::Difference;
use crate::net::wire::{Condition, Grid, Header, Introduction, Motion, News, SlotNews, Stance};
use crate::net::{LeftReason, is_default};
use crate::table::Table;
use crate::{Column, Command, Filtering, KindId, Sample, Spawn, World};

/// The least share of the time between two of its poses that it is shown to take, whatever the clock has done.
const QUICKEST: f64 = 0.75;
/// Seconds between two poses that have the same time, as those of a paused server have.
const INSTANT: f64 = 0.001;
/// The most milliseconds by which a pose is taken to be older than its packet.
const OLDEST_POSE: u32 = 10_000;
/// The most seconds between a sample's time and now, whatever a packet has said. A filter refuses over a day.
const FURTHEST_STAMP: f64 = 3600.0;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Twin {
    pub local: Handle,
    pub remote: Handle,
    /// The sequence number of the newest packet that had it.
    pub sequence: u64,
    /// Its newest pose, and the latest time that it is known to have had that: the server's, and this world's.
    stance: Stance,
    sent: f64,
    stamp: f64,
    pub is_resting: bool,
    condition: Condition,
    pub next_message: u64,
    /// Each slot's last news, and whether a counter of it is still to be shown.
    #[serde(skip_serializing_if = "is_default")]
    slots: [(Bulletin, bool); ITEM_SLOTS],
    pub departure: Option<Departure>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Departure {
    pub reason: LeftReason,
    /// This world's tick and time when it was heard of.
    pub tick: u64,
    pub time: f64,
}

impl Departure {
    pub fn new(reason: LeftReason, world: &World) -> Self {
        Self { reason, tick: world.tick(), time: world.time() }
    }
}

/// What an update came with.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    pub header: &'a Header,
    pub clock: &'a Clock,
    /// The twin of its vehicle.
    pub vehicle: Option<Handle>,
    pub is_new: bool,
}

impl Twin {
    pub fn spawn(
        world: &mut World,
        kind: KindId,
        filtering: Filtering,
        introduction: &Introduction,
        pose: &Pose<f32>,
    ) -> Result<Self, Error> {
        let Introduction { remote, scale, radius, variation, .. } = *introduction;
        let mut spawn = Spawn::at(pose.position)
            .heading(pose.angles[0])
            .scale(scale)
            .radius(radius)
            .variation(variation);
        spawn.thinks = false;
        let local = world.spawn(kind, [spawn.filtered(filtering)])?[0];
        Ok(Self { local, remote, ..Self::default() })
    }

    /// The game may have despawned it.
    pub fn is_in(&self, world: &World) -> bool {
        world.crowd.fed(self.local).is_ok()
    }

    /// Whether its handle is still a twin's, in a world that may have been restored, or be another.
    pub fn is_surely_in(&self, world: &World) -> bool {
        let is_dormant = |(table, row): (&Table, usize)| table.behaviour.machines.is_dormant(row);
        self.is_in(world) && world.crowd.row(self.local).is_ok_and(is_dormant)
    }

    /// Whether one from a snapshot has only what a packet could have given it, in a world of so many items.
    pub fn is_sound(&self, items: usize) -> bool {
        let can_be_sent = |(bulletin, _): &(Bulletin, bool)| {
            bulletin.item as usize <= items && SlotNews::can_hold(bulletin)
        };
        self.sent.is_finite() && self.stamp.is_finite() && self.slots.iter().all(can_be_sent)
    }

    /// Takes all of an update but its aims. Tells whether it has been given another sample.
    pub fn take(
        &mut self,
        world: &mut World,
        motion: &Motion,
        news: Option<&mut News>,
        arrival: Arrival,
        events: &mut Vec<NetEvent>,
    ) -> Result<bool, Error> {
        self.sequence = arrival.header.sequence;
        let old = self.condition;
        if let Some(news) = &news {
            self.take_condition(world, news, arrival.is_new)?;
            self.departure = news.departure.map(|reason| Departure::new(reason, world));
        }
        let is_fed = self.take_motion(world, motion, &old, arrival)?;
        self.take_items(world, news.as_deref(), arrival.is_new)?;
        if let Some(news) = news {
            self.take_fields(world, news, arrival.is_new, events)?;
            self.take_messages(news, events);
        }
        Ok(is_fed)
    }

    fn take_condition(
        &mut self,
        world: &mut World,
        news: &News,
        is_new: bool,
    ) -> Result<(), Error> {
        if !is_new && let Some(introduction) = news.introduction {
            world.set(Column::SCALE, self.local, introduction.scale)?;
            world.set(Column::RADIUS, self.local, introduction.radius)?;
        }
        let Some(condition) = news.condition else { return Ok(()) };
        if !is_new && condition == self.condition {
            return Ok(());
        }
        self.condition = condition;
        let (table, row) = world.crowd.row_mut(self.local)?;
        table.set_ghost(row, ghost::REMOTELY, condition.is_ghost);
        table.looks.set(row, condition.look);
        world.crowd.index.invalidate();
        world.apply(self.local, Command::SetCapabilities(condition.capabilities))?;
        world.apply(self.local, Command::SetGroups(condition.groups))
    }

    fn take_motion(
        &mut self,
        world: &mut World,
        motion: &Motion,
        old: &Condition,
        Arrival { header, clock, vehicle, is_new }: Arrival,
    ) -> Result<bool, Error> {
        let before = |milliseconds: u32| header.time - f64::from(milliseconds) / 1000.0;
        let sent = before(motion.age.min(OLDEST_POSE));
        let has_jumped = is_new || old.teleports != self.condition.teleports;
        let is_unmoved = self.is_resting
            && !has_jumped
            && (self.stance, old.space) == (motion.stance, self.condition.space);
        // The latest time at which it had its old pose.
        let still_until = if is_unmoved {
            sent
        } else if self.is_resting
            && let Some(woke) = motion.woke
        {
            before(woke).max(self.sent)
        } else {
            self.sent
        };
        let mut stamp = clock.local(sent);
        if !is_new && self.sent >= clock.in_touch_since {
            stamp = stamp.max(self.stamp + (QUICKEST * (sent - self.sent)).max(INSTANT));
        }
        let stamp = stamp.clamp(world.time() - FURTHEST_STAMP, world.time() + FURTHEST_STAMP);
        let rested_until = self.is_resting.then(|| stamp - (sent - still_until).max(INSTANT));
        self.sent = sent;
        self.stamp = stamp;
        if is_unmoved && self.departure.is_none() {
            return Ok(false);
        }
        self.stance = motion.stance;
        self.is_resting = motion.rests;
        let pose = motion.stance.pose(Grid::new(header.precision));
        let [yaw, pitch, roll] = pose.angles;
        let error = [header.precision / 2.0; 3];
        let space = self.condition.space;
        let sample =
            Sample { error, pitch, roll, space, vehicle, ..Sample::new(stamp, pose.position, yaw) };
        if has_jumped || still_until < clock.in_touch_since {
            world.feeding().forget_samples(self.local)?;
            world.feeding().feed(self.local, sample)?;
        } else {
            world.feeding().feed_onward(self.local, sample, rested_until)?;
        }
        Ok(true)
    }

    pub fn take_items(
        &mut self,
        world: &mut World,
        news: Option<&News>,
        is_new: bool,
    ) -> Result<(), Error> {
        for ((known, is_due), slot) in self.slots.iter_mut().zip(0..) {
            if let Some(news) = news.and_then(|news| news.slots[usize::from(slot)].as_ref()) {
                let item = if news.prefix.is_some() { news.bulletin.item } else { known.item };
                let bulletin = Bulletin { item, ..news.bulletin };
                *is_due |= *known != bulletin;
                *known = bulletin;
                // A world that has no room for another prefix shows the clips of the last.
                if let Some(prefix) = &news.prefix {
                    _ = world.equip(self.local)?.set_prefix(slot, prefix);
                }
            }
            *is_due = *is_due && world.equip(self.local)?.hear(slot, *known, !is_new)?;
        }
        Ok(())
    }

    /// Whether an item has more to show of what has been heard, as it shows one thing at a time.
    pub fn has_items_due(&self) -> bool {
        self.slots.iter().any(|(_, is_due)| *is_due)
    }

    fn take_fields(
        &self,
        world: &mut World,
        news: &mut News,
        is_new: bool,
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let character = self.local;
        for (index, value) in news.fields.drain(..) {
            let field = world.fields.id_at(index);
            let old = world.set_field(character, field, value)?;
            let new = world.field(character, field)?;
            if old != *new && !is_new {
                let Difference { path, slice, old } = old.difference(new, Vec::new());
                events.push(NetEvent::FieldChanged { character, field, path, slice, old });
            }
        }
        Ok(())
    }

    fn take_messages(&mut self, news: &mut News, events: &mut Vec<NetEvent>) {
        for ((name, argument), number) in news.messages.drain(..).zip(news.first_message..) {
            if number >= self.next_message {
                self.next_message = number + 1;
                events.push(NetEvent::Message { character: self.local, name, argument });
            }
        }
    }
}
