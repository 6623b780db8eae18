//! Samples from a sender that tells when a character rests or jumps. Playback then need never skip ahead.

use teem_table::{Error, Handle, limits};

use super::{Feeding, Filter, Filtering, HISTORY, Sample, Waypoint};

/// Seconds between samples for which a filter's snap distance holds. A longer wait explains as much more.
const SNAP_INTERVAL: f32 = 0.5;
/// Seconds in the segment that a filter stands on while it waits.
const WAIT: f32 = 0.01;

/// Whether playback has passed the newest sample.
fn is_starved(filter: &Filter) -> bool {
    filter.latency <= filter.newest_age
}

impl Feeding<'_> {
    /// Whether a filter shows its samples some time after they come.
    fn plays_back(&self, filtering: Filtering) -> bool {
        filtering.is_avatar() && self.feeds.settings.enabled
    }

    /// Takes a sample that follows on from the newest. The character had stayed there until `rested_until`, if that is given.
    pub(crate) fn feed_onward(
        &mut self,
        handle: Handle,
        sample: Sample,
        rested_until: Option<f64>,
    ) -> Result<(), Error> {
        let (filters, row) = self.crowd.fed(handle)?;
        let plays = self.plays_back(filters.style(row));
        let mut newest = filters.history(row).newest_time;
        if sample.time <= newest {
            self.forget_samples(handle)?;
        } else if let Some(time) = rested_until.filter(|&time| time > newest) {
            let time = time.max(self.clock.time - f64::from(limits::LATENCY));
            let rest =
                Sample { time, ..self.feeds.sample(handle, (filters, row), 0, self.clock.time) };
            // The length of a rest says nothing of how often samples come.
            if plays && is_starved(&filters.lanes.get(row)) {
                self.restart(handle, &rest, true)?
            } else {
                self.feed(handle, rest)?
            }
            newest = time;
        }
        if plays {
            self.wait_where_it_stands(handle)?;
        }
        let waited = ((sample.time - newest) as f32).clamp(SNAP_INTERVAL, limits::DURATION);
        let snap_distance = self.feeds.settings.snap_distance * (waited / SNAP_INTERVAL);
        self.feed_within(handle, sample, snap_distance)
    }

    /// Takes playback back to the sample that a starved character stands at, so that it goes on from there at its own speed.
    /// Its latency is then too long, and shrinks slowly enough not to be seen.
    fn wait_where_it_stands(&mut self, handle: Handle) -> Result<(), Error> {
        let (filters, row) = self.crowd.fed_mut(handle)?;
        let mut filter = filters.lanes.get(row);
        if is_starved(&filter) {
            let offset = filters.history(row).offsets[(filter.source as usize).min(HISTORY - 1)];
            filter.latency = (filter.newest_age + offset).min(limits::LATENCY);
            filter.to.age = filter.latency;
            filter.from = Waypoint { age: filter.latency + WAIT, ..filter.to };
            filters.lanes.set(row, filter);
        }
        Ok(())
    }

    /// Whether a character has been shown up to its newest sample. If one long step passed over that, it is put there.
    pub(crate) fn has_played_out(&mut self, handle: Handle) -> bool {
        let Ok((filters, row)) = self.crowd.fed(handle) else { return true };
        if !self.plays_back(filters.style(row)) {
            return true;
        }
        let filter = filters.lanes.get(row);
        if is_starved(&filter) && filter.source != 0 {
            let newest = self.feeds.sample(handle, (filters, row), 0, self.clock.time);
            _ = self.restart(handle, &newest, true);
        }
        is_starved(&filter)
    }
}
