//! Pictures from a real adapter.

use glam::{DAffine3, DMat3, DQuat, Vec3};
use serde_json::json;
use teem::{
    Camera, Character, CharacterSettings, Goal, Machine, Model, Picture, Poses, RenderError,
    Renderer, Scene, Spawn, View, World,
};
use teem_animation::character;
use teem_animation::model::{Joint, ModelData, Skeleton};

use crate::gltf_builder::{Gltf, TRIANGLE, about_z};
use crate::real_characters::{KNIGHT, load};
use crate::stage::{self, Stage, rig};

pub fn as_it_is(model: &Model) -> Character {
    let mut settings = CharacterSettings::default();
    settings.scale = Some(1.0);
    settings.facing = Some(0.0);
    Character::new(model, &settings).unwrap()
}

pub fn posed(
    character: &Character,
    spawns: impl IntoIterator<Item = Spawn>,
    ticks: usize,
) -> Poses {
    let mut world = World::default();
    let mut poses = Poses::default();
    let kind = world.add_kind(character, &Machine::travel()).unwrap();
    world.spawn(kind, spawns).unwrap();
    (0..ticks).for_each(|_| world.step(1.0 / 30.0).unwrap());
    world.pose(&View::default(), &mut poses).unwrap();
    poses
}

/// Draws with no tone mapping, and with no shadows or contact shading, which differ a little for a
/// statue.
pub fn draw(renderer: &mut Renderer, poses: &Poses, camera: Camera, side: u32) -> Picture {
    let mut scene = Scene::new(poses, camera);
    scene.lighting.shadows = false;
    scene.lighting.contact_shading = false;
    scene.lighting.tone_mapping = false;
    renderer.render(&scene, [side; 2]).unwrap()
}

/// The share of the pixels that clearly differ.
pub fn difference(a: &Picture, b: &Picture) -> f32 {
    let differs =
        |(a, b): &(&[u8; 4], &[u8; 4])| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 8);
    a.pixels.iter().zip(&b.pixels).filter(differs).count() as f32 / a.pixels.len() as f32
}

/// The one character of `poses`, skinned on the CPU into a statue that no joint moves.
fn statue(poses: &Poses) -> Character {
    let batch = poses.batches().next().unwrap();
    let matrix = |joint: &teem::JointMatrix| {
        let [x, y, z] = joint.rows.map(|row| row.map(f64::from));
        DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(|column| [x[column], y[column], z[column]]))
    };
    let skin: Vec<DAffine3> = batch.joints().iter().map(matrix).collect();
    let mut model = character::data(batch.character()).model.clone();
    for part in &mut model.parts {
        for morph in part.morphs.drain(..) {
            for (vertex, [shift, tilt]) in part.vertices.iter_mut().zip(morph.changes) {
                let add = |base: [f32; 3], change: [f32; 3]| {
                    (Vec3::from(base) + Vec3::from(change) * batch.sliders()[morph.slider]).into()
                };
                vertex.position = add(vertex.position, shift);
                vertex.normal = add(vertex.normal, tilt);
            }
        }
    }
    for vertex in model.parts.iter_mut().flat_map(|part| &mut part.vertices) {
        let blended: DMat3 = (0..4)
            .map(|slot| {
                skin[usize::from(vertex.joints[slot])].matrix3 * f64::from(vertex.weights[slot])
            })
            .sum();
        vertex.normal = (blended.inverse().transpose() * Vec3::from(vertex.normal).as_dvec3())
            .normalize()
            .as_vec3()
            .into();
        vertex.position = vertex.skinned(&skin).as_vec3().into();
        vertex.joints = [0; 4];
        vertex.weights = [1.0, 0.0, 0.0, 0.0];
    }
    let skeleton = Skeleton { joints: vec![Joint::default()], ..Skeleton::default() };
    as_it_is(
        &ModelData { skeleton, skin_joints: Vec::new(), clips: Vec::new(), ..model }
            .finish()
            .unwrap(),
    )
}

