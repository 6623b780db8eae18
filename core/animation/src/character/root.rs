//! Moves a clip's root over the ground: to pin it, or to line it up with another clip.

use glam::{DAffine3, DQuat, DVec3};
use teem_table::placement::axis_angle;

use crate::action::RootMotion;
use crate::model::{Clip, ModelData, Property, Track, Transform, humanoid};

/// The joint nearest the top that carries the body and `counts`.
fn root_of(model: &ModelData, counts: impl Fn(usize) -> bool) -> usize {
    match humanoid::find(model)[humanoid::HIPS] {
        Some(hips) => {
            model.skeleton.ancestry(hips).filter(|&joint| counts(joint)).last().unwrap_or(hips)
        }
        None => (0..model.skeleton.joints.len()).find(|&joint| counts(joint)).unwrap_or(0),
    }
}

/// The move on the ground that best takes one transform to another. Its yaw is the one nearest to `near`.
fn ground_move(from: DAffine3, to: DAffine3, near: f64) -> (DVec3, f64) {
    // The sideways axis stays level even through a forward roll.
    let side = to.matrix3 * (from.matrix3.inverse() * DVec3::X);
    let turn =
        Some(libm::atan2(-side.z, side.x)).filter(|yaw| yaw.is_finite()).unwrap_or(near) - near;
    let yaw = near + libm::remainder(turn, std::f64::consts::TAU);
    ((to.translation - axis_angle(DVec3::Y, yaw) * from.translation).with_y(0.0), yaw)
}

fn matrix((shift, yaw): (DVec3, f64)) -> DAffine3 {
    DAffine3::from_rotation_translation(axis_angle(DVec3::Y, yaw), shift)
}

fn narrow((shift, yaw): (DVec3, f64)) -> [f32; 3] {
    [shift.x as f32, shift.z as f32, yaw as f32]
}

/// Replaces a joint's keys with one a frame, each moved by what `by` makes of its transform in the model's space.
fn rewrite(
    model: &ModelData,
    clip: &mut Clip,
    joint: usize,
    mut by: impl FnMut(DAffine3) -> DAffine3,
) {
    let times = clip.even_times(clip.frames());
    let moved = |&time: &f32| {
        let models = clip.models(&model.skeleton, time);
        let local = clip.local(&model.skeleton, joint, time);
        let frame = model.skeleton.frame(&models, joint);
        let own = Some(frame.inverse() * by(models[joint]) * frame)
            .filter(DAffine3::is_finite)
            .unwrap_or_default();
        let rotation = (DQuat::from_mat3(&own.matrix3) * local.rotation).normalize();
        Transform { translation: own.transform_point3(local.translation), rotation, ..local }
    };
    let locals: Vec<Transform> = times.iter().map(moved).collect();
    clip.tracks.retain(|track| {
        track.joint != joint || matches!(track.property, Property::Scale | Property::Shear)
    });
    clip.tracks.extend([Property::Translation, Property::Rotation].map(|property| {
        Track::linear(joint, property, &times, locals.iter().map(|local| local.key(property)))
    }));
    clip.tracks.sort_by_key(|track| track.joint);
}

/// Takes a clip's travel and turn out of it, and returns them.
pub(super) fn pin(model: &ModelData, clip: &mut Clip) -> RootMotion {
    let joint = root_of(model, |joint| clip.tracks_of(joint).any(Track::moves));
    let start = clip.models(&model.skeleton, clip.start)[joint];
    let mut keys = Vec::new();
    let mut yaw = 0.0;
    rewrite(model, clip, joint, |now| {
        let motion = ground_move(start, now, yaw);
        yaw = motion.1;
        keys.push(narrow(motion));
        matrix(motion).inverse()
    });
    RootMotion(keys)
}

/// Moves a clip so that it starts where `cognate` does, and returns that move as x, z and yaw.
pub(super) fn align(model: &ModelData, clip: &mut Clip, cognate: &Clip) -> [f32; 3] {
    let own = clip.models(&model.skeleton, clip.start);
    let wanted = cognate.models(&model.skeleton, cognate.start);
    let joint = root_of(model, |joint| !own[joint].abs_diff_eq(wanted[joint], 1e-5));
    let offset = ground_move(own[joint], wanted[joint], 0.0);
    rewrite(model, clip, joint, |_| matrix(offset));
    narrow(offset)
}
