//! Turns time-stamped samples into smooth motion, by replaying them slightly in the past.
//!
//! Stamps are `f64`, but everything that lanes see is an `f32` age: seconds before now. Ages stay
//! small, so a month-old world is as smooth as a new one.

pub(crate) mod boids;
mod custom;
mod extras;
mod input;
pub mod kernel;
mod realm;
pub mod reference;
pub mod ride;
mod settings;
#[cfg(test)]
mod tests;

pub use boids::FlockSettings;
pub use custom::{BatchFilter, FilterBatch};
pub use extras::{Awaited, Extras, Gap, Mark, Whence};
pub(crate) use input::stored;
pub use input::{Sample, Taken, push, reset};
pub(crate) use realm::Axes;
pub use realm::{Pose, Realm, Whereabouts};
pub use settings::{FilterId, FilterSettings, Filtering};

use bytemuck::{Pod, Zeroable};

use crate::table::{Whole, record, row};

/// Samples remembered per character.
pub(crate) const HISTORY: usize = 8;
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
    fn is_alike(&self, error: [f32; 3]) -> bool {
        (0..3).all(|axis| (self.error[axis] - error[axis]).abs() <= ALIKE)
    }

    fn contains(&self, position: [f32; 3]) -> bool {
        (0..3).all(|axis| {
            let (centre, error) = (self.position[axis], self.error[axis]);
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
    /// One character's filter.
    Filter in FilterBlock {
        /// Seconds by which playback trails now.
        latency: f32,
        /// What the latency is moving towards.
        ideal: f32,
        /// Whether a sample has brought a new `lead`.
        fresh: u32,
        /// Seconds by which playback should trail the newest sample.
        lead: f32,
        /// The ring's newest slot.
        head: u32,
        /// The age in that slot.
        newest_age: f32,
        /// The age in each slot.
        ages: [f32; HISTORY],
        /// The segment's start.
        from: Waypoint,
        /// The segment's end.
        to: Waypoint,
        /// The centre of the box of the sample that `to` came from.
        source_position: [f32; 3],
        /// Half the size of that box.
        source_error: [f32; 3],
        /// The newest stamp, or −∞ when the next sample replaces all history.
        newest_time: Whole<f64>,
        /// Samples accepted since the reset, up to the size of the ring.
        count: u32,
        /// Metres per second between the two newest samples.
        speed: f32,
        /// That of the newest sample, in a filter that keeps it.
        roll: f32,
        /// The code of its [`Filtering`].
        style: u32,
        /// The ring.
        points: Whole<[Point; HISTORY]>,
    }
}
