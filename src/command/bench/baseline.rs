//! The results of a whole run, as they are stored.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use teem::Loader;
use teem::limits::{SCENARIO_MEBIBYTES, THREADS};
use teem_formats::{FileKind, folder_of, is_stream, resolved};

use super::case::Case;
use super::machine::Machine;
use super::measurement::Measurement;
use super::paths;
use crate::output::OutputFile;

const FORMAT: &str = "teem-baseline";
const VERSION: u32 = 2;
/// Its noise is by how much odd and even rounds disagree. The best of them can be off by this many times that.
const FORMAT_1_NOISE: f64 = 1.5;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Clone, Serialize, Deserialize)]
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

    /// Its paths then lead from the current folder.
    pub fn load(path: &Path) -> Result<Self> {
        let text = Loader::default().read_text(path, SCENARIO_MEBIBYTES)?;
        let mut baseline = Self::parse(&text).with_context(|| path.display().to_string())?;
        let real = resolved(path);
        // Paths in format 1, and in a printed report, lead from wherever the program was run.
        let folders = match baseline.version {
            1 => [Path::new("."), folder_of(&real)],
            _ => [folder_of(&real), Path::new(".")],
        };
        baseline.rewrite_paths(|path| paths::found(path, folders));
        if baseline.version == 1 {
            for result in &mut baseline.results {
                let rows = result.passes.iter_mut().chain([&mut result.tick]);
                for pass in rows {
                    pass.noise *= FORMAT_1_NOISE;
                }
            }
        }
        Ok(baseline)
    }

    fn rewrite_paths(&mut self, rewrite: impl Fn(&Path) -> PathBuf) {
        for result in &mut self.results {
            result.case = result.case.with_paths(&rewrite);
        }
    }

    fn parse(text: &str) -> Result<Self> {
        let header = serde_json::from_str(text);
        let is_cut = header.as_ref().is_err_and(serde_json::Error::is_eof);
        let problem =
            if is_cut { "this is not a whole baseline" } else { "the baseline is damaged" };
        match header.context(problem)? {
            Header { format, .. } if format != FORMAT => bail!("this is not a baseline"),
            Header { version: 1..=VERSION, .. } => {}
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
            ensure!(
                result
                    .memory_probe
                    .is_none_or(|probe| probe.milliseconds > 0.0 && probe.noise >= 0.0)
                    && result.rows().all(|pass| (0.0..=1.0).contains(&pass.memory_share)),
                "{name}: the memory probe must have taken some time, and each memory_share must be from 0 to 1"
            );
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
        let real = resolved(path);
        let folder = if is_stream(path) { Path::new(".") } else { folder_of(&real) };
        let mut stored = self.clone();
        stored.rewrite_paths(|path| paths::stored(path, folder));
        let text = serde_json::to_string_pretty(&stored)?;
        OutputFile::write(path, FileKind::Baseline, |file| writeln!(file, "{text}"))
    }

    /// Adds the cases of an earlier one that were not run again.
    pub fn keep(&mut self, earlier: Self) {
        let is_new = |old: &Measurement| {
            self.results.iter().all(|new| new.case.located() != old.case.located())
        };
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
                old.located().character == case.located().character,
            );
            (work, old.threads == case.threads, old.simd == case.simd)
        })
    }

    /// Why its times may not compare with those of these cases here.
    pub fn differences(&self, machine: &Machine, cases: &[Case]) -> Vec<String> {
        let then = self.machine.to_string();
        let now = machine.to_string();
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
