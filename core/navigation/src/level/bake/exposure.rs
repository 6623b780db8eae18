//! The part of each face of ground that can be stood on: what no other ground covers, and nothing stands on or hangs over.

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use rayon::prelude::*;
use teem_table::error::Error;

use super::convex::{Convex, Fence, Plane, area, keep};
use super::faces::Face;
use super::{Input, Rules};
use crate::level::contours::{Contour, edges_of, hull, sides, subtract, to_grid, to_metres, turn};
use crate::level::relief::Climb;
use crate::level::tree::{Bounds, Tree};
use crate::level::triangulation::Triangulation;

/// Metres that a steep face is given behind it, so that one with no thickness is still a wall, and one of a solid
/// stays where it is.
const BACKING: f64 = 0.007;
/// Points of the grid by which a shadow grows, which seals the corners of walls: 1 mm. Sheets grow back by half of it.
const SHADOW_MARGIN: i32 = 8;
/// The same for ground that lies on ground, which only has to leave no slivers.
const COVER_MARGIN: i32 = 2;
/// Metres within which a face may cast a shadow on another.
const REACH: f64 = BACKING + 0.005;
/// Metres, and rise over run, within which two faces are the same ground twice.
const SAME_HEIGHT: f64 = 0.002;
const SAME_GRADIENT: f64 = 0.01;
/// A face is halved until it has so few shadows, or is so many metres across. Its pieces are then small where the
/// detail is.
const FEW_SHADOWS: usize = 24;
const SMALLEST_CELL: f64 = 0.1;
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
    let tree = Tree::new(faces.iter().map(Face::bounds));
    let pieces_of = |face: &Face| {
        let plane = face.plane();
        let shadows = shadows_on(face, faces, &tree, rules);
        if is_buried(face, &shadows) {
            return Ok(Vec::new());
        }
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
        .filter(|face| face.is_ground)
        .map(pieces_of)
        .collect::<Result<_, Error>>()?;
    Ok(lists.concat())
}

fn shadows_on(face: &Face, faces: &[Face], tree: &Tree, rules: &Rules) -> Vec<Contour> {
    let step = rules.step();
    let headroom = match rules.input {
        Input::Navigation(_) => step,
        _ => step.max(f64::from(rules.headroom) - 0.001),
    };
    let plane = face.plane();
    let fence = Fence::new(face.plan());
    let around = face.bounds().grown(REACH as f32, 0.002, headroom as f32 + 0.002);
    let mut shadows = Vec::new();
    let cast = |other: usize| {
        let other = &faces[other];
        // Heights are from this face's plane.
        let corners = other.corners.map(|corner| corner - DVec3::Y * plane.height(corner.xz()));
        if corners.iter().all(|corner| corner.y < 1e-7)
            || corners.iter().all(|corner| corner.y > headroom)
        {
            return;
        }
        let between =
            |low: f64, high: f64| keep(&keep(&corners, |at| at.y - low), |at| high - at.y);
        let blocking = if headroom > step { between(step, headroom) } else { Convex::new() };
        if other.is_ground {
            let overlap = fence.clip(&corners, |corner| corner.xz(), -1e-4);
            let is_same = overlap.iter().all(|corner| corner.y.abs() < SAME_HEIGHT)
                && other.plane().gradient.distance(plane.gradient) < SAME_GRADIENT;
            if !overlap.is_empty() && !is_same {
                shadows.extend(shadow(&between(1e-7, step), None, COVER_MARGIN, &fence));
                // A bridge is not there to walk into.
                if !other.is_bridge {
                    shadows.extend(shadow(&blocking, None, SHADOW_MARGIN, &fence));
                }
            }
        } else if !blocking.is_empty() {
            // A slanted wall begins at its foot.
            let part = if other.is_slanted() { between(0.0, headroom) } else { blocking };
            let backing = -other.normal.xz().as_dvec2().normalize_or_zero() * BACKING;
            shadows.extend(shadow(&part, Some(backing), SHADOW_MARGIN, &fence));
        }
    };
    tree.for_each(|bounds| bounds.meets(&around) && fence.reaches(bounds, REACH), cast);
    shadows
}

/// A part of a face from above, unless that is far from what `fence` holds.
fn shadow(part: &[DVec3], backing: Option<DVec2>, margin: i32, fence: &Fence) -> Option<Contour> {
    let points = part.iter().map(|corner| corner.xz());
    if part.is_empty() || fence.shuts_out(points.clone(), REACH) {
        return None;
    }
    let behind =
        backing.into_iter().flat_map(|backing| points.clone().map(move |point| point + backing));
    Some(hull(points.clone().chain(behind).map(to_grid), margin))
}

/// Whether some points are all in a convex contour.
fn holds(convex: &Contour, points: &[IVec2]) -> bool {
    sides(convex).all(|side| points.iter().all(|&point| turn(side, point) >= 0))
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
    if shadows.len() <= FEW_SHADOWS || max[axis] - min[axis] < SMALLEST_CELL {
        let edges = edges_of(&subtract([&contour], outermost(&shadows)).concat());
        return Ok(Triangulation::new(&edges, &[])?.inside());
    }
    let middle = to_metres(to_grid(min.midpoint(max)))[axis];
    let half = |sign: f64| uncovered(&keep(cell, |point| sign * (point[axis] - middle)), &shadows);
    let (first, second) = rayon::join(|| half(-1.0), || half(1.0));
    Ok([first?, second?].concat())
}
