//! The person's clips for carrying a rifle, fighting with it, and falling.

use glam::DVec3;
use teem_table::placement::Frame;

use super::clips::{curve, record, stand, swing};
use super::stance::{Arm, Footing, Stance, angles};
use super::{CHEST, HEAD, NECK, SPINE, Side};
use crate::model::Clip;

/// Where the left palm is on a rifle: under its barrel, and on its magazine.
const FOREGRIP: DVec3 = DVec3::new(0.012, 0.025, 0.25);
const MAGAZINE: DVec3 = DVec3::new(0.03, -0.04, 0.12);
/// Where the grip of a rifle that is carried is, and the way that it points.
const CARRIED: (DVec3, DVec3) = (DVec3::new(-0.12, 1.1, 0.21), DVec3::new(0.72, 0.42, 0.5));

pub(super) fn all() -> Vec<Clip> {
    vec![
        record("aim", 4.0, 16, |phase| aim(phase, 0.0)),
        record("light_recoil", 0.4, 16, |phase| {
            aim(0.0, curve(&[(0.0, 0.0), (0.125, 1.0), (1.0, 0.0)], phase))
        }),
        record("rifle_reload", 2.0, 40, reload),
        record("fall", 1.4, 42, fall),
        record("fallen", 1.0, 1, |_| fall(1.0)),
    ]
}

/// Puts the right hand on a rifle's grip, which is given as if the chest were at rest, and the left at a point of it.
fn hold(stance: &mut Stance, grip: Frame, left: DVec3) {
    stance.reach(Side::Right, grip, DVec3::new(-0.8, -1.0, -0.3));
    let under = Frame::looking(left, DVec3::new(-0.6, 0.35, 0.7), DVec3::new(0.8, 0.5, 0.4));
    stance.reach(Side::Left, grip * under, DVec3::new(0.5, -1.0, 0.0));
}

/// The same pose, with a rifle across the chest.
pub(super) fn carrying(mut stance: Stance) -> Stance {
    hold(&mut stance, Frame::looking(CARRIED.0, CARRIED.1, DVec3::Y), FOREGRIP);
    stance
}

/// Side on, with the rifle level along +Z, and thrown back by `kick`.
fn aim(phase: f64, kick: f64) -> Stance {
    let mut stance = Stance::new(DVec3::ZERO, angles(0.0, 0.0, 0.0));
    stance.rotations[SPINE] = angles(-20.0, 3.0, 0.0);
    stance.rotations[CHEST] = angles(-20.0, 2.0, 0.0);
    stance.rotations[NECK] = angles(18.0, 8.0, 8.0);
    stance.rotations[HEAD] = angles(20.0, 0.0, 6.0);
    let grip = Frame { position: DVec3::new(-0.085, 1.41, 0.23), ..Frame::default() };
    let grip = stance.chest().inverse() * grip;
    hold(&mut stance, grip, FOREGRIP);
    stance.rotations[SPINE] =
        angles(-2.0 * kick, 0.3 * swing(phase, 0.0) - 5.0 * kick, 0.0) * stance.rotations[SPINE];
    stance
}

fn reload(phase: f64) -> Stance {
    let mut stance = stand(0.0, 0.0);
    stance.rotations[NECK] = angles(0.0, 14.0, 0.0);
    stance.rotations[HEAD] = angles(0.0, 12.0, 0.0);
    let on_magazine = curve(&[(0.0, 0.0), (0.2, 1.0), (0.8, 1.0), (1.0, 0.0)], phase);
    let pulled = curve(
        &[
            (0.0, 0.0),
            (0.2, 0.0),
            (0.3, 0.08),
            (0.4, 0.25),
            (0.5, 0.25),
            (0.6, 0.08),
            (0.7, 0.0),
            (1.0, 0.0),
        ],
        phase,
    );
    let grip = Frame::looking(
        DVec3::new(-0.09, 1.2, 0.22),
        DVec3::new(0.4, 0.5, 0.8),
        DVec3::new(-0.6, 1.0, 0.0),
    );
    hold(&mut stance, grip, FOREGRIP.lerp(MAGAZINE, on_magazine) - DVec3::Y * pulled);
    stance
}

