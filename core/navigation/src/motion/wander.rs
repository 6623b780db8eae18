//! Where a wanderer goes next.
//!
//! Walks between random points would crowd the middle. These are the paths of a gas's molecules, which fill any shape
//! evenly: straight on for a random distance, then any way at all, and from a border by the cosine of the angle to it.

use std::f32::consts::PI;

use glam::Vec2;
use teem_simd::maths::sin_cos;
use teem_table::random::Random;

use super::journey::Walker;
use super::look::Looker;
use crate::level::{Girth, Place, Walkable};
use crate::route::{Area, SIGHT};

/// Metres from its target within which it picks the next.
const REACH: f32 = 0.5;
/// The mean of the random distances, as a share of the range's length.
const FREE_PATH: f32 = 0.7;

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
        let mut is_in_range = start.distance(from.point) < 2.0 * REACH;
        if let Some(ground) = &self.ground {
            let (place, wall) = walk(ground, from, point, radius);
            inward = if place.point == point { inward } else { wall };
            point = place.point;
            is_in_range &= region.distance(point) < REACH && region.is_on_floor(ground, place);
        }
        journey.drop_way();
        journey.inward = inward.into();
        journey.set_area(if is_in_range {
            Area { min: point - REACH, max: point + REACH, ..range }
        } else {
            range
        });
    }
}

/// The furthest place towards `wanted` that is in sight and has room, and the way out from any wall that stops it there.
fn walk(ground: &Walkable, from: Place, wanted: Vec2, radius: f32) -> (Place, Vec2) {
    // It must still be in sight from a little way off the line.
    let sweep = ground.sweep(from, wanted, Girth::new(radius, 1.0), SIGHT * 3 / 4);
    let (direction, length) = (wanted - from.point).normalize_and_length();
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
