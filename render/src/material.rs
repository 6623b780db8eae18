//! Textures and materials.

use glam::Vec4;
use teem_world::{Image, Material, Wrap};
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

use crate::gpu::Gpu;
use crate::pipelines::Pipelines;

/// An sRGB byte as a linear share.
pub(crate) fn linear(byte: u8) -> f32 {
    decoded(f32::from(byte) / 255.0)
}

/// The same for an sRGB share.
pub(crate) fn decoded(share: f32) -> f32 {
    match share {
        dark @ ..0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    }
}

/// An image at half the size. Light is averaged, not its sRGB code, and what is cut out does not darken the rest.
fn halved(image: &image::RgbaImage) -> image::RgbaImage {
    let (width, height, light) = (
        image.width(),
        image.height(),
        std::array::from_fn::<_, 256, _>(|byte| linear(byte as u8)),
    );
    image::RgbaImage::from_fn((width / 2).max(1), (height / 2).max(1), |x, y| {
        let mut sum = Vec4::ZERO;
        for corner in 0..4 {
            let [red, green, blue, alpha] = image
                [((2 * x + corner % 2).min(width - 1), (2 * y + corner / 2).min(height - 1))]
                .0
                .map(usize::from);
            sum += Vec4::new(light[red], light[green], light[blue], 1.0) * (alpha as f32 + 0.01);
        }
        let code = |share: f32| {
            light[..255].partition_point(|&known| known < share / sum.w * 0.9999) as u8
        };
        [code(sum.x), code(sum.y), code(sum.z), (sum.w / 4.0).round() as u8].into()
    })
}

/// The same pixels, or one white one if there are none.
pub(crate) fn buffer_of(image: &Image) -> image::RgbaImage {
    image::RgbaImage::from_raw(image.width, image.height, image.pixels.clone())
        .filter(|image| !image.is_empty())
        .unwrap_or_else(|| image::RgbaImage::from_pixel(1, 1, [255; 4].into()))
}

/// Layers of one size, with their mip-maps.
pub(crate) fn upload_layers(
    gpu: &Gpu,
    layers: Vec<image::RgbaImage>,
    dimension: wgpu::TextureViewDimension,
) -> wgpu::TextureView {
    let mut size =
        wgpu::Extent3d { depth_or_array_layers: layers.len() as u32, ..Default::default() };
    let mut bytes = Vec::new();
    for mut level in layers {
        while level.width().max(level.height()) > gpu.device.limits().max_texture_dimension_2d {
            level = halved(&level);
        }
        (size.width, size.height) = level.dimensions();
        bytes.extend_from_slice(&level);
        while level.dimensions() != (1, 1) {
            level = halved(&level);
            bytes.extend_from_slice(&level);
        }
    }
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: size.max_mips(wgpu::TextureDimension::D2),
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture =
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &bytes);
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(dimension),
        ..Default::default()
    })
}

/// One that reads between texels and between mip-maps, unless close-ups are to show the `nearest`.
pub(crate) fn sampler(gpu: &Gpu, wrap: [Wrap; 2], nearest: bool) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear },
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    })
}

pub(crate) fn bind_material(
    gpu: &Gpu,
    pipelines: &Pipelines,
    material: &Material,
) -> wgpu::BindGroup {
    let (white, texture) = (Image::plain([255; 3]), material.texture.as_ref());
    let image = buffer_of(texture.map_or(&white, |texture| &texture.image));
    let view = upload_layers(gpu, vec![image], wgpu::TextureViewDimension::D2);
    let (wrap, nearest) =
        texture.map_or(([Wrap::Clamp; 2], false), |texture| (texture.wrap, texture.nearest));
    let sampler = sampler(gpu, wrap, nearest);
    let settings = [
        material.colour,
        [material.cutoff, material.double_sided.into(), 0.0, 0.0],
        material.gloss,
    ];
    let uniform = gpu.buffer(BufferUsages::UNIFORM, bytemuck::bytes_of(&settings));
    let resources = [
        uniform.as_entire_binding(),
        wgpu::BindingResource::TextureView(&view),
        wgpu::BindingResource::Sampler(&sampler),
    ];
    gpu.bind(&pipelines.material_layout, &resources)
}
