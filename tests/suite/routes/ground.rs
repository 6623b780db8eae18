//! Ground that has its own speed or cost, or is not for everyone.

use glam::Vec2;
use teem::levels::Ground;
use teem::movement::Progress;
use teem::{Area, Command, Level, PathSettings};

use super::{arrival_times, count};
use crate::scenario::refusal;
use crate::{places, run, run_to_arrival, start};

const YARD: &str = "[level]\noutline = { min = [0, 0], max = [30, 20] }\n";
const LAWN: &str = "[[level.ground]]\narea = { min = [8, 3], max = [22, 17] }\n";
const ACROSS: &str = "positions = [[2, 10]]\nexits = [{ min = [28, 9], max = [29, 11] }]\n";

/// The seconds that crossing takes, and those spent more than a step inside the lawn.
fn cross(keys: &str) -> [f64; 2] {
    let mut on_lawn = 0.0;
    let mut simulation =
        start(&format!("{YARD}{LAWN}{keys}\n[[group]]\nname = 'visitors'\n{ACROSS}"));
    let analysis = run_to_arrival(&mut simulation, 200.0, |simulation| {
        let is_inside = |place: &Vec2| (*place - Vec2::new(15.0, 10.0)).abs().max_element() < 6.5;
        on_lawn += places(simulation).iter().filter(|place| is_inside(place)).count() as f64 / 30.0;
    });
    [analysis.evacuation_time.unwrap().into(), on_lawn]
}

#[test]
fn slow_or_costly_ground_is_gone_round_only_where_that_pays() {
    // The way is 26 m, of which 14 m are lawn, and the default speed is 1.34 m/s.
    let straight = 26.0 / 1.34;
    let round = 2.0 * Vec2::new(6.0, 6.5).length() as f64 / 1.34 + 14.0 / 1.34;
    for (keys, time, is_crossed) in [
        ("speed = 0.9", straight + 14.0 / 1.34 / 9.0, true),
        ("speed = 2", straight - 7.0 / 1.34, true),
        ("speed = 0.4", round, false),
        ("cost = 1.1", straight, true),
        ("cost = 3", round, false),
        ("except = 'visitors'", round, false),
        ("only = 'visitors'", straight, true),
    ] {
        let [taken, on_lawn] = cross(keys);
        assert!(
            (taken / time - 1.0).abs() < 0.05 && (on_lawn > 0.0) == is_crossed,
            "{keys}: {taken} s for {time}, {on_lawn} s on it"
        );
    }
}

#[test]
fn later_ground_replaces_earlier_so_a_road_can_have_a_crossing() {
    let mut simulation = start(&format!(
        "{YARD}[[level.ground]]\narea = {{ min = [12, 0], max = [18, 20] }}\nonly = 'cars'\n\
        [[level.ground]]\narea = {{ min = [12, 16], max = [18, 18] }}\n\
        [[group]]\ncount = 80\narea = {{ min = [0, 0], max = [11, 20] }}\nexits = [{{ min = [28, 0], max = [30, 5] }}]\n\
        [[group]]\nname = 'cars'\npositions = [[15, 1]]\nexits = [{{ min = [12, 9], max = [18, 10] }}]"
    ));
    run_to_arrival(&mut simulation, 120.0, |simulation| {
        let mut walkers = simulation.positions().take(80).flatten();
        assert!(walkers.all(|[x, _, z]| !(12.0..18.0).contains(&x) || (16.0..18.0).contains(&z)));
    });
}

#[test]
fn barred_ground_is_a_wall_to_those_outside_and_can_be_left_from_inside() {
    let mut simulation = start(&format!(
        "{YARD}{LAWN}except = 'visitors'\n[[group]]\nname = 'visitors'\npositions = [[2, 10]]\ndirection = [1, 0]\n\
        [[group]]\nname = 'visitors'\npositions = [[15, 10]]\ngoal = {{ min = [28, 0], max = [30, 2] }}\n\
        [[group]]\nname = 'visitors'\npositions = [[2, 2]]\ngoal = {{ min = [14, 9], max = [16, 11] }}"
    ));
    run(&mut simulation, 600);
    let [pressing, leaving, barred] = places(&simulation)[..] else { panic!("three") };
    assert!((7.6..7.8).contains(&pressing.x) && leaving.x > 28.0 && barred == Vec2::splat(2.0));
    assert_eq!(count(&simulation, Progress::NoWay), 1);

    let last = simulation.handles()[2];
    simulation.world_mut().apply(last, Command::SetGroups(1)).unwrap();
    run(&mut simulation, 600);
    assert!(places(&simulation)[2].x > 14.0);
}

