//! Exact operations on polygons, on a grid of an eighth of a millimetre.

use glam::{DVec2, IVec2};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;

/// Points of the grid in a metre. At 20 km they still fit in the 30 bits that `i_overlay` has.
const PER_METRE: f64 = 8192.0;

const SQUARE: [[i32; 2]; 4] = [[1, -1], [1, 1], [-1, 1], [-1, -1]];

/// A closed line that has the inside on its positive side.
pub(crate) type Contour = Vec<IVec2>;

pub(crate) fn to_grid(point: DVec2) -> IVec2 {
    (point * PER_METRE).round().as_ivec2()
}

pub(crate) fn to_metres(point: IVec2) -> DVec2 {
    point.as_dvec2() / PER_METRE
}

/// Each side of a closed line, in order.
pub(crate) fn sides<P: Copy>(points: &[P]) -> impl Iterator<Item = [P; 2]> {
    (0..points.len()).map(|index| [points[index], points[(index + 1) % points.len()]])
}

/// Metres round a closed line.
pub(super) fn perimeter(points: &[DVec2]) -> f64 {
    sides(points).map(|[from, to]| from.distance(to)).sum()
}

/// The sides of some contours, in metres.
pub(crate) fn edges_of(contours: &[Contour]) -> Vec<[DVec2; 2]> {
    contours.iter().flat_map(|contour| sides(contour)).map(|ends| ends.map(to_metres)).collect()
}

/// Positive if `point` is on the inner side.
pub(super) fn turn([from, to]: [IVec2; 2], point: IVec2) -> i64 {
    (to - from).as_i64vec2().perp_dot((point - from).as_i64vec2())
}

/// All that is in any of `kept` and in none of `removed`: shapes, each an outline and then its holes.
pub(crate) fn subtract<'a>(
    kept: impl IntoIterator<Item = &'a Contour>,
    removed: impl IntoIterator<Item = &'a Contour>,
) -> Vec<Vec<Contour>> {
    let mut overlay = Overlay::<i32>::new(0);
    let mut add = |contour: &Contour, role| {
        overlay.add_path_iter(contour.iter().map(|point| IntPoint::new(point.x, point.y)), role);
    };
    kept.into_iter().for_each(|contour| add(contour, ShapeType::Subject));
    removed.into_iter().for_each(|contour| add(contour, ShapeType::Clip));
    let contour = |points: Vec<IntPoint<i32>>| {
        points.into_iter().map(|point| IVec2::new(point.x, point.y)).collect()
    };
    let shapes = overlay.overlay(OverlayRule::Difference, FillRule::NonZero);
    shapes.into_iter().map(|shape| shape.into_iter().map(contour).collect()).collect()
}

