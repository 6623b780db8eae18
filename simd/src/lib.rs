//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! The lane vocabulary that kernels are written in. Columns are stored as `wide` blocks, and a
//! kernel loads them into `fearless_simd` lanes inside [`dispatch!`]. Every function that touches
//! lanes must be `#[inline(always)]`, or it is compiled for the baseline and runs several times slower.

mod column;
mod level;
pub mod maths;
mod memory;
mod resident;
mod shuffle;

pub use column::{Column, Lookup, append_lanes, live_lanes, set_lanes};
pub use fearless_simd::prelude::*;
pub use level::{Level, SimdLevel};
pub use memory::{
    CACHE_LINE, Scatter, Stencil, prefetch, prefetch_later, prefetch_whole, release_freed,
    release_spare, reserve_large, reserve_untouched, resize_large,
};
pub use resident::Resident;
pub use shuffle::{gather_rows, halves, scatter_rows, transpose, transpose_halves};

#[doc(hidden)]
pub use fearless_simd as backend;

/// Characters per block.
pub const LANES: usize = 8;

/// Eight floats in registers.
pub type Floats<S> = fearless_simd::f32x8<S>;
/// Eight unsigned integers in registers.
pub type Words<S> = fearless_simd::u32x8<S>;
/// Eight signed integers in registers.
pub type Integers<S> = fearless_simd::i32x8<S>;
/// Eight truth values in registers.
pub type Mask<S> = fearless_simd::mask32x8<S>;

/// Evaluates an expression compiled for the instruction set of a [`Level`].
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {
        $crate::backend::dispatch!($level.token(), $simd => $body)
    };
}

#[cfg(test)]
mod tests;
