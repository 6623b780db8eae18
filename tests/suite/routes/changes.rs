//! Doors that open and close while people are on their way.

use teem::Simulation;
use teem::movement::Progress;

use super::city::{blocks, whole};
use super::{CROSSING, HIGH_DOOR, LOW_DOOR, ROOMS, arrival_times, count, unreachable_in};
use crate::scenario::refusal;
use crate::{places, run, start};

fn steps_in(simulation: &mut Simulation, ticks: usize) -> u32 {
    let steps = |_| {
        run(simulation, 1);
        simulation.world().search_steps()
    };
    (0..ticks).map(steps).sum()
}

#[test]
fn a_door_on_nobody_s_way_changes_no_step_and_starts_no_search() {
    let [still, toggling] = ["", "toggle_every = 1"].map(|keys| {
        let area = "{ min = [40, 40], max = [320, 320] }";
        let mut simulation = start(&format!(
            "{}[[barrier]]\npolygon = {{ min = [1, 1], max = [1.2, 1.2] }}\n{keys}\n\
            [[group]]\ncount = 300\narea = {area}\nown_goals = {area}",
            blocks(8)
        ));
        (steps_in(&mut simulation, 300), places(&simulation))
    });
    assert_eq!(still, toggling);
}

#[test]
fn an_obstacle_that_comes_and_goes_troubles_only_those_who_pass_it() {
    let area = "{ min = [80, 80], max = [320, 320] }";
    let [mut still, mut changing] = [0; 2].map(|_| {
        start(&format!("{}[[group]]\ncount = 300\narea = {area}\nown_goals = {area}", blocks(8)))
    });
    for _ in 0..40 {
        let world = changing.world_mut();
        let barrier = world.add_barrier(&[[1.0, 1.0], [2.0, 1.0], [2.0, 2.0]], None, true).unwrap();
        assert_eq!(steps_in(&mut changing, 2), steps_in(&mut still, 2));
        changing.world_mut().remove_barrier(barrier).unwrap();
    }
    assert_eq!(places(&still), places(&changing));
}

#[test]
fn with_gates_that_keep_toggling_everyone_arrives_and_the_rest_lose_no_time() {
    // The gates are all in the city's first two columns, and the second group keeps to the others.
    let gate = |index: usize| {
        let [x, z] = [30 + 40 * (index % 2), 20 + 40 * (index / 2)];
        format!(
            "[[barrier]]\npolygon = {{ min = [{x}, {z}], max = [{}, {}] }}\nclosed = {}\ntoggle_every = {}\n",
            x + 20,
            z + 1,
            index.is_multiple_of(3),
            [1, 1, 7][index % 3]
        )
    };
    let [without, with] = [0, 12].map(|gates| {
        let area = whole(6);
        let apart = "{ min = [120, 0], max = [240, 240] }";
        let mut simulation = start(&format!(
            "{}{}[[group]]\ncount = 100\narea = {apart}\nown_goals = {apart}\non_arrival = 'leave'\n\
            [[group]]\ncount = 150\narea = {area}\nown_goals = {area}\non_arrival = 'leave'",
            blocks(6),
            String::from_iter((0..gates).map(gate))
        ));
        arrival_times(&mut simulation, 600.0)
    });
    let late = with
        .iter()
        .zip(&without)
        .take(100)
        .filter(|(with, without)| **with > 1.02 * **without + 0.2);
    assert_eq!(Vec::from_iter(late), []);
}

#[test]
fn two_doors_that_take_turns_do_not_send_anyone_to_and_fro_for_ever() {
    for seconds in [0.5, 1.0, 3.0, 8.0] {
        let mut simulation = start(&format!(
            "{ROOMS}{LOW_DOOR}toggle_every = {seconds}\n{HIGH_DOOR}closed = false\ntoggle_every = {seconds}\n\
            [[group]]\npositions = [[2, 10], [8, 10]]\nexits = [{{ min = [17, 9], max = [19, 11] }}]"
        ));
        arrival_times(&mut simulation, 100.0);
    }
}

#[test]
fn a_door_that_opens_on_a_much_shorter_way_is_taken() {
    let mut simulation = start(&format!("{ROOMS}{LOW_DOOR}toggle_at = [0.5]\n{CROSSING}"));
    assert!(arrival_times(&mut simulation, 40.0)[0] < 18.0);
}

#[test]
fn those_who_are_shut_in_cost_little_and_leave_once_their_door_opens() {
    // A closed ring round the end of a street, in a city that a search from any goal would cover.
    let ring = "[[barrier]]\npolygon = [[-1, 3], [3, 3], [3, -1], [3.5, -1], [3.5, 3.5], [-1, 3.5]]\ntoggle_at = [3]\n";
    let mut simulation = start(&format!(
        "{}{ring}[[group]]\ncount = 12\narea = {{ min = [0, 0], max = [2.7, 2.7] }}\nown_goals = {}",
        blocks(40),
        whole(40)
    ));
    let steps = steps_in(&mut simulation, 85);
    assert!(count(&simulation, Progress::NoWay) == 12 && steps < 12 * 1000, "{steps}");
    assert_eq!(unreachable_in(&mut simulation, 35), 0);
    assert_eq!(count(&simulation, Progress::NoWay) + count(&simulation, Progress::Waiting), 0);
}

#[test]
fn a_barrier_cannot_both_toggle_at_times_and_repeat() {
    let message =
        refusal(&format!("{ROOMS}{LOW_DOOR}toggle_at = [1]\ntoggle_every = 2\n{CROSSING}"));
    assert!(
        message.contains("line 7: barrier 1: toggle_every cannot go with toggle_at"),
        "{message}"
    );
}
