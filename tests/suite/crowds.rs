//! How crowds get past each other.

use glam::Vec2;
use teem::{Command, Sample, Simulation, Spawn};
use teem_table::random::Random;

use crate::{measure, places, run, run_to_arrival, start, start_built_in};

fn closest_pair(simulation: &mut Simulation) -> f32 {
    let positions: Vec<_> = simulation.positions().flatten().collect();
    let mut near = Vec::new();
    let neighbours = simulation.world_mut().neighbours();
    let nearest = |position| {
        neighbours.nearest(position, 2, &mut near).unwrap();
        near[1].1
    };
    positions.into_iter().map(nearest).fold(f32::MAX, f32::min)
}

/// How an agent moved in the tick before.
#[derive(Clone, Default)]
struct Motion {
    velocity: Vec2,
    /// Of the velocity, during that tick.
    change: Vec2,
    yaw: f32,
}

#[test]
fn ten_thousand_keep_apart_and_keep_pace_without_vibrating_or_spinning() {
    // Ten thousand agents, for ten seconds.
    const AGENT_SECONDS: f32 = 1e5;
    for (mixed, least_speed) in [(true, 1.24), (false, 1.19)] {
        let mut random = Random(7);
        let mut groups = [Vec::new(), Vec::new()];
        for index in 0..10_000 {
            let position =
                [index % 100, index / 100].map(|part| part as f32 + random.between(-0.2, 0.2));
            let goes_back = if mixed { random.unit() < 0.5 } else { index % 100 >= 50 };
            groups[usize::from(goes_back)].push(position);
        }
        let group = |positions, way| {
            format!("[[group]]\npositions = {positions:?}\ndirection = [{way}, 0]\nspeed = 1.4\n")
        };
        let mut simulation = start(&(group(&groups[0], 1) + &group(&groups[1], -1)));
        let first = places(&simulation);
        let mut before = vec![Motion::default(); 10_000];
        let mut shakes = 0;
        let mut turned = 0.0_f32;
        for tick in 0..300 {
            run(&mut simulation, 1);
            for (status, before) in simulation.world().statuses().zip(&mut before) {
                let velocity = Vec2::new(status.velocity[0], status.velocity[2]);
                let change = velocity - before.velocity;
                // A change of over 0.1 m/s, undone by another in the very next tick.
                shakes += usize::from(
                    change.dot(before.change) < 0.0
                        && change.length().min(before.change.length()) > 0.1,
                );
                if tick > 0 {
                    turned += teem_simd::maths::wrap_angle(status.yaw - before.yaw).abs();
                }
                *before = Motion { velocity, change, yaw: status.yaw };
            }
        }
        let gains =
            places(&simulation).into_iter().zip(first).enumerate().map(|(id, (last, first))| {
                (last.x - first.x) * if id < groups[0].len() { 1.0 } else { -1.0 }
            });
        let speed = gains.sum::<f32>() / AGENT_SECONDS;
        let closest = closest_pair(&mut simulation);
        eprintln!(
            "mixed: {mixed}, {speed} m/s, closest {closest} m, {shakes} shakes, {} rad/s",
            turned / AGENT_SECONDS
        );
        assert!(speed >= least_speed && closest >= 0.45);
        assert!(shakes < 10_000 && turned / AGENT_SECONDS < 0.3);
    }
}

#[test]
fn agents_on_one_point_part_repeatably_and_at_a_bounded_speed() {
    for count in [2, 100] {
        let [first, second] = [0; 2].map(|_| {
            let mut simulation =
                start(&format!("[[group]]\npositions = {:?}", vec![[3, 3]; count]));
            for _ in 0..600 {
                run(&mut simulation, 1);
                assert!(
                    simulation
                        .world()
                        .statuses()
                        .all(|status| glam::Vec3::from(status.velocity).length() <= 1.01)
                );
            }
            assert!(closest_pair(&mut simulation) > 0.48);
            simulation.state_hash()
        });
        assert_eq!(first, second);
    }
}

