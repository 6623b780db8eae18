//! People and hulls get past hulls that stand close together.

use teem_table::random::Random;

use super::*;

const CAR: &str = "hull = { width = 1.8, length = 4.2 }\n";
const CART: &str = "hull = { width = 0.8, length = 1.6 }\n";
const WALKER: &str = "";
/// A yard with a wall along z = -3.5.
const YARD: &str = "[level]\noutline = { min = [-20, -3.5], max = [45, 20] }\n";

fn parked(x: f32, z: f32, heading: f32) -> String {
    format!("[[group]]\npositions = [[{x}, {z}]]\nheading = {heading}\n{CAR}")
}

/// One who crosses from x = -5 to x = 35.
fn crossing(body: &str, z: f32) -> String {
    let exit = format!("{{ min = [35, {}], max = [39, {}] }}", z - 2.0, z + 2.0);
    format!("[[group]]\npositions = [[-5, {z}]]\nheading = 90\nexits = [{exit}]\n{body}")
}

/// Runs until so many have left, and gives the seconds that this took.
#[track_caller]
fn seconds_to_leave(text: &str, leavers: usize, limit: f64) -> f64 {
    let mut simulation = start(text);
    let others = simulation.world().len() - leavers;
    while simulation.world().len() > others {
        assert!(simulation.world().time() < limit, "{text}{:?}", places(&simulation));
        run(&mut simulation, 1);
    }
    simulation.world().time()
}

#[test]
fn nobody_stays_before_a_row_of_cars_that_are_too_close_to_pass_between() {
    for body in [WALKER, CART, CAR] {
        for (heading, size) in [(90.0, 1.8), (0.0, 4.2)] {
            for gap in [0.05, 0.45, 1.0, 2.0] {
                let row = [-1.5, -0.5, 0.5, 1.5].map(|at| parked(15.0, at * (size + gap), heading));
                for z in [0.0, 1.3] {
                    seconds_to_leave(&(crossing(body, z) + &row.concat()), 1, 50.0);
                }
            }
        }
    }
}

#[test]
fn a_row_that_starts_at_a_wall_is_passed_at_its_far_end() {
    for body in [WALKER, CART, CAR] {
        for gap in [0.05, 0.4] {
            let row = parked(15.0, gap - 1.4, 0.0) + &parked(15.0, gap + 2.9, 0.0);
            seconds_to_leave(&(YARD.to_string() + &crossing(body, -1.5) + &row), 1, 50.0);
        }
    }
}

#[test]
fn a_walker_slips_between_cars_in_their_bays_and_does_not_go_round_the_row() {
    let row: String = (-20..20).map(|bay| parked(15.0, 2.5 * bay as f32, 90.0)).collect();
    let open = seconds_to_leave(&crossing(WALKER, 0.3), 1, 50.0);
    seconds_to_leave(&(crossing(WALKER, 0.3) + &row), 1, open + 2.0);
}

#[test]
fn a_crowd_crosses_a_car_park() {
    for seed in 0..6 {
        let mut random = Random(seed);
        let mut text = format!("seed = {seed}\n");
        if seed % 2 == 1 {
            text += "[level]\noutline = { min = [-25, -14], max = [60, 14] }\n";
        }
        text += "[[group]]\ncount = 60\narea = { min = [-20, -10], max = [-5, 10] }\n\
            exits = [{ min = [50, -10], max = [54, 10] }]\n";
        for x in [5.0, 16.0, 27.0] {
            let free = random.between(0.0, 12.0) as usize;
            for bay in (0..12).filter(|bay| *bay != free) {
                let z = 2.3 * bay as f32 - 12.8 + random.between(-0.2, 0.2);
                text += &parked(x, z, random.between(87.0, 93.0));
            }
        }
        seconds_to_leave(&text, 60, 150.0);
    }
}

#[test]
fn a_car_that_the_game_holds_still_is_passed_and_does_not_turn() {
    for heading in [-90.0, 0.0, 90.0] {
        let held = parked(20.0, 0.0, heading) + "order = [{ drive = [0, 0] }]\n";
        let mut simulation = start(&(crossing(CAR, 0.0) + "speed = 4\n" + &held));
        run(&mut simulation, 900);
        let headings: Vec<f32> = simulation.world().statuses().map(|own| own.heading).collect();
        assert_eq!(headings.len(), 1, "{heading}°");
        assert!((headings[0].to_degrees() - heading).abs() < 0.01, "{headings:?}");
    }
}

/// One who walks to a point, and leaves there.
fn visiting(from: [f32; 2], [x, z]: [f32; 2]) -> String {
    let exit = format!("{{ min = [{}, {}], max = [{}, {}] }}", x - 0.2, z - 0.2, x + 0.2, z + 0.2);
    format!("[[group]]\npositions = [{from:?}]\nexits = [{exit}]\n")
}

#[test]
fn a_goal_in_a_yard_of_cars_is_reached_by_its_open_side() {
    let sides = [[0.0, 4.0], [4.5, 4.0], [0.0, -4.0], [4.5, -4.0]].map(|[x, z]| parked(x, z, 90.0));
    let yard = sides.concat() + &parked(7.8, 2.2, 0.0) + &parked(7.8, -2.2, 0.0);
    for from in [[-8.0, 8.0], [3.0, 9.0], [-4.0, -9.0], [14.0, 1.0]] {
        seconds_to_leave(&(visiting(from, [3.0, 0.0]) + &yard), 1, 30.0);
    }
}

#[test]
fn a_goal_between_two_cars_is_reached_with_little_to_spare() {
    let row = [0.0, 2.35, 4.7, 7.05].map(|x| parked(x, 2.3, 0.0));
    seconds_to_leave(&(visiting([-5.0, 8.0], [3.525, 2.3]) + &row.concat()), 1, 15.0);
}

#[test]
fn seats_at_the_edge_of_a_row_of_benches_are_taken() {
    let seats: Vec<[f32; 2]> = (0..10).map(|seat| [seat as f32 - 0.5, 0.8]).collect();
    let mut simulation = start(&format!(
        "[[seat]]\nname = 'row'\npositions = {seats:?}\n\
        [[group]]\ncount = 10\narea = {{ min = [-9, 0], max = [-3, 3] }}\nseat = 'row'\n\
        [[group]]\npositions = [[0, 0.3], [2, 0.3], [4, 0.3], [6, 0.3], [8, 0.3]]\nheading = 90\n\
        hull = {{ width = 0.5, length = 1.8 }}\n"
    ));
    run(&mut simulation, 900);
    for seat in seats {
        let is_taken = places(&simulation).iter().any(|own| own.distance(seat.into()) < 0.1);
        assert!(is_taken, "{seat:?}: {:?}", places(&simulation));
    }
}
