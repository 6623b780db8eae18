//! The room that a body, or a rank of them, has between walls.

use glam::Vec2;

use super::{Girth, Place, Walkable};
use crate::route::SIGHT;

impl Walkable<'_> {
    /// Metres to the nearest wall on the right and on the left of a line, up to `reach`. The line runs along a unit
    /// `direction`, for `half_length` either way from a place.
    pub fn room_beside(
        &self,
        place: Place,
        direction: Vec2,
        half_length: f32,
        reach: f32,
    ) -> [f32; 2] {
        let left = -direction.perp();
        // A sweep sees any distance, and the flood what is too thin for a sweep to meet.
        let mut room = [-left, left].map(|side| {
            self.sweep(place, place.point + side * reach, Girth::POINT, 4 * SIGHT).share * reach
        });
        let furthest = room[0].max(room[1]) + half_length;
        self.walls_near(place, furthest, |ends, _| {
            let [from, to] = ends.map(|end| {
                Vec2::new((end - place.point).dot(left), (end - place.point).dot(direction))
            });
            if from.y.min(to.y) > half_length || from.y.max(to.y) < -half_length {
                return;
            }
            let within = |end: Vec2, other: Vec2| {
                if end.y.abs() > half_length {
                    end.x
                        + (other.x - end.x) * (half_length.copysign(end.y) - end.y)
                            / (other.y - end.y)
                } else {
                    end.x
                }
            };
            let [first, second] = [within(from, to), within(to, from)];
            // One that crosses the line is ahead or behind, and not beside.
            if first * second > 0.0 {
                let side = &mut room[usize::from(first > 0.0)];
                *side = side.min(first.abs()).min(second.abs());
            }
        });
        room
    }

    /// A place whose triangle may be out of date, as it is now.
    pub fn refreshed(&self, place: Place, height: f32) -> Option<Place> {
        /// Metres. More than the rounding of a position at the edge of the world.
        const MARGIN: f32 = 0.01;
        let is_sound = (place.triangle as usize) < self.triangles.len()
            && self.is_open(place.triangle)
            && self.clamp(place.triangle, place.point).distance(place.point) < MARGIN
            && (self.height(place) - height).abs() < MARGIN;
        if is_sound { Some(place) } else { self.locate_anywhere(place.point, height) }
    }

    /// Where a body gets to on the way to a point, if it slides along the walls that it meets.
    pub fn slide(&self, from: Place, to: Vec2, radius: f32) -> Place {
        let mut way = to - from.point;
        let (walls, count) = self.nearest_walls::<4>(from, radius + way.length());
        let excess = |way: Vec2, index: usize| {
            -way.dot(walls[index].normal) - (walls[index].distance - radius).max(0.0)
        };
        for index in 0..count {
            way += walls[index].normal * excess(way, index).max(0.0);
        }
        // Sliding off one wall of a corner leads into the other.
        let is_cornered = (0..count).any(|index| excess(way, index) > Girth::GIVE);
        if is_cornered { from } else { self.advance(from, from.point + way) }
    }

    /// Whether the walls to the left and right of a unit heading are less than `width` apart.
    pub fn is_narrower(&self, from: Place, heading: Vec2, width: f32) -> bool {
        let across = heading.perp() * width;
        let share = |way: Vec2| self.sweep(from, from.point + way, Girth::POINT, SIGHT).share;
        share(across) + share(-across) < 1.0
    }

    /// Whether a body can walk straight to a point that is at this height, or to within `slack` metres of it.
    pub fn is_in_line(&self, from: Place, to: glam::Vec3, radius: f32, slack: f32) -> bool {
        let point = Vec2::new(to.x, to.z);
        let distance = point.distance(from.point);
        let sweep = self.sweep(from, point, Girth::new(radius, 0.5), SIGHT);
        let end = Place { triangle: sweep.triangle, point: self.clamp(sweep.triangle, point) };
        (sweep.clear || (1.0 - sweep.share) * distance < slack)
            && (self.storeys.is_none() || super::same_floor(Some(to.y), self.height(end)))
    }
}
