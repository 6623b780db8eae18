//! Your own character in a crowd: any glTF or FBX file that has a clip to walk with.
//!
//!     cargo run --release --example own_character -- Hero.glb
//!
//! With `--features bevy/file_watcher`, the crowd changes as you save the file.

mod common;

use std::path::Path;

use bevy::prelude::*;
use bevy_teem::prelude::*;

fn main() -> Result {
    let file = std::env::args().nth(1).ok_or("give a character's file")?;
    let (files, name) = common::assets_beside(Path::new(&file))?;
    App::new()
        .add_plugins((DefaultPlugins.set(files), TeemPlugin::default(), common::daylight))
        .add_systems(Startup, move |commands: Commands, assets: Res<AssetServer>| {
            set_up(commands, &assets, &name)
        })
        .add_systems(Update, circle)
        .run();
    Ok(())
}

fn set_up(mut commands: Commands, assets: &AssetServer, name: &str) {
    let wander = Goal::Wander(Area::new([-45.0, -45.0], [45.0, 45.0]));
    // Some of them run.
    let speeds = [1.0, 1.3, 1.6, 3.5].into_iter().cycle();
    let members = common::grid(2000, 2.0)
        .zip(speeds)
        .map(|(place, speed)| CrowdSpawn::at(place).goal(wander).speed(speed));
    commands.spawn(CrowdKind::new(assets.load(name.to_owned())).with_members(members));
    commands.spawn(common::ground(assets, 1000.0));
    commands.spawn(common::sun());
    commands.spawn(Camera3d::default());
}

fn circle(time: Res<Time>, mut camera: Single<&mut Transform, With<Camera3d>>) {
    let eye = Quat::from_rotation_y(time.elapsed_secs() * 0.05) * Vec3::new(0.0, 7.0, 30.0);
    **camera = Transform::from_translation(eye).looking_at(Vec3::ZERO, Vec3::Y);
}
