//! A skeleton and its clips, laid out for the kernels.

use std::sync::Arc;

use glam::DAffine3;
use teem_table::error::{Error, invalid};

use super::detail::tier_of;
use super::gauge::Gauge;
use super::hierarchy::LEAD;
use super::motion::Motion;
use super::rigid::RigidKey;
use super::{BakedClip, Layering, Limb, Packing, Recipe, Role, Solver};
use crate::model::{CLIPS, Clip, ModelData, Skeleton};

/// Bytes of even keys, beyond which no more clips are baked for one kind of character.
const BAKED_BYTES: usize = 1 << 30;
/// How much further than any one clip takes it, blends and trackers may take the skin.
const OVERREACH: f32 = 1.25;

/// What the kernels read of one joint.
#[derive(Clone, Debug)]
pub(super) struct Link {
    pub parent: Option<usize>,
    /// The scratch slot that holds its parent. Slot 0 is always the identity.
    pub parent_slot: usize,
    /// The scratch slot that it is kept in, if it has children.
    pub slot: Option<usize>,
    /// Where its parent's rotation is kept in the scratch, and its own. Every joint has one.
    pub parent_turn: usize,
    pub turn: usize,
    /// Its position in the mesh's space.
    pub pivot: [f32; 3],
    /// Left out where it is the identity.
    pub offset: Option<[[f32; 4]; 3]>,
    pub inverse_bind: [[f32; 4]; 3],
    /// Its transform in the mesh's space.
    pub bind: [[f32; 4]; 3],
    /// Whether any clip [stretches](BakedClip::is_stretched) it.
    pub is_stretched: bool,
    /// The coarsest tier of detail at which it has a pose of its own.
    pub tier: u8,
    pub motion: Motion,
    /// The most that any clip of the fast kind scales it, relative to its parent.
    pub most_scale: f32,
}

impl Link {
    /// A joint that is too fine to show follows its parent.
    #[inline(always)]
    pub fn motion_at(&self, tier: u8) -> Motion {
        if self.tier < tier { Motion::Still } else { self.motion }
    }
}

/// Everything that posing needs of a kind of character.
#[derive(Clone, Debug)]
pub struct Rig {
    /// In metres, facing +Z.
    pub skeleton: Skeleton,
    pub(super) links: Vec<Link>,
    /// How many scratch slots and turns the links use.
    pub(super) slots: usize,
    pub(super) turns: usize,
    /// The first is the rest pose.
    pub(super) clips: Vec<Arc<BakedClip>>,
    /// The memory that their even keys take.
    pub(super) bytes: usize,
    /// Each slider's value at rest.
    pub(super) sliders: Vec<f32>,
    pub(super) gauge: Arc<Gauge>,
    /// How many joints each tier of detail keeps.
    pub(super) tier_joints: Vec<usize>,
    /// From the origin to the furthest that any clip takes the skin.
    radius: f32,
    pub(super) packing: Option<Packing>,
    /// How each tracker turns joints.
    pub solvers: Vec<Solver>,
    /// The legs, if feet are planted on slopes.
    pub legs: Option<[Limb; 2]>,
}

/// The top three rows of a matrix.
pub fn rows(matrix: DAffine3) -> [[f32; 4]; 3] {
    let columns = matrix.to_cols_array_2d();
    std::array::from_fn(|row| columns.map(|column| column[row] as f32))
}

/// The matrix that has these.
pub(crate) fn from_rows(rows: &[[f32; 4]; 3]) -> DAffine3 {
    DAffine3::from_cols_array(&std::array::from_fn(|at| rows[at % 3][at / 3].into()))
}

