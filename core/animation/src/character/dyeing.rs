//! Regions of a model whose colour differs from one character to the next.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use teem_table::error::{Error, invalid, unknown};
use teem_table::image::Image;

use crate::model::{Dye, Material, Model, ModelData, Part, Vertex, matches};

/// The light that a region's mean colour is brought to before it is dyed. The rest is left for its highlights.
const MEAN_LIGHT: f32 = 0.8;
/// What red, green and blue count for in that.
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

/// A region of a model that is dyed for each character. It keeps its shading, and loses its own colour.
#[derive(Clone, Debug, PartialEq)]
pub struct Dyeing {
    names: Vec<String>,
    swatch: Option<[Vec2; 2]>,
    colours: Vec<[u8; 3]>,
}

/// Every name that a region of a model can have.
fn regions(model: &ModelData) -> impl Iterator<Item = &str> {
    let materials = model.materials.iter().map(|material| material.name.as_str());
    let parts = model.parts.iter().map(|part| part.name.as_str());
    let dyes = model.dyes.iter().map(|dye| dye.name);
    materials
        .chain(parts)
        .chain(dyes)
        .chain(model.skeleton.node_names())
        .filter(|name| !name.is_empty())
}

fn is_region(model: &ModelData, pattern: &str) -> bool {
    regions(model).any(|name| matches(pattern, name))
}

impl Dyeing {
    /// The materials, the parts and the skin of the joints that have these names, or fit patterns such as `"*Cape"`. Those of the
    /// built-in person are also `skin`, `hair`, `shirt`, `trousers` and `shoes`.
    ///
    /// With no [colours](Self::colours) it takes each character's tint, which then paints nothing but such regions.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            names: names.into_iter().map(Into::into).collect(),
            swatch: None,
            colours: Vec::new(),
        }
    }

    /// Only the triangles of those that lie within a rectangle of their texture, from (0, 0) at its top left to (1, 1).
    pub fn swatch(self, min: [f32; 2], max: [f32; 2]) -> Self {
        Self { swatch: Some([min.into(), max.into()]), ..self }
    }

    /// Up to 16 in sRGB, of which each character takes one by four bits of its variation.
    pub fn colours(self, colours: impl IntoIterator<Item = [u8; 3]>) -> Self {
        Self { colours: colours.into_iter().collect(), ..self }
    }

    /// The same for one `body` among several, without the names that only others have, as long as it has any.
    pub fn among(&self, body: &Model, bodies: &[Model]) -> Self {
        let has = |model: &Model, pattern: &str| is_region(crate::model::data(model), pattern);
        let mut own = self.clone();
        if self.names.iter().any(|name| has(body, name)) {
            own.names
                .retain(|name| has(body, name) || !bodies.iter().any(|other| has(other, name)));
        }
        own
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|pattern| matches(pattern, name))
    }

    fn check(&self, whole: &ModelData) -> Result<(), Error> {
        if self.names.is_empty() || self.colours.len() > Dye::COLOURS {
            return Err(invalid(
                "dyes",
                format!("each need a name, and at most {} colours", Dye::COLOURS),
            ));
        }
        match self.names.iter().find(|pattern| !is_region(whole, pattern)) {
            Some(pattern) => Err(unknown("region", pattern, regions(whole))),
            None => Ok(()),
        }
    }

    /// A dye of its colours, which shows where `old` did.
    fn dye(&self, old: &Dye) -> Dye {
        let colour = |choice: usize| {
            let own = self.colours.get(choice % self.colours.len().max(1));
            old.colours[choice].map(|_| own.copied().unwrap_or([u8::MAX; 3]))
        };
        Dye { colours: std::array::from_fn(colour), is_tinted: self.colours.is_empty(), ..*old }
    }

    /// For each triangle of a part, whether it is in the region.
    fn select(&self, model: &ModelData, part: &Part, is_own_joint: &[bool]) -> Vec<bool> {
        let is_whole = self.has(&part.name) || self.has(&model.materials[part.material].name);
        let select = |triangle: &[u32; 3]| {
            let corners = triangle.map(|index| &part.vertices[index as usize]);
            let on_joints =
                corners.iter().filter(|own| is_own_joint[usize::from(own.joints[0])]).count();
            let middle = middle(corners);
            (is_whole || on_joints >= 2)
                && self
                    .swatch
                    .is_none_or(|[min, max]| (middle.cmpge(min) & middle.cmple(max)).all())
        };
        part.indices.as_chunks().0.iter().map(select).collect()
    }
}

/// The middle of a triangle, in its texture.
fn middle(corners: [&Vertex; 3]) -> Vec2 {
    corners.iter().map(|corner| Vec2::from(corner.uv)).sum::<Vec2>() / 3.0
}

