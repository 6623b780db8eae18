//! One program for all the tests, as each takes long to link.

#[path = "../../examples/common/mod.rs"]
mod common;

mod assets;
mod crowd;
mod level;
mod members;
mod pictures;

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy_teem::prelude::*;

const TICK: f64 = 1.0 / 30.0;

/// Every message of one type so far.
#[derive(Resource, Deref)]
struct Heard<M>(Vec<M>);

fn listen<M: Message + Clone>(app: &mut App) {
    let note = |mut messages: MessageReader<M>, mut heard: ResMut<Heard<M>>| {
        heard.0.extend(messages.read().cloned())
    };
    app.insert_resource(Heard::<M>(Vec::new())).add_systems(Last, note);
}

fn heard<M: Message>(app: &App) -> &[M] {
    app.world().resource::<Heard<M>>()
}

fn finish(mut app: App) -> App {
    app.add_plugins((listen::<CrowdEvent>, listen::<CrowdError>, listen::<CrowdSpawned>));
    common::start(&mut app, TICK);
    // No time passes in the first frame.
    app.update();
    app
}

fn files_in(folder: &Path) -> AssetPlugin {
    AssetPlugin { file_path: folder.display().to_string(), ..default() }
}

/// Bevy's threads are shared by all apps. By default a small machine has only one to compute on.
fn new_app() -> App {
    TaskPoolOptions::with_num_threads(6).create_default_pools();
    App::new()
}

/// An app with no renderer, whose assets are in this folder.
fn server_in(folder: &Path, plugin: TeemPlugin) -> App {
    let mut app = new_app();
    app.add_plugins((MinimalPlugins, files_in(folder), TransformPlugin, plugin));
    app.init_asset::<Mesh>();
    finish(app)
}

fn server() -> App {
    server_in(Path::new("."), TeemPlugin::default())
}

fn data() -> PathBuf {
    std::env::var_os("TEEM_TEST_DATA").expect("TEEM_TEST_DATA names the outside data").into()
}

fn crowd(app: &App) -> &Crowd {
    app.world().resource()
}

fn assets(app: &App) -> AssetServer {
    app.world().resource::<AssetServer>().clone()
}

fn step(app: &mut App, frames: usize) {
    (0..frames).for_each(|_| app.update());
}

/// Assets load on other threads, so this waits by frames. The bound only keeps a failure from hanging.
#[track_caller]
fn step_until(app: &mut App, is_done: impl Fn(&App) -> bool) {
    for _ in 0..30_000 {
        if is_done(app) {
            return;
        }
        app.update();
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    panic!("it never happened; errors: {:?}", heard::<CrowdError>(app));
}

fn position(app: &App, handle: teem::Handle) -> Vec3 {
    crowd(app).get(Column::POSITION, handle).unwrap().into()
}

fn near(x: f32, z: f32) -> Area {
    Area::new([x - 0.5, z - 0.5], [x + 0.5, z + 0.5])
}

#[test]
fn the_guides_program_is_the_first_example_and_has_under_forty_lines() {
    let program = include_str!("../../examples/first.rs").split_once("\n\n").unwrap().1;
    assert!(include_str!("../../../../docs/guides/bevy.md").contains(program));
    assert!(program.lines().count() < 40);
}
