//! Meshes, as parts that are skinned to the one skeleton.

use std::collections::{BTreeMap, HashMap};

use glam::{DAffine3, DVec3};
use teem_animation::model::{Copies, ModelData, Morph, Part, Slider, Vertex};
use teem_table::limits;
use ufbx::{BlendChannel, Mesh, MeshPart, Node, Scene, SkinDeformer};

use super::material::texture_of;
use super::scaling::owner_of;
use super::{affine, index_of, vector};
use crate::Fault;
use crate::allowance::{Allowance, VERTEX_NUMBERS};
use crate::rigging::Rigging;

/// The share by which the bind matrices that two meshes have for a bone may differ, and still be one.
const ROUNDING: f64 = 1e-4;

fn finite_or_zero(number: f64) -> f32 {
    let number = number as f32;
    if number.is_finite() { number } else { 0.0 }
}

pub(super) fn skin_of(mesh: &Mesh) -> Option<&SkinDeformer> {
    let mut skins = mesh.skin_deformers.iter().map(|skin| &**skin);
    skins.find(|skin| skin.clusters.iter().any(|own| own.num_weights > 0))
}

/// Adds a skin, and returns its index and the transform from its mesh's space to the one that all skins bind in.
fn add_skin(
    skin: &SkinDeformer,
    rigging: &mut Rigging,
    place: &str,
) -> Result<(usize, DAffine3), Fault> {
    let bone = |cluster: &ufbx::Ref<ufbx::SkinCluster>| {
        Some((index_of(owner_of(cluster.bone_node.as_ref()?)), affine(&cluster.geometry_to_bone)))
    };
    let bones: Option<Vec<_>> = skin.clusters.iter().map(bone).collect();
    let bones = bones.ok_or_else(|| Fault::new(place, "its skin has weights for no bone"))?;
    let as_others = |&(node, to_bone): &(usize, DAffine3)| {
        Some(rigging.inverse_bind(node)?.inverse() * to_bone)
    };
    let own = affine(&skin.clusters[0].bind_to_world) * bones[0].1;
    let is_usable = |matrix: &DAffine3| matrix.is_finite() && matrix.inverse().is_finite();
    let to_common =
        bones.iter().filter_map(as_others).chain([own]).find(is_usable).unwrap_or_default();
    let mut entries = Vec::new();
    for (node, to_bone) in bones {
        let matrix = to_bone * to_common.inverse();
        if !matrix.is_finite() {
            return Err(Fault::new(place, "its skin has a matrix that is NaN or infinite"));
        }
        let is_same = |known: &DAffine3| {
            let difference = known.inverse() * matrix;
            let reach = known.inverse().translation.length().max(1.0);
            difference.matrix3.abs_diff_eq(Default::default(), ROUNDING)
                && difference.translation.length() < ROUNDING * reach
        };
        entries.push((node, rigging.inverse_bind(node).filter(is_same).unwrap_or(matrix)));
    }
    Ok((rigging.add_skin(entries.into_iter()), to_common))
}

/// The vertex at a corner of a face, with no joints yet.
fn vertex_at(
    mesh: &Mesh,
    corner: usize,
    texture: Option<&ufbx::Texture>,
    uvs: &ufbx::VertexVec2,
) -> Vertex {
    let mut vertex = Vertex {
        position: vector(mesh.vertex_position[corner]).as_vec3().into(),
        normal: [0.0, 1.0, 0.0],
        ..Vertex::default()
    };
    if mesh.vertex_normal.exists {
        vertex.normal = vector(mesh.vertex_normal[corner]).normalize_or(DVec3::Y).as_vec3().into();
    }
    if uvs.exists {
        let to_texture = texture.map(|texture| affine(&texture.uv_to_texture)).unwrap_or_default();
        let point = to_texture.transform_point3(DVec3::new(uvs[corner].x, uvs[corner].y, 0.0));
        // FBX counts rows from the bottom.
        vertex.uv = [point.x, 1.0 - point.y].map(finite_or_zero);
    }
    // Under a texture, colours are mostly masks for a game's own shader.
    if mesh.vertex_color.exists && texture.is_none() {
        let ufbx::Vec4 { x, y, z, .. } = mesh.vertex_color[corner];
        vertex.colour = [x, y, z, 1.0].map(|part| (part * 65_535.0).round() as u16);
    }
    vertex
}

