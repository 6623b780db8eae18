//! A file reads others only from its own folder and below, unless its user allows more.

use std::fs;
use std::path::Path;

use image::ImageFormat::Png;
use serde_json::json;
use teem::{LoadError, LoadErrorKind, Loader, Model};
use tempfile::TempDir;

use crate::gltf_builder::Gltf;
use crate::{folder_of, open, picture};

/// A folder `upload`, and beside it `private`, with a picture and a buffer.
fn site() -> TempDir {
    let folder = folder_of(&[
        ("private/photo.png", picture(Png, [2, 2], |_, _| [9; 3])),
        ("private/arm.bin", Gltf::arm().binary),
        ("upload/art/readme", Vec::new()),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("../private", folder.path().join("upload/link")).unwrap();
    folder
}

/// Ways from `upload` to a file in `private`.
fn ways_out(site: &Path, name: &str) -> Vec<String> {
    let absolute = site.join("private").display().to_string();
    let mut folders =
        vec!["../private", "..\\PRIVATE", "%2E%2E%2Fprivate", "art/../../private", &absolute];
    if cfg!(unix) {
        folders.push("link");
    }
    folders.iter().map(|folder| format!("{folder}/{name}")).collect()
}

fn textured(uri: &str) -> Vec<u8> {
    let mut arm = Gltf::arm();
    arm.texture(0, &[[0.0; 2]; 3]);
    arm.json["images"] = json!([{ "uri": uri }]);
    arm.glb()
}

fn with_buffer(uri: &str) -> Vec<u8> {
    let Gltf { mut json, binary } = Gltf::arm();
    json["buffers"] = json!([{ "byteLength": binary.len(), "uri": uri }]);
    json.to_string().into()
}

fn load(loader: &Loader, site: &Path, bytes: &[u8]) -> Result<Model, LoadError> {
    loader.parse_gltf(bytes, site.join("upload/arm.gltf"))
}

#[track_caller]
fn assert_outside<T>(loaded: Result<T, LoadError>) {
    let error = loaded.err().expect("it was read");
    let said = error.to_string();
    assert_eq!(error.kind, LoadErrorKind::Outside, "{said}");
    assert!(said.contains("--root") && said.contains("Loader::root"), "{said}");
}

#[test]
fn a_texture_outside_is_left_out_and_a_buffer_is_refused_until_the_root_is_wider() {
    let site = site();
    let wider = Loader::default().root(site.path());
    for uri in ways_out(site.path(), "photo.png") {
        let model = load(&Loader::default(), site.path(), &textured(&uri)).unwrap();
        assert!(model.warnings().iter().any(|warning| warning.contains("--root")), "{uri}");
        assert_eq!(
            load(&wider, site.path(), &textured(&uri)).unwrap().warnings(),
            [""; 0],
            "{uri}"
        );
    }
    for uri in ways_out(site.path(), "arm.bin") {
        assert_outside(load(&Loader::default(), site.path(), &with_buffer(&uri)));
        assert_eq!(load(&wider, site.path(), &with_buffer(&uri)).unwrap().joints().len(), 2);
    }
    // The message does not tell what is there.
    assert_outside(load(&Loader::default(), site.path(), &with_buffer("../private/none.bin")));
}

#[test]
fn a_path_from_an_artists_machine_is_found_by_its_last_name() {
    let site = site();
    fs::copy(site.path().join("private/arm.bin"), site.path().join("upload/arm.bin")).unwrap();
    for uri in ["C:\\Art\\arm.bin", "/Volumes/art/arm.bin", "file:///D:/work/ARM.bin"] {
        let model = load(&Loader::default(), site.path(), &with_buffer(uri));
        assert_eq!(model.unwrap().joints().len(), 2, "{uri}");
    }
}

#[test]
fn a_scenario_names_any_file_and_can_widen_the_root_of_those() {
    let site = site();
    fs::write(site.path().join("upload/arm.glb"), textured("../private/photo.png")).unwrap();
    let files = |keys: &str| {
        let text = format!("{keys}\n[[group]]\npositions = [[0, 0]]\ncharacter = '../arm.glb'");
        fs::write(site.path().join("upload/art/a.toml"), text).unwrap();
        open(site.path().join("upload/art/a.toml")).files().count()
    };
    assert_eq!([files(""), files("root = '../../private'")], [1, 2]);
}

#[cfg(feature = "command")]
#[test]
fn every_command_that_reads_a_model_takes_a_root() {
    use crate::command::{refusal, teem};
    let site = site();
    fs::write(site.path().join("upload/arm.gltf"), with_buffer("../private/arm.bin")).unwrap();
    for command in [
        "inspect",
        "pose",
        "run --agents 2 --ticks 1 --character",
        "bench circle --agents 2 --ticks 1 --rounds 1 --character",
    ] {
        let command = format!("{command} upload/arm.gltf");
        assert!(refusal(site.path(), &command).contains("--root"), "{command}");
        teem(site.path(), &format!("{command} --root private")).assert().success();
    }
    assert!(refusal(site.path(), "path upload/arm.gltf --from 0,0 --to 1,1").contains("--root"));
}

#[cfg(unix)]
#[test]
fn a_course_reads_its_games_data_and_nothing_else() {
    let white = picture(Png, [4, 4], |_, _| [255; 3]);
    let terrains = b"*[name] snow [id] 3 [texture] snow.png\n*[name] ice [id] 0 [col] 0 0 0 [texture] ../../private.png";
    let site = folder_of(&[
        ("private.png", &white[..]),
        ("game/terrains/terrains.lst", terrains),
        ("game/terrains/snow.png", &white),
        ("game/courses/hill/course.dim", b"*[width] 10 [length] 20"),
        ("game/courses/hill/elev.png", &white),
        ("game/courses/hill/terrain.png", &picture(Png, [4, 4], |x, _| [255 * (x / 2) as u8; 3])),
    ]);
    let hill = site.path().join("game/courses/hill");
    let level = teem::load_course(&hill, &Default::default()).unwrap();
    let warnings = level.course().unwrap().warnings.join("\n");
    assert!(warnings.contains("--root") && !warnings.contains("snow"), "{warnings}");

    fs::remove_file(hill.join("elev.png")).unwrap();
    std::os::unix::fs::symlink(site.path().join("private.png"), hill.join("elev.png")).unwrap();
    assert_outside(teem::load_course(&hill, &Default::default()));
    Loader::default().root(site.path()).load_course(&hill, &Default::default()).unwrap();
}

#[cfg(unix)]
#[test]
fn old_formats_reach_only_their_own_kinds_of_file_outside_their_folder() {
    let site = folder_of(&[
        ("secret.txt", "<a.model></a.model>"),
        ("game/base.model", "<base.model></base.model>"),
        ("game/men/man.model", "<man.model><parent>base</parent></man.model>"),
        ("game/men/spy.model", "<spy.model><parent>link</parent></spy.model>"),
        ("game/far.cs", ""),
        ("game/1/2/3/near.cs", "exec(\"../../../far.cs\");"),
        ("game/1/2/3/4/named.cs", "exec(\"far.cs\");"),
        ("game/1/2/3/4/climbing.cs", "exec(\"../../../../far.cs\");"),
        ("game/guns/spy.cs", "exec(\"../../secret.txt\");"),
    ]);
    let game = site.path().join("game");
    std::os::unix::fs::symlink("../../secret.txt", game.join("men/link.model")).unwrap();
    assert_eq!(teem::load_actions(&[game.join("men/man.model")]).unwrap().warnings, [""; 0]);
    assert_outside(teem::load_actions(&[game.join("men/spy.model")]));
    let load = |name: &str| teem::load_items(&[game.join(name)], &Default::default());
    assert!(load("1/2/3/near.cs").is_ok() && load("1/2/3/4/named.cs").is_ok());
    assert_outside(load("guns/spy.cs"));
    assert_outside(load("1/2/3/4/climbing.cs"));
}
