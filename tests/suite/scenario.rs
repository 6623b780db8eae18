//! Scenario files.

use glam::Vec3;
use teem::{Overrides, Scenario, Simulation};

use crate::{assert_close, data, open, run, start};

const CROWD: &str = "[[group]]\ncount = 10\narea = { min = [0, 0], max = [9, 9] }\n";

pub fn refusal(text: &str) -> String {
    let started = Scenario::parse(text, "bad.toml")
        .map_err(Into::into)
        .and_then(|scenario| Simulation::new(&scenario, &Overrides::default()));
    started.unwrap_err().to_string()
}

#[test]
fn mistakes_are_reported_with_their_line() {
    let cases = [
        ("sped = 2", "line 4: unknown key `sped`; the nearest known one is `speed`"),
        ("on_arrival = 'leaf'", "line 4: unknown value `leaf`; the nearest known one is `leave`"),
        ("speed = nan", "line 4: group 1: speed is NaN"),
        ("speed = 'fast'", "line 4: invalid type"),
        ("radius = -1", "line 4: group 1: radius is -1"),
        ("radius = 2", "line 2: group 1: 10 people of radius 2 m do not fit"),
        ("direction = [0, 0]", "line 4: group 1: direction points nowhere"),
        ("direction = [1]", "line 4: a point is [x, z] or [x, y, z]"),
        ("goal = { min = [0, 0], max = [1, 3e4] }", "line 4: a coordinate is 30000"),
        ("\ngoal = { min = [2, 0], max = [1, 1] }", "line 5: group 1: goal has its min"),
        ("positions = [[0, 0]]", "line 4: group 1: positions cannot go with count"),
        ("character = 'absent.glb'", "line 4: group 1: absent.glb: "),
        (
            "clips = { walk = 'stroll' }",
            "line 4: group 1: the built-in person: there is no clip \"stroll\"",
        ),
        ("scale = 0", "line 4: group 1: the built-in person: scale is 0"),
        ("[[group]", "line 4: "),
    ];
    for (line, expected) in cases {
        let message = refusal(&format!("{CROWD}{line}"));
        assert!(message.starts_with(&format!("bad.toml: {expected}")), "{message}");
    }
}

#[test]
fn groups_are_spread_without_overlap_however_tight() {
    for count in [60, 170, 300] {
        let group = CROWD.replace("10", &(count / 2).to_string());
        let simulation = start(&format!("{group}{group}[[group]]\npositions = [[4, 4]]"));
        let places: Vec<Vec3> =
            simulation.world().statuses().map(|status| status.position.into()).collect();
        assert_eq!(places.len(), count + 1);
        for (index, place) in places.iter().enumerate() {
            assert!(place.x.min(place.z) >= 0.25 && place.x.max(place.z) <= 8.751);
            assert!(places[..index].iter().all(|other| other.distance(*place) >= 0.4999));
        }
    }
}

#[test]
fn the_number_of_agents_is_met_exactly() {
    let scenario = Scenario::parse(
        &format!("{CROWD}{CROWD}{CROWD}[[group]]\npositions = [[20, 0], [22, 0]]"),
        "",
    )
    .unwrap();
    for scenario in [scenario, Scenario::built_in("plaza").unwrap()] {
        for agents in [0, 1, 7, 32, 100] {
            let mut overrides = Overrides::default();
            overrides.agents = Some(agents);
            assert_eq!(Simulation::new(&scenario, &overrides).unwrap().world().len(), agents);
        }
    }
}

#[test]
fn a_fed_character_follows_the_same_path_a_little_late() {
    let walker = "[[group]]\npositions = [[0, 0]]\ndirection = [3, 4]\nspeed = 1\n";
    let mut direct = start(walker);
    let mut fed = start(&format!("{walker}feed = {{ jitter = 0.04 }}"));
    run(&mut direct, 300);
    run(&mut fed, 300);
    let [direct, fed] =
        [&direct, &fed].map(|simulation| simulation.world().statuses().next().unwrap());
    let behind = Vec3::new(0.6, 0.0, 0.8) * fed.latency.unwrap();
    assert_close(fed.position, Vec3::from(direct.position) - behind, 1e-3);
    assert_eq!(fed.action, Some("walk"));
}

#[test]
fn the_demo_walks_runs_pauses_and_waves_and_some_of_it_is_fed() {
    let mut overrides = Overrides::default();
    overrides.agents = Some(500);
    let mut simulation =
        Simulation::new(&Scenario::built_in("plaza").unwrap(), &overrides).unwrap();
    run(&mut simulation, 600);
    for (action, fed) in [
        ("walk", false),
        ("run", false),
        ("idle", false),
        ("wave", false),
        ("walk", true),
        ("idle", true),
    ] {
        let doing = |status: &teem::Status| {
            status.action == Some(action) && status.latency.is_some() == fed
        };
        assert!(simulation.world().statuses().filter(doing).count() >= 5, "{action}, fed: {fed}");
    }
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn one_army_walks_and_one_runs_each_knight_at_its_own_point_in_its_stride() {
    let mut simulation = open(data("../scenarios/knights.toml"));
    run(&mut simulation, 45);
    for (army, action) in simulation.handles().chunks(5000).zip(["walk", "run"]) {
        let mut tenths = [0; 10];
        for status in army.iter().map(|&handle| simulation.world().status(handle).unwrap()) {
            tenths[(status.phase * 10.0) as usize % 10] +=
                usize::from(status.action == Some(action));
        }
        assert!(tenths.iter().all(|count| (400..600).contains(count)), "{tenths:?}");
    }
}

#[test]
fn a_level_is_given_with_its_barriers_though_the_groups_name_each_other() {
    let text = "level = { outline = { min = [0, 0], max = [12, 6] } }
        barrier = [{ polygon = { min = [6, 0], max = [7, 6] } }]
        group = [{ positions = [[1, 1]] }, { positions = [[3, 1]], follow = { id = 1 } }]";
    let level = Scenario::parse(text, "test.toml").unwrap().level().unwrap().unwrap();
    let path_to = |x| level.path([1.0, 0.0, 3.0], [x, 0.0, 3.0], &Default::default());
    assert!(path_to(5.0).is_ok());
    assert!(matches!(path_to(9.0), Err(teem::Error::NoPath)));
}
