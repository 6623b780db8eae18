//! Settings, and taking samples in.

use teem_simd::maths::{Real, wrap_angle};

use super::{Filter, FilterBlock, HISTORY, Point, Waypoint};
use crate::error::{Error, check_range};
use crate::limits;
use crate::table::{Row, Whole};

/// Seconds between the copies of a first sample that fill the ring.
const FILL_INTERVAL: f32 = 0.01;

/// Where a fed character was at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// Seconds on the clock of [`World::time`](crate::World::time), within a day of now.
    pub time: f64,
    /// Metres.
    pub position: [f32; 3],
    /// How far off the position may be along each axis, in metres, as from quantisation. The
    /// filter takes the straightest line through these boxes. Default 0.
    pub error: [f32; 3],
    /// Radians from +Z towards +X.
    pub yaw: f32,
    /// Radians. Default 0.
    pub pitch: f32,
}

impl Sample {
    /// An exact, level sample.
    pub fn new(time: f64, position: impl Into<[f32; 3]>, yaw: f32) -> Self {
        Self { time, position: position.into(), error: [0.0; 3], yaw, pitch: 0.0 }
    }

    pub(crate) fn check(&self, now: f64) -> Result<(), Error> {
        let age = (now - self.time) as f32;
        check_range("a sample's age", age, -limits::DURATION, limits::DURATION)?;
        for axis in 0..3 {
            check_range(
                "a sample's position",
                self.position[axis],
                -limits::EXTENT,
                limits::EXTENT,
            )?;
            check_range("a sample's error", self.error[axis], 0.0, limits::EXTENT)?;
        }
        check_range("a sample's yaw", self.yaw, -limits::ANGLE, limits::ANGLE)?;
        check_range("a sample's pitch", self.pitch, -limits::ANGLE, limits::ANGLE)
    }

    fn point(&self) -> Point {
        let (yaw, pitch) = (wrap_angle(self.yaw), wrap_angle(self.pitch));
        Point { position: self.position, error: self.error, yaw, pitch }
    }
}

/// How far in the past fed characters are shown.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FilterSettings {
    /// Update intervals by which playback trails the newest sample, 0 to 7. Default 2.
    pub latency_intervals: f32,
    /// The least latency aimed for, 0 to 60 seconds. Default 0.1.
    pub minimum_latency: f32,
    /// The latency of a new or teleported character, 0 to 60 seconds. Default 0.3.
    pub initial_latency: f32,
    /// The fastest that latency changes, 0 to 1 seconds per second. Default 1.
    pub latency_rate: f32,
    /// A gap of under a second to the ideal latency is raised to this power, 0 to 8, to scale
    /// that rate. Higher is steadier and slower to adapt. Default 2.
    pub latency_curve_power: u8,
}

impl Default for FilterSettings {
    fn default() -> Self {
        Self {
            latency_intervals: 2.0,
            minimum_latency: 0.1,
            initial_latency: 0.3,
            latency_rate: 1.0,
            latency_curve_power: 2,
        }
    }
}

impl FilterSettings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        check_range("latency_intervals", self.latency_intervals, 0.0, 7.0)?;
        check_range("minimum_latency", self.minimum_latency, 0.0, 60.0)?;
        check_range("initial_latency", self.initial_latency, 0.0, 60.0)?;
        check_range("latency_rate", self.latency_rate, 0.0, 1.0)?;
        check_range("latency_curve_power", self.latency_curve_power.into(), 0.0, 8.0)
    }

    /// `latency` moved towards `ideal` for `dt` seconds.
    #[inline(always)]
    pub(super) fn adapt<R: Real>(&self, latency: R, ideal: R, dt: f32) -> R {
        let gap = ideal - latency;
        let closeness = gap.magnitude().at_most(gap.constant(1.0));
        let mut limit = gap.constant(self.latency_rate * dt);
        for _ in 0..self.latency_curve_power {
            limit = limit * closeness;
        }
        latency + gap.within(-limit, limit)
    }
}

/// A filter that stands at `sample`, until its next sample replaces all history.
pub fn reset(settings: &FilterSettings, sample: &Sample, now: f64, ideal: f32) -> Filter {
    let (age, point) = ((now - sample.time) as f32, sample.point());
    let waypoint =
        |age| Waypoint { age, position: point.position, yaw: point.yaw, pitch: point.pitch };
    Filter {
        latency: settings.initial_latency,
        ideal: ideal.at_least(settings.minimum_latency),
        head: HISTORY as u32 - 1,
        newest_age: age,
        ages: std::array::from_fn(|slot| age + FILL_INTERVAL * (HISTORY - 1 - slot) as f32),
        from: waypoint(age + 2.0 * FILL_INTERVAL),
        to: waypoint(age + FILL_INTERVAL),
        source_position: point.position,
        source_error: point.error,
        newest_time: Whole(f64::NEG_INFINITY),
        points: Whole([point; HISTORY]),
        ..Filter::default()
    }
}

/// Takes a sample into one lane, unless it is no newer than the newest.
#[inline]
pub fn push(
    settings: &FilterSettings,
    block: &mut FilterBlock,
    lane: usize,
    sample: &Sample,
    now: f64,
) {
    let newest_time = block.newest_time[lane];
    if sample.time <= newest_time {
        return;
    }
    if newest_time == f64::NEG_INFINITY {
        reset(settings, sample, now, f32::get(&block.ideal, lane)).set(block, lane);
        block.newest_time[lane] = sample.time;
        return;
    }
    let head = (u32::get(&block.head, lane) as usize + 1) % HISTORY;
    let count = (u32::get(&block.count, lane) + 1).min(HISTORY as u32);
    let age = (now - sample.time) as f32;
    block.newest_time[lane] = sample.time;
    block.points[lane][head] = sample.point();
    age.set(&mut block.ages[head], lane);
    age.set(&mut block.newest_age, lane);
    (head as u32).set(&mut block.head, lane);
    count.set(&mut block.count, lane);

    let intervals = count as usize - 1;
    if intervals > 0 {
        let oldest = f32::get(&block.ages[(head + HISTORY - intervals) % HISTORY], lane);
        let intervals = intervals as f32;
        let lead = settings.latency_intervals.at_most(intervals) * (oldest - age) / intervals;
        lead.set(&mut block.lead, lane);
        1.set(&mut block.fresh, lane);
    }
}
