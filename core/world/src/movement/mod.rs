//! How steered characters get about: the level, routes, neighbours and avoidance.

mod arrivals;
mod barriers;
pub(crate) mod crowd;
mod intent;
mod nearby;
pub(crate) mod passes;

pub use barriers::BarrierId;
pub use crowd::Neighbours;
pub use intent::Intent;
pub use nearby::{Nearby, Probe};
