//! Stale packets, restarts and restores.

use teem::network::LeftReason;
use teem::{
    Character, CharacterSettings, Command, Machine, Model, NetEvent, Replica, Replicator, Spawn,
    Value, World,
};

use super::pair::{DOWN, Pair, UP, arguments, furnished, reasons};

/// Two seconds.
const SOON: usize = 60;

#[test]
fn late_packets_of_an_earlier_connection_freeze_nothing() {
    for is_first in [true, false] {
        let mut old = Pair::new(0.0, &Machine::travel());
        old.walker(50.0);
        let mut stale = [Vec::new(), Vec::new()];
        for _ in 0..900 {
            old.step();
            for (kept, wire) in stale.iter_mut().zip(&old.link.wires) {
                kept.extend(wire.in_flight.iter().map(|packet| (0.0, packet.1.clone())));
            }
        }
        let mut pair = Pair::with(0.0, |_| {});
        let walker = pair.walker(0.0);
        pair.run(if is_first { 0 } else { SOON });
        for (wire, kept) in pair.link.wires.iter_mut().zip(stale) {
            wire.in_flight = kept;
        }
        let events = pair.run(SOON);
        assert!(events.iter().any(|event| matches!(event, NetEvent::Refused(_))));
        assert!(is_first || reasons(&events).is_empty());
        pair.link.assert_has(&[walker]);
        assert!(pair.lag(walker) < 0.8);
    }
}

#[test]
fn a_client_that_restarts_is_sent_everything_again_just_once() {
    let mut pair = Pair::new(0.1, &Machine::travel());
    let crowd = [pair.walker(0.0), pair.spawn(Spawn::at([5.0; 3]))];
    pair.server.set_field(crowd[1], pair.health, 40).unwrap();
    pair.run(SOON);
    pair.link.restart_replica();
    pair.link.replicator.send(crowd[1], "meanwhile", 1).unwrap();
    let events = pair.run(SOON);
    pair.link.assert_has(&crowd);
    assert_eq!((reasons(&events), arguments(&events)), (vec![], vec![1.into()]));
    let twin = pair.link.replica.local(crowd[1]).unwrap();
    assert_eq!(pair.link.client.field(twin, pair.health), Ok(&Value::from(40)));
}

#[test]
fn a_server_that_restarts_leaves_no_old_twins() {
    let mut pair = Pair::new(0.1, &Machine::travel());
    for z in [0.0, 1.0, 2.0] {
        pair.walker(z);
    }
    pair.run(600);
    pair.server = furnished(&Machine::travel()).world;
    pair.link.restart_replicator();
    let walker = pair.walker(9.0);
    assert_eq!(reasons(&pair.run(SOON)), [LeftReason::Restarted; 3]);
    pair.link.assert_has(&[walker]);
    assert!(pair.lag(walker) < 0.8);
}

#[test]
fn a_restore_of_any_part_alone_is_found_and_made_good() {
    for part in ["server", "server and replicator", "client", "client and replica"] {
        let mut pair = Pair::new(0.1, &Machine::travel());
        let crowd = [pair.walker(0.0), pair.spawn(Spawn::at([5.0; 3]))];
        pair.run(SOON);
        let worlds = [pair.server.snapshot(), pair.link.client.snapshot()];
        let ends = [pair.link.replicator.snapshot(), pair.link.replica.snapshot()];
        pair.server.set_field(crowd[1], pair.health, 40).unwrap();
        pair.run(300);
        let link = &mut pair.link;
        if part.starts_with("server") {
            pair.server.restore(&worlds[0]).unwrap();
        } else {
            link.client.restore(&worlds[1]).unwrap();
        }
        match part {
            "server and replicator" => link.replicator.restore(&ends[0]).unwrap(),
            "client and replica" => link.replica.restore(&link.client, &ends[1]).unwrap(),
            _ => {}
        }
        link.replicator.send(crowd[1], "after", 1).unwrap();
        assert_eq!(arguments(&pair.run(SOON)), [1.into()], "{part}");
        pair.link.assert_has(&crowd);
        assert!(pair.lag(crowd[0]) < 0.8, "{part}");
        let twin = pair.link.replica.local(crowd[1]).unwrap();
        let health = pair.health;
        assert_eq!(pair.link.client.field(twin, health), pair.server.field(crowd[1], health));
    }
}

