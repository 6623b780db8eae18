//! Directing a crowd: formations, companions, queues, seats, taking control, and targets.

mod carts;
mod companions;
mod control;
mod dead_ends;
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
use crate::{DT, places, run, start, step};

/// An open plane, with a kind of built-in people.
fn plane(machine: &Machine) -> (World, KindId) {
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), machine).unwrap();
    (world, kind)
}

fn point(world: &World, handle: Handle) -> Vec2 {
    Vec3::from(world.status(handle).unwrap().position).xz()
}

/// Metres from someone to its slot.
fn off_slot(world: &World, handle: Handle) -> f32 {
    point(world, handle).distance(Vec3::from(world.slot(handle).unwrap().unwrap().position).xz())
}

/// A character's head and its two mounts, in the world's metres.
fn joints(world: &World, handle: Handle) -> [Vec3; 3] {
    ["head", "mount0", "mount1"]
        .map(|node| world.node_placement(handle, node).unwrap().position.into())
}
