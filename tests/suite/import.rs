//! Files that other importers have got wrong, each posed through the batched kernel.

use glam::{Mat4, Quat, Vec3};
use serde_json::json;
use teem::{Character, CharacterSettings, Machine, Model, Poses, Spawn, View, World};
use teem_animation::model::{self, Vertex};
use teem_animation::pose;

use crate::assert_close;
use crate::gltf_builder::*;

pub fn skin(vertex: &Vertex, joints: &[teem::JointMatrix]) -> Vec3 {
    let moved = |(joint, weight): (u16, f32)| {
        Vec3::from(joints[usize::from(joint)].transform_point(vertex.position)) * weight
    };
    vertex.joints.into_iter().zip(vertex.weights).map(moved).sum()
}

/// The corners of every triangle, at `time` in the first clip or else at rest.
fn corners(model: &Model, time: Option<f32>) -> Vec<Vec3> {
    let data = model::data(model);
    let joints = pose::single(
        data,
        time.map(|_| data.clips[0].clone()).unwrap_or_default(),
        time.unwrap_or(0.0),
    );
    let vertices = data
        .parts
        .iter()
        .flat_map(|part| part.indices.iter().map(|&index| &part.vertices[index as usize]));
    vertices.map(|vertex| skin(vertex, &joints)).collect()
}

/// One joint, and a triangle that follows it.
fn one_joint() -> Gltf {
    let mut file = Gltf::new(json!([{}, {}]));
    file.skinned(1, &[0], &TRIANGLE);
    file
}

/// Where the first vertex is in the world, each tick, for a character that idles with the first clip.
fn idling(model: &Model, place: [f32; 3], ticks: usize) -> Vec<Vec3> {
    let mut settings = CharacterSettings::default();
    settings.actions = vec![teem::Action::new("play", "0", teem::Condition::always())];
    settings.scale = Some(1.0);
    settings.facing = Some(0.0);
    let mut world = World::default();
    let mut poses = Poses::default();
    let kind =
        world.add_kind(&Character::new(model, &settings).unwrap(), &Machine::travel()).unwrap();
    world.spawn(kind, [Spawn::at(place)]).unwrap();
    let tick = |_| {
        world.step(1.0 / 24.0).unwrap();
        world.pose(&View::default(), &mut poses).unwrap();
        let batch = poses.batches().next().unwrap();
        batch.instances()[0]
            .transform_point(skin(&model::data(model).parts[0].vertices[0], batch.joints()))
            .into()
    };
    (0..ticks).map(tick).collect()
}

#[test]
fn an_unevenly_scaled_parent_shears_its_turned_child() {
    let mut file = Gltf::new(
        json!([{ "scale": [1, 2, 1], "children": [1] }, { "rotation": about_z(45.0) }, {}]),
    );
    file.skinned(2, &[1, 0], &TRIANGLE);
    assert_close(corners(&file.load(), None)[0], [0.5_f32.sqrt(), 2.0_f32.sqrt(), 0.0], 1e-5);
}

#[test]
fn a_mirrored_part_keeps_its_outside_out() {
    let mut file = Gltf::new(json!([{ "scale": [-1, 1, 1] }]));
    let mesh = file.mesh(0, &TRIANGLE);
    let normals = file.floats(&[[0.6, 0.0, 0.8]; 3]);
    file.set_attribute(mesh, "NORMAL", normals);
    let model = file.load();
    let [a, b, c] = corners(&model, None)[..] else { panic!("one triangle") };
    assert_close(a, [-1.0, 0.0, 0.0], 1e-6);
    assert!((b - a).cross(c - a).z > 0.0);
    assert_close(model::data(&model).parts[0].vertices[0].normal, [-0.6, 0.0, 0.8], 1e-6);
}

