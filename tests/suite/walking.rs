//! People on foot, beside real ones.

use glam::Vec2;
use teem::studies::{
    ValidationCase, validate_experiments, validate_invariances, validate_movement,
};
use teem::{Movement, Overrides, Scenario, Simulation};

use crate::{places, run, run_to_arrival, start};

fn share_passed<'a>(cases: impl IntoIterator<Item = &'a ValidationCase>) -> f32 {
    let verdicts = Vec::from_iter(cases.into_iter().map(|case| case.pass));
    verdicts.iter().filter(|&&pass| pass).count() as f32 / verdicts.len() as f32
}

#[test]
fn the_pedestrian_preset_passes_every_case_of_the_guidelines() {
    let cases = validate_movement(&Movement::pedestrian(), 0).unwrap();
    assert!(cases.len() == 20 && cases.iter().all(|case| case.pass), "{cases:#?}");
}

#[test]
fn most_figures_of_real_crowds_hold_also_among_those_not_fitted_to_and_no_run_locks() {
    let cases = validate_experiments(&Movement::pedestrian(), &Movement::brisk(), 0..3).unwrap();
    assert!(cases.len() == 48 && cases.iter().all(|case| case.measured.is_finite()), "{cases:#?}");
    assert!(share_passed(&cases) >= 0.85, "{cases:#?}");
    assert!(share_passed(cases.iter().filter(|case| !case.fitted)) >= 0.75, "{cases:#?}");
}

#[test]
fn a_flow_does_not_depend_on_how_the_building_lies_or_is_given() {
    let cases = validate_invariances(&Movement::pedestrian(), 0..3).unwrap();
    assert!(cases.len() == 11 && cases.iter().all(|case| case.pass), "{cases:#?}");
}

#[test]
fn the_two_presets_for_people_on_foot_differ_in_three_settings() {
    let brisk = Movement::brisk();
    let mut changed = Movement::pedestrian();
    changed.response = brisk.response;
    changed.time_gap = brisk.time_gap;
    changed.eagerness = brisk.eagerness;
    assert_eq!(changed, brisk);
    assert_eq!(
        start("movement = 'brisk'\n[[group]]\npositions = [[0, 0]]").world().movement(),
        brisk
    );
}

/// Two crowds that walk towards each other along a corridor.
fn opposed(movement: &str, seed: u64, width: f32) -> Simulation {
    let stream = |from: f32, to: f32| {
        format!(
            "[[group]]\ncount = {}\nspeed = {{ mean = 1.34, deviation = 0.2 }}\narea = {{ min = [{from}, 0], max = [{}, {width}] }}\n\
            exits = [{{ min = [{to}, 0], max = [{}, {width}] }}]\n",
            (15.0 * width) as usize,
            from + 12.0,
            to + 1.0
        )
    };
    start(&format!(
        "seed = {seed}\nmovement = {{ preset = {movement} }}\n[level]\noutline = {{ min = [0, 0], max = [30, {width}] }}\n{}{}",
        stream(2.0, 29.0),
        stream(16.0, 0.0)
    ))
}

#[test]
fn no_corridor_in_which_two_can_pass_locks() {
    for (movement, widths) in [
        ("'game'", [1.02, 1.2, 1.4]),
        ("'game', keep_right = 0", [1.05, 1.1, 2.0]),
        ("'pedestrian'", [0.82, 1.0, 1.4]),
        ("'brisk'", [0.82, 1.0, 1.4]),
    ] {
        for (width, seed) in widths.into_iter().cycle().zip(0..9) {
            run_to_arrival(&mut opposed(movement, seed, width), 300.0, |_| {});
        }
    }
}

#[test]
fn bodies_narrow_in_a_press_by_no_more_than_they_are_allowed() {
    for (narrowing, range) in [(0.0, 0.36..0.4), (0.27, 0.26..0.35)] {
        let mut simulation = start(&format!(
            "movement = {{ preset = 'brisk', narrowing = {narrowing} }}\n[level]\noutline = {{ min = [0, 0], max = [12, 6] }}\n\
            obstacles = [{{ min = [6, 0], max = [7, 2.7] }}, {{ min = [6, 3.3], max = [7, 6] }}]\n\
            [[group]]\ncount = 80\narea = {{ min = [0, 0], max = [6, 6] }}\nexits = [{{ min = [11, 0], max = [12, 6] }}]"
        ));
        run(&mut simulation, 450);
        let places = places(&simulation);
        let nearest = |(index, place): (usize, &Vec2)| {
            places[..index].iter().map(|other| other.distance(*place)).fold(f32::MAX, f32::min)
        };
        let closest = places.iter().enumerate().map(nearest).fold(f32::MAX, f32::min);
        assert!(range.contains(&closest), "{narrowing}: {closest}");
    }
}

/// Two floors, with stairs of 7.2 m and a ramp of 12.4 m between the same places.
const TWO_WAYS_UP: &str = "[[level.floor]]\noutline = { min = [-4, 0], max = [0, 4] }\n\
    [[level.floor]]\nheight = 3\noutline = [[6, 0], [16, 0], [16, 4], [12, 4], [12, 1.8], [6, 1.8]]\n\
    [[level.stairs]]\nfrom = [0, 0, 1]\nto = [6, 3, 1]\nwidth = 1.5\n\
    [[level.ramp]]\nfrom = [0, 0, 3]\nto = [12, 3, 3]\nwidth = 1.5\n\
    [[group]]\npositions = [[-3, 0, 1]]\nexits = [{ min = [15, 3, 0], max = [16, 3, 2] }]";

