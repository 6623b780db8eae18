//! The bytes of buffers and their views.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base64::Engine;
use gltf::json::{self, Index, validation::Checked};

use super::container::{MESHOPT, check_extensions, parse, split_glb};
use crate::allowance::Allowance;
use crate::paths::{is_remote, last_name_of_absolute};
use crate::{Fault, Loader};

pub(super) struct Document<'a> {
    pub root: json::Root,
    /// For each mesh, the names that exporters give its morph targets.
    pub target_names: Vec<Vec<String>>,
    path: &'a Path,
    pub loader: &'a Loader,
    buffers: Vec<Cow<'a, [u8]>>,
    /// The decoded bytes of each view that is compressed.
    decoded: Vec<Option<Vec<u8>>>,
    pub allowance: Allowance,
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

impl<'a> Document<'a> {
    pub fn open(
        loader: &'a Loader,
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
            loader,
            buffers: Vec::new(),
            decoded: Vec::new(),
            allowance: Allowance::new(bytes.len()),
        };
        for (index, buffer) in document.root.buffers.iter().enumerate() {
            let place = format!("buffers[{index}]");
            let extensions = buffer.extensions.iter().flat_map(|extensions| &extensions.others);
            let stand_in = extensions
                .into_iter()
                .any(|(name, value)| MESHOPT.contains(&name.as_str()) && value["fallback"] == true);
            let bytes = match (&buffer.uri, binary) {
                (Some(uri), _) if !stand_in || !cfg!(feature = "meshopt") => {
                    Cow::Owned(document.fetch(loader, uri, &place)?)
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
            document.allowance.bytes += bytes.len() as u64;
            document.allowance.spend(bytes.len() as u64 / 16, &place)?;
            document.buffers.push(bytes);
        }
        let views = document.root.buffer_views.iter().enumerate();
        document.decoded = views
            .map(|(index, view)| document.decompress(index, view))
            .collect::<Result<_, _>>()?;
        super::draco::expand(&mut document)?;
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
            Err(Fault::unsupported(place, cause))
        } else {
            Ok(None)
        }
    }

    /// Adds a view of bytes that have been decoded.
    pub fn add_view(&mut self, bytes: Vec<u8>) -> Index<json::buffer::View> {
        let view = json::buffer::View {
            buffer: Index::new(0),
            byte_length: bytes.len().into(),
            byte_offset: None,
            byte_stride: None,
            name: None,
            target: None,
            extensions: None,
            extras: Default::default(),
        };
        self.decoded.push(Some(bytes));
        self.root.push(view)
    }

    /// The bytes of a data URI, or of a file beside this one.
    pub fn fetch(&self, loader: &Loader, uri: &str, user: &str) -> Result<Vec<u8>, Fault> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, encoded) = data
                .split_once(";base64,")
                .ok_or_else(|| Fault::new(user, "its data URI is not base64"))?;
            let decoded = base64::engine::general_purpose::STANDARD_NO_PAD
                .decode(encoded.trim_end_matches('='));
            return decoded
                .map_err(|error| Fault::new(user, format!("its base64 data is garbled: {error}")));
        }
        // Escapes are the rule here, but some exporters leave a percent sign as it is.
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        let path = self.locate(&name);
        if is_remote(uri) && !self.loader.is_file(&path) {
            let cause = format!("{uri:?} is not a local file, and nothing is fetched");
            return Err(Fault::unsupported(user, cause));
        }
        let read = loader
            .read_file(&path)
            .or_else(|error| loader.read_file(&self.locate(uri)).map_err(|_| error));
        read.map_err(|error| Fault::new(user, &error).of_kind(error.kind))
    }

    /// Where a file is. An absolute path that leads to nothing within bounds is looked for by its last name.
    fn locate(&self, written: &str) -> PathBuf {
        let path = self.loader.beside(self.path, written.strip_prefix("file:").unwrap_or(written));
        if self.loader.is_file(&path) && self.loader.check(&path).is_ok() {
            return path;
        }
        let namesake =
            last_name_of_absolute(written).map(|name| self.loader.beside(self.path, &name));
        namesake.filter(|path| self.loader.is_file(path)).unwrap_or(path)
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
        let offset = view.byte_offset.map_or(0, |offset| offset.0);
        Ok((slice(buffer, offset, view.byte_length.0, &place)?, stride))
    }
}
