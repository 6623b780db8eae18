//! The `teem` program.

use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

use crate::gltf_builder::Gltf;

/// A folder that holds `arm.glb`, a scenario that uses it, and `cut.glb`, which is cut short.
pub fn folder() -> TempDir {
    let arm = Gltf::arm().glb();
    let scenario =
        "ticks = 4\r\n[[group]]\r\npositions = [[0, 0], [2, 0]]\r\ncharacter = '..\\arm.glb'";
    crate::folder_of(&[
        ("arm.glb", &arm[..]),
        ("cut.glb", &arm[..500]),
        ("scenes/arms.toml", scenario.as_bytes()),
    ])
}

pub fn teem(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_teem"));
    // Plain `teem` would open a window.
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

pub fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_slice(
        &teem(folder, arguments).arg("--json").assert().success().get_output().stdout,
    )
    .unwrap()
}

/// What the command says when it refuses its input.
#[track_caller]
pub fn refusal(folder: &Path, arguments: &str) -> String {
    let refused = teem(folder, arguments).assert().code(2);
    String::from_utf8_lossy(&refused.get_output().stderr).into()
}

/// The people in a file of trajectories, and their flow across a line with these ends.
pub fn measured_by_pedpy(trajectories: &Path, ends: [&str; 4]) -> Value {
    let python =
        std::env::var_os("TEEM_TEST_PYTHON").expect("TEEM_TEST_PYTHON names a Python with PedPy");
    let mut command = Command::new(python);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/measure_with_pedpy.py"));
    command.arg(trajectories).args(ends);
    serde_json::from_slice(&command.assert().success().get_output().stdout).unwrap()
}

#[test]
fn run_reports_every_promised_field() {
    let folder = folder();
    let report =
        json(folder.path(), "run --agents 100 --ticks 5 --threads 3 --simd baseline --seed 4");
    assert_eq!(
        ["agents", "ticks", "threads", "joints_posed"].map(|field| report[field].as_u64().unwrap()),
        [100, 5, 3, 2400]
    );
    assert_eq!(report["simd"], teem::SimdLevel::available()[1].to_string());
    assert!(["median", "p99", "max"].iter().all(|field| report["tick_ms"][field].is_f64()));
    assert!(
        ["machines", "filters", "matcher", "pose"]
            .iter()
            .all(|pass| report["passes"][pass].is_f64())
    );
    assert_eq!(
        report["state_hash"].as_str(),
        json(folder.path(), "--agents 100 --ticks 5 --seed 4")["state_hash"].as_str()
    );
    assert_ne!(
        report["state_hash"],
        json(folder.path(), "run plaza --agents 100 --ticks 5")["state_hash"]
    );
}

