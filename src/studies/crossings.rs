//! Who has crossed one line.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::Line;
use super::layout::Laid;
use crate::{Handle, World};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Crossings {
    /// By these it is known again, whatever its name and its place in the list.
    ends: [[f32; 2]; 2],
    floor: Option<f32>,
    /// The tick from which it has counted.
    pub since: Option<u64>,
    pub count: usize,
    /// The times of the first and of the last.
    times: [f64; 2],
    /// Those of them who may still be in the world, in order.
    people: Vec<Handle>,
}

/// Positive on one side of the line through two points, and negative on the other.
fn side([from, to]: [Vec2; 2], point: Vec2) -> f32 {
    (to - from).perp_dot(point - from)
}

impl Crossings {
    pub fn new(line: &Line) -> Self {
        Self { ends: line.ends, floor: line.floor, ..Self::default() }
    }

    pub fn is_same_line(&self, other: &Self) -> bool {
        self.ends == other.ends && self.floor == other.floor
    }

    /// People per second between the first and the last.
    pub fn flow(&self) -> Option<f32> {
        let [first, last] = self.times;
        (last > first).then(|| ((self.count as f64 - 1.0) / (last - first)) as f32)
    }

    fn is_crossed_by(&self, [from, to]: [[f32; 3]; 2]) -> bool {
        let ends = self.ends.map(Vec2::from);
        let step = [from, to].map(|[x, _, z]| Vec2::new(x, z));
        (side(ends, step[0]) < 0.0) != (side(ends, step[1]) < 0.0)
            && side(step, ends[0]) * side(step, ends[1]) <= 0.0
    }

    /// Counts those whose steps have crossed it for the first time.
    pub fn record(&mut self, line: &Laid<Line>, steps: &[(Handle, [[f32; 3]; 2])], now: f64) {
        let known = self.people.len();
        for &(person, step) in steps {
            if self.is_crossed_by(step)
                && line.is_on_floor(step[1])
                && self.people[..known].binary_search(&person).is_err()
            {
                self.times = [if self.count == 0 { now } else { self.times[0] }, now];
                self.count = self.count.saturating_add(1);
                self.people.push(person);
            }
        }
        if self.people.len() > known {
            self.people.sort();
        }
    }

    pub fn forget_those_gone(&mut self, world: &World) {
        self.people.retain(|&person| world.contains(person));
    }
}
