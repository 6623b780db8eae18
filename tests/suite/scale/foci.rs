//! Away from every focus the simulation does less, and within one nothing shows of that.

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem::movement::Focus;
use teem::{Column, Event, Overrides, Scenario, SimdLevel, Simulation, World};

use super::{DT, read};
use crate::{run, start};

/// The radius of the focus, in metres.
const RADIUS: f32 = 25.0;

/// Enough that their rows are kept in order, and whole tiles are idle.
fn strollers(extra: &str) -> String {
    let area = "{ min = [-110, -110], max = [110, 110] }";
    format!(
        "seed = 5\n{extra}\n[[group]]\ncount = 20000\narea = {area}\nwander = {area}\n\
        speed = {{ mean = 1.34, deviation = 0.2 }}\nbehaviour = 'stroll'"
    )
}

fn focus() -> String {
    format!("[[focus]]\nat = [0, 0]\nradius = {RADIUS}")
}

fn column(world: &World, column: Column<[f32; 3]>) -> Vec<Vec3> {
    read(world, column).into_iter().map(Vec3::from).collect()
}

#[derive(Debug, Default)]
struct Walking {
    /// Sums over everyone and every step, and over those in the focus.
    speed: f64,
    speed_inside: f64,
    /// Pairs in the focus who overlap by over 5 cm.
    overlaps: usize,
    /// The share of those who walk outside it whose velocity changes in a step.
    turning: f64,
}

fn measure(text: &str) -> Walking {
    let mut simulation = start(text);
    let mut walking = Walking::default();
    let mut changed = 0;
    let mut outside = 0;
    let mut found = Vec::new();
    run(&mut simulation, 60);
    for tick in 0..180 {
        let from = column(simulation.world(), Column::POSITION);
        let old = column(simulation.world(), Column::VELOCITY);
        run(&mut simulation, 1);
        let world = simulation.world();
        let to = column(world, Column::POSITION);
        let velocities = column(world, Column::VELOCITY);
        for (index, &velocity) in velocities.iter().enumerate() {
            // Nobody waits for a turn to move, or jumps in one.
            assert!(
                (to[index] - from[index]).distance(velocity * DT) < 1e-4 && velocity.length() < 3.0
            );
            walking.speed += f64::from(velocity.length());
            if to[index].length() < RADIUS {
                walking.speed_inside += f64::from(velocity.length());
                if tick % 3 == 0 {
                    world.neighbours().within(to[index], 0.45, &mut found).unwrap();
                    walking.overlaps += found.len() - 1;
                }
            } else if to[index].length() > 2.0 * RADIUS && velocity.length() > 0.5 {
                outside += 1;
                changed += usize::from(velocity != old[index]);
            }
        }
    }
    Walking { turning: changed as f64 / outside as f64, ..walking }
}

#[test]
fn a_focus_costs_no_pace_and_adds_no_overlap_while_the_rest_decide_less_often() {
    let full = measure(&strollers(""));
    let focused = measure(&strollers(&focus()));
    let report = format!("{full:?}, {focused:?}");
    assert!((focused.speed / full.speed - 1.0).abs() < 0.05, "{report}");
    assert!((focused.speed_inside / full.speed_inside - 1.0).abs() < 0.05, "{report}");
    assert!(focused.overlaps <= full.overlaps, "{report}");
    assert!(full.turning > 0.8 && (0.2..0.3).contains(&focused.turning), "{report}");
}

#[test]
fn a_moving_focus_repeats_on_any_threads_and_lanes_and_from_a_snapshot() {
    let scenario = Scenario::parse(&strollers(&focus()), "test.toml").unwrap();
    let simulate = |(threads, simd): (usize, SimdLevel)| {
        let mut overrides = Overrides::default();
        overrides.threads = threads;
        overrides.simd = simd;
        Simulation::new(&scenario, &overrides).unwrap()
    };
    let mut twins =
        [(1, SimdLevel::Baseline), (3, SimdLevel::Baseline16), (2, SimdLevel::Auto)].map(simulate);
    for tick in 0..40 {
        if tick % 13 == 6 {
            let snapshot = twins[2].snapshot().unwrap();
            twins[2] =
                Simulation::resume(&snapshot, Some(&scenario), &Overrides::default()).unwrap();
            assert_eq!(twins[2].world().foci(), twins[0].world().foci());
        }
        for twin in &mut twins {
            if tick % 2 == 1 {
                twin.world_mut().set_foci(&[Focus::new([tick as f32, 0.0], 10.0)]).unwrap();
            }
            run(twin, 1);
        }
        assert!(
            twins.iter().all(|twin| twin.world().events() == twins[0].world().events()),
            "tick {tick}"
        );
    }
    assert!(twins.iter().all(|twin| twin.state_hash() == twins[0].state_hash()));
}

