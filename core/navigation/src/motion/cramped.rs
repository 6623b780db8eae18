//! Goals that lie against a wall, and leave a body no room to get in.

use glam::Vec2;

use super::arrival::RESIGNATION;
use super::journey::{Walker, mode};
use super::look::Looker;
use crate::level::{Girth, Place, Walkable};
use crate::route::{Region, SIGHT, ending};

/// Radii across an area that has no room for a body anywhere, if it has none in its middle.
const SMALL_AREA: f32 = 3.5;
/// Metres from its body within which a walker who circles before a small area is at it.
const CIRCLING: f32 = 0.4;
/// Metres from its body within which a walker touches an area.
const TOUCHING: f32 = 0.02;
/// Metres, beyond a body's width, from a walker to the point of the area that it is making for.
const AT_HAND: f32 = 1.0;
/// Radii from that point at which a larger area is tried for room.
const PROBES: [f32; 3] = [1.0, 2.0, 4.0];

pub(super) fn is_small(region: &Region, radius: f32) -> bool {
    (region.bounds.max - region.bounds.min).max_element() < SMALL_AREA * radius
}

/// The place at a point, if no wall is on the line to it.
fn in_sight(ground: &Walkable, from: Place, point: Vec2) -> Option<Place> {
    let sweep = ground.sweep(from, point, Girth::POINT, SIGHT);
    sweep.clear.then_some(Place { triangle: sweep.triangle, point })
}

/// Whether a body can stand in an area, in sight of a place in it. An exit that begins in a doorway has no room beside
/// the jamb, but has in the middle.
fn has_room(ground: &Walkable, region: &Region, place: Place, radius: f32) -> bool {
    let fits = |point: Vec2| {
        in_sight(ground, place, point).is_some_and(|own| ground.clearance(own, radius) >= radius)
    };
    let ways = [-1.0, 0.0, 1.0].into_iter().flat_map(|x| [-1.0, 0.0, 1.0].map(|z| Vec2::new(x, z)));
    let outward = ways.filter(|&way| way != Vec2::ZERO);
    let around = outward.flat_map(|way| PROBES.map(|radii| place.point + way * radii * radius));
    let mut probes = around.chain([place.point]);
    fits(region.deep_entry(place.point, 1.5 * radius))
        || !is_small(region, radius) && probes.any(|point| fits(region.entry(point)))
}

impl Looker<'_> {
    /// Whether it is up against its area, on the same side of every wall, and has no room to get in.
    pub(super) fn is_shut_out(&mut self, region: &Region) -> bool {
        let Some(ground) = self.ground else { return false };
        let Walker { from, radius, .. } = self.walker;
        let away = region.distance(from.point) - radius;
        let is_against = if is_small(region, radius) {
            away < CIRCLING
        } else {
            away <= TOUCHING && ground.clearance(from, 2.0 * radius) < 1.1 * radius
        };
        if !is_against {
            return false;
        }
        // The nearest point may be inside the wall. Its way ends at one that is not.
        let way = self.own_way().filter(|way| way.ending == ending::GOAL);
        let points = [Some(region.entry(from.point)), way.map(|way| way.end.into())];
        let is_at_hand = |point: &Vec2| point.distance(from.point) < 2.0 * radius + AT_HAND;
        let mut near = points.into_iter().flatten().filter(is_at_hand);
        let Some(place) = near.find_map(|point| in_sight(&ground, from, point)) else {
            return false;
        };
        let has_given_up = self.journey.held >= RESIGNATION && self.journey.mode != mode::LEAVE;
        has_given_up || !has_room(&ground, region, place, radius)
    }
}
