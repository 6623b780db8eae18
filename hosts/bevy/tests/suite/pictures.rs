//! What Bevy draws.

use bevy::camera::{RenderTarget, ScalingMode, Viewport};
use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::log::LogPlugin;
use bevy::mesh::MeshTag;
use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy_teem::CrowdPoses;

use super::*;

const SIZE: u32 = 256;

struct Stage {
    app: App,
    camera: Entity,
    target: RenderTarget,
}

/// Each pixel's red, green and blue, row by row.
#[derive(Deref)]
struct Picture(Vec<Vec3>);

impl Picture {
    /// The places of the pixels that differ from those of another.
    fn changes(&self, other: &Self) -> Vec<Vec2> {
        let differing = (0..SIZE * SIZE)
            .filter(|&index| self[index as usize].distance(other[index as usize]) > 12.0);
        differing.map(|index| uvec2(index % SIZE, index / SIZE).as_vec2() + 0.5).collect()
    }

    fn at(&self, place: Vec2) -> Vec3 {
        self[place.y as usize * SIZE as usize + place.x as usize]
    }
}

impl Stage {
    fn with(eye: Vec3, plugin: fn(&mut App)) -> Self {
        let mut app = new_app();
        let bevy = common::windowless().set(files_in(&data())).disable::<LogPlugin>();
        app.add_plugins((bevy, TeemPlugin::default(), common::daylight, plugin));
        let mut app = finish(app);
        let target = common::canvas(&mut app, SIZE, SIZE);
        let place = Transform::from_translation(eye).looking_at(Vec3::Y, Vec3::Y);
        let plain = (Msaa::Off, Tonemapping::None, DebandDither::Disabled);
        let camera =
            app.world_mut().spawn((Camera3d::default(), place, target.clone(), plain)).id();
        app.world_mut().spawn(common::sun());
        Self { app, camera, target }
    }

    fn new(eye: Vec3) -> Self {
        Self::with(eye, |_| {})
    }

    fn add(&mut self, bundle: impl Bundle) -> Entity {
        self.app.world_mut().spawn(bundle).id()
    }

    fn add_ground(&mut self) {
        self.add(common::ground(&assets(&self.app), 100.0));
    }

    fn camera(&mut self) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(self.camera)
    }

    /// Lets the crowd take some steps, and then holds it still.
    fn settle(&mut self) {
        self.app.world_mut().resource_mut::<Time<Virtual>>().unpause();
        step(&mut self.app, 12);
        self.app.world_mut().resource_mut::<Time<Virtual>>().pause();
    }

    fn next_frame(&mut self) -> Picture {
        let image = common::photograph(&mut self.app, self.target.clone());
        let pixels = image.data.unwrap();
        Picture(
            pixels
                .chunks(4)
                .map(|pixel| vec3(pixel[0].into(), pixel[1].into(), pixel[2].into()))
                .collect(),
        )
    }

    /// Once Bevy has loaded any new shader.
    fn picture(&mut self) -> Picture {
        step(&mut self.app, 5);
        self.next_frame()
    }

    fn project(&self, point: Vec3) -> Vec2 {
        let camera = self.app.world().entity(self.camera);
        camera.get::<Camera>().unwrap().world_to_viewport(camera.get().unwrap(), point).unwrap()
    }

    /// Every vertex that was last posed, skinned on the CPU.
    fn skin(&self) -> Vec<Vec3> {
        let mut points = Vec::new();
        for batch in self.app.world().resource::<CrowdPoses>().batches() {
            let character = batch.character();
            for (index, member) in batch.instances().iter().enumerate() {
                let joints = &batch.joints()[index * character.joint_count()..];
                let sliders = &batch.sliders()[index * character.slider_count()..];
                for part in character.parts().filter(|part| part.bit & member.hidden_parts == 0) {
                    points.extend(part.vertices.iter().enumerate().map(|(index, vertex)| {
                        let morphs = part.morphs.iter().map(|morph| {
                            Vec3::from(morph.changes[index][0]) * sliders[morph.slider]
                        });
                        let rest = (Vec3::from(vertex.position) + morphs.sum::<Vec3>()).extend(1.0);
                        let moved = |joint: u16| {
                            Vec3::from(
                                joints[usize::from(joint)].rows.map(|row| rest.dot(row.into())),
                            )
                        };
                        let local: Vec3 = vertex
                            .joints
                            .iter()
                            .zip(vertex.weights)
                            .map(|(&joint, weight)| moved(joint) * weight)
                            .sum();
                        Vec3::from(member.position)
                            + Quat::from_array(member.rotation) * local * member.scale
                    }));
                }
            }
        }
        points
    }

    /// The pixels that have changed have the bounds of that skin, and every vertex has one beside it.
    #[track_caller]
    fn assert_shows_the_skin(&mut self, empty: &Picture) -> Picture {
        let picture = self.picture();
        let drawn = picture.changes(empty);
        let skin: Vec<Vec2> = self.skin().into_iter().map(|point| self.project(point)).collect();
        let bounds = |points: &[Vec2]| {
            points.iter().fold(Rect::EMPTY, |bounds, &point| bounds.union_point(point))
        };
        let found = bounds(&drawn);
        let expected = bounds(&skin);
        assert!(expected.height() > 30.0, "{expected:?}");
        assert!(
            found.min.distance(expected.min) < 4.0 && found.max.distance(expected.max) < 4.0,
            "{found:?}, not {expected:?}"
        );
        assert!(
            skin.iter()
                .step_by(7)
                .all(|point| drawn.iter().any(|pixel| pixel.distance(*point) < 4.0))
        );
        picture
    }
}