#[test]
fn an_agent_that_touches_the_end_of_a_wall_steps_clear_of_it() {
    let mut simulation = start(
        "[level]\noutline = [[0, 0], [9, 0], [9, 9], [0, 9]]\nobstacles = [[[4, 0], [4.1, 0], [4.1, 5], [4, 5]]]\n[[group]]\npositions = [[4, 5]]",
    );
    run(&mut simulation, 90);
    let position = simulation.positions().next().flatten().unwrap();
    assert!(
        (0.24..0.5)
            .contains(&simulation.world().level().unwrap().clearance(position, 1.0).unwrap()),
        "{position:?}"
    );
}

#[test]
fn two_who_are_exactly_opposed_and_a_ring_all_change_places() {
    for movement in ["game", "pedestrian"] {
        for (count, ring) in [(2, 5), (12, 3), (60, 10)] {
            let mut simulation = start(&format!(
                "movement = '{movement}'\n[[group]]\ncount = {count}\nring = {ring}\nopposite = true"
            ));
            let first = places(&simulation);
            run_to_arrival(&mut simulation, 90.0, |_| {});
            assert!(
                places(&simulation)
                    .into_iter()
                    .zip(first)
                    .all(|(last, first)| (last + first).length() < 1.5)
            );
        }
    }
}

fn door(width: f32, seed: u64, keys: &str, group: &str) -> Simulation {
    let low = 2.5 - width / 2.0;
    let high = 2.5 + width / 2.0;
    start(&format!(
        "seed = {seed}\n{keys}\n[level]\noutline = [[0, 0], [14, 0], [14, 5], [0, 5]]\n\
        obstacles = [[[10, 0], [10.2, 0], [10.2, {low}], [10, {low}]], [[10, {high}], [10.2, {high}], [10.2, 5], [10, 5]]]\n\
        [[line]]\nfrom = [10.1, {low}]\nto = [10.1, {high}]\n\
        [[group]]\n{group}\ngoal = {{ min = [13, 0], max = [14, 5] }}\non_arrival = 'leave'"
    ))
}

const HUNDRED: &str = "count = 100\narea = { min = [0, 0], max = [10, 5] }";

#[test]
fn a_room_always_empties_and_a_door_passes_a_plausible_flow() {
    for (seed, width) in (0..15).zip([0.8, 0.9, 1.0, 1.1, 1.2].into_iter().cycle()) {
        for keys in ["movement = 'game'", "movement = 'pedestrian'", "movement = 'brisk'"] {
            run_to_arrival(
                &mut door(width, seed, keys, "positions = [[8, 1], [8, 4]]"),
                20.0,
                |_| {},
            );
            assert!(
                run_to_arrival(&mut door(width, seed, keys, HUNDRED), 400.0, |_| {})
                    .evacuation_time
                    .is_some()
            );
        }
        let flow = &run_to_arrival(
            &mut door(width, seed, "", &format!("{HUNDRED}\nradius = 0.2")),
            200.0,
            |_| {},
        )
        .lines[0];
        assert!(
            flow.crossings == 100 && (1.1..5.5).contains(&flow.specific_flow.unwrap()),
            "{flow:?}"
        );
    }
}

/// The shortest ways all touch the inside of a turn, and a crowd that kept to them would pass in single file.
#[test]
fn flow_rises_with_width_where_the_way_turns() {
    let door_then_turn = |width: f32| {
        let low = 4.0 - width / 2.0;
        let high = 4.0 + width / 2.0;
        format!(
            "outline = [[0, 0], [10, 0], [10, {low}], [10.2, {low}], [10.2, 0], [15, 0], [15, 16], [10.2, 16], \
            [10.2, {high}], [10, {high}], [10, 8], [0, 8]]\n[[line]]\nfrom = [10.1, {low}]\nto = [10.1, {high}]\n\
            [[group]]\narea = {{ min = [0, 0], max = [10, 8] }}\ngoal = {{ min = [10.2, 15], max = [15, 16] }}"
        )
    };
    let bend = |width: f32| {
        format!(
            "outline = [[-40, 0], [0, 0], [0, -9], [{width}, -9], [{width}, {width}], [-40, {width}]]\n\
            [[line]]\nfrom = [0, -1]\nto = [{width}, -1]\n[[group]]\n\
            area = {{ min = [{}, 0], max = [-2, {width}] }}\ngoal = {{ min = [0, -9], max = [{width}, -8] }}",
            -2.0 - 50.0 / width
        )
    };
    for movement in ["game", "pedestrian"] {
        for level in [door_then_turn, bend] {
            let [narrow, wide] = [1.5, 3.0].map(|width| {
                // One run's flow is off by a tenth or more, and by other amounts after any change.
                let flow = |seed: u32| {
                    let mut simulation = start(&format!(
                        "seed = {seed}\nmovement = '{movement}'\n[level]\n{}\ncount = 100\nradius = 0.2\non_arrival = 'leave'",
                        level(width)
                    ));
                    run_to_arrival(&mut simulation, 200.0, |_| {}).lines[0].flow.unwrap()
                };
                (0..10).map(flow).sum::<f32>() / 10.0
            });
            assert!(wide > 1.3 * narrow && wide > 2.0, "{movement}: {narrow}, then {wide}");
        }
    }
}

