//! Rectangles and polygons on the ground.

use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::Vec2;
use serde::{Deserialize, Serialize};
use teem_table::error::{Error, check_range, off_level};
use teem_table::limits;
use teem_table::source::Source;

use super::Area;
use super::area::MARGIN;
use crate::level::contours::{bands, edges_of, sides, subtract};
use crate::level::geometry::{
    Polygon, box_of_triangle, boxes_meet, corners_of_box, distance_to_segment, nearest_in_triangle,
    nearest_on_segment, side,
};
use crate::level::triangulation::Triangulation;
use crate::level::{Mesh, Place, same_floor};

/// Points of the grid of exact operations: 3 cm. A polygon is aimed at this far inside its edge.
const INSET: i32 = 250;

/// A polygon on the ground, or an [`Area`]. Clones share the points.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Region {
    pub(crate) bounds: Area,
    shape: Option<Arc<Shape>>,
}

#[derive(Debug, PartialEq)]
struct Shape {
    polygon: Polygon,
    /// Triangles that cover what is safely inside.
    core: Vec<[Vec2; 3]>,
    /// Metres across, if it were a strip.
    thickness: f32,
    digest: Source,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    min: Vec2,
    max: Vec2,
    floor: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    polygon: Option<Vec<[f32; 2]>>,
}

impl From<Region> for Saved {
    fn from(region: Region) -> Self {
        let Area { min, max, floor } = region.bounds;
        Self { min, max, floor, polygon: region.shape.is_some().then(|| region.outline()) }
    }
}

impl TryFrom<Saved> for Region {
    type Error = Error;

    fn try_from(Saved { min, max, floor, polygon }: Saved) -> Result<Self, Error> {
        let shape =
            polygon.map(|points| Self::polygon(&points)).transpose()?.and_then(|own| own.shape);
        Ok(Self { bounds: Area { min, max, floor }, shape })
    }
}

impl From<Area> for Region {
    fn from(bounds: Area) -> Self {
        Self { bounds, shape: None }
    }
}

/// A convex polygon of up to four corners that has been clipped by a triangle.
type Clipped = ArrayVec<Vec2, 8>;

fn clip(convex: &[Vec2], triangle: [Vec2; 3]) -> Clipped {
    let mut shape = Clipped::from_iter(convex.iter().copied());
    for edge in sides(&triangle) {
        for [start, end] in sides(&std::mem::take(&mut shape)) {
            let before = side(edge, start);
            let after = side(edge, end);
            if before >= 0.0 {
                _ = shape.try_push(start);
            }
            if (before < 0.0) != (after < 0.0) {
                _ = shape.try_push(start + (end - start) * (before / (before - after)));
            }
        }
    }
    shape
}

fn nearest(points: impl Iterator<Item = Vec2>, from: Vec2) -> Option<Vec2> {
    points.min_by(|a, b| a.distance_squared(from).total_cmp(&b.distance_squared(from)))
}

impl Region {
    /// The inside of 3 to 20,000 points `[x, z]`, in metres, on the lowest connected floor there. They may run either
    /// way round and repeat the first, but must not cross.
    pub fn polygon(points: &[[f32; 2]]) -> Result<Self, Error> {
        Self::of_polygon(Polygon::new("the area", points)?)
    }

    pub(crate) fn of_polygon(polygon: Polygon) -> Result<Self, Error> {
        let whole = [polygon.contour()];
        let inset = subtract(&whole, &bands(&whole, INSET)).concat();
        let edges = edges_of(if inset.is_empty() { &whole } else { &inset });
        let core = Triangulation::new(&edges, &[])?.inside();

        let [min, max] = polygon.bounds();
        let shape = Shape {
            core: core.into_iter().map(|corners| corners.map(|at| at.as_vec2())).collect(),
            thickness: 2.0 * polygon.area().abs() / polygon.perimeter(),
            digest: Source::default().and(bytemuck::cast_slice(&polygon.0)),
            polygon,
        };
        Ok(Self { bounds: Area::new(min, max), shape: Some(Arc::new(shape)) })
    }

    /// Only the floor within 1.8 m of this height, in metres.
    pub fn on_floor(self, height: f32) -> Self {
        Self { bounds: self.bounds.on_floor(height), ..self }
    }

    /// The height of its floor, if it was [given one](Self::on_floor).
    pub fn height(&self) -> Option<f32> {
        self.bounds.floor
    }

    /// The rectangle round it, on its floor.
    pub fn bounds(&self) -> Area {
        self.bounds
    }

