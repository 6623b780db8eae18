//! The person's clips. Feet are placed first and legs bent to reach them, so that a planted foot
//! moves exactly with the ground. A cycle starts as the left foot lands.

use std::f64::consts::TAU;

use glam::DVec3;

use super::stance::{Arm, Footing, Stance, angles};
use super::{CHEST, HEAD, HIPS, JOINTS, NECK, SPINE, Side, rest, sitting, soldier};
use crate::model::{Clip, Property, Track};

/// The stance at each phase of a clip.
type Motion<'a> = &'a dyn Fn(f64) -> Stance;

pub(super) fn all() -> Vec<Clip> {
    let moves: [(&str, f64, usize, Motion); 5] = [
        ("idle", 5.0, 40, &|phase| stand(phase, 1.0)),
        ("walk", WALK.seconds, 40, &walk),
        ("run", RUN.seconds, 40, &run),
        ("turn_left", TURN.seconds, 30, &|phase| turn(phase, Side::Left)),
        ("turn_right", TURN.seconds, 30, &|phase| turn(phase, Side::Right)),
    ];
    let steps: [(&str, f64, usize, Motion); 3] = [
        ("walk_back", SHUFFLE.seconds, 30, &|phase| shuffle(phase, DVec3::NEG_Z * 0.9)),
        ("walk_left", SHUFFLE.seconds, 30, &|phase| shuffle(phase, DVec3::X * 0.6)),
        ("walk_right", SHUFFLE.seconds, 30, &|phase| shuffle(phase, DVec3::NEG_X * 0.6)),
    ];
    let plain = |(name, seconds, intervals, pose): (&str, f64, usize, Motion)| {
        record(name, seconds, intervals, pose)
    };
    let armed = |(name, seconds, intervals, pose): (&str, f64, usize, Motion)| {
        record(&format!("rifle_{name}"), seconds, intervals, |phase| soldier::carrying(pose(phase)))
    };
    // Users may know a clip by its index, so new ones go last.
    let mut clips = Vec::from(moves.map(plain));
    clips.push(record("wave", 2.4, 60, wave));
    clips.extend(moves.map(armed));
    clips.extend(soldier::all());
    clips.extend(steps.map(plain));
    clips.extend(steps.map(armed));
    clips.push(record("thrust", 1.0, 30, soldier::thrust));
    clips.extend(sitting::all());
    clips
}

pub(super) fn record(
    name: &str,
    seconds: f64,
    intervals: usize,
    pose: impl Fn(f64) -> Stance,
) -> Clip {
    let phases = || (0..=intervals).map(|key| key as f64 / intervals as f64);
    let stances: Vec<Stance> = phases().map(pose).collect();
    let times = phases().map(|phase| (phase * seconds) as f32).collect();
    let track = |joint, property, value: &dyn Fn(&Stance) -> [f32; 4]| {
        Track::linear(joint, property, &times, stances.iter().map(value))
    };
    let turn = |joint| {
        track(joint, Property::Rotation, &|stance| stance.rotations[joint].as_quat().into())
    };
    let hips = track(HIPS, Property::Translation, &|stance| {
        (rest(HIPS) + stance.hips_shift).as_vec3().extend(0.0).into()
    });
    Clip::new(name.into(), (HIPS..JOINTS).map(turn).chain([hips]).collect())
}

/// A cosine with one period per unit, that peaks at `peak`.
pub(super) fn swing(phase: f64, peak: f64) -> f64 {
    libm::cos(TAU * (phase - peak))
}

/// A smooth curve through (phase, value) keys that never overshoots them.
pub(super) fn curve(keys: &[(f64, f64)], phase: f64) -> f64 {
    let next = keys.partition_point(|key| key.0 <= phase).clamp(1, keys.len() - 1);
    let secant = |key: usize| (keys[key].1 - keys[key - 1].1) / (keys[key].0 - keys[key - 1].0);
    let slope = |key: usize| {
        if key > 0 && key + 1 < keys.len() && secant(key) * secant(key + 1) > 0.0 {
            2.0 / (1.0 / secant(key) + 1.0 / secant(key + 1))
        } else {
            0.0
        }
    };
    let from = keys[next - 1];
    let to = keys[next];
    let span = to.0 - from.0;
    hermite(from.1, to.1, [slope(next - 1) * span, slope(next) * span], (phase - from.0) / span)
}

fn hermite(from: f64, to: f64, [leaving, arriving]: [f64; 2], along: f64) -> f64 {
    let rest = 1.0 - along;
    from + (to - from) * along * along * (3.0 - 2.0 * along)
        + (leaving * rest - arriving * along) * along * rest
}

/// The cycle of one foot.
struct Step {
    seconds: f64,
    /// The share of the cycle that it is on the ground.
    contact: f64,
    /// Degrees of heel lift, and metres off the ground, by phase.
    roll: &'static [(f64, f64)],
    lift: &'static [(f64, f64)],
}

