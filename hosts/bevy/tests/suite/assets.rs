//! Loading and reloading.

use super::*;

fn floor(width: u32) -> String {
    format!("POLYGON ((0 0, {width} 0, {width} 10, 0 10, 0 0))")
}

#[test]
fn a_level_is_reloaded_under_its_crowd() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("hall.wkt"), floor(20)).unwrap();
    let mut app = server_in(folder.path(), default());
    let level = CrowdLevel::Asset(assets(&app).load("hall.wkt"));
    app.world_mut()
        .spawn((level, CrowdKind::person().with_members([CrowdSpawn::at([15.0, 0.0, 5.0])])));
    step_until(&mut app, |app| crowd(app).len() == 1);
    let handle = heard::<CrowdSpawned>(&app)[0].handles[0];
    assert_eq!(position(&app, handle).x, 15.0);

    std::fs::write(folder.path().join("hall.wkt"), floor(10)).unwrap();
    assets(&app).reload("hall.wkt");
    step_until(&mut app, |app| position(app, handle).x <= 10.0);
}

#[test]
fn a_bad_file_is_told_once_by_name() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Hero.glb"), "glTF and no more").unwrap();
    let mut app = server_in(folder.path(), default());
    let kind = CrowdKind::new(assets(&app).load("Hero.glb"));
    app.world_mut().spawn(kind);
    step_until(&mut app, |app| !heard::<CrowdError>(app).is_empty());
    step(&mut app, 5);
    assert!(matches!(heard::<CrowdError>(&app), [error] if error.message.contains("Hero.glb")));
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn a_character_is_reloaded_and_its_members_go_on() {
    let folder = tempfile::tempdir().unwrap();
    let save =
        |file: &str| std::fs::copy(data().join(file), folder.path().join("Hero.glb")).unwrap();
    save("gltf/CesiumMan.glb");
    let mut app = server_in(folder.path(), default());
    let spawn = CrowdSpawn::at(Vec3::ZERO).goal(Goal::Direction([1.0, 0.0]));
    let kind = CrowdKind::new(assets(&app).load("Hero.glb")).with_members([spawn]);
    app.world_mut().spawn(kind);
    step_until(&mut app, |app| crowd(app).len() == 1);
    let handle = heard::<CrowdSpawned>(&app)[0].handles[0];
    let joints =
        |app: &App| crowd(app).character(crowd(app).kinds().next().unwrap()).unwrap().joint_count();
    step(&mut app, 30);
    let joints_before = joints(&app);
    let before = position(&app, handle);

    save("gltf/KayKit/Knight.glb");
    assets(&app).reload("Hero.glb");
    step_until(&mut app, |app| joints(app) == 41);
    step(&mut app, 30);
    assert!(joints_before != 41 && position(&app, handle).x > before.x + 1.0);
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn a_file_that_names_others_gives_what_it_does_from_the_disk() {
    let mut app = server_in(&data(), default());
    let level = CrowdLevel::Asset(assets(&app).load("levels/town/town.gltf"));
    app.world_mut().spawn(level);
    step_until(&mut app, |app| crowd(app).level().is_some());
    let expected = teem::load_level(data().join("levels/town/town.gltf"), &default()).unwrap();
    let level = crowd(&app).level().unwrap();
    assert!(level.triangles().eq(expected.triangles()));
    assert!(level.scenery().unwrap().materials.iter().any(|material| material.texture.is_some()));
}

/// Bevy turns on features of the `gltf` crate that change how it holds these.
#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn a_materials_extensions_are_read_beside_bevys_own_loader() {
    let file = data().join("gltf/AnimatedMorphCube/AnimatedMorphCube.gltf");
    let glow = r#""emissiveFactor": [1, 0.5, 0], "pbrMetallicRoughness""#;
    let glow = format!(
        r#""extensions": {{"KHR_materials_emissive_strength": {{"emissiveStrength": 4}}}}, {glow}"#
    );
    let text = std::fs::read_to_string(&file).unwrap().replace(r#""pbrMetallicRoughness""#, &glow);
    let model = teem::parse_gltf(text.as_bytes(), file).unwrap();
    let character = teem::Character::new(&model, &default()).unwrap();
    assert_eq!(character.materials()[0].emission, [4.0, 2.0, 0.0]);
}

#[test]
fn the_next_levels_members_wait_for_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("small.wkt"), floor(10)).unwrap();
    std::fs::write(folder.path().join("large.wkt"), floor(90)).unwrap();
    let mut app = server_in(folder.path(), default());
    listen::<CrowdLevelMade>(&mut app);
    let level = CrowdLevel::Asset(assets(&app).load("small.wkt"));
    let entity = app.world_mut().spawn(level).id();
    step_until(&mut app, |app| crowd(app).level().is_some());
    let level = CrowdLevel::Asset(assets(&app).load("large.wkt"));
    app.world_mut().entity_mut(entity).insert(level);
    app.world_mut().spawn(CrowdKind::person().with_members([CrowdSpawn::at([80.0, 0.0, 5.0])]));
    step_until(&mut app, |app| !heard::<CrowdSpawned>(app).is_empty());
    assert_eq!((crowd(&app).len(), heard::<CrowdLevelMade>(&app).len()), (1, 2));
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn kinds_keep_their_order_however_fast_they_load() {
    let mut app = server_in(&data(), default());
    let kinds = [CrowdKind::new(assets(&app).load("gltf/KayKit/Knight.glb")), CrowdKind::person()];
    let entities = kinds.map(|kind| app.world_mut().spawn(kind).id());
    step_until(&mut app, |app| crowd(app).kinds().count() == 2);
    let ids = entities.map(|entity| app.world().get::<CrowdKind>(entity).unwrap().id().unwrap());
    assert!(crowd(&app).kinds().eq(ids));
}
