//! The one floor that a region means, for those who are not on the level yet or only watch it.

use glam::Vec2;

use super::bake::EASY_STEP;
use super::mesh::{Mesh, ON_GROUND, Place};
use super::storeys::{Lowest, Overlap, Standing};
use super::{Level, same_floor};
use crate::route::Region;

/// Metres from a given height within which ground is taken to be just what was meant.
const EXACTLY: f32 = 0.15;
/// The share of a region's ground below which a kind of ground is only grazed.
const GRAZED: f32 = 0.05;

/// Which of the ground in a region of a baked level is meant.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    standing: Standing,
    /// Where the region has no height.
    lowest: Option<Lowest>,
    /// The height of most of it.
    height: f32,
    has_perches: bool,
}

fn area_of<'a>(overlaps: impl IntoIterator<Item = &'a Overlap>) -> f32 {
    overlaps.into_iter().map(|overlap| overlap.area).sum()
}

impl Choice {
    /// `None` if there is nothing to choose from.
    pub fn new(mesh: &Mesh, region: &Region) -> Option<Self> {
        let storeys = mesh.storeys.as_ref()?;
        let standing_of = |overlap: &Overlap| storeys.standing(overlap.island);
        let mut overlaps = mesh.overlaps(region);
        match region.height() {
            None => overlaps.retain(|overlap| standing_of(overlap).is_floor()),
            Some(height) => {
                overlaps.retain(|overlap| same_floor(Some(height), overlap.height));
                let is_exact = |overlap: &Overlap| (overlap.height - height).abs() < EXACTLY;
                let is_meant = |overlap: &&Overlap| {
                    is_exact(overlap) && standing_of(overlap) < Standing::Sealed
                };
                if area_of(overlaps.iter().filter(is_meant)) > GRAZED * area_of(&overlaps) {
                    overlaps.retain(is_exact);
                }
            }
        }
        // The inside of a solid is meant only where there is nothing else.
        if overlaps.iter().any(|overlap| standing_of(overlap) < Standing::Sealed) {
            overlaps.retain(|overlap| standing_of(overlap) < Standing::Sealed);
        }
        let least = GRAZED * area_of(&overlaps);
        let is_there = |standing: &Standing| {
            area_of(overlaps.iter().filter(|overlap| standing_of(overlap) == *standing)) > least
        };
        let standing = Standing::ALL.into_iter().find(is_there)?;
        overlaps.retain(|overlap| standing_of(overlap) == standing);
        let is_plain = |overlap: &&Overlap| !storeys.sheets[overlap.sheet as usize].is_perch;
        Some(Self {
            standing,
            height: overlaps.iter().max_by(|a, b| a.area.total_cmp(&b.area))?.height,
            has_perches: area_of(overlaps.iter().filter(is_plain)) <= GRAZED * area_of(&overlaps),
            lowest: if region.height().is_none() { Lowest::of(overlaps.into_iter()) } else { None },
        })
    }

    pub fn holds(&self, mesh: &Mesh, place: Place) -> bool {
        let triangle = &mesh.triangles[place.triangle as usize];
        let standing = mesh.storeys.as_ref().map(|own| own.standing(triangle.island));
        let height = mesh.height(place);
        // A wing that nothing joins to the main island is the same floor, if it is at that height.
        if (self.standing, standing) == (Standing::Main, Some(Standing::Apart)) {
            return (height - self.height).abs() < EASY_STEP;
        }
        standing == Some(self.standing)
            && self.lowest.is_none_or(|lowest| lowest.holds(triangle.sheet, height))
    }

    fn is_fit_to_start(&self, mesh: &Mesh, place: Place) -> bool {
        let sheet = mesh.triangles[place.triangle as usize].sheet as usize;
        let is_perch = mesh.storeys.as_ref().is_some_and(|own| own.sheets[sheet].is_perch);
        self.holds(mesh, place) && (self.has_perches || !is_perch)
    }
}

/// The floor that a region means in a level, from [`Level::floor_in`]. It goes on beyond the region's edges.
#[derive(Clone, Debug)]
pub struct RegionFloor {
    level: Level,
    height: Option<f32>,
    choice: Option<Choice>,
}

impl PartialEq for RegionFloor {
    fn eq(&self, other: &Self) -> bool {
        self.level == other.level && self.height == other.height
    }
}

impl Level {
    /// The floor that a region means: the one near its height, or else the lowest connected one there.
    pub fn floor_in(&self, region: impl Into<Region>) -> RegionFloor {
        let region = region.into();
        RegionFloor {
            level: self.clone(),
            height: region.height(),
            choice: Choice::new(&self.0, &region),
        }
    }
}

impl RegionFloor {
    /// The point of it at `[x, z]`, to start someone at. `None` where it has none, and on benches and the like,
    /// unless the region is all on one.
    pub fn ground(&self, point: impl Into<[f32; 2]>) -> Option<[f32; 3]> {
        let mesh = &*self.level.0;
        let point = Vec2::from(point.into());
        let place = match &self.choice {
            None => mesh.locate(point, self.height, ON_GROUND),
            Some(choice) => {
                let miss = |place: &Place| {
                    let ground = mesh.height(*place);
                    place.point.distance(point)
                        + self.height.map_or(ground, |own| (own - ground).abs())
                };
                let places = mesh.places_near(point, ON_GROUND);
                places
                    .filter(|&place| choice.is_fit_to_start(mesh, place))
                    .min_by(|a, b| miss(a).total_cmp(&miss(b)))
            }
        };
        let height = mesh.height(place?);
        same_floor(self.height, height).then_some([point.x, height, point.y])
    }

    /// Whether someone at this position is on it.
    pub fn holds(&self, position: impl Into<[f32; 3]>) -> bool {
        /// Metres. A fed character need not be on the ground.
        const STRAY: f32 = 0.3;
        let mesh = &*self.level.0;
        let [x, height, z] = position.into();
        same_floor(self.height, height)
            && self.choice.filter(|choice| choice.lowest.is_some()).is_none_or(|choice| {
                let place = mesh.locate(Vec2::new(x, z), Some(height), STRAY);
                place.is_some_and(|place| choice.holds(mesh, place))
            })
    }
}
