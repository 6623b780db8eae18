//! All the twins of one connection, from entering to leaving.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use teem_animation::character;
use teem_table::{Error, Handle};

use super::NetEvent;
use super::clock::Clock;
use super::twin::{Arrival, Departure, Twin};
use crate::net::LeftReason;
use crate::net::wire::{Grid, Header, News, Update};
use crate::{Filtering, KindId, World};

/// Seconds for which a vehicle that is leaving waits for the news that takes its passengers off.
const ALIGHTING: f64 = 2.0;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Twins {
    pub by_id: BTreeMap<u64, Twin>,
    /// By the handles of their characters.
    ids: BTreeMap<Handle, u64>,
    /// Those that the server has said are leaving, and that are still being shown.
    leaving: BTreeSet<u64>,
    /// Those that have come to rest or have items to show, and so will get no further update that would see to that.
    settling: Vec<u64>,
    /// The last tick in which both of those were seen to.
    tended: Option<u64>,
    /// All that have been said to leave, with the server's time, so that a late packet does not bring them back.
    pub departed: BTreeMap<u64, f64>,
    /// That of the session, and the next message for each twin that earlier sessions of it had.
    lineage: Option<u32>,
    next_messages: BTreeMap<u64, u64>,
}

/// What a packet's updates are taken with.
#[derive(Clone, Copy)]
pub(super) struct Delivery<'a> {
    pub header: &'a Header,
    pub clock: &'a Clock,
    pub filtering: Filtering,
    pub max_characters: usize,
}

impl Twins {
    /// Whether those from a snapshot make sense, in a world of so many items.
    pub fn are_sound(&self, items: usize) -> bool {
        self.by_id.values().all(|twin| twin.is_sound(items))
            && self.leaving.iter().all(|id| self.by_id.contains_key(id))
    }

    pub fn local(&self, remote: Handle) -> Option<Handle> {
        Some(self.by_id.get(self.ids.get(&remote)?)?.local)
    }

    /// How many the server counts as here.
    pub fn staying(&self) -> usize {
        self.by_id.len() - self.leaving.len()
    }

    /// Whether an update would add one.
    pub fn lacks(&self, update: &Update) -> bool {
        let id = update.motion.id;
        update.news.as_ref().is_some_and(|news| news.introduction.is_some())
            && !self.by_id.contains_key(&id)
            && !self.departed.contains_key(&id)
    }

    /// `kind` is that of its introduction, if it has one.
    pub fn take(
        &mut self,
        world: &mut World,
        (update, kind): (&mut Update, Option<KindId>),
        delivery: Delivery,
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let Delivery { header, clock, .. } = delivery;
        let id = update.motion.id;
        let is_new = self.lacks(update);
        if let Some(kind) = kind.filter(|_| is_new) {
            self.add(world, (update, kind), delivery, events)?;
        }
        let Update { motion, news } = update;
        let departure = news.as_ref().and_then(|news| news.departure);
        if departure.is_some() {
            self.departed.insert(id, header.time);
        }
        let vehicle = motion.stance.vehicle;
        let vehicle =
            vehicle.map(|id| self.by_id.get(&id).map_or(Handle::default(), |own| own.local));
        let is_current = |twin: &&mut Twin| {
            is_new || header.sequence > twin.sequence && twin.departure.is_none()
        };
        let Some(twin) = self.by_id.get_mut(&id).filter(is_current) else { return Ok(()) };
        let local = twin.local;
        if twin.is_in(world) {
            let was_due = twin.has_items_due();
            let arrival = Arrival { header, clock, vehicle, is_new };
            let is_fed = twin.take(world, (motion, news.as_mut()), arrival, events)?;
            if is_fed && twin.is_resting && !is_new || twin.has_items_due() && !was_due {
                self.settling.push(id);
            }
            if let Some(news) = news {
                self.take_aims(world, local, news, Grid::new(header.precision))?;
            }
        } else {
            twin.departure = departure.map(|reason| Departure::new(reason, world));
        }
        self.leaving.extend(departure.map(|_| id));
        Ok(())
    }