#[test]
fn an_armature_in_centimetres_on_its_back_stands_in_metres() {
    let turn = Quat::from_rotation_x(90_f32.to_radians()).to_array();
    let mut file = Gltf::new(
        json!([{ "scale": [0.01, 0.01, 0.01], "rotation": turn, "children": [1] }, { "translation": [0, 0, -100] }, {}]),
    );
    file.skinned(2, &[1], &[[0.0, 0.0, 100.0], [10.0, 0.0, -80.0], [-10.0, 0.0, -80.0]]);
    file.animate(
        1,
        "translation",
        "LINEAR",
        &[0.0, 2.0],
        &[[0.0, 0.0, -100.0], [0.0, 300.0, -100.0]],
    );
    let model = file.load();
    assert_close(model.joint_positions(None, 0.0).unwrap()[0], [0.0, 1.0, 0.0], 1e-5);
    assert_close(model.joint_positions(Some("walk"), 1.0).unwrap()[0], [0.0, 1.0, 1.5], 1e-5);
    let character = Character::new(&model, &CharacterSettings::default()).unwrap();
    assert_close(
        [character.height(), character.actions()[0].natural_speed.unwrap(), character.scale()],
        [1.8, 1.5, 1.0],
        1e-4,
    );
}

#[test]
fn every_ancestor_counts_joint_or_not() {
    let matrix = Mat4::from_rotation_translation(Quat::from_array(about_z(90.0)), Vec3::X * 5.0)
        .to_cols_array();
    let mut file = Gltf::new(json!([
        { "matrix": matrix, "children": [1] },
        { "translation": [1, 0, 0], "children": [2] },
        { "translation": [2, 0, 0], "children": [3] },
        { "translation": [0, 0, 1] },
        { "children": [5] },
        { "translation": [0, 7, 0] },
    ]));
    file.add("skins", json!({ "joints": [5, 3, 1] }));
    file.animate(4, "translation", "LINEAR", &[0.0, 1.0], &[[0.0; 3], [0.0, 0.0, 2.0]]);
    let model = file.load();
    assert_eq!(model.joints().iter().map(|joint| joint.node).collect::<Vec<_>>(), [5, 3, 1]);
    let expected = [[0.0, 7.0, 1.0], [5.0, 3.0, 1.0], [5.0, 1.0, 0.0]];
    let found = model.joint_positions(Some("0"), 0.5).unwrap();
    for joint in 0..3 {
        assert_close(found[joint], expected[joint], 1e-5);
    }
}

#[test]
fn a_skinned_mesh_ignores_its_own_node_and_needs_no_bind_matrices_normals_or_indices() {
    let mut file = one_joint();
    file.json["nodes"][1]["translation"] = json!([9, 9, 9]);
    let model = file.load();
    assert_eq!(corners(&model, None), TRIANGLE.map(Vec3::from));
    assert_eq!(model::data(&model).parts[0].vertices[0].normal, [0.0, 0.0, 1.0]);
}

#[test]
fn each_mesh_uses_its_own_skin() {
    let mut file =
        Gltf::new(json!([{ "translation": [1, 0, 0] }, { "translation": [0, 2, 0] }, {}, {}]));
    file.skinned(2, &[0, 1], &TRIANGLE);
    file.skinned(3, &[1, 0], &TRIANGLE);
    file.json["skins"][1]["inverseBindMatrices"] =
        file.floats(&[Mat4::from_translation(Vec3::Z * 3.0).to_cols_array(); 2]).into();
    file.animate(1, "rotation", "LINEAR", &[0.0], &[about_z(90.0)]);
    let found = corners(&file.load(), Some(0.0));
    assert_close(found[0], [2.0, 0.0, 0.0], 1e-5);
    assert_close(found[3], [0.0, 3.0, 3.0], 1e-5);
}

#[test]
fn a_rigid_mesh_follows_its_joint_whatever_the_bind_matrix() {
    let mut file = Gltf::arm();
    file.json["nodes"][3]["translation"] = json!([0, 1, 0]);
    let bind = Mat4::from_scale_rotation_translation(
        Vec3::splat(3.0),
        Quat::from_rotation_y(1.0),
        Vec3::ONE,
    );
    file.json["skins"][0]["inverseBindMatrices"] = file.floats(&[bind.to_cols_array(); 2]).into();
    assert_close(corners(&file.load(), Some(1.0))[3], [-2.0, 1.0, 0.0], 1e-5);
}

