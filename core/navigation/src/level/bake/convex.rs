//! Small convex polygons, and planes.

use std::ops::{Add, Mul, Sub};

use arrayvec::ArrayVec;
use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::level::contours::sides;
use crate::level::tree::Bounds;

/// A triangle that has been cut a few times.
pub(super) type Convex<P> = ArrayVec<P, 12>;

/// Visits the corners of the part of a convex polygon where a linear function is not negative.
#[inline]
pub(super) fn cut<P>(polygon: &[P], inside: impl Fn(P) -> f64, mut visit: impl FnMut(P))
where
    P: Copy + Add<Output = P> + Sub<Output = P> + Mul<f64, Output = P>,
{
    let Some((&first, others)) = polygon.split_first() else { return };
    let mut start = first;
    let mut before = inside(start);
    for &end in others.iter().chain([&first]) {
        let after = inside(end);
        if before >= 0.0 {
            visit(start);
        }
        if before * after < 0.0 {
            visit(start + (end - start) * (before / (before - after)));
        }
        start = end;
        before = after;
    }
}

/// That part of a small polygon.
pub(super) fn keep<P>(polygon: &[P], inside: impl Fn(P) -> f64) -> Convex<P>
where
    P: Copy + Add<Output = P> + Sub<Output = P> + Mul<f64, Output = P>,
{
    let mut kept = Convex::new();
    cut(polygon, inside, |corner| _ = kept.try_push(corner));
    kept
}

/// The shares of the way along a line between which some linear functions, given at its ends, are not negative.
pub(super) fn shares(functions: impl IntoIterator<Item = [f64; 2]>) -> Option<[f64; 2]> {
    let mut shares = [0.0_f64, 1.0];
    for [before, after] in functions {
        let root = before / (before - after);
        match (before >= 0.0, after >= 0.0) {
            (true, true) => {}
            (false, false) => return None,
            (false, true) => shares[0] = shares[0].max(root),
            (true, false) => shares[1] = shares[1].min(root),
        }
    }
    (shares[0] < shares[1]).then_some(shares)
}

/// Square metres of an anticlockwise polygon.
pub(super) fn area(polygon: &[DVec2]) -> f64 {
    sides(polygon).map(|[from, to]| (from - polygon[0]).perp_dot(to - polygon[0])).sum::<f64>()
        / 2.0
}

/// The sides of an anticlockwise triangle, each as a point and an inward normal.
#[derive(Clone, Copy)]
pub(super) struct Fence {
    sides: [(DVec2, DVec2); 3],
    /// Whether its box is so small that a closer test costs more than it saves.
    is_small: bool,
}

impl Fence {
    pub fn new([a, b, c]: [DVec2; 3]) -> Self {
        let side = |[from, to]: [DVec2; 2]| (from, (to - from).perp().normalize_or_zero());
        let size = a.max(b).max(c) - a.min(b).min(c);
        Self { sides: [[a, b], [b, c], [c, a]].map(side), is_small: size.element_product() < 1.0 }
    }

    /// The part of a polygon that is inside, or outside by at most `margin` metres.
    pub fn clip<P>(&self, polygon: &[P], plan: impl Fn(P) -> DVec2, margin: f64) -> Convex<P>
    where
        P: Copy + Add<Output = P> + Sub<Output = P> + Mul<f64, Output = P>,
    {
        if self.shuts_out(polygon.iter().map(|&point| plan(point)), margin) {
            return Convex::new();
        }
        let [first, second, third] = self.sides.map(|(start, normal)| {
            let plan = &plan;
            move |point: P| (plan(point) - start).dot(normal) + margin
        });
        keep(&keep(&keep(polygon, first), second), third)
    }

    /// Whether some points are all over `margin` metres beyond one side.
    #[inline]
    pub fn shuts_out(&self, points: impl Iterator<Item = DVec2> + Clone, margin: f64) -> bool {
        self.sides.iter().any(|(start, normal)| {
            points.clone().all(|point| (point - start).dot(*normal) < -margin)
        })
    }

    /// Whether a box may come within `margin` metres. The box of a long, thin triangle meets far more than it does.
    #[inline]
    pub fn reaches(&self, bounds: &Bounds, margin: f64) -> bool {
        if self.is_small {
            return true;
        }
        let [min, max] = bounds.plan().map(|corner| corner.as_dvec2());
        self.sides.iter().all(|(start, normal)| {
            let furthest = DVec2::select(normal.cmpgt(DVec2::ZERO), max, min);
            (furthest - start).dot(*normal) >= -margin
        })
    }
}

/// A plane that is not upright.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plane {
    /// Rise over run, along x and z.
    pub gradient: DVec2,
    /// The height over the origin.
    level: f64,
}

impl Plane {
    pub fn new(point: DVec3, normal: DVec3) -> Self {
        let gradient = -normal.xz() / normal.y;
        Self { gradient, level: point.y - gradient.dot(point.xz()) }
    }

    #[inline]
    pub fn height(&self, point: DVec2) -> f64 {
        self.level + self.gradient.dot(point)
    }

    pub fn lift(&self, point: DVec2) -> DVec3 {
        DVec3::new(point.x, self.height(point), point.y)
    }
}