#[test]
fn dense_streams_pass_in_a_corridor_and_wedge_nobody_in_its_end() {
    for (seed, keep_right) in [(0, 0.4), (1, 0.4), (2, -0.4)] {
        let stream = |from: i32, to: i32| {
            format!(
                "[[group]]\ncount = 40\narea = {{ min = [{from}, 0], max = [{}, 2] }}\n\
                goal = {{ min = [{to}, 0], max = [{}, 2] }}\non_arrival = 'leave'\n",
                from + 15,
                to + 1
            )
        };
        let mut simulation = start(&format!(
            "seed = {seed}\nmovement = {{ preset = 'game', keep_right = {keep_right} }}\n\
            [level]\noutline = {{ min = [0, 0], max = [42, 2] }}\n{}{}",
            stream(2, 41),
            stream(25, 0)
        ));
        run_to_arrival(&mut simulation, 300.0, |_| {});
        assert!(simulation.world().is_empty());
    }
}

#[test]
fn no_step_crosses_a_thin_wall_under_pressure_even_at_a_long_time_step() {
    for tick_rate in [30, 2, 1] {
        let mut simulation = start(&format!(
            "tick_rate = {tick_rate}\n[level]\noutline = [[0, 0], [40, 0], [40, 10], [0, 10]]\nobstacles = [[[25, 0], [25.1, 0], [25.1, 10], [25, 10]]]\n\
            [[group]]\ncount = 500\narea = {{ min = [0, 0], max = [25, 10] }}\ndirection = [1, 0]\nspeed = 4"
        ));
        for _ in 0..30 * tick_rate {
            run(&mut simulation, 1);
            assert!(
                places(&simulation)
                    .iter()
                    .all(|place| place.x < 24.85 && (0.15..9.85).contains(&place.y))
            );
        }
        assert!(
            places(&simulation).iter().any(|place| place.x > 24.7)
                && closest_pair(&mut simulation) > 0.42
        );
    }
}

#[test]
fn two_hundred_with_one_goal_come_to_rest_and_stay_idle() {
    for (size, level) in [
        (0.0, ""),
        (2.0, "[level]\noutline = [[-30, -20], [20, -20], [20, 20], [-30, 20]]"),
        (12.0, ""),
    ] {
        let mut simulation = start(&format!(
            "{level}\n[[group]]\ncount = 200\narea = {{ min = [-25, -10], max = [-10, 10] }}\ngoal = {{ min = [0, 0], max = [{size}, {size}] }}"
        ));
        run_to_arrival(&mut simulation, 120.0, |_| {});
        run(&mut simulation, 150);
        let settled = places(&simulation);
        run(&mut simulation, 150);
        assert!(
            places(&simulation)
                .iter()
                .zip(&settled)
                .all(|(now, before)| now.distance(*before) < 0.01)
        );
        assert!(simulation.world().statuses().all(|status| status.action == Some("idle")));
        assert!(settled.iter().all(|place| place.distance(Vec2::splat(size / 2.0)) < 12.0));
    }
}

