//! Many people, each with a way of their own.

use glam::{Vec2, Vec3};
use teem::movement::Progress;
use teem::{Area, Command, Goal, Handle, Overrides, PathSettings, Scenario, Simulation, Spawn};
use teem_table::random::Random;

use super::{arrival_times, count};
use crate::{places, run, start};

fn built_in(name: &str, agents: usize) -> Simulation {
    let mut overrides = Overrides::default();
    overrides.agents = Some(agents);
    Simulation::new(&Scenario::built_in(name).unwrap(), &overrides).unwrap()
}

/// A city of so many blocks each way, 40 m apart.
pub fn blocks(across: usize) -> String {
    let block = |index: usize| {
        let [x, z] = [index % across, index / across].map(|cell| 40 * cell + 4 + index * 7 % 3);
        format!("{{ min = [{x}, {z}], max = [{}, {}] }}", x + 30, z + 30)
    };
    let obstacles = Vec::from_iter((0..across * across).map(block)).join(", ");
    format!("[level]\noutline = {}\nobstacles = [{obstacles}]\n", whole(across))
}

pub fn whole(across: usize) -> String {
    format!("{{ min = [0, 0], max = [{0}, {0}] }}", 40 * across)
}

/// The shortest way from where someone is to their goal, and the same by way of what they aim at.
fn ways(simulation: &Simulation, handle: Handle) -> Option<[f32; 2]> {
    let world = simulation.world();
    let intent = world.intent(handle).ok()??;
    let here = world.status(handle).ok()?.position;
    let Goal::Exit(area) = intent.goal else { return None };
    let [min, max] = area.corners().map(Vec2::from);
    let [aim, end] = [intent.waypoint?, min.midpoint(max).into()].map(|[x, z]| [x, 0.0, z]);
    let length =
        |from, to| world.level().unwrap().path(from, to, &PathSettings::default()).unwrap().length;
    Some([length(here, end), length(here, aim) + length(aim, end)])
}

#[test]
fn everyone_with_a_goal_of_their_own_is_on_the_right_way_within_two_seconds() {
    let mut simulation = built_in("city", 20_000);
    run(&mut simulation, 60);
    assert!(count(&simulation, Progress::Waiting) < 200);
    let sample = simulation.handles().iter().step_by(100);
    let ways = Vec::from_iter(sample.filter_map(|&handle| ways(&simulation, handle)));
    let right = ways.iter().filter(|[shortest, own]| *own < 1.03 * shortest + 0.5).count();
    assert_eq!(right, 200);
    run(&mut simulation, 30);
    assert_eq!(count(&simulation, Progress::Waiting) + count(&simulation, Progress::NoWay), 0);
}

#[test]
fn each_arrives_by_nearly_the_shortest_way() {
    let area = whole(8);
    let mut simulation =
        start(&format!("{}[[group]]\ncount = 200\narea = {area}\nown_goals = {area}", blocks(8)));
    let level = simulation.world().level().unwrap().clone();
    let first = places(&simulation);
    let mut before = first.clone();
    let mut walked = vec![0.0; 200];
    crate::run_to_arrival(&mut simulation, 600.0, |simulation| {
        for ((walked, before), now) in walked.iter_mut().zip(&mut before).zip(places(simulation)) {
            *walked += now.distance(*before);
            *before = now;
        }
    });
    let mut total_walked = 0.0;
    let mut total_shortest = 0.0;
    for ((walked, from), to) in walked.into_iter().zip(first).zip(before) {
        let shortest = level
            .path([from.x, 0.0, from.y], [to.x, 0.0, to.y], &PathSettings::default())
            .unwrap()
            .length;
        assert!(walked < 1.06 * shortest + 1.0, "{walked} m from {from} to {to}, for {shortest}");
        total_walked += walked;
        total_shortest += shortest;
    }
    assert!(total_walked < 1.015 * total_shortest, "{total_walked} m for {total_shortest}");
}

/// The steps of search until nobody waits.
fn steps_to_set_off(simulation: &mut Simulation, most_ticks: usize) -> u32 {
    let mut steps = 0;
    for _ in 0..most_ticks {
        run(simulation, 1);
        steps += simulation.world().search_steps();
        if count(simulation, Progress::Waiting) == 0 {
            return steps;
        }
    }
    panic!("{} still wait", count(simulation, Progress::Waiting));
}

#[test]
fn the_work_of_searching_grows_no_faster_than_the_people_or_the_level() {
    let steps = |across: usize, people: usize| {
        let area = whole(across);
        let group = format!("[[group]]\ncount = {people}\narea = {area}\nown_goals = {area}");
        steps_to_set_off(&mut start(&(blocks(across) + &group)), 70)
    };
    let usual = steps(10, 500);
    assert!(steps(10, 5000) < 11 * usual && steps(32, 500) < 5 * usual);
}

#[test]
fn an_order_that_is_cancelled_does_not_hold_up_the_next() {
    let area = whole(12);
    let text = format!(
        "search_budget = 1500\n{}[[group]]\ncount = 1000\narea = {area}\nown_goals = {area}",
        blocks(12)
    );
    let mut simulation = start(&text);
    run(&mut simulation, 2);
    assert!(count(&simulation, Progress::Waiting) > 700);
    let goal = Command::SetGoal(Goal::Reach(Area::new([0.0, 0.0], [3.0, 3.0])));
    for handle in simulation.handles().to_vec() {
        simulation.world_mut().apply(handle, goal).unwrap();
    }
    steps_to_set_off(&mut simulation, 30);
}

