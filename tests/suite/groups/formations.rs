//! Formations that march, turn, pass gaps and close their ranks.

use std::f32::consts::{FRAC_PI_2, PI};

use teem::Simulation;
use teem::groups::{Formation, FormationId, March};
use teem::movement::Area;

use super::*;

const BLOCK: &str = "[[group]]\ncount = 80\narea = { min = [-6, -20], max = [6, -10] }\n\
    formation = { shape = 'block', columns = 10, spacing = 1 }\n";

/// A wall along z = 0 to 2, with a gap between two values of x.
fn wall([from, to]: [f32; 2]) -> String {
    format!(
        "[level]\noutline = {{ min = [-40, -40], max = [40, 60] }}\n\
        obstacles = [{{ min = [-40, 0], max = [{from}, 2] }}, {{ min = [{to}, 0], max = [40, 2] }}]\n"
    )
}

fn first(simulation: &Simulation) -> FormationId {
    simulation.world().formations().next().unwrap()
}

fn formed(shape: &Formation, count: usize) -> (World, FormationId, Vec<Handle>) {
    let (mut world, kind) = plane(&Machine::travel());
    let places = shape.positions(count, [0.0; 3], 0.0).unwrap();
    let members = world.spawn(kind, places.into_iter().map(Spawn::at)).unwrap();
    let formation = world.add_formation(shape, &members).unwrap();
    (world, formation, members)
}

fn worst_off_slot(world: &World, formation: FormationId) -> f32 {
    let slots = world.formation_slots(formation).unwrap();
    slots
        .map(|(member, slot)| point(world, member).distance(Vec3::from(slot).xz()))
        .fold(0.0, f32::max)
}

/// How far anyone is from a block of ten abreast and a metre apart, judged by positions alone.
fn worst_off_block(points: &[Vec2], heading: f32) -> f32 {
    let centre = points.iter().sum::<Vec2>() / points.len() as f32;
    let local = Vec::from_iter(
        points.iter().map(|&point| Vec2::from_angle(heading).rotate(point - centre)),
    );
    let ranks = points.len() / 10;
    let place = |index: usize| {
        Vec2::new((index % 10) as f32 - 4.5, (index / 10) as f32 - (ranks - 1) as f32 / 2.0)
    };
    let miss =
        |index| local.iter().map(|point| point.distance(place(index))).fold(f32::MAX, f32::min);
    (0..points.len()).map(miss).fold(0.0, f32::max)
}

#[track_caller]
fn march_to_arrival(simulation: &mut Simulation, seconds: f64, mut check: impl FnMut(&Simulation)) {
    run(simulation, 1);
    while !simulation.world().formation(first(simulation)).unwrap().has_arrived {
        assert!(simulation.world().time() < seconds, "{:?}", places(simulation));
        run(simulation, 1);
        check(simulation);
    }
}

#[test]
fn a_block_of_80_passes_a_gap_and_keeps_its_places_before_and_after() {
    for movement in ["game", "pedestrian"] {
        let mut simulation = start(&format!(
            "movement = '{movement}'\n{}{}goal = {{ min = [-8, 40], max = [8, 55] }}\nspeed = {{ mean = 1.34, deviation = 0.1 }}",
            wall([-1.75, 1.75]),
            BLOCK.replace("-20]", "-36]").replace("-10]", "-26]"),
        ));
        let mut was_narrowed = false;
        let mut worst = [0.0_f32; 2];
        march_to_arrival(&mut simulation, 110.0, |simulation| {
            let status = simulation.world().formation(first(simulation)).unwrap();
            was_narrowed |= status.is_narrowed;
            if !(-14.0..28.0).contains(&status.centre[2]) {
                let side = usize::from(status.centre[2] > 0.0);
                worst[side] = worst[side].max(worst_off_block(&places(simulation), 0.0));
            }
        });
        println!("{movement}: {worst:?} m, in {} s", simulation.world().time());
        assert!(was_narrowed && worst[0] < 0.3 && worst[1] < 0.3, "{movement}: {worst:?}");
        assert!(places(&simulation).iter().all(|place| place.y > 40.0));
    }
}

#[test]
fn a_block_forms_again_beyond_a_door_or_a_gap_to_one_side() {
    for (gap, seconds) in [([-0.5, 0.5], 130.0), ([14.0, 17.5], 90.0), ([-30.0, -24.0], 120.0)] {
        let goal = "goal = { min = [-10, 15], max = [10, 35] }";
        let mut simulation = start(&format!("{}{BLOCK}{goal}", wall(gap)));
        march_to_arrival(&mut simulation, seconds, |_| {});
        run(&mut simulation, 90);
        let heading = simulation.world().formation(first(&simulation)).unwrap().heading;
        assert!(worst_off_block(&places(&simulation), heading) < 0.1, "{gap:?}");
    }
}

