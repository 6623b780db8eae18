//! Last changes, last messages, and what is for whom.

use teem::network::{Audience, LeftReason};
use teem::{
    Area, Command, Goal, Handle, Machine, NetEvent, Poses, Sample, Spawn, Target, Value, View,
    World,
};

use super::pair::{Pair, UP, arguments, reasons};
use crate::assert_close;

/// Simulated seconds after which a test stops waiting, so that it fails and does not hang.
const PATIENCE: f64 = 600.0;

#[test]
fn a_last_change_and_a_last_message_come_before_the_leaving() {
    for ticks_of_outage in [0, 3, 600] {
        let mut pair = Pair::new(0.3, &Machine::travel());
        let victim = pair.walker(0.0);
        let health = pair.health;
        pair.run(60);
        let twin = pair.link.replica.local(victim).unwrap();
        pair.server.set_field(victim, health, 0).unwrap();
        pair.link.replicator.send(victim, "died", 7).unwrap();
        pair.server.despawn(&[victim]).unwrap();
        pair.link.set_loss(1.0);
        pair.run(ticks_of_outage);
        pair.link.set_loss(0.3);
        while pair.link.events.is_empty() {
            assert!(pair.server.time() < PATIENCE, "nothing came");
            pair.step();
        }
        assert_eq!(pair.link.client.field(twin, health), Ok(&Value::from(0)));
        assert!(matches!(
            pair.run(90)[..],
            [
                NetEvent::FieldChanged { .. },
                NetEvent::Message { .. },
                NetEvent::Left { reason: LeftReason::Despawned, .. }
            ]
        ));
    }
}

#[test]
fn one_that_lives_between_two_writes_still_gets_its_message_once() {
    let mut pair = Pair::new(0.0, &Machine::travel());
    pair.run(30);
    let spark = pair.spawn(Spawn::at([0.0; 3]));
    assert_eq!(pair.link.replicator.send(spark, "flash", 1), Ok(true));
    pair.server.despawn(&[spark]).unwrap();
    pair.link.wires[UP].loss = 1.0;
    let mut events = pair.run(60);
    assert!(matches!(
        events[..],
        [NetEvent::Entered { .. }, NetEvent::Message { .. }, NetEvent::Left { .. }]
    ));
    // The server has never heard that it arrived, and says it all again after a long outage.
    pair.link.set_loss(1.0);
    events = pair.run(900);
    pair.link.set_loss(0.0);
    events.extend(pair.run(60));
    assert_eq!(events, []);
}

#[test]
fn a_message_in_the_tick_of_the_spawn_arrives_unless_that_is_out_of_range() {
    let mut pair = Pair::new(0.5, &Machine::travel());
    pair.run(30);
    for (x, argument) in [(0.0, 1), (900.0, 2)] {
        let born = pair.spawn(Spawn::at([x, 0.0, 0.0]));
        assert_eq!(pair.link.replicator.send(born, "born", argument), Ok(true));
    }
    assert_eq!(arguments(&pair.run(90)), [1.into()]);
}

#[test]
fn a_twin_is_shown_all_the_way_to_its_exit() {
    let mut pair = Pair::new(0.1, &Machine::travel());
    let exit = Goal::Exit(Area::new([5.0, -1.0], [6.0, 1.0]));
    let leaver = pair.spawn(Spawn::at([0.0; 3]).goal(exit));
    pair.run(30);
    let mut last = 0.0;
    while pair.link.replica.local(leaver).is_some() {
        assert!(pair.server.time() < PATIENCE, "the twin never left");
        last = pair.link.shown(leaver).x;
        pair.step();
    }
    assert!((4.95..5.1).contains(&last), "{last}");
    assert_eq!(reasons(&pair.link.events), [LeftReason::Exited]);
}

#[test]
fn only_those_in_the_eye_s_space_and_range_are_sent() {
    let mut pair = Pair::new(0.1, &Machine::travel());
    let outside = pair.spawn(Spawn::at([0.0; 3]));
    let visitor = pair.spawn(Spawn::at([1.0; 3]).fed());
    pair.run(30);
    let mut sample = Sample::new(pair.server.time(), [2.0; 3], 0.0);
    sample.space = 4;
    pair.server.apply(visitor, Command::Sample(sample)).unwrap();
    assert_eq!(reasons(&pair.run(60)), [LeftReason::OtherSpace]);
    pair.link.assert_has(&[outside]);
    pair.link.replicator.set_space(4);
    pair.run(60);
    pair.link.assert_has(&[visitor]);
    pair.link.eye = [500.0; 3];
    assert_eq!(reasons(&pair.run(60)), [LeftReason::OutOfRange]);
}

