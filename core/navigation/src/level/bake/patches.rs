//! Which pieces touch, and the patches that they make: ground that is all in one plane.

use glam::DVec2;
use rayon::prelude::*;

use super::bridges::CRACK;
use super::convex::{Convex, Fence, keep};
use super::exposure::Piece;
use crate::level::NONE;
use crate::level::inventory::members;
use crate::level::tree::{Bounds, Tree};

/// Metres within which pieces touch.
const TOUCHING: f64 = 0.002;
/// Metres above or below within which touching pieces are listed. No sheet has a higher step.
pub(super) const NEAR: f32 = 0.4;
/// Metres from a patch's plane within which a piece is in it.
const IN_PLANE: f64 = 0.005;

#[derive(Clone, Copy, Debug)]
struct Touch {
    other: u32,
    /// Metres by which their heights differ at most, where they touch.
    step: f32,
}

/// Where a piece of one patch touches a piece of another.
#[derive(Clone, Copy)]
pub(super) struct Border {
    pub piece: u32,
    pub other_piece: u32,
    pub other_patch: usize,
    /// Metres by which their heights differ at most there.
    pub step: f32,
}

pub(super) struct Ground {
    pub pieces: Vec<Piece>,
    tree: Tree,
    touches: Vec<Vec<Touch>>,
    /// The pieces of each patch. One that turns out not to be ground has none.
    pub patches: Vec<Vec<u32>>,
    pub patch_of: Vec<u32>,
}

/// The part of one piece that touches another, from above.
pub(super) fn contact(own: &Piece, other: &Piece) -> Convex<DVec2> {
    clip_to(own, &Fence::new(own.corners), other)
}

fn clip_to(own: &Piece, fence: &Fence, other: &Piece) -> Convex<DVec2> {
    let [a, b, c] = own.corners;
    let mut part = fence.clip(&other.corners, |corner| corner, TOUCHING);
    // The sides of a sliver meet far beyond its tip when they move out.
    for axis in 0..2 {
        part = keep(&part, |point| point[axis] - a.min(b).min(c)[axis] + TOUCHING);
        part = keep(&part, |point| a.max(b).max(c)[axis] - point[axis] + TOUCHING);
    }
    part
}

impl Ground {
    pub fn new(pieces: Vec<Piece>) -> Self {
        let tree = Tree::in_parallel(pieces.iter().map(Piece::bounds));
        let mut ground =
            Self { pieces, tree, touches: Vec::new(), patches: Vec::new(), patch_of: Vec::new() };
        ground.touches = (0..ground.pieces.len())
            .into_par_iter()
            .map(|piece| ground.touches_of(piece))
            .collect();
        ground.patch_of = ground.find_patches();
        ground.patches = members(&ground.patch_of);
        ground
    }

    fn touches_of(&self, piece: usize) -> Vec<Touch> {
        let own = &self.pieces[piece];
        let fence = Fence::new(own.corners);
        let around = own.bounds().grown(2.0 * TOUCHING as f32, NEAR, NEAR);
        let mut touches = Vec::new();
        let add = |index: usize| {
            let other = &self.pieces[index];
            let difference =
                |point: DVec2| (own.plane.height(point) - other.plane.height(point)).abs();
            let step = || match own.plane == other.plane {
                // Most neighbours are these, and need no clipping.
                true if own.corners.iter().any(|corner| other.corners.contains(corner)) => {
                    Some(0.0)
                }
                _ => clip_to(own, &fence, other).into_iter().map(difference).reduce(f64::max),
            };
            if index != piece
                && let Some(step) = step()
            {
                touches.push(Touch { other: index as u32, step: step as f32 });
            }
        };
        self.tree
            .for_each(|bounds| bounds.meets(&around) && fence.reaches(bounds, 2.0 * TOUCHING), add);
        touches.shrink_to_fit();
        touches
    }

