//! Carries a clip from one humanoid to another.
//!
//! Each bone turns in the model's space as its counterpart does, after limbs are laid along the
//! source's at rest. The hips travel in proportion to the legs, and keep the lower foot's height.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use teem_table::error::Error;
use teem_table::placement::axis_angle;

use super::humanoid::{self, ARMS, Bones, HIPS, LEGS};
use super::{Clip, ModelData, Property, Skeleton, Track, Transform};

struct Body<'a> {
    skeleton: &'a Skeleton,
    bones: Bones,
    rest: Vec<DAffine3>,
}

impl Body<'_> {
    fn at(&self, bone: usize) -> Option<DVec3> {
        Some(self.rest[self.bones[bone]?].translation)
    }

    /// From a bone to the next of its limb.
    fn along(&self, bone: usize) -> Option<DVec3> {
        Some(self.at(bone + 1)? - self.at(bone)?)
    }

    fn leg_length(&self) -> f64 {
        (0..2).filter_map(|link| self.along(LEGS[0] + link)).map(DVec3::length).sum()
    }

    fn facing(&self) -> f64 {
        let left = self.at(LEGS[0]).unwrap_or_default() - self.at(LEGS[1]).unwrap_or_default();
        libm::atan2(-left.z, left.x)
    }

    /// How far the lowest of these bones is above its height at rest.
    fn lift(&self, models: &[DAffine3], feet: &[usize]) -> f64 {
        let joints = feet.iter().filter_map(|&bone| self.bones[bone]);
        joints
            .map(|joint| models[joint].translation.y - self.rest[joint].translation.y)
            .fold(f64::MAX, f64::min)
    }
}

pub(super) struct Retargeter<'a> {
    source: Body<'a>,
    target: Body<'a>,
    /// From the source's space to the target's.
    turn: DMat3,
    scale: f64,
    /// For each joint of the target: the source's, and the turn that lays it along that at rest.
    drivers: Vec<Option<(usize, DMat3)>>,
    feet: Vec<usize>,
}

impl<'a> Retargeter<'a> {
    pub fn new(
        source: &'a ModelData,
        target: &'a ModelData,
        corrections: &[BTreeMap<String, String>; 2],
    ) -> Result<Self, Error> {
        let body = |model: &'a ModelData, whose, corrections| {
            Ok::<_, Error>(Body {
                skeleton: &model.skeleton,
                bones: humanoid::find_corrected(model, whose, corrections)?,
                rest: model.skeleton.rest(),
            })
        };
        let source = body(source, "the clip's skeleton", &corrections[0])?;
        let target = body(target, "the character", &corrections[1])?;
        let turn = DMat3::from_quat(axis_angle(DVec3::Y, target.facing() - source.facing()));
        let lay = |bone: usize| {
            let from = target.along(bone)?.try_normalize()?;
            let to = (turn * source.along(bone)?).try_normalize()?;
            Some(DMat3::from_quat(DQuat::from_rotation_arc(from, to)))
        };
        let mut drivers = vec![None; target.rest.len()];
        for bone in 0..target.bones.len() {
            let (Some(from), Some(to)) = (source.bones[bone], target.bones[bone]) else { continue };
            let laid = match bone {
                _ if ARMS.iter().chain(&LEGS).any(|&upper| bone == upper || bone == upper + 1) => {
                    lay(bone)
                }
                _ if ARMS.iter().any(|&upper| bone == upper + 2) => lay(bone - 1),
                _ => None,
            };
            drivers[to] = Some((from, laid.unwrap_or_default()));
        }
        let in_both = |&bone: &usize| source.bones[bone].is_some() && target.bones[bone].is_some();
        let feet =
            LEGS.into_iter().flat_map(|thigh| [thigh + 2, thigh + 3]).filter(in_both).collect();
        let scale = target.leg_length() / source.leg_length().max(1e-12);
        Ok(Self { source, target, turn, scale, drivers, feet })
    }

    /// The target's local transforms for the source's pose at `time`.
    fn pose(&self, clip: &Clip, time: f32) -> Vec<Transform> {
        let source = &self.source;
        let target = &self.target;
        let theirs = source.skeleton.models(|joint| clip.local(source.skeleton, joint, time));
        let mut locals = Vec::new();
        let mut models = Vec::<DAffine3>::new();
        let frame = |models: &[DAffine3], joint: usize| target.skeleton.frame(models, joint);
        for (index, joint) in target.skeleton.joints.iter().enumerate() {
            let mut local = joint.rest;
            if let Some((driver, laid)) = self.drivers[index] {
                let moved = theirs[driver].matrix3 * source.rest[driver].matrix3.inverse();
                let wanted =
                    self.turn * moved * self.turn.transpose() * laid * target.rest[index].matrix3;
                let own = frame(&models, index).matrix3.inverse()
                    * wanted
                    * DMat3::from_diagonal(local.scale.recip());
                let rotation =
                    DAffine3::from_mat3(own).to_scale_rotation_translation().1.normalize();
                local.rotation = if rotation.is_finite() { rotation } else { local.rotation };
            }
            models.push(frame(&models, index) * local.matrix());
            locals.push(local);
        }
        if let (Some(from), Some(to)) = (source.bones[HIPS], target.bones[HIPS]) {
            let travel =
                self.turn * (theirs[from].translation - source.rest[from].translation) * self.scale;
            let rise =
                source.lift(&theirs, &self.feet) * self.scale - target.lift(&models, &self.feet);
            let shift = frame(&models, to).matrix3.inverse() * travel.with_y(rise);
            locals[to].translation += if shift.is_finite() { shift } else { DVec3::ZERO };
        }
        locals
    }

    pub fn clip(&self, clip: &Clip) -> Clip {
        let times = clip.even_times(clip.frames());
        let mut channels = Vec::new();
        for joint in (0..self.drivers.len()).filter(|&joint| self.drivers[joint].is_some()) {
            channels.push((joint, Property::Rotation, Vec::new()));
            if Some(joint) == self.target.bones[HIPS] {
                channels.push((joint, Property::Translation, Vec::new()));
            }
        }
        for &time in times.iter() {
            let pose = self.pose(clip, time);
            for (joint, property, values) in &mut channels {
                values.push(pose[*joint].key(*property));
            }
        }
        let track = |(joint, property, values)| Track::linear(joint, property, &times, values);
        let tracks = channels.into_iter().map(track).collect();
        Clip { tracks, ..clip.clone() }
    }
}
