//! Finding the way through a level.
//!
//! A walker that cannot go straight asks the [`Planner`]. Requests that are alike become one job, whose search runs back
//! from the goal, hurried by landmarks. Each walker then keeps its own [`Way`], and the search is dropped.

mod area;
mod corners;
mod crowding;
mod desk;
mod gates;
mod goal;
mod guide;
mod job;
mod landmarks;
mod path;
mod planner;
mod query;
mod region;
mod scout;
mod search;
mod searches;
mod sight;
mod smoothing;
mod spans;
mod stage;
#[cfg(test)]
mod tests;
mod way;

pub use area::Area;
pub use crowding::{Crowding, LEAST_LAG, Laggard};
pub use desk::{Answer, Inquiry};
pub use goal::{Goal, check_goal};
pub(crate) use landmarks::Landmarks;
pub use path::{Path, PathSettings};
pub use planner::{Planner, Plans};
pub use query::{Batch, Query, Target};
pub use region::Region;
pub use sight::SIGHT;
pub(crate) use sight::{Bearing, CORNER_SHARE, LEAST_REST, straight};
pub(crate) use stage::{Leg, Then, bit_of_area};
pub use stage::{Route, RouteId};
pub use way::{Way, ending};

/// Metres per second of a usual walker, to cost time by where no walker is given.
const USUAL_PACE: f32 = 1.34;
