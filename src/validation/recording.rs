//! Trajectories, and what can be read from them.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::plan::{Plan, Point};
use crate::{Loader, Movement, Overrides, Scenario, ScenarioError, Simulation};

/// Seconds after which a set-up that should empty counts as locked.
pub(super) const PATIENCE: f32 = 600.0;
/// Seconds before and after a moment over which a speed is taken.
const SPEED_WINDOW: f32 = 0.4;

/// How set-ups are run.
#[derive(Clone)]
pub(super) struct Trials {
    pub movement: Movement,
    pub seeds: Vec<u64>,
}

/// One person's position in each frame, from when it came until it left or the run ended.
pub(super) struct Track {
    first_frame: usize,
    pub frame_rate: f32,
    pub points: Vec<Vec3>,
    pub has_left: bool,
}

impl Trials {
    pub fn new(movement: &Movement, seeds: &Range<u64>) -> Self {
        Self { movement: *movement, seeds: seeds.clone().collect() }
    }

    /// The mean over the seeds of some figures of a scenario, which runs for at most `seconds`, or until it is empty.
    pub fn mean<const N: usize>(
        &self,
        text: &str,
        seconds: f32,
        measure: impl Fn(&[Track]) -> [f32; N] + Sync,
    ) -> Result<[f32; N], ScenarioError> {
        self.mean_with_files(text, &Loader::default(), seconds, measure)
    }

    /// The same, where it names files.
    pub fn mean_with_files<const N: usize>(
        &self,
        text: &str,
        loader: &Loader,
        seconds: f32,
        measure: impl Fn(&[Track]) -> [f32; N] + Sync,
    ) -> Result<[f32; N], ScenarioError> {
        let scenario = Scenario::parse(text, "validation")?;
        let run = |&seed: &u64| {
            let overrides = Overrides {
                movement: Some(self.movement),
                seed: Some(seed),
                threads: 1,
                loader: loader.clone(),
                ..Overrides::default()
            };
            record(Simulation::new(&scenario, &overrides)?, seconds).map(|tracks| measure(&tracks))
        };
        let runs = self.seeds.par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>, _>>()?;
        Ok(std::array::from_fn(|figure| mean(runs.iter().map(|run| run[figure]))))
    }

    /// The mean [steady flow](Passage::flow) across a plan's line.
    pub fn flow(&self, plan: &Plan) -> Result<f32, ScenarioError> {
        Ok(self
            .mean(&plan.text(), PATIENCE, |tracks| [Passage::across(tracks, plan.line).flow()])?[0])
    }
}

fn record(mut simulation: Simulation, seconds: f32) -> Result<Vec<Track>, ScenarioError> {
    let frame_rate = simulation.scenario().tick_rate();
    let track = |_| Track { first_frame: 0, frame_rate, points: Vec::new(), has_left: false };
    let mut tracks: Vec<Track> = simulation.handles().iter().map(track).collect();
    for frame in 0..=(seconds * frame_rate) as usize {
        for (track, position) in tracks.iter_mut().zip(simulation.positions()) {
            if track.points.is_empty() {
                track.first_frame = frame;
            }
            track.points.extend(position.map(Vec3::from));
            track.has_left = position.is_none() && !track.points.is_empty();
        }
        if simulation.is_over() {
            break;
        }
        simulation.step().map_err(ScenarioError::Overrides)?;
    }
    Ok(tracks)
}

impl Track {
    fn time(&self, index: usize) -> f32 {
        (self.first_frame + index) as f32 / self.frame_rate
    }

    fn at(&self, seconds: f32) -> Option<Vec3> {
        let frame = (seconds * self.frame_rate).round() as usize;
        self.points.get(frame.checked_sub(self.first_frame)?).copied()
    }

    /// The time at which `test` first holds, or NaN.
    pub fn time_when(&self, test: impl Fn(Vec3) -> bool) -> f32 {
        self.points.iter().position(|&point| test(point)).map_or(f32::NAN, |index| self.time(index))
    }

