//! What a run reports.

use serde_json::{Value, json};
use teem::{Analysis, Density, LineFlow, Simulation};

use crate::output::{Report, number, plain};
use crate::timing::Times;

/// The last of `times` is of whole ticks.
pub fn report(simulation: &Simulation, ticks: u64, times: &[Times], joints_posed: usize) -> Report {
    let (world, hash) = (simulation.world(), format!("{:016x}", simulation.state_hash()));
    let (passes, tick) = (&times[..times.len() - 1], &times[times.len() - 1]);
    let medians = passes.iter().map(|pass| (pass.name.to_owned(), pass.quantile(0.5).into()));
    let json = json!({
        "agents": world.len(),
        "ticks": ticks,
        "threads": world.threads(),
        "simd": world.simd().to_string(),
        "state_hash": hash,
        "tick_ms": { "median": tick.quantile(0.5), "p99": tick.quantile(0.99), "max": tick.max },
        "passes": medians.collect::<serde_json::Map<_, _>>(),
        "joints_posed": joints_posed,
    });
    let all = simulation.handles().len();
    let at_first = if all == world.len() { String::new() } else { format!(" of {all}") };
    let mut lines = vec![
        format!(
            "{}{at_first} agents at the end, {} ticks, {} threads, {}",
            world.len(),
            ticks,
            world.threads(),
            world.simd()
        ),
        format!("{joints_posed} joints posed in the last tick"),
        format!("state hash {hash}\n"),
        format!("{:<12}{:>10}{:>10}{:>10}", "pass (ms)", "median", "p99", "max"),
    ];
    let row = |pass: &Times| {
        format!(
            "{:<12}{:>10.3}{:>10.3}{:>10.3}",
            pass.name,
            pass.quantile(0.5),
            pass.quantile(0.99),
            pass.max
        )
    };
    lines.extend(times.iter().map(row));
    #[cfg_attr(not(feature = "lua"), expect(unused_mut))]
    let mut report = Report::new(json, lines);
    #[cfg(feature = "lua")]
    if let Some(scripts) = simulation.scripts() {
        (report.json["objects"], report.json["script_problems"]) =
            (scripts.len().into(), scripts.problems().into());
        report.lines.insert(1, format!("{} scripted objects", scripts.len()));
        report.failed = scripts.were_stopped();
        report.json["script_stopped"] = report.failed.into();
        if report.failed {
            report.lines.insert(2, "a script was stopped, so the run has failed".into());
        }
    }
    report
}

pub fn add_analysis(
    Report { json, lines, .. }: &mut Report,
    simulation: &Simulation,
    analysis: &Analysis,
) {
    let Analysis { arrived, left, unreachable, evacuation_time, density, .. } = analysis;
    let line = |line: &LineFlow| json!({ "name": line.name, "crossings": line.crossings, "flow": line.flow.map(number), "specific_flow": line.specific_flow.map(number) });
    let zone = |zone: &Density| json!({ "name": zone.name, "mean": number(zone.mean), "max": number(zone.max) });
    (json["arrived"], json["left"], json["unreachable"]) =
        ((*arrived).into(), (*left).into(), (*unreachable).into());
    json["evacuation_time"] = evacuation_time.map(number).into();
    json["density"] = json!({ "mean": number(density.mean), "max": number(density.max) });
    json["lines"] = analysis.lines.iter().map(line).collect::<Value>();
    let trap = |trap: &teem::TrapCount| json!({ "name": trap.name, "entered": trap.entered, "left": trap.left });
    (json["shots"], json["traps"]) =
        (analysis.shots.into(), analysis.traps.iter().map(trap).collect());
    json["zones"] = analysis.zones.iter().map(zone).collect::<Value>();

    lines.push(format!(
        "\ndensity round a person: mean {:.2}, max {:.2} people/m²",
        density.mean, density.max
    ));
    lines.extend((*arrived > 0).then(|| format!("{arrived} arrived, and {left} of them left")));
    let (scenario, world) = (simulation.scenario(), simulation.world());
    let (movement, inside) = (scenario.movement_name(), world.len() + simulation.still_to_come());
    json["movement"] = movement.into();
    lines.extend(match evacuation_time {
        Some(time) => Some(format!("evacuation time {time:.1} s, with {movement} movement")),
        None if scenario.has_exits() && inside > 0 => {
            Some(format!("not empty: {inside} have not left after {:.1} s", world.time()))
        }
        None => None,
    });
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
    lines.extend((analysis.shots > 0).then(|| format!("{} shots", analysis.shots)));
}

pub fn warnings(simulation: &Simulation, analysis: &Analysis) -> Vec<String> {
    let unreachable = analysis.unreachable;
    let lost = (unreachable > 0).then(|| format!(
        "the goal was unreachable for {unreachable} of the agents. A gap that is narrower than a body counts as closed; `teem path --radius` tries one way"
    ));
    simulation.warnings().into_iter().chain(analysis.warnings()).chain(lost).collect()
}
