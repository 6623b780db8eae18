//! Drawing a frame on any device, into any pass.

use glam::Vec2;
use wgpu::BufferUsages;

use crate::buffers::Pages;
use crate::cards::Sprites;
use crate::cascades::{CASCADES, Cascade, RESOLUTION};
use crate::crowd::{CAMERA, Crowd};
use crate::effects::Glow;
use crate::frame::{FrameUniform, shadow_distance};
use crate::gpu::{Gpu, RenderError};
use crate::pipelines::{Pipelines, SHADOW_FORMAT, Targets};
use crate::scenery::Scenery;
use crate::{FrameCounts, Scene};

/// Draws scenes with your own wgpu device, into your own render pass. The device needs no features, and only the default limits.
pub struct Painter {
    gpu: Gpu,
    targets: Targets,
    pipelines: Pipelines,
    /// The most bytes in a buffer.
    limit: usize,
    /// For each of the sun's views and then the camera's, its uniform and its bindings.
    views: [(wgpu::Buffer, wgpu::BindGroup); CASCADES + 1],
    shadow_maps: [wgpu::TextureView; CASCADES],
    /// That of the scene that is ready, and whether it has a backdrop.
    frame: Option<(FrameUniform, bool)>,
    crowd: Crowd,
    scenery: Scenery,
    sprites: Sprites,
    glows: (Pages, u32),
}

impl std::fmt::Debug for Painter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Painter({:?})", self.targets)
    }
}

