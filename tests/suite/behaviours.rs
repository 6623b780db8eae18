//! Behaviours, timers and traps, in code and in scenario files.

use glam::Vec3;
use teem::{
    Analysis, Character, Command, Event, Input, ItemEffect, Machine, Overrides, Placement,
    Scenario, Simulation, Spawn, State, Trap, World,
};

use crate::stage::{Stage, assert_near};
use crate::{assert_close, measure, run, start, start_built_in};

fn states(simulation: &Simulation) -> Vec<&str> {
    simulation
        .handles()
        .iter()
        .map(|&handle| simulation.world().status(handle).map_or("left", |status| status.state))
        .collect()
}

#[test]
fn chances_come_up_as_often_as_they_say_and_the_rest_try_again() {
    let gamble = State::new("wait").timeout(1.0).chance(0.2, "a").chance(0.3, "b");
    let mut world = World::default();
    let kind = world
        .add_kind(
            &Character::person(),
            &Machine::new([gamble, State::new("a"), State::new("b")]).unwrap(),
        )
        .unwrap();
    world.spawn(kind, (0..4000).map(|x| Spawn::at([x as f32, 0.0, 0.0]))).unwrap();
    for expected in [[0.5, 0.2, 0.3], [0.25, 0.3, 0.45]] {
        world.step(1.0).unwrap();
        let shares = ["wait", "a", "b"].map(|name| {
            world.statuses().filter(|status| status.state == name).count() as f32 / 4000.0
        });
        assert_close(shares, expected, 0.03);
    }
}

const ERRAND: &str = "
[[trap]]
name = 'gate'
at = [6, 0]
radius = 1
watch = 'porter'

[[behaviour]]
name = 'errand'
state = [
    { name = 'out', goal = { min = [10, -1], max = [12, 1] }, speed = 3, when = [{ arrived = true, to = 'greet' }] },
    { name = 'greet', action = 'wave', capabilities = [3], when = [{ input = 2, to = 'back' }] },
    { name = 'back', own_goal = true, clear = [2], when = [{ in_trap = 'gate', to = 'gone' }] },
    { name = 'gone', leave = true },
]

[[behaviour]]
name = 'guard'
state = [{ name = 'doze', when = [{ trap_sprung = 'gate', to = 'awake' }] }, { name = 'awake', timeout = 1, then = 'doze' }]

[[group]]
name = 'porter'
positions = [[0, 0]]
direction = [-1, 0]
behaviour = 'errand'
order = [{ at = 6, input = 2 }]

[[group]]
positions = [[40, 0], [6, 0.9]]
behaviour = 'guard'
";

#[test]
fn states_set_goals_speeds_bits_and_actions_and_test_arrival_traps_and_the_game_s_bits() {
    let mut simulation = start(ERRAND);
    let porter = simulation.handles()[0];
    let mut analysis = Analysis::new(&simulation);
    let mut until = |simulation: &mut Simulation, tick| {
        while simulation.world().tick() < tick {
            run(simulation, 1);
            analysis.record(simulation);
        }
    };
    until(&mut simulation, 30);
    assert_near(simulation.world().status(porter).unwrap().velocity[0], 3.0, 0.1);
    assert_eq!(states(&simulation), ["out", "doze", "doze"]);
    until(&mut simulation, 75);
    assert_eq!(states(&simulation), ["out", "awake", "awake"]);
    until(&mut simulation, 150);
    let world = simulation.world();
    let status = simulation.world().status(porter).unwrap();
    assert_eq!((status.state, status.capabilities), ("greet", 8));
    assert!(world.action_weights(porter).unwrap().any(|entry| entry.ticket.is_some()));
    until(&mut simulation, 210);
    assert_near(simulation.world().status(porter).unwrap().velocity[0], -1.34, 0.1);
    until(&mut simulation, 400);
    assert_eq!(states(&simulation), ["left", "doze", "doze"]);
    assert_eq!((analysis.traps[0].entered, analysis.traps[0].left, analysis.left), (2, 2, 1));
}

