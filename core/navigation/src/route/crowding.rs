//! What the crowd adds to the cost of each triangle. It is measured, from those who are slowed, and never foretold.

use crate::level::Mesh;

/// The share of its speed that a walker must have lost to count.
pub const LEAST_LAG: f32 = 0.15;
/// The most that it counts as having lost, since one who stands still would cost without end.
const MOST_LAG: f32 = 0.92;
/// The ground that a walker's speed is taken to hold for, in squares of its radius: what each has in a queue.
const FOOTPRINT: f32 = 10.0;

/// Scratch, which each step builds anew.
#[derive(Default)]
pub struct Crowding {
    delays: Vec<f32>,
    /// Square metres of each triangle that are under someone slow.
    covered: Vec<f32>,
    crowded: Vec<u32>,
}

impl Crowding {
    /// Takes everyone's triangle, radius, and the share of their speed that they have lost.
    pub fn measure(&mut self, mesh: &Mesh, walkers: impl Iterator<Item = (u32, f32, f32)>) {
        for triangle in self.crowded.drain(..) {
            self.delays[triangle as usize] = 0.0;
            self.covered[triangle as usize] = 0.0;
        }
        let count = mesh.triangles.len();
        if self.delays.len() < count {
            self.delays = vec![0.0; count + count / 8];
            self.covered = vec![0.0; self.delays.len()];
            self.crowded.reserve(self.delays.len());
        }
        for (triangle, radius, lag) in walkers.filter(|walker| (walker.0 as usize) < count) {
            if self.covered[triangle as usize] == 0.0 {
                self.crowded.push(triangle);
            }
            let footprint = FOOTPRINT * radius * radius;
            self.covered[triangle as usize] += footprint;
            self.delays[triangle as usize] += footprint * (1.0 / (1.0 - lag.min(MOST_LAG)) - 1.0);
        }
        for &triangle in &self.crowded {
            let area = mesh.triangles[triangle as usize].area();
            self.delays[triangle as usize] /= area.max(self.covered[triangle as usize]).max(1e-6);
        }
    }

    /// For each triangle, what the crowd adds to the cost of a metre.
    pub(crate) fn delays(&self) -> &[f32] {
        if self.crowded.is_empty() { &[] } else { &self.delays }
    }
}
