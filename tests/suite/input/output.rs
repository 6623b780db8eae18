//! What the command writes is whole, and names in it stay text.

use std::fs;

use serde_json::json;

use crate::command::{json, refusal, teem};
use crate::gltf_builder::Gltf;
use crate::{folder_of, picture};

const PAIR: &str = "ticks = 3\n[[group]]\npositions = [[0, 0], [2, 0]]\ndirection = [1, 0]";
const OLD: &str = "# framerate: 9 fps\n# id frame x/m y/m z/m\n";

#[test]
fn a_run_that_fails_leaves_its_inputs_and_earlier_outputs_as_they_were() {
    let folder = folder_of(&[("a.toml", PAIR), ("old.txt", OLD), ("notes.json", "{}")]);
    fs::write(folder.path().join("arm.glb"), Gltf::arm().glb()).unwrap();
    fs::write(folder.path().join("arms.toml"), format!("{PAIR}\ncharacter = 'arm.glb'")).unwrap();
    for arguments in ["run a.toml --save a.snapshot", "run --resume a.snapshot --save a.snapshot"] {
        teem(folder.path(), arguments).assert().success();
    }
    for (arguments, cause) in [
        ("run a.toml --trajectories old.txt --save none/a.snapshot", "cannot write"),
        ("run a.toml --trajectories old.txt/", "the name of a folder"),
        ("run a.toml --save new/.", "the name of a folder"),
        ("run a.toml --trajectories ./a.toml", "would replace a file that is read"),
        ("inspect arms.toml --graphviz arm.glb", "would replace a file that is read"),
        ("run --resume a.snapshot --trajectories a.snapshot", "it is a snapshot"),
        ("bench a.toml --save-baseline a.png --plot a.png", "two outputs"),
        ("run a.toml --trajectories old.txt --save old.txt", "two outputs"),
        ("run a.toml --trajectories old.txt --agents 99999999999", "16000000"),
        ("bench a.toml --rounds 2 --save-baseline notes.json", "notes.json"),
    ] {
        let said = refusal(folder.path(), arguments);
        assert!(said.contains(cause), "{said}");
    }
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(["a.toml", "old.txt", "notes.json"].map(read), [PAIR, OLD, "{}"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 6);
}

#[test]
fn the_plot_of_a_bench_does_not_replace_a_texture_of_its_scenario() {
    let mut arm = Gltf::arm();
    arm.json["images"] = json!([{ "uri": "skin.png" }]);
    arm.json["textures"] = json!([{ "source": 0 }]);
    arm.json["materials"] =
        json!([{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }]);
    arm.json["meshes"][0]["primitives"][0]["material"] = 0.into();
    let skin = picture(image::ImageFormat::Png, [2, 2], |_, _| [200, 0, 0]);
    let scenario = format!("{PAIR}\ncharacter = 'arm.glb'").into_bytes();
    let folder =
        folder_of(&[("arm.glb", arm.glb()), ("skin.png", skin.clone()), ("a.toml", scenario)]);
    let said = refusal(folder.path(), "bench a.toml --plot skin.png");
    assert!(said.contains("would replace a file that is read"), "{said}");
    assert_eq!(fs::read(folder.path().join("skin.png")).unwrap(), skin);
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_is_killed_keeps_the_earlier_file_and_leaves_no_other() {
    let folder = folder_of(&[("a.toml", PAIR), ("old.txt", OLD)]);
    let here = folder.path().canonicalize().unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_teem"));
    command.current_dir(&here).args("run a.toml --ticks 9000000 --trajectories old.txt".split(' '));
    let mut run = command.spawn().unwrap();
    let is_part_written = |open: fs::DirEntry| {
        open.path().read_link().is_ok_and(|file| file.starts_with(&here))
            && open.path().metadata().is_ok_and(|file| file.len() > 1000)
    };
    while !fs::read_dir(format!("/proc/{}/fd", run.id())).unwrap().flatten().any(is_part_written) {
        assert_eq!(run.try_wait().unwrap(), None);
        std::thread::yield_now();
    }
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(fs::read(here.join("old.txt")).unwrap(), OLD.as_bytes());
    assert_eq!(fs::read_dir(&here).unwrap().count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_that_keeps_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old");
    for option in ["--trajectories", "--save", "--timeline"] {
        teem(folder.path(), &format!("run --agents 1 --ticks 1 {option} old")).assert().success();
        let earlier = fs::read(&old).unwrap();
        let run = format!("run --agents 300 --ticks 3 {option}");
        assert!(refusal(folder.path(), &format!("{run} /dev/full")).contains("No space left"));
        // A limit on the size of files stands in for a disk that fills up part way.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {run} old");
        let mut shell = assert_cmd::Command::new("sh");
        shell.current_dir(folder.path()).args(["-c", &script, env!("CARGO_BIN_EXE_teem")]);
        let failed = shell.assert().code(2);
        assert!(String::from_utf8_lossy(&failed.get_output().stderr).contains("too large"));
        assert_eq!(fs::read(&old).unwrap(), earlier);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        fs::remove_file(&old).unwrap();
    }
    let mut report = std::process::Command::new(env!("CARGO_BIN_EXE_teem"));
    report.arg("schema").stdout(fs::File::create("/dev/full").unwrap());
    assert_eq!(report.output().unwrap().status.code(), Some(2));
}

#[cfg(unix)]
#[test]
fn standard_output_and_links_are_written_through_and_not_replaced() {
    let folder = folder_of(&[("a.toml", PAIR), ("log.txt", "earlier\n")]);
    let here = folder.path();
    for (target, link) in [
        ("real.snapshot", "between"),
        ("between", "link"),
        ("/dev/stdout", "out"),
        ("ring", "ring"),
    ] {
        std::os::unix::fs::symlink(target, here.join(link)).unwrap();
    }
    assert!(refusal(here, "run a.toml --save ring").contains("symbolic links"));
    let said = refusal(here, "run a.toml --trajectories real.snapshot --save link");
    assert!(said.contains("two outputs"), "{said}");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_teem"));
    command.current_dir(here).args("run a.toml --trajectories out --save link".split(' '));
    command.stdout(fs::File::options().append(true).open(here.join("log.txt")).unwrap());
    assert!(command.status().unwrap().success());
    let log = fs::read_to_string(here.join("log.txt")).unwrap();
    assert!(log.starts_with("earlier\n# framerate") && log.contains("state hash"), "{log}");
    assert!(here.join("link").is_symlink() && here.join("real.snapshot").is_file());
}

#[test]
fn a_closed_pipe_is_no_panic() {
    for (arguments, status) in [("schema", 0), ("--help", 0), ("run --ticks 1", 0), ("run no", 2)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_teem"));
        command.args(arguments.split(' ')).stderr(writer.try_clone().unwrap()).stdout(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "{arguments}");
    }
}

#[test]
fn names_stay_text_in_json_graphs_plots_and_the_terminal() {
    let name = "\"]; <b>\\N\u{1b}[2J\u{9b}\u{202e}\nerror: x";
    let mut arm = Gltf::arm();
    arm.json["nodes"][0]["name"] = name.into();
    arm.json["animations"][0]["name"] = name.into();
    // TOML escapes strings as JSON does.
    let quoted = json!(name);
    let scenario = format!(
        "{PAIR}\nname = {quoted}\nbehaviour = {quoted}\ncharacter = 'arm.glb'\n\
        [[behaviour]]\nname = {quoted}\nstate = [{{ name = {quoted} }}]\n\
        [[line]]\nname = {quoted}\nfrom = [1, -1]\nto = [1, 1]"
    );
    let lost = format!("{PAIR}\ncharacter = {quoted}");
    let folder = folder_of(&[
        ("arm.glb", arm.glb()),
        ("a.toml", scenario.into()),
        ("lost.toml", lost.into()),
    ]);
    assert_eq!(json(folder.path(), "inspect arm.glb")["clips"][0]["name"], name);
    assert_eq!(json(folder.path(), "run a.toml")["lines"][0]["name"], name);
    for arguments in [
        "inspect arm.glb",
        "inspect arm.glb --json",
        "pose arm.glb",
        "pose arm.glb --clip none",
        "inspect a.toml --graphviz a.dot",
        "run a.toml --plot a.png",
        "run lost.toml",
    ] {
        let output = teem(folder.path(), arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("<b>"), "{arguments}: {text}");
        assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{arguments}: {text:?}");
        assert!(!text.contains("\nerror: x"), "{arguments}: {text}");
    }
    assert!(image::open(folder.path().join("a.png")).is_ok());
    let graph = fs::read_to_string(folder.path().join("a.dot")).unwrap();
    let unescaped = graph.replace("\\\\", "").replace("\\\"", "");
    let outside_quotes: String = unescaped.split('"').step_by(2).collect();
    assert!(graph.contains("<b>") && !outside_quotes.contains("<b>") && !unescaped.contains("\\N"));
}
