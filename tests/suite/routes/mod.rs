//! Goals, and the ways to them.

mod changes;
mod choices;
mod city;
mod gaps;
mod ground;
mod links;
mod meeting;
mod neighbours;
mod passages;
mod random;
mod roaming;

use glam::Vec2;
use teem::movement::Progress;
use teem::{Analysis, Area, Command, Event, Goal, Simulation};

use crate::scenario::refusal;
use crate::{places, run, run_to_arrival, start};

/// Two rooms, with a door of 1.2 m near each end of the wall between them.
const ROOMS: &str = "[level]\noutline = [[0, 0], [20, 0], [20, 20], [0, 20]]\nobstacles = [[[9.9, 0], [10.1, 0], [10.1, 2], [9.9, 2]], \
    [[9.9, 3.2], [10.1, 3.2], [10.1, 16.8], [9.9, 16.8]], [[9.9, 18], [10.1, 18], [10.1, 20], [9.9, 20]]]\n";
const LOW_DOOR: &str =
    "[[barrier]]\npolygon = [[9.9, 1.9], [10.1, 1.9], [10.1, 3.3], [9.9, 3.3]]\n";
const HIGH_DOOR: &str =
    "[[barrier]]\npolygon = [[9.9, 16.7], [10.1, 16.7], [10.1, 18.1], [9.9, 18.1]]\n";
const CROSSING: &str = "[[group]]\npositions = [[2, 3]]\ngoal = { min = [17, 2], max = [19, 4] }\n";

fn events(simulation: &mut Simulation, ticks: usize) -> Vec<Event> {
    let tick = |_| {
        run(simulation, 1);
        simulation.world().events().to_vec()
    };
    (0..ticks).flat_map(tick).collect()
}

/// Runs for so many ticks, and counts the reports that a goal is unreachable.
fn unreachable_in(simulation: &mut Simulation, ticks: usize) -> usize {
    events(simulation, ticks)
        .iter()
        .filter(|event| matches!(event, Event::Unreachable { .. }))
        .count()
}

/// How many have this `Progress` in their status.
fn count(simulation: &Simulation, progress: Progress) -> usize {
    simulation.world().statuses().filter(|status| status.progress == progress).count()
}

/// The seconds at which each arrives, in the order of their ids. All must, within `limit` seconds.
#[track_caller]
fn arrival_times(simulation: &mut Simulation, limit: f64) -> Vec<f64> {
    let ids =
        std::collections::BTreeMap::from_iter(simulation.handles().iter().copied().zip(0_usize..));
    let mut times = vec![0.0; ids.len()];
    run_to_arrival(simulation, limit, |simulation| {
        for event in simulation.world().events() {
            if let Event::Arrived { character, .. } = event {
                times[ids[character]] = simulation.world().time();
            }
        }
    });
    times
}

#[test]
fn a_door_that_closes_sends_people_round_by_the_other() {
    let furthest = |barrier: &str| {
        let mut furthest = 0.0_f32;
        run_to_arrival(&mut start(&format!("{ROOMS}{barrier}{CROSSING}")), 40.0, |simulation| {
            furthest = furthest.max(places(simulation)[0].y)
        });
        furthest
    };
    assert!(furthest(&format!("{LOW_DOOR}closed = false\n")) < 3.2);
    assert!(furthest(&format!("{LOW_DOOR}closed = false\ntoggle_at = [4]\n")) > 16.8);
}

#[test]
fn an_unreachable_goal_is_reported_once_and_reached_when_a_way_opens() {
    let mut simulation = start(&format!("{ROOMS}{LOW_DOOR}toggle_at = [5]\n{HIGH_DOOR}{CROSSING}"));
    assert_eq!(unreachable_in(&mut simulation, 140), 1);
    assert_eq!(places(&simulation), [Vec2::new(2.0, 3.0)]);
    run_to_arrival(&mut simulation, 25.0, |_| {});

    let mut too_wide = start(&format!("{ROOMS}{CROSSING}radius = 0.7"));
    assert!(unreachable_in(&mut too_wide, 30) > 0);
}

#[test]
fn an_obstacle_that_appears_on_a_crowd_puts_it_aside_and_can_go_again() {
    let mut simulation = start(&format!(
        "{ROOMS}[[group]]\ncount = 60\narea = {{ min = [0, 0], max = [9, 9] }}\nexits = [{{ min = [17, 0], max = [20, 20] }}]"
    ));
    run(&mut simulation, 20);
    let barrier = simulation
        .world_mut()
        .add_barrier(&[[4.0, 1.0], [7.0, 1.0], [7.0, 7.0], [4.0, 7.0]], None, true)
        .unwrap();
    for _ in 0..150 {
        assert!(
            !places(&simulation)
                .iter()
                .any(|place| (4.01..6.99).contains(&place.x) && (1.01..6.99).contains(&place.y))
        );
        run(&mut simulation, 1);
    }
    simulation.world_mut().remove_barrier(barrier).unwrap();
    assert!(
        simulation.world().level().unwrap().ground([5.0, 5.0], None).is_some()
            && simulation.world_mut().set_barrier(barrier, true).is_err()
    );
    run(&mut simulation, 1800);
    assert!(simulation.world().is_empty());
}

