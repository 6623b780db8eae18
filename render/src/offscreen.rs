//! Pictures, from a device of our own.

use glam::Vec2;

use crate::gpu::{Gpu, RenderError, instance};
use crate::target::Attachments;
use crate::{Painter, Picture, Scene, Targets};

/// The longest side of a part of a picture that is drawn in one go, which bounds the memory taken.
const TILE: u32 = 2048;
/// The longest side of a picture, and the most pixels in it.
const LARGEST: (u32, u64) = (65_535, 1 << 28);

/// Draws scenes offscreen, on a device of its own.
pub struct Renderer {
    gpu: Gpu,
    painter: Painter,
    /// For the last size of tile, and the texture that they resolve to.
    tile: Option<(Attachments, wgpu::Texture)>,
}

/// Pretends that the adapter's buffers hold no more than `bytes`, to test how crowds are split.
pub fn limit_buffers(renderer: &mut Renderer, bytes: usize) {
    renderer.painter.limit_buffers(bytes);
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
        gpu.check()?;
        Ok(Self { gpu, painter, tile: None })
    }

    /// The adapter's name.
    pub fn adapter(&self) -> &str {
        &self.gpu.adapter
    }

    /// Refuses a width and height that no picture can have. Each is 1 to 65,535 pixels, with at most 2²⁸ pixels in all.
    #[doc(hidden)]
    pub fn check_size([width, height]: [u32; 2]) -> Result<(), RenderError> {
        match width.min(height) > 0
            && width.max(height) <= LARGEST.0
            && u64::from(width) * u64::from(height) <= LARGEST.1
        {
            true => Ok(()),
            false => Err(RenderError::Invalid(format!(
                "a picture cannot be {width} × {height}: its sides must be 1 to {}, and it can have {} pixels",
                LARGEST.0, LARGEST.1
            ))),
        }
    }

    /// Draws a picture of this width and height in pixels, which can be [larger](Self::check_size) than the adapter's textures.
    /// It is an error if one character's mesh, or a course, does not fit in the adapter's buffers.
    pub fn render(
        &mut self,
        scene: &Scene,
        size @ [width, height]: [u32; 2],
    ) -> Result<Picture, RenderError> {
        Self::check_size(size)?;
        let (gpu, start) = (&self.gpu, std::time::Instant::now());
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let counts = self.painter.prepare(&mut encoder, scene, size)?;
        let preparing = start.elapsed();
        gpu.queue.submit([encoder.finish()]);

        let tile = size.map(|side| side.div_ceil(side.div_ceil(TILE)));
        self.tile.take_if(|old| [old.1.width(), old.1.height()] != tile);
        let (attachments, resolved) = self.tile.get_or_insert_with(|| {
            (
                Attachments::new(gpu, &targets(), tile),
                gpu.texture(
                    [tile[0], tile[1], 1],
                    targets().colour,
                    1,
                    wgpu::TextureUsages::COPY_SRC,
                ),
            )
        });
        let mut pixels = vec![[0; 4]; width as usize * height as usize];
        let corners = (0..height)
            .step_by(tile[1] as usize)
            .flat_map(|top| (0..width).step_by(tile[0] as usize).map(move |left| [left, top]));
        for [left, top] in corners {
            let whole = Vec2::new(width as f32, height as f32);
            let half = Vec2::new(tile[0] as f32, tile[1] as f32) / whole;
            self.painter.crop(
                (2.0 * Vec2::new(left as f32, top as f32) / whole + half - 1.0)
                    * Vec2::new(1.0, -1.0),
                half,
            );
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            self.painter.draw(
                &mut attachments.begin(&mut encoder, &resolved.create_view(&Default::default())),
            );
            let rows = pixels.chunks_mut(width as usize).skip(top as usize);
            crate::target::read(gpu, encoder, resolved, rows.map(|row| &mut row[left as usize..]))?;
        }
        Ok(Picture { width, height, pixels, counts, preparing })
    }
}
