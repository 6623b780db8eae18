//! What a renderer needs of a character.

use std::ffi::c_char;

use bytemuck::{Pod, Zeroable};
use teem::Character;
use teem::models::{MeshLevels, MeshPart, PartLevels, Vertex};

use crate::arguments::output;
use crate::character::TeemCharacter;
use crate::columns::TEEM_NONE;
use crate::error::{TeemResult, guard};
use crate::geometry::TeemVec3;
use crate::keep::{Keep, Kept, pointer_to};
use crate::material::TeemMaterialDefinition;
use crate::registry::Id;

/// A vertex as a GPU takes it, in 68 bytes. Rigid parts are skinned too, to one joint.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TeemVertex {
    /// In the mesh's space.
    pub position: TeemVec3,
    /// Of unit length.
    pub normal: TeemVec3,
    /// Texture coordinates, from the top left.
    pub uv: [f32; 2],
    /// Indices into the skeleton.
    pub joints: [u16; 4],
    /// Heaviest first, summing to 1.
    pub weights: [f32; 4],
    /// Linear RGBA, as fractions of 65,535.
    pub colour: [u16; 4],
    /// Which of the colours that vary between characters it takes, or 0, for `teem_dye` in a shader.
    pub dye: u32,
}

const _: () = assert!(size_of::<TeemVertex>() == size_of::<Vertex>());

/// What one morph target does to one part.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemMorph {
    /// Two for each vertex: what a weight of 1 adds to its position, and to its normal.
    pub changes: *const TeemVec3,
    /// Where its weight is among a pose's sliders.
    pub slider: u32,
}

/// Triangles that have one material. Their fronts wind anticlockwise.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemPart {
    /// Several can share one.
    pub name: *const c_char,
    /// Levels that share them have the same pointer.
    pub vertices: *const TeemVertex,
    /// How many there are.
    pub vertex_count: usize,
    /// Two numbers for each vertex, if a texture takes them, or else null.
    pub second_uvs: *const f32,
    /// Three for each triangle.
    pub indices: *const u32,
    /// How many there are. A small part has none at a coarse level.
    pub index_count: usize,
    /// The three coarsest levels have none.
    pub morphs: *const TeemMorph,
    /// How many there are.
    pub morph_count: usize,
    /// An index into the materials, or `TEEM_NONE` where its colours are baked into its vertices.
    pub material: u32,
    /// It is not drawn for one who has this among its `hidden_parts`.
    pub bit: u32,
}

/// A character's meshes at one level of detail.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemMesh {
    /// The same parts at every level.
    pub parts: *const TeemPart,
    /// How many there are.
    pub part_count: usize,
    /// Metres that it strays from the full mesh, at a scale of 1. Draw the coarsest that strays by less than a pixel.
    pub error: f32,
}

/// What a character looks like. Its pointers last until it is destroyed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemLooks {
    /// The full mesh, and then coarser ones.
    pub meshes: *const TeemMesh,
    /// How many there are.
    pub mesh_count: usize,
    /// What parts refer to.
    pub materials: *const TeemMaterialDefinition,
    /// How many there are.
    pub material_count: usize,
    /// Entries of four numbers, for `teem_dye` in a shader.
    pub palette: *const f32,
    /// How many entries there are: at most 272.
    pub palette_count: usize,
}

/// One part at each level. It points into the character.
fn levels_of(part: &MeshPart, levels: PartLevels, keep: &mut Keep) -> Vec<TeemPart> {
    let morphs = part.morphs.iter().map(|morph| TeemMorph {
        changes: morph.changes.as_ptr().cast(),
        slider: morph.slider as u32,
    });
    let full = TeemPart {
        name: keep.text(part.name),
        vertices: part.vertices.as_ptr().cast(),
        vertex_count: part.vertices.len(),
        second_uvs: pointer_to(part.second_uvs).cast(),
        indices: std::ptr::null(),
        index_count: 0,
        morphs: keep.array(morphs),
        morph_count: part.morphs.len(),
        material: part.material as u32,
        bit: part.bit,
    };
    let vertices = levels.baked.iter().map(|&(vertex, source)| {
        if levels.keeps_material {
            Vertex { colour: part.vertices[source].colour, ..vertex }
        } else {
            vertex
        }
    });
    let second_uvs =
        levels.baked.iter().filter_map(|&(_, source)| part.second_uvs.get(source).copied());
    let baked = TeemPart {
        vertices: keep.array(vertices).cast(),
        vertex_count: levels.baked.len(),
        second_uvs: keep.array(second_uvs).cast(),
        morphs: std::ptr::null(),
        morph_count: 0,
        material: if levels.keeps_material { full.material } else { TEEM_NONE },
        ..full
    };
    let at_level = |(level, indices): (usize, Vec<u32>)| TeemPart {
        index_count: indices.len(),
        indices: keep.array(indices),
        ..if level < MeshLevels::FIRST_BAKED { full } else { baked }
    };
    levels.indices.into_iter().enumerate().map(at_level).collect()
}

impl TeemLooks {
    fn of(character: &Character, keep: &mut Keep) -> Self {
        let MeshLevels { errors, parts, .. } = character.mesh_levels();
        let parts: Vec<_> = character
            .parts()
            .zip(parts)
            .map(|(part, levels)| levels_of(&part, levels, keep))
            .collect();
        let meshes: Vec<_> = (errors.into_iter().enumerate())
            .map(|(level, error)| TeemMesh {
                parts: keep.array(parts.iter().map(|part| part[level])),
                part_count: parts.len(),
                error,
            })
            .collect();
        let materials: Vec<_> = character
            .materials()
            .iter()
            .map(|material| TeemMaterialDefinition::of(material, keep))
            .collect();
        let palette = character.palette();
        Self {
            mesh_count: meshes.len(),
            meshes: keep.array(meshes),
            material_count: materials.len(),
            materials: keep.array(materials),
            palette_count: palette.len(),
            palette: keep.array(palette).cast(),
        }
    }
}

/// Tells of a character's meshes and materials. The first call is slow, as it makes the coarser meshes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_character_looks(
    character: TeemCharacter,
    looks: *mut TeemLooks,
) -> TeemResult {
    guard(|| {
        character.read(|object| {
            let describe = || Kept::new(|keep| TeemLooks::of(&object.character, keep));
            output(looks, "looks")?.write(object.looks.get_or_init(describe).value);
            Ok(())
        })
    })
}
