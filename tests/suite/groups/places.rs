//! Queues and seats.

use std::collections::BTreeMap;

use teem::groups::{Holder, Queue, Seat};
use teem::movement::Area;

use super::*;

#[test]
fn one_passes_each_ticket_gate_every_three_seconds() {
    for seed in 0..8 {
        let mut simulation = start(&format!(
            "seed = {seed}\n{}",
            include_str!("../../../scenarios/ticket_gates.toml")
        ));
        let mut served = BTreeMap::<u64, Vec<f64>>::new();
        let mut passed = BTreeMap::<u64, Vec<f64>>::new();
        let mut waiting = simulation.handles().to_vec();
        while !waiting.is_empty() {
            run(&mut simulation, 1);
            let world = simulation.world();
            assert!(world.time() < 100.0, "seed {seed}");
            for event in world.events() {
                if let Event::Served { character, .. } = *event {
                    served.entry(point(world, character).y as u64).or_default().push(world.time());
                }
            }
            for through in waiting.extract_if(.., |one| point(world, *one).x > 13.2) {
                passed.entry(point(world, through).y as u64).or_default().push(world.time());
            }
        }
        assert!(served.len() == 4 && served.values().map(Vec::len).sum::<usize>() == 100);
        let gaps = |times: &Vec<f64>| {
            Vec::from_iter(times.array_windows().map(|[last, next]| next - last))
        };
        let [served, passed] =
            [served, passed].map(|gates| Vec::from_iter(gates.values().flat_map(gaps)));
        // A hundred people at four gates leave 96 gaps.
        assert!(
            served.iter().all(|&gap| gap > 2.96) && served.iter().sum::<f64>() < 96.0 * 3.05,
            "seed {seed}: {served:?}"
        );
        // The line is 0.6 m on, which takes the slowest half a second longer than the quickest.
        assert!(passed.iter().all(|&gap| gap > 2.4), "seed {seed}: {passed:?}");
    }
}

#[test]
fn those_who_leave_on_arrival_do_so_once_served() {
    let mut simulation = start(
        "[[queue]]\nname = 'till'\nline = [[0, 0], [6, 0]]\nservice = 2\n\
        [[group]]\ncount = 12\narea = { min = [0, 4], max = [10, 10] }\nqueue = 'till'\non_arrival = 'leave'",
    );
    run(&mut simulation, 600);
    assert!((2..6).contains(&simulation.world().len()));
    run(&mut simulation, 400);
    assert!(simulation.world().is_empty());
}

#[test]
fn rows_of_seats_fill_though_the_front_row_does_first() {
    let (mut world, kind) = plane(&Machine::travel());
    let place = |index: usize| [(index % 10) as f32 * 0.6, 0.0, (index / 10) as f32 * -0.9];
    for index in 0..60 {
        _ = world.add_seat(&Seat::at(place(index), 0.0)).unwrap();
    }
    let comer = |index: usize| {
        Spawn::at([(index % 8) as f32, 0.0, 4.0 + (index / 8) as f32]).goal(Goal::Seat(0))
    };
    let people = world.spawn(kind, (0..61).map(comer)).unwrap();
    step(&mut world, 1800);
    let is_seated = |one: &&Handle| {
        world.slot(**one).unwrap().is_some_and(|slot| slot.is_in) && off_slot(&world, **one) < 0.1
    };
    assert_eq!(people.iter().filter(is_seated).count(), 60);
}

