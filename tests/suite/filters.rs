//! Every filter, through a world.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::Vec3;
use teem::{
    BatchFilter, CharacterSettings, Command, Event, FilterBatch, Filtering, FlockSettings, Gap,
    Handle, HeightField, Level, Mark, Model, Sample, Spawn, Whence,
};

use crate::assert_close;
use crate::stage::{Stage, assert_near};

const DT: f32 = 1.0 / 30.0;

fn fed(filtering: Filtering, level: Option<Level>) -> Stage {
    Stage::on(
        level,
        &Model::person(),
        &CharacterSettings::default(),
        Spawn::at([0.0; 3]).filtered(filtering),
    )
}

impl Stage {
    fn give(&mut self, command: Command) {
        self.world.apply(self.handle, command).unwrap();
    }

    fn sample(&mut self, time: f64, position: [f32; 3], change: impl FnOnce(&mut Sample)) {
        let mut sample = Sample::new(time, position, 0.0);
        change(&mut sample);
        self.give(Command::Sample(sample));
    }

    /// The time that it is shown at.
    fn playback(&self) -> f64 {
        self.world.time() - f64::from(self.status().latency.unwrap())
    }

    /// For `seconds`, tells it every so many ticks where `path` has it, unless that is nowhere, and calls `check` after each.
    fn follow(
        &mut self,
        seconds: f64,
        every: u64,
        path: impl Fn(f64) -> Option<Sample>,
        mut check: impl FnMut(&Stage, f64),
    ) {
        let start = self.world.time();
        while self.world.time() < start + seconds {
            let sample =
                path(self.world.time() - start).filter(|_| self.world.tick().is_multiple_of(every));
            sample.into_iter().for_each(|mut sample| {
                sample.time += start;
                self.give(Command::Sample(sample))
            });
            self.world.step(DT).unwrap();
            check(self, self.world.time() - start);
        }
    }

    fn another(&mut self, spawn: Spawn) -> Handle {
        self.world.spawn(self.kind, [spawn]).unwrap()[0]
    }
}

fn along_x(time: f64, x: f64) -> Option<Sample> {
    Some(Sample::new(time, [x as f32, 0.0, 0.0], 0.0))
}

