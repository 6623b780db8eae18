//! Small parties who walk together.

use super::*;

#[test]
fn over_70_per_cent_of_pairs_walk_abreast_in_a_light_crowd() {
    for (movement, goals) in [
        ("game", ["wander = { min = [0, 0], max = [60, 20] }"; 2]),
        ("pedestrian", ["wander = { min = [0, 0], max = [60, 20] }"; 2]),
        ("game", ["direction = [1, 0]", "direction = [-1, 0]"]),
    ] {
        let group = |goal| {
            format!(
                "[[group]]\ncount = 60\ncompanions = 2\narea = {{ min = [0, 0], max = [60, 20] }}\nspeed = {{ mean = 1.3, deviation = 0.15 }}\n{goal}\n"
            )
        };
        let mut simulation =
            start(&format!("movement = '{movement}'\n{}", goals.map(group).concat()));
        run(&mut simulation, 90);
        let mut abreast = 0;
        for _ in 0..40 {
            let before = places(&simulation);
            run(&mut simulation, 15);
            for (before, now) in before.chunks(2).zip(places(&simulation).chunks(2)) {
                let way = (now[0] + now[1] - before[0] - before[1]).normalize_or_zero();
                let apart = now[1] - now[0];
                abreast += usize::from(apart.dot(way).abs() < 0.35 && apart.length() < 1.2);
            }
        }
        let share = abreast as f32 / (40.0 * 60.0);
        println!("{movement}, {}: {share}", goals[0]);
        assert!(share > 0.7, "{movement}, {}: {share}", goals[0]);
    }
}

#[test]
fn companions_file_through_a_door_and_walk_abreast_again() {
    let mut simulation = start(
        "[level]\noutline = { min = [-10, -10], max = [10, 30] }\n\
        obstacles = [{ min = [-10, 0], max = [-0.5, 1] }, { min = [0.5, 0], max = [10, 1] }]\n\
        [[group]]\ncount = 4\ncompanions = 4\narea = { min = [-2, -9], max = [2, -7] }\ngoal = { min = [-2, 24], max = [2, 28] }",
    );
    let depth = |points: Vec<Vec2>| {
        let along = || points.iter().map(|point| point.y);
        along().fold(f32::MIN, f32::max) - along().fold(f32::MAX, f32::min)
    };
    let depths = Vec::from_iter((0..16).map(|_| {
        run(&mut simulation, 30);
        depth(places(&simulation))
    }));
    assert!(depths[4] < 0.2 && depths[8] > 2.0 && depths[15] < 0.2, "{depths:?}");
    crate::run_to_arrival(&mut simulation, 40.0, |_| {});
}

#[test]
fn companions_wait_for_one_who_is_held_up_and_go_on_without_their_leader() {
    let (mut world, kind) = plane(&Machine::travel());
    let leader = Spawn::at([0.0; 3]).goal(Goal::Direction([0.0, 1.0]));
    let others = [Spawn::at([0.7, 0.0, 0.0]).delay(8.0), Spawn::at([-0.7, 0.0, 0.0]).speed(0.9)];
    let party = world.spawn(kind, [leader].into_iter().chain(others)).unwrap();
    world.add_companions(&party).unwrap();
    step(&mut world, 235);
    assert!(point(&world, party[0]).y < 3.0);
    step(&mut world, 300);
    assert!(off_slot(&world, party[1]) < 0.1 && off_slot(&world, party[2]) < 0.1);
    assert!((world.status(party[0]).unwrap().velocity[2] - 0.9).abs() < 0.02);

    world.despawn(&party[..1]).unwrap();
    step(&mut world, 150);
    assert!(world.companions(party[2]).unwrap().eq(party[1..].iter().copied()));
    assert!(world.status(party[1]).unwrap().velocity[2] > 0.8);
}
