//! Kernels that take as many characters at once as the CPU can: eight, or sixteen.

use bytemuck::Pod;
use fearless_simd::{f32x16, prelude::*};

use crate::maths::Real;
use crate::quads::{self, deal_quads, gather_quads, swap_quads};
use crate::{Floats, LANES, shuffle};

/// The most lanes that any kernel has. A list with an entry for each lane is this long, and only its first
/// [`LEN`](SimdBase::LEN) entries count.
pub const WIDEST: usize = 16;

/// Eight or sixteen floats in registers. A *quad* is four lanes that follow each other.
pub trait Lanes: LanesOn<<Self as Lanes>::Simd> {
    /// The instruction set.
    type Simd: Simd;
}

impl<S: Simd> Lanes for Floats<S> {
    type Simd = S;
}

impl<S: Simd> Lanes for f32x16<S> {
    type Simd = S;
}

/// What [`Lanes`] can do. The compiler cannot check these in a trait that names its own instruction set.
pub trait LanesOn<S: Simd>: Real + SimdFloat<S, Element = f32> {
    /// Takes each run of eight lanes from `part`, which must be `#[inline(always)]`.
    fn from_blocks(simd: S, part: impl Fn(usize) -> Floats<S>) -> Self;

    /// One such run.
    fn block(self, index: usize) -> Floats<S>;

    /// A 4 × 4 transpose within each quad.
    fn transpose_quads(rows: [Self; 4]) -> [Self; 4];

    /// Turns each lane's eight floats into lanes of eight fields. `row` must be `#[inline(always)]`.
    fn gather_eights(simd: S, row: impl Fn(usize) -> Floats<S>) -> [Self; 8];

    /// Reads each lane's bits as a signed integer, and gives that as a float.
    fn convert_integers(self) -> Self;

    /// The lesser and the greater of floats that are not negative. Those order as integers too, which more of a CPU's
    /// units compare.
    fn order(self, other: Self) -> (Self, Self);

    /// Turns each lane's four floats into lanes of four fields. `row` must be `#[inline(always)]`.
    #[inline(always)]
    fn gather_fours<'a>(simd: S, row: impl Fn(usize) -> &'a [f32]) -> [Self; 4] {
        let mut rows = [Self::splat(simd, 0.0); 4];
        for first in 0..4 {
            rows[first] = Self::from_quads(
                simd,
                #[inline(always)]
                |quad| row(first + 4 * quad),
            );
        }
        Self::transpose_quads(rows)
    }

    /// Turns lanes of four fields into each lane's four floats.
    #[inline(always)]
    fn scatter_fours(fields: [Self; 4]) -> [[f32; 4]; WIDEST] {
        let quads = Self::transpose_quads(fields);
        let mut rows = [[0.0; 4]; WIDEST];
        for block in 0..Self::LEN / LANES {
            for first in 0..4 {
                let (low, high) = quads[first].block(block).split();
                rows[block * LANES + first] = low.to_array();
                rows[block * LANES + first + 4] = high.to_array();
            }
        }
        rows
    }

    /// Given four quads for each of its quads, gathers the first of all of them, the second, and so on. `row` must be
    /// `#[inline(always)]`.
    #[inline(always)]
    fn deal_rows<'a>(simd: S, row: impl Fn(usize) -> &'a [f32; 16]) -> [Self; 4] {
        let mut dealt = [Self::splat(simd, 0.0); 4];
        if Self::LEN == WIDEST {
            let rows = swap_quads(simd, [*row(0), *row(1), *row(2), *row(3)]);
            for part in 0..4 {
                dealt[part] = Self::from_slice(simd, &rows[part][..Self::LEN]);
            }
            return dealt;
        }
        for part in 0..4 {
            dealt[part] = Self::from_quads(
                simd,
                #[inline(always)]
                |quad| &row(quad)[4 * part..][..4],
            );
        }
        dealt
    }

    /// Turns lanes of twelve fields into each lane's twelve floats, and four more that mean nothing. `take` is given each lane
    /// and those, and must be `#[inline(always)]`.
    #[inline(always)]
    fn scatter_twelves(fields: [[Self; 4]; 3], mut take: impl FnMut(usize, [f32; 16])) {
        let simd = fields[0][0].token();
        let quads = [
            Self::transpose_quads(fields[0]),
            Self::transpose_quads(fields[1]),
            Self::transpose_quads(fields[2]),
        ];
        for first in 0..4 {
            let mut rows = [[0.0; WIDEST]; 3];
            for row in 0..3 {
                quads[row][first].store_slice(&mut rows[row][..Self::LEN]);
            }
            let lanes = gather_quads(simd, rows);
            for quad in 0..Self::LEN / 4 {
                take(first + 4 * quad, lanes[quad]);
            }
        }
    }

    /// Takes each quad from `quad`, which must be `#[inline(always)]`.
    #[inline(always)]
    fn from_quads<'a>(simd: S, quad: impl Fn(usize) -> &'a [f32]) -> Self {
        Self::from_blocks(
            simd,
            #[inline(always)]
            |block| shuffle::halves(simd, quad(2 * block), quad(2 * block + 1)),
        )
    }

    /// Each lane of `yes` where `mask` is set, and else of `no`.
    #[inline(always)]
    fn select_bits(mask: Self::Mask, yes: Self::Bits, no: Self::Bits) -> Self::Bits {
        mask.select(Self::from_bits(yes), Self::from_bits(no)).to_bits()
    }

    /// Reads a field of one block, or of two that follow each other. Where there is only one, it fills both halves.
    #[inline(always)]
    fn read<B, C: Pod>(self, blocks: &[B], field: impl Fn(&B) -> &C) -> Self {
        let simd = self.token();
        Self::from_blocks(
            simd,
            #[inline(always)]
            |index| {
                Floats::load_array_ref(
                    simd,
                    bytemuck::cast_ref(field(&blocks[index * (blocks.len() - 1)])),
                )
            },
        )
    }

    /// Overwrites such a field.
    #[inline(always)]
    fn write<B, C: Pod>(self, blocks: &mut [B], field: impl Fn(&mut B) -> &mut C) {
        for index in 0..Self::LEN / LANES {
            let block = &mut blocks[index * (blocks.len() - 1)];
            self.block(index).store_array(bytemuck::cast_mut(field(block)));
        }
    }

    /// A mask for [`Self::write_where`], hidden from the compiler as a [`Stencil`](crate::Stencil) is.
    #[inline(always)]
    fn stencil(self, mask: Self::Mask) -> Self {
        std::hint::black_box(
            mask.select(self.constant(f32::from_bits(u32::MAX)), self.constant(0.0)),
        )
    }

    /// Overwrites the lanes of a stencil.
    #[inline(always)]
    fn write_where<B, C: Pod>(
        self,
        stencil: Self,
        blocks: &mut [B],
        field: impl Fn(&mut B) -> &mut C,
    ) {
        let simd = self.token();
        let last = blocks.len() - 1;
        let first = Floats::load_array_ref(simd, bytemuck::cast_ref(field(&mut blocks[0])));
        let second = Floats::load_array_ref(simd, bytemuck::cast_ref(field(&mut blocks[last])));
        let old = Self::from_blocks(
            simd,
            #[inline(always)]
            |index| [first, second][index],
        )
        .to_bits();
        Self::from_bits(old ^ (old ^ self.to_bits()) & stencil.to_bits()).write(blocks, field);
    }

    /// 0, 1, 2 and so on.
    #[inline(always)]
    fn numbers(simd: S) -> Self::Bits {
        const NUMBERS: [u32; WIDEST] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        Self::Bits::from_slice(simd, &NUMBERS[..Self::LEN])
    }
}

