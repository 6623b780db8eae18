//! A character's meshes, for renderers.

use teem_table::error::{Error, invalid, unknown};

use super::{Character, data};
use crate::model::{self, Vertex};

/// Triangles of a character that have one material. Their fronts wind anticlockwise.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MeshPart<'a> {
    /// Several can share one.
    pub name: &'a str,
    /// The bit of [`Instance::hidden_parts`](crate::Instance::hidden_parts) that hides it. It is 0 beyond the first 32 names.
    pub bit: u32,
    /// Rigid parts are skinned too, to one joint.
    pub vertices: &'a [Vertex],
    /// One for each vertex, if a texture of its material [takes them](model::Texture::takes_second_uvs).
    pub second_uvs: &'a [[f32; 2]],
    /// Three for each triangle.
    pub indices: &'a [u32],
    /// That of its material, in linear RGBA.
    pub colour: [f32; 4],
    /// An index into [`Character::materials`].
    pub material: usize,
    /// What sliders do to it.
    pub morphs: &'a [model::Morph],
}

impl Character {
    /// The meshes that its settings have not hidden.
    pub fn parts(&self) -> impl Iterator<Item = MeshPart<'_>> {
        let model = &data(self).model;
        let mut names = Vec::new();
        model.parts.iter().map(move |part| {
            if names.len() < u32::BITS as usize && !names.contains(&&part.name) {
                names.push(&part.name);
            }
            MeshPart {
                name: &part.name,
                bit: names
                    .iter()
                    .position(|name| **name == part.name)
                    .map_or(0, |index| 1 << index),
                vertices: &part.vertices,
                second_uvs: &part.second_uvs,
                indices: &part.indices,
                colour: model.materials[part.material].colour,
                material: part.material,
                morphs: &part.morphs,
            }
        })
    }

    /// The surfaces of those parts.
    pub fn materials(&self) -> &[model::Material] {
        &data(self).model.materials
    }

    /// The colours that vary between its members. [`Vertex::dye`] counts them from 1.
    pub fn dyes(&self) -> &[model::Dye] {
        &data(self).model.dyes
    }

    /// Metres across the diagonal of the box round it, at rest.
    pub fn size(&self) -> f32 {
        data(self).rig.size()
    }

    /// Metres from its feet that no clip, blend or tracker takes its skin beyond, for culling.
    pub fn reach(&self) -> f32 {
        data(self).rig.reach()
    }

    /// The bits of the parts that have this name, or match this pattern, for `Spawn::hide_parts`.
    pub fn part_bits(&self, pattern: &str) -> Result<u32, Error> {
        let matching = || self.parts().filter(|part| model::matches(pattern, part.name));
        match matching().find(|part| part.bit == 0) {
            Some(part) => Err(invalid(
                format!("part {:?}", part.name),
                "is beyond the first 32, which are all that one character can hide",
            )),
            None => matching()
                .map(|part| part.bit)
                .reduce(|a, b| a | b)
                .ok_or_else(|| unknown("part", pattern, self.parts().map(|part| part.name))),
        }
    }
}