#[test]
fn a_queue_stands_in_its_places_and_serves_in_the_order_of_coming() {
    let (mut world, kind) = plane(&Machine::travel());
    let line = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [3.0, 0.0, 3.0]];
    let queue = world.add_queue(&Queue::along(line).service(30.0).tag(5)).unwrap();
    let comer = |index: usize| Spawn::at([6.0, 0.0, 6.0 + 2.0 * index as f32]).goal(Goal::Queue(5));
    let mut people = world.spawn(kind, (0..10).map(comer)).unwrap();
    step(&mut world, 900);
    assert!(world.queued(queue).unwrap().eq(people.iter().copied()));
    assert!(people.iter().all(|&one| off_slot(&world, one) < 0.05));
    assert_eq!(world.slot(people[3]).unwrap().unwrap().holder, Holder::Queue(queue));

    let away = Goal::Reach(Area::new([-9.0, -9.0], [-3.0, -3.0]));
    world.apply(people.remove(4), Command::SetGoal(away)).unwrap();
    let mut served = Vec::new();
    while served.len() < 3 {
        assert!(world.time() < 100.0);
        step(&mut world, 1);
        for event in world.events().to_vec() {
            if let Event::Served { character, .. } = event {
                served.push(character);
                world.apply(character, Command::SetGoal(away)).unwrap();
            }
        }
    }
    assert_eq!(served, people[..3]);
    assert!(world.queued(queue).unwrap().eq(people[3..].iter().copied()));
}

#[test]
fn a_seat_is_claimed_entered_walked_round_and_given_up() {
    let mut simulation = start(
        "[[seat]]\nname = 'chair'\npositions = [[0, 0]]\nheading = 90\nenter = 'sit_down'\nstay = 'sit'\nleave = 'stand_up'\n\
        [[group]]\npositions = [[0, -3], [0, 6]]\nseat = 'chair'\n\
        action = [{ name = 'sit_down' }, { name = 'sit', filler = true }, { name = 'stand_up' }]\n\
        [[group]]\ncount = 30\narea = { min = [-24, -2], max = [-14, 2] }\ndirection = [1, 0]",
    );
    let [first, second] = [0, 1].map(|index| simulation.handles()[index]);
    let head = |simulation: &teem::Simulation| joints(simulation.world(), first)[0].y;
    let standing = head(&simulation);
    run(&mut simulation, 210);
    let Holder::Seat(seat) = simulation.world().slot(first).unwrap().unwrap().holder else {
        panic!()
    };
    assert!(simulation.world().slot(second).unwrap().is_none());
    for _ in 0..600 {
        run(&mut simulation, 1);
        let points = places(&simulation);
        assert!(points[0].length() < 0.05 && head(&simulation) < standing - 0.3);
        assert!(points[1..].iter().all(|other| other.distance(points[0]) > 0.45));
    }
    assert!(places(&simulation)[2..].iter().all(|walker| walker.x > 2.0));
    assert!((simulation.world().status(first).unwrap().yaw.to_degrees() - 90.0).abs() < 3.0);

    simulation.world_mut().apply(first, Command::SetGoal(Goal::Direction([1.0, 0.0]))).unwrap();
    while head(&simulation) < standing - 0.1 {
        assert!(simulation.world().time() < 600.0, "it never stood up");
        assert!(places(&simulation)[0].length() < 0.05, "it slid off while it sat");
        run(&mut simulation, 1);
    }
    run(&mut simulation, 300);
    assert_eq!(simulation.world().seat_user(seat).unwrap(), Some(second));
    assert!(simulation.world().slot(second).unwrap().unwrap().is_in);
}

#[test]
fn a_seat_or_a_queue_that_is_removed_frees_its_users_for_another() {
    let (mut world, kind) = plane(&Machine::travel());
    let seats = [2.0, 9.0].map(|x| world.add_seat(&Seat::at([x, 0.0, 0.0], 0.0)).unwrap());
    let line = |z| Queue::along([[0.0, 0.0, z], [-1.0, 0.0, z]]).service(100.0);
    let queues = [5.0, 12.0].map(|z| world.add_queue(&line(z)).unwrap());
    let users =
        [Spawn::at([0.0; 3]).goal(Goal::Seat(0)), Spawn::at([0.0, 0.0, 3.0]).goal(Goal::Queue(0))];
    let users = world.spawn(kind, users).unwrap();
    step(&mut world, 150);
    world.remove_seat(seats[0]).unwrap();
    world.remove_queue(queues[0]).unwrap();
    step(&mut world, 300);
    assert!(point(&world, users[0]).distance(Vec2::new(9.0, 0.0)) < 0.1);
    assert!(point(&world, users[1]).distance(Vec2::new(0.0, 12.0)) < 0.1);
    assert!(world.remove_seat(seats[0]).is_err() && world.queued(queues[0]).is_err());
}
