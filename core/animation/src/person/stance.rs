//! One pose of the person, set by angles for the upper body and by where the feet go.

use glam::{DMat3, DQuat, DVec3};
use teem_table::placement::{Frame, axis_angle};

use super::{
    CHEST, FINGERS, FOOT, FOREARM, HAND, HIPS, JOINTS, SHIN, SHOULDER, SPINE, Side, THIGH, TOES,
    UPPER_ARM, rest,
};

/// The back of the sole, which a foot rolls over as it lands.
const HEEL: DVec3 = DVec3::new(0.092, 0.0, -0.066);

/// Degrees of turn to the left, bow forwards, and tilt that lifts the left side.
pub(super) fn angles(turn: f64, bow: f64, tilt: f64) -> DQuat {
    let about = |axis, degrees: f64| axis_angle(axis, degrees.to_radians());
    about(DVec3::Y, turn) * about(DVec3::X, bow) * about(DVec3::Z, tilt)
}

/// The rotations that make two bones span `way`. They bend about a hinge, which is given at rest and as it is to be.
fn bend([first, second]: [DVec3; 2], way: DVec3, [hinge_at_rest, hinge]: [DVec3; 2]) -> [DQuat; 2] {
    let reach = way.length().min(0.9995 * (first.length() + second.length()));
    let down = way.normalize();
    let hinge = hinge.reject_from(down).normalize();
    let along = (reach * reach + first.length_squared() - second.length_squared()) / (2.0 * reach);
    let middle = down * along + down.cross(hinge) * (first.length_squared() - along * along).sqrt();
    let frame = |bone: DVec3, hinge: DVec3| {
        let hinge = hinge.reject_from(bone).normalize();
        let bone = bone.normalize();
        DQuat::from_mat3(&DMat3::from_cols(hinge, bone, hinge.cross(bone)))
    };
    [(middle, first), (down * reach - middle, second)]
        .map(|(bent, bone)| frame(bent, hinge) * frame(bone, hinge_at_rest).inverse())
}

/// Where a foot is.
#[derive(Clone, Copy, Default)]
pub(super) struct Footing {
    /// Metres from its place at rest.
    pub shift: DVec3,
    /// Degrees that it is carried to the left, round the body's axis.
    pub orbit: f64,
    /// Degrees that its heel is raised, or if negative its toes.
    pub roll: f64,
    /// How much the toes stay flat on the ground while the heel is raised, from 0 to 1.
    pub grip: f64,
}

/// Degrees for an arm, as if it were the left.
#[derive(Clone, Copy)]
pub(super) struct Arm {
    pub shrug: f64,
    pub forward: f64,
    pub outward: f64,
    /// About its own length, turning the inside of the elbow outwards.
    pub twist: f64,
    pub elbow: f64,
    /// About the forearm's length.
    pub palm: f64,
    pub curl: f64,
}

impl Default for Arm {
    fn default() -> Self {
        Self {
            shrug: 0.0,
            forward: -3.0,
            outward: -4.0,
            twist: -8.0,
            elbow: 12.0,
            palm: 0.0,
            curl: 30.0,
        }
    }
}

pub(super) struct Stance {
    /// Metres that the hips are from their place at rest.
    pub hips_shift: DVec3,
    pub rotations: [DQuat; JOINTS],
}

impl Stance {
    pub fn new(hips_shift: DVec3, hips: DQuat) -> Self {
        let mut rotations = [DQuat::IDENTITY; JOINTS];
        rotations[HIPS] = hips;
        Self { hips_shift, rotations }
    }

    pub fn set_arm(&mut self, side: Side, arm: Arm) {
        let along = |joint: usize, degrees: f64| {
            axis_angle((rest(joint) - rest(joint + 1)).normalize(), degrees.to_radians())
        };
        let rotations = [
            (SHOULDER, angles(-0.12 * arm.forward, 0.0, arm.shrug)),
            (UPPER_ARM, angles(0.0, -arm.forward, arm.outward) * along(UPPER_ARM, arm.twist)),
            (
                FOREARM,
                angles(0.0, 0.0, 11.0)
                    * angles(0.0, -arm.elbow, -11.0)
                    * along(FOREARM, 0.4 * arm.palm),
            ),
            (HAND, along(FOREARM, 0.6 * arm.palm) * angles(0.0, 0.0, -0.15 * arm.curl)),
            (FINGERS, angles(0.0, 0.0, -arm.curl)),
        ];
        for (joint, DQuat { x, y, z, w }) in rotations {
            self.rotations[side.joint(joint)] =
                DQuat::from_xyzw(x, y * side.sign(), z * side.sign(), w);
        }
    }

    /// What carries the chest from its place at rest.
    pub fn chest(&self) -> Frame {
        let about = |joint: usize| {
            let rotation = self.rotations[joint];
            Frame { position: rest(joint) - rotation * rest(joint), rotation }
        };
        Frame { position: self.hips_shift, ..Frame::default() }
            * about(HIPS)
            * about(SPINE)
            * about(CHEST)
    }

    /// Closes a hand on `palm`, with its elbow towards `outward`. Both are as if the chest were at rest.
    pub fn reach(&mut self, side: Side, palm: Frame, outward: DVec3) {
        let at = |joint| side.mirror(rest(joint));
        let bones = [at(FOREARM) - at(UPPER_ARM), at(HAND) - at(FOREARM)];
        let hand = palm * crate::model::palm(bones[1]).inverse();
        let way = hand.position - at(UPPER_ARM);
        let [upper, lower] = bend(bones, way, [-DVec3::X, outward.cross(way)]);
        self.set_arm(side, Arm { curl: 75.0, ..Arm::default() });
        self.rotations[side.joint(SHOULDER)] = DQuat::IDENTITY;
        self.rotations[side.joint(UPPER_ARM)] = upper;
        self.rotations[side.joint(FOREARM)] = upper.inverse() * lower;
        self.rotations[side.joint(HAND)] = lower.inverse() * hand.rotation;
    }

    /// Bends the leg so that the foot is where `footing` says.
    pub fn set_leg(&mut self, side: Side, footing: Footing) {
        const TOES_OUT: f64 = 5.0;
        let at = |joint| side.mirror(rest(joint));
        let orbit = angles(footing.orbit, 0.0, 0.0);
        let [flat, foot] =
            [0.0, footing.roll].map(|roll| orbit * angles(TOES_OUT * side.sign(), roll, 0.0));
        let pivot = side.mirror(if footing.roll > 0.0 { rest(TOES) } else { HEEL }) - at(FOOT);
        let ankle = orbit * (at(FOOT) + footing.shift) + flat * pivot - foot * pivot;
        let hip = at(HIPS) + self.hips_shift + self.rotations[HIPS] * (at(THIGH) - at(HIPS));

        let bones = [at(SHIN) - at(THIGH), at(FOOT) - at(SHIN)];
        let [upper, lower] = bend(bones, ankle - hip, [DVec3::X, flat * DVec3::X]);
        self.rotations[side.joint(THIGH)] = self.rotations[HIPS].inverse() * upper;
        self.rotations[side.joint(SHIN)] = upper.inverse() * lower;
        self.rotations[side.joint(FOOT)] = lower.inverse() * foot;
        self.rotations[side.joint(TOES)] = angles(0.0, -footing.roll.max(0.0) * footing.grip, 0.0);
    }
}
