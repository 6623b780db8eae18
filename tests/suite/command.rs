//! The `teem` program.

use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

use crate::gltf_builder::Gltf;

/// A folder that holds `arm.glb` and a scenario that uses it.
pub fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("arm.glb"), Gltf::arm().glb()).unwrap();
    std::fs::write(folder.path().join("cut.glb"), &Gltf::arm().glb()[..500]).unwrap();
    std::fs::create_dir(folder.path().join("scenes")).unwrap();
    let scenario =
        "ticks = 4\r\n[[group]]\r\npositions = [[0, 0], [2, 0]]\r\ncharacter = '..\\arm.glb'";
    std::fs::write(folder.path().join("scenes/arms.toml"), scenario).unwrap();
    folder
}

pub fn teem(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_teem"));
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

pub fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_slice(
        &teem(folder, arguments).arg("--json").assert().success().get_output().stdout,
    )
    .unwrap()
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
    assert_eq!(report["simd"], teem::SimdLevel::available()[0].to_string());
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
    let [out, error] = [&output.get_output().stdout, &output.get_output().stderr]
        .map(|bytes| String::from_utf8_lossy(bytes));
    assert!(out.contains("18 joints") && out.contains("matcher"), "{out}");
    assert!(
        error.contains(r#"walk: "walk" (by name), 0.50 m/s"#) && error.contains("--walk"),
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
    assert!(report["upload_bytes"].as_u64().unwrap() >= 40 * 25 * 48);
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
