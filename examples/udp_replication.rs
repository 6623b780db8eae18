//! A server and a client, each on a thread of its own, over UDP on loopback. What each sends goes through a
//! stand-in for a bad network first.
//!
//! `cargo run --release --example udp_replication -- --loss 0.05 --delay 0.1 --jitter 0.03 --agents 2000 --seconds 5`

use std::error::Error;
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use teem::world::Random;
use teem::{
    Announcement, Area, Character, FieldId, Goal, Item, ItemEffect, ItemId, ItemSettings, KindId,
    Machine, NetEvent, Replica, Replicator, ReplicatorSettings, Spawn, State, World,
};

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

const DT: f32 = 1.0 / 30.0;
/// Ticks from one packet to the next, each way.
const INTERVAL: u32 = 3;
/// Ticks that the client waits for the last packets.
const LINGER: u32 = 15;

/// The value after a flag.
fn option(flag: &str, default: f32) -> Outcome<f32> {
    let Some(text) = std::env::args().skip_while(|argument| argument != flag).nth(1) else {
        return Ok(default);
    };
    match text.parse() {
        Ok(value) if (0.0..1e6).contains(&value) => Ok(value),
        _ => Err(format!("{flag} takes a number, not {text:?}").into()),
    }
}

/// A socket that loses packets, and holds the rest back for a while.
struct BadLink {
    socket: UdpSocket,
    /// The share of packets that is lost.
    loss: f32,
    /// Seconds that a packet is held, and by how many that varies either way.
    delay: f32,
    jitter: f32,
    random: Random,
    /// Each packet, with when it is due.
    held: Vec<(Instant, Vec<u8>)>,
}

impl BadLink {
    fn new(socket: UdpSocket) -> Outcome<Self> {
        Ok(Self {
            loss: option("--loss", 0.05)?,
            delay: option("--delay", 0.1)?,
            jitter: option("--jitter", 0.03)?,
            random: Random::new(0, socket.local_addr()?.port().into()),
            socket,
            held: Vec::new(),
        })
    }

    fn send(&mut self, packet: &[u8]) {
        if self.random.unit() < self.loss {
            return;
        }
        let seconds = self.delay + self.random.between(-self.jitter, self.jitter);
        let due = Instant::now() + Duration::from_secs_f32(seconds.max(0.0));
        self.held.push((due, packet.to_vec()));
    }

    /// Sends what comes due until the next tick.
    fn wait_until(&mut self, next_tick: Instant) {
        loop {
            let now = Instant::now();
            for (_, packet) in self.held.extract_if(.., |(due, _)| *due <= now) {
                // The other end may have gone, and UDP promises nothing anyway.
                _ = self.socket.send(&packet);
            }
            if now >= next_tick {
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Both ends add the same kinds, items and fields, in the same order.
struct Catalogue {
    kind: KindId,
    rifle: ItemId,
    score: FieldId,
}

impl Catalogue {
    fn add_to(world: &mut World, machine: &Machine) -> Outcome<Self> {
        Ok(Self {
            kind: world.add_kind(&Character::person(), machine)?,
            rifle: world.add_item(&Item::new(ItemSettings::rifle())?),
            score: world.add_field("score", 0)?,
        })
    }
}

/// How many were fired in the last step.
fn count_shots(world: &World) -> usize {
    let shot = ItemEffect::Announced(Announcement::Fire);
    world.item_events().iter().filter(|event| event.effect == shot).count()
}

fn serve(mut link: BadLink, ticks: u32) -> Outcome<()> {
    let machine = Machine::new([
        State::new("walk").timeout_between(1.0, 6.0).then("fire"),
        State::new("fire").trigger(0).timeout(1.0).then("walk"),
    ])?;
    let mut world = World::default();
    let catalogue = Catalogue::add_to(&mut world, &machine)?;

    // They start 2 m apart in a square, and wander about it.
    let agents = option("--agents", 2000.0)? as usize;
    let side = agents.isqrt() + 1;
    let middle = [side as f32, 0.0, side as f32];
    let wander = Goal::Wander(Area::new([0.0; 2], [2.0 * side as f32; 2]));
    let grid =
        (0..agents).map(|index| [2.0 * (index % side) as f32, 0.0, 2.0 * (index / side) as f32]);
    let handles = world.spawn(catalogue.kind, grid.map(|place| Spawn::at(place).goal(wander)))?;
    for &handle in &handles {
        world.equip(handle)?.mount(0, catalogue.rifle)?;
    }

    let mut replicator = Replicator::new(&ReplicatorSettings::default())?;
    let mut reply = [0; 2048];
    let mut bytes = 0;
    let mut updates = 0;
    let mut shots = 0;
    link.socket.set_nonblocking(true)?;
    let start = Instant::now();
    for tick in 1..=ticks {
        world.step(DT)?;
        shots += count_shots(&world);
        while let Ok(length) = link.socket.recv(&mut reply) {
            replicator.read(&reply[..length])?;
        }
        if tick % 30 == 0
            && let Some(&first) = handles.first()
        {
            world.set_field(first, catalogue.score, i64::from(tick))?;
            replicator.send(first, "chat", "still here")?;
        }
        if tick % INTERVAL == 0 {
            updates += replicator.write(&world, middle, |packet| {
                bytes += packet.len();
                link.send(packet);
            })?;
        }
        link.wait_until(start + Duration::from_secs_f32(DT) * tick);
    }
    let bytes_each = bytes as f32 / updates.max(1) as f32;
    println!("server: {updates} updates of {bytes_each:.1} bytes, {shots} shots");
    Ok(())
}

fn watch(mut link: BadLink, ticks: u32) -> Outcome<()> {
    let mut world = World::default();
    Catalogue::add_to(&mut world, &Machine::travel())?;
    let mut replica = Replica::default();

    // Packets are received on a thread of their own, and read between steps.
    let socket = link.socket.try_clone()?;
    let inbox = replica.sender();
    std::thread::spawn(move || {
        let mut packet = vec![0; 65_536];
        while let Ok(length) = socket.recv(&mut packet) {
            inbox.send(&packet[..length]);
        }
    });

    let mut events = Vec::new();
    let mut shots = 0;
    let start = Instant::now();
    for tick in 1..=ticks {
        replica.read_sent(&mut world, &mut events);
        world.step(DT)?;
        shots += count_shots(&world);
        for event in events.drain(..) {
            if !matches!(event, NetEvent::Entered { .. }) {
                println!("client: {event:?}");
            }
        }
        if tick % INTERVAL == 0
            && let Some(reply) = replica.reply()
        {
            link.send(&reply);
        }
        link.wait_until(start + Duration::from_secs_f32(DT) * tick);
    }
    let moving = world.statuses().filter(|status| status.action != Some("idle")).count();
    println!("client: {} characters, {moving} moving, {shots} shots", world.len());
    Ok(())
}

fn main() -> Outcome<()> {
    let server = UdpSocket::bind("127.0.0.1:0")?;
    let client = UdpSocket::bind("127.0.0.1:0")?;
    server.connect(client.local_addr()?)?;
    client.connect(server.local_addr()?)?;
    let server = BadLink::new(server)?;
    let client = BadLink::new(client)?;
    let ticks = (option("--seconds", 5.0)? / DT) as u32;
    let serving = std::thread::spawn(move || serve(server, ticks));
    watch(client, ticks + LINGER)?;
    serving.join().map_err(|_| "the server panicked")?
}
