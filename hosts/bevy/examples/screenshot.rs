//! Draws a crowd to a PNG, with no window.
//!
//!     cargo run --release --example screenshot -- crowd.png [COUNT] [CHARACTER]

mod common;

use std::path::Path;

use bevy::prelude::*;
use bevy_teem::prelude::*;

const SPACING: f32 = 1.8;
/// So that they are under way.
const TICKS: u64 = 120;

fn main() -> Result {
    let mut arguments = std::env::args().skip(1);
    let path = arguments
        .next()
        .ok_or("give the path of a PNG, and perhaps a count and a character's file")?;
    let count: usize = arguments.next().map_or(Ok(5000), |count| count.parse())?;
    let (files, name) =
        arguments.next().map(|file| common::assets_beside(Path::new(&file))).transpose()?.unzip();

    let mut app = App::new();
    app.add_plugins((
        common::windowless().set(files.unwrap_or_default()),
        TeemPlugin::default(),
        common::daylight,
    ));
    common::start(&mut app, 1.0 / 30.0);
    let assets = app.world().resource::<AssetServer>().clone();
    let half = (count as f32).sqrt() * SPACING / 2.0;
    let wander = Goal::Wander(Area::new([-half, -half], [half, half]));
    let people = common::grid(count, SPACING).map(|place| CrowdSpawn::at(place).goal(wander));
    let kind = name.map_or_else(CrowdKind::person, |name| CrowdKind::new(assets.load(name)));
    app.world_mut().spawn(kind.with_members(people));
    app.world_mut().spawn(common::ground(&assets, 10_000.0));
    app.world_mut().spawn(common::sun());

    let mut ticks = 0;
    while ticks < TICKS {
        app.update();
        if let Some(error) = app.world_mut().resource_mut::<Messages<CrowdError>>().drain().next() {
            return Err(error.message.into());
        }
        // Nobody is there until the character has loaded.
        if app.world().resource::<Crowd>().len() == count {
            ticks += 1;
        }
    }

    let target = common::canvas(&mut app, 1600, 900);
    let eye = Vec3::new(0.0, 4.0 + half / 40.0, half + 6.0);
    app.world_mut().spawn((
        Camera3d::default(),
        target.clone(),
        Transform::from_translation(eye).looking_to(Vec3::new(0.0, -0.24, -1.0), Vec3::Y),
        DistanceFog {
            color: common::SKY,
            falloff: FogFalloff::from_visibility(1500.0),
            ..default()
        },
    ));
    // Bevy takes a few frames to load its shaders.
    for _ in 0..3 {
        app.update();
    }
    common::photograph(&mut app, target).try_into_dynamic()?.to_rgb8().save(&path)?;
    println!(
        "{path}: {} of {count} drawn",
        app.world().resource::<bevy_teem::CrowdPoses>().character_count()
    );
    Ok(())
}
