//! The server's end of one connection.

use std::collections::VecDeque;
use std::ops::Range;

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use teem_table::error::{Error, check_range, invalid, require};
use teem_table::placement::check_position;
use teem_table::{Handle, limits};

use super::Value;
use super::bits::{GARBLED, Reader, Sender, Writer};
use super::entity::{Entity, MOST_MESSAGES, Message};
use super::packet::{
    Context, END, HIGHEST_COUNT, Header, LONGEST_NAME, MOST_UPDATES, PRECISIONS, Update,
};
use crate::World;
use crate::snapshot::seal::{seal, unseal};

/// The start of its snapshots.
const MAGIC: &[u8; 8] = b"TEEMSEND";
/// Rounds before one that was acknowledged from which no acknowledgement is still hoped for.
const PATIENCE: u64 = 64;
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

/// A packet whose acknowledgement is waited for.
#[derive(Clone, Serialize, Deserialize)]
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
    ids: FxHashMap<Handle, u64>,
    /// The sequence number of the first of those that were sent.
    first_sent: u64,
    sent: VecDeque<Sent>,
    /// Scratch.
    buffer: Vec<u8>,
    sequences: Vec<u64>,
    listed: FxHashSet<Handle>,
}

/// What a snapshot holds of one.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    round: u64,
    next_id: u64,
    /// Each with whether it is being sent, and is not just waiting to leave.
    entities: Vec<(Entity, bool)>,
    first_sent: u64,
    sent: VecDeque<Sent>,
}

