//! `teem validate`.

use anyhow::Result;
use serde_json::{Value, json};
use teem::Movement;
use teem::studies::{
    ValidationCase, validate_experiments, validate_invariances, validate_movement,
};

use crate::arguments::{Part, ValidateArguments};
use crate::output::{Report, number, spinner};
use crate::plot::Plot;
use crate::validation_plot;

const PARTS: [(Part, &str); 3] = [
    (Part::Guidelines, "guidelines"),
    (Part::Experiments, "experiments"),
    (Part::Invariances, "invariances"),
];

fn run(part: Part, arguments: &ValidateArguments) -> Result<Vec<ValidationCase>> {
    let mut pedestrian = Movement::pedestrian();
    pedestrian.time_gap = arguments.time_gap.unwrap_or(pedestrian.time_gap);
    let first = arguments.seed.min(u64::MAX - arguments.runs);
    let seeds = first..first + arguments.runs;
    Ok(match part {
        Part::Guidelines => validate_movement(&pedestrian, arguments.seed)?,
        Part::Experiments => validate_experiments(&pedestrian, &Movement::brisk(), seeds)?,
        Part::Invariances => {
            let mut cases = Vec::new();
            let presets = [
                ("game", Movement::game()),
                ("pedestrian", pedestrian),
                ("brisk", Movement::brisk()),
            ];
            for (preset, movement) in presets {
                for mut case in validate_invariances(&movement, seeds.clone())? {
                    case.name = format!("{preset}: {}", case.name);
                    cases.push(case);
                }
            }
            cases
        }
    })
}

fn line(case: &ValidationCase) -> String {
    let verdict = if case.pass { "pass" } else { "FAIL" };
    let fitted = if case.fitted { ", fitted" } else { "" };
    format!("{:<58}{:>9.3}  {:<28}{verdict}{fitted}", case.name, case.measured, case.expected)
}

fn tally(cases: &[ValidationCase]) -> String {
    let passed = cases.iter().filter(|case| case.pass);
    let unseen = cases.iter().filter(|case| !case.fitted);
    format!(
        "{} of {} pass, and {} of the {} that were not used for fitting\n",
        passed.count(),
        cases.len(),
        unseen.clone().filter(|case| case.pass).count(),
        unseen.count(),
    )
}

pub fn command(arguments: &ValidateArguments) -> Result<Report> {
    let plot = arguments.plot.as_deref().map(Plot::create).transpose()?;
    let mut all = Vec::new();
    let mut lines = Vec::new();
    let mut json: Vec<Value> = Vec::new();
    for (part, name) in
        PARTS.into_iter().filter(|part| arguments.only.is_none_or(|only| only == part.0))
    {
        let cases = spinner(&format!("running the {name}"), || run(part, arguments))?;
        lines.push(format!("{name:<58}{:>9}  expected", "measured"));
        lines.extend(cases.iter().map(line));
        lines.push(tally(&cases));
        json.extend(cases.iter().map(|case| {
            json!({
                "name": case.name,
                "part": name,
                "measured": number(case.measured),
                "expected": case.expected,
                "pass": case.pass,
                "fitted": case.fitted,
            })
        }));
        all.extend(cases);
    }
    if let Some(plot) = plot {
        validation_plot::draw(plot, &all)?;
    }
    let failed = all.iter().any(|case| !case.pass);
    Ok(Report { failed, ..Report::new(json!({ "cases": json }), lines) })
}
