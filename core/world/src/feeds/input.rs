//! Taking samples in.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use teem_simd::maths::{Real, wrap_angle};
use teem_table::error::{Error, check_range};
use teem_table::{Handle, Row, limits};

use super::{Filter, FilterSettings, Filters, HISTORY, History, Point, Realm, Waypoint};
use crate::ranges::check_angle;

/// Seconds between the copies of a first sample that fill the history.
const FILL_INTERVAL: f32 = 0.01;
/// Samples after a reset that the latency is settled by.
const SETTLING_SAMPLES: u32 = 3;
/// Seconds of the longest interval that they may suggest.
const SETTLING_INTERVAL: f32 = 1.1;

/// Where a fed character was at one time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// Seconds on the clock of [`World::time`](crate::World::time), within a day of now.
    pub time: f64,
    /// Metres, within 20 km of the origin on each axis.
    pub position: [f32; 3],
    /// How far off the position may be along each axis, from 0 to 20,000 metres, as from quantisation.
    /// The filter takes the straightest line through these boxes. Default 0.
    pub error: [f32; 3],
    /// Radians from +Z towards +X, within ±10,000, as are the next two.
    pub yaw: f32,
    /// Radians that it looks up. Default 0.
    pub pitch: f32,
    /// Radians that its left side is raised. The avatar family drops it. Default 0.
    pub roll: f32,
    /// A number of your own for the map that it is on. Default 0.
    pub space: u32,
    /// The character in whose frame the position and the angles are. Default: none, for the world's.
    pub vehicle: Option<Handle>,
    /// Takes the height from the ground, unless it is on a vehicle. Default false.
    pub on_ground: bool,
}

impl Sample {
    /// An exact, level sample.
    pub fn new(time: f64, position: impl Into<[f32; 3]>, yaw: f32) -> Self {
        let position = position.into();
        Self {
            time,
            position,
            error: [0.0; 3],
            yaw,
            pitch: 0.0,
            roll: 0.0,
            space: 0,
            vehicle: None,
            on_ground: false,
        }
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
        check_angle("a sample's yaw", self.yaw)?;
        check_angle("a sample's pitch", self.pitch)?;
        check_angle("a sample's roll", self.roll)
    }

    pub(crate) fn realm(&self) -> Realm {
        Realm { space: self.space, vehicle: self.vehicle }
    }

    fn point(&self) -> Point {
        let yaw = wrap_angle(self.yaw);
        let pitch = wrap_angle(self.pitch);
        Point { position: self.position, error: self.error, yaw, pitch }
    }

    /// Takes the position and the error that a dumb filter would, after `stored`, in the same realm: a
    /// change of precision causes no jump.
    pub(crate) fn steadied(self, stored: &Sample) -> Self {
        let point = self.point();
        if point.is_alike(stored.error) || !point.contains(stored.position) {
            return self;
        }
        let is_finer =
            Vec3::from(self.error).length_squared() < Vec3::from(stored.error).length_squared();
        Self {
            position: stored.position,
            error: if is_finer { self.error } else { stored.error },
            ..self
        }
    }
}

/// A filter that stands at `sample`, until its next sample replaces all history.
pub(super) fn reset(
    settings: &FilterSettings,
    sample: &Sample,
    now: f64,
    old: &Filter,
) -> (Filter, History) {
    let age = (now - sample.time) as f32;
    let point = sample.point();
    let waypoint =
        |age| Waypoint { age, position: point.position, yaw: point.yaw, pitch: point.pitch };
    let filter = Filter {
        latency: settings.initial_latency,
        ideal: if old.ideal > 0.0 { old.ideal } else { settings.initial_latency }
            .at_least(settings.minimum_latency),
        newest_age: age,
        source: 1,
        uniform: HISTORY as u32,
        from: waypoint(age + 2.0 * FILL_INTERVAL),
        to: waypoint(age + FILL_INTERVAL),
        ..Filter::default()
    };
    let offsets = std::array::from_fn(|back| FILL_INTERVAL * back as f32);
    let newest_time = f64::NEG_INFINITY;
    let points = [point; HISTORY];
    (filter, History { offsets, newest_time, points, roll: sample.roll, ..History::default() })
}

/// What became of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    /// It was no newer than the newest.
    Dropped,
    /// It is now the newest.
    Added,
    /// It was the first after a reset, and replaced all history.
    First,
    /// It was too far away to be walked to, and replaced all history.
    Snapped,
}

