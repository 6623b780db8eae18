//! The one level model: connected walkable triangles. An edge with no open neighbour is a wall.

use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_table::error::{Error, invalid};
use teem_table::limits;
use teem_table::source::Source;

use super::barrier::Barriers;
use super::buckets::Buckets;
use super::geometry::{nearest_in_triangle, side, weights};
use super::link::Links;
use super::necks::{NeckLists, UNMARKED};
use super::openness::Openness;
use super::ray::Solids;
use super::relief::Relief;
use super::scenery::Origin;
use super::storeys::Storeys;
use super::walkable::{Access, Limits};
use super::{Cover, Side};
use crate::route::Landmarks;

/// No triangle.
pub const NONE: u32 = u32::MAX;
/// Barriers whose ids differ by this share a bit in a set of doors.
pub(crate) const DOORS: usize = 64;
/// Metres by which a point may miss the ground and still be on it. It is more than the rounding of a position.
pub(super) const ON_GROUND: f32 = 0.005;

/// One walkable surface. Edge `e` runs from corner `e` to the next, with the inside on its positive side.
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    pub(super) corners: [Vec2; 3],
    /// Of the corners. A level with a relief has the exact ones there.
    pub(super) heights: [f32; 3],
    pub(super) neighbours: [u32; 3],
    /// The index that each edge has in the neighbour.
    pub(super) entries: [u8; 3],
    /// Whether a wall ends at each corner.
    pub(super) on_wall: [bool; 3],
    /// About how long the shortest of its [necks](super::necks) is.
    pub(super) neck_mark: u8,
    /// Multiplies the speed of those on it.
    pub speed: f32,
    /// The part of that which is due to a [`Ground`](super::Ground).
    pub(crate) ground_speed: f32,
    /// What a metre of it costs a route, in metres of plain ground.
    pub(super) toll: f32,
    /// Whether it is on stairs, which cost more for those who are slow on them.
    pub(super) is_stairs: bool,
    /// Who is kept off it, and off any triangle that meets it at each corner.
    pub(super) limits: Limits,
    pub(super) corner_limits: [Limits; 3],
    /// The bit of a barrier that covers it, which is a closed one if any is.
    pub(super) door: Option<u8>,
    /// The triangle that barriers have cut it from, or none.
    pub(super) whole: u32,
    /// Whether a closed barrier covers it.
    pub(super) closed: bool,
    /// Its part of the relief.
    pub(super) sheet: u32,
    /// The island that it is on, in a level that has storeys.
    pub(super) island: u32,
}

impl Triangle {
    /// One that has no neighbours yet. Its corners run anticlockwise on the ground plane.
    pub(super) fn new(corners: [Vec3; 3], speed: f32) -> Self {
        Self {
            corners: corners.map(Vec3::xz),
            heights: corners.map(|corner| corner.y),
            neighbours: [NONE; 3],
            entries: [0; 3],
            on_wall: [false; 3],
            neck_mark: UNMARKED,
            speed,
            ground_speed: 1.0,
            toll: 1.0 / speed,
            is_stairs: false,
            limits: 0,
            corner_limits: [0; 3],
            door: None,
            whole: NONE,
            closed: false,
            sheet: 0,
            island: 0,
        }
    }

    /// The height of its plane.
    #[inline]
    pub(super) fn height(&self, point: Vec2) -> f32 {
        let [_, second, third] = weights(self.corners, point);
        let [a, b, c] = self.heights;
        let height = a + second * (b - a) + third * (c - a);
        if height.is_finite() { height } else { a }
    }

    /// Square metres, from above.
    pub(crate) fn area(&self) -> f32 {
        side([self.corners[0], self.corners[1]], self.corners[2]) / 2.0
    }
}

/// A point, and the triangle that it is on.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Place {
    /// Which surface, and so which floor.
    pub triangle: u32,
    /// Metres, as x and z.
    pub point: Vec2,
}

pub(super) fn check_count(triangles: usize) -> Result<(), Error> {
    if (1..=limits::TRIANGLES).contains(&triangles) {
        return Ok(());
    }
    let problem =
        format!("has {triangles} walkable triangles, but needs 1 to {}", limits::TRIANGLES);
    Err(invalid("the level", problem))
}

