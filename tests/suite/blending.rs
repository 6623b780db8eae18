//! Blend modes, masks, layers, frozen joints and sliders.

use glam::{Mat4, Vec3};
use serde_json::Value;
use teem::{
    Animation, BlendMode, Blending, Character, JointMask, JointPose, Keyframes, Layering, Machine,
    Playback, Poses, SimdLevel, Spawn, View, World, WorldSettings,
};

use crate::real_characters::{expected_poses, list, load, point};
use crate::stage::{Stage, as_it_is, assert_near, held, matrix, rig, rig_file, shifted};
use crate::{assert_close, data};

const PANDA_MODES: [(&str, BlendMode); 4] = [
    ("linear", BlendMode::Linear),
    ("normalized_linear", BlendMode::NormalisedLinear),
    ("componentwise", BlendMode::Componentwise),
    ("componentwise_quat", BlendMode::ComponentwiseQuaternion),
];

pub fn weighted(mode: BlendMode) -> Blending {
    let mut blending = Blending::default();
    blending.mode = mode;
    blending.exclusive = false;
    blending
}

fn numbers<const N: usize>(value: &Value) -> [f32; N] {
    std::array::from_fn(|index| value[index].as_f64().unwrap() as f32)
}

/// Poses every case that has a `mode` at once, at each SIMD level, and returns how many there were. Each joint is
/// there twice: in its chain for the model matrix, and with no parent for the local one.
fn check_panda3d_cases(mode: impl Fn(&Value) -> Option<BlendMode>, from_angles: bool) -> usize {
    let file: Value =
        serde_json::from_slice(&std::fs::read(data("panda3d-blend-cases.json")).unwrap()).unwrap();
    let cases: Vec<(&Value, BlendMode)> =
        list(&file["cases"]).iter().filter_map(|case| Some((case, mode(case)?))).collect();
    let parents: Vec<Option<usize>> = list(&file["parents"])
        .iter()
        .map(|parent| parent.as_u64().map(|parent| parent as usize))
        .collect();
    let names: Vec<String> = (0..2 * parents.len()).map(|joint| format!("joint {joint}")).collect();
    let joints: Vec<_> = names
        .iter()
        .enumerate()
        .map(|(joint, name)| (name.as_str(), *parents.get(joint).unwrap_or(&None)))
        .collect();

    // Panda3D's (x, y, z) is (x, z, −y) here.
    let pose_of = |local: &Value| {
        let [x, y, z] = numbers(&local["translation"]);
        let [wide, deep, tall] = numbers(&local["scale"]);
        let [i, j, k, w] = numbers(&local["rotation"]);
        let pose = JointPose::default().translation([x, z, -y]).scale([wide, tall, deep]);
        if from_angles {
            pose.angles(numbers(&local["hpr_degrees"]).map(f32::to_radians))
        } else {
            pose.rotation([i, k, -j, w])
        }
    };
    let mut model = rig_file(&joints).load();
    for (case, index) in cases.iter().zip(0..) {
        for (number, pose) in list(&case.0["poses"]).iter().enumerate() {
            let channels = names.iter().zip(list(pose).iter().cycle());
            let clip = channels
                .fold(Keyframes::new(format!("{index}/{number}"), 24.0), |clip, (name, local)| {
                    clip.joint(name, [pose_of(local)])
                });
            model = model.with_keyframes(&clip).unwrap();
        }
    }
    let to_z_up = Mat4::from_cols_array_2d(&[
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 0.0, 1.0, 0.0],
        [0.0, -1.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ]);
    let character = Character::new(&model, &as_it_is()).unwrap();
    for simd in SimdLevel::available() {
        let mut settings = WorldSettings::default();
        let mut poses = Poses::default();
        settings.simd = simd;
        let mut world = World::new(&settings).unwrap();
        let kind = world.add_kind(&character, &Machine::travel()).unwrap();
        let handles = world.spawn(kind, cases.iter().map(|_| Spawn::at([0.0; 3]))).unwrap();
        for (index, (handle, (case, mode))) in handles.into_iter().zip(&cases).enumerate() {
            let mut animate = world.animate(handle).unwrap();
            animate.set_blending(weighted(*mode)).unwrap();
            for (number, weight) in list(&case["weights"]).iter().enumerate() {
                animate
                    .set_weight(&format!("{index}/{number}"), weight.as_f64().unwrap() as f32)
                    .unwrap();
            }
        }
        world.pose(&View::default(), &mut poses).unwrap();
        for (found, (case, _)) in
            poses.batches().next().unwrap().joints().chunks(character.joint_count()).zip(&cases)
        {
            for (joint, expected) in model
                .joints()
                .iter()
                .zip(list(&case["expected_model"]).iter().chain(list(&case["expected_local"])))
            {
                let found = to_z_up * matrix(&found[joint.index]) * to_z_up.transpose();
                let expected = Mat4::from_cols_array(&numbers(expected));
                assert!(
                    found.abs_diff_eq(expected, 2e-5),
                    "{} at {simd}, {:?}:\n{found}\n{expected}",
                    case["name"],
                    joint.name
                );
            }
        }
    }
    cases.len()
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn every_blend_by_panda3d_is_matched_from_its_angles_and_from_its_quaternions() {
    let mode = |case: &Value| {
        Some(PANDA_MODES.into_iter().find(|mode| case["blend_type"] == mode.0).unwrap().1)
    };
    for from_angles in [true, false] {
        assert!(check_panda3d_cases(mode, from_angles) > 0);
    }
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn the_shortest_arc_agrees_with_panda3d_within_one_hemisphere() {
    let mode = |case: &Value| {
        (case["blend_type"] == "componentwise_quat" && case["same_hemisphere"] == true)
            .then_some(BlendMode::ShortestArc)
    };
    assert!(check_panda3d_cases(mode, false) > 0);
}

fn heading(degrees: f32) -> JointPose {
    JointPose::default().angles([degrees.to_radians(), 0.0, 0.0])
}

#[test]
fn two_headings_blend_as_in_panda3d_between_clips_and_between_frames() {
    // The headings and the weights; each mode's heading, with the shortest arc last; the linear mode's length.
    let rows = [
        ([0.0, 90.0], [1.0, 1.0], [45.0, 45.0, 45.0, 45.0, 45.0], 0.5_f32.sqrt()),
        ([0.0, 90.0], [3.0, 1.0], [18.4349, 18.4349, 22.5, 21.5982, 21.5982], 0.7906),
        ([170.0, -170.0], [1.0, 1.0], [180.0, 180.0, 0.0, 0.0, 180.0], 0.9848),
        ([0.0, 360.0], [1.0, 1.0], [0.0, 0.0, 180.0, f32::NAN, 0.0], 1.0),
    ];
    for (headings, weights, expected, length) in rows {
        let clips = [("a", &headings[..1]), ("b", &headings[1..]), ("both", &headings[..])];
        let model = rig(clips.map(|(name, headings)| {
            Keyframes::new(name, 1.0).joint("root", headings.iter().copied().map(heading))
        }));
        for (mode, expected) in
            PANDA_MODES.map(|mode| mode.1).into_iter().chain([BlendMode::ShortestArc]).zip(expected)
        {
            let mut clips = Stage::new(&model, &as_it_is());
            let mut frames = Stage::new(&model, &as_it_is());
            clips.animate().set_blending(weighted(mode)).unwrap();
            clips.animate().set_weight("a", weights[0]).unwrap();
            clips.animate().set_weight("b", weights[1]).unwrap();
            frames.animate().set_blending(weighted(mode)).unwrap();
            frames
                .animate()
                .play("both", Playback::pose(weights[1] / (weights[0] + weights[1])))
                .unwrap();
            frames.animate().set_weight("both", 0.1).unwrap();
            // A quaternion and its negative cancel, which gives no rotation.
            let (sine, cosine) =
                if expected.is_nan() { (0.0, 1.0) } else { expected.to_radians().sin_cos() };
            let wanted =
                Vec3::new(sine, 0.0, cosine) * if mode == BlendMode::Linear { length } else { 1.0 };
            assert_close(clips.skin("root").z_axis.truncate(), wanted, 1e-4);
            // Between its own frames, the default mode follows the true arc.
            if mode != BlendMode::ShortestArc {
                assert_close(frames.skin("root").z_axis.truncate(), wanted, 1e-4);
            }
        }
    }
}

#[test]
fn opposite_poses_give_the_heavier_and_negative_weights_extrapolate() {
    let turned = |name, degrees| Keyframes::new(name, 1.0).joint("root", [heading(degrees)]);
    let mut stage = Stage::new(
        &rig([
            turned("left", 90.0),
            turned("right", -90.0),
            held("one", 1.0, 1.0),
            held("two", 2.0, 1.0),
        ]),
        &as_it_is(),
    );
    stage.animate().set_blending(weighted(BlendMode::NormalisedLinear)).unwrap();
    stage.animate().set_weight("left", 1.0).unwrap();
    stage.animate().set_weight("right", 1.000001).unwrap();
    assert_close(stage.skin("root").z_axis.truncate(), Vec3::NEG_X, 1e-5);

    stage.animate().set_blending(weighted(BlendMode::ShortestArc)).unwrap();
    stage.animate().clear_weights();
    stage.animate().set_weight("one", -1.0).unwrap();
    stage.animate().set_weight("two", 2.0).unwrap();
    assert_eq!(stage.shifts(), [3.0; 4]);
    stage.animate().set_weight("two", 1.0).unwrap();
    assert_eq!(stage.shifts(), [0.0; 4]);
}

#[test]
fn shear_is_panda3d_s_and_is_averaged() {
    let leaning = JointPose::default().shear([0.2, 0.4, 0.6]).scale([1.0, 2.0, 3.0]);
    let mut stage = Stage::new(
        &rig([Keyframes::new("lean", 1.0).joint("root", [leaning, leaning.shear([0.0; 3])])]),
        &as_it_is(),
    );
    stage.animate().play("lean", Playback::pose(0.5)).unwrap();
    let expected = Mat4::from_cols_array_2d(&[
        [1.0, 0.0, -0.1, 0.0],
        [0.4, 2.0, -0.6, 0.0],
        [0.0, 0.0, 3.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ]);
    assert!(stage.skin("root").abs_diff_eq(expected, 1e-6));
}

fn layered(animations: impl IntoIterator<Item = Animation>) -> Stage {
    let mut settings = as_it_is();
    settings.animations = animations.into_iter().collect();
    let rising = Keyframes::new("rising", 1.0)
        .joint("arm", [shifted(5.0), shifted(7.0)])
        .slider("smile", [0.5, 2.5]);
    Stage::new(
        &rig([held("one", 1.0, 1.0), held("two", 2.0, 1.0), held("four", 4.0, 1.0), rising]),
        &settings,
    )
}

#[test]
fn subsets_follow_patterns_down_the_tree_and_disjoint_ones_coexist() {
    let masked = |name, clip, mask| Animation::new(name, clip).mask(mask);
    let mut stage = layered([
        masked("lower", "one", JointMask::all().exclude("a?m")),
        masked("upper", "two", JointMask::all().include("[a-c]r*")),
        masked("reopened", "four", JointMask::all().include("root").exclude("arm").include("hand")),
    ]);
    let mut play = |name| {
        stage.animate().play(name, Playback::looped()).unwrap();
        stage.shifts()
    };
    assert_eq!(
        ["upper", "lower", "reopened"].map(&mut play),
        [[0.0, 2.0, 2.0, 0.0], [1.0, 2.0, 2.0, 1.0], [4.0, 0.0, 4.0, 4.0]]
    );
    assert!(!stage.world.playhead(stage.handle, "upper").unwrap().unwrap().is_playing);
}

#[test]
fn layers_mix_by_joint_weight_cover_and_add() {
    let arm = JointMask::all().include("arm");
    let mut stage = layered([
        Animation::new("heavy", "two")
            .mask(JointMask::all().weight("arm", 3.0).weight("hand", 0.0)),
        Animation::new("over", "four").mask(arm.clone()).layering(Layering::Over),
        Animation::new("add", "rising").layering(Layering::Add),
    ]);
    stage.animate().set_blending(weighted(BlendMode::ShortestArc)).unwrap();
    stage.animate().play("add", Playback::pose(1.0)).unwrap();
    let mut weigh = |(name, weight)| {
        stage.animate().set_weight(name, weight).unwrap();
        stage.shifts()
    };
    let expected =
        [[1.0; 4], [1.5, 1.75, 1.0, 1.5], [1.5, 2.875, 2.5, 1.5], [1.5, 3.875, 2.5, 1.5]];
    assert_eq!(
        [("one", 0.1), ("heavy", 0.1), ("over", 0.5), ("add", 0.5)].map(&mut weigh),
        expected
    );
    assert_near(stage.pose().sliders()[0], 1.0, 1e-5);
}

#[test]
fn beyond_eight_clips_the_lightest_are_left_out() {
    let mut stage = Stage::new(
        &rig((0..10).map(|index| held(&format!("c{index}"), index as f32, 0.1))),
        &as_it_is(),
    );
    stage.animate().set_blending(weighted(BlendMode::ShortestArc)).unwrap();
    for index in 0..10 {
        let weight = if [1, 9].contains(&index) { 0.5 } else { 1.0 };
        stage.animate().set_weight(&format!("c{index}"), weight).unwrap();
    }
    // The mean of the other eight.
    assert_eq!(stage.shifts()[0], 35.0 / 8.0);
}

#[test]
fn an_uncovered_joint_shows_the_action_or_keeps_its_pose() {
    let mut settings = as_it_is();
    settings.actions.push(teem::Action::new("idle", "one", teem::Condition::always()));
    settings.animations.push(Animation::new("arm", "four").mask(JointMask::all().include("arm")));
    let mut stage = Stage::new(&rig([held("one", 1.0, 1.0), held("four", 4.0, 1.0)]), &settings);
    stage.animate().play("arm", Playback::looped()).unwrap();
    assert_eq!(stage.shifts(), [1.0, 4.0, 4.0, 1.0]);

    let mut blending = Blending::default();
    blending.action_weight = 2.0;
    blending.keep_pose = true;
    stage.animate().set_blending(blending).unwrap();
    assert_eq!(stage.shifts(), [1.0, 2.0, 2.0, 1.0]);
    stage.animate().clear_weights();
    assert_eq!(stage.shifts(), [1.0, 2.0, 2.0, 1.0]);
    stage.animate().play("one", Playback::looped()).unwrap();
    assert_eq!(stage.shifts(), [1.0; 4]);
}

#[test]
fn frozen_and_controlled_joints_and_sliders_win_until_released_and_only_for_their_character() {
    let mut stage = layered([]);
    let other = stage.world.spawn(stage.kind, [Spawn::at([5.0, 0.0, 0.0])]).unwrap()[0];
    stage.animate().freeze("arm", shifted(9.0).shear([1.0; 3])).unwrap();
    stage.animate().freeze("blink", shifted(0.25)).unwrap();
    stage.animate().freeze_slider("smile", -3.0).unwrap();
    stage.animate().play("two", Playback::looped()).unwrap();
    assert_eq!((stage.shifts(), stage.pose().sliders()), ([2.0, 9.0, 2.0, 2.0], &[-3.0, 0.25][..]));
    assert_eq!(stage.skin("arm").y_axis.truncate(), Vec3::Y);

    stage.animate().freeze_matrix("arm", shifted(8.0).shear([0.0, 1.0, 0.0]).matrix()).unwrap();
    assert_eq!(
        (stage.shifts()[1], stage.skin("arm").y_axis.truncate()),
        (8.0, Vec3::new(1.0, 1.0, 0.0))
    );
    stage.animate().release("arm").unwrap();
    assert_eq!(stage.shifts(), [2.0; 4]);

    let mut animate = stage.animate();
    let refusals = [
        animate.release("arm"),
        animate.freeze_slider("arm", 1.0),
        animate.freeze("hnad", shifted(0.0)),
        animate.freeze_matrix("arm", [f32::NAN; 16]),
    ];
    for (refusal, cause) in
        refusals.into_iter().zip(["neither frozen", "no slider", r#"the nearest is "hand""#, "NaN"])
    {
        assert!(refusal.unwrap_err().to_string().contains(cause), "{cause}");
    }
    // The other takes the first one's row, and must not take its joints.
    stage.world.despawn(&[stage.handle]).unwrap();
    stage.handle = other;
    assert_eq!((stage.shifts(), stage.pose().sliders()), ([0.0; 4], &[0.0; 2][..]));
}

#[test]
fn a_root_transform_moves_the_skin_and_a_baked_one_moves_the_bind_pose_too() {
    let by = Mat4::from_rotation_z(0.5) * Mat4::from_translation(Vec3::Y);
    let mut stage = layered([]);
    let mut baked = Stage::new(&stage.model.transformed(by.to_cols_array()).unwrap(), &as_it_is());
    stage.animate().play("two", Playback::looped()).unwrap();
    baked.animate().play("two", Playback::looped()).unwrap();
    let plain = stage.skin("hand");
    stage.animate().set_root(by.to_cols_array()).unwrap();
    assert!(
        stage.skin("hand").abs_diff_eq(by * plain, 1e-5)
            && baked.skin("hand").abs_diff_eq(by * plain * by.inverse(), 1e-5)
    );
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn unskinned_nodes_and_morphs_are_where_three_js_puts_them() {
    let mut checked = 0;
    for file in list(&expected_poses()["unskinned"]) {
        let model = load(file["file"].as_str().unwrap());
        let tolerance = 1e-3 * file["size"].as_f64().unwrap() as f32;
        for (clip, sample) in list(&file["clips"])
            .iter()
            .flat_map(|clip| list(&clip["samples"]).iter().map(move |sample| (clip, sample)))
        {
            let index = clip["index"].as_u64().unwrap() as usize;
            let mut stage = Stage::new(&model, &as_it_is());
            let info = &model.clips()[index];
            let time = sample["time"].as_f64().unwrap() as f32;
            // A hair late, so that a stepped key at that very time has taken effect.
            let frame =
                ((time - info.start) / info.duration + 1e-6).clamp(0.0, 1.0) * info.frames as f32;
            stage.animate().play(&index.to_string(), Playback::pose(frame)).unwrap();
            let data = teem_animation::model::data(&model);
            let batch = stage.pose();
            let points = data.parts.iter().flat_map(|part| {
                part.vertices.iter().enumerate().map(|(index, vertex)| {
                    let shift: Vec3 = part
                        .morphs
                        .iter()
                        .map(|morph| {
                            Vec3::from(morph.changes[index][0]) * batch.sliders()[morph.slider]
                        })
                        .sum();
                    matrix(&batch.joints()[usize::from(vertex.joints[0])])
                        .transform_point3(Vec3::from(vertex.position) + shift)
                })
            });
            assert_close(
                points.clone().fold(Vec3::MAX, Vec3::min),
                point(&sample["sceneBounds"]["min"]),
                tolerance,
            );
            assert_close(
                points.fold(Vec3::MIN, Vec3::max),
                point(&sample["sceneBounds"]["max"]),
                tolerance,
            );
            // A node that only morphs is no joint, and its mesh's bounds stand for it.
            if data.sliders.is_empty() {
                for node in list(&sample["animatedNodes"]) {
                    let joint = data
                        .skeleton
                        .joints
                        .iter()
                        .position(|joint| node["node"] == joint.node)
                        .unwrap();
                    assert!(
                        matrix(&batch.joints()[joint]).abs_diff_eq(
                            Mat4::from_cols_array(&numbers(&node["matrix"])),
                            tolerance
                        ),
                        "{clip}"
                    );
                }
            }
            checked += 1;
        }
    }
    assert!(checked > 0);
}
