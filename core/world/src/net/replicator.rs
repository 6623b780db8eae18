//! The server's end of one connection.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use glam::Vec3;
use teem_table::Handle;
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits::{self, ITEM_SLOTS};
use teem_table::placement::check_position;

use super::Value;
use super::bits::{GARBLED, Reader, Sender, Writer};
use super::packet::{
    Condition, Context, END, Header, LONGEST_NAME, MOST_UPDATES, PRECISIONS, SlotNews, Update,
};
use super::twins::Appearance;
use crate::World;
use crate::items::Bulletin;

/// The most messages that wait for one entity.
const MOST_MESSAGES: usize = 256;
/// Bits of messages after which no more go in one update.
const MESSAGE_BITS: usize = 8 * 1024;
/// The most packets whose acknowledgements are waited for.
const MOST_AWAITED: usize = 1 << 16;

/// What a [`Replicator`] sends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReplicatorSettings {
    /// Metres from the client's eye within which characters enter its world, from 0 to infinity. Default 200.
    pub radius: f32,
    /// Metres beyond that at which they leave it, from 0 to infinity. Default 10.
    pub margin: f32,
    /// Metres between the positions that can be sent, 0.001 to 10. Default 0.02.
    pub precision: f32,
    /// Bytes in a packet, 100 to 65,000. Only an entity whose own fields and messages need more goes beyond it. Default 1,200.
    pub packet_size: usize,
    /// The most characters that the client has at once, up to 16 million. Others wait until some have left.
    /// Default 100,000.
    pub max_characters: usize,
}

impl Default for ReplicatorSettings {
    fn default() -> Self {
        Self {
            radius: 200.0,
            margin: 10.0,
            precision: 0.02,
            packet_size: 1200,
            max_characters: 100_000,
        }
    }
}

/// A value, and the round in which it last changed. Rounds count from 1.
#[derive(Clone, Default)]
struct Tracked<T> {
    value: T,
    changed: u64,
}

impl<T> Tracked<T> {
    fn note(&mut self, is_same: bool, round: u64, value: impl FnOnce() -> T) {
        if !is_same {
            *self = Self { value: value(), changed: round };
        }
    }
}

struct Message {
    name: String,
    argument: Value,
    /// The first round that had it. Every later one has too.
    sent: u64,
}

#[derive(Default)]
struct Entity {
    id: u64,
    handle: Handle,
    /// The latest round of which the client has had it.
    acknowledged: u64,
    /// The round in which it left.
    left: Option<u64>,
    condition: Tracked<Condition>,
    bulletins: [Tracked<Bulletin>; ITEM_SLOTS],
    /// Each slot's item and prefix.
    holdings: [Tracked<(u32, String)>; ITEM_SLOTS],
    /// By field, the revision of its value.
    fields: Vec<Tracked<u64>>,
    first_message: u64,
    messages: VecDeque<Message>,
}

/// A packet whose acknowledgement is waited for.
struct Sent {
    round: u64,
    ids: Range<u64>,
}

/// Writes the characters near one client as packets, for its [`Replica`](crate::Replica). Make a new pair for each
/// connection. Packets may be lost, repeated or reordered, either way.
pub struct Replicator {
    settings: ReplicatorSettings,
    round: u64,
    next_id: u64,
    /// By id.
    entities: Vec<Entity>,
    ids: HashMap<Handle, u64>,
    /// The sequence number of the first of those that were sent.
    first_sent: u64,
    sent: VecDeque<Sent>,
    buffer: Vec<u8>,
}

impl std::fmt::Debug for Replicator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Replicator({} entities)", self.ids.len())
    }
}

impl Entity {
    /// Takes note of what has changed, and adds whatever the client has not acknowledged.
    fn describe(&mut self, world: &World, now: &Appearance, round: u64, update: &mut Update) {
        let known = self.acknowledged;
        self.condition
            .note(known > 0 && self.condition.value == now.condition, round, || now.condition);
        update.introduction = (known == 0).then_some(now.introduction);
        update.condition = (self.condition.changed > known).then_some(now.condition);
        for (slot, &(bulletin, prefix)) in now.slots.iter().enumerate() {
            let bits = &mut self.bulletins[slot];
            let holding = &mut self.holdings[slot];
            bits.note(bits.value == bulletin, round, || bulletin);
            holding.note(
                holding.value.0 == bulletin.item && holding.value.1 == prefix,
                round,
                || (bulletin.item, prefix.into()),
            );
            let prefix = (holding.changed > known).then(|| prefix.into());
            update.slots[slot] = (bits.changed.max(holding.changed) > known)
                .then_some(SlotNews { bulletin, prefix });
        }
        let fields = &world.fields;
        let own = fields.values.get(&self.handle).map_or(&[][..], Vec::as_slice);
        self.fields.resize(
            self.fields.len().max(own.last().map_or(0, |entry| entry.0 as usize + 1)),
            Tracked::default(),
        );
        for ((tracked, declared), field) in self.fields.iter_mut().zip(&fields.declared).zip(0..) {
            let (value, revision) = own
                .iter()
                .find(|entry| entry.0 == field)
                .map_or((&declared.default, 0), |entry| (&entry.1, entry.2));
            tracked.note(tracked.value == revision, round, || revision);
            if tracked.changed > known && !declared.is_removed {
                update.fields.push((field, value.clone()));
            }
        }
    }

