//! FBX, BVH, Draco and WebP.

use glam::Vec3;
use serde_json::json;
use teem::files::{LoadError, Loader};
use teem::{Character, Model};
use teem_animation::model::{self, Clip};

use super::place;
use crate::assert_close;
use crate::gltf_builder::{Gltf, TRIANGLE};

fn sample(name: &str) -> Model {
    teem::load_model(format!("tests/samples/{name}")).unwrap()
}

fn changed(name: &str, from: &str, to: &str) -> Result<Model, LoadError> {
    let text = std::fs::read_to_string(format!("tests/samples/{name}")).unwrap();
    assert!(text.contains(from), "{from}");
    Loader::default().parse_model(text.replace(from, to).as_bytes(), name)
}

/// Every corner of every triangle at a time of the first clip, in metres with +Y up.
fn corners(model: &Model, time: f32) -> Vec<Vec3> {
    let data = model::data(model);
    let skin = data.clips.first().unwrap_or(&Clip::default()).skin(&data.skeleton, time);
    let parts = data.parts.iter();
    let vertices =
        parts.flat_map(|part| part.indices.iter().map(|&index| part.vertices[index as usize]));
    vertices.map(|vertex| vertex.skinned(&skin).as_vec3()).collect()
}

#[track_caller]
fn assert_same_skin(found: &Model, expected: &Model, times: &[f32], tolerance: f32) {
    for &time in times {
        let [found, expected] = [found, expected].map(|model| corners(model, time));
        assert_eq!(found.len(), expected.len());
        for corner in expected {
            assert!(
                found.iter().any(|other| other.distance(corner) < tolerance),
                "{corner} at {time} s is not among {found:?}"
            );
        }
    }
}

#[cfg(feature = "fbx")]
#[test]
fn a_text_fbx_gives_its_skin_rigid_part_take_blend_shape_and_embedded_texture() {
    let model = sample("arm_text.fbx");
    assert_eq!(model.warnings(), [""; 0]);
    let clips = Vec::from_iter(model.clips().into_iter().map(|clip| (clip.name, clip.duration)));
    assert_eq!(clips, [("mixamo.com".into(), 1.0)]);
    // Joints are given as the file has them: in centimetres, with +Z up.
    assert_close(place(&model, "0", 1.0, "rig:Elbow"), [0.0, 50.0, 100.0], 0.01);
    assert_close(place(&model, "0", 0.5, "rig:Elbow"), [35.355, 35.355, 100.0], 0.05);

    let corners = corners(&model, 1.0);
    for expected in [[0.0, 0.0, -0.5], [0.0, 1.0, 0.0], [0.0, 1.0, -0.7], [0.0, 1.1, -0.6]] {
        assert!(
            corners.iter().any(|corner| corner.distance(expected.into()) < 1e-4),
            "{expected:?}"
        );
    }
    let parts = Vec::from_iter(model.parts().into_iter().map(|part| (part.name, part.rigid)));
    assert_eq!(parts, [("Sleeve".into(), false), ("Badge".into(), true)]);
    let data = model::data(&model);
    assert_eq!(
        (data.sliders[0].name.as_str(), data.clips[0].slider(0, 0.25)),
        ("bulge", Some(0.25))
    );
    let sleeve = &data.parts[0];
    let shifts = sleeve.morphs[0].changes.iter().map(|change| Vec3::from(change[0]));
    let skin = Clip::default().skin(&data.skeleton, 0.0);
    assert_close(
        (skin[1].matrix3 * shifts.sum::<Vec3>().as_dvec3()).as_vec3(),
        [0.0, 0.0, 0.2],
        1e-5,
    );

    // The picture is red over blue, and so is the sleeve.
    let material = &data.materials[sleeve.material];
    assert_eq!(material.name, "Cloth");
    for vertex in &sleeve.vertices {
        let colour = material.texture.as_ref().unwrap().colour_at(vertex.uv);
        assert_eq!(colour[0] > colour[2], vertex.skinned(&skin).y > 0.5);
    }
    assert!((Character::new(&model, &Default::default()).unwrap().height() - 1.1).abs() < 1e-4);
}

#[cfg(feature = "fbx")]
#[test]
fn a_bone_that_keeps_its_scale_from_its_children_is_one_joint_with_its_own_name() {
    let text = std::fs::read_to_string("tests/samples/arm_text.fbx").unwrap();
    for scale in ["2,2,2", "2,3,0.5"] {
        let scaled =
            format!("\"A\",0,0,100\nP: \"Lcl Scaling\", \"Lcl Scaling\", \"\", \"A\",{scale}");
        let text = text
            .replace("\"A\",0,0,100", &scaled)
            .replace("\"A\",50,0,0", "\"A\",50,0,0\nP: \"InheritType\", \"enum\", \"\", \"\",2");
        let model = Loader::default().parse_model(text.as_bytes(), "maya.fbx").unwrap();
        let names = Vec::from_iter(model.joints().into_iter().map(|joint| joint.name.unwrap()));
        assert_eq!(names, ["rig:Shoulder", "rig:Elbow"]);
        // The upper arm is twice as long, and the badge on the elbow is as large as it was.
        assert_close(place(&model, "0", 1.0, "rig:Elbow"), [0.0, 100.0, 100.0], 0.01);
        let corners = corners(&model, 1.0);
        for expected in [[0.0, 1.0, -1.2], [0.0, 1.1, -1.1]] {
            assert!(
                corners.iter().any(|corner| corner.distance(expected.into()) < 1e-4),
                "{corners:?}"
            );
        }
    }
}

