//! The other filters, and changing between them.

use std::f32::consts::FRAC_PI_2;

use teem::{BatchFilter, Command, Event, FilterBatch, Filtering, HeightField, Level, Mark, Whence};

use super::{DT, along_x, fed};
use crate::assert_close;
use crate::stage::assert_near;

#[test]
fn dumb_and_player_filters_show_a_sample_at_once_and_hide_a_change_of_precision() {
    for (filtering, after_older) in [(Filtering::Dumb, 2.0), (Filtering::Player, 7.0)] {
        let mut stage = fed(filtering, None);
        let mut give = |time, x, error| {
            stage.sample(time, [x, 0.0, 0.0], |sample| {
                sample.error = [error; 3];
                sample.roll = 0.25;
            });
            let at_once = stage.status().position[0];
            stage.run(1, DT);
            assert_eq!(
                (stage.status().position[0], stage.status().velocity, stage.status().roll),
                (at_once, [0.0; 3], 0.25)
            );
            at_once
        };
        assert_eq!(
            [give(1.0, 1.0, 0.01), give(1.0, 2.0, 0.01), give(0.5, 7.0, 0.01)],
            [1.0, 2.0, after_older]
        );
        // A coarser sample whose error covers the shown place changes neither the place nor its error.
        assert_eq!(
            [
                give(2.0, 4.0, 0.01),
                give(3.0, 4.3, 0.5),
                give(4.0, 4.2, 0.5),
                give(5.0, 5.0, 0.5),
                give(6.0, 5.1, 0.5)
            ],
            [4.0, 4.0, 4.0, 5.0, 5.1]
        );
    }
}

/// Ground that rises by 0.5 m for each metre along z.
fn slope() -> Level {
    let heights = (0..121).map(|index| 0.5 * (index / 11) as f32).collect();
    Level::from_height_field(&HeightField::new(11, heights)).unwrap()
}

#[test]
fn the_drop_filter_finds_the_ground_below_and_can_lean_with_it() {
    for (filtering, height, yaw, expected) in [
        (Filtering::Drop, 9.0, 0.0, [2.0, 0.0, 0.0]),
        (Filtering::Drop, 1.95, 0.0, [2.0, 0.0, 0.0]),
        (Filtering::Drop, 1.8, 0.0, [1.8, 0.0, 0.0]),
        (Filtering::DropAligned, 9.0, 0.0, [2.0, 0.5_f32.atan(), 0.0]),
        (Filtering::DropAligned, 9.0, FRAC_PI_2, [2.0, 0.0, -(0.5_f32.atan())]),
        (Filtering::Avatar, 9.0, 0.0, [9.0, 0.0, 0.0]),
    ] {
        let mut stage = fed(filtering, Some(slope()));
        stage.sample(0.0, [5.0, height, 4.0], |sample| sample.yaw = yaw);
        stage.run(2, DT);
        let status = stage.status();
        assert_close([status.position[1], status.pitch, status.roll], expected, 1e-3);
        assert_near(status.heading, yaw, 1e-6);
    }
    for (filtering, expected) in
        [(Filtering::Avatar, 2.0), (Filtering::Dumb, 2.0), (Filtering::Player, 0.0)]
    {
        let mut stage = fed(filtering, Some(slope()));
        stage.sample(0.0, [5.0, -500.0, 4.0], |sample| sample.on_ground = true);
        assert_near(stage.status().position[1], expected, 1e-4);
    }
}

#[test]
fn a_change_of_filter_keeps_history_only_within_the_avatar_family() {
    let mut stage = fed(Filtering::Avatar, None);
    stage.follow(2.0, 3, |time| along_x(time, time), |_, _| {});
    let before = stage.status().position[0];
    let newest = stage.world.latest_sample(stage.handle).unwrap().position[0];
    stage.give(Command::Mark(Mark::new(1, Whence::Newest)));
    stage.give(Command::SetFilter(Filtering::Drop));
    stage.run(1, DT);
    assert_near(stage.status().position[0], before + DT, 1e-3);
    stage.give(Command::SetFilter(Filtering::Dumb));
    assert_eq!((stage.status().position[0], stage.status().latency), (newest, Some(0.0)));
    assert!(!stage.run(30, DT).iter().any(|event| matches!(event, Event::Mark { .. })));
}

/// Goes on at the speed between the two newest samples. Beyond x = 9 it gives NaN on purpose.
struct DeadReckoning;

impl BatchFilter for DeadReckoning {
    fn update(&mut self, batch: &mut FilterBatch) {
        for index in 0..batch.handles().len() {
            let new = batch.samples(index)[0];
            let old = batch.samples(index)[1];
            let speed = (new.position[0] - old.position[0]) / (new.time - old.time) as f32;
            batch.positions[index][0] = if new.position[0] > 9.0 {
                f32::NAN
            } else {
                new.position[0] + speed * (batch.time - new.time) as f32
            };
        }
    }
}

#[test]
fn a_filter_of_one_s_own_gets_the_samples_and_cannot_poison_the_world() {
    let mut stage = fed(Filtering::Avatar, None);
    let own = Filtering::Custom(stage.world.add_filter(DeadReckoning));
    stage.give(Command::SetFilter(own));
    stage.follow(
        4.0,
        3,
        |time| along_x(time, 2.0 * time),
        |stage, time| {
            assert!(time < 0.2 || (stage.status().position[0] - 2.0 * time as f32).abs() < 1e-3)
        },
    );
    stage.follow(1.0, 3, |time| along_x(time, 10.0), |_, _| {});
    assert_near(stage.status().position[0], 8.0, 0.1);
    let mut other = fed(Filtering::Avatar, None);
    assert!(other.world.apply(other.handle, Command::SetFilter(own)).is_err());
}