    fn add_messages(&mut self, round: u64, update: &mut Update) {
        let mut bits = 0;
        for message in &mut self.messages {
            if bits > MESSAGE_BITS {
                break;
            }
            bits += 8 * message.name.len() + message.argument.bits();
            message.sent = message.sent.min(round);
            update.messages.push((message.name.clone(), message.argument.clone()));
        }
        update.first_message = self.first_message;
    }
}

impl Replicator {
    /// One whose client has nothing yet.
    pub fn new(settings: &ReplicatorSettings) -> Result<Self, Error> {
        check_range("the radius", settings.radius, 0.0, f32::INFINITY)?;
        check_range("the margin", settings.margin, 0.0, f32::INFINITY)?;
        check_range("the precision", settings.precision, PRECISIONS[0], PRECISIONS[1])?;
        check_range("the packet size", settings.packet_size as f32, 100.0, 65_000.0)?;
        check_range(
            "the most entities",
            settings.max_characters as f32,
            0.0,
            limits::CHARACTERS as f32,
        )?;
        let (round, next_id, entities, ids, first_sent, sent, buffer) = Default::default();
        Ok(Self {
            settings: settings.clone(),
            round,
            next_id,
            entities,
            ids,
            first_sent,
            sent,
            buffer,
        })
    }

    /// Whether a character is near enough to be sent.
    pub fn is_sending(&self, handle: Handle) -> bool {
        self.ids.contains_key(&handle)
    }

    /// Sends a message to the client's twin of a character: once, in order, and before it leaves. Returns `false`,
    /// and sends nothing, if the character is not being sent. A name has up to 64 bytes, and up to 256 messages
    /// wait for one character.
    pub fn send(
        &mut self,
        handle: Handle,
        name: &str,
        argument: impl Into<Value>,
    ) -> Result<bool, Error> {
        let argument = argument.into();
        argument.check()?;
        check_range("the length of a message's name", name.len() as f32, 0.0, LONGEST_NAME as f32)?;
        let Some(&id) = self.ids.get(&handle) else { return Ok(false) };
        let index = self.entities.partition_point(|entity| entity.id < id);
        let messages = &mut self.entities[index].messages;
        if messages.len() == MOST_MESSAGES {
            return Err(invalid(
                "the client",
                format!("has not acknowledged {MOST_MESSAGES} messages to one character"),
            ));
        }
        messages.push_back(Message { name: name.into(), argument, sent: u64::MAX });
        Ok(true)
    }

    /// Lets characters enter and leave, and returns the corners of the ground that they cover.
    fn gather(&mut self, world: &World, eye: Vec3) -> [Vec3; 2] {
        let ReplicatorSettings { radius, margin, max_characters, .. } = self.settings;
        self.entities.retain(|entity| entity.left.is_none_or(|left| entity.acknowledged < left));
        world.crowd.visit_near(eye, radius, |handle| {
            if self.entities.len() < max_characters && !self.ids.contains_key(&handle) {
                self.ids.insert(handle, self.next_id);
                self.entities.push(Entity { id: self.next_id, handle, ..Entity::default() });
                self.next_id += 1;
            }
        });
        let mut corners = [eye; 2];
        for entity in self.entities.iter_mut().filter(|entity| entity.left.is_none()) {
            let position = world.crowd.pose_of(entity.handle).map(|pose| Vec3::from(pose.position));
            match position.filter(|position| position.distance(eye) <= radius + margin + 0.01) {
                Some(position) => corners = [corners[0].min(position), corners[1].max(position)],
                None if self.ids.get(&entity.handle) == Some(&entity.id) => {
                    _ = self.ids.remove(&entity.handle)
                }
                None => {}
            }
        }
        corners
    }