#[test]
fn a_block_waits_at_a_closed_gate_and_leaves_by_an_exit_beyond() {
    let gate = "[[barrier]]\npolygon = { min = [-2, 0.5], max = [2, 1.5] }\nclosed = false\ntoggle_at = [5, 30]\n";
    let exit = "goal = { min = [-8, 20], max = [8, 24] }\non_arrival = 'leave'";
    let mut simulation = start(&format!("{}{gate}{BLOCK}{exit}", wall([-1.75, 1.75])));
    run(&mut simulation, 890);
    assert!(places(&simulation).iter().all(|place| place.y < 0.5));
    run(&mut simulation, 1800);
    assert!(simulation.world().is_empty(), "{:?}", places(&simulation));
}

#[test]
fn a_block_wheels_in_its_places_and_turns_about_on_the_spot() {
    let (mut world, formation, members) = formed(&Formation::block(10), 80);
    let order = |world: &World| {
        Vec::from_iter(world.formation_slots(formation).unwrap().map(|slot| slot.0))
    };
    let before = order(&world);
    world.order_formation(formation, Goal::Direction([1.0, 0.0])).unwrap();
    for _ in 0..450 {
        step(&mut world, 1);
        let points = Vec::from_iter(members.iter().map(|&member| point(&world, member)));
        assert!(worst_off_block(&points, world.formation(formation).unwrap().heading) < 0.3);
    }
    assert!((world.formation(formation).unwrap().heading - FRAC_PI_2).abs() < 0.01);
    assert_eq!(order(&world), before);

    world.order_formation(formation, Goal::Direction([-1.0, 0.0])).unwrap();
    let sides = Vec::from_iter(members.iter().map(|&member| point(&world, member).y));
    step(&mut world, 150);
    assert!(
        members.iter().zip(sides).all(|(&member, z)| (point(&world, member).y - z).abs() < 0.2)
    );
    assert!(members.iter().all(|&member| world.status(member).unwrap().velocity[0] < -1.2));
}

#[test]
fn ranks_face_front_when_they_stand_and_while_they_give_ground() {
    let (mut world, formation, members) = formed(&Formation::block(5), 20);
    let all_face = |world: &World, heading: f32| {
        members.iter().all(|&member| (world.status(member).unwrap().yaw - heading).cos() > 0.995)
    };
    world
        .order_formation(formation, March::to(Goal::Direction([0.0, -1.0])).holding_facing())
        .unwrap();
    for _ in 0..150 {
        step(&mut world, 1);
        assert!(all_face(&world, 0.0));
    }
    assert!(world.formation(formation).unwrap().centre[2] < -4.0);
    assert_eq!(world.status(members[0]).unwrap().action, Some("step back"));

    let goal = Goal::Reach(Area::new([10.0, -10.0], [20.0, 0.0]));
    world.order_formation(formation, March::to(goal).facing(PI)).unwrap();
    let mut arrivals = 0;
    for _ in 0..900 {
        step(&mut world, 1);
        arrivals += world
            .events()
            .iter()
            .filter(|event| matches!(event, Event::FormationArrived { .. }))
            .count();
    }
    assert!(arrivals == 1 && all_face(&world, PI) && worst_off_slot(&world, formation) < 0.05);
}

#[test]
fn every_shape_is_reached_from_every_other() {
    let own = Formation::places(
        (0..45).map(|index| [(index % 9) as f32 * 1.3, (index / 9 * 2 + index % 2) as f32]),
    );
    let shapes = [
        Formation::square(),
        Formation::wedge(),
        Formation::circle(),
        Formation::line(),
        Formation::column(),
        own,
    ];
    for from in &shapes {
        for to in &shapes {
            let (mut world, formation, _) = formed(from, 45);
            world.set_formation(formation, to).unwrap();
            step(&mut world, 900);
            assert!(worst_off_slot(&world, formation) < 0.1, "{from:?} to {to:?}");
        }
    }
}

