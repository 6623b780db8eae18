//! Hulls that drive among walls and each other.

use std::f32::consts::{PI, TAU};

use teem::Simulation;

use super::*;

const CAR: &str = "hull = { width = 1.8, length = 4.2 }\nspeed = 5\n";

/// Radians in a tick beyond which a car spins, and the share of its radius that must stay clear.
const MOST_TURN: f32 = 0.1;
const LEAST_ROOM: f32 = 0.95;

/// Two yards, and a lane between them that is 60 m long and as wide as one car and a half.
const LANE: &str = "[level]\noutline = { min = [-25, -12], max = [85, 12] }\n\
    obstacles = [{ min = [0, 1.35], max = [60, 13] }, { min = [0, -13], max = [60, -1.35] }]\n";

fn cars(positions: &str, exit_x: f32, keys: &str) -> String {
    let exits = format!("exits = [{{ min = [{exit_x}, -12], max = [{}, 12] }}]", exit_x + 3.0);
    format!("[[group]]\npositions = {positions}\n{exits}\n{CAR}{keys}\n")
}

/// Runs until all have left, and gives the metres that each has reversed. None may spin round, or drive into a wall or
/// another.
#[track_caller]
fn metres_reversed(mut simulation: Simulation, limit: f64) -> Vec<f32> {
    let handles = simulation.handles().to_vec();
    let mut headings = vec![None; handles.len()];
    let mut metres = vec![0.0; handles.len()];
    while !simulation.world().is_empty() {
        assert!(simulation.world().time() < limit, "{:?}", places(&simulation));
        run(&mut simulation, 1);
        let world = simulation.world();
        for (index, handle) in handles.iter().enumerate() {
            let Ok(status) = world.status(*handle) else { continue };
            let before = headings[index].replace(status.heading).unwrap_or(status.heading);
            let turn = (status.heading - before + PI).rem_euclid(TAU) - PI;
            assert!(turn.abs() < MOST_TURN, "{status:?}");
            if let Some(level) = world.level() {
                let clearance = level.clearance(status.position, 2.0).unwrap();
                assert!(clearance > LEAST_ROOM * status.radius, "{clearance}: {status:?}");
            }
            for other in world.statuses().filter(|other| other.handle != *handle) {
                let distance = Vec3::from(other.position).distance(status.position.into());
                assert!(distance > LEAST_ROOM * (status.radius + other.radius), "{status:?}");
            }
            let ahead = Vec2::new(status.heading.sin(), status.heading.cos());
            metres[index] -= Vec3::from(status.velocity).xz().dot(ahead).min(0.0) * DT;
        }
    }
    metres
}

#[test]
fn of_two_cars_in_a_long_lane_the_one_with_further_to_go_reverses_out() {
    let text = LANE.to_string() + &cars("[[-5, 0]]", 80.0, "") + &cars("[[80, 0]]", -23.0, "");
    let metres = metres_reversed(start(&text), 200.0);
    assert!(metres[0] < 3.0 && metres[1] > 20.0, "{metres:?}");
}

#[test]
fn a_car_with_a_higher_priority_does_not_reverse() {
    let text =
        LANE.to_string() + &cars("[[-5, 0]]", 80.0, "") + &cars("[[80, 0]]", -23.0, "priority = 2");
    let metres = metres_reversed(start(&text), 300.0);
    assert!(metres[0] > 35.0 && metres[1] < 3.0, "{metres:?}");
}

#[test]
fn two_files_of_cars_get_through_a_long_lane() {
    let text = LANE.to_string()
        + &cars("[[-5, 0], [-12, 0], [-19, 0]]", 80.0, "")
        + &cars("[[66, 0], [73, 0], [80, 0]]", -23.0, "");
    metres_reversed(start(&text), 600.0);
}

#[test]
fn a_car_that_cannot_reverse_has_the_right_of_way() {
    // The lane is a dead end, and the car in it has further to go.
    let text = "[level]\noutline = [[0, -1.35], [20, -1.35], [20, -12], [90, -12], [90, 12], [20, 12], [20, 1.35], [0, 1.35]]\n\
        [[group]]\npositions = [[3, 0]]\nexits = [{ min = [85, -12], max = [90, 12] }]\ndelay = 5\n"
        .to_string()
        + CAR
        + &cars("[[26, 0]]", -1.5, "");
    let metres = metres_reversed(start(&text), 200.0);
    assert!(metres[1] > 10.0, "{metres:?}");
}

#[test]
fn cars_that_queue_behind_one_that_waits_do_not_reverse() {
    let text = LANE.to_string()
        + &cars("[[30, 0]]", 80.0, "delay = 40")
        + &cars("[[-5, 0], [-12, 0]]", 80.0, "");
    let metres = metres_reversed(start(&text), 100.0);
    assert!(metres.iter().all(|metres| *metres < 0.5), "{metres:?}");
}

#[test]
fn a_slow_cart_turns_round_to_a_goal_behind_it() {
    let text = "[[group]]\npositions = [[0, 0]]\nwaypoints = [[0, 5]]\nexits = [{ min = [-1, -6], max = [1, -5] }]\n\
        hull = { width = 0.8, length = 1.2 }\nspeed = 0.4";
    metres_reversed(start(text), 60.0);
}

#[test]
fn four_streams_of_cars_get_across_an_open_square() {
    let stream = |from: [i32; 2], to: [i32; 2]| {
        let square = |[x, z]: [i32; 2], half: i32| {
            format!("{{ min = [{}, {}], max = [{}, {}] }}", x - half, z - half, x + half, z + half)
        };
        format!(
            "[[group]]\ncount = 5\narea = {}\nexits = [{}]\n{CAR}",
            square(from, 10),
            square(to, 4)
        )
    };
    let streams =
        [[30, 0], [-30, 0], [0, 30], [0, -30]].map(|[x, z]| stream([x, z], [-2 * x, -2 * z]));
    for seed in 0..8 {
        metres_reversed(start(&format!("seed = {seed}\n{}", streams.concat())), 200.0);
    }
}

#[test]
fn a_car_gets_round_one_that_is_parked_at_any_angle() {
    for heading in [0, 45, 90, 135] {
        for ahead in [6, 10, 20] {
            let parked =
                format!("[[group]]\npositions = [[{ahead}, 0]]\nheading = {heading}\n{CAR}");
            let mut simulation = start(&(cars("[[0, 0]]", 35.0, "heading = 90") + &parked));
            run(&mut simulation, 1200);
            // Only the parked one is left, and it has not moved.
            assert_eq!(places(&simulation), [Vec2::new(ahead as f32, 0.0)], "{heading}°");
        }
    }
}