    fn add(
        &mut self,
        world: &mut World,
        (update, kind): (&Update, KindId),
        delivery: Delivery,
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let Some(introduction) = update.news.as_ref().and_then(|news| news.introduction) else {
            return Ok(());
        };
        let remote = introduction.remote;
        // One that is still being shown out gives way to itself, and where there is no room.
        if let Some(&earlier) = self.ids.get(&remote) {
            self.remove(world, earlier, LeftReason::OutOfRange, events);
        }
        if let Some(&oldest) = self.leaving.first()
            && self.by_id.len() >= delivery.max_characters
        {
            self.remove(world, oldest, LeftReason::NoRoom, events);
        }
        let pose = update.motion.stance.pose(Grid::new(delivery.header.precision));
        let body = (kind, delivery.filtering);
        let mut twin = Twin::spawn(world, body, &introduction, pose.position, pose.angles[0])?;
        twin.next_message = self.next_messages.remove(&update.motion.id).unwrap_or(0);
        events.push(NetEvent::Entered { character: twin.local, remote });
        self.ids.insert(remote, update.motion.id);
        self.by_id.insert(update.motion.id, twin);
        self.settling.reserve((2 * self.by_id.len()).saturating_sub(self.settling.len()));
        Ok(())
    }

    /// A kind of the client's own may have fewer trackers.
    fn take_aims(
        &self,
        world: &mut World,
        local: Handle,
        news: &News,
        grid: Grid,
    ) -> Result<(), Error> {
        let trackers = character::data(&world.crowd.row(local)?.0.character).trackers.len();
        for (tracker, aiming) in news.aims.iter().enumerate().take(trackers) {
            let Some(aiming) = aiming else { continue };
            let target = aiming.target(grid, |id| Some(self.by_id.get(&id)?.local));
            world.animate(local)?.player().point(tracker, target);
        }
        Ok(())
    }

    /// `reason` is for one that the server has given none for.
    fn remove(
        &mut self,
        world: &mut World,
        id: u64,
        reason: LeftReason,
        events: &mut Vec<NetEvent>,
    ) {
        let Some(twin) = self.by_id.remove(&id) else { return };
        self.ids.remove(&twin.remote);
        self.leaving.remove(&id);
        if twin.is_surely_in(world) || reason != LeftReason::Restarted && twin.is_in(world) {
            world.removing().despawn(twin.local);
        }
        let reason = twin.departure.map_or(reason, |departure| departure.reason);
        events.push(NetEvent::Left { character: twin.local, remote: twin.remote, reason });
    }

    /// Removes them all. It remembers what they were told, as a new session of the same lineage may repeat that.
    pub fn clear(&mut self, world: &mut World, reason: LeftReason, events: &mut Vec<NetEvent>) {
        while let Some((&id, twin)) = self.by_id.first_key_value() {
            if twin.next_message > 0 && twin.departure.is_none() {
                self.next_messages.insert(id, twin.next_message);
            }
            self.remove(world, id, reason, events);
        }
    }

    /// Clears them for a new session.
    pub fn start_again(&mut self, world: &mut World, lineage: u32, events: &mut Vec<NetEvent>) {
        self.clear(world, LeftReason::Restarted, events);
        if self.lineage != Some(lineage) {
            *self = Self { lineage: Some(lineage), ..Self::default() };
        }
    }

    /// Sees to those whose playback has come to its end, once in a tick.
    pub fn tend(&mut self, world: &mut World, events: &mut Vec<NetEvent>) {
        let tick = world.tick();
        if self.tended.replace(tick) == Some(tick) {
            return;
        }
        self.settling.sort_unstable();
        self.settling.dedup();
        self.settling.retain(|id| {
            let twin = self.by_id.get_mut(id).filter(|twin| twin.is_in(world));
            let Some(twin) = twin else { return false };
            let has_items_due = twin.take_items(world, None, false).is_ok() && twin.has_items_due();
            let is_playing = twin.is_resting && !world.feeding().has_played_out(twin.local);
            has_items_due || is_playing
        });
        if !self.leaving.is_empty() {
            self.see_off(world, events);
        }
    }

    fn see_off(&mut self, world: &mut World, events: &mut Vec<NetEvent>) {
        let vehicles = BTreeSet::from_iter(world.feeds.rides().map(|(_, vehicle)| vehicle));
        let mut next = Some(0);
        while let Some(&id) = next.and_then(|next| self.leaving.range(next..).next()) {
            next = id.checked_add(1);
            let twin = &self.by_id[&id];
            // It lasts for a step at least, so that its last fields can be read.
            let must_wait = twin.departure.is_some_and(|Departure { tick, time, .. }| {
                tick == world.tick()
                    || vehicles.contains(&twin.local) && world.time() < time + ALIGHTING
            });
            if !must_wait && (!twin.is_in(world) || world.feeding().has_played_out(twin.local)) {
                self.remove(world, id, LeftReason::Despawned, events);
            }
        }
    }
}
