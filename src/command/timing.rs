//! Times per tick, in bounded memory.

use std::time::Duration;

/// A longer run is summed up by its latest ticks, except for the maximum.
const KEPT: u64 = 1 << 17;

/// The times of one pass, or of whole ticks.
pub struct Times {
    pub name: &'static str,
    milliseconds: Vec<f64>,
    count: u64,
    pub max: f64,
}

impl Times {
    pub fn new(name: &'static str, ticks: u64) -> Self {
        Self {
            name,
            milliseconds: Vec::with_capacity(ticks.min(KEPT) as usize),
            count: 0,
            max: 0.0,
        }
    }

    pub fn record(&mut self, time: Duration) {
        let time = time.as_nanos() as f64 / 1e6;
        match self.milliseconds.get_mut((self.count % KEPT) as usize) {
            Some(oldest) => *oldest = time,
            None => self.milliseconds.push(time),
        }
        (self.count, self.max) = (self.count + 1, self.max.max(time));
    }

    /// The time that `share` of the ticks were within. 0 if there were none.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.milliseconds.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = (share * sorted.len() as f64).ceil() as usize;
        sorted.get(rank.saturating_sub(1)).copied().unwrap_or(0.0)
    }
}
