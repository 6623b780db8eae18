//! Upright rectangles, and the thin boxes that they enclose.
//!
//! Most walls and posts are such boxes. Each then casts one shadow in place of eight, and hides the ground inside it, which
//! would otherwise go through every later step only to be dropped.

use glam::{DVec2, IVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::convex::area;
use super::faces::{BACKING, Face, THICKEST_WALL};
use crate::level::contours::{sides, to_grid, to_metres, turn};
use crate::level::tree::Bounds;

/// The most sides of a box.
const MOST_SIDES: usize = 32;

/// A convex polygon, raised between two heights.
pub(super) struct Upright {
    pub plan: Vec<DVec2>,
    pub heights: [f64; 2],
}

impl Upright {
    pub fn bounds(&self) -> Bounds {
        let at = |height: f64| {
            self.plan.iter().map(move |at| Vec3::new(at.x as f32, height as f32, at.y as f32))
        };
        Bounds::of(self.heights.into_iter().flat_map(at))
    }
}

/// An upright rectangle on the grid of exact operations. Its back is on its positive side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Panel {
    heights: [i32; 2],
    ends: [[i32; 2]; 2],
}

impl Panel {
    /// The one that a face is half of, and the corner that the face lacks. Opposite corners add up to 3.
    fn of_half(face: &Face) -> Option<(Self, usize)> {
        let points = face.corners.map(|corner| to_grid(corner.xz()));
        let levels = face.corners.map(|corner| to_grid(DVec2::splat(corner.y)).x);
        let mut ends = [points[0], points.into_iter().find(|&point| point != points[0])?];
        if (ends[1] - ends[0]).as_vec2().perp_dot(face.normal.xz()) > 0.0 {
            ends.reverse();
        }
        let heights = [levels.into_iter().min()?, levels.into_iter().max()?];
        let mut has = [false; 4];
        for (point, level) in points.into_iter().zip(levels) {
            let end = ends.iter().position(|&end| end == point)?;
            has[2 * end + heights.iter().position(|&height| height == level)?] = true;
        }
        let lacked = has.iter().position(|has| !has)?;
        let panel = Self { heights, ends: ends.map(Into::into) };
        (!has[lacked + 1..].contains(&false)).then_some((panel, lacked))
    }

    fn ends(&self) -> [IVec2; 2] {
        self.ends.map(IVec2::from)
    }

    fn raise(&self, plan: Vec<DVec2>) -> Upright {
        Upright { plan, heights: to_metres(self.heights.into()).into() }
    }

    /// With the thickness that any steep face is given.
    fn backed(&self) -> Upright {
        let [from, to] = self.ends().map(to_metres);
        let backing = (to - from).perp().normalize_or_zero() * BACKING;
        self.raise(vec![from, to, to + backing, from + backing])
    }
}

/// The uprights among some faces, and for each face whether it is part of one.
pub(super) fn find(faces: &[Face]) -> (Vec<Upright>, Vec<bool>) {
    let half = |(index, face): (usize, &Face)| {
        if face.is_ground {
            return None;
        }
        let (panel, lacked) = Panel::of_half(face)?;
        Some((panel, lacked, index))
    };
    let mut halves: Vec<_> = faces.par_iter().enumerate().filter_map(half).collect();
    halves.par_sort_unstable();
    let mut is_part = vec![false; faces.len()];
    let mut panels = Vec::new();
    for same in halves.chunk_by(|a, b| a.0 == b.0) {
        let lacks = |corner: usize| same.iter().any(|half| half.1 == corner);
        if lacks(0) && lacks(3) || lacks(1) && lacks(2) {
            panels.push(same[0].0);
            same.iter().for_each(|half| is_part[half.2] = true);
        }
    }

    let mut uprights = Vec::new();
    let mut is_boxed = vec![false; panels.len()];
    for first in 0..panels.len() {
        if is_boxed[first] {
            continue;
        }
        let ring = ring_from(first, &panels).unwrap_or_default();
        let plan = Vec::from_iter(ring.iter().map(|&panel| to_metres(panels[panel].ends()[0])));
        if is_thin_and_convex(&plan) {
            ring.iter().for_each(|&panel| is_boxed[panel] = true);
            uprights.push(panels[first].raise(plan));
        } else {
            uprights.push(panels[first].backed());
        }
    }
    (uprights, is_part)
}

/// The panels that lead from one back to itself, turning inwards at each corner. They are sorted.
fn ring_from(first: usize, panels: &[Panel]) -> Option<Vec<usize>> {
    let mut ring = vec![first];
    while ring.len() <= MOST_SIDES {
        let last = &panels[ring[ring.len() - 1]];
        if last.ends[1] == panels[first].ends[0] {
            return Some(ring);
        }
        let start = |panel: &Panel| (panel.heights, panel.ends[0]);
        let end = (last.heights, last.ends[1]);
        let mut onward = (panels.partition_point(|panel| start(panel) < end)..panels.len())
            .take_while(|&next| start(&panels[next]) == end)
            .take(MOST_SIDES);
        ring.push(onward.find(|&next| turn(last.ends(), panels[next].ends()[1]) > 0)?);
    }
    None
}

/// Thinner than [`BACKING`], a box would lose the thickness that its faces have one by one.
fn is_thin_and_convex(plan: &[DVec2]) -> bool {
    let mut width = f64::MAX;
    for [from, to] in sides(plan) {
        let inward = (to - from).perp().normalize_or_zero();
        let depths = plan.iter().map(|point| (point - from).dot(inward));
        if depths.clone().any(|depth| depth < -1e-6) {
            return false;
        }
        width = width.min(depths.fold(0.0, f64::max));
    }
    (BACKING..THICKEST_WALL).contains(&width) && area(plan) > 0.0
}
