//! The surface of a window.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use winit::window::Window;

use super::canvas::{Canvas, Drawing, Formats};
use super::panels::Panels;
use super::{Session, ViewerError, no_display};
use crate::RenderError;
use crate::wgpu30::{self, Gpu, wgpu};

/// How well the surface's configuration suits its window.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Good,
    Outdated,
    Suboptimal,
    /// It was configured anew for being suboptimal. Some are that whatever is done, and are then left so.
    Mended,
}

/// All that is made anew when the device is lost.
pub(super) struct Screen {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    fit: Fit,
    canvas: Canvas,
    pub input: egui_winit::State,
}

/// Lets go of a picture that will not be shown. On a lost device wgpu does that only while a thread unwinds, and panics
/// later if it has not been done.
fn release(picture: wgpu::SurfaceTexture) {
    _ = catch_unwind(AssertUnwindSafe(|| {
        let _held = picture;
        resume_unwind(Box::new(()))
    }));
}

impl Screen {
    pub fn new(window: &Arc<Window>) -> Result<Self, ViewerError> {
        let instance = wgpu30::instance();
        // With no driver at all, it is the surface that fails.
        let surface =
            instance.create_surface(window.clone()).map_err(|_| RenderError::NoAdapter)?;
        let (gpu, adapter) = Gpu::open(&instance, Some(&surface))?;
        let abilities = adapter.get_downlevel_capabilities().flags;
        let has_views = abilities.contains(wgpu::DownlevelFlags::SURFACE_VIEW_FORMATS);
        let formats = Formats::choose(&surface.get_capabilities(&adapter).formats, has_views);
        let (formats, mut configuration) = formats
            .zip(surface.get_default_config(&adapter, 1, 1))
            .ok_or_else(|| no_display("the adapter cannot draw to it"))?;
        configuration.format = formats.surface;
        configuration.view_formats = formats.views();
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        let input = egui_winit::State::new(
            context,
            egui::ViewportId::ROOT,
            window,
            Some(window.scale_factor() as f32),
            None,
            Some(gpu.device.limits().max_texture_dimension_2d as usize),
        );
        let canvas = Canvas::new(gpu, formats)?;
        Ok(Self { surface, configuration, fit: Fit::Outdated, canvas, input })
    }

    /// The size that it can draw of a window's.
    pub fn fit(&self, window: &Window) -> [u32; 2] {
        let longest = self.canvas.gpu.device.limits().max_texture_dimension_2d;
        <[u32; 2]>::from(window.inner_size()).map(|side| side.min(longest))
    }

    /// The picture to draw into, unless there is none just now.
    fn acquire(&mut self, size: [u32; 2]) -> Result<Option<wgpu::SurfaceTexture>, RenderError> {
        use wgpu::CurrentSurfaceTexture::*;
        let gpu = &self.canvas.gpu;
        if matches!(self.fit, Fit::Outdated | Fit::Suboptimal)
            || [self.configuration.width, self.configuration.height] != size
        {
            [self.configuration.width, self.configuration.height] = size;
            self.surface.configure(&gpu.device, &self.configuration);
            self.fit = if self.fit == Fit::Suboptimal { Fit::Mended } else { Fit::Good };
        }
        // Asking a surface that could not be configured is a panic.
        gpu.check()?;
        let (fit, picture) = match self.surface.get_current_texture() {
            Success(picture) => (Fit::Good, Some(picture)),
            Suboptimal(picture) if self.fit == Fit::Mended => (Fit::Mended, Some(picture)),
            Suboptimal(picture) => (Fit::Suboptimal, Some(picture)),
            Timeout | Occluded => (self.fit, None),
            Outdated => (Fit::Outdated, None),
            Lost | Validation => {
                return Err(RenderError::Lost("the window's surface has gone".into()));
            }
        };
        self.fit = fit;
        Ok(picture)
    }

    /// Draws one frame, and tells whether it could.
    pub fn draw(
        &mut self,
        window: &Window,
        session: &mut Session,
        panels: &mut Panels,
        hides_panels: bool,
    ) -> Result<bool, RenderError> {
        let Some(picture) = self.acquire(session.size)? else { return Ok(false) };
        let Self { canvas, input, .. } = self;
        let adapter = canvas.gpu.adapter.clone();
        let drawn = canvas.draw(&picture.texture, session, |session| {
            let context = input.egui_ctx().clone();
            let mut output = context.run_ui(input.take_egui_input(window), |ui| {
                panels.show(ui.ctx(), session, &adapter, hides_panels)
            });
            // Text is for the application too, so the panels may not turn the input method off.
            output.platform_output.ime = None;
            input.handle_platform_output(window, output.platform_output);
            Drawing {
                shapes: context.tessellate(output.shapes, output.pixels_per_point),
                textures: output.textures_delta,
                pixels_per_point: output.pixels_per_point,
            }
        });
        if let Err(error) = drawn {
            release(picture);
            return Err(error);
        }
        window.pre_present_notify();
        canvas.gpu.queue.present(picture);
        canvas.gpu.check().map(|()| true)
    }
}