#[test]
fn weights_that_fall_short_of_one_keep_their_shape_far_from_the_origin() {
    for weights in [[0.5, 0.48, 0.0, 0.0], [0.0; 4]] {
        let mut file = Gltf::new(json!([{}, {}, {}]));
        let mesh = file.skinned(2, &[0, 1], &TRIANGLE);
        file.weigh(mesh, 0, &[[0, 1, 0, 0]; 3], &[weights; 3]);
        file.animate(0, "rotation", "LINEAR", &[0.0], &[about_z(0.0)]);
        assert_close(idling(&file.load(), [3000.0, 0.0, 0.0], 1)[0], [3001.0, 0.0, 0.0], 1e-3);
    }
}

#[test]
fn every_set_of_weights_is_read_and_a_loss_is_reported() {
    let mut file = Gltf::new(json!([{}, {}, {}, {}, { "translation": [0, 0, 1] }, {}]));
    let mesh = file.skinned(5, &[0, 1, 2, 3, 4], &TRIANGLE);
    file.weigh(
        mesh,
        0,
        &[[0, 1, 2, 3]; 3],
        &[[0.0; 4], [0.2, 0.2, 0.1, 0.1], [1.0, 0.0, 0.0, 0.0]],
    );
    file.weigh(
        mesh,
        1,
        &[[4, 0, 0, 0]; 3],
        &[[1.0, 0.0, 0.0, 0.0], [0.4, 0.0, 0.0, 0.0], [0.0; 4]],
    );
    let model = file.load();
    let found = corners(&model, None);
    assert_close([found[0].z, found[1].z, found[2].z], [1.0, 0.4 / 0.9, 0.0], 1e-6);
    assert!(
        model.warnings()[0].contains("1 vertices") && model.warnings()[0].contains("10.0%"),
        "{:?}",
        model.warnings()
    );
}

#[test]
fn sparse_accessors_override_their_base_or_zeros() {
    for (has_base, first) in [(true, TRIANGLE[0]), (false, [0.0; 3])] {
        let mut file = one_joint();
        let indices = file.view(&[1]);
        let values = file.view(bytemuck::cast_slice(&[4.0_f32, 5.0, 6.0]));
        let accessor = file.json["accessors"][0].as_object_mut().unwrap();
        accessor.insert("sparse".into(), json!({ "count": 1, "indices": { "bufferView": indices, "componentType": BYTE }, "values": { "bufferView": values } }));
        if !has_base {
            accessor.remove("bufferView");
        }
        assert_eq!(corners(&file.load(), None)[..2], [first.into(), Vec3::new(4.0, 5.0, 6.0)]);
    }
    let mut file = one_joint();
    file.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(corners(&file.load(), None), [Vec3::ZERO; 3]);
}

#[test]
fn quantised_data_matches_the_float_file_within_a_step() {
    let mut file = Gltf::arm();
    let positions = file.accessor(
        SHORT,
        true,
        &TRIANGLE.map(|[x, y, z]| [x, y, z, 0.0].map(|part| (part * 32_767.0) as i16)),
    );
    file.json["accessors"][positions]["type"] = "VEC3".into();
    let view = file.json["accessors"][positions]["bufferView"].as_u64().unwrap() as usize;
    file.json["bufferViews"][view]["byteStride"] = 8.into();
    file.set_attribute(0, "POSITION", positions);
    let weights = file.accessor(BYTE, true, &[[254_u8, 0, 0, 0]; 3]);
    file.set_attribute(0, "WEIGHTS_0", weights);
    let keys =
        [about_z(0.0), about_z(90.0)].map(|key| key.map(|part| (part * 32_767.0).round() as i16));
    file.json["animations"][0]["samplers"][0]["output"] = file.accessor(SHORT, true, &keys).into();
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    let expected = corners(&Gltf::arm().load(), Some(0.4));
    for (found, expected) in corners(&file.load(), Some(0.4)).into_iter().zip(expected) {
        assert_close(found, expected, 1e-4);
    }
}

