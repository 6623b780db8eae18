//! A device, and the drawing of a frame and its panels into any texture.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::Session;
use crate::RenderError;
use crate::wgpu30::wgpu::TextureFormat;
use crate::wgpu30::{Attachments, Gpu, GpuTimer, Painter, wgpu};

/// That of a surface, and that of the view of it which the crowd is drawn through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Formats {
    pub surface: TextureFormat,
    pub crowd: TextureFormat,
}

impl Formats {
    /// The panels blend sRGB values, and so want a plain format. The crowd blends light, and so wants an sRGB view of that.
    /// On a device that has no such views, it encodes its own colours.
    pub fn choose(offered: &[TextureFormat], has_views: bool) -> Option<Self> {
        let plain = offered.iter().find(|format| format.add_srgb_suffix() != **format);
        let surface =
            *plain.or(offered.iter().find(|format| format.is_srgb())).or(offered.first())?;
        Some(Self { surface, crowd: if has_views { surface.add_srgb_suffix() } else { surface } })
    }

    /// What a texture of the surface's format must also allow.
    pub fn views(self) -> Vec<TextureFormat> {
        Vec::from_iter((self.crowd != self.surface).then_some(self.crowd))
    }
}

/// The panels of one frame.
pub(super) struct Drawing {
    pub shapes: Vec<egui::ClippedPrimitive>,
    pub textures: egui::TexturesDelta,
    pub pixels_per_point: f32,
}

/// egui's painter panics on a device that is lost or full. The check finds most of those, but one can go just after it.
fn guarded<T>(gpu: &Gpu, work: impl FnOnce() -> T) -> Result<T, RenderError> {
    gpu.check()?;
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| RenderError::Lost("the panels could not be drawn".into()))
}

pub(super) struct Canvas {
    pub gpu: Gpu,
    formats: Formats,
    painter: Painter,
    panel_painter: egui_wgpu::Renderer,
    timer: Option<GpuTimer>,
    /// And the size that they are for.
    attachments: Option<(Attachments, [u32; 2])>,
}

impl Canvas {
    pub fn new(gpu: Gpu, formats: Formats) -> Result<Self, RenderError> {
        let Gpu { device, queue, .. } = &gpu;
        let painter = Painter::new(device, queue, Attachments::targets(formats.crowd))?;
        let panel_painter = guarded(&gpu, || {
            egui_wgpu::Renderer::new(device, formats.surface, Default::default())
        })?;
        let timer = GpuTimer::new(device, queue);
        Ok(Self { gpu, formats, painter, panel_painter, timer, attachments: None })
    }

    /// Submits one frame. `panels` lays them out, once the session has this frame's figures.
    pub fn draw(
        &mut self,
        picture: &wgpu::Texture,
        session: &mut Session,
        panels: impl FnOnce(&mut Session) -> Drawing,
    ) -> Result<(), RenderError> {
        let Self { gpu, formats, painter, panel_painter, timer, attachments } = self;
        let Gpu { device, queue, .. } = &*gpu;
        let size = session.size;
        let view = |format| {
            picture.create_view(&wgpu::TextureViewDescriptor {
                format: Some(format),
                ..Default::default()
            })
        };
        if let Some(times) = timer.as_mut().and_then(GpuTimer::read) {
            session.record_gpu_times(&times);
        }
        session.pose();
        let mut encoder = device.create_command_encoder(&Default::default());
        let start = Instant::now();
        session.counts =
            painter.prepare_timed(&mut encoder, &session.scene(), size, timer.as_mut())?;
        session.record_time("prepare", start.elapsed());
        attachments.take_if(|old| old.1 != size);
        let (attachments, _) = attachments.get_or_insert_with(|| {
            (Attachments::new(gpu, &Attachments::targets(formats.crowd), size), size)
        });
        painter.draw(&mut attachments.begin_timed(
            &mut encoder,
            &view(formats.crowd),
            timer.as_mut(),
        ));

        let Drawing { shapes, mut textures, pixels_per_point } = panels(session);
        let changes = Vec::from_iter(textures.set.drain());
        let freed = Vec::from_iter(textures.free.drain());
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: size, pixels_per_point };
        let uploads = guarded(gpu, || {
            for (id, changes) in changes {
                for change in &changes {
                    panel_painter.update_texture(device, queue, id, change);
                }
            }
            panel_painter.update_buffers(device, queue, &mut encoder, &shapes, &screen)
        })?;
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &view(formats.surface),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
            })],
            timestamp_writes: timer.as_mut().and_then(|timer| timer.pass("panels")),
            ..Default::default()
        });
        panel_painter.render(&mut pass.forget_lifetime(), &shapes, &screen);
        if let Some(timer) = timer {
            timer.resolve(&mut encoder);
        }
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        for id in &freed {
            panel_painter.free_texture(id);
        }
        gpu.check()
    }
}
