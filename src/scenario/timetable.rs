//! A scenario's barriers, and when they open and close.

use super::Scenario;
use super::schema::Polygon;
use crate::{BarrierId, LoadError, World};

pub(super) struct Change {
    time: f32,
    pub barrier: BarrierId,
    pub closes: bool,
}

/// The changes that are still to come, latest first.
pub(super) struct Timetable(pub Vec<Change>);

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
        for (index, keys) in file.barriers.iter().enumerate() {
            let mut is_closed = keys.closed.unwrap_or(true);
            let barrier = add(&keys.polygon, is_closed)
                .map_err(|error| source.item_error("barrier", index, "polygon", error))?;
            let mut times = keys.toggle_at.clone();
            times.sort_by(f32::total_cmp);
            for time in times {
                is_closed = !is_closed;
                changes.push(Change { time, barrier, closes: is_closed });
            }
        }
        changes.sort_by(|a, b| a.time.total_cmp(&b.time));
        changes.reverse();
        Ok(Self(changes))
    }

    /// Takes the next change, if it is due by `now`.
    pub fn next_due(&mut self, now: f64) -> Option<Change> {
        self.0.pop_if(|change| f64::from(change.time) <= now)
    }
}
