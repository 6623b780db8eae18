//! What a level that is made from a model looks like.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3, Vec3Swizzles, Vec4};
use teem_animation::model::{Material, ModelData, Part};
use teem_animation::pose;
use teem_navigation::level::{Mesh, Scenery, SceneryMesh, SceneryVertex};

/// The fewest triangles that instancing must save, as each instanced mesh takes a draw of its own.
const WORTH_A_DRAW: usize = 256;

/// Metres by which a top that is added lies under the ground, so that it does not flicker with one that the file has.
const UNDER: f32 = 0.003;

/// One of a part's copies of a file's mesh, or all of a part.
#[derive(Clone, Copy)]
struct Piece<'a> {
    part: &'a Part,
    /// Which of how many it is.
    number: usize,
    count: usize,
    /// From the file's mesh to the world.
    transform: DAffine3,
}

impl Piece<'_> {
    fn triangles(&self) -> usize {
        self.part.indices.len() / self.count / 3
    }

    /// Adds it as it stands in the world, measured from `origin`.
    fn add_to(&self, mesh: &mut SceneryMesh, skin: &[DAffine3], origin: DVec3) {
        let Self { part, number, count, .. } = *self;
        let each = part.vertices.len() / count;
        let first = number * each;
        let joint_of = |vertex: usize| skin[usize::from(part.vertices[vertex].joints[0])].matrix3;
        for triangle in part.indices.as_chunks::<3>().0[number * self.triangles()..]
            .iter()
            .take(self.triangles())
        {
            let [a, b, c] = triangle.map(|index| index - first as u32 + mesh.vertices.len() as u32);
            let is_mirrored = joint_of(triangle[0] as usize).determinant() < 0.0;
            mesh.indices.extend(if is_mirrored { [a, c, b] } else { [a, b, c] });
        }
        for index in first..first + each {
            let vertex = &part.vertices[index];
            let normal =
                joint_of(index).inverse().transpose() * Vec3::from(vertex.normal).as_dvec3();
            mesh.vertices.push(SceneryVertex {
                position: (vertex.skinned(skin) - origin).as_vec3().into(),
                normal: normal.normalize_or(DVec3::Y).as_vec3().into(),
                uvs: [vertex.uv, part.second_uvs.get(index).copied().unwrap_or_default()],
                colour: vertex.colour,
            });
        }
    }
}

/// An empty one of a material, with one copy where it is.
pub(super) fn unmoved_mesh(material: usize) -> SceneryMesh {
    let mut mesh = SceneryMesh::default();
    mesh.material = material;
    mesh.placements.push(pose::rows(DAffine3::IDENTITY));
    mesh
}

pub(super) fn scenery(meshes: Vec<SceneryMesh>, materials: Vec<Material>) -> Scenery {
    let mut scenery = Scenery::default();
    scenery.meshes = meshes;
    scenery.materials = materials;
    scenery
}

/// For each material, the first that looks the same. Some exporters give every mesh its own.
pub(super) fn first_alike(materials: &[Material]) -> Vec<usize> {
    let mut firsts = HashMap::new();
    let likeness = |material: &Material| {
        let textures = material.textures().map(|texture| {
            texture.map(|own| {
                (
                    Arc::as_ptr(&own.image),
                    own.wrap,
                    own.nearest,
                    own.takes_second_uvs,
                    own.transform,
                )
            })
        });
        let mut plain = material.without_textures();
        plain.name.clear();
        format!("{plain:?} {textures:?}")
    };
    let numbered = materials.iter().enumerate();
    numbered.map(|(index, material)| *firsts.entry(likeness(material)).or_insert(index)).collect()
}

