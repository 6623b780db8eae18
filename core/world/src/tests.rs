use teem_animation::Action;
use teem_navigation::{Area, Goal};
use teem_table::testing::assert_near;

use super::*;
use crate::{Sample, State};

const DT: f32 = 1.0 / 30.0;

fn world_of(
    machine: &Machine,
    spawns: impl IntoIterator<Item = Spawn>,
) -> (World, KindId, Vec<Handle>) {
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), machine).unwrap();
    let handles = world.spawn(kind, spawns).unwrap();
    (world, kind, handles)
}

fn row(count: usize) -> impl Iterator<Item = Spawn> {
    (0..count).map(|index| Spawn::at([index as f32 * 5.0, 0.0, 0.0]))
}

fn run(world: &mut World, ticks: usize) -> Vec<Event> {
    let tick = |_| {
        world.step(DT).unwrap();
        world.events().to_vec()
    };
    (0..ticks).flat_map(tick).collect()
}

#[test]
fn handles_follow_their_characters_and_a_stale_one_never_names_another() {
    let (mut world, kind, handles) = world_of(&Machine::travel(), row(21));
    let gone: Vec<Handle> = handles.iter().copied().step_by(3).collect();
    world.despawn(&gone).unwrap();
    let newcomers = world.spawn(kind, row(9)).unwrap();
    for (index, &handle) in handles.iter().enumerate() {
        let expected =
            if index % 3 == 0 { Err(Error::StaleHandle(handle)) } else { Ok(index as f32 * 5.0) };
        assert_eq!(world.status(handle).map(|status| status.position[0]), expected);
    }
    let stale = Err(Error::StaleHandle(gone[0]));
    assert_eq!(world.despawn(&[newcomers[0], gone[0]]), stale);
    assert_eq!(world.apply(gone[0], Command::SetSpeed(1.0)), stale);
    assert_eq!(world.pose(&View::only(&gone), &mut Poses::default()), stale);
    assert!(!world.contains(Handle::from_bits(0)));
    assert_eq!((world.len(), size_of::<Handle>()), (23, 8));
}

#[test]
fn bad_numbers_are_refused_and_change_nothing() {
    let (mut world, kind, handles) =
        world_of(&Machine::travel(), [Spawn::at([0.0; 3]), Spawn::at([5.0; 3]).fed()]);
    let before = world.state_hash();
    let good = Spawn::at([0.0; 3]);
    let nan = f32::NAN;
    let inside_out = Goal::Reach(Area::new([1.0, 1.0], [0.0, 0.0]));
    let spawns = [
        Spawn::at([nan; 3]),
        Spawn::at([3e4; 3]),
        good.speed(-1.0),
        good.scale(0.0),
        good.heading(nan),
        good.goal(inside_out),
    ];
    let mut results: Vec<_> = spawns.map(|bad| world.spawn(kind, [good, bad]).map(drop)).into();
    results.push(world.spawn(kind, std::iter::repeat(good)).map(drop));
    results.push(world.spawn(KindId(7), [good]).map(drop));
    let sample = |time, x| Command::Sample(Sample::new(time, [x, 0.0, 0.0], 0.0));
    let steered = [
        Command::SetSpeed(nan),
        Command::Face(nan),
        Command::Teleport([nan; 3]),
        Command::SetInput(24, true),
        Command::SetGoal(Goal::Direction([0.0; 2])),
        sample(0.0, 0.0),
    ];
    results.extend(steered.map(|command| world.apply(handles[0], command)));
    results.extend(
        [sample(f64::NAN, 0.0), sample(1e300, 0.0), sample(0.0, nan), Command::SetSpeed(1.0)]
            .map(|command| world.apply(handles[1], command)),
    );
    results.extend([nan, -1.0, f32::INFINITY].map(|dt| world.step(dt)));
    assert!(
        results.iter().all(|result| matches!(result, Err(Error::Invalid { .. }))),
        "{results:?}"
    );
    assert_eq!(world.state_hash(), before);
}

