//! Fleeing, approaching and wandering.

use glam::Vec2;
use teem::movement::Progress;
use teem::{Analysis, Area, Command, Goal};

use super::city::blocks;
use super::{HIGH_DOOR, LOW_DOOR, ROOMS, count, unreachable_in};
use crate::{places, run, start};

#[test]
fn those_who_flee_use_a_door_to_the_side_and_do_not_press_into_the_wall() {
    for door in [6, -14] {
        let mut simulation = start(&format!(
            "[level]\noutline = {{ min = [-20, -20], max = [20, 40] }}\n\
            obstacles = [{{ min = [-21, 10], max = [{door}, 11] }}, {{ min = [{far}, 10], max = [21, 11] }}]\n\
            [[line]]\nfrom = [{door}, 10.5]\nto = [{far}, 10.5]\n\
            [[behaviour]]\nname = 'panic'\nstate = [{{ name = 'flee', speed = 4, target = {{ near = 'bomb', within = 60 }}, flee = true }}]\n\
            [[group]]\nname = 'bomb'\npositions = [[0, 0]]\n\
            [[group]]\ncount = 100\narea = {{ min = [-8, 4], max = [8, 9] }}\nbehaviour = 'panic'",
            far = door + 3
        ));
        let mut analysis = Analysis::new(&simulation);
        for _ in 0..900 {
            run(&mut simulation, 1);
            analysis.record(&mut simulation);
        }
        assert!(analysis.lines[0].crossings > 70, "{}", analysis.lines[0].crossings);
        assert!(places(&simulation)[1..].iter().all(|place| place.length() > 17.0));
    }
}

#[test]
fn one_who_flees_through_streets_gets_its_distance_and_stops() {
    for level in [blocks(6), String::new()] {
        let mut simulation = start(&format!(
            "{level}[[group]]\npositions = [[120, 120]]\n[[group]]\npositions = [[121, 122], [119, 100], [100, 121]]\n\
            speed = 3\nflee = {{ id = 1, distance = 100 }}"
        ));
        run(&mut simulation, 1800);
        let away = Vec::from_iter(
            places(&simulation)[1..].iter().map(|place| place.distance(Vec2::splat(120.0))),
        );
        assert!(
            away.iter().all(|metres| (100.0..103.0).contains(metres))
                && count(&simulation, Progress::Idle) == 4,
            "{away:?}"
        );
    }
}

#[test]
fn an_order_to_a_place_that_cannot_be_reached_goes_as_near_as_it_may_and_on_when_it_can() {
    let mut simulation = start(&format!(
        "{ROOMS}{LOW_DOOR}toggle_at = [20]\n{HIGH_DOOR}[[group]]\npositions = [[2, 3], [1, 18], [3, 10]]\n\
        goal = {{ min = [13, 9.5], max = [14, 10.5] }}\napproach = true"
    ));
    let told = unreachable_in(&mut simulation, 590);
    assert!(
        places(&simulation).iter().all(|place| place.distance(Vec2::new(9.65, 10.0)) < 2.0),
        "{:?}",
        places(&simulation)
    );
    assert_eq!([told, count(&simulation, Progress::NoWay)], [3, 3]);
    run(&mut simulation, 750);
    assert!(places(&simulation).iter().all(|place| place.x > 12.0), "{:?}", places(&simulation));
}

#[test]
fn an_order_into_a_building_goes_to_its_nearest_wall() {
    let mut simulation =
        start(&format!("{}[[group]]\npositions = [[1, 1]]\nspeed = 4", blocks(20)));
    let walker = simulation.handles()[0];
    // This block runs from 406 to 436 along x.
    let inside = Area::new([431.0, 420.0], [432.0, 421.0]);
    assert!(simulation.world_mut().apply(walker, Command::SetGoal(Goal::Reach(inside))).is_err());
    simulation.world_mut().apply(walker, Command::SetGoal(Goal::Approach(inside))).unwrap();
    run(&mut simulation, 30 * 220);
    let level = simulation.world().level().unwrap();
    let wall =
        (432..445).find(|&x| level.ground([x as f32 + 0.01, 420.5], None).is_some()).unwrap();
    assert!(
        places(&simulation)[0].distance(Vec2::new(wall as f32, 420.5)) < 1.3,
        "{:?}",
        places(&simulation)
    );
}

#[test]
fn wanderers_spread_evenly_and_do_not_clot_in_the_middle() {
    let square = "{ min = [0, 0], max = [60, 60] }";
    let walled = format!("[level]\noutline = {square}\n");
    let wider = "{ min = [-20, -20], max = [80, 80] }";
    for (level, range) in [
        ("", square),
        (&walled, square),
        (&walled, wider),
        ("", "[[0, 0], [60, 0], [60, 60], [0, 60]]"),
    ] {
        let mut simulation = start(&format!(
            "{level}[[group]]\ncount = 400\narea = {{ min = [20, 20], max = [40, 40] }}\nwander = {range}"
        ));
        run(&mut simulation, 3000);
        // The density in each of three square rings of equal area, as a multiple of the mean.
        let mut rings = [0.0_f32; 3];
        for _ in 0..40 {
            run(&mut simulation, 150);
            for place in places(&simulation) {
                let share = ((place - 30.0).abs().max_element() / 30.0).powi(2);
                rings[((3.0 * share) as usize).min(2)] += 3.0 / (400.0 * 40.0);
            }
        }
        assert!(rings.iter().all(|ring| (ring - 1.0).abs() < 0.12), "{level} {range}: {rings:?}");
    }
}

#[test]
fn wanderers_spread_to_the_next_room_and_keep_off_a_costly_lawn() {
    let mut simulation = start(&format!(
        "{ROOMS}[[level.ground]]\narea = {{ min = [2, 6], max = [8, 14] }}\ncost = 50\n\
        [[group]]\ncount = 60\narea = {{ min = [0, 0], max = [9, 5] }}\nwander = {{ min = [0, 0], max = [20, 20] }}"
    ));
    run(&mut simulation, 30 * 120);
    let ends = places(&simulation);
    let on_lawn =
        ends.iter().filter(|place| (2.5..7.5).contains(&place.x) && (6.5..13.5).contains(&place.y));
    assert!(
        on_lawn.count() < 3 && ends.iter().filter(|place| place.x > 10.0).count() > 20,
        "{ends:?}"
    );
}

#[test]
fn a_follower_sets_off_once_its_leader_comes_out_from_behind_a_gap() {
    let mut simulation = start(
        "[level]\noutline = { min = [0, 0], max = [60, 20] }\n\
        obstacles = [{ min = [50, -1], max = [51, 9.6] }, { min = [50, 10.4], max = [51, 21] }, { min = [20, 5], max = [21, 15] }]\n\
        [[group]]\npositions = [[52, 10]]\ndelay = 2\ngoal = { min = [46, 9], max = [48, 11] }\n\
        [[group]]\npositions = [[2, 10]]\nradius = 0.5\nfollow = { id = 1 }",
    );
    run(&mut simulation, 30 * 55);
    assert!(places(&simulation)[1].x > 44.0);
}

#[test]
fn a_route_that_approaches_goes_on_from_a_stage_inside_a_wall() {
    let mut simulation = start(&format!(
        "{}[[group]]\npositions = [[1, 1]]\nwaypoints = [[10, 20]]\ngoal = {{ min = [1, 38], max = [2, 39] }}\napproach = true",
        blocks(2)
    ));
    crate::run_to_arrival(&mut simulation, 40.0, |_| {});
}
