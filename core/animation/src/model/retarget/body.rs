//! One side of a retargeting: a skeleton that has been stood up to face +Z.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use teem_table::error::Error;
use teem_table::placement::axis_angle;

use crate::model::humanoid::{self, Bones, HIPS, LEGS};
use crate::model::{Clip, ModelData, Property, Skeleton, anatomy};

/// The ways that can be up in a file, the usual first.
const UPS: [DVec3; 6] = [DVec3::Y, DVec3::Z, DVec3::NEG_Z, DVec3::X, DVec3::NEG_X, DVec3::NEG_Y];
/// Radians from an axis within which hips that were saved in mid-stride are taken to face along it.
const SWAY: f64 = 0.35;
/// In lengths of a leg: how far below its joints the sole is, where there is no skin to tell.
const SOLE: f64 = 0.03;

pub(super) struct Body<'a> {
    pub model: &'a ModelData,
    /// Its joints, hung as they are in the body.
    pub anatomy: Skeleton,
    /// All `None` in another creature.
    pub bones: Bones,
    /// Each joint as it stands.
    pub pose: Vec<DAffine3>,
    /// Whether that is the pose that its skin was bound in, and not just any.
    pub is_bound: bool,
    /// From the file's space to the one that it stands in, and then to the one in which it faces +Z too.
    pub upright: DMat3,
    pub facing: DMat3,
}

fn turned(pose: &[DAffine3], turn: DMat3) -> Vec<DAffine3> {
    pose.iter().map(|joint| DAffine3::from_mat3(turn) * *joint).collect()
}

/// Its rest pose. A file of clips may give its bones their lengths only in its keys.
pub(super) fn rest_of(model: &ModelData) -> Vec<DAffine3> {
    let skeleton = &model.skeleton;
    let has_lengths = skeleton.joints.iter().any(|joint| joint.rest.translation != DVec3::ZERO);
    match model.clips.first() {
        Some(clip) if !has_lengths => skeleton.models(|joint| {
            let mut local = skeleton.joints[joint].rest;
            let keys = clip.tracks_of(joint).find(|track| track.property == Property::Translation);
            local.translation =
                keys.map_or(DVec3::ZERO, |track| track.sample(clip.start).truncate());
            local
        }),
        _ => skeleton.rest(),
    }
}

impl<'a> Body<'a> {
    /// It is a humanoid if it can be made out as one, in any pose that the file has and with any axis up.
    pub fn new(model: &'a ModelData) -> Self {
        let bind_pose = model.bind_pose();
        let is_bound = bind_pose.is_some();
        let own = bind_pose.unwrap_or_else(|| rest_of(model));
        let first_frame = model.clips.first().map(|clip| clip.models(&model.skeleton, clip.start));
        let posed = |pose: &[DAffine3], is_bound: bool, up: DVec3| {
            let upright = DMat3::from_quat(DQuat::from_rotation_arc(up, DVec3::Y));
            let pose = turned(pose, upright);
            let positions = Vec::from_iter(pose.iter().map(|joint| joint.translation));
            let anatomy = anatomy::rehung(model, &positions);
            let bones = humanoid::find_in(model, &anatomy, &positions);
            Self { model, anatomy, bones, pose, is_bound, upright, facing: upright }
        };
        let plain = posed(&own, is_bound, DVec3::Y);
        if plain.stands() {
            return plain;
        }
        let poses =
            [(&own, is_bound)].into_iter().chain(first_frame.iter().map(|pose| (pose, false)));
        let mut others =
            poses.flat_map(|(pose, is_bound)| UPS.map(|up| (pose, is_bound, up))).skip(1);
        let found = others
            .find_map(|(pose, is_bound, up)| Some(posed(pose, is_bound, up)).filter(Self::stands));
        found.unwrap_or(plain)
    }

    /// Any creature, as its file has it.
    pub fn creature(model: &'a ModelData) -> Self {
        let bind_pose = model.bind_pose();
        Self {
            model,
            anatomy: model.skeleton.clone(),
            bones: Bones::default(),
            is_bound: bind_pose.is_some(),
            pose: bind_pose.unwrap_or_else(|| rest_of(model)),
            upright: DMat3::IDENTITY,
            facing: DMat3::IDENTITY,
        }
    }

    /// Where a joint would be if it kept to its parent, which is where `pose` has it.
    pub fn carried(&self, pose: &[DAffine3], joint: usize) -> DAffine3 {
        let motion = |parent: usize| pose[parent] * self.pose[parent].inverse();
        let motion = self.anatomy.joints[joint].parent.map(motion).filter(DAffine3::is_finite);
        motion.unwrap_or_default() * self.pose[joint]
    }

