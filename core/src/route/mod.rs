//! Finding the way through a level: one search per goal, shared by everyone who has that goal.

mod berth;
mod field;
mod goal;
mod path;
mod planner;
mod sight;
#[cfg(test)]
mod tests;

pub(crate) use berth::widen;
pub use goal::{Area, Goal, Route, RouteId};
pub(crate) use goal::{Leg, Then};
pub use path::{Path, PathSettings};
pub(crate) use planner::{Destination, Key, Planner, Plans, Way};
