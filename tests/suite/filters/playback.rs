//! The avatar filter: smooth through delays and gaps, and sudden at a respawn.

use std::f32::consts::PI;

use teem::{Filtering, Sample, Spawn};

use super::{DT, along_x, fed};
use crate::assert_close;
use crate::stage::assert_near;

#[test]
fn a_respawn_after_idling_snaps_with_no_burst_of_running() {
    for is_silent in [false, true] {
        let path = |time: f64| {
            if is_silent && (0.5..5.5).contains(&time) {
                return None;
            }
            along_x(time, if time < 5.5 { 0.0 } else { 90.0 })
        };
        let mut stage = fed(Filtering::Avatar, None);
        stage.follow(7.0, 3, path, |stage, _| {
            let status = stage.status();
            assert!(
                [0.0, 90.0].contains(&status.position[0])
                    && status.velocity == [0.0; 3]
                    && status.action == Some("idle"),
                "{status:?}"
            );
        });
        assert_eq!(stage.status().position[0], 90.0);
    }
}

#[test]
fn a_runner_glides_through_a_second_s_gap_and_a_jet_is_never_taken_for_a_teleport() {
    for (speed, gap) in [(6.0, 3.0..4.0), (300.0, 0.0..0.0)] {
        let mut stage = fed(Filtering::Avatar, None);
        let mut last = 0.0;
        stage.follow(
            8.0,
            3,
            |time| if gap.contains(&time) { None } else { along_x(time, speed * time) },
            |stage, time| {
                let x = stage.status().position[0];
                let step = f64::from(x - last);
                last = x;
                // What a gap held back is made up over the latency, which is two intervals of 0.1 s.
                let fastest = speed * (1.1 + (gap.end - gap.start) / 0.2);
                assert!(
                    time < 1.0 || (0.0..fastest / 30.0).contains(&step),
                    "{step} m at {time} s"
                );
            },
        );
        assert_near(stage.status().velocity[0], speed as f32, 0.01 * speed as f32);
    }
}

#[test]
fn a_step_of_the_clock_never_takes_playback_back_or_stalls_it_again_and_again() {
    for step in [-0.1, 0.1] {
        let mut stage = fed(Filtering::Avatar, None);
        let mut shown = f64::MIN;
        let mut stalls = 0;
        for tick in 0..1200 {
            let now = stage.world.time();
            if tick % 3 == 0 {
                stage.sample(
                    now - 0.03 + if tick < 600 { 0.0 } else { step },
                    [2.0 * now as f32, 0.0, 0.0],
                    |_| {},
                );
            }
            let was_moving = stage.status().velocity[0] > 0.0;
            stage.world.step(1.0 / 60.0).unwrap();
            assert!(shown <= stage.playback());
            shown = stage.playback();
            stalls += usize::from(was_moving && stage.status().velocity[0] == 0.0);
        }
        assert!(stalls <= 1, "{stalls} stalls after a step of {step}");
    }
}

#[test]
fn a_turn_across_the_back_is_two_degrees_and_then_still() {
    let mut stage = fed(Filtering::Avatar, None);
    let mut turned = 0.0;
    let mut last = 179_f32.to_radians();
    let path = |time: f64| {
        (time < 1.05).then(|| {
            Sample::new(time, [0.0; 3], if time < 0.95 { 179_f32 } else { -179.0 }.to_radians())
        })
    };
    stage.follow(6.0, 3, path, |stage, time| {
        let heading = stage.status().heading;
        let turn = (heading - last + PI).rem_euclid(2.0 * PI) - PI;
        last = heading;
        turned += turn.abs();
        assert!(time < 1.5 || turn.abs() < 1e-6);
    });
    assert_near(turned.to_degrees(), 2.0, 0.01);
}

#[test]
fn motion_and_clips_are_as_smooth_after_a_month_as_in_the_first_minute() {
    let mut young = fed(Filtering::Avatar, None);
    // Thirty days of steps would take too long, so the clock is set in a snapshot.
    let mut old = fed(Filtering::Avatar, None);
    old.world
        .restore(&crate::snapshots::edited(
            &young.world.snapshot(),
            "time",
            (30.0 * 86_400.0).into(),
        ))
        .unwrap();
    let [young, old] = [&mut young, &mut old].map(|stage| {
        let mut track = Vec::new();
        stage.follow(
            9.99,
            3,
            |time| along_x(time, 1.4 * time),
            |stage, _| {
                track.push([
                    stage.status().position[0],
                    stage.status().phase,
                    stage.status().velocity[0],
                ])
            },
        );
        track
    });
    assert!(young[299][0] > 13.0);
    for (young, old) in young.into_iter().zip(old) {
        assert_close(old, young, 1e-3);
    }
}

#[test]
fn a_new_character_is_smooth_within_a_second_at_any_usual_rate_and_delay() {
    for (every, delay) in [(1, 0.0), (3, 0.05), (3, 0.4), (6, 0.15), (10, 0.1)] {
        let mut stage = fed(Filtering::Avatar, None);
        let mut last = 0.0;
        stage.follow(
            6.0,
            every,
            |time| along_x(time - delay, 1.5 * time),
            |stage, time| {
                let x = stage.status().position[0];
                let speed = (x - last) / DT;
                last = x;
                assert!(
                    time < 1.0 || (speed - 1.5).abs() < 0.07,
                    "{speed} m/s at {time} s, every {every} ticks and {delay} s late"
                );
            },
        );
    }
}

#[test]
fn a_respawn_snaps_after_running_after_another_and_from_a_vehicle() {
    for (speed, silence) in [(6.0, 8.0), (9.0, 5.0), (0.0, 5.0)] {
        let mut stage = fed(Filtering::Avatar, None);
        stage.follow(2.0, 3, |time| along_x(time, speed * time), |_, _| {});
        for x in [110.0, 20.0] {
            stage.follow(silence, 3, |_| None, |_, _| {});
            stage.sample(stage.world.time(), [x, 0.0, 0.0], |_| {});
            assert_eq!(stage.status().position[0], x);
        }
        let vehicle = stage.another(Spawn::at([220.0, 0.0, 0.0]));
        for (vehicle, x) in [(Some(vehicle), 221.0), (None, 1.0)] {
            stage.run(3, DT);
            stage.sample(stage.world.time(), [1.0, 0.0, 0.0], |sample| sample.vehicle = vehicle);
            assert_eq!(stage.status().position[0], x);
        }
    }
}
