//! A clip from another file is right by default.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DQuat, DVec3, Mat4, Vec3};
use serde_json::json;
use teem::{Binding, Character, JointPose, Keyframes, Model};
use teem_animation::model::{self, Joint, ModelData, Property, Transform};

use super::{edited, place};
use crate::assert_close;
use crate::gltf_builder::{Gltf, TRIANGLE, about_z};
use crate::real_characters::{KNIGHT, MANNEQUIN, load};

const TIMES: [f32; 4] = [0.0, 0.26, 0.52, 0.78];
const ENDS: [&str; 6] = ["hips", "head", "hand.l", "hand.r", "foot.l", "toes.r"];

fn body() -> Model {
    edited(&Model::person(), |data| data.clips.clear())
}

fn bound(body: &Model, clips: &Model) -> Model {
    body.with_clips(clips, &Binding::default()).unwrap()
}

/// Asserts that the model walks as the person does, at `scale` times the size.
#[track_caller]
fn assert_walks(model: &Model, scale: f32, tolerance: f32) {
    let person = Model::person();
    for time in TIMES {
        for joint in ENDS {
            assert_close(
                place(model, "walk", time, joint),
                scale * place(&person, "walk", time, joint),
                tolerance,
            );
        }
    }
}

/// Makes every bone, key and vertex so many times as long.
fn resize(data: &mut ModelData, scale: f64) {
    for joint in &mut data.skeleton.joints {
        joint.rest.translation *= scale;
        joint.inverse_bind.translation *= scale;
    }
    let tracks = data.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
    for track in tracks.filter(|track| track.property == Property::Translation) {
        track.values = track.values.iter().map(|key| key.map(|part| part * scale as f32)).collect();
    }
    for part in &mut data.parts {
        part.transform(DAffine3::from_scale(DVec3::splat(scale)));
    }
}

/// Makes a moment of the walk the rest pose, as an exporter does if it saves there.
fn save_in_mid_stride(data: &mut ModelData) {
    let person = Model::person();
    let walk = &model::data(&person).clips[model::data(&person).find_clip("walk").unwrap()];
    for joint in 0..data.skeleton.joints.len() {
        data.skeleton.joints[joint].rest = walk.local(&model::data(&person).skeleton, joint, 0.05);
    }
}

fn without_skin(data: &mut ModelData) {
    data.parts.clear();
    data.skeleton.joints.iter_mut().for_each(|joint| joint.inverse_bind = DAffine3::IDENTITY);
}

#[test]
fn a_child_with_an_adult_s_clips_stays_a_child() {
    let child = edited(&body(), |data| resize(data, 0.6));
    assert_walks(&bound(&child, &Model::person()), 0.6, 0.002);
}

#[test]
fn clips_in_centimetres_or_with_z_up_fit_a_body_in_metres() {
    let lying = DAffine3::from_rotation_x(FRAC_PI_2);
    for above in [DAffine3::IDENTITY, DAffine3::from_scale(DVec3::splat(0.01)), lying] {
        for has_skin in [true, false] {
            let clips = edited(&Model::person(), |data| {
                resize(data, 100.0);
                data.skeleton.transform(above);
                if !has_skin {
                    without_skin(data);
                }
            });
            assert_walks(&bound(&body(), &clips), 1.0, 0.004);
        }
    }
}

#[test]
fn files_that_were_saved_in_mid_stride_are_compared_in_their_bind_poses() {
    let striding = edited(&Model::person(), save_in_mid_stride);
    let empty = edited(&striding, |data| data.clips.clear());
    for (body, clips) in [(&body(), &striding), (&empty, &Model::person())] {
        assert_walks(&body.with_clips(clips, &Binding::retarget()).unwrap(), 1.0, 0.004);
    }
    // With no skin there is no bind pose, but joints of one name have the same axes.
    let child = edited(&body(), |data| resize(data, 0.6));
    assert_walks(&bound(&child, &edited(&striding, without_skin)), 0.6, 0.02);
}

#[test]
fn a_humanoid_of_other_names_is_retargeted_without_being_asked() {
    let stranger = edited(&Model::person(), |data| {
        for (index, joint) in data.skeleton.joints.iter_mut().enumerate() {
            joint.name = Some(format!("x{index}"));
        }
    });
    assert_walks(&bound(&body(), &stranger), 1.0, 0.004);
}

