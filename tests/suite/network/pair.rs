//! The two ends of a connection, and the link between them.

use std::sync::LazyLock;

use glam::Vec3;
use teem::network::{LeftReason, ReplicaSettings};
use teem::{
    Character, CharacterSettings, FieldId, Goal, Handle, Item, ItemId, ItemSettings, KindId,
    Machine, Model, NetEvent, Replica, Replicator, ReplicatorSettings, Spawn, Tracker, Value,
    World, WorldSettings,
};
use teem_table::random::Random;

use crate::DT;

/// Indices of a connection's wires: the one to the client, and the one to the server.
pub const DOWN: usize = 0;
pub const UP: usize = 1;

static RIFLE: LazyLock<Item> = LazyLock::new(|| Item::new(ItemSettings::rifle()).unwrap());
static PERSON: LazyLock<Character> = LazyLock::new(|| {
    let mut settings = CharacterSettings::default();
    settings.trackers.push(Tracker::look("eyes", "head"));
    Character::new(&Model::person(), &settings).unwrap()
});

/// One way of a link, which now and then repeats a packet or holds one back.
pub struct Wire {
    pub loss: f32,
    /// Seconds, give or take 30 ms.
    pub delay: f32,
    random: Random,
    pub in_flight: Vec<(f64, Vec<u8>)>,
    pub bytes: usize,
}

impl Wire {
    fn send(&mut self, now: f64, packet: &[u8]) {
        self.bytes += packet.len();
        // The chances that the packet arrives, and that a copy of it does.
        for chance in [1.0 - self.loss, 0.05 * (1.0 - self.loss)] {
            let held = if self.random.unit() < 0.02 { 0.15 } else { 0.0 };
            let delay = self.delay + self.random.between(-0.03, 0.03) + held;
            if self.random.unit() < chance {
                self.in_flight.push((now + f64::from(delay), packet.to_vec()));
            }
        }
    }

    fn receive(&mut self, now: f64) -> impl Iterator<Item = Vec<u8>> {
        self.in_flight.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.in_flight.extract_if(.., move |packet| packet.0 <= now).map(|packet| packet.1)
    }
}

/// A client, with the server's end of its connection.
pub struct Connection {
    pub client: World,
    pub replicator: Replicator,
    pub replica: Replica,
    /// By `DOWN` and `UP`.
    pub wires: [Wire; 2],
    pub settings: ReplicatorSettings,
    pub eye: [f32; 3],
    /// Seconds of the client's clock to one of the server's.
    pub pace: f32,
    pub updates: usize,
    pub events: Vec<NetEvent>,
    ticks: u32,
    identities: Random,
}

/// A world with a kind, a rifle, and the fields `health` and `bag`.
pub struct Furnished {
    pub world: World,
    pub kind: KindId,
    pub rifle: ItemId,
    pub health: FieldId,
    pub bag: FieldId,
}

pub fn furnished(machine: &Machine) -> Furnished {
    let mut settings = WorldSettings::default();
    settings.threads = 1;
    let mut world = World::new(&settings).unwrap();
    let kind = world.add_kind(&PERSON, machine).unwrap();
    let rifle = world.add_item(&RIFLE);
    let health = world.add_field("health", 100).unwrap();
    let bag = world.add_field("bag", Vec::new()).unwrap();
    Furnished { world, kind, rifle, health, bag }
}

impl Connection {
    pub fn new(loss: f32, machine: &Machine, seed: u32) -> Self {
        let mut client = furnished(machine).world;
        // The clocks have nothing to do with each other.
        (0..7).for_each(|_| client.step(0.77).unwrap());
        let wire = |way: u32| Wire {
            loss,
            delay: 0.1,
            random: Random(2 * seed + way),
            in_flight: Vec::new(),
            bytes: 0,
        };
        let settings = ReplicatorSettings::default();
        let mut connection = Self {
            client,
            replicator: Replicator::new(&settings).unwrap(),
            replica: Replica::default(),
            wires: [1, 2].map(wire),
            settings,
            eye: [0.0; 3],
            pace: 1.0,
            updates: 0,
            events: Vec::new(),
            ticks: 0,
            identities: Random(seed),
        };
        connection.restart_replicator();
        connection.restart_replica();
        connection
    }

    pub fn restart_replicator(&mut self) {
        self.settings.identity = Some(self.identities.word());
        self.replicator = Replicator::new(&self.settings).unwrap();
    }

