//! The device and the surface of a window, and the panels' own drawing.

use std::sync::Arc;
use std::time::Instant;

use winit::window::Window;

use super::panels::Panels;
use super::{Session, ViewerError, no_display};
use crate::RenderError;
use crate::wgpu30::{self, Attachments, Gpu, Painter, Targets, wgpu};

/// All that is made anew when the device is lost.
pub(super) struct Screen {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    gpu: Gpu,
    targets: Targets,
    painter: Painter,
    /// For the size that the surface has, once it has one.
    attachments: Option<Attachments>,
    pub input: egui_winit::State,
    panel_painter: egui_wgpu::Renderer,
}

impl Screen {
    pub fn new(window: &Arc<Window>) -> Result<Self, ViewerError> {
        let instance = wgpu30::instance();
        // With no driver at all, it is the surface that fails.
        let surface =
            instance.create_surface(window.clone()).map_err(|_| RenderError::NoAdapter)?;
        let (gpu, adapter) = Gpu::open(&instance, Some(&surface))?;
        let mut configuration = surface
            .get_default_config(&adapter, 1, 1)
            .ok_or_else(|| no_display("the adapter cannot draw to it"))?;
        let formats = surface.get_capabilities(&adapter).formats;
        // The crowd is drawn through an sRGB view of the picture, and the panels, which blend sRGB values, through a plain one.
        let format = formats
            .iter()
            .map(wgpu::TextureFormat::remove_srgb_suffix)
            .find(|format| format.add_srgb_suffix() != *format && formats.contains(format));
        let format = format.unwrap_or(configuration.format);
        (configuration.format, configuration.view_formats) =
            (format, vec![format.add_srgb_suffix()]);
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let targets = Attachments::targets(format.add_srgb_suffix());
        let painter = Painter::new(&gpu.device, &gpu.queue, targets)?;
        let (context, longest) =
            (egui::Context::default(), gpu.device.limits().max_texture_dimension_2d as usize);
        context.set_theme(egui::Theme::Dark);
        let input = egui_winit::State::new(
            context,
            egui::ViewportId::ROOT,
            window,
            Some(window.scale_factor() as f32),
            None,
            Some(longest),
        );
        let panel_painter = egui_wgpu::Renderer::new(&gpu.device, format, Default::default());
        Ok(Self {
            surface,
            configuration,
            gpu,
            targets,
            painter,
            attachments: None,
            input,
            panel_painter,
        })
    }

    /// The size that it can draw of a window's.
    pub fn fit(&self, window: &Window) -> [u32; 2] {
        <[u32; 2]>::from(window.inner_size())
            .map(|side| side.min(self.gpu.device.limits().max_texture_dimension_2d))
    }

    /// The picture to draw into, unless there is none just now.
    fn acquire(&mut self, size: [u32; 2]) -> Result<Option<wgpu::SurfaceTexture>, RenderError> {
        use wgpu::CurrentSurfaceTexture::*;
        if self.attachments.is_none()
            || [self.configuration.width, self.configuration.height] != size
        {
            [self.configuration.width, self.configuration.height] = size;
            self.surface.configure(&self.gpu.device, &self.configuration);
            self.gpu.check()?;
            self.attachments = Some(Attachments::new(&self.gpu, &self.targets, size));
        }
        match self.surface.get_current_texture() {
            Success(picture) | Suboptimal(picture) => Ok(Some(picture)),
            Timeout | Occluded => Ok(None),
            Outdated => Ok(self.attachments.take().and(None)),
            Lost | Validation => Err(RenderError::Lost("the window's surface has gone".into())),
        }
    }

    /// Draws one frame, and tells whether it could.
    pub fn draw(
        &mut self,
        window: &Window,
        session: &mut Session,
        panels: &mut Panels,
        hides_panels: bool,
    ) -> Result<bool, RenderError> {
        let (Some(picture), Some(attachments)) = (self.acquire(session.size)?, &self.attachments)
        else {
            return Ok(false);
        };
        let view = |format| {
            picture.texture.create_view(&wgpu::TextureViewDescriptor {
                format: Some(format),
                ..Default::default()
            })
        };
        let (Gpu { device, queue, adapter, .. }, format) = (&self.gpu, self.configuration.format);
        session.pose();
        let (mut encoder, start) =
            (device.create_command_encoder(&Default::default()), Instant::now());
        session.counts = self.painter.prepare(&mut encoder, &session.scene(), session.size)?;
        session.record_time("prepare", start.elapsed());
        self.painter.draw(&mut attachments.begin(&mut encoder, &view(format.add_srgb_suffix())));

        let context = self.input.egui_ctx().clone();
        let mut output = context.run_ui(self.input.take_egui_input(window), |ui| {
            panels.show(ui.ctx(), session, adapter, hides_panels)
        });
        // Text is for the application too, so the panels may not turn the input method off.
        output.platform_output.ime = None;
        self.input.handle_platform_output(window, output.platform_output);
        let shapes = context.tessellate(output.shapes, output.pixels_per_point);
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: session.size,
            pixels_per_point: output.pixels_per_point,
        };
        for (id, changes) in output.textures_delta.set.drain() {
            changes
                .iter()
                .for_each(|change| self.panel_painter.update_texture(device, queue, id, change));
        }
        let uploads =
            self.panel_painter.update_buffers(device, queue, &mut encoder, &shapes, &screen);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &view(format),
                depth_slice: None,
                resolve_target: None,
                ops,
            })],
            ..Default::default()
        });
        self.panel_painter.render(&mut pass.forget_lifetime(), &shapes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        output.textures_delta.free.drain().for_each(|id| self.panel_painter.free_texture(&id));
        window.pre_present_notify();
        queue.present(picture);
        self.gpu.check().map(|()| true)
    }
}
