//! Where the characters of a block are written.

use std::marker::PhantomData;

use teem_simd::{
    CACHE_LINE, Floats, LANES, Lanes, Simd, SimdBase, Strips, WIDEST, prefetch, prefetch_address,
    scatter_rows, transpose,
};

use super::joints::Quad;
use super::kernel::Rows;
use super::{CompactJoint, JointMatrix};

/// Spare lanes repeat another, and write the same result to the same place.
#[derive(Clone, Copy, Default)]
pub(super) struct Outlet {
    /// The index of each one's first joint in the output.
    pub firsts: [usize; WIDEST],
    pub filled: usize,
    /// The index of the first joint that a later block is likely to write.
    pub upcoming: usize,
}

impl Outlet {
    /// The output is larger than the cache, so as much of it is fetched ahead as one joint of eight writes.
    #[inline(always)]
    fn fetch_ahead(&self, joint: usize, output: &[JointMatrix]) {
        let bytes = size_of::<JointMatrix>();
        for line in 0..LANES * bytes / CACHE_LINE {
            prefetch(output, (self.upcoming + joint * LANES) * bytes + line * CACHE_LINE);
        }
    }

    /// What has been written for a joint of the first eight.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, joint: usize, output: &[JointMatrix]) -> Rows<Floats<S>> {
        let mut halves = [[Floats::splat(simd, 0.0); LANES]; 2];
        for lane in 0..LANES {
            let entries = output[self.firsts[lane] + joint].rows.as_flattened();
            halves[0][lane] = Floats::from_slice(simd, &entries[..8]);
            halves[1][lane] = Floats::from_slice(simd, &entries[4..]);
        }
        let [a, b, c, d, e, f, g, h] = transpose(simd, halves[0]);
        let [.., i, j, k, l] = transpose(simd, halves[1]);
        [[a, b, c, d], [e, f, g, h], [i, j, k, l]]
    }

    #[inline(always)]
    pub fn write<S: Simd>(
        &self,
        simd: S,
        joint: usize,
        rows: &Rows<Floats<S>>,
        output: &mut [JointMatrix],
    ) {
        self.fetch_ahead(joint, output);
        let rows =
            [scatter_rows(simd, rows[0]), scatter_rows(simd, rows[1]), scatter_rows(simd, rows[2])];
        for lane in 0..LANES {
            output[self.firsts[lane] + joint].rows = [rows[0][lane], rows[1][lane], rows[2][lane]];
        }
    }
}

/// The joints of each lane's character, which are written in order.
pub(super) struct Outputs<'a, F, const COMPACT: bool> {
    strips: Strips<'a, Quad>,
    joints: usize,
    /// The first quad that a later block is likely to write. It is only fetched.
    upcoming: *const Quad,
    lanes: PhantomData<F>,
}

impl<'a, F: Lanes, const COMPACT: bool> Outputs<'a, F, COMPACT> {
    /// Quads in a joint.
    const STRIDE: usize = if COMPACT { 1 } else { 3 };

    #[inline(always)]
    pub fn new(outlet: &Outlet, joints: usize, quads: &'a mut [Quad]) -> Self {
        let upcoming = quads.as_ptr().wrapping_add(outlet.upcoming * Self::STRIDE);
        let firsts = outlet.firsts[..F::LEN].iter().map(|first| first * Self::STRIDE);
        let strips = Strips::new(quads, firsts, joints * Self::STRIDE);
        Self { strips, joints, upcoming, lanes: PhantomData }
    }

    /// Fetches as much of a later block's as half a joint writes. CPUs drop prefetches that come in a burst.
    #[inline(always)]
    pub fn fetch_ahead(&self, half: usize) {
        let bytes = F::LEN / 2 * Self::STRIDE * size_of::<Quad>();
        for line in 0..bytes / CACHE_LINE {
            prefetch_address(self.upcoming.wrapping_byte_add(half * bytes + line * CACHE_LINE));
        }
    }

    /// `N` quads from the start of a lane's joint.
    #[inline(always)]
    fn at<const N: usize>(&mut self, lane: usize, joint: usize) -> &mut [Quad; N] {
        self.strips.at(lane, Self::STRIDE * joint)
    }

    #[inline(always)]
    pub fn copy(&mut self, from: usize, to: usize) {
        for lane in 0..F::LEN {
            if COMPACT {
                *self.at::<1>(lane, to) = *self.at(lane, from)
            } else {
                *self.at::<3>(lane, to) = *self.at(lane, from)
            }
        }
    }

    #[inline(always)]
    pub fn write_compact(&mut self, joint: usize, joints: [CompactJoint; WIDEST]) {
        for lane in 0..F::LEN {
            *self.at(lane, joint) = [joints[lane]];
        }
    }

    #[inline(always)]
    pub fn write_matrices(&mut self, joint: usize, rows: Rows<F>) {
        // One store of four quads is quicker than three of one. The next joint overwrites the last.
        if F::LEN == WIDEST && joint + 1 < self.joints {
            return F::scatter_twelves(
                rows,
                #[inline(always)]
                |lane, floats| *self.at::<4>(lane, joint) = bytemuck::cast(floats),
            );
        }
        let rows =
            [F::scatter_fours(rows[0]), F::scatter_fours(rows[1]), F::scatter_fours(rows[2])];
        for lane in 0..F::LEN {
            *self.at::<3>(lane, joint) =
                bytemuck::cast([rows[0][lane], rows[1][lane], rows[2][lane]]);
        }
    }
}
