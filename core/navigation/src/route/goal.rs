//! What characters can be asked to do.

use teem_table::Handle;
use teem_table::error::{Error, check_range, invalid};

use super::{Area, Region, RouteId};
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
    /// As `Reach`, but if the area cannot be reached, or is off the level, go as near to it as can be.
    Approach(Area),
    /// Get this many metres from another character, from 0 to 100,000, by whatever way leads furthest from it.
    Flee(Handle, f32),
    /// Keep its slot in its formation, or among its companions. With neither, stand.
    Slot,
    /// Wait in the quickest of the queues with this tag. It has arrived once it has been served.
    Queue(u32),
    /// Claim the nearest free seat with this tag, and stay in it. It has arrived once it is in. While none is free, it stands.
    Seat(u32),
}

/// Refuses a goal that makes no sense on this ground, where routes have so many legs. Its leader or its threat is not looked for.
pub fn check_goal(goal: &Goal, mesh: Option<&Mesh>, legs: usize) -> Result<(), Error> {
    match *goal {
        Goal::Stand | Goal::Slot | Goal::Queue(_) | Goal::Seat(_) => Ok(()),
        Goal::Direction([x, z]) if (x * x + z * z).is_normal() => Ok(()),
        Goal::Direction(direction) => {
            Err(invalid("the direction", format!("is {direction:?}, which points nowhere")))
        }
        Goal::Reach(area) | Goal::Exit(area) | Goal::Wander(area) => Region::from(area).check(mesh),
        Goal::Approach(area) => Region::from(area).check(None),
        Goal::Flee(_, distance) => check_range("the distance to flee to", distance, 0.0, 1e5),
        Goal::Follow(_, distance) => {
            check_range("the distance to follow at", distance, 0.0, 1000.0)
        }
        Goal::Route(route) if (route.0 as usize) < legs => Ok(()),
        Goal::Route(_) => Err(invalid("the route", "is not of this world")),
    }
}
