//! Packets and snapshots, without their checksums. Those are made good, so that damage gets as far as it can. The
//! fuzzer uses this too.

use std::cell::RefCell;

use teem::{
    Character, Command, Item, ItemInput, ItemSettings, Machine, Overrides, Replica,
    ReplicaSettings, Replicator, Sample, Scenario, Simulation, Spawn, Value, World,
};
use teem_world::seal;

use super::files::{Outcome, assert_finite};

/// A packet ends in a checksum of this many bytes.
const PACKET_CHECKSUM: usize = 4;
/// A snapshot starts with its magic word, version and length, and ends in a checksum. These are their sizes in bytes.
const SNAPSHOT_HEADER: usize = 20;
const SNAPSHOT_CHECKSUM: usize = 8;

pub struct Sealed {
    pub parser: &'static str,
    pub sample: fn() -> Vec<u8>,
    pub read: fn(&[u8]) -> Outcome,
}

pub const SEALED: &[Sealed] = &[
    Sealed { parser: "packet", sample: || conversation()[0].clone(), read: read_packets },
    Sealed { parser: "reply", sample: || conversation()[1].clone(), read: read_replies },
    Sealed { parser: "world", sample: || body(&under_way().world().snapshot()), read: read_world },
    Sealed {
        parser: "simulation",
        sample: || body(&under_way().snapshot().unwrap()),
        read: read_simulation,
    },
];

thread_local! {
    /// These are slow to make, and restoring replaces all of a world's state.
    static RIFLE: Item = Item::new(ItemSettings::rifle()).unwrap();
    static PERSON: Character = Character::person();
    static RESTORED: RefCell<Simulation> = RefCell::new(under_way());
}

/// A server's world has four characters, with something of everything that is sent.
fn world(is_server: bool) -> World {
    let mut world = World::default();
    let kind = PERSON.with(|person| world.add_kind(person, &Machine::travel())).unwrap();
    let rifle = RIFLE.with(|rifle| world.add_item(rifle));
    let bag = world.add_field("bag", Vec::new()).unwrap();
    if is_server {
        let crowd = (0..4).map(|x| Spawn::at([x as f32, 0.0, 0.0]).fed());
        let handles = world.spawn(kind, crowd).unwrap();
        world.equip(handles[0]).unwrap().mount(0, rifle).unwrap();
        world.equip(handles[0]).unwrap().set_input(0, ItemInput::Trigger, true).unwrap();
        let contents = vec![Value::List(vec![0.5.into(), "rope".into()]), [1.0; 3].into()];
        world.set_field(handles[1], bag, contents).unwrap();
        let mut seat = Sample::new(0.0, [1.0; 3], 1.0);
        seat.vehicle = Some(handles[0]);
        world.apply(handles[2], Command::Sample(seat)).unwrap();
    }
    world
}

/// One tick of a server, in which it sends a message and may lose a character.
fn serve(server: &mut World, replicator: &mut Replicator, send: impl FnMut(&[u8])) {
    let last = server.statuses().last().unwrap().handle;
    replicator.write(server, [0.0; 3], send).unwrap();
    // A client that acknowledges nothing has its messages refused in the end.
    _ = replicator.send(last, "hello", 7);
    if server.tick() == 2 {
        server.despawn(&[last]).unwrap();
    }
    server.step(0.1).unwrap();
}

/// What a server sends, and what its client answers. Each packet follows a byte of its length.
fn conversation() -> [Vec<u8>; 2] {
    let mut server = world(true);
    let mut client = world(false);
    let mut said = [vec![], vec![]];
    let mut replicator = Replicator::new(&Default::default()).unwrap();
    let mut replica = Replica::default();
    let mut note = |side: usize, packet: &[u8]| {
        let body = &packet[..packet.len() - PACKET_CHECKSUM];
        said[side].push(u8::try_from(body.len()).unwrap());
        said[side].extend(body);
    };
    for _ in 0..5 {
        serve(&mut server, &mut replicator, |packet| {
            note(0, packet);
            replica.read(&mut client, packet, &mut Vec::new()).unwrap();
        });
        let reply = replica.reply().unwrap();
        note(1, &reply);
        replicator.read(&reply).unwrap();
    }
    said
}

fn packets(mut bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        let (&length, rest) = bytes.split_first()?;
        let (body, later) = rest.split_at(rest.len().min(length.into()));
        bytes = later;
        Some([body, &(xxhash_rust::xxh3::xxh3_64(body) as u32).to_be_bytes()].concat())
    })
}

fn read_packets(bytes: &[u8]) -> Outcome {
    let mut client = world(false);
    let mut settings = ReplicaSettings::default();
    let mut events = vec![];
    settings.max_characters = 50;
    let mut replica = Replica::new(&settings);
    for packet in packets(bytes) {
        let before = client.state_hash();
        let read = replica.read(&mut client, &packet, &mut events);
        assert!(read.is_ok() || client.state_hash() == before);
        read?;
        client.step(0.1).unwrap();
        replica.reply();
        assert!(client.len() <= 50);
        assert_finite(&client);
    }
    Ok(format!("{events:?}"))
}

fn read_replies(bytes: &[u8]) -> Outcome {
    let mut server = world(true);
    let mut replicator = Replicator::new(&Default::default())?;
    let mut sent = 0;
    for reply in packets(bytes) {
        serve(&mut server, &mut replicator, |packet| sent += packet.len());
        replicator.read(&reply)?;
    }
    serve(&mut server, &mut replicator, |packet| sent += packet.len());
    Ok(sent.to_string())
}

fn under_way() -> Simulation {
    let scenario = Scenario::parse(include_str!("../../fixtures/everything.toml"), "a.toml");
    let mut simulation = Simulation::new(&scenario.unwrap(), &one_thread()).unwrap();
    (0..70).for_each(|_| simulation.step().unwrap());
    simulation
}

fn one_thread() -> Overrides {
    let mut overrides = Overrides::default();
    overrides.threads = 1;
    overrides
}

/// The CBOR of a snapshot.
fn body(snapshot: &[u8]) -> Vec<u8> {
    snapshot[SNAPSHOT_HEADER..snapshot.len() - SNAPSHOT_CHECKSUM].to_vec()
}

fn sealed(magic: &[u8; 8], body: &[u8]) -> Vec<u8> {
    let length = (SNAPSHOT_HEADER + body.len() + SNAPSHOT_CHECKSUM) as u64;
    let bytes = [magic, &1_u32.to_le_bytes()[..], &length.to_le_bytes(), body].concat();
    [&bytes[..], &xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes()].concat()
}

fn read_world(bytes: &[u8]) -> Outcome {
    RESTORED.with_borrow_mut(|simulation| {
        let world = simulation.world_mut();
        world.restore(&sealed(seal::WORLD, bytes))?;
        (0..3).for_each(|_| world.step(0.1).unwrap());
        world.pose(&Default::default(), &mut Default::default()).unwrap();
        assert_finite(world);
        Ok(world.state_hash().to_string())
    })
}

fn read_simulation(bytes: &[u8]) -> Outcome {
    let mut simulation = Simulation::resume(&sealed(seal::SIMULATION, bytes), None, &one_thread())?;
    (0..3).try_for_each(|_| simulation.step())?;
    assert_finite(simulation.world());
    Ok(simulation.state_hash().to_string())
}
