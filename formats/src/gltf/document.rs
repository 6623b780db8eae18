//! The container, the JSON, and the bytes of buffer views.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::Path;

use base64::Engine;
use gltf::json::{self, Index, validation::Checked};
use serde_json::Value;

use crate::{Fault, LoadErrorKind, read_file, text};

/// The most numbers that one file may expand to, however it shares or compresses them.
const MOST_NUMBERS: u64 = 200_000_000;
const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
const DRACO: &str = "KHR_draco_mesh_compression";

pub(super) struct Document<'a> {
    pub root: json::Root,
    /// For each mesh, the names that exporters give its morph targets.
    pub target_names: Vec<Vec<String>>,
    path: &'a Path,
    buffers: Vec<Cow<'a, [u8]>>,
    /// The decoded bytes of each view that is compressed.
    decoded: Vec<Option<Vec<u8>>>,
    budget: Cell<u64>,
}

/// The item of the list called `list_name` that `user` refers to.
pub(super) fn item<'a, T>(
    list: &'a [T],
    list_name: &str,
    index: Index<T>,
    user: &str,
) -> Result<&'a T, Fault> {
    let missing =
        || format!("refers to {list_name}[{}], but there are {}", index.value(), list.len());
    list.get(index.value()).ok_or_else(|| Fault::new(user, missing()))
}

/// An enumerated value that glTF defines.
pub(super) fn known<T: Copy>(value: &Checked<T>, user: &str, field: &str) -> Result<T, Fault> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(Fault::new(user, format!("has an unknown {field}"))),
    }
}

/// `length` bytes from `offset`, if they are there.
pub(super) fn slice<'a>(
    bytes: &'a [u8],
    offset: u64,
    length: u64,
    user: &str,
) -> Result<&'a [u8], Fault> {
    match offset.checked_add(length).filter(|&end| end <= bytes.len() as u64) {
        Some(end) => Ok(&bytes[offset as usize..end as usize]),
        None => Err(Fault::new(
            user,
            format!(
                "needs {length} bytes from offset {offset}, but there are only {}",
                bytes.len()
            ),
        )),
    }
}

fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), Fault> {
    let fault = |cause: String| Fault::new("GLB header", cause);
    let word = |at: usize| {
        bytes.get(at..at + 4).map(bytemuck::pod_read_unaligned::<u32>).map(u32::from_le)
    };
    let (Some(version), Some(length)) = (word(4), word(8)) else {
        return Err(fault("the file is cut short".into()));
    };
    if version != 2 {
        return Err(fault(format!("this is glTF version {version}; only 2 is read"))
            .of_kind(LoadErrorKind::Unsupported));
    }
    if length as usize > bytes.len() {
        return Err(fault(format!("the file is cut short: {} of {length} bytes", bytes.len())));
    }
    let (mut json, mut binary, mut at) = (None, None, 12);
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

fn parse(json: &[u8], warnings: &mut Vec<String>) -> Result<(json::Root, Vec<Vec<String>>), Fault> {
    let text = text::decode(json);
    let mut value: Value = serde_json::from_str(text.trim_end_matches('\0')).map_err(|error| {
        let cause = match () {
            () if text.starts_with("version https://git-lfs") => {
                "this is a Git LFS pointer, not the file; run `git lfs pull`"
            }
            () if text.starts_with("Kaydara FBX") || text.starts_with("; FBX") => {
                "this is FBX; export it as glTF"
            }
            () if error.is_eof() => "the file is cut short",
            () => "this is neither GLB nor glTF's JSON",
        };
        Fault::new("", format!("{cause}: {error}"))
    })?;
    if let Some(version) = value
        .pointer("/asset/version")
        .and_then(Value::as_str)
        .filter(|text| !text.starts_with('2'))
    {
        let cause = format!("this is glTF {version}; only 2.0 is read");
        return Err(Fault::new("asset.version", cause).of_kind(LoadErrorKind::Unsupported));
    }
    // glTF allows these, but the crate's types do not.
    for scene in entries(&mut value, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    // What is never read should not be able to refuse a file.
    value.as_object_mut().map(|root| root.remove("cameras"));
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
    let root = serde_path_to_error::deserialize(value)
        .map_err(|error| Fault::new(error.path(), error.inner()))?;
    Ok((root, target_names))
}

fn check_extensions(root: &json::Root, warnings: &mut Vec<String>) -> Result<(), Fault> {
    let read =
        ["KHR_mesh_quantization", "KHR_texture_transform", "KHR_materials_pbrSpecularGlossiness"];
    let looks_only =
        |name: &str| ["material", "texture", "light"].iter().any(|word| name.contains(word));
    // A file that only says that it uses Draco may still have nothing else.
    let has_gaps = root
        .accessors
        .iter()
        .any(|accessor| accessor.buffer_view.is_none() && accessor.sparse.is_none());
    let needs_draco = root.extensions_used.iter().filter(|name| *name == DRACO && has_gaps);
    for name in root.extensions_required.iter().chain(needs_draco).map(String::as_str) {
        let cause = match name {
            DRACO => format!(
                "Draco compression ({DRACO}) is not read; convert the file with `gltf-transform copy in.glb out.glb`, or export it without compression"
            ),
            _ if read.contains(&name) || MESHOPT.contains(&name) => continue,
            _ if looks_only(name) => {
                warnings.push(format!("{name} is ignored, so it may not look as intended"));
                continue;
            }
            _ => format!("the file needs {name}, which is not read"),
        };
        return Err(Fault::new("extensionsRequired", cause).of_kind(LoadErrorKind::Unsupported));
    }
    Ok(())
}

impl<'a> Document<'a> {
    pub fn open(
        bytes: &'a [u8],
        path: &'a Path,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Fault> {
        let (json, binary) =
            if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
        let (root, target_names) = parse(json, warnings)?;
        check_extensions(&root, warnings)?;
        let mut document = Self {
            root,
            target_names,
            path,
            buffers: Vec::new(),
            decoded: Vec::new(),
            budget: MOST_NUMBERS.into(),
        };
        for (index, buffer) in document.root.buffers.iter().enumerate() {
            let place = format!("buffers[{index}]");
            let extensions = buffer.extensions.iter().flat_map(|extensions| &extensions.others);
            let stand_in = extensions
                .into_iter()
                .any(|(name, value)| MESHOPT.contains(&name.as_str()) && value["fallback"] == true);
            let bytes = match (&buffer.uri, binary) {
                (Some(uri), _) if !stand_in || !cfg!(feature = "meshopt") => {
                    Cow::Owned(document.fetch(uri, &place)?)
                }
                (None, Some(binary)) if index == 0 => Cow::Borrowed(binary),
                _ => Cow::Borrowed(&[][..]),
            };
            if buffer.uri.is_some() && !stand_in && (bytes.len() as u64) < buffer.byte_length.0 {
                let name = buffer
                    .uri
                    .as_deref()
                    .filter(|uri| !uri.starts_with("data:"))
                    .unwrap_or("its data");
                return Err(Fault::new(
                    place,
                    format!(
                        "{name} is cut short: {} of {} bytes",
                        bytes.len(),
                        buffer.byte_length.0
                    ),
                ));
            }
            document.spend(bytes.len() as u64 / 16, &place)?;
            document.buffers.push(bytes);
        }
        let views = document.root.buffer_views.iter().enumerate();
        document.decoded = views
            .map(|(index, view)| document.decompress(index, view))
            .collect::<Result<_, _>>()?;
        Ok(document)
    }

    fn decompress(
        &self,
        index: usize,
        view: &json::buffer::View,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let extensions = view.extensions.as_ref().map(|extensions| &extensions.others);
        let Some(compression) = MESHOPT.iter().find_map(|&name| extensions?.get(name)) else {
            return Ok(None);
        };
        let place = format!("bufferViews[{index}]");
        #[cfg(feature = "meshopt")]
        return super::compressed::decode(self, compression, &place).map(Some);
        #[cfg(not(feature = "meshopt"))]
        if self.buffer(view.buffer.value() as u64, &place)?.is_empty() && compression.is_object() {
            let cause =
                "it is meshopt-compressed, and this build of Teem lacks the `meshopt` feature";
            Err(Fault::new(place, cause).of_kind(LoadErrorKind::Unsupported))
        } else {
            Ok(None)
        }
    }

    /// Counts numbers that are about to be allocated against the file's limit.
    pub fn spend(&self, numbers: u64, user: &str) -> Result<(), Fault> {
        let over = || {
            Fault::new(
                user,
                format!("the file expands to over {MOST_NUMBERS} numbers, which is the limit"),
            )
        };
        self.budget.set(self.budget.get().checked_sub(numbers).ok_or_else(over)?);
        Ok(())
    }

    /// The bytes of a data URI, or of a file beside this one.
    pub fn fetch(&self, uri: &str, user: &str) -> Result<Vec<u8>, Fault> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, encoded) = data
                .split_once(";base64,")
                .ok_or_else(|| Fault::new(user, "its data URI is not base64"))?;
            let decoded = base64::engine::general_purpose::STANDARD_NO_PAD
                .decode(encoded.trim_end_matches('='));
            return decoded
                .map_err(|error| Fault::new(user, format!("its base64 data is garbled: {error}")));
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        if name.contains("://") || name.replace('\\', "/").starts_with("//") {
            let cause = format!("{uri:?} is not a local file, and nothing is fetched");
            return Err(Fault::new(user, cause).of_kind(LoadErrorKind::Unsupported));
        }
        // Some exporters write names with a literal percent sign unescaped.
        let read = read_file(&text::beside(self.path, &name))
            .or_else(|error| read_file(&text::beside(self.path, uri)).map_err(|_| error));
        read.map_err(|error| Fault::new(user, &error).of_kind(error.kind))
    }

    pub fn buffer(&self, index: u64, user: &str) -> Result<&[u8], Fault> {
        let buffer = usize::try_from(index).ok().and_then(|index| self.buffers.get(index));
        let missing = || {
            Fault::new(
                user,
                format!("refers to buffers[{index}], but there are {}", self.buffers.len()),
            )
        };
        buffer.map(|bytes| &bytes[..]).ok_or_else(missing)
    }

    /// A view's bytes, and its stride if it has one.
    pub fn view(
        &self,
        index: Index<json::buffer::View>,
        user: &str,
    ) -> Result<(&[u8], Option<usize>), Fault> {
        let view = item(&self.root.buffer_views, "bufferViews", index, user)?;
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0);
        if let Some(decoded) = &self.decoded[index.value()] {
            return Ok((decoded, stride));
        }
        let place = format!("bufferViews[{}]", index.value());
        let buffer = self.buffer(view.buffer.value() as u64, &place)?;
        Ok((
            slice(
                buffer,
                view.byte_offset.map_or(0, |offset| offset.0),
                view.byte_length.0,
                &place,
            )?,
            stride,
        ))
    }
}