#[test]
fn those_whom_stairs_slow_take_a_ramp_that_is_a_little_longer() {
    for (movement, takes_stairs) in [("'game'", true), ("'pedestrian'", false), ("'brisk'", false)]
    {
        let mut has_taken_stairs = false;
        run_to_arrival(
            &mut start(&format!("movement = {movement}\n{TWO_WAYS_UP}")),
            40.0,
            |simulation| {
                has_taken_stairs |= places(simulation)
                    .iter()
                    .any(|place| place.distance(Vec2::new(3.0, 1.0)) < 0.8);
            },
        );
        assert_eq!(has_taken_stairs, takes_stairs, "{movement}");
    }
}

/// Someone who steps aside, out of sight of the corridor, must not be sent back again and again.
#[test]
fn nobody_dithers_in_the_open_before_a_jammed_corridor() {
    let stream = |from: f32, to: f32| {
        format!(
            "[[group]]\ncount = 100\narea = {{ min = [{from}, 0], max = [{}, 10] }}\nexits = [{{ min = [{to}, 0], max = [{}, 10] }}]\n",
            from + 5.0,
            to + 1.0
        )
    };
    let outline = "[[0, 0], [10, 0], [10, 4], [20, 4], [20, 0], [30, 0], [30, 10], [20, 10], [20, 6], [10, 6], [10, 10], [0, 10]]";
    for seed in 0..4 {
        let mut simulation = start(&format!(
            "seed = {seed}\nmovement = 'pedestrian'\n[level]\noutline = {outline}\n{}{}",
            stream(0.0, 29.0),
            stream(25.0, 0.0)
        ));
        run(&mut simulation, 30 * 40);
        let mut first_room = simulation.positions().take(100).flatten();
        assert!(first_room.all(|[x, ..]| x > 6.5), "{:?}", places(&simulation));
    }
}

#[test]
fn settings_out_of_range_are_refused_by_name() {
    for setting in ["eagerness = -1", "narrowing = 0.6", "stairs_up = 0", "stairs_down = 1.5"] {
        let scenario = Scenario::parse(
            &format!("movement = {{ {setting} }}\n[[group]]\npositions = [[0, 0]]"),
            "a.toml",
        );
        let message =
            Simulation::new(&scenario.unwrap(), &Overrides::default()).err().unwrap().to_string();
        assert!(
            message.contains("line 1") && message.contains(setting.split(' ').next().unwrap()),
            "{message}"
        );
    }
}

#[test]
fn a_snapshot_of_format_1_under_pedestrian_goes_on_under_today_s_preset() {
    let fixture = |name: &str| format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    let scenario = Scenario::load(fixture("on-foot.toml")).unwrap();
    let snapshot = std::fs::read(fixture("version-1-on-foot.snapshot")).unwrap();
    let mut simulation =
        Simulation::resume(&snapshot, Some(&scenario), &Overrides::default()).unwrap();
    assert_eq!(
        (simulation.world().movement(), simulation.world().len()),
        (Movement::pedestrian(), 12)
    );

    // If a user sets the numbers of the old preset, a new snapshot keeps them.
    let mut own = Movement::game();
    own.radius = 0.2;
    own.horizon = 1.0;
    own.range = 2.5;
    own.response = 0.6;
    own.time_gap = 0.5;
    let world = simulation.world_mut();
    world.set_movement(own).unwrap();
    world.restore(&world.snapshot()).unwrap();
    assert_eq!(world.movement(), own);
}

#[test]
fn a_slower_walker_on_the_very_same_line_is_overtaken() {
    let mut simulation = start(
        "movement = 'pedestrian'\n[[group]]\npositions = [[0, 0]]\ndirection = [1, 0]\n\
        [[group]]\npositions = [[1.5, 0]]\ndirection = [1, 0]\nspeed = 0.8",
    );
    run(&mut simulation, 600);
    let [quick, slow] = places(&simulation)[..] else { panic!() };
    assert!(quick.x > slow.x + 5.0, "{quick} and {slow}");
}

#[test]
fn one_with_a_wall_on_its_own_side_overtakes_on_the_other() {
    for (keep_right, line) in [(0.4, 3.75), (0.4, 3.5), (-0.4, 0.25)] {
        for speed in [0.6, 1.0, 1.2] {
            let mut simulation = start(&format!(
                "movement.keep_right = {keep_right}\nlevel.outline = {{ min = [0, 0], max = [200, 4] }}\n\
                [[group]]\npositions = [[1, {line}]]\ndirection = [1, 0]\n\
                [[group]]\npositions = [[2.5, {line}]]\ndirection = [1, 0]\nspeed = {speed}"
            ));
            run(&mut simulation, 30 * 90);
            let [quick, slow] = places(&simulation)[..] else { panic!() };
            assert!(quick.x > slow.x + 2.0, "at {speed} m/s: {quick} and {slow}");
        }
    }
}

#[test]
fn one_who_has_left_slows_nobody_behind_the_wall_that_it_walks_on_through() {
    // The exit is at a wall of the first room, and someone walks away from that wall in the second.
    let place_after = |leaver: &str| {
        let mut simulation = start(&format!(
            "movement = 'pedestrian'\nlevel.outline = {{ min = [0, 0], max = [20, 6] }}\n\
            level.obstacles = [{{ min = [5, -1], max = [5.1, 7] }}]\n\
            [[group]]\npositions = [[5.4, 3]]\ndirection = [1, 0]\ndelay = 2\n{leaver}"
        ));
        run(&mut simulation, 150);
        places(&simulation)[0]
    };
    let leaver = "[[group]]\npositions = [[3.5, 3]]\nexits = [{ min = [4.5, 2], max = [5, 4] }]";
    assert_eq!(place_after(leaver), place_after(""));
}
