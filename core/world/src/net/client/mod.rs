//! The client's end of one connection.

mod clock;
mod event;
mod link;
mod twin;
mod twins;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use clock::Clock;
use crossbeam::channel;
pub use event::NetEvent;
use link::{Link, SessionStatus};
use serde::{Deserialize, Serialize};
use teem_table::Handle;
use teem_table::error::{Error, require};
use twins::{Decoded, Delivery, Twins};

use super::catalogue::Catalogue;
use super::wire::{Context, GARBLED, Header, LARGEST, MOST_UPDATES, Reader, Sender, Update};
use super::{LeftReason, identity_or_random};
use crate::snapshot::seal::{seal, unseal};
use crate::{Filtering, KindId, World};

/// The start of its snapshots.
const MAGIC: &[u8; 8] = b"TEEMRECV";
/// Seconds behind the newest at which a packet is too old to use.
const OLDEST: f64 = 5.0;
/// Packets from other threads that can wait to be read.
const MOST_WAITING: usize = 8192;
/// Departures that are remembered, for each character that there is room for. A small room can see many in a short time.
const DEPARTURES_EACH: usize = 16;
const LEAST_DEPARTURES: usize = 1 << 16;

/// How a [`Replica`] treats what it is sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReplicaSettings {
    /// The filter that characters enter with. Default: the avatar filter.
    pub filtering: Filtering,
    /// A packet that would make it more characters than this is refused. Default 100,000.
    pub max_characters: usize,
    /// Whether one program steps both worlds, and saves and restores both ends together. The clocks are then not matched from
    /// the packets, and a restored connection goes on where it was. Default false.
    pub shares_clock: bool,
    /// As [for a replicator](crate::ReplicatorSettings::identity). Default: a random one.
    pub identity: Option<u32>,
}

impl Default for ReplicaSettings {
    fn default() -> Self {
        Self {
            filtering: Filtering::Avatar,
            max_characters: 100_000,
            shares_clock: false,
            identity: None,
        }
    }
}

type Queue = (channel::Sender<Vec<u8>>, channel::Receiver<Vec<u8>>);

/// Hands packets to a [`Replica`] from any thread.
#[derive(Clone, Debug)]
pub struct PacketSender(channel::Sender<Vec<u8>>);

impl PacketSender {
    /// Queues a packet for [`Replica::read_sent`]. Returns `false` if it was dropped: the replica is gone, or has
    /// 8,192 waiting.
    pub fn send(&self, packet: &[u8]) -> bool {
        self.0.try_send(packet[..packet.len().min(LARGEST + 1)].to_vec()).is_ok()
    }
}

/// Reads a [`Replicator`](crate::Replicator)'s packets into a world, as fed characters whose items are predicted.
///
/// That world needs the same kinds, items and fields as the server's, added in the same order, unless it is
/// given a [catalogue](Self::set_catalogue). The machines of the characters that it adds stay in their first states, with no effect.
pub struct Replica {
    settings: ReplicaSettings,
    state: State,
    /// The life of the world that its twins are in, as that world's ledger has it.
    life: Option<u64>,
    /// What the server has, if that is less than this world has.
    catalogue: Option<Catalogue>,
    /// With a catalogue, this world's kind for each of the server's.
    kinds: BTreeMap<usize, KindId>,
    /// It is large, so it is made for the first sender.
    queue: OnceLock<Queue>,
    /// Scratch: the updates of the packet that is being read.
    updates: Vec<Decoded>,
}

/// What a snapshot holds of one.
#[derive(Serialize, Deserialize)]
struct State {
    link: Link,
    twins: Twins,
    clock: Clock,
    /// The world's time at the last packet that it took.
    heard_at: Option<f64>,
}

impl std::fmt::Debug for Replica {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Replica({} twins)", self.state.twins.by_id.len())
    }
}

impl Default for Replica {
    fn default() -> Self {
        Self::new(&ReplicaSettings::default())
    }
}

impl Replica {
    /// One that has heard nothing yet.
    pub fn new(settings: &ReplicaSettings) -> Self {
        let link = Link::new(identity_or_random(settings.identity));
        Self {
            settings: settings.clone(),
            state: State { link, twins: Twins::default(), clock: Clock::default(), heard_at: None },
            life: None,
            catalogue: None,
            kinds: BTreeMap::new(),
            queue: OnceLock::new(),
            updates: Vec::new(),
        }
    }

