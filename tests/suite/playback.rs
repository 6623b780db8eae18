//! Playheads.

use teem::{BlendMode, Blending, Event, Keyframes, Playback};

use crate::blending::weighted;
use crate::stage::{Stage, as_it_is, held, rig, shifted};

/// The clip "count" has four frames a second, and at frame n the root is at x = n.
fn counting() -> Stage {
    Stage::new(
        &rig([
            Keyframes::new("count", 4.0).joint("root", [0.0, 1.0, 2.0, 3.0].map(shifted)),
            held("nine", 9.0, 1.0),
        ]),
        &as_it_is(),
    )
}

/// The root's place at every half frame.
fn trace<const N: usize>(stage: &mut Stage, playback: Playback) -> [f32; N] {
    stage.animate().play("count", playback).unwrap();
    std::array::from_fn(|_| place_then_step(stage))
}

/// Returns the root's place, and then steps for 0.125 s.
fn place_then_step(stage: &mut Stage) -> f32 {
    let place = stage.shifts()[0];
    stage.run(1, 0.125);
    place
}

#[test]
fn each_mode_moves_through_the_frames_as_panda3d_does() {
    let stage = &mut counting();
    assert_eq!(
        trace(stage, Playback::looped()),
        [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 1.5, 0.0, 0.5]
    );
    assert_eq!(trace(stage, Playback::once()), [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.0, 3.0, 3.0]);
    assert_eq!(trace(stage, Playback::once().rate(-2.0)), [3.0, 3.0, 2.0, 1.0, 0.0, 0.0]);
    assert_eq!(
        trace(stage, Playback::ping_pong().rate(2.0)),
        [0.0, 1.0, 2.0, 3.0, 0.0, 3.0, 2.0, 1.0, 0.0, 1.0]
    );
    assert_eq!(trace(stage, Playback::looped().frames(1.0..=2.0)), [1.0, 1.5, 2.0, 2.5, 1.0]);
    assert_eq!(
        trace(stage, Playback::once().frames(3.0..=5.0).rate(2.0)),
        [3.0, 0.0, 1.0, 1.0, 1.0]
    );
    assert_eq!(trace(stage, Playback::pose(-2.75)), [1.25; 2]);

    let mut blending = Blending::default();
    blending.between_frames = false;
    stage.animate().set_blending(blending).unwrap();
    assert_eq!(trace(stage, Playback::looped()), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 0.0]);
}

#[test]
fn a_playhead_keeps_its_place_through_changes_of_rate_and_weight_and_reports_its_end_once() {
    let mut stage = counting();
    let playhead = |stage: &Stage| {
        stage
            .world
            .playhead(stage.handle, "count")
            .unwrap()
            .map(|at| (at.frame, at.next_frame, at.fraction, at.is_playing))
    };
    stage.animate().play("count", Playback::once()).unwrap();
    stage.animate().clear_weights();
    stage.run(3, 0.125);
    assert_eq!((playhead(&stage), stage.shifts()[0]), (Some((1, 2, 0.5, true)), 0.0));
    stage.animate().set_rate("count", 0.5).unwrap();
    stage.animate().set_weight("count", 1.0).unwrap();
    assert_eq!(stage.shifts()[0], 1.5);
    assert!(matches!(stage.run(20, 0.125)[..], [Event::ClipEnded { animation: 0, .. }]));
    assert_eq!(playhead(&stage), Some((3, 3, 0.0, false)));

    stage.animate().play("count", Playback::looped().start(0.5)).unwrap();
    stage.animate().stop("count").unwrap();
    stage.run(3, 0.125);
    assert_eq!(stage.shifts()[0], 2.0);
    stage.animate().remove("count").unwrap();
    assert_eq!((playhead(&stage), stage.shifts()[0]), (None, 0.0));
}

#[test]
fn becoming_exclusive_keeps_the_clip_that_was_last_given_weight() {
    let mut stage = counting();
    stage.animate().set_blending(weighted(BlendMode::ShortestArc)).unwrap();
    stage.animate().play("count", Playback::pose(1.0)).unwrap();
    assert_eq!(stage.shifts()[0], 0.0);
    for name in ["nine", "count"] {
        stage.animate().set_weight(name, 0.5).unwrap();
    }
    assert_eq!(stage.shifts()[0], 5.0);
    stage.animate().set_blending(Blending::default()).unwrap();
    assert_eq!(stage.shifts()[0], 1.0);
}

#[test]
fn an_animation_cuts_reverses_and_retimes_its_clip() {
    let mut stage = counting();
    stage
        .world
        .add_animation(
            stage.kind,
            &teem::Animation::new("back", "count").frames(-2, 1).frame_rate(8.0),
        )
        .unwrap();
    stage.animate().play("back", Playback::once()).unwrap();
    assert_eq!([0; 4].map(|_| place_then_step(&mut stage)), [3.0, 2.0, 1.0, 1.0]);
    let error = stage.animate().play("cuont", Playback::once()).unwrap_err().to_string();
    assert!(error.contains(r#"the nearest is "count""#), "{error}");
    assert!(stage.animate().play("count", Playback::pose(f32::NAN)).is_err());
}
