//! `teem view`.

use std::io;

use anyhow::{Result, ensure};
use teem::viewer::{Application, Session, Viewer, ViewerError};

use crate::arguments::{RunArguments, RunOptions};
use crate::output::{OutputFile, tell};
use crate::run::{self, Run};

/// Does what the options ask for as the world runs.
struct Recorder<'a> {
    options: &'a RunOptions,
    trajectories: Option<OutputFile>,
    written: io::Result<()>,
    ticks: u64,
    /// Whether the world is still the one that it started with.
    is_first: bool,
    saved: Result<()>,
}

impl Recorder<'_> {
    fn write_frame(&mut self, session: &Session) {
        if let (Some(file), Some(simulation), true) =
            (&mut self.trajectories, session.simulation(), self.is_first && self.written.is_ok())
        {
            self.written = simulation.write_frame(&mut file.writer);
        }
    }
}

impl Application for Recorder<'_> {
    fn start(&mut self, session: &mut Session) {
        self.write_frame(session);
        if self.options.ticks == Some(0) {
            session.close();
        }
    }

    fn level_loaded(&mut self, _: &mut Session) {
        self.is_first &= self.ticks == 0;
    }

    fn stepped(&mut self, session: &mut Session) {
        self.ticks += 1;
        self.write_frame(session);
        if self.options.ticks == Some(self.ticks) {
            session.close();
        }
    }

    fn finish(&mut self, session: &mut Session) {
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

pub fn command(arguments: &RunArguments) -> Result<()> {
    let options = &arguments.options;
    ensure!(options.plot.is_none(), "--plot is for run and render");
    ensure!(options.timeline.is_none(), "--timeline is for run and render");
    let mut trajectories = options.trajectories.as_deref().map(OutputFile::create).transpose()?;
    let viewer = match arguments.scenario.as_deref().filter(|path| run::is_character(path)) {
        Some(path) => {
            ensure!(
                [&options.save, &options.resume, &options.trajectories]
                    .iter()
                    .all(|path| path.is_none()),
                "a turntable has no snapshots or trajectories"
            );
            Viewer::turntable(path, &options.character.settings())?
        }
        None => {
            let Run { simulation, overrides, .. } = Run::prepare(arguments, true)?;
            simulation
                .warnings()
                .iter()
                .for_each(|warning| tell(format_args!("warning: {warning}")));
            if let Some(file) = trajectories.as_mut().filter(|_| simulation.world().tick() > 0) {
                simulation.write_header(&mut file.writer)?;
            }
            Viewer::new(simulation, &overrides)
        }
    };
    let mut recorder = Recorder {
        options,
        trajectories,
        written: Ok(()),
        ticks: 0,
        is_first: true,
        saved: Ok(()),
    };
    viewer.run(&mut recorder)?;
    recorder.trajectories.map(|file| file.finish(recorder.written)).transpose()?;
    recorder.saved
}
