//! Drawing a frame on any device, into any pass.

use glam::Vec2;
use wgpu::BufferUsages;

use crate::buffers::Pages;
use crate::cards::Sprites;
use crate::crowd::Crowd;
use crate::effects::Glow;
use crate::frame::{CAMERA, FrameUniform, VIEWS, Views};
use crate::gpu::{Gpu, RenderError};
use crate::level::GpuLevel;
use crate::pipelines::{Input, Manner, Pipelines, Recipe};
use crate::shadows::Shadows;
use crate::surfaces::Phase;
use crate::{FrameCounts, GpuTimer, Scene, Targets};

const BACKDROP: Recipe =
    Recipe::new(Input::Frame, "backdrop_vertex", "backdrop_fragment", Manner::Behind);
/// What a flat game is drawn on.
const BLANK: Recipe =
    Recipe::new(Input::Frame, "backdrop_vertex", "blank_fragment", Manner::Behind);
const PLANE: Recipe =
    Recipe::new(Input::Frame, "plane_vertex", "plane_fragment", Manner::BlendedStrips);
const GLOWS: Recipe =
    Recipe::new(Input::Glows, "glow_vertex", "glow_fragment", Manner::BlendedStrips);

/// A scene that is ready to draw.
struct Frame {
    uniform: FrameUniform,
    backdrop: Option<wgpu::RenderPipeline>,
    plane: Option<wgpu::RenderPipeline>,
    glows: u32,
}

/// Draws scenes with your own wgpu device, into your own render pass. The device needs no features, and only the default limits.
pub struct Painter {
    gpu: Gpu,
    targets: Targets,
    pipelines: Pipelines,
    /// The most bytes in a buffer.
    limit: usize,
    /// For each view, its uniform and its bindings.
    views: [(wgpu::Buffer, wgpu::BindGroup); VIEWS],
    shadows: Shadows,
    shadow_group: wgpu::BindGroup,
    frame: Option<Frame>,
    crowd: Crowd,
    level: GpuLevel,
    sprites: Sprites,
    glows: Pages,
    glow_pipeline: wgpu::RenderPipeline,
}

impl std::fmt::Debug for Painter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Painter({:?})", self.targets)
    }
}

