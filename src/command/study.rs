//! `teem run --runs`, and the tables and plots of any run.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde_json::{Map, Value, json};
use teem::studies::{Statistics, Study};
use teem::{Scenario, Simulation};
use teem_formats::FileKind;

use crate::arguments::{RunArguments, RunOptions};
use crate::output::{OutputFile, Report, number, plain, warn};
use crate::plot::Plot;
use crate::run::{Run, poser};
use crate::stepping::{Outcome, Stepping};

pub fn command(arguments: &RunArguments, count: u32) -> Result<Report> {
    let first = Run::prepare(arguments, false)?;
    first.check_room_to_pose(first.threads.min(count as usize))?;
    let Run { options, scenario, simulation, overrides, ticks, threads } = first;
    if let Some(path) = &options.plot {
        // What cannot be written is found out before the runs.
        Plot::create(path)?;
    }
    let first_seed = simulation.seed();
    drop(simulation);

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} runs, {eta} left")?;
    let progress = ProgressBar::new(count.into()).with_style(style);
    let run = |index: u32| {
        let seed = first_seed.wrapping_add(index.into());
        let mut overrides = overrides.clone();
        overrides.seed = Some(seed);
        overrides.threads = 1;
        let stepping =
            Stepping { options, ticks, may_end_early: true, is_alone: false, is_drawn: index == 0 };
        let started = Simulation::new(&scenario, &overrides).map_err(anyhow::Error::from);
        let outcome =
            started.and_then(|mut simulation| stepping.run(&mut simulation, poser(&scenario)));
        progress.inc(1);
        outcome.with_context(|| format!("with seed {seed}"))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let outcomes: Result<Vec<Outcome>> =
        pool.install(|| (0..count).into_par_iter().with_max_len(1).map(run).collect());
    progress.finish_and_clear();

    let mut study = Study::default();
    let mut reports = Vec::new();
    let mut all_maps = Vec::new();
    let mut told = BTreeSet::new();
    for Outcome { report, measured, maps, warnings } in outcomes? {
        warnings.into_iter().filter(|warning| told.insert(warning.clone())).for_each(warn);
        study.runs.extend(measured);
        reports.push(report);
        all_maps.extend(maps);
    }
    write(options, &scenario, &study, all_maps)?;
    Ok(report(&scenario, &study, reports))
}

/// Writes the tables and the plot that were asked for. `maps` go at the top of the plot.
pub fn write(
    options: &RunOptions,
    scenario: &Scenario,
    study: &Study,
    mut maps: Vec<Vec<u8>>,
) -> Result<()> {
    if let Some(path) = &options.people {
        OutputFile::write(path, FileKind::People, |file| study.write_people(file))?;
    }
    if let Some(path) = &options.counts {
        OutputFile::write(path, FileKind::Counts, |file| study.write_counts(file))?;
    }
    if let Some(path) = &options.plot {
        if scenario.has_exits() {
            maps.push(study.png()?);
        }
        Plot::create(path)?.stack(&maps)?;
    }
    Ok(())
}

/// The table of figures in the text of a report, as it is built.
struct Rows(Vec<String>);

impl Rows {
    /// Adds a figure, if every run has it, and returns it as JSON.
    fn add(&mut self, name: &str, statistics: Option<Statistics>) -> Value {
        let Some(Statistics { mean, deviation, min, p95, max, .. }) = statistics else {
            return Value::Null;
        };
        self.0.push(format!(
            "{mean:>10.2}{deviation:>10.2}{min:>10.2}{p95:>10.2}{max:>10.2}  {}",
            plain(name)
        ));
        json!({
            "mean": number(mean),
            "deviation": number(deviation),
            "min": number(min),
            "p95": number(p95),
            "max": number(max),
        })
    }
}

/// Adds how many of each group end in each of its states, and returns that as JSON.
fn add_states(rows: &mut Rows, reports: &[Report]) -> Vec<Value> {
    let mut groups = Vec::new();
    for (index, group) in reports[0].json["groups"].as_array().into_iter().flatten().enumerate() {
        let name = group["name"].as_str().unwrap_or_default();
        let mut states = Map::new();
        for (state, _) in group["states"].as_object().into_iter().flatten() {
            let count = |report: &Report| report.json["groups"][index]["states"][state].as_f64();
            let counts = reports.iter().map(|report| count(report).unwrap_or_default() as f32);
            let figure = rows.add(&format!("group {name}: {state}"), Statistics::of(counts));
            states.insert(state.clone(), figure);
        }
        groups.push(json!({ "name": name, "states": states }));
    }
    groups
}

fn report(scenario: &Scenario, study: &Study, reports: Vec<Report>) -> Report {
    let [first, last] = [0, study.runs.len() - 1].map(|index| &study.runs[index]);
    let mut rows = Rows(vec![
        format!(
            "{} runs, of seeds {} to {}, with {} movement\n",
            study.runs.len(),
            first.seed,
            last.seed,
            scenario.movement_name()
        ),
        format!("{:>10}{:>10}{:>10}{:>10}{:>10}", "mean", "deviation", "min", "p95", "max"),
    ]);
    let evacuation_time = rows.add("evacuation time (s)", study.evacuation_time());
    let arrived = rows.add("arrived", study.statistics(|run| Some(run.arrived as f32)));
    let density = rows.add(
        "mean density round a person (people/m²)",
        study.statistics(|run| Some(run.density.mean)),
    );
    let mut lines = Vec::new();
    for (index, line) in first.analysis.lines.iter().enumerate() {
        let name = &line.name;
        let crossings = study.statistics(|run| Some(run.lines[index].crossings as f32));
        let flow = study.statistics(|run| run.lines[index].flow);
        lines.push(json!({
            "name": name,
            "crossings": rows.add(&format!("line {name}: crossed"), crossings),
            "flow": rows.add(&format!("line {name}: flow (people/s)"), flow),
        }));
    }
    let mut zones = Vec::new();
    for (index, zone) in first.analysis.zones.iter().enumerate() {
        let name = &zone.name;
        let mean = study.statistics(|run| Some(run.zones[index].mean));
        let max = study.statistics(|run| Some(run.zones[index].max));
        zones.push(json!({
            "name": name,
            "mean": rows.add(&format!("zone {name}: mean density (people/m²)"), mean),
            "max": rows.add(&format!("zone {name}: peak density (people/m²)"), max),
        }));
    }
    let groups = add_states(&mut rows, &reports);
    let unfinished = study.runs.iter().filter(|run| {
        scenario.has_exits()
            && run.records.moments().last().is_some_and(|end| end.inside + end.to_come > 0)
    });
    let not_empty = Vec::from_iter(unfinished.map(|run| run.seed));
    if let Some(seed) = not_empty.first() {
        rows.0.push(format!(
            "\nno evacuation time: {} of the runs did not empty, the first with seed {seed}; they may need more ticks",
            not_empty.len()
        ));
    }
    let failed = reports.iter().any(|report| report.failed);
    if failed {
        rows.0.push("\na script was stopped, so the study has failed".into());
    }
    let mut runs = Vec::new();
    for (Report { mut json, .. }, run) in reports.into_iter().zip(&study.runs) {
        json["seed"] = run.seed.into();
        runs.push(json);
    }
    let summary = json!({
        "evacuation_time": evacuation_time,
        "not_empty": not_empty,
        "arrived": arrived,
        "density": density,
        "lines": lines,
        "zones": zones,
        "groups": groups,
    });
    Report { json: json!({ "runs": runs, "summary": summary }), lines: rows.0, failed }
}