    /// Itself as an area, unless it is a polygon.
    pub fn rectangle(&self) -> Option<Area> {
        self.shape.is_none().then_some(self.bounds)
    }

    /// Its corners, in order.
    pub fn outline(&self) -> Vec<[f32; 2]> {
        let corners = corners_of_box([self.bounds.min, self.bounds.max]);
        let points = self.shape.as_ref().map_or(&corners[..], |shape| &shape.polygon.0);
        points.iter().map(|&point| point.into()).collect()
    }

    /// From a point inside, the metres to its border in a unit direction, and the way back in from there.
    pub(crate) fn border_ahead(&self, from: Vec2, direction: Vec2) -> Option<(f32, Vec2)> {
        let corners = corners_of_box([self.bounds.min, self.bounds.max]);
        let points = self.shape.as_ref().map_or(&corners[..], |shape| &shape.polygon.0);
        let meeting = |[start, end]: [Vec2; 2]| {
            let along = end - start;
            let facing = direction.perp_dot(along);
            let metres = (start - from).perp_dot(along) / facing;
            let share = (start - from).perp_dot(direction) / facing;
            let inward = || along.perp().normalize_or_zero() * facing.signum();
            (metres >= 0.0 && (0.0..=1.0).contains(&share)).then(|| (metres, inward()))
        };
        sides(points).filter_map(meeting).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Its square metres.
    pub fn size(&self) -> f32 {
        let rectangle = (self.bounds.max - self.bounds.min).element_product();
        self.shape.as_ref().map_or(rectangle, |shape| shape.polygon.area().abs())
    }

    /// Whether `[x, z]` is in it. A point on the border of two regions is in one of them.
    pub fn contains(&self, point: impl Into<[f32; 2]>) -> bool {
        let point = Vec2::from(point.into());
        (point.cmpge(self.bounds.min) & point.cmplt(self.bounds.max)).all()
            && self.shape.as_ref().is_none_or(|shape| shape.polygon.contains(point))
    }

    /// Metres from `[x, z]` to its edge, which are negative outside it.
    pub fn depth(&self, point: impl Into<[f32; 2]>) -> f32 {
        let point = Vec2::from(point.into());
        let Some(shape) = &self.shape else {
            let inside = (point - self.bounds.min).min(self.bounds.max - point).min_element();
            return if inside > 0.0 { inside } else { -self.bounds.distance(point) };
        };
        let away = shape
            .polygon
            .edges()
            .map(|edge| distance_to_segment(point, edge))
            .fold(f32::MAX, f32::min);
        if shape.polygon.contains(point) { away } else { -away }
    }

    /// Metres across its narrow way. For a polygon, that is twice its area over its perimeter.
    pub fn thickness(&self) -> f32 {
        self.shape
            .as_ref()
            .map_or((self.bounds.max - self.bounds.min).min_element(), |shape| shape.thickness)
    }

    /// Metres from a point to it, or 0 inside.
    #[doc(hidden)]
    pub fn distance(&self, from: Vec2) -> f32 {
        (-self.depth(from)).max(0.0)
    }

    pub(crate) fn check(&self, mesh: Option<&Mesh>) -> Result<(), Error> {
        let Area { min, max, floor } = self.bounds;
        for axis in 0..2 {
            check_range("the goal's min", min[axis], -limits::EXTENT, limits::EXTENT)?;
            check_range("the goal's max", max[axis], min[axis], limits::EXTENT)?;
        }
        check_range("the goal's floor", floor.unwrap_or(0.0), -limits::EXTENT, limits::EXTENT)?;
        if mesh.is_some_and(|mesh| !self.meets(mesh)) {
            return Err(off_level("the goal", (min + max) / 2.0));
        }
        Ok(())
    }

    /// Whether it is on a level. One under a closed barrier is, and only out of reach for now.
    pub(crate) fn meets(&self, mesh: &Mesh) -> bool {
        let padded = self.padded();
        mesh.near_any([padded.bounds.min, padded.bounds.max])
            .any(|triangle| padded.nearest_in(mesh, triangle, self.bounds.min).is_some())
    }

    /// The same, but never too small to stop in.
    pub(crate) fn padded(&self) -> Self {
        Self { bounds: self.bounds.padded(), shape: self.shape.clone() }
    }

    /// A hash of its shape.
    pub(crate) fn digest(&self) -> u64 {
        let shape = self.shape.as_ref().map_or(Source::default(), |shape| shape.digest);
        shape.and(bytemuck::cast_slice(&[self.bounds.min, self.bounds.max])).0
    }

    /// The nearest point that is safely inside.
    pub(crate) fn entry(&self, from: Vec2) -> Vec2 {
        let core = self.shape.iter().flat_map(|shape| &shape.core);
        let points = core.map(|&corners| nearest_in_triangle(corners, from));
        nearest(points, from).unwrap_or_else(|| self.bounds.entry(from))
    }

    /// A near point that is `depth` metres inside, or as far as there is room.
    pub(crate) fn deep_entry(&self, from: Vec2, depth: f32) -> Vec2 {
        let Area { min, max, .. } = self.bounds;
        if self.shape.is_none() {
            let inset = ((max - min) / 2.0).min(Vec2::splat(depth));
            return from.max(min + inset).min(max - inset);
        }
        let entry = self.entry(from);
        entry + (entry - from).normalize_or_zero() * depth.min(self.thickness() / 2.0)
    }

    /// A near point that a body can get to even where the border is a wall, as at the side of a doorway.
    pub(crate) fn roomy_entry(&self, from: Vec2, radius: f32) -> Vec2 {
        self.deep_entry(from, (1.25 * radius).max(MARGIN))
    }

    /// Whether one who is within its bounds, and takes steps of this length, counts as in it. A thin one is thickened,
    /// or it could be stepped over.
    pub(crate) fn catches(&self, point: Vec2, step: f32) -> bool {
        self.shape.as_ref().is_none_or(|shape| {
            self.distance(point) <= ((step.max(2.0 * MARGIN) - shape.thickness) / 2.0).max(0.0)
        })
    }

    /// Whether a place is on the floor that it means to someone who walks there.
    #[doc(hidden)]
    pub fn is_on_floor(&self, mesh: &Mesh, place: Place) -> bool {
        match self.bounds.floor {
            Some(floor) => same_floor(Some(floor), mesh.height(place)),
            None => mesh.is_on_lowest_floor(self, place),
        }
    }

    /// The convex parts of what is both safely inside it and in a triangle.
    fn parts_in(&self, triangle: [Vec2; 3]) -> impl Iterator<Item = Clipped> {
        let meets = move |other: [Vec2; 2]| boxes_meet(box_of_triangle(triangle), other);
        let inside = [self.bounds.entry(Vec2::MIN), self.bounds.entry(Vec2::MAX)];
        let rectangle = (self.shape.is_none() && meets(inside))
            .then(|| clip(&corners_of_box(inside), triangle));
        let core = match &self.shape {
            Some(shape) if meets([self.bounds.min, self.bounds.max]) => &shape.core[..],
            _ => &[],
        };
        let core = core.iter().filter(move |&&corners| meets(box_of_triangle(corners)));
        rectangle
            .into_iter()
            .chain(core.map(move |corners| clip(corners, triangle)))
            .filter(|part| !part.is_empty())
    }

    /// A point that it shares with a triangle, and the square metres that they share.
    pub(crate) fn overlap(&self, triangle: [Vec2; 3]) -> Option<(Vec2, f32)> {
        let measured = self.parts_in(triangle).map(|part| {
            let middle =
                part.iter().map(|&corner| corner - part[0]).sum::<Vec2>() / part.len() as f32;
            (
                part[0] + middle,
                sides(&part).map(|edge| side(edge, part[0])).sum::<f32>().abs() / 2.0,
            )
        });
        measured.reduce(|first, other| (first.0, first.1 + other.1))
    }

    /// The point nearest to `from` that is in both it and a triangle, if they meet on its floor.
    pub(crate) fn nearest_in(&self, mesh: &Mesh, triangle: u32, from: Vec2) -> Option<Vec2> {
        let corners = mesh.corners(triangle);
        let [mut point] = self.nearest_to_each(corners, [from])?;
        if nearest_in_triangle(corners, from) == from && self.entry(from) == from {
            point = from;
        }
        self.is_on_floor(mesh, Place { triangle, point }).then_some(point)
    }

    /// For each of some points, the nearest on the border of what it shares with a triangle.
    pub(crate) fn nearest_to_each<const N: usize>(
        &self,
        triangle: [Vec2; 3],
        points: [Vec2; N],
    ) -> Option<[Vec2; N]> {
        let mut found = [(f32::INFINITY, Vec2::ZERO); N];
        for part in self.parts_in(triangle) {
            for edge in sides(&part) {
                for (found, from) in found.iter_mut().zip(points) {
                    let point = nearest_on_segment(from, edge);
                    if point.distance_squared(from) < found.0 {
                        *found = (point.distance_squared(from), point);
                    }
                }
            }
        }
        found[0].0.is_finite().then(|| found.map(|found| found.1))
    }
}