#[test]
fn mixed_radii_share_a_search_and_each_still_takes_its_own_gap() {
    let steps = |spread: f32| {
        let group = format!(
            "[[group]]\ncount = 600\narea = {}\ngoal = {{ min = [0, 0], max = [3, 3] }}",
            whole(10)
        );
        let mut simulation = start(&(blocks(10) + &group));
        for (index, handle) in simulation.handles().to_vec().into_iter().enumerate() {
            let radius = Command::SetRadius(0.25 + spread * (index % 16) as f32 / 15.0);
            simulation.world_mut().apply(handle, radius).unwrap();
        }
        steps_to_set_off(&mut simulation, 10)
    };
    assert!(steps(0.15) < steps(0.0) * 11 / 10);

    // The wall has gaps of 0.6, 0.9 and 1.5 m, each further off than the last.
    let mut simulation = start(
        "movement = { routing = 'shortest' }\n[level]\noutline = { min = [0, 0], max = [20, 30] }\nobstacles = [{ min = [9, 0.6], max = [10, 10] }, \
        { min = [9, 10.9], max = [10, 20] }, { min = [9, 21.5], max = [10, 30] }]\n[[group]]\npositions = [[2, 2], [4, 2], [6, 2]]\n\
        exits = [{ min = [17, 1], max = [20, 3] }]",
    );
    for (handle, radius) in simulation.handles().to_vec().into_iter().zip([0.7, 0.25, 0.4]) {
        simulation.world_mut().apply(handle, Command::SetRadius(radius)).unwrap();
    }
    let mut furthest = [0.0_f32; 3];
    crate::run_to_arrival(&mut simulation, 60.0, |simulation| {
        for (furthest, position) in furthest.iter_mut().zip(simulation.positions()) {
            *furthest = furthest.max(position.map_or(0.0, |position| position[2]));
        }
    });
    assert!(
        furthest[0] > 20.0 && furthest[1] < 4.0 && (10.0..13.0).contains(&furthest[2]),
        "{furthest:?}"
    );
}

#[test]
fn followers_of_many_distant_leaders_all_move_and_catch_up() {
    let area = whole(12);
    let mut simulation = start(&format!(
        "{}[[group]]\ncount = 40\narea = {area}\nown_goals = {area}\nspeed = 1",
        blocks(12)
    ));
    let leaders = simulation.handles().to_vec();
    let world = simulation.world_mut();
    let kind = world.status(leaders[0]).unwrap().kind;
    let mut random = Random(1);
    let spawn = |index: usize| {
        let position = [random.between(1.0, 479.0), 0.0, 1.0 + 40.0 * (index % 12) as f32];
        Spawn::at(position).speed(3.0).goal(Goal::Follow(leaders[index % 40], 2.0))
    };
    let followers = world.spawn(kind, Vec::from_iter((0..360).map(spawn))).unwrap();
    run(&mut simulation, 45);
    let speed =
        |handle: &Handle| Vec3::from(simulation.world().status(*handle).unwrap().velocity).length();
    assert!(followers.iter().filter(|handle| speed(handle) > 1.5).count() > 350);
    let mut nearest = [f32::MAX; 360];
    for _ in 0..420 {
        run(&mut simulation, 30);
        let place =
            |handle: Handle| Vec3::from(simulation.world().status(handle).unwrap().position);
        for (index, &follower) in followers.iter().enumerate() {
            nearest[index] =
                nearest[index].min(place(follower).distance(place(leaders[index % 40])));
        }
    }
    assert!(nearest.iter().all(|&metres| metres < 4.0), "{nearest:?}");
}

#[test]
fn a_way_of_more_triangles_than_it_holds_is_walked_without_a_pause() {
    let heights = vec![vec![0; 400]; 8];
    let mut simulation = start(&format!(
        "[level]\nheights = {heights:?}\nobstacles = [{{ min = [380, -1], max = [381, 5] }}]\n\
        [[group]]\npositions = [[1, 1]]\nspeed = 4\nexits = [{{ min = [398, 0], max = [399, 2] }}]"
    ));
    assert!(arrival_times(&mut simulation, 120.0)[0] < 101.0);
}

#[test]
fn a_snapshot_in_the_midst_of_searches_goes_on_to_the_bit() {
    let area = whole(10);
    let text = format!(
        "search_budget = 100\n{}[[group]]\ncount = 60\narea = {area}\nown_goals = {area}",
        blocks(10)
    );
    let mut whole = start(&text);
    let mut resumed = start(&text);
    for _ in 0..12 {
        run(&mut whole, 3);
        run(&mut resumed, 3);
        let snapshot = resumed.world().snapshot();
        resumed.world_mut().restore(&snapshot).unwrap();
        assert_eq!(whole.state_hash(), resumed.state_hash());
        assert!(whole.world().search_steps() <= 100);
    }
    assert!(count(&whole, Progress::Moving) > 0);
}

#[test]
fn a_path_from_or_to_a_point_that_touches_a_long_wall_goes_along_that_wall() {
    let simulation = start(
        "[level]\noutline = { min = [0, 0], max = [70, 70] }\nobstacles = [{ min = [10, 10], max = [60, 60] }]\n\
        [[group]]\npositions = [[1, 1]]",
    );
    let level = simulation.world().level().unwrap();
    for gap in [0.01, 0.1, 0.2] {
        let ends = [[60.0 + gap, 0.0, 30.0], [57.0, 0.0, 65.0]];
        for [from, to] in [ends, [ends[1], ends[0]]] {
            let length = level.path(from, to, &PathSettings::default()).unwrap().length;
            assert!((35.8..36.2).contains(&length), "{length} m at {gap} from the wall");
        }
    }
}
