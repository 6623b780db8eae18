//! The one level model: connected walkable triangles. An edge with no open neighbour is a wall.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_table::error::{Error, invalid};
use teem_table::limits;
use teem_table::source::Source;

use super::buckets::Buckets;
use super::geometry::{distance_to_segment, nearest_on_segment, side};
use super::relief::probe;
use super::scenery::Origin;
use super::{Cover, Relief};

/// No triangle.
pub const NONE: u32 = u32::MAX;

/// One walkable surface. Edge `e` runs from corner `e` to the next, with the inside on its positive side.
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    pub(super) corners: [u32; 3],
    pub(super) neighbours: [u32; 3],
    /// Multiplies the speed of those on it.
    pub speed: f32,
    /// Whether a closed barrier covers it.
    pub(super) closed: bool,
    /// The triangle that it was cut from.
    pub(super) origin: u32,
}

/// A point, and the triangle that it is on.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Place {
    /// Which surface, and so which floor.
    pub triangle: u32,
    /// Metres, as x and z.
    pub point: Vec2,
}

/// The inside of a [`Level`](super::Level).
#[derive(Clone, Debug)]
pub struct Mesh {
    pub(super) vertices: Vec<Vec3>,
    /// The walkable surfaces.
    pub triangles: Vec<Triangle>,
    /// For each vertex, whether a wall ends at it.
    pub(super) on_wall: Vec<bool>,
    pub(super) buckets: Buckets,
    relief: Option<Arc<Relief>>,
    /// What covers it, if that changes within triangles.
    pub cover: Option<Arc<Cover>>,
    /// The highest speed factor of any triangle.
    pub fastest: f32,
    /// What it was made from.
    #[doc(hidden)]
    pub source: Source,
    /// The same, to draw.
    pub(super) origin: Arc<Origin>,
    /// The least height of that.
    pub lowest: f32,
}

impl Mesh {
    /// Links triangles that share two vertices. Each comes with its speed factor.
    pub fn new(
        vertices: Vec<Vec3>,
        faces: Vec<([u32; 3], f32)>,
        relief: Option<Relief>,
    ) -> Result<Self, Error> {
        if faces.is_empty() || faces.len() > limits::TRIANGLES {
            let problem = format!(
                "has {} walkable triangles, but needs 1 to {}",
                faces.len(),
                limits::TRIANGLES
            );
            return Err(invalid("the level", problem));
        }
        if !vertices.iter().all(|vertex| vertex.abs().cmple(Vec3::splat(limits::EXTENT)).all()) {
            return Err(invalid(
                "the level",
                format!("must lie within {} m of the origin", limits::EXTENT),
            ));
        }
        let triangle = |((mut corners, speed), origin): (([u32; 3], f32), u32)| {
            let [a, b, c] = corners.map(|corner| vertices[corner as usize].xz());
            if side([a, b], c) < 0.0 {
                corners.swap(1, 2);
            }
            Triangle { corners, neighbours: [NONE; 3], speed, closed: false, origin }
        };
        let mut triangles: Vec<Triangle> = faces.into_iter().zip(0..).map(triangle).collect();
        let mut edges: Vec<([u32; 2], u32, usize)> = Vec::with_capacity(3 * triangles.len());
        for (triangle, index) in triangles.iter().zip(0..) {
            let ends = |edge: usize| [triangle.corners[edge], triangle.corners[(edge + 1) % 3]];
            edges.extend((0..3).map(|edge| (ends(edge), index, edge)));
        }
        edges.sort_unstable();
        // An edge that two triangles claim the same way round cannot be linked consistently.
        let sole = |ends: [u32; 2]| {
            let at = edges.partition_point(|edge| edge.0 < ends);
            let is = |at: usize| edges.get(at).filter(|edge| edge.0 == ends);
            is(at).filter(|_| is(at + 1).is_none()).map(|edge| edge.1)
        };
        for &([from, to], index, edge) in &edges {
            let twin = sole([from, to]).and(sole([to, from])).filter(|&twin| twin != index);
            triangles[index as usize].neighbours[edge] = twin.unwrap_or(NONE);
        }
        let fastest = triangles.iter().map(|triangle| triangle.speed).fold(0.0, f32::max);
        let mut mesh = Self {
            origin: Arc::new(Origin::Flat),
            lowest: vertices.iter().map(|vertex| vertex.y).fold(f32::MAX, f32::min),
            vertices,
            triangles,
            on_wall: Vec::new(),
            buckets: Buckets::default(),
            relief: relief.map(Arc::new),
            cover: None,
            fastest,
            source: Source::default(),
        };
        mesh.index();
        Ok(mesh)
    }