#[test]
fn the_nearest_exit_is_the_nearest_by_the_way() {
    // The exit just through the wall is 1 m off, but a long walk.
    let mut simulation = start(&format!(
        "{ROOMS}[[group]]\npositions = [[9.4, 10]]\nexits = [{{ min = [10.2, 9], max = [11, 11] }}, {{ min = [0, 9], max = [1, 11] }}]"
    ));
    assert!(run_to_arrival(&mut simulation, 8.0, |_| {}).evacuation_time.is_some());
}

#[test]
fn waypoints_are_passed_in_order_and_can_repeat() {
    let mut simulation = start(&format!(
        "{ROOMS}[[group]]\npositions = [[2, 2]]\nspeed = 3\nwaypoints = [[2, 18], {{ min = [17, 9], max = [19, 11] }}, [5, 5]]\non_arrival = 'repeat'"
    ));
    let stages: Vec<u32> = events(&mut simulation, 1800)
        .iter()
        .filter_map(
            |event| if let Event::Passed { stage, .. } = event { Some(*stage) } else { None },
        )
        .collect();
    assert_eq!(stages[..7], [0, 1, 2, 0, 1, 2, 0]);
}

#[test]
fn followers_keep_up_round_walls_and_stop_when_their_leader_goes() {
    let mut simulation = start(&format!(
        "{ROOMS}{CROSSING}[[group]]\npositions = [[2, 12], [5, 9]]\nfollow = {{ id = 1, distance = 2 }}"
    ));
    run(&mut simulation, 900);
    let ends = places(&simulation);
    assert!(
        ends[1..].iter().all(|follower| (1.2..2.2).contains(&follower.distance(ends[0]))),
        "{ends:?}"
    );
    let leader = simulation.handles()[0];
    simulation.world_mut().despawn(&[leader]).unwrap();
    assert_eq!(unreachable_in(&mut simulation, 60), 2);
}

#[test]
fn wanderers_find_their_area_and_keep_moving_in_it() {
    let mut simulation = start(&format!(
        "{ROOMS}[[group]]\ncount = 12\narea = {{ min = [0, 0], max = [9, 20] }}\nwander = {{ min = [11, 0], max = [20, 20] }}"
    ));
    run(&mut simulation, 900);
    let mut walked = [0.0_f32; 12];
    for _ in 0..30 {
        let before = places(&simulation);
        run(&mut simulation, 30);
        for (id, now) in places(&simulation).into_iter().enumerate() {
            walked[id] += now.distance(before[id]);
        }
        assert!(places(&simulation).iter().all(|place| place.x > 10.0));
    }
    assert!(walked.iter().all(|&walked| walked > 25.0), "{walked:?}");
}

#[test]
fn wanderers_keep_moving_where_other_ground_is_faster() {
    let mut simulation = start(
        "[level]\nheights = [[0, 0, 0], [0, 0, 0]]\ncell_size = 15\nterrain = ['.r']\nspeeds = { r = 1.3 }\n\
        [[group]]\ncount = 10\narea = { min = [0, 0], max = [14, 15] }\nwander = { min = [0, 0], max = [14, 15] }",
    );
    run(&mut simulation, 150);
    assert!(
        simulation
            .world()
            .statuses()
            .filter(|one| glam::Vec3::from(one.velocity).length() > 0.5)
            .count()
            >= 7
    );
}

#[test]
fn a_source_adds_people_at_its_rate_with_ids_in_the_order_of_the_groups() {
    let mut simulation = start(&format!(
        "{ROOMS}[[group]]\ncount = 30\nrate = 2\narea = {{ min = [0, 0], max = [2, 6] }}\nexits = [{{ min = [18, 0], max = [20, 20] }}]\n{CROSSING}on_arrival = 'leave'"
    ));
    assert_eq!(simulation.positions().position(|position| position.is_some()), Some(30));
    run(&mut simulation, 295);
    assert_eq!(
        (simulation.still_to_come(), simulation.positions().take(20).flatten().count()),
        (10, 20)
    );
    assert_eq!(run_to_arrival(&mut simulation, 60.0, |_| {}).left, 31);
}

#[test]
fn one_who_is_swept_off_its_way_by_a_stream_finds_another() {
    // The stream fills the corridor, and carries the walker back past its turning.
    let mut simulation = start(
        "[level]\noutline = [[0, 0], [60, 0], [60, 12], [0, 12]]\nobstacles = [[[3, 1.6], [28, 1.6], [28, 9], [3, 9]], [[29.5, 1.6], [60, 1.6], [60, 9], [29.5, 9]]]\n\
        [[group]]\npositions = [[24, 0.8]]\nspeed = 0.6\npriority = 0.01\ngoal = { min = [27, 10], max = [31, 12] }\n\
        [[group]]\ncount = 50\narea = { min = [25, 0], max = [40, 1.6] }\npriority = 100\nexits = [{ min = [0, 0], max = [0.6, 1.6] }]",
    );
    let mut least = f32::MAX;
    run_to_arrival(&mut simulation, 120.0, |simulation| least = least.min(places(simulation)[0].x));
    assert!(least < 22.0, "it was only swept to {least}");
}

