//! Matches a client's clock to its server's.

use serde::{Deserialize, Serialize};

/// Seconds that packets may be missing, or come early or late, before the two ends count as having been out of touch.
const OUT_OF_TOUCH: f64 = 2.0;
/// Seconds of difference that are let be, as jitter.
const TOLERANCE: f64 = 0.03;
/// Seconds over which lateness is averaged.
const SMOOTHING: f64 = 0.5;
/// Seconds in which lateness beyond the tolerance would be made up.
const RESPONSE: f64 = 1.5;
/// The most by which that makes twins slower or faster, as a share.
const SLEW: f64 = 0.2;
/// Seconds late or early within which a packet that has been overtaken leaves the clock alone.
const MOST_OVERTAKEN: f64 = 1000.0;
/// Seconds that no time in a snapshot can reach.
const LATEST_TIME: f64 = 1e12;

/// What to add to the server's time to get this world's. It changes gradually, so that nobody is seen to jump.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Clock {
    pub offset: Option<f64>,
    /// The latest of the server's times, and the highest of its sequence numbers.
    pub newest: f64,
    sequence: u64,
    /// The mean of how late packets are by the offset.
    lateness: f64,
    /// The server's time since which they have been in touch.
    pub in_touch_since: f64,
}

impl Clock {
    /// Whether one from a snapshot makes sense.
    pub fn is_sound(&self) -> bool {
        [self.offset.unwrap_or(0.0), self.newest, self.lateness, self.in_touch_since]
            .iter()
            .all(|time| time.abs() < LATEST_TIME)
    }

    /// Takes note of a packet that was `sent` on the server's clock, and has come `now` on this world's. With no `now`,
    /// the two ends share a clock.
    pub fn hear(&mut self, sequence: u64, sent: f64, now: Option<f64>) {
        let is_first = self.offset.is_none();
        let offset = self.offset.get_or_insert(now.map_or(0.0, |now| now - sent));
        let elapsed = sent - self.newest;
        // A server may write as seldom as it likes.
        let has_gap = sequence > self.sequence.saturating_add(1);
        // Packets that this one has overtaken belong to the new stretch too, but none that has already come does.
        let regained = self.newest.next_up().max(sent - OUT_OF_TOUCH);
        self.sequence = self.sequence.max(sequence);
        self.newest = self.newest.max(sent);
        let late = now.map_or(0.0, |now| now - sent - *offset);
        let is_overtaken = elapsed < 0.0 && late.abs() < MOST_OVERTAKEN;
        if is_first || is_overtaken {
            return;
        }
        if late.abs() > OUT_OF_TOUCH {
            *offset += late;
            self.lateness = 0.0;
            self.in_touch_since = regained;
            return;
        }
        if has_gap && elapsed > OUT_OF_TOUCH {
            self.in_touch_since = regained;
        }
        let elapsed = elapsed.min(SMOOTHING);
        self.lateness += (late - self.lateness) * elapsed / (SMOOTHING + elapsed);
        let excess = self.lateness - self.lateness.clamp(-TOLERANCE, TOLERANCE);
        let change = (excess / RESPONSE).clamp(-SLEW, SLEW) * elapsed;
        *offset += change;
        self.lateness -= change;
    }

    /// This world's time for one of the server's.
    pub fn local(&self, sent: f64) -> f64 {
        sent + self.offset.unwrap_or(0.0)
    }
}
