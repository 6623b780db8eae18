//! A scene's nodes and skins, flattened into one skeleton.
//!
//! A node becomes a joint if it is a bone, or if it is animated and carries a bone or a mesh. In a file of clips alone, so
//! do all that are animated and those under them. All other nodes are folded into the joints and meshes below them.

use glam::DAffine3;
use teem_animation::model::{Joint, Part, Skeleton, Socket, Transform};
use teem_table::limits;

use crate::Fault;

/// A node of a scene.
pub(crate) struct SceneNode {
    pub name: Option<String>,
    pub parent: Option<usize>,
    /// A constant matrix, and then a transform that clips can replace.
    pub matrix: DAffine3,
    pub rest: Transform,
    pub is_bone: bool,
    pub is_animated: bool,
    /// Whether it has a mesh that follows it, and no skin.
    pub has_rigid_mesh: bool,
}

/// Where a node is: under which joint, and where in that joint's space.
#[derive(Clone, Copy, Default)]
struct Anchor {
    joint: Option<usize>,
    relative: DAffine3,
}

pub(crate) struct Rigging {
    pub nodes: Vec<SceneNode>,
    joints: Vec<Joint>,
    /// For each joint that is a node, whether a skin has given it its inverse bind matrix.
    is_bound: Vec<bool>,
    skin_joints: Vec<usize>,
    anchors: Vec<Anchor>,
    /// For each node, its joint if it is one.
    pub joint_of_node: Vec<Option<usize>>,
    /// For each entry of each skin: a joint, and the inverse bind matrix that is still to be
    /// given to it, if the joint has another.
    skins: Vec<Vec<(usize, Option<DAffine3>)>>,
    /// The joint that meshes outside the skeleton hang from.
    ground: Option<usize>,
}

fn choose_joints(nodes: &[SceneNode], order: &[usize]) -> Vec<bool> {
    let mut carries = Vec::from_iter(nodes.iter().map(|node| node.is_bone || node.has_rigid_mesh));
    for &node in order.iter().rev() {
        if let Some(parent) = nodes[node].parent {
            carries[parent] |= carries[node];
        }
    }
    let has_only_clips = !carries.contains(&true);
    let mut is_joint = vec![false; nodes.len()];
    for &index in order {
        let node = &nodes[index];
        is_joint[index] = if has_only_clips {
            node.is_animated || node.parent.is_some_and(|parent| is_joint[parent])
        } else {
            node.is_bone || node.is_animated && carries[index]
        };
    }
    is_joint
}

