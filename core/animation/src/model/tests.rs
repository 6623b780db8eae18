//! Small inputs that ask for a great deal are refused, or cost little.

use super::*;
use crate::{Action, Animation, Character, CharacterSettings};

/// The person with more joints, and with copies of a clip of two keys that lasts this long.
fn sprawling(joints: usize, seconds: f32, clips: usize) -> ModelData {
    let mut model = data(&Model::person()).clone();
    model.skeleton.joints.resize(joints, Joint { parent: Some(0), ..Joint::default() });
    let values = [[0.0; 4], [0.0, 1.0, 0.0, 0.0]];
    let track = Track::linear(0, Property::Translation, &[0.0, seconds].into(), values);
    model.clips =
        (0..clips).map(|index| Clip::new(format!("clip {index}"), vec![track.clone()])).collect();
    model
}

fn playing(clips: usize) -> CharacterSettings {
    let action = |index: usize| Action::queued("", index.to_string()).impacting();
    CharacterSettings {
        actions: (0..clips).map(action).collect(),
        own_actions_only: true,
        ..Default::default()
    }
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, cause: &str) {
    let message = result.err().expect("it should be refused").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_clip_of_a_day_on_many_joints_is_neither_baked_nor_retargeted() {
    let model = sprawling(500, limits::DURATION, 1).finish().unwrap();
    assert_refused(Character::new(&model, &playing(1)), "frames times joints");
    assert_refused(Model::person().with_clips(&model, &Binding::retarget()), "frames times joints");

    let character = Character::new(&model, &playing(0)).unwrap();
    let bound = crate::control::Repertoire::new(&character).bind(&Animation::new("day", "0"));
    assert_refused(bound, "frames times joints");
}

#[test]
fn long_clips_count_together() {
    let model = sprawling(24, limits::DURATION, 3).finish().unwrap();
    assert_refused(Character::new(&model, &playing(3)), r#"clip "clip 2""#);
}

#[test]
fn a_model_with_too_many_clips_is_refused() {
    assert_refused(sprawling(24, 1.0, CLIPS + 1).finish(), "10001 clips");
}

#[test]
fn held_channels_are_counted_before_they_are_spread_over_every_frame() {
    let long = Keyframes::new("long", 30.0).joint("hips", vec![JointPose::default(); 10_000]);
    let wide = (0..2000).fold(long, |clip, _| clip.joint("head", [JointPose::default()]));
    assert_refused(Model::person().with_keyframes(&wide), "keys, but the limit");
}

/// A quadratic search gives the same answer, so it shows as a test that does not end.
#[test]
fn bunched_keys_do_not_make_the_search_for_a_grid_quadratic() {
    let bunched = (0..100_000).map(|key| f64::from(key) * 1e-15);
    let scattered = [2.0_f64, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0].map(|prime| prime.sqrt().fract());
    let phases: Vec<f64> = bunched.chain(scattered).chain([1.0]).collect();
    assert_eq!(grid_of(&phases), phases.len() - 1);
}
