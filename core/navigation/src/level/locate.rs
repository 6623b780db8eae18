//! Finding the ground at a point.

use glam::Vec2;
use teem_table::error::{Error, off_level};
use teem_table::placement::check_position;

use super::mesh::{Mesh, ON_GROUND, Place};
use super::storeys::Standing;

impl Mesh {
    /// Every open triangle that may touch the box. Some come more than once.
    pub(crate) fn near(&self, ends: [Vec2; 2]) -> impl Iterator<Item = u32> {
        self.near_any(ends).filter(|&triangle| self.is_open(triangle))
    }

    /// As [`Self::near`], with the closed ones too.
    pub(crate) fn near_any(&self, ends: [Vec2; 2]) -> impl Iterator<Item = u32> {
        self.buckets.near(ends).flat_map(move |whole| self.barriers.pieces_near(whole, ends))
    }

    /// The nearest point of each open triangle within `reach` of `point`. Some come more than once.
    pub(super) fn places_near(&self, point: Vec2, reach: f32) -> impl Iterator<Item = Place> {
        self.near([point - reach, point + reach])
            .map(move |triangle| Place { triangle, point: self.clamp(triangle, point) })
            .filter(move |place| place.point.distance(point) <= reach)
    }

    /// The highest open ground at `point` that is at most `depth` below `top`.
    pub fn below(&self, point: Vec2, top: f32, depth: f32) -> Option<Place> {
        let under = self
            .near([point; 2])
            .filter(|&triangle| self.clamp(triangle, point).distance(point) < ON_GROUND);
        let heights = under
            .map(|triangle| Place { triangle, point })
            .map(|place| (self.height(place), place));
        let found = heights.filter(|found| (top - depth..=top).contains(&found.0));
        found.max_by(|a, b| a.0.total_cmp(&b.0)).map(|found| found.1)
    }

    /// The open ground within `reach` of `point` that is nearest, counting any difference from
    /// `height`. With no height, the lowest connected floor wins.
    pub fn locate(&self, point: Vec2, height: Option<f32>, reach: f32) -> Option<Place> {
        let scored = self.places_near(point, reach).filter_map(|place| {
            let ground = self.height(place);
            let away = place.point.distance(point);
            let score = match (height, &self.storeys) {
                (Some(height), _) => away + (ground - height).abs(),
                (None, None) => 1000.0 * away + ground,
                (None, Some(storeys)) => {
                    let standing = storeys.standing(self.triangles[place.triangle as usize].island);
                    return standing.is_floor().then_some((standing, away + ground, place));
                }
            };
            Some((Standing::Main, score, place))
        });
        scored.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|best| best.2)
    }

    /// As [`Self::locate`], at any distance.
    pub fn locate_anywhere(&self, point: Vec2, height: f32) -> Option<Place> {
        let reaches = (0..24).map(|doublings| ON_GROUND * (1 << doublings) as f32);
        let miss = |place: Place| place.point.distance(point) + (self.height(place) - height).abs();
        // Ground that is straight above or below may be further than that of its own floor.
        let mut found =
            reaches.filter_map(|reach| Some((self.locate(point, Some(height), reach)?, reach)));
        let (first, reach) = found.next()?;
        if self.storeys.is_none() || miss(first) <= reach {
            return Some(first);
        }
        self.locate(point, Some(height), miss(first) + ON_GROUND)
    }

    /// The place under a position that a caller gave.
    pub fn find(&self, what: &'static str, position: [f32; 3]) -> Result<Place, Error> {
        check_position(position)?;
        let [x, y, z] = position;
        self.locate(Vec2::new(x, z), Some(y), ON_GROUND).ok_or(off_level(what, [x, z]))
    }
}
