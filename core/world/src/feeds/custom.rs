//! Filters that users supply.

use teem_table::Handle;

use super::{HISTORY, Sample};

/// A filter of your own, for [`World::add_filter`](crate::World::add_filter).
///
/// For runs to repeat and snapshots to resume, its results should follow from the batch alone.
pub trait BatchFilter: Send + Sync {
    /// Moves everyone who has this filter. It is called once in each step, if anyone has.
    fn update(&mut self, batch: &mut FilterBatch);
}

/// Everyone who has one [`BatchFilter`]. Positions and angles start as they were after the last step.
/// A character keeps those if any of its results is NaN or beyond ±20,000.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct FilterBatch {
    /// The world's time at the end of this step.
    pub time: f64,
    /// Seconds in this step.
    pub dt: f32,
    /// Metres, in the world.
    pub positions: Vec<[f32; 3]>,
    /// Metres per second.
    pub velocities: Vec<[f32; 3]>,
    /// Yaw, pitch and roll, in radians.
    pub angles: Vec<[f32; 3]>,
    pub(crate) handles: Vec<Handle>,
    pub(crate) samples: Vec<[Sample; HISTORY]>,
}

impl FilterBatch {
    /// Who they are, in the order of the other lists.
    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    /// The last eight samples of one of them, newest first. Until there are eight, the first is repeated.
    ///
    /// # Panics
    ///
    /// If `index` is not that of one of the [handles](Self::handles).
    pub fn samples(&self, index: usize) -> &[Sample] {
        &self.samples[index]
    }

    pub(crate) fn clear(&mut self) {
        self.handles.clear();
        self.samples.clear();
        self.positions.clear();
        self.velocities.clear();
        self.angles.clear();
    }
}