    /// When it first crossed a line, and how many metres from that one's start. They are NaN if it never did.
    pub fn crossing(&self, line: [Point; 2]) -> (f32, f32) {
        let [from, to] = line.map(Vec2::from);
        let (along, length) = (to - from).normalize_and_length();
        let side = |point: Vec3| along.perp_dot(point.xz() - from) < 0.0;
        for (index, step) in self.points.windows(2).enumerate() {
            let metres = along.dot(step[1].xz() - from);
            if side(step[0]) != side(step[1]) && (0.0..=length).contains(&metres) {
                return (self.time(index + 1), metres);
            }
        }
        (f32::NAN, f32::NAN)
    }

    /// The mean speed across the map, over the steps that start where `test` holds.
    pub fn speed_where(&self, test: impl Fn(Vec3) -> bool) -> f32 {
        let steps = self.points.windows(2).filter(|step| test(step[0]));
        mean(steps.map(|step| step[0].xz().distance(step[1].xz()) * self.frame_rate))
    }
}

/// When each person passed some place, in order. It is empty unless all did, and left.
pub(super) struct Passage(Vec<f32>);

impl Passage {
    pub fn new(tracks: &[Track], time: impl Fn(&Track) -> f32) -> Self {
        let passed =
            |track: &Track| Some(time(track)).filter(|time| track.has_left && !time.is_nan());
        let mut times: Vec<f32> =
            tracks.iter().map(passed).collect::<Option<_>>().unwrap_or_default();
        times.sort_by(f32::total_cmp);
        Self(times)
    }

    pub fn across(tracks: &[Track], line: [Point; 2]) -> Self {
        Self::new(tracks, |track| track.crossing(line).0)
    }

    /// The places in the order of those at 10% and at 90%, between whom the flow counts as steady.
    fn steady(&self) -> [usize; 2] {
        [self.0.len() / 10, self.0.len() * 9 / 10]
    }

    fn window(&self) -> [f32; 2] {
        self.steady().map(|place| self.0.get(place).copied().unwrap_or(f32::NAN))
    }

    /// People per second while it is steady, or NaN.
    pub fn flow(&self) -> f32 {
        let [first, last] = self.steady();
        let [start, end] = self.window();
        (last - first) as f32 / (end - start)
    }

    /// The means over that time of the people per square metre in a zone, and of their speed.
    pub fn density_and_speed(&self, tracks: &[Track], zone: [Point; 2]) -> [f32; 2] {
        let [min, max] = zone.map(Vec2::from);
        let is_inside = |point: Vec3| point.xz().cmpge(min).all() && point.xz().cmplt(max).all();
        let [start, end] = self.window();
        let mut densities = Vec::new();
        let mut speeds = Vec::new();
        for tenth in 0..((end - start) * 10.0) as usize {
            let now = start + tenth as f32 / 10.0;
            let inside = || tracks.iter().filter(|track| track.at(now).is_some_and(is_inside));
            let speed = |track: &Track| {
                let moved = track.at(now + SPEED_WINDOW)? - track.at(now - SPEED_WINDOW)?;
                Some(moved.length() / (2.0 * SPEED_WINDOW))
            };
            densities.push(inside().count() as f32 / (max - min).element_product());
            speeds.push(mean(inside().filter_map(speed)));
        }
        // An empty zone has no speed.
        [mean(densities), mean(speeds.into_iter().filter(|speed| !speed.is_nan()))]
    }
}

pub(super) fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), value| (sum + f64::from(value), count + 1.0));
    (sum / count) as f32
}

/// The greatest, or NaN if any is.
pub(super) fn worst(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(f32::MIN, |most, value| if most.is_nan() || value <= most { most } else { value })
}

/// When the last person left, or NaN if one never did.
pub(super) fn time_to_empty(tracks: &[Track]) -> f32 {
    worst(
        tracks
            .iter()
            .map(|track| if track.has_left { track.time(track.points.len()) } else { f32::NAN }),
    )
}

/// People per second past `x`, from the first to the last.
pub(super) fn flow_past(tracks: &[Track], x: f32) -> f32 {
    let times = || tracks.iter().map(|track| track.time_when(|point| point.x >= x));
    (tracks.len() - 1) as f32 / (worst(times()) + worst(times().map(|time| -time)))
}
