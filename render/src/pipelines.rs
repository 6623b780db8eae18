//! The state that each shader is drawn with.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use wgpu::{
    BindingType, BufferBindingType, CompareFunction, RenderPipeline, VertexBufferLayout,
    VertexStepMode, vertex_attr_array,
};

use crate::cards::Card;
use crate::effects::Glow;
use crate::facets::FacetVertex;
use crate::member::Member;
use crate::mesh::SkinVertex;
use crate::shadows::SHADOW_FORMAT;
use crate::{Targets, shader_source};

/// What a vertex shader reads, which decides the groups that it binds too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    Frame,
    Course,
    Cards,
    Glows,
    Facets,
    Scenery,
    Characters,
    /// Only where they stand.
    Members,
}

/// How a pipeline treats its targets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Manner {
    /// Covers everything, and leaves depth alone.
    Behind,
    Opaque(Option<wgpu::Face>),
    /// Blended in, with premultiplied alpha.
    Blended,
    /// The same for strips.
    BlendedStrips,
    /// Blended over everything.
    Over,
    Shadow,
}

/// All that tells one pipeline from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    pub input: Input,
    pub vertex: &'static str,
    pub fragment: Option<&'static str>,
    pub manner: Manner,
}

impl Recipe {
    pub const fn new(
        input: Input,
        vertex: &'static str,
        fragment: &'static str,
        manner: Manner,
    ) -> Self {
        Self { input, vertex, fragment: Some(fragment), manner }
    }

    /// One that writes depth alone, for the sun.
    pub const fn caster(input: Input, vertex: &'static str) -> Self {
        Self { input, vertex, fragment: None, manner: Manner::Shadow }
    }
}

/// Each is compiled when it is first needed, as a scene uses few of them.
pub(crate) struct Pipelines {
    pub shadow_layout: wgpu::BindGroupLayout,
    pub frame_layout: wgpu::BindGroupLayout,
    pub crowd_layout: wgpu::BindGroupLayout,
    pub material_layout: wgpu::BindGroupLayout,
    pub course_layout: wgpu::BindGroupLayout,
    device: wgpu::Device,
    targets: Targets,
    module: wgpu::ShaderModule,
    compiled: Mutex<HashMap<Recipe, RenderPipeline>>,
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

const fn records<T>(
    step_mode: VertexStepMode,
    attributes: &'static [wgpu::VertexAttribute],
) -> Option<VertexBufferLayout<'static>> {
    Some(VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}

type Buffer = Option<VertexBufferLayout<'static>>;
const INSTANCES: Buffer = records::<Member>(
    VertexStepMode::Instance,
    &vertex_attr_array![7 => Float32x4, 8 => Snorm16x4, 9 => Uint32x4],
);
const SKIN: Buffer = records::<SkinVertex>(
    VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Uint16x4, 4 => Float32x4, 5 => Unorm16x4, 6 => Uint32, 10 => Float32x4],
);
const FACETS: Buffer = records::<FacetVertex>(
    VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x4],
);
const SCENERY: Buffer = records::<teem_world::SceneryVertex>(
    VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Unorm16x4],
);
const PLACEMENTS: Buffer = records::<[[f32; 4]; 3]>(
    VertexStepMode::Instance,
    &vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4],
);
const GLOWS: Buffer =
    records::<Glow>(VertexStepMode::Instance, &vertex_attr_array![0 => Float32x4, 1 => Float32x4]);

const CARDS: Buffer = records::<Card>(
    VertexStepMode::Instance,
    &vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4],
);

