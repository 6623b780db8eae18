//! What a client is shown over a link that loses, repeats and reorders packets.

use std::collections::HashMap;

use glam::Vec3;
use teem::{
    Announcement, Area, Command, Goal, Handle, Item, ItemEffect, ItemSettings, Machine, NetEvent,
    Sample, Spawn, State, Value, World,
};
use teem_table::random::Random;

use super::pair::{DOWN, Pair, arguments};
use crate::DT;
use crate::assert_close;

fn shooters(world: &World) -> impl Iterator<Item = Handle> {
    world
        .item_events()
        .iter()
        .filter(|event| event.effect == ItemEffect::Announced(Announcement::Fire))
        .map(|event| event.carrier)
}

#[test]
fn ten_thousand_armed_walkers_take_few_bytes_are_tracked_closely_and_fire_no_shot_twice() {
    let states = [
        State::new("walk").timeout_between(0.2, 3.0).then("fire"),
        State::new("fire").trigger(0).timeout_between(0.1, 2.5).then("walk"),
    ];
    let mut pair = Pair::new(0.05, &Machine::new(states).unwrap());
    let mut random = Random(3);
    let spawns = (0..10_000).map(|index| {
        let place = [
            (index % 100) as f32 * 2.4 - 120.0,
            random.between(0.0, 1.5),
            (index / 100) as f32 * 2.4 - 120.0,
        ];
        Spawn::at(place)
            .speed(random.between(1.0, 3.5))
            .goal(Goal::Wander(Area::new([-120.0; 2], [120.0; 2])))
    });
    let handles = pair.server.spawn(pair.kind, spawns).unwrap();
    for &handle in &handles {
        pair.server.equip(handle).unwrap().mount(0, pair.rifle).unwrap();
    }
    let mut track = vec![Vec::new()];
    let mut errors = Vec::new();
    let mut fired = HashMap::new();
    let mut shown = HashMap::new();
    let mut remotes = HashMap::new();
    for tick in 1..=300 {
        pair.step();
        for event in pair.link.events.drain(..) {
            if let NetEvent::Entered { character, remote, .. } = event {
                remotes.insert(character, remote);
            }
        }
        track.push(pair.server.statuses().map(|status| Vec3::from(status.position)).collect());
        shooters(&pair.server).for_each(|handle| *fired.entry(handle).or_insert(0) += 1);
        for remote in shooters(&pair.link.client).map(|local| remotes[&local]) {
            *shown.entry(remote).or_insert(0) += 1;
            assert!(shown[&remote] <= fired[&remote], "a shot was shown twice");
        }
        if tick <= 30 {
            continue;
        }
        for (index, &remote) in handles.iter().enumerate() {
            let local =
                pair.link.replica.local(remote).expect("everyone has entered within a second");
            let time = (pair.link.replica.shown_time(&pair.link.client, local).unwrap()
                / f64::from(DT))
            .max(1.0);
            let truth = track[time as usize][index]
                .lerp(track[time as usize + 1][index], time.fract() as f32);
            errors.push(truth.distance(pair.link.client.status(local).unwrap().position.into()));
        }
    }
    errors.sort_by(f32::total_cmp);
    let bytes = pair.link.wires[DOWN].bytes as f32 / pair.link.updates as f32;
    let error = errors[errors.len() * 99 / 100];
    let [fired, shown] = [fired, shown].map(|counts| counts.values().sum::<usize>());
    println!(
        "{bytes:.2} bytes an update, {error:.3} m at the 99th percentile, {shown} of {fired} shots shown"
    );
    assert!(bytes <= 12.0 && error <= 0.1 && shown > fired * 95 / 100 && fired > 40_000);
}

#[test]
fn characters_enter_and_leave_once_however_bad_the_link_is() {
    let mut pair = Pair::new(0.5, &Machine::travel());
    let handles: Vec<_> = (0..400)
        .map(|x| pair.spawn(Spawn::at([2.0 * x as f32, 0.0, 0.0]).scale(1.25).groups(6)))
        .collect();
    let mut present = Vec::new();
    for eye in [0.0, 5.0, 400.0, 0.0, 800.0] {
        pair.link.eye = [eye, 0.0, 0.0];
        if eye == 5.0 {
            pair.server.despawn(&handles[..1]).unwrap();
        }
        for event in pair.run(150) {
            match event {
                NetEvent::Entered { character, .. } => present.push(character),
                NetEvent::Left { character, .. } => {
                    let index = present.iter().position(|&known| known == character).unwrap();
                    present.swap_remove(index);
                }
                other => panic!("{other:?}"),
            }
        }
        // Those within the margin stay, if they have entered.
        let within = |world: &World, metres: f32| {
            world.statuses().filter(|status| (status.position[0] - eye).abs() <= metres).count()
        };
        assert_eq!(within(&pair.link.client, 200.0), within(&pair.server, 200.0));
        assert_eq!([within(&pair.link.client, 210.0), present.len()], [pair.link.client.len(); 2]);
        assert!(pair.link.client.statuses().all(|status| status.groups == 6));
    }
}

