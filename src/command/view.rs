//! `teem view`.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use teem::Simulation;
use teem::viewer::{Application, Session, Viewer, ViewerError};

use crate::arguments::{RunArguments, RunOptions};
use crate::output::warn;
use crate::run::{self, IsCharacter, Run};
use crate::trajectories::TrajectoryFile;

/// Does what the options ask for as the world runs.
struct Recorder<'a> {
    options: &'a RunOptions,
    trajectories: Option<TrajectoryFile>,
    ticks: u64,
    /// Whether the world is still the one that it started with.
    is_first: bool,
    saved: Result<()>,
    was_script_stopped: bool,
}

impl Recorder<'_> {
    fn write(&mut self, session: &Session, write: fn(&mut TrajectoryFile, &Simulation)) {
        if self.is_first
            && let Some(file) = &mut self.trajectories
            && let Some(simulation) = session.simulation()
        {
            write(file, simulation);
        }
    }
}

impl Application for Recorder<'_> {
    fn start(&mut self, session: &mut Session) {
        self.write(session, TrajectoryFile::start);
        if self.options.ticks == Some(0) {
            session.close();
        }
    }

    fn level_loaded(&mut self, _: &mut Session) {
        self.is_first &= self.ticks == 0;
    }

    fn stepped(&mut self, session: &mut Session) {
        self.ticks += 1;
        self.write(session, TrajectoryFile::record);
        if self.options.ticks == Some(self.ticks) {
            session.close();
        }
    }

    fn finish(&mut self, session: &mut Session) {
        self.was_script_stopped = session.simulation().is_some_and(Simulation::was_script_stopped);
        self.saved =
            session.simulation().map_or(Ok(()), |simulation| run::save(self.options, simulation));
    }
}

/// Whether an error means only that there is nothing to draw on or with.
pub fn is_headless(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(ViewerError::NoDisplay(_) | ViewerError::Render(teem::RenderError::NoAdapter))
    )
}

pub fn command(arguments: &RunArguments) -> Result<ExitCode> {
    let options = &arguments.options;
    ensure!(options.plot.is_none(), "--plot is for run and render");
    ensure!(!options.needs_records(), "--people and --counts are for run and render");
    ensure!(options.timeline.is_none(), "--timeline is for run and render");
    let trajectories = TrajectoryFile::create(options)?;
    let viewer = match (Run::prepare(arguments, true), &arguments.scenario) {
        (Err(error), Some(path)) if error.is::<IsCharacter>() => {
            ensure!(
                [&options.save, &options.resume, &options.trajectories]
                    .iter()
                    .all(|path| path.is_none()),
                "a turntable has no snapshots or trajectories"
            );
            Viewer::turntable_with(path, &options.choices.settings(), &options.roots.loader())?
        }
        (run, _) => {
            let Run { simulation, overrides, .. } = run?;
            simulation.warnings().iter().for_each(warn);
            Viewer::new(simulation, &overrides)
        }
    };
    let mut recorder = Recorder {
        options,
        trajectories,
        ticks: 0,
        is_first: true,
        saved: Ok(()),
        was_script_stopped: false,
    };
    let shown = viewer.run(&mut recorder);
    // What has been simulated is kept, whatever became of the window.
    let is_kept = shown.is_ok() || recorder.ticks > 0;
    let written = match recorder.trajectories {
        Some(file) if is_kept => file.finish(),
        _ => Ok(()),
    };
    recorder.saved?;
    written?;
    shown?;
    Ok(u8::from(recorder.was_script_stopped).into())
}
