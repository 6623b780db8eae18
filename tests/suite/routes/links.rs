//! Ladders, jumps and escalators.

use glam::Vec3;
use teem::movement::Progress;
use teem::{Command, Event, PathSettings};

use super::{arrival_times, count, events};
use crate::scenario::refusal;
use crate::{run, run_to_arrival, start};

/// A yard, and a terrace 3 m above it that no ground leads to.
const TERRACE: &str = "[[level.floor]]\noutline = { min = [0, 0], max = [10, 20] }\n\
    [[level.floor]]\nheight = 3\noutline = { min = [10.5, 0], max = [20, 20] }\n";
const LADDER: &str = "[[level.link]]\nfrom = [9.7, 0, 5]\nto = [10.8, 3, 5]\nspeed = 0.8\n";
const UP: &str = "exits = [{ min = [18, 3, 4], max = [20, 3, 6] }]\n";
const DOWN: &str = "exits = [{ min = [0, 0, 4], max = [1, 0, 6] }]\n";

#[test]
fn a_link_is_taken_at_its_speed_with_its_action_and_tells_the_game() {
    let mut simulation =
        start(&format!("{TERRACE}{LADDER}action = 'wave'\n[[group]]\npositions = [[2, 5]]\n{UP}"));
    let climber = simulation.handles()[0];
    let mut before = Vec3::new(2.0, 0.0, 5.0);
    let mut ticks_on_it = 0_u32;
    let mut news = Vec::new();
    run_to_arrival(&mut simulation, 20.0, |simulation| {
        let world = simulation.world();
        news.extend(world.events().iter().filter_map(|event| match *event {
            Event::LinkEntered { link, is_reversed, .. } => {
                Some(format!("on {link} {is_reversed}"))
            }
            Event::LinkLeft { link, .. } => Some(format!("off {link}")),
            Event::ActionFinished { .. } => Some("waved".into()),
            _ => None,
        }));
        let Ok(status) = world.status(climber) else { return };
        let now = Vec3::from(status.position);
        assert!(before.distance(now) < 0.06);
        before = now;
        ticks_on_it += u32::from(status.progress == Progress::OnLink(0));
    });
    news.sort();
    assert_eq!(news, ["off 0", "on 0 false", "waved"]);
    // The ladder is 3.2 m long, which takes 4 s.
    assert!(ticks_on_it.abs_diff(120) <= 2, "{ticks_on_it}");
}

#[test]
fn a_crowd_queues_for_a_ladder_both_ways_and_nobody_shares_a_rung() {
    let mut simulation = start(&format!(
        "{TERRACE}{LADDER}[[group]]\ncount = 30\narea = {{ min = [0, 0], max = [8, 20] }}\n{UP}\
        [[group]]\ncount = 30\narea = {{ min = [12, 0], max = [20, 20] }}\n{DOWN}"
    ));
    run_to_arrival(&mut simulation, 240.0, |simulation| {
        let riders =
            simulation.world().statuses().filter(|status| status.progress == Progress::OnLink(0));
        let riders = Vec::from_iter(riders.map(|status| Vec3::from(status.position)));
        for (index, rider) in riders.iter().enumerate() {
            assert!(riders[..index].iter().all(|other| other.distance(*rider) > 0.3), "{riders:?}");
        }
    });
}

#[test]
fn a_link_is_only_for_its_way_and_its_groups_and_only_where_it_saves_time() {
    let mut simulation = start(&format!(
        "{TERRACE}{LADDER}one_way = true\nexcept = 'wheelchairs'\n[[group]]\npositions = [[2, 5]]\n{UP}\
        [[group]]\npositions = [[15, 5]]\n{DOWN}[[group]]\nname = 'wheelchairs'\npositions = [[2, 9]]\n{UP}"
    ));
    run(&mut simulation, 600);
    assert!(count(&simulation, Progress::NoWay) == 2 && simulation.world().len() == 2);

    // A travelator beside a straight walk of 40 m.
    let time = |link_speed: f32, own_speed: f32| {
        let mut simulation = start(&format!(
            "[level]\noutline = {{ min = [0, 0], max = [50, 10] }}\n[[level.link]]\nfrom = [5, 7]\nto = [40, 7]\nspeed = {link_speed}\n\
            [[group]]\npositions = [[2, 5]]\nspeed = {own_speed}\nexits = [{{ min = [42, 4], max = [44, 6] }}]"
        ));
        arrival_times(&mut simulation, 60.0)[0]
    };
    assert!(time(2.5, 1.34) < 21.0 && time(0.7, 1.34) < 30.5 && time(2.5, 5.0) < 8.5);
}