/// The convex hull of some points, grown by `margin` points of the grid along each axis.
pub(crate) fn hull(points: impl IntoIterator<Item = IVec2>, margin: i32) -> Contour {
    let mut points = Vec::from_iter(points);
    points.sort_unstable_by_key(|point| point.to_array());
    points.dedup();
    if let [point] = points[..] {
        return SQUARE.map(|corner| point + IVec2::from(corner) * margin).into();
    }
    let mut hull = Contour::with_capacity(points.len() + 2);
    for _ in 0..2 {
        let start = hull.len();
        for &point in &points {
            while let [.., before, last] = hull[start..]
                && turn([before, last], point) <= 0
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        points.reverse();
    }
    grown(&hull, margin)
}

/// A band along each side of some contours, `margin` points of the grid to either hand.
pub(crate) fn bands(contours: &[Contour], margin: i32) -> Vec<Contour> {
    contours.iter().flat_map(|contour| sides(contour)).map(|ends| hull(ends, margin)).collect()
}

/// The sides that no other runs back along, in order of their starts.
pub(super) fn unpaired<P: Copy + Ord>(sides: impl Iterator<Item = [P; 2]>) -> Vec<[P; 2]> {
    let mut signed: Vec<([P; 2], i32)> = sides
        .filter(|[from, to]| from != to)
        .map(|[from, to]| if from < to { ([from, to], 1) } else { ([to, from], -1) })
        .collect();
    signed.sort_unstable();
    let mut left = Vec::new();
    for same in signed.chunk_by(|a, b| a.0 == b.0) {
        let [from, to] = same[0].0;
        let count: i32 = same.iter().map(|side| side.1).sum();
        let side = if count > 0 { [from, to] } else { [to, from] };
        left.extend(std::iter::repeat_n(side, count.unsigned_abs() as usize));
    }
    left.sort_unstable();
    left
}

/// A closed line round all that is inside a contour, or within `margin` points of the grid of it along each axis. Unless the
/// contour is convex, the line crosses itself, and only has meaning for [`subtract`].
pub(super) fn grown(contour: &Contour, margin: i32) -> Contour {
    // The corner of the square that lies furthest outside a side.
    let corner_for = |[from, to]: [IVec2; 2]| match ((to - from).x, (to - from).y) {
        (1.., 0..) => 0,
        (..=0, 1..) => 1,
        (..0, ..=0) => 2,
        _ => 3,
    };
    let mut line = Contour::with_capacity(contour.len() + 4);
    for (index, side) in sides(contour).enumerate() {
        let point = side[0];
        let before = [contour[(index + contour.len() - 1) % contour.len()], point];
        let [first, last] = [before, side].map(corner_for);
        let offset = |corner: usize| point + IVec2::from(SQUARE[corner % 4]) * margin;
        if first == last || turn(before, side[1]) >= 0 {
            line.extend((first..=first + (last + 4 - first) % 4).map(offset));
        } else {
            // By way of the point itself, so that no hole is left where a small one closes.
            line.extend([offset(first), point, offset(last)]);
        }
    }
    line
}

/// The union of some anticlockwise triangles.
pub(super) fn union(triangles: impl Iterator<Item = [DVec2; 3]>) -> Vec<Contour> {
    subtract(&loops(triangles), []).concat()
}

/// Closed lines that wind round just what some anticlockwise triangles do. Most sides cancel, which costs far less than
/// sweeping over them.
pub(super) fn loops(triangles: impl Iterator<Item = [DVec2; 3]>) -> Vec<Contour> {
    let corners = triangles.map(|corners| corners.map(|corner| to_grid(corner).to_array()));
    let sides = unpaired(corners.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]));
    let mut is_used = vec![false; sides.len()];
    let mut loops = Vec::new();
    for first in 0..sides.len() {
        let mut contour = Contour::new();
        let mut next = (!is_used[first]).then_some(first);
        while let Some(side) = next {
            is_used[side] = true;
            let [from, to] = sides[side];
            contour.push(from.into());
            let onward = sides.partition_point(|side| side[0] < to)..sides.len();
            next = onward.take_while(|&side| sides[side][0] == to).find(|&side| !is_used[side]);
        }
        if !contour.is_empty() {
            loops.push(contour);
        }
    }
    loops
}

/// Leaves out the points that are within `tolerance` metres of a line between those that stay.
pub(super) fn simplify(contour: &Contour, tolerance: f64) -> Contour {
    let count = contour.len();
    // The furthest point in any direction is a true corner, and no wall runs across this one.
    let extreme = |&index: &usize| contour[index].as_i64vec2().dot([1000, 377].into());
    let first = (0..count).min_by_key(extreme).unwrap_or(0);
    let point = |index: usize| to_metres(contour[(first + index) % count]);
    let mut kept = Contour::new();
    let mut spans = vec![(0, count)];
    while let Some((start, end)) = spans.pop() {
        let chord = [point(start), point(end)];
        let away = |index: usize| (distance_to_side(point(index), chord), index);
        match (start + 1..end).map(away).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((away, middle)) if away > tolerance => {
                spans.extend([(middle, end), (start, middle)]);
            }
            _ => kept.push(contour[(first + start) % count]),
        }
    }
    kept
}

pub(super) fn distance_to_side(point: DVec2, [from, to]: [DVec2; 2]) -> f64 {
    let along = to - from;
    let share = (point - from).dot(along) / along.length_squared().max(1e-30);
    point.distance(from + along * share.clamp(0.0, 1.0))
}
