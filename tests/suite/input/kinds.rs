//! An output replaces only an empty file, or one of its own kind.

use std::fs;
use std::io::ErrorKind;

use teem::{World, save_file};

use crate::command::{refusal, teem};
use crate::{folder_of, picture};

/// Commands that end in the name of an output, and the extension that it needs. Each writes another kind.
const WRITERS: [(&str, &str); 7] = [
    ("run --agents 4 --ticks 1 --trajectories", ""),
    ("run --agents 4 --ticks 1 --timeline", ""),
    ("run --agents 4 --ticks 1 --save", ""),
    ("run --agents 4 --ticks 1 --plot", ".png"),
    ("bench circle --agents 4 --ticks 1 --rounds 1 --save-baseline", ""),
    ("inspect battle.toml --graphviz", ""),
    ("new --force", ".toml"),
];

#[test]
fn no_output_replaces_a_scenario_or_any_other_kind_of_file() {
    let folder =
        folder_of(&[("battle.toml", "[[group]]\npositions = [[0, 0]]\nitems = ['rifle']")]);
    let here = folder.path();
    let mut kinds: Vec<Vec<u8>> = Vec::new();
    for (index, (command, extension)) in WRITERS.iter().enumerate() {
        let name = format!("own{index}{extension}");
        fs::write(here.join(&name), "").unwrap();
        for _ in ["over an empty file", "over its own kind"] {
            teem(here, &format!("{command} {name}")).assert().success();
        }
        kinds.push(fs::read(here.join(name)).unwrap());
    }
    let foreign =
        ["notes\n", "{\"traceEvents\":[]}", "1 0 0.0 0.0 0.0\n", "[package]\nname = 'a'\n"];
    kinds.extend(foreign.map(Vec::from));
    for (own, (command, extension)) in WRITERS.iter().enumerate() {
        for (kind, bytes) in kinds.iter().enumerate() {
            if kind == own {
                continue;
            }
            let name = format!("other{extension}");
            fs::write(here.join(&name), bytes).unwrap();
            let said = refusal(here, &format!("{command} {name}"));
            assert!(said.contains(&name) && said.contains("not replaced"), "{command}: {said}");
            assert_eq!(&fs::read(here.join(name)).unwrap(), bytes, "{command}");
        }
    }
}

#[cfg(feature = "render")]
#[test]
fn no_picture_or_frame_replaces_another_kind_of_file() {
    let folder = folder_of(&["a.png", "a.gif", "frames/02.png"].map(|name| (name, "notes")));
    for out in ["a.png", "a.gif", "frames/##.png"] {
        let said = refusal(folder.path(), &format!("render --agents 4 --ticks 3 --out {out}"));
        assert!(said.contains("not replaced"), "{said}");
    }
    assert_eq!(fs::read_dir(folder.path().join("frames")).unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_new_scenario_goes_to_the_device_that_was_named() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("/dev/full", folder.path().join("full")).unwrap();
    assert!(refusal(folder.path(), "new full").contains("No space left"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_library_saves_by_the_same_rule() {
    let folder = folder_of(&[("a.toml", "[[group]]\npositions = [[0, 0]]")]);
    let snapshot = World::default().snapshot();
    let png = picture(image::ImageFormat::Png, [1, 1], |_, _| [0; 3]);
    let save =
        |name, bytes| save_file(folder.path().join(name), bytes).map_err(|error| error.kind());
    assert_eq!(save("a.toml", &snapshot), Err(ErrorKind::AlreadyExists));
    assert_eq!([save("kept", &snapshot), save("kept", &snapshot)], [Ok(()); 2]);
    assert_eq!(save("kept", &png), Err(ErrorKind::AlreadyExists));
    assert_eq!(save("kept", b"notes"), Err(ErrorKind::AlreadyExists));
}
