//! Connections for characters of a host's own choice, their snapshots, and the fed groups that are made of them.

use ciborium::Value as Cbor;
use teem::files::{seal, unseal};
use teem::prelude::*;
use teem::world::Random;
use teem::{
    ErrorKind, Item, ItemSettings, Overrides, Replica, Replicator, Simulation, WorldSettings,
};

use super::{step, walkers, world_with_people};
use crate::{run, start};

struct Pair {
    server: World,
    client: World,
    replicator: Replicator,
    replica: Replica,
    crowd: Vec<Handle>,
}

impl Pair {
    fn new() -> Self {
        let rifle = Item::new(ItemSettings::rifle()).unwrap();
        let (mut server, kind) = world_with_people(&WorldSettings::default());
        let (mut client, _) = world_with_people(&WorldSettings::default());
        let crowd = server.spawn(kind, walkers(6)).unwrap();
        let item = server.add_item(&rifle);
        client.add_item(&rifle);
        server.equip(crowd[1]).unwrap().mount(0, item).unwrap();
        let replicator = Replicator::new(&Default::default()).unwrap();
        let mut settings = teem::network::ReplicaSettings::default();
        settings.shares_clock = true;
        Self { server, client, replicator, replica: Replica::new(&settings), crowd }
    }

    fn exchange(&mut self, chosen: std::ops::Range<usize>, is_answered: bool) -> Result<(), Error> {
        step(&mut self.server, 3);
        let mut packets = Vec::new();
        self.replicator
            .write_some(&self.server, &self.crowd[chosen], |packet| packets.push(packet.to_vec()));
        for packet in packets {
            self.replica.read(&mut self.client, &packet, &mut Vec::new())?;
        }
        step(&mut self.client, 3);
        match self.replica.reply() {
            Some(reply) if is_answered => self.replicator.read(&reply),
            _ => Ok(()),
        }
    }

    fn shown(&self) -> Vec<usize> {
        (0..self.crowd.len())
            .filter(|&index| self.replica.local(self.crowd[index]).is_some())
            .collect()
    }
}

#[test]
fn those_who_are_listed_enter_and_the_others_leave() {
    let mut pair = Pair::new();
    pair.server.set(Column::POSITION, pair.crowd[2], [9000.0, 0.0, 0.0]).unwrap();
    pair.exchange(0..3, true).unwrap();
    assert_eq!(pair.shown(), [0, 1, 2]);
    pair.server.despawn(&pair.crowd[4..5]).unwrap();
    // Those who leave are shown to the end first.
    (0..6).for_each(|_| pair.exchange(2..6, true).unwrap());
    assert_eq!((pair.shown(), pair.client.len()), (vec![2, 3, 5], 3));
}

#[test]
fn with_a_catalogue_the_client_has_kinds_and_fields_of_its_own() {
    let mut pair = Pair::new();
    let own = pair.client.add_kind(&Character::person(), &Machine::stroll()).unwrap();
    assert_eq!(pair.exchange(0..2, true).unwrap_err().kind(), ErrorKind::Packet);
    let unused = pair.server.add_kind(&Character::person(), &Machine::stroll()).unwrap();
    pair.server.remove_kind(unused).unwrap();
    let kinds = Vec::from_iter(pair.server.kinds().map(|kind| (kind, own)));
    pair.replica.set_catalogue(&pair.client, &kinds).unwrap();
    pair.client.add_field("selected", false).unwrap();
    pair.exchange(0..2, true).unwrap();
    assert_eq!(Vec::from_iter(pair.client.statuses().map(|status| status.kind)), [own; 2]);
    pair.client.remove_kind(own).unwrap();
    assert_eq!(pair.exchange(0..3, true).unwrap_err().kind(), ErrorKind::Packet);
}

#[test]
fn a_change_of_size_reaches_the_client() {
    let mut pair = Pair::new();
    pair.exchange(0..2, true).unwrap();
    pair.server.set(Column::SCALE, pair.crowd[1], 2.0).unwrap();
    pair.server.set(Column::RADIUS, pair.crowd[1], 0.5).unwrap();
    pair.replicator.write_some(&pair.server, &pair.crowd[..2], |_lost| {});
    pair.exchange(0..2, true).unwrap();
    let twin = pair.replica.local(pair.crowd[1]).unwrap();
    assert_eq!(
        [Column::SCALE, Column::RADIUS].map(|column| pair.client.get(column, twin).unwrap()),
        [2.0, 0.5]
    );
}

