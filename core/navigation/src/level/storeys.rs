//! Which floor is meant, in a level that has floors above floors.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use glam::{Vec2, Vec3};

use super::BODY_HEIGHT;
use super::inventory::Inventory;
use super::mesh::{Mesh, Place};
use super::tree::{Bounds, Tree};
use crate::route::Region;

/// Answers that are remembered before all are forgotten.
const MOST_REMEMBERED: usize = 1 << 16;

/// How fit an island is to start on, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// The largest that people are meant to walk on.
    Main,
    Apart,
    /// It lies within the main one, or sees only the backs of walls under an open top.
    Enclosed,
    /// It lies under the sky, and over other ground.
    Roof,
    /// It seems to be inside a solid.
    Sealed,
}

impl Standing {
    pub const ALL: [Self; 5] = [Self::Main, Self::Apart, Self::Enclosed, Self::Roof, Self::Sealed];

    /// Whether a point with no height can be on it.
    pub fn is_floor(self) -> bool {
        self < Self::Roof
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct IslandFacts {
    pub standing: Standing,
    /// Its least height.
    pub lowest: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SheetFacts {
    /// Its index among the inventory's floors. Stairs have none.
    pub floor: Option<usize>,
    /// Whether it is a bench, a plinth or the like.
    pub is_perch: bool,
    /// Whether it is a flight or a landing.
    pub is_between_floors: bool,
}

/// The lowest ground in a region. All that is within a body's height of it, or on its sheet, is that region's lowest
/// floor: so a hillside is one floor, and a tower many.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lowest {
    pub height: f32,
    pub sheet: u32,
}

impl Lowest {
    pub fn of(overlaps: impl Iterator<Item = Overlap>) -> Option<Self> {
        let lowest = overlaps.min_by(|a, b| a.height.total_cmp(&b.height))?;
        Some(Self { height: lowest.height, sheet: lowest.sheet })
    }

    pub fn holds(&self, sheet: u32, height: f32) -> bool {
        sheet == self.sheet || height < self.height + BODY_HEIGHT
    }
}

/// Where a region meets a triangle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Overlap {
    pub sheet: u32,
    pub island: u32,
    pub height: f32,
    /// Square metres.
    pub area: f32,
}

#[derive(Clone, Copy, Debug)]
struct Baked {
    corners: [Vec2; 3],
    sheet: u32,
    island: u32,
}

#[derive(Debug)]
pub(super) struct Storeys {
    pub islands: Vec<IslandFacts>,
    pub sheets: Vec<SheetFacts>,
    pub inventory: Inventory,
    /// As they were baked, so that no barrier changes an answer.
    triangles: Vec<Baked>,
    tree: Tree,
    /// By region and island. A crowd asks about a few regions many times, and each answer looks at the whole region.
    remembered: RwLock<BTreeMap<(u64, u32), Option<Lowest>>>,
}

impl Storeys {
    pub fn new(
        mesh: &Mesh,
        islands: Vec<IslandFacts>,
        sheets: Vec<SheetFacts>,
        inventory: Inventory,
    ) -> Self {
        let triangles = Vec::from_iter(mesh.triangles.iter().map(|own| Baked {
            corners: own.corners,
            sheet: own.sheet,
            island: own.island,
        }));
        let bounds = |own: &Baked| Bounds::of(own.corners.map(|at| Vec3::new(at.x, 0.0, at.y)));
        let tree = Tree::new(triangles.iter().map(bounds));
        Self { islands, sheets, inventory, triangles, tree, remembered: RwLock::default() }
    }

    pub fn standing(&self, island: u32) -> Standing {
        self.islands[island as usize].standing
    }
}

impl Mesh {
    /// All the ground of a baked level that a region meets.
    pub(super) fn overlaps(&self, region: &Region) -> Vec<Overlap> {
        let (Some(storeys), Some(relief)) = (&self.storeys, &self.relief) else {
            return Vec::new();
        };
        let region = region.padded();
        let column = Bounds::column([region.bounds.min, region.bounds.max]);
        let mut overlaps = Vec::new();
        let add = |triangle: usize| {
            let Baked { corners, sheet, island } = storeys.triangles[triangle];
            if let Some((point, area)) = region.overlap(corners) {
                overlaps.push(Overlap {
                    sheet,
                    island,
                    height: relief.sample(sheet, point).height,
                    area,
                });
            }
        };
        storeys.tree.for_each(|bounds| bounds.meets(&column), add);
        overlaps
    }

    /// Whether a place is on the lowest floor in a region, of those that can be walked to from there.
    pub(crate) fn is_on_lowest_floor(&self, region: &Region, place: Place) -> bool {
        let Some(storeys) = &self.storeys else { return true };
        let triangle = &self.triangles[place.triangle as usize];
        let height = self.height(place);
        let is_between = |sheet: u32| storeys.sheets[sheet as usize].is_between_floors;
        if !is_between(triangle.sheet)
            && height < storeys.islands[triangle.island as usize].lowest + BODY_HEIGHT
        {
            return true;
        }
        let key = (region.digest(), triangle.island);
        let known =
            storeys.remembered.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
        let lowest = known.unwrap_or_else(|| {
            let overlaps = self.overlaps(region).into_iter();
            let lowest = Lowest::of(overlaps.filter(|overlap| overlap.island == triangle.island));
            let mut remembered = storeys.remembered.write().unwrap_or_else(PoisonError::into_inner);
            if remembered.len() >= MOST_REMEMBERED {
                remembered.clear();
            }
            remembered.insert(key, lowest);
            lowest
        });
        // The stairs down to a floor are not yet that floor.
        lowest.is_none_or(|lowest| {
            lowest.holds(triangle.sheet, height)
                && (is_between(lowest.sheet) || !is_between(triangle.sheet))
        })
    }
}
