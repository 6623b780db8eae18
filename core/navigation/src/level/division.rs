//! Cutting one triangle along the edges of barriers.

use glam::{DVec2, Vec2};
use teem_table::error::Error;

use super::adjacency::{Side, join_opposites, sides_of};
use super::buckets::Buckets;
use super::contours::distance_to_side;
use super::geometry::{Polygon, box_of_segment, box_of_triangle, boxes_meet};
use super::mesh::{NONE, Triangle};
use super::triangulation::Triangulation;

/// Metres within which points count as one, so that no slivers are made.
pub(super) const SNAP: f32 = 0.004;
/// Metres from an edge within which a point is on it, but for rounding.
const ON_EDGE: f64 = 1e-7;

/// What a triangle falls into. They are linked among themselves, by their places in the list.
pub(super) struct Pieces {
    pub triangles: Vec<Triangle>,
    /// For each edge of the whole, the edges that make it up, in order.
    pub rims: [Vec<Side>; 3],
}

/// The edges of some polygons that may come near to a box.
fn edges_near<'a>(
    polygons: &'a [&Polygon],
    [min, max]: [Vec2; 2],
) -> impl Iterator<Item = [DVec2; 2]> + 'a {
    let is_near =
        move |&edge: &[Vec2; 2]| boxes_meet(box_of_segment(edge), [min - SNAP, max + SNAP]);
    polygons
        .iter()
        .flat_map(|polygon| polygon.edges())
        .filter(is_near)
        .map(|ends| ends.map(|end| end.as_dvec2()))
}

/// The points at which some polygons meet an edge, from its start up to its end. The triangle on its other side gets
/// the same ones.
fn meetings(ends: [Vec2; 2], polygons: &[&Polygon]) -> Vec<DVec2> {
    let is_reversed = ends[1].to_array() < ends[0].to_array();
    let [from, to] = if is_reversed { [ends[1], ends[0]] } else { ends }.map(|end| end.as_dvec2());
    let (direction, length) = (to - from).normalize_and_length();
    let snap = f64::from(SNAP);
    let mut distances = Vec::new();
    for cut in edges_near(polygons, box_of_segment(ends)) {
        let along = cut.map(|end| (end - from).dot(direction));
        let aside = cut.map(|end| direction.perp_dot(end - from));
        distances.extend((0..2).filter(|&end| aside[end].abs() <= snap).map(|end| along[end]));
        if aside[0] * aside[1] < 0.0 {
            distances.push(along[0] + (along[1] - along[0]) * aside[0] / (aside[0] - aside[1]));
        }
    }
    distances.retain(|distance| (snap..length - snap).contains(distance));
    distances.sort_by(f64::total_cmp);
    distances.dedup_by(|next, kept| *next - *kept < snap);
    let mut points =
        Vec::from_iter(distances.into_iter().map(|distance| from + direction * distance));
    if is_reversed {
        points.reverse();
    }
    points.insert(0, ends[0].as_dvec2());
    points
}

/// The part of a line that is in a triangle.
fn clip([from, to]: [DVec2; 2], edges: &[[DVec2; 2]; 3]) -> Option<[DVec2; 2]> {
    let mut ends = [from, to];
    for [start, end] in edges {
        let [before, after] = [from, to].map(|point| (end - start).perp_dot(point - start));
        let inside = ends.map(|point| (end - start).perp_dot(point - start) >= 0.0);
        match inside {
            [true, true] => {}
            [false, false] => return None,
            _ if before == after => return None,
            _ => ends[usize::from(inside[0])] = from + (to - from) * (before / (before - after)),
        }
    }
    Some(ends)
}

/// The edges of a triangle, with the points that they are split at.
struct Border {
    edges: [[DVec2; 2]; 3],
    /// Both ends of each too.
    points: [Vec<DVec2>; 3],
}

impl Border {
    /// A point that is close to the border moves to the nearest of its points.
    fn snap(&self, point: DVec2) -> DVec2 {
        let near =
            (0..3).filter(|&edge| distance_to_side(point, self.edges[edge]) <= f64::from(SNAP));
        let points = near.flat_map(|edge| &self.points[edge]).copied();
        points
            .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
            .unwrap_or(point)
    }

    fn is_along_one_edge(&self, points: &[DVec2]) -> bool {
        self.edges
            .iter()
            .any(|&edge| points.iter().all(|&point| distance_to_side(point, edge) < ON_EDGE))
    }
}

