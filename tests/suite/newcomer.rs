//! What a new user does first: a scenario of their own, from the template and the manual.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::command::{json, refusal, teem};
use crate::{folder_of, places, run, start};

const HALL: &str = "movement = 'pedestrian'\nticks = 30\n[level]\noutline = { min = [0, 0], max = [10, 4] }\n\
    obstacles = [{ min = [5, 0], max = [5.2, 3] }]\n\
    [[group]]\ncount = 8\narea = { min = [0, 0], max = [4, 4] }\nexits = [{ min = [9, 0], max = [10, 4] }]\n";

#[test]
fn the_template_runs_until_its_building_is_empty_and_replaces_nothing_unasked() {
    let folder = folder_of(&[("taken.toml", HALL)]);
    let here = folder.path();
    assert_eq!(json(here, "new")["file"], "scenario.toml");
    assert!(refusal(here, "new taken").contains("--force"));
    assert_eq!(fs::read(here.join("taken.toml")).unwrap(), HALL.as_bytes());
    teem(here, "new taken --force").assert().success();
    teem(here, "new -").assert().stdout(fs::read_to_string(here.join("taken.toml")).unwrap());

    let output = teem(here, "--json run taken").assert().success().stderr("");
    let report: Value = serde_json::from_slice(&output.get_output().stdout).unwrap();
    assert_eq!((&report["agents"], &report["left"]), (&0.into(), &120.into()));
    let seconds = report["ticks"].as_f64().unwrap() / 30.0;
    assert!(
        (report["evacuation_time"].as_f64().unwrap() - seconds).abs() < 0.04 && seconds < 200.0
    );
}

#[test]
fn what_the_template_leaves_commented_out_works_too() {
    let template = include_str!("../../scenarios/office.toml");
    let mut with_door = template.to_owned();
    for key in ["[[barrier]]", "polygon", "toggle_at"] {
        with_door = with_door.replace(&format!("\n# {key}"), &format!("\n{key}"));
    }
    let [mut open, mut closed] = [template, &with_door].map(start);
    run(&mut open, 590);
    run(&mut closed, 590);
    assert!(closed.world().len() > open.world().len());
    assert!(places(&closed).iter().all(|place| place.x < 20.3));
}

#[test]
fn a_report_warns_of_figures_that_would_mislead() {
    let marks = "[[line]]\nfrom = [5.1, 0]\nto = [5.1, 4]\n[[zone]]\nmin = [20, 0]\nmax = [22, 2]";
    let folder = folder_of(&[("hall.toml", format!("{HALL}{marks}"))]);
    let output = teem(folder.path(), "run hall.toml").output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    for expected in ["not empty: 8 have not left", "zone 1: it is inside a wall"] {
        assert!(said.contains(expected), "{said}");
    }
    // Only one metre of the line is a door.
    let line = &json(folder.path(), "run hall.toml --ticks 900")["lines"][0];
    assert!(
        (line["flow"].as_f64().unwrap() / line["specific_flow"].as_f64().unwrap() - 1.0).abs()
            < 0.01
    );
    assert_eq!(json(folder.path(), "run hall.toml --ticks 90 --radius 0.55")["unreachable"], 8);
}

/// A hall with a wall of `thickness` metres at x = 15, and a door of 1 m in that wall.
fn hall_with_exit(thickness: f32, exit: &str, more: &str) -> teem::Simulation {
    let back = 15.0 + thickness;
    start(&format!(
        "movement = 'pedestrian'\n[level]\noutline = {{ min = [5, 0], max = [17, 10] }}\n\
        obstacles = [{{ min = [15, 0], max = [{back}, 4.5] }}, {{ min = [15, 5.5], max = [{back}, 10] }}]\n\
        [[group]]\ncount = 80\narea = {{ min = [5, 0], max = [14.5, 10] }}\nexits = [{exit}]\n{more}"
    ))
}

#[test]
fn nobody_leaves_through_the_wall_that_an_exit_lies_against_or_behind() {
    for (thickness, exit) in [
        (0.2, "{ min = [15, 0], max = [17, 10] }"),
        (0.05, "{ min = [15.05, 0], max = [15.35, 10] }"),
        (0.01, "{ min = [15.01, 0], max = [17, 10] }"),
    ] {
        let mut simulation = hall_with_exit(thickness, exit, "");
        let mut before = Vec::from_iter(simulation.positions());
        crate::run_to_arrival(&mut simulation, 200.0, |simulation| {
            for (before, now) in before.iter_mut().zip(simulation.positions()) {
                if let (Some([x, _, z]), None) = (*before, now) {
                    assert!(x > 14.9 && (4.5..5.5).contains(&z), "{exit}: left at {x}, {z}");
                }
                *before = now;
            }
        });
    }
}

