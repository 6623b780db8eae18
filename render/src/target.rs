//! The textures that a frame is drawn into, and reading one back.

use wgpu::TextureFormat;

use crate::GpuTimer;
use crate::gpu::{Gpu, RenderError, device_error};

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
    /// `Rgba8Unorm` and `Bgra8Unorm` are given sRGB values. Any other format is given linear ones, and one of floats is
    /// left for you to map its tones.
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

    /// Whether it holds light that is brighter than white.
    pub(crate) fn has_high_range(&self) -> bool {
        use TextureFormat::{Rg11b10Ufloat, Rgba16Float, Rgba32Float};
        matches!(self.colour, Rg11b10Ufloat | Rgba16Float | Rgba32Float)
    }
}

/// Multisampled colour, and depth that is reversed.
pub struct Attachments {
    colour: wgpu::TextureView,
    depth: wgpu::TextureView,
}

impl Attachments {
    /// What they are, for a picture of this format.
    pub fn targets(colour: wgpu::TextureFormat) -> Targets {
        Targets::new(colour, wgpu::TextureFormat::Depth32Float, 4).reversed_depth()
    }

    /// For a picture of this width and height.
    pub fn new(gpu: &Gpu, targets: &Targets, [width, height]: [u32; 2]) -> Self {
        let [colour, depth] = [targets.colour, targets.depth].map(|format| {
            gpu.texture([width, height, 1], format, targets.samples, wgpu::TextureUsages::empty())
                .create_view(&Default::default())
        });
        Self { colour, depth }
    }

    /// Starts a pass that ends up in `resolved`.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        resolved: &wgpu::TextureView,
    ) -> wgpu::RenderPass<'a> {
        self.begin_timed(encoder, resolved, None)
    }

    /// The same, which a timer knows as `picture`.
    pub fn begin_timed<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        resolved: &wgpu::TextureView,
        timer: Option<&mut GpuTimer>,
    ) -> wgpu::RenderPass<'a> {
        let store = wgpu::StoreOp::Discard;
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.colour,
                depth_slice: None,
                resolve_target: Some(resolved),
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                stencil_ops: None,
            }),
            timestamp_writes: timer.and_then(|timer| timer.pass("picture")),
            ..Default::default()
        })
    }
}

/// Submits a frame, waits for it, and copies as much of a texture as fits into `rows`.
pub(crate) fn read<'a>(
    gpu: &Gpu,
    mut encoder: wgpu::CommandEncoder,
    texture: &wgpu::Texture,
    rows: impl Iterator<Item = &'a mut [[u8; 4]]>,
) -> Result<(), RenderError> {
    let size = texture.size();
    let stride = (size.width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = gpu.empty_buffer(wgpu::BufferUsages::MAP_READ, (stride * size.height) as usize);
    let layout = wgpu::TexelCopyBufferLayout {
        offset: 0,
        bytes_per_row: Some(stride),
        rows_per_image: None,
    };
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        size,
    );
    // A failure to map shows when the range is asked for.
    encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
    gpu.queue.submit([encoder.finish()]);
    gpu.wait()?;
    let bytes = buffer.get_mapped_range(..).map_err(device_error)?;
    for (drawn, row) in bytes.chunks(stride as usize).zip(rows) {
        let count = row.len().min(size.width as usize);
        row[..count].copy_from_slice(&drawn.as_chunks::<4>().0[..count]);
    }
    Ok(())
}