impl Painter {
    /// One for passes that have these targets. It is an error if the device cannot draw into them.
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        targets: Targets,
    ) -> Result<Self, RenderError> {
        let gpu = Gpu::borrowed(device, queue);
        let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let pipelines = Pipelines::new(device, &targets);
        let [maps, blank] = [RESOLUTION, 1].map(|side| {
            gpu.texture(
                [side, side, CASCADES as u32],
                SHADOW_FORMAT,
                1,
                wgpu::TextureUsages::TEXTURE_BINDING,
            )
        });
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        let views = std::array::from_fn(|view| {
            let uniform = gpu.empty_buffer(BufferUsages::UNIFORM, size_of::<FrameUniform>());
            // A pass cannot bind the map that it draws.
            let maps = if view == CAMERA { &maps } else { &blank }.create_view(&Default::default());
            let resources = [
                uniform.as_entire_binding(),
                wgpu::BindingResource::TextureView(&maps),
                wgpu::BindingResource::Sampler(&sampler),
            ];
            let group = gpu.bind(&pipelines.frame_layout, &resources);
            (uniform, group)
        });
        let shadow_maps = std::array::from_fn(|layer| {
            let (dimension, base_array_layer) =
                (Some(wgpu::TextureViewDimension::D2), layer as u32);
            maps.create_view(&wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        });
        if let Some(error) = pollster::block_on(scope.pop()) {
            return Err(RenderError::Invalid(format!("cannot draw into {targets:?}: {error}")));
        }
        let limits = device.limits();
        let limit = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size).min(1 << 30)
            as usize;
        let glows = (Pages::new(BufferUsages::VERTEX, size_of::<Glow>(), u32::MAX as usize), 0);
        Ok(Self {
            gpu,
            targets,
            pipelines,
            limit,
            views,
            shadow_maps,
            frame: None,
            crowd: Crowd::new(limit),
            scenery: Scenery::default(),
            sprites: Sprites::default(),
            glows,
        })
    }

    pub(crate) fn limit_buffers(&mut self, bytes: usize) {
        (self.limit, self.crowd, self.scenery) = (bytes, Crowd::new(bytes), Scenery::default());
    }

    /// Uploads a scene for a picture of this width and height in pixels, and records the passes for its shadows. A character's meshes are
    /// simplified and uploaded when it is first seen. It is an error if they, or a course, do not fit in the device's buffers.
    /// A crowd of any size is split to fit.
    ///
    /// Uploads take effect at the queue's next submission, so submit one scene before you prepare another.
    pub fn prepare(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        size: [u32; 2],
    ) -> Result<FrameCounts, RenderError> {
        let (gpu, pipelines, lens) =
            (&self.gpu, &self.pipelines, scene.camera.lens(size, self.targets.reversed_depth)?);
        scene.lighting.check()?;
        let cascades = Cascade::all(&lens, scene.lighting.sun(), shadow_distance(scene, &lens));
        let frame = FrameUniform::new(scene, &lens, &cascades, self.targets.needs_encoding());
        let (cascades, mut counts) = (
            &cascades[..if scene.lighting.shadows { CASCADES } else { 0 }],
            FrameCounts::default(),
        );
        // Half of a scene must not be drawn.
        self.frame = None;
        self.crowd.prepare(gpu, pipelines, scene, (&lens, cascades), &mut counts)?;
        self.scenery.prepare(gpu, pipelines, scene.level, self.limit)?;
        self.frame = Some((frame, scene.backdrop));
        self.sprites.prepare(
            (gpu, pipelines),
            scene.sprites,
            size,
            (self.limit, cascades.len() + 1),
            &mut counts,
        );
        let glows: Vec<Glow> =
            scene.effects.iter().flat_map(|effects| effects.glows(scene.time)).collect();
        self.glows.0.fit(gpu, glows.len());
        self.glows.1 = glows.len() as u32;
        counts.upload_bytes +=
            self.glows.0.write(gpu, 0, &glows) + (cascades.len() + 1) * size_of::<FrameUniform>();
        counts.draw_calls +=
            1 + usize::from(scene.backdrop) + (cascades.len() + 1) * self.scenery.calls();

        self.write_frame(CAMERA, &frame);
        for (view, cascade) in cascades.iter().enumerate() {
            let mut sun = frame;
            sun.to_clip = cascade.to_clip;
            self.write_frame(view, &sun);
            let depth_ops = Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(0.0),
                store: wgpu::StoreOp::Store,
            });
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("teem shadows"),
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: &self.shadow_maps[view],
                    depth_ops,
                    stencil_ops: None,
                }),
                ..Default::default()
            });
            pass.set_bind_group(0, &self.views[view].1, &[]);
            self.scenery.draw(&mut pass, pipelines, true);
            self.sprites.draw(&mut pass, &pipelines.cards[1], true);
            self.crowd.draw(&mut pass, pipelines, view);
        }
        Ok(counts)
    }

    fn write_frame(&self, view: usize, frame: &FrameUniform) {
        self.gpu.queue.write_buffer(&self.views[view].0, 0, bytemuck::bytes_of(frame));
    }

    /// Has the next draw show only the part of the picture that has this middle and this half-size, in clip space.
    pub(crate) fn crop(&self, middle: Vec2, half: Vec2) {
        self.frame
            .iter()
            .for_each(|frame| self.write_frame(CAMERA, &frame.0.cropped(middle, half)));
    }

    /// Draws the scene that was last prepared. It tests and writes depth, and leaves bind groups 0 to 2 as its own.
    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        let (Some((_, has_backdrop)), pipelines) = (self.frame, &self.pipelines) else { return };
        pass.set_bind_group(0, &self.views[CAMERA].1, &[]);
        match self.scenery.slopes.as_ref().filter(|slopes| slopes.has_sky_box) {
            _ if !has_backdrop => {}
            Some(slopes) => slopes.draw_sky(pass, pipelines),
            None => {
                pass.set_pipeline(if self.sprites.is_flat() {
                    &pipelines.blank
                } else {
                    &pipelines.backdrop
                });
                pass.draw(0..3, 0..1);
            }
        }
        self.scenery.draw(pass, pipelines, false);
        self.sprites.draw(pass, &pipelines.cards[0], true);
        self.crowd.draw_smudges(pass, pipelines);
        self.crowd.draw(pass, pipelines, CAMERA);
        pass.set_pipeline(&pipelines.glows);
        pass.set_vertex_buffer(0, self.glows.0.buffers[0].slice(..));
        pass.draw(0..4, 0..self.glows.1);
        self.sprites.draw(pass, &pipelines.flat, false);
    }
}
