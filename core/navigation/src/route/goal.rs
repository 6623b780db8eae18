//! What characters can be asked to do.

use glam::Vec2;
use teem_table::error::{Error, check_range, invalid, off_level};
use teem_table::{Handle, limits};

use crate::level::geometry::{nearest_on_segment, side};
use crate::level::{Mesh, Place, same_floor};

/// A rectangle on the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Area {
    #[doc(hidden)]
    pub min: Vec2,
    #[doc(hidden)]
    pub max: Vec2,
    #[doc(hidden)]
    pub floor: Option<f32>,
}

/// Metres. An area is at least twice this across, and is aimed at this far inside its edge.
const MARGIN: f32 = 0.05;

impl Area {
    /// From the corner with the least `[x, z]` to the corner with the greatest, in metres, on any floor.
    /// Both must be within 20 km of the origin on each axis. One under 0.1 m across counts as that wide.
    pub fn new(min: impl Into<[f32; 2]>, max: impl Into<[f32; 2]>) -> Self {
        Self { min: min.into().into(), max: max.into().into(), floor: None }
    }

    /// Only the floor within 1.8 m of this height, in metres.
    pub fn on_floor(self, height: f32) -> Self {
        Self { floor: Some(height), ..self }
    }

    /// Its corners with the least and the greatest `[x, z]`.
    pub fn corners(&self) -> [[f32; 2]; 2] {
        [self.min.into(), self.max.into()]
    }

    /// The height of its floor, if it was [given one](Self::on_floor).
    pub fn height(&self) -> Option<f32> {
        self.floor
    }

    #[doc(hidden)]
    pub fn check(&self, mesh: Option<&Mesh>) -> Result<(), Error> {
        for axis in 0..2 {
            check_range("the goal's min", self.min[axis], -limits::EXTENT, limits::EXTENT)?;
            check_range("the goal's max", self.max[axis], self.min[axis], limits::EXTENT)?;
        }
        check_range(
            "the goal's floor",
            self.floor.unwrap_or(0.0),
            -limits::EXTENT,
            limits::EXTENT,
        )?;
        let padded = self.padded();
        // A goal under a closed barrier is on the level, and only out of reach for now.
        let touches = |mesh: &Mesh| {
            mesh.near_any([padded.min, padded.max])
                .any(|triangle| padded.nearest_in(mesh, triangle, self.min).is_some())
        };
        if mesh.is_some_and(|mesh| !touches(mesh)) {
            return Err(off_level("the goal", (self.min + self.max) / 2.0));
        }
        Ok(())
    }

    /// The same, but never too small to stop in.
    pub(crate) fn padded(&self) -> Self {
        let missing = (Vec2::splat(MARGIN) - (self.max - self.min) / 2.0).max(Vec2::ZERO);
        Self { min: self.min - missing, max: self.max + missing, ..*self }
    }

    /// The nearest point that is safely inside.
    #[doc(hidden)]
    pub fn entry(&self, from: Vec2) -> Vec2 {
        from.max(self.min + 0.9 * MARGIN).min(self.max - 0.9 * MARGIN)
    }

    #[doc(hidden)]
    pub fn distance(&self, from: Vec2) -> f32 {
        from.max(self.min).min(self.max).distance(from)
    }

    /// The point nearest to `from` that is in both this area and a triangle, if they meet.
    pub(crate) fn nearest_in(&self, mesh: &Mesh, triangle: u32, from: Vec2) -> Option<Vec2> {
        let [a, b, c] = mesh.corners(triangle);
        let min = self.entry(Vec2::MIN);
        let max = self.entry(Vec2::MAX);
        if a.min(b).min(c).cmpgt(max).any() || a.max(b).max(c).cmplt(min).any() {
            return None;
        }
        // The rectangle is clipped by each edge in turn, and gains at most a corner each time.
        let mut shape = [min; 8];
        let mut count = 4;
        shape[1..4].copy_from_slice(&[Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)]);
        for edge in [[a, b], [b, c], [c, a]] {
            let whole = shape;
            let corners = std::mem::take(&mut count);
            for [start, end] in
                (0..corners).map(|corner| [whole[corner], whole[(corner + 1) % corners]])
            {
                let before = side(edge, start);
                let after = side(edge, end);
                let crossing = ((before < 0.0) != (after < 0.0))
                    .then(|| start + (end - start) * (before / (before - after)));
                for point in (before >= 0.0).then_some(start).into_iter().chain(crossing) {
                    shape[count.min(7)] = point;
                    count = (count + 1).min(8);
                }
            }
        }
        let sides = (0..count)
            .map(|corner| nearest_on_segment(from, [shape[corner], shape[(corner + 1) % count]]));
        let inside = self.entry(from) == from && mesh.clamp(triangle, from) == from;
        let point = if inside {
            from
        } else {
            sides.min_by(|a, b| a.distance_squared(from).total_cmp(&b.distance_squared(from)))?
        };
        (self.floor.is_none() || same_floor(self.floor, mesh.height(Place { triangle, point })))
            .then_some(point)
    }
}

