//! Placing people, letting them in, and measuring them, on any [`World`](crate::World); and scenarios, which do all that.

mod bodies;
mod crossings;
mod inflow;
mod layout;
mod per_character;
mod placer;
#[cfg(feature = "plots")]
mod plot;
mod survey;
mod trajectories;

pub use inflow::{Inflow, InflowProgress};
pub use layout::{Line, Zone};
pub use placer::Placer;
#[cfg(feature = "plots")]
pub use plot::{Marking, TrackPlot};
pub use survey::{Density, LineFlow, Survey, SurveyProgress};
pub use trajectories::Trajectories;

pub use crate::scenario::{
    Analysis, GroupBuilder, Overrides, Scenario, ScenarioBuilder, ScenarioError, Simulation,
    TrapCount,
};
pub use crate::validation::{ValidationCase, validate_movement};
