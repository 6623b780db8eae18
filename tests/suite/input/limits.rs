//! What claims more than a limit is refused, and the refusal gives the limit.

use serde_json::json;

use super::files::read;
use crate::folder_of;
use crate::gltf_builder::{FLOAT, Gltf, about_z};

#[track_caller]
fn assert_refused(parser: &str, name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    let folder = folder_of(&[(name, bytes)]);
    let error = read(parser, &folder.path().join(name)).unwrap_err().to_string();
    assert!(error.contains(name) && error.contains(expected), "{error}");
}

#[test]
fn a_small_gltf_file_cannot_claim_much() {
    let mut vertices = Gltf::new(json!([{ "mesh": 0 }]));
    let count = 4_000_000_000_u32;
    vertices.add("accessors", json!({ "componentType": FLOAT, "type": "VEC3", "count": count }));
    vertices.add("meshes", json!({ "primitives": [{ "attributes": { "POSITION": 0 } }] }));
    assert!(vertices.glb().len() < 1000);
    assert_refused("gltf", "a.glb", vertices.glb(), "vertices, but the limit is 4000000");

    let mut keys = Gltf::arm();
    keys.json["asset"]["copyright"] = " ".repeat(200_000).into();
    let output = keys.json["animations"][0]["samplers"][0]["output"].as_u64().unwrap() as usize;
    keys.json["accessors"][output]["count"] = count.into();
    assert_refused("gltf", "a.glb", keys.glb(), "expands to over 200000000 numbers");

    let mut year = Gltf::arm();
    year.animate(1, "rotation", "LINEAR", &[0.0, 31_536_000.0], &[about_z(0.0), about_z(9.0)]);
    assert_refused("gltf", "a.glb", year.glb(), "the limit of a day");

    let mut days = Gltf::arm();
    days.animate(1, "rotation", "LINEAR", &[-86_000.0, 86_000.0], &[about_z(0.0), about_z(9.0)]);
    assert_refused("gltf", "a.glb", days.glb(), "the limit of a day");

    let mut joints = Gltf::new(vec![json!({}); 5000].into());
    joints.skinned(0, &(1..5000).collect::<Vec<_>>(), &crate::gltf_builder::TRIANGLE);
    assert_refused("gltf", "a.glb", joints.glb(), "4096");
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let deep = |open: &str, close: &str| open.repeat(100_000) + "1" + &close.repeat(100_000);
    assert_refused("gltf", "a.gltf", format!("{{\"extras\": {}}}", deep("[", "]")), "recursion");
    assert_refused("scenario", "a.toml", format!("seed = {}", deep("[", "]")), "recurs");
    assert_refused("bigworld", "a.model", deep("<a>", "</a>"), "64");
    let block = format!("datablock ShapeBaseImageData(A) {{ mass = {}; }};", deep("(", ")"));
    assert_refused("torque", "a.cs", block, "64");
    #[cfg(feature = "lua")]
    assert_refused("lua", "a.lua", format!("a = {}", deep("{", "}")), "overflow");
}

#[test]
fn a_level_or_a_crowd_cannot_claim_much() {
    assert_refused("map", "a.map", "type octile\nheight 900000\nwidth 900000\nmap\n.", "900000");
    assert_refused("obj", "a.obj", "v 0 0 0\nv 0 0 9e9\nv 9e9 0 0\nf 1 2 3", "20000");
    assert_refused("obj", "a.obj", "v 0,5 0 0", "no commas");
    let crowd = "[[group]]\ncount = 99999999999\narea = { min = [0, 0], max = [9, 9] }";
    assert_refused("scenario", "a.toml", crowd, "16000000");
}

#[test]
fn a_picture_is_refused_by_the_size_in_its_header() {
    let mut huge = crate::picture(image::ImageFormat::Bmp, [2, 2], |_, _| [0; 3]);
    // A BMP file has its width and height in these bytes.
    huge[18..26].copy_from_slice(&[60_000_u32.to_le_bytes(); 2].concat());
    let folder = folder_of(&[("course.dim", &b"*[width] 9"[..]), ("elev.png", &huge)]);
    let error = read("course", folder.path()).unwrap_err().to_string();
    assert!(error.contains("elev.png") && error.contains("pixels"), "{error}");
}

#[test]
fn a_huge_file_is_refused_unread() {
    for (parser, name, mebibytes) in
        [("gltf", "a.glb", 2048), ("scenario", "a.toml", 16), ("torque", "a.cs", 4)]
    {
        let folder = folder_of(&[(name, "")]);
        let path = folder.path().join(name);
        // The file is sparse, so it takes no room on the disk.
        std::fs::File::create(&path).unwrap().set_len((mebibytes << 20) + 1).unwrap();
        let error = read(parser, &path).unwrap_err().to_string();
        assert!(error.contains(&format!("{mebibytes} MiB")), "{error}");
    }
}
