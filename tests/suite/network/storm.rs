//! Everything that can go wrong with a network, at random, and all at once.

use std::collections::BTreeMap;

use glam::Vec3;
use teem::{Area, Command, FieldId, Goal, Handle, KindId, Machine, NetEvent, Spawn, Value, World};
use teem_table::random::Random;

use super::pair::{Connection, Furnished, furnished};
use crate::DT;

const HALF_WIDTH: f32 = 40.0;
/// Metres a second.
const SLOWEST: f32 = 0.8;
/// Seconds of silence after which a client may be out of touch. That is a gap of 2 s between packets as they were sent, and
/// the delay can fall by 0.8 s within it.
const OUT_OF_TOUCH: f64 = 1.2;
/// Ticks within which a teleport is shown, unless an outage has made it part of a longer jump.
const TELEPORT_TICKS: u32 = 450;
/// A twin has jumped if it moves at this many times its character's greatest speed.
const JUMP_RATIO: f32 = 3.0;

/// How a twin has been moving.
#[derive(Default)]
struct Track {
    place: Option<Vec3>,
    /// The tick of the last of its character's teleports that it has made.
    jumped: u32,
    /// The time of its newest sample, if its client has been out of touch since that.
    lost_at: Option<f64>,
}

struct Client {
    link: Connection,
    /// The tick until which nothing gets through, and the loss otherwise.
    outage_ends: u32,
    loss: f32,
    /// The numbers of the messages that must still come, by character.
    owed: BTreeMap<Handle, Vec<i64>>,
    /// The number of the last message that came, by character.
    heard: BTreeMap<Handle, i64>,
    /// The server's handle for each twin.
    remotes: BTreeMap<Handle, Handle>,
    tracks: BTreeMap<Handle, Track>,
}

struct Storm {
    server: World,
    kind: KindId,
    health: FieldId,
    bag: FieldId,
    clients: Vec<Client>,
    random: Random,
    tick: u32,
    /// Each character's greatest speed so far, and the ticks in which it was teleported.
    speeds: BTreeMap<Handle, f32>,
    teleports: BTreeMap<Handle, Vec<u32>>,
    saved: Vec<u8>,
    messages: i64,
    messages_heard: usize,
    /// How many steps of twins have had their speed checked.
    steps_checked: usize,
    fastest: f32,
}

impl Storm {
    fn new(seed: u32) -> Self {
        let Furnished { world: server, kind, health, bag, .. } = furnished(&Machine::travel());
        let client = |number: u32| {
            let mut link = Connection::new(0.0, &Machine::travel(), 10 * seed + number);
            link.settings.bits_per_second = [1e7, 1e5, 2e4][number as usize];
            link.settings.packet_size = 300;
            link.restart_replicator();
            Client {
                link,
                outage_ends: 0,
                loss: 0.0,
                owed: BTreeMap::new(),
                heard: BTreeMap::new(),
                remotes: BTreeMap::new(),
                tracks: BTreeMap::new(),
            }
        };
        Self {
            saved: server.snapshot(),
            server,
            kind,
            health,
            bag,
            clients: (0..3).map(client).collect(),
            random: Random(seed),
            tick: 0,
            speeds: BTreeMap::new(),
            teleports: BTreeMap::new(),
            messages: 0,
            messages_heard: 0,
            steps_checked: 0,
            fastest: 0.0,
        }
    }

    fn happens(&mut self, mean_seconds: f32) -> bool {
        self.random.unit() < DT / mean_seconds
    }

    fn place(&mut self) -> [f32; 3] {
        [
            self.random.between(-HALF_WIDTH, HALF_WIDTH),
            0.0,
            self.random.between(-HALF_WIDTH, HALF_WIDTH),
        ]
    }

    fn everyone(&self) -> Vec<Handle> {
        self.server.statuses().map(|status| status.handle).collect()
    }

    fn tell(&mut self, handle: Handle) {
        self.messages += 1;
        for client in &mut self.clients {
            if client.link.replicator.send(handle, "count", self.messages).unwrap() {
                client.owed.entry(handle).or_default().push(self.messages);
            }
        }
    }

    fn churn(&mut self) {
        let wander = Goal::Wander(Area::new([-HALF_WIDTH; 2], [HALF_WIDTH; 2]));
        if self.server.len() < 60 && self.happens(0.1) {
            let spawn =
                Spawn::at(self.place()).speed(self.random.between(SLOWEST, 4.0)).goal(wander);
            let born = self.server.spawn(self.kind, [spawn]).unwrap()[0];
            self.speeds.entry(born).or_insert(SLOWEST);
            self.tell(born);
        }
        for handle in self.everyone() {
            if self.happens(5.0) {
                self.server.set_field(handle, self.health, i64::from(self.tick)).unwrap();
            }
            if self.happens(20.0) {
                let bag = vec![Value::from("rope"); self.random.below(9)];
                self.server.set_field(handle, self.bag, bag).unwrap();
            }
            if self.happens(8.0) {
                let goal = if self.random.unit() < 0.5 { Goal::Stand } else { wander };
                self.server.apply(handle, Command::SetGoal(goal)).unwrap();
            }
            if self.happens(100.0) {
                let place = self.place();
                self.server.apply(handle, Command::Teleport(place)).unwrap();
                self.teleports.entry(handle).or_default().push(self.tick);
            }
            let dies = self.happens(30.0);
            if dies || self.happens(10.0) {
                self.tell(handle);
            }
            if dies {
                self.server.despawn(&[handle]).unwrap();
            }
        }
    }

