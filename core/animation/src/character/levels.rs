//! A character's mesh levels.
//!
//! The finer ones keep its materials and the seams of its textures. The coarser ones have its colours baked into their
//! vertices, so they can cross any seam, and take one draw call.

use glam::{DVec3, Vec3};
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};

use super::finish::{Baked, Finish, bake};
use crate::Character;
use crate::model::{ModelData, Part, Vertex};

const LEVELS: usize = 6;
const BAKED: usize = 3;
/// The error of each level, as a share of the model's size.
const ERRORS: [f32; LEVELS] = [0.0, 1.0 / 400.0, 1.0 / 140.0, 1.0 / 56.0, 1.0 / 24.0, 1.0 / 9.0];
/// The fewest triangles that each level aims for. With fewer, limbs go, and a far crowd thins out.
const FEWEST: [f32; LEVELS] = [0.0, 400.0, 300.0, 160.0, 90.0, 40.0];

/// The share of a model's area that one part may show or hide wrongly, as the baked levels have no alpha.
const MOST_MISSHOWN: f32 = 0.02;

/// How many distances a coarse level tries to swell by.
const SWELLINGS: usize = 24;

/// A character's meshes at each level of detail, from [`Character::mesh_levels`]. Level 0 is the mesh itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MeshLevels {
    /// How far each level strays from the mesh, in metres at a scale of 1.
    pub errors: [f32; LEVELS],
    /// One for each of its [parts](Character::parts).
    pub parts: Vec<PartLevels>,
}

impl MeshLevels {
    /// How many levels there are.
    pub const COUNT: usize = LEVELS;
    /// The first level that has its colours baked into its vertices, and so needs no material.
    pub const FIRST_BAKED: usize = BAKED;
}

/// One part, at every level.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PartLevels {
    /// The vertices of the baked levels, each with the index of the part's vertex that it comes from.
    pub baked: Vec<(Vertex, usize)>,
    /// How each of those takes the light.
    pub finishes: Vec<Finish>,
    /// Whether too much of it is cut out or translucent for baked colours to do. For it to look right, draw its baked levels
    /// with its material, and with the colours of the vertices that they come from.
    pub keeps_material: bool,
    /// Into the part's own vertices, and from [`MeshLevels::FIRST_BAKED`] on into the baked ones.
    pub indices: [Vec<u32>; LEVELS],
}

fn area(positions: &[Vec3], indices: &[u32]) -> f32 {
    let triangles = indices
        .as_chunks::<3>()
        .0
        .iter()
        .map(|triangle| triangle.map(|index| positions[index as usize]));
    triangles.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// What simplifying a part needs to know of its vertices.
struct Shape {
    /// At rest, in units of the model's size.
    positions: Vec<Vec3>,
    /// The normal, the colour, the dye, and the place of the joints that move it. The last keeps elbows and knees.
    attributes: Vec<[f32; 10]>,
    seams: Vec<SimplifyVertex>,
    /// The first vertex that is in the same place.
    twins: Vec<u32>,
}

impl Shape {
    fn new(model: &ModelData, part: &Part, baked: &[Vertex]) -> Self {
        let has_texture = model.materials[part.material].textures().iter().any(Option::is_some);
        let rest = model.skeleton.rest_skin();
        let size = model.size().max(1e-9);
        let pivots: Vec<DVec3> = model
            .skeleton
            .joints
            .iter()
            .zip(&rest)
            .map(|(joint, skin)| skin.transform_point3(joint.bind_position()) / size)
            .collect();
        let positions: Vec<Vec3> =
            baked.iter().map(|vertex| (vertex.skinned(&rest) / size).as_vec3()).collect();
        let attributes = baked.iter().map(|vertex| {
            let pivot: DVec3 = (0..4)
                .map(|slot| {
                    pivots[usize::from(vertex.joints[slot])] * f64::from(vertex.weights[slot])
                })
                .sum();
            let [x, y, z] = pivot.as_vec3().to_array();
            let [across, up, ahead] = vertex.normal;
            let [red, green, blue, _] =
                vertex.colour.map(|channel| (f32::from(channel) / 65_535.0).sqrt());
            [across, up, ahead, red, green, blue, vertex.dye as f32, x, y, z]
        });
        let mut shape = Self {
            attributes: attributes.collect(),
            seams: vec![SimplifyVertex::None; baked.len()],
            positions,
            twins: Vec::new(),
        };
        shape.twins = shape
            .adapter()
            .map(|adapter| meshopt::generate_position_remap(&adapter))
            .unwrap_or_default();
        for (index, twin) in shape.twins.iter().map(|&twin| twin as usize).enumerate() {
            if has_texture && baked[index].uv != baked[twin].uv {
                shape.seams[index] = SimplifyVertex::Protect;
                shape.seams[twin] = SimplifyVertex::Protect;
            }
        }
        shape
    }

    fn adapter(&self) -> Option<VertexDataAdapter<'_>> {
        if self.positions.is_empty() {
            return None;
        }
        VertexDataAdapter::new(bytemuck::cast_slice(&self.positions), size_of::<Vec3>(), 0).ok()
    }

    fn simplify(
        &self,
        indices: &[u32],
        level: usize,
        fewest: usize,
        keeps_seams: bool,
    ) -> Vec<u32> {
        let adapter = match self.adapter() {
            Some(adapter) if indices.len() > 3 * fewest => adapter,
            _ => return indices.into(),
        };
        let free = vec![SimplifyVertex::None; self.seams.len()];
        let mut options =
            SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive | SimplifyOptions::Prune;
        options.set(SimplifyOptions::Prune, level < BAKED || fewest < 4);
        let mut kept = meshopt::simplify_with_attributes_and_locks(
            indices,
            &adapter,
            self.attributes.as_flattened(),
            &[0.1, 0.1, 0.1, 0.4, 0.4, 0.4, 0.2, 1.0, 1.0, 1.0],
            size_of::<[f32; 10]>(),
            if keeps_seams { &self.seams } else { &free },
            3 * fewest,
            ERRORS[level],
            options,
            None,
        );
        meshopt::optimize_vertex_cache_in_place(&mut kept, self.positions.len());
        kept
    }

    /// Simplifying cuts corners, which thins a far crowd out. This moves the `kept` triangles outwards, by up to half of the
    /// level's error, until they have the area of the `solid` ones. It returns the place of each vertex.
    fn swell(&self, vertices: &[Vertex], solid: &[u32], kept: &[u32], level: usize) -> Vec<Vec3> {
        let bound: Vec<Vec3> = vertices.iter().map(|vertex| vertex.position.into()).collect();
        let mut normals = vec![Vec3::ZERO; bound.len()];
        for triangle in kept.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|index| bound[index as usize]);
            for &index in triangle {
                normals[self.twins[index as usize] as usize] += (b - a).cross(c - a);
            }
        }
        let wanted = area(&bound, solid);
        let mut moved = bound.clone();
        let most = ERRORS[level] / 2.0 * (wanted / area(&self.positions, solid).max(1e-12)).sqrt();
        for step in 0..=SWELLINGS {
            for index in kept.iter().map(|&index| index as usize) {
                let outwards = normals[self.twins[index] as usize].normalize_or_zero();
                moved[index] = bound[index] + outwards * most * step as f32 / SWELLINGS as f32;
            }
            if area(&moved, kept) >= 0.97 * wanted {
                break;
            }
        }
        moved
    }
}