/// Memory for lanes of either width.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Stored(pub [f32; WIDEST]);

impl Stored {
    /// Reads it.
    #[inline(always)]
    pub fn load<F: Lanes>(&self, simd: F::Simd) -> F {
        F::from_slice(simd, &self.0[..F::LEN])
    }

    /// Overwrites it.
    #[inline(always)]
    pub fn store<F: Lanes>(&mut self, lanes: F) {
        lanes.store_slice(&mut self.0[..F::LEN]);
    }
}

/// The part of [`Lanes`] that reads the same at both widths.
macro_rules! arithmetic {
    () => {
        #[inline(always)]
        fn convert_integers(self) -> Self {
            self.to_bits().cast_signed().to_float()
        }

        #[inline(always)]
        fn order(self, other: Self) -> (Self, Self) {
            #[cfg(target_arch = "x86_64")]
            if self.simd.level().as_sse4_2().is_none() {
                return (self.at_most(other), self.at_least(other));
            }
            let first = self.to_bits().cast_signed();
            let second = other.to_bits().cast_signed();
            (first.min(second).bitcast(), first.max(second).bitcast())
        }
    };
}

impl<S: Simd> LanesOn<S> for Floats<S> {
    arithmetic!();

    #[inline(always)]
    fn from_blocks(_: S, part: impl Fn(usize) -> Self) -> Self {
        part(0)
    }

    #[inline(always)]
    fn block(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn transpose_quads(rows: [Self; 4]) -> [Self; 4] {
        shuffle::transpose_halves(rows[0].simd, rows)
    }

    #[inline(always)]
    fn gather_eights(simd: S, row: impl Fn(usize) -> Self) -> [Self; 8] {
        shuffle::transpose(simd, [row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7)])
    }
}

impl<S: Simd> LanesOn<S> for f32x16<S> {
    arithmetic!();

    #[inline(always)]
    fn from_blocks(_: S, part: impl Fn(usize) -> Floats<S>) -> Self {
        part(0).combine(part(1))
    }

    #[inline(always)]
    fn block(self, index: usize) -> Floats<S> {
        let (low, high) = self.split();
        if index == 0 { low } else { high }
    }

    #[inline(always)]
    fn transpose_quads(rows: [Self; 4]) -> [Self; 4] {
        quads::transpose(rows)
    }

    #[inline(always)]
    fn gather_eights(simd: S, row: impl Fn(usize) -> Floats<S>) -> [Self; 8] {
        // Each quad then has four lanes of one field: the first four fields in the even quads, and the last in the odd.
        let mut halves = [[Self::splat(simd, 0.0); 4]; 2];
        for half in 0..2 {
            for first in 0..4 {
                let lane = half * LANES + first;
                halves[half][first] = row(lane).combine(row(lane + 4));
            }
            halves[half] = Self::transpose_quads(halves[half]);
        }
        let mut fields = [halves[0][0]; 8];
        for field in 0..4 {
            [fields[field], fields[field + 4]] = deal_quads(halves[0][field], halves[1][field]);
        }
        fields
    }
}
