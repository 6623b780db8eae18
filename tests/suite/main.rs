//! Teem as its users see it. It is one binary, because linking each costs more than running it.

mod actions;
mod animated_scenarios;
mod animation_limits;
mod armed;
mod bad_files;
mod behaviours;
#[cfg(feature = "command")]
mod bench;
mod bigworld;
mod blending;
mod characters;
mod clip_files;
#[cfg(feature = "command")]
mod command;
mod courses;
mod crowds;
mod detail;
#[cfg(feature = "wgpu30")]
mod drawing_limits;
#[cfg(feature = "wgpu30")]
mod embedding;
mod extremes;
mod far_crowd;
mod feet;
mod filters;
mod gltf_builder;
mod groups;
#[cfg(all(feature = "command", feature = "render", unix))]
mod guides;
mod host;
mod import;
mod input;
mod item_looks;
mod items;
mod levels;
mod matcher;
mod measuring;
mod network;
#[cfg(feature = "command")]
mod newcomer;
#[cfg(all(feature = "command", feature = "wgpu30"))]
mod pictures;
mod playback;
mod real_characters;
#[cfg(feature = "render")]
mod render;
mod repeatable;
mod routes;
mod scale;
mod scenario;
#[cfg(feature = "render")]
mod scenes;
#[cfg(feature = "lua")]
mod script_limits;
#[cfg(feature = "lua")]
mod script_repeats;
#[cfg(feature = "lua")]
mod scripts;
mod shapes;
mod snapshots;
mod stage;
mod studies;
mod sweeps;
mod torque;
mod trackers;
mod visuals;
mod walking;
#[cfg(all(feature = "command", feature = "viewer", target_os = "linux"))]
mod window;

use std::path::PathBuf;

use teem::{Column, Overrides, Scenario, Simulation, World};

/// Seconds in a tick.
const DT: f32 = 1.0 / 30.0;

/// A file of the outside data.
fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TEEM_TEST_DATA").expect("TEEM_TEST_DATA names the data folder"))
        .join(name)
}

/// A file of Debian's `extremetuxracer-data`.
fn tux_racer(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TEEM_TEST_TUX_RACER").unwrap_or("/usr/share/games/etr".into()))
        .join(name)
}

/// A new folder with these files.
fn folder_of<T: AsRef<[u8]>>(files: &[(&str, T)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

/// A picture's file.
fn picture(
    format: image::ImageFormat,
    [width, height]: [u32; 2],
    colour: impl Fn(u32, u32) -> [u8; 3],
) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_fn(width, height, |x, y| colour(x, y).into())
        .write_to(&mut bytes, format)
        .unwrap();
    bytes.into_inner()
}

fn step(world: &mut World, ticks: usize) {
    for _ in 0..ticks {
        world.step(DT).unwrap();
    }
}

fn read<T: Clone + Default>(world: &World, column: Column<T>) -> Vec<T> {
    let mut values = vec![T::default(); world.len()];
    world.read(column, &mut values).unwrap();
    values
}

fn open(path: impl AsRef<std::path::Path>) -> Simulation {
    Simulation::new(&Scenario::load(path).unwrap(), &Overrides::default()).unwrap()
}

fn start(text: &str) -> Simulation {
    Simulation::new(&Scenario::parse(text, "test.toml").unwrap(), &Overrides::default()).unwrap()
}

/// Starts a built-in scenario with this many agents.
fn start_built_in(name: &str, agents: usize) -> Simulation {
    let mut overrides = Overrides::default();
    overrides.agents = Some(agents);
    Simulation::new(&Scenario::built_in(name).unwrap(), &overrides).unwrap()
}

/// Steps this many times, and records each step.
fn measure(simulation: &mut Simulation, ticks: usize) -> teem::Analysis {
    let mut analysis = teem::Analysis::new(simulation);
    for _ in 0..ticks {
        run(simulation, 1);
        analysis.record(simulation);
    }
    analysis
}

fn run(simulation: &mut Simulation, ticks: usize) {
    for _ in 0..ticks {
        simulation.step().unwrap();
    }
}

#[track_caller]
fn assert_close(found: impl Into<[f32; 3]>, expected: impl Into<[f32; 3]>, tolerance: f32) {
    let found = glam::Vec3::from(found.into());
    let expected = glam::Vec3::from(expected.into());
    assert!(
        found.distance(expected) <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

/// Where everyone who is in the world is, on the ground plane, in the order of their ids.
fn places(simulation: &Simulation) -> Vec<glam::Vec2> {
    simulation.positions().flatten().map(|[x, _, z]| glam::Vec2::new(x, z)).collect()
}

/// Steps until everyone has arrived, for at most `seconds`, calling `check` after each step.
#[track_caller]
fn run_to_arrival(
    simulation: &mut Simulation,
    seconds: f64,
    mut check: impl FnMut(&Simulation),
) -> teem::Analysis {
    let mut analysis = teem::Analysis::new(simulation);
    while analysis.arrived < simulation.handles().len() {
        assert!(
            simulation.world().time() < seconds,
            "only {} arrived; all are at {:?}",
            analysis.arrived,
            places(simulation)
        );
        simulation.step().unwrap();
        analysis.record(simulation);
        check(simulation);
    }
    analysis
}
