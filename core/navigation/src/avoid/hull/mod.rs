//! Bodies that are boxes or capsules.

mod passing;

use glam::Vec2;
pub use passing::Passer;
use serde::{Deserialize, Serialize};
use teem_simd::maths::sin_cos;
use teem_table::error::{Error, check_range};
use teem_table::limits;

use crate::level::geometry::offset_to_segment;

/// Seconds ahead that people look out for a hull.
const FORESIGHT: f32 = 2.5;
/// Seconds in which a gap to it may be closed, or an overlap is undone.
const CLOSING: f32 = 0.25;
/// Metres of half a wall's thickness, without which no line would enter it.
const THINNEST: f32 = 0.001;
/// The signs of a box's corners, in order round it.
const CORNERS: [[f32; 2]; 4] = [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]];

/// The outline of a cart, a car or a bench, about its position. Its length is along its heading.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hull {
    /// Half the width and the length of its core.
    core: Vec2,
    /// Metres that it reaches beyond that.
    rounding: f32,
}

impl Hull {
    /// A box. Each side is 0.02 to 200 metres.
    pub fn cuboid(width: f32, length: f32) -> Self {
        Self { core: Vec2::new(width, length) / 2.0, rounding: 0.0 }
    }

    /// A box of that size whose shorter sides are half circles.
    pub fn capsule(width: f32, length: f32) -> Self {
        let rounding = width.min(length) / 2.0;
        Self { core: Vec2::new(width, length) / 2.0 - rounding, rounding }
    }

    /// Its width and its length, in metres.
    pub fn size(&self) -> [f32; 2] {
        (self.half_size() * 2.0).into()
    }

    fn half_size(&self) -> Vec2 {
        self.core + self.rounding
    }

    /// The radius of the largest circle inside it.
    #[doc(hidden)]
    pub fn radius(&self) -> f32 {
        self.core.min_element() + self.rounding
    }

    /// The radius of the smallest circle round it, in metres.
    pub fn outer_radius(&self) -> f32 {
        self.core.length() + self.rounding
    }

    /// Refuses a side that is out of range, as spawning with it would.
    pub fn check(&self) -> Result<(), Error> {
        let [width, length] = self.size();
        check_range("the hull's width", width, 0.02, 2.0 * limits::RADIUS)?;
        check_range("the hull's length", length, 0.02, 2.0 * limits::RADIUS)?;
        check_range("the hull's rounding", self.rounding, 0.0, width.min(length) / 2.0)
    }
}

/// A hull where it is now.
#[derive(Clone, Copy, Debug)]
pub struct Obstacle {
    hull: Hull,
    /// Its middle.
    pub centre: Vec2,
    /// The unit direction that it faces.
    pub ahead: Vec2,
    /// The velocity that others allow for.
    pub velocity: Vec2,
}

impl Obstacle {
    /// With a heading in radians.
    pub fn new(hull: Hull, centre: Vec2, heading: f32, velocity: Vec2) -> Self {
        Self { hull, centre, ahead: sin_cos(heading).into(), velocity }
    }

    /// A round body that stands.
    pub fn round(centre: Vec2, radius: f32) -> Self {
        Self::new(Hull::capsule(2.0 * radius, 2.0 * radius), centre, 0.0, Vec2::ZERO)
    }

    /// A wall between two points, as a hull with no width.
    pub(crate) fn wall([from, to]: [Vec2; 2]) -> Self {
        let (ahead, length) = (to - from).normalize_and_length();
        Self {
            hull: Hull::cuboid(0.0, length),
            centre: from.midpoint(to),
            ahead,
            velocity: Vec2::ZERO,
        }
    }

    /// A vector in its own axes: to its left, and ahead.
    fn inward(&self, vector: Vec2) -> Vec2 {
        Vec2::new(-self.ahead.perp_dot(vector), self.ahead.dot(vector))
    }

    /// A vector of its own axes, in those of the world.
    fn outward(&self, vector: Vec2) -> Vec2 {
        self.ahead * vector.y - self.ahead.perp() * vector.x
    }

    /// The box round all who may need to look out for it, if they come from `range` metres.
    pub fn surroundings(&self, range: f32) -> [Vec2; 2] {
        let reach = self.hull.core.length() + self.hull.rounding + range;
        let later = self.centre + self.velocity * FORESIGHT;
        [self.centre.min(later) - reach, self.centre.max(later) + reach]
    }

