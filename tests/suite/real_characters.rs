//! Characters made by other people, against poses computed by three.js.

use glam::Vec3;
use serde_json::Value;
use teem::{Character, CharacterSettings, Model};
use teem_animation::model;
use teem_animation::pose::{self, Blend, Rig, kernel};
use teem_simd::Level;
use teem_table::random::Random;

use crate::import::skin;
use crate::{assert_close, data};

pub const KNIGHT: &str = "KayKit/Knight.glb";
pub const MANNEQUIN: &str = "Mannequin/AnimationLibrary_Godot_Standard.gltf";

pub fn load(name: &str) -> Model {
    teem::load_gltf(data("gltf").join(name)).unwrap()
}

pub fn point(value: &Value) -> [f32; 3] {
    serde_json::from_value(value.clone()).unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn expected_poses() -> Value {
    serde_json::from_slice(&std::fs::read(data("gltf/expected-poses.json")).unwrap()).unwrap()
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn joints_and_skins_are_where_three_js_puts_them() {
    let mut checked = 0;
    for file in list(&expected_poses()["skinned"]) {
        let model = load(file["file"].as_str().unwrap());
        let tolerance = 1e-3 * file["size"].as_f64().unwrap() as f32;
        let nodes: Vec<Value> = model.joints().iter().map(|joint| joint.node.into()).collect();
        assert!(nodes.iter().eq(list(&file["joints"]).iter().map(|joint| &joint["node"])));
        for (clip, sample) in list(&file["clips"])
            .iter()
            .flat_map(|clip| list(&clip["samples"]).iter().map(move |sample| (clip, sample)))
        {
            let index = clip["index"].as_u64().unwrap() as usize;
            let time = sample["time"].as_f64().unwrap() as f32;
            let found = model.joint_positions(Some(&index.to_string()), time).unwrap();
            for (found, expected) in found.into_iter().zip(list(&sample["jointPositions"])) {
                assert_close(found, point(expected), tolerance);
            }

            let data = model::data(&model);
            let joints = pose::single(data, data.clips[index].clone(), time);
            let points = || {
                data.parts
                    .iter()
                    .flat_map(|part| &part.vertices)
                    .map(|vertex| skin(vertex, &joints))
            };
            let bounds = sample.get("sceneBounds").unwrap_or(&sample["skinnedBounds"]);
            assert_close(points().fold(Vec3::MAX, Vec3::min), point(&bounds["min"]), tolerance);
            assert_close(points().fold(Vec3::MIN, Vec3::max), point(&bounds["max"]), tolerance);
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn every_clip_of_every_file_follows_its_source_keys_at_any_time() {
    let mut random = Random(1);
    let mut clips = 0;
    for file in list(&expected_poses()["skinned"]) {
        let model = load(file["file"].as_str().unwrap());
        let data = model::data(&model);
        let tolerance = 1e-3 * file["size"].as_f64().unwrap() as f32;
        let mut rig = Rig::new(data);
        for clip in &data.clips {
            clips += 1;
            let baked = rig.add_clip(clip.clone());
            for phase in [0; 50].map(|_| random.unit()) {
                let exact = clip.skin(&data.skeleton, clip.time_at(phase.into()));
                let found =
                    kernel::pose_all(Level::best(), &rig, &[Blend::single(baked, phase).into()]);
                for joint in model.joints() {
                    let exact =
                        exact[joint.index].transform_point3(Vec3::from(joint.bind_position).into());
                    assert_close(
                        found[joint.index].transform_point(joint.bind_position),
                        exact.as_vec3(),
                        tolerance,
                    );
                }
            }
        }
    }
    assert!(clips > 0);
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn clips_speeds_and_units_are_found_with_no_set_up() {
    let cases = [
        (KNIGHT, ["Idle", "Walking_A", "Running_A"], 2.47, [0.65..0.75, 4.4..4.8]),
        (MANNEQUIN, ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"], 1.83, [1.0..1.1, 5.7..6.1]),
        ("Fox.glb", ["Survey", "Walk", "Run"], 0.79, [0.8..1.4, 1.8..3.2]),
    ];
    for (file, clips, height, [walk, run]) in cases {
        let character = Character::new(&load(file), &CharacterSettings::default()).unwrap();
        let actions = ["idle", "walk", "run"]
            .map(|name| character.actions().iter().find(|action| action.name == name).unwrap());
        assert_eq!(actions.map(|action| action.clip.as_str()), clips);
        assert!(
            walk.contains(&actions[1].natural_speed.unwrap())
                && run.contains(&actions[2].natural_speed.unwrap()),
            "{actions:?}"
        );
        assert!(
            (character.height() - height).abs() < 0.01 && actions.iter().all(|action| action.fast)
        );
    }
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn the_knight_s_spare_weapons_can_be_hidden() {
    let mut settings = CharacterSettings::default();
    settings.hide = ["*_Shield", "2H_Sword", "1H_Sword_Offhand"].map(String::from).into();
    let character = Character::new(&load(KNIGHT), &settings).unwrap();
    let parts = teem_animation::character::data(&character).model.parts.iter();
    let rigid: Vec<&str> =
        parts.filter(|part| part.joint.is_some()).map(|part| part.name.as_str()).collect();
    assert_eq!(rigid, ["1H_Sword", "Knight_Helmet", "Knight_Cape"]);
}
