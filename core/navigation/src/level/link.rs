//! Ways between places that ground does not join: ladders, jumps, escalators.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_table::error::{Error, check_range, invalid, within};
use teem_table::limits;
use teem_table::placement::check_position;

use super::walkable::{Access, Limits};
use super::{BODY_HEIGHT, Level, Mesh, Place, with_barriers_fixed};

/// Metres by which an end may miss the ground, as one that is drawn on a wall's face does.
const REACH: f32 = 0.5;
/// Radii that one must have gone along a link before the next goes on.
const SPACING: f32 = 2.4;
/// Metres that an end is moved on to its triangle, so that rounding leaves it there.
const INSET: f32 = 0.01;

/// A way between two places that ground does not join: a ladder, a jump, an escalator. Routes take it where it saves
/// time. Give it to [`Level::with_links`].
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    ends: [Vec3; 2],
    speed: f32,
    cost: f32,
    arc: f32,
    is_one_way: bool,
    action: Option<String>,
    access: Access,
}

impl Link {
    /// A straight one between two positions, each within 0.5 m of the ground. It can be taken either way.
    pub fn new(from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>) -> Self {
        Self {
            ends: [from.into().into(), to.into().into()],
            speed: 1.0,
            cost: 1.0,
            arc: 0.0,
            is_one_way: false,
            action: None,
            access: Access::EVERYONE,
        }
    }

    /// Metres per second along it for everyone, 0.01 to 1,000. Default 1.
    pub fn speed(self, metres_per_second: f32) -> Self {
        Self { speed: metres_per_second, ..self }
    }

    /// Multiplies what routes count the time on it as, by 0.01 to 1,000. Default 1.
    pub fn cost(self, factor: f32) -> Self {
        Self { cost: factor, ..self }
    }

    /// Metres that its middle is raised by, as in a jump, 0 to 100. Default 0.
    pub fn arc(self, metres: f32) -> Self {
        Self { arc: metres, ..self }
    }

    /// It can be taken only from its first end.
    pub fn one_way(self) -> Self {
        Self { is_one_way: true, ..self }
    }

    /// Whoever has an action of this name plays it while they are on it.
    pub fn action(self, name: impl Into<String>) -> Self {
        Self { action: Some(name.into()), ..self }
    }

    /// Only those in any of these groups may take it. Default: everyone.
    pub fn only(self, groups: u32) -> Self {
        Self { access: Access { only: groups, ..self.access }, ..self }
    }

    /// Those in any of these groups may not take it. Default: none.
    pub fn except(self, groups: u32) -> Self {
        Self { access: Access { except: groups, ..self.access }, ..self }
    }

    /// Its two ends. In a level they are on the ground.
    pub fn ends(&self) -> [[f32; 3]; 2] {
        self.ends.map(Into::into)
    }

    /// The name of its [action](Self::action).
    pub fn action_name(&self) -> Option<&str> {
        self.action.as_deref()
    }

    /// How long it takes.
    pub fn seconds(&self) -> f32 {
        self.ends[0].distance(self.ends[1]) / self.speed
    }

    /// Seconds from one body of this radius going on to it until the next can.
    #[doc(hidden)]
    pub fn headway(&self, radius: f32) -> f32 {
        (SPACING * radius / self.speed).min(self.seconds())
    }

    /// The same with its ends on the ground.
    fn grounded(&self, mesh: &Mesh) -> Result<Self, Error> {
        check_range("speed", self.speed, 0.01, limits::SPEED)?;
        check_range("cost", self.cost, 0.01, 1000.0)?;
        check_range("arc", self.arc, 0.0, 100.0)?;
        let mut ends = self.ends;
        for (end, name) in ends.iter_mut().zip(["from", "to"]) {
            check_position(end.to_array())?;
            let place = mesh
                .locate(end.xz(), Some(end.y), REACH)
                .filter(|&place| (mesh.height(place) - end.y).abs() < BODY_HEIGHT)
                .ok_or_else(|| invalid(name, format!("is {end}, where there is no ground")))?;
            let inward = (mesh.middle(place.triangle) - place.point).clamp_length_max(INSET);
            *end = mesh.position(Place { point: place.point + inward, ..place }).into();
        }
        if ends[0].distance(ends[1]) < 0.05 {
            return Err(invalid("a link", "has both its ends in one place"));
        }
        Ok(Self { ends, ..self.clone() })
    }
}