#[test]
fn limbs_that_hang_from_the_root_go_with_the_trunk() {
    let loose = edited(&body(), |data| {
        let rest = data.skeleton.rest();
        for name in ["shoulder.l", "shoulder.r", "upper_arm.l", "upper_arm.r", "thigh.l", "thigh.r"]
        {
            let joint = data.find_joint(name).unwrap();
            data.skeleton.joints[joint].parent = Some(0);
            data.skeleton.joints[joint].rest = Transform::of_matrix(rest[joint]).unwrap();
        }
    });
    let running = loose.with_clips(&Model::person(), &Binding::retarget()).unwrap();
    assert_walks(&running, 1.0, 0.004);
    assert_close(
        place(&running, "run", 0.2, "hand.l"),
        place(&Model::person(), "run", 0.2, "hand.l"),
        0.004,
    );
    assert_walks(&bound(&loose, &Model::person()), 1.0, 0.004);
}

/// The person with no skin, and an index finger of three joints on its left hand.
fn with_finger(names: [&str; 3]) -> Model {
    edited(&body(), |data| {
        without_skin(data);
        let mut parent = data.find_joint("hand.l").unwrap();
        for name in names {
            let rest =
                Transform { translation: DVec3::new(0.0, -0.04, 0.01), ..Transform::default() };
            data.skeleton.joints.push(Joint {
                name: Some(name.into()),
                parent: Some(parent),
                rest,
                ..Joint::default()
            });
            parent = data.skeleton.joints.len() - 1;
            data.skin_joints.push(parent);
        }
    })
}

#[test]
fn fingers_are_carried_between_rigs_that_name_them_differently() {
    let curled = JointPose::default().translation([0.0, -0.04, 0.01]).angles([0.0, 0.0, 1.0]);
    let fist = Keyframes::new("fist", 10.0)
        .joint("LeftHandIndex1", [curled])
        .joint("LeftHandIndex2", [curled]);
    let source = with_finger(["LeftHandIndex1", "LeftHandIndex2", "LeftHandIndex3"])
        .with_keyframes(&fist)
        .unwrap();
    let target = with_finger(["f_index.01.L", "f_index.02.L", "f_index.03.L"]);
    let model = target.with_clips(&source, &Binding::retarget()).unwrap();
    let tip = place(&model, "fist", 0.0, "f_index.03.L");
    assert_close(tip, place(&source, "fist", 0.0, "LeftHandIndex3"), 1e-3);
    let at_rest = Vec3::from(*target.joint_positions(None, 0.0).unwrap().last().unwrap());
    assert!(tip.distance(at_rest) > 0.05);
}

#[test]
fn a_sitter_of_other_proportions_keeps_to_the_seat_with_its_feet_on_the_floor() {
    let person = body();
    let pose = |name: &str| {
        person.joints().into_iter().find(|joint| joint.name.as_deref() == Some(name)).unwrap().rest
    };
    let mut sit =
        Keyframes::new("sit", 10.0).joint("hips", [pose("hips").translation([0.0, 0.54, 0.0])]);
    for side in [".l", ".r"] {
        for (joint, pitch) in [("thigh", -1.57), ("shin", 1.57)] {
            let name = [joint, side].concat();
            sit = sit.joint(&name, [pose(&name).turned([0.0, pitch, 0.0])]);
        }
    }
    let sitter = person.with_keyframes(&sit).unwrap();
    // Its legs are as long, but its knees are 8 cm higher.
    let long_shins = edited(&person, |data| {
        for knee in ["shin.l", "shin.r"].map(|name| data.find_joint(name).unwrap()) {
            data.skeleton.joints[knee].rest.translation.y += 0.08;
            data.skeleton.joints[knee].inverse_bind.translation.y -= 0.08;
            data.skeleton.joints[knee + 1].rest.translation.y -= 0.08;
        }
    });
    let model = bound(&long_shins, &sitter);
    for joint in ["thigh.l", "foot.l", "foot.r"] {
        let [own, theirs] = [&model, &sitter].map(|model| place(model, "sit", 0.0, joint).y);
        assert!((own - theirs).abs() < 0.01, "{joint} is at {own}, for {theirs}");
    }
}

