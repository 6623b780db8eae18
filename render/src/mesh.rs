//! A character's meshes on the GPU.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use teem_world::{Character, Material, MeshLevels, MeshPart, PartLevels, Vertex};
use wgpu::BufferUsages;

use crate::gpu::{Gpu, RenderError};
use crate::kind::KindUniform;
use crate::material::BoundMaterial;
use crate::pipelines::Pipelines;
use crate::surfaces::{Phase, Shaders, Wearer, alphas};

pub(crate) const LEVELS: usize = MeshLevels::COUNT;
const BAKED: usize = MeshLevels::FIRST_BAKED;
/// The first level that is too small for shade under its feet.
pub(crate) const UNSHADED: usize = 4;

/// The `Vertex` of the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SkinVertex {
    vertex: Vertex,
    extra: [f32; 4],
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
            let [position, normal] = morph.changes[vertex];
            // The first of a list is at the vertex's own index, so the one that was there moves to the end.
            let mut next = 0;
            if count > 0 {
                next = links.len() as u32;
                links.push(links[index]);
            }
            links[index] = MorphLink { position, slider: morph.slider as u32, normal, next };
        }
    }
    links
}

/// Every vertex of every level.
#[derive(Default)]
struct Skin<'a> {
    vertices: Vec<SkinVertex>,
    /// For each, its part and its index there.
    sources: Vec<(&'a MeshPart<'a>, usize)>,
    /// For each part, the first of its own and the first of its baked ones.
    firsts: Vec<[u32; 2]>,
}

impl<'a> Skin<'a> {
    fn push(&mut self, part: &'a MeshPart<'a>, source: usize, vertex: Vertex, extra: [f32; 4]) {
        // The shader finds the part's bit above the dye.
        let dye = vertex.dye | part.bit.trailing_zeros() << 16;
        self.vertices.push(SkinVertex { vertex: Vertex { dye, ..vertex }, extra });
        self.sources.push((part, source));
    }

    fn add(&mut self, part: &'a MeshPart<'a>, levels: &PartLevels) {
        let second_uv = |source: usize| {
            let [u, v] = part.second_uvs.get(source).copied().unwrap_or_default();
            [u, v, 0.0, 0.0]
        };
        let first = self.vertices.len();
        self.firsts.push([first, first + part.vertices.len()].map(|first| first as u32));
        for (source, &vertex) in part.vertices.iter().enumerate() {
            self.push(part, source, vertex, second_uv(source));
        }
        for (&(vertex, source), finish) in levels.baked.iter().zip(&levels.finishes) {
            if levels.keeps_material {
                let colour = part.vertices[source].colour;
                self.push(part, source, Vertex { colour, ..vertex }, second_uv(source));
            } else {
                let uv = [finish.sky_share, finish.sun_share];
                let [red, green, blue] = finish.emission;
                self.push(part, source, Vertex { uv, ..vertex }, [red, green, blue, finish.sheen]);
            }
        }
    }
}

/// The triangles of one material at one level.
pub(crate) struct Draw {
    pub indices: Range<u32>,
    pub material: BoundMaterial,
    pub shaders: Shaders,
}

/// What each material that is in use is drawn with, by its index. The baked levels' has none.
fn bind_materials(
    gpu: &Gpu,
    pipelines: &Pipelines,
    character: &Character,
    parts: &[MeshPart],
) -> BTreeMap<Option<usize>, (BoundMaterial, Shaders)> {
    let can_mirror = character.can_mirror();
    let mut wearers = BTreeMap::<_, Vec<_>>::new();
    for part in parts {
        wearers.entry(part.material).or_default().push(part);
    }
    let mut shows_backs = can_mirror;
    let mut materials = BTreeMap::new();
    for (index, parts) in wearers {
        let material = &character.materials()[index];
        let vertices = parts.iter().flat_map(|part| part.vertices);
        let alphas = alphas(gpu, material, vertices.map(|vertex| vertex.colour[3]));
        let shaders = Shaders::new(pipelines, material, alphas, Wearer::Character { can_mirror });
        materials.insert(Some(index), (BoundMaterial::new(gpu, pipelines, material), shaders));
        shows_backs |= material.double_sided;
    }
    let plain = BoundMaterial::new(gpu, pipelines, &Material::default());
    materials.insert(None, (plain, Shaders::baked(pipelines, shows_backs)));
    materials
}

pub(crate) struct Meshes {
    pub character: Character,
    pub kind: wgpu::Buffer,
    pub palette: wgpu::Buffer,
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
        let own = parts.iter().map(|part| part.vertices.len() * size_of::<SkinVertex>()).sum();
        gpu.check_buffer(VERTICES, BufferUsages::VERTEX, own)?;
        let MeshLevels { errors, parts: ladders, .. } = character.mesh_levels();
        let mut skin = Skin::default();
        for (part, ladder) in parts.iter().zip(&ladders) {
            skin.add(part, ladder);
        }

        let materials = bind_materials(gpu, pipelines, character, &parts);
        let mut indices = Vec::<u32>::new();
        let levels = std::array::from_fn(|level| {
            let mut lists = BTreeMap::<_, Vec<u32>>::new();
            for ((part, ladder), firsts) in parts.iter().zip(&ladders).zip(&skin.firsts) {
                let material = (level < BAKED || ladder.keeps_material).then_some(part.material);
                let first = firsts[usize::from(level >= BAKED)];
                let own = ladder.indices[level].iter().map(|index| index + first);
                lists.entry(material).or_default().extend(own);
            }
            let draw = |(material, list): (Option<usize>, Vec<u32>)| {
                let start = indices.len() as u32;
                indices.extend(list);
                let (material, shaders) = materials[&material].clone();
                Draw { indices: start..indices.len() as u32, material, shaders }
            };
            lists.into_iter().filter(|entry| !entry.1.is_empty()).map(draw).collect()
        });
        let mut links = morph_links(if character.slider_count() > 0 { &skin.sources } else { &[] });
        // A binding must hold at least one.
        links.push(MorphLink::zeroed());
        let kind = KindUniform::new(character, errors[UNSHADED]);
        let mut palette = character.palette();
        palette.resize(Character::PALETTE_SIZE, [0.0; 4]);
        Ok(Self {
            character: character.clone(),
            palette: gpu.buffer(BufferUsages::UNIFORM, bytemuck::cast_slice(&palette)),
            kind: gpu.buffer(BufferUsages::UNIFORM, bytemuck::bytes_of(&kind)),
            vertices: gpu.checked_buffer(VERTICES, BufferUsages::VERTEX, &skin.vertices)?,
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

    pub fn is_translucent(&self, level: usize) -> bool {
        self.levels[level].iter().any(|draw| draw.shaders.of(Phase::Translucent).is_some())
    }
}
