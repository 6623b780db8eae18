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
/// Rounds in a spell. The best of so many is free of single interruptions, and still follows the machine's moods.
const SPELL: usize = 3;

/// Milliseconds a tick.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pass {
    pub name: String,
    /// The mean, with each tick taken from the round in which it was quickest. Every round does the same work, and
    /// noise only ever adds to it, so this is the steadiest figure, and the one that is compared.
    pub best_ms: f64,
    /// By what share that may still lie above what a quiet machine would give.
    pub noise: f64,
    /// By what share it slows when the memory probe slows by one, from 0 to 1.
    #[serde(default)]
    pub memory_share: f64,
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
    /// Baselines of format 1 have none.
    pub memory_probe: Option<Probe>,
}

/// As a [`Pass`]'s best and its noise.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Probe {
    pub milliseconds: f64,
    pub noise: f64,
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
        let Case { name, threads, .. } = &self.case;
        let Work { agents, simd, .. } = &self.work;
        let drawing = self.work.drawing.as_ref();
        let adapter = drawing.map(|own| format!(", on {}", own.adapter)).unwrap_or_default();
        format!(
            "{name}, {}, {}, {simd}{adapter}",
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

/// That of the line which fits some points best, or 0 if none does.
fn slope(across: &[f64], up: &[f64]) -> f64 {
    let mean = across.iter().sum::<f64>() / across.len() as f64;
    let together: f64 = across.iter().zip(up).map(|(across, up)| (across - mean) * up).sum();
    let spread: f64 = across.iter().map(|across| (across - mean).powi(2)).sum();
    if spread > 1e-12 { together / spread } else { 0.0 }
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
        // The passes are followed by the whole tick, the memory probe and the yardstick.
        let yardstick = passes.remove(passes.len() - 1);
        let probe = passes.remove(passes.len() - 1);
        let pace = self.spells(passes.len() + 1);
        let beyond_pace = |index: usize| {
            Vec::from_iter(self.spells(index).iter().zip(&pace).map(|(own, pace)| own - pace))
        };
        let memory = beyond_pace(passes.len());
        for (index, pass) in passes.iter_mut().enumerate() {
            pass.memory_share = slope(&memory, &beyond_pace(index)).clamp(0.0, 1.0);
        }
        Measurement {
            case: self.case.clone(),
            work: first.work.clone(),
            rounds: self.trials.len(),
            memory: first.memory,
            tick: passes.remove(passes.len() - 1),
            passes,
            yardstick,
            memory_probe: Some(Probe { milliseconds: probe.best_ms, noise: probe.noise }),
        }
    }

    /// The logarithm of a pass's best time in each spell.
    fn spells(&self, index: usize) -> Vec<f64> {
        let best = |spell: &[Trial]| {
            let quickest = |stretch: usize| {
                spell
                    .iter()
                    .map(|trial| trial.times[index].stretches[stretch])
                    .fold(f64::MAX, f64::min)
            };
            (0..spell[0].times[index].stretches.len()).map(quickest).sum::<f64>().max(1e-9).ln()
        };
        self.trials.chunks_exact(SPELL).map(best).collect()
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
            memory_share: 0.0,
            median_ms: middle(|round| round.median).unwrap_or_default(),
            p99_ms: middle(|round| round.p99).unwrap_or_default(),
            max_ms: rounds.iter().map(|round| round.max).fold(0.0, f64::max),
        }
    }
}