#[test]
fn commands_from_another_thread_are_applied_by_the_next_step() {
    let (mut world, _, handles) = world_of(&Machine::travel(), row(2));
    let sender = world.sender();
    let first = handles[0];
    let second = handles[1];
    let commands = [
        (first, Command::Despawn),
        (first, Command::Face(1.0)),
        (second, Command::Teleport([1.0, 2.0, 3.0])),
    ];
    let send_all = move || commands.iter().all(|&(handle, command)| sender.send(handle, command));
    assert!(std::thread::spawn(send_all).join().unwrap());
    assert_eq!(world.len(), 2);
    world.step(DT).unwrap();
    assert_eq!(world.status(second).unwrap().position, [1.0, 2.0, 3.0]);
    assert_eq!(world.refused(), [(first, Error::StaleHandle(first))]);
}

#[test]
fn arrivals_are_reported_once_and_those_who_leave_are_gone() {
    let area = Area::new([-1.0, 3.0], [9.0, 4.0]);
    let spawns =
        row(2).zip([Goal::Reach(area), Goal::Exit(area)]).map(|(spawn, goal)| spawn.goal(goal));
    let (mut world, _, handles) = world_of(&Machine::travel(), spawns);
    let events = run(&mut world, 240);
    let count = |event| events.iter().filter(|other| **other == event).count();
    let stays = handles[0];
    let leaves = handles[1];
    let arrivals = [stays, leaves].map(|character| Event::Arrived { character });
    assert_eq!(arrivals.map(count), [1; 2]);
    let departures = events.iter().filter_map(|event| match *event {
        Event::Left { character, position } => Some((character, (3.0..3.2).contains(&position[2]))),
        _ => None,
    });
    assert_eq!(Vec::from_iter(departures), [(leaves, true)]);
    let status = world.status(stays).unwrap();
    assert!((3.0..4.0).contains(&status.position[2]));
    assert_eq!(
        (status.state, status.action, status.velocity, world.len()),
        ("arrived", Some("idle"), [0.0; 3], 1)
    );
}

#[test]
fn a_state_sets_the_pace_and_asks_for_an_action() {
    let states = [
        State::new("walk").when(3, true, "wave"),
        State::new("wave").pace(0.0).capabilities(Action::WAVE),
    ];
    let (mut world, _, handles) = world_of(
        &Machine::new(states).unwrap(),
        row(2).map(|spawn| spawn.goal(Goal::Direction([0.0, 1.0]))),
    );
    assert_eq!(
        run(&mut world, 30)[0],
        Event::StateEntered { character: handles[0], state: 0, leftover: 0.0 }
    );
    world.apply(handles[1], Command::SetInput(3, true)).unwrap();
    let expected = [
        Event::StateEntered { character: handles[1], state: 1, leftover: 0.0 },
        Event::ActionChanged { character: handles[1], action: Some(2) },
    ];
    assert_eq!(run(&mut world, 60), expected);
    assert_eq!(
        world.statuses().map(|status| status.action.unwrap()).collect::<Vec<_>>(),
        ["walk", "wave"]
    );
}

#[test]
fn speed_is_the_same_ten_kilometres_out() {
    let spawns = [0.0, 10_000.0]
        .map(|x| Spawn::at([x, 0.0, 0.0]).goal(Goal::Direction([1.0, 0.0])).speed(0.5));
    let (mut world, ..) = world_of(&Machine::travel(), spawns);
    run(&mut world, 900);
    let ends: Vec<f32> = world.statuses().map(|status| status.position[0]).collect();
    assert_near(ends[1] - 10_000.0, ends[0], 0.001);
}

#[test]
fn a_view_poses_just_its_characters_in_its_order_and_posing_changes_nothing() {
    let (mut world, _, handles) =
        world_of(&Machine::stroll(), row(600).map(|spawn| spawn.goal(Goal::Direction([0.0, 1.0]))));
    run(&mut world, 100);
    let before = world.state_hash();
    let mut all = Poses::default();
    let mut some = Poses::default();
    let rows = [599, 3, 257];
    world.pose(&View::default(), &mut all).unwrap();
    world.pose(&View::only(&rows.map(|row| handles[row])), &mut some).unwrap();
    let all = all.batches().next().unwrap();
    let some = some.batches().next().unwrap();
    let joints = Character::person().joint_count();
    for (slot, row) in rows.into_iter().enumerate() {
        assert_eq!(
            (some.handles()[slot], some.instances()[slot]),
            (handles[row], all.instances()[row])
        );
        assert_eq!(
            some.joints()[slot * joints..][..joints],
            all.joints()[row * joints..][..joints]
        );
    }
    assert_eq!((some.handles().len(), world.state_hash()), (3, before));
}