/// It draws the rifle back, lunges with it, and carries it again.
pub(super) fn thrust(phase: f64) -> Stance {
    let ready = curve(&[(0.0, 0.0), (0.25, 1.0), (0.7, 1.0), (1.0, 0.0)], phase);
    let lunge = curve(&[(0.0, 0.0), (0.27, -0.35), (0.43, 1.0), (0.55, 0.9), (1.0, 0.0)], phase);
    let shift = DVec3::new(0.0, -0.007 - 0.075 * ready, 0.008 + 0.17 * lunge);
    let mut stance = Stance::new(shift, angles(-16.0 * ready, 4.0 * lunge, 0.0));
    stance.rotations[SPINE] = angles(-12.0 * ready, 7.0 * lunge, 0.0);
    stance.rotations[CHEST] = angles(-12.0 * ready, 5.0 * lunge, 0.0);
    stance.rotations[NECK] = angles(18.0 * ready, -6.0 * lunge, 0.0);
    stance.rotations[HEAD] = angles(20.0 * ready, -6.0 * lunge, 0.0);
    let stride =
        curve(&[(0.0, 0.0), (0.2, 0.0), (0.42, 1.0), (0.68, 1.0), (0.95, 0.0), (1.0, 0.0)], phase);
    let step = DVec3::new(0.015, 0.2 * stride * (1.0 - stride), 0.02 + 0.3 * stride);
    stance.set_leg(Side::Left, Footing { shift: step, ..Footing::default() });
    stance.set_leg(
        Side::Right,
        Footing { shift: DVec3::new(-0.015, 0.0, -0.02), ..Footing::default() },
    );
    let place = CARRIED.0.lerp(DVec3::new(-0.1 + 0.06 * lunge, 1.15, 0.14 + 0.1 * lunge), ready);
    let way = CARRIED.1.lerp(DVec3::new(0.64, 0.1 + 0.2 * lunge, 0.77), ready);
    hold(&mut stance, Frame::looking(place, way, DVec3::Y), FOREGRIP);
    stance
}

/// The knees give, and it goes over backwards. It lies still for the last fifth.
fn fall(phase: f64) -> Stance {
    let at = |keys: &[(f64, f64)]| curve(keys, phase);
    let down = at(&[
        (0.0, -0.01),
        (0.15, -0.07),
        (0.35, -0.36),
        (0.55, -0.83),
        (0.62, -0.82),
        (0.7, -0.845),
        (1.0, -0.845),
    ]);
    let back =
        at(&[(0.0, 0.0), (0.15, -0.08), (0.35, -0.3), (0.55, -0.62), (0.75, -0.72), (1.0, -0.72)]);
    let over = at(&[(0.0, 0.0), (0.15, 0.08), (0.35, 0.25), (0.55, 0.68), (0.7, 1.0), (1.0, 1.0)]);
    let slump = at(&[(0.0, 0.0), (0.1, -8.0), (0.45, 16.0), (0.75, 0.0), (1.0, 0.0)]);
    let mut stance = Stance::new(DVec3::new(0.0, down, back), angles(0.0, -90.0 * over, 0.0));
    stance.rotations[SPINE] = angles(0.0, slump, 4.0 * over);
    stance.rotations[CHEST] = angles(0.0, slump, 4.0 * over);
    stance.rotations[HEAD] = angles(35.0 * over * over, slump, 0.0);
    for (side, ahead, outward) in [(Side::Left, 0.02, 62.0), (Side::Right, -0.14, 38.0)] {
        let shift = DVec3::new(0.1 * side.sign(), 0.0, ahead) * over;
        stance.set_leg(side, Footing { shift, roll: -50.0 * over * over, ..Footing::default() });
        let forward = at(&[(0.0, 20.0), (0.45, 55.0), (0.8, -9.0), (1.0, -9.0)]);
        let elbow = at(&[(0.0, 70.0), (0.45, 45.0), (0.8, 8.0), (1.0, 8.0)]);
        stance.set_arm(
            side,
            Arm {
                forward,
                elbow,
                outward: outward * over,
                twist: 70.0 * over * over,
                ..Arm::default()
            },
        );
    }
    stance
}