#[test]
fn one_who_kneels_has_its_knees_on_the_floor_however_high_its_ankles_stand() {
    let person = body();
    let pose = |name: &str| Character::person().rest_pose(name).unwrap();
    let mut kneel =
        Keyframes::new("kneel", 10.0).joint("hips", [pose("hips").translation([0.0, 0.55, 0.0])]);
    for shin in ["shin.l", "shin.r"] {
        kneel = kneel.joint(shin, [pose(shin).turned([0.0, 1.57, 0.0])]);
    }
    let kneeler = person.with_keyframes(&kneel).unwrap();
    let on_stilts = edited(&person, |data| {
        data.skeleton.transform(DAffine3::from_translation(DVec3::Y * 0.15));
        data.parts[0].vertices[0].position[1] = -0.15;
    });
    let model = on_stilts.with_clips(&kneeler, &Binding::retarget()).unwrap();
    let [own, theirs] = [&model, &kneeler].map(|model| place(model, "kneel", 0.0, "shin.l").y);
    assert!(theirs < 0.12 && (own - theirs).abs() < 0.01, "{own}, for {theirs}");
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn the_knight_s_clips_keep_others_on_the_floor_that_it_sits_and_lies_on() {
    for body in [Model::person(), load(MANNEQUIN)] {
        for name in ["Sit_Floor_Idle", "Lie_Idle", "Idle"] {
            let model = body.with_clip(&load(KNIGHT), name, "it", &Binding::default()).unwrap();
            let data = model::data(&model);
            let skin = data.clips[data.find_clip("it").unwrap()].skin(&data.skeleton, 0.5);
            let lowest = data.bounds(&skin)[0].y;
            assert!(lowest.abs() < 0.1, "{name}: {lowest} m");
        }
    }
}

/// An arm of two joints, which are given as matrices if `has_matrices`. It has a clip if it `waves`.
fn arm(has_matrices: bool, waves: bool) -> Model {
    let node = |name: &str, children: &[usize]| {
        if has_matrices {
            let matrix = Mat4::from_translation(Vec3::Y).to_cols_array();
            json!({ "name": name, "children": children, "matrix": matrix })
        } else {
            json!({ "name": name, "children": children, "translation": [0, 1, 0] })
        }
    };
    let mut file = Gltf::new(json!([node("upper", &[1]), node("lower", &[]), {}]));
    file.skinned(2, &[0, 1], &TRIANGLE);
    if waves {
        file.animate(0, "translation", "LINEAR", &[0.0, 1.0], &[[0.0, 1.0, 0.0]; 2]);
        file.animate(0, "rotation", "LINEAR", &[0.0, 1.0], &[about_z(0.0), about_z(90.0)]);
    }
    file.load()
}

#[test]
fn joints_that_are_given_as_matrices_take_clips_as_any_others() {
    for binding in [Binding::names(), Binding::hierarchy(0)] {
        let model = arm(true, false).with_clips(&arm(false, true), &binding).unwrap();
        assert_close(place(&model, "0", 1.0, "lower"), [-1.0, 1.0, 0.0], 1e-5);
    }
}

#[test]
fn any_creature_keeps_its_own_bones_when_the_clip_s_have_other_lengths_and_axes() {
    let large = edited(&arm(false, false), |data| {
        resize(data, 3.0);
        // The upper joint's own X runs along its bone.
        data.skeleton.joints[0].rest.rotation = DQuat::from_rotation_z(FRAC_PI_2);
        data.skeleton.joints[1].rest.translation = DVec3::X * 3.0;
    });
    assert_close(
        place(&bound(&large, &arm(false, true)), "0", 1.0, "lower"),
        [-3.0, 3.0, 0.0],
        1e-4,
    );
}

#[test]
fn clips_of_one_name_from_several_files_all_stay_and_are_found_by_their_files() {
    let file = |name: &str, clip: &str| {
        edited(&Model::person(), |data| {
            data.clips.retain(|other| other.name == clip);
            data.clips[0].name = "mixamo.com".into();
            data.note_file(name);
        })
    };
    let files = [file("Idle", "idle"), file("Walking", "walk"), file("Running", "run")];
    let model = files.iter().fold(body(), |model, file| bound(&model, file));
    let mut names = Vec::from_iter(model.clips().into_iter().map(|clip| clip.name));
    names.sort();
    assert_eq!(names, ["Idle", "Running", "Walking"]);
    assert_eq!(place(&model, "mixamo.com", 0.2, "foot.l"), place(&model, "Running", 0.2, "foot.l"));
    let character = Character::new(&model, &Default::default()).unwrap();
    let actions = character
        .actions()
        .iter()
        .map(|action| [action.name.as_str(), &action.clip, action.reason]);
    assert_eq!(
        Vec::from_iter(actions),
        [
            ["run", "Running", "by name"],
            ["walk", "Walking", "by name"],
            ["idle", "Idle", "by name"]
        ]
    );
}
