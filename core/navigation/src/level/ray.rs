//! Rays, for picking and for sight.

use std::cell::Cell;

use glam::{DVec3, Vec3};
use teem_table::Handle;
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;
use teem_table::placement::check_position;

use super::scenery::{DRAWN_WALL, barrier_facets, solid_facets};
use super::tree::{Bounds, Tree};
use super::{Level, Mesh};

/// Metres. To sight, a wall that was given no height is taller than anyone, and lower than a storey.
const SIGHT_WALL: f32 = 2.5;
/// Metres at either end of a ray in which nothing is hit, so that it can start or end on a surface.
const GAP: f32 = 0.002;

/// A straight line to look along.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    origin: Vec3,
    direction: Vec3,
    reach: f32,
    is_sight: bool,
}

/// The first thing on a [`Ray`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// Metres from the ray's origin.
    pub distance: f32,
    /// Where it is.
    pub position: [f32; 3],
    /// Of the surface there, on the side of the ray's origin.
    pub normal: [f32; 3],
    /// Who it is, unless it is the level.
    pub character: Option<Handle>,
}

impl Ray {
    /// One that meets the level as it is drawn. Its direction may have any length but 0.
    pub fn pick(origin: impl Into<[f32; 3]>, direction: impl Into<[f32; 3]>) -> Self {
        let direction = Vec3::from(direction.into()).as_dvec3().normalize_or_zero().as_vec3();
        // Enough to cross any level from corner to corner.
        Self {
            origin: origin.into().into(),
            direction,
            reach: 4.0 * limits::EXTENT,
            is_sight: false,
        }
    }

    /// One from an eye to what it looks at. To it, outlines' walls and barriers are 2.5 m high, though they are drawn
    /// lower.
    pub fn sight(from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>) -> Self {
        let origin = Vec3::from(from.into());
        let way = Vec3::from(to.into()) - origin;
        Self {
            origin,
            direction: way.normalize_or(Vec3::X),
            reach: (way.length() - GAP).clamp(0.0, f32::INFINITY),
            is_sight: true,
        }
    }

    /// The same, up to so many metres.
    pub fn within(self, metres: f32) -> Self {
        Self { reach: if metres.is_nan() { metres } else { self.reach.min(metres) }, ..self }
    }

    /// The part of it that is inside a box, if any is.
    pub fn within_box(self, min: impl Into<[f32; 3]>, max: impl Into<[f32; 3]>) -> Option<Self> {
        let [enters, leaves] = self.span([min.into().into(), max.into().into()], self.reach)?;
        Some(Self { origin: self.origin + self.direction * enters, reach: leaves - enters, ..self })
    }

    /// Its origin, its unit direction and its length.
    #[doc(hidden)]
    pub fn checked(&self) -> Result<(Vec3, Vec3, f32), Error> {
        check_position(self.origin.into())?;
        check_range("the ray's length", self.reach, 0.0, 4.0 * limits::EXTENT)?;
        if !self.direction.is_normalized() {
            return Err(invalid("the ray's direction", "points nowhere"));
        }
        Ok((self.origin, self.direction, self.reach))
    }

    /// Metres of a wall that was given no height.
    fn wall_height(&self) -> f32 {
        if self.is_sight { SIGHT_WALL } else { DRAWN_WALL }
    }

    /// A hit at so many metres.
    #[doc(hidden)]
    pub fn hit(&self, distance: f32, normal: Vec3, character: Option<Handle>) -> RayHit {
        let position = (self.origin + self.direction * distance).into();
        let normal = if normal.dot(self.direction) > 0.0 { -normal } else { normal };
        RayHit { distance, position, normal: normal.into(), character }
    }

    /// The metres between which it is inside a box, if it is within `reach`.
    #[doc(hidden)]
    #[inline]
    pub fn span(&self, [min, max]: [Vec3; 2], reach: f32) -> Option<[f32; 2]> {
        let mut span = [0.0, reach];
        for axis in 0..3 {
            let sides = [min[axis] - GAP - self.origin[axis], max[axis] + GAP - self.origin[axis]];
            let pace = self.direction[axis];
            if pace != 0.0 {
                let [first, second] = sides.map(|side| side / pace);
                span = [first.min(second).max(span[0]), first.max(second).min(span[1])];
            } else if sides[0] > 0.0 || sides[1] < 0.0 {
                return None;
            }
        }
        (span[0] <= span[1]).then_some(span)
    }

