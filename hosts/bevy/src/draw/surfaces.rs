//! Teem's materials as Bevy's.

use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat};
use teem::models::{Material, Texture, Wrap};

/// Makes each image once for each way that it is read.
pub struct Textures<'a> {
    images: &'a mut Assets<Image>,
    made: Vec<(Texture, TextureFormat, Handle<Image>)>,
}

fn address_mode(wrap: Wrap) -> ImageAddressMode {
    match wrap {
        Wrap::Mirror => ImageAddressMode::MirrorRepeat,
        Wrap::Clamp => ImageAddressMode::ClampToEdge,
        _ => ImageAddressMode::Repeat,
    }
}

fn image_of(texture: &Texture, format: TextureFormat) -> Image {
    let size = Extent3d { width: texture.image.width, height: texture.image.height, ..default() };
    let pixels = texture.image.pixels.clone();
    let mut image =
        Image::new(size, TextureDimension::D2, pixels, format, RenderAssetUsages::RENDER_WORLD);
    let filter = if texture.nearest {
        ImageSamplerDescriptor::nearest()
    } else {
        ImageSamplerDescriptor::linear()
    };
    let [address_mode_u, address_mode_v] = texture.wrap.map(address_mode);
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        ..filter
    });
    image
}

fn channel(texture: &Option<Texture>) -> UvChannel {
    if texture.as_ref().is_some_and(|texture| texture.takes_second_uvs) {
        UvChannel::Uv1
    } else {
        UvChannel::Uv0
    }
}

impl<'a> Textures<'a> {
    pub fn new(images: &'a mut Assets<Image>) -> Self {
        Self { images, made: Vec::new() }
    }

    fn get(&mut self, texture: &Option<Texture>, format: TextureFormat) -> Option<Handle<Image>> {
        let texture = texture.as_ref()?;
        let is_same = |(other, other_format, _): &&(Texture, TextureFormat, _)| {
            Arc::ptr_eq(&other.image, &texture.image)
                && (other.wrap, other.nearest, *other_format)
                    == (texture.wrap, texture.nearest, format)
        };
        if let Some((.., handle)) = self.made.iter().find(is_same) {
            return Some(handle.clone());
        }
        let handle = self.images.add(image_of(texture, format));
        self.made.push((texture.clone(), format, handle.clone()));
        Some(handle)
    }

    /// `can_mirror` is whether a pose can turn its triangles inside out.
    pub fn standard(&mut self, material: &Material, can_mirror: bool) -> StandardMaterial {
        const COLOURS: TextureFormat = TextureFormat::Rgba8UnormSrgb;
        const NUMBERS: TextureFormat = TextureFormat::Rgba8Unorm;
        StandardMaterial {
            base_color: LinearRgba::from_f32_array(material.colour).into(),
            base_color_texture: self.get(&material.texture, COLOURS),
            base_color_channel: channel(&material.texture),
            emissive: LinearRgba::from_f32_array_no_alpha(material.emission),
            emissive_texture: self.get(&material.emission_texture, COLOURS),
            emissive_channel: channel(&material.emission_texture),
            metallic: material.metallic,
            perceptual_roughness: material.roughness,
            metallic_roughness_texture: self.get(&material.metallic_roughness_texture, NUMBERS),
            metallic_roughness_channel: channel(&material.metallic_roughness_texture),
            normal_map_texture: self.get(&material.normal_texture, NUMBERS),
            normal_map_channel: channel(&material.normal_texture),
            occlusion_texture: self.get(&material.occlusion_texture, NUMBERS),
            occlusion_channel: channel(&material.occlusion_texture),
            // Bevy squares this, and its half is glTF's whole.
            reflectance: 0.5 * material.specular.sqrt(),
            alpha_mode: match material.cutoff {
                _ if material.is_translucent => AlphaMode::Blend,
                0.0 => AlphaMode::Opaque,
                cutoff => AlphaMode::Mask(cutoff),
            },
            double_sided: material.double_sided,
            cull_mode: (!material.double_sided && !can_mirror).then_some(Face::Back),
            ..default()
        }
    }
}