impl History {
    /// Whether it can have gone this far since its newest sample: any way at twice its speed, or straight on.
    #[inline]
    fn explains(&self, settings: &FilterSettings, travel: Vec3, seconds: f32) -> bool {
        let onwards = Vec3::from(self.velocity) * seconds;
        travel.length() <= self.reach(settings, 0.0, seconds)
            || travel.distance(onwards) <= settings.snap_distance + onwards.length() / 4.0
    }

    /// How far it can have gone in any direction, on something that has this speed. A silence explains only so much.
    #[inline]
    pub(crate) fn reach(&self, settings: &FilterSettings, carried: f32, seconds: f32) -> f32 {
        settings.snap_distance
            + 2.0 * (self.speed + carried) * seconds.at_most((2.0 * self.offsets[1]).at_least(2.0))
    }
}

impl Filters {
    /// Takes a sample into one. `is_comparable` tells whether it is in the same realm as the newest.
    #[inline]
    pub fn take(
        &mut self,
        settings: &FilterSettings,
        row: usize,
        sample: &Sample,
        is_comparable: bool,
        now: f64,
    ) -> Taken {
        let (block, lane) = self.lanes.lane_mut(row);
        let history = &mut self.histories.lane_mut(row).0[lane];
        let newest_time = history.newest_time;
        if sample.time <= newest_time {
            return Taken::Dropped;
        }
        let is_first = newest_time == f64::NEG_INFINITY;
        let interval = (sample.time - newest_time) as f32;
        let travel = Vec3::from(sample.position) - Vec3::from(history.points[0].position);
        let is_jump = is_comparable && !history.explains(settings, travel, interval);
        let velocity = if is_comparable {
            (travel / interval.at_least(1e-3)).clamp_length_max(limits::SPEED)
        } else {
            Vec3::ZERO
        };
        let speed = if is_comparable { velocity.length() } else { history.speed };
        if is_first || is_jump {
            let old = Filter::get(block, lane);
            let (mut filter, fresh) = reset(settings, sample, now, &old);
            *history = History { velocity: velocity.into(), newest_time: sample.time, ..fresh };
            if !is_first {
                filter.latency = old.latency;
            }
            filter.set(block, lane);
            return if is_first { Taken::First } else { Taken::Snapped };
        }
        let count = (history.count + 1).min(HISTORY as u32);
        let age = (now - sample.time) as f32;
        let one_more = |count: u32| (count + 1).min(HISTORY as u32);
        let is_uniform = sample.error == history.points[0].error;
        one_more(if is_uniform { u32::get(&block.uniform, lane) } else { 0 })
            .set(&mut block.uniform, lane);
        one_more(u32::get(&block.source, lane)).set(&mut block.source, lane);
        age.set(&mut block.newest_age, lane);
        for back in (1..HISTORY).rev() {
            history.points[back] = history.points[back - 1];
            history.offsets[back] = history.offsets[back - 1] + interval;
        }
        history.points[0] = sample.point();
        history.newest_time = sample.time;
        history.speed = speed;
        history.velocity = velocity.into();
        history.count = count;
        history.roll = sample.roll;

        let mean_interval = |intervals: usize| history.offsets[intervals] / intervals as f32;
        let intervals = count as usize - 1;
        let lead = (intervals > 0).then(|| {
            settings.latency_intervals.at_most(intervals as f32) * mean_interval(intervals)
        });
        if settings.settles_at_once
            && count <= SETTLING_SAMPLES
            && mean_interval(count as usize) < SETTLING_INTERVAL
        {
            // Until there are enough samples, the usual rule would aim too low.
            let wanted = age + settings.latency_intervals * mean_interval(count as usize);
            let wanted = wanted.within(settings.minimum_latency, limits::LATENCY);
            if count == 1 && wanted > f32::get(&block.latency, lane) {
                // It has only stood so far, so its playback can go back unseen.
                let first = age + interval;
                2.set(&mut block.source, lane);
                wanted.set(&mut block.latency, lane);
                (first + 2.0 * FILL_INTERVAL).set(&mut block.from.age, lane);
                (first + FILL_INTERVAL).set(&mut block.to.age, lane);
            }
            wanted.set(&mut block.ideal, lane);
        } else if let Some(lead) = lead {
            lead.set(&mut block.lead, lane);
        }
        Taken::Added
    }

    /// The sample that is this many before the newest, without its realm.
    pub(crate) fn stored(&self, row: usize, back: usize, now: f64) -> Sample {
        let history = self.history(row);
        let Point { position, error, yaw, pitch } = history.points[back];
        let time = if back == 0 && history.newest_time.is_finite() {
            history.newest_time
        } else {
            now - f64::from(self.lanes.get(row).newest_age + history.offsets[back])
        };
        Sample { error, pitch, roll: history.roll, ..Sample::new(time, position, yaw) }
    }
}
