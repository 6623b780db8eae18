//! The shaders, and the state that each is drawn with.

use teem_world::{Instance, Vertex};
use wgpu::{
    BindingType, BufferBindingType, CompareFunction, TextureFormat, VertexBufferLayout,
    VertexStepMode, vertex_attr_array,
};

use crate::cards::Card;
use crate::effects::Glow;
use crate::scenery::SceneryVertex;

const SOURCES: [&str; 8] = [
    teem_world::SKINNING_WGSL,
    teem_world::COMPACT_SKINNING_WGSL,
    include_str!("shaders/frame.wgsl"),
    include_str!("shaders/character.wgsl"),
    include_str!("shaders/ground.wgsl"),
    include_str!("shaders/glow.wgsl"),
    include_str!("shaders/course.wgsl"),
    include_str!("shaders/card.wgsl"),
];
pub(crate) const SHADOW_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// The attachments of the passes that a [`Painter`](crate::Painter) draws in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Targets {
    pub(crate) colour: TextureFormat,
    pub(crate) depth: TextureFormat,
    pub(crate) samples: u32,
    pub(crate) reversed_depth: bool,
}

impl Targets {
    /// One colour target and a depth buffer, with this many samples a pixel, such as 1 or 4. Depth is 0 at the near plane.
    ///
    /// `Rgba8Unorm` and `Bgra8Unorm` are given sRGB values. Any other format is given linear ones.
    pub fn new(colour: TextureFormat, depth: TextureFormat, samples: u32) -> Self {
        Self { colour, depth, samples, reversed_depth: false }
    }

    /// The same, with a depth of 1 at the near plane.
    pub fn reversed_depth(self) -> Self {
        Self { reversed_depth: true, ..self }
    }

    pub(crate) fn needs_encoding(&self) -> bool {
        self.colour.add_srgb_suffix() != self.colour
    }
}

pub(crate) struct Pipelines {
    pub frame_layout: wgpu::BindGroupLayout,
    pub crowd_layout: wgpu::BindGroupLayout,
    pub material_layout: wgpu::BindGroupLayout,
    pub course_layout: wgpu::BindGroupLayout,
    pub backdrop: wgpu::RenderPipeline,
    pub sky_box: wgpu::RenderPipeline,
    /// What a flat game is drawn on.
    pub blank: wgpu::RenderPipeline,
    pub flat: wgpu::RenderPipeline,
    /// These three are for the camera, and then for the sun.
    pub scenery: [wgpu::RenderPipeline; 2],
    pub slopes: [wgpu::RenderPipeline; 2],
    pub cards: [wgpu::RenderPipeline; 2],
    pub smudges: wgpu::RenderPipeline,
    pub glows: wgpu::RenderPipeline,
    /// Culls backs, and never discards, so that the GPU can test depth early.
    pub solid: wgpu::RenderPipeline,
    /// Decides for each pixel whether it shows: for cut-outs, two sides and mirrored joints.
    pub careful: wgpu::RenderPipeline,
    pub solid_shadow: wgpu::RenderPipeline,
    pub cut_out_shadow: wgpu::RenderPipeline,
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

/// How a pipeline treats its targets.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    /// Covers everything, and leaves depth alone.
    Behind,
    Opaque(Option<wgpu::Face>),
    /// Quads that are blended in with premultiplied alpha.
    Blended,
    /// The same for triangles, over everything.
    Over,
    Shadow,
}

const fn records<T>(
    step_mode: VertexStepMode,
    attributes: &'static [wgpu::VertexAttribute],
) -> Option<VertexBufferLayout<'static>> {
    Some(VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}

type Buffer = Option<VertexBufferLayout<'static>>;
const INSTANCES: Buffer = records::<Instance>(
    VertexStepMode::Instance,
    &vertex_attr_array![7 => Float32x4, 8 => Float32x4, 9 => Uint32x4],
);
const MESH: Buffer = records::<Vertex>(
    VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Uint16x4, 4 => Float32x4, 5 => Unorm16x4, 6 => Uint32],
);
const SCENERY: Buffer = records::<SceneryVertex>(
    VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x4],
);
const GLOWS: Buffer =
    records::<Glow>(VertexStepMode::Instance, &vertex_attr_array![0 => Float32x4, 1 => Float32x4]);

const CARDS: Buffer = records::<Card>(
    VertexStepMode::Instance,
    &vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4],
);

