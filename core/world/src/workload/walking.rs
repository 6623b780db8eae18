//! One agent a square metre, going opposite ways at random.

use teem_animation::Character;
use teem_navigation::Goal;
use teem_table::Error;
use teem_table::random::Random;

use super::{Workload, spot, world_of};
use crate::{Machine, Spawn, WorldSettings};

/// Metres within which the ten nearest are avoided.
pub const RANGE: f32 = 3.0;
/// Seconds ahead that they are avoided.
pub const HORIZON: f32 = 2.0;
/// Metres per second.
pub const SPEED: f32 = 1.4;
/// Metres.
pub const RADIUS: f32 = 0.25;

/// Where each starts, and which way along x it goes.
pub fn starts(count: usize) -> impl Iterator<Item = ([f32; 2], f32)> {
    let mut random = Random(1);
    (0..count).map(move |index| {
        let [x, _, z] = spot(index, count);
        let position = [x, z].map(|part| part + random.between(-0.2, 0.2));
        (position, if random.unit() < 0.5 { 1.0 } else { -1.0 })
    })
}

/// Its passes search for neighbours, avoid them and move.
pub fn crowd(settings: &WorldSettings, count: usize) -> Result<Workload, Error> {
    let mut settings = settings.clone();
    settings.movement.horizon = HORIZON;
    settings.movement.range = RANGE;
    let (mut world, kind) = world_of(&settings, &Character::person(), &Machine::travel())?;
    let spawn = |([x, z], way): ([f32; 2], f32)| {
        Spawn::at([x, 0.0, z]).speed(SPEED).radius(RADIUS).goal(Goal::Direction([way, 0.0]))
    };
    world.spawn(kind, starts(count).map(spawn))?;
    Ok(Workload::new(world, &["routes", "neighbours", "detours", "avoidance", "motion"]))
}
