//! Whether a case got slower, or does other work.

use serde::Serialize;

use super::baseline::Baseline;
use super::measurement::{Measurement, Pass, median};

/// Milliseconds a tick by which a pass must change to count. Less is lost in the clock and in cold caches.
const LEAST_CHANGE: f64 = 0.002;
/// The share of its tick, too.
const LEAST_SHARE: f64 = 0.001;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Same,
    Slower,
    Faster,
    /// The hash is another, so the times do not compare.
    WorkChanged,
    /// The baseline lacks it.
    New,
}

impl Verdict {
    pub fn words(self) -> &'static str {
        match self {
            Self::Same => "the same",
            Self::Slower => "SLOWER",
            Self::Faster => "faster",
            Self::WorkChanged => "the work changed",
            Self::New => "not in the baseline",
        }
    }
}

#[derive(Serialize)]
pub struct PassChange {
    pub name: String,
    /// Its time over the baseline's, once the machine's own change of pace is taken out.
    pub ratio: f64,
    pub verdict: Verdict,
}

#[derive(Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    pub baseline_hash: Option<String>,
    /// The yardstick's time over the baseline's.
    pub drift: f64,
    /// Those that both have, and then the whole tick.
    pub passes: Vec<PassChange>,
    /// Whether more rounds could change the verdict.
    #[serde(skip)]
    pub is_doubtful: bool,
}

/// One comparison for each result, if there is a baseline. `tolerance` is a share.
pub fn compare(
    results: &[Measurement],
    baseline: Option<&Baseline>,
    tolerance: f64,
) -> Vec<Option<Comparison>> {
    let old = |new: &Measurement| baseline?.counterpart(&new.case);
    let drifts =
        results.iter().filter_map(|new| Some(new.yardstick.best_ms / old(new)?.yardstick.best_ms));
    let drift = median(drifts).unwrap_or(1.0);
    results
        .iter()
        .map(|new| baseline.map(|_| compare_one(new, old(new), drift, tolerance)))
        .collect()
}

fn compare_one(
    new: &Measurement,
    old: Option<&Measurement>,
    drift: f64,
    tolerance: f64,
) -> Comparison {
    let Some(old) = old else {
        return Comparison {
            verdict: Verdict::New,
            baseline_hash: None,
            drift,
            passes: Vec::new(),
            is_doubtful: false,
        };
    };
    let is_same_work = (&new.work.state_hash, new.work.ticks, new.work.joints_posed)
        == (&old.work.state_hash, old.work.ticks, old.work.joints_posed);
    let least = LEAST_CHANGE.max(LEAST_SHARE * old.tick.best_ms);
    let mut is_doubtful = false;
    let change = |pass: &Pass| {
        let before = old.rows().find(|before| before.name == pass.name)?;
        let expected = before.best_ms * drift;
        let ratio = pass.best_ms / expected;
        let allowed = 1.0 + tolerance;
        let verdict = match () {
            () if !is_same_work => Verdict::WorkChanged,
            () if (pass.best_ms - expected).abs() < least => Verdict::Same,
            () if ratio > allowed => Verdict::Slower,
            () if ratio < 1.0 / allowed => Verdict::Faster,
            () => Verdict::Same,
        };
        is_doubtful |= verdict == Verdict::Slower;
        Some(PassChange { name: pass.name.clone(), ratio, verdict })
    };
    let passes: Vec<PassChange> = new.rows().filter_map(change).collect();
    let any = |verdict: &Verdict| passes.iter().any(|pass| pass.verdict == *verdict);
    let verdict = [Verdict::WorkChanged, Verdict::Slower, Verdict::Faster].into_iter().find(any);
    let baseline_hash = Some(old.work.state_hash.clone());
    Comparison {
        verdict: verdict.unwrap_or(Verdict::Same),
        baseline_hash,
        drift,
        passes,
        is_doubtful,
    }
}
