//! A simulation with what is measured of it.

use std::time::{Duration, Instant};

use pyo3::PyResult;
use teem::Poses;
use teem::scripts::Scripts;
use teem::studies::{Analysis, Simulation, Timings};

use crate::errors::failure;
use crate::recorder::Recording;
use crate::start::Files;

/// Python gets control back this often, to notice Ctrl-C.
const SLICE: Duration = Duration::from_millis(50);
const UNREACHABLE: &str = "some had no way to their goals, as the report's `unreachable` counts. A gap that is narrower than a body counts as closed";

pub struct Run {
    pub simulation: Simulation,
    pub analysis: Analysis,
    pub timings: Timings,
    pub poses: Poses,
    pub files: Files,
    faults: usize,
}

impl Run {
    pub fn new(simulation: Simulation, files: Files) -> Self {
        Self {
            analysis: Analysis::new(&simulation),
            timings: Timings::new(&simulation, 0),
            simulation,
            poses: Poses::default(),
            files,
            faults: 0,
        }
    }

    /// Takes up to so many steps, and tells how many are still to take.
    pub fn advance(
        &mut self,
        ticks: u64,
        until_empty: bool,
        mut recording: Option<&mut Recording>,
    ) -> PyResult<u64> {
        let began = Instant::now();
        for taken in 0..ticks {
            if until_empty && self.simulation.is_over() {
                break;
            }
            let start = Instant::now();
            if taken > 0 && start - began > SLICE {
                return Ok(ticks - taken);
            }
            self.simulation.step().map_err(failure)?;
            self.timings.record(&self.simulation, start.elapsed(), None);
            self.analysis.record(&mut self.simulation);
            if let Some(recording) = &mut recording {
                recording.record(self)?;
            }
        }
        Ok(0)
    }

    /// What scripts have printed since it was last taken.
    pub fn take_output(&mut self) -> String {
        self.simulation.scripts_mut().map(Scripts::take_output).unwrap_or_default()
    }

    /// Whether more has gone wrong since this was last asked. It is cheaper than the warnings themselves.
    pub fn has_news(&mut self) -> bool {
        let problems = self.simulation.scripts().map_or(0, |scripts| scripts.problems().len());
        let faults = problems + usize::from(self.analysis.unreachable > 0);
        let has_news = faults != self.faults;
        self.faults = faults;
        has_news
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.simulation.warnings();
        warnings.extend(self.analysis.warnings());
        if self.analysis.unreachable > 0 {
            warnings.push(UNREACHABLE.into());
        }
        warnings
    }
}
