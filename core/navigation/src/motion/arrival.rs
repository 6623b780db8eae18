//! Whether a character has got to its area.

use glam::Vec2;
use teem_table::body::Body;

use super::cramped::is_small;
use super::journey::{INTERVAL, Journey, Note, PARKED, Walker, flag, mode};
use super::look::Looker;
use super::{Steering, aim};
use crate::level::same_floor;
use crate::route::{LEAST_LAG, Region, Then};

/// The stall beyond which a character is held up.
const HELD_UP: f32 = 0.6;

/// Seconds of being held up after which a character may settle short of its goal.
const PATIENCE: f32 = 1.5;
/// Seconds of being held up after which it takes the edge of its goal, or steps aside even in the open.
pub(super) const RESIGNATION: f32 = 15.0;
/// Metres from a waypoint at which one who is held up may count it as passed.
const WAYPOINT_SLACK: f32 = 2.0;
/// The share of its speed above which one who is up against its area is sliding along it.
const SLIDING: f32 = 0.3;
/// The weight of one look in the lag.
const LAG_WEIGHT: f32 = 0.3;
/// Seconds before the end of its way within which it may be slow because it brakes.
const BRAKING: f32 = 1.0;

impl Looker<'_> {
    /// Arrives if it can, and otherwise aims. `is_in_bounds` says that it is in the box round its area.
    pub(super) fn review(&mut self, body: &Body, is_in_bounds: bool) {
        let Self { world, walker, ground, .. } = *self;
        let Walker { from, radius, .. } = walker;
        let journey = &*self.journey;
        let region = journey.goal_region(world.planner, from.point);
        let is_on_floor = match world.mesh {
            Some(mesh) if region.height().is_none() && journey.has_area() && !journey.strolls() => {
                // Far from its area, the answer is of no use.
                let reach = WAYPOINT_SLACK + 2.0 * radius;
                (is_in_bounds || region.bounds.distance(from.point) < reach)
                    && region.is_on_floor(mesh, from)
            }
            _ => same_floor(region.height(), body.position[1]),
        };
        let step = Vec2::new(body.velocity[0], body.velocity[2]).length() * world.dt;
        let is_inside = is_in_bounds && is_on_floor && region.catches(from.point, step);
        if !is_inside && journey.countdown > 0.0 {
            return;
        }
        let is_at_area = journey.has_area() && is_on_floor && !is_inside;
        let is_shut_out = is_at_area && self.is_shut_out(&region);
        let journey = &mut *self.journey;
        let steering = &mut *self.steering;
        // One who cannot get in may circle before a small area or slide along a large one, and so never stall.
        let slides = step > SLIDING * steering.free_speed() * world.dt;
        let is_futile = is_shut_out && (slides || is_small(&region, radius));
        let is_held = steering.stall > HELD_UP || is_futile;
        journey.held = if is_held { journey.held + INTERVAL } else { 0.0 };
        journey.measure_lag(steering, from.point);
        if journey.lag < LEAST_LAG {
            steering.claimed_priority = 0.0;
        }
        if journey.mode == mode::PARK {
            journey.countdown = INTERVAL;
            if from.point.distance(steering.aim.into()) < PARKED {
                self.tell(Note::Arrived);
            } else if journey.held > PATIENCE
                || journey.has(flag::IS_KEPT_OUT)
                || journey.is_in_rut(steering, from, ground)
            {
                self.tell(Note::Entered);
            }
            return;
        }
        let arrives = journey.has_area() && is_inside
            || is_shut_out && journey.held > PATIENCE
            || journey.has(flag::IS_KEPT_OUT)
            || is_at_area && journey.is_near_enough(steering, &region, &walker);
        match journey.mode {
            mode::STOP if arrives => return self.tell(Note::Entered),
            mode::LEAVE if arrives => return self.tell(Note::Arrived),
            mode::STOP if journey.held > PATIENCE => self.tell(Note::Blocked),
            mode::PASS if arrives || journey.has(flag::IS_AS_NEAR) => {
                let leg = &world.planner.legs[journey.leg as usize];
                if let Then::Leg(next) = leg.then {
                    journey.start_leg(world.planner, next);
                }
                self.tell(Note::Passed(leg.stage));
            }
            mode::WANDER if arrives || journey.strolls() && journey.held > 2.0 * PATIENCE => {
                journey.held = 0.0;
                self.wander();
            }
            _ => {}
        }
        self.go_on(body);
    }
}

impl Journey {
    fn measure_lag(&mut self, steering: &Steering, here: Vec2) {
        let pace = steering.free_speed();
        let (direction, distance) = (Vec2::from(steering.aim) - here).normalize_and_length();
        let hurries = steering.aim_kind == aim::POINT
            && pace > 0.0
            && distance + steering.run_out > BRAKING * pace;
        let lost = if hurries { 1.0 - direction.dot(steering.course.into()) / pace } else { 0.0 };
        let lag = self.lag + (lost.clamp(0.0, 1.0) - self.lag) * LAG_WEIGHT;
        // It would otherwise decay through the denormals, which are slow.
        self.lag = if lag < 1e-3 { 0.0 } else { lag };
    }

    /// Whether it counts as at its area without being in it.
    fn is_near_enough(
        &self,
        steering: &Steering,
        region: &Region,
        &Walker { from, radius, .. }: &Walker,
    ) -> bool {
        let area = region.bounds;
        let away = region.distance(from.point);
        let is_in_sight = steering.aim_kind == aim::POINT && steering.rest == 0.0;
        if self.mode == mode::PASS
            && is_in_sight
            && steering.stall > HELD_UP
            && away < WAYPOINT_SLACK * self.held.min(1.0)
        {
            return true;
        }
        // Several who close on an area smaller than themselves keep each other out of it.
        let is_narrow = (area.max - area.min).max_element() < 2.0 * radius;
        self.mode == mode::LEAVE
            && is_narrow
            && is_in_sight
            && steering.stall > HELD_UP
            && away < radius * (1.0 + self.held.min(1.0))
    }
}
