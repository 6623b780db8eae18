//! Base colours and their textures.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine2, Vec2};
use gltf::json;
use gltf::json::material::AlphaMode;
use gltf::json::texture::{Info, MagFilter, WrappingMode};
use gltf::json::validation::Checked;
use teem_animation::model::{Material, Texture, Wrap};
use teem_table::image::Image;

use super::document::{Document, item};
use crate::{Fault, pictures};

pub(super) const WEBP: &str = "EXT_texture_webp";

/// Which coordinates a material's texture takes, and how they are transformed.
#[derive(Clone, Copy, Default)]
pub(super) struct Mapping {
    pub set: u32,
    pub transform: Affine2,
}

/// The file's materials, and then the default one.
pub(super) fn materials(
    document: &Document,
    warnings: &mut Vec<String>,
) -> Result<Vec<(Material, Mapping)>, Fault> {
    let (mut materials, mut images) = (Vec::new(), HashMap::new());
    for (index, source) in document.root.materials.iter().enumerate() {
        let glossy = source
            .extensions
            .as_ref()
            .and_then(|extensions| extensions.pbr_specular_glossiness.as_ref());
        let plain = &source.pbr_metallic_roughness;
        let (colour, info) = match glossy {
            Some(glossy) => (glossy.diffuse_factor.0, &glossy.diffuse_texture),
            None => (plain.base_color_factor.0, &plain.base_color_texture),
        };
        let cutoff = match source.alpha_mode {
            Checked::Valid(AlphaMode::Mask) => source.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0),
            Checked::Valid(AlphaMode::Blend) => Material::BLEND_CUTOFF,
            _ => 0.0,
        };
        let mut material = Material::new(colour);
        material.name = source.name.clone().unwrap_or_default();
        material.cutoff = cutoff;
        material.double_sided = source.double_sided;
        if let Some(info) = info {
            let source = item(
                &document.root.textures,
                "textures",
                info.index,
                &format!("materials[{index}]"),
            )?;
            let picture = picture_of(source);
            let image = images.entry(picture.value()).or_insert_with(|| {
                let image = decode(document, picture, &format!("textures[{}]", info.index));
                image
                    .map_err(|fault| {
                        warnings.push(format!("{fault}; it is drawn without this texture"))
                    })
                    .ok()
            });
            material.texture = image.clone().map(|image| texture(document, source, image));
        }
        materials.push((material, info.as_ref().map(mapping).unwrap_or_default()));
    }
    materials.push(Default::default());
    Ok(materials)
}

/// A file that has both keeps the other for readers that lack WebP.
fn picture_of(texture: &json::Texture) -> json::Index<json::Image> {
    let webp = texture.extensions.as_ref().and_then(|own| own.others.get(WEBP)?["source"].as_u64());
    webp.and_then(|index| index.try_into().ok()).map_or(texture.source, json::Index::new)
}

fn mapping(info: &Info) -> Mapping {
    let Some(moved) =
        info.extensions.as_ref().and_then(|extensions| extensions.texture_transform.as_ref())
    else {
        return Mapping { set: info.tex_coord, transform: Affine2::IDENTITY };
    };
    let (scale, offset) = (Vec2::from(moved.scale.0), Vec2::from(moved.offset.0));
    let transform = Affine2::from_scale_angle_translation(scale, -moved.rotation.0, offset);
    Mapping { set: moved.tex_coord.unwrap_or(info.tex_coord), transform }
}

fn texture(document: &Document, source: &json::Texture, image: Arc<Image>) -> Texture {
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
        (Some(uri), None) => document.fetch(uri, place)?,
        (None, None) => return Err(Fault::new(place, "it has no data")),
    };
    pictures::decode(&bytes, "".as_ref(), place, |pixels| {
        document.allowance.spend_pixels(pixels, place)
    })
    .map(Arc::new)
}