/// The arm, with its positions, indices and rotation keys compressed.
#[cfg(feature = "meshopt")]
pub fn compressed_arm() -> Gltf {
    let mut file = Gltf::arm();
    let mut compress = |encoded: Vec<u8>, count: usize, stride: usize, mode: &str, filter: &str| {
        let offset = file.binary.len();
        let view = file.view(&encoded);
        let extension = json!({ "buffer": 0, "byteOffset": offset, "byteLength": encoded.len(), "byteStride": stride, "count": count, "mode": mode, "filter": filter });
        file.json["bufferViews"][view] = json!({ "buffer": 1, "byteLength": count * stride, "extensions": { "EXT_meshopt_compression": extension } });
        view
    };
    let positions = meshopt::encode_vertex_buffer(&TRIANGLE).unwrap();
    let keys = meshopt::encode_vertex_buffer(&meshopt::encode_filter_quat(
        &[about_z(0.0), about_z(90.0)],
        16,
    ))
    .unwrap();
    let indices = meshopt::encode_index_buffer(&[0, 1, 2], 3).unwrap();
    let views = [
        compress(positions, 3, 12, "ATTRIBUTES", "NONE"),
        compress(keys, 2, 8, "ATTRIBUTES", "QUATERNION"),
        compress(indices, 3, 2, "TRIANGLES", "NONE"),
    ];
    file.json["accessors"][0]["bufferView"] = views[0].into();
    let keys = json!({ "bufferView": views[1], "componentType": SHORT, "normalized": true, "type": "VEC4", "count": 2 });
    file.json["animations"][0]["samplers"][0]["output"] = file.add("accessors", keys).into();
    let indices =
        json!({ "bufferView": views[2], "componentType": 5123, "type": "SCALAR", "count": 3 });
    file.json["meshes"][0]["primitives"][0]["indices"] = file.add("accessors", indices).into();
    file.json["buffers"] = json!([{ "byteLength": file.binary.len() }, { "byteLength": 64, "extensions": { "EXT_meshopt_compression": { "fallback": true } } }]);
    file.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
    file
}

#[test]
#[cfg(feature = "meshopt")]
fn meshopt_compressed_data_matches_the_float_file_within_a_step() {
    let found = corners(&compressed_arm().load(), Some(0.4));
    let expected = corners(&Gltf::arm().load(), Some(0.4));
    for corner in 0..6 {
        assert_close(found[corner], expected[corner], 1e-4);
    }
}

#[test]
fn cubic_linear_and_step_keys_each_interpolate_their_own_way() {
    let x = |value: f32| [value, 0.0, 0.0];
    let cases: [(&str, &[[f32; 3]], f32); 3] = [
        ("CUBICSPLINE", &[0.0, 0.0, 1.0, 0.0, 1.0, 0.0].map(x), 0.4375),
        ("LINEAR", &[x(0.0), x(1.0)], 0.25),
        ("STEP", &[x(0.0), x(1.0)], 0.0),
    ];
    for (interpolation, values, expected) in cases {
        let mut file = one_joint();
        file.animate(0, "translation", interpolation, &[0.0, 2.0], values);
        assert_close(corners(&file.load(), Some(0.5))[2], x(expected), 1e-3);
    }
}

#[test]
fn a_stepped_key_takes_effect_exactly_at_its_time() {
    let times: Vec<f32> = (3..90).map(|frame| frame as f32 / 24.0).collect();
    let mut file = one_joint();
    file.animate(
        0,
        "translation",
        "STEP",
        &times,
        &times.iter().map(|&time| [time, 0.0, 0.0]).collect::<Vec<_>>(),
    );
    let model = file.load();
    for time in times {
        assert_eq!(model.joint_positions(Some("walk"), time).unwrap()[0][0], time);
    }
}

