//! What a game has already: a device, targets, a camera and a crowd. Three examples share it.

use std::error::Error;

use glam::{Mat4, Vec3};
use teem::wgpu30::wgpu;
use teem::{Overrides, Scenario, Simulation};

pub type Outcome<T> = Result<T, Box<dyn Error>>;

pub const SIZE: [u32; 2] = [1024, 576];
pub const COLOUR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// The game's camera. Its field of view is in radians.
pub const EYE: Vec3 = Vec3::new(4.0, 4.0, 12.0);
pub const TARGET: Vec3 = Vec3::Y;
pub const FIELD_OF_VIEW: f32 = 0.7;

/// The view and the projection.
pub fn camera() -> [Mat4; 2] {
    let aspect = SIZE[0] as f32 / SIZE[1] as f32;
    let view = glam::camera::rh::view::look_at_mat4(EYE, TARGET, Vec3::Y);
    let projection =
        glam::camera::rh::proj::directx::perspective(FIELD_OF_VIEW, aspect, 0.1, 1000.0);
    [view, projection]
}

pub fn crowd() -> Outcome<Simulation> {
    let scenario = Scenario::built_in("plaza").ok_or("no plaza")?;
    let mut simulation = Simulation::new(&scenario, &Overrides::default())?;
    for _ in 0..60 {
        simulation.step()?;
    }
    Ok(simulation)
}

pub struct Host {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    colour: wgpu::Texture,
    depth: wgpu::Texture,
}

impl Host {
    pub fn new() -> Outcome<Self> {
        let adapter =
            pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let [colour, depth] = [COLOUR, DEPTH].map(|format| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
                view_formats: &[],
            })
        });
        Ok(Self { device, queue, colour, depth })
    }

    /// A pipeline for a module that has one vertex and one fragment shader.
    #[allow(dead_code, reason = "one example draws nothing of its own")]
    pub fn pipeline(
        &self,
        module: &wgpu::ShaderModule,
        layout: Option<&wgpu::PipelineLayout>,
        buffers: &[Option<wgpu::VertexBufferLayout>],
    ) -> wgpu::RenderPipeline {
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers,
            },
            primitive: Default::default(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(COLOUR.into())],
            }),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Clears the targets, lets `draw` fill the pass, and returns the pixels.
    pub fn frame(
        &self,
        mut encoder: wgpu::CommandEncoder,
        draw: impl FnOnce(&mut wgpu::RenderPass),
    ) -> Outcome<Vec<u8>> {
        let colour = self.colour.create_view(&Default::default());
        let depth = self.depth.create_view(&Default::default());
        let store = wgpu::StoreOp::Store;
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::WHITE), store };
        let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store });
        draw(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &colour,
                depth_slice: None,
                resolve_target: None,
                ops,
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        }));
        self.read_pixels(encoder)
    }

    /// Submits a frame, and waits for its pixels.
    fn read_pixels(&self, mut encoder: wgpu::CommandEncoder) -> Outcome<Vec<u8>> {
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (4 * SIZE[0] * SIZE[1]).into(),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE[0]), ..Default::default() };
        encoder.copy_texture_to_buffer(
            self.colour.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            self.colour.size(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(buffer.get_mapped_range(..)?.to_vec())
    }
}

pub fn save(pixels: &[u8], name: &str) -> Outcome<()> {
    image::save_buffer(name, pixels, SIZE[0], SIZE[1], image::ColorType::Rgba8)?;
    println!("wrote {name}");
    Ok(())
}
