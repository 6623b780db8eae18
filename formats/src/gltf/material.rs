//! Metallic-roughness materials.

use std::collections::HashMap;

use gltf::json;
use gltf::json::extensions::material::PbrSpecularGlossiness;
use gltf::json::material::AlphaMode;
use gltf::json::validation::Checked;
use teem_animation::model::{Material, Texture};
use teem_table::limits;

use super::document::Document;
use super::texture::{Mapping, Reference, Textures};
use crate::Fault;

pub(super) const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";
pub(super) const SPECULAR: &str = "KHR_materials_specular";
/// The alpha of a material that transmits all light, so that its reflections still show.
const GLASS: f32 = 0.2;

/// What a material's vertices hold.
#[derive(Clone, Copy, Default)]
pub(super) struct Coordinates {
    /// Those of its first texture.
    pub first: Mapping,
    /// The number of a set that other textures need as it is.
    pub second: Option<u32>,
}

fn glossy(source: &json::Material) -> Option<&PbrSpecularGlossiness> {
    source.extensions.as_ref()?.pbr_specular_glossiness.as_ref()
}

/// In the order of [`Material::textures`].
fn references(source: &json::Material) -> [Option<Reference>; 5] {
    let plain = &source.pbr_metallic_roughness;
    let [colour, surface] = match glossy(source) {
        Some(glossy) => [glossy.diffuse_texture.as_ref(), None],
        None => [plain.base_color_texture.as_ref(), plain.metallic_roughness_texture.as_ref()],
    };
    let normal = source.normal_texture.as_ref().map(|own| {
        let extensions = own.extensions.as_ref().map(|all| &all.others);
        Reference::with_extensions(own.index, own.tex_coord, extensions)
    });
    let occlusion = source.occlusion_texture.as_ref().map(|own| {
        let extensions = own.extensions.as_ref().map(|all| &all.others);
        Reference::with_extensions(own.index, own.tex_coord, extensions)
    });
    let emission = source.emissive_texture.as_ref().map(Reference::of);
    [colour.map(Reference::of), surface.map(Reference::of), normal, occlusion, emission]
}

/// All but its textures.
fn factors(source: &json::Material) -> Material {
    // Which of them have fields of their own depends on the features that other crates in the program give `gltf`.
    let extensions = serde_json::to_value(&source.extensions).unwrap_or_default();
    let extension = |name: &str| extensions.get(name);
    let number = |name: &str, key: &str| Some(extension(name)?.get(key)?.as_f64()? as f32);
    let share = |number: f32| number.clamp(0.0, 1.0);
    let plain = &source.pbr_metallic_roughness;
    let mut material = Material::new(plain.base_color_factor.0);
    material.name = source.name.clone().unwrap_or_default();
    material.double_sided = source.double_sided;
    material.metallic = share(plain.metallic_factor.0);
    material.roughness = share(plain.roughness_factor.0);
    material.specular = share(number(SPECULAR, "specularFactor").unwrap_or(1.0));
    if let Some(glossy) = glossy(source) {
        material.colour = glossy.diffuse_factor.0;
        material.metallic = 0.0;
        // The factor is mostly 1 where a texture has the gloss, and that is not read.
        let scale = if glossy.specular_glossiness_texture.is_some() { 0.3 } else { 1.0 };
        material.roughness = share(1.0 - scale * glossy.glossiness_factor.0);
    }
    if extension("KHR_materials_unlit").is_some() {
        material.metallic = 0.0;
        material.specular = 0.0;
    }
    if let Some(normals) = &source.normal_texture {
        material.normal_scale = normals.scale.clamp(-limits::WEIGHT, limits::WEIGHT);
    }
    if let Some(occlusion) = &source.occlusion_texture {
        material.occlusion_strength = share(occlusion.strength.0);
    }
    let strength = number(EMISSIVE_STRENGTH, "emissiveStrength").unwrap_or(1.0);
    material.emission =
        source.emissive_factor.0.map(|part| share(part) * strength.clamp(0.0, limits::WEIGHT));

    let transmission =
        number("KHR_materials_transmission", "transmissionFactor").map_or(0.0, share);
    material.colour[3] *= 1.0 - (1.0 - GLASS) * transmission;
    material.is_translucent =
        transmission > 0.0 || source.alpha_mode == Checked::Valid(AlphaMode::Blend);
    if material.is_translucent {
        material.cutoff = Material::BLEND_CUTOFF;
    } else if source.alpha_mode == Checked::Valid(AlphaMode::Mask) {
        material.cutoff = source.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0);
    }
    material
}

impl Coordinates {
    /// Tells a texture how to get its own from these, unless they would need a third set.
    fn fit(&mut self, texture: &mut Texture, mapping: Mapping) -> bool {
        let relative = mapping.transform * self.first.transform.inverse();
        if mapping.set == self.first.set && relative.is_finite() {
            texture.transform = relative.to_cols_array_2d();
            return true;
        }
        texture.takes_second_uvs = true;
        texture.transform = mapping.transform.to_cols_array_2d();
        *self.second.get_or_insert(mapping.set) == mapping.set
    }
}

/// The file's materials, and then the default one.
pub(super) fn materials(
    document: &Document,
    warnings: &mut Vec<String>,
) -> Result<Vec<(Material, Coordinates)>, Fault> {
    let sources = &document.root.materials;
    let mut textures = Textures { document, images: HashMap::new(), warnings };
    let mut materials = Vec::new();
    // Base colours come first, so that they are the last to be refused for their size.
    for (index, source) in sources.iter().enumerate() {
        let references = references(source);
        let mut material = factors(source);
        if let Some(colour) = references[0] {
            material.texture =
                textures.read(document.loader, colour.index, &format!("materials[{index}]"))?;
        }
        let first = references.iter().flatten().next().map(|own| own.mapping).unwrap_or_default();
        materials.push((material, Coordinates { first, second: None }));
    }
    let loader = document.loader.for_looks();
    for (index, (material, coordinates)) in materials.iter_mut().enumerate() {
        let user = &format!("materials[{index}]");
        let [_, others @ ..] = references(&sources[index]);
        let [surface, normals, occlusion, emission] = others.map(|reference| {
            let Reference { index, mapping } = reference?;
            let read = textures.read(&loader, index, user);
            let mut texture = read.inspect_err(|fault| textures.warn(fault)).ok()??;
            if !coordinates.fit(&mut texture, mapping) {
                textures.warn(&Fault::new(user, "it needs a third set of texture coordinates"));
                return None;
            }
            Some(texture)
        });
        // Their factors are mostly 1, and would make all of it metal, or all of it glow.
        if others[0].is_some() && surface.is_none() {
            material.metallic = 0.0;
        }
        if others[3].is_some() && emission.is_none() {
            material.emission = [0.0; 3];
        }
        material.metallic_roughness_texture = surface;
        material.normal_texture = normals;
        material.occlusion_texture = occlusion;
        material.emission_texture = emission;
    }
    materials.push(Default::default());
    Ok(materials)
}
