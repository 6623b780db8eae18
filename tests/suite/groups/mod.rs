//! Directing a crowd: formations, companions, queues, seats, taking control, and targets.

mod carts;
mod companions;
mod control;
mod formations;
mod machines;
mod parked;
mod places;
mod scenes;
mod targets;

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem::prelude::*;
use teem::world::KindId;

use crate::scenario::refusal;
use crate::{places, run, start};

const DT: f32 = 1.0 / 30.0;

/// An open plane, with a kind of built-in people.
fn plane(machine: &Machine) -> (World, KindId) {
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), machine).unwrap();
    (world, kind)
}

fn step(world: &mut World, ticks: usize) {
    (0..ticks).for_each(|_| world.step(DT).unwrap());
}

fn point(world: &World, handle: Handle) -> Vec2 {
    Vec3::from(world.status(handle).unwrap().position).xz()
}

/// Metres from someone to its slot.
fn off_slot(world: &World, handle: Handle) -> f32 {
    point(world, handle).distance(Vec3::from(world.slot(handle).unwrap().unwrap().position).xz())
}

/// The joints of the first character, in the world's metres.
fn joints(world: &World, handle: Handle) -> [Vec3; 3] {
    ["head", "mount0", "mount1"]
        .map(|node| world.node_placement(handle, node).unwrap().position.into())
}
