//! People and hulls get past hulls that stand close together.

use teem_table::random::Random;

use super::*;

pub(super) const CAR: &str = "hull = { width = 1.8, length = 4.2 }\n";
pub(super) const CART: &str = "hull = { width = 0.8, length = 1.6 }\n";
pub(super) const WALKER: &str = "";
/// A yard with a wall along z = -3.5.
const YARD: &str = "[level]\noutline = { min = [-20, -3.5], max = [45, 20] }\n";

/// Two streets from west to east: one 4 m wide along z = 0, and one round the south of the block.
const STREETS: &str = "[level]\noutline = { min = [-20, -14], max = [45, 14] }\n\
    obstacles = [{ min = [5, -9], max = [25, -2] }, { min = [5, 2], max = [25, 15] }]\n";
pub(super) const PRESETS: [&str; 3] = ["game", "pedestrian", "brisk"];

pub(super) fn parked(x: f32, z: f32, heading: f32) -> String {
    format!("[[group]]\npositions = [[{x}, {z}]]\nheading = {heading}\n{CAR}")
}

/// A thin hull between two points.
pub(super) fn fence(from: [f32; 2], to: [f32; 2]) -> String {
    let middle = Vec2::from(from).midpoint(to.into()).to_array();
    let along = Vec2::from(to) - Vec2::from(from);
    let heading = along.x.atan2(along.y).to_degrees();
    let hull = format!("{{ width = 0.2, length = {} }}", along.length());
    format!("[[group]]\npositions = [{middle:?}]\nheading = {heading}\nhull = {hull}\n")
}

/// Cars round three sides of a pocket that is open to the west, and has so many along each side.
fn pocket(depth: usize) -> String {
    let mut text = [-4.5, 0.0, 4.5].map(|z| parked(25.0, z, 0.0)).concat();
    for car in 0..depth {
        let x = 21.7 - 4.5 * car as f32;
        text += &(parked(x, 5.7, 90.0) + &parked(x, -5.7, 90.0));
    }
    text
}

/// One who crosses from x = -5 to x = 35.
fn crossing(body: &str, z: f32) -> String {
    let exit = format!("{{ min = [35, {}], max = [39, {}] }}", z - 2.0, z + 2.0);
    format!("[[group]]\npositions = [[-5, {z}]]\nheading = 90\nexits = [{exit}]\n{body}")
}

/// Runs until so many have left, and gives the seconds that this took.
#[track_caller]
pub(super) fn seconds_to_leave(text: &str, leavers: usize, limit: f64) -> f64 {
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
        let headings: Vec<f32> =
            simulation.world().statuses().map(|status| status.heading).collect();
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
        let is_taken = places(&simulation).iter().any(|place| place.distance(seat.into()) < 0.1);
        assert!(is_taken, "{seat:?}: {:?}", places(&simulation));
    }
}

#[test]
fn nobody_stays_in_a_deep_pocket_of_cars() {
    for body in [WALKER, CART, CAR] {
        for depth in [2, 6] {
            seconds_to_leave(&(crossing(body, 0.7) + &pocket(depth)), 1, 90.0);
        }
    }
}

#[test]
fn one_who_keeps_a_direction_gets_out_of_a_pocket_of_cars() {
    let walker = "[[group]]\npositions = [[18, 0.5]]\ndirection = [1, 0]\n".to_string();
    let mut simulation = start(&(walker + &pocket(3)));
    run(&mut simulation, 1200);
    assert!(places(&simulation)[0].x > 30.0, "{:?}", places(&simulation));
}

#[test]
fn a_walker_finds_the_way_out_of_a_spiral_of_fences_and_the_way_in() {
    let turns = [[2, -2], [2, 2], [-2, 2], [-2, -4], [4, -4], [4, 4], [-4, 4], [-4, -6], [6, -6]];
    let turns = turns.map(|turn| turn.map(|metres| metres as f32));
    let spiral: String = turns.windows(2).map(|ends| fence(ends[0], ends[1])).collect();
    for [from, to] in [[[0.0, 0.0], [-12.0, 0.0]], [[-12.0, 0.0], [0.0, 0.0]]] {
        let seconds = seconds_to_leave(&(visiting(from, to) + &spiral), 1, 60.0);
        // The way is over 30 m long, unless it goes through a fence.
        assert!(seconds > 20.0, "{seconds}");
    }
}

#[test]
fn a_row_of_a_hundred_cars_is_passed_at_its_nearer_end() {
    let row: String = (-40..60).map(|bay| parked(15.0, 2.0 * bay as f32, 90.0)).collect();
    // That way is 170 m long, and the other is 240 m.
    seconds_to_leave(&(crossing(WALKER, 0.3) + &row), 1, 150.0);
}

#[test]
fn a_street_that_a_car_closes_is_left_for_another() {
    for body in [WALKER, CART] {
        for x in [6.2, 15.0, 23.8] {
            let text = STREETS.to_string() + &crossing(body, 1.0) + &parked(x, 0.0, 0.0);
            seconds_to_leave(&text, 1, 90.0);
        }
    }
}

