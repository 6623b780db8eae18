//! Nobody waits for good because a parked hull covers or shuts off the place that it makes for.

use teem::Simulation;
use teem::movement::Progress;
use teem_table::random::Random;

use super::parked::{CAR, CART, PRESETS, WALKER, fence, parked, seconds_to_leave};
use super::*;

/// An open plane, and a level that has no wall near.
const GROUNDS: [&str; 2] = ["", "[level]\noutline = { min = [-30, -30], max = [50, 30] }\n"];
/// A wall across x = 10 and one across x = -10, each with a door at z = 0.
const TWO_DOORS: &str = "[level]\noutline = { min = [-14, -10], max = [14, 10] }\nobstacles = [\
    { min = [10, -11], max = [10.3, -1] }, { min = [10, 1], max = [10.3, 11] },\
    { min = [-10.3, -11], max = [-10, -1] }, { min = [-10.3, 1], max = [-10, 11] }]\n";
const EXITS: &str =
    "exits = [{ min = [12, -2], max = [14, 2] }, { min = [-14, -2], max = [-12, 2] }]\n";
/// An area that a car at (10, 0) covers.
const COVERED: &str = "{ min = [9.7, -0.3], max = [10.3, 0.3] }";

fn bus(heading: f32) -> String {
    format!("[[group]]\npositions = [[10, 0]]\nheading = {heading}\n")
        + "hull = { width = 2.5, length = 12 }\n"
}

/// The metres that each character covers in so many ticks.
fn metres_covered(simulation: &mut Simulation, ticks: u32) -> Vec<f32> {
    let mut before = places(simulation);
    let mut metres = vec![0.0; before.len()];
    for _ in 0..ticks {
        run(simulation, 1);
        let after = places(simulation);
        for (index, metres) in metres.iter_mut().enumerate() {
            *metres += before[index].distance(after[index]);
        }
        before = after;
    }
    metres
}

#[test]
fn a_room_empties_by_its_far_exit_when_a_car_blocks_the_near_one() {
    for preset in PRESETS {
        for count in [1, 80] {
            let text = format!(
                "movement = '{preset}'\n{TWO_DOORS}\
                [[group]]\ncount = {count}\narea = {{ min = [2, -8], max = [7, 8] }}\n{EXITS}"
            );
            seconds_to_leave(&(text + &parked(9.0, 0.0, 0.0)), count, 120.0);
        }
    }
}

#[test]
fn one_who_has_found_every_exit_blocked_goes_back_to_one_that_has_cleared() {
    let walker = format!("{TWO_DOORS}[[group]]\npositions = [[3, 0]]\n{EXITS}");
    let mut simulation = start(&(walker + &parked(9.0, 0.0, 0.0) + &parked(-9.0, 0.0, 0.0)));
    let handles = simulation.handles().to_vec();
    while point(simulation.world(), handles[0]).x > -6.0 {
        assert!(simulation.world().time() < 30.0);
        run(&mut simulation, 1);
    }
    simulation.world_mut().despawn(&[handles[1]]).unwrap();
    run(&mut simulation, 1800);
    assert_eq!(simulation.world().len(), 1);
}

/// A car before the door at x = 10, which drives off after so many seconds.
fn car_that_leaves(seconds: u32) -> String {
    let end = seconds + 3;
    parked(9.0, 0.0, 0.0)
        + &format!(
            "order = [{{ at = {seconds}, drive = [0, 2] }}, {{ at = {end}, drive = [0, 0] }}]\n"
        )
}

#[test]
fn an_exit_that_was_given_up_is_taken_after_all_if_no_way_leads_to_the_other() {
    let door = "[[barrier]]\npolygon = { min = [-10.4, -1.2], max = [-9.9, 1.2] }\n";
    for approach in [false, true] {
        let walkers = format!(
            "[[group]]\ncount = 10\narea = {{ min = [2, -3], max = [6, 3] }}\n{EXITS}approach = {approach}\n"
        );
        seconds_to_leave(
            &(TWO_DOORS.to_string() + door + &walkers + &car_that_leaves(30)),
            10,
            50.0,
        );
    }
}

