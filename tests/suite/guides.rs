//! Follows each guide in an empty folder: saves its files, types its commands, and looks for the output that it shows.
//! Its Rust runs as a doctest, and the hosts test their own guides.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use tempfile::TempDir;

use crate::data;

fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// A block starts with the name of its file, which may go on from an earlier one.
fn save(block: &str, folder: &Path) {
    let title = block.lines().next().unwrap().strip_prefix("# ").unwrap();
    match title.strip_suffix(", continued") {
        Some(name) => {
            let earlier = fs::read_to_string(folder.join(name)).unwrap();
            fs::write(folder.join(name), earlier + block).unwrap();
        }
        None => fs::write(folder.join(title), block).unwrap(),
    }
}

/// Gives what it prints.
fn type_in(line: &str, folder: &Path) -> String {
    let (line, comment) = line.split_once('#').unwrap_or((line, ""));
    let arguments = line.strip_prefix("teem ").expect("a guide's commands are all Teem's");
    // No verdict may depend on a time.
    let more = match arguments.strip_prefix("bench ") {
        Some(rest) if rest.starts_with("--baseline") => "--patience 0 --tolerance 1e6",
        Some(_) => "--rounds 2 --patience 0",
        None => "",
    };
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("\"$0\" {arguments} {more}"), env!("CARGO_BIN_EXE_teem")]);
    let outcome = shell.current_dir(folder).assert().code(i32::from(comment.trim() == "fails"));
    let output = outcome.get_output();
    let told = String::from_utf8_lossy(&output.stderr);
    assert!(!told.contains("warning") || !more.is_empty(), "{line}: {told}");
    String::from_utf8_lossy(&output.stdout).into()
}

/// The user starts with copies of `own_files`, under these names.
fn follow(guide: &str, own_files: &[(&Path, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, name) in own_files {
        if path.is_dir() {
            crate::input::copy_folder(path, &folder.path().join(name));
        } else {
            fs::copy(path, folder.path().join(name)).unwrap();
        }
    }
    let page = fs::read_to_string(format!("docs/guides/{guide}.md")).unwrap();
    let mut printed = String::new();
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("toml", text) => save(text, folder.path()),
            ("sh", lines) => {
                printed = lines.lines().map(|line| type_in(line, folder.path())).collect()
            }
            ("text", lines) => {
                for line in lines.lines() {
                    let is_printed = printed.lines().any(|own| words(own) == words(line));
                    assert!(is_printed, "{guide}: {line:?} is not in:\n{printed}");
                }
            }
            _ => {}
        }
    }
    folder
}

#[track_caller]
fn assert_pictures(folder: &TempDir, names: &[&str]) {
    for name in names {
        let picture = image::open(folder.path().join(name)).unwrap().into_rgb8();
        let colours = std::collections::BTreeSet::from_iter(picture.pixels().map(|pixel| pixel.0));
        assert!(colours.len() > 100, "{name}");
    }
}

#[test]
fn the_study_runs_as_it_says() {
    let folder = follow("study", &[]);
    assert_pictures(&folder, &["plan.png"]);
    let people = fs::read_to_string(folder.path().join("people.csv")).unwrap();
    assert_eq!(people.lines().count(), 1 + 20 * 150);
}

#[test]
fn the_bench_passes_and_fails_as_it_says() {
    assert!(follow("bench", &[]).path().join("square.json").is_file());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_battle_runs_as_it_says() {
    assert_pictures(&follow("battle", &[]), &["clash.png"]);
}

#[test]
#[ignore = "needs a graphics adapter and the outside data"]
fn a_character_of_one_s_own_runs_as_it_says() {
    let folder = follow("characters", &[(&data("gltf/KayKit/Knight.glb"), "Hero.glb")]);
    assert_pictures(&folder, &["crowd.png", "knights.png"]);
}

#[test]
#[ignore = "needs a graphics adapter and the outside data"]
fn a_level_of_one_s_own_runs_as_it_says() {
    let town = data("levels/town/town.gltf");
    let folder = follow("level", &[(&town, "Town.gltf"), (&data("levels/town/c"), "c")]);
    assert_pictures(&folder, &["town.png", "plan.png"]);
}