    /// Metres from it to a point, which are negative inside, and the way out there.
    pub fn distance(&self, point: Vec2) -> (f32, Vec2) {
        let local = self.inward(point - self.centre);
        let beyond = local.abs() - self.hull.core;
        let (way, distance) = match beyond.max_element() > 0.0 {
            true => beyond.max(Vec2::ZERO).normalize_and_length(),
            false if beyond.x > beyond.y => (Vec2::X, beyond.x),
            false => (Vec2::Y, beyond.y),
        };
        (distance - self.hull.rounding, self.outward(way * local.signum()))
    }

    /// Metres from its middle to either side.
    pub fn half_width(&self) -> f32 {
        self.hull.half_size().x
    }

    pub(crate) fn outer_radius(&self) -> f32 {
        self.hull.outer_radius()
    }

    /// Each of its [corners](Self::corners), with the directions out of the sides that meet there.
    pub(crate) fn corners_with_sides(&self) -> impl Iterator<Item = (Vec2, [Vec2; 2])> {
        let sides = CORNERS.map(|[x, y]| [self.outward(Vec2::X * x), self.outward(Vec2::Y * y)]);
        self.corners().into_iter().zip(sides)
    }

    /// The corners of the box round it.
    pub fn corners(&self) -> [Vec2; 4] {
        let half = self.hull.half_size();
        CORNERS.map(|signs| self.centre + self.outward(half * Vec2::from(signs)))
    }

    /// Metres that it can go ahead before it touches a body. `None` if that is not in its way.
    pub fn room_before(&self, point: Vec2, radius: f32) -> Option<f32> {
        let local = self.inward(point - self.centre);
        let half = self.hull.half_size() + radius;
        (local.x.abs() < half.x && local.y > 0.0).then_some(local.y - half.y)
    }

    /// The same for another hull.
    pub fn room_before_hull(&self, other: &Self) -> Option<f32> {
        let points = other.corners().into_iter().chain([other.centre]);
        points.filter_map(|point| self.room_before(point, 0.0)).reduce(f32::min)
    }

    /// Metres that it reaches from its middle along a unit axis.
    fn extent(&self, axis: Vec2) -> f32 {
        self.inward(axis).abs().dot(self.hull.core) + self.hull.rounding
    }

    /// At least how many metres lie between it and another, which are negative if they overlap, and the direction to that.
    pub fn gap_to(&self, other: &Self) -> (f32, Vec2) {
        let offset = other.centre - self.centre;
        let along = |axis: Vec2| {
            let apart = offset.dot(axis);
            (apart.abs() - self.extent(axis) - other.extent(axis), axis * apart.signum())
        };
        let sides = [self.ahead, self.ahead.perp(), other.ahead, other.ahead.perp()].map(along);
        let wider =
            |best: (f32, Vec2), next: (f32, Vec2)| if next.0 > best.0 { next } else { best };
        sides.into_iter().fold(along(offset.normalize_or(self.ahead)), wider)
    }

    /// Metres from it to a line, if they are fewer than `within`. They are not positive if the line goes through it.
    pub(crate) fn gap_to_line(&self, line: [Vec2; 2], within: f32) -> Option<f32> {
        let Hull { core, rounding } = self.hull;
        let ends = line.map(|end| self.inward(end - self.centre));
        if !meets(ends[0], ends[1] - ends[0], core + rounding + within) {
            return None;
        }
        let mut gap = 0.0;
        if !meets(ends[0], ends[1] - ends[0], core + THINNEST) {
            let corners = CORNERS.map(|signs| core * Vec2::from(signs));
            let from_corners = corners.map(|corner| offset_to_segment(corner, ends, corner));
            let from_ends = ends.map(|end| (end.abs() - core).max(Vec2::ZERO));
            let offsets = from_corners.into_iter().chain(from_ends);
            gap = offsets.map(Vec2::length_squared).fold(f32::MAX, f32::min).sqrt();
        }
        (gap - rounding < within).then_some(gap - rounding)
    }

    /// As much of a velocity as keeps a body out of it, in a step of `dt` seconds.
    pub fn keep_out(&self, point: Vec2, radius: f32, velocity: Vec2, dt: f32) -> Vec2 {
        let (distance, out) = self.distance(point);
        let least = self.velocity.dot(out) - (distance - radius) / CLOSING.max(dt);
        velocity + out * (least - velocity.dot(out)).max(0.0)
    }
}

/// Whether a line from a point enters the box that reaches `half` from the origin.
fn meets(from: Vec2, way: Vec2, half: Vec2) -> bool {
    let mut span = [0.0_f32, 1.0];
    for axis in 0..2 {
        if way[axis] != 0.0 {
            let [first, second] =
                [-half[axis], half[axis]].map(|side| (side - from[axis]) / way[axis]);
            span = [span[0].max(first.min(second)), span[1].min(first.max(second))];
        } else if from[axis].abs() >= half[axis] {
            return false;
        }
    }
    span[0] < span[1]
}
