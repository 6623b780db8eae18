//! What the examples and the tests share: a stage, and an app with no window.

// Each uses only some of it.
#![allow(dead_code)]

use std::path::Path;
use std::sync::mpsc::channel;
use std::time::Duration;

use bevy::app::{PluginGroupBuilder, PluginsState};
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;

pub const SKY: Color = Color::srgb(0.62, 0.74, 0.88);

pub fn sun() -> impl Bundle {
    (
        DirectionalLight { shadow_maps_enabled: true, illuminance: 6000.0, ..default() },
        Transform::from_xyz(1.5, 2.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y),
    )
}

/// Sets the sky's colour and its light.
pub fn daylight(app: &mut App) {
    app.insert_resource(ClearColor(SKY))
        .insert_resource(GlobalAmbientLight { brightness: 500.0, ..default() });
}

/// A mesh in one colour.
pub fn solid(assets: &AssetServer, shape: impl Into<Mesh>, colour: Color) -> impl Bundle {
    let material = StandardMaterial { base_color: colour, perceptual_roughness: 1.0, ..default() };
    (Mesh3d(assets.add(shape.into())), MeshMaterial3d(assets.add(material)))
}

pub fn ground(assets: &AssetServer, width: f32) -> impl Bundle {
    solid(assets, Plane3d::new(Vec3::Y, Vec2::splat(width / 2.0)), Color::srgb(0.52, 0.52, 0.47))
}

/// Places in a square round the origin, so many metres apart.
pub fn grid(count: usize, spacing: f32) -> impl Iterator<Item = Vec3> {
    let side = (count as f32).sqrt().ceil() as usize;
    let at = move |index: usize| (index as f32 - (side - 1) as f32 / 2.0) * spacing;
    (0..count).map(move |index| Vec3::new(at(index % side), 0.0, at(index / side)))
}

/// Has assets come from the folder of a file, and gives the file's name there.
pub fn assets_beside(file: &Path) -> std::io::Result<(AssetPlugin, String)> {
    let file = file
        .canonicalize()
        .map_err(|error| std::io::Error::other(format!("{}: {error}", file.display())))?;
    let text =
        |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let plugin = AssetPlugin { file_path: text(file.parent().map(Path::as_os_str)), ..default() };
    Ok((plugin, text(file.file_name())))
}

/// Bevy's plug-ins, for frames that are each finished, in full, before `App::update` returns.
pub fn windowless() -> PluginGroupBuilder {
    DefaultPlugins
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<WinitPlugin>()
        .disable::<PipelinedRenderingPlugin>()
}

/// Does what `App::run` would before the first frame. Each frame then takes one tick, of so many seconds.
pub fn start(app: &mut App, seconds: f64) {
    app.insert_resource(Time::<Fixed>::from_seconds(seconds));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(seconds)));
    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
}

/// Somewhere for a camera to draw.
pub fn canvas(app: &mut App, width: u32, height: u32) -> RenderTarget {
    let image = Image::new_target_texture(width, height, TextureFormat::Rgba8UnormSrgb, None);
    app.world_mut().add_asset(image).into()
}

/// The picture of the next frame. It takes more frames to arrive, in which the clock is stopped.
pub fn photograph(app: &mut App, target: RenderTarget) -> Image {
    let (sender, receiver) = channel();
    let send = move |captured: On<ScreenshotCaptured>| _ = sender.send(captured.image.clone());
    app.world_mut().spawn(Screenshot(target)).observe(send);
    app.update();
    let was_paused = app.world().resource::<Time<Virtual>>().is_paused();
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    let picture = loop {
        if let Ok(picture) = receiver.try_recv() {
            break picture;
        }
        app.update();
    };
    if !was_paused {
        app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    }
    picture
}
