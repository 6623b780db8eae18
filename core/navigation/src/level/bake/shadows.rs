//! The shadows on a face of ground: where other ground covers it, and where something stands on it or hangs over it.

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

use super::convex::{Convex, Fence, Plane, area, cut, keep};
use super::faces::{BACKING, Face};
use super::uprights::{self, Upright};
use super::{Input, Rules};
use crate::level::contours::{Contour, hull, perimeter, sides, to_grid, turn};
use crate::level::tree::{Bounds, Tree};

/// Points of the grid by which a shadow grows, which seals the corners of walls: 1 mm. Sheets grow back by half of it.
const SHADOW_MARGIN: i32 = 8;
/// The same for ground that lies on ground, which only has to leave no slivers.
const COVER_MARGIN: i32 = 2;
/// Metres within which a face may cast a shadow on another.
const REACH: f64 = BACKING + 0.005;
/// Metres, and rise over run, within which two faces are the same ground twice.
const SAME_HEIGHT: f64 = 0.002;
const SAME_GRADIENT: f64 = 0.01;

/// All that may cast a shadow.
pub(super) struct Casters<'a> {
    uprights: Vec<Upright>,
    /// Those that are part of no upright.
    steep: Vec<&'a Face>,
    ground: Vec<&'a Face>,
    upright_tree: Tree,
    steep_tree: Tree,
    ground_tree: Tree,
}

impl<'a> Casters<'a> {
    pub fn new(faces: &'a [Face]) -> Self {
        let (uprights, is_part) = uprights::find(faces);
        let others = faces.iter().zip(is_part).filter(|own| !own.1).map(|own| own.0);
        let (ground, steep): (Vec<&Face>, Vec<&Face>) = others.partition(|face| face.is_ground);
        let tree_of = |faces: &[&Face]| Tree::in_parallel(faces.iter().map(|face| face.bounds()));
        Self {
            upright_tree: Tree::in_parallel(uprights.iter().map(Upright::bounds)),
            steep_tree: tree_of(&steep),
            ground_tree: tree_of(&ground),
            uprights,
            steep,
            ground,
        }
    }

    /// Convex shadows, unless one of them hides all of the face.
    pub fn shadows_on(&self, face: &Face, rules: &Rules) -> Option<Vec<Contour>> {
        let mut lit = Lit::new(face, rules);
        let fence = lit.fence;
        let over = |least: f64| {
            let around = face.bounds().grown(
                REACH as f32,
                0.002 - least as f32,
                lit.headroom as f32 + 0.002,
            );
            move |bounds: &Bounds| bounds.meets(&around) && fence.reaches(bounds, REACH)
        };
        let is_over = over(0.0);
        let is_over_step = over(lit.step);
        let is_hidden =
            self.upright_tree.any(is_over_step, |index| lit.add_upright(&self.uprights[index]))
                || self.ground_tree.any(is_over, |index| lit.add_ground(self.ground[index]))
                || self.steep_tree.any(is_over_step, |index| lit.add_steep(self.steep[index]));
        (!is_hidden).then_some(lit.shadows)
    }
}

/// A face that shadows are being added to. Each method that adds one tells whether that hides all of it.
struct Lit {
    corners: [IVec2; 3],
    plane: Plane,
    fence: Fence,
    /// Metres that other ground must reach in by, to overlap it.
    inset: f64,
    step: f64,
    headroom: f64,
    shadows: Vec<Contour>,
}

impl Lit {
    fn new(face: &Face, rules: &Rules) -> Self {
        let plan = face.plan();
        let step = rules.step();
        let headroom = match rules.input {
            Input::Navigation(_) => step,
            _ => step.max(f64::from(rules.headroom) - 0.001),
        };

        Self {
            corners: plan.map(to_grid),
            plane: face.plane(),
            fence: Fence::new(plan),
            // A sliver must keep an inside, or nothing would ever cover it.
            inset: (area(&plan) / perimeter(&plan)).min(1e-4),
            step,
            headroom,
            shadows: Vec::new(),
        }
    }

    fn add(&mut self, points: impl Iterator<Item = DVec2> + Clone, margin: i32) -> bool {
        if self.fence.shuts_out(points.clone(), REACH) {
            return false;
        }
        let shadow = hull(points.map(to_grid), margin);
        let hides_all = holds(&shadow, &self.corners);
        self.shadows.push(shadow);
        hides_all
    }

    fn add_upright(&mut self, upright: &Upright) -> bool {
        let [bottom, top] = upright.heights;
        let ground = |point: DVec2| self.plane.height(point);
        let mut tall = Vec::new();
        cut(&upright.plan, |point| top - ground(point) - self.step, |corner| tall.push(corner));
        let mut part = Vec::new();
        cut(&tall, |point| ground(point) + self.headroom - bottom, |corner| part.push(corner));
        self.headroom > self.step && self.add(part.into_iter(), SHADOW_MARGIN)
    }

    /// The corners of another face, with heights from this one's plane, unless it is all below or overhead.
    fn heights_of(&self, other: &Face) -> Option<[DVec3; 3]> {
        let corners = other.corners.map(|at| at - DVec3::Y * self.plane.height(at.xz()));
        let is_clear = corners.iter().all(|corner| corner.y < 1e-7)
            || corners.iter().all(|corner| corner.y > self.headroom)
            || self.fence.shuts_out(corners.iter().map(|corner| corner.xz()), REACH);
        (!is_clear).then_some(corners)
    }

    fn blocking(&self, corners: &[DVec3; 3]) -> Convex<DVec3> {
        if self.headroom > self.step {
            between(corners, self.step, self.headroom)
        } else {
            Convex::new()
        }
    }

    fn add_ground(&mut self, other: &Face) -> bool {
        let Some(corners) = self.heights_of(other) else { return false };
        let overlap = self.fence.clip(&corners, |corner| corner.xz(), -self.inset);
        let is_same = || {
            overlap.iter().all(|corner| corner.y.abs() < SAME_HEIGHT)
                && other.plane().gradient.distance(self.plane.gradient) < SAME_GRADIENT
        };
        if overlap.is_empty() || is_same() {
            return false;
        }
        // A bridge is not there to walk into.
        self.add(between(&corners, 1e-7, self.step).iter().map(|at| at.xz()), COVER_MARGIN)
            || !other.is_bridge
                && self.add(self.blocking(&corners).iter().map(|at| at.xz()), SHADOW_MARGIN)
    }

    fn add_steep(&mut self, other: &Face) -> bool {
        let Some(corners) = self.heights_of(other) else { return false };
        let mut part = self.blocking(&corners);
        // A slanted wall begins at its foot.
        if other.is_slanted() && !part.is_empty() {
            part = between(&corners, 0.0, self.headroom);
        }
        let backing = -other.normal.xz().as_dvec2().normalize_or_zero() * BACKING;
        self.add(part.iter().flat_map(|at| [at.xz(), at.xz() + backing]), SHADOW_MARGIN)
    }
}

/// The part of a triangle that is between two heights.
fn between(corners: &[DVec3; 3], low: f64, high: f64) -> Convex<DVec3> {
    keep(&keep(corners, |at| at.y - low), |at| high - at.y)
}

/// Whether some points are all in a convex contour.
pub(super) fn holds(convex: &Contour, points: &[IVec2]) -> bool {
    sides(convex).all(|side| points.iter().all(|&point| turn(side, point) >= 0))
}