/// The same lines, where ends that are close are one, and a line that passes close to an end goes through it. Polygons
/// that touch would otherwise have slivers between them.
fn welded(mut lines: Vec<[DVec2; 2]>) -> Vec<[DVec2; 2]> {
    let snap = f64::from(SNAP);
    let boxed = |ends: [DVec2; 2]| {
        [ends[0].min(ends[1]).as_vec2() - SNAP, ends[0].max(ends[1]).as_vec2() + SNAP]
    };
    let buckets =
        Buckets::of_boxes(lines.as_flattened().iter().map(|&end| boxed([end; 2])).collect());
    let ends = lines.as_flattened_mut();
    for index in 0..ends.len() {
        let near = buckets.near(boxed([ends[index]; 2])).map(|other| other as usize);
        let first =
            near.filter(|&other| other < index && ends[other].distance(ends[index]) < snap).min();
        ends[index] = ends[first.unwrap_or(index)];
    }
    let mut parts = Vec::new();
    for &line in lines.iter().filter(|line| line[0] != line[1]) {
        let along = |point: &DVec2| {
            (point - line[0]).dot(line[1] - line[0]) / line[0].distance_squared(line[1])
        };
        let near = buckets.near(boxed(line)).map(|end| lines.as_flattened()[end as usize]);
        let is_on_it = |point: &DVec2| {
            along(point) > 0.0 && along(point) < 1.0 && distance_to_side(*point, line) < snap
        };
        let mut points = Vec::from_iter(near.filter(is_on_it).chain(line));
        points.sort_by(|a, b| along(a).total_cmp(&along(b)));
        points.dedup();
        parts.extend(points.array_windows::<2>());
    }
    parts
}

/// Cuts a triangle along `cutting`. Each edge is split where the polygons that are listed for it meet it.
pub(super) fn divide(
    whole: &Triangle,
    cutting: &[&Polygon],
    splitting: &[Vec<&Polygon>; 3],
) -> Result<Pieces, Error> {
    let [a, b, c] = whole.corners;
    let edges = [[a, b], [b, c], [c, a]];
    let border = Border {
        edges: edges.map(|ends| ends.map(|end| end.as_dvec2())),
        points: [0, 1, 2].map(|edge| {
            let mut points = meetings(edges[edge], &splitting[edge]);
            points.push(edges[edge][1].as_dvec2());
            points
        }),
    };
    let parts = |edge: usize| border.points[edge].array_windows::<2>().copied();
    let cuts = edges_near(cutting, box_of_triangle(whole.corners))
        .filter_map(|cut| clip(cut, &border.edges))
        .map(|cut| cut.map(|end| border.snap(end)));
    let cuts = welded(cuts.collect()).into_iter().filter(|cut| !border.is_along_one_edge(cut));
    let lines: Vec<[DVec2; 2]> = (0..3).flat_map(parts).chain(cuts).collect();
    let unlinked = Triangle { neighbours: [NONE; 3], ..*whole };
    let undivided =
        || Pieces { triangles: vec![unlinked], rims: [0, 1, 2].map(|edge| vec![(0, edge)]) };
    if lines.len() == 3 {
        return Ok(undivided());
    }

    let exact: Vec<[DVec2; 3]> = Triangulation::new(&lines, &[])?
        .triangles()
        .filter(|corners| !border.is_along_one_edge(corners))
        .collect();
    if exact.is_empty() {
        return Ok(undivided());
    }
    let piece = |corners: &[DVec2; 3]| {
        let corners = corners.map(|corner| corner.as_vec2());
        Triangle { corners, heights: corners.map(|corner| whole.height(corner)), ..unlinked }
    };
    let mut triangles: Vec<Triangle> = exact.iter().map(piece).collect();
    let outer = join_opposites(&mut triangles, sides_of(0..exact.len() as u32), |_, _, _| true);
    let rims = [0, 1, 2].map(|edge| {
        let ends =
            |&(piece, side): &Side| [side, (side + 1) % 3].map(|end| exact[piece as usize][end]);
        let line = border.edges[edge];
        let is_on_it =
            |side: &Side| ends(side).iter().all(|&end| distance_to_side(end, line) < ON_EDGE);
        let mut rim: Vec<Side> = outer.iter().copied().filter(is_on_it).collect();
        rim.sort_by(|a, b| ends(a)[0].distance(line[0]).total_cmp(&ends(b)[0].distance(line[0])));
        rim
    });
    Ok(Pieces { triangles, rims })
}