const WALK: Step = Step {
    seconds: 1.04,
    contact: 0.6,
    roll: &[
        (0.0, -17.0),
        (0.1, 0.0),
        (0.32, 0.0),
        (0.48, 17.0),
        (0.6, 50.0),
        (0.66, 58.0),
        (0.82, 10.0),
        (0.97, -18.0),
        (1.0, -17.0),
    ],
    lift: &[
        (0.0, 0.0),
        (0.6, 0.0),
        (0.63, 0.03),
        (0.71, 0.085),
        (0.82, 0.05),
        (0.95, 0.03),
        (1.0, 0.0),
    ],
};
const RUN: Step = Step {
    seconds: 0.72,
    contact: 0.3,
    roll: &[
        (0.0, -7.0),
        (0.05, 0.0),
        (0.13, 0.0),
        (0.3, 48.0),
        (0.48, 92.0),
        (0.72, 42.0),
        (0.94, -9.0),
        (1.0, -7.0),
    ],
    lift: &[
        (0.0, 0.0),
        (0.3, 0.0),
        (0.4, 0.15),
        (0.54, 0.29),
        (0.74, 0.19),
        (0.9, 0.07),
        (1.0, 0.0),
    ],
};
const TURN: Step = Step {
    seconds: 0.8,
    contact: 0.6,
    roll: &[(0.0, 0.0), (0.5, 0.0), (0.7, 16.0), (1.0, 0.0)],
    lift: &[(0.0, 0.0), (0.6, 0.0), (0.8, 0.045), (1.0, 0.0)],
};
const SHUFFLE: Step = Step { seconds: 0.8, roll: &[(0.0, 0.0), (1.0, 0.0)], ..TURN };

impl Step {
    /// One side's foot, and how far it has fallen behind since it landed, in whole cycles.
    fn foot(&self, side: Side, phase: f64) -> (Footing, f64) {
        let phase = (phase + if side == Side::Left { 0.0 } else { 0.5 }).fract();
        let air = 1.0 - self.contact;
        let flown = (phase - self.contact) / (1.0 - self.contact);
        // It leaves and meets the ground at nearly the ground's own speed.
        let behind =
            if flown <= 0.0 { phase } else { hermite(self.contact, 0.0, [0.9 * air; 2], flown) };
        let grip = curve(&[(0.0, 1.0), (0.35, 0.0)], flown.clamp(0.0, 0.35));
        let shift = DVec3::Y * curve(self.lift, phase);
        (Footing { shift, orbit: 0.0, roll: curve(self.roll, phase), grip }, behind)
    }

    /// Places both feet for travel at `speed`, landing `ahead` of the body and `inward` of the hips.
    fn stride(&self, stance: &mut Stance, phase: f64, speed: f64, ahead: f64, inward: f64) {
        for side in Side::BOTH {
            let (mut footing, behind) = self.foot(side, phase);
            footing.shift +=
                DVec3::new(-inward * side.sign(), 0.0, ahead - behind * speed * self.seconds);
            stance.set_leg(side, footing);
        }
    }
}

/// Turns the back and head so that the chest ends at `chest` degrees and the head looks ahead,
/// whatever the hips' `[turn, bow, tilt]`.
fn carry_upper_body(stance: &mut Stance, [turn, bow, tilt]: [f64; 3], chest: f64, lean: f64) {
    let share = angles((chest - turn) / 2.0, (lean - bow) / 2.0, -tilt * 0.6);
    stance.rotations[SPINE] = share;
    stance.rotations[CHEST] = share;
    stance.rotations[NECK] = angles(-chest * 0.4, -lean * 0.2, tilt * 0.1);
    stance.rotations[HEAD] = angles(-chest * 0.5, -lean * 0.5, tilt * 0.1);
}

fn walk(phase: f64) -> Stance {
    let hips = [-6.0 * swing(phase, 0.0), 2.0, 3.0 * swing(phase, 0.18)];
    let shift =
        DVec3::new(0.017 * swing(phase, 0.3), -0.025 + 0.018 * swing(2.0 * phase, 0.56), 0.0);
    let mut stance = Stance::new(shift, angles(hips[0], hips[1], hips[2]));
    WALK.stride(&mut stance, phase, 1.34, 0.315, 0.018);
    carry_upper_body(&mut stance, hips, 4.5 * swing(phase, 0.02), 3.0);
    for side in Side::BOTH {
        let forward = -4.0 + 19.0 * side.sign() * swing(phase, 0.5);
        let elbow = 23.0 + 12.0 * side.sign() * swing(phase, 0.56);
        stance.set_arm(side, Arm { forward, elbow, outward: -3.0, ..Arm::default() });
    }
    stance
}

