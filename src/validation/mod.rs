//! The pedestrian validation suite. Every result is measured from the trajectories of a scenario.

mod case;
mod experiments;
mod guidelines;
mod invariances;
mod plan;
mod recording;
mod setups;

use std::ops::Range;

pub use case::ValidationCase;
use rayon::prelude::*;
use recording::Trials;

use crate::{Movement, ScenarioError};

type Outcome = Result<Vec<ValidationCase>, ScenarioError>;

/// Weidmann's (1993) walking speed in metres per second, at this many people per square metre.
#[doc(hidden)]
pub fn weidmann_speed(density: f32) -> f32 {
    (1.34 * (1.0 - libm::expf(-1.913 * (1.0 / density - 1.0 / 5.4)))).max(0.0)
}

fn run_all(cases: &[fn(&Trials) -> Outcome], trials: &Trials) -> Outcome {
    let results: Result<Vec<_>, _> =
        cases.par_iter().with_max_len(1).map(|case| case(trials)).collect();
    Ok(results?.concat())
}

/// Runs the cases after RiMEA and the IMO's guidelines, with bodies of radius 0.2 m. [`Movement::pedestrian`] passes them all.
pub fn validate_movement(
    movement: &Movement,
    seed: u64,
) -> Result<Vec<ValidationCase>, ScenarioError> {
    let mut movement = *movement;
    movement.radius = 0.2;
    run_all(&guidelines::ALL, &Trials { movement, seeds: vec![seed] })
}

/// Sets two crowds beside real ones: one that should be as design guides assume, such as [`Movement::pedestrian`], and one
/// that should be as in the laboratory, such as [`Movement::brisk`]. Each figure is the mean over the seeds.
pub fn validate_experiments(
    unhurried: &Movement,
    brisk: &Movement,
    seeds: Range<u64>,
) -> Result<Vec<ValidationCase>, ScenarioError> {
    let (brisk, unhurried) = rayon::join(
        || run_all(&experiments::BRISK, &Trials::new(brisk, &seeds)),
        || run_all(&experiments::UNHURRIED, &Trials::new(unhurried, &seeds)),
    );
    Ok([brisk?, unhurried?].concat())
}

/// Checks that a flow does not depend on what should not matter: how a building lies or is given, the thickness of a wall,
/// and the tick rate. Each figure is a ratio of two means over the seeds.
pub fn validate_invariances(
    movement: &Movement,
    seeds: Range<u64>,
) -> Result<Vec<ValidationCase>, ScenarioError> {
    run_all(&invariances::ALL, &Trials::new(movement, &seeds))
}
