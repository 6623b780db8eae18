//! Passengers.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use teem::{Command, Event, Filtering, Mark, Sample, Spawn, Whence};

use super::{DT, fed};
use crate::assert_close;
use crate::stage::assert_near;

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
        let status = stage.status();
        let deck = stage.world.status(ship).unwrap().position;
        let position = Vec3::from(status.position);
        assert!(last.distance(position) < 0.3, "at {time} s");
        last = position;
        if (1.6..4.0).contains(&time) {
            assert_close(status.position, Vec3::from(deck) + Vec3::new(-1.0, 2.0, -1.0), 1e-3);
            assert_eq!(status.vehicle, Some(cart));
            assert!(time < 2.0 || status.action != Some("walk"), "it walks at {time} s");
            assert_near(status.heading, FRAC_PI_2, 1e-4);
        }
    });
    assert_eq!((stage.status().position, stage.status().vehicle), ([7.0, 2.0, 3.0], None));
}

#[test]
fn a_passenger_whose_vehicle_is_missing_waits_and_so_do_its_marks() {
    let mut stage = fed(Filtering::Avatar, None);
    let vehicle = stage.another(Spawn::at([50.0, 0.0, 0.0]));
    stage.sample(0.0, [1.0, 0.0, 0.0], |sample| {
        sample.vehicle = Some(vehicle);
        sample.space = 7;
    });
    assert!(matches!(stage.run(1, DT)[..], [Event::SpaceChanged { space: 7, .. }]));
    stage.world.despawn(&[vehicle]).unwrap();
    stage.give(Command::Mark(Mark::new(1, Whence::Zero)));
    assert!(matches!(stage.run(1, DT)[..], [Event::Despawned { .. }]));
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
