//! The shaders, and the state that each is drawn with.

use teem_core::model::Vertex;
use wgpu::{BindingType, BufferBindingType};

use crate::target::{COLOUR, DEPTH, SAMPLES};

const SOURCE: &str = concat!(
    include_str!("shaders/frame.wgsl"),
    include_str!("shaders/skinning.wgsl"),
    include_str!("shaders/character.wgsl"),
    include_str!("shaders/ground.wgsl"),
);

pub(crate) struct Pipelines {
    pub frame_layout: wgpu::BindGroupLayout,
    pub crowd_layout: wgpu::BindGroupLayout,
    pub material_layout: wgpu::BindGroupLayout,
    pub backdrop: wgpu::RenderPipeline,
    pub shadows: wgpu::RenderPipeline,
    /// Culls backs, and never discards, so that the GPU can test depth early.
    pub solid: wgpu::RenderPipeline,
    /// Decides for each pixel whether it shows: for cut-outs, two sides and mirrored joints.
    pub careful: wgpu::RenderPipeline,
}

fn layout(device: &wgpu::Device, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let entry = |(&ty, binding)| {
        let visibility = match ty {
            BindingType::Buffer { ty: BufferBindingType::Storage { .. }, .. } => {
                wgpu::ShaderStages::VERTEX
            }
            _ => wgpu::ShaderStages::VERTEX_FRAGMENT,
        };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    };
    let entries: Vec<_> = types.iter().zip(0..).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (uniform, storage) = (
            buffer(BufferBindingType::Uniform),
            buffer(BufferBindingType::Storage { read_only: true }),
        );
        let texture = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let frame_layout = layout(device, &[uniform]);
        let crowd_layout = layout(device, &[storage, storage, uniform, storage, storage]);
        let material_layout = layout(
            device,
            &[uniform, texture, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)],
        );
        let groups = [Some(&frame_layout), Some(&crowd_layout), Some(&material_layout)];

        let source = wgpu::ShaderSource::Wgsl(SOURCE.into());
        let module = device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("teem"), source });
        let attributes = wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Uint16x4, 4 => Float32x4, 5 => Unorm16x4, 6 => Uint32
        ];
        let array_stride = size_of::<Vertex>() as u64;
        let mesh = [Some(wgpu::VertexBufferLayout {
            array_stride,
            step_mode: Default::default(),
            attributes: &attributes,
        })];

        let pipeline = |[vertex, fragment]: [&str; 2], group_count: usize, cull_mode| {
            let is_mesh = group_count == groups.len();
            let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &groups[..group_count],
                ..Default::default()
            });
            let blend = (!is_mesh).then_some(wgpu::BlendState::ALPHA_BLENDING);
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(fragment),
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers: if is_mesh { &mesh } else { &[] },
                },
                primitive: wgpu::PrimitiveState { cull_mode, ..Default::default() },
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(is_mesh),
                    depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(fragment),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState {
                        format: COLOUR,
                        blend,
                        write_mask: wgpu::ColorWrites::ALL,
                    })],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            backdrop: pipeline(["backdrop_vertex", "backdrop_fragment"], 1, None),
            shadows: pipeline(["shadow_vertex", "shadow_fragment"], 2, None),
            solid: pipeline(["character_vertex", "solid_fragment"], 3, Some(wgpu::Face::Back)),
            careful: pipeline(["character_vertex", "careful_fragment"], 3, None),
            frame_layout,
            crowd_layout,
            material_layout,
        }
    }
}
