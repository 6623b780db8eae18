//! Nodes and skins, flattened into one skeleton.
//!
//! A node becomes a joint if a skin lists it, or if it is animated and carries a joint or a mesh.
//! In a file of clips alone, so do all that are animated and those under them. All other nodes are
//! folded into the joints and meshes below them.

use glam::{DAffine3, DQuat, DVec3, Mat4, Vec3, Vec4};
use gltf::json;
use gltf::json::animation::Property;
use gltf::json::validation::Checked;
use teem_animation::model::{Joint, Skeleton, Socket, Transform};
use teem_table::limits;

use super::document::{Document, item};
use crate::Fault;

/// Where a node is: under which joint, and where in that joint's space.
#[derive(Clone, Copy, Default)]
struct Anchor {
    joint: Option<usize>,
    relative: DAffine3,
}

pub(super) struct Hierarchy {
    joints: Vec<Joint>,
    skin_joints: Vec<usize>,
    anchors: Vec<Anchor>,
    parents: Vec<Option<usize>>,
    /// For each node, its joint if it is one.
    pub joint_of_node: Vec<Option<usize>>,
    /// The nodes of the scene that have meshes.
    pub drawn: Vec<usize>,
    /// For each entry of each skin: a joint, and the inverse bind matrix that is still to be
    /// given to it, if the joint has another.
    skins: Vec<Vec<(usize, Option<DAffine3>)>>,
    /// The joint that meshes outside the skeleton hang from.
    ground: Option<usize>,
}

fn affine(columns: &[f32; 16]) -> DAffine3 {
    DAffine3::from_mat4(Mat4::from_cols_array(columns).as_dmat4())
}