#[test]
fn nobody_leaves_through_a_closed_door_that_an_exit_begins_in() {
    let door = "[[barrier]]\npolygon = { min = [15, 4.5], max = [15.2, 5.5] }\nclosed = false\ntoggle_at = [15]";
    let mut simulation = hall_with_exit(0.2, "{ min = [15, 4.5], max = [17, 5.5] }", door);
    run(&mut simulation, 460);
    let inside = simulation.world().len();
    run(&mut simulation, 600);
    assert!(inside < 80 && simulation.world().len() == inside);
}

#[test]
fn a_run_that_is_to_go_on_until_empty_does_not_stop_after_ten_seconds() {
    let folder = folder_of(&[("hall.toml", HALL.replace("ticks = 30", "until_empty = true"))]);
    let report = json(folder.path(), "run hall.toml --set group.0.delay=20");
    assert!(report["evacuation_time"].as_f64().unwrap() > 20.0);
    assert_eq!(json(folder.path(), "run hall.toml --set until_empty=false")["ticks"], 300);
}

#[test]
fn a_value_that_is_set_on_the_command_line_is_as_if_the_file_had_it() {
    let edited = HALL.replace("pedestrian", "brisk").replace("[5.2, 3]", "[5.2, 2]");
    let folder =
        folder_of(&[("hall.toml", HALL), ("edited.toml", &edited.replace("ticks = 30", ""))]);
    let hash = |arguments: &str| json(folder.path(), arguments)["state_hash"].clone();
    let set = "--set movement=brisk --set level.obstacles.0.max=[5.2,2] --set ticks=";
    assert_eq!(hash(&format!("run hall.toml {set}")), hash("run edited.toml"));
    for (set, cause) in [
        ("group.0.sped=1", "speed"),
        ("group.0.sped=", "speed"),
        ("tiks=", "ticks"),
        ("group.0.name=all --set group.all.sped=", "speed"),
        ("group.1.count=1", "no item 1"),
        ("level.outline=[1,", "--set"),
        ("count", "write it like"),
    ] {
        let said = refusal(folder.path(), &format!("run hall.toml --set {set}"));
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_level_that_is_given_as_a_scenario_gets_a_crowd_and_a_character_is_told_apart() {
    let samples = Path::new("tests/samples");
    for level in ["yard.obj", "hall.wkt", "rooms.map", "ramp.obj"] {
        let report = json(samples, &format!("run {level} --ticks 30"));
        assert!(report["agents"].as_u64().unwrap() > 0 && report["unreachable"] == 0, "{level}");
    }
    assert_eq!(json(samples, "run yard.obj --ticks 1")["agents"], 6);
    assert_eq!(json(samples, "inspect yard.obj --scale 0.5")["area"], 16.0);
    assert_eq!(json(samples, "run yard.obj --ticks 1 --set level.scale=2")["agents"], 25);
    let counted = "run yard.obj --ticks 1 --set group.0.count=9 --set level.scale=2";
    assert_eq!(json(samples, counted)["agents"], 9);
    assert!(refusal(samples, "run arm.glb").contains("give it as --character"));
    let folder = folder_of(&[("tile.wkt", "POLYGON ((0 0, 1 0, 1 1, 0 0))")]);
    assert!(refusal(folder.path(), "run tile.wkt").contains("tile.wkt: it has no 10 m²"));
}

#[test]
fn a_level_in_other_units_runs_as_the_same_in_metres_does_and_can_be_resumed() {
    let folder = folder_of(&[
        ("metres.wkt", "POLYGON ((0 0, 32 0, 32 20, 0 20, 0 0))"),
        ("small.wkt", "POLYGON ((0 0, 32768 0, 32768 20480, 0 20480, 0 0))"),
        ("large.wkt", "POLYGON ((0 0, 2 0, 2 1.25, 0 1.25, 0 0))"),
    ]);
    let run = |arguments: &str| json(folder.path(), &format!("run {arguments}"));
    let expected = run("metres.wkt --ticks 20");
    assert_eq!(expected["agents"], 64);
    for scaled in ["small.wkt --set level.scale=0.0009765625", "large.wkt --scale 16"] {
        run(&format!("{scaled} --ticks 10 --save half.snapshot"));
        let resumed = run(&format!("{scaled} --ticks 10 --resume half.snapshot"));
        assert_eq!(resumed["state_hash"], expected["state_hash"], "{scaled}");
    }
    let too_large = refusal(folder.path(), "run small.wkt --scale 2");
    assert_eq!(too_large.matches("small.wkt").count(), 1, "{too_large}");
    let unnamed = refusal(folder.path(), "run --resume half.snapshot --set seed=1");
    assert!(unnamed.contains("--set needs the scenario's file"), "{unnamed}");
}

#[test]
fn a_state_plays_a_clip_with_no_action_written_for_it_and_the_report_counts_states() {
    let text = "ticks = 120\n[[behaviour]]\nname = 'faint'\n\
        state = [{ name = 'well', action = 'wave', timeout = 0.5, then = 'down' }, { name = 'down', action = 'fall' }]\n\
        [[group]]\npositions = [[0, 0]]\n[[group]]\nname = 'ill'\npositions = [[3, 0], [6, 0]]\nbehaviour = 'faint'";
    let mut simulation = start(text);
    run(&mut simulation, 120);
    let head = |id: usize| simulation.world().node_placement(simulation.handles()[id], "head");
    assert!(head(0).unwrap().position[1] > 1.3 && head(1).unwrap().position[1] < 0.5);

    let folder = folder_of(&[("a.toml", text), ("b.toml", &text.replace("'fall'", "'fal'"))]);
    let expected = serde_json::json!([{ "name": "ill", "states": { "well": 0, "down": 2 } }]);
    assert_eq!(json(folder.path(), "run a.toml")["groups"], expected);
    let study = json(folder.path(), "run a.toml --runs 2");
    assert_eq!(study["summary"]["groups"][0]["states"]["down"]["mean"], 2.0);
    assert!(refusal(folder.path(), "run b.toml").contains("the nearest is \"fall\""));
    // A character that stands in for the group's own borrows the clip, if it is a humanoid.
    let arm = std::path::absolute("tests/samples/arm.glb").unwrap();
    let output = teem(folder.path(), "run a.toml --character").arg(arm).assert().success();
    assert!(String::from_utf8_lossy(&output.get_output().stderr).contains("does without \"fall\""));
}

#[test]
fn a_behaviour_is_shown_with_the_names_of_the_columns_that_it_tests() {
    let text = "[[column]]\nname = 'thirst'\n[[column]]\nname = 'health'\n\
        [[behaviour]]\nname = 'mortal'\nany = [{ column = 'health', below = 1, to = 'dead' }]\n\
        state = [{ name = 'well' }, { name = 'dead' }]\n\
        [[group]]\npositions = [[0, 0]]\nbehaviour = 'mortal'";
    let folder = folder_of(&[("a.toml", text)]);
    let output = teem(folder.path(), "inspect a.toml --graphviz a.dot").assert().success();
    assert!(String::from_utf8_lossy(&output.get_output().stdout).contains("health below 1"));
    let graph = std::fs::read_to_string(folder.path().join("a.dot")).unwrap();
    assert!(graph.contains(r#"[label="health below 1"#), "{graph}");
}

#[test]
fn a_path_is_found_in_a_level_of_other_units() {
    let samples = Path::new("tests/samples");
    let path = json(samples, "path hall.wkt --from 2,8 --to 18,8 --scale 2");
    // By the corners (8, 4) and (12, 4) of the hole.
    let shortest = 2.0 * 6.0_f64.hypot(4.0) + 4.0;
    assert!((path["length"].as_f64().unwrap() - shortest).abs() < 0.01, "{path}");
    assert!(refusal(samples, "path city --from 0,0 --to 1,1 --scale 2").contains("--scale"));
}

#[test]
fn the_text_of_a_built_in_scenario_is_that_scenario() {
    for name in teem::Scenario::built_in_names() {
        let scenario = teem::Scenario::built_in(name).unwrap();
        let built_in = teem::Simulation::new(&scenario, &Default::default()).unwrap();
        assert_eq!(start(scenario.text()).state_hash(), built_in.state_hash(), "{name}");
    }
}

#[test]
fn a_wider_door_empties_a_room_sooner_when_the_way_turns_just_after_it() {
    for movement in ["game", "pedestrian"] {
        let [narrow, wide] = [0.8, 3.0].map(|width| {
            let mut simulation = start(&format!(
                "movement = '{movement}'\n[level]\noutline = {{ min = [-5, 0], max = [10, 12] }}\n\
                obstacles = [{{ min = [-5, 7.8], max = [4, 8] }}, {{ min = [{}, 7.8], max = [10, 8] }}]\n\
                [[group]]\ncount = 80\nradius = 0.2\narea = {{ min = [0, 0], max = [10, 7] }}\n\
                exits = [{{ min = [-5, 8], max = [-4, 12] }}]",
                4.0 + width
            ));
            crate::run_to_arrival(&mut simulation, 300.0, |_| {}).evacuation_time.unwrap()
        });
        assert!(wide < 0.75 * narrow, "{movement}: {wide} s against {narrow} s");
    }
}

#[test]
fn a_rectangle_is_the_polygon_of_its_corners() {
    let corners =
        HALL.replace("{ min = [5, 0], max = [5.2, 3] }", "[[5, 0], [5.2, 0], [5.2, 3], [5, 3]]");
    let [first, second] = [HALL, &corners].map(|text| {
        let mut simulation = start(text);
        run(&mut simulation, 100);
        places(&simulation)
    });
    assert_eq!(first, second);
}

#[test]
fn a_syntax_error_comes_with_advice_on_mending_it() {
    for (text, advice) in [
        ("[group]\ncount = 1", "double brackets"),
        ("movement = “game”", "straight"),
        ("seed =\u{a0}1", "no-break"),
        ("seed = 1\n\u{feff}ticks = 1", "byte-order mark"),
        ("tick_rate = 29,97", "take a point"),
        ("[[group]]\ncharacter = \"models\\Hero.glb\"", "single quotes"),
        ("[[group]]\npositions = [[0, 0]]\nticks = 5", "above the first table"),
    ] {
        let said = crate::scenario::refusal(text);
        assert!(said.contains(advice), "{said}");
    }
}

fn pages_in(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "md"))
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchor = |title: &str| {
        let title = title.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    let mut links = 0;
    let folders = [".", "docs", "docs/guides", "hosts/bevy", "hosts/c", "hosts/python"];
    for page in folders.into_iter().flat_map(pages_in) {
        for rest in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(file.exists() || link.starts_with("https:"), "{page:?}: {link}");
            if !wanted.is_empty() {
                let text = fs::read_to_string(file).unwrap();
                let titles = text.lines().filter(|line| line.starts_with("##"));
                assert_eq!(titles.filter(|title| anchor(title) == wanted).count(), 1, "{link}");
                links += 1;
            }
        }
    }
    assert!(links > 50);
}

/// The blocks of TOML in the reference, each with the name of its page.
fn manual_samples() -> Vec<(PathBuf, String)> {
    let blocks = |page: PathBuf| {
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        blocks.map(|block| (page.clone(), block.to_owned())).collect::<Vec<_>>()
    };
    pages_in("docs").flat_map(blocks).collect()
}

#[test]
fn every_scenario_in_the_manual_runs() {
    let samples = manual_samples();
    assert!(samples.len() >= 4);
    for (page, text) in samples {
        // They name files from the root of the project.
        let scenario = teem::Scenario::parse(&text, page.file_name().unwrap()).unwrap();
        let mut simulation = teem::Simulation::new(&scenario, &Default::default()).unwrap();
        run(&mut simulation, 150);
        assert!(!simulation.handles().is_empty() && simulation.warnings().is_empty(), "{text}");
    }
}

#[test]
fn the_schema_describes_every_key() {
    fn check(schema: &Value, keys: &mut usize) {
        for (key, rule) in schema["properties"].as_object().into_iter().flatten() {
            *keys += 1;
            assert!(rule["description"].is_string() || rule["$ref"].is_string(), "{key}");
        }
        let inner = schema.as_object().into_iter().flat_map(|object| object.values());
        inner.chain(schema.as_array().into_iter().flatten()).for_each(|inner| check(inner, keys));
    }
    let mut keys = 0;
    check(&json(Path::new("."), "schema"), &mut keys);
    assert!(keys > 250, "{keys}");
}

#[test]
#[ignore = "needs jsonschema"]
fn a_validator_passes_our_scenarios_by_the_schema_and_finds_mistakes() {
    let folders =
        ["scenarios", "tests/samples", "tests/fixtures"].map(|name| fs::read_dir(name).unwrap());
    let files = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "toml"));
    let mut texts: Vec<String> = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    texts.extend(manual_samples().into_iter().map(|(_page, text)| text));
    let mut expected = "0\n".repeat(texts.len());
    for mistake in
        ["tiks = 3", "ticks = 'many'", "movement = 'walking'", "[[group]]\ngoal = [1, 2]"]
    {
        texts.push(mistake.into());
        expected += "1\n";
    }
    let folder = folder_of(&[("schema.json", teem::Scenario::json_schema())]);
    let mut python = assert_cmd::Command::new(std::env::var_os("TEEM_TEST_PYTHON").unwrap());
    python.arg("tests/check_with_schema.py").arg(folder.path().join("schema.json"));
    for (index, text) in texts.iter().enumerate() {
        let path = folder.path().join(format!("{index}.toml"));
        fs::write(&path, text).unwrap();
        python.arg(path);
    }
    python.assert().success().stdout(expected);
}
