//! Named places on a model that things are mounted on.

use glam::{DAffine3, DVec3};
use teem_table::placement::Frame;

use super::{ModelData, Skeleton, humanoid};
use crate::pose::{JointMatrix, from_rows};

/// A named node that is no joint.
#[derive(Clone, Debug)]
pub struct Socket {
    /// The name in the file.
    pub name: String,
    /// The joint that it hangs from.
    pub joint: Option<usize>,
    /// In that joint's space, or else the model's.
    pub offset: DAffine3,
}

/// A joint or a socket.
#[derive(Clone, Copy, Debug, Default)]
pub struct Node {
    /// The joint that it is fixed to, or else the model's origin.
    pub joint: Option<usize>,
    /// What the joint's skinning matrix carries to the node.
    bind: DAffine3,
}

impl Node {
    /// Where it is under these skinning matrices.
    pub fn posed(&self, skin: impl Fn(usize) -> JointMatrix) -> Frame {
        self.joint.map_or(self.bind, |joint| from_rows(&skin(joint).rows) * self.bind).into()
    }

    /// Where it is in the model's rest pose.
    pub fn at_rest(&self, skeleton: &Skeleton) -> Frame {
        let skin = |joint: usize| skeleton.rest()[joint] * skeleton.joints[joint].inverse_bind;
        self.joint.map_or(self.bind, |joint| skin(joint) * self.bind).into()
    }
}

impl Skeleton {
    fn node_on(&self, joint: Option<usize>, offset: DAffine3) -> Option<Node> {
        let bind = joint.map_or(offset, |joint| self.joints[joint].inverse_bind.inverse() * offset);
        bind.is_finite().then_some(Node { joint, bind })
    }

    /// The first joint or socket of this name, whatever its case.
    pub fn node(&self, name: &str) -> Option<Node> {
        let is_it = |known: &str| known.eq_ignore_ascii_case(name);
        match self.joints.iter().position(|joint| joint.name.as_deref().is_some_and(is_it)) {
            Some(joint) => self.node_on(Some(joint), DAffine3::IDENTITY),
            None => {
                let socket = self.sockets.iter().find(|socket| is_it(&socket.name))?;
                self.node_on(socket.joint, socket.offset)
            }
        }
    }

    /// The names of its joints and sockets.
    pub fn node_names(&self) -> impl Iterator<Item = &str> {
        let joints = self.joints.iter().filter_map(|joint| joint.name.as_deref());
        joints.chain(self.sockets.iter().map(|socket| socket.name.as_str()))
    }
}

/// From the wrist at the end of this forearm. A held thing points on along it, with its top on the side of the thumb.
pub(crate) fn palm(forearm: DVec3) -> Frame {
    Frame::looking(forearm * 0.3, forearm, DVec3::Z)
}

/// The nodes that a humanoid gets if it has none of these names: the right palm, the left, and between the eyes.
/// The model faces +Z.
pub(crate) fn stand_ins(model: &ModelData) -> Vec<(&'static str, Node)> {
    let bones = humanoid::find(model);
    let skeleton = &model.skeleton;
    let rest = skeleton.rest();
    let on = |joint: usize, frame: Frame| {
        let placed = DAffine3::from_rotation_translation(frame.rotation, frame.position);
        skeleton.node_on(Some(joint), rest[joint].inverse() * placed)
    };
    let palm = |arm: usize| {
        let elbow = rest[bones[arm + 1]?].translation;
        let hand = bones[arm + 2]?;
        let wrist = Frame { position: rest[hand].translation, ..Frame::default() };
        on(hand, wrist * palm(wrist.position - elbow))
    };
    let eye = bones[humanoid::HEAD].and_then(|head| {
        let position = rest[head].translation;
        on(
            head,
            Frame {
                position: position + DVec3::new(0.0, 0.05, 0.06) * position.y,
                ..Frame::default()
            },
        )
    });
    let nodes =
        [("mount0", palm(humanoid::ARMS[1])), ("mount1", palm(humanoid::ARMS[0])), ("eye", eye)];
    nodes.into_iter().filter_map(|(name, node)| Some((name, node?))).collect()
}