#[test]
fn a_wolf_pursues_a_sheep_that_flees_and_neither_minds_others() {
    let mut simulation = start(
        "behaviour = [
            { name = 'wolf', state = [
                { name = 'lurk', when = [{ near = 'sheep', within = 12, to = 'hunt' }] },
                { name = 'hunt', target = { near = 'sheep', within = 12 }, pursue = 1, speed = 3 }] },
            { name = 'sheep', state = [
                { name = 'graze', stand = true, when = [{ near = 'wolf', within = 4, to = 'run' }] },
                { name = 'run', target = { near = 'wolf', within = 4 }, flee = true, when = [{ near = 'wolf', within = 4, is = false, to = 'graze' }] }] }]
        group = [
            { name = 'wolf', behaviour = 'wolf', positions = [[0, 0]] },
            { name = 'sheep', behaviour = 'sheep', positions = [[0, 10], [0, -11]] },
            { positions = [[3, 0]] }]",
    );
    run(&mut simulation, 30);
    assert_eq!(states(&simulation)[..3], ["hunt", "graze", "graze"]);
    run(&mut simulation, 150);
    let handles = simulation.handles();
    let places = crate::places(&simulation);
    assert_eq!(
        (states(&simulation)[1], simulation.world().target(handles[0])),
        ("run", Ok(Some(handles[1])))
    );
    assert!(
        places[1].y > 14.0 && places[0].distance(places[1]) < 2.5 && places[2].y == -11.0,
        "{places:?}"
    );
}

#[test]
fn a_mistake_in_a_behaviour_an_item_or_a_trap_gives_its_line() {
    for (from, to, expected) in [
        (
            "to = 'back'",
            "to = 'bakc'",
            "line 12: behaviour 1: state 2: there is no state \"bakc\"; the nearest is \"back\"",
        ),
        (
            "in_trap = 'gate'",
            "in_trap = 'gates'",
            "line 13: behaviour 1: state 3: there is no trap",
        ),
        (
            "input = 2, to",
            "input = 16, to",
            "line 12: behaviour 1: state 2: state \"greet\" uses bit 16",
        ),
        ("timeout = 1,", "timeout = -1,", "line 19: behaviour 2: state 2: the timeout"),
        ("timeout = 1,", "face = true,", "line 19: behaviour 2: state 2: the target"),
        ("watch = 'porter'", "watch = 'porters'", "trap 1: there is no group named"),
        ("radius = 1", "radius = -1", "line 2: trap 1: the radius"),
        ("behaviour = 'guard'", "behaviour = 'gaurd'", "line 30: group 2: there is no behaviour"),
        (
            "action = 'wave'",
            "action = 'waev'",
            "line 12: behaviour 1: state 2: for group 1: there is no action \"waev\"",
        ),
        (
            "behaviour = 'guard'",
            "items = ['rifel']",
            "line 30: group 2: there is no item \"rifel\"; the nearest is \"rifle\"",
        ),
        (
            "behaviour = 'guard'",
            "[[item]]\nname = 'gun'\nfile = 'gun.cs'",
            "line 32: item 1: gun.cs",
        ),
        (
            "input = 2 }]",
            "item_input = 'trigger', slot = 7 }]",
            "line 26: group 1: order 1: the slot",
        ),
    ] {
        let started = Scenario::parse(&ERRAND.replace(from, to), "test.toml").map_err(Into::into);
        let error = started
            .and_then(|scenario| Simulation::new(&scenario, &Overrides::default()))
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");
    }
    let senses =
        (0..16).fold(State::new("all"), |state, tag| state.when(Input::InTrap(tag), true, "all"));
    assert!(Machine::new([senses]).unwrap_err().to_string().contains("more than 15"));
}