#[test]
fn the_network_adds_nothing_to_an_evacuation_time() {
    let times = ["", "feed = { delay = 3 }", "feed = { loss = 1 }"].map(|feed| {
        let room =
            "[[group]]\npositions = [[0, 0], [0, 2]]\nexits = [{ min = [4, 0], max = [5, 2] }]";
        let mut simulation = start(&format!("{room}\n{feed}"));
        let mut analysis = teem::Analysis::new(&simulation);
        for _ in 0..150 {
            simulation.step().unwrap();
            analysis.record(&mut simulation);
        }
        analysis.evacuation_time.unwrap()
    });
    assert_eq!(times, [times[0]; 3]);
}

/// The same snapshot, with one bit of its CBOR changed, if it still is CBOR.
fn garbled(snapshot: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let magic = snapshot.first_chunk().unwrap();
    let mut body = Vec::new();
    ciborium::into_writer(&unseal::<Cbor>(magic, snapshot).unwrap(), &mut body).unwrap();
    let index = random.below(body.len());
    body[index] ^= 1 << random.below(8);
    Some(seal(magic, &ciborium::from_reader::<Cbor, _>(&body[..]).ok()?))
}

#[test]
fn both_ends_go_on_from_their_snapshots_and_survive_nonsense() {
    let mut pair = Pair::new();
    pair.exchange(0..5, true).unwrap();
    pair.replicator.send(pair.crowd[2], "hello", 1).unwrap();
    pair.exchange(1..6, false).unwrap();
    let worlds = [pair.server.snapshot(), pair.client.snapshot()];
    let ends = [pair.replicator.snapshot(), pair.replica.snapshot()];
    let go_on = |pair: &mut Pair| {
        (0..3).try_for_each(|round| pair.exchange(round..6, true))?;
        Ok::<_, Error>((
            pair.client.state_hash(),
            pair.replicator.snapshot(),
            pair.replica.snapshot(),
        ))
    };
    let expected = go_on(&mut pair);
    let mut other = Pair::new();
    let mut resume = |ends: [&[u8]; 2]| {
        other.server.restore(&worlds[0])?;
        other.client.restore(&worlds[1])?;
        other.replicator.restore(ends[0])?;
        other.replica.restore(&other.client, ends[1])?;
        go_on(&mut other)
    };
    assert!(expected.is_ok() && resume([&ends[0], &ends[1]]) == expected);
    assert_eq!(resume([&ends[1], &ends[0]]).unwrap_err().kind(), ErrorKind::Snapshot);

    let mut random = Random(1);
    let mut accepted = 0;
    let mut refused = 0;
    for end in (0..2).cycle().take(1000) {
        let Some(nonsense) = garbled(&ends[end], &mut random) else { continue };
        let mut given = [&ends[0][..], &ends[1]];
        given[end] = &nonsense;
        if resume(given).is_ok() {
            accepted += 1;
        } else {
            refused += 1;
        }
    }
    assert!(accepted > 20 && refused > 20, "{accepted} accepted, {refused} refused");
}

const FED: &str = "[[group]]\ncount = 40\narea = { min = [0, 0], max = [8, 8] }\nexits = [{ min = [12, 0], max = [14, 8] }]\n\
    tint = '#ff8000'\nsize = 1.25\nitems = ['rifle']\nfeed = { delay = 0.6, jitter = 0.2, loss = 0.3 }\n\
    [[group]]\npositions = [[0, 20]]\nbehaviour = 'stroll'\nfeed = {}";

#[test]
fn a_fed_group_arrives_whole_resumes_to_the_bit_and_leaves_in_spite_of_loss() {
    let mut simulation = start(FED);
    let mut poses = Poses::default();
    simulation.world().pose(&View::only(&simulation.handles()[..40]), &mut poses).unwrap();
    let instances = poses.batches().next().unwrap().instances();
    assert!(
        instances
            .iter()
            .all(|instance| (instance.tint, instance.scale) == ([255, 128, 0, 255], 1.25))
    );
    run(&mut simulation, 100);
    assert!(simulation.world().item_status(simulation.handles()[39], 0).unwrap().is_some());

    let mut resumed =
        Simulation::resume(&simulation.snapshot().unwrap(), None, &Overrides::default()).unwrap();
    for simulation in [&mut simulation, &mut resumed] {
        // What the caller adds to its world is none of the server's business.
        simulation.world_mut().add_field("selected", false).unwrap();
        simulation.world_mut().add_item(&Item::new(ItemSettings::rifle()).unwrap());
        run(simulation, 500);
    }
    assert_eq!((simulation.world().len(), simulation.state_hash()), (1, resumed.state_hash()));
}