#[test]
fn the_hash_notices_each_kind_of_state() {
    let commands = [
        (0, Command::SetSpeed(1.0)),
        (0, Command::Face(1.0)),
        (0, Command::SetInput(1, true)),
        (0, Command::SetCapabilities(1)),
        (0, Command::SetGoal(Goal::Direction([1.0, 0.0]))),
        (1, Command::Sample(Sample::new(0.0, [0.0; 3], 0.0))),
        (1, Command::Despawn),
    ];
    let fresh = || world_of(&Machine::travel(), [Spawn::at([0.0; 3]), Spawn::at([5.0; 3]).fed()]);
    for (who, command) in commands {
        let (mut world, _, handles) = fresh();
        assert_eq!(world.state_hash(), fresh().0.state_hash());
        world.apply(handles[who], command).unwrap();
        assert_ne!(world.state_hash(), fresh().0.state_hash(), "{command:?}");
    }
}

#[test]
fn the_hash_remembers_events_that_left_no_other_trace() {
    let hash = |blip: bool| {
        let machine =
            Machine::new([State::new("a").when(0, true, "b"), State::new("b").when(0, false, "a")])
                .unwrap();
        let (mut world, _, handles) = world_of(&machine, row(1));
        for value in [blip, false, false] {
            world.apply(handles[0], Command::SetInput(0, value)).unwrap();
            world.step(DT).unwrap();
        }
        world.state_hash()
    };
    assert_ne!(hash(true), hash(false));
}

#[test]
fn an_endless_spawn_of_unknown_length_stops_at_its_first_fault() {
    let (mut world, kind, _) = world_of(&Machine::travel(), row(0));
    let mut read = 0;
    let spawns = std::iter::from_fn(|| {
        read += 1;
        Some(Spawn::at([read as f32 * 1000.0, 0.0, 0.0]))
    });
    // The twenty-first is the first beyond the limit of 20 km.
    assert!(world.spawn(kind, spawns).is_err() && read == 21 && world.is_empty());
}

#[test]
fn the_timers_of_those_who_have_gone_do_not_pile_up() {
    let (mut world, _, handles) = world_of(&Machine::travel(), row(2));
    let [orphan, kept] = [0, 1].map(|who| world.set_timer(1e9, 0, Some(handles[who])).unwrap());
    world.despawn(&handles[..1]).unwrap();
    (0..1 << 16).for_each(|_| _ = world.set_timer(1e9, 0, None).unwrap());
    assert!(!world.cancel_timer(orphan) && world.cancel_timer(kept));
}

#[test]
fn steps_of_no_time_do_not_lengthen_the_weight_history_for_ever() {
    let (mut world, _, handles) = world_of(&Machine::travel(), row(1));
    run(&mut world, 30);
    world.watch_weights(Some(handles[0])).unwrap();
    (0..100_000).for_each(|_| world.animation.watch.record(&world.crowd, world.clock.time));
    // The history keeps about 65,536 weights.
    assert!((60_000..70_000).contains(&world.weight_history().count()));
}

#[test]
fn the_shortest_step_leaves_those_who_touch_where_they_are() {
    let places = [[0.0; 3], [0.45, 0.0, 0.0]];
    let (mut world, ..) = world_of(&Machine::travel(), places.map(Spawn::at));
    world.step(f32::from_bits(1)).unwrap();
    assert!(world.statuses().map(|status| status.position).eq(places));
}

#[test]
fn a_barrier_that_comes_and_goes_in_one_place_takes_no_more_memory() {
    let level = Some(Level::from_grid(1, &[true], 10.0).unwrap());
    let mut world = World::new(&WorldSettings { level, ..WorldSettings::default() }).unwrap();
    for _ in 0..20 {
        let barrier = world.add_barrier(&[[2.0, 1.0], [5.0, 2.0], [3.0, 6.0]], None, true).unwrap();
        world.remove_barrier(barrier).unwrap();
    }
    assert_eq!(world.level().unwrap().0.triangles.len(), 2);
}
