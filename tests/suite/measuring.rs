//! What a study of a building reports, under default settings.

use teem::{Analysis, Overrides, Scenario, Simulation};

use crate::{measure, places, run, start};

/// A room whose exit starts at the line across its door.
const ROOM: &str = "ticks = 3000
until_empty = true
movement = 'pedestrian'
level.outline = [[0, 0], [8, 0], [8, 2.5], [9, 2.5], [9, 3.5], [8, 3.5], [8, 6], [0, 6]]
line = [{ from = [8, 2.5], to = [8, 3.5] }]
zone = [{ min = [5, 1], max = [8, 5] }]
trap = [{ name = 'door', at = [7, 3], radius = 1 }]
[[group]]
count = 30
area = { min = [1, 1], max = [7, 5] }
exits = [{ min = [8, 2.5], max = [9, 3.5] }]";

fn figures(analysis: &Analysis) -> String {
    let Analysis { arrived, left, evacuation_time, density, lines, zones, traps, .. } = analysis;
    format!("{arrived} {left} {evacuation_time:?} {density:?} {lines:?} {zones:?} {traps:?}")
}

#[test]
fn a_resumed_run_reports_the_whole_runs_flows_and_counts() {
    let whole = measure(&mut start(ROOM), 1500);
    assert!(whole.lines[0].crossings == 30 && whole.evacuation_time.is_some());
    let mut simulation = start(ROOM);
    let mut analysis = Analysis::default();
    for ticks in [250, 250, 1000] {
        analysis = measure(&mut simulation, ticks);
        simulation =
            Simulation::resume(&simulation.snapshot().unwrap(), None, &Overrides::default())
                .unwrap();
    }
    assert_eq!(figures(&analysis), figures(&whole));
    assert_eq!(analysis.warnings(), [""; 0]);
}

#[test]
fn what_was_not_measured_before_a_snapshot_says_so() {
    let warnings = |simulation: &Simulation, text: &str| {
        let scenario = Scenario::parse(text, "test.toml").unwrap();
        let resumed = Simulation::resume(
            &simulation.snapshot().unwrap(),
            Some(&scenario),
            &Overrides::default(),
        );
        measure(&mut resumed.unwrap(), 1).warnings().join("\n")
    };
    let mut simulation = start(ROOM);
    measure(&mut simulation, 9);
    let more =
        ROOM.replace("\nline = [", "\nline = [{ name = 'new', from = [4, 0], to = [4, 6] }, ");
    assert_eq!(warnings(&simulation, &more), "line new has measured only from tick 9 on");
    run(&mut simulation, 1);
    assert!(warnings(&simulation, ROOM).contains("from tick 10 on"));
}

#[test]
fn a_preset_brings_its_own_radius() {
    let radius = |text: &str| start(text).world().statuses().next().unwrap().radius;
    let group = "[[group]]\npositions = [[0, 0]]";
    let radii = [
        group.to_owned(),
        format!("movement = 'pedestrian'\n{group}"),
        format!("movement = {{ preset = 'pedestrian', radius = 0.3 }}\n{group}"),
        format!("movement = 'pedestrian'\n{group}\nradius = 0.4"),
    ];
    assert_eq!(radii.map(|text| radius(&text)), [0.25, 0.2, 0.3, 0.4]);
    let [plain, explicit] = [ROOM.to_owned(), format!("{ROOM}\nradius = 0.2")]
        .map(|text| measure(&mut start(&text), 1500));
    assert_eq!(figures(&plain), figures(&explicit));

    let mut settings = teem::WorldSettings::default();
    settings.movement = teem::Movement::pedestrian();
    let mut world = teem::World::new(&settings).unwrap();
    let kind = world.add_kind(&teem::Character::person(), &teem::Machine::travel()).unwrap();
    let handle = world.spawn(kind, [teem::Spawn::at([0.0; 3])]).unwrap()[0];
    assert_eq!(world.status(handle).unwrap().radius, 0.2);
}

#[test]
fn nobody_leaves_through_the_wall_beside_a_jammed_exit() {
    for seed in 0..8 {
        let text = format!("seed = {seed}\n{}", ROOM.replace("count = 30", "count = 60"));
        assert_eq!(measure(&mut start(&text), 2400).lines[0].crossings, 60, "seed {seed}");
    }
}

#[test]
fn a_vanishing_time_gap_moves_people_as_a_gap_of_zero_does() {
    let [none, tiny] = ["0", "1e-40"].map(|gap| {
        let mut simulation =
            start(&ROOM.replace("'pedestrian'", &format!("{{ time_gap = {gap} }}")));
        run(&mut simulation, 60);
        places(&simulation)
    });
    assert_eq!(none, tiny);
}

#[cfg(feature = "command")]
#[test]
#[ignore = "needs PedPy, in the Python that TEEM_TEST_PYTHON names"]
fn pedpy_counts_the_crossings_at_the_edge_of_an_exit() {
    let folder = crate::folder_of(&[("room.toml", ROOM)]);
    let report = crate::command::json(folder.path(), "run room.toml --trajectories room.txt");
    let found = crate::command::measured_by_pedpy(
        &folder.path().join("room.txt"),
        ["8", "-2.5", "8", "-3.5"],
    );
    assert_eq!([&found["crossings"], &report["lines"][0]["crossings"]], [30, 30]);
}

#[test]
fn an_exit_that_begins_in_a_doorway_passes_no_more_than_the_guides_allow() {
    let flow = |text: &str| {
        let text = text.replace("count = 30", "count = 60");
        measure(&mut start(&text), 2500).lines[0].flow.unwrap()
    };
    let in_a_thin_wall = ROOM.replace("[9, ", "[8.2, ");
    for text in [ROOM, &in_a_thin_wall] {
        let flow = flow(text);
        // The range of IMO test 4, for a door of 1 m.
        assert!((0.9..=1.33).contains(&flow), "{flow} people a second");
    }
}