fn walker(place: Vec3) -> CrowdSpawn {
    CrowdSpawn::at(place).goal(Goal::Direction([1.0, 0.0]))
}

fn people(spawns: impl IntoIterator<Item = CrowdSpawn>) -> CrowdKind {
    CrowdKind::person().with_members(spawns)
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn members_are_drawn_where_they_are_posed_in_every_way_of_rendering() {
    let mut stage = Stage::new(vec3(0.0, 1.5, 6.0));
    let empty = stage.picture();
    let kind =
        stage.add(people([walker(Vec3::NEG_X * 1.5).tint([255, 0, 0]), walker(Vec3::X * 0.5)]));
    stage.settle();
    let forward = stage.assert_shows_the_skin(&empty);
    let first = heard::<CrowdSpawned>(&stage.app)[0].handles[0];
    let shirt = forward.at(stage.project(position(&stage.app, first) + Vec3::Y * 1.25));
    assert!(shirt.x > 60.0 && shirt.y < 30.0, "{shirt}");

    stage.camera().insert((DepthPrepass, NormalPrepass, MotionVectorPrepass));
    assert!(stage.picture().changes(&forward).len() < 20);
    stage.camera().insert(DistanceFog {
        color: Color::srgb(0.0, 1.0, 0.0),
        falloff: FogFalloff::Linear { start: 0.0, end: 1.0 },
        ..default()
    });
    let fogged = stage.picture();
    assert!(
        forward
            .changes(&empty)
            .into_iter()
            .all(|pixel| fogged.at(pixel).distance(Vec3::Y * 255.0) < 3.0)
    );

    stage.camera().remove::<DistanceFog>();
    stage.camera().insert(Projection::from(OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical { viewport_height: 5.0 },
        ..OrthographicProjection::default_3d()
    }));
    stage.assert_shows_the_skin(&empty);

    stage.app.world_mut().resource_mut::<CrowdDetail>().margin = -1.0;
    assert_eq!(stage.picture().changes(&empty), []);
    stage.app.insert_resource(CrowdDetail::default());

    stage.app.world_mut().despawn(kind);
    stage.settle();
    assert_eq!(stage.picture().changes(&empty), []);
    assert_eq!(stage.app.world_mut().query::<&MeshTag>().iter(stage.app.world()).count(), 0);
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn deferred_rendering_draws_the_crowd_too() {
    let mut stage = Stage::with(vec3(0.0, 1.5, 6.0), |app| {
        _ = app.insert_resource(DefaultOpaqueRendererMethod::deferred())
    });
    stage.camera().insert((DepthPrepass, DeferredPrepass));
    let empty = stage.picture();
    stage.add(people([walker(Vec3::ZERO)]));
    stage.settle();
    stage.assert_shows_the_skin(&empty);
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn shadows_are_cast_even_from_out_of_view_and_are_received() {
    let mut stage = Stage::new(vec3(0.0, 6.0, 3.0));
    stage.add_ground();
    let empty = stage.picture();
    // A giant stands towards the sun, well outside the picture.
    stage.add(people([
        CrowdSpawn::at([12.0, 0.0, 8.0]).scale(12.0),
        CrowdSpawn::at([1.0, 0.0, -2.0]),
    ]));
    stage.settle();
    let lit = stage.picture();
    let middle = stage.project(Vec3::ZERO);
    assert!(lit.at(middle).x < empty.at(middle).x * 0.7, "{}", lit.at(middle));
    stage.app.world_mut().resource_mut::<CrowdDetail>().casts_shadows = false;
    let unshadowed = stage.picture();
    assert_eq!(unshadowed.at(middle), empty.at(middle));

    let roof = common::solid(&assets(&stage.app), Cuboid::new(4.0, 0.1, 4.0), Color::WHITE);
    stage.add((roof, Transform::from_xyz(7.0, 9.0, 2.0)));
    let shaded = stage.picture();
    let body = unshadowed.changes(&empty);
    let brightness =
        |picture: &Picture| body.iter().map(|&pixel| picture.at(pixel).element_sum()).sum::<f32>();
    assert!(body.len() > 200 && brightness(&shaded) < 0.8 * brightness(&unshadowed));
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn a_growing_crowd_is_whole_in_the_very_next_frame_with_few_entities() {
    let mut stage = Stage::new(vec3(0.0, 60.0, 90.0));
    let empty = stage.picture();
    let kind = stage.add(people([CrowdSpawn::at(Vec3::ZERO)]));
    stage.settle();
    let id = stage.app.world().get::<CrowdKind>(kind).unwrap().id().unwrap();
    let spawns = common::grid(10_000, 2.0).map(|place| CrowdSpawn::at(place).scale(2.0));
    stage.app.world_mut().resource_mut::<Crowd>().spawn(id, spawns).unwrap();
    let first = stage.next_frame();
    assert!(stage.picture().changes(&first).len() < 20);

    let drawn = stage.app.world().resource::<CrowdPoses>().character_count();
    assert!((2000..8000).contains(&drawn), "{drawn}");
    assert!(stage.app.world_mut().query::<&MeshTag>().iter(stage.app.world()).count() < drawn / 20);
    // The far part is beyond the sun's shadow maps.
    let mut unshadowed =
        stage.app.world_mut().query_filtered::<&MeshTag, With<bevy::light::NotShadowCaster>>();
    assert!(unshadowed.iter(stage.app.world()).count() > 0);
    let pixels = first.changes(&empty);
    for place in
        common::grid(10_000, 2.0).filter(|place| place.x.abs() < 20.0 && place.z.abs() < 30.0)
    {
        let chest = stage.project(place + Vec3::Y * 2.4);
        assert!(pixels.iter().any(|pixel| pixel.distance(chest) < 2.0), "{place}");
    }
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn two_cameras_each_see_their_own_part_of_the_crowd() {
    let mut stage = Stage::new(vec3(0.0, 1.0, 4.0));
    let half = |index: u32| Camera {
        order: index as isize,
        viewport: Some(Viewport {
            physical_position: uvec2(index * SIZE / 2, 0),
            physical_size: uvec2(SIZE / 2, SIZE),
            ..default()
        }),
        ..default()
    };
    stage.camera().insert(half(0));
    stage.add((
        Camera3d::default(),
        half(1),
        Msaa::Off,
        Transform::from_xyz(100.0, 1.0, 4.0),
        stage.target.clone(),
    ));
    let empty = stage.picture();
    stage.add(people([Vec3::ZERO, Vec3::X * 100.0].map(CrowdSpawn::at)));
    stage.settle();
    let on_the_right = |picture: Picture| {
        picture.changes(&empty).iter().filter(|pixel| pixel.x > SIZE as f32 / 2.0).count()
    };
    assert!(on_the_right(stage.picture()) > 1000);
    stage.camera().insert(CrowdCamera);
    assert_eq!(on_the_right(stage.picture()), 0);
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn a_files_textures_hidden_parts_and_morphs_show() {
    let mut stage = Stage::new(vec3(0.0, 1.5, 7.0));
    let empty = stage.picture();
    let fox = stage.add(
        CrowdKind::new(assets(&stage.app).load("gltf/Fox.glb"))
            .with_members([walker(Vec3::NEG_X).scale(1.5)]),
    );
    step_until(&mut stage.app, |app| crowd(app).len() == 1);
    stage.settle();
    let picture = stage.assert_shows_the_skin(&empty);
    let pixels = picture.changes(&empty);
    let orange =
        pixels.iter().filter(|&&pixel| picture.at(pixel).x > 1.8 * picture.at(pixel).z).count();
    assert!(orange > pixels.len() / 2 && orange < pixels.len());
    stage.app.world_mut().despawn(fox);

    let knight = CrowdSpawn::at(Vec3::ZERO).hide_parts(0x5555_5555);
    let knight = stage.add(
        CrowdKind::new(assets(&stage.app).load("gltf/KayKit/Knight.glb")).with_members([knight]),
    );
    stage.settle();
    step_until_spawned(&mut stage, 2);
    stage.assert_shows_the_skin(&empty);
    stage.app.world_mut().despawn(knight);

    let mut settings = teem::CharacterSettings::default();
    settings.height = Some(2.0);
    let cube = assets(&stage.app).load("gltf/AnimatedMorphCube/AnimatedMorphCube.gltf");
    stage.add(
        CrowdKind::new(cube).with_settings(settings).with_members([CrowdSpawn::at(Vec3::ZERO)]),
    );
    let handle = step_until_spawned(&mut stage, 3);
    let slider = teem::load_model(data().join("gltf/AnimatedMorphCube/AnimatedMorphCube.gltf"))
        .unwrap()
        .sliders()
        .next()
        .unwrap()
        .to_owned();
    let [flat, full] = [1.0, 0.0].map(|value| {
        stage
            .app
            .world_mut()
            .resource_mut::<Crowd>()
            .animate(handle)
            .unwrap()
            .freeze_slider(&slider, value)
            .unwrap();
        stage.settle();
        stage.assert_shows_the_skin(&empty)
    });
    assert!(flat.changes(&full).len() > 500);
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn hiding_the_entity_of_a_member_or_of_a_kind_hides_its_characters() {
    let mut stage = Stage::new(vec3(0.0, 1.5, 7.0));
    let empty = stage.picture();
    let kind = stage.add(CrowdKind::person().with_members([CrowdSpawn::at(Vec3::NEG_X)]));
    let holder = stage.add((Transform::default(), Visibility::Visible));
    stage.add((CrowdMember::spawn(kind, CrowdSpawn::at(Vec3::X)), ChildOf(holder)));
    stage.settle();
    let mut sides_shown = |entity: Entity, visibility: Visibility| {
        stage.app.world_mut().entity_mut(entity).insert(visibility);
        let pixels = stage.picture().changes(&empty);
        [false, true]
            .map(|is_right| pixels.iter().any(|pixel| (pixel.x > SIZE as f32 / 2.0) == is_right))
    };
    assert_eq!(sides_shown(holder, Visibility::Hidden), [true, false]);
    assert_eq!(sides_shown(holder, Visibility::Inherited), [true, true]);
    assert_eq!(sides_shown(kind, Visibility::Hidden), [false, false]);
}

/// Waits for so many kinds in all to have spawned, and gives the first member of the last.
fn step_until_spawned(stage: &mut Stage, kinds: usize) -> teem::Handle {
    stage.app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    step_until(&mut stage.app, |app| heard::<CrowdSpawned>(app).len() == kinds);
    stage.settle();
    heard::<CrowdSpawned>(&stage.app)[kinds - 1].handles[0]
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn what_a_member_carries_is_drawn() {
    let mut stage = Stage::new(vec3(-3.0, 1.5, 1.0));
    stage.add(people([CrowdSpawn::at(Vec3::ZERO)]));
    let handle = step_until_spawned(&mut stage, 1);
    let unarmed = stage.picture();
    let mut crowd = stage.app.world_mut().resource_mut::<Crowd>();
    let rifle = crowd.add_item(&teem::Item::new(teem::ItemSettings::rifle()).unwrap());
    crowd.equip(handle).unwrap().mount(0, rifle).unwrap();
    assert!(stage.picture().changes(&unarmed).len() > 100);
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn a_bevy_scene_makes_the_level_that_its_file_does_and_gizmos_show_it() {
    let mut stage = Stage::with(vec3(0.0, 25.0, 10.0), |app| _ = app.add_plugins(TeemGizmosPlugin));
    let scene =
        assets(&stage.app).load(GltfAssetLabel::Scene(0).from_asset("levels/town/town.gltf"));
    stage.camera().get_mut::<Camera>().unwrap().is_active = false;
    stage.add((CrowdLevel::from_meshes(), WorldAssetRoot(scene), people([walker(Vec3::Z * 8.0)])));
    step_until_spawned(&mut stage, 1);
    let area = |level: &teem::Level| level.inventory().islands[0].area;
    let expected =
        area(&teem::load_level(data().join("levels/town/town.gltf"), &default()).unwrap());
    assert!((area(crowd(&stage.app).level().unwrap()) / expected - 1.0).abs() < 0.001);

    stage.camera().get_mut::<Camera>().unwrap().is_active = true;
    let marked = stage.picture();
    stage
        .app
        .world_mut()
        .resource_mut::<GizmoConfigStore>()
        .config_mut::<CrowdGizmos>()
        .0
        .enabled = false;
    let lines = marked.changes(&stage.picture());
    for colour in [Vec3::X, Vec3::Y] {
        assert!(
            lines.iter().any(|&pixel| marked.at(pixel).normalize().distance(colour) < 0.3),
            "{colour}"
        );
    }
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn motion_vectors_follow_the_body_and_its_limbs() {
    use bevy::post_process::motion_blur::MotionBlur;
    let mut stage = Stage::new(vec3(0.0, 1.0, 4.0));
    stage.add(people([CrowdSpawn::at(Vec3::NEG_X)]));
    let handle = step_until_spawned(&mut stage, 1);
    stage.camera().insert(MotionBlur { shutter_angle: 4.0, samples: 4 });
    // The same instant, just after a step and then held: only the first has any motion to blur by.
    let blurred_pixels = |stage: &mut Stage| {
        stage.settle();
        stage.app.world_mut().resource_mut::<Time<Virtual>>().unpause();
        let moving = stage.next_frame();
        stage.app.world_mut().resource_mut::<Time<Virtual>>().pause();
        moving.changes(&stage.picture()).len()
    };
    let standing = blurred_pixels(&mut stage);
    stage
        .app
        .world_mut()
        .resource_mut::<Crowd>()
        .animate(handle)
        .unwrap()
        .play("run", teem::Playback::looped())
        .unwrap();
    let in_place = blurred_pixels(&mut stage);
    let mut crowd = stage.app.world_mut().resource_mut::<Crowd>();
    crowd.animate(handle).unwrap().play("idle", teem::Playback::pose(0.0)).unwrap();
    crowd.set(Column::GOAL, handle, Goal::Direction([1.0, 0.0])).unwrap();
    let gliding = blurred_pixels(&mut stage);
    assert!(standing < 60 && in_place > 300 && gliding > 300, "{standing}, {in_place}, {gliding}");
}