#[test]
fn messages_come_once_and_in_order_even_to_one_that_is_gone_at_once() {
    let mut pair = Pair::new(0.4, &Machine::travel());
    let near = pair.spawn(Spawn::at([0.0; 3]));
    let far = pair.spawn(Spawn::at([900.0; 3]));
    pair.run(60);
    assert_eq!(pair.link.replicator.send(far, "lost", 0), Ok(false));
    for number in 0..200 {
        assert_eq!(pair.link.replicator.send(near, "count", number), Ok(true));
        if number < 50 {
            pair.step();
        }
    }
    pair.server.despawn(&[near]).unwrap();
    let events = pair.run(300);
    assert_eq!(arguments(&events), (0..200).map(Value::from).collect::<Vec<_>>());
    assert!(matches!(events[200..], [NetEvent::Left { .. }]));
}

#[test]
fn a_field_s_change_gives_the_old_value_of_the_smallest_part_and_first_values_give_none() {
    let mut pair = Pair::new(0.3, &Machine::travel());
    let remote = pair.spawn(Spawn::at([0.0; 3]));
    let health = pair.health;
    let bag = pair.bag;
    let list = |values: &[i32]| Value::List(values.iter().map(|&value| value.into()).collect());
    pair.server.set_field(remote, health, 80).unwrap();
    pair.server.set_field(remote, bag, vec!["rope".into(), list(&[1, 2, 3])]).unwrap();
    assert!(matches!(pair.run(60)[..], [NetEvent::Entered { .. }]));
    let local = pair.link.replica.local(remote).unwrap();
    for (field, new, expected) in [
        (health, 55.into(), (vec![], None, 80.into())),
        (bag, vec!["rope".into(), list(&[1, 9, 3])].into(), (vec![1, 1], None, 2.into())),
        (bag, vec!["rope".into(), list(&[1, 7, 7, 3])].into(), (vec![1], Some(1..3), list(&[9]))),
    ] {
        pair.server.set_field(remote, field, Value::clone(&new)).unwrap();
        let [NetEvent::FieldChanged { path, slice, old, .. }] = &pair.run(60)[..] else { panic!() };
        assert_eq!(
            ((path.clone(), slice.clone(), old.clone()), pair.link.client.field(local, field)),
            (expected, Ok(&new))
        );
    }
    assert!(
        pair.server
            .set_field(remote, health, 0.5)
            .unwrap_err()
            .to_string()
            .contains("holds an integer, not a float")
    );
    assert!(pair.server.set_field(remote, bag, vec!["x".repeat(2000).into()]).is_err());
}

#[test]
fn a_short_teleport_snaps_and_a_passenger_keeps_its_seat() {
    let mut pair = Pair::new(0.05, &Machine::travel());
    let jumper = pair.spawn(Spawn::at([0.0, 0.0, 30.0]));
    let passenger = pair.spawn(Spawn::at([0.0; 3]).fed());
    let ship = pair.spawn(Spawn::at([0.0; 3]).speed(9.0).goal(Goal::Direction([1.0, 0.0])));
    let mut seat = Sample::new(0.0, [0.0, 3.0, 2.0], 0.0);
    seat.vehicle = Some(ship);
    pair.server.apply(passenger, Command::Sample(seat)).unwrap();
    pair.run(45);
    pair.server.apply(jumper, Command::Teleport([3.0, 0.0, 30.0])).unwrap();
    for _ in 0..30 {
        pair.step();
        let [jumper, passenger, ship] = [jumper, passenger, ship].map(|remote| {
            pair.link.client.status(pair.link.replica.local(remote).unwrap()).unwrap()
        });
        assert!((jumper.position[0] - 1.5).abs() > 1.48);
        assert_close(
            passenger.position,
            Vec3::from(ship.position) + Vec3::new(2.0, 3.0, 0.0),
            0.03,
        );
    }
    assert!(
        pair.link.client.status(pair.link.replica.local(jumper).unwrap()).unwrap().position[0]
            > 2.98
    );
}

#[test]
fn a_client_that_stood_still_for_a_while_catches_up() {
    let mut pair = Pair::new(0.05, &Machine::travel());
    let remote = pair.spawn(Spawn::at([0.0; 3]).goal(Goal::Direction([1.0, 0.0])));
    for is_client_stalled in [true, false] {
        pair.run(60);
        let running = if is_client_stalled { &mut pair.server } else { &mut pair.link.client };
        for _ in 0..90 {
            running.step(DT).unwrap();
        }
        pair.run(90);
        let twin = pair.link.client.status(pair.link.replica.local(remote).unwrap()).unwrap();
        let own = pair.server.status(remote).unwrap();
        assert!(
            (0.1..0.9).contains(&(own.position[0] - twin.position[0])) && twin.velocity[0] > 1.1,
            "{twin:?} {own:?}"
        );
    }
}