    /// The same, drawn as these triangles.
    pub fn drawn_as(self, triangles: Vec<[Vec3; 3]>) -> Self {
        let lowest =
            triangles.as_flattened().iter().map(|corner| corner.y).fold(self.lowest, f32::min);
        Self { origin: Arc::new(Origin::Triangles(triangles)), lowest, ..self }
    }

    /// Brings the look-up structures up to date with the triangles.
    pub(super) fn index(&mut self) {
        self.buckets =
            Buckets::new((0..self.triangles.len() as u32).map(|triangle| self.corners(triangle)));
        self.mark_walls();
    }

    pub(super) fn mark_walls(&mut self) {
        let mut on_wall = std::mem::take(&mut self.on_wall);
        on_wall.clear();
        on_wall.resize(self.vertices.len(), false);
        for (triangle, edge) in self.wall_edges() {
            let corners = self.triangles[triangle as usize].corners;
            on_wall[corners[edge] as usize] = true;
            on_wall[corners[(edge + 1) % 3] as usize] = true;
        }
        self.on_wall = on_wall;
    }

    /// Each wall, as an open triangle and one of its edges.
    pub(super) fn wall_edges(&self) -> impl Iterator<Item = (u32, usize)> {
        let open = (0..self.triangles.len() as u32).filter(|&triangle| self.is_open(triangle));
        open.flat_map(|triangle| (0..3).map(move |edge| (triangle, edge)))
            .filter(|&(triangle, edge)| self.across(triangle, edge).is_none())
    }

    /// Whether no closed barrier covers it.
    #[inline]
    pub fn is_open(&self, triangle: u32) -> bool {
        !self.triangles[triangle as usize].closed
    }

    /// A triangle's corners on the ground plane.
    #[inline]
    pub(crate) fn corners(&self, triangle: u32) -> [Vec2; 3] {
        self.triangles[triangle as usize].corners.map(|corner| self.vertices[corner as usize].xz())
    }

    /// Whether a wall ends at each corner.
    #[inline]
    pub(crate) fn corners_on_walls(&self, triangle: u32) -> [bool; 3] {
        self.triangles[triangle as usize].corners.map(|corner| self.on_wall[corner as usize])
    }

    /// The mean of its corners.
    pub fn middle(&self, triangle: u32) -> Vec2 {
        let [a, b, c] = self.corners(triangle);
        a + ((b - a) + (c - a)) / 3.0
    }

    /// The ends of one of its edges.
    #[inline]
    pub(crate) fn edge(&self, triangle: u32, edge: usize) -> [Vec2; 2] {
        let corners = &self.triangles[triangle as usize].corners;
        [corners[edge], corners[(edge + 1) % 3]].map(|corner| self.vertices[corner as usize].xz())
    }

    /// The open triangle across an edge, and that edge's index there.
    #[inline]
    pub(crate) fn across(&self, triangle: u32, edge: usize) -> Option<(u32, usize)> {
        self.twin(triangle, edge).filter(|twin| self.is_open(twin.0))
    }

    #[inline]
    pub(super) fn twin(&self, triangle: u32, edge: usize) -> Option<(u32, usize)> {
        let own = &self.triangles[triangle as usize];
        let other = self.triangles.get(own.neighbours[edge] as usize)?;
        let start = own.corners[(edge + 1) % 3];
        Some((
            own.neighbours[edge],
            usize::from(other.corners[1] == start) + 2 * usize::from(other.corners[2] == start),
        ))
    }

