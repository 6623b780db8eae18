//! `teem bench`: times scenes and kernels, and holds them to a baseline.

mod baseline;
mod case;
mod chart;
mod compare;
mod machine;
mod measurement;
mod report;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use baseline::Baseline;
use clap::Args;
use compare::{Verdict, compare};
use indicatif::{ProgressBar, ProgressStyle};
use machine::Machine;
use measurement::{Measurement, Series};
use teem::SimdLevel;
use teem_core::limits;

use crate::output::{Report, keep_apart, tell, warn};
use crate::plot::Plot;

const ROUNDS: u16 = 10;
/// A case that seems slower is measured for up to this many times its rounds, as noise passes and a regression stays.
const PERSISTENCE: usize = 3;
/// Percent beyond the tolerance that a tick may be allowed before the check says too little.
const INCONCLUSIVE: f64 = 20.0;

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
    /// Ticks to time in each round [default: a file's own, else 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    ticks: Option<u64>,
    /// The character of every scene and of the kernels that pose
    #[arg(long, value_name = "FILE")]
    character: Option<PathBuf>,
    /// How many times to run each case, each in a new process [default: the baseline's, or 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// Keep the results, to compare later ones with
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// Compare with kept results, and exit with 1 if a pass got slower
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How much slower a pass may get; a noisy one is allowed more
    #[arg(long, value_name = "PERCENT", default_value_t = 10.0, value_parser = percent, requires = "baseline")]
    tolerance: f64,
    /// Also exit with 1 if a case's work changed, or it is not in the baseline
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
    match text.eq_ignore_ascii_case("all") {
        true => Ok(SimdLevel::available()),
        false => text.parse().map(|level| vec![level]).map_err(|error| format!("{error}, or all")),
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let value = text.trim_end_matches('%').parse().ok();
    value.filter(|value| (0.0..=1e6).contains(value)).ok_or("write it like 10, and not below 0")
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
    arguments.save_baseline.as_deref().map(Baseline::check_place).transpose()?;
    let outputs = [&arguments.save_baseline, &arguments.plot].map(Option::as_deref);
    let outputs: Vec<&Path> = outputs.into_iter().flatten().collect();
    keep_apart(&outputs, None)?;
    keep_apart(arguments.plot.as_deref().as_slice(), arguments.baseline.as_deref())?;
    let plot = arguments.plot.as_deref().map(Plot::create).transpose()?;
    let machine = Machine::this();
    let mut warnings = Vec::from_iter(
        cfg!(debug_assertions).then(|| "this is a debug build, so its times say little".to_owned()),
    );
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
    let seems_slower = |series: &Series| {
        judge(&series.summary()).is_some_and(|found| found.verdict == Verdict::Slower)
    };
    measure(&mut series, rounds.into(), &outputs, seems_slower)?;

    let mut now = Baseline::new(machine, rounds, series.iter().map(Series::summary).collect());
    let comparisons: Vec<_> = now.results.iter().map(judge).collect();
    let told = warnings.len();
    for warning in series.iter().flat_map(Series::warnings) {
        warnings.extend((!warnings.contains(&warning)).then_some(warning));
    }
    let compared = now.results.iter().zip(&comparisons);
    warnings.extend(compared.filter_map(|(result, comparison)| {
        let allowed = (comparison.as_ref()?.passes.last()?.allowed - 1.0) * 100.0;
        (allowed > arguments.tolerance + INCONCLUSIVE).then(|| {
            format!(
                "{}: its times were so noisy that it could be {allowed:.0}% slower unseen; try more --rounds",
                result.title()
            )
        })
    }));
    warnings[told..].iter().for_each(warn);
    plot.map(|plot| chart::draw(plot, &now, &comparisons)).transpose()?;
    let report = report::write(&now, &comparisons, &warnings, arguments.strict);
    let Some(path) = &arguments.save_baseline else { return Ok(report) };
    let [saved, read] =
        [Some(path), arguments.baseline.as_ref()].map(|path| path?.canonicalize().ok());
    match baseline.filter(|_| saved == read) {
        Some(_) if report.failed => {
            tell(format_args!(
                "note: {} is kept as it was, since the check failed",
                path.display()
            ));
            return Ok(report);
        }
        earlier => earlier.into_iter().for_each(|earlier| now.keep(earlier)),
    }
    now.save(path).map(|()| report)
}

/// The cases take turns, so that a slow spell of the machine does not fall on all rounds of one.
fn measure(
    series: &mut [Series],
    rounds: usize,
    outputs: &[&Path],
    seems_slower: impl Fn(&Series) -> bool,
) -> Result<()> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rounds, {eta} left")?;
    let progress = ProgressBar::new((rounds * series.len()) as u64).with_style(style);
    for round in 0..rounds * PERSISTENCE {
        for series in series.iter_mut().filter(|series| round < rounds || seems_slower(series)) {
            progress.inc_length((round >= rounds).into());
            let trial = trial::spawn(&series.case)?;
            keep_apart(outputs, trial.inputs.iter().map(Path::new))?;
            series.add(trial)?;
            progress.inc(1);
        }
    }
    progress.finish_and_clear();
    Ok(())
}