struct Builder<'a> {
    device: &'a wgpu::Device,
    targets: &'a Targets,
    module: wgpu::ShaderModule,
    frame: &'a wgpu::BindGroupLayout,
}

impl Builder<'_> {
    /// One that binds the frame and then these `groups`. With no name for it, it has no fragment shader.
    fn build(
        &self,
        [vertex, fragment]: [&str; 2],
        groups: &[&wgpu::BindGroupLayout],
        buffers: &[Buffer],
        manner: Manner,
    ) -> wgpu::RenderPipeline {
        let (targets, module, is_shadow) = (self.targets, &self.module, manner == Manner::Shadow);
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[self.frame]
                .iter()
                .chain(groups)
                .copied()
                .map(Some)
                .collect::<Vec<_>>(),
            ..Default::default()
        });
        let blend = matches!(manner, Manner::Blended | Manner::Over)
            .then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let colour = [Some(wgpu::ColorTargetState {
            format: targets.colour,
            blend,
            write_mask: wgpu::ColorWrites::ALL,
        })];
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(vertex),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers,
            },
            primitive: match manner {
                Manner::Opaque(cull_mode) => {
                    wgpu::PrimitiveState { cull_mode, ..Default::default() }
                }
                Manner::Blended => wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                Manner::Behind | Manner::Over | Manner::Shadow => Default::default(),
            },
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
            fragment: (!fragment.is_empty()).then(|| wgpu::FragmentState {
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

impl Pipelines {
    pub fn new(device: &wgpu::Device, targets: &Targets) -> Self {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (uniform, storage) = (
            buffer(BufferBindingType::Uniform),
            buffer(BufferBindingType::Storage { read_only: true }),
        );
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
        let frame_layout = layout(
            device,
            &[uniform, maps, BindingType::Sampler(wgpu::SamplerBindingType::Comparison)],
        );
        let crowd_layout = layout(device, &[storage, uniform, storage, storage, storage, uniform]);
        let material_layout = layout(device, &[uniform, colours, filter]);
        let course_layout = layout(device, &[storage, uniform, layers, filter, layers]);

        let source = wgpu::ShaderSource::Wgsl(SOURCES.concat().into());
        let module = device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("teem"), source });
        let builder = Builder { device, targets, module, frame: &frame_layout };
        let character = |entries, manner| {
            builder.build(entries, &[&crowd_layout, &material_layout], &[INSTANCES, MESH], manner)
        };
        let both = |[own, shadow]: [[&str; 2]; 2],
                    groups: &[&wgpu::BindGroupLayout],
                    buffers: &[Buffer]| {
            [(own, Manner::Opaque(None)), (shadow, Manner::Shadow)]
                .map(|(entries, manner)| builder.build(entries, groups, buffers, manner))
        };
        let behind = |fragment, groups: &[&wgpu::BindGroupLayout]| {
            builder.build(["backdrop_vertex", fragment], groups, &[], Manner::Behind)
        };
        Self {
            backdrop: behind("backdrop_fragment", &[]),
            sky_box: behind("sky_box_fragment", &[&course_layout]),
            blank: behind("blank_fragment", &[]),
            flat: builder.build(
                ["flat_vertex", "flat_fragment"],
                &[&material_layout],
                &[CARDS],
                Manner::Over,
            ),
            scenery: both(
                [["scenery_vertex", "scenery_fragment"], ["scenery_vertex", ""]],
                &[],
                &[SCENERY],
            ),
            slopes: both(
                [["slope_vertex", "slope_fragment"], ["slope_vertex", ""]],
                &[&course_layout],
                &[],
            ),
            cards: both(
                [["card_vertex", "card_fragment"], ["card_caster_vertex", "card_caster_fragment"]],
                &[&material_layout],
                &[CARDS],
            ),
            smudges: builder.build(
                ["smudge_vertex", "smudge_fragment"],
                &[&crowd_layout],
                &[INSTANCES],
                Manner::Blended,
            ),
            glows: builder.build(["glow_vertex", "glow_fragment"], &[], &[GLOWS], Manner::Blended),
            solid: character(
                ["character_vertex", "solid_fragment"],
                Manner::Opaque(Some(wgpu::Face::Back)),
            ),
            careful: character(["character_vertex", "careful_fragment"], Manner::Opaque(None)),
            solid_shadow: character(["caster_vertex", ""], Manner::Shadow),
            cut_out_shadow: character(["character_vertex", "cut_out_fragment"], Manner::Shadow),
            frame_layout,
            crowd_layout,
            material_layout,
            course_layout,
        }
    }
}