fn assert_gpu_skins_as_the_cpu_does(character: &Character) {
    let mut renderer = Renderer::new().unwrap();
    let spawn = |position| Spawn::at(position).scale(1.2).variation(0x5_1234);
    // Twelve ticks in, it is between walking and running, and 3 km from the origin.
    let moving = posed(
        character,
        [spawn([3000.0, 0.0, 0.0]).goal(Goal::Direction([0.6, 0.8])).speed(4.0)],
        12,
    );
    let instance = moving.batches().next().unwrap().instances()[0];
    let heading = DQuat::from_array(instance.rotation.map(f64::from)).to_scaled_axis().y as f32;
    let still =
        |character: &Character| posed(character, [spawn(instance.position).heading(heading)], 0);
    // From just under the ground, so that the picture holds only the character and the sky.
    let at = Vec3::from(instance.position);
    let height = character.height();
    let camera =
        Camera::new(at + Vec3::new(0.0, -0.001, 2.6 * height), at + Vec3::Y * 0.6 * height);
    let [gpu, cpu, other] = [&moving, &still(&statue(&moving)), &still(character)]
        .map(|poses| draw(&mut renderer, poses, camera, 700));
    assert!(difference(&gpu, &cpu) < 0.0005, "{}", difference(&gpu, &cpu));
    assert!(difference(&gpu, &other) > 0.01, "the comparison cannot tell poses apart");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_gpu_skins_the_person_as_the_cpu_does() {
    assert_gpu_skins_as_the_cpu_does(&Character::person());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn compact_poses_look_the_same_near_and_far() {
    let mut overrides = teem::Overrides::default();
    overrides.agents = Some(300);
    let mut simulation =
        teem::Simulation::new(&teem::Scenario::built_in("plaza").unwrap(), &overrides).unwrap();
    let mut renderer = Renderer::new().unwrap();
    let camera = Camera::new([0.0, 2.0, 18.0], [0.0, 1.0, 0.0]);
    let view = camera.view([400; 2], &Default::default()).share_poses().tolerance(2.0).force();
    let mut poses = Poses::default();
    let [earlier, full, compact, again] = [(30, view), (5, view), (0, view.compact()), (0, view)]
        .map(|(ticks, view)| {
            crate::run(&mut simulation, ticks);
            simulation.world().pose(&view, &mut poses).unwrap();
            assert!(poses.batches().any(|batch| !batch.shared().handles().is_empty()));
            draw(&mut renderer, &poses, camera, 400)
        });
    assert!(difference(&full, &compact) < 0.001, "{}", difference(&full, &compact));
    assert!(difference(&full, &again) == 0.0 && difference(&full, &earlier) > 0.02);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn normals_follow_the_inverse_transpose_under_shear() {
    let mut model = teem_animation::model::data(&Model::person()).clone();
    model.skeleton.transform(DAffine3::from_scale([2.2, 1.0, 0.6].into()));
    assert_gpu_skins_as_the_cpu_does(&as_it_is(&model.finish().unwrap()));
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn the_gpu_skins_the_knight_as_the_cpu_does() {
    assert_gpu_skins_as_the_cpu_does(&as_it_is(&load(KNIGHT)));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn textures_show_on_outsides_only_even_on_a_mirrored_joint() {
    let mut renderer = Renderer::new().unwrap();
    for (side, u, channel) in [(1.0, 0.25, 0), (-1.0, 0.75, 2)] {
        let mut file = Gltf::new(json!([{ "scale": [side, 1, 1], "rotation": about_z(0.0) }, {}]));
        let mesh = file.skinned(1, &[0], &TRIANGLE);
        file.texture(mesh, &[[u, 0.5]; 3]);
        let poses = posed(&as_it_is(&file.load()), [Spawn::at([0.0; 3])], 0);
        let [front, back] = [2.0, -2.0].map(|z| {
            let picture = draw(
                &mut renderer,
                &poses,
                Camera::new([0.3 * side, 0.3, z], [0.3 * side, 0.3, 0.0]),
                9,
            );
            // The middle of 9 × 9.
            picture.pixels[40]
        });
        assert!(front[channel] > 200 && front[1] < 20, "{front:?}");
        assert!(back[1] > 100, "{back:?}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_crowd_too_large_for_one_binding_looks_the_same() {
    let poses = posed(
        &Character::person(),
        (0..30).map(|index| Spawn::at([index as f32 % 6.0, 0.0, (index / 6) as f32])),
        0,
    );
    let mut renderer = Renderer::new().unwrap();
    let camera = Camera::new([6.0, 4.0, 12.0], [2.5, 1.0, 2.0]);
    let scene = Scene::new(&poses, camera);
    let whole = renderer.render(&scene, [200, 120]).unwrap();
    // Room for one person: 24 joints of 48 bytes.
    teem_render::limit_buffers(&mut renderer, 24 * 48);
    let split = renderer.render(&scene, [200, 120]).unwrap();
    assert!(whole.counts.drawn == 30 && split.counts.draw_calls > 20 * whole.counts.draw_calls);
    assert_eq!(difference(&whole, &split), 0.0);

    let nobody = Poses::default();
    let blind = Camera::new([f32::NAN; 3], [0.0; 3]);
    assert!(
        difference(&whole, &renderer.render(&Scene::new(&nobody, camera), [200, 120]).unwrap())
            > 0.05
    );
    assert!(matches!(renderer.render(&scene, [0, 120]), Err(RenderError::Invalid(_))));
    assert!(matches!(
        renderer.render(&Scene::new(&poses, blind), [8, 8]),
        Err(RenderError::Invalid(_))
    ));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_gpu_morphs_each_character_as_the_cpu_does() {
    let mut stage = Stage::new(&rig([]), &stage::as_it_is());
    let mut renderer = Renderer::new().unwrap();
    let camera = Camera::new([0.8, 1.0, 4.0], [0.3, 0.8, 0.0]);
    let mut draw = |poses: &Poses| draw(&mut renderer, poses, camera, 160);
    stage.pose();
    let at_rest = draw(&stage.poses);
    stage.animate().freeze_slider("smile", 1.5).unwrap();
    stage.animate().freeze_slider("blink", -1.0).unwrap();
    stage.pose();
    let expected = draw(&posed(&statue(&stage.poses), [Spawn::at([0.0; 3])], 0));

    // It comes second, after one that is out of sight and has other values.
    let unseen = stage.world.spawn(stage.kind, [Spawn::at([0.0, 0.0, 50.0])]).unwrap()[0];
    stage.world.pose(&View::only(&[unseen, stage.handle]), &mut stage.poses).unwrap();
    assert!(
        difference(&draw(&stage.poses), &expected) < 0.01 && difference(&at_rest, &expected) > 0.04
    );
}
