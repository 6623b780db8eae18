//! `teem bench`, and timelines. No verdict here rests on a real time: baselines are edited a thousandfold.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use teem::SimdLevel;

use crate::command::{folder, json, teem};

const QUICK: &str = "--ticks 3 --rounds 2 --patience 0";
const PERSON_JOINTS: u64 = 24;
const MATRIX_BYTES: u64 = 48;

/// How a bench ended, when it was compared with a baseline.
struct Outcome {
    status: i32,
    comparison: Value,
    warnings: String,
}

fn read(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn each(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().unwrap().iter()
}

fn scale(pass: &mut Value, factor: f64) {
    pass["best_ms"] = (pass["best_ms"].as_f64().unwrap() * factor).into();
}

#[test]
fn a_sweep_reports_every_case_and_one_hash_for_each_size() {
    let folder = folder();
    let arguments = format!(
        "bench streams --agents 40,90 --threads 1,2 --simd baseline,auto {QUICK} --plot sweep.png"
    );
    let report = json(folder.path(), &arguments);
    assert_eq!(report["machine"]["simd"], SimdLevel::available().pop().unwrap().to_string());
    let found: Vec<_> = each(&report["results"])
        .map(|result| (result["agents"].as_u64().unwrap(), result["state_hash"].as_str().unwrap()))
        .collect();
    assert_eq!((found.len(), BTreeSet::from_iter(&found).len()), (8, 2));
    // The ticks that warm up count too.
    let run = json(folder.path(), "run streams --agents 40 --ticks 8");
    assert!(found.contains(&(40, run["state_hash"].as_str().unwrap())));
    for result in each(&report["results"]) {
        assert_eq!(
            result["memory"]["pose_buffer_bytes"],
            result["agents"].as_u64().unwrap() * PERSON_JOINTS * MATRIX_BYTES
        );
        assert!(
            result["memory"]["resident_bytes"].as_u64()
                > result["memory"]["pose_buffer_bytes"].as_u64()
        );
        let pose = each(&result["passes"]).find(|pass| pass["name"] == "pose").unwrap();
        assert!(
            ["median_ms", "p99_ms", "max_ms"]
                .map(|field| pose[field].as_f64().unwrap())
                .is_sorted()
        );
    }
    let plot = image::open(folder.path().join("sweep.png")).unwrap().into_rgb8();
    assert!(plot.pixels().filter(|pixel| pixel[0].abs_diff(pixel[2]) > 50).count() > 2000);
}

#[test]
fn every_listed_name_runs_and_so_does_a_scenario_file() {
    let folder = folder();
    let list = json(folder.path(), "bench --list");
    let listed: Vec<&Value> = each(&list["scenes"]).chain(each(&list["kernels"])).collect();
    let report = json(folder.path(), "bench --agents 130 --ticks 2 --rounds 1");
    json(folder.path(), "bench pose-layered --character arm.glb --agents 9 --ticks 1 --rounds 1");
    assert_eq!(
        each(&report["results"]).map(|result| &result["case"]["name"]).collect::<Vec<_>>(),
        listed
    );
    let own = json(folder.path(), "bench scenes/arms.toml --rounds 1");
    assert_eq!([&own["results"][0]["agents"], &own["results"][0]["ticks"]], [2, 4]);
}

#[test]
fn a_baseline_tells_slower_from_other_work_and_from_another_machine() {
    let folder = folder();
    json(folder.path(), &format!("bench streams --agents 600 {QUICK} --save-baseline kept.json"));
    let mut kept = read(folder.path().join("kept.json"));
    let result = &mut kept["results"][0];
    for pass in result["passes"].as_array_mut().unwrap() {
        pass["best_ms"] = 1e4.into();
    }
    result["tick"]["best_ms"] = 1e4.into();
    let avoidance = each(&result["passes"]).position(|pass| pass["name"] == "avoidance").unwrap();
    let compare = |options: &str, edit: &dyn Fn(&mut Value)| {
        let mut edited = kept.clone();
        edit(&mut edited);
        std::fs::write(folder.path().join("edited.json"), edited.to_string()).unwrap();
        let output = teem(
            folder.path(),
            &format!("bench --baseline edited.json --patience 0 --json {options}"),
        )
        .output()
        .unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            comparison: report["results"][0]["comparison"].clone(),
            warnings: String::from_utf8(output.stderr).unwrap(),
        }
    };
    let hasten =
        |baseline: &mut Value| scale(&mut baseline["results"][0]["passes"][avoidance], 1e-10);

    let Outcome { status, comparison, warnings } = compare("", &|_| {});
    assert_eq!((status, comparison["verdict"].as_str()), (0, Some("faster")));
    assert!(!warnings.contains("machine differs"), "{warnings}");

    let blur =
        |baseline: &mut Value| baseline["results"][0]["passes"][avoidance]["noise"] = 1e12.into();
    let Outcome { status, comparison, .. } = compare("", &blur);
    assert_eq!((status, comparison["verdict"].as_str()), (0, Some("inconclusive")));
    assert_eq!(compare("--strict", &blur).status, 1);

    // A pass that waits only for memory, against a baseline from when that was far quicker.
    let on_quick_memory = |baseline: &mut Value| {
        hasten(baseline);
        let result = &mut baseline["results"][0];
        result["passes"][avoidance]["memory_share"] = 1.into();
        result["memory_probe"]["milliseconds"] = 1e-15.into();
    };
    let Outcome { status, comparison, .. } = compare("", &on_quick_memory);
    assert!(
        status == 0 && comparison["passes"][avoidance]["ratio"].as_f64().unwrap() < 1.0,
        "{comparison}"
    );

    let Outcome { status, comparison, .. } = compare("", &hasten);
    let slower = each(&comparison["passes"]).filter(|pass| pass["verdict"] == "slower");
    assert_eq!(
        (status, slower.map(|pass| pass["name"].as_str().unwrap()).collect()),
        (1, vec!["avoidance"])
    );
    let hasten_less =
        |baseline: &mut Value| scale(&mut baseline["results"][0]["passes"][avoidance], 1e-6);
    assert_eq!(compare("--tolerance 1000000", &hasten_less).status, 0);

    assert_eq!(compare("--save-baseline edited.json", &hasten).status, 1);
    assert!(
        read(folder.path().join("edited.json"))["results"][0]["tick"]["best_ms"] == 1e4,
        "a failed check replaced its baseline"
    );

    let change = |baseline: &mut Value| {
        hasten(baseline);
        baseline["results"][0]["state_hash"] = "0".into();
    };
    let Outcome { status, comparison, .. } = compare("", &change);
    assert_eq!((status, comparison["verdict"].as_str()), (0, Some("work_changed")));
    assert_eq!(compare("--strict", &change).status, 1);

    let Outcome { warnings, .. } =
        compare("", &|baseline| baseline["machine"]["cpu"] = "an abacus".into());
    assert!(
        warnings.contains("the machine differs") && warnings.contains("an abacus"),
        "{warnings}"
    );
}