#[test]
fn a_walker_turns_back_from_a_long_way_round_when_the_car_has_gone() {
    let text = STREETS.to_string() + &crossing(WALKER, 0.0) + &parked(20.0, 0.0, 0.0);
    let mut simulation = start(&text);
    while simulation.world().statuses().all(|status| status.velocity[0] > -1.0) {
        assert!(simulation.world().time() < 20.0);
        run(&mut simulation, 1);
    }
    let car = simulation.handles()[1];
    simulation.world_mut().despawn(&[car]).unwrap();
    while !simulation.world().is_empty() {
        assert!(simulation.world().time() < 40.0);
        assert!(places(&simulation)[0].y.abs() < 2.0);
        run(&mut simulation, 1);
    }
}

#[test]
fn two_crowds_get_through_one_gap_between_cars_that_is_one_person_wide() {
    let crowds = "[level]\noutline = { min = [-20, -4], max = [20, 4] }\n\
        [[group]]\ncount = 6\narea = { min = [-12, -3], max = [-6, 3] }\n\
        exits = [{ min = [18, -4], max = [20, 4] }]\n\
        [[group]]\ncount = 6\narea = { min = [6, -3], max = [12, 3] }\n\
        exits = [{ min = [-20, -4], max = [-18, 4] }]\n";
    for preset in PRESETS {
        for gap in [0.58, 0.66, 0.74] {
            let cars =
                [-2.7, -0.9, 0.9, 2.7].map(|z: f32| parked(0.0, z + z.signum() * gap / 2.0, 90.0));
            for seed in 0..3 {
                let settings = format!("seed = {seed}\nmovement = '{preset}'\n");
                seconds_to_leave(&(settings + crowds + &cars.concat()), 12, 150.0);
            }
        }
    }
}

#[test]
fn a_world_that_is_restored_in_the_middle_of_a_bypass_goes_the_same_way() {
    let text = crossing(WALKER, 0.7) + &pocket(6);
    let mut simulation = start(&text);
    // By now it has turned back from the end of the pocket, and no car is in sight.
    run(&mut simulation, 750);
    assert!(simulation.world().statuses().any(|status| status.velocity[0] < -1.0));
    let mut twin = start(&text);
    twin.world_mut().restore(&simulation.world().snapshot()).unwrap();
    for _ in 0..600 {
        step(simulation.world_mut(), 1);
        step(twin.world_mut(), 1);
        assert_eq!(twin.world().state_hash(), simulation.world().state_hash());
    }
}

#[test]
fn a_door_that_a_car_blocks_is_left_for_another() {
    let level = "[level]\noutline = { min = [-20, -20], max = [40, 30] }\nobstacles = [\
        { min = [10, -21], max = [10.3, -1] }, { min = [10, 1], max = [10.3, 20] },\
        { min = [10, 22], max = [10.3, 31] }]\n";
    for z in [-3.0, 0.0, 2.0] {
        seconds_to_leave(
            &(level.to_string() + &crossing(WALKER, z) + &parked(9.0, 0.0, 0.0)),
            1,
            70.0,
        );
    }
}

#[test]
fn a_wide_goal_is_entered_where_no_car_stands() {
    let walker =
        "[[group]]\npositions = [[0, 0.4]]\nexits = [{ min = [10, -30], max = [11, 30] }]\n";
    let row = [-4.3, 0.0, 4.3].map(|z| parked(10.5, z, 0.0));
    seconds_to_leave(&(walker.to_string() + &row.concat()), 1, 12.0);
}

#[test]
fn a_car_before_a_stair_does_not_send_a_walker_under_its_goal() {
    let building = "[[level.floor]]\noutline = { min = [-20, -10], max = [40, 10] }\n\
        [[level.floor]]\nheight = 3\noutline = { min = [8, -10], max = [40, 10] }\n\
        [[level.stairs]]\nfrom = [0, 0, 0]\nto = [8, 3, 0]\nwidth = 2\n\
        [[group]]\npositions = [[-12, 0, 0.5]]\nexits = [{ min = [35, 3, -2], max = [39, 3, 2] }]\n";
    let open = seconds_to_leave(building, 1, 50.0);
    let cars = format!("[[group]]\npositions = [[-3, 0, 0], [-3, 0, 4.3]]\nheading = 0\n{CAR}");
    seconds_to_leave(&(building.to_string() + &cars), 1, open + 4.0);
}

#[test]
fn a_walker_who_has_rounded_a_car_keeps_off_slow_ground() {
    let field = "[level]\noutline = { min = [-20, -10], max = [45, 10] }\n\
        [[level.ground]]\narea = { min = [4, -10], max = [34, -0.5] }\nspeed = 0.2\n"
        .to_string()
        + &crossing(WALKER, 0.0);
    let open = seconds_to_leave(&field, 1, 50.0);
    seconds_to_leave(&(field + &parked(0.0, 0.5, 0.0)), 1, open + 4.0);
}