#[test]
fn a_jump_arcs_and_links_follow_each_other_in_a_path() {
    let mut simulation = start(
        "[level]\noutline = { min = [0, 0], max = [30, 6] }\nobstacles = [{ min = [9, -1], max = [11, 7] }, { min = [19, -1], max = [21, 7] }]\n\
        [[level.link]]\nfrom = [8.7, 1]\nto = [11.3, 1]\nspeed = 4\narc = 0.8\n[[level.link]]\nfrom = [21.3, 5]\nto = [18.7, 5]\nspeed = 4\n\
        [[group]]\npositions = [[1, 1]]\nexits = [{ min = [29, 4], max = [30, 6] }]",
    );
    let path = simulation.world().level().unwrap().path(
        [1.0, 0.0, 1.0],
        [29.0, 0.0, 5.0],
        &PathSettings::default(),
    );
    assert!((path.unwrap().length - (20.6 + 7.4_f32.hypot(4.0))).abs() < 0.1);
    let mut highest = 0.0_f32;
    run_to_arrival(&mut simulation, 22.0, |simulation| {
        highest = simulation
            .positions()
            .flatten()
            .fold(highest, |highest, position| highest.max(position[1]));
    });
    assert!((highest - 0.8).abs() < 0.01, "{highest}");
}

#[test]
fn a_rider_finishes_its_link_before_a_new_goal_but_can_be_taken_off_and_saved() {
    let text = format!("{TERRACE}{LADDER}[[group]]\npositions = [[9, 5]]\n{UP}");
    let on_ladder = || {
        let mut simulation = start(&text);
        run(&mut simulation, 60);
        assert_eq!(count(&simulation, Progress::OnLink(0)), 1);
        simulation
    };
    let mut standing = on_ladder();
    let climber = standing.handles()[0];
    standing.world_mut().apply(climber, Command::SetGoal(teem::Goal::Stand)).unwrap();
    let mut resumed = start(&text);
    resumed.world_mut().restore(&standing.world().snapshot()).unwrap();
    run(&mut standing, 120);
    run(&mut resumed, 120);
    assert_eq!(standing.world().state_hash(), resumed.world().state_hash());
    crate::assert_close(standing.world().status(climber).unwrap().position, [10.8, 3.0, 5.0], 0.1);

    let mut moved = on_ladder();
    moved.world_mut().apply(climber, Command::Teleport([15.0, 3.0, 5.0])).unwrap();
    let news = events(&mut moved, 90);
    assert!(
        news.iter().any(|event| matches!(event, Event::LinkLeft { .. }))
            && moved.world().is_empty()
    );
}

#[test]
fn mistakes_in_a_link_are_reported_with_their_line() {
    let cases = [
        (
            "from = [9, 0, 5]\nto = [12, 9, 5]",
            "line 8: link 1: to is [12, 9, 5], where there is no ground",
        ),
        ("from = [9, 0, 5]\nto = [12, 3, 5]\nspeed = 0", "line 9: link 1: speed is 0"),
        ("from = [9, 5]\nto = [9, 5]", "line 6: link 1: a link has both its ends in one place"),
    ];
    for (keys, expected) in cases {
        let message =
            refusal(&format!("{TERRACE}[[level.link]]\n{keys}\n[[group]]\npositions = [[2, 5]]"));
        assert!(message.starts_with(&format!("bad.toml: {expected}")), "{message}");
    }
}

const CHASM: &str = "[level]\noutline = { min = [0, 0], max = [30, 20] }\nobstacles = [{ min = [13, -1], max = [17, 21] }]\n";
const BRIDGE: &str = "[[level.link]]\nfrom = [12.7, 10]\nto = [17.3, 10]\n";
const EASTWARD: &str =
    "area = { min = [0, 0], max = [10, 10] }\nexits = [{ min = [29, 0], max = [30, 20] }]\n";

#[test]
fn a_queue_spreads_over_two_links_side_by_side() {
    let mut simulation = start(&format!(
        "{CHASM}{BRIDGE}[[level.link]]\nfrom = [12.7, 11.5]\nto = [17.3, 11.5]\n[[group]]\ncount = 100\n{EASTWARD}"
    ));
    let by_second = events(&mut simulation, 3000)
        .into_iter()
        .filter(|event| matches!(event, Event::LinkEntered { link: 1, .. }));
    assert!((30..70).contains(&by_second.count()) && simulation.world().is_empty());
}

#[test]
fn one_who_meets_a_stream_on_a_link_gets_a_turn() {
    for seed in 0..10 {
        let mut simulation = start(&format!(
            "seed = {seed}\n{CHASM}{BRIDGE}[[group]]\npositions = [[28, 3]]\ndelay = 8\nexits = [{{ min = [11, 0], max = [13, 20] }}]\n[[group]]\ncount = 150\n{EASTWARD}"
        ));
        let times = arrival_times(&mut simulation, 300.0);
        assert!(
            times[0] < 0.6 * times.iter().copied().fold(0.0, f64::max),
            "seed {seed}: {}",
            times[0]
        );
    }
}

#[test]
fn a_large_body_gets_on_to_a_link_in_a_corner() {
    let mut simulation = start(&format!(
        "{CHASM}[[level.link]]\nfrom = [13, 0]\nto = [20, 5]\n[[group]]\npositions = [[5, 5]]\nradius = 1.2\nexits = [{{ min = [26, 0], max = [30, 20] }}]"
    ));
    arrival_times(&mut simulation, 40.0);
}
