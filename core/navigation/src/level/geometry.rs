//! Points, segments and polygons on the ground plane, where a `Vec2` is (x, z).

use glam::Vec2;
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::contours::{Contour, sides, to_grid};

/// The bits of a point, to sort by. The two zeros get the same.
pub(super) fn key<const N: usize>(point: [f32; N]) -> [u32; N] {
    point.map(|part| (part + 0.0).to_bits())
}

/// The point of the segment that is nearest to `point`.
#[inline]
pub(crate) fn nearest_on_segment(point: Vec2, [from, to]: [Vec2; 2]) -> Vec2 {
    from + offset_to_segment(from, [from, to], point)
}

/// From `origin` to the point of the segment that is nearest to `point`. Working in differences
/// keeps it exact far from the world's origin.
#[inline]
pub(crate) fn offset_to_segment(origin: Vec2, [from, to]: [Vec2; 2], point: Vec2) -> Vec2 {
    let along = to - from;
    let share = (point - from).dot(along) / along.length_squared().max(1e-20);
    (from - origin) + along * share.clamp(0.0, 1.0)
}

/// How far `point` is from the segment.
#[inline]
pub(crate) fn distance_to_segment(point: Vec2, segment: [Vec2; 2]) -> f32 {
    offset_to_segment(point, segment, point).length()
}

/// Positive if `point` is on the inner side of an edge of an anticlockwise polygon.
#[inline]
pub fn side([from, to]: [Vec2; 2], point: Vec2) -> f32 {
    (to - from).perp_dot(point - from)
}

/// Whether each segment has its ends strictly either side of the other.
pub(crate) fn cross(a: [Vec2; 2], b: [Vec2; 2]) -> bool {
    side(a, b[0]) * side(a, b[1]) < 0.0 && side(b, a[0]) * side(b, a[1]) < 0.0
}

/// The shortest distance between two segments.
pub(crate) fn distance_between(a: [Vec2; 2], b: [Vec2; 2]) -> f32 {
    let ends = [(a[0], b), (a[1], b), (b[0], a), (b[1], a)];
    if cross(a, b) {
        0.0
    } else {
        ends.map(|(end, other)| distance_to_segment(end, other))
            .into_iter()
            .fold(f32::MAX, f32::min)
    }
}

/// The point of an anticlockwise triangle that is nearest to `point`.
pub(crate) fn nearest_in_triangle([a, b, c]: [Vec2; 3], point: Vec2) -> Vec2 {
    let edges = [[a, b], [b, c], [c, a]];
    if edges.iter().all(|&edge| side(edge, point) >= 0.0) && side([a, b], c) > 0.0 {
        return point;
    }
    let nearest = edges
        .into_iter()
        .min_by(|&a, &b| distance_to_segment(point, a).total_cmp(&distance_to_segment(point, b)));
    nearest_on_segment(point, nearest.unwrap_or(edges[0]))
}

/// The weights of the corners of a triangle that give `point`.
#[inline]
pub(crate) fn weights([a, b, c]: [Vec2; 3], point: Vec2) -> [f32; 3] {
    let whole = side([a, b], c);
    [side([b, c], point) / whole, side([c, a], point) / whole, side([a, b], point) / whole]
}

/// The least and the greatest corner of the box round some points.
pub fn box_of(points: impl IntoIterator<Item = Vec2>) -> [Vec2; 2] {
    let grow = |[min, max]: [Vec2; 2], point: Vec2| [min.min(point), max.max(point)];
    points.into_iter().fold([Vec2::MAX, Vec2::MIN], grow)
}

/// The box round a triangle.
#[inline]
pub(crate) fn box_of_triangle([a, b, c]: [Vec2; 3]) -> [Vec2; 2] {
    [a.min(b).min(c), a.max(b).max(c)]
}

/// The box round a segment.
#[inline]
pub(super) fn box_of_segment([from, to]: [Vec2; 2]) -> [Vec2; 2] {
    [from.min(to), from.max(to)]
}

