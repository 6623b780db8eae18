//! A thousand people stroll about a square.

use bevy::prelude::*;
use bevy_teem::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, TeemPlugin::default()))
        .add_systems(Startup, set_up)
        .run();
}

fn set_up(mut commands: Commands, assets: Res<AssetServer>) {
    let wander = Goal::Wander(Area::new([-25.0, -25.0], [25.0, 25.0]));
    let grid = (0..1000).map(|index| [(index % 40 - 20) as f32, 0.0, (index / 40 - 12) as f32]);
    let people = grid.map(|place| CrowdSpawn::at(place).goal(wander));
    commands.spawn(CrowdKind::person().with_machine(Machine::stroll()).with_members(people));

    commands.spawn((
        Mesh3d(assets.add(Plane3d::new(Vec3::Y, Vec2::splat(100.0)).into())),
        MeshMaterial3d::<StandardMaterial>(assets.add(Color::srgb(0.4, 0.45, 0.35).into())),
    ));
    commands.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        Transform::from_xyz(1.0, 2.0, 1.5).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    commands.spawn((
        Camera3d::default(),
        Transform::from_xyz(0.0, 8.0, 30.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
}
