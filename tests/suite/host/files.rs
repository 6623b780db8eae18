//! Files from a host's own source load as they do from the disk, and by the same rules.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use teem::files::{FileEntry, FileSource, LoadErrorKind, Loader};
use teem::{Overrides, Scenario, Simulation};

type Archive = BTreeMap<PathBuf, Vec<u8>>;

/// The samples, in a folder that is not on the disk.
fn archive() -> Archive {
    let mut files = Archive::new();
    let mut folders = vec![PathBuf::from("tests/samples")];
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let packed = Path::new("pack").join(path.strip_prefix("tests/samples").unwrap());
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(packed, std::fs::read(path).unwrap());
            }
        }
    }
    files
}

/// A source that cannot list its folders.
struct Blind(Archive);

impl FileSource for Blind {
    fn entry(&self, path: &Path) -> io::Result<FileEntry> {
        self.0.entry(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }
}

fn hash_after_a_second(scenario: &Scenario) -> u64 {
    let mut simulation = Simulation::new(scenario, &Overrides::default()).unwrap();
    crate::run(&mut simulation, 30);
    simulation.state_hash()
}

#[test]
fn a_scenario_and_all_that_it_names_come_from_the_source() {
    let expected = hash_after_a_second(&Scenario::load("tests/samples/hills.toml").unwrap());
    for loader in [Loader::with_source(archive()), Loader::with_source(Blind(archive()))] {
        let scenario = Scenario::load_with("pack/hills.toml", &loader).unwrap();
        assert_eq!(hash_after_a_second(&scenario), expected);

        let mut simulation = Simulation::new(&scenario, &Overrides::default()).unwrap();
        assert_eq!(
            simulation.warnings().len(),
            crate::open("tests/samples/hills.toml").warnings().len()
        );
        crate::run(&mut simulation, 10);
        let mut overrides = Overrides::default();
        overrides.loader = loader;
        let mut resumed =
            Simulation::resume(&simulation.snapshot().unwrap(), None, &overrides).unwrap();
        crate::run(&mut resumed, 20);
        assert_eq!(resumed.state_hash(), expected);
    }
}

#[test]
fn folders_and_levels_come_from_the_source() {
    let packed = Loader::with_source(archive());
    let disk = Loader::default();
    for name in ["slope", "ramp.obj", "rooms.map"] {
        let load = |loader: &Loader, folder: &str| {
            let level =
                loader.load_level(Path::new(folder).join(name), &Default::default()).unwrap();
            Vec::from_iter(level.triangles())
        };
        assert!(load(&packed, "./pack/fish/..") == load(&disk, "tests/samples"), "{name}");
    }
    let clips = |loader: &Loader, folder: &str| loader.load_model(folder).unwrap().clips();
    assert_eq!(clips(&packed, "pack/fish"), clips(&disk, "tests/samples/fish"));
}

#[test]
fn nothing_comes_from_the_disk_or_from_outside_a_file_s_folder() {
    let model = |uri: &str| {
        let file = serde_json::json!({
            "asset": { "version": "2.0" },
            "buffers": [{ "uri": uri, "byteLength": 1 }],
            "nodes": [{ "name": "only" }],
        });
        (PathBuf::from("heroes/hero.gltf"), file.to_string().into_bytes())
    };
    let loader = |uri: &str| {
        Loader::with_source(Archive::from([model(uri), ("secret.bin".into(), vec![1])]))
    };
    for uri in ["../secret.bin", "../../../secret.bin", "/secret.bin"] {
        let error = loader(uri).load_gltf("heroes/hero.gltf").unwrap_err();
        assert_eq!(error.kind, LoadErrorKind::Outside, "{uri}: {error}");
        let widened = loader(uri).root("").load_gltf("heroes/hero.gltf");
        assert!(
            widened.is_ok() || widened.is_err_and(|error| error.kind == LoadErrorKind::Malformed),
            "{uri}"
        );
    }
    let on_disk = std::path::absolute("tests/samples/arm.glb").unwrap();
    assert_eq!(loader("").load_gltf(on_disk).unwrap_err().kind, LoadErrorKind::Unreadable);
}

#[cfg(feature = "lua")]
#[test]
fn scripts_come_from_the_source_and_a_message_cannot_pass_for_a_place() {
    let files = [
        ("game/lua/init.lua", "dofile('MORE.lua')"),
        ("game/lua/more.lua", "\n\nerror({})"),
        ("game/sly.lua", "\nerror('elsewhere.lua: line 7: no', 0)"),
    ];
    let mut settings = teem::ScriptSettings::default();
    settings.loader =
        Loader::with_source(Archive::from(files.map(|(name, text)| (name.into(), text.into()))));
    let load =
        |path: &str| teem::Scripts::load(path, &mut teem::World::default(), &settings).unwrap_err();
    let error = load("game");
    assert_eq!((error.path, &error.place[..]), ("game/lua/more.lua".into(), "line 3"));
    let error = load("game/sly.lua");
    assert_eq!((error.path, &error.place[..]), ("game/sly.lua".into(), "line 2"));
}