#[test]
fn a_car_that_stops_briefly_sends_nobody_to_a_far_exit() {
    let walker = "[[group]]\npositions = [[3, 0]]\n\
        exits = [{ min = [12, -2], max = [14, 2] }, { min = [-200, -2], max = [-198, 2] }]\n";
    let level = TWO_DOORS.replace("min = [-14, -10]", "min = [-200, -10]");
    seconds_to_leave(&(level + walker + &car_that_leaves(15)), 1, 30.0);
}

#[test]
fn a_large_goal_is_waited_for_while_cars_cover_only_its_near_edge() {
    let street = "[level]\noutline = { min = [-30, -6], max = [50, 6] }\n\
        [[group]]\npositions = [[0, 0.3]]\ngoal = { min = [10, -6], max = [30, 6] }\n";
    let cars = [-4.3, 0.0, 4.3].map(|z| parked(10.0, z, 0.0));
    let mut simulation = start(&(street.to_string() + &cars.concat()));
    run(&mut simulation, 900);
    let cars = simulation.handles()[1..].to_vec();
    simulation.world_mut().despawn(&cars).unwrap();
    run(&mut simulation, 300);
    assert!(places(&simulation)[0].x >= 10.0, "{:?}", places(&simulation));
}

#[test]
fn a_walker_who_has_gone_round_a_block_does_not_turn_back_at_its_last_corner() {
    let streets = "[level]\noutline = { min = [-30, -40], max = [50, 2] }\n\
        obstacles = [{ min = [-10, -36], max = [10, -2] }]\n\
        [[group]]\npositions = [[0, 0.3]]\nexits = [{ min = [10, -40], max = [30, 2] }]\n";
    seconds_to_leave(&(streets.to_string() + &parked(9.8, 0.0, 0.0)), 1, 70.0);
}

#[test]
fn members_whose_slots_are_under_a_bus_stand_still_beside_it() {
    for ground in GROUNDS {
        let mut simulation = start(&format!(
            "{ground}[[group]]\ncount = 6\narea = {{ min = [-6, -3], max = [0, 3] }}\n\
            formation = {{ columns = 3 }}\ngoal = {COVERED}\n{}",
            bus(0.0)
        ));
        run(&mut simulation, 2700);
        let metres = metres_covered(&mut simulation, 600);
        assert!(metres.iter().all(|&metres| metres < 0.1), "{metres:?}");
        assert!(places(&simulation).iter().all(|place| place.distance(Vec2::new(10.0, 0.0)) < 7.0));
    }
}

#[test]
fn an_exit_under_a_car_is_left_for_another_and_waited_for_if_it_is_the_only_one() {
    for ground in GROUNDS {
        for body in [WALKER, CART] {
            let start_for = |exits: &str| {
                format!("{ground}[[group]]\npositions = [[0, 0]]\nexits = [{exits}]\n{body}")
                    + &parked(10.0, 0.0, 0.0)
            };
            let far = "{ min = [-25, -1], max = [-23, 1] }";
            let seconds = seconds_to_leave(&start_for(&format!("{COVERED}, {far}")), 1, 50.0);
            assert!(seconds > 17.0, "{seconds}");

            let mut simulation = start(&start_for(COVERED));
            run(&mut simulation, 900);
            assert_eq!(simulation.world().len(), 2);
            let car = simulation.handles()[1];
            simulation.world_mut().despawn(&[car]).unwrap();
            run(&mut simulation, 450);
            assert!(simulation.world().is_empty());
        }
    }
}

#[test]
fn a_waypoint_under_a_hull_is_passed_beside_it() {
    let hulls = [parked(10.0, 0.0, 0.0), parked(10.0, 0.0, 90.0), bus(0.0), bus(90.0)];
    for ground in GROUNDS {
        for body in [WALKER, CART] {
            for hull in &hulls {
                let mut simulation = start(&format!(
                    "{ground}[[group]]\npositions = [[-10, 0.2]]\nwaypoints = [[10, 0]]\n\
                    exits = [{{ min = [-12, 9], max = [-10, 11] }}]\n{body}{hull}"
                ));
                let mut furthest = f32::MIN;
                while simulation.world().len() == 2 {
                    assert!(simulation.world().time() < 60.0, "{ground}{body}{hull}");
                    furthest = furthest.max(point(simulation.world(), simulation.handles()[0]).x);
                    run(&mut simulation, 1);
                }
                // The end of the bus is at x = 4.
                assert!(furthest > 2.0, "{furthest}: {ground}{body}{hull}");
            }
        }
    }
}

