//! Images on the GPU, each once however many materials have it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use glam::Vec4;
use teem_world::{Image, Wrap};

use crate::gpu::Gpu;

/// How many samples a slanted surface may take. A software adapter takes one, as it pays for each.
const ANISOTROPY: u16 = 8;
const WHITE: [u8; 4] = [255; 4];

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

/// What the pixels of an image mean, which decides how they are averaged.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Content {
    /// sRGB, whatever its alpha.
    Colour,
    /// sRGB, where what is clear has no colour.
    SeeThrough,
    Numbers,
}

/// Rows of pixels.
#[derive(Clone)]
pub(crate) struct Pixels<'a> {
    size: [u32; 2],
    bytes: Cow<'a, [u8]>,
}

impl<'a> Pixels<'a> {
    /// One white pixel, if it has none or too few.
    pub fn of(image: &'a Image) -> Self {
        let count = u64::from(image.width) * u64::from(image.height);
        if count > 0 && image.pixels.len() as u64 / 4 >= count {
            Self {
                size: [image.width, image.height],
                bytes: image.pixels[..4 * count as usize].into(),
            }
        } else {
            Self { size: [1; 2], bytes: WHITE[..].into() }
        }
    }

    pub fn into_image(self) -> image::RgbaImage {
        image::RgbaImage::from_raw(self.size[0], self.size[1], self.bytes.into())
            .unwrap_or_default()
    }

    /// At half the size. Light is averaged, not its sRGB code.
    fn halved(&self, content: Content) -> Self {
        let shares: [f32; 256] = std::array::from_fn(|byte| match content {
            Content::Numbers => byte as f32,
            _ => linear(byte as u8),
        });
        let limits: [f32; 255] =
            std::array::from_fn(|byte| shares[byte].midpoint(shares[byte + 1]));
        let code = |share: f32| limits.partition_point(|&limit| limit < share) as u8;
        let [width, height] = self.size.map(|side| side as usize);
        let size = self.size.map(|side| (side / 2).max(1));
        let pixels = self.bytes.as_chunks::<4>().0;
        let mut bytes = Vec::with_capacity(4 * size[0] as usize * size[1] as usize);
        for y in 0..size[1] as usize {
            for x in 0..size[0] as usize {
                let mut sum = Vec4::ZERO;
                let mut alphas = 0;
                for corner in 0..4 {
                    let row = (2 * y + corner / 2).min(height - 1);
                    let column = (2 * x + corner % 2).min(width - 1);
                    let [red, green, blue, alpha] = pixels[row * width + column].map(usize::from);
                    let weight =
                        if content == Content::SeeThrough { alpha as f32 + 0.01 } else { 1.0 };
                    sum += Vec4::new(shares[red], shares[green], shares[blue], 1.0) * weight;
                    alphas += alpha;
                }
                let mean = sum / sum.w;
                bytes.extend([code(mean.x), code(mean.y), code(mean.z), ((alphas + 2) / 4) as u8]);
            }
        }
        Self { size, bytes: bytes.into() }
    }
}

impl From<image::RgbaImage> for Pixels<'_> {
    fn from(image: image::RgbaImage) -> Self {
        Self { size: image.dimensions().into(), bytes: image.into_raw().into() }
    }
}

/// Layers of one size, with their mip-maps.
pub(crate) fn upload_layers(
    gpu: &Gpu,
    mut layers: Vec<Pixels>,
    content: Content,
    dimension: wgpu::TextureViewDimension,
) -> wgpu::TextureView {
    let longest = gpu.device.limits().max_texture_dimension_2d;
    for layer in &mut layers {
        while layer.size[0].max(layer.size[1]) > longest {
            *layer = layer.halved(content);
        }
    }
    let extent = |[width, height]: [u32; 2], depth_or_array_layers| wgpu::Extent3d {
        width,
        height,
        depth_or_array_layers,
    };
    let size = extent(layers[0].size, layers.len() as u32);
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: size.max_mips(wgpu::TextureDimension::D2),
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: match content {
            Content::Numbers => wgpu::TextureFormat::Rgba8Unorm,
            _ => wgpu::TextureFormat::Rgba8UnormSrgb,
        },
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
    });
    for (mut level, z) in layers.into_iter().zip(0..) {
        for mip_level in 0..texture.mip_level_count() {
            if mip_level > 0 {
                level = level.halved(content);
            }
            let origin = wgpu::Origin3d { z, ..Default::default() };
            let place = wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() };
            let layout = wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(4 * level.size[0]),
                ..Default::default()
            };
            gpu.queue.write_texture(place, &level.bytes, layout, extent(level.size, 1));
        }
    }
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(dimension),
        ..Default::default()
    })
}

