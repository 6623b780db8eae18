//! The textures that a frame is drawn into, and reading one back.

use crate::Targets;
use crate::gpu::{Gpu, RenderError, device_error};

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
    gpu.queue.submit([encoder.finish()]);
    gpu.check()?;
    // A failure to map shows when the range is asked for.
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    gpu.device.poll(wgpu::PollType::wait_indefinitely()).map_err(device_error)?;
    let bytes = buffer.get_mapped_range(..).map_err(device_error)?;
    for (drawn, row) in bytes.chunks(stride as usize).zip(rows) {
        let count = row.len().min(size.width as usize);
        row[..count].copy_from_slice(&drawn.as_chunks::<4>().0[..count]);
    }
    Ok(())
}
