//! Where a wanderer goes next.
//!
//! Walks between random points would crowd the middle. These are the paths of a gas's molecules, which fill any shape
//! evenly: straight on for a random distance, then any way at all, and from a border by the cosine of the angle to it.
//! A gas is slow to get through doors, so now and then a wanderer is also sent to somewhere that it cannot see.

use std::f32::consts::PI;

use glam::Vec2;
use teem_simd::maths::sin_cos;
use teem_table::random::Random;

use super::journey::{Walker, flag};
use super::look::Looker;
use crate::level::{Girth, Place, Walkable};
use crate::route::{Area, Region, SIGHT, straight};

/// Metres from its target within which it picks the next.
const REACH: f32 = 0.5;
/// The mean of the random distances, as a share of the range's length.
const FREE_PATH: f32 = 0.7;
/// The share of its walks for which it draws a point anywhere, and goes there if that is out of sight.
const TOURING: f32 = 0.3;
/// How many times its own ground's cost a line must have to turn it away.
const TOO_DEAR: f32 = 2.5;

impl Looker<'_> {
    /// Picks a point of the range that is in sight. From outside the range, it makes for that.
    pub fn wander(&mut self) {
        let Walker { from, radius, .. } = self.walker;
        let journey = &mut *self.journey;
        let range = Area {
            floor: journey.goal_area().floor,
            ..Area::new(journey.range[0], journey.range[1])
        };
        let region = journey.region_with(range, self.world.planner, from.point);
        let start = region.entry(from.point);

        let mut random = Random(self.steering.random);
        let inward = Vec2::from(std::mem::take(&mut journey.inward));
        journey.drop_way();
        journey.set_flags(flag::TOURS, false);
        let mut is_in_range = start.distance(from.point) < 2.0 * REACH;
        if let Some(ground) = &self.ground
            && (is_in_range || journey.strolls())
            && random.unit() < TOURING
            && let Some(point) = hidden_point(ground, from, radius, &region, &mut random)
        {
            self.steering.random = random.0;
            journey.set_flags(flag::TOURS, true);
            return journey.set_area(Area { min: point - REACH, max: point + REACH, ..range });
        }
        let direction = if inward == Vec2::ZERO {
            Vec2::from(sin_cos(random.between(-PI, PI)))
        } else {
            let sine = random.between(-1.0, 1.0);
            inward * (1.0 - sine * sine).sqrt() + inward.perp() * sine
        };
        let free =
            -libm::logf(1.0 - random.unit()) * FREE_PATH * (range.max - range.min).max_element();
        self.steering.random = random.0;

        let border = region.border_ahead(start, direction).filter(|border| border.0 < free);
        let (length, mut inward) = border.unwrap_or((free, Vec2::ZERO));
        let mut point = start + direction * length;
        if let Some(ground) = &self.ground {
            let (place, wall) = walk(ground, from, point, radius);
            if place.point != point {
                inward = wall;
            }
            point = place.point;
            is_in_range &= region.distance(point) < REACH && region.is_on_floor(ground, place);
        }
        journey.inward = inward.into();
        journey.set_area(if is_in_range {
            Area { min: point - REACH, max: point + REACH, ..range }
        } else {
            range
        });
    }
}

/// A random point of a region, if it has room for the body, is out of its sight, and costs no more than the ground here.
fn hidden_point(
    ground: &Walkable,
    from: Place,
    radius: f32,
    region: &Region,
    random: &mut Random,
) -> Option<Vec2> {
    let Area { min, max, floor } = region.bounds;
    let point = min + (max - min) * Vec2::new(random.unit(), random.unit());
    if !region.contains(point) {
        return None;
    }
    let place = ground.locate(point, floor, 0.0)?;
    let is_fit = ground.is_allowed(place.triangle)
        && ground.own_toll(place.triangle) < TOO_DEAR * ground.own_toll(from.triangle)
        && region.is_on_floor(ground, place)
        && ground.clearance(place, radius) >= radius;
    (is_fit && straight(ground, from, radius, point, None).is_none()).then_some(point)
}

/// The furthest place towards `wanted` that is in sight and has room, and the way out from any wall that stops it there.
fn walk(ground: &Walkable, from: Place, wanted: Vec2, radius: f32) -> (Place, Vec2) {
    // It must still be in sight from a little way off the line.
    let sweep = ground.sweep(from, wanted, Girth::new(radius, 1.0), SIGHT * 3 / 4);
    let (direction, length) = (wanted - from.point).normalize_and_length();
    if sweep.cost - sweep.delay
        > TOO_DEAR * ground.own_toll(from.triangle) * sweep.share * length + radius
    {
        return (from, Vec2::ZERO);
    }
    let mut short = if sweep.clear { 0.0 } else { radius };
    while short < sweep.share * length {
        let point = if short == 0.0 {
            wanted
        } else {
            from.point + direction * (sweep.share * length - short)
        };
        let place = ground.advance(from, point);
        let ([wall], count) = ground.nearest_walls::<1>(place, 3.0 * radius);
        if count == 0 || wall.distance >= radius {
            return (place, wall.normal);
        }
        short += radius.max(0.2 * short);
    }
    (from, ground.nearest_walls::<1>(from, 3.0 * radius).0[0].normal)
}
