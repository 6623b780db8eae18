//! The CPU time of a frame of walking Foxes: with this plug-in, and with Bevy's own skinned meshes and animation player.
//!
//!     cargo bench --bench foxes -- Fox.glb
//!
//! The whole app runs, with its renderer, on a device that does nothing, so no time is the GPU's or a driver's. Each round is a new
//! process, and the sides take turns.

#[path = "../examples/common/mod.rs"]
mod common;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::renderer::{
    RenderAdapter, RenderAdapterInfo, RenderInstance, RenderQueue, WgpuWrapper,
};
use bevy::render::settings::RenderCreation;
use bevy::tasks::block_on;
use bevy::world_serialization::WorldInstanceReady;
use bevy_teem::prelude::*;
use cpu_time::ProcessTime;

const ROUNDS: usize = 5;
const FRAMES: usize = 60;
const SPACING: f32 = 2.0;
/// The file is in centimetres.
const SCALE: f32 = 0.01;
const WALK: usize = 1;
const SPEED: f32 = 1.0;

/// With these, Bevy takes the paths that it does on a desktop GPU.
fn desktop_limits() -> wgpu::Limits {
    wgpu::Limits {
        max_buffer_size: 1 << 30,
        max_storage_buffer_binding_size: 1 << 30,
        max_bind_groups: 8,
        max_sampled_textures_per_shader_stage: 1 << 16,
        max_samplers_per_shader_stage: 1 << 16,
        max_storage_buffers_per_shader_stage: 64,
        max_storage_textures_per_shader_stage: 64,
        max_binding_array_elements_per_shader_stage: 1 << 19,
        max_binding_array_sampler_elements_per_shader_stage: 1 << 16,
        max_immediate_size: 256,
        ..default()
    }
}

fn idle_device() -> Result<RenderCreation> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::NOOP;
    descriptor.backend_options.noop.enable = true;
    let instance = wgpu::Instance::new(descriptor);
    let adapter = block_on(instance.request_adapter(&default()))?;
    // It claims every feature, but no format of its own.
    let unwanted = wgpu::Features::all_experimental_mask()
        | wgpu::Features::MAPPABLE_PRIMARY_BUFFERS
        | wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
    let (device, queue) = block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: adapter.features() - unwanted,
        required_limits: desktop_limits(),
        ..default()
    }))?;
    Ok(RenderCreation::manual(
        device.into(),
        RenderQueue(Arc::new(WgpuWrapper::new(queue))),
        RenderAdapterInfo(WgpuWrapper::new(adapter.get_info())),
        RenderAdapter(Arc::new(WgpuWrapper::new(adapter))),
        RenderInstance(Arc::new(WgpuWrapper::new(instance))),
    ))
}

#[derive(Component)]
struct Fox;

/// Bevy's Foxes only go straight on, while Teem's also look for neighbours and choose their gaits.
fn add_bevys_foxes(app: &mut App, name: &str, count: usize) {
    let assets = app.world().resource::<AssetServer>().clone();
    let (graph, walk) = AnimationGraph::from_clip(
        assets.load(GltfAssetLabel::Animation(WALK).from_asset(name.to_owned())),
    );
    let graph = assets.add(graph);
    let scene = assets.load(GltfAssetLabel::Scene(0).from_asset(name.to_owned()));
    for place in common::grid(count, SPACING) {
        app.world_mut().spawn((
            Fox,
            WorldAssetRoot(scene.clone()),
            Transform::from_translation(place).with_scale(Vec3::splat(SCALE)),
        ));
    }
    app.add_observer(
        move |ready: On<WorldInstanceReady>,
              mut commands: Commands,
              children: Query<&Children>,
              mut players: Query<&mut AnimationPlayer>| {
            for child in children.iter_descendants(ready.entity) {
                if let Ok(mut player) = players.get_mut(child) {
                    player.play(walk).repeat().seek_to(child.index_u32() as f32 * 0.618 % 0.7);
                    commands.entity(child).insert(AnimationGraphHandle(graph.clone()));
                }
            }
        },
    );
    app.add_systems(Update, |time: Res<Time>, mut foxes: Query<&mut Transform, With<Fox>>| {
        foxes.iter_mut().for_each(|mut fox| fox.translation.z += SPEED * time.delta_secs());
    });
}

