//! Turning records into lanes and back.

use fearless_simd::{f32x4, prelude::*};

use crate::Floats;

/// Turns eight records of eight floats into eight lanes of each field, or back.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, rows: [Floats<S>; 8]) -> [Floats<S>; 8] {
    let [a, b, c, d, e, f, g, h] = rows;
    let [a, b, c, d] = transpose_halves(simd, [a, b, c, d]);
    let [e, f, g, h] = transpose_halves(simd, [e, f, g, h]);
    let (a, e) = swap_halves(simd, a, e);
    let (b, f) = swap_halves(simd, b, f);
    let (c, g) = swap_halves(simd, c, g);
    let (d, h) = swap_halves(simd, d, h);
    [a, b, c, d, e, f, g, h]
}

/// Turns each lane's four floats into lanes of four fields. `row` must be `#[inline(always)]`.
#[inline(always)]
pub fn gather_rows<'a, S: Simd>(simd: S, row: impl Fn(usize) -> &'a [f32]) -> [Floats<S>; 4] {
    let mut pairs = [Floats::splat(simd, 0.0); 4];
    for lane in 0..4 {
        pairs[lane] = halves(simd, row(lane), row(lane + 4));
    }
    transpose_halves(simd, pairs)
}

/// Turns lanes of four fields into each lane's four floats.
#[inline(always)]
pub fn scatter_rows<S: Simd>(simd: S, fields: [Floats<S>; 4]) -> [[f32; 4]; 8] {
    let halves = transpose_halves(simd, fields);
    let mut rows = [[0.0; 4]; 8];
    for lane in 0..4 {
        let (low, high) = halves[lane].split();
        rows[lane] = low.to_array();
        rows[lane + 4] = high.to_array();
    }
    rows
}

/// Two runs of four floats, side by side.
#[inline(always)]
pub fn halves<S: Simd>(simd: S, low: &[f32], high: &[f32]) -> Floats<S> {
    f32x4::from_slice(simd, low).combine(f32x4::from_slice(simd, high))
}

/// Both low halves, and both high halves.
#[inline(always)]
fn swap_halves<S: Simd>(simd: S, a: Floats<S>, b: Floats<S>) -> (Floats<S>, Floats<S>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let [low, high] = swap_halves_avx2(avx2, a.to_array(), b.to_array());
        return (low.simd_into(simd), high.simd_into(simd));
    }
    let (a_low, a_high) = simd.split_f32x8(a);
    let (b_low, b_high) = simd.split_f32x8(b);
    (a_low.combine(b_low), a_high.combine(b_high))
}

/// A 4 × 4 transpose of the low halves, and another of the high halves.
#[inline(always)]
pub(crate) fn transpose_halves<S: Simd>(simd: S, [a, b, c, d]: [Floats<S>; 4]) -> [Floats<S>; 4] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let rows = [a.to_array(), b.to_array(), c.to_array(), d.to_array()];
        let [a, b, c, d] = transpose_halves_avx2(avx2, rows);
        return [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)];
    }
    let (a, b, c, d) = (simd.split_f32x8(a), b.split(), c.split(), d.split());
    let low = transpose_four([a.0, b.0, c.0, d.0]);
    let high = transpose_four([a.1, b.1, c.1, d.1]);
    [
        low[0].combine(high[0]),
        low[1].combine(high[1]),
        low[2].combine(high[2]),
        low[3].combine(high[3]),
    ]
}

#[inline(always)]
fn transpose_four<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let (ac_low, ac_high) = a.interleave(c);
    let (bd_low, bd_high) = b.interleave(d);
    let (first, second) = ac_low.interleave(bd_low);
    let (third, fourth) = ac_high.interleave(bd_high);
    [first, second, third, fourth]
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn swap_halves_avx2(avx2: Avx2, a: [f32; 8], b: [f32; 8]) -> [[f32; 8]; 2] {
        use bytemuck::cast;
        use std::arch::x86_64::_mm256_permute2f128_ps as permute;

        cast([permute::<0x20>(cast(a), cast(b)), permute::<0x31>(cast(a), cast(b))])
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_halves_avx2(avx2: Avx2, rows: [[f32; 8]; 4]) -> [[f32; 8]; 4] {
        use std::arch::x86_64::*;

        let [a, b, c, d]: [__m256; 4] = bytemuck::cast(rows);
        let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
        bytemuck::cast([
            _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
            _mm256_shuffle_ps::<0xEE>(ab_low, cd_low),
            _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
            _mm256_shuffle_ps::<0xEE>(ab_high, cd_high),
        ])
    }
);