#[cfg(feature = "fbx")]
#[test]
fn a_key_between_two_frames_of_a_take_makes_no_more_frames() {
    let plain = sample("arm_text.fbx").clips()[0].frames;
    let text = std::fs::read_to_string("tests/samples/arm_text.fbx").unwrap();
    // A second is 46,186,158,000 units of FBX time.
    let text = text.replacen("*2 { a: 0,46186158000 }", "*3 { a: 0,23285521325,46186158000 }", 1);
    let text = text.replace("Float: *2 { a: 0,90 }", "Float: *3 { a: 0,50,90 }").replacen(
        "Count: *1 { a: 2 }",
        "Count: *1 { a: 3 }",
        1,
    );
    let model = Loader::default().parse_model(text.as_bytes(), "finer.fbx").unwrap();
    assert_eq!([plain, model.clips()[0].frames], [24; 2]);
}

#[cfg(feature = "fbx")]
#[test]
fn blender_s_binary_fbx_of_a_gltf_moves_as_that_does() {
    // Blender drops the tangents of a cubic, so the two agree only at its keys.
    assert_same_skin(&sample("arm.fbx"), &sample("arm.glb"), &[0.0, 1.0], 1e-3);
}

#[cfg(feature = "fbx")]
#[test]
fn an_fbx_is_a_level_in_metres_and_its_textures_come_only_from_its_own_folder() {
    let text = std::fs::read_to_string("tests/samples/arm_text.fbx").unwrap();
    let floor = text.replace("0,0,0,10,0,0,0,0,10", "0,0,-100,900,0,-100,0,900,-100");
    let start = text.find("\t\tContent:").unwrap();
    let bare = text.replace(text[start..].lines().next().unwrap(), "");
    let picture = model::data(&sample("arm_text.fbx")).materials[0].texture.clone().unwrap().image;
    let mut tga = Vec::new();
    let encoder = image::codecs::tga::TgaEncoder::new(&mut tga);
    encoder.encode(&picture.pixels, 1, 2, image::ExtendedColorType::Rgba8).unwrap();
    let folder = crate::folder_of(&[
        ("floor.FBX", floor.into_bytes()),
        ("hero/a.fbx", bare.replace("cloth.png", "C:\\art\\Cloth.tga").into()),
        ("hero/a.fbm/cloth.tga", tga.clone()),
        ("hero/b.fbx", bare.replace("cloth.png", "../secret.tga").into()),
        ("secret.tga", tga),
    ]);
    let level = teem::load_level(folder.path().join("floor.FBX"), &Default::default()).unwrap();
    let path = level.path([2.0, 0.0, -1.0], [2.0, 0.0, -6.0], &Default::default()).unwrap();
    assert!((path.length - 5.0).abs() < 1e-3);
    let [own, outside] = ["hero/a.fbx", "hero/b.fbx"]
        .map(|name| teem::load_model(folder.path().join(name)).unwrap());
    assert_eq!(
        model::data(&own).materials[0].texture.as_ref().unwrap().image.pixels,
        picture.pixels
    );
    assert!(model::data(&outside).materials[0].texture.is_none());
    assert!(outside.warnings()[0].contains("lies outside"));
}

#[cfg(feature = "fbx")]
#[test]
fn a_cut_or_swollen_fbx_is_refused_with_its_name_and_the_cause() {
    let bytes = std::fs::read("tests/samples/arm.fbx").unwrap();
    let cut = Loader::default().parse_model(&bytes[..bytes.len() / 2], "cut.fbx").unwrap_err();
    assert!(cut.to_string().starts_with("cut.fbx: the file is cut short"), "{cut}");
    let text = std::fs::read_to_string("tests/samples/arm_text.fbx").unwrap();
    // A curve of two keys, six years apart.
    let long = text.replace("46186158000", "9000000000000000000").replace("a: 260", "a: 264");
    let error = Loader::default().parse_model(long.as_bytes(), "long.fbx").unwrap_err();
    assert!(error.place.contains("mixamo.com") && error.cause.contains("limit"), "{error}");
}

#[test]
fn a_bvh_turns_each_joint_in_the_order_of_its_channels_and_lists_its_skeleton() {
    let model = sample("wave.bvh");
    let clip = &model.clips()[0];
    assert_eq!((clip.name.as_str(), clip.duration, model.joints().len()), ("wave", 1.0, 3));
    assert_close(place(&model, "wave", 0.0, "Wrist"), [80.0, 100.0, 0.0], 1e-3);
    assert_close(place(&model, "wave", 0.5, "Wrist"), [0.0, 180.0, 5.0], 1e-3);
    assert_close(place(&model, "wave", 1.0, "Left Elbow"), [0.0, 100.0, -40.0], 1e-3);
    assert_close(place(&model, "wave", 1.0, "Wrist"), [0.0, 70.0, -40.0], 1e-3);
}

