//! Joints and sliders that are set from outside, and trackers.

use glam::{DAffine3, DVec3};
use teem_animation::character;
use teem_animation::model::{JointPose, Transform, check_matrix};
use teem_animation::pose::Chain;
use teem_animation::pose::{Override, rows};
use teem_animation::tracker::Target;
use teem_table::error::{Error, check_range, invalid};
use teem_table::{Handle, limits};

use super::Animate;
use crate::World;
use crate::animation::find_tracker;
use crate::animation::following::{CharacterPart, JointControl, Leader};

impl World {
    /// The radians of yaw and pitch in the world that a character's tracker has turned to, while it has any effect.
    pub fn tracker_angles(&self, handle: Handle, tracker: &str) -> Result<Option<[f32; 2]>, Error> {
        let (table, row) = self.crowd.row(handle)?;
        let aim = table.animation.aims.get(row).nth(find_tracker(&table.character, tracker)?);
        Ok(aim.filter(|aim| aim.strength() > 0.0).map(|aim| [aim.state[0], aim.state[1]]))
    }
}

impl Animate<'_> {
    /// The first joint of this name, or else the slider.
    fn find_part(&self, name: &str) -> Result<usize, Error> {
        let model = &self.data().model;
        model.find_joint(name).or_else(|error| {
            model
                .find_slider(name)
                .map(|slider| model.skeleton.joints.len() + slider)
                .map_err(|_| error)
        })
    }

    fn stop_following(&mut self, part: usize) {
        let own = CharacterPart { character: self.handle(), part };
        self.world.animation.followers.leaders.remove(&own);
    }

    fn replace(&mut self, part: usize, local: DAffine3) {
        self.stop_following(part);
        self.style_mut().set(part, Some(Override { part, rows: rows(local), kept: false }));
    }

    fn follow(&mut self, name: &str, leader: Leader) -> Result<(), Error> {
        let part = self.find_part(name)?;
        if let Some(local) = leader.local(&self.world.figures(), &mut Chain::default()) {
            self.replace(part, local);
        }
        let own = CharacterPart { character: self.handle(), part };
        self.world.animation.followers.leaders.insert(own, leader);
        Ok(())
    }

    /// Has a joint take its local transform from a control, now and in each step, until it is [released](Self::release). A
    /// slider takes the translation's x. A snapshot holds it as frozen where it is.
    pub fn control(&mut self, name: &str, control: &JointControl) -> Result<(), Error> {
        self.follow(name, Leader::Control(control.clone()))
    }

    /// As [`Self::control`], from the local transform of a `joint` of another character, or of this one. If that character
    /// goes, it stays as it is.
    pub fn control_by(&mut self, name: &str, character: Handle, joint: &str) -> Result<(), Error> {
        let (table, _) = self.world.crowd.row(character)?;
        let part = character::data(&table.character).model.find_joint(joint)?;
        self.follow(name, Leader::Joint(CharacterPart { character, part }))
    }

    /// Holds a joint at a local pose, less its shear, whatever is played. Its children still move. A slider
    /// takes the translation's x.
    pub fn freeze(&mut self, name: &str, pose: JointPose) -> Result<(), Error> {
        pose.check("the frozen pose")?;
        self.replace(
            self.find_part(name)?,
            Transform { shear: DVec3::ZERO, ..pose.local }.matrix(),
        );
        Ok(())
    }

    /// Holds a morph target's slider at a value, within ± a million.
    pub fn freeze_slider(&mut self, name: &str, value: f32) -> Result<(), Error> {
        check_range("the slider's value", value, -limits::WEIGHT, limits::WEIGHT)?;
        let part = self.data().rig.joint_count() + self.data().model.find_slider(name)?;
        self.replace(part, DAffine3::from_translation(DVec3::X * f64::from(value)));
        Ok(())
    }

    /// As [`Self::freeze`], with any column-major matrix.
    pub fn freeze_matrix(&mut self, name: &str, local: [f32; 16]) -> Result<(), Error> {
        self.replace(self.find_part(name)?, check_matrix("the joint's matrix", &local)?);
        Ok(())
    }

    /// Gives a frozen or controlled joint or slider back to the clips.
    pub fn release(&mut self, name: &str) -> Result<(), Error> {
        let part = self.find_part(name)?;
        if self.style().find(part).is_none_or(|entry| entry.kept) {
            return Err(invalid(format!("{name:?}"), "is neither frozen nor controlled"));
        }
        self.stop_following(part);
        self.style_mut().set(part, None);
        Ok(())
    }

    /// Puts a column-major matrix above its roots, in the character's own space. The skin moves with it.
    pub fn set_root(&mut self, matrix: [f32; 16]) -> Result<(), Error> {
        let root = Some(check_matrix("the root transform", &matrix)?)
            .filter(|root| *root != DAffine3::IDENTITY)
            .map(rows);
        if self.style().root != root {
            self.style_mut().root = root;
            self.style_mut().touch();
        }
        Ok(())
    }

    /// Gives a tracker a target, or with `None` takes it away. It fades in and out over 0.3 s.
    pub fn aim(&mut self, tracker: &str, target: impl Into<Option<Target>>) -> Result<(), Error> {
        let index = find_tracker(&self.table().character, tracker)?;
        let target = target.into();
        if let Some(target) = &target {
            target.check()?;
            if let Some(subject) = target.subject() {
                self.world.crowd.slots.find(subject)?;
            }
        }
        self.player().point(index, target);
        Ok(())
    }

    /// Passes one tracker's target and aim to another that has other joints. They cross-fade over 0.3 s.
    pub fn swap_tracker(&mut self, from: &str, to: &str) -> Result<(), Error> {
        let from = find_tracker(&self.table().character, from)?;
        let to = find_tracker(&self.table().character, to)?;
        self.player().edit_aims(|aims| {
            let mut passed = aims[from];
            passed.state[3] = aims[to].strength();
            aims[from].point_at(None, 0.0);
            aims[to] = passed;
        });
        Ok(())
    }
}
