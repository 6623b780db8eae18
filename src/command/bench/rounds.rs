//! How often each case is run: its rounds, and then more while it is not clear what they come to.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::compare::{Comparison, LEAST_CHANGE, Verdict};
use super::measurement::{Measurement, Series};
use super::trial;
use crate::output::keep_apart;

/// A slow spell of the machine can be a steady one. So neither a regression nor a baseline is believed before this
/// many times the rounds.
const CONFIRMING: usize = 3;
/// The most times its rounds that a case is run for a baseline, and for a check, which must be able to better that.
const MOST_FOR_BASELINE: usize = 20;
const MOST_FOR_CHECK: usize = 40;
/// The noise that a baseline should have at most. It leaves room for a verdict at the default tolerance.
const SETTLED: f64 = 0.05;
/// How long it measures on by default, unless confirming takes longer.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Plan<'a> {
    pub rounds: usize,
    pub patience: Option<Duration>,
    pub is_saving: bool,
    /// They must replace no file that a case reads.
    pub outputs: &'a [&'a Path],
    pub compare: &'a dyn Fn(&Measurement) -> Option<Comparison>,
}

/// The passes that are too noisy to judge later runs by.
pub fn unsettled(result: &Measurement) -> impl Iterator<Item = &str> {
    let noisy = result.rows().filter(|pass| pass.noise > SETTLED.max(LEAST_CHANGE / pass.best_ms));
    noisy.map(|pass| pass.name.as_str())
}

impl Plan<'_> {
    fn wants_more(&self, result: &Measurement) -> bool {
        let times = result.rounds / self.rounds;
        let passes = (self.compare)(result).map(|comparison| comparison.passes).unwrap_or_default();
        let has = |verdict| passes.iter().any(|pass| pass.verdict == verdict);
        let is_shaky = passes.iter().any(|pass| pass.verdict == Verdict::Slower && !pass.is_firm);
        (self.is_saving || has(Verdict::Slower)) && times < CONFIRMING
            || self.is_saving && unsettled(result).next().is_some() && times < MOST_FOR_BASELINE
            || (has(Verdict::Inconclusive) || is_shaky) && times < MOST_FOR_CHECK
    }

    /// The cases take turns, so that a slow spell of the machine does not fall on all rounds of one.
    pub fn measure(&self, all: &mut [Series]) -> Result<()> {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rounds {msg}")?;
        let progress = ProgressBar::new((self.rounds * all.len()) as u64).with_style(style);
        let start = Instant::now();
        for round in 0..self.rounds {
            for series in &mut *all {
                let trial = trial::spawn(&series.case)?;
                if round == 0 {
                    keep_apart(self.outputs, trial.inputs.iter().map(Path::new))?;
                }
                series.add(trial)?;
                progress.inc(1);
            }
        }

        progress.set_message("(measuring on, until it is clear)");
        let patience =
            self.patience.unwrap_or(PATIENCE.max(start.elapsed() * (CONFIRMING as u32 - 1)));
        let start = Instant::now();
        let mut open: Vec<&mut Series> = all.iter_mut().collect();
        while !open.is_empty() && start.elapsed() < patience {
            open.retain(|series| self.wants_more(&series.summary()));
            progress.inc_length(open.len() as u64);
            for series in &mut open {
                series.add(trial::spawn(&series.case)?)?;
                progress.inc(1);
            }
        }
        progress.finish_and_clear();
        Ok(())
    }
}