#[test]
fn a_waypoint_that_a_fence_shuts_off_is_not_skipped() {
    let corners = [[8.0, -2.0], [12.0, -2.0], [12.0, 2.0], [8.0, 2.0], [8.0, -2.0]];
    let pen: String = corners.windows(2).map(|ends| fence(ends[0], ends[1])).collect();
    let walker = "[[group]]\npositions = [[0, 0.2]]\nwaypoints = [[10, 0]]\n\
        exits = [{ min = [-6, -1], max = [-4, 1] }]\n";
    let mut simulation = start(&(walker.to_string() + &pen));
    run(&mut simulation, 1800);
    assert_eq!(simulation.world().len(), 5);
}

#[test]
fn one_whose_goal_is_under_a_car_arrives_beside_it_and_stands_still() {
    for ground in GROUNDS {
        for body in [WALKER, CART] {
            let text =
                format!("{ground}[[group]]\npositions = [[0, 0.2]]\ngoal = {COVERED}\n{body}");
            let mut simulation = start(&(text + &parked(10.0, 0.0, 0.0)));
            run(&mut simulation, 600);
            let status = simulation.world().status(simulation.handles()[0]).unwrap();
            assert_eq!(status.progress, Progress::Idle);
            assert!(places(&simulation)[0].distance(Vec2::new(10.0, 0.0)) < 4.0);
            assert!(metres_covered(&mut simulation, 300)[0] < 0.01);
        }
    }
}

#[test]
fn a_small_goal_that_is_partly_under_a_car_is_arrived_at() {
    for seed in 0..40 {
        let mut random = Random(seed);
        let min = [random.between(8.0, 11.0), random.between(-3.0, 2.0)];
        let max = min.map(|metres| metres + random.between(0.1, 1.2));
        let text = format!(
            "{}[[group]]\npositions = [[0, 0]]\ngoal = {{ min = {min:?}, max = {max:?} }}\n{}",
            GROUNDS[seed as usize % 2],
            parked(10.0, 0.0, random.between(0.0, 180.0))
        );
        let mut simulation = start(&text);
        run(&mut simulation, 900);
        let status = simulation.world().status(simulation.handles()[0]).unwrap();
        assert_eq!(status.progress, Progress::Idle, "{text}");
    }
}

#[test]
fn wanderers_do_not_gather_at_parked_hulls() {
    for ground in GROUNDS {
        let mut simulation = start(&format!(
            "{ground}[[group]]\ncount = 20\narea = {{ min = [0, -8], max = [7, 8] }}\n\
            wander = {{ min = [0, -8], max = [20, 8] }}\n{}{}",
            bus(0.0),
            parked(15.0, 0.0, 0.0)
        ));
        run(&mut simulation, 6000);
        let metres = metres_covered(&mut simulation, 1800);
        // With nothing in the way, each would cover 80 m.
        assert!(metres[..20].iter().all(|&metres| metres > 50.0), "{metres:?}");
    }
}

#[test]
fn hulls_stand_still_in_a_formation_that_has_halted_and_march_on_when_ordered() {
    for preset in PRESETS {
        for (body, spacing) in [(CART, 3), (CAR, 6)] {
            let mut simulation = start(&format!(
                "movement = '{preset}'\n[[group]]\ncount = 9\n\
                area = {{ min = [-30, -10], max = [-8, 10] }}\n\
                formation = {{ shape = 'block', columns = 3, spacing = {spacing} }}\n\
                goal = {{ min = [10, -10], max = [40, 20] }}\n\
                order = [{{ at = 100, march = {{ direction = [1, 0] }} }}]\n{body}"
            ));
            run(&mut simulation, 2700);
            let metres = metres_covered(&mut simulation, 290);
            assert!(metres.iter().all(|&metres| metres < 0.01), "{preset} {body}{metres:?}");
            for &handle in simulation.handles() {
                assert!(off_slot(simulation.world(), handle) < 1.2);
            }
            let metres = metres_covered(&mut simulation, 600);
            assert!(metres.iter().all(|&metres| metres > 15.0), "{preset} {body}{metres:?}");
        }
    }
}
