//! What a camera can see, and how finely.

use glam::Vec3;
use teem_simd::maths::Real;
use teem_simd::{Floats, Simd, SimdBase, SimdMask};
use teem_table::{Location, Tile};

use super::work::Work;

/// Metres by which a renderer's filtering may widen a shadow.
const PENUMBRA: f32 = 1.0;
/// Metres, and a share of the distance, by which a tile is widened. It is more than rounding can move anyone.
const SLACK: f32 = 0.01;
const SLACK_PER_METRE: f32 = 1e-5;

pub(crate) struct Frustum {
    pub eye: Vec3,
    /// Outward normals.
    pub sides: [Vec3; 4],
    pub forward: Vec3,
    /// The least depth for each metre of distance, which the picture's corners have.
    pub slant: f32,
    /// Where a shadow goes as it falls by a metre, and the height at which it ends.
    pub shadow: Option<(Vec3, f32)>,
    /// The tolerance in metres, one metre ahead.
    pub per_depth: f32,
    pub margin: f32,
}

/// How a camera sees eight characters.
pub(super) struct Sight<S: Simd> {
    /// A bit for each that it may see.
    pub seen: u64,
    /// The same for those whose feet are in view.
    pub plainly: u64,
    /// The error that does not show, in each one's own units.
    pub tolerance: Floats<S>,
    /// Metres from the eye.
    distance: Floats<S>,
}

impl<S: Simd> Sight<S> {
    /// The lanes with at least this tolerance.
    #[inline(always)]
    pub fn coarser_than(&self, tolerance: f32) -> u64 {
        self.tolerance.simd_ge(tolerance).to_bitmask()
    }

    /// That of one lane. `first` is where the block starts.
    #[inline(always)]
    pub fn work(&self, first: Location, lane: usize) -> Work {
        let location = Location { row: first.row + lane as u32, ..first };
        Work { location, tolerance: self.tolerance[lane], distance: self.distance[lane] }
    }
}

#[inline(always)]
fn along<R: Real>([x, y, z]: [R; 3], direction: Vec3) -> R {
    x * direction.x + y * direction.y + z * direction.z
}

impl Frustum {
    /// How far inside a side the shadow of a point at this height may reach, as a negative number.
    #[inline(always)]
    fn inward<R: Real>(&self, side: Vec3, top: R) -> R {
        let zero = top.constant(0.0);
        match self.shadow {
            Some((fall, floor)) => {
                (top - floor).at_least(zero) * side.dot(fall).min(0.0) - PENUMBRA
            }
            None => zero,
        }
    }

    /// For characters at `position` whose skin is within `reach` of that, at a scale of 1.
    #[inline(always)]
    pub(super) fn look<S: Simd>(
        &self,
        position: [Floats<S>; 3],
        scale: Floats<S>,
        reach: f32,
    ) -> Sight<S> {
        let offset = [position[0] - self.eye.x, position[1] - self.eye.y, position[2] - self.eye.z];
        let radius = scale * reach;
        let mut outside = scale.constant(f32::MIN);
        let mut feet = outside;
        for side in self.sides {
            outside =
                outside.at_least(along(offset, side) + self.inward(side, position[1] + radius));
            feet = feet.at_least(along(offset, side));
        }
        // Those out of view have no depth to speak of, so they are taken to be in a corner.
        let distance =
            (offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]).root();
        let depth = along(offset, self.forward).at_least(distance * self.slant);
        Sight {
            seen: outside.simd_le(radius + self.margin).to_bitmask(),
            plainly: feet.simd_le(self.margin).to_bitmask(),
            tolerance: (depth - radius).at_least(scale.constant(0.0)) * self.per_depth / scale,
            distance,
        }
    }

    /// The least and the most that a tile's points lie along a direction, from the eye.
    #[inline(always)]
    fn span(&self, tile: &Tile, direction: Vec3) -> [f32; 2] {
        let centre = tile.min.midpoint(tile.max) - self.eye;
        let slack = SLACK + SLACK_PER_METRE * (centre.abs() + self.eye.abs()).element_sum();
        let half = ((tile.max - tile.min) * 0.5).dot(direction.abs()) + slack;
        [centre.dot(direction) - half, centre.dot(direction) + half]
    }

    /// Whether [`Self::look`] would see nobody in a tile.
    #[inline(always)]
    pub(super) fn misses(&self, tile: &Tile, reach: f32) -> bool {
        let radius = tile.scale * reach;
        let is_outside = |&side: &Vec3| {
            self.span(tile, side)[0] + self.inward(side, tile.max.y + radius) > radius + self.margin
        };
        self.sides.iter().any(is_outside)
    }

    /// Whether it would plainly see them all, with at least this tolerance.
    #[inline(always)]
    pub(super) fn holds_far(&self, tile: &Tile, reach: f32, tolerance: f32) -> bool {
        let depth = self.span(tile, self.forward)[0] - tile.scale * reach;
        depth * self.per_depth >= tolerance * tile.scale
            && self.sides.iter().all(|&side| self.span(tile, side)[1] <= self.margin)
    }
}
