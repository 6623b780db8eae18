//! Meshes, as parts that are skinned to the one skeleton.

use glam::Vec3;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index, Mesh, Root};
use teem_animation::model::{Copies, Part, Vertex, smooth_normals};
use teem_table::limits::VERTICES;

use super::document::{Document, item, known};
use super::hierarchy::holder_name;
use super::instances::{self, Instances};
use super::material::Coordinates;
use super::morph::{self, Sliders};
use super::texture::Mapping;
use crate::Fault;
use crate::allowance::VERTEX_NUMBERS;
use crate::rigging::Rigging;

pub(super) fn parts(
    document: &Document,
    rigging: &mut Rigging,
    drawn: &[usize],
    coordinates: &[Coordinates],
    instances: Instances,
    warnings: &mut Vec<String>,
) -> Result<(Vec<Part>, Sliders), Fault> {
    check_vertices(&document.root, drawn)?;
    let root = &document.root;
    let mut parts = Vec::new();
    let mut sliders = Sliders::default();
    let mut vertices_so_far = 0;
    for &index in drawn {
        let node = &root.nodes[index];
        let user = &format!("nodes[{index}]");
        let Some(mesh_index) = node.mesh else { continue };
        let mesh = item(&root.meshes, "meshes", mesh_index, user)?;
        if let Some(skin) = node.skin {
            item(&root.skins, "skins", skin, user)?;
        }
        let name = node
            .name
            .clone()
            .or(holder_name(rigging, root, index))
            .or(mesh.name.clone())
            .unwrap_or_else(|| format!("node {index}"));
        let first_slider =
            sliders.add(index, node, mesh, &name, &document.target_names[mesh_index.value()])?;
        let transforms = instances::transforms(document, node, user)?;
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            let reader = Reader {
                document,
                primitive,
                place: format!("meshes[{mesh_index}].primitives[{number}]"),
            };
            if let Some(material) = primitive.material {
                item(&root.materials, "materials", material, &reader.place)?;
            }
            let material = primitive.material.map_or(coordinates.len() - 1, |index| index.value());
            let vertices = reader.vertices(coordinates[material].first)?;
            let indices = reader.triangles(vertices.len())?;
            if indices.is_empty() {
                warnings.push(format!(
                    "{} of {name:?} has no triangles, and is left out",
                    reader.place
                ));
                continue;
            }
            let morphs =
                morph::morphs(document, primitive, vertices.len(), first_slider, &reader.place)?;
            let second_uvs = reader.second_uvs(coordinates[material], vertices.len(), warnings);
            let name = name.clone();
            let mut part =
                Part { name, material, vertices, indices, morphs, second_uvs, ..Part::default() };
            match node.skin {
                Some(skin) if reader.find(Semantic::Joints(0)).is_some() => {
                    reader.skin(&mut part, rigging, skin.value(), warnings)?
                }
                _ => {
                    part.copies = Some(Copies::one([mesh_index.value(), number]));
                    if let Some(transforms) = &transforms
                        && instances == Instances::All
                    {
                        part = instances::repeat(part, transforms, vertices_so_far, user)?;
                    }
                    rigging.fasten(&mut part, index)?;
                }
            }
            if reader.find(Semantic::Normals).is_none() {
                document.allowance.spend(
                    part.indices.len() as u64 * (VERTEX_NUMBERS + 6 * part.morphs.len() as u64),
                    &reader.place,
                )?;
                shade_flat(&mut part);
            }
            vertices_so_far += part.vertices.len();
            parts.push(part);
        }
    }
    Ok((parts, sliders))
}

/// Counts the vertices that these nodes claim, before any is read.
fn check_vertices(root: &Root, nodes: &[usize]) -> Result<(), Fault> {
    let count = |index: Index<Accessor>| Some(root.get(index)?.count.0);
    let claim = |primitive: &Primitive| {
        let find = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
        let own = count(find(Semantic::Positions)?)?;
        // With no normals, each corner of each triangle becomes a vertex.
        let corners = primitive.indices.and_then(count).unwrap_or(own);
        Some(match (find(Semantic::Normals), &primitive.mode) {
            (None, Checked::Valid(Mode::Triangles)) => own.max(corners),
            (None, Checked::Valid(Mode::TriangleStrip | Mode::TriangleFan)) => {
                own.max(corners.saturating_mul(3))
            }
            _ => own,
        })
    };
    let sum = |mesh: &Mesh| mesh.primitives.iter().filter_map(claim).fold(0, u64::saturating_add);
    let claims: Vec<u64> = root.meshes.iter().map(sum).collect();
    let mut total = 0_u64;
    for mesh in nodes.iter().filter_map(|&node| root.nodes[node].mesh) {
        total = total.saturating_add(claims.get(mesh.value()).copied().unwrap_or(0));
        if total > VERTICES as u64 {
            let cause =
                format!("with it the model has {total} vertices, but the limit is {VERTICES}");
            return Err(Fault::unsupported(format!("meshes[{mesh}]"), cause));
        }
    }
    Ok(())
}

/// glTF asks for flat shading where there are no normals.
fn shade_flat(part: &mut Part) {
    part.vertices = part.indices.iter().map(|&index| part.vertices[index as usize]).collect();
    let old = std::mem::replace(&mut part.indices, (0..part.vertices.len() as u32).collect());
    part.second_uvs =
        old.iter().flat_map(|&index| part.second_uvs.get(index as usize)).copied().collect();
    smooth_normals(&mut part.vertices, &part.indices);
    for morph in &mut part.morphs {
        let shifts = || old.iter().map(|&index| morph.changes[index as usize][0]);
        let shifted = |(vertex, shift): (&Vertex, _)| Vertex {
            position: (Vec3::from(vertex.position) + Vec3::from(shift)).into(),
            ..*vertex
        };
        let mut morphed: Vec<Vertex> = part.vertices.iter().zip(shifts()).map(shifted).collect();
        smooth_normals(&mut morphed, &part.indices);
        let tilts = morphed
            .iter()
            .zip(&part.vertices)
            .map(|(to, from)| (Vec3::from(to.normal) - Vec3::from(from.normal)).into());
        morph.changes = shifts().zip(tilts).map(Into::into).collect();
    }
}

