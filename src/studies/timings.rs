//! Times per tick, in bounded memory.

use std::time::Duration;

use super::Simulation;

/// A longer run is summed up by its latest ticks, except for the maximum.
const KEPT: u64 = 1 << 17;

/// The times of one pass, or of whole ticks. Its quantiles are of the latest 131,072.
#[derive(Clone, Debug)]
pub struct Times {
    /// What was timed.
    pub name: &'static str,
    milliseconds: Vec<f64>,
    count: u64,
    /// The milliseconds of the longest.
    pub max: f64,
}

impl Times {
    /// One with room for so many ticks.
    pub fn new(name: &'static str, ticks: u64) -> Self {
        Self {
            name,
            milliseconds: Vec::with_capacity(ticks.min(KEPT) as usize),
            count: 0,
            max: 0.0,
        }
    }

    /// Adds a tick's time.
    pub fn record(&mut self, time: Duration) {
        let time = time.as_nanos() as f64 / 1e6;
        match self.milliseconds.get_mut((self.count % KEPT) as usize) {
            Some(oldest) => *oldest = time,
            None => self.milliseconds.push(time),
        }
        self.count += 1;
        self.max = self.max.max(time);
    }

    /// The milliseconds that a `share` of the ticks, from 0 to 1, were within. 0 if there were none.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.milliseconds.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = (share * sorted.len() as f64).ceil() as usize;
        sorted.get(rank.saturating_sub(1)).copied().unwrap_or(0.0)
    }
}

/// How long the ticks of a [`Simulation`] took, for its [report](Simulation::report).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timings {
    /// Each of [its passes](Simulation::pass_times), and then `"pose"`.
    pub passes: Vec<Times>,
    /// Whole ticks: stepping and posing together.
    pub tick: Times,
    /// How many joints were blended when it was last posed. It is for you to set.
    pub joints_posed: usize,
}

impl Timings {
    /// One with room for so many ticks.
    pub fn new(simulation: &Simulation, ticks: u64) -> Self {
        let names = simulation.pass_times().map(|pass| pass.0).chain(["pose"]);
        Self {
            passes: names.map(|name| Times::new(name, ticks)).collect(),
            tick: Times::new("tick", ticks),
            joints_posed: 0,
        }
    }

    /// Takes in the step that the simulation has just made, with how long that and any posing took.
    pub fn record(
        &mut self,
        simulation: &Simulation,
        stepping: Duration,
        posing: Option<Duration>,
    ) {
        let passes = simulation.pass_times().map(|pass| pass.1).chain(posing);
        for (times, taken) in self.passes.iter_mut().zip(passes) {
            times.record(taken);
        }
        self.tick.record(stepping + posing.unwrap_or_default());
    }

    /// How many ticks it has taken in.
    pub fn ticks(&self) -> u64 {
        self.tick.count
    }
}
