//! What a character does when it gets nowhere, whether it stands or goes to and fro.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_simd::maths::sin_cos;
use teem_table::body::Body;
use teem_table::random::Random;

use super::arrival::RESIGNATION;
use super::journey::{INTERVAL, Journey, mode};
use super::look::Looker;
use super::{Steering, aim};
use crate::level::{Place, Walkable};

/// One who has stayed within this many metres for about this many seconds steps aside at random.
const RUT_RADIUS: f32 = 0.15;
const RUT_TIME: f32 = 4.0;
/// For one who is very slow, that radius is no more than it would walk in this many seconds.
const RUT_WALK: f32 = 1.0;
/// One who has walked this many metres without getting this many from a point is going in circles.
const CIRCUIT_LENGTH: f32 = 15.0;
const CIRCUIT_RADIUS: f32 = 1.5;
/// The metres that it then walks off at random, and the most seconds that it gives to that.
const EXCURSION: f32 = 3.0;
const EXCURSION_TIME: f32 = 4.0;

impl Looker<'_> {
    /// Looks along its way, unless it has to get out of a rut or a circuit first.
    pub(super) fn go_on(&mut self, body: &Body) {
        let from = self.walker.from;
        // The first look is at once, and the rest are spread over the ticks.
        self.journey.countdown = INTERVAL * self.draw_between(0.7, 1.2);
        if self.journey.is_in_rut(self.steering, from, self.ground) {
            self.step_aside();
        } else if self.ground.is_some() && self.journey.is_in_circuit(body) {
            self.walk_off();
        } else {
            self.look();
        }
        self.journey.pause =
            (self.journey.pause - self.journey.countdown.max(self.world.dt)).max(0.0);
    }

    pub(super) fn draw_between(&mut self, least: f32, most: f32) -> f32 {
        let mut random = Random(self.steering.random);
        let drawn = random.between(least, most);
        self.steering.random = random.0;
        drawn
    }

    fn draw_direction(&mut self) -> Vec2 {
        sin_cos(self.draw_between(-PI, PI)).into()
    }

    /// Nothing that is symmetric or wedged survives this for long.
    fn step_aside(&mut self) {
        let aside = self.draw_direction();
        let here = self.walker.from.point;
        let journey = &mut *self.journey;
        let steering = &mut *self.steering;
        steering.rest += here.distance(steering.aim.into());
        steering.aim = (here + aside).into();
        steering.run_out = 0.0;
        journey.countdown = 3.0 * journey.countdown + 0.2;
        journey.rut[2] = 0.0;
    }

    /// A way is found for a point. Where a body cannot keep to it, the one from a few metres off is likely to differ.
    fn walk_off(&mut self) {
        let point = self.walker.from.point + self.draw_direction() * EXCURSION;
        let steering = &mut *self.steering;
        steering.rest += point.distance(steering.aim.into());
        steering.aim_kind = aim::POINT;
        steering.aim = point.into();
        steering.run_out = 0.0;
        self.journey.countdown = (EXCURSION / steering.free_speed()).min(EXCURSION_TIME);
        self.journey.circuit[3] = 0.0;
        self.journey.drop_way();
    }
}

impl Journey {
    /// Whether it has been trying to walk for some time, and got nowhere.
    pub(super) fn is_in_rut(
        &mut self,
        steering: &Steering,
        from: Place,
        ground: Option<Walkable>,
    ) -> bool {
        let [x, z, seconds] = self.rut;
        let pace = steering.free_speed();
        let radius = RUT_RADIUS.min(pace * RUT_WALK);
        let tries = steering.aim_kind == aim::POINT
            && from.point.distance(steering.aim.into()) + steering.run_out > RUT_RADIUS;
        self.rut = if tries && from.point.distance(Vec2::new(x, z)) < radius {
            [x, z, seconds + INTERVAL]
        } else {
            [from.point.x, from.point.y, 0.0]
        };
        // In the open, a jam mostly works loose by itself.
        self.rut[2] > RUT_TIME
            && (self.rut[2] > RESIGNATION
                || ground.is_some_and(|ground| ground.clearance(from, 1.0) < 1.0))
    }

    /// Whether it has been walking towards an area for some time, and is still where it was.
    fn is_in_circuit(&mut self, body: &Body) -> bool {
        let [x, y, z, walked] = self.circuit;
        // Height counts, or a spiral stair would be a circuit.
        let here = Vec3::from(body.position);
        let has_destination = (mode::STOP..=mode::PASS).contains(&self.mode);
        self.circuit = if has_destination && here.distance(Vec3::new(x, y, z)) < CIRCUIT_RADIUS {
            [x, y, z, walked + Vec3::from(body.velocity).xz().length() * INTERVAL]
        } else {
            here.extend(0.0).into()
        };
        self.circuit[3] > CIRCUIT_LENGTH
    }
}