#[test]
fn a_scene_ten_kilometres_out_moves_as_it_does_at_the_origin() {
    let [near, far] = [0.0_f32, 10_000.0].map(|out| {
        let at = |points: &[[f32; 2]]| {
            format!(
                "{:?}",
                points.iter().map(|point| point.map(|part| part + out)).collect::<Vec<_>>()
            )
        };
        let group = |start: f32, goal: f32| {
            format!(
                "[[group]]\npositions = {}\ngoal = {{ min = [{}, {out}], max = [{}, {}] }}\n",
                at(&[[start, 3.25 + start / 32.0]]),
                out + goal,
                out + goal + 1.0,
                out + 8.0
            )
        };
        let level = format!(
            "[level]\noutline = {}\nobstacles = [{}]\n",
            at(&[[0.0, 0.0], [20.0, 0.0], [20.0, 8.0], [0.0, 8.0]]),
            at(&[[5.0, 0.0], [6.0, 0.0], [6.0, 4.0], [5.0, 4.0]])
        );
        let mut simulation = start(&(level + &group(1.0, 18.0) + &group(19.0, 1.0)));
        let mut frames = Vec::new();
        run_to_arrival(&mut simulation, 30.0, |simulation| {
            frames.extend(places(simulation).into_iter().map(|place| place - out))
        });
        frames
    });
    assert!(
        near.len().abs_diff(far.len()) <= 6
            && near.iter().zip(&far).all(|(near, far)| near.distance(*far) < 0.1)
    );
}

#[test]
fn one_who_does_none_of_the_avoiding_sets_off_straight_towards_another() {
    let mut simulation = start(
        "[[group]]\npositions = [[0, 0]]\ndirection = [1, 0]\npriority = 100\n\
        [[group]]\npositions = [[1.5, 0.05]]\npriority = 0.01",
    );
    run(&mut simulation, 150);
    // Alone, it would get 6.5 m, and keep to its line.
    let place = places(&simulation)[0];
    assert!(place.x > 5.5 && place.y.abs() < 1.0, "{place}");
}

#[test]
fn a_higher_priority_swerves_less_and_large_bodies_are_kept_clear_of() {
    let mut simulation = start(
        "[[group]]\npositions = [[-6, 0]]\ndirection = [1, 0]\npriority = 20\n[[group]]\npositions = [[6, 0.05]]\ndirection = [-1, 0]",
    );
    run(&mut simulation, 270);
    let [important, other] = places(&simulation)[..] else { panic!("two agents") };
    assert!(
        important.x > 4.0 && other.x < -4.0 && important.y.abs() * 3.0 < other.y.abs(),
        "{important} {other}"
    );

    let mut simulation = start(
        "[[group]]\npositions = [[-12, 0]]\ndirection = [1, 0]\nradius = 3\n[[group]]\ncount = 300\narea = { min = [-5, -8], max = [10, 8] }\ndirection = [-1, 0]",
    );
    for _ in 0..600 {
        run(&mut simulation, 1);
        let places = places(&simulation);
        assert!(places[1..].iter().all(|small| small.distance(places[0]) > 0.9 * 3.25));
    }
}

#[test]
fn a_character_driven_from_outside_is_avoided_and_does_not_budge() {
    let mut simulation = start("[[group]]\ncount = 60\narea = { min = [0, -4], max = [8, 4] }");
    let kind = simulation.world().statuses().next().unwrap().kind;
    let player =
        simulation.world_mut().spawn(kind, [Spawn::at([-3.0, 0.0, 0.0]).fed()]).unwrap()[0];
    for _ in 0..450 {
        let time = simulation.world().time();
        simulation
            .world_mut()
            .apply(player, Command::Sample(Sample::new(time, [time as f32 - 3.0, 0.0, 0.0], 0.0)))
            .unwrap();
        run(&mut simulation, 1);
        let [x, _, z] = simulation.world().status(player).unwrap().position;
        assert!(
            z == 0.0
                && places(&simulation).iter().all(|place| place.distance(Vec2::new(x, z)) > 0.45)
        );
    }
}

#[test]
fn queries_find_what_looking_at_everyone_finds() {
    let mut simulation = start_built_in("plaza", 1003);
    let mut random = Random(1);
    let mut found = Vec::new();
    for round in 0..200 {
        run(&mut simulation, round % 2);
        let centre = glam::Vec3::new(
            random.between(-60.0, 60.0),
            random.unit(),
            random.between(-60.0, 60.0),
        );
        let radius = random.between(0.0, 30.0);
        let mut all: Vec<_> = simulation
            .world()
            .statuses()
            .map(|status| (status.handle, centre.distance(status.position.into())))
            .collect();
        all.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        simulation.world_mut().neighbours().within(centre, radius, &mut found).unwrap();
        assert_eq!(found, all[..all.partition_point(|entry| entry.1 <= radius)]);
        simulation.world_mut().neighbours().nearest(centre, round, &mut found).unwrap();
        assert_eq!(found, all[..round]);
    }
}

