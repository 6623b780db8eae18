//! A character's meshes at each level of detail, as Bevy's, with many copies in each.

use std::collections::BTreeMap;

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use teem::Character;
use teem::models::{Material, MeshLevels, MeshPart, PartLevels, Vertex};

use super::material::{JOINTS, WEIGHTS, WORDS};

pub const LEVELS: usize = MeshLevels::COUNT;
/// About the most vertices in one mesh of copies. With more, the last mesh of a list wastes more; with fewer, Bevy has more entities.
const VERTICES: usize = 16_384;

/// The `Morph` of the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Morph {
    position: [f32; 3],
    slider: u32,
    normal: [f32; 3],
    padding: u32,
}

/// The triangles of one material at one level.
#[derive(Default)]
struct Piece {
    vertices: Vec<Vertex>,
    second_uvs: Vec<[f32; 2]>,
    /// As [`WORDS`], for the first copy.
    words: Vec<[u32; 4]>,
    indices: Vec<u32>,
}

pub struct Shapes {
    /// Metres that each level strays by, at a scale of 1.
    pub errors: [f32; LEVELS],
    /// For each level, the index of each material and its mesh. That of baked colours has no index.
    pub meshes: [Vec<(Option<usize>, Mesh)>; LEVELS],
    /// How many copies each level's meshes hold.
    pub copies: [usize; LEVELS],
    pub morphs: Vec<Morph>,
}

/// Adds what moves each of a part's vertices, and returns the start and the end of that for each.
fn add_morphs(part: &MeshPart, morphs: &mut Vec<Morph>) -> Vec<[u32; 2]> {
    let add = |vertex: usize| {
        let start = morphs.len() as u32;
        for morph in part.morphs.iter().filter(|morph| morph.changes[vertex] != [[0.0; 3]; 2]) {
            let [position, normal] = morph.changes[vertex];
            morphs.push(Morph { position, slider: morph.slider as u32, normal, padding: 0 });
        }
        [start, morphs.len() as u32]
    };
    (0..part.vertices.len()).map(add).collect()
}

impl Piece {
    /// Adds a part's triangles at one level, with only the vertices that they use.
    fn add(
        &mut self,
        part: &MeshPart,
        levels: &PartLevels,
        level: usize,
        is_baked: bool,
        morphs: &[[u32; 2]],
    ) {
        let mut places = vec![None; part.vertices.len().max(levels.baked.len())];
        for &index in &levels.indices[level] {
            let index = index as usize;
            let place = places[index].get_or_insert_with(|| {
                let (mut vertex, source) = if level < MeshLevels::FIRST_BAKED {
                    (part.vertices[index], index)
                } else {
                    levels.baked[index]
                };
                if !is_baked {
                    vertex.colour = part.vertices[source].colour;
                }
                let [start, end] = morphs[source];
                self.vertices.push(vertex);
                self.second_uvs.push(part.second_uvs.get(source).copied().unwrap_or_default());
                self.words.push([vertex.dye, part.bit, start, end]);
                self.vertices.len() as u32 - 1
            });
            self.indices.push(*place);
        }
    }

    fn column<T>(&self, value: impl Fn(&Vertex) -> T) -> Vec<T> {
        self.vertices.iter().map(value).collect()
    }

    fn mesh(&self, material: Option<&Material>, copies: usize) -> Mesh {
        let textures = || material.into_iter().flat_map(Material::textures).flatten();
        let colour =
            |vertex: &Vertex| vertex.colour.map(|part| f32::from(part) / f32::from(u16::MAX));
        let mut one = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_POSITION,
                self.column(|vertex| vertex.position),
            )
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, self.column(|vertex| vertex.normal))
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, self.column(colour))
            .with_inserted_attribute(
                JOINTS,
                VertexAttributeValues::Uint16x4(self.column(|vertex| vertex.joints)),
            )
            .with_inserted_attribute(WEIGHTS, self.column(|vertex| vertex.weights))
            .with_inserted_indices(Indices::U32(self.indices.clone()));
        if textures().next().is_some() {
            one.insert_attribute(Mesh::ATTRIBUTE_UV_0, self.column(|vertex| vertex.uv));
        }
        if textures().any(|texture| texture.takes_second_uvs) {
            one.insert_attribute(Mesh::ATTRIBUTE_UV_1, self.second_uvs.clone());
        }
        if material.is_some_and(|material| material.normal_texture.is_some())
            && let Err(error) = one.generate_tangents()
        {
            warn!("a character is drawn without its normal map: {error}");
        }
        let mut all = one.clone();
        for _ in 1..copies {
            all.merge(&one).expect("a mesh has its own attributes");
        }
        let of_copy = |copy: u32| {
            self.words
                .iter()
                .map(move |&[dye, bit, start, end]| [copy << 16 | dye, bit, start, end])
        };
        all.with_inserted_attribute(WORDS, (0..copies as u32).flat_map(of_copy).collect::<Vec<_>>())
    }
}

impl Shapes {
    pub fn new(character: &Character) -> Self {
        let MeshLevels { errors, parts: all_levels, .. } = character.mesh_levels();
        let materials = character.materials();
        let mut morphs = Vec::new();
        let mut pieces: [BTreeMap<Option<usize>, Piece>; LEVELS] = default();
        for (part, levels) in character.parts().zip(&all_levels) {
            let ranges = add_morphs(&part, &mut morphs);
            // Bevy takes no glow from a vertex.
            let keeps_material =
                levels.keeps_material || materials[part.material].emission != [0.0; 3];
            for level in (0..LEVELS).filter(|&level| !levels.indices[level].is_empty()) {
                let is_baked = level >= MeshLevels::FIRST_BAKED && !keeps_material;
                let piece = pieces[level].entry((!is_baked).then_some(part.material)).or_default();
                piece.add(&part, levels, level, is_baked, &ranges);
            }
        }
        let copies = pieces.each_ref().map(|pieces| {
            let vertices: usize = pieces.values().map(|piece| piece.vertices.len()).sum();
            (VERTICES / vertices.max(1)).max(1)
        });
        let meshes = std::array::from_fn(|level| {
            let mesh = |(&index, piece): (&Option<usize>, &Piece)| {
                (index, piece.mesh(index.map(|index| &materials[index]), copies[level]))
            };
            pieces[level].iter().map(mesh).collect()
        });
        Self { errors, meshes, copies, morphs }
    }
}