/// The inside of a [`Level`](super::Level).
#[derive(Clone, Debug)]
pub struct Mesh {
    /// The walkable surfaces.
    pub triangles: Vec<Triangle>,
    /// Of the triangles as they are without barriers.
    pub(super) buckets: Arc<Buckets>,
    pub(super) barriers: Barriers,
    /// Its heights and its floors, if it was baked.
    pub(super) relief: Option<Arc<Relief>>,
    pub(super) storeys: Option<Arc<Storeys>>,
    /// What covers it, if that changes within triangles.
    pub cover: Option<Arc<Cover>>,
    /// The least that a metre costs anywhere.
    pub(crate) least_toll: f32,
    /// Whether all its ground has one speed and one cost.
    pub(crate) is_even: bool,
    /// What each bit of the triangles' limits stands for.
    pub(super) accesses: Vec<Access>,
    /// The bit among those that benches have, if there are any. It bars no group: each journey decides.
    pub(crate) perch_limit: Limits,
    /// What joins places that ground does not.
    pub links: Links,
    /// Of the level as it is without barriers, once a search has needed them.
    pub(crate) landmarks: Arc<OnceLock<Landmarks>>,
    /// A barrier counts in it whether or not it is closed, and even once it has gone.
    pub(super) openness: Arc<Openness>,
    pub(super) neck_lists: NeckLists,
    /// A hash of what it was made from.
    #[doc(hidden)]
    pub source: Source,
    /// What snapshots of format 1 may know it by instead.
    #[doc(hidden)]
    pub former_source: Option<Source>,
    /// What it was made from, to draw.
    pub(super) origin: Arc<Origin>,
    /// What rays that pick can meet, and then what rays of sight can. Each is built for the first such ray.
    pub(super) solids: Arc<[OnceLock<Solids>; 2]>,
    /// The least height of anything in it.
    pub lowest: f32,
    /// What was left out of its file, or is doubtful in it.
    pub warnings: Vec<String>,
}

impl Mesh {
    /// Links triangles that share two vertices. Each comes with its speed factor.
    pub fn new(vertices: Vec<Vec3>, mut faces: Vec<([u32; 3], f32)>) -> Result<Self, Error> {
        check_count(faces.len())?;
        if !vertices.iter().all(|vertex| vertex.abs().cmple(Vec3::splat(limits::EXTENT)).all()) {
            return Err(invalid(
                "the level",
                format!("must lie within {} m of the origin", limits::EXTENT),
            ));
        }
        let mut triangles = Vec::with_capacity(faces.len());
        let mut edges: Vec<([u32; 2], u32, u8)> = Vec::with_capacity(3 * faces.len());
        for ((corners, speed), index) in faces.iter_mut().zip(0..) {
            let [a, b, c] = corners.map(|corner| vertices[corner as usize].xz());
            if side([a, b], c) < 0.0 {
                corners.swap(1, 2);
            }
            triangles.push(Triangle::new(corners.map(|corner| vertices[corner as usize]), *speed));
            edges.extend(
                (0..3).map(|edge| ([corners[edge], corners[(edge + 1) % 3]], index, edge as u8)),
            );
        }
        edges.sort_unstable();
        // An edge that two triangles claim the same way round cannot be linked consistently.
        let sole = |ends: [u32; 2]| {
            let at = edges.partition_point(|edge| edge.0 < ends);
            let is_claimed = |at: usize| edges.get(at).is_some_and(|edge| edge.0 == ends);
            (is_claimed(at) && !is_claimed(at + 1)).then(|| &edges[at])
        };
        for &([from, to], index, edge) in &edges {
            if let Some(&(_, twin, entry)) = sole([from, to]).and(sole([to, from]))
                && twin != index
            {
                triangles[index as usize].neighbours[usize::from(edge)] = twin;
                triangles[index as usize].entries[usize::from(edge)] = entry;
            }
        }
        let lowest = vertices.iter().map(|vertex| vertex.y).fold(f32::MAX, f32::min);
        Ok(Self::of_linked(triangles, lowest))
    }

