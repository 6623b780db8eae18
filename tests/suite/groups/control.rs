//! Taking a character over, pushing it, standing one's ground, and hulls.

use teem::movement::Hull;

use super::*;

fn walker() -> (World, Handle) {
    let (mut world, kind) = plane(&Machine::travel());
    let walker =
        world.spawn(kind, [Spawn::at([0.0; 3]).goal(Goal::Direction([0.0, 1.0]))]).unwrap()[0];
    step(&mut world, 60);
    (world, walker)
}

#[test]
fn taking_one_over_and_giving_it_back_moves_no_limb() {
    let (mut free, handle) = walker();
    let (mut taken, _) = walker();
    for command in [Command::TakeControl, Command::GiveBack] {
        taken.apply(handle, command).unwrap();
        assert_eq!(taken.is_controlled(handle).unwrap(), command == Command::TakeControl);
        for _ in 0..40 {
            step(&mut free, 1);
            step(&mut taken, 1);
            for (free, taken) in joints(&free, handle).into_iter().zip(joints(&taken, handle)) {
                assert!(free.distance(taken) < 0.005);
            }
        }
    }
}

#[test]
fn one_who_is_taken_over_goes_where_it_is_sent_and_then_back_to_its_goal() {
    let (mut world, handle) = walker();
    assert!(world.apply(handle, Command::MoveTo([0.0; 3])).is_err());
    world.apply(handle, Command::TakeControl).unwrap();
    let from = point(&world, handle);
    world.apply(handle, Command::SetVelocity([3.0, 0.0, 0.0])).unwrap();
    step(&mut world, 30);
    assert!(point(&world, handle).distance(from + Vec2::new(3.0, 0.0)) < 0.01);
    assert_eq!(world.status(handle).unwrap().action, Some("run"));
    world.apply(handle, Command::MoveTo([3.1, 0.0, from.y])).unwrap();
    step(&mut world, 10);
    assert_eq!(point(&world, handle), Vec2::new(3.1, from.y));
    world.apply(handle, Command::GiveBack).unwrap();
    step(&mut world, 60);
    crate::assert_close(world.status(handle).unwrap().velocity, [0.0, 0.0, 1.34], 0.02);
}

#[test]
fn a_facing_is_kept_on_the_move_and_a_push_dies_away() {
    let (mut world, handle) = walker();
    world.apply(handle, Command::SetFacing(Some(1.5))).unwrap();
    step(&mut world, 60);
    let status = world.status(handle).unwrap();
    assert!((status.yaw - 1.5).abs() < 0.01 && status.velocity[2] > 1.3);
    assert_eq!(status.action, Some("step right"));
    world.apply(handle, Command::SetFacing(None)).unwrap();
    world.apply(handle, Command::Push([4.0, 0.0, 0.0])).unwrap();
    step(&mut world, 90);
    let status = world.status(handle).unwrap();
    assert!(
        (status.position[0] - 1.6).abs() < 0.2 && status.velocity[0].abs() < 0.01,
        "{status:?}"
    );
    assert!(status.yaw.abs() < 0.1);
}

#[test]
fn one_who_stands_its_ground_is_not_carried_off_by_a_block() {
    let fight = "[[behaviour]]\nname = 'fight'\nstate = [{ name = 'fight', pace = 0 }]\n";
    for keys in ["behaviour = 'fight'", "stand_ground = true"] {
        for block in ["", "formation = { spacing = 0.8 }"] {
            let mut simulation = start(&format!(
                "{fight}[[group]]\npositions = [[2.1, 4]]\n{keys}\n\
                [[group]]\ncount = 200\nradius = 0.33\narea = {{ min = [-7, -12], max = [7, 0] }}\ndirection = [0, 1]\n{block}"
            ));
            run(&mut simulation, 900);
            let points = places(&simulation);
            assert_eq!(points[0], Vec2::new(2.1, 4.0));
            assert!(points[1..].iter().all(|other| other.y > 5.0), "{keys}, {block}");
        }
    }
}

