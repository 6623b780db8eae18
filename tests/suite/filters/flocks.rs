//! Boids.

use glam::Vec3;
use teem::{Event, Filtering, FlockSettings, Spawn};

use super::{DT, fed};
use crate::assert_close;

#[test]
fn boids_wheel_above_their_leader_and_land_on_it() {
    let mut stage = fed(Filtering::Avatar, None);
    let mut settings = FlockSettings::default();
    let boids: Vec<_> = (0..12).map(|_| stage.another(Spawn::at([0.0; 3]).fed())).collect();
    stage.world.set_flock(stage.handle, &boids, &settings).unwrap();
    stage.run(300, DT);
    for status in boids.iter().map(|&boid| stage.world.status(boid).unwrap()) {
        let velocity = Vec3::from(status.velocity);
        let position = Vec3::from(status.position);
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
