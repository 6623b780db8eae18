//! Levels from Bevy's meshes.

use super::*;

fn add_mesh(app: &mut App, mesh: impl Into<Mesh>, place: Transform, parent: Entity) -> Entity {
    let mesh = app.world_mut().add_asset(mesh.into());
    app.world_mut().spawn((Mesh3d(mesh), place, ChildOf(parent))).id()
}

fn is_ground(app: &App, x: f32, z: f32) -> bool {
    crowd(app)
        .level()
        .unwrap()
        .ground([x, z], None)
        .is_some_and(|point| (point[1] - 2.0).abs() < 0.01)
}

#[test]
fn meshes_make_a_level_where_they_stand_and_members_wait_for_it() {
    let mut app = server();
    let top = app
        .world_mut()
        .spawn((CrowdLevel::from_meshes(), Transform::from_xyz(100.0, 2.0, 0.0)))
        .id();
    let spawn = CrowdSpawn::at([95.0, 2.0, 0.0]).goal(Goal::Reach(near(105.0, 0.0)));
    app.world_mut().spawn(CrowdKind::person().with_members([spawn]));
    step(&mut app, 3);
    assert!(crowd(&app).is_empty());

    add_mesh(&mut app, Plane3d::new(Vec3::Y, Vec2::splat(10.0)), default(), top);
    app.world_mut().spawn((Mesh3d::default(), ChildOf(top)));
    // It is mirrored, so its triangles wind the other way.
    let wall = add_mesh(
        &mut app,
        Cuboid::new(2.0, 3.0, 8.0),
        Transform::from_xyz(0.0, 1.5, 0.0).with_scale(vec3(-1.0, 1.0, 1.0)),
        top,
    );
    let bush =
        add_mesh(&mut app, Cuboid::new(2.0, 3.0, 2.0), Transform::from_xyz(5.0, 1.5, 0.0), top);
    app.world_mut().entity_mut(bush).insert(NotInLevel);
    step(&mut app, 2);
    assert!(!is_ground(&app, 100.0, 0.0) && is_ground(&app, 105.0, 0.0));
    let handle = heard::<CrowdSpawned>(&app)[0].handles[0];
    let mut widest: f32 = 0.0;
    for _ in 0..450 {
        app.update();
        widest = widest.max(position(&app, handle).z.abs());
    }
    assert!(widest > 4.0 && position(&app, handle).distance(vec3(105.0, 2.0, 0.0)) < 0.8);

    let mesh = app.world().get::<Mesh3d>(wall).unwrap().id();
    app.world_mut()
        .resource_mut::<Assets<Mesh>>()
        .insert(mesh, Cuboid::new(2.0, 3.0, 14.0).into())
        .unwrap();
    step(&mut app, 3);
    assert!(!is_ground(&app, 100.0, 6.0));
    app.world_mut().despawn(wall);
    step(&mut app, 1);
    assert!(is_ground(&app, 100.0, 0.0));
    app.world_mut().despawn(top);
    step(&mut app, 1);
    assert!(crowd(&app).level().is_none() && heard::<CrowdError>(&app).is_empty());
}

#[test]
fn meshes_with_no_ground_are_told_once() {
    let mut app = server();
    let top = app.world_mut().spawn(CrowdLevel::from_meshes()).id();
    add_mesh(&mut app, Plane3d::new(Vec3::X, Vec2::splat(10.0)), default(), top);
    step(&mut app, 5);
    assert!(matches!(heard::<CrowdError>(&app), [error] if error.entity == top));
}
