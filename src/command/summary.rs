//! What a run reports.

use anyhow::{Context, Result};
use serde_json::Value;
use teem::studies::{Times, Timings};
use teem::{Analysis, Simulation};

use crate::output::{Report, plain};

pub fn report(simulation: &Simulation, analysis: &Analysis, timings: &Timings) -> Result<Report> {
    let json: Value = serde_json::from_str(&simulation.report(analysis, timings))?;
    // Hashing reads the whole world, so it is done once.
    let hash = json["state_hash"].as_str().context("the report has no state hash")?;
    let mut lines = describe_run(simulation, timings, hash);
    add_analysis(&mut lines, simulation, analysis);
    lines.extend(json["groups"].as_array().into_iter().flatten().map(describe_states));
    Ok(Report { json, lines, failed: simulation.was_script_stopped() })
}

/// What became of one of the report's `groups`.
fn describe_states(group: &Value) -> String {
    let states =
        group["states"].as_object().into_iter().flatten().filter(|(_, count)| **count != 0);
    let counts = Vec::from_iter(states.map(|(state, count)| format!("{count} {}", plain(state))));
    let counts = if counts.is_empty() { "nobody".into() } else { counts.join(", ") };
    format!("group {}: {counts}", plain(group["name"].as_str().unwrap_or_default()))
}

fn describe_run(simulation: &Simulation, timings: &Timings, hash: &str) -> Vec<String> {
    let world = simulation.world();
    let all = simulation.handles().len();
    let at_first = if all == world.len() { String::new() } else { format!(" of {all}") };
    let mut lines = vec![format!(
        "{}{at_first} agents at the end, {} ticks, {} threads, {}",
        world.len(),
        timings.ticks(),
        world.threads(),
        world.simd()
    )];
    #[cfg(feature = "lua")]
    lines.extend(simulation.scripts().map(|scripts| format!("{} scripted objects", scripts.len())));
    if simulation.was_script_stopped() {
        lines.push("a script was stopped, so the run has failed".into());
    }
    lines.extend([
        format!("{} joints posed in the last tick", timings.joints_posed),
        format!("state hash {hash}\n"),
        format!("{:<12}{:>10}{:>10}{:>10}", "pass (ms)", "median", "p99", "max"),
    ]);
    let row = |pass: &Times| {
        format!(
            "{:<12}{:>10.3}{:>10.3}{:>10.3}",
            pass.name,
            pass.quantile(0.5),
            pass.quantile(0.99),
            pass.max
        )
    };
    lines.extend(timings.passes.iter().chain([&timings.tick]).map(row));
    lines
}

fn add_analysis(lines: &mut Vec<String>, simulation: &Simulation, analysis: &Analysis) {
    let Analysis { arrived, left, evacuation_time, density, .. } = analysis;
    lines.push(format!(
        "\ndensity round a person: mean {:.2}, max {:.2} people/m²",
        density.mean, density.max
    ));
    if *arrived > 0 {
        lines.push(format!("{arrived} arrived, and {left} of them left"));
    }
    let scenario = simulation.scenario();
    let world = simulation.world();
    let movement = scenario.movement_name();
    let inside = world.len() + simulation.still_to_come();
    if let Some(time) = evacuation_time {
        lines.push(format!("evacuation time {time:.1} s, with {movement} movement"));
    } else if scenario.has_exits() && inside > 0 {
        lines.push(format!("not empty: {inside} have not left after {:.1} s", world.time()));
    }
    lines.extend(analysis.lines.iter().map(|line| {
        let flow = line
            .flow
            .zip(line.specific_flow)
            .map(|(flow, specific)| format!(", {flow:.2} people/s, {specific:.2} per metre"));
        format!(
            "line {}: {} crossed{}",
            plain(&line.name),
            line.crossings,
            flow.unwrap_or_default()
        )
    }));
    lines.extend(analysis.zones.iter().map(|zone| {
        format!("zone {}: mean {:.2}, max {:.2} people/m²", plain(&zone.name), zone.mean, zone.max)
    }));
    lines.extend(analysis.traps.iter().map(|trap| {
        format!("trap {}: {} entered, {} left", plain(&trap.name), trap.entered, trap.left)
    }));
    if analysis.shots > 0 {
        lines.push(format!("{} shots", analysis.shots));
    }
}

pub fn warnings(simulation: &Simulation, analysis: &Analysis) -> Vec<String> {
    let unreachable = analysis.unreachable;
    let lost = (unreachable > 0).then(|| format!(
        "the goal was unreachable for {unreachable} of the agents. A gap that is narrower than a body counts as closed; `teem path --radius` tries one way"
    ));
    simulation.warnings().into_iter().chain(analysis.warnings()).chain(lost).collect()
}
