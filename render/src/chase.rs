//! A camera that follows a character.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use teem_world::{Handle, Ray, World};

use crate::Camera;

/// Seconds in which it makes up most of a turn, and most of the way back out from a wall.
const LAG: f32 = 0.8;
/// Metres that it keeps from a wall, and the least share of its distance that it comes in to.
const CLEARANCE: f32 = 0.3;
const NEAREST: f32 = 0.1;

/// Where it was, at a time on the world's clock.
#[derive(Clone, Copy, Debug)]
struct Earlier {
    time: f64,
    heading: f32,
    reach: f32,
}

/// A camera that goes with a character. It swings round after a turn, and comes closer where the level would be in the way.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Chase {
    /// Where it is, in metres from the feet of one who faces +Z. Default: behind and above, by their height.
    pub eye: Option<[f32; 3]>,
    /// The same for the point that it looks at. Default: their shoulders.
    pub target: Option<[f32; 3]>,
    /// As [`Camera::field_of_view`], and with its default.
    pub field_of_view: Option<f32>,
    /// As [`Camera::cut_above`]. What is cut away is not in its way.
    pub cut_above: Option<f32>,
    earlier: Option<Earlier>,
}

impl Chase {
    /// The share of the way from the target to the eye that is clear.
    fn clear_share(&self, world: &World, target: Vec3, eye: Vec3) -> f32 {
        let distance = target.distance(eye);
        let ray = Ray::pick(target, eye - target).within(distance + CLEARANCE);
        let hit = world.level().and_then(|level| level.cast(ray).ok()?);
        let hit = hit.filter(|hit| self.cut_above.is_none_or(|cut| hit.position[1] <= cut));
        hit.map_or(1.0, |hit| ((hit.distance - CLEARANCE) / distance).clamp(NEAREST, 1.0))
    }

    /// The camera for a character as it is after the last step, unless it has gone. Call it after each step.
    pub fn follow(&mut self, world: &World, character: Handle) -> Option<Camera> {
        let status = world.status(character).ok()?;
        let height = world.character(status.kind).ok()?.height().max(0.01);
        let time = world.time();
        let earlier = self.earlier.unwrap_or(Earlier { time, heading: status.yaw, reach: 1.0 });
        let caught_up = 1.0 - (-(time - earlier.time).abs() as f32 / LAG).exp();
        let turn = (status.yaw - earlier.heading + PI).rem_euclid(TAU) - PI;
        let heading = earlier.heading + turn * caught_up;
        let place = |given: Option<[f32; 3]>, default: Vec3| {
            let offset = given.map_or(default * height, Vec3::from);
            Vec3::from(status.position) + Quat::from_rotation_y(heading) * offset
        };
        let target = place(self.target, Vec3::new(0.0, 0.8, 0.0));
        let eye = place(self.eye, Vec3::new(-0.5, 1.7, -3.6));
        let eased = earlier.reach + (1.0 - earlier.reach) * caught_up;
        let reach = eased.min(self.clear_share(world, target, eye));
        self.earlier = Some(Earlier { time, heading, reach });
        let mut camera = Camera::new(target.lerp(eye, reach), target);
        camera.field_of_view = self.field_of_view.unwrap_or(camera.field_of_view);
        camera.cut_above = self.cut_above;
        Some(camera)
    }
}
