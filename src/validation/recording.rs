//! Trajectories, and what can be read from them.

use crate::Movement;
use glam::Vec3;

use crate::{Overrides, Scenario, ScenarioError, Simulation};

pub(super) const FRAME_RATE: f32 = 30.0;

pub(super) struct Setup {
    pub movement: Movement,
    pub seed: u64,
}

/// One person's position in each frame, until it left or the run ended.
pub(super) struct Track {
    pub points: Vec<Vec3>,
    pub has_left: bool,
}

impl Setup {
    /// Runs a scenario for at most `seconds`, or until it is empty.
    pub fn record(&self, text: &str, seconds: f32) -> Result<Vec<Track>, ScenarioError> {
        let overrides = Overrides {
            movement: Some(self.movement),
            seed: Some(self.seed),
            threads: 1,
            ..Overrides::default()
        };
        let text = text.replace("[[group]]", "[[group]]\nradius = 0.2");
        let mut simulation = Simulation::new(&Scenario::parse(&text, "validation")?, &overrides)?;
        let mut tracks: Vec<Track> = simulation
            .handles()
            .iter()
            .map(|_| Track { points: Vec::new(), has_left: false })
            .collect();
        for _ in 0..=(seconds * FRAME_RATE) as usize {
            for (track, position) in tracks.iter_mut().zip(simulation.positions()) {
                track.points.extend(position.map(Vec3::from));
                track.has_left = position.is_none();
            }
            if simulation.world().is_empty() {
                break;
            }
            simulation.step().map_err(ScenarioError::Overrides)?;
        }
        Ok(tracks)
    }
}

impl Track {
    /// The time at which `test` first holds, or NaN.
    pub fn time_when(&self, test: impl Fn(Vec3) -> bool) -> f32 {
        self.points
            .iter()
            .position(|&point| test(point))
            .map_or(f32::NAN, |frame| frame as f32 / FRAME_RATE)
    }

    /// The mean speed along the ground, climbs included, over the steps that start where `test` holds.
    pub fn speed_where(&self, test: impl Fn(Vec3) -> bool) -> f32 {
        mean(
            self.points
                .windows(2)
                .filter(|step| test(step[0]))
                .map(|step| step[0].distance(step[1]) * FRAME_RATE),
        )
    }
}

pub(super) fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) =
        values.fold((0.0, 0.0), |(sum, count), value| (sum + f64::from(value), count + 1.0));
    (sum / count) as f32
}

/// The greatest, or NaN if any is.
pub(super) fn worst(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(f32::MIN, |most, value| if most.is_nan() || value <= most { most } else { value })
}

/// When the last person left, or NaN if one never did.
pub(super) fn time_to_empty(tracks: &[Track]) -> f32 {
    worst(tracks.iter().map(|track| {
        if track.has_left { track.points.len() as f32 / FRAME_RATE } else { f32::NAN }
    }))
}

/// People per second past `x`, from the first to the last.
pub(super) fn flow_past(tracks: &[Track], x: f32) -> f32 {
    let times = || tracks.iter().map(|track| track.time_when(|point| point.x >= x));
    (tracks.len() - 1) as f32 / (worst(times()) + worst(times().map(|time| -time)))
}
