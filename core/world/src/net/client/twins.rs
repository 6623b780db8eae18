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
    /// Their ids, by their characters' handles on the server.
    ids: BTreeMap<Handle, u64>,
    /// Those that the server has said are leaving, and that are still being shown.
    leaving: BTreeSet<u64>,
    /// Those that have come to rest or have items to show, and so will get no further update that would see to that.
    settling: Vec<u64>,
    /// The last tick in which both of those were seen to.
    tended: Option<u64>,
    /// All that have been said to leave, with the server's time, so that a late packet does not bring them back.
    pub departed: BTreeMap<u64, f64>,
    /// The lineage of the session.
    lineage: Option<u32>,
    /// The number of the next message for each twin that earlier sessions of that lineage had.
    next_messages: BTreeMap<u64, u64>,
}

/// An update that has been checked against this world.
pub(super) struct Decoded {
    pub update: Update,
    /// This world's kind for the update's introduction, if it has one.
    pub kind: Option<KindId>,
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
        update.introduction().is_some()
            && !self.by_id.contains_key(&id)
            && !self.departed.contains_key(&id)
    }

    /// Applies an update to its twin, and first adds the twin if it is new.
    pub fn take(
        &mut self,
        world: &mut World,
        decoded: &mut Decoded,
        delivery: Delivery,
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let Delivery { header, clock, .. } = delivery;
        let update = &mut decoded.update;
        let id = update.motion.id;
        let is_new = self.lacks(update);
        if is_new && let Some(kind) = decoded.kind {
            self.add(world, update, kind, delivery, events)?;
        }
        let Update { motion, news } = update;
        let departure = news.as_ref().and_then(|news| news.departure);
        if departure.is_some() {
            self.departed.insert(id, header.time);
        }
        let vehicle = motion.stance.vehicle;
        let vehicle =
            vehicle.map(|id| self.by_id.get(&id).map_or(Handle::default(), |own| own.local));
        let Some(twin) = self.by_id.get_mut(&id) else { return Ok(()) };
        let is_current = header.sequence > twin.sequence && twin.departure.is_none();
        if !is_new && !is_current {
            return Ok(());
        }
        let local = twin.local;
        if twin.is_in(world) {
            let was_due = twin.has_items_due();
            let arrival = Arrival { header, clock, vehicle, is_new };
            let is_fed = twin.take(world, motion, news.as_mut(), arrival, events)?;
            let has_come_to_rest = is_fed && twin.is_resting && !is_new;
            let has_become_due = twin.has_items_due() && !was_due;
            if has_come_to_rest || has_become_due {
                self.settling.push(id);
            }
            if let Some(news) = news {
                self.take_aims(world, local, news, Grid::new(header.precision))?;
            }
        } else {
            twin.departure = departure.map(|reason| Departure::new(reason, world));
        }
        if departure.is_some() {
            self.leaving.insert(id);
        }
        Ok(())
    }

    fn add(
        &mut self,
        world: &mut World,
        update: &Update,
        kind: KindId,
        delivery: Delivery,
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let Some(introduction) = update.introduction() else {
            return Ok(());
        };
        let remote = introduction.remote;
        // A twin that is still shown leaving goes at once if its character enters again, or if its room is needed.
        if let Some(&earlier) = self.ids.get(&remote) {
            self.remove(world, earlier, LeftReason::OutOfRange, events);
        }
        if let Some(&oldest) = self.leaving.first()
            && self.by_id.len() >= delivery.max_characters
        {
            self.remove(world, oldest, LeftReason::NoRoom, events);
        }
        let pose = update.motion.stance.pose(Grid::new(delivery.header.precision));
        let mut twin = Twin::spawn(world, kind, delivery.filtering, introduction, &pose)?;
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
            self.remove_played_out(world, events);
        }
    }

    fn remove_played_out(&mut self, world: &mut World, events: &mut Vec<NetEvent>) {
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
