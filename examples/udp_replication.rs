//! A server and a client, each on a thread of its own, over UDP on loopback. What each sends goes through a
//! stand-in for a bad network first.
//!
//! `cargo run --release --example udp_replication -- --loss 0.05 --delay 0.1 --jitter 0.03 --agents 2000 --seconds 5`

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use teem::{
    Announcement, Area, Character, Goal, Item, ItemEffect, ItemSettings, Machine, NetEvent,
    Replica, Replicator, ReplicatorSettings, Spawn, State, World,
};

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

const DT: f32 = 1.0 / 30.0;
const SHOT: ItemEffect = ItemEffect::Announced(Announcement::Fire);

/// The value after a flag.
fn option(flag: &str, default: f32) -> Outcome<f32> {
    let Some(text) = std::env::args().skip_while(|argument| argument != flag).nth(1) else {
        return Ok(default);
    };
    Ok(text
        .parse()
        .ok()
        .filter(|value| (0.0..1e6).contains(value))
        .ok_or(format!("{flag} takes a number, not {text:?}"))?)
}

/// A socket that loses packets, and holds the rest back for a while.
struct BadLink {
    socket: UdpSocket,
    faults: [f32; 3],
    held: Vec<(Instant, Vec<u8>)>,
}

impl BadLink {
    fn new(socket: UdpSocket) -> Outcome<Self> {
        Ok(Self {
            socket,
            faults: [option("--loss", 0.05)?, option("--delay", 0.1)?, option("--jitter", 0.03)?],
            held: Vec::new(),
        })
    }

    fn send(&mut self, packet: &[u8]) {
        let ([loss, delay, jitter], random) =
            (self.faults, || RandomState::new().hash_one(0) as u16 as f32 / 65_536.0);
        let late = Duration::from_secs_f32((delay + jitter * (2.0 * random() - 1.0)).max(0.0));
        self.held.extend((random() >= loss).then(|| (Instant::now() + late, packet.to_vec())));
    }

    /// Sends what comes due until the next tick.
    fn wait_until(&mut self, next_tick: Instant) {
        loop {
            // The other end may have gone, and UDP promises nothing anyway.
            self.held
                .extract_if(.., |packet| packet.0 <= Instant::now())
                .for_each(|packet| _ = self.socket.send(&packet.1));
            if Instant::now() >= next_tick {
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Both ends add the same kinds, items and fields, in the same order.
fn world(machine: &Machine) -> Outcome<(World, teem::KindId, teem::ItemId, teem::FieldId)> {
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), machine)?;
    let (rifle, score) =
        (world.add_item(&Item::new(ItemSettings::rifle())?), world.add_field("score", 0)?);
    Ok((world, kind, rifle, score))
}

fn serve(mut link: BadLink, ticks: u32) -> Outcome<()> {
    let states = [
        State::new("walk").timeout_between(1.0, 6.0).then("fire"),
        State::new("fire").trigger(0).timeout(1.0).then("walk"),
    ];
    let ((mut world, kind, rifle, score), agents) =
        (world(&Machine::new(states)?)?, option("--agents", 2000.0)? as usize);
    let (side, mut replicator) =
        (agents.isqrt() + 1, Replicator::new(&ReplicatorSettings::default())?);
    let wander = Goal::Wander(Area::new([0.0; 2], [2.0 * side as f32; 2]));
    let spawns = (0..agents).map(|index| {
        Spawn::at([index % side, 0, index / side].map(|cell| 2.0 * cell as f32)).goal(wander)
    });
    let handles = world.spawn(kind, spawns)?;
    handles.iter().try_for_each(|&handle| world.equip(handle)?.mount(0, rifle))?;

    link.socket.set_nonblocking(true)?;
    let (start, mut reply, [mut bytes, mut updates, mut shots]) =
        (Instant::now(), [0; 2048], [0; 3]);
    for tick in 1..=ticks {
        world.step(DT)?;
        shots += world.item_events().iter().filter(|event| event.effect == SHOT).count();
        while let Ok(length) = link.socket.recv(&mut reply) {
            replicator.read(&reply[..length])?;
        }
        if let Some(&first) = handles.first().filter(|_| tick % 30 == 0) {
            world.set_field(first, score, i64::from(tick))?;
            replicator.send(first, "chat", "still here")?;
        }
        if tick % 3 == 0 {
            updates += replicator.write(&world, [side as f32, 0.0, side as f32], |packet| {
                bytes += packet.len();
                link.send(packet);
            })?;
        }
        link.wait_until(start + Duration::from_secs_f32(DT) * tick);
    }
    println!(
        "server: {updates} updates of {:.1} bytes, {shots} shots",
        bytes as f32 / updates.max(1) as f32
    );
    Ok(())
}

fn watch(mut link: BadLink, ticks: u32) -> Outcome<()> {
    let (mut world, mut replica, mut events) =
        (world(&Machine::travel())?.0, Replica::default(), Vec::new());
    let (socket, inbox) = (link.socket.try_clone()?, replica.sender());
    std::thread::spawn(move || {
        let mut packet = vec![0; 65_536];
        while let Ok(length) = socket.recv(&mut packet) {
            inbox.send(&packet[..length]);
        }
    });
    let (start, mut shots) = (Instant::now(), 0);
    for tick in 1..=ticks {
        replica.read_sent(&mut world, &mut events);
        world.step(DT)?;
        shots += world.item_events().iter().filter(|event| event.effect == SHOT).count();
        events
            .drain(..)
            .filter(|event| !matches!(event, NetEvent::Entered { .. }))
            .for_each(|event| println!("client: {event:?}"));
        if let Some(reply) = (tick % 3 == 0).then(|| replica.reply()).flatten() {
            link.send(&reply);
        }
        link.wait_until(start + Duration::from_secs_f32(DT) * tick);
    }
    let moving = world.statuses().filter(|status| status.action != Some("idle")).count();
    println!("client: {} characters, {moving} moving, {shots} shots", world.len());
    Ok(())
}

fn main() -> Outcome<()> {
    let (server, client) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    server.connect(client.local_addr()?)?;
    client.connect(server.local_addr()?)?;
    let (server, client, ticks) =
        (BadLink::new(server)?, BadLink::new(client)?, (option("--seconds", 5.0)? / DT) as u32);
    let serving = std::thread::spawn(move || serve(server, ticks));
    watch(client, ticks + 15)?;
    serving.join().map_err(|_| "the server panicked")?
}
