//! What a level holds: its floors, its stairs, and the islands that cannot be walked between.

use std::borrow::Cow;

use glam::Vec2;

use super::{Level, Side};

use super::mesh::{Mesh, NONE, ON_GROUND, Place};

/// Square metres of a floor that is too small for any stairs to count as on it.
const LEDGE: f32 = 4.0;

/// Ground at about one height, or one hillside.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Floor {
    /// Metres: that of most of it.
    pub height: f32,
    /// Square metres, from above.
    pub area: f32,
    /// Whether it is made of roofs and the tops of walls, which no way leads to.
    pub is_roof: bool,
}

/// One flight of stairs, of treads or as a steep ramp.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stairs {
    /// The middle of its lowest part.
    pub bottom: [f32; 3],
    /// The middle of its highest part.
    pub top: [f32; 3],
    /// Radians from the level.
    pub slope: f32,
    /// Square metres, from above.
    pub area: f32,
}

/// Ground that is all connected, and connected to no other.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Island {
    /// A point on it.
    pub position: [f32; 3],
    /// Square metres, from above.
    pub area: f32,
    /// Whether it is a roof, or seems to be inside a solid. Only a point or an area with its height is on it.
    pub is_out_of_bounds: bool,
}

/// What a level holds, without its barriers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Inventory {
    /// From the lowest up.
    pub floors: Vec<Floor>,
    /// From the lowest up.
    pub stairs: Vec<Stairs>,
    /// The main one, and then the rest from the largest down.
    pub islands: Vec<Island>,
}

impl Mesh {
    /// For each triangle, the number of the part that it is in, where parts are joined by the edges that pass a test.
    pub(super) fn parts(&self, is_joined: impl Fn(u32, usize) -> bool) -> Vec<u32> {
        let mut parts = vec![NONE; self.triangles.len()];
        let mut count = 0;
        let mut waiting = Vec::new();
        for first in 0..parts.len() {
            if parts[first] != NONE {
                continue;
            }
            parts[first] = count;
            waiting.push(first as u32);
            while let Some(triangle) = waiting.pop() {
                for edge in 0..3 {
                    if let Some((other, _)) = self.twin(triangle, edge)
                        && parts[other as usize] == NONE
                        && is_joined(triangle, edge)
                    {
                        parts[other as usize] = count;
                        waiting.push(other);
                    }
                }
            }
            count += 1;
        }
        parts
    }

    /// The place in the middle of a triangle.
    pub(super) fn centre(&self, triangle: u32) -> Place {
        Place { triangle, point: self.middle(triangle) }
    }

    /// The island that some triangles make.
    pub(super) fn island_of(&self, triangles: &[u32]) -> Island {
        let area = |triangle: &u32| self.triangles[*triangle as usize].area();
        let largest = triangles.iter().max_by(|a, b| area(a).total_cmp(&area(b)));
        Island {
            position: self.position(self.centre(largest.copied().unwrap_or(0))),
            area: triangles.iter().map(|triangle| f64::from(area(triangle))).sum::<f64>() as f32,
            is_out_of_bounds: false,
        }
    }

    /// The height that half of the area of some triangles is below.
    pub(super) fn median_height(&self, triangles: &[u32]) -> f32 {
        let weighed = |&triangle: &u32| {
            let own = &self.triangles[triangle as usize];
            let [a, b, c] = own.heights;
            // Only where its corners differ is it worth asking the relief.
            let height = if a == b && b == c { a } else { self.height(self.centre(triangle)) };
            (height, f64::from(own.area()))
        };
        let mut heights: Vec<(f32, f64)> = triangles.iter().map(weighed).collect();
        heights.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = heights.iter().map(|own| own.1).sum::<f64>() / 2.0;
        for (height, area) in heights {
            left -= area;
            if left <= 0.0 {
                return height;
            }
        }
        0.0
    }

    /// The inventory of a level with one floor.
    fn plain_inventory(&self) -> Inventory {
        let parts = members(&self.parts(|_, _| true));
        let mut islands: Vec<Island> = parts.iter().map(|part| self.island_of(part)).collect();
        islands.sort_by(|a, b| b.area.total_cmp(&a.area));
        let area = islands.iter().map(|island| island.area).sum();
        let floor = Floor { height: self.median_height(&parts.concat()), area, is_roof: false };
        Inventory { floors: vec![floor], stairs: Vec::new(), islands }
    }

    fn floor_of(&self, place: Place) -> usize {
        let Some(storeys) = &self.storeys else { return 0 };
        let sheet = self.triangles[place.triangle as usize].sheet;
        storeys.sheets[sheet as usize].floor.unwrap_or_else(|| {
            let floors = &storeys.inventory.floors;
            let away = |&index: &usize| (floors[index].height - self.height(place)).abs();
            let roomy = (0..floors.len())
                .filter(|&index| !floors[index].is_roof && floors[index].area > LEDGE);
            roomy.min_by(|a, b| away(a).total_cmp(&away(b))).unwrap_or(0)
        })
    }
}

/// The items in each group, from the group of each item.
pub(super) fn members(groups: &[u32]) -> Vec<Vec<u32>> {
    let mut members = Vec::new();
    for (&group, item) in groups.iter().zip(0..).filter(|own| *own.0 != NONE) {
        members.resize(members.len().max(group as usize + 1), Vec::new());
        members[group as usize].push(item);
    }
    members
}

pub(super) fn nearest_floor(floors: &[Floor], height: f32, is_roof: bool) -> Option<usize> {
    let away = |&index: &usize| (floors[index].height - height).abs();
    (0..floors.len())
        .filter(|&index| floors[index].is_roof == is_roof)
        .min_by(|a, b| away(a).total_cmp(&away(b)))
}

impl Level {
    /// Its floors, stairs and islands.
    pub fn inventory(&self) -> Cow<'_, Inventory> {
        match &self.0.storeys {
            Some(storeys) => Cow::Borrowed(&storeys.inventory),
            None => Cow::Owned(self.0.uncut().plain_inventory()),
        }
    }

    /// The index in [`Inventory::floors`] of the floor that a position is on. On stairs, that of the nearest.
    pub fn floor_at(&self, position: impl Into<[f32; 3]>) -> usize {
        let Some(storeys) = &self.0.storeys else { return 0 };
        let [x, height, z] = position.into();
        let mesh = self.0.uncut();
        match mesh.locate(Vec2::new(x, z), Some(height), ON_GROUND) {
            Some(place) => mesh.floor_of(place),
            None => nearest_floor(&storeys.inventory.floors, height, false).unwrap_or(0),
        }
    }

    /// If a position is on stairs, their rise over run along x and z.
    pub fn stairs_at(&self, position: impl Into<[f32; 3]>) -> Option<[f32; 2]> {
        let [x, height, z] = position.into();
        self.0.stairs(self.0.locate(Vec2::new(x, z), Some(height), ON_GROUND)?).map(Into::into)
    }

    /// The ends of every piece of wall on one of [`Inventory::floors`], to draw.
    pub fn walls_on(&self, floor: usize) -> impl Iterator<Item = [[f32; 3]; 2]> {
        let mesh = &*self.0;
        let is_on_floor = move |&(triangle, edge): &Side| {
            mesh.edge(triangle, edge)
                .into_iter()
                .any(|point| mesh.floor_of(Place { triangle, point }) == floor)
        };
        mesh.wall_edges().filter(is_on_floor).map(|wall| mesh.edge_in_space(wall).map(Into::into))
    }
}
