//! Moving data between columns, small tables and lanes.

use fearless_simd::prelude::*;

use crate::{Floats, LANES, Mask, Words};

/// One block of a column: eight values in memory.
pub trait Column {
    /// The same values in registers.
    type Lanes<S: Simd>;
    /// Reads the block.
    fn load<S: Simd>(&self, simd: S) -> Self::Lanes<S>;
    /// Overwrites the block.
    fn store<S: Simd>(&mut self, lanes: Self::Lanes<S>);
}

macro_rules! column {
    ($block:ty, $lanes:ident) => {
        impl Column for $block {
            type Lanes<S: Simd> = $lanes<S>;

            #[inline(always)]
            fn load<S: Simd>(&self, simd: S) -> $lanes<S> {
                $lanes::load_array_ref(simd, self.as_array())
            }

            #[inline(always)]
            fn store<S: Simd>(&mut self, lanes: $lanes<S>) {
                lanes.store_array(self.as_mut_array());
            }
        }
    };
}
column!(wide::f32x8, Floats);
column!(wide::u32x8, Words);

impl<T: Column> Column for [T; 3] {
    type Lanes<S: Simd> = [T::Lanes<S>; 3];

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Self::Lanes<S> {
        [self[0].load(simd), self[1].load(simd), self[2].load(simd)]
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, [x, y, z]: Self::Lanes<S>) {
        self[0].store(x);
        self[1].store(y);
        self[2].store(z);
    }
}

/// Overwrites some lanes of columns.
///
/// The compiler turns a plain select and store into `vmaskmovps`, which AMD CPUs run many times
/// slower than a blend, so this hides from it that the bits are a mask.
#[derive(Clone, Copy)]
pub struct Stencil<S: Simd>(Words<S>);

impl<S: Simd> Stencil<S> {
    /// For the lanes of `mask`.
    #[inline(always)]
    pub fn new(mask: Mask<S>) -> Self {
        Self(std::hint::black_box(mask.to_vector().bitcast()))
    }

    /// Writes those lanes of `value`, and leaves the others.
    #[inline(always)]
    pub fn store(self, column: &mut wide::f32x8, value: Floats<S>) {
        let old: Words<S> = column.load(self.0.simd).bitcast();
        let new: Words<S> = value.bitcast();
        column.store::<S>((old ^ (old ^ new) & self.0).bitcast());
    }
}

/// The bits of the lanes that hold characters, in block `block` of `rows` rows.
#[inline(always)]
pub fn live_lanes(block: usize, rows: usize) -> u64 {
    (1 << rows.saturating_sub(block * LANES).min(LANES)) - 1
}

/// The lanes whose bits are set, lowest first.
#[inline(always)]
pub fn set_lanes(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lane = bits.trailing_zeros() as usize;
            (bits != 0).then(|| {
                bits &= bits - 1;
                lane % crate::WIDEST
            })
        },
    )
}

/// A short table that each lane indexes on its own. AVX2 reads it by permutes, not gathers.
#[derive(Clone, Debug)]
pub struct Lookup(Vec<[f32; LANES]>);

impl Lookup {
    /// A table of these values.
    pub fn new(values: impl IntoIterator<Item = f32>) -> Self {
        let mut values: Vec<f32> = values.into_iter().collect();
        values.resize(values.len().max(1).next_multiple_of(LANES), 0.0);
        Self(values.as_chunks().0.to_vec())
    }

    /// Each lane's entry. Indices must lie within the table.
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, indices: Words<S>) -> Floats<S> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = simd.level().as_avx2() {
            return permute_pages(avx2, &self.0, indices.to_array()).simd_into(simd);
        }
        let values = self.0.as_flattened();
        let mut found = [0.0; LANES];
        for lane in 0..LANES {
            found[lane] = values[indices[lane] as usize];
        }
        found.simd_into(simd)
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn permute_pages(avx2: Avx2, pages: &[[f32; 8]], indices: [u32; 8]) -> [f32; 8] {
        use bytemuck::cast;
        use std::arch::x86_64::*;

        let indices: __m256i = cast(indices);
        let mut found = _mm256_permutevar8x32_ps(cast(pages[0]), indices);
        for page in 1..pages.len() {
            let here = _mm256_cmpgt_epi32(indices, _mm256_set1_epi32(page as i32 * 8 - 1));
            let values = _mm256_permutevar8x32_ps(cast(pages[page]), indices);
            found = _mm256_blendv_ps(found, values, _mm256_castsi256_ps(here));
        }
        cast(found)
    }
);

/// For each mask of eight lanes, the set lanes first.
static PACKED_LANES: [[u16; LANES]; 256] = {
    let mut table = [[0; LANES]; 256];
    let mut entry = 0;
    while entry < 256 * LANES {
        let bits = entry / LANES;
        let lane = entry % LANES;
        if bits >> lane & 1 == 1 {
            table[bits][(bits & ((1 << lane) - 1)).count_ones() as usize] = lane as u16;
        }
        entry += 1;
    }
    table
};

/// Appends the rows of block `block` whose bits are set to the first `count` of `rows`, without
/// a branch, and returns the new count. There must be room for a whole block.
#[inline(always)]
pub fn append_lanes(rows: &mut [u16], count: usize, block: usize, bits: u64) -> usize {
    let lanes = wide::u16x8::from_array(PACKED_LANES[bits as u8 as usize]);
    let packed = lanes + wide::u16x8::splat((block * LANES) as u16);
    rows[count..count + LANES].copy_from_slice(packed.as_array());
    count + (bits as u8).count_ones() as usize
}
