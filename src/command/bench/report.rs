//! The results as a table and as JSON.

use serde_json::json;
use teem::Scenario;
use teem_world::workload;

use super::baseline::Baseline;
use super::case::{DRAWINGS, DrawnCase};
use super::compare::{Comparison, Verdict};
use super::drawing::Drawn;
use super::measurement::{Measurement, counted};
use crate::output::Report;

/// Milliseconds under which a pass had nothing to do, and gets no line of the table.
const IDLE: f64 = 0.001;

pub fn list() -> Report {
    let scenes: Vec<&str> = Scenario::built_in_names().collect();
    let mut lines = vec![format!("scenes: {}\nkernels:", scenes.join(", "))];
    lines.extend(workload::ALL.map(|(name, about, _)| format!("  {name:<14}{about}")));
    lines.push("on a GPU, when named:".into());
    lines.extend(DRAWINGS.map(|DrawnCase { name, about, .. }| format!("  {name:<14}{about}")));
    let kernels = workload::ALL.map(|kernel| kernel.0);
    let drawings = DRAWINGS.map(|drawing| drawing.name);
    Report::new(json!({ "scenes": scenes, "kernels": kernels, "drawings": drawings }), lines)
}

pub fn write(
    now: &Baseline,
    comparisons: &[Option<Comparison>],
    warnings: &[String],
    is_strict: bool,
) -> Report {
    let mut json = json!(now);
    let mut lines = vec![now.machine.to_string()];
    let mut findings = Vec::new();
    for (index, (result, comparison)) in now.results.iter().zip(comparisons).enumerate() {
        lines.extend(table(result, comparison.as_ref()));
        json["results"][index]["comparison"] = json!(comparison);
        findings.extend(comparison.as_ref().and_then(|comparison| finding(result, comparison)));
    }
    let count =
        |verdict| comparisons.iter().flatten().filter(|case| case.verdict == verdict).count();
    let [slower, inconclusive, changed, new] =
        [Verdict::Slower, Verdict::Inconclusive, Verdict::WorkChanged, Verdict::New].map(count);
    json["slower"] = json!(slower);
    json["inconclusive"] = json!(inconclusive);
    json["work_changed"] = json!(changed);
    json["warnings"] = json!(warnings);
    if comparisons.iter().any(Option::is_some) {
        lines.push(String::new());
        lines.extend(findings);
        lines.push(format!(
            "{}: {slower} slower, {inconclusive} inconclusive, {changed} with other work",
            counted(comparisons.len(), "case")
        ));
    }
    Report {
        failed: slower > 0 || is_strict && inconclusive + changed + new > 0,
        ..Report::new(json, lines)
    }
}

fn table(result: &Measurement, comparison: Option<&Comparison>) -> Vec<String> {
    let Measurement { work, memory, rounds, .. } = result;
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    let mut lines = vec![
        format!(
            "\n{}: {} of {}, state hash {}",
            result.title(),
            counted(*rounds, "round"),
            counted(work.ticks as usize, "tick"),
            work.state_hash
        ),
        format!(
            "{:.1} MB, with {:.1} MB of poses and {} bytes an agent besides; {} joints posed",
            megabytes(memory.resident_bytes),
            megabytes(memory.pose_buffer_bytes),
            memory.bytes_per_agent,
            work.joints_posed
        ),
    ];
    if let Some(Drawn { drawn, draw_calls, upload_bytes, .. }) = &work.drawing {
        lines.push(format!("{drawn} drawn in {draw_calls} draw calls from {upload_bytes} bytes"));
    }
    let width = result.rows().map(|pass| pass.name.len() + 1).fold(12, usize::max);
    lines.push(format!(
        "  {:<width$}{:>10}{:>10}{:>10}{:>10}{:>15}",
        "pass (ms)", "median", "p99", "max", "best", "best ns/agent"
    ));
    for pass in result.rows().filter(|pass| pass.best_ms >= IDLE || pass.name == result.tick.name) {
        let change = comparison.and_then(|comparison| {
            comparison.passes.iter().find(|change| change.name == pass.name)
        });
        let change = change.map(|change| {
            let words = match change.verdict {
                Verdict::Slower | Verdict::Faster | Verdict::Inconclusive => change.verdict.words(),
                _ => "",
            };
            format!(
                "{:>+9.1}%, {:.0}% allowed  {words}",
                (change.ratio - 1.0) * 100.0,
                (change.allowed - 1.0) * 100.0
            )
        });
        let [median, p99, max, best] = [pass.median_ms, pass.p99_ms, pass.max_ms, pass.best_ms];
        let line = format!(
            "  {:<width$}{median:>10.3}{p99:>10.3}{max:>10.3}{best:>10.3}{:>15.1}{}",
            pass.name,
            result.per_agent(best),
            change.unwrap_or_default()
        );
        lines.push(line.trim_end().to_owned());
    }
    if let Some(comparison) = comparison
        && comparison.verdict != Verdict::New
    {
        let drift = (comparison.drift - 1.0) * 100.0;
        lines.push(format!("  fixed work took {drift:+.1}% on this machine, which is allowed for"));
    }
    lines
}

/// One line for a case that is not as it was.
fn finding(result: &Measurement, comparison: &Comparison) -> Option<String> {
    let detail = match comparison.verdict {
        Verdict::Same => return None,
        Verdict::New => String::new(),
        Verdict::WorkChanged => {
            format!(", so its times are not judged: {}", comparison.changes.join(", "))
        }
        Verdict::Inconclusive => {
            let passes =
                comparison.passes.iter().filter(|pass| pass.verdict == Verdict::Inconclusive);
            let ranges = passes.map(|pass| {
                let [low, high] = pass.range.map(|ratio| (ratio - 1.0) * 100.0);
                format!(", {} between {low:+.0}% and {high:+.0}%", pass.name)
            });
            String::from_iter(ranges)
                + "; give more --patience, or save the baseline on a quieter machine"
        }
        verdict => {
            let passes = comparison.passes.iter().filter(|pass| pass.verdict == verdict);
            passes
                .map(|pass| format!(", {} {:+.0}%", pass.name, (pass.ratio - 1.0) * 100.0))
                .collect()
        }
    };
    Some(format!("{}: {}{detail}", result.title(), comparison.verdict.words()))
}