#[test]
fn ranks_close_after_losses_and_no_two_ways_cross() {
    let mut random = teem::world::Random(7);
    for shape in [Formation::block(10), Formation::wedge(), Formation::line(), Formation::circle()]
    {
        let (mut world, formation, mut members) = formed(&shape, 80);
        step(&mut world, 30);
        for losses in [1, 3, 12, 20] {
            for _ in 0..losses {
                let fallen =
                    members.swap_remove(random.between(0.0, members.len() as f32 - 0.01) as usize);
                world.despawn(&[fallen]).unwrap();
            }
            let from = Vec::from_iter(members.iter().map(|&member| point(&world, member)));
            step(&mut world, 450);
            assert!(worst_off_slot(&world, formation) < 0.1, "{shape:?}");
            let ways = Vec::from_iter(
                from.into_iter().zip(&members).map(|(from, &member)| [from, point(&world, member)]),
            );
            // Whether the other way has an end on each side of this one. The margin of 0.1 m allows for those who follow
            // each other along one line.
            let separates = |[from, to]: [Vec2; 2], other: [Vec2; 2]| {
                let [first, second] =
                    other.map(|end| (to - from).normalize_or_zero().perp_dot(end - from));
                first.min(second) < -0.1 && first.max(second) > 0.1
            };
            for own in &ways {
                assert!(
                    !ways.iter().any(|other| separates(*own, *other) && separates(*other, *own)),
                    "{shape:?}: {own:?}"
                );
            }
        }
        let status = world.formation(formation).unwrap();
        assert!(status.count == 44 && (status.losses - 0.45).abs() < 1e-6);
    }
}

#[test]
fn formations_that_cross_or_meet_come_out_whole() {
    for other in [
        "area = { min = [-20, -5], max = [-10, 5] }\ngoal = { min = [15, -8], max = [30, 8] }",
        "area = { min = [-5, 8], max = [5, 18] }\ngoal = { min = [-8, -30], max = [8, -15] }",
    ] {
        let mut simulation = start(&format!(
            "{BLOCK}goal = {{ min = [-8, 15], max = [8, 30] }}\n[[group]]\ncount = 60\nformation = {{ columns = 6 }}\n{other}"
        ));
        run(&mut simulation, 1500);
        let world = simulation.world();
        assert!(world.formations().all(
            |own| world.formation(own).unwrap().has_arrived && worst_off_slot(world, own) < 0.1
        ));
    }
}

#[test]
fn formations_that_share_a_goal_all_stand_in_it() {
    let mut simulation = start(&format!(
        "{}[[group]]\ncount = 160\narea = {{ min = [-24, -22], max = [24, -10] }}\n\
        formation = {{ columns = 8, size = 40 }}\ngoal = {{ min = [-10, 20], max = [10, 35] }}",
        wall([-1.75, 1.75])
    ));
    run(&mut simulation, 4500);
    let is_inside = |place: &Vec2| place.x.abs() < 10.0 && (20.0..35.0).contains(&place.y);
    assert!(places(&simulation).iter().all(is_inside), "{:?}", places(&simulation));
    let world = simulation.world();
    assert!(world.formations().all(|own| worst_off_slot(world, own) < 0.1));
}

#[test]
fn formations_that_come_abreast_into_one_goal_go_straight_on() {
    let mut simulation = start(
        "[[group]]\ncount = 200\narea = { min = [0, -20], max = [70, -12] }\n\
        formation = { columns = 8, size = 40 }\ngoal = { min = [0, 0], max = [70, 30] }",
    );
    let before = places(&simulation);
    run(&mut simulation, 900);
    let now = places(&simulation);
    assert!(
        before.iter().zip(&now).all(|(before, now)| (before.x - now.x).abs() < 0.3 && now.y > 0.0),
        "{now:?}"
    );
}

#[test]
fn a_formation_that_cannot_be_is_refused_with_the_cause() {
    for (keys, cause) in [
        ("formation = { shape = 'blok' }", "block"),
        ("formation = { columns = 0 }", "column"),
        ("formation = { spacing = 0.3 }", "twice"),
        ("formation = { spacing = nan }", "spacing"),
        ("formation = { shape = 'wedge', columns = 3 }", "columns"),
        ("formation = { places = [[0, 0], [1, 0]] }", "places"),
        ("formation = {}\ncompanions = 2", "companions"),
        ("order = [{ march = { direction = [1, 0] } }]", "formation"),
        ("queue = 'till'", "till"),
        ("enemies = 'orcs'", "orcs"),
        ("hull = { width = 0, length = 2 }", "width"),
    ] {
        let message = refusal(&format!(
            "[[group]]\ncount = 9\narea = {{ min = [0, 0], max = [9, 9] }}\n{keys}"
        ));
        assert!(message.contains(cause) && message.contains("line"), "{keys}: {message}");
    }

    let (mut world, formation, members) = formed(&Formation::square(), 4);
    let hash = world.state_hash();
    assert!(world.add_formation(&Formation::square(), &[members[0], members[0]]).is_err());
    assert!(world.order_formation(formation, Goal::Seat(0)).is_err());
    assert!(world.order_formation(formation, March::to(Goal::Stand).facing(f32::NAN)).is_err());
    assert_eq!(world.state_hash(), hash);
    world.remove_formation(formation).unwrap();
    assert!(world.formation(formation).is_err() && world.slot(members[0]).unwrap().is_none());
}