#[test]
fn a_respawn_after_idling_snaps_with_no_burst_of_running() {
    for is_silent in [false, true] {
        let path = |time: f64| {
            along_x(time, if time < 5.5 { 0.0 } else { 90.0 })
                .filter(|_| !is_silent || !(0.5..5.5).contains(&time))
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
        let (mut stage, mut last) = (fed(Filtering::Avatar, None), 0.0);
        stage.follow(
            8.0,
            3,
            |time| along_x(time, speed * time).filter(|_| !gap.contains(&time)),
            |stage, time| {
                let step = f64::from(
                    stage.status().position[0]
                        - std::mem::replace(&mut last, stage.status().position[0]),
                );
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
        let (mut stage, mut shown, mut stalls) = (fed(Filtering::Avatar, None), f64::MIN, 0);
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
            assert!(std::mem::replace(&mut shown, stage.playback()) <= shown);
            stalls += usize::from(was_moving && stage.status().velocity[0] == 0.0);
        }
        assert!(stalls <= 1, "{stalls} stalls after a step of {step}");
    }
}

#[test]
fn a_turn_across_the_back_is_two_degrees_and_then_still() {
    let (mut stage, mut turned, mut last) =
        (fed(Filtering::Avatar, None), 0.0, 179_f32.to_radians());
    let path = |time: f64| {
        (time < 1.05).then(|| {
            Sample::new(time, [0.0; 3], if time < 0.95 { 179_f32 } else { -179.0 }.to_radians())
        })
    };
    stage.follow(6.0, 3, path, |stage, time| {
        let turn = (stage.status().heading - std::mem::replace(&mut last, stage.status().heading)
            + PI)
            .rem_euclid(2.0 * PI)
            - PI;
        turned += turn.abs();
        assert!(time < 1.5 || turn.abs() < 1e-6);
    });
    assert_near(turned.to_degrees(), 2.0, 0.01);
}

#[test]
fn a_month_in_motion_and_clips_are_as_smooth_as_in_the_first_minute() {
    let mut young = fed(Filtering::Avatar, None);
    // Thirty days of steps would take too long, and a snapshot holds the clock by name.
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
    young.into_iter().zip(old).for_each(|(young, old)| assert_close(old, young, 1e-3));
}

#[test]
fn a_new_character_is_smooth_within_a_second_at_any_usual_rate_and_delay() {
    for (every, delay) in [(1, 0.0), (3, 0.05), (3, 0.4), (6, 0.15), (10, 0.1)] {
        let (mut stage, mut last) = (fed(Filtering::Avatar, None), 0.0);
        stage.follow(
            6.0,
            every,
            |time| along_x(time - delay, 1.5 * time),
            |stage, time| {
                let speed = (stage.status().position[0]
                    - std::mem::replace(&mut last, stage.status().position[0]))
                    / DT;
                assert!(
                    time < 1.0 || (speed - 1.5).abs() < 0.07,
                    "{speed} m/s at {time} s, every {every} ticks and {delay} s late"
                );
            },
        );
    }
}

#[test]
fn dumb_and_player_filters_show_a_sample_at_once_and_hide_a_change_of_precision() {
    for (filtering, after_older) in [(Filtering::Dumb, 2.0), (Filtering::Player, 7.0)] {
        let mut stage = fed(filtering, None);
        let mut give = |time, x, error| {
            stage.sample(time, [x, 0.0, 0.0], |sample| {
                (sample.error, sample.roll) = ([error; 3], 0.25)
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
        // A coarse box that holds it leaves it be, and the finer error is kept.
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

fn slope() -> Option<Level> {
    Level::from_height_field(&HeightField::new(
        11,
        (0..121).map(|index| 0.5 * (index / 11) as f32).collect(),
    ))
    .ok()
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
        let mut stage = fed(filtering, slope());
        stage.sample(0.0, [5.0, height, 4.0], |sample| sample.yaw = yaw);
        stage.run(2, DT);
        let status = stage.status();
        assert_close([status.position[1], status.pitch, status.roll], expected, 1e-3);
        assert_near(status.heading, yaw, 1e-6);
    }
    for (filtering, expected) in
        [(Filtering::Avatar, 2.0), (Filtering::Dumb, 2.0), (Filtering::Player, 0.0)]
    {
        let mut stage = fed(filtering, slope());
        stage.sample(0.0, [5.0, -500.0, 4.0], |sample| sample.on_ground = true);
        assert_near(stage.status().position[1], expected, 1e-4);
    }
}

#[test]
fn a_change_of_filter_keeps_history_only_within_the_avatar_family() {
    let mut stage = fed(Filtering::Avatar, None);
    stage.follow(2.0, 3, |time| along_x(time, time), |_, _| {});
    let (before, newest) =
        (stage.status().position[0], stage.world.latest_sample(stage.handle).unwrap().position[0]);
    stage.give(Command::Mark(Mark::new(1, Whence::Newest)));
    stage.give(Command::SetFilter(Filtering::Drop));
    stage.run(1, DT);
    assert_near(stage.status().position[0], before + DT, 1e-3);
    stage.give(Command::SetFilter(Filtering::Dumb));
    assert_eq!((stage.status().position[0], stage.status().latency), (newest, Some(0.0)));
    assert!(!stage.run(30, DT).iter().any(|event| matches!(event, Event::Mark { .. })));
}

#[test]
fn a_passenger_boards_rides_and_leaves_without_a_jump_and_does_not_walk_on_deck() {
    let mut stage = fed(Filtering::Avatar, None);
    // A cart stands on a ship that sails along +X, so the cart's +Z is the world's +X.
    let ship = stage
        .another(Spawn::at([0.0, 0.0, 4.0]).speed(2.0).goal(teem::Goal::Direction([1.0, 0.0])));
    let cart = stage.another(Spawn::at([0.0; 3]).filtered(Filtering::Dumb));
    let mut on_ship = Sample::new(0.0, [0.0, 2.0, 0.0], 0.0);
    on_ship.vehicle = Some(ship);
    stage.world.apply(cart, Command::Sample(on_ship)).unwrap();
    let path = |time: f64| {
        let mut sample = Sample::new(
            time,
            if time < 1.0 {
                [1.0, 2.0, 3.0]
            } else if time < 4.0 {
                [1.0, 0.0, -1.0]
            } else {
                [7.0, 2.0, 3.0]
            },
            0.0,
        );
        sample.vehicle = (1.0..4.0).contains(&time).then_some(cart);
        Some(sample)
    };
    let mut last = Vec3::new(1.0, 2.0, 3.0);
    stage.follow(5.0, 3, path, |stage, time| {
        let (status, deck) = (stage.status(), stage.world.status(ship).unwrap().position);
        assert!(
            std::mem::replace(&mut last, status.position.into()).distance(last) < 0.3,
            "at {time} s"
        );
        if (1.6..4.0).contains(&time) {
            assert_close(status.position, Vec3::from(deck) + Vec3::new(-1.0, 2.0, -1.0), 1e-3);
            assert_eq!(
                (status.vehicle, status.action != Some("walk") || time < 2.0),
                (Some(cart), true)
            );
            assert_near(status.heading, FRAC_PI_2, 1e-4);
        }
    });
    assert_eq!((stage.status().position, stage.status().vehicle), ([7.0, 2.0, 3.0], None));
}

#[test]
fn a_passenger_whose_vehicle_is_missing_waits_and_so_do_its_marks() {
    let mut stage = fed(Filtering::Avatar, None);
    let vehicle = stage.another(Spawn::at([50.0, 0.0, 0.0]));
    stage
        .sample(0.0, [1.0, 0.0, 0.0], |sample| (sample.vehicle, sample.space) = (Some(vehicle), 7));
    assert!(matches!(stage.run(1, DT)[..], [Event::SpaceChanged { space: 7, .. }]));
    stage.world.despawn(&[vehicle]).unwrap();
    stage.give(Command::Mark(Mark::new(1, Whence::Zero)));
    assert_eq!(
        (stage.run(30, DT), stage.status().position, stage.status().space),
        (vec![], [51.0, 0.0, 0.0], 7)
    );
    stage.sample(stage.world.time(), [52.0, 0.0, 0.0], |_| {});
    assert!(matches!(
        stage.run(1, DT)[..],
        [Event::SpaceChanged { space: 0, .. }, Event::Mark { tag: 1, .. }]
    ));
    assert_eq!(stage.status().position, [52.0, 0.0, 0.0]);
}

#[test]
fn marks_come_in_the_order_of_playback_and_one_can_hold_the_pose() {
    let mut stage = fed(Filtering::Avatar, None);
    stage.follow(3.0, 3, |time| along_x(time, time), |_, _| {});
    let (now, newest) = (stage.world.time(), stage.world.latest_sample(stage.handle).unwrap().time);
    let mut holding = Mark::new(5, Whence::Now);
    (holding.extra, holding.holds) = (0.15, true);
    let marks = [
        Mark::new(3, Whence::Newest),
        holding,
        Mark::new(4, Whence::Now),
        Mark::new(2, Whence::Newest),
        Mark::new(1, Whence::Oldest),
        Mark::new(0, Whence::Zero),
    ];
    marks.into_iter().for_each(|mark| stage.give(Command::Mark(mark)));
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

#[test]
fn boids_wheel_above_their_leader_and_land_on_it() {
    let (mut stage, mut settings) = (fed(Filtering::Avatar, None), FlockSettings::default());
    let boids: Vec<_> = (0..12).map(|_| stage.another(Spawn::at([0.0; 3]).fed())).collect();
    stage.world.set_flock(stage.handle, &boids, &settings).unwrap();
    stage.run(300, DT);
    for status in boids.iter().map(|&boid| stage.world.status(boid).unwrap()) {
        let (velocity, position) = (Vec3::from(status.velocity), Vec3::from(status.position));
        assert!(
            (7.5..40.0).contains(&velocity.length())
                && position.distance(Vec3::Y * 20.0) < 80.0
                && position.y > 3.0,
            "{status:?}"
        );
        assert_close(
            velocity.normalize(),
            teem::Placement::default().facing(status.heading, status.pitch, 0.0).forward(),
            1e-3,
        );
    }
    settings.landing = true;
    stage.world.set_flock(stage.handle, &boids, &settings).unwrap();
    assert!(stage.run(1800, DT).iter().any(|event| matches!(event, Event::BoidsLanded { .. })));
    assert!(
        boids
            .iter()
            .filter(|&&boid| stage.world.status(boid).unwrap().position == [0.0; 3])
            .count()
            >= 6
    );
}

/// Goes on at the speed between the two newest samples.
struct DeadReckoning;

impl BatchFilter for DeadReckoning {
    fn update(&mut self, batch: &mut FilterBatch) {
        for index in 0..batch.handles().len() {
            let (new, old) = (batch.samples(index)[0], batch.samples(index)[1]);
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