/// The vertices of the faces that have one material, the indices of their triangles, and each vertex's point of the mesh.
fn triangles(
    mesh: &Mesh,
    faces: &MeshPart,
    texture: Option<&ufbx::Texture>,
) -> (Vec<Vertex>, Vec<u32>, Vec<u32>) {
    let named =
        |texture: &ufbx::Texture| mesh.uv_sets.iter().find(|set| *set.name == *texture.uv_set);
    let uvs = texture.and_then(named).map_or(&mesh.vertex_uv, |set| &set.vertex_uv);
    let mut vertices = Vec::new();
    let mut indices = Vec::new();
    let mut points = Vec::new();
    let mut known = HashMap::new();
    let mut corners = vec![0; 3 * mesh.max_face_triangles];
    for &face in &faces.face_indices {
        let count = ufbx::triangulate_face(&mut corners, mesh, mesh.faces[face as usize]);
        for &corner in &corners[..3 * count as usize] {
            let vertex = vertex_at(mesh, corner as usize, texture, uvs);
            let point = mesh.vertex_indices[corner as usize];
            let key = (
                point,
                vertex.normal.map(f32::to_bits),
                vertex.uv.map(f32::to_bits),
                vertex.colour,
            );
            indices.push(*known.entry(key).or_insert_with(|| {
                vertices.push(vertex);
                points.push(point);
                vertices.len() as u32 - 1
            }));
        }
    }
    (vertices, indices, points)
}

/// What a channel's whole shape adds at some points of its mesh.
fn changes(channel: &BlendChannel, points: &[u32]) -> Vec<[[f32; 3]; 2]> {
    let change = |point: &u32| {
        let shape = channel.target_shape.as_deref()?;
        let index = ufbx::get_blend_shape_offset_index(shape, *point as usize) as usize;
        let shift = vector(*shape.position_offsets.get(index)?);
        let tilt = shape.normal_offsets.get(index).map_or(DVec3::ZERO, |tilt| vector(*tilt));
        let change = [shift, tilt].map(|own| own.as_vec3());
        change.iter().all(|own| own.is_finite()).then(|| change.map(Into::into))
    };
    points.iter().map(|point| change(point).unwrap_or_default()).collect()
}

struct Reader<'a> {
    rigging: &'a mut Rigging,
    allowance: &'a Allowance,
    model: &'a mut ModelData,
    /// That of each channel's element.
    sliders: BTreeMap<u32, usize>,
    vertices: usize,
}

