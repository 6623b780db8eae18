//! Base colours and their textures.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use teem_animation::model::{Material, Texture, Wrap};
use teem_table::image::Image;
use ufbx::{MaterialMap, Scene};

use crate::allowance::Allowance;
use crate::models::stem_of;
use crate::{Fault, Loader, folder_of, pictures};

/// The picture that gives a material its colour.
pub(super) fn texture_of(material: &ufbx::Material) -> Option<&ufbx::Texture> {
    let maps = [&material.pbr.base_color, &material.fbx.diffuse_color];
    let texture = maps.into_iter().find_map(|map| map.texture.as_deref())?;
    texture.file_textures.first().map(|file| &**file)
}

fn colour_of(material: &ufbx::Material) -> [f32; 3] {
    let value = |map: &MaterialMap| Some(map.value_vec4).filter(|_| map.has_value);
    let factor = value(&material.pbr.base_factor).map_or(1.0, |factor| factor.x);
    let colour = value(&material.pbr.base_color).map_or([1.0; 3], |own| [own.x, own.y, own.z]);
    colour
        .map(|part| (part * factor) as f32)
        .map(|part| if part > 0.0 { part.min(1.0) } else { 0.0 })
}

/// The file's materials, and then the default one.
pub(super) fn materials(
    scene: &Scene,
    (loader, path): (&Loader, &Path),
    allowance: &Allowance,
    warnings: &mut Vec<String>,
) -> Vec<Material> {
    let mut images = HashMap::new();
    let mut convert = |source: &ufbx::Material| {
        let [red, green, blue] = colour_of(source);
        let mut material = Material::new([red, green, blue, 1.0]);
        material.name = source.element.name.to_string();
        let Some(file) = texture_of(source) else { return material };
        // Pictures that are embedded may have no name.
        let key = (file.file_index, (!file.has_file).then_some(file.element.element_id));
        let image = images.entry(key).or_insert_with(|| {
            let image = decode(file, loader, path, allowance);
            let warn = |fault| warnings.push(format!("{fault}; it is drawn without this texture"));
            image.map(Arc::new).map_err(warn).ok()
        });
        let Some(image) = image.clone() else { return material };
        let mut texture = Texture::new(image);
        texture.wrap = [file.wrap_u, file.wrap_v].map(|mode| match mode {
            ufbx::WrapMode::Repeat => Wrap::Repeat,
            ufbx::WrapMode::Clamp => Wrap::Clamp,
        });
        material.texture = Some(texture);
        // In FBX a texture takes the place of the colour.
        material.colour = [1.0; 4];
        let fbx = &source.fbx;
        let clear = [&source.pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor];
        if clear.iter().any(|map| map.texture.is_some()) {
            material.cutoff = Material::BLEND_CUTOFF;
        }
        material
    };
    let mut materials = Vec::from_iter(scene.materials.iter().map(|source| convert(source)));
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
    let last = written.rsplit(['/', '\\']).next().unwrap_or(written);
    let place = &format!("texture {last:?}");
    let afford = |pixels| allowance.spend_pixels(pixels, place);
    if !texture.content.is_empty() {
        return pictures::decode(&texture.content, Path::new(last), place, afford);
    }
    // The path is mostly one on the artist's machine, and the file is in one of the usual places.
    let usual = [last.into(), format!("{}.fbm/{last}", stem_of(path)), format!("textures/{last}")];
    let within_bounds =
        |name: &str| loader.find(folder_of(path), name).filter(|found| loader.check(found).is_ok());
    let found =
        within_bounds(written).or_else(|| usual.iter().find_map(|name| within_bounds(name)));
    let file = found.unwrap_or_else(|| loader.beside(path, written));
    let bytes = loader.read_file(&file).map_err(|error| Fault::new(place, error))?;
    pictures::decode(&bytes, &file, place, afford)
}
