//! The *necks* of a level: the short lines from a corner of one wall to another wall. No body crosses one that is shorter
//! than itself is wide.
//!
//! A neck may run over any number of triangles, so a way can cross it without leaving one. Each triangle therefore lists
//! those that lie over it. The lists hold whichever doors are closed, and whoever is barred from which ground.

mod look;

use arrayvec::ArrayVec;
use glam::Vec2;
use rustc_hash::FxHashMap;

use super::adjacency::sides_of;
use super::geometry::{box_of, box_of_triangle, boxes_meet, cross, distance_to_segment};
use super::{Mesh, ON_GROUND, Walkable};
use look::necks_from;

/// A triangle's *mark* is the length of its shortest neck, in these steps.
const STEPS_PER_METRE: f32 = 64.0;
pub(super) const UNMARKED: u8 = u8::MAX;
/// Metres of the longest neck that is listed. For a wider body, they are looked for each time.
const LONGEST_LISTED: f32 = UNMARKED as f32 / STEPS_PER_METRE;
/// The most necks over one triangle that a body heeds.
const MOST_NECKS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Neck {
    ends: [Vec2; 2],
    length: f32,
    /// The edges at its ends. It counts while both are walls.
    walls: [(u32, u8); 2],
}

/// The necks over each triangle that has any, shortest first.
pub(super) type NeckLists = FxHashMap<u32, Vec<Neck>>;

/// The necks over one triangle that are too narrow for some body.
#[derive(Default)]
pub(crate) struct Necks(ArrayVec<[Vec2; 2], MOST_NECKS>);

impl Necks {
    /// Whether a line crosses any.
    pub fn part(&self, line: [Vec2; 2]) -> bool {
        self.0.iter().any(|&neck| cross(neck, line))
    }

    /// Whether any keeps a body from a gate. Rounding could put a gate that is on one to either side of it.
    pub fn bar(&self, from: Vec2, gate: Vec2) -> bool {
        self.part([from, gate])
            || self.0.iter().any(|&neck| distance_to_segment(gate, neck) < ON_GROUND)
    }
}

impl Walkable<'_> {
    /// The necks under `width` that lie over a triangle, if there are any. It does not allocate.
    #[inline(always)]
    pub(crate) fn necks(&self, triangle: u32, width: f32) -> Option<Necks> {
        let mark = self.triangles[triangle as usize].neck_mark;
        if f32::from(mark) < width * STEPS_PER_METRE { self.gather(triangle, width) } else { None }
    }

    /// Whether the line between two points of a triangle crosses a neck under `width`.
    #[inline(always)]
    pub(crate) fn is_pinched(&self, triangle: u32, line: [Vec2; 2], width: f32) -> bool {
        self.necks(triangle, width).is_some_and(|necks| necks.part(line))
    }

    #[inline(never)]
    fn gather(&self, triangle: u32, width: f32) -> Option<Necks> {
        let is_wall = |&(triangle, edge): &(u32, u8)| {
            self.is_open(triangle)
                && self.is_allowed(triangle)
                && self.across(triangle, edge.into()).is_none()
        };
        let mut necks = Necks::default();
        let mut add = |neck: &Neck| {
            if neck.walls.iter().all(is_wall) && !necks.0.is_full() {
                necks.0.push(neck.ends);
            }
        };
        if width <= LONGEST_LISTED {
            let listed = self.neck_lists.get(&triangle).into_iter().flatten();
            listed.take_while(|neck| neck.length < width).for_each(add);
        } else {
            self.walls_starting_near(triangle, width, |wall| {
                for found in &necks_from(self, wall, width) {
                    if found.triangles.contains(&triangle) {
                        add(&found.neck);
                    }
                }
            });
        }
        (!necks.0.is_empty()).then_some(necks)
    }
}

impl Mesh {
    /// Lists the necks over every triangle.
    pub(super) fn list_necks(&mut self) {
        self.neck_lists.clear();
        for triangle in &mut self.triangles {
            triangle.neck_mark = UNMARKED;
        }
        self.list_necks_from(0..self.triangles.len() as u32);
    }

    /// Gives the same lists as [`Self::list_necks`], when all that has changed is in one box.
    pub(super) fn list_necks_near(&mut self, [min, max]: [Vec2; 2]) {
        let near = [min - LONGEST_LISTED, max + LONGEST_LISTED];
        // A long triangle may have necks from corners that are far from the change.
        let mut starts = near;
        for triangle in self.triangles_in(near) {
            self.triangles[triangle as usize].neck_mark = UNMARKED;
            let necks = self.neck_lists.remove(&triangle).into_iter().flatten();
            starts = box_of(necks.map(|neck| neck.ends[0]).chain(starts));
        }
        self.list_necks_from(self.triangles_in(starts).into_iter());
    }

    /// Those that may touch a box, once each.
    fn triangles_in(&self, ends: [Vec2; 2]) -> Vec<u32> {
        let is_in = |&triangle: &u32| boxes_meet(box_of_triangle(self.corners(triangle)), ends);
        let mut triangles = Vec::from_iter(self.near_any(ends).filter(is_in));
        triangles.sort_unstable();
        triangles.dedup();
        triangles
    }

    /// Adds the necks that start at the corners of some triangles, where they are not listed yet.
    fn list_necks_from(&mut self, triangles: impl Iterator<Item = u32>) {
        for side in sides_of(triangles) {
            for found in &necks_from(self, side, LONGEST_LISTED) {
                for &triangle in &found.triangles {
                    self.list_neck(triangle, found.neck);
                }
            }
        }
    }

    fn list_neck(&mut self, triangle: u32, neck: Neck) {
        let order = |neck: &Neck| (neck.length.to_bits(), neck.walls);
        let list = self.neck_lists.entry(triangle).or_default();
        if let Err(index) = list.binary_search_by_key(&order(&neck), order) {
            list.insert(index, neck);
        }
        self.triangles[triangle as usize].neck_mark = (list[0].length * STEPS_PER_METRE) as u8;
    }
}