#[test]
fn a_bvh_that_is_wrong_is_refused_at_its_line() {
    let cases = [
        ("Frames: 3", "Frames: 4", "line 26", "it has 3 of its 4 frames"),
        ("-90.0", "-90.0 1.0", "line 26", "more numbers than 3 frames"),
        ("Frames: 3", "Frames: 4000000000", "line 22", "limit"),
        ("Time: 0.5", "Time: 0,5", "line 23", "no comma"),
        ("Time: 0.5", "Time: 0", "line 23", "the least is"),
        ("Time: 0.5", "Time: 99999", "MOTION", "limit of a day"),
        ("3 Yrotation", "3 Wrotation", "line 9", "a channel"),
        ("OFFSET 50.0", "OFFSET nan", "line 8", "up to a billion"),
        ("}\nMOTION", "MOTION", "line 20", "JOINT"),
    ];
    for (from, to, place, cause) in cases {
        let error = changed("wave.bvh", from, to).unwrap_err();
        assert!(error.place == place && error.cause.contains(cause), "{to}: {error}");
    }
    let miscounted = changed("wave.bvh", "Frames: 3", "Frames: 2").unwrap();
    assert_eq!((miscounted.clips()[0].duration, miscounted.warnings().len()), (1.0, 1));
    let typed = changed("wave.bvh", "-90.0", "\u{2212}90.0").unwrap();
    assert_close(place(&typed, "wave", 1.0, "Wrist"), [0.0, 70.0, -40.0], 1e-3);
}

#[test]
fn a_gltf_that_google_s_encoder_compressed_has_the_same_skin() {
    assert_same_skin(&sample("arm_draco.glb"), &sample("arm.glb"), &[0.0, 0.5, 1.0], 2e-3);
}

#[test]
fn a_webp_texture_shows() {
    let mut webp = Vec::new();
    let encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut webp);
    encoder.encode(&[0, 255, 0], 1, 1, image::ExtendedColorType::Rgb8).unwrap();
    let mut file = Gltf::arm();
    file.json["images"][0] = json!({ "bufferView": file.view(&webp), "mimeType": "image/webp" });
    file.json["textures"][0] = json!({ "extensions": { "EXT_texture_webp": { "source": 0 } } });
    file.json["extensionsRequired"] = json!(["EXT_texture_webp"]);
    let model = file.load();
    let texture = model::data(&model).materials[0].texture.as_ref().unwrap();
    assert_eq!((texture.colour_at([0.5; 2]), model.warnings().len()), ([0.0, 1.0, 0.0, 1.0], 0));
}

#[test]
fn a_clip_starts_at_its_first_key_even_if_that_track_is_still() {
    let mut file = Gltf::new(json!([{ "name": "box" }]));
    file.mesh(0, &TRIANGLE);
    file.animate(0, "scale", "LINEAR", &[0.0, 2.0], &[[1.0; 3]; 2]);
    file.animate(0, "translation", "LINEAR", &[1.0, 2.0], &[[0.0; 3], [1.0; 3]]);
    let model = file.load();
    assert_eq!(model.clips()[0].duration, 2.0);
    assert_close(place(&model, "0", 1.5, "box"), [0.5; 3], 1e-5);
}

/// The exports are other people's, from several programs.
#[cfg(feature = "fbx")]
#[test]
#[ignore = "needs assimp-testmodels"]
fn assimp_s_test_models_load_and_its_captures_walk_a_person() {
    let folder = std::path::Path::new("/usr/share/assimp/models");
    for (name, joints) in [
        ("FBX/huesitos.fbx", 9),
        ("FBX/animation_with_skeleton.fbx", 14),
        ("BVH/01_01.bvh", 31),
        ("BVH/Boxing_Toes.bvh", 21),
    ] {
        let model = teem::load_model(folder.join(name)).unwrap();
        assert_eq!((model.joints().len(), model.clips().is_empty()), (joints, false), "{name}");
    }
    let engine = teem::load_model(folder.join("glTF2/draco/2CylinderEngine.gltf")).unwrap();
    assert!(engine.parts().iter().map(|part| part.triangles).sum::<usize>() > 100_000);
    for name in ["01_01", "Boxing_Toes"] {
        let capture = teem::load_model(folder.join(format!("BVH/{name}.bvh"))).unwrap();
        let person = Model::person().with_clips(&capture, &Default::default()).unwrap();
        let [hips, head, foot] =
            ["hips", "head", "foot.l"].map(|joint| place(&person, name, 0.3, joint));
        assert!(
            (0.8..1.0).contains(&hips.y) && head.y > 1.35 && foot.y < 0.2,
            "{name}: {hips} {head} {foot}"
        );
        assert!(hips.with_y(0.0).length() < 0.5, "{name} starts at {hips}");
    }
}
