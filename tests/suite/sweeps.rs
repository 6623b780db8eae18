//! What a sweep needs of a scenario: other keys, its files, and its results as numbers.

use std::num::NonZeroU64;
use std::time::Duration;

use serde_json::{Value, json};
use teem::files::Loader;
use teem::studies::{Analysis, Records, ThinnedTrajectories, Timings};
use teem::{Area, Column, Goal, Overrides, Scenario, Simulation, Spawn};

use crate::{folder_of, run, start};

const HALL: &str = "level = { outline = { min = [0, 0], max = [12, 6] } }
[[group]]
name = 'guests'
count = 6
area = { min = [0, 0], max = [4, 6] }
exits = [{ min = [11, 0], max = [12, 6] }]
[[group]]
name = 'staff'
positions = [[8, 1], [8, 5]]
";

fn hall() -> Scenario {
    Scenario::parse(HALL, "hall.toml").unwrap()
}

fn hash_after(scenario: &Scenario, overrides: &Overrides) -> u64 {
    let mut simulation = Simulation::new(scenario, overrides).unwrap();
    run(&mut simulation, 40);
    simulation.state_hash()
}

#[test]
fn changed_keys_run_as_the_edited_file_does() {
    let keys = [
        ("movement", Some(json!("pedestrian"))),
        ("movement.keep_right", Some(json!(-0.2))),
        ("group.guests.count", Some(json!(9))),
        ("group.0.speed.mean", Some(json!(1.1))),
        ("group.0.speed.deviation", Some(json!(0.2))),
        ("group.staff.positions.1", None),
        ("camera.eye", None),
    ];
    let edited = format!("movement = {{ preset = 'pedestrian', keep_right = -0.2 }}\n{HALL}")
        .replace("count = 6", "count = 9\nspeed = { mean = 1.1, deviation = 0.2 }")
        .replace(", [8, 5]", "");
    let [changed, edited, plain] =
        [hall().with_keys(keys).unwrap(), Scenario::parse(&edited, "hall.toml").unwrap(), hall()]
            .map(|scenario| hash_after(&scenario, &Overrides::default()));
    assert_eq!(changed, edited);
    assert_ne!(changed, plain);
}

#[test]
fn a_key_that_cannot_be_set_is_named_with_no_line_of_the_file() {
    for (key, cause) in [
        ("group.2.count", "no item 2 in a list of 2"),
        ("group.cooks.count", "neither an index"),
        ("group.0.count.mean", "neither a table nor a list"),
        ("group.0.sped", "speed"),
        ("group.0.count", "-1"),
    ] {
        let error = hall().with_keys([(key, Some(-1))]).unwrap_err().to_string();
        assert!(error.contains(key) && error.contains(cause), "{error}");
        assert!(!error.contains("line "), "{error}");
    }
}

#[test]
fn leaving_out_a_key_of_an_item_that_is_not_there_is_refused() {
    let error = hall().with_keys([("trap.0.radius", None::<f32>)]).unwrap_err().to_string();
    assert!(error.contains("there is no `trap`"), "{error}");
}

#[test]
fn a_built_in_scenario_keeps_its_changes_at_another_size() {
    let streams = Scenario::built_in("streams").unwrap();
    let slow = streams.with_keys([("group.0.speed", Some(0.25))]).unwrap();
    let mut overrides = Overrides::default();
    overrides.agents = Some(40);
    let simulation = Simulation::new(&slow, &overrides).unwrap();
    assert_eq!(simulation.world().len(), 40);
    assert_eq!(simulation.world().get(Column::SPEED, simulation.handles()[0]), Ok(0.25));
    let error = streams.with_keys([("group.0.count", Some(20))]).unwrap_err();
    assert!(error.to_string().contains("`agents`"), "{error}");
}

#[test]
fn a_packed_scenario_runs_with_its_folder_gone() {
    let text = HALL.replace("outline = { min = [0, 0], max = [12, 6] }", "file = '../hall.wkt'");
    let folder = folder_of(&[
        ("runs/hall.toml", text.as_str()),
        ("hall.wkt", "POLYGON ((0 0, 12 0, 12 6, 0 6, 0 0))"),
        ("notes.txt", "These are not for the workers."),
    ]);
    let scenario = Scenario::load(folder.path().join("runs/hall.toml")).unwrap();
    let mut overrides = Overrides::default();
    let here = hash_after(&scenario, &overrides);
    let files = scenario.pack(&overrides);
    assert_eq!(files.len(), 1);
    folder.close().unwrap();

    assert!(Simulation::new(&scenario, &overrides).is_err());
    overrides.loader = Loader::with_source(files);
    let sent = Scenario::parse(scenario.text(), scenario.path()).unwrap();
    assert_eq!(hash_after(&sent, &overrides), here);
}

#[test]
fn one_who_is_added_has_the_next_id_in_records_tracks_and_snapshots() {
    let mut simulation = start(HALL);
    let mut analysis = Analysis::new(&simulation);
    let mut records = Records::new(&simulation, &analysis);
    let mut frames = ThinnedTrajectories::new(NonZeroU64::new(10).unwrap());
    let kind = simulation.world().get(Column::KIND, simulation.handles()[0]).unwrap();
    let exit = Goal::Exit(Area::new([11.0, 0.0], [12.0, 6.0]));
    simulation.spawn(kind, [Spawn::at([10.0, 0.0, 3.0]).goal(exit)]).unwrap();
    let snapshot = simulation.snapshot().unwrap();
    let resumed = Simulation::resume(&snapshot, None, &Overrides::default()).unwrap();
    assert_eq!(resumed.handles(), simulation.handles());

    let mut points = Vec::new();
    for _ in 0..60 {
        simulation.step().unwrap();
        analysis.record(&mut simulation);
        records.record(&simulation, &analysis);
        let people = (1..).zip(simulation.handles().iter().copied());
        points.extend(frames.points(simulation.world(), people));
    }
    let added = records.people().last().unwrap();
    assert_eq!([added.id, added.group], [9, 0]);
    let last = points.iter().rfind(|point| point.id == 9).unwrap();
    assert_eq!(last.position, added.end);
    assert_eq!(last.frame, (added.left.unwrap() * 3.0).ceil() as u64);
}

#[test]
fn a_report_has_the_runs_figures_and_times() {
    let mut simulation = start(HALL);
    let mut analysis = Analysis::new(&simulation);
    let mut timings = Timings::new(&simulation, 0);
    for tick in 1..=400 {
        simulation.step().unwrap();
        analysis.record(&mut simulation);
        timings.record(&simulation, Duration::from_millis(tick), Some(Duration::from_millis(2)));
    }
    let report: Value = serde_json::from_str(&simulation.report(&analysis, &timings)).unwrap();
    assert_eq!([&report["agents"], &report["left"], &report["ticks"]], [2, 6, 400]);
    assert_eq!(report["state_hash"], format!("{:016x}", simulation.state_hash()));
    assert_eq!(report["tick_ms"], json!({ "median": 202.0, "p99": 398.0, "max": 402.0 }));
    assert_eq!(report["passes"]["pose"], 2.0);
}

#[test]
fn a_scenarios_column_is_found_by_its_name_and_type() {
    let simulation = start(&format!("column = [{{ name = 'health', default = 50 }}]\n{HALL}"));
    let world = simulation.world();
    assert_eq!(Vec::from_iter(world.column_names()), ["health"]);
    let health = world.find_column::<f32>("health").unwrap();
    assert_eq!(world.get(health, simulation.handles()[0]), Ok(50.0));
    assert!(world.find_column::<u32>("health").is_none());
}
