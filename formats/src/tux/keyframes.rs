//! Keyframe files, as clips.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use teem_animation::model::{Clip, Joint, Property, Skeleton, Track};
use teem_table::limits;
use teem_table::placement::axis_angle;

use super::records::{List, Record};
use crate::LoadError;

/// A file's angles are interpolated, not their rotations, so a clip gets a key at least every so many degrees.
const FINEST: f64 = 1.0;
/// The most keys that it gets.
const KEYS: f64 = 100_000.0;

/// A tag, which of its values, and the axis that it turns about.
type Angle = (&'static str, usize, DVec3);

/// Each joint that keys pose, and its angles from the left.
const POSED: [(&str, &[Angle]); 12] = [
    ("root", &[("yaw", 0, DVec3::Y), ("pitch", 0, DVec3::X), ("roll", 0, DVec3::Z)]),
    ("neck", &[("neck", 0, DVec3::Z)]),
    ("head", &[("head", 0, DVec3::Y)]),
    ("left_shldr", &[("sh", 0, DVec3::Z), ("arm", 0, DVec3::Y)]),
    ("right_shldr", &[("sh", 1, DVec3::Z), ("arm", 1, DVec3::Y)]),
    ("left_hip", &[("hip", 0, DVec3::Z)]),
    ("right_hip", &[("hip", 1, DVec3::Z)]),
    ("left_knee", &[("knee", 0, DVec3::Z)]),
    ("right_knee", &[("knee", 1, DVec3::Z)]),
    ("left_ankle", &[("ankle", 0, DVec3::Z)]),
    ("right_ankle", &[("ankle", 1, DVec3::Z)]),
    ("tail", &[]),
];

pub(super) fn is_posed(joint: &str) -> bool {
    POSED.iter().any(|posed| posed.0 == joint)
}

fn degrees(key: &Record, &(tag, side, _): &Angle) -> f64 {
    match tag {
        "sh" | "arm" | "hip" | "knee" | "ankle" => {
            key.numbers::<2>(tag).map_or(0.0, |pair| pair[side])
        }
        _ => key.number(tag).unwrap_or(0.0),
    }
}

/// Whether a list has keys, and is no part of a shape or a course.
pub(super) fn has_keys(list: &List) -> bool {
    let is_other = |record: &Record| {
        ["node", "cmd", "mat", "width", "length"].iter().any(|tag| record.has(tag))
    };
    list.records.iter().any(|record| record.has("time")) && !list.records.iter().any(is_other)
}

pub(super) fn clip(list: &List, name: &str, skeleton: &Skeleton) -> Result<Clip, LoadError> {
    let keys = &list.records;
    if keys.len() < 2 {
        let place = keys.first().map(|key| format!("line {}", key.line)).unwrap_or_default();
        return Err(LoadError::new(
            &list.path,
            place,
            "a clip needs at least two keys, each on a line that starts with *",
        ));
    }
    // Each of the clip's keys: the file's key before it, and how far it is towards the next.
    let mut samples = Vec::new();
    let mut times = Vec::new();
    let mut start = 0.0;
    for (index, [key, next]) in keys.array_windows().enumerate() {
        let seconds = list.bounded(key, "time", 0.0, [0.0, f64::from(limits::DURATION) - start])?;
        let angles = POSED.iter().flat_map(|posed| posed.1);
        let widest = angles
            .map(|angle| (degrees(next, angle) - degrees(key, angle)).abs())
            .fold(0.0, f64::max);
        let steps = if seconds > 0.0 { (widest / FINEST).ceil().max(1.0) } else { 1.0 };
        if times.len() as f64 + steps > KEYS {
            return Err(list.error(
                next,
                "",
                format!("the clip has over {KEYS} keys or degrees of turning by here"),
            ));
        }
        for share in (0..steps as usize).map(|step| step as f64 / steps) {
            samples.push((index, share));
            times.push((start + seconds * share) as f32);
        }
        start += seconds;
    }
    samples.push((keys.len() - 2, 1.0));
    times.push(start as f32);
    let times: Arc<[f32]> = times.into();
    let mut tracks = Vec::new();
    let mix = |values: Vec<f64>| {
        samples
            .iter()
            .map(move |&(key, share)| values[key] + (values[key + 1] - values[key]) * share)
    };
    let mut add = |joint, property, values: Vec<[f32; 4]>| {
        let times = if values.len() == 1 { [0.0].into() } else { times.clone() };
        tracks.push(Track::linear(joint, property, &times, values));
    };
    let mut places = vec![[0.0; 4]; samples.len()];
    for axis in 0..3 {
        let values = keys
            .iter()
            .map(|key| key.numbers::<3>("pos").map_or(0.0, |place| place[axis].clamp(-1e6, 1e6)));
        for (place, value) in places.iter_mut().zip(mix(values.collect())) {
            place[axis] = value as f32;
        }
    }
    add(0, Property::Translation, places);
    for (name, angles) in POSED {
        let named = |joint: &Joint| joint.name.as_deref() == Some(name);
        // Where two have one name, the game poses the later.
        let found = if name == "root" { Some(0) } else { skeleton.joints.iter().rposition(named) };
        let Some(joint) = found else { continue };
        let mut rotations = vec![DQuat::IDENTITY; samples.len()];
        for angle in angles {
            let values = mix(keys.iter().map(|key| degrees(key, angle)).collect());
            for (rotation, value) in rotations.iter_mut().zip(values) {
                *rotation *= axis_angle(angle.2, value.to_radians());
            }
        }
        add(
            joint,
            Property::Rotation,
            rotations.iter().map(|rotation| rotation.as_quat().into()).collect(),
        );
        let rest = skeleton.joints[joint].rest;
        for (property, own, plain) in [
            (Property::Translation, rest.translation, 0.0),
            (Property::Scale, rest.scale, 1.0),
            (Property::Shear, rest.shear, 0.0),
        ] {
            if !own.abs_diff_eq(DVec3::splat(plain), 1e-9) {
                add(joint, property, vec![[plain as f32; 4]]);
            }
        }
    }
    // A clip that opens with a pause keeps it.
    Ok(Clip { start: 0.0, ..Clip::new(name.into(), tracks) })
}
