//! Gathering patches into sheets, and finding the outline of each.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, IVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use teem_table::error::Error;

use super::convex::area;
use super::exposure::Piece;
use super::filling::{Filling, fill};
use super::patches::{Border, Ground, NEAR};
use super::{Rules, SMALL_BATCH};
use crate::level::NONE;
use crate::level::contours::{
    Contour, grown, loops, perimeter, sides, simplify, subtract, to_metres,
};
use crate::level::inventory::members;
use crate::level::ray::Solids;
use crate::level::relief::{Sheet, Tile};
use crate::level::tree::Bounds;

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

/// A sheet that is not yet joined to the others.
pub(super) struct Loose {
    pub sheet: Sheet,
    pub filling: Filling,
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
    let mut sheets: Vec<Loose> =
        sheets.par_iter().with_max_len(SMALL_BATCH).map(loose).collect::<Result<_, _>>()?;
    sheets.retain(|sheet| !sheet.filling.outline.is_empty());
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
    for (rank, &(_, patch)) in order.iter().enumerate() {
        rank_of[patch] = rank;
    }
    let mut sheet_of = vec![NONE; count];
    let mut offered_to = vec![NONE; count];
    let mut sheet = 0;
    let mut waiting = BinaryHeap::new();
    for &(_, first) in &order {
        if sheet_of[first] != NONE {
            continue;
        }
        let Some(seed) = ground.pieces_of(first).next() else { continue };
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
                    .any(|border| border.step > easy && sheet_of[border.other_patch] == sheet)
                    || ground.patches[patch]
                        .iter()
                        .any(|&piece| ground.overlaps_far(piece as usize, is_in_sheet))
            };
            if patch != first && clashes() {
                continue;
            }
            sheet_of[patch] = sheet;
            for Border { other_patch: other, step, .. } in ground.borders(patch) {
                let is_alike = ground
                    .pieces_of(other)
                    .next()
                    .is_some_and(|piece| flight(piece) == flight(seed));
                if step <= easy && is_alike && sheet_of[other] == NONE && offered_to[other] != sheet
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

    points.len() < 3 || 2.0 * area(&points).abs() < SLIVER * perimeter(&points)
}

/// The corner of the mesh that a point of an outline came from, or else the point as the mesh will hold it.
fn corner_at(point: DVec2, sheet: &Sheet, solids: &Solids, rules: &Rules) -> DVec2 {
    let near = point.as_vec2();
    let place = Vec3::new(near.x, sheet.sample(near).height, near.y);
    let around = Bounds::of([place]).grown(STRAY, STRAY, rules.headroom);
    let mut nearest = (f64::from(STRAY), near.as_dvec2());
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
    let outline = || {
        let exact = loops(pieces.iter().map(|piece| piece.corners));
        subtract(&Vec::from_iter(exact.into_iter().map(|own| grown(&own, GROWTH))), [])
    };
    let (shapes, sheet) = rayon::join(outline, || Sheet::new(pieces.iter().map(tile).collect()));
    let edges_of = |contour: &Contour| {
        let contour = simplify(contour, TOLERANCE);
        if is_sliver(&contour) {
            return Vec::new();
        }
        let corner = |&point: &IVec2| corner_at(to_metres(point), &sheet, solids, rules);
        sides(&Vec::from_iter(contour.iter().map(corner))).collect()
    };
    let contours = shapes.par_iter().filter(|shape| !is_sliver(&shape[0])).flatten();
    let edges: Vec<_> = contours.flat_map_iter(edges_of).collect();
    Ok(Loose {
        sheet,
        filling: fill(&edges)?,
        is_underside: pieces.iter().map(weight).sum::<f64>() >= 0.0,
    })
}
