//! `teem bench`: times scenes and kernels, and holds them to a baseline.

mod baseline;
mod case;
mod chart;
mod compare;
mod drawing;
mod machine;
mod measurement;
mod paths;
mod report;
mod rounds;
mod shelter;
mod trial;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use baseline::Baseline;
use clap::Args;
use compare::compare;
use machine::Machine;
use measurement::{Measurement, Series};
use teem::SimdLevel;
use teem::limits;
use teem_formats::FileKind;

use crate::arguments::Roots;
use crate::output::{OutputFile, Report, keep_apart, tell, warn};
use crate::plot::Plot;

const ROUNDS: u16 = 10;

#[derive(Args)]
pub struct BenchArguments {
    /// Scenes, kernels or scenario files [default: those of the baseline, or all of --list]
    #[arg(value_name = "NAME_OR_FILE")]
    names: Vec<String>,
    /// List the scenes and the kernels
    #[arg(long)]
    list: bool,
    /// Crowd sizes, such as 1000,10000 [default: a scene's own, and 10000 for a kernel]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=limits::CHARACTERS as i64))]
    agents: Vec<u32>,
    /// Numbers of threads, such as 1,2,4 [default: 1]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..=limits::THREADS as i64))]
    threads: Vec<u16>,
    /// Instruction sets, such as baseline,avx2, or all [default: auto]
    #[arg(long, value_name = "LEVEL", value_delimiter = ',', value_parser = levels)]
    simd: Vec<Vec<SimdLevel>>,
    /// Ticks to time in each round [default: a file's own, else 100; 10 where they are drawn]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    ticks: Option<u64>,
    /// Also draw each tick of a scene, at 1920 × 1080, and time the GPU's passes
    #[arg(long)]
    draw: bool,
    /// The character of every scene and of the kernels that pose
    #[arg(long, value_name = "FILE")]
    character: Option<PathBuf>,
    #[command(flatten)]
    roots: Roots,
    /// How many times to run each case at least, each in a new process [default: the baseline's, or 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// How long to measure on while a verdict or a new baseline is not clear [default: 120, or twice the rounds' time]
    #[arg(long, value_name = "SECONDS")]
    patience: Option<u64>,
    /// Keep the results, to compare later ones with
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// Compare with kept results, and exit with 1 if a pass got slower
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How much slower a pass may get
    #[arg(long, value_name = "PERCENT", default_value_t = 10.0, value_parser = percent, requires = "baseline")]
    tolerance: f64,
    /// Also exit with 1 if a case is inconclusive, does other work, or is not in the baseline
    #[arg(long, requires = "baseline")]
    strict: bool,
    /// Draw the results, as a PNG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Run one round of a case for another process of this program.
    #[arg(long, hide = true)]
    trial: Option<String>,
}

fn levels(text: &str) -> Result<Vec<SimdLevel>, String> {
    if text.eq_ignore_ascii_case("all") {
        Ok(SimdLevel::available())
    } else {
        text.parse().map(|level| vec![level]).map_err(|error| format!("{error}, or all"))
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let value = text.trim_end_matches('%').parse().ok();
    value.filter(|value| (0.0..=1e6).contains(value)).ok_or("write it like 10, and not below 0")
}

fn unsettled_warning(result: &Measurement) -> Option<String> {
    let passes = Vec::from_iter(rounds::unsettled(result)).join(", ");
    if passes.is_empty() {
        return None;
    }
    let title = result.title();
    Some(format!(
        "{title}: the times of {passes} did not settle, so checks against them may be inconclusive"
    ))
}

pub fn command(arguments: &BenchArguments) -> Result<Report> {
    if let Some(case) = &arguments.trial {
        return trial::answer(case);
    }
    if arguments.list {
        return Ok(report::list());
    }
    let baseline = arguments.baseline.as_deref().map(Baseline::load).transpose()?;
    let cases = case::choose(arguments, baseline.as_ref())?;
    // What cannot be written is found out before the run.
    if let Some(path) = &arguments.save_baseline {
        OutputFile::check(path, FileKind::Baseline)?;
    }
    let outputs = [&arguments.save_baseline, &arguments.plot].map(Option::as_deref);
    let outputs: Vec<&Path> = outputs.into_iter().flatten().collect();
    keep_apart(&outputs, None)?;
    keep_apart(arguments.plot.as_deref().as_slice(), arguments.baseline.as_deref())?;
    let plot = arguments.plot.as_deref().map(Plot::create).transpose()?;
    let machine = Machine::this();
    let mut warnings = Vec::new();
    if cfg!(debug_assertions) {
        warnings.push("this is a debug build, so its times say little".to_owned());
    }
    if let Some((baseline, path)) = baseline.as_ref().zip(arguments.baseline.as_ref()) {
        let is_known = |case| baseline.counterpart(case).is_some();
        ensure!(
            cases.iter().any(is_known),
            "{}: it has none of these cases, only {}",
            path.display(),
            Vec::from_iter(baseline.results.iter().map(|result| result.case.name.as_str()))
                .join(", ")
        );
        warnings.extend(baseline.differences(&machine, &cases));
    }
    warnings.iter().for_each(warn);

    let rounds = arguments.rounds.or(baseline.as_ref().map(|baseline| baseline.rounds));
    let rounds = rounds.unwrap_or(ROUNDS);
    let mut series: Vec<Series> = cases.into_iter().map(Series::new).collect();
    let judge = |result: &Measurement| {
        let old = baseline.as_ref()?.counterpart(&result.case);
        Some(compare(result, old, arguments.tolerance / 100.0))
    };
    let plan = rounds::Plan {
        rounds: rounds.into(),
        patience: arguments.patience.map(Duration::from_secs),
        is_saving: arguments.save_baseline.is_some(),
        outputs: &outputs,
        compare: &judge,
    };
    plan.measure(&mut series)?;

    let mut now = Baseline::new(machine, rounds, series.iter().map(Series::summary).collect());
    let comparisons: Vec<_> = now.results.iter().map(judge).collect();
    let told = warnings.len();
    for warning in series.iter().flat_map(Series::warnings) {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    if plan.is_saving {
        warnings.extend(now.results.iter().filter_map(unsettled_warning));
    }
    warnings[told..].iter().for_each(warn);
    if let Some(plot) = plot {
        chart::draw(plot, &now, &comparisons)?;
    }
    let mut report = report::write(&now, &comparisons, &warnings, arguments.strict);
    report.failed |= series.iter().any(Series::was_script_stopped);
    let Some(path) = &arguments.save_baseline else { return Ok(report) };
    let [saved, read] =
        [Some(path), arguments.baseline.as_ref()].map(|path| path?.canonicalize().ok());
    if saved == read
        && let Some(earlier) = baseline
    {
        if report.failed {
            tell(format_args!(
                "note: {} is kept as it was, since the check failed",
                path.display()
            ));
            return Ok(report);
        }
        now.keep(earlier);
    }
    now.save(path)?;
    Ok(report)
}