impl Rig {
    /// A rig whose only clip is the rest pose.
    pub fn new(model: &ModelData) -> Self {
        let joints = &model.skeleton.joints;
        let mut last_children = vec![None; joints.len()];
        for (index, joint) in joints.iter().enumerate() {
            if let Some(parent) = joint.parent {
                last_children[parent] = Some(index);
            }
        }

        // A slot is reused once its joint's last child is done, which keeps the scratch tiny.
        let mut links = Vec::<Link>::new();
        let mut free = Vec::new();
        let mut slots = 1;
        // For each turn, the joint from which it is free.
        let mut turns = vec![usize::MAX];
        for (index, joint) in joints.iter().enumerate() {
            let parent_slot = joint.parent.and_then(|parent| links[parent].slot).unwrap_or(0);
            if joint.parent.is_some_and(|parent| last_children[parent] == Some(index)) {
                free.push(parent_slot);
            }
            let slot = last_children[index].map(|_| {
                free.pop().unwrap_or_else(|| {
                    slots += 1;
                    slots - 1
                })
            });
            let turn = turns.iter().position(|&free| free <= index).unwrap_or(turns.len());
            if turn == turns.len() {
                turns.push(0);
            }
            turns[turn] = last_children[index].unwrap_or(0).max(index + LEAD) + 1;
            links.push(Link {
                parent: joint.parent,
                parent_turn: joint.parent.map_or(0, |parent| links[parent].turn),
                turn,
                parent_slot,
                slot,
                pivot: joint.bind_position().as_vec3().into(),
                offset: (joint.offset != DAffine3::IDENTITY).then(|| rows(joint.offset)),
                inverse_bind: rows(joint.inverse_bind),
                bind: rows(joint.inverse_bind.inverse()),
                is_stretched: false,
                tier: if joint.parent.is_some() { 0 } else { u8::MAX },
                motion: Motion::Still,
                most_scale: 0.0,
            });
        }
        let mut rig = Self {
            skeleton: model.skeleton.clone(),
            links,
            slots,
            turns: turns.len(),
            clips: Vec::new(),
            bytes: 0,
            sliders: model.sliders.iter().map(|slider| slider.rest).collect(),
            gauge: Arc::new(Gauge::new(model)),
            tier_joints: Vec::new(),
            radius: 0.0,
            packing: None,
            solvers: Vec::new(),
            legs: None,
        };
        rig.add_clip(Clip::default());
        rig
    }

    /// Bakes a whole clip of the model that the rig was made from, and returns its index.
    pub fn add_clip(&mut self, clip: Clip) -> u32 {
        self.insert(BakedClip::new(self, clip, None, Layering::Mix))
    }

    /// Refuses another clip once it is full. How fine a clip's keys must be is known only after baking it.
    pub(crate) fn check_room(&self) -> Result<(), Error> {
        if self.clips.len() <= CLIPS && self.bytes < BAKED_BYTES {
            return Ok(());
        }
        let problem = format!("can have at most {CLIPS} baked clips, in {} MiB", BAKED_BYTES >> 20);
        Err(invalid("a kind of character", problem))
    }

    /// Adds a clip that was baked for this rig, and returns its index.
    pub fn insert(&mut self, clip: BakedClip) -> u32 {
        self.radius = self.radius.max(clip.extent.radius);
        for (index, joint) in self.skeleton.joints.iter().enumerate().rev() {
            let stray = if clip.weight_at(index) > 0.0 { clip.extent.strays[index] } else { 0.0 };
            let tier = self.links[index].tier.max(tier_of(stray / self.gauge.size as f32));
            for kept in [index].into_iter().chain(joint.parent) {
                self.links[kept].tier = self.links[kept].tier.max(tier);
            }
        }
        let joints = self.links.len();
        let size = self.gauge.size as f32;
        for (joint, link) in self.links.iter_mut().enumerate() {
            link.is_stretched |= clip.stretched.get(joint) == Some(&true);
            let keys = clip.rigid.iter().skip(joint).step_by(joints);
            let scales = keys.map(RigidKey::most_scale);
            if clip.layering != Layering::Add {
                link.most_scale = scales.fold(link.most_scale, f32::max);
            }
            link.motion = if self.clips.is_empty() {
                Motion::at_rest(&clip, joint, link, joints, size)
            } else {
                link.motion.with(&clip, joint, link, joints, size)
            };
        }
        self.count_tiers();
        self.packing = self.find_packing();
        self.bytes += clip.bytes();
        self.clips.push(Arc::new(clip));
        self.clips.len() as u32 - 1
    }

    /// A baked clip.
    #[inline(always)]
    pub fn clip(&self, index: u32) -> &BakedClip {
        &self.clips[index as usize]
    }

    /// Sliders per character.
    pub fn slider_count(&self) -> usize {
        self.sliders.len()
    }

    /// Matrices per character.
    pub fn joint_count(&self) -> usize {
        self.links.len()
    }

    /// Metres across the diagonal of the model at rest.
    pub fn size(&self) -> f32 {
        self.gauge.size as f32
    }

    /// From the origin to the furthest that any clip takes the skin, with room for what blends and trackers add.
    pub fn reach(&self) -> f32 {
        self.radius * OVERREACH
    }
}

impl Recipe {
    /// As [`Rig::reach`], for the clips of this pose alone.
    pub fn reach(&self, rig: &Rig) -> f32 {
        if self.ends.of(Role::Add).is_empty() {
            let clips = self.layers().iter().map(|layer| layer.clip).chain([0]);
            OVERREACH * clips.map(|clip| rig.clip(clip).extent.radius).fold(0.0, f32::max)
        } else {
            rig.reach()
        }
    }
}
