//! The pedestrian validation suite, after RiMEA and the IMO's guidelines, with the figures that
//! JuPedSim's test suites use. Every result is measured from the trajectories of a scenario.

mod cases;
mod recording;

use crate::Movement;
use rayon::prelude::*;

use crate::ScenarioError;

/// The result of one check.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ValidationCase {
    /// The case, and what is measured.
    pub name: String,
    /// NaN if it could not be measured, as when someone never arrived.
    pub measured: f32,
    /// What passes, in words, with the unit.
    pub expected: String,
    /// Whether it passed.
    pub pass: bool,
    /// For a point of the fundamental diagram, its people per square metre. `measured` is its speed.
    pub density: Option<f32>,
}

/// Weidmann's (1993) walking speed in metres per second, at this many people per square metre.
#[doc(hidden)]
pub fn weidmann_speed(density: f32) -> f32 {
    (1.34 * (1.0 - libm::expf(-1.913 * (1.0 / density - 1.0 / 5.4)))).max(0.0)
}

/// Runs every case with bodies of radius 0.2 m. [`Movement::pedestrian`] passes them all.
pub fn validate_movement(
    movement: &Movement,
    seed: u64,
) -> Result<Vec<ValidationCase>, ScenarioError> {
    let setup = recording::Setup { movement: *movement, seed };
    let results: Result<Vec<_>, _> =
        cases::ALL.par_iter().with_max_len(1).map(|case| case(&setup)).collect();
    Ok(results?.concat())
}
