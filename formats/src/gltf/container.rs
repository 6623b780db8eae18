//! The GLB container and the JSON, as exporters really write them.

use gltf::json;
use serde_json::Value;

use super::document::slice;
use crate::{Fault, text};

pub(super) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// The JSON chunk, and the binary one.
pub(super) fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), Fault> {
    let fault = |cause: String| Fault::new("GLB header", cause);
    let word = |at: usize| {
        bytes.get(at..at + 4).map(bytemuck::pod_read_unaligned::<u32>).map(u32::from_le)
    };
    let (Some(version), Some(length)) = (word(4), word(8)) else {
        return Err(fault("the file is cut short".into()));
    };
    if version != 2 {
        return Err(Fault::unsupported(
            "GLB header",
            format!("this is glTF version {version}; only 2 is read"),
        ));
    }
    if length as usize > bytes.len() {
        return Err(fault(format!("the file is cut short: {} of {length} bytes", bytes.len())));
    }
    let mut json = None;
    let mut binary = None;
    let mut at = 12;
    while at + 8 <= length as usize {
        let chunk = slice(bytes, at as u64 + 8, word(at).unwrap_or(0).into(), "GLB chunk")?;
        match &bytes[at + 4..at + 8] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        at += 8 + chunk.len();
    }
    Ok((json.ok_or_else(|| fault("there is no JSON chunk".into()))?, binary))
}

fn entries<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Some exporters write an index or a count as `3.0`, which JSON allows.
fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        Value::Number(number) => {
            if let Some(real) = number.as_f64()
                && real.is_sign_positive()
                && real < 1e15
                && real.fract() == 0.0
            {
                *number = (real as u64).into();
            }
        }
        _ => {}
    }
}

/// Extras may be of any type, and the crate takes only objects.
fn drop_extras(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_extras),
        Value::Object(fields) => {
            fields.remove("extras");
            fields.values_mut().for_each(drop_extras);
        }
        _ => {}
    }
}

/// The root, and for each mesh the names of its morph targets.
pub(super) fn parse(
    json: &[u8],
    warnings: &mut Vec<String>,
) -> Result<(json::Root, Vec<Vec<String>>), Fault> {
    let text = text::decode(json)?;
    let mut value: Value = serde_json::from_str(text.trim_end_matches('\0')).map_err(|error| {
        let cause = if text.starts_with("Kaydara FBX") || text.starts_with("; FBX") {
            "this is FBX, which `load_model` reads from a file whose name ends in .fbx"
        } else if error.is_eof() {
            "the file is cut short"
        } else {
            "this is neither GLB nor glTF's JSON"
        };
        Fault::new("", format!("{cause}: {error}"))
    })?;
    if let Some(version) = value
        .pointer("/asset/version")
        .and_then(Value::as_str)
        .filter(|text| !text.starts_with('2'))
    {
        let cause = format!("this is glTF {version}; only 2.0 is read");
        return Err(Fault::unsupported("asset.version", cause));
    }
    make_whole(&mut value);
    // glTF allows these, but the crate's types do not.
    for scene in entries(&mut value, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    // What is never read should not be able to refuse a file.
    if let Some(root) = value.as_object_mut() {
        root.remove("cameras");
    }
    for animation in entries(&mut value, "animations").filter_map(Value::as_object_mut) {
        for key in ["channels", "samplers"] {
            animation.entry(key).or_insert(Value::Array(Vec::new()));
        }
    }
    let mut dropped = 0;
    for animation in entries(&mut value, "animations") {
        if let Some(Value::Array(channels)) = animation.get_mut("channels") {
            dropped += channels
                .extract_if(.., |channel| channel.pointer("/target/node").is_none())
                .count();
        }
    }
    if dropped > 0 {
        warnings.push(format!("{dropped} animation channels that target no node are ignored"));
    }
    let names_of = |mesh: &mut Value| {
        mesh.pointer_mut("/extras/targetNames")
            .and_then(|names| serde_json::from_value(names.take()).ok())
    };
    let target_names =
        entries(&mut value, "meshes").map(|mesh| names_of(mesh).unwrap_or_default()).collect();
    drop_extras(&mut value);
    let root = serde_path_to_error::deserialize(value)
        .map_err(|error| Fault::new(error.path(), error.inner()))?;
    Ok((root, target_names))
}

pub(super) fn check_extensions(root: &json::Root, warnings: &mut Vec<String>) -> Result<(), Fault> {
    let read = [
        "KHR_mesh_quantization",
        "KHR_texture_transform",
        "KHR_materials_pbrSpecularGlossiness",
        super::material::EMISSIVE_STRENGTH,
        super::material::SPECULAR,
        super::draco::DRACO,
        super::instances::INSTANCING,
        super::texture::WEBP,
    ];
    let looks_only =
        |name: &str| ["material", "texture", "light"].iter().any(|word| name.contains(word));
    for name in root.extensions_required.iter().map(String::as_str) {
        if read.contains(&name) || MESHOPT.contains(&name) {
            continue;
        }
        if !looks_only(name) {
            let cause = format!("the file needs {name}, which is not read");
            return Err(Fault::unsupported("extensionsRequired", cause));
        }
        warnings.push(format!("{name} is ignored, so it may not look as intended"));
    }
    Ok(())
}
