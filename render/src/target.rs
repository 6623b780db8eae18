//! The offscreen textures that a frame is drawn into and read back from.

use crate::gpu::{Gpu, RenderError, device_error};

pub(crate) const COLOUR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub(crate) const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
pub(crate) const SAMPLES: u32 = 4;
/// Pixels in a picture. Its multisampled textures then take about 1.2 GB.
const MOST_PIXELS: u64 = 7680 * 4320;

pub(crate) struct Target {
    colour: wgpu::TextureView,
    depth: wgpu::TextureView,
    resolved: wgpu::Texture,
    resolved_view: wgpu::TextureView,
}

impl Target {
    pub fn new(gpu: &Gpu, width: u32, height: u32) -> Result<Self, RenderError> {
        let longest = gpu.device.limits().max_texture_dimension_2d;
        if width.min(height) == 0
            || width.max(height) > longest
            || u64::from(width) * u64::from(height) > MOST_PIXELS
        {
            return Err(RenderError::Invalid(format!(
                "a picture cannot be {width} × {height}: its sides must be 1 to {longest}, and it can have {MOST_PIXELS} pixels"
            )));
        }
        let texture = |format, sample_count, usage| {
            gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
            })
        };
        let sampled = |format| {
            texture(format, SAMPLES, wgpu::TextureUsages::empty()).create_view(&Default::default())
        };
        let resolved = texture(COLOUR, 1, wgpu::TextureUsages::COPY_SRC);
        let resolved_view = resolved.create_view(&Default::default());
        Ok(Self { colour: sampled(COLOUR), depth: sampled(DEPTH), resolved, resolved_view })
    }

    pub fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let store = wgpu::StoreOp::Discard;
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.colour,
                depth_slice: None,
                resolve_target: Some(&self.resolved_view),
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }

    /// Submits the frame, waits for it, and returns its pixels.
    pub fn read(
        &self,
        gpu: &Gpu,
        mut encoder: wgpu::CommandEncoder,
    ) -> Result<Vec<[u8; 4]>, RenderError> {
        let size = self.resolved.size();
        let row = (size.width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(row) * u64::from(size.height),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(row),
            rows_per_image: None,
        };
        encoder.copy_texture_to_buffer(
            self.resolved.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            size,
        );
        gpu.queue.submit([encoder.finish()]);
        gpu.check()?;
        // A failure to map shows when the range is asked for.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).map_err(device_error)?;
        let bytes = buffer.get_mapped_range(..).map_err(device_error)?;
        let rows =
            bytes.chunks(row as usize).map(|row| &row.as_chunks::<4>().0[..size.width as usize]);
        Ok(rows.flatten().copied().collect())
    }
}
