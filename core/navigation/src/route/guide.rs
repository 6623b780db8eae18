//! What hurries a search towards its walkers.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use teem_simd::maths::Real;
use teem_simd::prefetch;

use super::landmarks::{Costs, LANDMARKS, Landmarks};
use crate::level::geometry::{box_of, weights};
use crate::level::{Mesh, Place};

/// Where some places lie, as the landmarks have them. It estimates the cost of the way there.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Guide {
    /// The box round them.
    bounds: [Vec2; 2],
    /// The least and the most that any of them may cost from each landmark.
    least: [f32; LANDMARKS],
    most: [f32; LANDMARKS],
    toll: f32,
}

impl Guide {
    pub fn to(mesh: &Mesh, places: impl Iterator<Item = Place> + Clone) -> Self {
        let landmarks = Landmarks::of(mesh);
        let uncut = mesh.uncut();
        let mut guide = Self {
            bounds: box_of(places.clone().map(|place| place.point)),
            least: [f32::MAX; _],
            most: [0.0; _],
            toll: landmarks.least_toll,
        };
        for Place { triangle, point } in places {
            let whole = mesh.whole(triangle).unwrap_or(triangle);
            let Some(corners) = landmarks.corners.get(whole as usize) else { continue };
            let mut least = [0.0_f32; LANDMARKS];
            let mut most = [f32::MAX; LANDMARKS];
            for (&corner, at) in corners.iter().zip(uncut.corners(whole)) {
                let away = at.distance(point) * uncut.walkable().toll(whole);
                let Costs(costs) = landmarks.costs[corner as usize];
                for landmark in 0..LANDMARKS {
                    least[landmark] = least[landmark].at_least(costs[landmark] - away);
                    most[landmark] = most[landmark].at_most(costs[landmark] + away);
                }
            }
            for landmark in 0..LANDMARKS {
                guide.least[landmark] = guide.least[landmark].at_most(least[landmark]);
                guide.most[landmark] = guide.most[landmark].at_least(most[landmark]);
            }
        }
        guide
    }

    /// Starts fetching what [`Self::prefetch_costs`] reads.
    #[inline(always)]
    pub fn prefetch_corners(mesh: &Mesh, triangle: u32) {
        prefetch(&Landmarks::of(mesh).corners, triangle as usize * size_of::<[u32; 3]>());
    }

    /// Starts fetching what the excess at a corner needs.
    #[inline(always)]
    pub fn prefetch_costs(mesh: &Mesh, triangle: u32, corner: usize) {
        let landmarks = Landmarks::of(mesh);
        if let Some(corners) = landmarks.corners.get(triangle as usize) {
            prefetch(&landmarks.costs, corners[corner] as usize * size_of::<Costs>());
        }
    }

    /// The least cost of a straight line to them from a point, which is given from an `origin`.
    #[inline(always)]
    pub fn straight<R: Real>(&self, origin: Vec2, [x, z]: [R; 2]) -> R {
        let min = self.bounds[0] - origin;
        let max = self.bounds[1] - origin;
        let across = x - x.within(x.constant(min.x), x.constant(max.x));
        let along = z - z.within(x.constant(min.y), x.constant(max.y));
        (across * across + along * along).root() * self.toll
    }

    /// How much more than a straight line the way from a corner must cost. Unlike the cost itself, that changes
    /// little along an edge, so it can be interpolated.
    #[inline(always)]
    pub fn excess(&self, mesh: &Mesh, triangle: u32, corner: usize) -> f32 {
        match mesh.whole(triangle) {
            None => self.excess_at(mesh, triangle, corner),
            Some(whole) => self.excess_within(mesh.uncut(), whole, mesh.corners(triangle)[corner]),
        }
    }

    #[inline(always)]
    fn excess_at(&self, mesh: &Mesh, triangle: u32, corner: usize) -> f32 {
        let landmarks = Landmarks::of(mesh);
        let Some(corners) = landmarks.corners.get(triangle as usize) else { return 0.0 };
        let Costs(costs) = &landmarks.costs[corners[corner] as usize];
        let mut bounds = [0.0_f32; LANDMARKS];
        for landmark in 0..LANDMARKS {
            bounds[landmark] = (costs[landmark] - self.most[landmark])
                .at_least(self.least[landmark] - costs[landmark]);
        }
        // Halving is what lanes can do.
        for half in [8, 4, 2, 1] {
            for landmark in 0..half {
                bounds[landmark] = bounds[landmark].at_least(bounds[landmark + half]);
            }
        }
        (bounds[0] - self.straight(Vec2::ZERO, mesh.corners(triangle)[corner].into())).at_least(0.0)
    }

    #[cold]
    fn excess_within(&self, uncut: &Mesh, whole: u32, point: Vec2) -> f32 {
        let weights = weights(uncut.corners(whole), point);
        let share =
            |corner: usize| weights[corner].clamp(0.0, 1.0) * self.excess_at(uncut, whole, corner);
        // A triangle with no area has no weights.
        (share(0) + share(1) + share(2)).max(0.0)
    }
}
