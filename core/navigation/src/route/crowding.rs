//! What the crowd adds to the cost of each triangle. It is measured, from those who are slowed, and never foretold.

use super::USUAL_PACE;
use crate::level::Mesh;

/// The share of its speed that a walker must have lost to count.
pub const LEAST_LAG: f32 = 0.15;
/// The most that it counts as having lost, since one who stands still would cost without end.
const MOST_LAG: f32 = 0.92;
/// The ground that a walker's speed is taken to hold for, in squares of its radius: what each has in a queue.
const FOOTPRINT: f32 = 10.0;

/// One who is slowed.
pub struct Laggard {
    /// Where.
    pub triangle: u32,
    /// Metres.
    pub radius: f32,
    /// The share of its speed that it has lost.
    pub lag: f32,
    /// The end of a link that it has in sight and is making for.
    pub link: Option<u32>,
}

/// Scratch, which each step builds anew.
#[derive(Default)]
pub struct Crowding {
    delays: Vec<f32>,
    /// Square metres of each triangle that are under someone slow.
    covered: Vec<f32>,
    crowded: Vec<u32>,
    /// For each end of a link, what waiting there costs.
    queues: Vec<f32>,
}

impl Crowding {
    /// Takes all who are slowed.
    pub fn measure(&mut self, mesh: &Mesh, walkers: impl Iterator<Item = Laggard>) {
        self.queues.clear();
        self.queues.resize(mesh.links.ends(), 0.0);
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
        let walkers = walkers.filter(|own| (own.triangle as usize) < count);
        walkers.for_each(|Laggard { triangle, radius, lag, link }| {
            if let Some(end) = link {
                self.queues[end as usize] += mesh.links.of(end).headway(radius) * USUAL_PACE;
            }
            if self.covered[triangle as usize] == 0.0 {
                self.crowded.push(triangle);
            }
            let footprint = FOOTPRINT * radius * radius;
            self.covered[triangle as usize] += footprint;
            self.delays[triangle as usize] += footprint * (1.0 / (1.0 - lag.min(MOST_LAG)) - 1.0);
        });
        for &triangle in &self.crowded {
            let area = mesh.triangles[triangle as usize].area();
            self.delays[triangle as usize] /= area.max(self.covered[triangle as usize]).max(1e-6);
        }
    }

    /// What the crowd adds to the cost of a metre of each triangle, and of each end of a link.
    pub(crate) fn delays(&self) -> (&[f32], &[f32]) {
        if self.crowded.is_empty() { (&[], &[]) } else { (&self.delays, &self.queues) }
    }
}
