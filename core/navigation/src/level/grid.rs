//! A regular grid of heights and kinds of ground.

use glam::{Vec2, Vec3};

/// Heights and terrains, row after row. Rows run along +X, and follow each other along −Z.
#[derive(Clone, Debug)]
pub struct Grid {
    /// Vertices across and along, each at least 2.
    pub counts: [usize; 2],
    /// Metres across and along.
    pub size: [f32; 2],
    /// Metres.
    pub heights: Vec<f32>,
    /// Indices into the cover's.
    pub terrains: Vec<u8>,
}

/// One flat cell, so that even an empty cover has ground to ask about.
impl Default for Grid {
    fn default() -> Self {
        Self { counts: [2; 2], size: [1.0; 2], heights: vec![0.0; 4], terrains: vec![0; 4] }
    }
}

/// Three vertices, and their weights.
type Corners = [(usize, f32); 3];

impl Grid {
    /// The triangle at a point. The cells' diagonals alternate.
    #[inline]
    pub(super) fn corners(&self, point: Vec2) -> Corners {
        let cell_at = |axis: usize, metres: f32| {
            let place = metres / self.size[axis] * (self.counts[axis] - 1) as f32;
            let cell = (place as usize).min(self.counts[axis] - 2);
            (cell, place - cell as f32)
        };
        let (column, across) = cell_at(0, point.x);
        let (row, along) = cell_at(1, -point.y);
        let near = row * self.counts[0] + column;
        let far = near + self.counts[0];
        match ((column + row) % 2, across > along, across + along < 1.0) {
            (0, true, _) => [(near, 1.0 - across), (near + 1, across - along), (far + 1, along)],
            (0, ..) => [(near, 1.0 - along), (far, along - across), (far + 1, across)],
            (.., true) => [(near, 1.0 - across - along), (near + 1, across), (far, along)],
            _ => [(far + 1, across + along - 1.0), (near + 1, 1.0 - along), (far, 1.0 - across)],
        }
    }

    #[inline]
    pub(super) fn height(&self, corners: &Corners) -> f32 {
        let first = self.heights[corners[0].0];
        let [second, third] =
            [1, 2].map(|at| (self.heights[corners[at].0] - first) * corners[at].1);
        first + (second + third)
    }

    /// The height at `[x, z]`.
    pub fn height_at(&self, point: [f32; 2]) -> f32 {
        self.height(&self.corners(point.into()))
    }

    pub(super) fn vertex(&self, index: usize) -> Vec3 {
        let metres = |axis: usize, place: usize| {
            place as f64 / (self.counts[axis] - 1) as f64 * f64::from(self.size[axis])
        };
        let x = metres(0, index % self.counts[0]);
        let z = metres(1, index / self.counts[0]);
        Vec3::new(x as f32, self.heights[index], 0.0 - z as f32)
    }

    pub(super) fn triangles(&self) -> impl Iterator<Item = [usize; 3]> {
        let [width, depth] = self.counts;
        (0..depth - 1)
            .flat_map(move |row| (0..width - 1).map(move |column| (row, column)))
            .flat_map(move |(row, column)| {
                let near = row * width + column;
                let far = (row + 1) * width + column;
                match (row + column) % 2 {
                    0 => [[near, near + 1, far + 1], [near, far + 1, far]],
                    _ => [[near, near + 1, far], [near + 1, far + 1, far]],
                }
            })
    }
}
