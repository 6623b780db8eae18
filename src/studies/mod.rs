//! Placing people, letting them in, and measuring them, on any [`World`](crate::World); and scenarios, which do all that.

mod bodies;
mod crossings;
mod departures;
mod inflow;
mod layout;
mod per_character;
mod placer;
#[cfg(feature = "plots")]
mod plot;
mod study;
mod survey;
mod tables;
mod timings;
mod trajectories;

pub(crate) use departures::Departures;
pub use inflow::{Inflow, InflowProgress};
pub use layout::{Line, Zone};
pub use placer::Placer;
#[cfg(feature = "plots")]
pub use plot::{Marking, TrackPlot};
pub use study::{Statistics, Study, StudyRun};
pub use survey::{Density, LineFlow, Survey, SurveyProgress};
pub use timings::{Times, Timings};
pub use trajectories::{ThinnedTrajectories, TrackPoint, Trajectories};

pub use crate::scenario::{
    Analysis, GroupBuilder, Moment, Overrides, PersonRecord, Records, Scenario, ScenarioBuilder,
    ScenarioError, Simulation, TrapCount,
};
pub use crate::validation::{
    ValidationCase, validate_experiments, validate_invariances, validate_movement,
};
