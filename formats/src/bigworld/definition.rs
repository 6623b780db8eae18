//! One `<action>` or `<animation>`.

use teem_table::limits;
use teem_world::{Action, Animation, JointMask};

use super::condition::Test;
use super::xml::Element;
use crate::paths::last_name;

/// An action, and its trigger if it has a `<match>`.
pub(super) fn action(
    element: &Element,
    name: &str,
    animation: &str,
    warn: &mut impl FnMut(String),
) -> (Action, Option<Test>) {
    let matching = element.child("match");
    let matches_with = |tag: &str| matching.is_some_and(|matching| matching.is_true(tag));
    let trigger = matching.map(|matching| Test::read(matching.child("trigger"), true, warn));
    let mut action = match &trigger {
        Some(trigger) => {
            let cancel =
                Test::read(matching.and_then(|matching| matching.child("cancel")), false, warn);
            let action =
                Action::new(name, animation, trigger.condition()).cancel(cancel.condition());
            match trigger.falling() {
                Some(speeds) => action.falling(speeds),
                None => action,
            }
        }
        None => Action::queued(name, animation),
    };
    if element.is_true("filler") {
        action = action.filler();
    }
    if element.is_true("isMovement") {
        action = action.movement();
    }
    if element.is_true("isCoordinated") {
        action = action.coordinated();
    }
    if element.is_true("isImpacting") {
        action = action.impacting();
    }
    if !matches_with("scalePlaybackSpeed") {
        action = action.by_clock();
    }
    if matches_with("feetFollowDirection") {
        action = action.feet_follow_direction();
    } else {
        action = action.turn_rate(0.0);
    }
    if matches_with("oneShot") {
        action = action.one_shot();
    }
    let [fade_in, fade_out] = ["blendInTime", "blendOutTime"]
        .map(|tag| element.number_of(tag).unwrap_or(0.3).clamp(0.0, limits::DURATION));
    let track = element
        .number_of("track")
        .map_or(-i32::from(element.is_true("blended")), |track| track as i32);
    (action.fades(fade_in, fade_out).track(u32::try_from(track).ok()).optional(), trigger)
}

/// An animation, whose clip has its name or that of its `<nodes>` file.
pub(super) fn animation(element: &Element, name: &str, warn: &mut impl FnMut(String)) -> Animation {
    let frame =
        |tag: &str, default: i32| element.number_of(tag).map_or(default, |frame| frame as i32);
    let weights = element.child("alpha").into_iter().flat_map(|alpha| &alpha.children);
    let weigh = |mask: JointMask, joint: &Element| {
        mask.weight(
            joint.name.replace("..", " "),
            joint.number().unwrap_or(1.0).clamp(0.0, limits::WEIGHT),
        )
    };
    let mut animation = Animation::new(name, name)
        .frames(frame("firstFrame", 0), frame("lastFrame", -1))
        .mask(weights.fold(JointMask::all().keyed_only(), weigh));
    if let Some(path) = element.text_of("nodes") {
        animation = animation.or_clip(last_name(path));
    }
    match element.number_of("frameRate") {
        Some(rate @ 0.01..=10_000.0) => animation = animation.frame_rate(rate),
        Some(rate) => warn(format!("has a frameRate of {rate}, so its clip's own is used")),
        None => {}
    }
    if let Some(cognate) = element.text_of("cognate") {
        animation = animation.cognate(cognate);
    }
    animation.optional()
}
