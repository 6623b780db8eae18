//! Two-bone IK for clips that are being made, in arithmetic that repeats.

use glam::{DQuat, DVec3};

/// The sine of the bend below which a limb does not show which way it folds.
const STRAIGHT: f64 = 0.02;

/// The turns that put the end of a limb on `target`, or as near as it gets: of its upper bone, and before that of its lower.
/// `hinge` is the axis that it folds about if it starts straight.
pub(crate) fn reach([root, middle, end]: [DVec3; 3], target: DVec3, hinge: DVec3) -> [DQuat; 2] {
    let (along, first) = (middle - root).normalize_and_length();
    let (onward, second) = (end - middle).normalize_and_length();
    let (wanted, distance) = (target - root).normalize_and_length();
    if first.min(second).min(distance) < 1e-9 {
        return [DQuat::IDENTITY; 2];
    }
    let cosine = (distance * distance - first * first - second * second) / (2.0 * first * second);
    let cosine = cosine.clamp(-0.99, 1.0);
    let own = along.cross(onward);
    let axis = own + hinge * (STRAIGHT - own.length()).max(0.0) * 2.0;
    let axis = axis.reject_from_normalized(along).normalize_or(hinge);
    let bent =
        (along * cosine + axis.cross(along) * (1.0 - cosine * cosine).sqrt()).normalize_or(onward);
    let reached = (along * first + bent * second).normalize_or(wanted);
    [DQuat::from_rotation_arc(reached, wanted), DQuat::from_rotation_arc(onward, bent)]
}
