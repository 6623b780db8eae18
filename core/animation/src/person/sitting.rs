//! The person's clips for a seat that is behind it. Its feet stay where they stood.

use glam::DVec3;

use super::clips::{curve, record, swing};
use super::stance::{Arm, Footing, Stance, angles};
use super::{CHEST, HEAD, NECK, SPINE, Side};
use crate::model::Clip;

/// Metres that the hips go, to a seat 0.45 m high.
const TO_SEAT: DVec3 = DVec3::new(0.0, -0.385, -0.44);

pub(super) fn all() -> [Clip; 3] {
    [
        record("sit_down", 1.3, 39, |phase| seated(phase, 0.0)),
        record("sit", 7.0, 42, |phase| seated(1.0, phase)),
        record("stand_up", 1.2, 36, |phase| seated(1.0 - phase, 0.0)),
    ]
}

/// So far `down` from standing to sitting, and at a `phase` of breathing and looking about.
fn seated(down: f64, phase: f64) -> Stance {
    let sunk = curve(&[(0.0, 0.02), (0.75, 1.0), (1.0, 1.0)], down);
    let back = curve(&[(0.0, 0.0), (0.7, 0.95), (1.0, 1.0)], down);
    // The trunk goes forward as the hips go back, which keeps the weight over the feet.
    let lean = curve(&[(0.0, 0.0), (0.55, 36.0), (1.0, -3.0)], down);
    let shift = DVec3::new(0.0, TO_SEAT.y * sunk, TO_SEAT.z * back);
    let mut stance = Stance::new(shift, angles(0.0, 0.6 * lean, 0.0));
    let breath = 1.0 - swing(2.0 * phase, 0.0);
    let glances = [
        (0.0, 0.0),
        (0.15, 0.0),
        (0.3, 24.0),
        (0.5, 22.0),
        (0.68, -18.0),
        (0.88, -16.0),
        (1.0, 0.0),
    ];
    stance.rotations[SPINE] = angles(0.0, 0.3 * lean + 3.0 * sunk, 0.0);
    stance.rotations[CHEST] = angles(0.0, 0.1 * lean - 0.7 * breath, 0.0);
    stance.rotations[NECK] = angles(0.0, -0.25 * lean, 0.0);
    stance.rotations[HEAD] = angles(curve(&glances, phase), -0.3 * lean, 0.0);
    for side in Side::BOTH {
        let shift = DVec3::new(0.015, 0.0, 0.02) * side.sign();
        stance.set_leg(side, Footing { shift, ..Footing::default() });
        let hanging = Arm::default();
        let towards = |from: f64, to: f64| from + (to - from) * sunk;
        let on_thigh = Arm {
            forward: towards(hanging.forward, 14.0) + 0.3 * lean,
            outward: towards(hanging.outward, -7.0),
            twist: towards(hanging.twist, -24.0),
            elbow: towards(hanging.elbow, 52.0),
            palm: towards(hanging.palm, -60.0),
            ..hanging
        };
        stance.set_arm(side, on_thigh);
    }
    stance
}