/// What is known of an image's pixels.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    /// Two files may each have read the same picture.
    hash: u128,
    /// The least and the most.
    pub alphas: [u8; 2],
}

/// Holds no image alive, on either side.
#[derive(Default)]
pub(crate) struct Textures {
    /// By the image's address, which no other can take while it is held here.
    summaries: HashMap<usize, (Weak<Image>, Summary)>,
    views: HashMap<(u128, Content), Weak<wgpu::TextureView>>,
    samplers: HashMap<([Wrap; 2], bool), wgpu::Sampler>,
}

impl Textures {
    pub fn summary(&mut self, image: &Arc<Image>) -> Summary {
        let summarise = || {
            let Pixels { size, bytes } = Pixels::of(image);
            let hash = xxhash_rust::xxh3::xxh3_128_with_seed(&bytes, size[0].into());
            let alphas = bytes.as_chunks::<4>().0.iter().map(|pixel| pixel[3]);
            let alphas =
                alphas.fold([255, 0], |[least, most], own| [own.min(least), own.max(most)]);
            (Arc::downgrade(image), Summary { hash, alphas })
        };
        self.summaries.entry(Arc::as_ptr(image).addr()).or_insert_with(summarise).1
    }

    /// With no image, it is white.
    pub fn view(
        &mut self,
        gpu: &Gpu,
        image: Option<&Arc<Image>>,
        content: Content,
    ) -> Arc<wgpu::TextureView> {
        let key = match image.map(|image| self.summary(image)) {
            None => (0, Content::Colour),
            Some(Summary { hash, alphas: [least, most] })
                if least == most && content == Content::SeeThrough =>
            {
                (hash, Content::Colour)
            }
            Some(Summary { hash, .. }) => (hash, content),
        };
        if let Some(view) = self.views.get(&key).and_then(Weak::upgrade) {
            return view;
        }
        let white = Image::plain([255; 3]);
        let layers = vec![Pixels::of(image.map_or(&white, |image| image))];
        let view = Arc::new(upload_layers(gpu, layers, key.1, wgpu::TextureViewDimension::D2));
        self.views.insert(key, Arc::downgrade(&view));
        view
    }

    /// One that reads between texels and between mip-maps, unless close-ups are to show the `nearest`.
    pub fn sampler(&mut self, gpu: &Gpu, wrap: [Wrap; 2], nearest: bool) -> wgpu::Sampler {
        let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
            Wrap::Repeat => wgpu::AddressMode::Repeat,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        });
        let make = || {
            let is_software = gpu.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u,
                address_mode_v,
                mag_filter: if nearest {
                    wgpu::FilterMode::Nearest
                } else {
                    wgpu::FilterMode::Linear
                },
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                anisotropy_clamp: if nearest || is_software { 1 } else { ANISOTROPY },
                ..Default::default()
            })
        };
        self.samplers.entry((wrap, nearest)).or_insert_with(make).clone()
    }

    /// Forgets those that have gone, and returns the bytes of the rest. Mip-maps add a third.
    pub fn tidy(&mut self) -> usize {
        self.summaries.retain(|_, (image, _)| image.strong_count() > 0);
        self.views.retain(|_, view| view.strong_count() > 0);
        let views = self.views.values().filter_map(Weak::upgrade);
        views
            .map(|view| view.texture().width() as usize * view.texture().height() as usize * 16 / 3)
            .sum()
    }
}
