//! The part of each face of ground that can be stood on: what no other ground covers, and nothing stands on or hangs over.

use glam::DVec2;
use rayon::prelude::*;
use teem_table::error::Error;

use super::convex::{Plane, area, keep};
use super::faces::Face;
use super::shadows::{Casters, holds};
use super::{Rules, SMALL_BATCH};
use crate::level::contours::{Contour, edges_of, sides, subtract, to_grid, to_metres, turn};
use crate::level::relief::Climb;
use crate::level::tree::Bounds;
use crate::level::triangulation::Triangulation;

/// A face is halved until it has so few shadows, or is so many metres across. Its pieces are then small where the
/// detail is.
const FEW_SHADOWS: usize = 24;
const SMALLEST_CELL: f64 = 0.1;
/// So few can be compared with each other.
const SOME_SHADOWS: usize = 4 * FEW_SHADOWS;
/// Square metres.
const SMALL_UNDERSIDE: f64 = 0.02;

/// A triangle that can be stood on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub corners: [DVec2; 3],
    pub plane: Plane,
    pub climb: Option<Climb>,
    /// Whether it is on the back of its face.
    pub is_underside: bool,
    pub is_bridge: bool,
}

impl Piece {
    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.corners.map(|corner| self.plane.lift(corner).as_vec3()))
    }

    pub fn area(&self) -> f64 {
        area(&self.corners)
    }

    pub fn middle(&self) -> DVec2 {
        self.corners.iter().sum::<DVec2>() / 3.0
    }
}

/// The pieces of all the ground. Those that overlap from above are the same ground twice, or a headroom apart.
pub(super) fn pieces(faces: &[Face], rules: &Rules) -> Result<Vec<Piece>, Error> {
    let casters = Casters::new(faces);
    let pieces_of = |face: &Face| {
        let plane = face.plane();
        let Some(shadows) = casters.shadows_on(face, rules).filter(|own| !is_buried(face, own))
        else {
            return Ok(Vec::new());
        };
        let triangles = uncovered(&face.plan(), &Vec::from_iter(&shadows))?;
        let is_underside = face.normal.y < 0.0 && !face.is_bridge;
        let piece = |corners| Piece {
            corners,
            plane,
            climb: face.climb,
            is_underside,
            is_bridge: face.is_bridge,
        };
        Ok(triangles.into_iter().map(piece).collect())
    };
    let lists: Vec<Vec<Piece>> = faces
        .par_iter()
        .with_max_len(SMALL_BATCH)
        .filter(|face| face.is_ground)
        .map(pieces_of)
        .collect::<Result<_, Error>>()?;
    Ok(lists.concat())
}

/// The shadows that lie in no other. Sides that run along each other are what exact operations are slowest at.
fn outermost<'a>(shadows: &[&'a Contour]) -> Vec<&'a Contour> {
    let mut kept: Vec<&Contour> = Vec::new();
    for &shadow in shadows {
        if !kept.iter().any(|other| holds(other, shadow)) {
            kept.retain(|other| !holds(shadow, other));
            kept.push(shadow);
        }
    }
    kept
}

/// Whether a face is a small underside that is in shadow at its corners and its middle. Props have very many, and what
/// little might show of them is inside the prop.
fn is_buried(face: &Face, shadows: &[Contour]) -> bool {
    let [a, b, c] = face.plan();
    let is_shaded = |point: DVec2| shadows.iter().any(|shadow| holds(shadow, &[to_grid(point)]));
    face.normal.y < 0.0
        && !face.is_bridge
        && area(&[a, b, c]) < SMALL_UNDERSIDE
        && [a, b, c, (a + b + c) / 3.0].into_iter().all(is_shaded)
}

/// Triangles that fill a convex cell, but for some convex shadows.
fn uncovered(cell: &[DVec2], shadows: &[&Contour]) -> Result<Vec<[DVec2; 3]>, Error> {
    let contour: Contour = cell.iter().map(|&corner| to_grid(corner)).collect();
    let is_beyond = |own: &Contour, other: &Contour| {
        sides(own)
            .any(|side| side[0] != side[1] && other.iter().all(|&point| turn(side, point) <= 0))
    };
    let (min, max) =
        cell.iter().fold((DVec2::MAX, DVec2::MIN), |(min, max), &at| (min.min(at), max.max(at)));
    let is_apart = |shadow: &Contour| {
        let [low, high] = [min, max].map(to_grid);
        (0..2).any(|axis| {
            shadow.iter().all(|at| at[axis] <= low[axis])
                || shadow.iter().all(|at| at[axis] >= high[axis])
        }) || is_beyond(shadow, &contour)
    };
    let shadows: Vec<&Contour> =
        shadows.iter().copied().filter(|shadow| !is_apart(shadow)).collect();
    if cell.len() < 3 || shadows.iter().any(|shadow| holds(shadow, &contour)) {
        return Ok(Vec::new());
    }
    if shadows.is_empty() {
        let fan = contour[1..].array_windows().map(|&[b, c]| [contour[0], b, c]);
        return Ok(fan
            .filter(|&[a, b, c]| turn([a, b], c) > 0)
            .map(|corners| corners.map(to_metres))
            .collect());
    }
    let axis = (max - min).max_position();
    let shadows = if shadows.len() <= SOME_SHADOWS { outermost(&shadows) } else { shadows };
    if shadows.len() <= FEW_SHADOWS || max[axis] - min[axis] < SMALLEST_CELL {
        let edges = edges_of(&subtract([&contour], shadows).concat());
        return Ok(Triangulation::new(&edges, &[])?.inside());
    }
    let middle = to_metres(to_grid(min.midpoint(max)))[axis];
    let half = |sign: f64| uncovered(&keep(cell, |point| sign * (point[axis] - middle)), &shadows);
    let (first, second) = rayon::join(|| half(-1.0), || half(1.0));
    Ok([first?, second?].concat())
}