struct Reader<'a> {
    document: &'a Document<'a>,
    primitive: &'a Primitive,
    place: String,
}

impl Reader<'_> {
    fn find(&self, semantic: Semantic) -> Option<Index<Accessor>> {
        self.primitive.attributes.get(&Checked::Valid(semantic)).copied()
    }

    /// One value for each of `count` vertices, or none if the attribute is absent.
    fn attribute<T>(
        &self,
        semantic: Semantic,
        count: usize,
        read: impl Fn(Index<Accessor>, &str) -> Result<Vec<T>, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let user = format!("{} of {}", semantic.to_string(), self.place);
        let Some(accessor) = self.find(semantic) else { return Ok(Vec::new()) };
        let values = read(accessor, &user)?;
        if values.len() != count {
            return Err(Fault::new(
                user,
                format!("it has {} values for {count} vertices", values.len()),
            ));
        }
        Ok(values)
    }

    fn vertices(&self, mapping: Mapping) -> Result<Vec<Vertex>, Fault> {
        let document = self.document;
        let Some(positions) = self.find(Semantic::Positions) else { return Ok(Vec::new()) };
        let claimed = item(&document.root.accessors, "accessors", positions, &self.place)?.count.0;
        document.allowance.spend(claimed.saturating_mul(VERTEX_NUMBERS), &self.place)?;
        let positions = document.floats(positions, &format!("POSITION of {}", self.place))?;
        let count = positions.len();
        let mut vertices: Vec<Vertex> = positions
            .into_iter()
            .map(|position| Vertex { position, ..Vertex::default() })
            .collect();

        let normals =
            self.attribute(Semantic::Normals, count, |index, user| document.floats(index, user))?;
        for (vertex, normal) in vertices.iter_mut().zip(normals) {
            vertex.normal = Vec3::from(normal).normalize_or(Vec3::Y).into();
        }
        let uvs = self.attribute(Semantic::TexCoords(mapping.set), count, |index, user| {
            document.floats(index, user)
        })?;
        for (vertex, uv) in vertices.iter_mut().zip(uvs) {
            vertex.uv = mapping.transform.transform_point2(uv.into()).into();
        }
        let colours = self
            .attribute(Semantic::Colors(0), count, |index, user| document.colours(index, user))?;
        for (vertex, colour) in vertices.iter_mut().zip(colours) {
            vertex.colour = colour.map(|part| (part * 65_535.0).round() as u16);
        }
        Ok(vertices)
    }

    /// A fault in these is only a warning, as a model can do without them.
    fn second_uvs(
        &self,
        coordinates: Coordinates,
        count: usize,
        warnings: &mut Vec<String>,
    ) -> Vec<[f32; 2]> {
        let Some(set) = coordinates.second else { return Vec::new() };
        let read = |index, user: &str| self.document.floats(index, user);
        self.attribute(Semantic::TexCoords(set), count, read).unwrap_or_else(|fault| {
            warnings.push(format!("{fault}; it is drawn without these coordinates"));
            Vec::new()
        })
    }

    fn triangles(&self, vertices: usize) -> Result<Vec<u32>, Fault> {
        let mut indices = match self.primitive.indices {
            Some(index) if vertices > 0 => self
                .document
                .integers::<1>(index, &format!("indices of {}", self.place))?
                .into_flattened(),
            _ => (0..vertices as u32).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices) {
            return Err(Fault::new(
                &self.place,
                format!("index {index} is past its {vertices} vertices"),
            ));
        }
        let thirds = 2..indices.len();
        Ok(match known(&self.primitive.mode, &self.place, "mode")? {
            Mode::Triangles => {
                indices.truncate(indices.len() / 3 * 3);
                indices
            }
            Mode::TriangleStrip => thirds
                .flat_map(|at| [at - 2, at - 1 + at % 2, at - at % 2])
                .map(|at| indices[at])
                .collect(),
            Mode::TriangleFan => {
                thirds.flat_map(|at| [at - 1, at, 0]).map(|at| indices[at]).collect()
            }
            _ => Vec::new(),
        })
    }

    /// Reads every set of weights, and keeps each vertex's heaviest four.
    fn skin(
        &self,
        part: &mut Part,
        rigging: &mut Rigging,
        skin: usize,
        warnings: &mut Vec<String>,
    ) -> Result<(), Fault> {
        let document = self.document;
        let count = part.vertices.len();
        let mut sets = Vec::new();
        for set in (0..).take_while(|&set| self.find(Semantic::Joints(set)).is_some()) {
            let joints = self.attribute(Semantic::Joints(set), count, |index, user| {
                document.integers::<4>(index, user)
            })?;
            let weights = self.attribute(Semantic::Weights(set), count, |index, user| {
                document.floats::<4>(index, user)
            })?;
            if weights.is_empty() {
                return Err(Fault::new(
                    &self.place,
                    format!("it has JOINTS_{set} but no WEIGHTS_{set}"),
                ));
            }
            sets.push((joints, weights));
        }
        let influences = |vertex: usize| {
            sets.iter().flat_map(move |(joints, weights)| {
                joints[vertex].into_iter().zip(weights[vertex].map(f64::from))
            })
        };
        rigging.weigh(part, skin, influences, &self.place, warnings)
    }
}