#[test]
fn packets_and_samples_can_come_from_another_thread() {
    let mut pair = Pair::new(0.0, &Machine::travel());
    let remote = pair.spawn(Spawn::at([4.0, 0.0, 0.0]));
    let own = pair.link.client.spawn(pair.kind, [Spawn::at([0.0; 3]).fed()]).unwrap()[0];
    let packets = pair.link.replica.sender();
    let commands = pair.link.client.sender();
    let now = pair.link.client.time();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            pair.link
                .replicator
                .write(&pair.server, [0.0; 3], |packet| assert!(packets.send(packet)))
                .unwrap();
            assert!(
                packets.send(b"noise")
                    && commands.send(own, Command::Sample(Sample::new(now, [7.0, 0.0, 0.0], 0.0)))
            );
        });
    });
    pair.link.replica.read_sent(&mut pair.link.client, &mut pair.link.events);
    pair.link.client.step(DT).unwrap();
    assert!(matches!(pair.link.events[..], [NetEvent::Entered { .. }, NetEvent::Refused(_)]));
    assert_eq!(
        [pair.link.replica.local(remote).unwrap(), own].map(|handle| pair
            .link
            .client
            .status(handle)
            .unwrap()
            .position[0]),
        [4.0, 7.0]
    );
}

#[test]
fn a_burst_is_shown_once_at_any_phase_of_the_updates() {
    use teem::{ItemInput, ItemState};
    for (seconds, phase) in
        [0.15, 0.25].into_iter().flat_map(|seconds| (0..3).map(move |phase| (seconds, phase)))
    {
        let shot = |name: &str, next: &str| {
            let mut state = ItemState::new(name).after(seconds, next);
            state.announces = vec![Announcement::Fire];
            state
        };
        let mut burst = ItemSettings::new("burst");
        burst.states = vec![
            ItemState::new("ready").when(ItemInput::Trigger, true, "a"),
            shot("a", "b"),
            shot("b", "c"),
            shot("c", "wait"),
            ItemState::new("wait").after(0.5, "ready"),
        ];
        let mut pair = Pair::new(0.0, &Machine::travel());
        let burst = Item::new(burst).unwrap();
        pair.link.client.add_item(&burst);
        let burst = pair.server.add_item(&burst);
        let hero = pair.spawn(Spawn::at([0.0; 3]));
        pair.run(30 + phase);
        // The first shot comes before the client has heard of the item.
        pair.server.equip(hero).unwrap().mount(0, burst).unwrap();
        let mut fired = 0;
        let mut shown = 0;
        for tick in 0..700 {
            pair.server.equip(hero).unwrap().press(tick % 70 == 0, false).unwrap();
            pair.step();
            fired += shooters(&pair.server).count();
            shown += shooters(&pair.link.client).count();
        }
        assert_eq!([fired, shown], [30, 30], "{seconds} s, phase {phase}");
    }
}

#[test]
fn a_twin_s_own_machine_does_nothing() {
    let states =
        [State::new("calm").timeout(0.1).when(0, false, "dead"), State::new("dead").leave()];
    let mut pair = Pair::new(0.0, &Machine::new(states).unwrap());
    let hero = pair.spawn(Spawn::at([0.0; 3]));
    pair.server.apply(hero, Command::SetInput(0, true)).unwrap();
    pair.run(60);
    assert_eq!((pair.server.len(), pair.link.client.len()), (1, 1));
    pair.link.client.restore(&pair.link.client.snapshot()).unwrap();
    (0..9).for_each(|_| pair.link.client.step(0.1).unwrap());
    assert_eq!(pair.link.client.len(), 1, "nor does it once it is restored");
}

#[test]
fn a_passenger_that_enters_before_its_vehicle_is_in_its_place_from_the_start() {
    let mut pair = Pair::new(0.3, &Machine::travel());
    let [passenger, vehicle] = [0; 2].map(|_| pair.spawn(Spawn::at([150.0, 0.0, 0.0]).fed()));
    let mut seat = Sample::new(0.0, [1.0, 0.0, 0.0], 0.0);
    seat.vehicle = Some(vehicle);
    pair.server.apply(passenger, Command::Sample(seat)).unwrap();
    for _ in 0..90 {
        pair.step();
        assert!(
            pair.link.client.statuses().all(|status| (149.9..151.1).contains(&status.position[0]))
        );
    }
    assert!(
        pair.link
            .client
            .status(pair.link.replica.local(passenger).unwrap())
            .unwrap()
            .vehicle
            .is_some()
    );
}
