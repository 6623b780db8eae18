//! The part of a round that draws.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use teem::Simulation;

/// What the last frame of a round took.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Drawn {
    pub adapter: String,
    pub drawn: usize,
    pub draw_calls: usize,
    pub upload_bytes: usize,
}

#[cfg(feature = "render")]
pub struct Drawing {
    shooting: crate::shooting::Shooting,
    counts: teem::FrameCounts,
}

#[cfg(feature = "render")]
impl Drawing {
    const SIZE: [u32; 2] = [1920, 1080];
    /// The GPU's passes, and what they are called beside the CPU's.
    const PASSES: [[&str; 2]; 4] = [
        ["shadows_near", "gpu shadows near"],
        ["shadows_middle", "gpu shadows middle"],
        ["shadows_far", "gpu shadows far"],
        ["picture", "gpu picture"],
    ];

    pub fn new(simulation: &Simulation) -> Result<Self> {
        let shooting = crate::shooting::Shooting::new(simulation, Self::SIZE, Default::default())?;
        Ok(Self { shooting, counts: Default::default() })
    }

    /// Draws a frame, and gives the time of each pass.
    pub fn frame(&mut self, simulation: &Simulation) -> Result<Vec<(&'static str, Duration)>> {
        self.shooting.keep_up(simulation);
        let (picture, posing) = self.shooting.draw(simulation)?;
        self.counts = picture.counts;
        let mut times = vec![("pose", posing), ("prepare", picture.preparing)];
        for [pass, name] in Self::PASSES {
            let adapter = self.shooting.renderer.adapter();
            let timed = picture.gpu_times.iter().find(|timed| timed.0 == pass);
            times.push((
                name,
                timed.ok_or_else(|| anyhow::anyhow!("{adapter} cannot time its passes"))?.1,
            ));
        }
        Ok(times)
    }

    pub fn poses(&self) -> &teem::Poses {
        &self.shooting.poses
    }

    pub fn drawn(&self) -> Drawn {
        let teem::FrameCounts { drawn, draw_calls, upload_bytes, .. } = self.counts;
        Drawn { adapter: self.shooting.renderer.adapter().into(), drawn, draw_calls, upload_bytes }
    }
}

#[cfg(not(feature = "render"))]
pub enum Drawing {}

#[cfg(not(feature = "render"))]
impl Drawing {
    pub fn new(_: &Simulation) -> Result<Self> {
        anyhow::bail!("this build of teem lacks the `render` feature")
    }

    pub fn frame(&mut self, _: &Simulation) -> Result<Vec<(&'static str, Duration)>> {
        match *self {}
    }

    pub fn poses(&self) -> &teem::Poses {
        match *self {}
    }

    pub fn drawn(&self) -> Drawn {
        match *self {}
    }
}
