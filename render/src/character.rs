//! A character's meshes, textures and colours on the GPU.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use image::imageops::{FilterType, resize};
use teem_core::Character;
use teem_core::model::{DYE_COLOURS, DYES, Image, Material, ModelData, Part, Property, Wrap};
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

use crate::gpu::Gpu;
use crate::pipelines::Pipelines;

/// The `Kind` of the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct KindUniform {
    joint_count: u32,
    height: f32,
    slider_count: u32,
    padding: u32,
    /// Linear colours, negative where the first dye shows. The last component is the dye's shift.
    dyes: [[[f32; 4]; DYE_COLOURS]; DYES],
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

/// For each vertex of these parts, a list of the morph targets that move it.
fn morph_links<'a>(parts: impl Iterator<Item = &'a Part> + Clone) -> Vec<MorphLink> {
    let mut links = vec![MorphLink::zeroed(); parts.clone().map(|part| part.vertices.len()).sum()];
    let vertices =
        parts.flat_map(|part| (0..part.vertices.len()).map(move |vertex| (part, vertex)));
    for (index, (part, vertex)) in vertices.enumerate() {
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

/// The triangles of one material.
pub(crate) struct Draw {
    pub indices: Range<u32>,
    pub material: wgpu::BindGroup,
    pub careful: bool,
}

pub(crate) struct Uploaded {
    pub character: Character,
    pub kind: wgpu::Buffer,
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub morphs: wgpu::Buffer,
    pub draws: Vec<Draw>,
}

impl Uploaded {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, character: &Character) -> Self {
        let model = &teem_core::character::data(character).model;
        let mirrors = can_mirror(model);
        let (mut vertices, mut indices, mut draws) = (Vec::new(), Vec::<u32>::new(), Vec::new());
        for (index, material) in model.materials.iter().enumerate() {
            let first = indices.len() as u32;
            for part in model.parts.iter().filter(|part| part.material == index) {
                indices.extend(part.indices.iter().map(|index| index + vertices.len() as u32));
                vertices.extend_from_slice(&part.vertices);
            }
            if indices.len() as u32 > first {
                draws.push(Draw {
                    indices: first..indices.len() as u32,
                    material: bind_material(gpu, pipelines, material),
                    careful: mirrors || material.double_sided || material.cutoff > 0.0,
                });
            }
        }
        let in_order = (0..model.materials.len())
            .flat_map(|index| model.parts.iter().filter(move |part| part.material == index));
        let mut links = morph_links(in_order.filter(|_| character.slider_count() > 0));
        // A binding cannot be empty.
        links.push(MorphLink::zeroed());
        Self {
            morphs: gpu.buffer(BufferUsages::STORAGE, bytemuck::cast_slice(&links)),
            character: character.clone(),
            kind: gpu
                .buffer(BufferUsages::UNIFORM, bytemuck::bytes_of(&kind_uniform(character, model))),
            vertices: gpu.buffer(BufferUsages::VERTEX, bytemuck::cast_slice(&vertices)),
            indices: gpu.buffer(BufferUsages::INDEX, bytemuck::cast_slice(&indices)),
            draws,
        }
    }
}

/// Whether any pose can turn triangles inside out.
fn can_mirror(model: &ModelData) -> bool {
    let tracks = model.clips.iter().flat_map(|clip| &clip.tracks);
    let scales = tracks.filter(|track| track.property == Property::Scale);
    scales.flat_map(|track| track.values.as_flattened()).any(|&scale| scale < 0.0)
        || model.skeleton.joints.iter().any(|joint| {
            [joint.offset, joint.rest.matrix(), joint.inverse_bind]
                .iter()
                .any(|matrix| matrix.matrix3.determinant() < 0.0)
        })
}

fn kind_uniform(character: &Character, model: &ModelData) -> KindUniform {
    let linear = |byte: u8| match f32::from(byte) / 255.0 {
        dark @ ..0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    };
    let mut uniform = KindUniform {
        joint_count: character.joint_count() as u32,
        height: character.height(),
        slider_count: character.slider_count() as u32,
        ..Zeroable::zeroed()
    };
    for (colours, dye) in uniform.dyes.iter_mut().zip(&model.dyes) {
        *colours = dye.colours.map(|colour| {
            let [red, green, blue] = colour.map_or([-1.0; 3], |colour| colour.map(linear));
            [red, green, blue, dye.shift as f32]
        });
    }
    uniform
}

fn upload_image(gpu: &Gpu, image: &Image) -> wgpu::TextureView {
    let mut level = image::RgbaImage::from_raw(image.width, image.height, image.pixels.clone())
        .unwrap_or_default();
    let halved = |level: &image::RgbaImage| {
        resize(level, (level.width() / 2).max(1), (level.height() / 2).max(1), FilterType::Triangle)
    };
    while level.width().max(level.height()) > gpu.device.limits().max_texture_dimension_2d {
        level = halved(&level);
    }
    let size =
        wgpu::Extent3d { width: level.width(), height: level.height(), depth_or_array_layers: 1 };
    let mip_level_count = size.max_mips(wgpu::TextureDimension::D2);
    let mut bytes = level.to_vec();
    for _ in 1..mip_level_count {
        level = halved(&level);
        bytes.extend_from_slice(&level);
    }
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture =
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &bytes);
    texture.create_view(&Default::default())
}

fn bind_material(gpu: &Gpu, pipelines: &Pipelines, material: &Material) -> wgpu::BindGroup {
    let (white, texture) =
        (Image { width: 1, height: 1, pixels: vec![255; 4] }, material.texture.as_ref());
    let view = upload_image(gpu, texture.map_or(&white, |texture| &texture.image));
    let [address_mode_u, address_mode_v] =
        texture.map_or([Wrap::Clamp; 2], |texture| texture.wrap).map(|wrap| match wrap {
            Wrap::Repeat => wgpu::AddressMode::Repeat,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        });
    let nearest = texture.is_some_and(|texture| texture.nearest);
    let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear },
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    });
    let settings = [material.colour, [material.cutoff, material.double_sided.into(), 0.0, 0.0]];
    let uniform = gpu.buffer(BufferUsages::UNIFORM, bytemuck::bytes_of(&settings));
    let resources = [
        uniform.as_entire_binding(),
        wgpu::BindingResource::TextureView(&view),
        wgpu::BindingResource::Sampler(&sampler),
    ];
    gpu.bind(&pipelines.material_layout, &resources)
}
