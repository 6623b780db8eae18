//! A material, baked into vertices for those who are far away.

use glam::{Vec2, Vec3, Vec4};

use crate::model::{Material, Part, Texture, Vertex};

/// Each triangle is looked at in the square of this many places.
const PROBES: usize = 3;
/// The share of the sun's light on a smooth metal that goes into a highlight too bright for any picture.
const LOST_IN_GLINTS: f32 = 0.95;

/// How a [baked](super::PartLevels::baked) vertex takes the light, so that a matt shader makes it as bright as its material would.
///
/// With its tint and its dye, its colour becomes `colour × (1 − sheen) + sheen`. It then shows
/// `colour × (sky × sky_share + sun × sun_share) + emission`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Finish {
    /// The linear light that it gives off.
    pub emission: [f32; 3],
    /// The share of light that it reflects without colouring it.
    pub sheen: f32,
    /// The share of the sky's light that is not occluded.
    pub sky_share: f32,
    /// The share of the sun's light that it scatters.
    pub sun_share: f32,
}

pub(super) struct Baked {
    /// With the mean colour of their triangles.
    pub vertices: Vec<Vertex>,
    pub finishes: Vec<Finish>,
    /// For each triangle, the share of what lies behind that it hides.
    pub coverages: Vec<f32>,
}

/// A sum over places on a surface. Each counts by how much it hides, as what is cut out has no colour.
#[derive(Clone, Copy, Default)]
struct Sum {
    colour: Vec3,
    emission: Vec3,
    /// The sheen, the sky's share and the sun's.
    shares: Vec3,
    weight: f32,
}

impl Sum {
    fn add(&mut self, other: &Self, weight: f32) {
        self.colour += other.colour * weight;
        self.emission += other.emission * weight;
        self.shares += other.shares * weight;
        self.weight += other.weight * weight;
    }
}

/// The middles of the equal triangles that one divides into, as weights of its corners.
fn probes() -> impl Iterator<Item = Vec3> {
    (0..PROBES * PROBES).map(|index| {
        let cell = Vec2::new((index / PROBES) as f32, (index % PROBES) as f32);
        let point = (cell + 1.0 / 3.0) / PROBES as f32;
        let Vec2 { x, y } = if point.element_sum() > 1.0 { 1.0 - point } else { point };
        Vec3::new(x, y, 1.0 - x - y)
    })
}

/// One place on a triangle, and its coverage.
fn probe(part: &Part, material: &Material, corners: [usize; 3], weights: Vec3) -> (Sum, f32) {
    let place = |texture: &Texture| {
        let uv = |corner: usize| {
            if texture.takes_second_uvs {
                part.second_uvs.get(corner).copied().unwrap_or_default()
            } else {
                part.vertices[corner].uv
            }
        };
        (0..3).map(|slot| Vec2::from(uv(corners[slot])) * weights[slot]).sum::<Vec2>()
    };
    let colour_of = |texture: &Option<Texture>| {
        texture.as_ref().map_or(Vec4::ONE, |texture| texture.colour_at(place(texture)).into())
    };
    let shares_of = |texture: &Option<Texture>| {
        let pixel = texture.as_ref().map_or([255; 4], |texture| texture.pixel_at(place(texture)));
        Vec4::from(pixel.map(f32::from)) / 255.0
    };
    let colour = colour_of(&material.texture) * Vec4::from(material.colour);
    let alphas = corners.map(|corner| f32::from(part.vertices[corner].colour[3]) / 65_535.0);
    let alpha = colour.w * weights.dot(alphas.into());
    let coverage = if material.is_translucent {
        alpha.clamp(0.0, 1.0)
    } else {
        f32::from(alpha >= material.cutoff - 1e-6)
    };
    let surface = shares_of(&material.metallic_roughness_texture);
    let roughness = material.roughness * surface.y;
    let metallic = material.metallic * surface.z;
    let occluded = 1.0 - shares_of(&material.occlusion_texture).x;
    let sum = Sum {
        colour: colour.truncate(),
        emission: colour_of(&material.emission_texture).truncate() * Vec3::from(material.emission),
        shares: Vec3::new(
            Material::REFLECTANCE * material.specular * (1.0 - metallic),
            1.0 - material.occlusion_strength * occluded,
            1.0 - LOST_IN_GLINTS * metallic * (1.0 - roughness).max(0.0).powf(1.5),
        ),
        weight: 1.0,
    };
    (sum, coverage)
}

pub(super) fn bake(part: &Part, material: &Material) -> Baked {
    let mut sums = vec![Sum::default(); part.vertices.len()];
    let mut coverages = Vec::new();
    for triangle in part.indices.as_chunks::<3>().0 {
        let corners = triangle.map(|index| index as usize);
        let mut own = Sum::default();
        let mut covered = 0.0;
        for weights in probes() {
            let (sum, coverage) = probe(part, material, corners, weights);
            own.add(&sum, coverage.max(1e-4));
            covered += coverage;
        }
        corners.iter().for_each(|&corner| sums[corner].add(&own, 1.0));
        coverages.push(covered / (PROBES * PROBES) as f32);
    }
    let mut baked = Baked { vertices: Vec::new(), finishes: Vec::new(), coverages };
    for (vertex, sum) in part.vertices.iter().zip(sums) {
        let weight = sum.weight.max(1e-9);
        let own = Vec4::from(vertex.colour.map(f32::from)).truncate();
        let [red, green, blue] =
            (own * sum.colour / weight).round().to_array().map(|part| part as u16);
        baked.vertices.push(Vertex { colour: [red, green, blue, u16::MAX], ..*vertex });
        let [sheen, sky_share, sun_share] = (sum.shares / weight).into();
        let emission = (sum.emission / weight).into();
        baked.finishes.push(Finish { emission, sheen, sky_share, sun_share });
    }
    baked
}