impl Rigging {
    /// `order` lists every node after its parent.
    pub fn new(nodes: Vec<SceneNode>, order: &[usize]) -> Result<Self, Fault> {
        let is_joint = choose_joints(&nodes, order);
        let mut rigging = Self {
            joints: Vec::new(),
            is_bound: Vec::new(),
            skin_joints: Vec::new(),
            anchors: vec![Anchor::default(); nodes.len()],
            joint_of_node: vec![None; nodes.len()],
            skins: Vec::new(),
            ground: None,
            nodes,
        };
        for &node in order {
            let SceneNode { ref name, parent, matrix, rest, .. } = rigging.nodes[node];
            let above = parent.map(|parent| rigging.anchors[parent]).unwrap_or_default();
            let offset = above.relative * matrix;
            rigging.anchors[node] = if is_joint[node] {
                let name = name.clone();
                let joint =
                    Joint { name, node, parent: above.joint, offset, rest, ..Joint::default() };
                let joint = rigging.push(joint)?;
                rigging.joint_of_node[node] = Some(joint);
                Anchor { joint: Some(joint), relative: DAffine3::IDENTITY }
            } else {
                Anchor { joint: above.joint, relative: offset * rest.matrix() }
            };
        }
        rigging.is_bound = vec![false; rigging.joints.len()];
        Ok(rigging)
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

    /// The inverse bind matrix that a skin has given a bone.
    #[cfg(feature = "fbx")]
    pub fn inverse_bind(&self, node: usize) -> Option<DAffine3> {
        let joint = self.joint_of_node[node].filter(|&joint| self.is_bound[joint])?;
        Some(self.joints[joint].inverse_bind)
    }

    /// Adds a skin of these bones and their inverse bind matrices, and returns its index. The first skin to list a bone
    /// gives it its matrix.
    pub fn add_skin(&mut self, bones: impl Iterator<Item = (usize, DAffine3)>) -> usize {
        let mut entries = Vec::new();
        for (node, matrix) in bones {
            let Some(joint) = self.joint_of_node[node] else { continue };
            if !std::mem::replace(&mut self.is_bound[joint], true) {
                self.skin_joints.push(joint);
                if matrix.matrix3.determinant().abs() > 1e-24 {
                    self.joints[joint].inverse_bind = matrix;
                }
            }
            entries.push((joint, (self.joints[joint].inverse_bind != matrix).then_some(matrix)));
        }
        self.skins.push(entries);
        self.skins.len() - 1
    }

    /// The joint for an entry of a skin. One that binds differently gets a twin of its own.
    fn skin_joint(&mut self, skin: usize, entry: usize, user: &str) -> Result<u16, Fault> {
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

    /// Gives each vertex the heaviest four of its `influences`, which are entries of a skin and their weights.
    pub fn weigh<Influences: Iterator<Item = (u32, f64)>>(
        &mut self,
        part: &mut Part,
        skin: usize,
        influences: impl Fn(usize) -> Influences,
        user: &str,
        warnings: &mut Vec<String>,
    ) -> Result<(), Fault> {
        let sum = |own: &[(u32, f64)]| own.iter().map(|influence| influence.1).sum::<f64>();
        let mut trimmed = 0;
        let mut worst = 0.0_f64;
        let mut unweighted = 0;
        let mut own = Vec::new();
        for (index, vertex) in part.vertices.iter_mut().enumerate() {
            own.clear();
            own.extend(influences(index).filter(|own| own.1 > 0.0 && own.1.is_finite()));
            if own.is_empty() {
                unweighted += 1;
                own.push((influences(index).next().map_or(0, |first| first.0), 1.0));
            }
            own.sort_by(|a, b| b.1.total_cmp(&a.1));
            let kept = &own[..own.len().min(4)];
            if own.len() > 4 {
                trimmed += 1;
                worst = worst.max(1.0 - sum(kept) / sum(&own));
            }
            for (slot, &(entry, weight)) in kept.iter().enumerate() {
                vertex.joints[slot] = self.skin_joint(skin, entry as usize, user)?;
                vertex.weights[slot] = (weight / sum(kept)) as f32;
            }
        }
        let name = &part.name;
        if trimmed > 0 {
            let percent = worst * 100.0;
            warnings.push(format!("{trimmed} vertices of {name:?} have over four joints; the heaviest four are kept, losing up to {percent:.1}% of a vertex's weight"));
        }
        if unweighted > 0 {
            warnings.push(format!(
                "{unweighted} vertices of {name:?} have no weight, and follow their first joint"
            ));
        }
        Ok(())
    }

    /// Skins a rigid part, which is in a node's space, wholly to the joint that it follows. Every skin must have been added.
    pub fn fasten(&mut self, part: &mut Part, node: usize) -> Result<(), Fault> {
        let Anchor { joint, relative } = self.anchors[node];
        let joint = match joint.or(self.ground) {
            Some(joint) => joint,
            None => {
                let ground = self.push(Joint::default())?;
                *self.ground.insert(ground)
            }
        };
        part.transform(self.joints[joint].inverse_bind.inverse() * relative);
        part.vertices.iter_mut().for_each(|vertex| vertex.joints[0] = joint as u16);
        part.joint = Some(joint);
        Ok(())
    }

    /// The skeleton, and the joints of the skins, or with no skin all that are nodes.
    pub fn finish(mut self) -> (Skeleton, Vec<usize>) {
        if self.skin_joints.is_empty() {
            self.skin_joints.extend(0..self.is_bound.len());
        }
        if self.joints.is_empty() {
            self.joints.push(Joint::default());
        }
        let mut sockets = Vec::new();
        for (index, node) in self.nodes.into_iter().enumerate() {
            if let Some(name) = node.name
                && self.joint_of_node[index].is_none()
            {
                let Anchor { joint, relative } = self.anchors[index];
                sockets.push(Socket { name, joint, offset: relative });
            }
        }
        (Skeleton { joints: self.joints, sockets }, self.skin_joints)
    }
}