#[test]
fn a_clip_that_starts_late_holds_on_the_file_s_axis_but_loops_without_a_pause() {
    let mut file = one_joint();
    file.animate(
        0,
        "translation",
        "LINEAR",
        &[5.0 / 24.0, 15.0 / 24.0, 25.0 / 24.0],
        &[[0.0; 3], [0.0, 1.0, 0.0], [0.0; 3]],
    );
    file.animate(0, "rotation", "LINEAR", &[0.0], &[about_z(0.0)]);
    file.animate(0, "scale", "LINEAR", &[5.0 / 24.0, 25.0 / 24.0], &[[1.0; 3]; 2]);
    let model = file.load();
    assert_close(
        [0.0, 0.2, 10.0 / 24.0].map(|time| corners(&model, Some(time))[0].y),
        [0.0, 0.0, 0.5],
        1e-5,
    );
    let heights = idling(&model, [0.0; 3], 70);
    assert!(
        heights.windows(2).all(|pair| ((pair[1].y - pair[0].y).abs() - 0.1).abs() < 1e-3),
        "{heights:?}"
    );
}

#[test]
fn single_keys_all_apply_and_a_clip_of_no_length_can_loop() {
    let mut file = one_joint();
    file.animate(0, "translation", "LINEAR", &[0.5], &[[0.0, 0.0, 3.0]]);
    file.animate(0, "rotation", "STEP", &[0.5], &[about_z(90.0)]);
    file.animate(0, "scale", "CUBICSPLINE", &[0.5], &[[0.0; 3], [2.0; 3], [0.0; 3]]);
    for found in idling(&file.load(), [0.0; 3], 50) {
        assert_close(found, [0.0, 2.0, 3.0], 1e-5);
    }
}

#[test]
fn joints_without_keys_keep_their_rest_pose_and_names_need_not_differ() {
    let bone = |child: usize| json!({ "name": "bone", "translation": [1, 0, 0], "rotation": about_z(90.0), "children": [child] });
    let mut file = Gltf::new(json!([bone(1), bone(2), bone(3), {}]));
    file.add("skins", json!({ "joints": [0, 1, 2, 3] }));
    file.animate(2, "translation", "LINEAR", &[0.0, 1.0], &[[1.0, 0.0, 0.0], [3.0, 0.0, 0.0]]);
    let found = file.load().joint_positions(Some("walk"), 1.0).unwrap();
    let expected = [[1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [-2.0, 1.0, 0.0], [-2.0, 1.0, 0.0]];
    for joint in 0..4 {
        assert_close(found[joint], expected[joint], 1e-5);
    }
}

#[test]
fn keys_of_opposite_sign_take_the_short_way() {
    let mut file = one_joint();
    file.animate(
        0,
        "rotation",
        "LINEAR",
        &[0.0, 1.0],
        &[about_z(0.0), about_z(20.0).map(|part| -part)],
    );
    let (sine, cosine) = 10_f32.to_radians().sin_cos();
    assert_close(corners(&file.load(), Some(0.5))[0], [cosine, sine, 0.0], 1e-5);
}

#[test]
fn a_buffer_beside_the_file_is_found_by_an_escaped_name_and_a_missing_texture_only_warns() {
    let folder = tempfile::tempdir().unwrap();
    let mut file = Gltf::arm();
    std::fs::write(folder.path().join("my é.bin"), &file.binary).unwrap();
    file.json["buffers"] = json!([{ "byteLength": file.binary.len(), "uri": "my%20%C3%A9.bin" }]);
    file.json["images"][0] = json!({ "uri": "gone.png" });
    std::fs::write(folder.path().join("arm.gltf"), format!("\u{feff}{}", file.json)).unwrap();
    let model = teem::load_gltf(folder.path().join("arm.gltf")).unwrap();
    assert_eq!(
        corners(&model, Some(0.3)),
        corners(&teem::parse_gltf(Gltf::arm().text().as_bytes(), "arm.gltf").unwrap(), Some(0.3))
    );
    assert!(model.warnings()[0].contains("gone.png"));
}
