//! FBX, binary and text, through `ufbx`. The model is in metres with +Y up, whatever the file's are.

mod animation;
mod material;
mod mesh;
mod scaling;

use std::path::Path;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use teem_animation::model::{ModelData, Transform};
use teem_table::limits;
use ufbx::{AllocatorOpts, ErrorType, Node, Scene};

use crate::allowance::Allowance;
use crate::rigging::{Rigging, SceneNode};
use crate::{Fault, LoadErrorKind, Loader};

/// The most nodes, which a level may have many of.
const MOST_NODES: usize = 1 << 20;

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}

fn affine(matrix: &ufbx::Matrix) -> DAffine3 {
    let ufbx::Matrix { m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23 } = *matrix;
    let linear = DMat3::from_cols_array(&[m00, m10, m20, m01, m11, m21, m02, m12, m22]);
    DAffine3::from_mat3_translation(linear, DVec3::new(m03, m13, m23))
}

fn transform(ufbx::Transform { translation, rotation, scale }: ufbx::Transform) -> Transform {
    Transform {
        translation: vector(translation),
        rotation: DQuat::from_xyzw(rotation.x, rotation.y, rotation.z, rotation.w).normalize(),
        scale: vector(scale),
        ..Transform::default()
    }
}

fn rest_of(node: &Node) -> Transform {
    scaling::without_helpers(node, |node| transform(node.local_transform))
}

fn index_of(node: &Node) -> usize {
    node.element.typed_id as usize
}

/// Lets `ufbx` take as much memory as the numbers that are left would.
fn allocator(allowance: &Allowance) -> AllocatorOpts {
    AllocatorOpts { memory_limit: (4 * allowance.left() as usize).max(1), ..Default::default() }
}

fn refusal(place: &str, error: &ufbx::Error) -> Fault {
    let (cause, kind) = match error.type_ {
        ErrorType::TruncatedFile | ErrorType::EmptyFile => {
            ("the file is cut short", LoadErrorKind::Malformed)
        }
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
            ("the file expands past the limit for one of its size", LoadErrorKind::Unsupported)
        }
        ErrorType::UnsupportedVersion => {
            ("this version of FBX is not read", LoadErrorKind::Unsupported)
        }
        _ => ("the file is garbled, cut short or not FBX", LoadErrorKind::Malformed),
    };
    let detail = [&*error.description, error.info()].join(" ");
    Fault::new(place, format!("{cause}: {}", detail.trim_end())).of_kind(kind)
}

fn open(bytes: &[u8], allowance: &Allowance) -> Result<ufbx::SceneRoot, Fault> {
    // `ufbx` reads only UTF-8, and text may have been saved again by an editor.
    let is_binary = bytes.starts_with(b"Kaydara FBX Binary");
    let text = (!is_binary).then(|| crate::text::lines(bytes)).transpose()?;
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(allowance),
        result_allocator: allocator(allowance),
        file_format: ufbx::FileFormat::Fbx,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        space_conversion: ufbx::SpaceConversion::TransformRoot,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        node_depth_limit: limits::JOINTS as u32,
        ..Default::default()
    };
    ufbx::load_memory(text.as_ref().map_or(bytes, |text| text.as_bytes()), options)
        .map_err(|error| refusal("", &error))
}

/// For each node, whether it shows. Of the levels of detail in a group, only the first does.
fn shown(scene: &Scene) -> Vec<bool> {
    let mut shown = vec![true; scene.nodes.len()];
    for node in &scene.nodes {
        let has_levels = node.attrib_type == ufbx::ElementType::LodGroup;
        for (number, child) in node.children.iter().enumerate() {
            shown[index_of(child)] = shown[index_of(node)] && !(has_levels && number > 0);
        }
        // Animators hide bones, and leave what hangs from them in view.
        shown[index_of(node)] &= node.visible;
    }
    shown
}

fn rigging(scene: &Scene, shown: &[bool], takes: &[animation::Take]) -> Result<Rigging, Fault> {
    let has_skin = scene.meshes.iter().any(|mesh| mesh::skin_of(mesh).is_some());
    let describe = |node: &ufbx::Ref<Node>| {
        let rest = rest_of(node);
        let name = &*node.element.name;
        if !rest.matrix().is_finite() {
            return Err(Fault::new(format!("node {name:?}"), "its transform is NaN or infinite"));
        }
        let is_rigid = node.mesh.as_ref().is_some_and(|mesh| mesh::skin_of(mesh).is_none());
        Ok(SceneNode {
            name: (!name.is_empty()).then(|| name.into()),
            parent: node.parent.as_deref().map(index_of),
            matrix: DAffine3::IDENTITY,
            rest,
            is_bone: false,
            is_animated: false,
            has_rigid_mesh: is_rigid && shown[index_of(node)],
        })
    };
    let mut nodes = scene.nodes.iter().map(describe).collect::<Result<Vec<_>, _>>()?;
    let bound = scene.skin_clusters.iter().filter_map(|cluster| cluster.bone_node.as_deref());
    let marked = scene.nodes.iter().filter(|node| !has_skin && node.bone.is_some());
    for bone in bound.chain(marked.map(|node| &**node)) {
        nodes[index_of(scaling::owner_of(bone))].is_bone = true;
    }
    for node in takes.iter().flat_map(|take| take.moved_nodes(scene)) {
        nodes[node].is_animated = true;
    }
    // The kernels keep least in hand when a branch is finished before the next.
    let mut order = Vec::new();
    let mut waiting = Vec::from_iter(scene.nodes.iter().filter(|node| node.parent.is_none()));
    while let Some(node) = waiting.pop() {
        order.push(index_of(node));
        waiting.extend(node.children.iter().rev());
    }
    Rigging::new(nodes, &order)
}

pub(crate) fn import(loader: &Loader, bytes: &[u8], path: &Path) -> Result<ModelData, Fault> {
    let allowance = Allowance::new(bytes.len());
    let scene = open(bytes, &allowance)?;
    if scene.nodes.len() < 2 {
        return Err(Fault::new("Objects", "there are no nodes, so it has no mesh and no skeleton"));
    }
    if scene.nodes.len() > MOST_NODES {
        let cause = format!("there are over {MOST_NODES} nodes, which is the limit");
        return Err(Fault::unsupported("Objects", cause));
    }
    let mut model = ModelData::default();
    let takes = animation::takes(&scene, &allowance)?;
    let shown = shown(&scene);
    let mut rigging = rigging(&scene, &shown, &takes)?;
    model.materials = material::materials(&scene, loader, path, &allowance, &mut model.warnings);
    let sliders = mesh::add_parts(&scene, &shown, &mut rigging, &allowance, &mut model)?;
    let clip = |(index, take): (usize, &animation::Take)| take.clip(index, &rigging, &sliders);
    model.clips = takes.iter().enumerate().map(clip).collect::<Result<_, _>>()?;
    (model.skeleton, model.skin_joints) = rigging.finish();
    model.to_file =
        Some(affine(&scene.root_node.node_to_world).inverse()).filter(DAffine3::is_finite);
    Ok(model)
}
