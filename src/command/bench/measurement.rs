//! The rounds of one case, and what they come to.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::trial::{Memory, PassTimes, Trial, Work};

/// Until the machine has been quiet in each tick of some round, the quickest and the next quickest lie apart. On a busy
/// one, `best` was within this many such gaps of its final value in 99 of 100 trials.
const GAPS: f64 = 3.0;
/// The noise of a single round, which nothing confirms.
const UNKNOWN_NOISE: f64 = 1.0;

/// Milliseconds a tick.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pass {
    pub name: String,
    /// The mean, with each tick taken from the round in which it was quickest. Every round does the same work, and
    /// noise only ever adds to it, so this is the steadiest figure, and the one that is compared.
    pub best_ms: f64,
    /// By what share that may still lie above what a quiet machine would give.
    pub noise: f64,
    /// These two are of the middle round.
    pub median_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Measurement {
    pub case: Case,
    #[serde(flatten)]
    pub work: Work,
    pub rounds: usize,
    pub memory: Memory,
    pub passes: Vec<Pass>,
    pub tick: Pass,
    pub yardstick: Pass,
}

impl Measurement {
    /// Its passes, and then the whole tick.
    pub fn rows(&self) -> impl Iterator<Item = &Pass> {
        self.passes.iter().chain([&self.tick])
    }

    /// Milliseconds a tick, as nanoseconds an agent.
    pub fn per_agent(&self, milliseconds: f64) -> f64 {
        milliseconds * 1e6 / self.work.agents.max(1) as f64
    }

    /// Its settings.
    pub fn title(&self) -> String {
        let (Case { name, threads, .. }, Work { agents, simd, .. }) = (&self.case, &self.work);
        format!(
            "{name}, {}, {}, {simd}",
            counted(*agents, "agent"),
            counted((*threads).into(), "thread")
        )
    }
}

/// A number and a noun that agrees with it.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

pub struct Series {
    pub case: Case,
    trials: Vec<Trial>,
}

impl Series {
    pub fn new(case: Case) -> Self {
        Self { case, trials: Vec::new() }
    }

    pub fn add(&mut self, trial: Trial) -> Result<()> {
        let is_alike =
            |first: &Trial| first.work == trial.work && first.times.len() == trial.times.len();
        ensure!(
            self.trials.first().is_none_or(is_alike),
            "{}: two rounds did not end in the same state; did a file change?",
            self.case.name
        );
        self.trials.push(trial);
        Ok(())
    }

    pub fn was_script_stopped(&self) -> bool {
        self.trials.iter().any(|trial| trial.was_script_stopped)
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let warnings = self.trials.iter().take(1).flat_map(|trial| &trial.warnings);
        warnings.map(|warning| format!("{}: {warning}", self.case.name))
    }

    /// There must have been a round.
    pub fn summary(&self) -> Measurement {
        let first = &self.trials[0];
        let mut passes: Vec<Pass> = (0..first.times.len()).map(|index| self.pass(index)).collect();
        let (yardstick, tick) = (passes.remove(passes.len() - 1), passes.remove(passes.len() - 1));
        let (case, work, rounds) = (self.case.clone(), first.work.clone(), self.trials.len());
        Measurement { case, work, rounds, memory: first.memory, passes, tick, yardstick }
    }

    fn pass(&self, index: usize) -> Pass {
        let rounds: Vec<&PassTimes> = self.trials.iter().map(|trial| &trial.times[index]).collect();
        let mut sums = [0.0; 2];
        for stretch in 0..rounds[0].stretches.len() {
            let mut times: Vec<f64> = rounds.iter().map(|round| round.stretches[stretch]).collect();
            times.sort_by(f64::total_cmp);
            sums[0] += times[0];
            sums[1] += times.get(1).unwrap_or(&times[0]);
        }
        let [best, next_best] = sums.map(|sum| (sum / self.trials[0].work.ticks as f64).max(1e-9));
        let middle = |of: fn(&PassTimes) -> f64| median(rounds.iter().map(|round| of(round)));
        Pass {
            name: rounds[0].name.clone(),
            best_ms: best,
            noise: if rounds.len() > 1 { GAPS * (next_best / best - 1.0) } else { UNKNOWN_NOISE },
            median_ms: middle(|round| round.median).unwrap_or_default(),
            p99_ms: middle(|round| round.p99).unwrap_or_default(),
            max_ms: rounds.iter().map(|round| round.max).fold(0.0, f64::max),
        }
    }
}
