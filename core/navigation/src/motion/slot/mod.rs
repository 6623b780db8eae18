//! Slots: places that a formation, companions, a queue or a seat hold out for characters to keep to.
//!
//! Holders write a slot for each of their members in every step. From then on, nothing here knows who holds it.

pub mod kernel;
pub mod reference;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::journey::{Journey, flag as journey_flag, mode};
use super::{Steering, aim};
use crate::level::{Place, Walkable};

/// Metres beyond which a slot is walked to by the quickest way, even if it is in sight.
const FAR: f32 = 6.0;
/// Metres short of a slot that will do, where it is too near a wall.
const SLACK: f32 = 0.35;

/// The low bits of [`Slot::flags`].
pub mod flag {
    /// It keeps to the slot's point.
    pub const KEEPS: u32 = 1;
    /// It goes its own way, at no more than the slot's top speed.
    pub const LEADS: u32 = 2;
    /// It faces the slot's heading wherever it goes, and not just in the slot.
    pub const HOLDS_FACING: u32 = 4;
    /// The slots round it set its room, so it keeps no other and does not yield in a jam.
    pub const IS_DRILLED: u32 = 8;
    /// It does not go back to meet a slot that is coming up behind.
    pub const WAITS: u32 = 16;
    /// The kernel's own: it faces the slot's heading in this step.
    pub const FACES: u32 = 32;
    /// The bits above these count the slots that are ahead of it in a jam.
    pub const ORDER_SHIFT: u32 = 8;
}

/// One character's slot in this step. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Slot {
    /// Metres, as x and z, at the start of the step.
    pub point: [f32; 2],
    /// Metres per second.
    pub velocity: [f32; 2],
    /// Radians.
    pub heading: f32,
    /// Metres per second that one may hurry at to get to it, if that is more than its own speed.
    pub top_speed: f32,
    /// Metres.
    pub height: f32,
    /// Bits of [`flag`].
    pub flags: u32,
}

impl Slot {
    /// One that does not move.
    pub fn still(position: Vec3, heading: f32) -> Self {
        let point = [position.x, position.z];
        Self { point, heading, height: position.y, flags: flag::KEEPS, ..Self::default() }
    }

    /// Its point, at its height.
    pub fn position(&self) -> Vec3 {
        Vec3::new(self.point[0], self.height, self.point[1])
    }

    /// Whether it is a point to keep to.
    #[inline]
    pub fn is_kept(&self) -> bool {
        self.flags & flag::KEEPS != 0
    }

    /// Whether it is on the floor that has this height.
    #[inline]
    pub fn is_at_height(&self, height: f32) -> bool {
        crate::level::same_floor(Some(self.height), height)
    }

    /// Has a character look for a way to it, or stop that if it can walk straight there.
    pub fn check_way(
        &self,
        ground: Option<Walkable>,
        (from, radius): (Place, f32),
        journey: &mut Journey,
        steering: &mut Steering,
    ) {
        journey.flags &= !journey_flag::IS_NEW_SLOT;
        if self.flags & flag::LEADS != 0 && self.top_speed < steering.free_speed() {
            // No crowd is slowing it, and it is in no rut.
            journey.lag = 0.0;
            journey.rut[2] = 0.0;
        }
        if !journey.has(journey_flag::HAS_SLOT) {
            return;
        }
        let distance = from.point.distance(Vec2::from(self.point));
        let is_straight = |ground: Walkable| {
            distance < FAR && ground.is_in_line(from, self.position(), radius, SLACK)
        };
        if !self.is_kept() || ground.is_none_or(is_straight) {
            if journey.mode == mode::JOIN {
                *journey = Journey {
                    flags: journey_flag::HAS_SLOT,
                    link: journey.link,
                    ..Journey::default()
                };
                steering.claimed_priority = 0.0;
            }
            if !self.is_kept() {
                steering.aim_kind = aim::NOTHING;
            }
            return;
        }
        if journey.mode != mode::JOIN {
            journey.mode = mode::JOIN;
            steering.aim_kind = aim::NOTHING;
        }
        journey.area = [self.point; 2];
        journey.floor = self.height;
    }
}