#[test]
fn a_baseline_of_format_1_still_opens() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let output =
        teem(&fixtures, "bench --baseline version-1.baseline.json --rounds 1 --patience 0 --json")
            .output()
            .unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let result = &report["results"][0];
    let kept = read(fixtures.join("version-1.baseline.json"));
    assert_eq!(result["case"], kept["results"][0]["case"]);
    assert_eq!(result["comparison"]["baseline_hash"], kept["results"][0]["state_hash"]);
}

#[test]
fn a_baseline_of_format_2_still_opens() {
    let arguments =
        "bench --baseline tests/fixtures/version-2.baseline.json --rounds 1 --patience 0 --json";
    let output = teem(Path::new(env!("CARGO_MANIFEST_DIR")), arguments).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["results"][0]["case"]["name"], "tests/fixtures/everything.toml");
    assert!(report["results"][0]["comparison"]["baseline_hash"].is_string());
}

#[test]
fn a_baseline_works_from_any_folder_and_with_either_slash() {
    let folder = folder();
    let here = folder.path();
    std::fs::create_dir(here.join("kept")).unwrap();
    json(
        here,
        &format!("bench scenes/arms.toml --character arm.glb {QUICK} --save-baseline kept/a.json"),
    );
    let kept = std::fs::read_to_string(here.join("kept/a.json")).unwrap();
    assert!(kept.contains("\"../scenes/arms.toml\"") && kept.contains("\"../arm.glb\""), "{kept}");
    std::fs::write(here.join("kept/windows.json"), kept.replace('/', "\\\\")).unwrap();
    let older =
        kept.replace("\"version\": 2", "\"version\": 1").replace("../", "").replace('/', "\\\\");
    std::fs::write(here.join("kept/older.json"), older).unwrap();
    for (folder, arguments) in [
        ("", "--baseline kept/a.json"),
        ("kept", "--baseline a.json"),
        ("scenes", "arms.toml --baseline ../kept/windows.json"),
        ("", "--baseline kept/older.json"),
    ] {
        let report =
            json(&here.join(folder), &format!("bench {arguments} --tolerance 1000000 --strict"));
        assert_eq!(report["results"][0]["joints_posed"], 4, "{arguments}");
    }
}

