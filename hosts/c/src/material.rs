//! Materials and their textures, both ways.

use std::ffi::c_char;
use std::sync::Arc;

use bytemuck::Contiguous;
use teem::models::{Image, Material, Texture, Wrap};

use crate::arguments::{Definition, array, choice, optional_text, size, write_defaults};
use crate::error::{Failure, Outcome, TeemResult};
use crate::keep::Keep;

/// What a texture does past its edge.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemWrap {
    /// It tiles.
    Repeat = 0,
    /// It tiles, with every other one flipped.
    Mirror = 1,
    /// It holds its edge.
    Clamp = 2,
}

/// An image, and how it is read. With null pixels there is none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemTexture {
    /// Red, green, blue and alpha, a byte each, top row first. Textures that share an image have the same pointer.
    pub pixels: *const u8,
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// A `TeemWrap`.
    pub wrap_u: u32,
    /// A `TeemWrap`.
    pub wrap_v: u32,
    /// From a vertex's coordinates to its own: where u leads, where v leads, and an offset. That of a base colour changes nothing.
    pub transform: [f32; 6],
    /// Whether close-ups show square pixels.
    pub is_nearest: bool,
    /// Whether it takes a part's `second_uvs`.
    pub takes_second_uvs: bool,
}

/// A surface, after glTF's metallic-roughness model. The default is matt white.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemMaterialDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// The base colour, in linear RGBA.
    pub colour: [f32; 4],
    /// The linear light that it gives off.
    pub emission: [f32; 3],
    /// Alpha below this is cut out. At 0, alpha is ignored.
    pub cutoff: f32,
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0, a mirror, to 1.
    pub roughness: f32,
    /// How much it reflects where it is no metal: from 0, matt, to 1, as paint does.
    pub specular: f32,
    /// Multiplies the tilt of the normal texture.
    pub normal_scale: f32,
    /// How much the occlusion texture counts, from 0 to 1.
    pub occlusion_strength: f32,
    /// Its name, or null.
    pub name: *const c_char,
    /// Multiplies the colour. It is sRGB.
    pub texture: TeemTexture,
    /// Its green multiplies the roughness, and its blue the metal.
    pub metallic_roughness_texture: TeemTexture,
    /// Normals along u, against v, and out of the surface.
    pub normal_texture: TeemTexture,
    /// Its red is the share of the sky's light that gets there.
    pub occlusion_texture: TeemTexture,
    /// Multiplies the emission. It is sRGB.
    pub emission_texture: TeemTexture,
    /// Whether what lies behind shows through, by its alpha.
    pub is_translucent: bool,
    /// Whether the backs of triangles show.
    pub is_double_sided: bool,
}

impl TeemTexture {
    const NONE: Self = Self {
        pixels: std::ptr::null(),
        width: 0,
        height: 0,
        wrap_u: TeemWrap::Repeat as u32,
        wrap_v: TeemWrap::Repeat as u32,
        transform: [1.0, 0.0, 0.0, 1.0, 0.0, 0.0],
        is_nearest: false,
        takes_second_uvs: false,
    };

    /// It points into the texture's image.
    fn of(texture: Option<&Texture>) -> Self {
        let Some(texture) = texture else { return Self::NONE };
        let [wrap_u, wrap_v] = texture.wrap.map(|wrap| match wrap {
            Wrap::Mirror => TeemWrap::Mirror as u32,
            Wrap::Clamp => TeemWrap::Clamp as u32,
            _ => TeemWrap::Repeat as u32,
        });
        Self {
            pixels: texture.image.pixels.as_ptr(),
            width: texture.image.width,
            height: texture.image.height,
            wrap_u,
            wrap_v,
            transform: bytemuck::cast(texture.transform),
            is_nearest: texture.nearest,
            takes_second_uvs: texture.takes_second_uvs,
        }
    }

    unsafe fn own(&self, name: &str) -> Outcome<Option<Texture>> {
        if self.pixels.is_null() {
            return Ok(None);
        }
        let count = (self.width as usize).checked_mul(self.height as usize);
        let count = count.ok_or_else(|| Failure::invalid(name, "has too many pixels"))?;
        let pixels = array(self.pixels.cast::<[u8; 4]>(), count, name)?.as_flattened().to_vec();
        let mut texture =
            Texture::new(Arc::new(Image { width: self.width, height: self.height, pixels }));
        let wrap = |number, name| -> Outcome<Wrap> {
            Ok(match choice(number, name)? {
                TeemWrap::Repeat => Wrap::Repeat,
                TeemWrap::Mirror => Wrap::Mirror,
                TeemWrap::Clamp => Wrap::Clamp,
            })
        };
        texture.wrap = [wrap(self.wrap_u, "wrap_u")?, wrap(self.wrap_v, "wrap_v")?];
        texture.transform = bytemuck::cast(self.transform);
        texture.nearest = self.is_nearest;
        texture.takes_second_uvs = self.takes_second_uvs;
        Ok(Some(texture))
    }
}

impl Definition for TeemMaterialDefinition {
    fn defaults() -> Self {
        Self::nameless(&Material::default())
    }
}

impl TeemMaterialDefinition {
    fn nameless(material: &Material) -> Self {
        let [
            texture,
            metallic_roughness_texture,
            normal_texture,
            occlusion_texture,
            emission_texture,
        ] = material.textures().map(TeemTexture::of);
        Self {
            size: size::<Self>(),
            colour: material.colour,
            emission: material.emission,
            cutoff: material.cutoff,
            metallic: material.metallic,
            roughness: material.roughness,
            specular: material.specular,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            name: std::ptr::null(),
            texture,
            metallic_roughness_texture,
            normal_texture,
            occlusion_texture,
            emission_texture,
            is_translucent: material.is_translucent,
            is_double_sided: material.double_sided,
        }
    }

    /// It points into the material's images.
    pub(crate) fn of(material: &Material, keep: &mut Keep) -> Self {
        Self { name: keep.text(&material.name), ..Self::nameless(material) }
    }

    pub(crate) unsafe fn own(&self) -> Outcome<Material> {
        let mut material = Material::new(self.colour);
        material.name = optional_text(self.name, "material.name")?.unwrap_or_default().to_owned();
        material.emission = self.emission;
        material.cutoff = self.cutoff;
        material.metallic = self.metallic;
        material.roughness = self.roughness;
        material.specular = self.specular;
        material.normal_scale = self.normal_scale;
        material.occlusion_strength = self.occlusion_strength;
        material.texture = self.texture.own("texture")?;
        material.metallic_roughness_texture =
            self.metallic_roughness_texture.own("metallic_roughness_texture")?;
        material.normal_texture = self.normal_texture.own("normal_texture")?;
        material.occlusion_texture = self.occlusion_texture.own("occlusion_texture")?;
        material.emission_texture = self.emission_texture.own("emission_texture")?;
        material.is_translucent = self.is_translucent;
        material.double_sided = self.is_double_sided;
        Ok(material)
    }
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_material_defaults(
    definition: *mut TeemMaterialDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}
