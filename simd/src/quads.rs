//! Shuffles of sixteen lanes, by quads: four lanes that follow each other.

use fearless_simd::{f32x4, f32x16, prelude::*};

use crate::{LanesOn, shuffle};

/// A 4 × 4 transpose within each quad.
#[inline(always)]
pub(crate) fn transpose<S: Simd>([a, b, c, d]: [f32x16<S>; 4]) -> [f32x16<S>; 4] {
    let simd = a.simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        let [a, b, c, d] = transpose_quads_avx512(avx512, [*a, *b, *c, *d]);
        return [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)];
    }
    let low = shuffle::transpose_halves(simd, [a.block(0), b.block(0), c.block(0), d.block(0)]);
    let high = shuffle::transpose_halves(simd, [a.block(1), b.block(1), c.block(1), d.block(1)]);
    [
        low[0].combine(high[0]),
        low[1].combine(high[1]),
        low[2].combine(high[2]),
        low[3].combine(high[3]),
    ]
}

/// For each quad, that of all three rows, and then anything.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn gather_quads<S: Simd>(simd: S, rows: [[f32; 16]; 3]) -> [[f32; 16]; 4] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return gather_quads_avx512(avx512, rows);
    }
    let [a, b, c]: [[[f32; 4]; 4]; 3] = bytemuck::cast(rows);
    bytemuck::cast([0, 1, 2, 3].map(|quad| [a[quad], b[quad], c[quad], c[quad]]))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn gather_quads_avx512(avx512: Avx512, rows: [[f32; 16]; 3]) -> [[f32; 16]; 4] {
        use std::arch::x86_64::{__m512, _mm512_shuffle_f32x4 as shuffle};

        let [a, b, c]: [__m512; 3] = bytemuck::cast(rows);
        let low = shuffle::<0x44>(a, b);
        let high = shuffle::<0xEE>(a, b);
        bytemuck::cast([
            shuffle::<0x08>(low, c),
            shuffle::<0x5D>(low, c),
            shuffle::<0xA8>(high, c),
            shuffle::<0xFD>(high, c),
        ])
    }
);

/// A 4 × 4 transpose whose entries are quads.
#[inline(always)]
pub(crate) fn swap_quads<S: Simd>(simd: S, [a, b, c, d]: [[f32; 16]; 4]) -> [[f32; 16]; 4] {
    let [first_even, first_odd] = deal_quads(a.simd_into(simd), b.simd_into(simd));
    let [last_even, last_odd] = deal_quads(c.simd_into(simd), d.simd_into(simd));
    let [first, third] = deal_quads(first_even, last_even);
    let [second, fourth] = deal_quads(first_odd, last_odd);
    [*first, *second, *third, *fourth]
}

/// The even quads of both, and the odd ones.
#[inline(always)]
pub(crate) fn deal_quads<S: Simd>(low: f32x16<S>, high: f32x16<S>) -> [f32x16<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = low.simd.level().as_avx512() {
        let [even, odd] = deal_quads_avx512(avx512, *low, *high);
        return [even.simd_into(low.simd), odd.simd_into(low.simd)];
    }
    let [a, b, c, d]: [(f32x4<S>, f32x4<S>); 4] =
        [low.block(0).split(), low.block(1).split(), high.block(0).split(), high.block(1).split()];
    [a.0.combine(b.0).combine(c.0.combine(d.0)), a.1.combine(b.1).combine(c.1.combine(d.1))]
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn deal_quads_avx512(avx512: Avx512, low: [f32; 16], high: [f32; 16]) -> [[f32; 16]; 2] {
        use bytemuck::cast;
        use std::arch::x86_64::_mm512_shuffle_f32x4 as shuffle;

        cast([shuffle::<0x88>(cast(low), cast(high)), shuffle::<0xDD>(cast(low), cast(high))])
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_quads_avx512(avx512: Avx512, rows: [[f32; 16]; 4]) -> [[f32; 16]; 4] {
        use std::arch::x86_64::*;

        let [a, b, c, d]: [__m512; 4] = bytemuck::cast(rows);
        let (ab_low, ab_high) = (_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
        bytemuck::cast([
            _mm512_shuffle_ps::<0x44>(ab_low, cd_low),
            _mm512_shuffle_ps::<0xEE>(ab_low, cd_low),
            _mm512_shuffle_ps::<0x44>(ab_high, cd_high),
            _mm512_shuffle_ps::<0xEE>(ab_high, cd_high),
        ])
    }
);
