//! The results of a whole run, as they are stored.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use teem_core::limits::{SCENARIO_MEBIBYTES, THREADS};

use super::case::Case;
use super::machine::Machine;
use super::measurement::Measurement;
use crate::output::OutputFile;

const FORMAT: &str = "teem-baseline";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    format: String,
    version: u32,
    /// The version of the program.
    teem: String,
    pub machine: Machine,
    pub rounds: u16,
    pub results: Vec<Measurement>,
}

impl Baseline {
    pub fn new(machine: Machine, rounds: u16, results: Vec<Measurement>) -> Self {
        let teem = env!("CARGO_PKG_VERSION").to_owned();
        Self { format: FORMAT.to_owned(), version: VERSION, teem, machine, rounds, results }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let text = teem_formats::read_text(path, SCENARIO_MEBIBYTES)?;
        Self::parse(&text).with_context(|| path.display().to_string())
    }

    /// Finds out before the run whether one could be saved there, and would replace nothing but a baseline.
    pub fn check_place(path: &Path) -> Result<()> {
        let is_baseline = || {
            let text = teem_formats::read_text(path, SCENARIO_MEBIBYTES).unwrap_or_default();
            text.contains(&format!("\"{FORMAT}\""))
        };
        let is_free = !path.metadata().is_ok_and(|earlier| earlier.is_file() && earlier.len() > 0);
        ensure!(
            is_free || is_baseline(),
            "{}: it is not a baseline, so it is not replaced",
            path.display()
        );
        OutputFile::check(path)
    }

    fn parse(text: &str) -> Result<Self> {
        let header = serde_json::from_str(text);
        let is_cut = header.as_ref().is_err_and(serde_json::Error::is_eof);
        match header.context(if is_cut {
            "this is not a whole baseline"
        } else {
            "the baseline is damaged"
        })? {
            Header { format, .. } if format != FORMAT => bail!("this is not a baseline"),
            Header { version: VERSION, .. } => {}
            Header { version, .. } => {
                bail!("its format is version {version}, and this teem reads up to {VERSION}")
            }
        }
        let baseline: Self = serde_json::from_str(text).context("the baseline is damaged")?;
        ensure!(baseline.rounds > 0 && !baseline.results.is_empty(), "the baseline is empty");
        for result in &baseline.results {
            let Case { name, threads, ticks, .. } = &result.case;
            ensure!(
                (1..=THREADS).contains(&(*threads).into()),
                "{name}: threads must be from 1 to {THREADS}"
            );
            ensure!(*ticks != Some(0), "{name}: ticks must be at least 1");
            for pass in result.rows().chain([&result.yardstick]) {
                let is_sound = pass.best_ms > 0.0 && pass.noise >= 0.0;
                ensure!(
                    is_sound,
                    "{name}: {} must have best_ms above 0, and no noise below 0",
                    pass.name
                );
            }
        }
        Ok(baseline)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self)?;
        OutputFile::write(path, |file| writeln!(file, "{text}"))
    }

    /// Adds the cases of an earlier one that were not run again.
    pub fn keep(&mut self, earlier: Self) {
        let is_new = |old: &Measurement| self.results.iter().all(|new| new.case != old.case);
        let kept: Vec<_> = earlier.results.into_iter().filter(is_new).collect();
        self.results.extend(kept);
    }

    /// The result of that name whose settings are most like those of `case`.
    pub fn counterpart(&self, case: &Case) -> Option<&Measurement> {
        let named = self.results.iter().filter(|old| old.case.is_named(&case.name));
        named.max_by_key(|Measurement { case: old, .. }| {
            let work = (
                old.agents == case.agents,
                old.ticks == case.ticks,
                old.character == case.character,
            );
            (work, old.threads == case.threads, old.simd == case.simd)
        })
    }

    /// Why its times may not compare with those of these cases here.
    pub fn differences(&self, machine: &Machine, cases: &[Case]) -> Vec<String> {
        let (then, now) = (self.machine.to_string(), machine.to_string());
        let moved = (then != now)
            .then(|| format!("the machine differs: the baseline's was {then}, and this is {now}"));
        let reset = cases.iter().filter_map(|case| {
            let old = &self.counterpart(case)?.case;
            ((old.threads, &old.simd) != (case.threads, &case.simd)).then(|| {
                format!(
                    "{}: the baseline has --threads {} --simd {}, and this has --threads {} --simd {}",
                    case.name, old.threads, old.simd, case.threads, case.simd
                )
            })
        });
        moved.into_iter().chain(reset).collect()
    }
}
