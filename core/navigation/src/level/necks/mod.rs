//! The *necks* of a level: the short lines from a corner of one wall to another wall. No body crosses one that is shorter
//! than itself is wide.
//!
//! A neck may run over any number of triangles, so a way can cross it without leaving one. Each triangle therefore lists
//! those that lie over it. The lists hold whichever doors are closed, and whoever is barred from which ground.

mod causes;
mod look;

use std::collections::hash_map::Entry;

use arrayvec::ArrayVec;
use glam::Vec2;
use rustc_hash::{FxHashMap, FxHashSet};

use super::adjacency::{Side, sides_of};
use super::geometry::{box_of, box_of_segment, boxes_meet, cross, distance_to_segment, side};
use super::{Mesh, ON_GROUND, Walkable};
use look::necks_from;

/// A triangle's *mark* is the length of its shortest neck, in these steps.
const STEPS_PER_METRE: f32 = 64.0;
pub(super) const UNMARKED: u8 = u8::MAX;
/// Metres of the longest neck that is listed. For a wider body, they are looked for each time.
const LONGEST_LISTED: f32 = UNMARKED as f32 / STEPS_PER_METRE;
/// The most necks over one triangle that a body heeds.
pub(crate) const MOST_NECKS: usize = 64;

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
    pub fn are_crossed_by(&self, line: [Vec2; 2]) -> bool {
        self.0.iter().any(|&neck| cross(neck, line))
    }

    /// The shares of a line at which they cross it.
    pub fn crossings(&self, line: [Vec2; 2]) -> impl Iterator<Item = f32> {
        self.0.iter().filter(move |&&neck| cross(neck, line)).map(move |&neck| {
            let [before, after] = line.map(|end| side(neck, end));
            before / (before - after)
        })
    }

    /// Whether any keeps a body from a gate. Rounding could put a gate that is on one to either side of it.
    pub fn keep_from(&self, from: Vec2, gate: Vec2) -> bool {
        self.are_crossed_by([from, gate])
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
        self.necks(triangle, width).is_some_and(|necks| necks.are_crossed_by(line))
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
        for wall in sides_of(0..self.triangles.len() as u32) {
            self.list_necks_from(wall);
        }
    }

    /// Gives the same lists as [`Self::list_necks`], when only these triangles have changed.
    pub(super) fn list_necks_near(&mut self, changed: &[u32]) {
        let [min, max] = box_of(changed.iter().flat_map(|&triangle| self.corners(triangle)));
        let within = |necks: f32| [min - necks * LONGEST_LISTED, max + necks * LONGEST_LISTED];
        // Only a corner within one neck of the change can see it, and its necks reach as far again.
        let can_see = |corner: Vec2| boxes_meet([corner; 2], within(1.0));
        let leads_on = |triangle: u32, edge: usize, _| {
            boxes_meet(box_of_segment(self.edge(triangle, edge)), within(2.0))
        };
        let near = self.spread_from(changed, &mut FxHashSet::default(), leads_on);
        for &triangle in &near {
            let Entry::Occupied(mut list) = self.neck_lists.entry(triangle) else {
                self.triangles[triangle as usize].neck_mark = UNMARKED;
                continue;
            };
            list.get_mut().retain(|neck| !can_see(neck.ends[0]));
            self.triangles[triangle as usize].neck_mark = mark_of(list.get());
            if list.get().is_empty() {
                list.remove();
            }
        }
        for wall in sides_of(near.into_iter()) {
            if can_see(self.corners(wall.0)[wall.1]) {
                self.list_necks_from(wall);
            }
        }
    }

    fn list_necks_from(&mut self, wall: Side) {
        for found in &necks_from(self, wall, LONGEST_LISTED) {
            for &triangle in &found.triangles {
                self.list_neck(triangle, found.neck);
            }
        }
    }

    fn list_neck(&mut self, triangle: u32, neck: Neck) {
        let order = |neck: &Neck| (neck.length.to_bits(), neck.walls);
        let list = self.neck_lists.entry(triangle).or_default();
        list.insert(list.partition_point(|other| order(other) < order(&neck)), neck);
        self.triangles[triangle as usize].neck_mark = mark_of(list);
    }
}

fn mark_of(list: &[Neck]) -> u8 {
    list.first().map_or(UNMARKED, |shortest| (shortest.length * STEPS_PER_METRE) as u8)
}