#[test]
fn a_replica_removes_its_twins_and_no_one_else() {
    let mut pair = Pair::new(0.0, &Machine::travel());
    let walker = pair.walker(0.0);
    pair.run(SOON);
    let link = &mut pair.link;
    let own = link.client.spawn(pair.kind, [Spawn::at([9.0; 3])]).unwrap()[0];
    link.replica.clear(&mut link.client, &mut link.events);
    assert_eq!(reasons(&link.events), [LeftReason::Cleared]);
    assert_eq!(link.replica.twins().len(), 0);
    link.client.apply(own, Command::Despawn).unwrap();
    pair.run(SOON);
    pair.link.assert_has(&[walker]);
}

#[test]
fn an_empty_area_has_a_heartbeat_and_each_end_hears_the_other_fall_silent() {
    let mut pair = Pair::new(0.0, &Machine::travel());
    let silences = |pair: &Pair| {
        [pair.link.replicator.silence(), pair.link.replica.silence(&pair.link.client).unwrap()]
    };
    pair.run(300);
    assert!(silences(&pair).iter().all(|&seconds| seconds < 0.3));
    pair.link.set_loss(1.0);
    pair.run(300);
    assert!(silences(&pair).iter().all(|seconds| (9.6..10.2).contains(seconds)));
}

#[test]
fn kinds_that_differ_or_are_in_another_order_are_refused() {
    let mut settings = CharacterSettings::default();
    settings.height = Some(1.2);
    let adult = Character::person();
    let child = Character::new(&Model::person(), &settings).unwrap();
    let world_of = |characters: [&Character; 2]| {
        let mut world = World::default();
        for character in characters {
            world.add_kind(character, &Machine::travel()).unwrap();
        }
        world
    };
    let mut packet = Vec::new();
    let mut replicator = Replicator::new(&Default::default()).unwrap();
    replicator.write(&world_of([&adult, &child]), [0.0; 3], |bytes| packet = bytes.into()).unwrap();
    let read =
        |characters| Replica::default().read(&mut world_of(characters), &packet, &mut vec![]);
    assert_eq!(read([&adult, &child]), Ok(()));
    for characters in [[&child, &adult], [&adult, &adult]] {
        assert!(read(characters).unwrap_err().to_string().contains("kinds differ"));
    }
}

#[test]
fn removing_a_kind_whose_characters_are_on_their_way_stops_nothing() {
    let mut pair = Pair::new(0.0, &Machine::travel());
    let walker = pair.walker(0.0);
    let kinds = [&mut pair.server, &mut pair.link.client]
        .map(|world| world.add_kind(&Character::person(), &Machine::stroll()).unwrap());
    pair.run(SOON);
    pair.server.spawn(kinds[0], [Spawn::at([5.0; 3])]).unwrap();
    pair.run(3);
    pair.link.wires[DOWN].in_flight.clear();
    pair.server.remove_kind(kinds[0]).unwrap();
    pair.link.client.remove_kind(kinds[1]).unwrap();
    pair.run(SOON);
    pair.link.assert_has(&[walker]);
    assert!(pair.lag(walker) < 0.8);
}

#[test]
fn a_replica_that_was_cleared_hears_no_message_twice() {
    let mut pair = Pair::new(0.0, &Machine::travel());
    let walker = pair.walker(0.0);
    pair.link.replicator.send(walker, "once", 1).unwrap();
    pair.link.wires[UP].loss = 1.0;
    assert_eq!(arguments(&pair.run(SOON)), [1.into()]);
    pair.link.replica.clear(&mut pair.link.client, &mut Vec::new());
    pair.link.set_loss(0.0);
    assert_eq!(arguments(&pair.run(SOON)), []);
    pair.link.assert_has(&[walker]);
}
