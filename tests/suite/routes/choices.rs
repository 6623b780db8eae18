//! Which door or exit people take.

use teem::movement::{Intent, Progress};
use teem::{Analysis, Event, Simulation};

use super::count;
use crate::scenario::refusal;
use crate::{places, run, run_to_arrival, start};

/// Two doors of 1 m, 6 m apart, and 200 people who stand to one side of both.
fn two_doors(movement: &str, seed: u32, keys: &str) -> Simulation {
    start(&format!(
        "seed = {seed}\nmovement = {movement}\n[level]\noutline = {{ min = [0, -2], max = [20, 10] }}\n\
        obstacles = [{{ min = [0, -0.2], max = [10, 0] }}, {{ min = [11, -2], max = [16, 0] }}, {{ min = [17, -0.2], max = [20, 0] }}]\n\
        [[line]]\nfrom = [10, -0.1]\nto = [11, -0.1]\n[[line]]\nfrom = [16, -0.1]\nto = [17, -0.1]\n\
        [[group]]\ncount = 200\narea = {{ min = [0, 0], max = [10, 10] }}\nradius = 0.2\n{keys}"
    ))
}

const ONE_EXIT: &str = "exits = [{ min = [0, -2], max = [20, -1.5] }]\n";
const TWO_EXITS: &str =
    "exits = [{ min = [10, -2], max = [11, -1.5] }, { min = [16, -2], max = [17, -1.5] }]\n";

fn crossings(analysis: &Analysis) -> [usize; 2] {
    [0, 1].map(|line| analysis.lines[line].crossings)
}

#[test]
fn people_take_a_free_door_beside_a_jammed_one_and_do_not_dither() {
    for (seed, (movement, exits)) in (0..).zip([
        ("'pedestrian'", ONE_EXIT),
        ("'pedestrian'", TWO_EXITS),
        ("'game'", ONE_EXIT),
        ("'game'", TWO_EXITS),
    ]) {
        let mut simulation = two_doors(movement, seed, exits);
        // How often each has changed its mind about which exit to make for.
        let mut sides = [false; 200];
        let mut changes = [0; 200];
        let analysis = run_to_arrival(&mut simulation, 140.0, |simulation| {
            for (id, &handle) in simulation.handles().iter().enumerate() {
                let Ok(Some(Intent { destination: Some([x, _]), .. })) =
                    simulation.world().intent(handle)
                else {
                    continue;
                };
                let is_second = exits == TWO_EXITS && x > 13.5;
                if sides[id] != is_second {
                    sides[id] = is_second;
                    changes[id] += 1;
                }
            }
        });
        let used = crossings(&analysis);
        assert!(used.iter().all(|&count| count >= 70), "{movement}: {used:?}");
        let ditherers = changes.iter().filter(|&&count| count > 2).count();
        assert!(ditherers <= 6, "{movement}: {changes:?}");
    }
}

#[test]
fn the_shortest_way_can_be_asked_for_by_a_world_or_by_a_route() {
    let by_world = two_doors("{ routing = 'shortest' }", 0, TWO_EXITS);
    let by_route = two_doors("'game'", 0, &format!("{TWO_EXITS}routing = 'shortest'"));
    for mut simulation in [by_world, by_route] {
        let used = crossings(&run_to_arrival(&mut simulation, 200.0, |_| {}));
        // The jam spreads so far that the second door is the nearer for some.
        assert!(used[1] < 40, "{used:?}");
    }
}

#[test]
fn fixed_shares_are_kept_and_an_exit_is_used_only_by_those_who_know_it() {
    let by_first = |keys: &str| {
        let mut count = 0;
        run_to_arrival(
            &mut two_doors("'game'", 0, &format!("{TWO_EXITS}{keys}")),
            200.0,
            |simulation| {
                let is_first = |event: &&Event| matches!(event, Event::Left { position, .. } if position[0] < 13.0);
                count += simulation.world().events().iter().filter(is_first).count();
            },
        );
        count
    };
    // A few are swept through the other door, and take that exit.
    assert!(by_first("shares = [1, 3]").abs_diff(50) <= 8);
    assert_eq!(by_first("known = [1, 0]\ndelay = { min = 0, max = 100 }"), 200);
    assert!(by_first("shares = [1, 3]\ndelay = { min = 0, max = 100 }").abs_diff(50) <= 2);
    let unaware = by_first("known = [1, 0.5]");
    assert!((120..185).contains(&unaware), "{unaware}");
}

#[test]
fn a_status_says_why_someone_is_not_moving() {
    let mut simulation = two_doors("'pedestrian'", 0, &format!("{TWO_EXITS}delay = 1"));
    run(&mut simulation, 15);
    assert_eq!(count(&simulation, Progress::Waiting), 200);
    run(&mut simulation, 600);
    let [held, moving] =
        [Progress::HeldUp, Progress::Moving].map(|progress| count(&simulation, progress));
    assert!(
        held > 80 && moving > 3 && held + moving > places(&simulation).len() - 5,
        "{held} and {moving}"
    );

    let mut simulation = start(
        "[level]\noutline = { min = [0, 0], max = [20, 4] }\nobstacles = [{ min = [9, -1], max = [10, 5] }]\n\
        [[group]]\npositions = [[1, 1]]\ngoal = { min = [18, 0], max = [20, 4] }\n[[group]]\npositions = [[7, 2]]\ndirection = [1, 0]\n\
        [[group]]\npositions = [[1, 3]]\n[[group]]\npositions = [[11, 1]]\ngoal = { min = [18, 0], max = [20, 4] }\n\
        [[group]]\npositions = [[17, 3]]\ngoal = { min = [18, 0], max = [20, 4] }",
    );
    run(&mut simulation, 120);
    let progress = |&handle: &_| simulation.world().status(handle).unwrap().progress;
    assert_eq!(
        Vec::from_iter(simulation.handles().iter().map(progress)),
        [Progress::NoWay, Progress::HeldUp, Progress::Idle, Progress::Moving, Progress::Idle]
    );
}

#[test]
fn mistakes_in_choosing_a_way_are_reported_with_their_line() {
    let cases = [
        (
            "exits = [[[1, 1], [2, 1], [2, 2]]]\nshares = [1, 2]",
            "line 4: group 1: shares has 2 numbers, but there are 1 exits",
        ),
        ("exits = [[[1, 1], [2, 1], [2, 2]]]\nknown = [2]", "line 4: group 1: known is 2"),
        (
            "exits = [[[1, 1], [2, 1], [2, 2]]]\nshares = [0]",
            "line 4: group 1: shares is 0 for every area",
        ),
        ("direction = [1, 0]\napproach = true", "line 4: group 1: approach needs a goal"),
        ("flee = { id = 3 }", "line 3: group 1: id 3 is not someone that it can flee"),
    ];
    for (keys, expected) in cases {
        let message = refusal(&format!("[[group]]\npositions = [[0, 0]]\n{keys}"));
        assert!(message.starts_with(&format!("bad.toml: {expected}")), "{message}");
    }
}
