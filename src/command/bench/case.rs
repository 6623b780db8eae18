//! What is timed: a scene or a kernel, with its settings.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use teem::Scenario;
use teem_world::workload;

use super::baseline::Baseline;
use super::{BenchArguments, paths};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// A kernel, a built-in scenario or a path.
    pub name: String,
    /// Without it, the scene's own number.
    pub agents: Option<u32>,
    pub threads: u16,
    /// As it was asked for.
    pub simd: String,
    /// Without it, a file's own number.
    pub ticks: Option<u64>,
    pub character: Option<PathBuf>,
    /// The folders that its files may also read from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<PathBuf>,
    /// Whether each tick of its scene is drawn too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub draw: bool,
}

/// A built-in case that draws. It needs an adapter, and so runs only when it is named.
#[derive(Clone, Copy)]
pub struct DrawnCase {
    pub name: &'static str,
    pub about: &'static str,
    pub scene: &'static str,
    pub agents: usize,
}

pub const DRAWINGS: [DrawnCase; 2] = [
    DrawnCase {
        name: "draw-plaza",
        about: "the demo, at 1920 × 1080",
        scene: "plaza",
        agents: 5000,
    },
    DrawnCase {
        name: "draw-million",
        about: "the same with a million people",
        scene: "plaza",
        agents: 1_000_000,
    },
];

impl Case {
    fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            agents: None,
            threads: 1,
            simd: teem::SimdLevel::Auto.to_string(),
            ticks: None,
            character: None,
            roots: Vec::new(),
            draw: DRAWINGS.iter().any(|drawing| drawing.name == name),
        }
    }

    /// The same case, with each of its paths written another way.
    pub fn with_paths(&self, rewrite: impl Fn(&Path) -> PathBuf) -> Self {
        let mut case = self.clone();
        if !is_built_in(&self.name) {
            case.name = rewrite(self.name.as_ref()).display().to_string();
            if is_built_in(&case.name) {
                case.name.insert_str(0, "./");
            }
        }
        case.character = self.character.as_deref().map(&rewrite);
        case.roots = self.roots.iter().map(|root| rewrite(root)).collect();
        case
    }

    /// In a form that is equal for all ways to write its paths.
    pub fn located(&self) -> Self {
        self.with_paths(paths::located)
    }

    /// Whether that is its name, or another way to write its path.
    pub fn is_named(&self, name: &str) -> bool {
        let file =
            |name: &str| if is_built_in(name) { None } else { Path::new(name).canonicalize().ok() };
        self.name == name || file(name).is_some_and(|path| Some(path) == file(&self.name))
    }
}

/// Scenes first, and then kernels.
pub fn names() -> impl Iterator<Item = &'static str> {
    Scenario::built_in_names().chain(workload::ALL.iter().map(|kernel| kernel.0))
}

fn is_built_in(name: &str) -> bool {
    names().chain(DRAWINGS.map(|drawing| drawing.name)).any(|known| known == name)
}

/// Every case that the arguments ask for. What they leave out is as in the baseline.
pub fn choose(arguments: &BenchArguments, baseline: Option<&Baseline>) -> Result<Vec<Case>> {
    let kept = || baseline.iter().flat_map(|baseline| &baseline.results).map(|result| &result.case);
    let mut cases: Vec<Case> = match (&arguments.names[..], baseline) {
        ([], None) => names().map(Case::new).collect(),
        ([], Some(_)) => kept().cloned().collect(),
        _ => Vec::new(),
    };
    for name in &arguments.names {
        let before = cases.len();
        cases.extend(kept().filter(|case| case.is_named(name)).cloned());
        if cases.len() == before {
            cases.push(Case::new(name));
        }
    }
    for Case { name, .. } in &cases {
        if !is_built_in(name) && !Path::new(name).exists() {
            ensure!(
                !arguments.names.is_empty(),
                "{name}: the baseline names this file, which is not there"
            );
            let known =
                names().chain(DRAWINGS.map(|drawing| drawing.name)).collect::<Vec<_>>().join(", ");
            bail!("{name}: there is no such file, scene or kernel; those are {known}");
        }
    }
    if arguments.draw {
        let is_kernel = |case: &Case| workload::ALL.iter().any(|kernel| kernel.0 == case.name);
        if let Some(kernel) =
            cases.iter().find(|case| is_kernel(case) && !arguments.names.is_empty())
        {
            bail!("{}: a kernel cannot be drawn", kernel.name);
        }
        cases.retain(|case| !is_kernel(case));
        for case in &mut cases {
            case.draw = true;
        }
    }
    sweep(&mut cases, arguments.character.as_slice(), |case, path| case.character = Some(path));
    if !arguments.roots.folders.is_empty() {
        for case in &mut cases {
            case.roots.clone_from(&arguments.roots.folders);
        }
    }
    sweep(&mut cases, arguments.ticks.as_slice(), |case, ticks| case.ticks = Some(ticks));
    sweep(&mut cases, &arguments.simd.concat(), |case, level| case.simd = level.to_string());
    sweep(&mut cases, &arguments.threads, |case, threads| case.threads = threads);
    sweep(&mut cases, &arguments.agents, |case, agents| case.agents = Some(agents));
    Ok(cases)
}

/// Replaces each case by one for each of the values, if there are any. None is kept twice.
fn sweep<T: Clone>(cases: &mut Vec<Case>, values: &[T], set: impl Fn(&mut Case, T)) {
    for case in std::mem::take(cases) {
        for index in 0..values.len().max(1) {
            let mut case = case.clone();
            if let Some(value) = values.get(index) {
                set(&mut case, value.clone());
            }
            if !cases.contains(&case) {
                cases.push(case);
            }
        }
    }
}