fn run(phase: f64) -> Stance {
    let hips = [-7.0 * swing(phase, 0.85), 9.0, 3.5 * swing(phase, 0.15)];
    let shift =
        DVec3::new(0.009 * swing(phase, 0.15), -0.042 + 0.034 * swing(2.0 * phase, 0.78), 0.0);
    let mut stance = Stance::new(shift, angles(hips[0], hips[1], hips[2]));
    RUN.stride(&mut stance, phase, 3.4, 0.25, 0.035);
    carry_upper_body(&mut stance, hips, 12.0 * swing(phase, 0.87), 11.0);
    for side in Side::BOTH {
        let beat = side.sign() * swing(phase, 0.37);
        let forward = -8.0 + 33.0 * beat;
        let elbow = 92.0 + 14.0 * beat;
        let twist = -16.0 - 8.0 * beat;
        stance.set_arm(
            side,
            Arm { forward, elbow, twist, outward: 1.0, curl: 95.0, ..Arm::default() },
        );
    }
    stance
}

/// Short steps at a velocity, without turning. The feet are far enough apart never to cross.
fn shuffle(phase: f64, velocity: DVec3) -> Stance {
    let bob = -0.05 + 0.008 * swing(2.0 * phase, 0.56);
    let mut stance =
        Stance::new(DVec3::new(0.012 * swing(phase, 0.3), bob, 0.0), angles(0.0, 2.0, 0.0));
    for side in Side::BOTH {
        let (mut footing, behind) = SHUFFLE.foot(side, phase);
        footing.shift += velocity * SHUFFLE.seconds * (SHUFFLE.contact / 2.0 - behind);
        footing.shift.x += 0.12 * velocity.x.abs() * side.sign();
        stance.set_leg(side, footing);
        let forward = 8.0 * velocity.z * side.sign() * swing(phase, 0.5);
        stance.set_arm(side, Arm { forward, elbow: 22.0, ..Arm::default() });
    }
    stance
}

/// Steps through a quarter turn. The model is turned by the matcher, so here the ground turns back.
fn turn(phase: f64, towards: Side) -> Stance {
    let mut stance =
        Stance::new(DVec3::new(0.022 * swing(phase, 0.3), -0.014, 0.0), angles(0.0, 0.0, 0.0));
    for side in Side::BOTH {
        let (mut footing, behind) = TURN.foot(side, phase);
        footing.orbit = towards.sign() * 90.0 * (TURN.contact / 2.0 - behind);
        footing.shift.x += 0.02 * side.sign();
        stance.set_leg(side, footing);
        stance.set_arm(
            side,
            Arm { forward: 5.0 * side.sign() * swing(phase, 0.5), elbow: 17.0, ..Arm::default() },
        );
    }
    stance.rotations[CHEST] = angles(8.0 * towards.sign(), 0.0, 0.0);
    stance.rotations[HEAD] = angles(18.0 * towards.sign(), 0.0, 0.0);
    stance
}

/// Breathing, and by `ease` shifting weight and looking about.
pub(super) fn stand(phase: f64, ease: f64) -> Stance {
    let sway = ease * swing(phase, 0.25);
    let breath = swing(2.0 * phase, 0.0);
    let hips = [1.5 * sway, 0.0, 1.8 * sway];
    let mut stance =
        Stance::new(DVec3::new(0.02 * sway, -0.007, 0.008), angles(hips[0], hips[1], hips[2]));
    carry_upper_body(&mut stance, hips, -sway, 1.0 + 0.8 * breath);
    let glances = [
        (0.0, 0.0),
        (0.1, 0.0),
        (0.22, 16.0),
        (0.42, 14.0),
        (0.6, -12.0),
        (0.8, -13.0),
        (0.95, 0.0),
        (1.0, 0.0),
    ];
    stance.rotations[HEAD] *= angles(ease * curve(&glances, phase), 0.0, 0.0);
    for side in Side::BOTH {
        stance.set_leg(
            side,
            Footing { shift: DVec3::new(0.015, 0.0, 0.02) * side.sign(), ..Footing::default() },
        );
        stance.set_arm(side, Arm { shrug: -0.6 * breath, ..Arm::default() });
    }
    stance
}

fn wave(phase: f64) -> Stance {
    let mut stance = stand(phase, 0.0);
    let raised = curve(&[(0.0, 0.0), (0.22, 1.0), (0.76, 1.0), (1.0, 0.0)], phase);
    let down = Arm::default();
    let flap = swing(4.0 * phase, 0.0);
    let towards = |from: f64, to: f64| from + (to - from) * raised;
    let arm = Arm {
        shrug: towards(-0.6, 15.0),
        forward: towards(down.forward, 34.0),
        outward: towards(down.outward, 44.0 + 4.0 * flap),
        twist: towards(down.twist, 56.0),
        elbow: towards(down.elbow, 100.0 + 22.0 * flap),
        palm: towards(down.palm, -20.0),
        curl: towards(down.curl, 3.0),
    };
    stance.set_arm(Side::Right, arm);
    stance.rotations[CHEST] *= angles(-4.0 * raised, 0.0, -3.0 * raised);
    stance.rotations[HEAD] *= angles(3.0 * raised, -3.0 * raised, 5.0 * raised);
    stance
}