/// Whether two boxes overlap or touch.
#[inline]
pub(crate) fn boxes_meet([min, max]: [Vec2; 2], [other_min, other_max]: [Vec2; 2]) -> bool {
    min.cmple(other_max).all() && max.cmpge(other_min).all()
}

/// The four corners of a box, anticlockwise from the least.
#[inline]
pub(crate) fn corners_of_box([min, max]: [Vec2; 2]) -> [Vec2; 4] {
    [min, min.with_x(max.x), max, min.with_y(max.y)]
}

/// A closed polygon that does not cross itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Polygon(pub Vec<Vec2>);

impl Polygon {
    /// It may run either way round, and repeat points. `what` names it in errors.
    pub fn new(what: &str, points: &[[f32; 2]]) -> Result<Self, Error> {
        let name = format!("a coordinate of {what}");
        for &coordinate in points.as_flattened() {
            check_range(&name, coordinate, -limits::EXTENT, limits::EXTENT)?;
        }
        let mut points: Vec<Vec2> = points.iter().map(|&point| point.into()).collect();
        points.dedup();
        if points.len() > 1 && points.first() == points.last() {
            points.pop();
        }
        if !(3..=limits::POLYGON_POINTS).contains(&points.len()) {
            return Err(invalid(
                what,
                format!(
                    "has {} distinct points, but needs 3 to {}",
                    points.len(),
                    limits::POLYGON_POINTS
                ),
            ));
        }
        let polygon = Self(points);
        let edges: Vec<[Vec2; 2]> = polygon.edges().collect();
        for (index, &edge) in edges.iter().enumerate() {
            let apart = &edges[(index + 2).min(edges.len())..edges.len() - usize::from(index == 0)];
            let near =
                |other: &&[Vec2; 2]| boxes_meet(box_of_segment(**other), box_of_segment(edge));
            if let Some(other) =
                apart.iter().filter(near).find(|&&other| distance_between(edge, other) == 0.0)
            {
                let [[a, b], [c, d]] = [edge, *other];
                return Err(invalid(
                    what,
                    format!(
                        "crosses itself: the edge from {a} to {b} meets the edge from {c} to {d}"
                    ),
                ));
            }
        }
        if polygon.area().abs() < 5e-7 {
            return Err(invalid(what, "encloses nothing"));
        }
        Ok(polygon)
    }

    /// The same, with its sides split into parts of at most this length, or into about 2,000 if that is fewer.
    pub(super) fn with_sides_under(&self, metres: f32) -> Self {
        let perimeter = self.perimeter();
        let parts = |[from, to]: [Vec2; 2]| {
            let count = (from.distance(to) / metres.max(perimeter / 2000.0)).ceil();
            (0..count as usize).map(move |part| from + (to - from) * (part as f32 / count))
        };
        Self(self.edges().flat_map(parts).collect())
    }

    /// Each side, in order.
    pub(crate) fn edges(&self) -> impl Iterator<Item = [Vec2; 2]> {
        sides(&self.0)
    }

    /// Metres round it.
    pub(crate) fn perimeter(&self) -> f32 {
        self.edges().map(|[from, to]| from.distance(to)).sum()
    }

    /// The least and the greatest corner of its box.
    pub fn bounds(&self) -> [Vec2; 2] {
        box_of(self.0.iter().copied())
    }

    /// Square metres, which are negative if it runs clockwise.
    pub fn area(&self) -> f32 {
        self.edges().map(|edge| side(edge, self.0[0])).sum::<f32>() / 2.0
    }

    /// The same on the grid of exact operations, anticlockwise.
    pub(crate) fn contour(&self) -> Contour {
        let mut contour: Contour = self.0.iter().map(|point| to_grid(point.as_dvec2())).collect();
        if self.area() < 0.0 {
            contour.reverse();
        }
        contour
    }

    /// Whether `point` is inside.
    pub fn contains(&self, point: Vec2) -> bool {
        let passes = |&[from, to]: &[Vec2; 2]| {
            (from.y > point.y) != (to.y > point.y)
                && (side([from, to], point) > 0.0) == (to.y > from.y)
        };
        self.edges().filter(passes).count() % 2 == 1
    }
}