    /// Each patch grows from its largest piece, whose plane is the surest.
    fn find_patches(&self) -> Vec<u32> {
        let mut order: Vec<(f64, usize)> = self.pieces.iter().map(Piece::area).zip(0..).collect();
        order.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let mut patch_of = vec![NONE; self.pieces.len()];
        let mut count = 0;
        let mut waiting = Vec::new();
        for (_, first) in order {
            if patch_of[first] != NONE {
                continue;
            }
            let seed = &self.pieces[first];
            let belongs = |piece: &Piece| {
                let is_in_plane =
                    |&at: &DVec2| (piece.plane.height(at) - seed.plane.height(at)).abs() < IN_PLANE;
                piece.climb == seed.climb && piece.corners.iter().all(is_in_plane)
            };
            patch_of[first] = count;
            waiting.push(first);
            while let Some(piece) = waiting.pop() {
                for other in self.touches[piece].iter().map(|touch| touch.other as usize) {
                    if patch_of[other] == NONE && belongs(&self.pieces[other]) {
                        patch_of[other] = count;
                        waiting.push(other);
                    }
                }
            }
            count += 1;
        }
        patch_of
    }

    /// Gives the first of some patches the pieces of the others.
    pub fn merge(&mut self, patches: &[usize]) {
        for &other in &patches[1..] {
            for piece in std::mem::take(&mut self.patches[other]) {
                self.patch_of[piece as usize] = patches[0] as u32;
                self.patches[patches[0]].push(piece);
            }
        }
    }

    pub fn pieces_of(&self, patch: usize) -> impl Iterator<Item = &Piece> + Clone {
        self.patches[patch].iter().map(|&piece| &self.pieces[piece as usize])
    }

    pub fn area_of(&self, patch: usize) -> f64 {
        self.pieces_of(patch).map(Piece::area).sum()
    }

    /// Where a patch touches others.
    pub fn borders(&self, patch: usize) -> impl Iterator<Item = Border> {
        let borders = self.patches[patch].iter().flat_map(move |&piece| {
            self.touches[piece as usize].iter().map(move |&Touch { other, step }| Border {
                piece,
                other_piece: other,
                other_patch: self.patch_of[other as usize] as usize,
                step,
            })
        });
        borders.filter(move |border| border.other_patch != patch)
    }

    /// The piece at a point that is within `reach` of a height, and its own height there.
    pub fn piece_near(&self, point: DVec2, height: f64, reach: f64) -> Option<(usize, f64)> {
        let place = glam::DVec3::new(point.x, height, point.y).as_vec3();
        let around = Bounds::of([place]).grown(TOUCHING as f32, reach as f32, reach as f32);
        let mut found = None;
        let is_there = |index: usize| {
            let piece = &self.pieces[index];
            let own = piece.plane.height(point);
            if (own - height).abs() <= reach
                && !Fence::new(piece.corners).shuts_out([point].into_iter(), 3e-4)
            {
                found = Some((index, own));
            }
            found.is_some()
        };
        self.tree.any(|bounds| bounds.meets(&around), is_there);
        found
    }

    /// Whether any piece beside a box may be between so many metres higher than a point in it.
    pub fn has_higher_near(&self, bounds: &Bounds, least: f64, most: f64) -> bool {
        let around = bounds.grown(CRACK as f32, -least as f32, most as f32);
        self.tree.any(|bounds| bounds.meets(&around), |_| true)
    }

    /// Whether a piece touches, from above, one that is wanted and lies too far above or below to be listed.
    pub fn overlaps_far(&self, piece: usize, is_wanted: impl Fn(usize) -> bool) -> bool {
        let own = &self.pieces[piece];
        let fence = Fence::new(own.corners);
        let around = own.bounds().grown(2.0 * TOUCHING as f32, NEAR, NEAR);
        let column = Bounds::column(around.plan());
        let is_beyond =
            |bounds: &Bounds| bounds.min.y < around.min.y || bounds.max.y > around.max.y;
        self.tree.any(
            |bounds| {
                bounds.meets(&column) && is_beyond(bounds) && fence.reaches(bounds, 2.0 * TOUCHING)
            },
            |index| {
                let other = &self.pieces[index];
                is_wanted(index)
                    && !other.bounds().meets(&around)
                    && !clip_to(own, &fence, other).is_empty()
            },
        )
    }
}