#[test]
fn the_example_s_sentries_stop_some_raiders_and_an_alarm_sends_the_villagers_home() {
    let scenario =
        Scenario::parse(include_str!("../../scenarios/sentries.toml"), "sentries.toml").unwrap();
    let mut simulation = Simulation::new(&scenario, &Overrides::default()).unwrap();
    assert_eq!(simulation.warnings(), [""; 0]);
    run(&mut simulation, 900);
    let count = |name: &str| states(&simulation).iter().filter(|state| **state == name).count();
    assert!(
        count("fallen") > 5 && count("stroll") == 0 && count("hide") > 20,
        "{:?}",
        states(&simulation)
    );
}

#[test]
fn armies_advance_aim_fire_reload_and_fall() {
    let mut simulation = start_built_in("battle", 200);
    let mut misses = Vec::new();
    let mut reloads = 0;
    assert!(
        states(&simulation).iter().all(|&state| state == "advance")
            && simulation.warnings().is_empty()
    );
    for _ in 0..750 {
        run(&mut simulation, 1);
        let world = simulation.world();
        for event in world.item_events() {
            reloads +=
                usize::from(event.effect == ItemEffect::Announced(teem::Announcement::Reload));
            let target = world.target(event.carrier).unwrap();
            if event.effect != ItemEffect::Script {
                continue;
            }
            let Some(muzzle) = event.placement else { continue };
            let Some(target) = target else { continue };
            let chest = Vec3::from(world.status(target).unwrap().position) + Vec3::Y * 1.3;
            misses.push(
                Vec3::from(muzzle.forward())
                    .angle_between(chest - Vec3::from(muzzle.position))
                    .to_degrees(),
            );
        }
    }
    misses.sort_by(f32::total_cmp);
    assert!(
        misses.len() > 800 && misses[misses.len() * 9 / 10] < 4.0 && reloads > 30,
        "{:?} {reloads}",
        misses[misses.len() * 9 / 10]
    );
    let fallen: Vec<_> =
        simulation.world().statuses().filter(|status| status.state == "fallen").collect();
    assert!(
        [2, 4]
            .iter()
            .all(|&army| fallen.iter().filter(|status| status.groups == army).count() > 15)
    );
    assert!(fallen.iter().all(|status| status.velocity == [0.0; 3]
        && simulation.world().node_placement(status.handle, "head").unwrap().position[1] < 0.3));
}

#[test]
fn a_fed_group_s_twins_show_its_shots_and_orders_reach_its_items() {
    let mut simulation = start(
        "[[item]]
        name = 'bell'
        state = [{ name = 'still', when = [{ input = 'trigger', to = 'ring' }] }, { name = 'ring', timeout = 0.49, then = 'still', announces = 'fire' }]
        [[group]]
        positions = [[0, 0]]
        direction = [1, 0]
        feed = { loss = 0.1, precision = 0.05, filter = 'drop' }
        order = [{ at = 1, mount = 'bell', slot = 2 }, { at = 2, item_input = 'trigger', slot = 2 }, { at = 4.2, unmount = 2 }]
        [[group]]
        count = 5
        area = { min = [0, 0], max = [9, 9] }
        flock = { id = 1 }",
    );
    let analysis = measure(&mut simulation, 180);
    assert_eq!(
        (analysis.shots, simulation.world().item_status(simulation.handles()[0], 2)),
        (5, Ok(None))
    );
    assert!(simulation.positions().skip(1).all(|boid| boid.unwrap()[1] > 5.0));
}

#[test]
fn timers_ring_once_in_order_and_on_the_tick_that_they_are_due() {
    let mut stage = Stage::person();
    let world = &mut stage.world;
    let gone = stage.handle;
    let timers =
        [(1.0, None), (0.99, None), (1.0, None), (-5.0, None), (0.5, None), (0.5, Some(gone))];
    let timers: Vec<_> = timers
        .into_iter()
        .zip(0..)
        .map(|((delay, character), tag)| world.set_timer(delay, tag, character).unwrap())
        .collect();
    assert!(
        world.cancel_timer(timers[4])
            && !world.cancel_timer(timers[4])
            && world.set_timer(f32::NAN, 0, None).is_err()
    );
    world.despawn(&[gone]).unwrap();
    let mut rung = Vec::new();
    for tick in 1..=40 {
        world.step(0.04).unwrap();
        for event in world.events().to_vec() {
            let Event::Timer { timer, tag, .. } = event else { continue };
            rung.push((tick, tag));
            assert!(!world.cancel_timer(timer));
            if tag == 3 {
                world.set_timer(0.0, 9, None).unwrap();
            }
        }
    }
    assert_eq!(rung, [(1, 3), (2, 9), (25, 1), (25, 0), (25, 2)]);
}

