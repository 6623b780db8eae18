//! The shadow maps, and what binds them.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};
use wgpu::{BindingResource, BufferUsages};

use crate::GpuTimer;
use crate::cascades::{CASCADES, RESOLUTION};
use crate::frame::Views;
use crate::gpu::Gpu;

pub(crate) const SHADOW_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const PASSES: [&str; CASCADES] = ["shadows_near", "shadows_middle", "shadows_far"];

/// The `TeemShadows` of the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ShadowUniform {
    to_map: [Mat4; CASCADES],
    texels: [f32; CASCADES],
    reach: f32,
    eye: Vec4,
    to_sun: Vec4,
}

pub(crate) struct Shadows {
    uniform: wgpu::Buffer,
    sampler: wgpu::Sampler,
    maps: wgpu::TextureView,
    /// In their place, as a pass cannot bind the map that it draws.
    blank: wgpu::TextureView,
    layers: [wgpu::TextureView; CASCADES],
}

impl Shadows {
    pub fn new(gpu: &Gpu) -> Self {
        let [maps, blank] = [RESOLUTION, 1].map(|side| {
            let size = [side, side, CASCADES as u32];
            gpu.texture(size, SHADOW_FORMAT, 1, wgpu::TextureUsages::TEXTURE_BINDING)
        });
        let layer = |layer: usize| {
            maps.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer: layer as u32,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        Self {
            uniform: gpu.empty_buffer(BufferUsages::UNIFORM, size_of::<ShadowUniform>()),
            sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                compare: Some(wgpu::CompareFunction::GreaterEqual),
                ..Default::default()
            }),
            maps: maps.create_view(&Default::default()),
            blank: blank.create_view(&Default::default()),
            layers: std::array::from_fn(layer),
        }
    }

    /// For a pass that reads the maps, or else for one that draws them.
    pub fn resources(&self, reads: bool) -> Vec<BindingResource<'_>> {
        vec![
            self.uniform.as_entire_binding(),
            BindingResource::TextureView(if reads { &self.maps } else { &self.blank }),
            BindingResource::Sampler(&self.sampler),
        ]
    }

    /// Returns how many bytes it sent.
    pub fn write(&self, gpu: &Gpu, views: &Views, to_sun: Vec3) -> usize {
        let mut uniform = ShadowUniform {
            reach: views.shadow_distance,
            eye: views.lens.eye.extend(views.lens.pixel),
            to_sun: to_sun.extend(0.0),
            ..Zeroable::zeroed()
        };
        for (index, cascade) in views.cascades().iter().enumerate() {
            uniform.to_map[index] = cascade.to_clip;
            uniform.texels[index] = cascade.texel();
        }
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        size_of::<ShadowUniform>()
    }

    /// Starts to draw one map.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        map: usize,
        timer: Option<&mut GpuTimer>,
    ) -> wgpu::RenderPass<'a> {
        let store = wgpu::StoreOp::Store;
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(PASSES[map]),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.layers[map],
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                stencil_ops: None,
            }),
            timestamp_writes: timer.and_then(|timer| timer.pass(PASSES[map])),
            ..Default::default()
        })
    }
}
