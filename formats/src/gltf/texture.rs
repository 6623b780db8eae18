//! Textures, and the coordinates that they take.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine2, Vec2};
use gltf::json;
use gltf::json::extensions::texture::TextureTransform;
use gltf::json::texture::{Info, MagFilter, WrappingMode};
use gltf::json::validation::Checked;
use serde_json::{Map, Value};
use teem_animation::model::{Texture, Wrap};
use teem_table::image::Image;

use super::document::{Document, item};
use crate::{Fault, Loader, pictures};

pub(super) const WEBP: &str = "EXT_texture_webp";

/// Which coordinates a texture takes, and how they are transformed.
#[derive(Clone, Copy, Default)]
pub(super) struct Mapping {
    pub set: u32,
    pub transform: Affine2,
}

impl Mapping {
    fn new(set: u32, moved: Option<&TextureTransform>) -> Self {
        let Some(moved) = moved else { return Self { set, transform: Affine2::IDENTITY } };
        let scale = Vec2::from(moved.scale.0);
        let offset = Vec2::from(moved.offset.0);
        let transform = Affine2::from_scale_angle_translation(scale, -moved.rotation.0, offset);
        Self { set: moved.tex_coord.unwrap_or(set), transform }
    }
}

/// A material's use of a texture.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub index: json::Index<json::Texture>,
    pub mapping: Mapping,
}

impl Reference {
    pub fn of(info: &Info) -> Self {
        let moved = info.extensions.as_ref().and_then(|own| own.texture_transform.as_ref());
        Self { index: info.index, mapping: Mapping::new(info.tex_coord, moved) }
    }

    /// For normals and occlusion, whose extensions the `gltf` crate leaves as they are written.
    pub fn with_extensions(
        index: json::Index<json::Texture>,
        set: u32,
        extensions: Option<&Map<String, Value>>,
    ) -> Self {
        let moved = extensions.and_then(|all| all.get("KHR_texture_transform"));
        let moved = moved.and_then(|moved| serde_json::from_value(moved.clone()).ok());
        Self { index, mapping: Mapping::new(set, moved.as_ref()) }
    }
}

/// Decodes each image once.
pub(super) struct Textures<'a> {
    pub document: &'a Document<'a>,
    pub images: HashMap<usize, Option<Arc<Image>>>,
    pub warnings: &'a mut Vec<String>,
}

impl Textures<'_> {
    pub fn warn(&mut self, fault: &Fault) {
        self.warnings.push(pictures::left_out(fault));
    }

    /// One whose image cannot be read is left out, with a warning.
    pub fn read(
        &mut self,
        loader: &Loader,
        index: json::Index<json::Texture>,
        user: &str,
    ) -> Result<Option<Texture>, Fault> {
        let document = self.document;
        let source = item(&document.root.textures, "textures", index, user)?;
        let picture = picture_of(source);
        if !self.images.contains_key(&picture.value()) {
            let image = decode(document, loader, picture, &format!("textures[{index}]"));
            let image = image.inspect_err(|fault| self.warn(fault)).ok();
            self.images.insert(picture.value(), image);
        }
        Ok(self.images[&picture.value()].clone().map(|image| sampled(document, source, image)))
    }
}

/// A file that has both keeps the other for readers that lack WebP.
fn picture_of(texture: &json::Texture) -> json::Index<json::Image> {
    let webp = texture.extensions.as_ref().and_then(|own| own.others.get(WEBP)?["source"].as_u64());
    webp.and_then(|index| index.try_into().ok()).map_or(texture.source, json::Index::new)
}

fn sampled(document: &Document, source: &json::Texture, image: Arc<Image>) -> Texture {
    let sampler = source
        .sampler
        .and_then(|index| document.root.samplers.get(index.value()))
        .cloned()
        .unwrap_or_default();
    let wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
        Checked::Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Checked::Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    let mut texture = Texture::new(image);
    texture.wrap = wrap;
    texture.nearest = sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest));
    texture
}

fn decode(
    document: &Document,
    loader: &Loader,
    index: json::Index<json::Image>,
    user: &str,
) -> Result<Arc<Image>, Fault> {
    if index.value() == u32::MAX as usize {
        return Err(Fault::new(user, "it has no PNG, JPEG or WebP image"));
    }
    let source = item(&document.root.images, "images", index, user)?;
    let place = &format!("images[{index}]");
    let bytes = match (&source.uri, source.buffer_view) {
        (_, Some(view)) => document.view(view, place)?.0.to_vec(),
        (Some(uri), None) => document.fetch(loader, uri, place)?,
        (None, None) => return Err(Fault::new(place, "it has no data")),
    };
    pictures::decode(&bytes, "".as_ref(), place, |pixels| {
        document.allowance.spend_pixels(pixels, place)
    })
    .map(Arc::new)
}
