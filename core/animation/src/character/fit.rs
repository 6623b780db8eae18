//! Brings a model into Teem's space: in metres, on the ground, facing +Z, with only the parts wanted.

use std::borrow::Cow;
use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DVec2, DVec3};
use teem_table::error::{Error, invalid, unknown};
use teem_table::placement::axis_angle;

use super::CharacterSettings;
use super::gait::Feet;
use super::roles::Roles;
use crate::model::{Clip, ModelData, Property};

/// The model with its origin on the ground, if its importer has said where that is.
pub(super) fn stood_up<'a>(
    model: &'a ModelData,
    settings: &CharacterSettings,
) -> Cow<'a, ModelData> {
    let lift = match model.lift {
        Some(lift) if !settings.keep_origin => lift,
        _ => return Cow::Borrowed(model),
    };
    let mut model = model.clone();
    model.skeleton.joints[0].rest.translation.y += lift;
    for clip in &mut model.clips {
        let (lift, is_reversed) = clip.footing.unwrap_or((lift, false));
        for track in clip.tracks.iter_mut().filter(|track| track.joint == 0) {
            let moved = |&[x, y, z, w]: &[f32; 4]| match (track.property, is_reversed) {
                (Property::Translation, false) => [x, y + lift as f32, z, w],
                (Property::Translation, true) => [-x, y + lift as f32, -z, w],
                (Property::Rotation, true) => [z, w, -x, -y],
                _ => [x, y, z, w],
            };
            track.values = track.values.iter().map(moved).collect();
        }
    }
    Cow::Owned(model)
}

/// A copy of the model without the hidden parts.
pub(super) fn hide_parts(model: &ModelData, hide: &[String]) -> Result<ModelData, Error> {
    let mut shown = model.clone();
    for name in hide {
        let matches = |part: &str| crate::model::matches(name, part);
        let names = || model.parts.iter().map(|part| part.name.as_str());
        if !names().any(matches) {
            return Err(unknown("part", name, names()));
        }
        shown.parts.retain(|part| !matches(&part.name));
    }
    Ok(shown)
}

/// The height at the start of a clip, in the model's units.
pub(super) fn height(model: &ModelData, clip: &Clip) -> f64 {
    let [min, max] = model.bounds(&clip.skin(&model.skeleton, clip.start));
    max.y - min.y
}

/// The pose to measure a model in: at rest, unless its clips stand it up or scale it.
pub(super) fn stance(model: &ModelData) -> Clip {
    let some = model.clips.iter().step_by(model.clips.len() / 9 + 1);
    let mut starts: Vec<(f64, &Clip)> = some.map(|clip| (height(model, clip), clip)).collect();
    starts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let at_rest = height(model, &Clip::default());
    let usual = starts
        .get(starts.len() * 3 / 4)
        .filter(|usual| usual.0.is_finite() && !(0.5 * at_rest..=1.6 * at_rest).contains(&usual.0));
    usual.map(|(_, clip)| clip.held_at(clip.start)).unwrap_or_default()
}

/// Metres per unit.
pub(super) fn scale(
    height: f64,
    settings: &CharacterSettings,
    notes: &mut Vec<String>,
) -> Result<f64, Error> {
    let measurable = height > 1e-9;
    match (settings.scale, settings.height) {
        (Some(scale), _) => Ok(scale.into()),
        (_, Some(wanted)) if measurable => Ok(f64::from(wanted) / height),
        (_, Some(_)) => {
            Err(invalid("height", "cannot be met: the model is flat; set scale instead"))
        }
        _ if !measurable || (0.15..=10.0).contains(&height) => Ok(1.0),
        _ => {
            let scale = libm::exp10(-libm::floor(libm::log10(height / 0.3)));
            notes.push(format!("it is {height:.3} units tall, so a unit is taken to be {scale} m"));
            Ok(scale)
        }
    }
}

/// From the file's space to the character's.
pub(super) fn placement(
    feet: &Feet,
    roles: &Roles,
    settings: &CharacterSettings,
    scale: f64,
    notes: &mut Vec<String>,
) -> DAffine3 {
    let gaits = || [&roles.walk, &roles.run].into_iter().flatten();
    let travel = gaits().map(|pick| pick.gait.velocity).find(|velocity| velocity.length() > 0.0);
    let walked = travel
        .map_or(0.0, |travel| (libm::atan2(travel.x, travel.y) / FRAC_PI_2).round() * FRAC_PI_2);
    if settings.facing.is_none() && walked != 0.0 {
        notes.push(format!(
            "it walks {:.0}° from +Z, so it is turned to match",
            walked.to_degrees()
        ));
    }
    let facing = settings.facing.map_or(walked, f64::from);

    let stance = roles.idle.iter().chain(gaits()).next();
    let floor = feet.floor(stance.map_or(&Clip::default(), |pick| &pick.gait.in_place));
    // Something that never walks may be meant to hover.
    let is_off_ground = floor < -0.1 * feet.height || floor > 0.1 * feet.height && travel.is_some();
    let is_off_centre = feet.middle().length() > 0.75 * feet.height && travel.is_some();
    let middle = if is_off_centre { feet.middle() } else { DVec2::ZERO };
    let feet_at = DVec3::new(middle.x, if is_off_ground { floor } else { 0.0 }, middle.y);
    let feet_at = if settings.keep_origin { DVec3::ZERO } else { feet_at };
    if feet_at != DVec3::ZERO {
        notes.push(format!(
            "its feet are at {:.2} m from its origin, so it is moved onto it",
            feet_at * scale
        ));
    }
    let turned = DAffine3::from_scale_rotation_translation(
        DVec3::splat(scale),
        axis_angle(DVec3::Y, -facing),
        DVec3::ZERO,
    );
    turned * DAffine3::from_translation(-feet_at)
}

/// Points out joints that hold so many rigid parts that they are likely to be alternatives.
pub(super) fn note_crowded_joints(model: &ModelData, notes: &mut Vec<String>) {
    for (index, joint) in model.skeleton.joints.iter().enumerate() {
        let held = model.parts.iter().filter(|part| part.joint == Some(index));
        let mut names: Vec<&str> = held.map(|part| part.name.as_str()).collect();
        names.dedup();
        if names.len() > 1 && model.skin_joints.contains(&index) {
            let joint = joint.name.as_deref().unwrap_or("one joint");
            notes.push(format!("{joint} holds {}; all show unless hidden", names.join(", ")));
        }
    }
}