#[test]
fn a_private_field_reaches_only_its_audience() {
    let mut pair = Pair::new(0.0, &Machine::travel());
    let health = pair.health;
    let bag = pair.bag;
    let crowd = [pair.spawn(Spawn::at([0.0; 3])), pair.spawn(Spawn::at([5.0; 3]))];
    pair.server.set_field_audience(health, Audience::Owner).unwrap();
    pair.server.set_field_audience(bag, Audience::Nobody).unwrap();
    pair.link.replicator.set_owned(crowd[0], true);
    for handle in crowd {
        pair.server.set_field(handle, health, 7).unwrap();
        pair.server.set_field(handle, bag, vec!["a secret".into()]).unwrap();
    }
    let seen = |pair: &mut Pair, field| {
        pair.run(30);
        let twins = crowd.map(|remote| pair.link.replica.local(remote).unwrap());
        twins.map(|twin| pair.link.client.field(twin, field).unwrap().clone())
    };
    assert_eq!(seen(&mut pair, health), [7.into(), 100.into()]);
    assert_eq!(seen(&mut pair, bag), [vec![].into(), vec![].into()]);

    // The others are not even told that there has been a change.
    let updates = pair.link.updates;
    pair.server.set_field(crowd[1], health, 8).unwrap();
    pair.run(30);
    assert_eq!(pair.link.updates, updates);

    pair.link.replicator.set_owned(crowd[0], false);
    pair.link.replicator.set_owned(crowd[1], true);
    assert_eq!(seen(&mut pair, health), [100.into(), 8.into()]);
    pair.server.set_field_audience(health, Audience::Everyone).unwrap();
    assert_eq!(seen(&mut pair, health), [7.into(), 8.into()]);
}

#[test]
fn a_client_has_the_rounds_that_are_left() {
    let mut pair = Pair::new(0.2, &Machine::travel());
    let shooter = pair.spawn(Spawn::at([0.0; 3]));
    let mut equipment = pair.server.equip(shooter).unwrap();
    equipment.mount(0, pair.rifle).unwrap();
    equipment.set_rounds(0, 25, Some(60)).unwrap();
    for is_firing in [true, false] {
        pair.server.equip(shooter).unwrap().press(is_firing, false).unwrap();
        pair.run(45);
    }
    let rounds = |world: &World, handle| {
        let status = world.item_status(handle, 0).unwrap().unwrap();
        [status.rounds.unwrap(), status.spare.unwrap()]
    };
    let left = rounds(&pair.server, shooter);
    assert!(left[0] < 25);
    assert_eq!(rounds(&pair.link.client, pair.link.replica.local(shooter).unwrap()), left);
}

/// Where a character's head takes the point that is a metre ahead of it at rest.
fn gaze(world: &World, handle: Handle) -> [f32; 3] {
    let character = world.character(world.status(handle).unwrap().kind).unwrap();
    let head = character.skeleton().position(|joint| joint.name == Some("head")).unwrap();
    let mut poses = Poses::default();
    world.pose(&View::only(&[handle]), &mut poses).unwrap();
    let matrix = poses.batches().next().unwrap().joints()[head];
    matrix.rows.map(|row| row[2])
}

#[test]
fn a_twin_aims_where_its_character_does() {
    let mut pair = Pair::new(0.2, &Machine::travel());
    let watcher = pair.spawn(Spawn::at([0.0; 3]));
    let near = pair.spawn(Spawn::at([2.0, 0.0, 2.0]));
    let unsent = pair.spawn(Spawn::at([-400.0, 0.0, 400.0]));
    pair.run(30);
    let twin = pair.link.replica.local(watcher).unwrap();
    let mut before = gaze(&pair.server, watcher);
    for target in [
        Target::character(near, 1.6),
        Target::character(unsent, 1.6),
        Target::point([1.0, 2.5, 2.0]),
        Target::direction(-0.9, -0.5).relative(),
    ] {
        pair.server.animate(watcher).unwrap().aim("eyes", target).unwrap();
        pair.run(60);
        let now = gaze(&pair.server, watcher);
        assert!(glam::Vec3::from(now).distance(before.into()) > 0.3);
        assert_close(gaze(&pair.link.client, twin), now, 0.08);
        before = now;
    }
    // Idling turns the head a little, but does not lower it.
    pair.server.animate(watcher).unwrap().aim("eyes", None).unwrap();
    pair.run(60);
    assert!(before[1] < -0.4 && gaze(&pair.link.client, twin)[1].abs() < 0.1);

    // A sweep goes on by itself.
    pair.server.animate(watcher).unwrap().aim("eyes", Target::scan(0.8, 8.0, 0.0)).unwrap();
    pair.run(60);
    let updates = pair.link.updates;
    pair.run(120);
    assert_eq!(pair.link.updates, updates);
    assert!(gaze(&pair.link.client, twin)[0] < -0.5);
}

#[test]
fn a_client_is_not_told_where_one_has_gone_out_of_its_sight() {
    for is_removed in [false, true] {
        let mut pair = Pair::new(0.0, &Machine::travel());
        let hider = pair.walker(0.0);
        pair.run(30);
        pair.server.apply(hider, Command::Teleport([900.0, 0.0, 700.0])).unwrap();
        if is_removed {
            pair.server.despawn(&[hider]).unwrap();
        }
        while pair.link.replica.local(hider).is_some() {
            assert!(pair.server.time() < PATIENCE, "the twin never left");
            assert!(pair.link.shown(hider).length() < 2.0);
            pair.step();
        }
    }
}
