//! Scenarios. Keys come from Python as JSON.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use serde_json::Value;

use crate::errors::{argument, of_file, of_keys};
use crate::start::{Files, Options};

#[pyclass(frozen, module = "teem._native")]
pub struct Scenario(pub teem::studies::Scenario);

/// A list of dotted keys, each with its value or null.
fn keys_of(json: &str) -> PyResult<Vec<(String, Option<Value>)>> {
    serde_json::from_str(json).map_err(|error| argument("the keys", error))
}

#[pymethods]
impl Scenario {
    #[staticmethod]
    fn load(python: Python, path: PathBuf) -> PyResult<Self> {
        python.detach(|| teem::studies::Scenario::load(path)).map(Self).map_err(of_file)
    }

    #[staticmethod]
    fn parse(text: &str, path: PathBuf) -> PyResult<Self> {
        teem::studies::Scenario::parse(text, path).map(Self).map_err(of_file)
    }

    #[staticmethod]
    fn built_in(name: &str) -> PyResult<Self> {
        let scenario = teem::studies::Scenario::built_in(name);
        scenario.map(Self).ok_or_else(|| argument("scenario", format!("{name} is not built in")))
    }

    #[staticmethod]
    fn built_in_names() -> Vec<&'static str> {
        teem::studies::Scenario::built_in_names().collect()
    }

    #[staticmethod]
    fn build(keys: &str, path: PathBuf) -> PyResult<Self> {
        let mut builder = teem::studies::Scenario::builder();
        for (key, value) in keys_of(keys)? {
            if let Some(value) = value {
                builder = builder.set(&key, value);
            }
        }
        builder.build(path).map(Self).map_err(of_keys)
    }

    fn with_keys(&self, keys: &str) -> PyResult<Self> {
        self.0.with_keys(keys_of(keys)?).map(Self).map_err(of_keys)
    }

    fn pack(&self, python: Python, options: Options, extra: Vec<PathBuf>) -> PyResult<Files> {
        let overrides = options.overrides()?;
        python.detach(|| {
            let loader = &overrides.loader;
            let mut files = self.0.pack(&overrides);
            for path in extra {
                files.insert(loader.in_source(&path), loader.read_file(&path).map_err(of_file)?);
            }
            Ok(files)
        })
    }

    #[getter]
    fn text(&self) -> &str {
        self.0.text()
    }

    #[getter]
    fn path(&self) -> &Path {
        self.0.path()
    }

    #[getter]
    fn ticks(&self) -> u64 {
        self.0.ticks()
    }

    #[getter]
    fn tick_rate(&self) -> f32 {
        self.0.tick_rate()
    }

    #[getter]
    fn has_exits(&self) -> bool {
        self.0.has_exits()
    }

    #[getter]
    fn until_empty(&self) -> bool {
        self.0.until_empty()
    }
}
