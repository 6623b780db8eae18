//! Every area can be a polygon.

use teem::movement::Region;
use teem::studies::GroupBuilder;
use teem::{Overrides, Scenario, Simulation};

use crate::{places, run, run_to_arrival, start};

/// An L, whose bounds are mostly outside it.
const ELL: [[f32; 2]; 6] =
    [[10.0, 0.0], [20.0, 0.0], [20.0, 10.0], [17.0, 10.0], [17.0, 3.0], [10.0, 3.0]];
const LEVELS: [&str; 2] = [
    "",
    "[level]\noutline = { min = [-5, -5], max = [30, 20] }\nobstacles = [{ min = [8, 5], max = [9, 14] }]\n",
];

fn depths(simulation: &Simulation) -> Vec<f32> {
    let region = Region::polygon(&ELL).unwrap();
    places(simulation).into_iter().map(|place| region.depth(place)).collect()
}

#[test]
fn people_start_and_come_in_within_a_polygon_and_a_zone_counts_them() {
    for level in LEVELS {
        let mut simulation = start(&format!(
            "{level}[[group]]\ncount = 51\narea = {ELL:?}\n[[group]]\npositions = [[12, 8]]\n[[zone]]\npolygon = {ELL:?}"
        ));
        assert!(depths(&simulation)[..51].iter().all(|&depth| depth >= 0.25));
        let mut analysis = teem::Analysis::new(&simulation);
        simulation.step().unwrap();
        analysis.record(&mut simulation);
        assert!((analysis.zones[0].max - 1.0).abs() < 1e-3);

        let mut simulation =
            start(&format!("{level}[[group]]\ncount = 20\nrate = 30\narea = {ELL:?}"));
        run(&mut simulation, 25);
        assert!(
            depths(&simulation).len() == 20
                && depths(&simulation).iter().all(|&depth| depth > -0.05)
        );
    }
}

#[test]
fn a_goal_and_an_exit_are_reached_at_their_edges_and_not_at_their_bounds() {
    for level in LEVELS {
        let people =
            format!("{level}[[group]]\ncount = 12\narea = {{ min = [0, 8], max = [4, 12] }}");
        let mut simulation = start(&format!("{people}\ngoal = {ELL:?}"));
        // Afterwards they give way to those who come later, so it is where they arrive that counts.
        run_to_arrival(&mut simulation, 60.0, |simulation| {
            for event in simulation.world().events() {
                if let teem::Event::Arrived { character, .. } = *event {
                    let index = simulation.handles().iter().position(|&own| own == character);
                    assert!(depths(simulation)[index.unwrap()] > -0.05);
                }
            }
        });

        let in_state = format!(
            "behaviour = 'go'\n[[behaviour]]\nname = 'go'\n[[behaviour.state]]\nname = 'out'\nexit = {ELL:?}"
        );
        for aim in [
            format!("exits = [{ELL:?}]"),
            format!("waypoints = [[2, 14], [[5, 15], [7, 15], [6, 17]]]\nexits = [{ELL:?}]"),
            in_state,
        ] {
            let mut simulation = start(&format!("{people}\n{aim}"));
            let region = Region::polygon(&ELL).unwrap();
            let mut last = [f32::MIN; 12];
            run_to_arrival(&mut simulation, 60.0, |simulation| {
                for (depth, position) in last.iter_mut().zip(simulation.positions()) {
                    if let Some([x, _, z]) = position {
                        *depth = region.depth([x, z]);
                    }
                }
            });
            assert!(last.iter().all(|depth| depth.abs() < 0.15), "{aim}: {last:?}");
        }
    }
}

#[test]
fn a_thin_slanted_exit_is_not_stepped_over() {
    let mut simulation = start(
        "tick_rate = 5\n[[group]]\npositions = [[0, 5]]\nspeed = 6\nexits = [[[3, 0], [13, 10], [13.01, 10], [3.01, 0]]]",
    );
    run_to_arrival(&mut simulation, 2.0, |_| {});
}

#[test]
fn wanderers_keep_to_a_polygon_and_go_on_from_a_snapshot() {
    const TRIANGLE: [[f32; 2]; 3] = [[10.0, 0.0], [22.0, 0.0], [10.0, 12.0]];
    let region = Region::polygon(&TRIANGLE).unwrap();
    for level in LEVELS {
        let text = format!(
            "{level}[[group]]\ncount = 6\narea = {{ min = [0, 0], max = [4, 4] }}\nwander = {TRIANGLE:?}"
        );
        let mut simulation = start(&text);
        run(&mut simulation, 450);
        let mut resumed =
            Simulation::resume(&simulation.snapshot().unwrap(), None, &Overrides::default())
                .unwrap();
        let mut walked = 0.0;
        for _ in 0..600 {
            let before = places(&simulation)[0];
            run(&mut simulation, 1);
            walked += before.distance(places(&simulation)[0]);
            assert!(places(&simulation).iter().all(|&place| region.depth(place) > -0.8));
        }
        run(&mut resumed, 600);
        assert!(walked > 12.0 && resumed.state_hash() == simulation.state_hash(), "{walked}");
    }
}

#[test]
fn a_scenario_in_code_takes_polygons_and_one_that_crosses_itself_is_refused_at_its_line() {
    let region = Region::polygon(&ELL).unwrap();
    let scenario = Scenario::builder()
        .zone("ell", region.clone())
        .group(GroupBuilder::spread(9, region))
        .build("code")
        .unwrap();
    assert!(
        depths(&Simulation::new(&scenario, &Overrides::default()).unwrap())
            .iter()
            .all(|&depth| depth > 0.0)
    );
    let error =
        Scenario::parse("[[group]]\ncount = 1\narea = [[0, 0], [4, 4], [4, 0], [0, 4]]", "a.toml")
            .unwrap_err();
    assert!(error.place.starts_with("line 3") && error.cause.contains("crosses itself"), "{error}");
}
