//! Turns time-stamped samples into smooth motion, by replaying them slightly in the past.
//!
//! Stamps are `f64`, but everything that lanes see is an `f32` age: seconds before now. Ages stay
//! small, so a month-old world is as smooth as a new one.

pub(crate) mod boids;
mod custom;
mod extras;
mod flocks;
mod input;
pub mod kernel;
mod pass;
mod realm;
pub mod reference;
pub mod ride;
mod samples;
mod settings;
mod snapshot;
mod specials;
mod stream;
#[cfg(test)]
mod tests;

pub use boids::FlockSettings;
use bytemuck::{Pod, Zeroable};
pub use custom::{BatchFilter, FilterBatch};
pub use extras::{Awaited, Extras, Gap, Mark, Whence};
use input::reset;
pub use input::{Sample, Taken};
pub use realm::{Realm, Whereabouts};
pub(crate) use samples::{Feeding, Feeds};
pub use settings::{FilterId, FilterSettings, Filtering};
use teem_simd::{LANES, prefetch_whole};
use teem_table::{Columns, Whole, record, row};

/// Samples remembered per character.
pub(crate) const HISTORY: usize = 8;
/// In place of a lead.
const NO_LEAD: f32 = -1.0;
/// Errors that agree within this many metres on every axis are the same precision.
const ALIKE: f32 = 0.0004;
/// Seconds. Keeps a segment's length positive where rounding has merged two ages.
const SHORTEST_SEGMENT: f32 = 1e-6;

record! {
    /// A sample without its time: eight floats, so that one transpose puts eight of them in lanes.
    #[derive(Pod, Zeroable)]
    #[repr(C, align(32))]
    Point {
        /// Metres.
        position: [f32; 3],
        /// Half the size of its box.
        error: [f32; 3],
        /// Radians.
        yaw: f32,
        /// Radians.
        pitch: f32,
    }
}

impl Point {
    #[inline]
    fn is_alike(&self, error: [f32; 3]) -> bool {
        (0..3).all(|axis| (self.error[axis] - error[axis]).abs() <= ALIKE)
    }

    #[inline]
    fn contains(&self, position: [f32; 3]) -> bool {
        (0..3).all(|axis| {
            let centre = self.position[axis];
            let error = self.error[axis];
            centre - error <= position[axis] && position[axis] < centre + error
        })
    }
}

row! {
    /// One end of the segment being played.
    Waypoint in WaypointBlock {
        /// Seconds before now.
        age: f32,
        /// Metres.
        position: [f32; 3],
        /// Radians.
        yaw: f32,
        /// Radians.
        pitch: f32,
    }
}

row! {
    /// What every tick reads of one character's filter. A large crowd waits for memory, so it is kept small.
    Filter in FilterBlock {
        /// Seconds by which playback trails now.
        latency: f32,
        /// What the latency is moving towards.
        ideal: f32,
        /// Seconds by which playback should trail the newest sample, from its arrival until the next tick.
        lead: f32 = NO_LEAD,
        /// That of the newest sample.
        newest_age: f32,
        /// How many samples have come after the one that `to` is from, up to `HISTORY`.
        source: u32,
        /// How many of the newest samples have the very same error, up to as many.
        uniform: u32,
        /// The segment's start.
        from: Waypoint,
        /// The segment's end.
        to: Waypoint,
    }
}

record! {
    /// A filter's samples, newest first. Only a new segment reads them, and then mostly the first two cache lines.
    #[repr(C, align(64))]
    History {
        /// Seconds by which each is older than the newest.
        offsets: [f32; HISTORY],
        /// Where each was.
        points: [Point; HISTORY],
        /// The newest stamp, or −∞ when the next sample replaces all history.
        newest_time: f64,
        /// Samples accepted since the reset, up to `HISTORY`.
        count: u32,
        /// Metres per second between the two newest samples, or 0 if that was a jump.
        speed: f32,
        /// The same even after a jump, which may have been the start of something fast.
        velocity: [f32; 3],
        /// That of the newest sample, in a filter that keeps it.
        roll: f32,
    }
}

teem_table::columns! {
    /// The filters of one table.
    #[derive(Default)]
    pub struct Filters {} with {
        /// What every tick reads.
        pub lanes: Columns<Filter> as "filter",
        /// What only a new sample or a new segment does.
        pub histories: Columns<Whole<History>> as "filter",
        /// The code of each one's [`Filtering`].
        pub styles: Columns<u32> as "filter.style",
    }
}

impl Filters {
    /// Has one stand at `sample`, until its next sample replaces all history.
    pub fn reset(&mut self, settings: &FilterSettings, row: usize, sample: &Sample, now: f64) {
        let (filter, history) = reset(settings, sample, now, &self.lanes.get(row));
        self.lanes.set(row, filter);
        self.histories.set(row, Whole(history));
    }

    /// Starts loading all that a sample changes, so that the waits for it overlap.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let block = self.lanes.block_of(row);
        prefetch_whole(self.history(row));
        prefetch_whole(&block.lead);
        prefetch_whole(&block.newest_age);
        prefetch_whole(&block.source);
        prefetch_whole(&block.uniform);
    }

    /// One's kind of filter.
    #[inline(always)]
    pub fn style(&self, row: usize) -> Filtering {
        Filtering::from_code(self.styles.get(row))
    }

    /// One's samples.
    #[inline(always)]
    pub fn history(&self, row: usize) -> &History {
        &self.histories.block_of(row)[row % LANES]
    }

    /// One's samples, to change.
    #[inline(always)]
    pub(crate) fn history_mut(&mut self, row: usize) -> &mut History {
        &mut self.histories.lane_mut(row).0[row % LANES]
    }
}
