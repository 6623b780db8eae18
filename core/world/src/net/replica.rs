//! The client's end of one connection.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::OnceLock;

use crossbeam::channel;
use serde::{Deserialize, Serialize};
use teem_table::Handle;
use teem_table::error::{Error, require};

use super::Value;
use super::access::Catalogue;
use super::bits::{GARBLED, LARGEST, Reader, Sender, Writer};
use super::clock::Clock;
use super::packet::{Context, Header, Introduction, MOST_UPDATES, Update};
use super::twin::Twin;
use crate::snapshot::seal::{seal, unseal};
use crate::{FieldId, Filtering, KindId, Sample, World};

/// The start of its snapshots.
const MAGIC: &[u8; 8] = b"TEEMRECV";
/// Seconds behind the newest at which a packet is too old to use.
const OLDEST: f64 = 5.0;
/// How many replies acknowledge each packet, as they can be lost too.
const REPEATS: u8 = 3;
/// Packets from other threads that can wait to be read.
const MOST_WAITING: usize = 8192;
/// Departures that are remembered, for each character that there is room for.
const DEPARTURES_PER_ENTITY: usize = 16;

/// How a [`Replica`] treats what it is sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReplicaSettings {
    /// The filter that characters enter with. Default: the avatar filter.
    pub filtering: Filtering,
    /// A packet that would make it more characters than this is refused. Default 100,000.
    pub max_characters: usize,
    /// Whether the two worlds keep the same time, as when one program steps both. The clocks are then not matched from
    /// the packets. Default false.
    pub shares_clock: bool,
}

impl Default for ReplicaSettings {
    fn default() -> Self {
        Self { filtering: Filtering::Avatar, max_characters: 100_000, shares_clock: false }
    }
}

/// What a [`Replica`] reports.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum NetEvent {
    /// A character was added. Its fields have their first values, which are not reported.
    #[non_exhaustive]
    Entered {
        /// Its handle in this world.
        character: Handle,
        /// Its handle in the server's.
        remote: Handle,
    },
    /// A character was removed.
    #[non_exhaustive]
    Left {
        /// Its handle, which is now stale.
        character: Handle,
    },
    /// A field has a new value, which [`World::field`] gives.
    #[non_exhaustive]
    FieldChanged {
        /// Whose.
        character: Handle,
        /// Which.
        field: FieldId,
        /// The indices that lead through lists to the part that changed. Empty for the whole.
        path: Vec<usize>,
        /// If that part is a list of which a slice was replaced, the range that is new.
        slice: Option<Range<usize>>,
        /// What the part, or the slice, was.
        old: Value,
    },
    /// A message came, from [`Replicator::send`](crate::Replicator::send).
    #[non_exhaustive]
    Message {
        /// For whom.
        character: Handle,
        /// What it is called.
        name: String,
        /// What it carries.
        argument: Value,
    },
    /// A packet from a [`PacketSender`] was refused.
    Refused(Error),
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
    twins: BTreeMap<u64, Twin>,
    locals: HashMap<Handle, Handle>,
    /// Those that have left, with the server's time, so that a late packet does not bring them back.
    departed: BTreeMap<u64, f64>,
    clock: Clock,
    /// Packets to acknowledge, in order, and how many more times.
    heard: Vec<(u64, u8)>,
    /// What the server has, if that is not all of this world's, and the kind here of each of its own.
    catalogue: Option<Catalogue>,
    kinds: BTreeMap<usize, KindId>,
    /// It is large, so it is made for the first sender.
    queue: OnceLock<Queue>,
    updates: Vec<Update>,
}

/// What a snapshot holds of one.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    twins: BTreeMap<u64, Twin>,
    departed: BTreeMap<u64, f64>,
    clock: Clock,
    heard: Vec<(u64, u8)>,
}