    pub(super) fn of_linked(triangles: Vec<Triangle>, lowest: f32) -> Self {
        let mut mesh = Self {
            least_toll: triangles.iter().map(|triangle| triangle.toll).fold(f32::MAX, f32::min),
            is_even: triangles.iter().all(|triangle| triangle.speed == triangles[0].speed),
            accesses: Vec::new(),
            perch_limit: 0,
            links: Links::default(),
            landmarks: Arc::default(),
            openness: Arc::default(),
            neck_lists: NeckLists::default(),
            triangles,
            buckets: Arc::default(),
            barriers: Barriers::default(),
            relief: None,
            storeys: None,
            cover: None,
            source: Source::default(),
            former_source: None,
            origin: Arc::new(Origin::Flat),
            solids: Arc::default(),
            lowest,
            warnings: Vec::new(),
        };
        mesh.index();
        mesh
    }

    /// Whether no closed barrier covers it.
    #[inline]
    pub fn is_open(&self, triangle: u32) -> bool {
        !self.triangles[triangle as usize].closed
    }

    /// The triangles that no closed barrier covers.
    pub(super) fn open_triangles(&self) -> impl Iterator<Item = u32> {
        (0..self.triangles.len() as u32).filter(|&triangle| self.is_open(triangle))
    }

    /// A triangle's corners on the ground plane.
    #[inline]
    pub(crate) fn corners(&self, triangle: u32) -> [Vec2; 3] {
        self.triangles[triangle as usize].corners
    }

    /// The bit of a barrier that covers it, or 0.
    #[inline]
    pub(crate) fn door(&self, triangle: u32) -> u64 {
        self.triangles[triangle as usize].door.map_or(0, |door| 1 << door)
    }

    /// The triangle that barriers have cut it from, if they have.
    #[inline]
    pub(crate) fn whole(&self, triangle: u32) -> Option<u32> {
        Some(self.triangles[triangle as usize].whole).filter(|&whole| whole != NONE)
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
        [corners[edge], corners[(edge + 1) % 3]]
    }

    /// The open triangle across an edge, and that edge's index there.
    #[inline]
    pub(crate) fn across(&self, triangle: u32, edge: usize) -> Option<(u32, usize)> {
        self.twin(triangle, edge).filter(|twin| self.is_open(twin.0))
    }

    /// The same, if it is closed too.
    #[inline]
    pub(crate) fn twin(&self, triangle: u32, edge: usize) -> Option<(u32, usize)> {
        let own = &self.triangles[triangle as usize];
        let other = own.neighbours[edge];
        (other != NONE).then_some((other, usize::from(own.entries[edge])))
    }

    /// The height of the ground.
    #[inline]
    pub fn height(&self, place: Place) -> f32 {
        let triangle = &self.triangles[place.triangle as usize];
        match &self.relief {
            Some(relief) => relief.sample(triangle.sheet, place.point).height,
            None => triangle.height(place.point),
        }
    }

    /// On stairs, their rise over run along x and z.
    #[inline]
    pub fn stairs(&self, place: Place) -> Option<Vec2> {
        let sheet = self.triangles[place.triangle as usize].sheet;
        let relief = self.relief.as_ref().filter(|relief| relief.is_stairs(sheet))?;
        relief.sample(sheet, place.point).climb.map(|climb| climb.rise)
    }

    /// A place as a point in space.
    pub fn position(&self, place: Place) -> [f32; 3] {
        [place.point.x, self.height(place), place.point.y]
    }

    /// The ends of an edge, as points in space.
    pub(super) fn edge_in_space(&self, (triangle, edge): Side) -> [Vec3; 2] {
        self.edge(triangle, edge).map(|point| self.position(Place { triangle, point }).into())
    }

    /// The speed of a place's triangle, if that is plain and level at this height, and holds the point.
    #[inline(always)]
    pub(crate) fn speed_if_level(
        &self,
        Place { triangle, point }: Place,
        height: f32,
    ) -> Option<f32> {
        let Triangle { corners: [a, b, c], heights, speed, .. } = self.triangles[triangle as usize];
        let is_inside =
            side([a, b], point).min(side([b, c], point)).min(side([c, a], point)) >= 0.0;
        (is_inside && heights == [height; 3] && self.relief.is_none() && self.cover.is_none())
            .then_some(speed)
    }

    /// The point of a triangle that is nearest to `point`.
    pub fn clamp(&self, triangle: u32, point: Vec2) -> Vec2 {
        nearest_in_triangle(self.corners(triangle), point)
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
        let corners =
            self.triangles.iter().flat_map(|own| own.corners.into_iter().zip(own.heights));
        Source::default().and_numbers(corners.flat_map(|(point, y)| [point.x, y, point.y]))
    }
}
