//! What is kept of a run besides its report: its people, its counts, its plan and its trajectories.

use std::num::NonZeroU64;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use teem::studies::{PersonRecord, Records, ThinnedTrajectories, TrackPlot, TrackPoint};

use crate::arrays::Values;
use crate::errors::failure;
use crate::plan::{self, Storey};
use crate::run::Run;
use crate::simulation::Simulation;

pub struct Recording {
    records: Records,
    plot: Option<TrackPlot>,
    frames: Option<ThinnedTrajectories>,
    points: Vec<TrackPoint>,
}

impl Recording {
    pub fn record(&mut self, run: &Run) -> PyResult<()> {
        self.records.record(&run.simulation, &run.analysis);
        if let Some(plot) = &mut self.plot {
            plot.record(run.simulation.world());
        }
        self.add_frame(run)
    }

    fn add_frame(&mut self, Run { simulation, .. }: &Run) -> PyResult<()> {
        let Some(frames) = &mut self.frames else { return Ok(()) };
        let people = (1..).zip(simulation.handles().iter().copied());
        let points = frames.points(simulation.world(), people);
        let reserved = self.points.try_reserve(points.len());
        reserved.map_err(|_| failure("the trajectories do not fit in memory; `thin` them"))?;
        self.points.extend(points);
        Ok(())
    }
}

#[pyclass(frozen, module = "teem._native")]
pub struct Recorder(Mutex<Recording>);

impl Recorder {
    pub fn lock(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Columns in order. Vectors have three.
type Table = Vec<(String, Values)>;

fn table<const COUNT: usize>(columns: [(&str, Values); COUNT]) -> Table {
    columns.into_iter().map(|(name, values)| (name.into(), values)).collect()
}

#[pymethods]
impl Recorder {
    #[new]
    fn new(python: Python, simulation: &Simulation, plan: bool) -> PyResult<Self> {
        simulation.with(python, |run| {
            Ok(Self(Mutex::new(Recording {
                records: Records::new(&run.simulation, &run.analysis),
                plot: plan.then(|| TrackPlot::new(run.simulation.world())),
                frames: None,
                points: Vec::new(),
            })))
        })
    }

    /// Starts its trajectories afresh, with `thin` ticks to a frame, or else drops them.
    fn keep_frames(
        &self,
        python: Python,
        simulation: &Simulation,
        thin: Option<NonZeroU64>,
    ) -> PyResult<()> {
        simulation.with(python, |run| {
            let mut recording = self.lock();
            recording.frames = thin.map(ThinnedTrajectories::new);
            recording.points = Vec::new();
            recording.add_frame(run)
        })
    }

    fn people(&self) -> Table {
        let recording = self.lock();
        let people = || recording.records.people();
        let time = |of: fn(&PersonRecord) -> Option<f32>| {
            Values::floats(people().map(|person| of(person).unwrap_or(f32::NAN)))
        };
        table([
            ("id", Values::integers(people().map(|person| person.id as i64))),
            ("group", Values::integers(people().map(|person| person.group as i64))),
            ("group_name", Values::names(people().map(|person| person.group_name.as_deref()))),
            ("kind", Values::names(people().map(|person| person.kind.as_deref()))),
            ("start", Values::vectors(people().map(|person| person.start))),
            ("end", Values::vectors(people().map(|person| person.end))),
            ("exit", Values::integers(people().map(|person| person.exit.unwrap_or(0) as i64))),
            ("entered", time(|person| Some(person.entered))),
            ("set_off", time(|person| person.set_off)),
            ("arrived", time(|person| person.arrived)),
            ("left", time(|person| person.left)),
            ("distance", Values::floats(people().map(|person| person.distance))),
            ("held_up", time(|person| Some(person.held_up))),
        ])
    }

    fn counts(&self, python: Python, simulation: &Simulation) -> PyResult<Table> {
        simulation.with(python, |run| {
            let recording = self.lock();
            let moments = || recording.records.moments();
            let mut counts = table([
                ("time", Values::floats(moments().map(|moment| moment.time))),
                ("inside", Values::integers(moments().map(|moment| moment.inside as i64))),
                ("to_come", Values::integers(moments().map(|moment| moment.to_come as i64))),
                ("left", Values::integers(moments().map(|moment| moment.left as i64))),
            ]);
            for (index, line) in run.analysis.lines.iter().enumerate() {
                let crossings = moments().map(|moment| moment.crossings[index] as i64);
                counts.push((format!("line {}", line.name), Values::integers(crossings)));
            }
            for (index, zone) in run.analysis.zones.iter().enumerate() {
                let densities = moments().map(|moment| moment.densities[index]);
                counts.push((format!("zone {}", zone.name), Values::floats(densities)));
            }
            Ok(counts)
        })
    }

    fn trajectories(&self) -> PyResult<Table> {
        let Recording { frames, points, .. } = &*self.lock();
        let last = frames.clone().as_mut().map(ThinnedTrajectories::last_points);
        teem::checks::check_memory("the trajectories", size_of_val(&points[..]))
            .map_err(failure)?;
        let points = || points.iter().chain(last.iter().flatten());
        Ok(table([
            ("id", Values::integers(points().map(|point| point.id as i64))),
            ("frame", Values::integers(points().map(|point| point.frame as i64))),
            ("position", Values::vectors(points().map(|point| point.position))),
        ]))
    }

    fn storeys(&self, python: Python, simulation: &Simulation) -> PyResult<Vec<Storey>> {
        simulation.with(python, |run| {
            let plot = &self.lock().plot;
            Ok(plot.as_ref().map(|plot| plan::storeys(plot, &run.simulation)).unwrap_or_default())
        })
    }
}
