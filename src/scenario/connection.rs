//! One connection from a scenario's server to its world, over a network that is late and loses packets.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::schema::Feed;
use crate::checks::{check_memory, invalid};
use crate::world::Random;
use crate::{
    Error, Handle, KindId, NetEvent, Replica, ReplicaSettings, Replicator, ReplicatorSettings,
    World,
};

/// Metres. Replication rounds positions to no less.
const FINEST: f32 = 0.001;
/// Bytes that are set aside for one update of one character, so that a steady tick need not allocate.
const UPDATE_BYTES: usize = 24;

/// Packets on their way.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct InFlight {
    /// Each one's time of arrival and its length, as they were sent.
    packets: Vec<(f64, usize)>,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl InFlight {
    fn send(&mut self, arrival: f64, packet: &[u8]) {
        self.packets.push((arrival, packet.len()));
        self.bytes.extend_from_slice(packet);
    }

    /// Hands over those that have arrived, and closes the gaps that they leave.
    fn deliver(
        &mut self,
        now: f64,
        mut take: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut result = Ok(());
        let mut next = 0;
        let mut kept = 0;
        self.packets.retain(|&(arrival, length)| {
            let packet = next..next + length;
            next = packet.end;
            if arrival <= now {
                if result.is_ok() {
                    result = take(&self.bytes[packet]);
                }
                return false;
            }
            self.bytes.copy_within(packet, kept);
            kept += length;
            true
        });
        self.bytes.truncate(kept);
        result
    }
}

/// What a snapshot holds of a connection.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SavedConnection {
    replicator: ByteBuf,
    replica: ByteBuf,
    in_flight: InFlight,
}

pub(super) struct Connection {
    feed: Feed,
    /// The share of an interval by which its rounds are late, from 0 up to 1.
    phase: f64,
    /// The server's characters that it carries.
    originals: Vec<Handle>,
    replicator: Replicator,
    replica: Replica,
    in_flight: InFlight,
    /// Scratch.
    events: Vec<NetEvent>,
    reply: Vec<u8>,
}

impl Connection {
    pub fn new(
        feed: Feed,
        phase: f64,
        originals: &[Handle],
        tick_rate: f32,
    ) -> Result<Self, Error> {
        let mut sending = ReplicatorSettings::default();
        sending.precision = feed.precision.max(FINEST);
        sending.max_characters = originals.len();
        sending.bits_per_second = f32::INFINITY;
        // Nothing outlives its own connection here, and snapshots are to repeat.
        sending.identity = Some(0);
        let mut receiving = ReplicaSettings::default();
        receiving.filtering = feed.filtering();
        receiving.shares_clock = true;
        receiving.identity = Some(0);
        receiving.max_characters = crate::limits::CHARACTERS;

        let rounds = 2 + ((feed.delay + feed.jitter) * feed.rate.min(tick_rate)) as usize;
        let round_bytes = originals.len() * UPDATE_BYTES + sending.packet_size;
        check_memory("the packets on their way", rounds.saturating_mul(round_bytes))?;
        let in_flight = InFlight {
            packets: Vec::with_capacity(rounds * round_bytes.div_ceil(sending.packet_size)),
            bytes: Vec::with_capacity(rounds * round_bytes),
        };
        Ok(Self {
            feed,
            phase,
            originals: originals.into(),
            replicator: Replicator::new(&sending)?,
            replica: Replica::new(&receiving),
            in_flight,
            events: Vec::with_capacity(originals.len()),
            reply: Vec::with_capacity(sending.packet_size),
        })
    }

    pub fn set_catalogue(
        &mut self,
        client: &World,
        kinds: &[(KindId, KindId)],
    ) -> Result<(), Error> {
        self.replica.set_catalogue(client, kinds)
    }

    /// Sends a first round that takes no time and loses nothing, and returns the twins that it makes.
    pub fn open(&mut self, server: &World, client: &mut World) -> Result<Vec<Handle>, Error> {
        let mut packets = Vec::new();
        self.replicator.write_some(server, &self.originals, |packet| packets.push(packet.to_vec()));
        for packet in packets {
            self.in_flight.send(client.time(), &packet);
            self.receive(client)?;
        }
        let twin = |&original| {
            self.replica.local(original).ok_or_else(|| invalid("the feed", "has lost someone"))
        };
        self.originals.iter().map(twin).collect()
    }

    /// Gives the client the packets that have arrived. Its acknowledgements take no time.
    pub fn receive(&mut self, client: &mut World) -> Result<(), Error> {
        self.replica.read_sent(client, &mut self.events);
        self.events.clear();
        self.in_flight.deliver(client.time(), |packet| {
            self.events.clear();
            self.replica.read(client, packet, &mut self.events)?;
            if self.replica.reply_into(&mut self.reply) {
                self.replicator.read(&self.reply)?;
            }
            Ok(())
        })
    }

    /// Sends a round, if one has come due since the server's time was `before`.
    pub fn send(&mut self, server: &World, before: f64, mut random: Random) {
        let Feed { rate, delay, jitter, loss, .. } = self.feed;
        let round_at = |time: f64| (time * f64::from(rate) - self.phase).floor().max(0.0);
        if round_at(server.time()) == round_at(before) {
            return;
        }
        self.replicator.write_some(server, &self.originals, |packet| {
            let arrival = server.time() + f64::from(delay + random.between(-jitter, jitter));
            if random.unit() >= loss {
                self.in_flight.send(arrival, packet);
            }
        });
    }

    pub fn save(&self) -> SavedConnection {
        SavedConnection {
            replicator: self.replicator.snapshot().into(),
            replica: self.replica.snapshot().into(),
            in_flight: self.in_flight.clone(),
        }
    }

    pub fn restore(&mut self, client: &World, saved: SavedConnection) -> Result<(), Error> {
        let InFlight { packets, bytes } = &saved.in_flight;
        let length = packets.iter().try_fold(0_usize, |sum, packet| sum.checked_add(packet.1));
        if length != Some(bytes.len()) {
            return Err(Error::Snapshot("is damaged: its packets are not whole".into()));
        }
        self.replicator.restore(&saved.replicator)?;
        self.replica.restore(client, &saved.replica)?;
        self.in_flight.packets.clone_from(packets);
        self.in_flight.bytes.clone_from(bytes);
        Ok(())
    }
}