    /// Says what the server has, so that this world may have more: the items and fields that `world` has now, and these
    /// kinds. Each of the server's comes with the kind that its characters get here, which may look as it likes.
    pub fn set_catalogue(
        &mut self,
        world: &World,
        kinds: &[(KindId, KindId)],
    ) -> Result<(), Error> {
        kinds.iter().try_for_each(|&(_, own)| world.character(own).map(drop))?;
        self.kinds = kinds.iter().map(|&(server, own)| (server.index(), own)).collect();
        let places = self.kinds.last_key_value().map_or(0, |(index, _)| index + 1);
        self.catalogue = Some(Catalogue { kinds: places, ..world.catalogue() });
        Ok(())
    }

    /// What it has heard, to keep with its world's snapshot. Packets that senders have queued are not in it.
    pub fn snapshot(&self) -> Vec<u8> {
        seal(MAGIC, &self.state)
    }

    /// Goes on from that, with its own settings and catalogue. If it is refused, nothing changes.
    ///
    /// Unless it [shares its clock](ReplicaSettings::shares_clock), its server has gone on without it. It then asks for
    /// everything again, and its twins stay until that comes.
    pub fn restore(&mut self, world: &World, snapshot: &[u8]) -> Result<(), Error> {
        let mut state: State = unseal(MAGIC, snapshot)?;
        let is_sound = state.clock.is_sound()
            && state.link.is_sound()
            && state.twins.are_sound(world.catalogue().items);
        require(is_sound, "a connection")?;
        if !self.settings.shares_clock {
            state.link = self.state.link.renewed();
        }
        self.state = state;
        self.life = None;
        Ok(())
    }

    /// The twin in this world of a character of the server's, from when it enters until it leaves.
    pub fn local(&self, remote: Handle) -> Option<Handle> {
        self.state.twins.local(remote)
    }

    /// Each twin's handle in this world and then its character's in the server's.
    pub fn twins(&self) -> impl ExactSizeIterator<Item = (Handle, Handle)> {
        self.state.twins.by_id.values().map(|twin| (twin.local, twin.remote))
    }

    /// Removes all its twins, as when you disconnect. If it reads on, they are sent again.
    pub fn clear(&mut self, world: &mut World, events: &mut Vec<NetEvent>) {
        self.disconnect(world, LeftReason::Cleared, events);
    }

    fn disconnect(&mut self, world: &mut World, reason: LeftReason, events: &mut Vec<NetEvent>) {
        self.state.twins.clear(world, reason, events);
        self.state.link = self.state.link.renewed();
        self.state.clock = Clock::default();
        self.state.heard_at = None;
    }

    /// Seconds of the world's time since it last took a packet, if it has. A server that writes always sends one.
    pub fn silence(&self, world: &World) -> Option<f64> {
        Some(world.time() - self.state.heard_at?)
    }

    /// The time on the server's clock that a twin is shown at, in seconds. `None` if it is not a fed character of
    /// `world`, or no packet has come.
    pub fn shown_time(&self, world: &World, local: Handle) -> Option<f64> {
        let latency = world.status(local).ok()?.latency?;
        Some(world.time() - f64::from(latency) - self.state.clock.offset?)
    }

    /// A way to hand it packets from other threads.
    pub fn sender(&self) -> PacketSender {
        PacketSender(self.queue.get_or_init(|| channel::bounded(MOST_WAITING)).0.clone())
    }

    /// Reads the packets that senders have queued, and removes the twins that have been shown leaving. Call it before each
    /// step. Without it, those go when the next packet is read.
    pub fn read_sent(&mut self, world: &mut World, events: &mut Vec<NetEvent>) {
        self.tend(world, events);
        let Some(queue) = self.queue.get().map(|queue| queue.1.clone()) else { return };
        for packet in queue.try_iter().take(queue.len()) {
            if let Err(error) = self.read(world, &packet, events) {
                events.push(NetEvent::Refused(error));
            }
        }
    }

    fn tend(&mut self, world: &mut World, events: &mut Vec<NetEvent>) {
        if self.life.replace(world.ledger.life).is_some_and(|life| life != world.ledger.life) {
            self.disconnect(world, LeftReason::Restarted, events);
        }
        self.state.twins.tend(world, events);
    }

    /// A packet that tells the server what has arrived, unless there is nothing to tell. Send one about as often as
    /// the server writes.
    pub fn reply(&mut self) -> Option<Vec<u8>> {
        let mut packet = Vec::new();
        self.reply_into(&mut packet).then_some(packet)
    }

    /// The same, into a buffer of your own. Returns whether there was anything to tell.
    pub fn reply_into(&mut self, packet: &mut Vec<u8>) -> bool {
        self.state.link.reply(self.settings.shares_clock, packet)
    }