#[test]
fn two_hundred_requests_in_one_tick_stay_within_the_budget_and_are_all_answered() {
    let walls: Vec<_> = (1..10)
        .map(|wall| (wall as f32 * 6.0, (wall % 2 * 4) as f32))
        .map(|(x, z)| [[x, z], [x + 0.3, z], [x + 0.3, z + 56.0], [x, z + 56.0]])
        .collect();
    let mut simulation = start(&format!(
        "search_budget = 1000\n[level]\noutline = [[0, 0], [60, 0], [60, 60], [0, 60]]\nobstacles = {walls:?}\n[[group]]\ncount = 200\narea = {{ min = [0, 0], max = [5.5, 60] }}"
    ));
    for (index, handle) in simulation.handles().to_vec().into_iter().enumerate() {
        let z = index as f32 * 0.29;
        simulation
            .world_mut()
            .apply(handle, Command::SetGoal(Goal::Exit(Area::new([56.0, z], [59.0, z + 1.0]))))
            .unwrap();
    }
    let first = places(&simulation);
    let mut analysis = Analysis::new(&simulation);
    let steps = [0; 900].map(|_| {
        run(&mut simulation, 1);
        analysis.record(&mut simulation);
        simulation.world().search_steps()
    });
    assert!(
        steps.iter().all(|&steps| steps <= 1000)
            && steps[..20].iter().all(|&steps| steps > 980)
            && analysis.unreachable == 0
    );
    assert!(places(&simulation).iter().zip(first).all(|(now, first)| now.distance(first) > 1.0));
}

#[test]
fn terrain_changes_speed_and_zones_measure_density() {
    let mut simulation = start(
        "[level]\ncell_size = 5\nheights = [[0, 0, 0], [0, 0, 0], [0, 0, 0]]\nterrain = ['..', 'mm']\nspeeds = { m = 0.5 }\n\
        [[zone]]\nmin = [0, 0]\nmax = [10, 5]\n[[group]]\npositions = [[1, 2], [1, 7]]\ndirection = [1, 0]",
    );
    let mut analysis = Analysis::new(&simulation);
    run(&mut simulation, 90);
    analysis.record(&mut simulation);
    assert_eq!(
        simulation.world().statuses().map(|status| status.velocity[0]).collect::<Vec<_>>(),
        [1.34, 0.67]
    );
    assert_eq!((analysis.zones[0].mean, analysis.density.max), (0.02, 0.25));
}

#[test]
fn mistakes_in_a_level_or_its_groups_are_reported_with_their_line() {
    let cases = [
        ("positions = [[10, 10]]", "line 5: group 1: the start at [10.0, 10.0] is inside a wall"),
        (
            "positions = [[1, 1]]\ngoal = { min = [30, 0], max = [31, 1] }",
            "line 6: group 1: the goal at [30.5, 0.5] is inside a wall or off the level",
        ),
        (
            "count = 9\nrate = 1\narea = { min = [0, 0], max = [1, 1] }\ngoal = { min = [30, 0], max = [31, 1] }",
            "line 8: group 1: the goal at",
        ),
        (
            "positions = [[1, 1]]\nwaypoints = [[1, 5], [40, 5]]",
            "line 6: group 1: the goal at [40.0, 5.0]",
        ),
        (
            "count = 900\narea = { min = [0, 0], max = [9, 9] }",
            "line 5: group 1: 900 people of radius 0.25 m do not fit",
        ),
        (
            "count = 1\narea = { min = [30, 0], max = [39, 9] }",
            "line 6: group 1: the area has no room",
        ),
        ("positions = [[1, 1]]\nfollow = { id = 1 }", "line 6: group 1: id 1 is not"),
        (
            "positions = [[1, 1]]\n[[barrier]]\npolygon = [[0, 0], [1, 1]]",
            "line 7: barrier 1: the barrier has 2",
        ),
    ];
    for (keys, expected) in cases {
        let message = refusal(&format!("{ROOMS}[[group]]\n{keys}"));
        assert!(message.starts_with(&format!("bad.toml: {expected}")), "{message}");
    }
    let bow_tie =
        refusal(&format!("[level]\noutline = [[0, 0], [20, 20], [20, 0], [0, 20]]\n{CROSSING}"));
    assert!(bow_tie.starts_with("bad.toml: line 2: the outline crosses itself"), "{bow_tie}");
    assert!(
        refusal(&format!("movement = {{ time_gap = -1 }}\n{CROSSING}"))
            .starts_with("bad.toml: line 1: time_gap is -1")
    );
}