    /// Its old twins are removed first, with no events.
    pub fn restart_replica(&mut self) {
        self.replica.clear(&mut self.client, &mut Vec::new());
        let mut settings = ReplicaSettings::default();
        settings.identity = Some(self.identities.word());
        settings.max_characters = self.settings.max_characters;
        self.replica = Replica::new(&settings);
    }

    /// All of a tick but the server's step. It writes at 10 Hz.
    pub fn exchange(&mut self, server: &World) {
        self.ticks += 1;
        let now = f64::from(self.ticks) * f64::from(DT);
        let [down, up] = &mut self.wires;
        up.receive(now).for_each(|reply| self.replicator.read(&reply).unwrap());
        if self.ticks.is_multiple_of(3) {
            let send = |packet: &[u8]| {
                assert!(packet.len() <= 1200);
                down.send(now, packet)
            };
            self.updates += self.replicator.write(server, self.eye, send).unwrap();
            if let Some(reply) = self.replica.reply() {
                up.send(now, &reply);
            }
        }
        self.replica.read_sent(&mut self.client, &mut self.events);
        for packet in down.receive(now) {
            self.replica.read(&mut self.client, &packet, &mut self.events).unwrap();
        }
        self.client.step(DT * self.pace).unwrap();
    }

    pub fn set_loss(&mut self, loss: f32) {
        self.wires.iter_mut().for_each(|wire| wire.loss = loss);
    }

    /// Where the twin of a server's character is. A twin is the client's copy of a character.
    #[track_caller]
    pub fn shown(&self, remote: Handle) -> Vec3 {
        self.client.status(self.replica.local(remote).unwrap()).unwrap().position.into()
    }

    /// Checks that the client has twins of just these, and nothing else.
    #[track_caller]
    pub fn assert_has(&self, remotes: &[Handle]) {
        let mut listed = Vec::from_iter(self.replica.twins().map(|(_, remote)| remote));
        let mut expected = remotes.to_vec();
        listed.sort();
        expected.sort();
        assert_eq!(listed, expected);
        assert_eq!(self.client.len(), remotes.len());
    }
}

/// A server with one client.
pub struct Pair {
    pub server: World,
    pub link: Connection,
    pub kind: KindId,
    pub rifle: ItemId,
    pub health: FieldId,
    pub bag: FieldId,
}

impl Pair {
    pub fn new(loss: f32, machine: &Machine) -> Self {
        let Furnished { world, kind, rifle, health, bag } = furnished(machine);
        Self { server: world, link: Connection::new(loss, machine, 0), kind, rifle, health, bag }
    }

    pub fn with(loss: f32, change: impl FnOnce(&mut ReplicatorSettings)) -> Self {
        let mut pair = Self::new(loss, &Machine::travel());
        change(&mut pair.link.settings);
        pair.link.restart_replicator();
        pair.link.restart_replica();
        pair
    }

    pub fn step(&mut self) {
        self.server.step(DT).unwrap();
        self.link.exchange(&self.server);
    }

    pub fn run(&mut self, ticks: usize) -> Vec<NetEvent> {
        (0..ticks).for_each(|_| self.step());
        std::mem::take(&mut self.link.events)
    }

    pub fn spawn(&mut self, spawn: Spawn) -> Handle {
        self.server.spawn(self.kind, [spawn]).unwrap()[0]
    }

    /// One who walks along x at 1.34 m/s.
    pub fn walker(&mut self, z: f32) -> Handle {
        self.spawn(Spawn::at([0.0, 0.0, z]).goal(Goal::Direction([1.0, 0.0])))
    }

    /// Metres by which a twin is behind its character.
    pub fn lag(&self, remote: Handle) -> f32 {
        self.link.shown(remote).distance(self.server.status(remote).unwrap().position.into())
    }
}

pub fn reasons(events: &[NetEvent]) -> Vec<LeftReason> {
    let reason = |event: &NetEvent| match event {
        NetEvent::Left { reason, .. } => Some(*reason),
        _ => None,
    };
    events.iter().filter_map(reason).collect()
}

pub fn arguments(events: &[NetEvent]) -> Vec<Value> {
    let argument = |event: &NetEvent| match event {
        NetEvent::Message { argument, .. } => Some(argument.clone()),
        _ => None,
    };
    events.iter().filter_map(argument).collect()
}