/// Some of a part's triangles, with only the vertices that they use.
fn excerpt(part: &Part, chosen: &[bool], wanted: bool) -> Part {
    let triangles =
        part.indices.as_chunks::<3>().0.iter().zip(chosen).filter(|own| *own.1 == wanted);
    let mut places = vec![None; part.vertices.len()];
    let mut used = Vec::new();
    let renumber = |&index: &u32| {
        *places[index as usize].get_or_insert_with(|| {
            used.push(index as usize);
            used.len() as u32 - 1
        })
    };
    let indices = triangles.flat_map(|own| own.0).map(renumber).collect();
    let mut morphs = part.morphs.clone();
    for morph in &mut morphs {
        morph.changes = used.iter().map(|&index| morph.changes[index]).collect();
    }
    let vertices = used.iter().map(|&index| part.vertices[index]).collect();
    let second_uvs = used.iter().flat_map(|&index| part.second_uvs.get(index)).copied().collect();
    Part { name: part.name.clone(), vertices, indices, morphs, second_uvs, copies: None, ..*part }
}

fn light_of([red, green, blue, _]: [f32; 4]) -> f32 {
    Vec3::new(red, green, blue).dot(LUMINANCE)
}

/// The same picture in grey, with its light multiplied.
fn greyed(image: &Image, gain: f32) -> Image {
    let lights: [f32; 256] = std::array::from_fn(|byte| teem_table::material::linear(byte as u8));
    let grey = |&[red, green, blue, alpha]: &[u8; 4]| {
        let light = gain * light_of([red, green, blue, 0].map(|byte| lights[usize::from(byte)]));
        let byte = lights[..255].partition_point(|&known| known < light) as u8;
        [byte, byte, byte, alpha]
    };
    Image { pixels: image.pixels.as_chunks().0.iter().flat_map(grey).collect(), ..*image }
}

/// Takes the colour out of a part, and returns its new material.
fn bleach(part: &mut Part, material: &Material) -> Material {
    let mut bleached = material.clone();
    bleached.colour[..3].fill(1.0);
    if let Some(texture) = &mut bleached.texture {
        let triangles = part.indices.as_chunks::<3>().0;
        let light = |triangle: &[u32; 3]| {
            light_of(
                texture.colour_at(middle(triangle.map(|index| &part.vertices[index as usize]))),
            )
        };
        let mean = triangles.iter().map(light).sum::<f32>() / triangles.len() as f32;
        texture.image = Arc::new(greyed(&texture.image, MEAN_LIGHT / mean.max(0.002)));
    }
    let light = |vertex: &Vertex| light_of(vertex.colour.map(f32::from));
    let brightest = part.vertices.iter().map(light).fold(0.0, f32::max);
    for vertex in &mut part.vertices {
        let grey =
            if brightest > 0.0 { (light(vertex) / brightest * 65_535.0) as u16 } else { u16::MAX };
        vertex.colour[..3].fill(grey);
    }
    bleached
}

/// Gives the regions of a model their dyes. `whole` is the same model with no part hidden.
pub(super) fn apply(
    model: &mut ModelData,
    whole: &ModelData,
    dyeings: &[Dyeing],
) -> Result<(), Error> {
    for dyeing in dyeings {
        dyeing.check(whole)?;
        for dye in model.dyes.iter_mut().filter(|dye| !dye.name.is_empty() && dyeing.has(dye.name))
        {
            *dye = dyeing.dye(dye);
        }
        let joints = model.skeleton.joints.iter();
        let is_own_joint = Vec::from_iter(
            joints.map(|joint| joint.name.as_deref().is_some_and(|name| dyeing.has(name))),
        );
        let number = model.dyes.len() as u32 + 1;
        let mut is_used = false;
        for part in std::mem::take(&mut model.parts) {
            let chosen = dyeing.select(model, &part, &is_own_joint);
            if !chosen.contains(&true) {
                model.parts.push(part);
                continue;
            }
            let mut dyed = excerpt(&part, &chosen, true);
            model.materials.push(bleach(&mut dyed, &model.materials[part.material]));
            dyed.material = model.materials.len() - 1;
            dyed.vertices.iter_mut().for_each(|vertex| vertex.dye = number);
            model.parts.push(dyed);
            if chosen.contains(&false) {
                model.parts.push(excerpt(&part, &chosen, false));
            }
            is_used = true;
        }
        if is_used {
            let shift = model.dyes.iter().map(|dye| dye.shift + 4).max().unwrap_or(0) % u32::BITS;
            let colours = [Some([u8::MAX; 3]); Dye::COLOURS];
            model.dyes.push(dyeing.dye(&Dye { name: "", shift, colours, is_tinted: false }));
        } else if dyeing.swatch.is_some() && model.parts.len() >= whole.parts.len() {
            return Err(invalid(
                "dyes",
                format!("find no triangle of {:?} in their swatch", dyeing.names),
            ));
        }
    }
    if model.dyes.len() > Dye::MOST {
        let problem = format!("come to {}, and the limit is {}", model.dyes.len(), Dye::MOST);
        return Err(invalid("dyes", problem));
    }
    Ok(())
}
