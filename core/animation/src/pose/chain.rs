//! One node of one character, for the step: only the joints that lead to it, in arithmetic that repeats.

use glam::DAffine3;
use teem_table::placement::Frame;

use super::reference::pose_some;
use super::{JointMatrix, Pointer, Recipe, Rig, Solver, Style, from_rows};
use crate::model::Node;

/// Scratch for posing one chain of joints.
#[derive(Clone, Default)]
pub struct Chain {
    is_needed: Vec<bool>,
    models: Vec<DAffine3>,
    skins: Vec<JointMatrix>,
}

impl Solver {
    /// Visits the joints whose matrices it reads.
    fn reads(&self, mut visit: impl FnMut(usize)) {
        let pointer = match self {
            Self::Look(pointer, hinges) => {
                hinges.iter().for_each(|hinge| visit(hinge.0.joint));
                pointer
            }
            Self::Turret(pointer, hinges) => {
                hinges.iter().for_each(|hinge| visit(hinge.0.joint));
                pointer
            }
            Self::Arm(limb, _) | Self::Reach(limb) => {
                return limb.hinges.iter().for_each(|hinge| visit(hinge.joint));
            }
        };
        match pointer {
            Pointer::Along(joint, _) => visit(*joint),
            Pointer::Between(ends) => ends.iter().for_each(|end| visit(end.joint)),
            Pointer::Ahead => {}
        }
    }
}

impl Chain {
    /// Enough for this many joints.
    pub fn new(joints: usize) -> Self {
        let models = Vec::with_capacity(joints);
        let skins = Vec::with_capacity(joints);
        Self { is_needed: Vec::with_capacity(joints), models, skins }
    }

    /// Where a node is in the character's own space.
    pub fn find(&mut self, rig: &Rig, recipe: &Recipe, style: &Style, node: &Node) -> Frame {
        if let Some(joint) = node.joint {
            self.pose(rig, recipe, style, joint);
        }
        node.posed(|joint| self.skins[joint])
    }

    /// A joint's local transform as it shows, with what trackers and IK do to it.
    pub fn local(&mut self, rig: &Rig, recipe: &Recipe, style: &Style, joint: usize) -> DAffine3 {
        self.pose(rig, recipe, style, joint);
        let joints = &rig.skeleton.joints;
        let model = |joint: usize| {
            from_rows(&self.skins[joint].rows) * joints[joint].inverse_bind.inverse()
        };
        let above = joints[joint].parent.map(model).or(style.root.as_ref().map(from_rows));
        let local = (above.unwrap_or_default() * joints[joint].offset).inverse() * model(joint);
        if local.is_finite() { local } else { joints[joint].rest.matrix() }
    }

    fn pose(&mut self, rig: &Rig, recipe: &Recipe, style: &Style, joint: usize) {
        self.is_needed.clear();
        self.is_needed.resize(rig.joint_count(), false);
        let mut need =
            |joint| rig.skeleton.ancestry(joint).for_each(|joint| self.is_needed[joint] = true);
        need(joint);
        let aiming = rig.solvers.iter().zip(recipe.aims).filter(|(_, aim)| aim[3] > 0.0);
        aiming.for_each(|(solver, _)| solver.reads(&mut need));
        if let Some(legs) = &rig.legs
            && recipe.slope != [0.0; 2]
        {
            legs.iter().for_each(|leg| need(leg.hinges[2].joint));
        }
        pose_some(
            rig,
            recipe,
            style,
            |joint| self.is_needed[joint],
            &mut self.models,
            &mut self.skins,
        );
    }
}
