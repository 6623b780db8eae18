//! Matches a client's clock to its server's.

/// Seconds that packets may come early, or on average late, before the clocks are matched afresh.
const MOST_DRIFT: f64 = 0.3;
/// The share of time by which the clocks are drawn together otherwise.
const SLEW: f64 = 0.005;
/// Seconds of difference that are let be.
const TOLERANCE: f64 = 0.05;

/// What to add to the server's time to get this world's.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Clock {
    pub offset: Option<f64>,
    /// The latest of the server's times.
    pub newest: f64,
    /// The mean of how late packets are by that.
    lateness: f64,
    /// How many times it has been matched afresh.
    pub epoch: u32,
}

impl Clock {
    /// Whether one from a snapshot makes sense.
    pub fn is_sound(&self) -> bool {
        [self.offset.unwrap_or(0.0), self.newest, self.lateness]
            .iter()
            .all(|time| time.abs() < 1e12)
    }

    /// Takes a packet's time as it is.
    pub fn shared(&mut self, sent: f64) -> f64 {
        self.offset = Some(0.0);
        self.newest = self.newest.max(sent);
        sent
    }

    /// This world's time for a packet that was `sent` on the server's clock, and has come `now`.
    pub fn local(&mut self, sent: f64, now: f64) -> f64 {
        let offset = self.offset.get_or_insert(now - sent);
        let late = now - sent - *offset;
        let elapsed = sent - self.newest;
        if elapsed > 0.0 {
            (self.newest, self.lateness) = (sent, self.lateness + (late - self.lateness) * 0.1);
            if self.lateness.abs() > TOLERANCE {
                *offset += (SLEW * elapsed.min(1.0)).copysign(self.lateness);
            }
        }
        if elapsed > 0.0 && (late < -MOST_DRIFT || self.lateness > MOST_DRIFT)
            || late.abs() > 1000.0
        {
            (*offset, self.lateness, self.epoch) = (now - sent, 0.0, self.epoch.wrapping_add(1));
        }
        sent + *offset
    }
}