    /// Whether it has its legs under its trunk, which a beast on its tail has not.
    fn stands(&self) -> bool {
        let leg = |thigh: usize| Some(self.at(thigh + 2)? - self.at(thigh)?);
        let down = LEGS.into_iter().map(leg).sum::<Option<DVec3>>();
        down.is_some_and(|down| down.normalize_or_zero().y < -0.7)
    }

    pub fn is_humanoid(&self) -> bool {
        self.bones[HIPS].is_some()
    }

    /// Takes a user's corrections, and refuses one that is no humanoid even then.
    pub fn correct(
        &mut self,
        whose: &str,
        corrections: &BTreeMap<String, String>,
    ) -> Result<(), Error> {
        self.bones = humanoid::corrected(self.model, self.bones, whose, corrections)?;
        Ok(())
    }

    /// The way that the hips face in a pose.
    pub fn yaw_in(&self, pose: &[DAffine3]) -> f64 {
        let [left, right] = LEGS.map(|thigh| self.joint_in(pose, thigh).unwrap_or_default());
        libm::atan2(right.z - left.z, left.x - right.x)
    }

    /// Turns a humanoid to face +Z.
    pub fn face_forward(&mut self) {
        let yaw = self.yaw_in(&self.pose);
        let square = (yaw / FRAC_PI_2).round() * FRAC_PI_2;
        let yaw = if !self.is_bound && (yaw - square).abs() < SWAY { square } else { yaw };
        self.turn(DMat3::from_quat(axis_angle(DVec3::Y, -yaw)));
    }

    pub fn turn(&mut self, turn: DMat3) {
        self.pose = turned(&self.pose, turn);
        self.facing = turn * self.facing;
    }

    pub fn joint_in(&self, pose: &[DAffine3], bone: usize) -> Option<DVec3> {
        Some(pose[self.bones[bone]?].translation)
    }

    pub fn at(&self, bone: usize) -> Option<DVec3> {
        self.joint_in(&self.pose, bone)
    }

    pub fn leg_length(&self) -> f64 {
        let bone = |first: usize| Some(self.at(first)?.distance(self.at(first + 1)?));
        [LEGS[0], LEGS[0] + 1].into_iter().filter_map(bone).sum()
    }

    /// The height at which the ankles stand, with `link` 2, or the toes, with 3. In mid-stride one of each is raised.
    pub fn standing_height(&self, link: usize) -> f64 {
        LEGS.into_iter()
            .filter_map(|thigh| self.at(thigh + link))
            .map(|at| at.y)
            .fold(f64::MAX, f64::min)
    }

    /// The height of the ground that it stands on.
    pub fn floor(&self) -> f64 {
        let lowest_joint = self.standing_height(2).min(self.standing_height(3));
        if self.model.parts.is_empty() {
            lowest_joint - SOLE * self.leg_length()
        } else {
            self.model.bounds(&self.skin())[0].y.min(lowest_joint)
        }
    }

    fn skin(&self) -> Vec<DAffine3> {
        let joints = self.pose.iter().zip(&self.anatomy.joints);
        joints.map(|(pose, joint)| *pose * joint.inverse_bind).collect()
    }

    /// How far its flesh reaches behind its hip joints, and so below them when it sits, if it has any.
    pub fn cushion(&self) -> Option<f64> {
        let hip = self.at(LEGS[0])?;
        let knee = self.at(LEGS[0] + 1)?;
        let bones = [HIPS, LEGS[0], LEGS[1]].map(|bone| self.bones[bone]);
        let skin = self.skin();
        let vertices = self.model.parts.iter().flat_map(|part| &part.vertices);
        let own = vertices.filter(|vertex| bones.contains(&Some(vertex.joints[0].into())));
        let heights = (hip.y + knee.y) / 2.0..=hip.y;
        let behind = own.map(|vertex| vertex.skinned(&skin)).filter(|at| heights.contains(&at.y));
        // A tail or a cloak is not sat on.
        let most = 0.5 * self.leg_length();
        behind.map(|at| hip.z - at.z).filter(|depth| (0.0..most).contains(depth)).reduce(f64::max)
    }

    /// A clip's pose, moved into the space that it stands in.
    pub fn posed(&self, clip: &Clip, time: f32, by: DAffine3) -> Vec<DAffine3> {
        clip.models(&self.model.skeleton, time).into_iter().map(|joint| by * joint).collect()
    }
}
