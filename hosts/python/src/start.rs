//! How a simulation starts, and the files that it takes to start it elsewhere.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use teem::files::Loader;
use teem::studies::{Overrides, ScenarioError, Simulation};

use crate::errors::{argument, of_start};

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Python's `Options`.
#[derive(FromPyObject)]
pub struct Options {
    agents: Option<usize>,
    seed: Option<u64>,
    threads: usize,
    simd: String,
    character: Option<PathBuf>,
    roots: Vec<PathBuf>,
    /// To read in place of the disk.
    files: Option<BTreeMap<PathBuf, PyBackedBytes>>,
}

impl Options {
    pub fn overrides(self) -> PyResult<Overrides> {
        let mut overrides = Overrides::default();
        overrides.agents = self.agents;
        overrides.seed = self.seed;
        overrides.threads = self.threads;
        overrides.simd = self.simd.parse().map_err(|error| argument("simd", error))?;
        overrides.character = self.character;
        overrides.loader = match self.files {
            // They hold only what could be read where they were packed.
            Some(files) => {
                let files = files.into_iter().map(|(path, bytes)| (path, bytes.to_vec()));
                Loader::with_source(Files::from_iter(files)).root("/")
            }
            None => self.roots.into_iter().fold(Loader::default(), Loader::root),
        };
        Ok(overrides)
    }
}

/// Starts a simulation, and keeps its files as they were then, so that its pickle needs no disk.
pub fn with_files(
    overrides: &Overrides,
    start: impl FnOnce(&Overrides) -> Result<Simulation, ScenarioError>,
) -> PyResult<(Simulation, Files)> {
    let (simulation, mut files) = overrides.loader.gather(|loader| {
        let mut overrides = overrides.clone();
        overrides.loader = loader.clone();
        start(&overrides)
    });
    let simulation = simulation.map_err(of_start)?;
    files.append(&mut simulation.scenario().pack_rest(&overrides.loader));
    Ok((simulation, files))
}