/// Gives a top to each one-sided face that people walk on the back of, or they would stand on nothing.
pub(super) fn show_ground(scenery: &mut Scenery, ground: &Mesh) {
    for mesh in
        scenery.meshes.iter_mut().filter(|mesh| !scenery.materials[mesh.material].double_sided)
    {
        let mut tops = Vec::new();
        for corners in mesh.indices.as_chunks::<3>().0 {
            let vertices = corners.map(|index| mesh.vertices[index as usize]);
            let is_walked_on = |rows: &[[f32; 4]; 3]| {
                let [a, b, c] = vertices.map(|vertex| {
                    let point = Vec3::from(vertex.position).extend(1.0);
                    Vec3::from(rows.map(|row| Vec4::from(row).dot(point)))
                });
                let middle = (a + b + c) / 3.0;
                (b - a).cross(c - a).normalize_or_zero().y < -0.5
                    && (ground.locate(middle.xz(), Some(middle.y), 0.0))
                        .is_some_and(|place| (ground.height(place) - middle.y).abs() < UNDER)
            };
            if mesh.placements.iter().any(is_walked_on) {
                tops.extend([0, 2, 1].map(|corner| {
                    let normal = Vec3::from(vertices[corner].normal);
                    let position = (Vec3::from(vertices[corner].position) + normal * UNDER).into();
                    SceneryVertex { position, normal: (-normal).into(), ..vertices[corner] }
                }));
            }
        }
        mesh.indices.extend((mesh.vertices.len() as u32..).take(tops.len()));
        mesh.vertices.extend(tops);
    }
}

/// The first of these, placed as each of them is.
fn instanced(pieces: &[Piece], skin: &[DAffine3]) -> SceneryMesh {
    let first = pieces[0];
    let origin = first.transform.translation;
    let mut mesh = unmoved_mesh(first.part.material);
    first.add_to(&mut mesh, skin, origin);
    let to_file = first.transform.inverse() * DAffine3::from_translation(origin);
    mesh.placements = pieces.iter().map(|piece| pose::rows(piece.transform * to_file)).collect();
    mesh
}

/// That of a model at rest, unless its file gives it no colours. `scale` is its metres for each unit.
pub(super) fn of_model(model: &ModelData, scale: f32) -> Option<Scenery> {
    let default = model.materials.len().saturating_sub(1);
    let has_colours = |part: &Part| {
        part.material != default || part.vertices.iter().any(|own| own.colour != [u16::MAX; 4])
    };
    if !model.parts.iter().any(has_colours) {
        return None;
    }
    let to_metres = DAffine3::from_scale(DVec3::splat(scale.into()));
    let rest = model.skeleton.rest_skin();
    let skin = Vec::from_iter(rest.into_iter().map(|joint| to_metres * joint));

    // By material, and then by the file's mesh and whether it is mirrored.
    let mut groups = BTreeMap::<_, Vec<Piece>>::new();
    let firsts = first_alike(&model.materials);
    for part in &model.parts {
        let material = firsts[part.material];
        let Some((copies, joint)) = part.copies.as_ref().zip(part.joint) else {
            let whole = Piece { part, number: 0, count: 1, transform: DAffine3::IDENTITY };
            groups.entry((material, None)).or_default().push(whole);
            continue;
        };
        for (number, &transform) in copies.transforms.iter().enumerate() {
            let transform = skin[joint] * transform;
            let is_mirrored = transform.matrix3.determinant() < 0.0;
            let shape = transform.inverse().is_finite().then_some((copies.shape, is_mirrored));
            let piece = Piece { part, number, count: copies.transforms.len(), transform };
            groups.entry((material, shape)).or_default().push(piece);
        }
    }
    let mut meshes = Vec::new();
    let mut merged = BTreeMap::new();
    for ((material, shape), pieces) in groups {
        if shape.is_some() && (pieces.len() - 1) * pieces[0].triangles() >= WORTH_A_DRAW {
            meshes.push(instanced(&pieces, &skin));
        } else {
            let mesh = merged.entry(material).or_insert_with(|| unmoved_mesh(material));
            pieces.iter().for_each(|piece| piece.add_to(mesh, &skin, DVec3::ZERO));
        }
    }
    meshes.extend(merged.into_values());
    Some(scenery(meshes, model.materials.clone()))
}
