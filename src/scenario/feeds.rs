//! The server that a scenario's fed groups are simulated on, and its connections to the scenario's world.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::connection::{Connection, SavedConnection};
use super::schema::Feed;
use crate::world::Random;
use crate::{Command, Error, Handle, KindId, Sample, World};

/// The most connections that one group is spread over, so that each tick has a like share of its updates.
const MOST_CONNECTIONS: usize = 8;
/// Fewer characters than this are not worth another.
const LEAST_SHARE: usize = 64;
/// The first of the connections' random streams, which count down. Characters' own count up from 0.
const STREAM: u64 = u64::MAX - 2;

/// A snapshot of format 1 may have bare samples on their way, in place of connections.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Traffic {
    in_flight: Vec<SampleInFlight>,
}

#[derive(Deserialize)]
struct SampleInFlight {
    to: Handle,
    sample: Sample,
    capabilities: u32,
    groups: u32,
}

pub(super) struct Feeds {
    pub server: World,
    seed: u64,
    /// Each of the server's kinds, and that of its twins.
    kinds: Vec<(KindId, KindId)>,
    connections: Vec<Connection>,
    /// By twin.
    originals: BTreeMap<Handle, Handle>,
}

impl Feeds {
    pub fn new(server: World, seed: u64) -> Self {
        Self {
            server,
            seed,
            kinds: Vec::new(),
            connections: Vec::new(),
            originals: BTreeMap::new(),
        }
    }

    /// Has the server's characters of a kind be shown as `twin_kind`. Call it for each of its kinds.
    pub fn map_kind(
        &mut self,
        client: &World,
        kind: KindId,
        twin_kind: KindId,
    ) -> Result<(), Error> {
        if self.kinds.contains(&(kind, twin_kind)) {
            return Ok(());
        }
        self.kinds.push((kind, twin_kind));
        for connection in &mut self.connections {
            connection.set_catalogue(client, &self.kinds)?;
        }
        Ok(())
    }

    /// Starts sending a group to the client, and returns its twins.
    pub fn connect(
        &mut self,
        client: &mut World,
        originals: &[Handle],
        feed: Feed,
        tick_rate: f32,
    ) -> Result<Vec<Handle>, Error> {
        let turns = ((tick_rate / feed.rate).ceil() as usize).clamp(1, MOST_CONNECTIONS);
        let mut twins = Vec::new();
        for share in originals.chunks(originals.len().div_ceil(turns).max(LEAST_SHARE)) {
            // Half way between ticks, so that rounding decides nothing.
            let phase = ((self.connections.len() % turns) as f64 + 0.5) / turns as f64;
            let mut connection = Connection::new(feed, phase, share, tick_rate)?;
            connection.set_catalogue(client, &self.kinds)?;
            twins.extend(connection.open(&self.server, client)?);
            self.connections.push(connection);
        }
        self.originals.extend(twins.iter().copied().zip(originals.iter().copied()));
        Ok(twins)
    }

    /// The character on the server that a twin follows.
    pub fn original_of(&self, twin: Handle) -> Option<Handle> {
        self.originals.get(&twin).copied()
    }

    /// Gives the client the packets that have arrived, then steps the server and sends more.
    pub fn step(&mut self, client: &mut World, dt: f32) -> Result<(), Error> {
        for connection in &mut self.connections {
            connection.receive(client)?;
        }
        let before = self.server.time();
        self.server.step(dt)?;
        let seed = self.seed ^ self.server.tick().rotate_left(32);
        for (connection, index) in self.connections.iter_mut().zip(0..) {
            connection.send(&self.server, before, Random::new(seed, STREAM - index));
        }
        Ok(())
    }

    pub fn save(&self) -> Vec<SavedConnection> {
        self.connections.iter().map(Connection::save).collect()
    }

    pub fn restore(&mut self, client: &World, saved: Vec<SavedConnection>) -> Result<(), Error> {
        if saved.len() != self.connections.len() {
            return Err(Error::Snapshot("is damaged: it does not fit its own feeds".into()));
        }
        for (connection, saved) in self.connections.iter_mut().zip(saved) {
            connection.restore(client, saved)?;
        }
        Ok(())
    }

    /// For restored worlds whose snapshot has no connections: these go on as they were opened, and so send all that has
    /// changed since. Restoring them is the only way that they have of taking a restored world for the same one.
    pub fn keep_connections(&mut self, client: &World) -> Result<(), Error> {
        self.restore(client, self.save())
    }
}

impl Traffic {
    /// Hands its samples over at once.
    pub fn deliver(self, client: &mut World) -> Result<(), Error> {
        for SampleInFlight { to, sample, capabilities, groups } in self.in_flight {
            let Ok(latest) = client.latest_sample(to) else { continue };
            client.apply(to, Command::Sample(sample))?;
            if sample.time > latest.time {
                client.apply(to, Command::SetCapabilities(capabilities))?;
                client.apply(to, Command::SetGroups(groups))?;
            }
        }
        Ok(())
    }
}