impl Pipelines {
    pub fn new(device: &wgpu::Device, targets: Targets) -> Self {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let uniform = buffer(BufferBindingType::Uniform);
        let storage = buffer(BufferBindingType::Storage { read_only: true });
        let texture = |sample_type, view_dimension| BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        };
        let maps = texture(wgpu::TextureSampleType::Depth, wgpu::TextureViewDimension::D2Array);
        let [colours, layers] =
            [wgpu::TextureViewDimension::D2, wgpu::TextureViewDimension::D2Array].map(
                |dimension| texture(wgpu::TextureSampleType::Float { filterable: true }, dimension),
            );
        let filter = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let comparison = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let source = wgpu::ShaderSource::Wgsl(shader_source().into());
        Self {
            shadow_layout: layout(device, &[uniform, maps, comparison]),
            frame_layout: layout(device, &[uniform, maps, comparison, uniform]),
            crowd_layout: layout(
                device,
                &[storage, uniform, storage, storage, storage, uniform, uniform],
            ),
            material_layout: layout(device, &[vec![uniform], [colours, filter].repeat(5)].concat()),
            course_layout: layout(device, &[storage, uniform, layers, filter, layers]),
            device: device.clone(),
            targets,
            module: device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("teem"), source }),
            compiled: Mutex::default(),
        }
    }

    pub fn get(&self, recipe: Recipe) -> RenderPipeline {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.entry(recipe).or_insert_with(|| self.compile(recipe)).clone()
    }

    /// Its buffers, and its groups after the frame's.
    fn inputs(&self, input: Input) -> (&[Buffer], Vec<Option<&wgpu::BindGroupLayout>>) {
        let material = Some(&self.material_layout);
        let crowd = Some(&self.crowd_layout);
        match input {
            Input::Frame => (&[], vec![]),
            Input::Course => (&[], vec![Some(&self.course_layout)]),
            Input::Cards => (&[CARDS], vec![material]),
            Input::Glows => (&[GLOWS], vec![]),
            Input::Facets => (&[FACETS], vec![]),
            Input::Scenery => (&[PLACEMENTS, SCENERY], vec![material]),
            Input::Characters => (&[INSTANCES, SKIN], vec![material, crowd]),
            Input::Members => (&[INSTANCES], vec![None, crowd]),
        }
    }

    fn compile(&self, Recipe { input, vertex, fragment, manner }: Recipe) -> RenderPipeline {
        let Self { device, targets, module, .. } = self;
        let is_shadow = manner == Manner::Shadow;
        let (buffers, groups) = self.inputs(input);
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[vec![Some(&self.frame_layout)], groups].concat(),
            ..Default::default()
        });
        let blend = matches!(manner, Manner::Blended | Manner::BlendedStrips | Manner::Over)
            .then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let colour = [Some(wgpu::ColorTargetState {
            format: targets.colour,
            blend,
            write_mask: wgpu::ColorWrites::ALL,
        })];
        let mut primitive = wgpu::PrimitiveState::default();
        match manner {
            Manner::Opaque(culled) => primitive.cull_mode = culled,
            Manner::BlendedStrips => primitive.topology = wgpu::PrimitiveTopology::TriangleStrip,
            _ => {}
        }
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment.unwrap_or(vertex)),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers,
            },
            primitive,
            depth_stencil: Some(wgpu::DepthStencilState {
                format: if is_shadow { SHADOW_FORMAT } else { targets.depth },
                depth_write_enabled: Some(matches!(manner, Manner::Opaque(_) | Manner::Shadow)),
                depth_compare: Some(match manner {
                    Manner::Behind | Manner::Over => CompareFunction::Always,
                    _ if is_shadow || targets.reversed_depth => CompareFunction::GreaterEqual,
                    _ => CompareFunction::LessEqual,
                }),
                stencil: Default::default(),
                bias: wgpu::DepthBiasState {
                    slope_scale: if is_shadow { -1.5 } else { 0.0 },
                    ..Default::default()
                },
            }),
            multisample: wgpu::MultisampleState {
                count: if is_shadow { 1 } else { targets.samples },
                ..Default::default()
            },
            fragment: fragment.map(|fragment| wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options: Default::default(),
                targets: if is_shadow { &[] } else { &colour },
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
