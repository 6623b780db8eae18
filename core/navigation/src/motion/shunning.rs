//! What a character does when parked hulls leave it no way to its area. Its route does not know of them.

use teem_table::Handle;

use super::Steering;
use super::journey::{Journey, flag, mode};
use crate::route::{Leg, Planner, bit_of_area};

/// What a character has found, in looking for a way past hulls.
#[derive(Clone, Copy)]
pub struct DeadEnd {
    /// Whether a hull covers the place that it makes for, and it has come up to one.
    pub is_at_covered_aim: bool,
    /// Whether it has waited for long enough to try again the areas that it has shunned.
    pub is_weary: bool,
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

    /// Makes for another area if it has one, or else takes a covered one as reached. Returns whether it does either.
    pub fn give_up_area(
        &mut self,
        steering: &mut Steering,
        planner: &Planner,
        character: Handle,
        dead_end: DeadEnd,
    ) -> bool {
        if !self.has_area() {
            return false;
        }
        let leg = planner.legs.get(self.leg as usize);
        if self.has_spot() {
            self.flags |= flag::IS_KEPT_OUT;
        } else if leg.is_some_and(|leg| self.shun_area(leg, character, dead_end.is_weary)) {
            self.drop_way();
            steering.stop();
        } else if dead_end.is_at_covered_aim && self.mode != mode::LEAVE {
            self.flags |= flag::IS_KEPT_OUT;
        } else {
            return false;
        }
        self.countdown = 0.0;
        true
    }

    /// Returns whether that leaves it another area. With `starts_over`, one that it has shunned before will do.
    fn shun_area(&mut self, leg: &Leg, character: Handle, starts_over: bool) -> bool {
        let numbered = leg.areas.iter().zip(0..);
        let present = numbered
            .filter(|(region, _)| region.bounds == self.goal_area())
            .fold(0, |bits, (_, index)| bits | bit_of_area(index));
        let others = leg.known_to(character) & leg.area_bits() & !present;
        if others & !self.shunned != 0 {
            self.shunned |= present;
        } else if others != 0 && starts_over {
            self.shunned = present;
        } else {
            return false;
        }
        true
    }
}
