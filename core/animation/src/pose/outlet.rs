//! Where the characters of a block are written.

use teem_simd::{CACHE_LINE, Floats, LANES, Simd, SimdBase, WIDEST, prefetch, scatter_rows, transpose};

use super::JointMatrix;
use super::kernel::Rows;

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
    /// The output is larger than the cache, so as much of it is fetched ahead as one joint writes: so many `lanes` of so many `bytes`.
    #[inline(always)]
    pub fn fetch_ahead<T>(&self, joint: usize, (lanes, bytes): (usize, usize), output: &[T]) {
        for line in 0..lanes * bytes / CACHE_LINE {
            prefetch(output, (self.upcoming + joint * lanes) * bytes + line * CACHE_LINE);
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
        self.fetch_ahead(joint, (LANES, size_of::<JointMatrix>()), output);
        let rows =
            [scatter_rows(simd, rows[0]), scatter_rows(simd, rows[1]), scatter_rows(simd, rows[2])];
        for lane in 0..LANES {
            output[self.firsts[lane] + joint].rows = [rows[0][lane], rows[1][lane], rows[2][lane]];
        }
    }
}

