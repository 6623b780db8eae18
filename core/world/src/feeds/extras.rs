//! What only some fed characters have: a vehicle or a space, gaps, and marks on the playback timeline.

use serde::{Deserialize, Serialize};
use teem_simd::maths::{sin_cos, wrap_angle};
use teem_simd::prefetch_whole;
use teem_table::axes::Pose;
use teem_table::body::Body;
use teem_table::error::{Error, check_range};
use teem_table::{Handle, limits};

use super::realm::Crossing;
use super::{Filter, FilterSettings, History, Realm, Waypoint, Whereabouts, reference};
use crate::ranges::check_angle;

/// A known move that a fed character made between two samples, such as a leap. It needs a filter of the
/// avatar family, and a character awaits up to 256.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    /// Seconds on the clock of the samples, within a day of now.
    pub start: f64,
    /// Seconds, from 0 to a day.
    pub duration: f32,
    /// Metres, in the character's own space as it starts, within 20 km on each axis.
    pub offset: [f32; 3],
    /// Radians that it turned to the left, within ±10,000. Default 0.
    pub turn: f32,
}

impl Gap {
    /// A move with no turn.
    pub fn new(start: f64, duration: f32, offset: impl Into<[f32; 3]>) -> Self {
        Self { start, duration, offset: offset.into(), turn: 0.0 }
    }

    pub(crate) fn check(&self, now: f64) -> Result<(), Error> {
        check_range("a gap's age", (now - self.start) as f32, -limits::DURATION, limits::DURATION)?;
        check_range("a gap's duration", self.duration, 0.0, limits::DURATION)?;
        check_angle("a gap's turn", self.turn)?;
        teem_table::placement::check_position(self.offset)
    }

    /// The share of it that is over at `time`.
    fn done(&self, time: f64) -> f32 {
        ((time - self.start) as f32 / self.duration.max(1e-6)).clamp(0.0, 1.0)
    }
}

/// The time that a [`Mark`] counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Whence {
    /// That of the oldest of the eight samples, which is usually past.
    Oldest,
    /// That of the newest sample: the mark comes as the character is seen to arrive there.
    Newest,
    /// The world's: the mark comes about one latency later.
    Now,
    /// Zero, so that it comes in the next step.
    Zero,
}

/// A time on a fed character's playback timeline, which [`Event::Mark`](crate::Event::Mark) reports. It needs
/// a filter of the avatar family, and a character awaits up to 256.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mark {
    /// A number of your own.
    pub tag: u32,
    /// What it counts from.
    pub whence: Whence,
    /// Seconds after that, within a day either way. Default 0.
    pub extra: f32,
    /// Whether the step that passes it shows the pose at that very time. Default false.
    pub holds: bool,
}

impl Mark {
    /// At `whence` itself.
    pub fn new(tag: u32, whence: Whence) -> Self {
        Self { tag, whence, extra: 0.0, holds: false }
    }
}

/// A mark that is still to come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Awaited {
    /// On the clock of the samples.
    pub time: f64,
    /// As [`Mark::tag`].
    pub tag: u32,
    /// As [`Mark::holds`].
    pub holds: bool,
}

/// One character's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[repr(C)]
pub struct Extras {
    /// Those that playback has not left behind.
    pub gaps: Vec<Gap>,
    /// The next to come is last.
    pub marks: Vec<Awaited>,
    /// The realms of its samples.
    pub whereabouts: Whereabouts,
}

/// The ends of a segment, and the latency.
type Playing = (Waypoint, Waypoint, f32);

impl Extras {
    /// Starts loading what every tick reads of it.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        prefetch_whole(&self.gaps);
        prefetch_whole(&self.whereabouts.is_crossing);
    }

    /// Whether it has nothing to say.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.whereabouts.playing == Realm::default()
            && self.gaps.is_empty()
            && self.marks.is_empty()
            && !self.whereabouts.is_crossing
    }

    /// Adds a mark. Of those with one time, the last to be added comes first.
    pub fn await_mark(&mut self, mark: Awaited) {
        self.marks.insert(self.marks.partition_point(|other| other.time >= mark.time), mark);
    }

    /// As [`reference::update`], across realms. The body is where it was shown last.
    pub fn update(
        &mut self,
        settings: &FilterSettings,
        filter: (&mut Filter, &History),
        body: &mut Body,
        dt: f32,
        find: impl Fn(Handle) -> Option<Pose<f32>>,
    ) {
        let shown = Pose::of(body);
        reference::update_in(
            settings,
            filter,
            body,
            dt,
            &mut Crossing { whereabouts: &mut self.whereabouts, find, shown },
        );
    }

    /// Whether [`Self::refine`] has anything to do, at this latency and with a segment that ends at this age.
    #[inline]
    pub fn is_due(&self, now: f64, latency: f32, end: f32) -> bool {
        self.marks.last().is_some_and(|mark| mark.time <= now - f64::from(latency))
            || self.gaps.iter().any(|gap| gap.start < now - f64::from(end))
    }

    /// Reports the marks that playback has passed, with how long ago, and corrects the body for them and for gaps.
    pub fn refine(
        &mut self,
        (from, to, latency): Playing,
        body: &mut Body,
        now: f64,
        mut report: impl FnMut(u32, f32),
    ) {
        let shown = now - f64::from(latency);
        let mut age = latency;
        while let Some(mark) = self.marks.pop_if(|mark| mark.time <= shown) {
            report(mark.tag, (shown - mark.time) as f32);
            if mark.holds {
                age = ((now - mark.time) as f32).min(from.age);
                reference::output(&from, &to, age, body);
            }
        }
        let [start, end, at] = [from.age, to.age, age].map(|age| now - f64::from(age));
        self.gaps.retain(|gap| gap.done(start) < 1.0);
        let span = ((end - start) as f32).max(super::SHORTEST_SEGMENT);
        let (sine, cosine) = sin_cos(from.yaw);
        let is_starved = (from.position, from.yaw) == (to.position, to.yaw);
        for gap in self.gaps.iter().filter(|gap| !is_starved && gap.start < end) {
            // The straight line has spread the move over the whole segment.
            let whole = gap.done(end) - gap.done(start);
            let along = (at - start) as f32 / span;
            let ahead = gap.done(at) - gap.done(start) - whole * along;
            let is_under_way = gap.done(at) > 0.0 && gap.done(at) < 1.0;
            let faster =
                if is_under_way { 1.0 / gap.duration.max(1e-3) } else { 0.0 } - whole / span;
            let [x, y, z] = gap.offset;
            for (axis, offset) in
                [x * cosine + z * sine, y, z * cosine - x * sine].into_iter().enumerate()
            {
                body.position[axis] += offset * ahead;
                body.velocity[axis] += offset * faster;
            }
            let rest =
                wrap_angle(to.yaw - from.yaw - gap.turn * whole) - wrap_angle(to.yaw - from.yaw);
            body.heading =
                wrap_angle(body.heading + rest * along + gap.turn * (ahead + whole * along));
        }
    }
}