impl Reader<'_> {
    fn slider(&mut self, channel: &BlendChannel, part: &str) -> Result<usize, Fault> {
        if let Some(&known) = self.sliders.get(&channel.element.element_id) {
            return Ok(known);
        }
        let name = &*channel.element.name;
        if channel.keyframes.len() > 1 {
            let warning = format!("blend shape {name:?} has shapes in between, which are left out");
            self.model.warnings.push(warning);
        }
        let rest = finite_or_zero(channel.weight);
        let slider = Slider::add(&mut self.model.sliders, part, name, rest)
            .map_err(|error| Fault::new(format!("mesh {part:?}"), error))?;
        self.sliders.insert(channel.element.element_id, slider);
        Ok(slider)
    }

    /// `skin` is what [`add_skin`] gave for it.
    fn add(
        &mut self,
        node: &Node,
        mesh: &Mesh,
        skin: Option<(usize, DAffine3)>,
    ) -> Result<(), Fault> {
        let name = match &*owner_of(node).element.name {
            "" => format!("node {}", index_of(node)),
            name => name.into(),
        };
        let place = &format!("mesh {name:?}");
        self.allowance.spend(3 * mesh.num_triangles as u64 + mesh.num_faces as u64, place)?;
        if mesh.num_triangles > limits::TRIANGLES {
            let cause = format!("it has over {} triangles, which is the limit", limits::TRIANGLES);
            return Err(Fault::unsupported(place, cause));
        }
        for faces in mesh.material_parts.iter().filter(|faces| faces.num_triangles > 0) {
            let material = node.materials.get(faces.index as usize);
            let (vertices, indices, points) =
                triangles(mesh, faces, material.and_then(|own| texture_of(own)));
            self.count(&vertices, place)?;
            let mut morphs = Vec::new();
            for channel in mesh.blend_deformers.iter().flat_map(|blend| &blend.channels) {
                self.allowance.spend(6 * points.len() as u64, place)?;
                morphs.push(Morph {
                    slider: self.slider(channel, &name)?,
                    changes: changes(channel, &points),
                });
            }
            let default = self.model.materials.len() - 1;
            let material = material.map_or(default, |own| own.element.typed_id as usize);
            let mut part =
                Part { name: name.clone(), material, vertices, indices, morphs, ..Part::default() };
            match skin.zip(skin_of(mesh)) {
                Some(((index, to_common), skin)) => {
                    let influences = |vertex: usize| {
                        let own = skin.vertices.get(points[vertex] as usize).into_iter();
                        let weights = own.flat_map(|own| {
                            &skin.weights.as_ref()[own.weight_begin as usize..]
                                [..own.num_weights as usize]
                        });
                        weights.map(|weight| (weight.cluster_index, weight.weight))
                    };
                    self.rigging.weigh(
                        &mut part,
                        index,
                        influences,
                        place,
                        &mut self.model.warnings,
                    )?;
                    part.transform(to_common);
                }
                None => {
                    let shape = [mesh.element.typed_id, faces.index].map(|number| number as usize);
                    part.copies = Some(Copies::one(shape));
                    part.transform(affine(&node.geometry_to_node));
                    self.rigging.fasten(&mut part, index_of(node))?;
                }
            }
            self.model.parts.push(part);
        }
        Ok(())
    }

    fn count(&mut self, vertices: &[Vertex], place: &str) -> Result<(), Fault> {
        self.vertices += vertices.len();
        if self.vertices > limits::VERTICES {
            let cause = format!(
                "with it the model has over {} vertices, which is the limit",
                limits::VERTICES
            );
            return Err(Fault::unsupported(place, cause));
        }
        if !vertices.iter().flat_map(|vertex| vertex.position).all(f32::is_finite) {
            return Err(Fault::new(place, "it has a vertex that is NaN or infinite"));
        }
        self.allowance.spend(vertices.len() as u64 * VERTEX_NUMBERS, place)
    }
}

/// Adds the meshes of the nodes that are `shown`, and their sliders. Returns the slider of each channel's element.
pub(super) fn add_parts(
    scene: &Scene,
    shown: &[bool],
    rigging: &mut Rigging,
    allowance: &Allowance,
    model: &mut ModelData,
) -> Result<BTreeMap<u32, usize>, Fault> {
    let mut drawn = Vec::new();
    for node in &scene.nodes {
        let Some(mesh) = node.mesh.as_deref() else { continue };
        let place = &format!("mesh {:?}", &*node.element.name);
        allowance.spend(skin_of(mesh).map_or(0, |skin| 32 * skin.clusters.len() as u64), place)?;
        let skin = skin_of(mesh).map(|skin| add_skin(skin, rigging, place)).transpose()?;
        if shown[index_of(node)] {
            drawn.push((node, mesh, skin));
        }
    }
    let mut reader = Reader { rigging, allowance, model, sliders: BTreeMap::new(), vertices: 0 };
    drawn.into_iter().try_for_each(|(node, mesh, skin)| reader.add(node, mesh, skin))?;
    Ok(reader.sliders)
}
