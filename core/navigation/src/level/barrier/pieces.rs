//! Putting the pieces of divided triangles into a mesh, and closing those that barriers cover.

use std::collections::BTreeSet;

use glam::Vec3;
use teem_table::error::{Error, invalid};
use teem_table::limits;

use super::{Division, Numbering};
use crate::level::adjacency::{join, sides_of};
use crate::level::buckets::Buckets;
use crate::level::division::{Pieces, divide};
use crate::level::mesh::{DOORS, Mesh, NONE, Place, Triangle};

impl Mesh {
    /// Divides some whole triangles anew, and their neighbours, whose edges are split with theirs.
    pub(super) fn rebuild(
        &mut self,
        uncut: &Mesh,
        touched: &[u32],
        numbering: &Numbering,
    ) -> Result<(), Error> {
        let around =
            |&whole: &u32| uncut.triangles[whole as usize].neighbours.into_iter().chain([whole]);
        let wholes =
            BTreeSet::from_iter(touched.iter().flat_map(around).filter(|&whole| whole != NONE));
        let mut count = self.triangles.len();
        let mut divided = Vec::new();
        for &whole in &wholes {
            let triangle = &uncut.triangles[whole as usize];
            let splitting =
                triangle.neighbours.map(|other| self.barriers.polygons(&[whole, other]));
            let pieces = divide(triangle, &self.barriers.polygons(&[whole]), &splitting)?;
            count = count + pieces.triangles.len() - self.barriers.pieces(&whole).len();
            if count > limits::TRIANGLES {
                return Err(invalid("the barrier", "cuts the level into too many triangles"));
            }
            divided.push((whole, pieces));
        }

        self.barriers.changed = Vec::from_iter(wholes.iter().copied());
        for whole in &wholes {
            let Some(old) = self.barriers.divisions.remove(whole) else { continue };
            for &number in &old.numbers[1..] {
                self.triangles[number as usize] = spare(uncut);
                self.neck_lists.remove(&number);
                self.barriers.covering.remove(&number);
                self.barriers.free.insert(number);
                self.barriers.changed.push(number);
            }
        }
        let is_numbered = fits(numbering, &divided, self.triangles.len());
        for (whole, pieces) in divided {
            let numbers = if is_numbered { numbering.get(&whole) } else { None };
            self.lay(uncut, whole, pieces, numbers);
        }
        while self.barriers.free.remove(&(self.triangles.len() as u32 - 1)) {
            self.triangles.pop();
        }
        for side in sides_of(wholes.iter().copied()) {
            let Some(twin) = uncut.twin(side.0, side.1) else { continue };
            let facing = self.barriers.rim(twin).into_iter().rev();
            for (own, other) in self.barriers.rim(side).into_iter().zip(facing) {
                join(&mut self.triangles, own, other);
            }
        }
        self.close(uncut, &Vec::from_iter(wholes));
        self.place_links();
        Ok(())
    }

    /// Brings the necks up to date with the last [rebuild](Self::rebuild).
    pub(super) fn relist_necks(&mut self, uncut: &Mesh) {
        let is_whole = |&&number: &&u32| (number as usize) < uncut.triangles.len();
        let mut changed = Vec::new();
        for whole in BTreeSet::from_iter(self.barriers.changed.iter().filter(is_whole).copied()) {
            let first = changed.len();
            changed.extend(self.barriers.pieces(&whole));
            for piece in &changed[first..] {
                self.barriers.covering.remove(piece);
            }
            for (piece, id) in self.covered_pieces(whole) {
                self.barriers.covering.entry(piece).or_default().push(id);
            }
        }
        self.list_necks_near(&changed);
    }

    /// The pieces of a whole triangle that barriers cover, with the id of each such barrier.
    fn covered_pieces(&self, whole: u32) -> BTreeSet<(u32, u64)> {
        let mut covered = BTreeSet::new();
        for &id in self.barriers.touching.get(&whole).into_iter().flatten() {
            let placed = &self.barriers.placed[&id];
            let near = self.barriers.pieces_near(whole, placed.barrier.polygon.bounds());
            covered
                .extend(near.filter(|&piece| placed.covers(self, piece)).map(|piece| (piece, id)));
        }
        covered
    }

