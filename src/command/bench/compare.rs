//! Whether a case got slower, or does other work.

use serde::Serialize;

use super::measurement::{Measurement, Pass};

/// Milliseconds a tick by which a pass must change to count. Less is lost in the clock and in cold caches.
const LEAST_CHANGE: f64 = 0.0015;
/// The share of its tick, too.
const LEAST_SHARE: f64 = 0.003;
/// A change must be this many times the noise of its pass.
const NOISE_MARGIN: f64 = 1.5;
/// Passes feel a busy machine more or less than the yardstick does, by up to about this share of its drift.
const DRIFT_MARGIN: f64 = 0.3;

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
    /// The ratio from which it counts as slower.
    pub allowed: f64,
    pub verdict: Verdict,
}

#[derive(Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    pub baseline_hash: Option<String>,
    /// How its work differs, in words.
    pub changes: Vec<String>,
    /// The yardstick's time over the baseline's.
    pub drift: f64,
    /// Those that both have, and then the whole tick.
    pub passes: Vec<PassChange>,
}

/// `tolerance` is a share.
pub fn compare(new: &Measurement, old: Option<&Measurement>, tolerance: f64) -> Comparison {
    let Some(old) = old else {
        return Comparison {
            verdict: Verdict::New,
            baseline_hash: None,
            changes: Vec::new(),
            drift: 1.0,
            passes: Vec::new(),
        };
    };
    let drift = new.yardstick.best_ms / old.yardstick.best_ms;
    let facts = |Measurement { work, .. }: &Measurement| {
        [
            ("agents", work.agents.to_string()),
            ("ticks", work.ticks.to_string()),
            ("joints posed", work.joints_posed.to_string()),
            ("state hash", work.state_hash.clone()),
        ]
    };
    let differing = facts(old).into_iter().zip(facts(new)).filter(|(old, new)| old != new);
    let changes: Vec<String> =
        differing.map(|((what, old), (_, new))| format!("{what} from {old} to {new}")).collect();
    let least = LEAST_CHANGE.max(LEAST_SHARE * old.tick.best_ms.min(new.tick.best_ms));
    let change = |pass: &Pass| {
        let before = old.rows().find(|before| before.name == pass.name)?;
        let expected = before.best_ms * drift;
        let ratio = pass.best_ms / expected;
        let allowed = 1.0
            + tolerance.max(NOISE_MARGIN * pass.noise.max(before.noise))
            + DRIFT_MARGIN * drift.ln().abs();
        let verdict = match () {
            () if !changes.is_empty() => Verdict::WorkChanged,
            () if (pass.best_ms - expected).abs() < least => Verdict::Same,
            () if ratio > allowed => Verdict::Slower,
            () if ratio < 1.0 / allowed => Verdict::Faster,
            () => Verdict::Same,
        };
        Some(PassChange { name: pass.name.clone(), ratio, allowed, verdict })
    };
    let passes: Vec<PassChange> = new.rows().filter_map(change).collect();
    let any = |verdict: &Verdict| passes.iter().any(|pass| pass.verdict == *verdict);
    let verdict = [Verdict::WorkChanged, Verdict::Slower, Verdict::Faster].into_iter().find(any);
    let baseline_hash = Some(old.work.state_hash.clone());
    Comparison { verdict: verdict.unwrap_or(Verdict::Same), baseline_hash, changes, drift, passes }
}