    /// Reads one packet, and adds to `events`. If that is an error, nothing changes.
    ///
    /// One of another connection is no error, since those come whenever an end has restarted, but it is
    /// [refused](NetEvent::Refused). One that is more than five seconds older than the newest is ignored.
    pub fn read(
        &mut self,
        world: &mut World,
        packet: &[u8],
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let header = self.decode(world, packet)?;
        let is_same_world = self.life.is_none_or(|life| life == world.ledger.life);
        if is_same_world {
            self.check_room(&header)?;
        }
        self.tend(world, events);
        // In another world, that has just removed the twins that took the room.
        if !is_same_world {
            self.check_room(&header)?;
        }
        let state = &mut self.state;
        match state.link.session_status(&header) {
            SessionStatus::Foreign => {
                state.link.greet(&header);
                events.push(NetEvent::Refused(Error::Packet("is of another connection")));
                return Ok(());
            }
            SessionStatus::Opening => {
                state.twins.start_again(world, header.lineage, events);
                state.link.open(&header);
                state.clock = Clock::default();
            }
            SessionStatus::Followed if header.time < state.clock.newest - OLDEST => return Ok(()),
            SessionStatus::Followed => {}
        }
        self.take(world, &header, events)
    }

    /// Reads a packet's updates, if they fit this world.
    fn decode(&mut self, world: &World, packet: &[u8]) -> Result<Header, Error> {
        let mut reader = Reader::open(Sender::Server, packet)?;
        let header = Header::read(&mut reader)?;
        let own = world.catalogue();
        let catalogue = self.catalogue.unwrap_or(own);
        let schema = world.schema(catalogue);
        if header.schema.catalogue != schema.catalogue {
            return Err(Error::Packet("is from a world with other kinds, items or fields"));
        }
        if header.schema.kinds != schema.kinds && self.catalogue.is_none() {
            return Err(Error::Packet(
                "is from a world whose kinds differ, or are in another order",
            ));
        }
        world.feeds.check_filtering(self.settings.filtering)?;
        let usable = Catalogue { items: catalogue.items.min(own.items), ..catalogue };
        let mut context = Context::default();
        self.updates.clear();
        while let Some(update) = Update::read(&mut reader, &header, &mut context, usable)? {
            let mut fields = update.news.iter().flat_map(|news| &news.fields);
            let is_typed = fields.all(|(field, value)| {
                world.fields.check(world.fields.id_at(*field), value).is_ok()
            });
            if !is_typed || self.updates.len() == MOST_UPDATES {
                return Err(GARBLED);
            }
            let kind = self.kind_of(world, &update)?;
            self.updates.push(Decoded { update, kind });
        }
        Ok(header)
    }

    /// The kind that an update introduces, if it does.
    fn kind_of(&self, world: &World, update: &Update) -> Result<Option<KindId>, Error> {
        let Some(introduction) = update.introduction() else { return Ok(None) };
        let kind = match self.catalogue {
            Some(_) => self.kinds.get(&(introduction.kind as usize)).copied(),
            None => Some(world.kind_at(introduction.kind)),
        };
        match kind {
            Some(kind) if world.character(kind).is_ok() => Ok(Some(kind)),
            _ => Err(Error::Packet("has a kind that this world lacks")),
        }
    }

    fn check_room(&self, header: &Header) -> Result<(), Error> {
        let none = Twins::default();
        let twins = match self.state.link.session_status(header) {
            SessionStatus::Foreign => return Ok(()),
            SessionStatus::Opening => &none,
            SessionStatus::Followed => &self.state.twins,
        };
        let added = self.updates.iter().filter(|decoded| twins.lacks(&decoded.update)).count();
        if twins.staying() + added > self.settings.max_characters {
            return Err(Error::Packet("has more characters than there is room for"));
        }
        Ok(())
    }

    fn take(
        &mut self,
        world: &mut World,
        header: &Header,
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let State { twins, clock, .. } = &mut self.state;
        if header.time.floor() > clock.newest.floor() {
            // The server tells of a departure again for as long as it has no receipt.
            let oldest = header.time - f64::from(header.owed_for) - 2.0 * OLDEST;
            twins.departed.retain(|_, time| *time >= oldest);
        }
        let ReplicaSettings { filtering, max_characters, shares_clock, .. } = self.settings;
        let now = if shares_clock { None } else { Some(world.time()) };
        clock.hear(header.sequence, header.time, now);
        let delivery = Delivery { header, clock, filtering, max_characters };
        for decoded in &mut self.updates {
            twins.take(world, decoded, delivery, events)?;
        }
        let most = max_characters.saturating_mul(DEPARTURES_EACH).max(LEAST_DEPARTURES);
        while twins.departed.len() > most {
            twins.departed.pop_first();
        }
        self.state.link.acknowledge(header.sequence);
        self.state.heard_at = Some(world.time());
        Ok(())
    }
}
