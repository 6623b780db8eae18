//! Where the clips of a humanoid's file take place: which way is up in them, where the ground is, and where each starts.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DVec3, Vec3Swizzles};
use teem_table::placement::axis_angle;

use super::body::Body;
use crate::model::Clip;
use crate::model::humanoid::{ARMS, HIPS, LEGS};

/// Poses of each clip that are looked at, and the most clips.
const SAMPLES: usize = 48;
const MOST_CLIPS: usize = 16;
/// In lengths of a leg: the heights of the lowest joint of one who stands on the origin, and how far from its place a
/// capture may start and be left there.
const ON_THE_GROUND: [f64; 2] = [-0.05, 0.25];
const IN_PLACE: f64 = 0.5;
/// Radians from +Z within which a capture is left facing as it does.
const FORWARD: f64 = 0.2;

fn times(clip: &Clip) -> impl Iterator<Item = f32> {
    (0..=SAMPLES).map(|sample| clip.time_at(sample as f64 / SAMPLES as f64))
}

pub(super) struct Placing {
    /// From the clips' space to the one that the body stands in.
    common: DAffine3,
    /// Whether each clip may start anywhere, and face any way.
    is_free: bool,
}

impl Placing {
    pub fn new(body: &Body) -> Self {
        let mut placing = Self { common: DAffine3::from_mat3(body.facing), is_free: false };
        if !body.is_humanoid() {
            return placing;
        }
        let poses = |by: DAffine3| {
            let clips = body.model.clips.iter().take(MOST_CLIPS);
            clips.flat_map(move |clip| times(clip).map(move |time| body.posed(clip, time, by)))
        };
        // Some skeletons lie along an axis at rest, and only their clips stand them up.
        let trunk = |pose: Vec<DAffine3>| {
            Some(
                body.joint_in(&pose, ARMS[0])? + body.joint_in(&pose, ARMS[1])?
                    - body.joint_in(&pose, LEGS[0])?
                    - body.joint_in(&pose, LEGS[1])?,
            )
        };
        let is_stood_up = body.upright != DMat3::IDENTITY && {
            let trunk: DVec3 = poses(DAffine3::IDENTITY).filter_map(trunk).sum();
            trunk.y > (body.upright * trunk).y
        };
        if is_stood_up {
            placing.common = DAffine3::IDENTITY;
        }
        placing.is_free = is_stood_up || body.model.is_capture;

        // One that does not stand on its origin, as in BVH, leaves its clips to show where the ground is.
        let standing = body.standing_height(2).min(body.standing_height(3));
        let is_grounded =
            (ON_THE_GROUND[0]..ON_THE_GROUND[1]).contains(&(standing / body.leg_length()));
        if placing.is_free || !body.is_bound && !is_grounded {
            let mut lifts =
                Vec::from_iter(poses(placing.common).map(|pose| lift(body, &pose, &[2, 3])));
            lifts.sort_by(f64::total_cmp);
            placing.common.translation.y -= lifts.get(lifts.len() / 5).copied().unwrap_or(0.0);
        }
        placing
    }

    /// From one clip's space to the one that the body stands in.
    pub fn of(&self, body: &Body, clip: &Clip) -> DAffine3 {
        if !self.is_free {
            return self.common;
        }
        let poses = Vec::from_iter(times(clip).map(|time| body.posed(clip, time, self.common)));
        let hips = |pose: &[DAffine3]| body.joint_in(pose, HIPS).unwrap_or_default().with_y(0.0);
        let ahead = |pose: &Vec<DAffine3>| axis_angle(DVec3::Y, body.yaw_in(pose)) * DVec3::Z;
        let mean: DVec3 = poses.iter().map(ahead).sum::<DVec3>() / poses.len() as f64;
        let travel = hips(&poses[SAMPLES]) - hips(&poses[0]);
        let walks_ahead = travel.length() > body.leg_length() && travel.normalize().dot(mean) > 0.8;
        // Many begin with a frame of the rest pose.
        let forward = if walks_ahead { travel } else { ahead(&poses[1]) };
        let yaw = libm::remainder(libm::atan2(forward.x, forward.z), TAU);
        let turn =
            axis_angle(DVec3::Y, if walks_ahead || yaw.abs() > FORWARD { -yaw } else { 0.0 });
        let shift = hips(&body.pose) - turn * hips(&poses[0]);
        let shift =
            if shift.xz().length() > IN_PLACE * body.leg_length() { shift } else { DVec3::ZERO };
        DAffine3::from_rotation_translation(turn, shift) * self.common
    }
}

/// How far the lowest of some `links` of the legs is above where it stands.
pub(super) fn lift(body: &Body, pose: &[DAffine3], links: &[usize]) -> f64 {
    let lifts = links.iter().flat_map(|&link| {
        LEGS.map(|thigh| Some(body.joint_in(pose, thigh + link)?.y - body.standing_height(link)))
    });
    lifts.flatten().fold(f64::MAX, f64::min)
}
