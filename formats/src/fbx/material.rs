//! Materials and their textures.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use teem_animation::model::{Material, Texture, Wrap};
use teem_table::image::Image;
use ufbx::{MaterialMap, Scene};

use crate::allowance::Allowance;
use crate::paths::last_name;
use crate::{Fault, Loader, pictures};

/// The picture that gives a material its colour.
pub(super) fn texture_of(material: &ufbx::Material) -> Option<&ufbx::Texture> {
    let maps = [&material.pbr.base_color, &material.fbx.diffuse_color];
    file_of(maps.into_iter().find(|map| map.texture.is_some())?)
}

fn file_of(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_deref()?.file_textures.first().map(|file| &**file)
}

fn value_of(map: &MaterialMap, default: f64) -> [f64; 3] {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    if map.has_value { [x, y, z] } else { [default; 3] }
}

/// From 0 to 1, even for NaN.
fn share(number: f64) -> f32 {
    if number > 0.0 { number.min(1.0) as f32 } else { 0.0 }
}

/// All but its textures.
fn factors(source: &ufbx::Material) -> Material {
    let pbr = &source.pbr;
    let scaled =
        |colour: [f64; 3], factor| colour.map(|part| share(part * value_of(factor, 1.0)[0]));
    let [red, green, blue] = scaled(value_of(&pbr.base_color, 1.0), &pbr.base_factor);
    // Exporters disagree about the transparency's colour and factor, but not about this. Some write 0 for none.
    let opacity =
        source.element.props.find_prop("Opacity").map_or(1.0, |own| share(own.value_vec4.x));
    let mut material = Material::new([red, green, blue, if opacity > 0.0 { opacity } else { 1.0 }]);
    material.name = source.element.name.to_string();
    material.is_translucent = material.colour[3] < 1.0;
    material.emission = scaled(value_of(&pbr.emission_color, 0.0), &pbr.emission_factor);
    // The older shading models mostly hold an exporter's defaults, which look like wet plastic.
    if source.features.pbr.enabled {
        material.specular = 1.0;
        material.roughness = share(value_of(&pbr.roughness, 1.0)[0]);
        material.metallic = share(value_of(&pbr.metalness, 0.0)[0]);
    }
    material
}

/// The file's materials, and then the default one.
pub(super) fn materials(
    scene: &Scene,
    loader: &Loader,
    path: &Path,
    allowance: &Allowance,
    warnings: &mut Vec<String>,
) -> Vec<Material> {
    let mut images = HashMap::new();
    let mut read = |loader: &Loader, file: &ufbx::Texture| {
        // Pictures that are embedded may have no name.
        let key = (file.file_index, (!file.has_file).then_some(file.element.element_id));
        let image = images.entry(key).or_insert_with(|| {
            let image = decode(file, loader, path, allowance);
            let warn = |fault| warnings.push(pictures::left_out(&fault));
            image.map(Arc::new).map_err(warn).ok()
        });
        let mut texture = Texture::new(image.clone()?);
        texture.wrap = [file.wrap_u, file.wrap_v].map(|mode| match mode {
            ufbx::WrapMode::Repeat => Wrap::Repeat,
            ufbx::WrapMode::Clamp => Wrap::Clamp,
        });
        Some(texture)
    };
    let mut materials = Vec::new();
    for source in &scene.materials {
        let mut material = factors(source);
        material.texture = texture_of(source).and_then(|file| read(loader, file));
        if material.texture.is_some() {
            // In FBX a texture takes the place of the colour.
            material.colour[..3].fill(1.0);
            let fbx = &source.fbx;
            let clear = [&source.pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor];
            material.is_translucent |= clear.iter().any(|map| map.texture.is_some());
        }
        if material.is_translucent {
            material.cutoff = Material::BLEND_CUTOFF;
        }
        materials.push(material);
    }
    let loader = loader.for_looks();
    for (material, source) in materials.iter_mut().zip(&scene.materials) {
        material.normal_texture =
            file_of(&source.pbr.normal_map).and_then(|file| read(&loader, file));
        if let Some(file) = file_of(&source.pbr.emission_color) {
            material.emission_texture = read(&loader, file);
            material.emission = [f32::from(material.emission_texture.is_some()); 3];
        }
    }
    materials.push(Material::default());
    materials
}

fn decode(
    texture: &ufbx::Texture,
    loader: &Loader,
    path: &Path,
    allowance: &Allowance,
) -> Result<Image, Fault> {
    let names = [&texture.relative_filename, &texture.absolute_filename];
    let written = names.into_iter().find(|name| !name.is_empty()).map_or("", |name| name);
    if !texture.content.is_empty() {
        let name = last_name(written);
        let place = &format!("texture {name:?}");
        let afford = |pixels| allowance.spend_pixels(pixels, place);
        return pictures::decode(&texture.content, Path::new(name), place, afford);
    }
    pictures::named_in(loader, path, written, allowance)
}
