//! The way past hulls that stand. A level does not have those, so a route may lead through them.
//!
//! A [`Search`] finds the quickest line round their corners and those of the walls. It starts by knowing of neither, and
//! learns of each as a line runs into it, so its cost follows what is in the way.

mod graph;
mod hindrances;
mod search;

use glam::Vec2;
pub use hindrances::{Hindrances, Surroundings};
pub use search::{Found, Search};

use crate::avoid::Obstacle;
use crate::level::{BODY_HEIGHT, Place, Walkable};
use crate::route::SIGHT;

/// Metres by which a line may seem nearer to something than its end is.
const ROUNDING: f32 = 0.002;
/// Triangles that one line may cross.
pub const LONGEST_SWEEP: usize = 16 * SIGHT;

/// Who wants to get where.
#[derive(Clone, Copy, Debug)]
pub struct Trip {
    /// Where it is. On an open plane, the triangle is not used.
    pub from: Place,
    /// The height of its feet.
    pub height: f32,
    /// Half its width, in metres.
    pub radius: f32,
    /// The metres that it likes to have to spare in a gap.
    pub slack: f32,
    /// The corners of the box that it makes for, which is mostly a point.
    pub target: [Vec2; 2],
    /// The height of that, if it is known.
    pub floor: Option<f32>,
    /// Metres from the target within which it need not know its way yet.
    pub rim: f32,
}

impl Trip {
    /// The point of the target that is nearest to another.
    pub fn target_from(&self, point: Vec2) -> Vec2 {
        point.max(self.target[0]).min(self.target[1])
    }

    /// Metres from a point straight to the target.
    pub fn distance_from(&self, point: Vec2) -> f32 {
        point.distance(self.target_from(point))
    }

    /// How far it goes from a point straight towards its target.
    pub fn end_from(&self, point: Vec2) -> Vec2 {
        let target = self.target_from(point);
        target + (point - target).clamp_length_max(self.rim)
    }

    /// Whether a place is on its target's floor, as far as that is known.
    fn is_on_floor(&self, ground: &Walkable, place: Place) -> bool {
        self.floor.is_none_or(|floor| (ground.height(place) - floor).abs() < BODY_HEIGHT)
    }

    /// The metres that it keeps its middle from things.
    fn clearance(&self) -> f32 {
        self.radius + self.slack / 2.0
    }

    /// Whether an obstacle is too near to a line. It can leave a start, or reach a point, that is itself too near.
    fn is_blocked_by(&self, obstacle: &Obstacle, line: [Vec2; 2]) -> bool {
        let clearance = self.clearance();
        let Some(gap) = obstacle.gap_to_line(line, clearance) else { return false };
        let is_excused = |end: Vec2| {
            let distance = obstacle.distance(end).0;
            distance < clearance && gap > distance.min(self.radius) - ROUNDING
        };
        let [from, to] = line;
        !(from == self.from.point && is_excused(from) || [to; 2] == self.target && is_excused(to))
    }
}