#[test]
fn far_from_the_focus_runners_cross_no_wall_and_miss_no_thin_exit() {
    let mut simulation = start(
        "[level]\noutline = [[0, 0], [40, 0], [40, 20], [0, 20]]\n\
        obstacles = [[[20, -1], [20.05, -1], [20.05, 17], [20, 17]]]\n\
        [[focus]]\nat = [500, 500]\nradius = 1\n\
        [[group]]\ncount = 200\narea = { min = [1, 1], max = [18, 19] }\nspeed = 6\n\
        goal = { min = [30, 0], max = [30.05, 20] }\non_arrival = 'leave'",
    );
    let places = |simulation: &Simulation| {
        Vec::from_iter(
            simulation.positions().map(|position| position.map(|point| Vec3::from(point).xz())),
        )
    };
    let mut left = 0;
    for _ in 0..30 * 60 {
        let before = places(&simulation);
        run(&mut simulation, 1);
        left += simulation
            .world()
            .events()
            .iter()
            .filter(|event| matches!(event, Event::Left { .. }))
            .count();
        for (from, to) in
            before.into_iter().zip(places(&simulation)).filter_map(|(from, to)| from.zip(to))
        {
            let is_beyond = |point: Vec2| point.x > 20.025;
            assert!(is_beyond(from) == is_beyond(to) || from.y.max(to.y) > 17.0, "{from} to {to}");
            assert!(to.x < 30.3, "{to}");
        }
    }
    assert_eq!(left, 200);
}

#[test]
fn those_who_glide_through_a_level_stay_on_it() {
    let level = "[level]\noutline = [[-111, -111], [111, -111], [111, 111], [-111, 111]]\n\
        obstacles = [[[50, -112], [50.05, -112], [50.05, 112], [50, 112]]]";
    let mut simulation = start(&format!(
        "{level}\n{}\n[[group]]\ncount = 17000\narea = {{ min = [-40, -110], max = [49, 110] }}\ndirection = [1, 0]\nspeed = 5",
        focus()
    ));
    run(&mut simulation, 60);
    let furthest = column(simulation.world(), Column::POSITION)
        .into_iter()
        .fold(0.0, |most, position| position.x.max(most));
    assert!((49.5..=50.0).contains(&furthest), "{furthest}");
}

#[test]
fn a_bad_focus_is_refused_and_changes_nothing() {
    let mut world = World::default();
    let good = Focus::new([1.0, 2.0], 3.0);
    world.set_foci(&[good]).unwrap();
    for bad in
        [vec![Focus::new([f32::NAN, 0.0], 1.0)], vec![Focus::new([0.0; 2], -1.0)], vec![good; 1025]]
    {
        assert!(world.set_foci(&bad).unwrap_err().to_string().contains("foc"));
        assert_eq!(world.foci(), [good]);
    }
    let error = Scenario::parse(&strollers("[[focus]]\nat = [0, 0]\nradius = -5"), "test.toml")
        .unwrap_err()
        .to_string();
    assert!(error.contains("test.toml: line 4") && error.contains("radius"), "{error}");
}

#[test]
fn nobody_is_passed_over_when_steps_differ_in_length() {
    for steps in [[DT, 0.0], [DT / 2.0, DT], [DT, 0.06]] {
        let mut simulation = start(
            "[[focus]]\nat = [900, 0]\nradius = 1\n\
            [[group]]\ncount = 2000\narea = { min = [0, 0], max = [20, 800] }\ndirection = [1, 0]",
        );
        let world = simulation.world_mut();
        steps.into_iter().cycle().take(24).for_each(|dt| world.step(dt).unwrap());
        assert!(
            column(world, Column::VELOCITY).iter().all(|velocity| velocity.x > 0.2),
            "{steps:?}"
        );
    }
}

#[test]
fn gliding_on_ground_that_is_barred_to_one_repeats_from_a_snapshot() {
    // Posts cut the ground into many triangles.
    let post = |index: i32| {
        let [x, z] = [index / 39 * 20 - 50, index % 39 * 10 - 190];
        format!("{{ min = [{x}, {z}], max = [{}, {}] }}", x + 1, z + 1)
    };
    let posts = Vec::from_iter((0..6 * 39).map(post)).join(", ");
    let mut simulation = start(&format!(
        "[level]\noutline = {{ min = [-100, -200], max = [100, 200] }}\nobstacles = [{posts}]\n\
        [[level.ground]]\narea = {{ min = [-100, -200], max = [0, 200] }}\nexcept = ['all']\n\
        [[focus]]\nat = [3000, 0]\nradius = 1\n\
        [[group]]\nname = 'all'\ncount = 17000\narea = {{ min = [-60, -199], max = [40, 199] }}\ndirection = [1, 0]\nspeed = 4"
    ));
    run(&mut simulation, 21);
    let mut resumed =
        Simulation::resume(&simulation.snapshot().unwrap(), None, &Overrides::default()).unwrap();
    run(&mut simulation, 9);
    run(&mut resumed, 9);
    assert_eq!(simulation.state_hash(), resumed.state_hash());
}