/// The levels of each of a model's parts.
fn part_levels(model: &ModelData) -> Vec<PartLevels> {
    let prepare = |part: &Part| {
        let baked = bake(part, &model.materials[part.material]);
        let shape = Shape::new(model, part, &baked.vertices);
        (area(&shape.positions, &part.indices), shape, baked)
    };
    let prepared: Vec<_> = model.parts.iter().map(prepare).collect();
    let whole = prepared.iter().map(|part| part.0).sum::<f32>().max(1e-12);
    let mut parts = Vec::new();
    for (part, (own_area, shape, baked)) in model.parts.iter().zip(prepared) {
        let Baked { vertices: baked, finishes, coverages } = baked;
        let triangles = || part.indices.chunks(3).zip(&coverages);
        let misshown = triangles().map(|(corners, coverage)| {
            area(&shape.positions, corners) * coverage.min(1.0 - coverage)
        });
        let keeps_material = misshown.sum::<f32>() > MOST_MISSHOWN * whole;
        let shown = triangles().filter(|triangle| keeps_material || *triangle.1 >= 0.5);
        let solid = Vec::from_iter(shown.flat_map(|triangle| triangle.0).copied());
        let mut vertices = Vec::new();
        let indices = std::array::from_fn(|level| {
            let fewest = (FEWEST[level] * own_area / whole) as usize;
            match level {
                0 => return part.indices.clone(),
                1..BAKED => return shape.simplify(&part.indices, level, fewest, true),
                _ => {}
            }
            let kept = shape.simplify(&solid, level, fewest, keeps_material);
            let places = shape.swell(&baked, &solid, &kept, level);
            let mut renumbered = vec![None; baked.len()];
            let renumber = |source: usize| {
                *renumbered[source].get_or_insert_with(|| {
                    vertices.push((
                        Vertex { position: places[source].into(), ..baked[source] },
                        source,
                    ));
                    vertices.len() as u32 - 1
                })
            };
            kept.into_iter().map(|index| index as usize).map(renumber).collect()
        });
        let finishes = vertices.iter().map(|&(_, source)| finishes[source]).collect();
        parts.push(PartLevels { indices, baked: vertices, finishes, keeps_material });
    }
    parts
}

impl Character {
    /// Simplifies its meshes, for those who are far away. That is slow, so keep the result.
    pub fn mesh_levels(&self) -> MeshLevels {
        let errors = ERRORS.map(|share| share * self.size());
        MeshLevels { errors, parts: part_levels(&super::data(self).model) }
    }
}
