//! Gathering patches into sheets, and finding the outline of each.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use teem_table::error::Error;

use super::Rules;
use super::convex::area;
use super::exposure::Piece;
use super::patches::{Ground, NEAR};
use crate::level::NONE;
use crate::level::contours::{
    Contour, bands, sides, simplify, subtract, to_metres, union, unpaired,
};
use crate::level::inventory::members;
use crate::level::ray::Solids;
use crate::level::relief::{Sheet, Tile};
use crate::level::tree::{Bounds, Tree};
use crate::level::triangulation::Triangulation;

/// Metres of the highest step within a sheet that is not stairs. A kerb is lower, and a bench higher.
pub(in crate::level) const EASY_STEP: f32 = 0.25;
/// Points of the grid by which a sheet grows, which closes what rounding has opened: half a millimetre.
const GROWTH: i32 = 4;
/// Metres by which an outline may move, to lose the points that the pieces and the growth left on it.
const TOLERANCE: f64 = 0.0012;
/// Metres of mean width below which a shape or a hole is only rounding.
const SLIVER: f64 = 0.002;
/// Metres that margins and growth may have moved a corner of the mesh by.
const STRAY: f32 = 0.0016;
/// Metres from a corner of an outline within which no point is added.
const ELBOW_ROOM: f32 = 0.4;

/// A sheet that is not yet joined to the others.
pub(super) struct Loose {
    pub sheet: Sheet,
    /// Stout triangles that fill its outline.
    pub triangles: Vec<[DVec2; 3]>,
    /// Whether it is all on the backs of faces.
    pub is_underside: bool,
}

pub(super) fn gather(ground: Ground, solids: &Solids, rules: &Rules) -> Result<Vec<Loose>, Error> {
    let sheets = members(&sheet_of_each(&ground, rules));
    let Ground { pieces, patches, .. } = ground;
    let loose = |own: &Vec<u32>| {
        let own = own.iter().flat_map(|&patch| &patches[patch as usize]);
        loose(&own.map(|&piece| &pieces[piece as usize]).collect::<Vec<_>>(), solids, rules)
    };
    let mut sheets: Vec<Loose> = sheets.par_iter().map(loose).collect::<Result<_, _>>()?;
    sheets.retain(|sheet| !sheet.triangles.is_empty());
    Ok(sheets)
}

/// Each sheet grows from its largest patch, over easy steps, to all that it does not overlap or meet at a cliff.
/// Larger patches come first, so that no scrap keeps one out.
fn sheet_of_each(ground: &Ground, rules: &Rules) -> Vec<u32> {
    let count = ground.patches.len();
    let mut order: Vec<(f64, usize)> =
        (0..count).map(|patch| (ground.area_of(patch), patch)).collect();
    order.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut rank_of = vec![0; count];
    order.iter().enumerate().for_each(|(rank, own)| rank_of[own.1] = rank);
    let mut sheet_of = vec![NONE; count];
    let mut offered_to = vec![NONE; count];
    let mut sheet = 0;
    let mut waiting = BinaryHeap::new();
    for &(_, first) in &order {
        let Some(seed) = ground.pieces_of(first).next().filter(|_| sheet_of[first] == NONE) else {
            continue;
        };
        let flight = |piece: &Piece| piece.climb.map(|climb| climb.flight);
        let easy =
            seed.climb.map_or(EASY_STEP, |climb| (climb.riser + 0.03).clamp(EASY_STEP, NEAR));
        let easy = easy.min(rules.step() as f32);
        waiting.push(Reverse(rank_of[first]));
        while let Some(Reverse(rank)) = waiting.pop() {
            let patch = order[rank].1;
            let is_in_sheet = |piece: usize| sheet_of[ground.patch_of[piece] as usize] == sheet;
            let clashes = || {
                ground
                    .borders(patch)
                    .any(|(_, touch, other)| touch.step > easy && sheet_of[other] == sheet)
                    || ground.patches[patch]
                        .iter()
                        .any(|&piece| ground.overlaps_far(piece as usize, is_in_sheet))
            };
            if patch != first && clashes() {
                continue;
            }
            sheet_of[patch] = sheet;
            for (_, touch, other) in ground.borders(patch) {
                let is_alike = ground
                    .pieces_of(other)
                    .next()
                    .is_some_and(|piece| flight(piece) == flight(seed));
                if touch.step <= easy
                    && is_alike
                    && sheet_of[other] == NONE
                    && offered_to[other] != sheet
                {
                    offered_to[other] = sheet;
                    waiting.push(Reverse(rank_of[other]));
                }
            }
        }
        sheet += 1;
    }
    sheet_of
}

