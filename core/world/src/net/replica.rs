//! The client's end of one connection.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crossbeam::channel;
use teem_table::Handle;
use teem_table::error::Error;
use teem_table::limits::ITEM_SLOTS;

use super::Value;
use super::bits::{GARBLED, LARGEST, Reader, Sender, Writer};
use super::clock::Clock;
use super::packet::{Condition, Context, Header, MOST_UPDATES, Update};
use crate::items::Bulletin;
use crate::{FieldId, Filtering, Sample, World};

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
}

impl Default for ReplicaSettings {
    fn default() -> Self {
        Self { filtering: Filtering::Avatar, max_characters: 100_000 }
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

struct Twin {
    local: Handle,
    remote: Handle,
    /// That of the newest packet that had it.
    sequence: u64,
    condition: Condition,
    /// The clock's, when it last had a sample.
    epoch: u32,
    next_message: u64,
    /// Each slot's last news, and whether a counter of it is still to be shown.
    slots: [(Bulletin, bool); ITEM_SLOTS],
}

/// Reads a [`Replicator`](crate::Replicator)'s packets into a world, as fed characters whose items are predicted.
///
/// That world needs the same kinds, items and fields as the server's, added in the same order. The
/// machines of the characters that it adds stay in their first states, with no effect.
pub struct Replica {
    settings: ReplicaSettings,
    twins: HashMap<u64, Twin>,
    locals: HashMap<Handle, Handle>,
    /// Those that have left, with the server's time, so that a late packet does not bring them back.
    departed: BTreeMap<u64, f64>,
    clock: Clock,
    /// Packets to acknowledge, and how many more times.
    heard: BTreeMap<u64, u8>,
    queue: (channel::Sender<Vec<u8>>, channel::Receiver<Vec<u8>>),
    updates: Vec<Update>,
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
        let (twins, locals, departed, clock, heard, updates) = Default::default();
        Self {
            settings: settings.clone(),
            twins,
            locals,
            departed,
            clock,
            heard,
            queue: channel::bounded(MOST_WAITING),
            updates,
        }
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
        PacketSender(self.queue.0.clone())
    }

    /// Reads the packets that senders have queued. Call it before each step.
    pub fn read_sent(&mut self, world: &mut World, events: &mut Vec<NetEvent>) {
        for _ in 0..self.queue.1.len() {
            let Ok(packet) = self.queue.1.try_recv() else { break };
            if let Err(error) = self.read(world, &packet, events) {
                events.push(NetEvent::Refused(error));
            }
        }
    }

    /// A packet that tells the server what has arrived, unless there is nothing to tell. Send one about as often as
    /// the server writes.
    pub fn reply(&mut self) -> Option<Vec<u8>> {
        let mut writer = Writer::new(Sender::Client, Vec::new());
        let mut next = 0;
        writer.number(Some(self.heard.len() as u64).filter(|&count| count > 0)?);
        self.heard.retain(|&sequence, repeats| {
            writer.number(sequence - std::mem::replace(&mut next, sequence.saturating_add(1)));
            *repeats -= 1;
            *repeats > 0
        });
        Some(writer.finish())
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
            let time = self.clock.local(header.time, world.time());
            updates
                .drain(..)
                .try_for_each(|update| self.take(world, update, (&header, time), events))?;
            self.heard.insert(header.sequence, REPEATS);
            if self.heard.len() > MOST_UPDATES {
                self.heard.pop_first();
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
        if header.schema != world.schema() {
            return Err(Error::Packet("is from a world with other kinds, items or fields"));
        }
        world.feeds.check_filtering(self.settings.filtering)?;
        let mut twins = self.twins.len();
        let mut departed = self.departed.len();
        updates.clear();
        while let Some(update) =
            Update::read(&mut reader, &header, &mut context, world.catalogue())?
        {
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

    /// Takes one update. `time` is the header's, on this world's clock.
    fn take(
        &mut self,
        world: &mut World,
        update: Update,
        (header, time): (&Header, f64),
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let id = update.id;
        let is_new =
            !self.twins.contains_key(&update.id) && !self.departed.contains_key(&update.id);
        if let Some((introduction, pose)) = update.introduction.zip(update.pose).filter(|_| is_new)
        {
            let local = world.spawn_twin(&introduction, &pose, self.settings.filtering)?;
            let remote = introduction.remote;
            let (sequence, condition, epoch, next_message, slots) = Default::default();
            self.twins.insert(
                id,
                Twin { local, remote, sequence, condition, epoch, next_message, slots },
            );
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

impl Twin {
    /// Takes an update's items, fields and messages.
    fn take_rest(
        &mut self,
        world: &mut World,
        update: Update,
        is_new: bool,
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let character = self.local;
        for ((news, (known, is_due)), slot) in
            update.slots.into_iter().zip(&mut self.slots).zip(0..)
        {
            if let Some(news) = news {
                let bulletin = Bulletin {
                    item: news.prefix.as_ref().map_or(known.item, |_| news.bulletin.item),
                    ..news.bulletin
                };
                *is_due |= std::mem::replace(known, bulletin) != bulletin;
                // A world that has no room for another prefix shows the clips of the last.
                news.prefix.into_iter().for_each(|prefix| {
                    _ = world.equip(character).and_then(|mut items| items.set_prefix(slot, &prefix))
                });
            }
            *is_due = *is_due && world.equip(character)?.hear(slot, *known, !is_new)?;
        }
        for (index, value) in update.fields {
            let field = world.fields.id_at(index);
            let old = world.set_field(character, field, value)?;
            let new = world.field(character, field)?;
            if old != *new && !is_new {
                let (path, slice, old) = old.narrowed(new, Vec::new());
                events.push(NetEvent::FieldChanged { character, field, path, slice, old });
            }
        }
        for ((name, argument), number) in update.messages.into_iter().zip(update.first_message..) {
            if number >= self.next_message {
                self.next_message = number + 1;
                events.push(NetEvent::Message { character, name, argument });
            }
        }
        Ok(())
    }
}
