//! A material on the GPU.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use teem_world::{Material, Texture, Wrap};
use wgpu::{BindingResource, BufferUsages};

use crate::gpu::Gpu;
use crate::pipelines::Pipelines;
use crate::textures::Content;

/// The `Material` of the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MaterialUniform {
    colour: [f32; 4],
    gloss: [f32; 4],
    emission: [f32; 3],
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    specular: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    double_sided: f32,
    is_translucent: f32,
    padding: f32,
    placings: [[[f32; 4]; 3]; 5],
}

fn placing(texture: Option<&Texture>) -> [[f32; 4]; 3] {
    let Some(texture) = texture else { return Default::default() };
    let [along_u, along_v, offset] = texture.transform;
    let row = |axis: usize| {
        if texture.takes_second_uvs {
            [0.0, 0.0, along_u[axis], along_v[axis]]
        } else {
            [along_u[axis], along_v[axis], 0.0, 0.0]
        }
    };
    [row(0), row(1), [offset[0], offset[1], 0.0, 0.0]]
}

impl MaterialUniform {
    fn new(material: &Material) -> Self {
        Self {
            colour: material.colour,
            gloss: material.gloss,
            emission: material.emission,
            // Alpha is ignored then, whatever rounding makes of it.
            cutoff: if material.cutoff > 0.0 { material.cutoff } else { f32::MIN },
            metallic: material.metallic,
            roughness: material.roughness,
            specular: material.specular,
            normal_scale: material.normal_texture.as_ref().map_or(0.0, |_| material.normal_scale),
            occlusion_strength: material.occlusion_strength,
            double_sided: material.double_sided.into(),
            is_translucent: material.is_translucent.into(),
            padding: 0.0,
            placings: material.textures().map(placing),
        }
    }
}

#[derive(Clone)]
pub(crate) struct BoundMaterial {
    pub group: wgpu::BindGroup,
    /// While these are held, other materials share them.
    _views: [Arc<wgpu::TextureView>; 5],
}

impl BoundMaterial {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, material: &Material) -> Self {
        let has_alpha = material.is_translucent || material.cutoff > 0.0;
        let base = if has_alpha { Content::SeeThrough } else { Content::Colour };
        let contents =
            [base, Content::Numbers, Content::Numbers, Content::Numbers, Content::Colour];
        let textures = material.textures();
        let mut known = gpu.textures();
        let views: [_; 5] = std::array::from_fn(|index| {
            known.view(gpu, textures[index].map(|texture| &texture.image), contents[index])
        });
        let samplers = textures.map(|texture| match texture {
            Some(texture) => known.sampler(gpu, texture.wrap, texture.nearest),
            None => known.sampler(gpu, [Wrap::Clamp; 2], true),
        });
        let uniform =
            gpu.buffer(BufferUsages::UNIFORM, bytemuck::bytes_of(&MaterialUniform::new(material)));
        let mut resources = vec![uniform.as_entire_binding()];
        for (view, sampler) in views.iter().zip(&samplers) {
            resources
                .extend([BindingResource::TextureView(view), BindingResource::Sampler(sampler)]);
        }
        Self { group: gpu.bind(&pipelines.material_layout, &resources), _views: views }
    }
}
