//! Teem's errors as the package's exceptions.

use std::fmt::Display;

use pyo3::{PyErr, import_exception};
use teem::files::LoadError as FileError;
use teem::studies::ScenarioError;

import_exception!(teem._errors, TeemError);
import_exception!(teem._errors, ArgumentError);
import_exception!(teem._errors, LoadError);
import_exception!(teem._errors, SnapshotError);

/// Blames an argument, or a part of one.
pub fn argument(name: impl Display, problem: impl Display) -> PyErr {
    ArgumentError::new_err(format!("{name}: {problem}"))
}

/// For what is no argument's fault.
pub fn failure(problem: impl Display) -> PyErr {
    TeemError::new_err(problem.to_string())
}

pub fn of_file(error: FileError) -> PyErr {
    LoadError::new_err(error.to_string())
}

/// For keys that were given in code, and so have no file.
pub fn of_keys(error: FileError) -> PyErr {
    if error.place.is_empty() {
        ArgumentError::new_err(error.cause)
    } else {
        argument(error.place, error.cause)
    }
}

pub fn of_snapshot(error: teem::Error) -> PyErr {
    SnapshotError::new_err(error.to_string())
}

pub fn of_start(error: ScenarioError) -> PyErr {
    match error {
        ScenarioError::File(error) => of_file(error),
        ScenarioError::Snapshot(error) => of_snapshot(error),
        ScenarioError::Overrides(error @ teem::Error::SimdUnavailable(_)) => {
            argument("simd", error)
        }
        ScenarioError::Overrides(error) => ArgumentError::new_err(error.to_string()),
        other => failure(other),
    }
}