    /// Where it crosses a triangle, from either side, with that triangle's own normal.
    fn cross(&self, corners: [Vec3; 3]) -> Option<(f32, Vec3)> {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3() - self.origin.as_dvec3());
        let direction = self.direction.as_dvec3();
        // Two triangles get the same number for an edge that they share, so no ray slips between them.
        let sides =
            [[a, b], [b, c], [c, a]].map(|[from, to]: [DVec3; 2]| from.cross(to).dot(direction));
        if sides.iter().any(|&side| side < 0.0) && sides.iter().any(|&side| side > 0.0) {
            return None;
        }
        let normal = (b - a).cross(c - a);
        let distance = (normal.dot(a) / normal.dot(direction)) as f32;
        (GAP..=self.reach).contains(&distance).then(|| (distance, normal.normalize().as_vec3()))
    }
}

/// Triangles that rays can be cast at.
#[derive(Debug)]
pub(super) struct Solids {
    pub triangles: Vec<[Vec3; 3]>,
    pub tree: Tree,
}

impl Solids {
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        Self { tree: Tree::new(triangles.iter().map(|&corners| Bounds::of(corners))), triangles }
    }

    /// The distance to the nearest triangle on a ray, and its normal.
    pub fn first(&self, ray: &Ray) -> Option<(f32, Vec3)> {
        let reach = Cell::new(ray.reach);
        let mut first = None;
        let try_one = |triangle: usize| {
            if let Some(hit) =
                ray.cross(self.triangles[triangle]).filter(|hit| hit.0 <= reach.get())
            {
                reach.set(hit.0);
                first = Some(hit);
            }
        };
        self.tree
            .for_each(|bounds| ray.span([bounds.min, bounds.max], reach.get()).is_some(), try_one);
        first
    }

    /// How many more triangles a ray meets from behind than from in front. Above 0, it starts inside a solid. Only those whose
    /// normals pass a test are counted.
    pub fn winding(&self, ray: &Ray, counts: impl Fn(Vec3) -> bool) -> i32 {
        let mut winding = 0;
        let count = |triangle: usize| {
            if let Some((_, normal)) =
                ray.cross(self.triangles[triangle]).filter(|hit| counts(hit.1))
            {
                winding += if normal.dot(ray.direction) > 0.0 { 1 } else { -1 };
            }
        };
        self.tree.for_each(|bounds| ray.span([bounds.min, bounds.max], ray.reach).is_some(), count);
        winding
    }
}

impl Mesh {
    fn solids_for(&self, ray: &Ray) -> &Solids {
        let solids = &self.solids[usize::from(ray.is_sight && self.origin.has_bare_walls())];
        solids.get_or_init(|| Solids::new(solid_facets(self.uncut(), ray.wall_height())))
    }

    /// The triangles of the closed barriers that a ray may meet.
    fn barriers_on(&self, ray: Ray) -> impl Iterator<Item = [Vec3; 3]> {
        let passes = move |plan| {
            let column = Bounds::column(plan);
            ray.span([column.min, column.max], ray.reach).is_some()
        };
        self.closed_pieces(passes)
            .flat_map(move |piece| barrier_facets(self, piece, ray.wall_height()))
            .map(|facet| facet.corners.map(Vec3::from))
    }
}

/// Tells what can be seen. It tries first whatever last hid something, as that mostly hides the next thing too.
pub struct Sight<'a> {
    mesh: &'a Mesh,
    screen: Option<[Vec3; 3]>,
}

impl<'a> Sight<'a> {
    /// On a level.
    pub fn new(mesh: &'a Mesh) -> Self {
        Self { mesh, screen: None }
    }

    /// Whether a [ray of sight](Ray::sight) meets nothing. Only the first in a level allocates.
    pub fn is_clear(&mut self, from: Vec3, to: Vec3) -> bool {
        let ray = Ray::sight(from, to);
        let hides = |corners: &[Vec3; 3]| ray.cross(*corners).is_some();
        if self.screen.as_ref().is_some_and(hides) {
            return false;
        }
        let solids = self.mesh.solids_for(&ray);
        let screen = Cell::new(self.mesh.barriers_on(ray).find(hides));
        solids.tree.for_each(
            |bounds| {
                screen.get().is_none() && ray.span([bounds.min, bounds.max], ray.reach).is_some()
            },
            |triangle| screen.set(screen.get().or(Some(solids.triangles[triangle]).filter(hides))),
        );
        self.screen = screen.get().or(self.screen);
        screen.get().is_none()
    }
}

impl Level {
    /// The first of its surfaces and closed barriers on a ray. The first ray of each kind may take time in proportion
    /// to the level.
    pub fn cast(&self, ray: Ray) -> Result<Option<RayHit>, Error> {
        ray.checked()?;
        let fixed = self.0.solids_for(&ray).first(&ray);
        let barriers = self.0.barriers_on(ray).filter_map(|corners| ray.cross(corners));
        let first = barriers.chain(fixed).min_by(|a, b| a.0.total_cmp(&b.0));
        Ok(first.map(|(distance, normal)| ray.hit(distance, normal, None)))
    }
}
