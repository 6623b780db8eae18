//! What an engine needs of Teem in order to live on it.

mod columns;
mod events;
mod files;
mod models;
mod posing;
mod removal;
mod replication;
mod studies;

use teem::prelude::*;
use teem::{KindId, WorldSettings};

use crate::{DT, read, step};

fn world_with_people(settings: &WorldSettings) -> (World, KindId) {
    let mut world = World::new(settings).unwrap();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    (world, kind)
}

/// Walkers a metre apart, whose user ids count from 1.
fn walkers(count: usize) -> impl Iterator<Item = Spawn> {
    (0..count).map(|index| {
        let place = [(index % 50) as f32, 0.0, (index / 50) as f32];
        Spawn::at(place).goal(Goal::Direction([1.0, 0.0])).user_id(index as u64 + 1)
    })
}

/// Restores a world from its own snapshot, and checks that it goes on as it would have.
#[track_caller]
fn assert_survives_a_snapshot(world: &mut World) {
    let snapshot = world.snapshot();
    step(world, 10);
    let expected = (world.state_hash(), Vec::from_iter(world.event_records()));
    world.restore(&snapshot).unwrap();
    step(world, 10);
    assert_eq!((world.state_hash(), Vec::from_iter(world.event_records())), expected);
}
