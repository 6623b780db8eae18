//! The class that Python holds a run by.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use teem::movement::BarrierId;
use teem::studies::{Overrides, ScenarioError};

use crate::arrays::Values;
use crate::columns;
use crate::errors::{SnapshotError, argument, failure, of_snapshot};
use crate::events::Events;
use crate::goals::{self, Goals, Shape};
use crate::ids::{self, Ids};
use crate::poses::{self, Batch};
use crate::recorder::Recorder;
use crate::run::Run;
use crate::scenario::Scenario;
use crate::spawn::Spawns;
use crate::start::{self, Files, Options};

#[pyclass(frozen, module = "teem._native")]
pub struct Simulation {
    /// It is taken out only to be dropped.
    run: Option<Mutex<Run>>,
    /// The id of the process that has its threads. A forked copy has none, and would wait for them for ever.
    process: u32,
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if self.is_forked() {
            std::mem::forget(self.run.take());
        }
    }
}

impl Simulation {
    /// Makes the run without the GIL.
    fn start(
        python: Python,
        overrides: &Overrides,
        start: impl FnOnce(&Overrides) -> Result<teem::studies::Simulation, ScenarioError> + Send,
    ) -> PyResult<Self> {
        python.detach(|| {
            let (simulation, files) = start::with_files(overrides, start)?;
            let run = Mutex::new(Run::new(simulation, files));
            Ok(Self { run: Some(run), process: std::process::id() })
        })
    }

    fn is_forked(&self) -> bool {
        self.process != std::process::id()
    }

    /// Works on the run without the GIL. Python's threads take turns.
    pub fn with<T: Send>(
        &self,
        python: Python,
        work: impl FnOnce(&mut Run) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        match &self.run {
            Some(run) if !self.is_forked() => {
                python.detach(|| work(&mut run.lock().unwrap_or_else(PoisonError::into_inner)))
            }
            _ => Err(failure(
                "this simulation was started before the process forked; pass it as an argument, so that it is pickled",
            )),
        }
    }
}

#[derive(IntoPyObject)]
struct Progress {
    agents: usize,
    tick: u64,
    time: f64,
    seed: u64,
    is_over: bool,
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(python: Python, scenario: &Scenario, options: Options) -> PyResult<Self> {
        let overrides = options.overrides()?;
        let start = |overrides: &_| teem::studies::Simulation::new(&scenario.0, overrides);
        Self::start(python, &overrides, start)
    }

    #[staticmethod]
    fn resume(
        python: Python,
        snapshot: &[u8],
        scenario: Option<&Scenario>,
        options: Options,
    ) -> PyResult<Self> {
        let overrides = options.overrides()?;
        let scenario = scenario.map(|scenario| &scenario.0);
        let start =
            |overrides: &_| teem::studies::Simulation::resume(snapshot, scenario, overrides);
        Self::start(python, &overrides, start)
    }

    fn snapshot(&self, python: Python) -> PyResult<Vec<u8>> {
        self.with(python, |run| run.simulation.snapshot().map_err(of_snapshot))
    }

    fn save(&self, python: Python, path: PathBuf) -> PyResult<()> {
        self.with(python, |run| {
            let snapshot = run.simulation.snapshot().map_err(of_snapshot)?;
            let saved = teem::files::save_file(&path, &snapshot);
            saved.map_err(|error| SnapshotError::new_err(format!("{}: {error}", path.display())))
        })
    }

    fn files(&self, python: Python) -> PyResult<Files> {
        self.with(python, |run| Ok(run.files.clone()))
    }

    fn scenario(&self, python: Python) -> PyResult<Scenario> {
        self.with(python, |run| Ok(Scenario(run.simulation.scenario().clone())))
    }

    /// Gives the ticks that are still to take, what scripts have printed, and whether there may be new warnings.
    fn advance(
        &self,
        python: Python,
        ticks: u64,
        until_empty: bool,
        recorder: Option<&Recorder>,
    ) -> PyResult<(u64, String, bool)> {
        self.with(python, |run| {
            let mut recording = recorder.map(Recorder::lock);
            let left = run.advance(ticks, until_empty, recording.as_deref_mut())?;
            Ok((left, run.take_output(), run.has_news()))
        })
    }