    /// The height of the ground.
    #[inline]
    pub fn height(&self, place: Place) -> f32 {
        let triangle = &self.triangles[place.triangle as usize];
        let exact =
            self.relief.as_ref().and_then(|relief| relief.height(triangle.origin, place.point));
        exact.unwrap_or_else(|| {
            probe(&triangle.corners.map(|corner| self.vertices[corner as usize]), place.point).0
        })
    }

    /// A place as a point in space.
    pub fn position(&self, place: Place) -> [f32; 3] {
        [place.point.x, self.height(place), place.point.y]
    }

    /// The point of a triangle that is nearest to `point`.
    pub fn clamp(&self, triangle: u32, point: Vec2) -> Vec2 {
        let edges = [0, 1, 2].map(|edge| self.edge(triangle, edge));
        if edges.iter().all(|&edge| side(edge, point) >= 0.0) && side(edges[0], edges[1][1]) > 0.0 {
            return point;
        }
        let nearest = edges.into_iter().min_by(|&a, &b| {
            distance_to_segment(point, a).total_cmp(&distance_to_segment(point, b))
        });
        nearest_on_segment(point, nearest.unwrap_or(edges[0]))
    }

    /// Every open triangle that may touch the box. Some come more than once.
    pub(crate) fn near(&self, ends: [Vec2; 2]) -> impl Iterator<Item = u32> {
        self.buckets.near(ends).filter(|&triangle| self.is_open(triangle))
    }

    /// As [`Self::near`], with the closed ones too.
    pub(crate) fn near_any(&self, ends: [Vec2; 2]) -> impl Iterator<Item = u32> {
        self.buckets.near(ends)
    }

    /// The highest open ground at `point` that is at most `depth` below `top`.
    pub fn below(&self, point: Vec2, top: f32, depth: f32) -> Option<Place> {
        let under = self
            .near([point; 2])
            .filter(|&triangle| self.clamp(triangle, point).distance(point) < 0.005);
        let heights = under
            .map(|triangle| Place { triangle, point })
            .map(|place| (self.height(place), place));
        let found = heights.filter(|found| (top - depth..=top).contains(&found.0));
        found.max_by(|a, b| a.0.total_cmp(&b.0)).map(|found| found.1)
    }

    /// The ground's upward normal.
    pub fn normal(&self, place: Place) -> Vec3 {
        const REACH: f32 = 0.05;
        let height =
            |offset: Vec2| self.height(Place { point: place.point + offset * REACH, ..place });
        let [x, z] = [Vec2::X, Vec2::Y].map(|axis| (height(-axis) - height(axis)) / (2.0 * REACH));
        Vec3::new(x, 1.0, z).normalize_or(Vec3::Y)
    }

    /// A hash of its triangles, which another bake of the same source may change.
    pub fn layout(&self) -> Source {
        let corners = self.triangles.iter().flat_map(|triangle| triangle.corners);
        Source::default()
            .and_numbers(corners.flat_map(|corner| self.vertices[corner as usize].to_array()))
    }

    /// The open ground within `reach` of `point` that is nearest, counting any difference from
    /// `height`. With no height, the lowest floor wins.
    pub fn locate(&self, point: Vec2, height: Option<f32>, reach: f32) -> Option<Place> {
        let places = self
            .near([point - reach, point + reach])
            .map(|triangle| Place { triangle, point: self.clamp(triangle, point) });
        let scored = places.filter(|place| place.point.distance(point) <= reach).map(|place| {
            let ground = self.height(place);
            let away = place.point.distance(point);
            (height.map_or(1000.0 * away + ground, |height| away + (ground - height).abs()), place)
        });
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }

    /// As [`Self::locate`], at any distance.
    pub fn locate_anywhere(&self, point: Vec2, height: f32) -> Option<Place> {
        let mut reaches = (0..24).map(|doublings| 0.005 * (1 << doublings) as f32);
        reaches.find_map(|reach| self.locate(point, Some(height), reach))
    }
}
