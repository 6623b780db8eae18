//! Whether a case got slower, or does other work.

use serde::Serialize;

use super::measurement::{Measurement, Pass, Probe};

/// Milliseconds a tick by which a pass must change to count. Less is lost in the clock and in cold caches.
pub const LEAST_CHANGE: f64 = 0.0015;
/// The share of its tick, too.
const LEAST_SHARE: f64 = 0.003;
/// The share by which a verdict may be wrong about the tolerance, however small that is.
const LEAST_DOUBT: f64 = 0.02;
/// Passes feel a change of the machine's pace more or less than the yardstick does, by about this share of it.
const DRIFT_MARGIN: f64 = 0.3;
/// A core that is shared with another machine slows passes by up to this many times what it slows the yardstick.
const SHARED_CORE_MARGIN: f64 = 2.0;
/// The share of an allowance for the memory's pace that is in doubt.
const MEMORY_MARGIN: f64 = 0.2;
/// The same where it excuses a rise, since an engine that takes more of the cache slows the probe too.
const EXCUSE_MARGIN: f64 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Same,
    Slower,
    Faster,
    /// Noise could have made a change of this size, or hidden one.
    Inconclusive,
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
            Self::Inconclusive => "inconclusive",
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
    /// The least and the most that the ratio can be, given the noise of both.
    pub range: [f64; 2],
    /// The ratio up to which it is not slower.
    pub allowed: f64,
    pub verdict: Verdict,
    /// Whether a rise is so far beyond the noise that more rounds would not undo it.
    #[serde(skip)]
    pub is_firm: bool,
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

/// How the machine was for a run, beside how it was for the baseline.
struct Conditions {
    drift: f64,
    /// Those of the run and of the baseline.
    probes: Option<[Probe; 2]>,
}

/// Noise never widens the tolerance: it only withholds a verdict. A range may reach a little across the tolerance, so
/// that any ratio gets a verdict once the noise is small.
fn judge(
    pass: &Pass,
    before: &Pass,
    conditions: &Conditions,
    least: f64,
    tolerance: f64,
) -> PassChange {
    let Conditions { drift, probes } = *conditions;
    let share = if probes.is_some() { before.memory_share } else { 0.0 };
    let memory =
        probes.map_or(0.0, |[new, old]| share * (new.milliseconds / old.milliseconds / drift).ln());
    let expected = before.best_ms * drift * memory.exp();
    // The noise that a pass shares with the probe has just been taken out.
    let own_noise = |noise: f64, side: usize| {
        noise - share * probes.map_or(0.0, |own| own[side].noise).min(noise)
    };
    let doubted = MEMORY_MARGIN * memory.abs();
    let ratio = pass.best_ms / expected;
    // Noise only adds. So this run's can have raised the ratio, and the baseline's can have lowered it.
    let raised = own_noise(pass.noise, 0) + doubted + SHARED_CORE_MARGIN * drift.ln().max(0.0);
    let lowered = own_noise(before.noise, 1)
        + doubted.max(EXCUSE_MARGIN * memory)
        + DRIFT_MARGIN * drift.ln().abs();
    let [low, high] = [ratio / (1.0 + raised), ratio * (1.0 + lowered)];
    let unseen = least / expected;
    let allowed = 1.0 + tolerance.max(unseen);
    let doubt = LEAST_DOUBT.max(tolerance / 2.0);
    let least_rise = 1.0 + LEAST_CHANGE / expected;
    let verdict = if ratio > allowed && low > least_rise {
        Verdict::Slower
    } else if ratio > allowed || high > allowed.max(1.0 + tolerance + doubt) {
        Verdict::Inconclusive
    } else if high < (1.0 / (1.0 + tolerance)).min(1.0 - unseen) {
        Verdict::Faster
    } else {
        Verdict::Same
    };
    let is_firm = low > least_rise + tolerance - doubt;
    PassChange { name: pass.name.clone(), ratio, range: [low, high], allowed, verdict, is_firm }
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
    let conditions =
        Conditions { drift, probes: new.memory_probe.zip(old.memory_probe).map(Into::into) };
    let facts = |Measurement { work, .. }: &Measurement| {
        [
            ("agents", work.agents.to_string()),
            ("ticks", work.ticks.to_string()),
            ("joints posed", work.joints_posed.to_string()),
            ("state hash", work.state_hash.clone()),
            ("adapter", work.drawing.as_ref().map(|own| own.adapter.clone()).unwrap_or_default()),
        ]
    };
    let differing = facts(old).into_iter().zip(facts(new)).filter(|(old, new)| old != new);
    let changes: Vec<String> =
        differing.map(|((what, old), (_, new))| format!("{what} from {old} to {new}")).collect();
    let least = LEAST_CHANGE.max(LEAST_SHARE * old.tick.best_ms.min(new.tick.best_ms));
    let change = |pass: &Pass| {
        let before = old.rows().find(|before| before.name == pass.name)?;
        let mut change = judge(pass, before, &conditions, least, tolerance);
        if !changes.is_empty() {
            change.verdict = Verdict::WorkChanged;
        }
        Some(change)
    };
    let passes: Vec<PassChange> = new.rows().filter_map(change).collect();
    let any = |verdict: &Verdict| passes.iter().any(|pass| pass.verdict == *verdict);
    let verdict = [Verdict::WorkChanged, Verdict::Slower, Verdict::Inconclusive, Verdict::Faster]
        .into_iter()
        .find(any);
    let baseline_hash = Some(old.work.state_hash.clone());
    Comparison { verdict: verdict.unwrap_or(Verdict::Same), baseline_hash, changes, drift, passes }
}
