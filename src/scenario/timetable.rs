//! A scenario's barriers, and when they open and close.

use super::Scenario;
use super::schema::Polygon;
use crate::{BarrierId, LoadError, World};

pub(super) struct Change {
    time: f32,
    pub barrier: BarrierId,
    pub closes: bool,
}

/// A barrier that changes again and again.
struct Cycle {
    barrier: BarrierId,
    starts_closed: bool,
    /// From one change to the next.
    ticks: f64,
}

pub(super) struct Timetable {
    /// Those at given times that are still to come, latest first.
    pub changes: Vec<Change>,
    cycles: Vec<Cycle>,
}

impl Timetable {
    /// Gives a new world the scenario's barriers. They get the same ids in any.
    pub fn new(
        Scenario { source, file, .. }: &Scenario,
        world: &mut World,
    ) -> Result<Self, LoadError> {
        let mut add = |polygon: &Polygon, closed| {
            world.add_barrier(&polygon.ground(), polygon.floor(), closed)
        };
        let obstacles = file.level.iter().flat_map(|level| level.loose_obstacles());
        for (index, obstacle) in obstacles.enumerate() {
            add(obstacle, true).map_err(|error| {
                let keys = ["level", "obstacles", &index.to_string()];
                source.error(&keys, format!("obstacle {}: {error}", index + 1))
            })?;
        }
        let mut changes = Vec::new();
        let mut cycles = Vec::new();
        for (index, keys) in file.barriers.iter().enumerate() {
            let mut is_closed = keys.closed.unwrap_or(true);
            let barrier = add(&keys.polygon, is_closed)
                .map_err(|error| source.item_error("barrier", index, "polygon", error))?;
            if let Some(seconds) = keys.toggle_every {
                let ticks = f64::from(seconds) * f64::from(file.tick_rate);
                cycles.push(Cycle { barrier, starts_closed: is_closed, ticks });
            }
            let mut times = keys.toggle_at.clone();
            times.sort_by(f32::total_cmp);
            for time in times {
                is_closed = !is_closed;
                changes.push(Change { time, barrier, closes: is_closed });
            }
        }
        changes.sort_by(|a, b| a.time.total_cmp(&b.time));
        changes.reverse();
        Ok(Self { changes, cycles })
    }

    /// Takes the changes that are due by `now`, at the start of this `tick`.
    pub fn due(&mut self, now: f64, tick: u64) -> impl Iterator<Item = Change> {
        let Self { changes, cycles } = self;
        let timed =
            std::iter::from_fn(move || changes.pop_if(|change| f64::from(change.time) <= now));
        let repeated = cycles.iter().filter_map(move |cycle| {
            // A period that is typed as a whole number of ticks may have been rounded up.
            let [before, count] = [tick.saturating_sub(1), tick]
                .map(|tick| (tick as f64 / cycle.ticks * (1.0 + 1e-7)) as u64);
            let closes = cycle.starts_closed != (count % 2 == 1);
            (count != before).then_some(Change { time: now as f32, barrier: cycle.barrier, closes })
        });
        timed.chain(repeated)
    }
}