#[test]
fn a_trap_reports_who_left_and_who_entered_even_when_the_count_stays() {
    let mut stage = Stage::person();
    let [near, far] = stage
        .world
        .spawn(stage.kind, [Spawn::at([0.0, 4.0, 3.0]), Spawn::at([0.0, 0.0, 20.0])])
        .unwrap()[..]
    else {
        panic!("two were spawned")
    };
    let trap = stage.world.add_trap(Trap::around(stage.handle, 5.0)).unwrap();
    assert!(
        matches!(stage.run(1, 0.0)[..], [Event::TrapEntered { character, .. }] if character == near)
    );
    stage.world.apply(near, Command::Teleport([0.0, 4.0, 3.01])).unwrap();
    stage.world.apply(far, Command::Teleport([2.0, 0.0, 0.0])).unwrap();
    assert!(
        matches!(stage.run(1, 0.0)[..], [Event::TrapLeft { character: left, .. }, Event::TrapEntered { character: entered, .. }] if left == near && entered == far)
    );
    assert_eq!(stage.world.trapped(trap), Ok(&[far][..]));
    stage.world.despawn(&[stage.handle]).unwrap();
    assert!(
        matches!(stage.run(1, 0.0)[..], [Event::Despawned { .. }])
            && stage.world.trapped(trap).is_err()
    );
}

#[test]
fn a_sphere_leaves_its_surface_out_and_an_ellipsoid_follows_its_scale() {
    let mut stage = Stage::person();
    let pot = stage
        .world
        .add_trap(Trap::sphere([2.0, 0.0, 0.0], 2.0).watch(stage.handle).tag(7))
        .unwrap();
    assert!(stage.run(1, 0.0).is_empty());
    stage
        .world
        .set_trap(pot, Trap::sphere([1.99, 0.0, 0.0], 2.0).watch(stage.handle).tag(7))
        .unwrap();
    assert!(matches!(stage.run(1, 0.0)[..], [Event::TrapEntered { tag: 7, .. }]));
    stage.world.remove_trap(pot).unwrap();
    stage
        .world
        .add_trap(Trap::ellipsoid(Placement::at([10.0, 0.0, 0.0]), [4.0, 1.0, 2.0]).watch_viewer())
        .unwrap();
    for (z, expected) in [(1.0, true), (1.5, false)] {
        stage.world.set_viewer([13.0, 0.0, z]).unwrap();
        assert!(
            matches!(stage.run(1, 0.0)[..], [Event::TrapViewer { inside, .. }] if inside == expected)
        );
    }
}

#[test]
fn a_trap_lies_on_the_ground_and_a_state_that_does_not_suit_its_group_is_named() {
    let text = "[level]\nheights = [[5, 5], [5, 5]]\ncell_size = 4\n[[trap]]\nname = 'pit'\nat = [2, 2]\nradius = 1\n\
        [[behaviour]]\nname = 'own'\nstate = [\n{ name = 'out', when = [{ in_trap = 'pit', to = 'in' }] },\n{ name = 'in', action = 'wave' },\n]\n\
        [[group]]\npositions = [[2, 2]]\nbehaviour = 'own'";
    let start = |text: &str| {
        Simulation::new(&Scenario::parse(text, "pit.toml").unwrap(), &Overrides::default())
    };
    let mut simulation = start(text).unwrap();
    run(&mut simulation, 2);
    assert_eq!(states(&simulation), ["in"]);
    let error = start(&text.replace("wave", "wove")).unwrap_err().to_string();
    assert!(error.contains("line 12") && error.contains("wove"), "{error}");
}