#[test]
fn characters_come_from_the_scenario_or_the_option_and_the_choices_are_told() {
    let folder = folder();
    assert_eq!(json(folder.path(), "run scenes/arms.toml")["joints_posed"], 4);
    let output =
        teem(folder.path(), "run --agents 9 --ticks 1 --character arm.glb --walk-speed 0.5")
            .assert()
            .success();
    let out = String::from_utf8_lossy(&output.get_output().stdout);
    let error = String::from_utf8_lossy(&output.get_output().stderr);
    assert!(out.contains("18 joints") && out.contains("matcher"), "{out}");
    assert!(
        error.contains(r#"walk: "walk" (clip 0, by name), 0.50 m/s"#) && error.contains("--walk"),
        "{error}"
    );
}

#[test]
fn pose_and_inspect_describe_a_file() {
    let folder = folder();
    let elbow = &json(folder.path(), "pose arm.glb --clip 0 --time 7")["joints"][0];
    assert!(elbow["node"] == 1 && elbow["name"] == "elbow");
    crate::assert_close(
        serde_json::from_value::<[f32; 3]>(elbow["position"].clone()).unwrap(),
        [-1.0, 0.0, 0.0],
        1e-5,
    );
    assert_eq!(json(folder.path(), "pose arm.glb")["joints"][0]["position"][1], 1.0);
    let report = json(folder.path(), "inspect arm.glb");
    assert!(report["format"] == "gltf" && report["warnings"].is_array());
    assert!(report["joints"][1]["name"] == "shoulder" && report["clips"][0]["duration"] == 1.0);
    assert_eq!(json(folder.path(), "inspect scenes/arms.toml")["agents"], 2);
}

#[test]
fn bad_input_ends_with_status_2_and_names_the_file_and_the_cause() {
    let folder = folder();
    let cases = [
        ("inspect cut.glb", "cut.glb: GLB header: the file is cut short"),
        ("run --character cut.glb", "cut.glb: GLB header"),
        ("pose arm.glb --clip wlak", r#"arm.glb: there is no clip "wlak"; the nearest is "walk""#),
        ("pose arm.glb --time nan", "arm.glb: the time is NaN"),
        ("run --character arm.glb --run sprint", r#"arm.glb: there is no clip "sprint""#),
        ("run absent.toml", "absent.toml: "),
        ("run plazza", "plaza"),
        ("run arm.glb", "--character"),
        ("run --agents 99999999999", "at most"),
        ("run scenes/arms.toml --agents 3", "arms.toml: it cannot grow"),
        ("run --simd mmx", "baseline"),
        ("run --threads 0", "--threads"),
    ];
    for (arguments, expected) in cases {
        let result = teem(folder.path(), arguments).arg("--json").assert().code(2).stdout("");
        let message = String::from_utf8_lossy(&result.get_output().stderr);
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}

#[test]
#[cfg(feature = "render")]
fn without_an_adapter_render_says_what_to_install_and_run_still_works() {
    let folder = folder();
    let without = |arguments| teem(folder.path(), arguments).env("WGPU_BACKEND", "none").assert();
    let refused = without("render scenes/arms.toml --out arms.png").code(2);
    assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains("mesa-vulkan-drivers"));
    assert!(!folder.path().join("arms.png").exists());
    without("run scenes/arms.toml").success();
}

#[test]
#[cfg(feature = "render")]
#[ignore = "needs a graphics adapter"]
fn render_writes_a_picture_of_the_same_run() {
    let folder = folder();
    let report = json(folder.path(), "render --agents 40 --ticks 9 --out crowd.png --size 160x90");
    assert!(
        report["drawn"] == 40 && report["draw_calls"].is_u64() && report["adapter"].is_string()
    );
    assert!(report["upload_bytes"].as_u64().unwrap() >= 40 * 48);
    assert_eq!(
        report["state_hash"],
        json(folder.path(), "run --agents 40 --ticks 9")["state_hash"]
    );
    let picture = image::open(folder.path().join("crowd.png")).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (160, 90));
    assert!(
        picture.pixels().any(|pixel| pixel[0] > pixel[2].saturating_add(50)),
        "no one in a warm colour is in it"
    );
}

const ROOM: &str = "ticks = 1500\n[level]\noutline = [[0, 0], [9, 0], [9, 4], [0, 4]]\nobstacles = [[[5, 0], [5.2, 0], [5.2, 3], [5, 3]]]\n\
    [[line]]\nname = 'door'\nfrom = [5.1, 3]\nto = [5.1, 4]\n[[group]]\npositions = [[1, 1]]\nexits = [{ min = [8, 0], max = [9, 4] }]\n\
    [[group]]\ncount = 19\narea = { min = [0, 0], max = [5, 4] }\nexits = [{ min = [8, 0], max = [9, 4] }]";

fn folder_with_room() -> TempDir {
    let folder = folder();
    std::fs::write(folder.path().join("room.toml"), ROOM).unwrap();
    folder
}

#[test]
fn path_prints_a_path_and_exits_with_1_when_there_is_none() {
    let folder = folder_with_room();
    let path = json(folder.path(), "path room.toml --from 1,1 --to 8,0,1");
    assert!(
        (path["length"].as_f64().unwrap() - 8.13).abs() < 0.05
            && path["points"][0] == serde_json::json!([1.0, 0.0, 1.0]),
        "{path}"
    );
    teem(folder.path(), "path room.toml --from 1,1 --to 8,1 --radius 0.6").assert().code(1);
    teem(folder.path(), "path room.toml --from 1,1 --to 8,1 --limit 5").assert().code(1);
    teem(folder.path(), "path room.toml --from -1,1 --to 8,1").assert().code(2);
}

#[test]
fn run_reports_the_evacuation_and_writes_trajectories_and_a_map_without_a_gpu() {
    let folder = folder_with_room();
    let report = json(folder.path(), "run room.toml --trajectories room.txt --plot room.png");
    assert!(
        report["agents"] == 0
            && report["left"] == 20
            && report["lines"][0]["crossings"] == 20
            && report["density"]["max"].as_f64() > Some(1.0)
    );
    let text = std::fs::read_to_string(folder.path().join("room.txt")).unwrap();
    assert!(text.starts_with(
        "# framerate: 30 fps\n# id frame x/m y/m z/m\n1 0 1.0000 -1.0000 0.0000\n2 0 "
    ));
    let last_frame: f64 = text.lines().last().unwrap().split(' ').nth(1).unwrap().parse().unwrap();
    assert!((last_frame / 30.0 - report["evacuation_time"].as_f64().unwrap()).abs() < 1e-3);
    let map = image::open(folder.path().join("room.png")).unwrap().into_rgb8();
    assert!(
        map.pixels().filter(|pixel| pixel[2] > pixel[0].saturating_add(20)).count() > 500,
        "no tracks are drawn"
    );
}

#[test]
#[ignore = "needs PedPy, in the Python that TEEM_TEST_PYTHON names"]
fn pedpy_loads_the_trajectories_and_finds_the_same_flow() {
    let folder = folder_with_room();
    let report = json(folder.path(), "run room.toml --trajectories room.txt");
    let found = measured_by_pedpy(&folder.path().join("room.txt"), ["5.1", "-3", "5.1", "-4"]);
    assert!(
        found["frame_rate"] == 30.0 && found["people"] == 20 && found["crossings"] == 20,
        "{found}"
    );
    assert!(
        (found["flow"].as_f64().unwrap() / report["lines"][0]["flow"].as_f64().unwrap() - 1.0)
            .abs()
            < 0.01
    );
}

#[test]
fn validate_exits_with_1_when_a_case_fails_and_plots_the_diagram() {
    let folder = folder();
    let failed =
        teem(folder.path(), "validate --only guidelines --time-gap 0 --plot diagram.png --json")
            .assert()
            .code(1);
    let report: Value = serde_json::from_slice(&failed.get_output().stdout).unwrap();
    let dense = report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .find(|case| case["name"] == "RiMEA 4: speed at 4 people/m²")
        .unwrap();
    assert!(
        dense["pass"] == false
            && dense["measured"].as_f64() > Some(0.5)
            && dense["expected"].is_string()
            && dense["fitted"] == true
    );
    assert!(
        image::open(folder.path().join("diagram.png"))
            .unwrap()
            .into_rgb8()
            .pixels()
            .any(|pixel| pixel.0 == [200, 60, 50])
    );
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn the_shared_scenarios_run_as_they_stand() {
    let folder = crate::data("../scenarios");
    assert_eq!(json(&folder, "run door.toml")["left"], 100);
    assert_eq!(json(&folder, "run swap.toml")["arrived"], 2);
}

#[test]
#[cfg(feature = "render")]
#[ignore = "needs a graphics adapter"]
fn render_writes_a_gif_or_numbered_frames_that_end_as_the_still_does() {
    let folder = folder();
    let run = "render --agents 12 --ticks 9 --size 96x64 --camera 0,3,12 --look-at 0,1,0";
    let open = |name: &str| image::open(folder.path().join(name)).unwrap().into_rgb8();
    assert_eq!(
        json(folder.path(), &format!("{run} --from 3 --every 3 --out a%03d.png"))["frames"],
        3
    );
    json(folder.path(), &format!("{run} --from 9 --no-cull --out b##.png"));
    json(folder.path(), &format!("{run} --out still.png"));
    assert!(
        open("a002.png") == open("still.png")
            && open("b00.png") == open("still.png")
            && open("a000.png") != open("still.png")
    );

    json(folder.path(), &format!("{run} --every 3 --out run.GIF"));
    let mut film =
        gif::Decoder::new(std::fs::File::open(folder.path().join("run.GIF")).unwrap()).unwrap();
    let delays: Vec<u16> =
        std::iter::from_fn(|| Some(film.read_next_frame().unwrap()?.delay)).collect();
    assert_eq!(delays, [10; 4]);
}

#[test]
#[cfg(feature = "render")]
#[ignore = "needs a graphics adapter"]
fn a_colour_that_the_first_frame_of_a_gif_lacks_still_shows() {
    let latecomers = "ticks = 30\n[camera]\neye = [0, 1, 3]\ntarget = [0, 1, 0]\n\
        [[group]]\ncount = 3\nrate = 3\narea = { min = [-1.5, -1], max = [1.5, 0] }\ntint = '#ff00ff'";
    let folder = crate::folder_of(&[("late.toml", latecomers)]);
    for out in ["late.gif --every 30", "still.png"] {
        json(folder.path(), &format!("render late.toml --size 160x120 --out {out}"));
    }
    let is_pink = |pixel: &&[u8]| pixel[0].min(pixel[2]).saturating_sub(pixel[1]) > 40;
    let still = image::open(folder.path().join("still.png")).unwrap().into_rgba8();
    let expected = still.chunks(4).filter(is_pink).count();

    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut film =
        options.read_info(std::fs::File::open(folder.path().join("late.gif")).unwrap()).unwrap();
    let [first, last] = [0; 2]
        .map(|_| film.read_next_frame().unwrap().unwrap().buffer.chunks(4).filter(is_pink).count());
    assert!(
        first == 0 && expected > 100 && last > expected * 3 / 4,
        "{first}, {last} of {expected}"
    );
}

#[test]
#[cfg(feature = "viewer")]
fn what_cannot_be_shown_or_filmed_is_refused_with_the_reason() {
    let folder = folder();
    for (arguments, cause) in [
        ("render --agents 1 --out a.jpg", ".png or .gif"),
        ("render --agents 1 --out a.png --every 2", "numbered frames"),
        ("render --agents 1 --out a.gif --ticks 3 --from 4", "has 3 ticks"),
        ("render --agents 1 --out a.png --size 0x9", "0 × 9"),
        ("view cut.glb", "cut.glb"),
        ("view --json", "no --json"),
    ] {
        let message = refusal(folder.path(), arguments);
        assert!(message.contains(cause), "{arguments}: {message}");
    }
}

#[test]
fn shapes_courses_and_games_are_inspected_posed_and_run() {
    let here = Path::new("scenarios");
    let shape = json(here, "inspect gosling/shape.lst");
    let course = json(here, "inspect goose_hill");
    assert_eq!(
        (&shape["format"], &shape["spheres"], &course["item_kinds"]["herring"]),
        (&"shape".into(), &15.into(), &5.into())
    );
    assert!(
        course["items"].as_u64() > Some(50)
            && json(here, "path goose_hill --from 15,-1 --to 15,-110")["length"].as_f64()
                > Some(109.0)
    );
    assert_eq!(
        json(here, "pose gosling --clip walk --time 0")["spheres"][0]["position"][1],
        -0.035
    );
    assert_eq!(
        json(here, "run goose_hill --character gosling --ticks 2")["joints_posed"],
        200 * 11
    );
    #[cfg(feature = "lua")]
    {
        assert_eq!(json(here, "inspect orchard")["types"].as_array().unwrap().len(), 3);
        assert_eq!(json(here, "run tag.toml --ticks 2")["objects"], 12);
        teem(here, "run orchard --save never.snapshot").assert().code(2);
    }
}
