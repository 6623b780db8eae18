//! The exact ground under a navigation mesh, whose own triangles only follow it roughly.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::buckets::Buckets;
use super::geometry::weights;

/// Metres from the estimate within which a surface of the source is taken to be the ground.
const SNAP: f32 = 0.7;

/// Heights for a level that was baked from a mesh.
#[derive(Debug)]
pub struct Relief {
    /// For each triangle that the level was made with, finer ones that say which floor it is.
    detail: Vec<Vec<[Vec3; 3]>>,
    /// The walkable triangles of the source.
    surfaces: Vec<[Vec3; 3]>,
    buckets: Buckets,
}

/// The height of a triangle's plane at `point`, and how far inside it that is: negative if outside.
pub(super) fn probe(triangle: &[Vec3; 3], point: Vec2) -> (f32, f32) {
    let [a, b, c] = weights(triangle.map(Vec3::xz), point);
    let height =
        triangle[0].y + b * (triangle[1].y - triangle[0].y) + c * (triangle[2].y - triangle[0].y);
    if height.is_finite() { (height, a.min(b).min(c)) } else { (triangle[0].y, f32::MIN) }
}

impl Relief {
    /// `detail` goes with the level's triangles, in order.
    pub fn new(detail: Vec<Vec<[Vec3; 3]>>, surfaces: Vec<[Vec3; 3]>) -> Self {
        let buckets = Buckets::new(surfaces.iter().map(|triangle| triangle.map(Vec3::xz)));
        Self { detail, surfaces, buckets }
    }

    pub(super) fn height(&self, origin: u32, point: Vec2) -> Option<f32> {
        let probes =
            self.detail.get(origin as usize)?.iter().map(|triangle| probe(triangle, point));
        let (estimate, _) = probes.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let probes =
            self.buckets.near([point; 2]).map(|index| probe(&self.surfaces[index as usize], point));
        // The highest, since a ramp lies on top of the floor that it starts from.
        let under =
            probes.filter(|&(height, inside)| inside > -1e-4 && (height - estimate).abs() < SNAP);
        Some(under.map(|probe| probe.0).reduce(f32::max).unwrap_or(estimate))
    }
}
