//! Muzzle flashes and tracers.

use std::collections::VecDeque;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use teem_world::World;

/// Seconds that a flash and a tracer last.
const FLASH: f32 = 0.07;
const TRACER: f32 = 0.3;
/// A tracer's metres per second, which is slower than a bullet so that it can be seen, and its length.
const SPEED: f32 = 110.0;
const LENGTH: f32 = 2.5;
/// The most shots that show at once.
const MOST: usize = 100_000;

#[derive(Clone, Copy, Debug)]
struct Shot {
    time: f64,
    muzzle: Vec3,
    direction: Vec3,
    /// Metres to its carrier's target.
    range: f32,
    /// The height that its carrier stands at.
    floor: f32,
}

/// The recent shots of a world, for [`Scene::effects`](crate::Scene::effects). It keeps the newest 100,000, and they are no
/// part of the world's state.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    shots: VecDeque<Shot>,
}

/// A glowing line with round ends.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Glow {
    start: Vec3,
    radius: f32,
    end: Vec3,
    brightness: f32,
}

impl Effects {
    /// Takes the shots of the last step, and forgets those that are over. Call it after each step.
    pub fn record(&mut self, world: &World) {
        self.shots
            .retain(|shot| (0.0..=f64::from(2.0 * TRACER)).contains(&(world.time() - shot.time)));
        for event in world.item_events().iter().filter(|event| event.is_shot(world)) {
            // A state that repeats tells of no place.
            let muzzle = || Some(world.item_places(event.carrier, event.slot).ok()??.muzzle);
            let Some(placement) = event.placement.or_else(muzzle) else { continue };
            let muzzle = Vec3::from(placement.position);
            let direction = placement.forward().into();
            let target = world
                .target(event.carrier)
                .ok()
                .flatten()
                .and_then(|target| world.status(target).ok());
            let range =
                target.map_or(f32::INFINITY, |target| muzzle.distance(target.position.into()));
            let floor = world.status(event.carrier).map_or(muzzle.y, |carrier| carrier.position[1]);
            self.shots.push_back(Shot { time: world.time(), muzzle, direction, range, floor });
        }
        self.shots.drain(..self.shots.len().saturating_sub(MOST));
    }

    pub(crate) fn glows(&self, time: f64, cut: f32) -> impl Iterator<Item = Glow> {
        self.shots.iter().filter(move |shot| shot.floor <= cut).flat_map(move |shot| {
            let age = (time - shot.time) as f32;
            let along = |metres: f32| shot.muzzle + shot.direction * metres;
            let flash = Glow {
                start: along(0.06),
                radius: 0.16,
                end: along(0.3),
                brightness: 3.0 * (1.0 - age / FLASH),
            };
            let tail = age * SPEED;
            let head = (age * SPEED + LENGTH).min(shot.range);
            let tracer = Glow {
                start: along(tail),
                radius: 0.025,
                end: along(head),
                brightness: 2.0 * (1.0 - age / TRACER),
            };
            [flash]
                .into_iter()
                .chain((tail < head).then_some(tracer))
                .filter(move |glow| age >= 0.0 && glow.brightness > 0.0)
        })
    }
}
