//! A player with a lantern walks through a crowd, in a yard that is made of Bevy's meshes.
//!
//! W, A, S and D or the arrows walk, Shift runs, and G shows the gizmos.

mod common;

use bevy::prelude::*;
use bevy_teem::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, TeemPlugin::default(), TeemGizmosPlugin, common::daylight))
        .add_systems(Startup, (build_yard, add_people, toggle_gizmos))
        .add_systems(
            Update,
            (
                walk,
                toggle_gizmos
                    .run_if(|keys: Res<ButtonInput<KeyCode>>| keys.just_pressed(KeyCode::KeyG)),
            ),
        )
        .add_systems(
            PostUpdate,
            follow.after(TeemSystems::Follow).before(TransformSystems::Propagate),
        )
        .run();
}

const BLOCKS: [Vec3; 4] = [
    vec3(-12.0, 2.0, -12.0),
    vec3(12.0, 2.0, -12.0),
    vec3(-12.0, 2.0, 12.0),
    vec3(12.0, 2.0, 12.0),
];

fn build_yard(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(CrowdLevel::from_meshes()).with_children(|yard| {
        yard.spawn(common::ground(&assets, 64.0));
        for centre in BLOCKS {
            let block =
                common::solid(&assets, Cuboid::new(8.0, 4.0, 8.0), Color::srgb(0.7, 0.45, 0.35));
            yard.spawn((block, Transform::from_translation(centre)));
        }
    });
    commands.spawn(common::sun());
    commands.spawn((Camera3d::default(), CrowdFocus(40.0)));
}

fn add_people(mut commands: Commands, assets: Res<AssetServer>) {
    let is_free = |place: &Vec3| {
        place.length() > 1.0
            && BLOCKS.iter().all(|block| (*place - *block).xz().abs().max_element() > 4.5)
    };
    let wander = Goal::Wander(Area::new([-31.0, -31.0], [31.0, 31.0]));
    let people =
        common::grid(1600, 1.5).filter(is_free).map(|place| CrowdSpawn::at(place).goal(wander));
    let kind = commands
        .spawn(CrowdKind::person().with_machine(Machine::stroll()).with_members(people))
        .id();

    let lantern = StandardMaterial { emissive: LinearRgba::rgb(8.0, 4.0, 1.0), ..default() };
    commands.spawn((
        CrowdMember::spawn(kind, CrowdSpawn::at(Vec3::ZERO).tint([255, 40, 40])),
        Driven::default(),
        children![(
            JointAttachment::new("hand.r"),
            Mesh3d(assets.add(Sphere::new(0.1).into())),
            MeshMaterial3d(assets.add(lantern)),
            PointLight {
                color: Color::srgb(1.0, 0.6, 0.2),
                intensity: 60_000.0,
                range: 6.0,
                ..default()
            },
        )],
    ));
}

fn walk(keys: Res<ButtonInput<KeyCode>>, mut player: Single<&mut Driven>) {
    let held = |either: [KeyCode; 2]| f32::from(keys.any_pressed(either));
    let right =
        held([KeyCode::KeyD, KeyCode::ArrowRight]) - held([KeyCode::KeyA, KeyCode::ArrowLeft]);
    let back = held([KeyCode::KeyS, KeyCode::ArrowDown]) - held([KeyCode::KeyW, KeyCode::ArrowUp]);
    let speed = if keys.pressed(KeyCode::ShiftLeft) { 4.0 } else { 1.5 };
    player.0 = Vec3::new(right, 0.0, back).normalize_or_zero() * speed;
}

fn follow(
    player: Single<&Transform, With<Driven>>,
    mut camera: Single<&mut Transform, (With<Camera3d>, Without<Driven>)>,
) {
    let chest = player.translation + Vec3::Y * 1.2;
    **camera =
        Transform::from_translation(chest + Vec3::new(0.0, 4.5, 8.0)).looking_at(chest, Vec3::Y);
}

fn toggle_gizmos(mut store: ResMut<GizmoConfigStore>) {
    store.config_mut::<CrowdGizmos>().0.enabled ^= true;
}