impl std::fmt::Debug for Replica {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Replica({} entities)", self.twins.len())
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
        Self {
            settings: settings.clone(),
            twins: BTreeMap::new(),
            locals: HashMap::new(),
            departed: BTreeMap::new(),
            clock: Clock::default(),
            heard: Vec::new(),
            catalogue: None,
            kinds: BTreeMap::new(),
            queue: OnceLock::new(),
            updates: Vec::new(),
        }
    }

    /// Says what the server has, so that this world may have more: the items and fields that `world` has now, and these
    /// kinds. Each of the server's comes with the kind that its characters get here.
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

    /// What it has heard, to keep with its world's snapshot where both ends are saved together. Packets that senders
    /// have queued are not in it.
    pub fn snapshot(&self) -> Vec<u8> {
        let saved = Saved {
            twins: self.twins.clone(),
            departed: self.departed.clone(),
            clock: self.clock,
            heard: self.heard.clone(),
        };
        seal(MAGIC, &saved)
    }

    /// Goes on from that, with its own settings and catalogue. If it is refused, nothing changes.
    pub fn restore(&mut self, world: &World, snapshot: &[u8]) -> Result<(), Error> {
        let Saved { twins, departed, clock, heard } = unseal(MAGIC, snapshot)?;
        let is_sound = clock.is_sound()
            && twins.values().all(|twin| twin.is_sound(world.catalogue().items))
            && heard.len() <= MOST_UPDATES
            && heard.is_sorted_by(|a, b| a.0 < b.0)
            && heard.iter().all(|(_, repeats)| (1..=REPEATS).contains(repeats));
        require(is_sound, "a connection")?;
        self.locals = twins.values().map(|twin| (twin.remote, twin.local)).collect();
        self.twins = twins;
        self.departed = departed;
        self.clock = clock;
        self.heard = heard;
        Ok(())
    }

    /// The twin in this world of a character of the server's, from when it enters until it leaves.
    pub fn local(&self, remote: Handle) -> Option<Handle> {
        self.locals.get(&remote).copied()
    }

    /// The time on the server's clock that a twin is shown at, in seconds. `None` if it is not a fed character of
    /// `world`, or no packet has come.
    pub fn shown_time(&self, world: &World, local: Handle) -> Option<f64> {
        Some(world.time() - f64::from(world.status(local).ok()?.latency?) - self.clock.offset?)
    }

    /// A way to hand it packets from other threads.
    pub fn sender(&self) -> PacketSender {
        PacketSender(self.queue.get_or_init(|| channel::bounded(MOST_WAITING)).0.clone())
    }

    /// Reads the packets that senders have queued. Call it before each step.
    pub fn read_sent(&mut self, world: &mut World, events: &mut Vec<NetEvent>) {
        let Some(queue) = self.queue.get().map(|queue| queue.1.clone()) else { return };
        for packet in queue.try_iter().take(queue.len()) {
            if let Err(error) = self.read(world, &packet, events) {
                events.push(NetEvent::Refused(error));
            }
        }
    }

    /// A packet that tells the server what has arrived, unless there is nothing to tell. Send one about as often as
    /// the server writes.
    pub fn reply(&mut self) -> Option<Vec<u8>> {
        let mut packet = Vec::new();
        self.reply_into(&mut packet).then_some(packet)
    }

    /// The same, into a buffer of your own. Returns whether there was anything to tell.
    pub fn reply_into(&mut self, packet: &mut Vec<u8>) -> bool {
        if self.heard.is_empty() {
            return false;
        }
        let mut writer = Writer::new(Sender::Client, std::mem::take(packet));
        let mut next = 0;
        writer.number(self.heard.len() as u64);
        self.heard.retain_mut(|(sequence, repeats)| {
            writer.number(*sequence - std::mem::replace(&mut next, sequence.saturating_add(1)));
            *repeats -= 1;
            *repeats > 0
        });
        *packet = writer.finish();
        true
    }

    /// Reads one packet, and adds to `events`. If it is refused, nothing changes. One that is more than five
    /// seconds older than the newest is ignored.
    pub fn read(
        &mut self,
        world: &mut World,
        packet: &[u8],
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let mut updates = std::mem::take(&mut self.updates);
        let header = self.decode(world, packet, &mut updates)?;
        if header.time >= self.clock.newest - OLDEST {
            if header.time > self.clock.newest {
                self.departed.retain(|_, time| *time >= header.time - 2.0 * OLDEST);
            }
            let time = match self.settings.shares_clock {
                true => self.clock.shared(header.time),
                false => self.clock.local(header.time, world.time()),
            };
            updates
                .iter_mut()
                .try_for_each(|update| self.take(world, update, (&header, time), events))?;
            match self.heard.binary_search_by_key(&header.sequence, |heard| heard.0) {
                Ok(index) => self.heard[index].1 = REPEATS,
                Err(index) => self.heard.insert(index, (header.sequence, REPEATS)),
            }
            if self.heard.len() > MOST_UPDATES {
                self.heard.remove(0);
            }
        }
        self.updates = updates;
        Ok(())
    }

    fn decode(
        &self,
        world: &World,
        packet: &[u8],
        updates: &mut Vec<Update>,
    ) -> Result<Header, Error> {
        let mut reader = Reader::open(Sender::Server, packet)?;
        let mut context = Context::default();
        let header = Header::read(&mut reader)?;
        let own = world.catalogue();
        let catalogue = self.catalogue.unwrap_or(own);
        if header.schema != world.schema(catalogue) {
            return Err(Error::Packet("is from a world with other kinds, items or fields"));
        }
        world.feeds.check_filtering(self.settings.filtering)?;
        let mut twins = self.twins.len();
        let mut departed = self.departed.len();
        updates.clear();
        while let Some(update) = Update::read(
            &mut reader,
            &header,
            &mut context,
            [catalogue.kinds, catalogue.items.min(own.items)],
        )? {
            let is_typed = update.fields.iter().all(|(field, value)| {
                world.fields.check(world.fields.id_at(*field), value).is_ok()
            });
            let is_bounded = update.messages.iter().all(|message| message.1.check().is_ok());
            if !(is_typed && is_bounded)
                || update.vehicle == Some(update.id)
                || updates.len() == MOST_UPDATES
            {
                return Err(GARBLED);
            }
            if let Some(introduction) = &update.introduction {
                self.kind_of(world, introduction)?;
            }
            twins +=
                usize::from(update.introduction.is_some() && !self.twins.contains_key(&update.id));
            departed +=
                usize::from(update.pose.is_none() && !self.departed.contains_key(&update.id));
            updates.push(update);
        }
        // Departures are forgotten as the server's clock goes on.
        let has_room = twins <= self.settings.max_characters
            && (departed <= self.settings.max_characters.saturating_mul(DEPARTURES_PER_ENTITY)
                || header.time > self.clock.newest + 2.0 * OLDEST);
        has_room
            .then_some(header)
            .ok_or(Error::Packet("has more characters than there is room for"))
    }

    fn kind_of(&self, world: &World, introduction: &Introduction) -> Result<KindId, Error> {
        let kind = match self.catalogue {
            Some(_) => self.kinds.get(&(introduction.kind as usize)).copied(),
            None => Some(world.kind_at(introduction.kind)),
        };
        kind.filter(|&kind| world.character(kind).is_ok())
            .ok_or(Error::Packet("has a kind that this world lacks"))
    }

    /// Takes one update. `time` is the header's, on this world's clock.
    fn take(
        &mut self,
        world: &mut World,
        update: &mut Update,
        (header, time): (&Header, f64),
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let id = update.id;
        let is_new = update.introduction.is_some()
            && !self.twins.contains_key(&id)
            && !self.departed.contains_key(&id);
        if let Some((introduction, pose)) = update.introduction.zip(update.pose).filter(|_| is_new)
        {
            let kind = self.kind_of(world, &introduction)?;
            let local = world.spawn_twin(kind, &introduction, &pose, self.settings.filtering)?;
            let remote = introduction.remote;
            self.twins.insert(id, Twin { local, remote, ..Twin::default() });
            self.locals.insert(remote, local);
            events.push(NetEvent::Entered { character: local, remote });
        }
        let vehicle = update
            .vehicle
            .map(|id| self.twins.get(&id).map_or(Handle::default(), |twin| twin.local));
        let twin = self.twins.get_mut(&id).filter(|twin| {
            (is_new || header.sequence > twin.sequence) && world.contains(twin.local)
        });
        let is_leaving = update.pose.is_none() && !update.stays;
        if let Some(twin) = twin {
            twin.sequence = header.sequence;
            let character = twin.local;
            let old = twin.condition;
            twin.condition = update.condition.unwrap_or(old);
            if let Some(introduction) = update.introduction.as_ref().filter(|_| !is_new) {
                world.resize_twin(character, introduction)?;
            }
            if twin.condition != old || is_new {
                world.adopt(character, &twin.condition)?;
            }
            if (std::mem::replace(&mut twin.epoch, self.clock.epoch), old.teleports)
                != (self.clock.epoch, twin.condition.teleports)
            {
                world.feeding().forget_samples(character)?;
            }
            if let Some(pose) = update.pose {
                let [yaw, pitch, roll] = pose.angles;
                let error = [header.precision / 2.0; 3];
                let space = twin.condition.space;
                world.feeding().feed(
                    character,
                    Sample {
                        error,
                        pitch,
                        roll,
                        space,
                        vehicle,
                        ..Sample::new(time, pose.position, yaw)
                    },
                )?;
            }
            twin.take_rest(world, update, is_new, events)?;
        }
        if is_leaving {
            self.departed.insert(id, header.time);
            let Some(Twin { local, remote, .. }) = self.twins.remove(&id) else { return Ok(()) };
            if self.locals.get(&remote) == Some(&local) {
                self.locals.remove(&remote);
            }
            events
                .extend(world.despawn(&[local]).ok().map(|()| NetEvent::Left { character: local }));
        }
        Ok(())
    }
}