fn is_sliver(contour: &Contour) -> bool {
    let points: Vec<DVec2> = contour.iter().map(|&point| to_metres(point)).collect();
    let perimeter: f64 = sides(&points).map(|[from, to]| from.distance(to)).sum();
    points.len() < 3 || 2.0 * area(&points).abs() < SLIVER * perimeter
}

/// The corner of the mesh that a point of an outline came from, or else the point itself.
fn corner_at(point: DVec2, sheet: &Sheet, solids: &Solids, rules: &Rules) -> DVec2 {
    let near = point.as_vec2();
    let place = Vec3::new(near.x, sheet.sample(near).height, near.y);
    let around = Bounds::of([place]).grown(STRAY, STRAY, rules.headroom);
    let mut nearest = (f64::from(STRAY), point);
    let try_corners = |triangle: usize| {
        for corner in solids.triangles[triangle].map(|corner| corner.xz().as_dvec2()) {
            if corner.distance(point) < nearest.0 {
                nearest = (corner.distance(point), corner);
            }
        }
    };
    solids.tree.for_each(|bounds| bounds.meets(&around), try_corners);
    nearest.1
}

/// Stout triangles inside an outline. Refining crowds points round its smallest features, and routes would lead through
/// those, too near to the wall for a body. So they are left out.
fn fill(edges: &[[DVec2; 2]]) -> Result<Vec<[DVec2; 3]>, Error> {
    let refined = Triangulation::new(edges, &[])?.refined().inside();
    let place = |point: DVec2| Vec3::new(point.x as f32, 0.0, point.y as f32);
    let corners = Tree::new(edges.iter().map(|ends| Bounds::of([place(ends[0])])));
    let is_crowding = |point: DVec2| {
        let around = Bounds::of([place(point)]).grown(ELBOW_ROOM, 0.0, 0.0);
        let is_near = |bounds: &Bounds| bounds.meets(&around);
        corners.any(is_near, |_| true) && !corners.any(is_near, |corner| edges[corner][0] == point)
    };
    let bits = |point: DVec2| point.to_array().map(f64::to_bits);
    let point_of = |bits: [u64; 2]| DVec2::from(bits.map(f64::from_bits));
    let outline =
        unpaired(refined.iter().flat_map(|corners| sides(corners)).map(|ends| ends.map(bits)));
    let next = |point: &[u64; 2]| {
        Some(outline[outline.binary_search_by_key(point, |ends| ends[0]).ok()?][1])
    };
    let mut kept = Vec::new();
    for &[from, to] in outline.iter().filter(|ends| !is_crowding(point_of(ends[0]))) {
        let mut onward = std::iter::successors(Some(to), next).take(outline.len()).map(point_of);
        kept.extend(onward.find(|&point| !is_crowding(point)).map(|to| [point_of(from), to]));
    }
    let inner = refined
        .as_flattened()
        .iter()
        .filter(|&&point| next(&bits(point)).is_none() && !is_crowding(point));
    Ok(Triangulation::new(&kept, &Vec::from_iter(inner.copied()))?.inside())
}

fn loose(pieces: &[&Piece], solids: &Solids, rules: &Rules) -> Result<Loose, Error> {
    let tile = |piece: &&Piece| Tile {
        corners: piece.corners.map(|corner| corner.as_vec2()),
        height: piece.plane.height(piece.corners[0]) as f32,
        gradient: piece.plane.gradient.as_vec2(),
        climb: piece.climb,
    };
    let weight = |piece: &&Piece| match piece {
        Piece { is_bridge: true, .. } => 0.0,
        Piece { is_underside: true, .. } => piece.area(),
        _ => -9.0 * piece.area(),
    };
    let sheet = Sheet::new(pieces.iter().map(tile).collect());
    let exact = union(pieces.iter().map(|piece| piece.corners));
    let shapes = subtract(exact.iter().chain(&bands(&exact, GROWTH)), []);
    let mut edges = Vec::new();
    for contour in shapes.iter().filter(|shape| !is_sliver(&shape[0])).flatten() {
        let contour = simplify(contour, TOLERANCE);
        if !is_sliver(&contour) {
            let corners =
                contour.iter().map(|&point| corner_at(to_metres(point), &sheet, solids, rules));
            edges.extend(sides(&Vec::from_iter(corners)));
        }
    }
    Ok(Loose {
        sheet,
        triangles: fill(&edges)?,
        is_underside: pieces.iter().map(weight).sum::<f64>() >= 0.0,
    })
}