#[test]
fn people_go_round_a_parked_cart_and_out_of_the_way_of_one_that_moves() {
    for (hull, rounding) in [(Hull::cuboid(2.0, 8.0), 0.0), (Hull::capsule(2.0, 8.0), 1.0)] {
        for goal in [Goal::Stand, Goal::Direction([0.0, 1.0])] {
            let (mut world, kind) = plane(&Machine::travel());
            let cart = world
                .spawn(kind, [Spawn::at([0.0; 3]).hull(hull).goal(goal).speed(2.0)])
                .unwrap()[0];
            let walker = |index: usize| {
                let z = (index % 10) as f32 * 1.5 - 4.0;
                let across = teem::movement::Area::new([2.5, z - 0.5], [9.0, z + 0.5]);
                Spawn::at([-4.0 - (index / 10) as f32, 0.0, z]).goal(Goal::Reach(across))
            };
            let walkers = world.spawn(kind, (0..40).map(walker)).unwrap();
            for _ in 0..750 {
                step(&mut world, 1);
                let turn = Vec2::from_angle(world.status(cart).unwrap().heading);
                for &walker in &walkers {
                    let beyond = turn.rotate(point(&world, walker) - point(&world, cart)).abs()
                        - Vec2::new(1.0, 4.0);
                    assert!(
                        (beyond + rounding).max(Vec2::ZERO).length() > rounding + 0.2,
                        "{hull:?}, {goal:?}"
                    );
                }
            }
            assert!(
                walkers.iter().all(|&walker| point(&world, walker).x > 2.0),
                "{hull:?}, {goal:?}"
            );
            assert_eq!(point(&world, cart).y > 20.0, goal != Goal::Stand);
        }
    }
}

#[test]
fn one_who_is_driven_or_pushed_stops_at_a_hull() {
    for order in ["drive = [1.4, 0]", "push = [12, 0]"] {
        let mut simulation = start(&format!(
            "[[group]]\npositions = [[0, 0]]\norder = [{{ {order} }}]\n[[group]]\npositions = [[3, 1.5]]\nhull = {{ width = 1.8, length = 4.2 }}"
        ));
        run(&mut simulation, 150);
        assert!(
            (1.5..1.9).contains(&places(&simulation)[0].x),
            "{order}: {:?}",
            places(&simulation)
        );
    }
}

#[test]
fn a_car_gets_round_one_who_will_not_move_and_to_a_point_close_beside_it() {
    let mut simulation = start(
        "[[group]]\npositions = [[0, -15]]\nhull = { width = 1.8, length = 4.2 }\nspeed = 6\nwaypoints = [[0, 20], [2, 20]]\n\
        goal = { min = [9, 4], max = [11, 5] }\n[[group]]\npositions = [[0.3, 0]]\nstand_ground = true",
    );
    for _ in 0..1500 {
        run(&mut simulation, 1);
        let [car, man] = places(&simulation)[..] else { panic!() };
        let heading = simulation.world().status(simulation.handles()[0]).unwrap().heading;
        let beyond = Vec2::from_angle(heading).rotate(man - car).abs() - Vec2::new(0.9, 2.1);
        assert!(beyond.max_element() > 0.1, "{car}");
    }
    assert!(
        places(&simulation)[0].distance(Vec2::new(10.0, 4.5)) < 2.5,
        "{:?}",
        places(&simulation)
    );
}

#[test]
fn cars_that_come_in_at_a_rate_do_not_start_inside_each_other() {
    let mut simulation = start(
        "[[group]]\ncount = 12\nrate = 10\narea = { min = [0, 0], max = [12, 12] }\nhull = { width = 1.8, length = 4.2 }",
    );
    run(&mut simulation, 60);
    let places = crate::places(&simulation);
    assert!(places.len() > 1);
    for (index, place) in places.iter().enumerate() {
        assert!(places[..index].iter().all(|other| other.distance(*place) > 4.2), "{places:?}");
    }
}