/// A level's links. Link `n` has the ends `2n` and `2n + 1`.
#[derive(Clone, Debug, Default)]
pub struct Links {
    all: Arc<Vec<Link>>,
    limits: Vec<Limits>,
    places: Vec<Place>,
    /// Each end after its triangle, in order.
    by_triangle: Vec<(u32, u32)>,
}

impl Links {
    /// How many ends there are.
    #[inline]
    pub fn ends(&self) -> usize {
        self.places.len()
    }

    /// The link that has this end.
    pub fn of(&self, end: u32) -> &Link {
        &self.all[end as usize / 2]
    }

    /// Where an end is.
    pub fn place(&self, end: u32) -> Place {
        self.places[end as usize]
    }

    /// The ends that are on a triangle.
    #[inline]
    pub(crate) fn on(&self, triangle: u32) -> impl Iterator<Item = u32> {
        let first = self.by_triangle.partition_point(|own| own.0 < triangle);
        self.by_triangle[first..].iter().take_while(move |own| own.0 == triangle).map(|own| own.1)
    }

    /// Whether someone can go on to a link at this end.
    pub(crate) fn admits(&self, end: u32, barred: Limits) -> bool {
        self.limits[end as usize / 2] & barred == 0
            && (end.is_multiple_of(2) || !self.of(end).is_one_way)
    }

    /// What a link costs a route, in the metres that one of this `pace` would walk instead.
    pub(crate) fn cost(&self, end: u32, pace: f32) -> f32 {
        self.of(end).seconds() * self.of(end).cost * pace
    }

    /// Where someone is who went on at `start`, beside `end`, and has gone a `share` of the way.
    pub fn along(&self, end: u32, start: Vec3, share: f32) -> Vec3 {
        let link = self.of(end);
        let far = link.ends[(end as usize ^ 1) % 2];
        start + (far - start) * share + Vec3::Y * (4.0 * link.arc * share * (1.0 - share))
    }
}

impl Mesh {
    /// Finds the triangles that the links end on. A barrier may cover one.
    pub(super) fn place_links(&mut self) {
        let place = |end: &Vec3| {
            let point: Vec2 = end.xz();
            let on = |triangle: u32| Place { triangle, point: self.clamp(triangle, point) };
            let miss = |place: &Place| Vec3::from(self.position(*place)).distance(*end);
            let near = self.near_any([point - INSET, point + INSET]).map(on);
            near.min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or_else(|| on(0))
        };
        let places = Vec::from_iter(self.links.all.iter().flat_map(|link| &link.ends).map(place));
        self.links.by_triangle = places.iter().map(|place| place.triangle).zip(0..).collect();
        self.links.by_triangle.sort_unstable();
        self.links.places = places;
    }
}

impl Level {
    /// The same level with more links, up to 10,000 in all. An error's place starts with the index of the one at fault.
    pub fn with_links(self, links: &[Link]) -> Result<Self, Error> {
        if links.is_empty() {
            return Ok(self);
        }
        if self.links().len() + links.len() > limits::LINKS {
            return Err(invalid("a level", format!("has at most {} links", limits::LINKS)));
        }
        let mut level = with_barriers_fixed(self);
        let mesh = Arc::make_mut(&mut level.0);
        for (index, link) in links.iter().enumerate() {
            let name = index.to_string();
            let link = link.grounded(mesh).map_err(within(&name))?;
            let limit = mesh.limit_for(link.access).map_err(within(&name))?;
            let numbers =
                link.ends().into_iter().flatten().chain([link.speed, link.cost, link.arc]);
            let words = [link.access.only, link.access.except, link.is_one_way.into()];
            mesh.source = mesh.source.and_numbers(numbers).and(bytemuck::bytes_of(&words));
            mesh.links.limits.push(limit);
            Arc::make_mut(&mut mesh.links.all).push(link);
        }
        mesh.former_source = None;
        mesh.landmarks = Arc::default();
        mesh.place_links();
        Ok(level)
    }

    /// Its links, in the order that events number them by.
    pub fn links(&self) -> &[Link] {
        &self.0.links.all
    }
}