    /// Takes a number for a piece: the one that is wanted, or else the least that is free.
    fn claim(&mut self, uncut: &Mesh, wanted: Option<u32>) -> u32 {
        let end = self.triangles.len() as u32;
        let number = wanted.or(self.barriers.free.first().copied()).unwrap_or(end);
        for added in end..=number {
            self.triangles.push(spare(uncut));
            self.barriers.free.insert(added);
        }
        self.barriers.free.remove(&number);
        number
    }

    /// Puts pieces in the place of a whole triangle, not yet joined to its neighbours.
    fn lay(&mut self, uncut: &Mesh, whole: u32, pieces: Pieces, wanted: Option<&Vec<u32>>) {
        let mut numbers = vec![whole];
        for piece in 1..pieces.triangles.len() {
            numbers.push(self.claim(uncut, wanted.map(|numbers| numbers[piece])));
        }
        let number = |piece: u32| numbers.get(piece as usize).copied().unwrap_or(NONE);
        let cut_from = if numbers.len() > 1 { whole } else { NONE };
        for (piece, &own) in pieces.triangles.iter().zip(&numbers) {
            self.triangles[own as usize] =
                Triangle { neighbours: piece.neighbours.map(number), whole: cut_from, ..*piece };
        }
        if numbers.len() > 1 {
            let rims = pieces
                .rims
                .map(|rim| rim.into_iter().map(|(piece, edge)| (number(piece), edge)).collect());
            let buckets = Buckets::new(pieces.triangles.iter().map(|piece| piece.corners));
            self.barriers.divisions.insert(whole, Division { numbers, buckets, rims });
        }
    }

    /// Flags as closed just those pieces of some whole triangles that closed barriers cover.
    pub(super) fn close(&mut self, uncut: &Mesh, wholes: &[u32]) {
        let mut pieces = std::mem::take(&mut self.barriers.scratch.pieces);
        let mut fan = std::mem::take(&mut self.barriers.scratch.fan);
        pieces.clear();
        for whole in wholes {
            for &piece in self.barriers.pieces(whole) {
                let triangle = &mut self.triangles[piece as usize];
                pieces.push((piece, triangle.closed));
                triangle.closed = !uncut.is_open(*whole);
                triangle.door = None;
            }
            for id in self.barriers.touching.get(whole).into_iter().flatten() {
                let placed = &self.barriers.placed[id];
                for piece in self.barriers.pieces_near(*whole, placed.barrier.polygon.bounds()) {
                    if self.is_open(piece) && placed.covers(self, piece) {
                        let triangle = &mut self.triangles[piece as usize];
                        triangle.closed = placed.barrier.closed;
                        triangle.door = Some((id % DOORS as u64) as u8);
                    }
                }
            }
        }
        let has_changed = |own: &&(u32, bool)| self.triangles[own.0 as usize].closed != own.1;
        self.barriers.changed.extend(pieces.iter().filter(has_changed).map(|own| own.0));
        for (piece, edge) in sides_of(pieces.iter().map(|own| own.0)) {
            if self.is_open(piece) {
                self.mark_corner((piece, edge), &mut fan);
                continue;
            }
            // A way may lead through it, and must not depend on what it was when it was last open.
            self.triangles[piece as usize].on_wall[edge] = true;
            self.triangles[piece as usize].corner_limits[edge] = 0;
            if let Some((other, entry)) = self.across(piece, edge) {
                self.mark_corner((other, entry), &mut fan);
                self.mark_corner((other, (entry + 1) % 3), &mut fan);
            }
        }
        self.barriers.scratch.pieces = pieces;
        self.barriers.scratch.fan = fan;
    }
}

/// What stands in for a free number: a closed triangle of no size.
fn spare(uncut: &Mesh) -> Triangle {
    let corner = Vec3::from(uncut.position(Place { triangle: 0, point: uncut.corners(0)[0] }));
    Triangle { closed: true, ..Triangle::new([corner; 3], 1.0) }
}

/// Whether a numbering gives each piece a number of its own, beyond the first `count`.
fn fits(numbering: &Numbering, divided: &[(u32, Pieces)], count: usize) -> bool {
    let mut taken = BTreeSet::new();
    divided.iter().all(|(whole, pieces)| {
        let numbers = numbering.get(whole).map_or(std::slice::from_ref(whole), Vec::as_slice);
        numbers.len() == pieces.triangles.len()
            && numbers[1..].iter().all(|&number| {
                (count..limits::TRIANGLES).contains(&(number as usize)) && taken.insert(number)
            })
    })
}
