//! Finding the way through a level: one search per goal, shared by everyone who has that goal.

mod area;
mod corners;
mod field;
mod goal;
mod lane;
mod path;
mod planner;
mod region;
mod side;
mod sight;
#[cfg(test)]
mod tests;

pub use area::Area;
pub use goal::{Goal, Route, RouteId, check_goal};
pub(crate) use goal::{Leg, Then};
pub(crate) use lane::keep_lane;
pub use path::{Path, PathSettings};
pub use planner::{Destination, Key, Planner, Plans, Way};
pub use region::Region;
pub(crate) use side::{keep_side, reckon_side};
