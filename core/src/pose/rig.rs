//! A skeleton and its clips, laid out for the kernels.

use glam::DAffine3;

use super::BakedClip;
use crate::model::{Clip, ModelData, Skeleton};

/// What the kernels read of one joint.
#[derive(Clone, Debug)]
pub(super) struct Link {
    /// The scratch slot that holds its parent. Slot 0 is always the identity.
    pub parent_slot: usize,
    /// The scratch slot that it is kept in, if it has children.
    pub slot: Option<usize>,
    /// Its position in the mesh's space.
    pub pivot: [f32; 3],
    /// Left out where it is the identity.
    pub offset: Option<[[f32; 4]; 3]>,
    pub inverse_bind: [[f32; 4]; 3],
}

/// Everything that posing needs of a kind of character.
#[derive(Debug)]
pub struct Rig {
    pub(super) skeleton: Skeleton,
    pub(super) links: Vec<Link>,
    /// How many scratch slots the links use.
    pub(super) slots: usize,
    /// The first is the rest pose.
    pub(super) clips: Vec<BakedClip>,
}

pub(super) fn rows(matrix: DAffine3) -> [[f32; 4]; 3] {
    let columns = matrix.to_cols_array_2d();
    std::array::from_fn(|row| columns.map(|column| column[row] as f32))
}

impl Rig {
    /// A rig whose only clip is the rest pose.
    pub fn new(model: &ModelData) -> Self {
        let joints = &model.skeleton.joints;
        let mut children = vec![0; joints.len()];
        joints.iter().filter_map(|joint| joint.parent).for_each(|parent| children[parent] += 1);

        // A slot is reused once its joint's last child is done, which keeps the scratch tiny.
        let (mut links, mut free, mut slots) = (Vec::<Link>::new(), Vec::new(), 1);
        for (index, joint) in joints.iter().enumerate() {
            let parent_slot = joint.parent.and_then(|parent| links[parent].slot).unwrap_or(0);
            if let Some(parent) = joint.parent {
                children[parent] -= 1;
                free.extend((children[parent] == 0).then_some(parent_slot));
            }
            let slot = (children[index] > 0).then(|| {
                free.pop().unwrap_or_else(|| {
                    slots += 1;
                    slots - 1
                })
            });
            links.push(Link {
                parent_slot,
                slot,
                pivot: joint.bind_position().as_vec3().into(),
                offset: (joint.offset != DAffine3::IDENTITY).then(|| rows(joint.offset)),
                inverse_bind: rows(joint.inverse_bind),
            });
        }
        let clips = vec![BakedClip::new(model, Clip::default())];
        Self { skeleton: model.skeleton.clone(), links, slots, clips }
    }

    /// Bakes a clip of the model that the rig was made from, and returns its index.
    pub fn add_clip(&mut self, model: &ModelData, clip: Clip) -> u32 {
        self.clips.push(BakedClip::new(model, clip));
        self.clips.len() as u32 - 1
    }

    /// A baked clip.
    pub fn clip(&self, index: u32) -> &BakedClip {
        &self.clips[index as usize]
    }

    /// Matrices per character.
    pub fn joint_count(&self) -> usize {
        self.links.len()
    }
}