    /// What to tell of one entity.
    fn update(&mut self, world: &World, index: usize) -> Update {
        let entity = &mut self.entities[index];
        let round = self.round;
        let mut update = Update { id: entity.id, ..Update::default() };
        entity.add_messages(round, &mut update);
        let is_sent = self.ids.get(&entity.handle) == Some(&entity.id);
        match world.appearance(entity.handle).filter(|_| is_sent) {
            Some(now) => {
                entity.describe(world, &now, round, &mut update);
                update.pose = Some(now.pose);
                // Until the client has its vehicle, a passenger is sent where it is in the world.
                let is_known = |id: &&u64| {
                    self.entities[self.entities.partition_point(|entity| entity.id < **id)]
                        .acknowledged
                        > 0
                };
                let vehicle = now.vehicle.and_then(|vehicle| {
                    Some((*self.ids.get(&vehicle).filter(is_known)?, world.crowd.pose_of(vehicle)?))
                });
                if let Some((id, vehicle)) = vehicle {
                    update.vehicle = Some(id);
                    update.pose = Some(vehicle.enclose(&now.pose));
                }
            }
            // It leaves only with the last of its messages.
            None if update.messages.len() < entity.messages.len() => update.stays = true,
            None => entity.left = entity.left.or(Some(round)),
        }
        update
    }

    /// Writes one update of every character near `eye`, and gives each packet to `send`. Returns how many
    /// updates that was. Call it at a steady rate, such as 10 Hz.
    pub fn write(
        &mut self,
        world: &World,
        eye: impl Into<[f32; 3]>,
        mut send: impl FnMut(&[u8]),
    ) -> Result<usize, Error> {
        let eye = eye.into();
        check_position(eye)?;
        self.round += 1;
        let [least, most] = self.gather(world, eye.into());
        let schema = world.schema();
        let time = world.time();
        let precision = self.settings.precision;
        let mut header = Header { schema, sequence: 0, time, precision, corner: [0; 2], width: 0 };
        header.corner = [least.x, least.z].map(|metres| header.steps(metres));
        let span =
            (header.steps(most.x) - header.corner[0]).max(header.steps(most.z) - header.corner[1]);
        header.width = 64 - span.leading_zeros();

        let mut index = 0;
        let mut held = None;
        let mut scale = Writer::bare();
        while index < self.entities.len() {
            header.sequence = self.first_sent + self.sent.len() as u64;
            let mut writer = Writer::new(Sender::Server, std::mem::take(&mut self.buffer));
            let mut context = Context::default();
            let first = index;
            header.write(&mut writer);
            while index < self.entities.len().min(first + MOST_UPDATES) {
                let update = held.take().unwrap_or_else(|| self.update(world, index));
                // Measuring costs as much as writing, so a plain update is taken to be as large as one can be.
                let bits = update
                    .most_bits()
                    .filter(|bits| writer.count + bits + 2 < 8 * self.settings.packet_size)
                    .unwrap_or_else(|| {
                        scale.count = 0;
                        update.write(&mut scale, &header, &mut context.clone());
                        scale.count
                    });
                if index > first && writer.count + bits + 2 > 8 * self.settings.packet_size {
                    held = Some(update);
                    break;
                }
                update.write(&mut writer, &header, &mut context);
                index += 1;
            }
            writer.number(END);
            self.buffer = writer.finish();
            send(&self.buffer);
            self.sent.push_back(Sent {
                round: self.round,
                ids: self.entities[first].id..self.entities[index - 1].id + 1,
            });
        }
        let forgotten = self.sent.len().saturating_sub(MOST_AWAITED);
        self.sent.drain(..forgotten);
        self.first_sent += forgotten as u64;
        Ok(self.entities.len())
    }

    /// Reads a packet from [`Replica::reply`](crate::Replica::reply). If it is refused, nothing changes.
    pub fn read(&mut self, packet: &[u8]) -> Result<(), Error> {
        let mut reader = Reader::open(Sender::Client, packet)?;
        let mut sequences = Vec::new();
        for _ in 0..reader.below(MOST_UPDATES + 1)? {
            let next = sequences.last().map_or(Some(0), |last: &u64| last.checked_add(1));
            sequences.push(
                next.and_then(|next| next.checked_add(reader.number().ok()?)).ok_or(GARBLED)?,
            );
        }
        for index in sequences
            .into_iter()
            .filter_map(|sequence| usize::try_from(sequence.checked_sub(self.first_sent)?).ok())
        {
            let Some(Sent { round, ids }) = self.sent.get_mut(index) else { break };
            let [first, last] = [ids.start, ids.end]
                .map(|id| self.entities.partition_point(|entity| entity.id < id));
            *ids = 0..0;
            for entity in &mut self.entities[first..last] {
                entity.acknowledged = entity.acknowledged.max(*round);
                while entity.messages.pop_front_if(|message| message.sent <= *round).is_some() {
                    entity.first_message += 1;
                }
            }
        }
        Ok(())
    }
}