/// A yard with many blocks, at all angles and with gaps of every width, and a crowd that is to cross it.
fn cluttered(seed: u32) -> Simulation {
    let mut random = Random(seed);
    let block = |_| {
        let middle = Vec2::new(random.between(6.0, 24.0), random.between(0.0, 20.0));
        let turn = Vec2::from_angle(random.between(0.0, 3.0) * random.below(2) as f32);
        let size = Vec2::new(random.between(0.05, 0.75), random.between(0.25, 1.5));
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
            .map(|corner| (middle + turn.rotate(size * Vec2::from(corner))).to_array())
    };
    let blocks: Vec<_> = (0..45).map(block).collect();
    start(&format!(
        "[level]\noutline = [[-3, 0], [34, 0], [34, 20], [-3, 20]]\nobstacles = {blocks:?}\n\
        [[group]]\ncount = 60\narea = {{ min = [-3, 0], max = [1, 20] }}\ngoal = {{ min = [32, 0], max = [34, 20] }}\non_arrival = 'leave'"
    ))
}

#[test]
fn nobody_is_left_wedged_in_a_cluttered_yard() {
    for seed in 0..40 {
        assert_eq!(
            run_to_arrival(&mut cluttered(seed), 240.0, |_| {}).unreachable,
            0,
            "seed {seed}"
        );
    }
}

#[test]
fn a_gap_a_little_under_the_body_is_no_way_and_one_that_just_fits_is() {
    let mut simulation = door(0.48, 0, "", "positions = [[8, 2.5], [9.7, 2.5]]");
    assert_eq!(measure(&mut simulation, 30).unreachable, 2);
    run_to_arrival(&mut door(0.5, 0, "", "positions = [[8, 2.5], [5, 1]]"), 30.0, |_| {});
}

#[test]
fn those_who_stop_in_a_room_leave_its_door_free() {
    for movement in ["game", "pedestrian"] {
        let mut simulation = start(&format!(
            "movement = '{movement}'\n[level]\noutline = [[0, 0], [16, 0], [16, 10], [0, 10]]\n\
            obstacles = [[[10, 0], [10.2, 0], [10.2, 4.5], [10, 4.5]], [[10, 5.5], [10.2, 5.5], [10.2, 10], [10, 10]]]\n\
            [[group]]\ncount = 60\narea = {{ min = [0, 0], max = [8, 10] }}\ngoal = {{ min = [10.5, 0], max = [16, 10] }}"
        ));
        run_to_arrival(&mut simulation, 200.0, |_| {});
        assert!(
            places(&simulation).iter().all(|place| place.x > 10.2),
            "{movement}: {:?}",
            places(&simulation)
        );
    }
}

#[test]
fn followers_let_their_leader_turn_back_and_a_tiny_exit_does_not_lock() {
    let crowd = "[[group]]\ncount = 40\narea = { min = [0, 0], max = [8, 20] }";
    let mut simulation = start(&format!(
        "[[group]]\npositions = [[5, 10]]\nwaypoints = [[25, 10]]\ngoal = {{ min = [1, 1], max = [2, 2] }}\n{crowd}\nfollow = {{ id = 1 }}"
    ));
    let is_back = |_| {
        run(&mut simulation, 1);
        places(&simulation)[0].distance(Vec2::splat(1.5)) < 0.75
    };
    assert!((0..2700).any(is_back), "{}", places(&simulation)[0]);
    run_to_arrival(
        &mut start(&format!(
            "{crowd}\ngoal = {{ min = [15, 10], max = [15.2, 10.2] }}\non_arrival = 'leave'"
        )),
        40.0,
        |_| {},
    );
}

#[test]
fn a_barrier_that_closes_puts_nobody_through_a_wall() {
    let mut simulation = door(
        1.0,
        0,
        "[[barrier]]\npolygon = [[8, 0], [10, 0], [10, 1.5], [8, 1.5]]\nclosed = false\ntoggle_at = [0.1]",
        "positions = [[9.7, 0.3]]\ndelay = 9",
    );
    run(&mut simulation, 10);
    assert!(
        places(&simulation)[0].x < 10.0 && places(&simulation)[0].y > 1.4,
        "{:?}",
        places(&simulation)
    );
}
