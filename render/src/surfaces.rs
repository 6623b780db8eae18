//! Which shaders the triangles of a material need, in each pass. They get the cheapest that will do.

use teem_world::Material;
use wgpu::RenderPipeline;

use crate::gpu::Gpu;
use crate::pipelines::{Input, Manner, Pipelines, Recipe};

/// As in the shaders.
const OPAQUE: f32 = 0.98;

/// What is drawn together.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Shadow,
    Opaque,
    /// After all that is opaque, from the back to the front.
    Translucent,
}

/// What has a material.
#[derive(Clone, Copy)]
pub(crate) enum Wearer {
    /// Where its joints can mirror it, only a pixel can tell its front.
    Character {
        can_mirror: bool,
    },
    Level {
        is_cut: bool,
    },
}

/// The least and the most alpha of a material, on vertices that have these.
pub(crate) fn alphas(
    gpu: &Gpu,
    material: &Material,
    vertices: impl Iterator<Item = u16>,
) -> [f32; 2] {
    let own = vertices.fold([u16::MAX, 0], |[least, most], own| [own.min(least), own.max(most)]);
    let image = material.texture.as_ref().map(|texture| &texture.image);
    let pixels = image.map_or([255; 2], |image| gpu.textures().summary(image).alphas);
    [0, 1].map(|end| {
        material.colour[3] * (f32::from(own[end]) / 65_535.0) * (f32::from(pixels[end]) / 255.0)
    })
}

fn is_matt(material: &Material) -> bool {
    material.metallic.max(material.specular) == 0.0
        && material.emission == [0.0; 3]
        && material.normal_texture.is_none()
        && material.occlusion_texture.is_none()
}

/// A pipeline for each phase that some triangles show in.
#[derive(Clone)]
pub(crate) struct Shaders([Option<RenderPipeline>; 3]);

impl Shaders {
    pub fn new(
        pipelines: &Pipelines,
        material: &Material,
        [least, most]: [f32; 2],
        wearer: Wearer,
    ) -> Self {
        let (input, vertex, caster, must_test, is_cut) = match wearer {
            Wearer::Character { can_mirror } => {
                let must_test = can_mirror && !material.double_sided;
                (Input::Characters, "character_vertex", "caster_vertex", must_test, false)
            }
            Wearer::Level { is_cut } => {
                (Input::Scenery, "scenery_vertex", "scenery_vertex", is_cut, is_cut)
            }
        };
        let cutoff = if material.is_translucent { OPAQUE } else { material.cutoff };
        let has_holes = least < cutoff;
        let shadow = if has_holes || is_cut {
            Recipe::new(input, vertex, "tested_caster_fragment", Manner::Shadow)
        } else {
            Recipe::caster(input, caster)
        };
        let fragment = match (is_matt(material), has_holes || must_test) {
            (true, false) => "matt_fragment",
            (true, true) => "matt_tested_fragment",
            (false, false) => "full_fragment",
            (false, true) => "full_tested_fragment",
        };
        let opaque =
            Recipe::new(input, vertex, fragment, opaque(material.double_sided || must_test));
        let translucent = Recipe::new(input, vertex, "translucent_fragment", Manner::Blended);
        let recipes = [
            Some(shadow),
            (most >= cutoff || !material.is_translucent).then_some(opaque),
            (has_holes && material.is_translucent).then_some(translucent),
        ];
        Self(recipes.map(|recipe| Some(pipelines.get(recipe?))))
    }

    /// For the far levels of a character, which have their colours in their vertices.
    pub fn baked(pipelines: &Pipelines, shows_backs: bool) -> Self {
        let shadow = Recipe::caster(Input::Characters, "caster_vertex");
        let own =
            Recipe::new(Input::Characters, "baked_vertex", "baked_fragment", opaque(shows_backs));
        Self([Some(pipelines.get(shadow)), Some(pipelines.get(own)), None])
    }

    pub fn of(&self, phase: Phase) -> Option<&RenderPipeline> {
        self.0[phase as usize].as_ref()
    }
}

fn opaque(shows_backs: bool) -> Manner {
    Manner::Opaque((!shows_backs).then_some(wgpu::Face::Back))
}
