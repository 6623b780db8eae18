//! What it takes for one action to hand over to another without a pop.

use glam::Vec3;

use super::CharacterData;
use crate::model::LONGEST_POSE;
use crate::pose::{Layer, Layering, Recipe, Role, reference};

/// Going by the idle pose shows if that is so many times as far as going straight, and further by this share of the height.
const DETOUR_FACTOR: f32 = 1.5;
const DETOUR_HEIGHT: f32 = 0.1;

impl CharacterData {
    fn clip_of(&self, action: u32) -> u32 {
        self.actions.actions[action as usize].timing.clip
    }

    fn layering_of(&self, action: u32) -> Layering {
        self.rig.clip(self.clip_of(action)).layering
    }

    /// Where the joints are with an action at a phase, over the idle pose. Action 0 is none.
    fn joints_at(&self, action: u32, phase: f32) -> Vec<Vec3> {
        let mut recipe = Recipe::default();
        let idle = self.actions.find("idle").map_or(0, |idle| self.clip_of(idle));
        recipe.add(Role::Mix, Layer { clip: idle, phase: 0.0, weight: 1.0 });
        if action != 0 {
            recipe.add(Role::Over, Layer { clip: self.clip_of(action), phase, weight: 1.0 });
        }
        let skins = reference::pose(&self.rig, &recipe, &self.style);
        let joints = self.model.skeleton.joints.iter().zip(skins);
        joints
            .map(|(joint, skin)| skin.transform_point(joint.bind_position().as_vec3()).into())
            .collect()
    }

    /// Whether an action is only a pose, which would be over before it had faded in.
    pub fn is_pose(&self, action: u32) -> bool {
        self.actions.actions[action as usize].timing.duration <= LONGEST_POSE
    }

    /// Whether `next` starts about where `first` ends, and away from the idle pose, so that going back to that in between would show.
    pub fn leads_into(&self, first: u32, next: u32) -> bool {
        if [first, next].iter().any(|&action| self.layering_of(action) == Layering::Add) {
            return false;
        }
        let distance = |from: &[Vec3], to: &[Vec3]| {
            from.iter().zip(to).map(|(from, to)| from.distance(*to)).fold(0.0, f32::max)
        };
        let end = self.joints_at(first, 1.0);
        let start = self.joints_at(next, 0.0);
        let idle = self.joints_at(0, 0.0);
        distance(&end, &idle) + distance(&idle, &start)
            > DETOUR_FACTOR * distance(&end, &start) + DETOUR_HEIGHT * self.height
    }

    /// Seconds for which the action before this one must keep its weight. A covering action lets what is under it show as it
    /// fades in.
    pub fn overlap_before(&self, action: u32) -> f32 {
        match self.layering_of(action) {
            Layering::Over => 1.0 / self.actions.actions[action as usize].fade_in_rate,
            _ => 0.0,
        }
    }
}
