//! What a character does when parked hulls leave it no way to its area. Its route does not know of them.

use glam::Vec2;
use teem_table::Handle;

use super::Steering;
use super::journey::{Journey, flag, mode};
use crate::route::{Leg, Planner, bit_of_area};

/// The share of the walk to another area for which it first waits, since a hull may drive on, and the most seconds of that.
const WAITING_SHARE: f32 = 0.25;
const LONGEST_WAIT: f32 = 30.0;
/// The seconds that it waits besides, before it goes back to an area that it has shunned.
const WAIT_TO_START_OVER: f32 = 15.0;

/// What a character has found, in looking for a way past hulls.
#[derive(Clone, Copy)]
pub struct DeadEnd {
    /// For how long it has known that there is none.
    pub seconds: f32,
    /// Whether hulls cover its area, and it has come up to them.
    pub is_at_covered_area: bool,
}

impl Journey {
    /// A bit for each area of its leg that it would go to.
    pub(super) fn options(&self, leg: &Leg, character: Handle) -> u32 {
        let known = leg.known_to(character);
        let left = known & !self.shunned;
        // Only a damaged snapshot can have it shun them all.
        if left & leg.area_bits() == 0 { known } else { left }
    }

    /// Whether it makes for a spot that it has picked in its area, to stroll to or to stop at.
    pub fn has_spot(&self) -> bool {
        self.strolls() || self.mode == mode::PARK
    }

    /// Makes for another area if it has one, or else takes a covered one as reached. Returns whether it does either yet.
    pub fn give_up_area(
        &mut self,
        steering: &mut Steering,
        planner: &Planner,
        character: Handle,
        point: Vec2,
        dead_end: DeadEnd,
    ) -> bool {
        if !self.has_area() {
            // It waits beside the hull that covers its slot, and a step aside would not help.
            self.rut[2] = 0.0;
            return false;
        }
        let leg = planner.legs.get(self.leg as usize).filter(|_| !self.has_spot());
        let other = leg.and_then(|leg| self.other_area(leg, character, point));
        let settles = self.has_spot() || dead_end.is_at_covered_area && self.mode != mode::LEAVE;
        match other {
            Some(other) if !(settles && other.starts_over) => {
                if dead_end.seconds < other.seconds_to_wait(steering.free_speed()) {
                    return false;
                }
                self.shunned = other.shunned;
                self.drop_way();
                steering.stop();
            }
            _ if settles => self.flags |= flag::IS_KEPT_OUT,
            _ => return false,
        }
        self.countdown = 0.0;
        true
    }

    /// The nearest area of its leg that it could turn to from a point.
    fn other_area(&self, leg: &Leg, character: Handle, point: Vec2) -> Option<OtherArea> {
        let areas = leg.areas.iter().zip((0..).map(bit_of_area));
        let present = areas
            .clone()
            .filter(|(region, _)| region.bounds == self.goal_area())
            .fold(0, |bits, (_, bit)| bits | bit);
        let known = leg.known_to(character) & leg.area_bits();
        let starts_over = known & !present & !self.shunned == 0;
        let shunned = if starts_over { present } else { self.shunned | present };
        let metres = areas
            .filter(|(_, bit)| known & !shunned & bit != 0)
            .map(|(region, _)| region.distance(point))
            .min_by(f32::total_cmp)?;
        Some(OtherArea { metres, shunned, starts_over })
    }
}

struct OtherArea {
    /// How far off it is, in a straight line.
    metres: f32,
    /// The areas that one shuns on the way there.
    shunned: u32,
    /// Whether it has been shunned before, as all the others have.
    starts_over: bool,
}

impl OtherArea {
    fn seconds_to_wait(&self, speed: f32) -> f32 {
        let seconds = (WAITING_SHARE * self.metres / speed).min(LONGEST_WAIT);
        if self.starts_over { seconds + WAIT_TO_START_OVER } else { seconds }
    }
}
