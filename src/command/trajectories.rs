//! The file of `--trajectories`.

use std::io;

use anyhow::Result;
use teem::Simulation;
use teem::studies::ThinnedTrajectories;
use teem_formats::FileKind;

use crate::arguments::RunOptions;
use crate::output::OutputFile;

pub struct TrajectoryFile {
    file: OutputFile,
    frames: ThinnedTrajectories,
    /// Nothing more is written after an error.
    written: io::Result<()>,
}

impl TrajectoryFile {
    /// Starts one, if it was asked for.
    pub fn create(options: &RunOptions) -> Result<Option<Self>> {
        let Some(path) = &options.trajectories else { return Ok(None) };
        let file = OutputFile::create(path, FileKind::Trajectories)?;
        Ok(Some(Self { file, frames: ThinnedTrajectories::new(options.thin), written: Ok(()) }))
    }

    /// Writes the header, and where everyone is now.
    pub fn start(&mut self, simulation: &Simulation) {
        self.written =
            self.frames.write_header(&mut self.file.writer, simulation.scenario().tick_rate());
        self.record(simulation);
    }

    pub fn record(&mut self, simulation: &Simulation) {
        if self.written.is_ok() {
            let people = (1..).zip(simulation.handles().iter().copied());
            self.written = self.frames.write(&mut self.file.writer, simulation.world(), people);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.written.is_err()
    }

    /// Puts the file in place.
    pub fn finish(mut self) -> Result<()> {
        let written = self.written.and_then(|()| self.frames.finish(&mut self.file.writer));
        self.file.finish(written)
    }
}