/// What a character is trying to do. In a level it finds its own way round the walls.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Goal {
    /// Stay, but give way to those who need to pass.
    #[default]
    Stand,
    /// Keep a heading, given as `[x, z]` of any length but 0.
    Direction([f32; 2]),
    /// Walk into an area, and stop. If it is full, stop at the edge of the crowd.
    Reach(Area),
    /// Walk into an area, and leave the world.
    Exit(Area),
    /// Walk from one random point of an area to the next.
    Wander(Area),
    /// Keep within this many metres of another character, from 0 to 1,000.
    Follow(Handle, f32),
    /// Take a route from `World::add_route`.
    Route(RouteId),
}

/// What happens at the end of a leg.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Then {
    #[default]
    Stop,
    Leave,
    Leg(u32),
}

/// One stage of a route: to whichever of these areas is nearest by the way.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Leg {
    pub areas: Vec<Area>,
    pub then: Then,
    /// Its index in its route.
    pub stage: u32,
    /// Whether its route has been removed. It keeps its place, so that no other route gets its number.
    #[serde(default)]
    pub is_removed: bool,
}

/// Areas in one stage of a route. Every look along the way compares them all.
const MOST_AREAS: usize = 10_000;

/// Areas to walk through in order. By default a character stops in the last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    stages: Vec<Vec<Area>>,
    end: Then,
}

/// A [`Route`] that a world knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct RouteId(#[doc(hidden)] pub u32);

teem_table::id_bits!(RouteId(u32));

impl Route {
    /// A route with no stages yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an area to walk to next.
    pub fn to(self, area: Area) -> Self {
        self.to_nearest([area])
    }

    /// Adds a stage that ends in whichever of these areas, 1 to 10,000 of them, is the shortest walk away.
    pub fn to_nearest(mut self, areas: impl IntoIterator<Item = Area>) -> Self {
        self.stages.push(areas.into_iter().take(MOST_AREAS + 1).collect());
        self
    }

    /// Leaves the world at the end.
    pub fn then_leave(self) -> Self {
        Self { end: Then::Leave, ..self }
    }

    /// Goes back to the first stage at the end, for ever.
    pub fn then_repeat(self) -> Self {
        Self { end: Then::Leg(0), ..self }
    }

    /// Its legs, numbered from `first`.
    #[doc(hidden)]
    pub fn legs(&self, first: u32, mesh: Option<&Mesh>) -> Result<Vec<Leg>, Error> {
        if self.stages.is_empty() || self.stages.iter().any(Vec::is_empty) {
            return Err(invalid("a route", "needs at least one stage, and each stage an area"));
        }
        if self.stages.iter().any(|areas| areas.len() > MOST_AREAS) {
            return Err(invalid("a route", format!("has a stage of more than {MOST_AREAS} areas")));
        }
        self.stages.iter().flatten().try_for_each(|area| area.check(mesh))?;
        let leg = |(areas, next): (&Vec<Area>, u32)| Leg {
            areas: areas.iter().map(Area::padded).collect(),
            stage: next - 1,
            is_removed: false,
            then: match self.end {
                _ if (next as usize) < self.stages.len() => Then::Leg(first + next),
                Then::Leg(_) => Then::Leg(first),
                end => end,
            },
        };
        Ok(self.stages.iter().zip(1..).map(leg).collect())
    }
}

/// Refuses a goal that makes no sense on this ground, where routes have so many legs. Its leader is not looked for.
pub fn check_goal(goal: &Goal, mesh: Option<&Mesh>, legs: usize) -> Result<(), Error> {
    match *goal {
        Goal::Stand => Ok(()),
        Goal::Direction([x, z]) if (x * x + z * z).is_normal() => Ok(()),
        Goal::Direction(direction) => {
            Err(invalid("the direction", format!("is {direction:?}, which points nowhere")))
        }
        Goal::Reach(area) | Goal::Exit(area) | Goal::Wander(area) => area.check(mesh),
        Goal::Follow(_, distance) => {
            check_range("the distance to follow at", distance, 0.0, 1000.0)
        }
        Goal::Route(route) if (route.0 as usize) < legs => Ok(()),
        Goal::Route(_) => Err(invalid("the route", "is not of this world")),
    }
}