impl std::fmt::Debug for Replicator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Replicator({} entities)", self.ids.len())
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
        Ok(Self {
            settings: settings.clone(),
            round: 0,
            next_id: 0,
            entities: Vec::new(),
            ids: FxHashMap::default(),
            first_sent: 0,
            sent: VecDeque::with_capacity(PATIENCE as usize),
            buffer: Vec::with_capacity(settings.packet_size),
            sequences: Vec::with_capacity(PATIENCE as usize),
            listed: FxHashSet::default(),
        })
    }

    /// What it knows of its client, to keep with its world's snapshot where both ends are saved together.
    pub fn snapshot(&self) -> Vec<u8> {
        let is_sent = |entity: &Entity| self.ids.get(&entity.handle) == Some(&entity.id);
        let saved = Saved {
            round: self.round,
            next_id: self.next_id,
            entities: self
                .entities
                .iter()
                .map(|entity| (entity.clone(), is_sent(entity)))
                .collect(),
            first_sent: self.first_sent,
            sent: self.sent.clone(),
        };
        seal(MAGIC, &saved)
    }

    /// Goes on from that, with its own settings. If it is refused, nothing changes.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), Error> {
        let Saved { round, next_id, entities, first_sent, sent } = unseal(MAGIC, snapshot)?;
        let is_sound = round.max(next_id).max(first_sent) < HIGHEST_COUNT
            && entities.is_sorted_by(|a, b| a.0.id < b.0.id)
            && entities.iter().all(|(entity, _)| entity.id < next_id && entity.is_sound())
            && sent.iter().all(|sent| sent.ids.start <= sent.ids.end && sent.round <= round);
        require(is_sound, "a connection")?;
        let being_sent =
            entities.iter().filter(|(entity, is_sent)| *is_sent && entity.left.is_none());
        self.ids = being_sent.map(|(entity, _)| (entity.handle, entity.id)).collect();
        self.entities = entities.into_iter().map(|(entity, _)| entity).collect();
        self.round = round;
        self.next_id = next_id;
        self.first_sent = first_sent;
        self.sent = sent;
        Ok(())
    }

    /// Whether a character is being sent.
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

    fn start_round(&mut self) {
        self.round += 1;
        self.entities.retain(|entity| entity.left.is_none_or(|left| entity.acknowledged < left));
    }

    /// Has a character enter, if it has not and there is room.
    fn admit(&mut self, handle: Handle) {
        if self.entities.len() < self.settings.max_characters && !self.ids.contains_key(&handle) {
            self.ids.insert(handle, self.next_id);
            self.entities.push(Entity::new(self.next_id, handle));
            self.next_id += 1;
        }
    }

    /// Has all leave but those who `stay`, and returns the corners of the ground that those cover.
    fn keep(&mut self, world: &World, stays: impl Fn(Handle, Vec3) -> bool) -> [Vec3; 2] {
        let mut corners = None;
        for entity in self.entities.iter().filter(|entity| entity.left.is_none()) {
            let position = world.crowd.pose_of(entity.handle).map(|pose| Vec3::from(pose.position));
            if let Some(position) = position.filter(|&position| stays(entity.handle, position)) {
                let [least, most] = corners.unwrap_or([position; 2]);
                corners = Some([least.min(position), most.max(position)]);
            } else if self.ids.get(&entity.handle) == Some(&entity.id) {
                self.ids.remove(&entity.handle);
            }
        }
        corners.unwrap_or_default()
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
        send: impl FnMut(&[u8]),
    ) -> Result<usize, Error> {
        let eye = eye.into();
        check_position(eye)?;
        let eye = Vec3::from(eye);
        let ReplicatorSettings { radius, margin, .. } = self.settings;
        self.start_round();
        world.crowd.visit_near(eye, radius, |handle| self.admit(handle));
        let corners =
            self.keep(world, |_, position| position.distance(eye) <= radius + margin + 0.01);
        Ok(self.write_packets(world, corners, send))
    }

    /// The same for characters of your own choice, wherever they are. Whoever is not among them, or is stale, leaves.
    pub fn write_some(
        &mut self,
        world: &World,
        characters: &[Handle],
        send: impl FnMut(&[u8]),
    ) -> usize {
        let mut listed = std::mem::take(&mut self.listed);
        listed.clear();
        self.start_round();
        for &handle in characters.iter().filter(|&&handle| world.contains(handle)) {
            listed.insert(handle);
            self.admit(handle);
        }
        let corners = self.keep(world, |handle, _| listed.contains(&handle));
        self.listed = listed;
        self.write_packets(world, corners, send)
    }

    fn write_packets(
        &mut self,
        world: &World,
        [least, most]: [Vec3; 2],
        mut send: impl FnMut(&[u8]),
    ) -> usize {
        let schema = world.schema(world.catalogue());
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
        self.entities.len()
    }

    /// Reads a packet from [`Replica::reply`](crate::Replica::reply). If it is refused, nothing changes.
    pub fn read(&mut self, packet: &[u8]) -> Result<(), Error> {
        let mut reader = Reader::open(Sender::Client, packet)?;
        let sequences = &mut self.sequences;
        sequences.clear();
        for _ in 0..reader.below(MOST_UPDATES + 1)? {
            let next = sequences.last().map_or(Some(0), |last: &u64| last.checked_add(1));
            sequences.push(
                next.and_then(|next| next.checked_add(reader.number().ok()?)).ok_or(GARBLED)?,
            );
        }
        let mut newest = 0;
        for index in sequences
            .iter()
            .filter_map(|sequence| usize::try_from(sequence.checked_sub(self.first_sent)?).ok())
        {
            let Some(Sent { round, ids }) = self.sent.get_mut(index) else { break };
            let [first, last] = [ids.start, ids.end]
                .map(|id| self.entities.partition_point(|entity| entity.id < id));
            *ids = 0..0;
            newest = newest.max(*round);
            for entity in &mut self.entities[first..last] {
                entity.acknowledged = entity.acknowledged.max(*round);
                while entity.messages.pop_front_if(|message| message.sent <= *round).is_some() {
                    entity.first_message += 1;
                }
            }
        }
        let is_done = |sent: &mut Sent| sent.ids.is_empty() || sent.round + PATIENCE < newest;
        while self.sent.pop_front_if(is_done).is_some() {
            self.first_sent += 1;
        }
        Ok(())
    }
}