impl Painter {
    /// One for passes that have these targets. It is an error if the device cannot draw into them, or is lost.
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        targets: Targets,
    ) -> Result<Self, RenderError> {
        let scope = Gpu::catch_errors(device);
        let painter = Self::unchecked(Gpu::borrowed(device, queue), targets);
        match painter.gpu.end(scope) {
            Err(RenderError::Device(cause)) => {
                Err(RenderError::Invalid(format!("cannot draw into {targets:?}: {cause}")))
            }
            result => result.map(|()| painter),
        }
    }

    fn unchecked(gpu: Gpu, targets: Targets) -> Self {
        let pipelines = Pipelines::new(&gpu.device, targets);
        let shadows = Shadows::new(&gpu);
        let views = std::array::from_fn(|view| {
            let uniform = gpu.empty_buffer(BufferUsages::UNIFORM, size_of::<FrameUniform>());
            let resources = [shadows.resources(view == CAMERA), vec![uniform.as_entire_binding()]];
            let group = gpu.bind(&pipelines.frame_layout, &resources.concat());
            (uniform, group)
        });
        let limits = gpu.device.limits();
        let limit = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size).min(1 << 30)
            as usize;
        Self {
            targets,
            limit,
            views,
            shadow_group: gpu.bind(&pipelines.shadow_layout, &shadows.resources(true)),
            shadows,
            frame: None,
            crowd: Crowd::new(limit),
            level: GpuLevel::default(),
            sprites: Sprites::default(),
            glows: Pages::new(BufferUsages::VERTEX, size_of::<Glow>(), u32::MAX as usize),
            // It also finds out whether the targets will do.
            glow_pipeline: pipelines.get(GLOWS),
            pipelines,
            gpu,
        }
    }

    /// Forgets all that it has uploaded, and from now on puts at most so many bytes in a buffer.
    pub(crate) fn reset(&mut self, limit: usize) {
        self.limit = limit;
        self.crowd = Crowd::new(limit);
        self.level = GpuLevel::default();
        self.sprites = Sprites::default();
    }

    /// The layout of [`Self::shadow_group`], for your own pipelines.
    pub fn shadow_layout(&self) -> &wgpu::BindGroupLayout {
        &self.pipelines.shadow_layout
    }

    /// The bindings of [`shadows_wgsl`](crate::shadows_wgsl). They hold the shadows of the scene that was last prepared, and
    /// never need making again.
    pub fn shadow_group(&self) -> &wgpu::BindGroup {
        &self.shadow_group
    }

    /// Uploads a scene for a picture of this width and height in pixels, and records the passes for its shadows. A character's meshes are
    /// simplified and uploaded when it is first seen. It is an error if they, or a level's, do not fit in the device's buffers.
    /// A crowd of any size is split to fit.
    ///
    /// A device that is lost or full is an error too, and nothing is then recorded or drawn.
    ///
    /// Uploads take effect at the queue's next submission, so submit one scene before you prepare another.
    pub fn prepare(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        size: [u32; 2],
    ) -> Result<FrameCounts, RenderError> {
        self.prepare_timed(encoder, scene, size, None)
    }

    /// The same, with the passes that a timer knows as `shadows_near`, `shadows_middle` and `shadows_far`.
    pub fn prepare_timed(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        size: [u32; 2],
        mut timer: Option<&mut GpuTimer>,
    ) -> Result<FrameCounts, RenderError> {
        let views = Views::new(scene, size, &self.targets)?;
        // Half of a scene must not be drawn.
        self.frame = None;
        let mut counts = FrameCounts::default();
        let scope = Gpu::catch_errors(&self.gpu.device);
        let frame = self.upload(scene, size, &views, &mut counts);
        self.gpu.end(scope).inspect_err(|_| self.reset(self.limit))?;
        self.frame = Some(frame?);
        for view in 0..views.cascades().len() {
            let mut pass = self.shadows.begin(encoder, view, timer.as_deref_mut());
            pass.set_bind_group(0, &self.views[view].1, &[]);
            self.level.draw_ground(&mut pass, view, Phase::Shadow);
            self.level.draw_walls(&mut pass, view, Phase::Shadow);
            self.sprites.draw(&mut pass, Phase::Shadow);
            self.crowd.draw(&mut pass, view, Phase::Shadow);
        }
        Ok(counts)
    }

    fn upload(
        &mut self,
        scene: &Scene,
        size: [u32; 2],
        views: &Views,
        counts: &mut FrameCounts,
    ) -> Result<Frame, RenderError> {
        let Self { gpu, pipelines, .. } = self;
        let view_count = views.all().count();
        self.level.upload(gpu, pipelines, scene, self.limit)?;
        self.level.cull(scene, views, counts);
        self.crowd.prepare(
            gpu,
            pipelines,
            scene,
            views,
            self.level.glazing(scene, views),
            counts,
        )?;
        self.sprites.upload(gpu, pipelines, scene, size, self.limit, counts);
        counts.draw_calls += self.sprites.calls(view_count);
        let glows = Vec::from_iter(
            scene.effects.iter().flat_map(|effects| effects.glows(scene.time, scene.camera.cut())),
        );
        self.glows.fit(gpu, glows.len());
        counts.upload_bytes += self.glows.write(gpu, 0, &glows)
            + self.shadows.write(gpu, views, scene.lighting.sun())
            + view_count * size_of::<FrameUniform>();
        counts.texture_bytes = gpu.textures().tidy();

        let backdrop = if self.sprites.is_flat() { BLANK } else { BACKDROP };
        let has_plane = scene.shadow_plane.is_some() && scene.lighting.shadows && !scene.backdrop;
        let frame = Frame {
            uniform: FrameUniform::new(scene, &views.lens, &self.targets),
            backdrop: scene.backdrop.then(|| pipelines.get(backdrop)),
            plane: has_plane.then(|| pipelines.get(PLANE)),
            glows: glows.len() as u32,
        };
        counts.draw_calls += 1 + usize::from(scene.backdrop || has_plane);
        self.write_frame(CAMERA, &frame.uniform);
        for (view, cascade) in views.cascades().iter().enumerate() {
            let mut sun = frame.uniform;
            sun.to_clip = cascade.to_clip;
            self.write_frame(view, &sun);
        }
        Ok(frame)
    }

    fn write_frame(&self, view: usize, frame: &FrameUniform) {
        self.gpu.queue.write_buffer(&self.views[view].0, 0, bytemuck::bytes_of(frame));
    }

    /// Has the next draw show only the part of the picture that has this middle and this half-size, in clip space.
    pub(crate) fn crop(&self, middle: Vec2, half: Vec2) {
        if let Some(frame) = &self.frame {
            self.write_frame(CAMERA, &frame.uniform.cropped(middle, half));
        }
    }

    /// Draws the scene that was last prepared. It tests and writes depth, and leaves bind groups 0 to 2 as its own.
    ///
    /// Draw your own ground first, so that it gets the shade under feet.
    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        let Some(frame) = &self.frame else { return };
        pass.set_bind_group(0, &self.views[CAMERA].1, &[]);
        if let Some(pipeline) = &frame.backdrop
            && !self.level.course.as_ref().is_some_and(|course| course.draw_sky(pass))
        {
            pass.set_pipeline(pipeline);
            pass.draw(0..3, 0..1);
        }
        if let Some(pipeline) = &frame.plane {
            pass.set_pipeline(pipeline);
            pass.draw(0..4, 0..1);
        }
        self.level.draw_ground(pass, CAMERA, Phase::Opaque);
        self.crowd.draw_shades(pass);
        self.level.draw_walls(pass, CAMERA, Phase::Opaque);
        self.sprites.draw(pass, Phase::Opaque);
        self.crowd.draw(pass, CAMERA, Phase::Opaque);
        self.crowd.draw_translucent(pass, false);
        self.level.draw_glass(pass);
        self.crowd.draw_translucent(pass, true);
        pass.set_pipeline(&self.glow_pipeline);
        pass.set_vertex_buffer(0, self.glows.buffers[0].slice(..));
        pass.draw(0..4, 0..frame.glows);
        self.sprites.draw(pass, Phase::Translucent);
    }
}