fn add_teems_foxes(app: &mut App, name: &str, count: usize) {
    let model = app.world().resource::<AssetServer>().load(name.to_owned());
    let foxes = common::grid(count, SPACING)
        .map(|place| CrowdSpawn::at(place).goal(Goal::Direction([0.0, 1.0])).speed(SPEED));
    app.world_mut().spawn(CrowdKind::new(model).with_members(foxes));
}

fn count_foxes(app: &mut App) -> usize {
    match app.world().get_resource::<bevy_teem::CrowdPoses>() {
        Some(poses) => poses.character_count(),
        None => app.world_mut().query::<&AnimationGraphHandle>().iter(app.world()).count(),
    }
}

/// The median milliseconds of a frame, summed over all threads.
fn time_frames(file: &str, side: &str, count: usize) -> Result<f64> {
    let (files, name) = common::assets_beside(Path::new(file))?;
    // A file that failed to load would be waited for without end.
    teem::load_model(file)?;
    let renderer = RenderPlugin {
        render_creation: idle_device()?,
        synchronous_pipeline_compilation: true,
        ..default()
    };
    let mut app = App::new();
    app.add_plugins(common::windowless().set(files).set(renderer));
    if side == "teem" {
        app.add_plugins(TeemPlugin::default());
    }
    common::start(&mut app, 1.0 / 60.0);
    match side {
        "teem" => add_teems_foxes(&mut app, &name, count),
        _ => add_bevys_foxes(&mut app, &name, count),
    }
    let assets = app.world().resource::<AssetServer>().clone();
    app.world_mut().spawn(common::ground(&assets, 1000.0));
    app.world_mut().spawn(common::sun());
    // It sees them all.
    let half = (count.max(100) as f32).sqrt() * SPACING / 2.0;
    let eye = Transform::from_xyz(0.0, half, 2.8 * half).looking_at(Vec3::ZERO, Vec3::Y);
    let target = common::canvas(&mut app, 1920, 1080);
    app.world_mut().spawn((Camera3d::default(), eye, target));

    while count_foxes(&mut app) < count {
        app.update();
    }
    (0..20).for_each(|_| app.update());
    let time = |_| {
        let start = ProcessTime::now();
        app.update();
        start.elapsed().as_secs_f64() * 1000.0
    };
    Ok(median((0..FRAMES).map(time).collect()))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn round(file: &str, side: &str, count: usize) -> Result<f64> {
    let output =
        Command::new(std::env::current_exe()?).args([file, side, &count.to_string()]).output()?;
    let time = String::from_utf8(output.stdout)?.trim().parse();
    time.map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned().into())
}

fn compare(file: &str) -> Result {
    println!("Foxes  Bevy, ms  Teem, ms  ratio  no Foxes, ms  ratio of what Foxes add");
    for count in [1000, 10_000] {
        let mut times: [Vec<f64>; 3] = default();
        for _ in 0..ROUNDS {
            for (times, (side, count)) in
                times.iter_mut().zip([("bevy", count), ("teem", count), ("bevy", 0)])
            {
                times.push(round(file, side, count)?);
            }
        }
        let [bevy, teem, empty] = times.map(median);
        let ratio = bevy / teem;
        let added = (bevy - empty) / (teem - empty);
        println!("{count:5}  {bevy:8.2}  {teem:8.2}  {ratio:5.1}  {empty:12.2}  {added:23.1}");
    }
    Ok(())
}

fn main() -> Result {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match &arguments[..] {
        [file] => compare(file),
        [file, side, count] => {
            time_frames(file, side, count.parse()?).map(|time| println!("{time}"))
        }
        _ => Err("give the path of Khronos's Fox.glb".into()),
    }
}
