//! What surfaces look like, on characters and on levels.

use std::sync::Arc;

use glam::{Affine2, Vec2};

use crate::image::Image;

/// What a texture does past its edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// Tiles.
    Repeat,
    /// Tiles, every other one flipped.
    Mirror,
    /// Holds the edge.
    Clamp,
}

/// An image, and how it is read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Texture {
    /// Shared between the materials that use it.
    pub image: Arc<Image>,
    /// Along u and v.
    pub wrap: [Wrap; 2],
    /// Whether close-ups show square pixels.
    pub nearest: bool,
    /// Whether it takes a vertex's second set of coordinates.
    pub takes_second_uvs: bool,
    /// From those coordinates to its own: where u and v lead, and then an offset. That of a model's base colour changes nothing.
    pub transform: [[f32; 2]; 3],
}

/// An sRGB byte as a share of light.
pub fn linear(byte: u8) -> f32 {
    match f32::from(byte) / 255.0 {
        dark @ ..0.04045 => dark / 12.92,
        light => libm::powf((light + 0.055) / 1.055, 2.4),
    }
}

impl Texture {
    /// One that tiles, and is smooth in close-ups.
    pub fn new(image: impl Into<Arc<Image>>) -> Self {
        Self {
            image: image.into(),
            wrap: [Wrap::Repeat; 2],
            nearest: false,
            takes_second_uvs: false,
            transform: Affine2::IDENTITY.to_cols_array_2d(),
        }
    }

    /// The bytes of the pixel at a vertex's coordinates.
    pub fn pixel_at(&self, point: impl Into<[f32; 2]>) -> [u8; 4] {
        let point =
            Affine2::from_cols_array_2d(&self.transform).transform_point2(Vec2::from(point.into()));
        let image = &self.image;
        let [x, y] = [(0, image.width), (1, image.height)].map(|(axis, size)| {
            let share = match self.wrap[axis] {
                Wrap::Repeat => point[axis].rem_euclid(1.0),
                Wrap::Mirror => 1.0 - (point[axis].rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => point[axis],
            };
            ((share * size as f32) as u32).min(size.saturating_sub(1)) as usize
        });
        let pixels = image.pixels.as_chunks::<4>().0;
        pixels.get(y * image.width as usize + x).copied().unwrap_or([255; 4])
    }

    /// The linear colour and the alpha of that pixel.
    pub fn colour_at(&self, point: impl Into<[f32; 2]>) -> [f32; 4] {
        let [red, green, blue, alpha] = self.pixel_at(point);
        [linear(red), linear(green), linear(blue), f32::from(alpha) / 255.0]
    }
}

/// A surface, after glTF's metallic-roughness model. The default is matt white.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// The name in the file, which may be empty.
    pub name: String,
    /// The base colour, in linear RGBA.
    pub colour: [f32; 4],
    /// Multiplies the colour.
    pub texture: Option<Texture>,
    /// Alpha below this is cut out. At 0, alpha is ignored. A renderer that cannot blend may use it for translucency too.
    pub cutoff: f32,
    /// Whether what lies behind shows through, by its alpha.
    pub is_translucent: bool,
    /// Whether backs of triangles show.
    pub double_sided: bool,
    /// For a matt surface, the linear colour of a highlight, and then how sharp that is, as an exponent.
    pub gloss: [f32; 4],
    /// 0 to 1. Default 0.
    pub metallic: f32,
    /// From 0, a mirror, to 1. Default 1.
    pub roughness: f32,
    /// How much it reflects where it is no metal: from 0, matt, to 1, as paint or plastic does. Default 0.
    pub specular: f32,
    /// Its green multiplies the roughness, and its blue the metal. It is not sRGB, and nor are the next two.
    pub metallic_roughness_texture: Option<Texture>,
    /// Normals along u, against v, and out of the surface.
    pub normal_texture: Option<Texture>,
    /// Its red is the share of the sky's light that gets there.
    pub occlusion_texture: Option<Texture>,
    /// Multiplies the tilt of those normals. Default 1.
    pub normal_scale: f32,
    /// How much that occlusion counts, 0 to 1. Default 1.
    pub occlusion_strength: f32,
    /// The linear light that it gives off. It lights nothing else.
    pub emission: [f32; 3],
    /// Multiplies that.
    pub emission_texture: Option<Texture>,
}

impl Material {
    /// The cutoff of a file's translucent material.
    #[doc(hidden)]
    pub const BLEND_CUTOFF: f32 = 0.25;
    /// The share of light that a surface with a `specular` of 1 reflects, head on.
    pub const REFLECTANCE: f32 = 0.04;

    /// A matt one of a plain colour, in linear RGBA.
    pub fn new(colour: [f32; 4]) -> Self {
        Self { colour, ..Self::default() }
    }

    /// The same, with only its factors.
    #[doc(hidden)]
    pub fn without_textures(&self) -> Self {
        Self {
            texture: None,
            metallic_roughness_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            emission_texture: None,
            ..self.clone()
        }
    }

    /// Those of its colour, its metal and roughness, its normals, its occlusion and its emission.
    pub fn textures(&self) -> [Option<&Texture>; 5] {
        [
            &self.texture,
            &self.metallic_roughness_texture,
            &self.normal_texture,
            &self.occlusion_texture,
            &self.emission_texture,
        ]
        .map(Option::as_ref)
    }
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            colour: [1.0; 4],
            texture: None,
            cutoff: 0.0,
            is_translucent: false,
            double_sided: false,
            gloss: [0.0; 4],
            metallic: 0.0,
            roughness: 1.0,
            specular: 0.0,
            metallic_roughness_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            emission: [0.0; 3],
            emission_texture: None,
        }
    }
}
