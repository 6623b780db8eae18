//! Ground from a grid of heights.

use glam::Vec3;
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::mesh::Mesh;

/// A grid of heights, and of terrain kinds between them, for [`Level::from_height_field`](super::Level::from_height_field).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeightField {
    /// Heights in each row, at least 2. Rows run along +X from the origin, and follow each other along +Z.
    pub width: usize,
    /// Metres, within 20 km of 0, row after row: at least two rows, and at most 4,000,000 heights.
    pub heights: Vec<f32>,
    /// Metres between heights, at least 0.01. Default 1.
    pub cell_size: f32,
    /// For each cell between four heights, an index into `speeds`. Default: all of kind 0.
    pub kinds: Vec<u8>,
    /// For each kind, what it multiplies speeds by: 0 to block it, or 0.01 to 100. Default `[1.0]`.
    pub speeds: Vec<f32>,
    /// Radians beyond which ground is too steep to walk on, 0 to π/2. Default 50°.
    pub max_slope: f32,
}

impl HeightField {
    /// Plain ground with these heights.
    pub fn new(width: usize, heights: Vec<f32>) -> Self {
        Self {
            width,
            heights,
            cell_size: 1.0,
            kinds: Vec::new(),
            speeds: vec![1.0],
            max_slope: 50_f32.to_radians(),
        }
    }

    /// Where one of its heights is.
    pub(super) fn vertex(&self, index: usize) -> Vec3 {
        let x = (index % self.width) as f32 * self.cell_size;
        let z = (index / self.width) as f32 * self.cell_size;
        Vec3::new(x, self.heights[index], z)
    }

    pub(super) fn mesh(&self) -> Result<Mesh, Error> {
        let width = self.width;
        let count = self.heights.len();
        if width < 2
            || count / width < 2
            || !count.is_multiple_of(width)
            || count > limits::TRIANGLES / 2
        {
            return Err(invalid(
                "the height field",
                format!(
                    "has {count} heights in rows of {width}, but needs at least 2 × 2, and at most {}",
                    limits::TRIANGLES / 2
                ),
            ));
        }
        let cells = (width - 1) * (count / width - 1);
        if !self.kinds.is_empty() && self.kinds.len() != cells {
            return Err(invalid(
                "the terrain",
                format!("has {} cells, but the heights make {cells}", self.kinds.len()),
            ));
        }
        check_range("the cell size", self.cell_size, 0.01, limits::EXTENT)?;
        check_range("the steepest slope", self.max_slope, 0.0, std::f32::consts::FRAC_PI_2)?;
        self.heights.iter().try_for_each(|&height| {
            check_range("a height", height, -limits::EXTENT, limits::EXTENT)
        })?;
        self.speeds
            .iter()
            .filter(|&&speed| speed != 0.0)
            .try_for_each(|&speed| check_range("a terrain's speed", speed, 0.01, 100.0))?;

        let vertex = |index: usize| self.vertex(index);
        let mut faces = Vec::new();
        for cell in 0..cells {
            let kind = self.kinds.get(cell).copied().unwrap_or(0);
            let speed = *self
                .speeds
                .get(usize::from(kind))
                .ok_or_else(|| invalid(format!("terrain kind {kind}"), "has no speed"))?;
            let first = cell + cell / (width - 1);
            for corners in
                [[first, first + width, first + 1], [first + 1, first + width, first + width + 1]]
            {
                let [a, b, c] = corners.map(vertex);
                if speed > 0.0
                    && (b - a).cross(c - a).normalize().y >= libm::cosf(self.max_slope) - 1e-6
                {
                    faces.push((corners.map(|corner| corner as u32), speed));
                }
            }
        }
        let mut mesh = Mesh::new((0..count).map(vertex).collect(), faces)?;
        mesh.origin = super::scenery::Origin::Terrain(self.clone()).into();
        Ok(mesh)
    }
}
