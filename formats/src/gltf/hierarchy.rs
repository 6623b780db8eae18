//! Nodes and skins.

use glam::{DAffine3, DQuat, DVec3, Mat4, Vec3, Vec4};
use gltf::json;
use gltf::json::animation::Property;
use gltf::json::validation::Checked;
use teem_animation::model::Transform;

use super::document::{Document, item};
use crate::Fault;
use crate::rigging::{Rigging, SceneNode};

fn affine(columns: &[f32; 16]) -> DAffine3 {
    DAffine3::from_mat4(Mat4::from_cols_array(columns).as_dmat4())
}

/// A constant matrix, and then a transform that clips can replace.
fn local(node: &json::Node, can_move: bool) -> (DAffine3, Transform) {
    let vector = |values: Option<[f32; 3]>, default| {
        values.map_or(default, |values| Vec3::from(values).as_dvec3())
    };
    let rotation = node.rotation.map_or(Vec4::W, |rotation| rotation.0.into()).as_dvec4();
    let transform = Transform {
        translation: vector(node.translation, DVec3::ZERO),
        rotation: rotation.try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4),
        scale: vector(node.scale, DVec3::ONE),
        shear: DVec3::ZERO,
    };
    match node.matrix.as_ref().map(affine).filter(|matrix| *matrix != DAffine3::IDENTITY) {
        None => (DAffine3::IDENTITY, transform),
        // Clips replace a joint's transform however it is written. glTF forbids that for a matrix, but exporters do it.
        Some(matrix) if can_move && matrix.matrix3.determinant().is_normal() => {
            let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
            let plain =
                Transform { translation, rotation: rotation.normalize(), scale, ..transform };
            let is_sheared =
                !plain.matrix().matrix3.abs_diff_eq(matrix.matrix3, 1e-4 * scale.length());
            let sheared = if is_sheared { Transform::of_matrix(matrix) } else { None };
            (DAffine3::IDENTITY, sheared.unwrap_or(plain))
        }
        Some(matrix) => (matrix, Transform::default()),
    }
}

/// Every node with its parent, depth first.
fn traverse(root: &json::Root) -> Result<Vec<(usize, Option<usize>)>, Fault> {
    let mut parents = vec![None; root.nodes.len()];
    for (index, node) in root.nodes.iter().enumerate() {
        let place = format!("nodes[{index}]");
        let (matrix, rest) = local(node, false);
        if !(matrix * rest.matrix()).is_finite() {
            return Err(Fault::new(place, "its transform is infinite"));
        }
        for &child in node.children.iter().flatten() {
            item(&root.nodes, "nodes", child, &place)?;
            if parents[child.value()].replace(index).is_some() {
                return Err(Fault::new(format!("nodes[{child}]"), "it has two parents"));
            }
        }
    }
    let mut waiting: Vec<usize> =
        (0..parents.len()).rev().filter(|&node| parents[node].is_none()).collect();
    let mut order = Vec::new();
    let mut reached = vec![false; parents.len()];
    while let Some(node) = waiting.pop() {
        order.push((node, parents[node]));
        reached[node] = true;
        waiting.extend(root.nodes[node].children.iter().flatten().rev().map(|child| child.value()));
    }
    match reached.iter().position(|reached| !reached) {
        Some(node) => Err(Fault::new(format!("nodes[{node}]"), "its parents form a cycle")),
        None => Ok(order),
    }
}

/// For each node, whether any of `indices` names it.
fn marked(
    root: &json::Root,
    indices: impl Iterator<Item = (String, json::Index<json::Node>)>,
) -> Result<Vec<bool>, Fault> {
    let mut marks = vec![false; root.nodes.len()];
    for (user, index) in indices {
        item(&root.nodes, "nodes", index, &user)?;
        marks[index.value()] = true;
    }
    Ok(marks)
}

fn in_scene(root: &json::Root, order: &[(usize, Option<usize>)]) -> Result<Vec<bool>, Fault> {
    let scene = root.scene.map(|scene| item(&root.scenes, "scenes", scene, "scene")).transpose()?;
    let Some(scene) = scene.or(root.scenes.first()) else {
        return Ok(vec![true; root.nodes.len()]);
    };
    let mut shown = marked(root, scene.nodes.iter().map(|&node| ("the scene".to_owned(), node)))?;
    for &(node, parent) in order {
        shown[node] |= parent.is_some_and(|parent| shown[parent]);
    }
    Ok(shown)
}

/// The rigging, and the nodes of the scene that have meshes.
pub(super) fn read(document: &Document) -> Result<(Rigging, Vec<usize>), Fault> {
    let root = &document.root;
    let order = traverse(root)?;
    let skins = root.skins.iter().enumerate();
    let in_skin = marked(
        root,
        skins.flat_map(|(index, skin)| {
            skin.joints.iter().map(move |&node| (format!("skins[{index}]"), node))
        }),
    )?;
    let targets = root.animations.iter().enumerate().flat_map(|(index, animation)| {
        let moves = |channel: &&json::animation::Channel| {
            channel.target.path != Checked::Valid(Property::MorphTargetWeights)
        };
        animation
            .channels
            .iter()
            .filter(moves)
            .map(move |channel| (format!("animations[{index}]"), channel.target.node))
    });
    let animated = marked(root, targets)?;
    let shown = in_scene(root, &order)?;
    let is_drawn = |node: &usize| shown[*node] && root.nodes[*node].mesh.is_some();

    let describe = |(index, node): (usize, &json::Node)| {
        let (matrix, rest) =
            local(node, in_skin[index] || animated[index] || root.meshes.is_empty());
        SceneNode {
            name: node.name.clone(),
            parent: None,
            matrix,
            rest,
            is_bone: in_skin[index],
            is_animated: animated[index],
            has_rigid_mesh: is_drawn(&index) && node.skin.is_none(),
        }
    };
    let mut nodes = Vec::from_iter(root.nodes.iter().enumerate().map(describe));
    order.iter().for_each(|&(node, parent)| nodes[node].parent = parent);
    let mut rigging = Rigging::new(nodes, &Vec::from_iter(order.iter().map(|entry| entry.0)))?;
    add_skins(document, &mut rigging)?;
    Ok((rigging, (0..order.len()).filter(is_drawn).collect()))
}

fn add_skins(document: &Document, rigging: &mut Rigging) -> Result<(), Fault> {
    for (index, skin) in document.root.skins.iter().enumerate() {
        let place = format!("skins[{index}]");
        let matrices = match skin.inverse_bind_matrices {
            Some(accessor) => document.floats(accessor, &place)?.iter().map(affine).collect(),
            None => vec![DAffine3::IDENTITY; skin.joints.len()],
        };
        if matrices.len() < skin.joints.len() {
            let cause = format!(
                "it has {} joints but {} inverse bind matrices",
                skin.joints.len(),
                matrices.len()
            );
            return Err(Fault::new(place, cause));
        }
        rigging.add_skin(skin.joints.iter().map(|node| node.value()).zip(matrices));
    }
    Ok(())
}

/// The name of a node's parent, if that is no joint. Optimisers move meshes to unnamed children.
pub(super) fn holder_name(rigging: &Rigging, root: &json::Root, node: usize) -> Option<String> {
    let parent =
        rigging.nodes[node].parent.filter(|&parent| rigging.joint_of_node[parent].is_none())?;
    let holder = &root.nodes[parent];
    if holder.children.as_ref()?.len() == 1 { holder.name.clone() } else { None }
}
