//! What characters can be asked to do.

use teem_table::Handle;
use teem_table::error::{Error, check_range, invalid};

use super::{Area, Region};
use crate::level::Mesh;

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
    Wander,
    Leg(u32),
}

/// One stage of a route: to whichever of these areas is nearest by the way.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Leg {
    pub areas: Vec<Region>,
    pub then: Then,
    /// Its index in its route.
    pub stage: u32,
    /// Whether its route has been removed. It keeps its place, so that no other route gets its number.
    #[serde(default)]
    pub is_removed: bool,
}

/// Areas in one stage of a route. Every look along the way compares them all.
const MOST_AREAS: usize = 10_000;

/// Areas or [regions](Region) to walk through in order. By default a character stops in the last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    stages: Vec<Vec<Region>>,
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
    pub fn to(self, area: impl Into<Region>) -> Self {
        self.to_nearest([area])
    }

    /// Adds a stage that ends in whichever of these areas, 1 to 10,000 of them, is the shortest walk away.
    pub fn to_nearest(mut self, areas: impl IntoIterator<Item = impl Into<Region>>) -> Self {
        self.stages.push(areas.into_iter().take(MOST_AREAS + 1).map(Into::into).collect());
        self
    }

    /// Leaves the world at the end.
    pub fn then_leave(self) -> Self {
        Self { end: Then::Leave, ..self }
    }

    /// Walks between random points of the last stage's area at the end, for ever.
    pub fn then_wander(self) -> Self {
        Self { end: Then::Wander, ..self }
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
        let leg = |(areas, next): (&Vec<Region>, u32)| Leg {
            areas: areas.iter().map(Region::padded).collect(),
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
        Goal::Reach(area) | Goal::Exit(area) | Goal::Wander(area) => Region::from(area).check(mesh),
        Goal::Follow(_, distance) => {
            check_range("the distance to follow at", distance, 0.0, 1000.0)
        }
        Goal::Route(route) if (route.0 as usize) < legs => Ok(()),
        Goal::Route(_) => Err(invalid("the route", "is not of this world")),
    }
}
