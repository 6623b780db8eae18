//! How an aim moves. It is written once: over one float it is the reference, and over lanes the kernel.

use std::f32::consts::TAU;

use teem_simd::maths::{Real, atan2, fraction, sin_cos, wrap_angle};

use super::{BakedTracker, TrackerLimit, form};

/// Seconds in which a new tracker gets to its full speed, and in which one fades in or out.
const RAMP: f32 = 0.5;
const FADE: f32 = 0.3;
/// Radians within which easing snaps.
const SNAP: f32 = 0.01;

/// The model that a tracker is on.
#[derive(Clone, Copy)]
pub(super) struct Owner<R> {
    /// At its feet.
    pub position: [R; 3],
    pub yaw: R,
    pub scale: R,
}

/// A code of limits has three digits in base 3: from the lowest, for the pitch, the yaw and a scan's sweep. The first two
/// are as [`confine`] gives them. This is the last, which tells the half of its sweep that a scan is in.
#[inline(always)]
pub(super) fn sweep_code<R: Real>(phase: R) -> R {
    (phase - 0.5).magnitude().if_below(
        phase.constant(0.25),
        phase.constant(9.0),
        phase.constant(0.0),
    )
}

/// The limits that were reached between two codes.
pub(super) fn limits_reached(codes: [f32; 2], is_scan: bool) -> impl Iterator<Item = TrackerLimit> {
    let [old, new] = codes.map(|code| [code as u8 % 3, code as u8 / 3 % 3, code as u8 / 9 + 1]);
    let names = [
        [TrackerLimit::MinPitch, TrackerLimit::MaxPitch],
        [TrackerLimit::MinYaw, TrackerLimit::MaxYaw],
        [TrackerLimit::ScanTrough, TrackerLimit::ScanPeak],
    ];
    (0..2 + usize::from(is_scan))
        .filter(move |&part| new[part] != old[part] && new[part] > 0)
        .map(move |part| names[part][usize::from(new[part]) - 1])
}

/// `angle` within its limits, and 1 or 2 if that is the lower or the upper.
#[inline(always)]
fn confine<R: Real>(angle: R, [low, high]: [f32; 2]) -> (R, R) {
    let zero = angle.constant(0.0);
    let half = angle.constant((high - low) / 2.0);
    let off = wrap_angle(angle - (low + high) / 2.0);
    (
        off.within(-half, half) + (low + high) / 2.0,
        off.if_below(-half, zero + 1.0, half.if_below(off, zero + 2.0, zero)),
    )
}

/// Moves an [`Aim`](super::Aim) on by `dt` seconds, and returns its state and its vector. `kept` is the share
/// of its error that easing leaves.
#[inline(always)]
pub(super) fn update<R: Real>(
    tracker: &BakedTracker,
    owner: Owner<R>,
    given: [R; 5],
    state: [R; 6],
    dt: f32,
    kept: f32,
) -> ([R; 6], [R; 3]) {
    let [form, relative, a, b, c] = given;
    let [yaw, pitch, ramp, strength, phase, _] = state;
    let zero = a.constant(0.0);
    let one = a.constant(1.0);
    // Forms below each of these lack what it names.
    let has_target = zero + (form::NONE + 0.5);
    let is_angles = zero + (form::POINT + 0.5);
    let is_scan = zero + (form::DIRECTION + 0.5);

    let (sine, cosine) = sin_cos(owner.yaw);
    let [x, y, z] = tracker.origin;
    let origin = [
        (cosine * x + sine * z) * owner.scale,
        owner.scale * y,
        (cosine * z - sine * x) * owner.scale,
    ];
    let [x, y, z] = [
        a - owner.position[0] - origin[0],
        b - owner.position[1] - origin[1],
        c - owner.position[2] - origin[2],
    ];
    let phase = form.if_below(is_scan, zero, fraction(phase + b * dt));
    let own = form.if_below(is_scan, a, a * sin_cos(phase * TAU).0) + relative * owner.yaw;
    let wanted_yaw = form.if_below(is_angles, atan2(x, z), own);
    let wanted_pitch =
        form.if_below(is_angles, atan2(y, (x * x + z * z).root()), form.if_below(is_scan, b, zero));

    let (wanted_yaw, yaw_code) = confine(wanted_yaw - owner.yaw, tracker.yaw);
    let (wanted_pitch, pitch_code) = confine(wanted_pitch, tracker.pitch);
    let errors = [wrap_angle(wanted_yaw + owner.yaw - yaw), wrap_angle(wanted_pitch - pitch)];
    let ramp = form.if_below(has_target, ramp, (ramp + dt / RAMP).at_most(one));
    let share = (ramp * (tracker.rate * dt)
        / (errors[0].magnitude() + errors[1].magnitude()).at_least(one * 1e-12))
    .at_most(one);
    let mut angles = [yaw, pitch];
    for (angle, error) in angles.iter_mut().zip(errors) {
        let eased = error.magnitude().if_below(one * SNAP, one, one - kept);
        let moved = wrap_angle(
            *angle + error * error.magnitude().if_below(one * tracker.ease_within, eased, share),
        );
        *angle = form.if_below(has_target, *angle, moved);
    }
    let strength =
        form.if_below(has_target, strength - dt / FADE, strength + dt / FADE).within(zero, one);
    let code = form.if_below(has_target, zero, pitch_code + yaw_code * 3.0 + sweep_code(phase));

    let (across, ahead) = sin_cos(angles[0]);
    let (up, level) = sin_cos(angles[1]);
    let mut vector = [across * level, up, ahead * level];
    if tracker.reach > 0.0 {
        // A far point is brought nearer, so that the limb does not snap straight as it fades in.
        let most = owner.scale * (2.0 * tracker.reach);
        let distance = form.if_below(is_angles, (x * x + y * y + z * z).root().at_most(most), most);
        for axis in 0..3 {
            vector[axis] = origin[axis] + vector[axis] * distance;
        }
    }
    ([angles[0], angles[1], ramp, strength, phase, code], vector)
}
