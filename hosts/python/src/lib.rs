//! `teem._native`, on Teem's public API. The Python beside it checks the types and shapes of arguments, and gives results
//! their form.

mod arrays;
mod columns;
mod errors;
mod events;
mod goals;
mod ids;
mod plan;
mod poses;
mod recorder;
mod run;
mod scenario;
mod simulation;
mod spawn;
mod start;

#[pyo3::pymodule]
mod _native {
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{recorder::Recorder, scenario::Scenario, simulation::Simulation};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// How many this process may use, within any quota that it has.
    #[pyfunction]
    fn cores() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// Within Teem's limits, and never from a pipe or a device.
    #[pyfunction]
    fn read_file(python: Python, path: PathBuf) -> PyResult<Vec<u8>> {
        python.detach(|| teem::Loader::default().read_file(&path)).map_err(crate::errors::of_file)
    }
}
