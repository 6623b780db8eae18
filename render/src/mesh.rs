//! A character's meshes and colours on the GPU.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use teem_world::{Character, Dye, Material, MeshLevels, MeshPart, Vertex};
use wgpu::BufferUsages;

use crate::gpu::{Gpu, RenderError};
use crate::material::{bind_material, linear};
use crate::pipelines::Pipelines;

pub(crate) const LEVELS: usize = MeshLevels::COUNT;
const BAKED: usize = MeshLevels::FIRST_BAKED;

/// The `KindId` of the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct KindUniform {
    joint_count: u32,
    height: f32,
    slider_count: u32,
    /// A bit for each dye that the tint paints. With none, it paints everything.
    tinted_dyes: u32,
    /// Linear colours, negative where the first dye shows. The last component is the dye's shift.
    dyes: [[[f32; 4]; Dye::COLOURS]; Dye::MOST],
}

/// The `Morph` of the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MorphLink {
    position: [f32; 3],
    slider: u32,
    normal: [f32; 3],
    next: u32,
}

/// For each of these vertices, a list of the morph targets that move it.
fn morph_links(vertices: &[(&MeshPart, usize)]) -> Vec<MorphLink> {
    let mut links = vec![MorphLink::zeroed(); vertices.len()];
    for (index, &(part, vertex)) in vertices.iter().enumerate() {
        let moving = part.morphs.iter().filter(|morph| morph.changes[vertex] != [[0.0; 3]; 2]);
        for (count, morph) in moving.enumerate() {
            let ([position, normal], next) =
                (morph.changes[vertex], if count > 0 { links.len() as u32 } else { 0 });
            let link = std::mem::replace(
                &mut links[index],
                MorphLink { position, slider: morph.slider as u32, normal, next },
            );
            links.extend((count > 0).then_some(link));
        }
    }
    links
}

/// The triangles of one material at one level.
pub(crate) struct Draw {
    pub indices: Range<u32>,
    pub material: wgpu::BindGroup,
    /// Whether each pixel has to be decided on; and whether that goes for its shadow too.
    pub careful: bool,
    pub is_cut_out: bool,
}

pub(crate) struct Meshes {
    pub character: Character,
    pub kind: wgpu::Buffer,
    /// Its own, and then those of the baked levels.
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub morphs: wgpu::Buffer,
    pub levels: [Vec<Draw>; LEVELS],
    /// Metres at a scale of 1.
    errors: [f32; LEVELS],
}

impl Meshes {
    pub fn new(
        gpu: &Gpu,
        pipelines: &Pipelines,
        character: &Character,
    ) -> Result<Self, RenderError> {
        const VERTICES: &str = "a character's vertices";
        let parts: Vec<MeshPart> = character.parts().collect();
        // Simplifying is slow, and only adds to them.
        let own = parts.iter().map(|part| size_of_val(part.vertices)).sum();
        gpu.check_buffer(VERTICES, BufferUsages::VERTEX, own)?;
        let MeshLevels { errors, parts: ladders, .. } = character.mesh_levels();
        let (mut vertices, mut firsts, mut sources) = (Vec::new(), Vec::new(), Vec::new());
        for is_baked in [false, true] {
            for (part, ladder) in parts.iter().zip(&ladders) {
                firsts.push(vertices.len() as u32);
                let own = part.vertices.iter().copied().zip(0..).filter(|_| !is_baked);
                for (vertex, source) in own.chain(ladder.baked.iter().copied().filter(|_| is_baked))
                {
                    // The shader finds the part's bit above the dye.
                    vertices.push(Vertex {
                        dye: vertex.dye | part.bit.trailing_zeros() << 16,
                        ..vertex
                    });
                    sources.extend((character.slider_count() > 0).then_some((part, source)));
                }
            }
        }
        let is_two_sided = character.materials().iter().any(|material| material.double_sided);
        let mut plain = Material::default();
        plain.double_sided = is_two_sided;
        let materials: Vec<_> = character
            .materials()
            .iter()
            .chain([&plain])
            .map(|material| (material, bind_material(gpu, pipelines, material)))
            .collect();
        let (mirrors, mut indices) = (character.can_mirror(), Vec::<u32>::new());
        let levels = std::array::from_fn(|level| {
            let firsts = &firsts[if level < BAKED { 0 } else { ladders.len() }..];
            let draw = |(index, (material, group)): (usize, &(&Material, wgpu::BindGroup))| {
                let start = indices.len() as u32;
                for ((part, ladder), first) in parts.iter().zip(&ladders).zip(firsts) {
                    let is_own = index
                        == if level < BAKED { part.material } else { character.materials().len() };
                    indices.extend(
                        ladder.indices[level].iter().filter(|_| is_own).map(|index| index + first),
                    );
                }
                let is_cut_out = material.cutoff > 0.0;
                let (range, careful) =
                    (start..indices.len() as u32, mirrors || material.double_sided || is_cut_out);
                (!range.is_empty()).then(|| Draw {
                    indices: range,
                    material: group.clone(),
                    careful,
                    is_cut_out,
                })
            };
            materials.iter().enumerate().filter_map(draw).collect()
        });
        let mut links = morph_links(&sources);
        // A binding must hold at least one.
        links.push(MorphLink::zeroed());
        Ok(Self {
            character: character.clone(),
            kind: gpu.buffer(BufferUsages::UNIFORM, bytemuck::bytes_of(&kind_uniform(character))),
            vertices: gpu.checked_buffer(VERTICES, BufferUsages::VERTEX, &vertices)?,
            indices: gpu.checked_buffer(
                "a character's triangles",
                BufferUsages::INDEX,
                &indices,
            )?,
            morphs: gpu.checked_buffer(
                "a character's morph targets",
                BufferUsages::STORAGE,
                &links,
            )?,
            levels,
            errors,
        })
    }

    /// The coarsest level whose error is within this many metres.
    #[inline]
    pub fn level_for(&self, tolerance: f32) -> usize {
        self.errors[1..].iter().filter(|&&error| error <= tolerance).count()
    }
}

fn kind_uniform(character: &Character) -> KindUniform {
    let mut uniform = KindUniform {
        joint_count: character.joint_count() as u32,
        height: character.height(),
        slider_count: character.slider_count() as u32,
        tinted_dyes: character
            .dyes()
            .iter()
            .zip(0..)
            .map(|(dye, bit)| u32::from(dye.is_tinted) << bit)
            .sum(),
        ..Zeroable::zeroed()
    };
    for (colours, dye) in uniform.dyes.iter_mut().zip(character.dyes()) {
        *colours = dye.colours.map(|colour| {
            let [red, green, blue] = colour.map_or([-1.0; 3], |colour| colour.map(linear));
            [red, green, blue, dye.shift as f32]
        });
    }
    uniform
}