    /// What a restart has cut off is not owed, and what a new client is sent may have reached the old one.
    fn restart_ends(&mut self) {
        if self.happens(20.0) {
            self.saved = self.server.snapshot();
        }
        let is_restored = self.happens(90.0);
        if is_restored {
            self.server.restore(&self.saved).unwrap();
        }
        for index in 0..self.clients.len() {
            let replicator_restarts = self.happens(90.0);
            let replica_restarts = self.happens(90.0);
            let client = &mut self.clients[index];
            if replicator_restarts {
                client.link.restart_replicator();
            }
            if replica_restarts {
                client.link.restart_replica();
                client.remotes.clear();
                client.heard.clear();
            }
            if is_restored || replicator_restarts || replica_restarts {
                client.owed.clear();
            }
        }
    }

    fn change_links(&mut self) {
        for index in 0..self.clients.len() {
            let loss_changes = self.happens(10.0);
            let delay_changes = self.happens(10.0);
            let pace_changes = self.happens(30.0);
            let outage_starts = self.happens(40.0);
            let client = &mut self.clients[index];
            let random = &mut self.random;
            if loss_changes {
                client.loss = random.between(0.0, 0.4);
            }
            if delay_changes {
                client.link.wires[random.below(2)].delay = random.between(0.03, 0.8);
            }
            if pace_changes {
                client.link.pace = random.between(0.98, 1.02);
            }
            if outage_starts {
                client.outage_ends = self.tick + (random.between(0.2, 3.5).powi(2) / DT) as u32;
            }
            client.link.set_loss(if self.tick < client.outage_ends { 1.0 } else { client.loss });
        }
    }

    fn step(&mut self) {
        self.tick += 1;
        self.server.step(DT).unwrap();
        for status in self.server.statuses() {
            let fastest = self.speeds.entry(status.handle).or_insert(SLOWEST);
            *fastest = fastest.max(Vec3::from(status.velocity).length());
        }
        for index in 0..self.clients.len() {
            self.clients[index].link.exchange(&self.server);
            self.check_events(index);
            self.check_speeds(index);
        }
    }

    fn check_events(&mut self, index: usize) {
        let Client { link, owed, heard, remotes, .. } = &mut self.clients[index];
        for event in link.events.drain(..) {
            match event {
                NetEvent::Entered { character, remote, .. } => {
                    assert_eq!(remotes.insert(character, remote), None)
                }
                NetEvent::Left { character, remote, .. } => {
                    assert_eq!(remotes.remove(&character), Some(remote))
                }
                NetEvent::Message { character, argument: Value::Integer(number), .. } => {
                    let remote = remotes[&character];
                    let last = heard.insert(remote, number);
                    assert!(last < Some(number), "a message came twice, or out of order");
                    let owed = owed.entry(remote).or_default();
                    assert!(
                        owed.first().is_none_or(|&first| first >= number),
                        "one was passed over"
                    );
                    owed.retain(|&own| own != number);
                    self.messages_heard += 1;
                }
                _ => {}
            }
        }
    }

    /// A twin may jump once for each teleport, and at its first sample after being out of touch.
    fn check_speeds(&mut self, index: usize) {
        let Client { link, tracks, .. } = &mut self.clients[index];
        let is_out_of_touch = link.replica.silence(&link.client) > Some(OUT_OF_TOUCH);
        for (local, remote) in link.replica.twins() {
            let track = tracks.entry(local).or_default();
            let place = Vec3::from(link.client.status(local).unwrap().position);
            let newest = link.client.latest_sample(local).unwrap().time;
            let has_regained = track.lost_at.take_if(|time| *time != newest).is_some();
            if is_out_of_touch {
                track.lost_at = Some(newest);
            }
            let Some(before) = track.place.replace(place) else { continue };
            if has_regained {
                continue;
            }
            let ratio = place.distance(before) / (DT * link.pace) / self.speeds[&remote];
            let mut teleports = self.teleports.get(&remote).into_iter().flatten();
            let is_unmade =
                |&&tick: &&u32| tick > track.jumped && tick + TELEPORT_TICKS > self.tick;
            if ratio >= JUMP_RATIO
                && let Some(&tick) = teleports.find(is_unmade)
            {
                track.jumped = tick;
                continue;
            }
            assert!(
                ratio < JUMP_RATIO,
                "client {index}, tick {}: {ratio} times its speed",
                self.tick
            );
            self.fastest = self.fastest.max(ratio);
            self.steps_checked += 1;
        }
    }

    fn check_agreement(&self) {
        let everyone = self.everyone();
        for Client { link, owed, .. } in &self.clients {
            link.assert_has(&everyone);
            assert!(owed.values().all(Vec::is_empty), "{owed:?}");
            for &remote in &everyone {
                let place = self.server.status(remote).unwrap().position;
                assert!(link.shown(remote).distance(place.into()) < 0.04);
                let local = link.replica.local(remote).unwrap();
                for field in [self.health, self.bag] {
                    assert_eq!(link.client.field(local, field), self.server.field(remote, field));
                }
            }
        }
    }
}

#[test]
fn after_any_storm_every_client_has_what_the_server_has_and_no_twin_has_rushed() {
    let seeds = std::env::var("TEEM_SEEDS").map_or(12, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut storm = Storm::new(seed);
        for _ in 0..3600 {
            storm.restart_ends();
            storm.change_links();
            storm.churn();
            storm.step();
        }
        for handle in storm.everyone() {
            storm.server.apply(handle, Command::SetGoal(Goal::Stand)).unwrap();
        }
        storm.clients.iter_mut().for_each(|client| client.link.set_loss(0.2));
        (0..450).for_each(|_| storm.step());
        storm.check_agreement();
        let Storm { messages_heard, steps_checked, fastest, .. } = storm;
        println!(
            "{messages_heard} messages, {steps_checked} steps at up to {fastest} times their speeds"
        );
        assert!(messages_heard > 1500 && steps_checked > 200_000);
    }
}