    fn progress(&self, python: Python) -> PyResult<Progress> {
        self.with(python, |Run { simulation, .. }| {
            let world = simulation.world();
            Ok(Progress {
                agents: world.len(),
                tick: world.tick(),
                time: world.time(),
                seed: simulation.seed(),
                is_over: simulation.is_over(),
            })
        })
    }

    fn state_hash(&self, python: Python) -> PyResult<String> {
        self.with(python, |run| Ok(format!("{:016x}", run.simulation.state_hash())))
    }

    fn report(&self, python: Python) -> PyResult<String> {
        self.with(python, |run| Ok(run.simulation.report(&run.analysis, &run.timings)))
    }

    fn warnings(&self, python: Python) -> PyResult<Vec<String>> {
        self.with(python, |run| Ok(run.warnings()))
    }

    fn ids(&self, python: Python) -> PyResult<Values> {
        self.with(python, |run| Ok(Values::Integers(ids::of_everyone(&run.simulation)?)))
    }

    fn column_names(&self, python: Python) -> PyResult<Vec<String>> {
        self.with(python, |run| Ok(columns::names(run.simulation.world())))
    }

    fn read(&self, python: Python, column: &str, ids: Ids) -> PyResult<Values> {
        self.with(python, |Run { simulation, .. }| {
            columns::read(simulation.world(), column, ids.handles(simulation)?.as_deref())
        })
    }

    fn write(&self, python: Python, column: &str, ids: Ids, values: Values) -> PyResult<()> {
        self.with(python, |Run { simulation, .. }| {
            let handles = ids.handles(simulation)?;
            columns::write(simulation.world_mut(), column, handles.as_deref(), values)
        })
    }

    fn spawn(&self, python: Python, spawns: Spawns) -> PyResult<Values> {
        self.with(python, |run| spawns.add_to(&mut run.simulation).map(Values::Integers))
    }

    fn despawn(&self, python: Python, ids: Ids) -> PyResult<()> {
        self.with(python, |Run { simulation, .. }| {
            let handles = ids.handles(simulation)?.unwrap_or_default();
            simulation.world_mut().despawn(&handles).map_err(|error| argument("ids", error))
        })
    }

    fn add_route(&self, python: Python, keyword: &str, areas: Vec<Shape>) -> PyResult<u64> {
        self.with(python, |run| goals::add_route(run.simulation.world_mut(), keyword, &areas))
    }

    fn direct(&self, python: Python, ids: Ids, goals: Goals) -> PyResult<()> {
        self.with(python, |Run { simulation, .. }| {
            let handles = ids.handles(simulation)?;
            goals.give(simulation.world_mut(), handles.as_deref())
        })
    }

    fn add_barrier(&self, python: Python, area: Shape, closed: bool) -> PyResult<u64> {
        self.with(python, |run| {
            let added = run.simulation.world_mut().add_barrier(&area.corners, area.height, closed);
            added.map(BarrierId::to_bits).map_err(|error| argument("area", error))
        })
    }

    fn set_barrier(&self, python: Python, barrier: u64, closed: bool) -> PyResult<()> {
        self.with(python, |run| {
            let set = run.simulation.world_mut().set_barrier(BarrierId::from_bits(barrier), closed);
            set.map_err(|error| argument("barrier", error))
        })
    }

    fn remove_barrier(&self, python: Python, barrier: u64) -> PyResult<()> {
        self.with(python, |run| {
            let removed = run.simulation.world_mut().remove_barrier(BarrierId::from_bits(barrier));
            removed.map_err(|error| argument("barrier", error))
        })
    }

    fn events(&self, python: Python) -> PyResult<Events> {
        self.with(python, |run| Ok(Events::of(&run.simulation)))
    }

    fn poses(&self, python: Python, ids: Ids) -> PyResult<Vec<Batch>> {
        self.with(python, |run| poses::pose(run, &ids))
    }
}
