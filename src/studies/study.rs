//! Many runs of one scenario.

use rayon::prelude::*;

use super::{Analysis, Overrides, Records, Scenario, ScenarioError, Simulation};

/// How some values are spread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// Their mean.
    pub mean: f32,
    /// Their standard deviation, as of a sample. It is 0 for one value.
    pub deviation: f32,
    /// The least.
    pub min: f32,
    /// The least of them that 95% are no greater than.
    pub p95: f32,
    /// The greatest.
    pub max: f32,
}

impl Statistics {
    /// `None` for no values.
    pub fn of(values: impl IntoIterator<Item = f32>) -> Option<Self> {
        let mut values = Vec::from_iter(values);
        values.sort_by(f32::total_cmp);
        let count = values.len() as f64;
        let mean = values.iter().map(|&value| f64::from(value)).sum::<f64>() / count;
        let squares: f64 = values.iter().map(|&value| (f64::from(value) - mean).powi(2)).sum();
        Some(Self {
            mean: mean as f32,
            deviation: (squares / (count - 1.0).max(1.0)).sqrt() as f32,
            min: *values.first()?,
            p95: values[(values.len() * 95).div_ceil(100) - 1],
            max: *values.last()?,
        })
    }
}

/// What was measured in one run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StudyRun {
    /// What it ran with.
    pub seed: u64,
    /// Its figures.
    pub analysis: Analysis,
    /// Its people, and its counts over time.
    pub records: Records,
}

impl StudyRun {
    /// Starts measuring a simulation from now.
    pub fn new(simulation: &Simulation) -> Self {
        let analysis = Analysis::new(simulation);
        Self { seed: simulation.seed(), records: Records::new(simulation, &analysis), analysis }
    }

    /// Takes in the step that the simulation has just made.
    pub fn record(&mut self, simulation: &mut Simulation) {
        self.analysis.record(simulation);
        self.records.record(simulation, &self.analysis);
    }
}

/// Runs of one scenario with different seeds. Collect one from runs that you step yourself, or use [`Self::run`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Study {
    /// In the order of their seeds.
    pub runs: Vec<StudyRun>,
}

impl FromIterator<StudyRun> for Study {
    fn from_iter<Runs: IntoIterator<Item = StudyRun>>(runs: Runs) -> Self {
        Self { runs: runs.into_iter().collect() }
    }
}

impl Study {
    /// Runs a scenario once for each seed, side by side on rayon's threads. A run takes the scenario's ticks, or with
    /// `until_empty` ends once everyone has left.
    pub fn run(
        scenario: &Scenario,
        overrides: &Overrides,
        seeds: impl IntoIterator<Item = u64>,
    ) -> Result<Self, ScenarioError> {
        let run = |seed: u64| {
            let overrides = Overrides { seed: Some(seed), threads: 1, ..overrides.clone() };
            let mut simulation = Simulation::new(scenario, &overrides)?;
            let mut run = StudyRun::new(&simulation);
            for _ in 0..scenario.ticks() {
                if scenario.until_empty() && simulation.is_over() {
                    break;
                }
                simulation.step().map_err(ScenarioError::Overrides)?;
                run.record(&mut simulation);
            }
            Ok(run)
        };
        let runs = Vec::from_iter(seeds).into_par_iter().with_max_len(1).map(run);
        Ok(Self { runs: runs.collect::<Result<_, ScenarioError>>()? })
    }

    /// How any figure is spread over the runs. It is `None` unless every run has it, as the rest would flatter.
    pub fn statistics(&self, figure: impl Fn(&Analysis) -> Option<f32>) -> Option<Statistics> {
        let values = self.runs.iter().map(|run| figure(&run.analysis));
        Statistics::of(values.collect::<Option<Vec<f32>>>()?)
    }

    /// That for the seconds after which the last person left.
    pub fn evacuation_time(&self) -> Option<Statistics> {
        self.statistics(|analysis| analysis.evacuation_time)
    }
}