#[test]
fn an_inconclusive_case_gets_more_rounds() {
    let folder = folder();
    json(folder.path(), &format!("bench matcher --agents 9 {QUICK} --save-baseline kept.json"));
    let mut kept = read(folder.path().join("kept.json"));
    kept["results"][0]["passes"][0]["best_ms"] = 1e4.into();
    kept["results"][0]["tick"]["best_ms"] = 1e4.into();
    let rounds = |noise: f64| {
        let mut kept = kept.clone();
        kept["results"][0]["tick"]["noise"] = noise.into();
        std::fs::write(folder.path().join("kept.json"), kept.to_string()).unwrap();
        let report = json(folder.path(), "bench --baseline kept.json --rounds 1 --patience 9999");
        [report["results"][0]["rounds"].clone(), report["inconclusive"].clone()]
    };
    assert_eq!([rounds(0.0), rounds(1e15)], [[1, 0], [40, 1]]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_round_ends_with_the_bench_that_started_it() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_teem"));
    let mut bench =
        command.args("bench circle --agents 9 --ticks 9000000000".split(' ')).spawn().unwrap();
    let children = format!("/proc/{0}/task/{0}/children", bench.id());
    let child = loop {
        assert_eq!(bench.try_wait().unwrap(), None);
        if let Ok(child) = std::fs::read_to_string(&children).unwrap().trim().parse::<u32>() {
            break child;
        }
    };
    bench.kill().and_then(|()| bench.wait()).unwrap();
    // It is gone, or else waits to be reaped. Left alone, it would run for days.
    let has_ended = || {
        std::fs::read_to_string(format!("/proc/{child}/stat"))
            .map_or(true, |stat| stat.contains(") Z "))
    };
    let pause = || std::thread::sleep(std::time::Duration::from_millis(100));
    assert!((0..600).any(|_| {
        pause();
        has_ended()
    }));
}

#[test]
fn bad_benches_and_baselines_are_refused_with_the_cause() {
    let folder = folder();
    json(folder.path(), &format!("bench circle --agents 9 {QUICK} --save-baseline kept.json"));
    let kept = std::fs::read_to_string(folder.path().join("kept.json")).unwrap();
    let files = [
        ("cut.json", &kept[..kept.len() / 2]),
        ("newer.json", &kept.replace("\"version\": 2", "\"version\": 99")),
        ("threads.json", &kept.replace("\"threads\": 1", "\"threads\": 0")),
        ("bad.toml", "\ntick = 3"),
    ];
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    for (arguments, cause) in [
        ("stream", "no such file, scene or kernel"),
        ("bad.toml --save-baseline kept.json", "bad.toml: line 2"),
        ("--baseline cut.json", "cut.json: this is not a whole baseline"),
        ("--baseline newer.json", "version 99"),
        ("--baseline threads.json", "circle: threads must be"),
        ("plaza --baseline kept.json", "none of these cases"),
        (
            "--save-baseline nowhere/kept.json",
            "nowhere/kept.json: cannot write: its folder does not exist",
        ),
        ("./bad.toml --save-baseline bad.toml", "so it is not replaced"),
        ("--agents 99999999999", "--agents"),
    ] {
        let message = crate::command::refusal(folder.path(), &format!("bench {arguments}"));
        assert!(message.contains(cause), "{arguments}: {message}");
    }
    assert_eq!(std::fs::read_to_string(folder.path().join("kept.json")).unwrap(), kept);
}

#[test]
fn a_timeline_nests_each_threads_share_in_its_pass_and_changes_nothing() {
    let folder = folder();
    let run = "run streams --agents 3000 --ticks 4 --threads 2";
    let report = json(folder.path(), &format!("{run} --timeline trace.json"));
    assert_eq!(report["state_hash"], json(folder.path(), run)["state_hash"]);
    let trace = read(folder.path().join("trace.json"));
    let spans = |name: &str, category: &str| -> Vec<[f64; 2]> {
        let found = each(&trace["traceEvents"]).filter(|event| {
            event["ph"] == "X" && event["name"] == name && event["cat"] == category
        });
        found
            .map(|event| ["ts", "dur"].map(|field| event[field].as_f64().unwrap()))
            .map(|[start, length]| [start, start + length])
            .collect()
    };
    let is_inside = |inner: &[f64; 2], outer: &[[f64; 2]]| {
        outer.iter().any(|outer| outer[0] <= inner[0] && inner[1] <= outer[1] + 0.001)
    };
    for name in ["avoidance", "pose"] {
        let passes = spans(name, "pass");
        let shares = spans(name, "share");
        assert!(passes.len() == 4 && shares.len() >= 4, "{name}");
        assert!(shares.iter().all(|share| is_inside(share, &passes)));
        assert!(passes.iter().all(|pass| is_inside(pass, &spans("tick", "pass"))));
    }
    assert!(each(&trace["traceEvents"]).any(|event| event["name"] == "thread_name"));
}