/// A constant matrix, and then a transform that clips can replace.
fn local(node: &json::Node, animated: bool) -> (DAffine3, Transform) {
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
        // glTF forbids animating a matrix, but exporters do it.
        Some(matrix) if animated && matrix.matrix3.determinant().is_normal() => {
            let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
            (
                DAffine3::IDENTITY,
                Transform { translation, rotation: rotation.normalize(), scale, ..transform },
            )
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
    let (mut order, mut reached) = (Vec::new(), vec![false; parents.len()]);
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

impl Hierarchy {
    pub fn new(document: &Document) -> Result<Self, Fault> {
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

        let mut carries = in_skin.clone();
        for &(node, parent) in order.iter().rev() {
            carries[node] |= is_drawn(&node) && root.nodes[node].skin.is_none();
            parent.into_iter().for_each(|parent| carries[parent] |= carries[node]);
        }
        let mut is_joint: Vec<bool> =
            (0..order.len()).map(|node| in_skin[node] || animated[node] && carries[node]).collect();
        let has_only_clips = !carries.contains(&true);
        for &(node, parent) in order.iter().filter(|_| has_only_clips) {
            is_joint[node] = animated[node] || parent.is_some_and(|parent| is_joint[parent]);
        }
        let mut hierarchy = Self {
            joints: Vec::new(),
            skin_joints: Vec::new(),
            anchors: vec![Anchor::default(); order.len()],
            parents: vec![None; order.len()],
            joint_of_node: vec![None; order.len()],
            drawn: (0..order.len()).filter(is_drawn).collect(),
            skins: Vec::new(),
            ground: None,
        };
        for (node, parent) in order {
            hierarchy.parents[node] = parent;
            let above = parent.map(|parent| hierarchy.anchors[parent]).unwrap_or_default();
            let (matrix, rest) = local(&root.nodes[node], animated[node]);
            let offset = above.relative * matrix;
            hierarchy.anchors[node] = if is_joint[node] {
                let name = root.nodes[node].name.clone();
                let joint = hierarchy.push(Joint {
                    name,
                    node,
                    parent: above.joint,
                    offset,
                    rest,
                    ..Joint::default()
                })?;
                hierarchy.joint_of_node[node] = Some(joint);
                Anchor { joint: Some(joint), relative: DAffine3::IDENTITY }
            } else {
                Anchor { joint: above.joint, relative: offset * rest.matrix() }
            };
        }
        hierarchy.bind_skins(document)?;
        Ok(hierarchy)
    }

    fn push(&mut self, joint: Joint) -> Result<usize, Fault> {
        if self.joints.len() == limits::JOINTS {
            return Err(Fault::new(
                "nodes",
                format!("there are over {} joints, which is the limit", limits::JOINTS),
            ));
        }
        self.joints.push(joint);
        Ok(self.joints.len() - 1)
    }

    /// The first skin to list a joint gives it its inverse bind matrix.
    fn bind_skins(&mut self, document: &Document) -> Result<(), Fault> {
        let mut listed = vec![false; self.joints.len()];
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
            let mut entries = Vec::new();
            for (joint, matrix) in
                skin.joints.iter().filter_map(|node| self.joint_of_node[node.value()]).zip(matrices)
            {
                if !std::mem::replace(&mut listed[joint], true) {
                    self.skin_joints.push(joint);
                    if matrix.matrix3.determinant().abs() > 1e-24 {
                        self.joints[joint].inverse_bind = matrix;
                    }
                }
                entries
                    .push((joint, (self.joints[joint].inverse_bind != matrix).then_some(matrix)));
            }
            self.skins.push(entries);
        }
        Ok(())
    }

    /// The joint for an entry of a skin. One that binds differently gets a twin of its own.
    pub fn skin_joint(&mut self, skin: usize, entry: usize, user: &str) -> Result<u16, Fault> {
        let entries = &self.skins[skin];
        let past = || {
            Fault::new(
                user,
                format!("a vertex uses joint {entry}, but skins[{skin}] has {}", entries.len()),
            )
        };
        let (joint, Some(inverse_bind)) = *entries.get(entry).ok_or_else(past)? else {
            return Ok(entries[entry].0 as u16);
        };
        let twin = self.push(Joint {
            node: self.joints[joint].node,
            parent: Some(joint),
            inverse_bind,
            ..Joint::default()
        })?;
        let same =
            self.skins.iter_mut().flatten().filter(|entry| **entry == (joint, Some(inverse_bind)));
        same.for_each(|entry| *entry = (twin, None));
        Ok(twin as u16)
    }

    /// The joint that a rigid mesh follows, and the transform into the space that it binds in.
    pub fn attach(&mut self, node: usize) -> Result<(usize, DAffine3), Fault> {
        let Anchor { joint, relative } = self.anchors[node];
        let joint = match joint.or(self.ground) {
            Some(joint) => joint,
            None => {
                let ground = self.push(Joint::default())?;
                *self.ground.insert(ground)
            }
        };
        Ok((joint, self.joints[joint].inverse_bind.inverse() * relative))
    }

    /// The name of a node's parent, if that is no joint. Optimisers move meshes to unnamed children.
    pub fn holder_name(&self, root: &json::Root, node: usize) -> Option<String> {
        let parent = self.parents[node].filter(|&parent| self.joint_of_node[parent].is_none())?;
        root.nodes[parent].name.clone().filter(|_| {
            root.nodes[parent].children.as_ref().is_some_and(|children| children.len() == 1)
        })
    }

    /// The skeleton, and the joints of the skins.
    pub fn finish(mut self, root: &json::Root) -> (Skeleton, Vec<usize>) {
        if self.joints.is_empty() {
            self.joints.push(Joint::default());
        }
        let others = root
            .nodes
            .iter()
            .zip(self.anchors)
            .zip(self.joint_of_node)
            .filter(|node| node.1.is_none());
        let sockets = others.filter_map(|((node, Anchor { joint, relative }), _)| {
            Some(Socket { name: node.name.clone()?, joint, offset: relative })
        });
        (Skeleton { joints: self.joints, sockets: sockets.collect() }, self.skin_joints)
    }
}
