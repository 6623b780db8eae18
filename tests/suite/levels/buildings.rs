//! Levels that are written as floors and flights.

use teem::levels::{Building, Flight, Outline};
use teem::{Level, Overrides, Scenario, Simulation};

use super::{Evacuation, evacuate};

const HOUSE: &str = "movement = 'pedestrian'
[[level.floor]]
outline = { min = [0, 0], max = [20, 10] }
obstacles = [{ min = [2, 3], max = [2.05, 10] }]
[[level.floor]]
height = 3
outline = 'POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0))'
[[level.floor]]
height = 4
outline = { min = [0, 16], max = [8, 22] }
[[level.stairs]]
from = [6, 0, 2]
to = [10.33, 3, 4.5]
width = 1.5
[[level.ramp]]
from = [3, 4, 16]
to = [3, 3, 10]
width = 2
[[group]]
count = 20
area = { min = [0, 16], max = [8, 22] }
exits = [{ min = [0, 8], max = [1, 10] }]
";

#[test]
fn people_come_down_the_ramp_and_the_stairs_of_a_building_in_a_scenario() {
    let mut simulation = crate::start(HOUSE);
    let level = simulation.world().level().unwrap().clone();
    let inventory = level.inventory();
    assert_eq!((inventory.stairs.len(), inventory.islands.len()), (1, 1));
    assert!((level.clearance([1.5, 0.0, 6.0], 2.0).unwrap() - 0.5).abs() < 0.002);
    assert_eq!(level.ground([2.025, 6.0], Some(0.0)).unwrap()[1], 3.0);
    let Evacuation { seconds, jump } = evacuate(&mut simulation, 120.0);
    // The stairs rise 3 m in 17 steps.
    assert!(seconds > 25.0 && (jump - 3.0 / 17.0).abs() < 1e-3, "{seconds} {jump}");
}

#[test]
fn a_flight_that_meets_no_floor_is_refused_at_its_line() {
    let scenario =
        Scenario::parse(&HOUSE.replace("[10.33, 3, 4.5]", "[10.33, 2.5, 4.5]"), "house.toml")
            .unwrap();
    let error = Simulation::new(&scenario, &Overrides::default()).err().unwrap().to_string();
    assert!(
        error.contains("line 11") && error.contains("[10.33, 2.5, 4.5], where there is no floor"),
        "{error}"
    );
}

#[test]
fn flights_that_turn_on_a_landing_are_joined_and_a_steep_ramp_is_no_stair() {
    let room = |[left, near]: [f32; 2], [right, far]: [f32; 2]| {
        Outline::new([[left, near], [right, near], [right, far], [left, far]])
    };
    for has_treads in [true, false] {
        let flight = |from: [f32; 3], to: [f32; 3], width: f32| {
            if has_treads { Flight::stairs(from, to, width) } else { Flight::ramp(from, to, width) }
        };
        let building = Building::new()
            .floor(0.0, room([0.0; 2], [12.0, 6.0]))
            .floor(1.5, room([9.0, 0.0], [10.5, 2.4]))
            .floor(3.0, room([0.0; 2], [12.0, 6.0]))
            .flight(flight([6.0, 0.0, 0.6], [9.0, 1.5, 0.6], 1.2))
            .flight(flight([9.0, 1.5, 1.8], [6.0, 3.0, 1.8], 1.2));
        let level = Level::from_building(&building).unwrap();
        let path = level.path([1.0, 0.0, 1.0], [1.0, 3.0, 1.0], &Default::default()).unwrap();
        assert!((16.7..17.7).contains(&path.length), "{}", path.length);
        assert_eq!(
            (level.inventory().floors.len(), level.inventory().stairs.len()),
            (2, 2 * usize::from(has_treads))
        );
    }
}

#[test]
fn a_goal_that_covers_the_stairs_is_reached_at_their_foot() {
    let floor = |height: u32| {
        format!("[[level.floor]]\nheight = {height}\noutline = {{ min = [0, 0], max = [12, 6] }}\n")
    };
    for goal in [
        "{ min = [0, 0], max = [12, 6] }",
        "{ min = [0, 0], max = [6, 6] }",
        "{ min = [0, 0, 0], max = [12, 0, 6] }",
    ] {
        let mut simulation = crate::start(&format!(
            "{}{}[[level.stairs]]\nfrom = [3, 0, 1]\nto = [8, 3, 1]\nwidth = 1.5\n\
            [[group]]\ncount = 12\narea = {{ min = [8, 3, 3], max = [12, 3, 6] }}\ngoal = {goal}",
            floor(0),
            floor(3)
        ));
        let analysis = crate::run_to_arrival(&mut simulation, 60.0, |_| {});
        let heights = Vec::from_iter(simulation.positions().flatten().map(|position| position[1]));
        let down = heights.iter().filter(|&&height| height < 0.2).count();
        assert!(
            analysis.unreachable == 0 && heights.iter().all(|&height| height < 1.9),
            "{goal}: {heights:?}"
        );
        assert!(down >= 10, "{goal}: {heights:?}");
    }
}
