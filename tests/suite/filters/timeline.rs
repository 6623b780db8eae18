//! Marks and gaps.

use std::f32::consts::FRAC_PI_2;

use teem::{Command, Event, Filtering, Gap, Mark, Whence};

use super::{DT, along_x, fed};
use crate::assert_close;
use crate::stage::assert_near;

#[test]
fn marks_come_in_the_order_of_playback_and_one_can_hold_the_pose() {
    let mut stage = fed(Filtering::Avatar, None);
    stage.follow(3.0, 3, |time| along_x(time, time), |_, _| {});
    let now = stage.world.time();
    let newest = stage.world.latest_sample(stage.handle).unwrap().time;
    let mut holding = Mark::new(5, Whence::Now);
    holding.extra = 0.15;
    holding.holds = true;
    let marks = [
        Mark::new(3, Whence::Newest),
        holding,
        Mark::new(4, Whence::Now),
        Mark::new(2, Whence::Newest),
        Mark::new(1, Whence::Oldest),
        Mark::new(0, Whence::Zero),
    ];
    for mark in marks {
        stage.give(Command::Mark(mark));
    }
    let mut tags = Vec::new();
    stage.follow(
        1.0,
        3,
        |time| along_x(time, now + time),
        |stage, _| {
            for event in stage.world.events() {
                let Event::Mark { tag, missed_by, .. } = *event else { continue };
                let target = [0.0, newest - 0.7, newest, newest, now, now + 0.15][tag as usize];
                assert_near((stage.playback() - target) as f32, missed_by, 1e-4);
                assert!(tag < 2 || missed_by < DT * 1.1);
                assert_near(
                    stage.status().position[0],
                    if tag == 5 { target } else { stage.playback() } as f32,
                    1e-4,
                );
                tags.push(tag);
            }
        },
    );
    assert_eq!(tags, [0, 1, 2, 3, 4, 5]);
}

#[test]
fn a_gap_s_move_is_played_when_it_happened() {
    let mut stage = fed(Filtering::Avatar, None);
    stage.sample(0.0, [0.0; 3], |sample| sample.yaw = FRAC_PI_2);
    stage.sample(1.0, [4.0, 0.0, 1.0], |sample| sample.yaw = FRAC_PI_2 + 1.0);
    let mut leap = Gap::new(0.6, 0.2, [0.0, 0.0, 4.0]);
    leap.turn = 1.0;
    stage.give(Command::Gap(leap));
    stage.give(Command::SetLatency(0.1));
    stage.follow(
        3.0,
        1,
        |_| None,
        |stage, _| {
            let time = stage.playback().clamp(0.0, 1.0) as f32;
            let done = ((time - 0.6) / 0.2).clamp(0.0, 1.0);
            assert_close(stage.status().position, [4.0 * done, 0.0, time], 0.05);
            assert_near(stage.status().heading, FRAC_PI_2 + done, 0.02);
        },
    );
    assert_eq!(stage.status().position, [4.0, 0.0, 1.0]);
}