#[test]
fn a_wheelchair_takes_the_ramp_where_others_take_the_stairs() {
    let mut simulation = start(
        "[[level.floor]]\noutline = { min = [0, 0], max = [10, 30] }\n[[level.floor]]\nheight = 1.2\noutline = { min = [25, 0], max = [30, 30] }\n\
        [[level.floor]]\noutline = { min = [10, 0], max = [23, 4] }\n\
        [[level.stairs]]\nfrom = [23, 0, 2]\nto = [25, 1.2, 2]\nwidth = 2\n[[level.ramp]]\nfrom = [10, 0, 25]\nto = [25, 1.2, 25]\nwidth = 2\n\
        [[level.ground]]\nstairs = true\nexcept = 'wheelchairs'\n\
        [[group]]\npositions = [[2, 2]]\nexits = [{ min = [28, 1.2, 0], max = [30, 1.2, 3] }]\n\
        [[group]]\nname = 'wheelchairs'\npositions = [[2, 4]]\nexits = [{ min = [28, 1.2, 0], max = [30, 1.2, 3] }]",
    );
    let times = arrival_times(&mut simulation, 90.0);
    assert!(times[0] < 22.0 && times[1] > 40.0, "{times:?}");
}

#[test]
fn a_path_allows_for_ground_and_groups() {
    let yard =
        Level::from_outline(&[[0.0, 0.0], [30.0, 0.0], [30.0, 20.0], [0.0, 20.0]], &[]).unwrap();
    let lawn = Ground::new(Area::new([8.0, 3.0], [22.0, 17.0]));
    let length = |ground: Ground, groups: u32| {
        let mut settings = PathSettings::default();
        settings.groups = groups;
        yard.clone()
            .with_ground(&[ground])
            .unwrap()
            .path([2.0, 0.0, 10.0], [28.0, 0.0, 10.0], &settings)
            .unwrap()
            .length
    };
    assert_eq!(length(lawn.clone().only(2), 2), 26.0);
    for round in [length(lawn.clone().only(2), 1), length(lawn.clone().cost(4.0), 1)] {
        assert!((32.3..33.6).contains(&round), "{round}");
    }
    let many = Vec::from_iter((0..17).map(|rule| lawn.clone().only(1 << rule)));
    assert_eq!(yard.with_ground(&many).unwrap_err().place(), Some("16"));
}

#[test]
fn mistakes_in_ground_are_reported_with_their_line() {
    let cases = [
        (format!("{LAWN}speed = 0"), "line 5: ground 1: speed is 0"),
        (format!("{LAWN}{LAWN}cost = -1"), "line 7: ground 2: cost is -1"),
        (
            format!("{LAWN}only = 'visitor'"),
            "line 5: ground 1: there is no group named \"visitor\"",
        ),
        (
            "[[level.ground]]\ncost = 2".into(),
            "line 3: ground 1: it needs either an area or stairs",
        ),
        (
            "[[level.ground]]\narea = { min = [40, 0], max = [50, 9] }".into(),
            "line 4: ground 1: the area at [45, 4.5] is inside a wall",
        ),
        (
            "[[level.ground]]\narea = { min = [4, 0], max = [4, 9] }".into(),
            "line 4: ground 1: the area has 2 distinct",
        ),
    ];
    for (keys, expected) in cases {
        let message = refusal(&format!("{YARD}{keys}\n[[group]]\nname = 'visitors'\n{ACROSS}"));
        assert!(message.starts_with(&format!("bad.toml: {expected}")), "{message}");
    }
}

#[test]
fn a_long_road_is_joined_near_where_it_should_be_and_walked_on() {
    let mut simulation = start(
        "[level]\noutline = { min = [0, 0], max = [400, 20] }\n[[level.ground]]\narea = { min = [0, 16], max = [400, 20] }\nspeed = 2\n\
        [[group]]\npositions = [[60, 13]]\nexits = [{ min = [340, 12.5], max = [341, 13.5] }]",
    );
    // The best is 108 s, and the straight walk 209 s.
    assert!(arrival_times(&mut simulation, 220.0)[0] < 114.0);
}
