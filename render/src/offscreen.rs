//! Pictures, from a device of our own.

use std::time::{Duration, Instant};

use glam::Vec2;

use crate::gpu::{Gpu, RenderError, instance};
use crate::target::Attachments;
use crate::{GpuTimer, Painter, Picture, Scene, Targets};

/// The longest side of a part of a picture that is drawn in one go, which bounds the memory taken.
const TILE: u32 = 2048;
/// The longest side of a picture, and the most pixels in it.
const LONGEST_SIDE: u32 = 65_535;
const MOST_PIXELS: u64 = 1 << 28;

/// Draws scenes offscreen, on a device of its own.
pub struct Renderer {
    gpu: Gpu,
    painter: Painter,
    timer: Option<GpuTimer>,
    /// For the last size of tile, and the texture that they resolve to.
    tile: Option<(Attachments, wgpu::Texture)>,
}

/// Pretends that the adapter's buffers hold no more than `bytes`, to test how crowds are split.
pub fn limit_buffers(renderer: &mut Renderer, bytes: usize) {
    renderer.painter.reset(bytes);
}

/// To test what comes of losing it.
pub fn destroy_device(renderer: &Renderer) {
    renderer.gpu.device.destroy();
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Renderer({})", self.adapter())
    }
}

fn targets() -> Targets {
    Attachments::targets(wgpu::TextureFormat::Rgba8UnormSrgb)
}

impl Renderer {
    /// Opens the fastest graphics adapter. A software one will do.
    pub fn new() -> Result<Self, RenderError> {
        let (gpu, _) = Gpu::open(&instance(), None)?;
        let painter = Painter::new(&gpu.device, &gpu.queue, targets())?;
        let timer = GpuTimer::new(&gpu.device, &gpu.queue);
        gpu.check()?;
        Ok(Self { gpu, painter, timer, tile: None })
    }

    /// The adapter's name.
    pub fn adapter(&self) -> &str {
        &self.gpu.adapter
    }

    /// Refuses a width and height that no picture can have. Each is 1 to 65,535 pixels, with at most 2²⁸ pixels in all.
    #[doc(hidden)]
    pub fn check_size([width, height]: [u32; 2]) -> Result<(), RenderError> {
        let pixels = u64::from(width) * u64::from(height);
        if pixels == 0 || pixels > MOST_PIXELS || width.max(height) > LONGEST_SIDE {
            return Err(RenderError::Invalid(format!(
                "a picture cannot be {width} × {height}: its sides must be 1 to {LONGEST_SIDE}, and it can have {MOST_PIXELS} pixels"
            )));
        }
        Ok(())
    }

    /// Draws a picture of this width and height in pixels, which can be [larger](Self::check_size) than the adapter's textures.
    /// It is an error if one character's mesh, or a level's, does not fit in the adapter's buffers. If the device is lost, it
    /// opens another and tries once more.
    pub fn render(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Picture, RenderError> {
        Self::check_size(size)?;
        match self.draw(scene, size) {
            Err(RenderError::Lost(_)) => {
                *self = Self::new()?;
                self.draw(scene, size)
            }
            result => result,
        }
    }

    fn draw(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Picture, RenderError> {
        let Self { gpu, painter, timer, .. } = self;
        let [width, height] = size;
        let start = Instant::now();
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let counts = painter.prepare_timed(&mut encoder, scene, size, timer.as_mut())?;
        let preparing = start.elapsed();
        gpu.queue.submit([encoder.finish()]);

        let tile = size.map(|side| side.div_ceil(side.div_ceil(TILE)));
        self.tile.take_if(|old| [old.1.width(), old.1.height()] != tile);
        let (attachments, resolved) = self.tile.get_or_insert_with(|| {
            let usage = wgpu::TextureUsages::COPY_SRC;
            let resolved = gpu.texture([tile[0], tile[1], 1], targets().colour, 1, usage);
            (Attachments::new(gpu, &targets(), tile), resolved)
        });
        let mut pixels = vec![[0; 4]; width as usize * height as usize];
        let mut gpu_times = Vec::new();
        let corners = (0..height)
            .step_by(tile[1] as usize)
            .flat_map(|top| (0..width).step_by(tile[0] as usize).map(move |left| [left, top]));
        for [left, top] in corners {
            let whole = Vec2::new(width as f32, height as f32);
            let half = Vec2::new(tile[0] as f32, tile[1] as f32) / whole;
            let middle = 2.0 * Vec2::new(left as f32, top as f32) / whole + half - 1.0;
            painter.crop(middle * Vec2::new(1.0, -1.0), half);
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            let view = resolved.create_view(&Default::default());
            painter.draw(&mut attachments.begin_timed(&mut encoder, &view, timer.as_mut()));
            if let Some(timer) = timer {
                timer.resolve(&mut encoder);
            }
            let rows = pixels.chunks_mut(width as usize).skip(top as usize);
            crate::target::read(gpu, encoder, resolved, rows.map(|row| &mut row[left as usize..]))?;
            add_times(&mut gpu_times, timer.as_mut().and_then(GpuTimer::read).unwrap_or_default());
        }
        Ok(Picture { width, height, pixels, counts, gpu_times, preparing })
    }
}

/// The tiles of a picture count as one pass.
fn add_times(all: &mut Vec<(&'static str, Duration)>, times: Vec<(&'static str, Duration)>) {
    for (name, taken) in times {
        match all.iter_mut().find(|pass| pass.0 == name) {
            Some(pass) => pass.1 += taken,
            None => all.push((name, taken)),
        }
    }
}
