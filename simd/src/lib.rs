//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! The lane vocabulary that kernels are written in. Columns are stored as `wide` blocks, and a
//! kernel loads them into `fearless_simd` lanes inside [`dispatch!`]. Every function that touches
//! lanes must be `#[inline(always)]`, or it is compiled for the baseline and runs several times slower.

mod column;
mod lanes;
mod level;
pub mod maths;
mod memory;
mod prefetch;
mod quads;
mod resident;
mod scatter;
mod shuffle;
mod strips;

pub use column::{Column, Lookup, Stencil, append_lanes, live_lanes, set_lanes};
pub use fearless_simd::prelude::*;
pub use lanes::{Lanes, LanesOn, Stored, WIDEST};
pub use level::{Level, SimdLevel};
pub use memory::{release_spare, reserve_large, reserve_touched, reserve_untouched, resize_large};
pub use prefetch::{
    CACHE_LINE, prefetch, prefetch_address, prefetch_later, prefetch_list, prefetch_whole,
};
pub use resident::Resident;
pub use scatter::Scatter;
pub use shuffle::{gather_rows, halves, scatter_rows, transpose};
pub use strips::Strips;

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
#[cfg(not(target_arch = "x86_64"))]
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {
        $crate::backend::dispatch!($level.token(), $simd => $body)
    };
}

/// Evaluates an expression compiled for the instruction set of a [`Level`]: AVX2, or else SSE2.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {
        match $level.token().as_avx2() {
            Some(token) => $crate::dispatch!(@with token, $simd => $body),
            None => {
                let token = $level.token().as_sse2().expect("every x86-64 CPU has SSE2");
                $crate::dispatch!(@with token, $simd => $body)
            }
        }
    };
    (@with $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        $crate::Simd::vectorize($token, #[inline(always)] || $body)
    }};
}

/// As [`dispatch!`], for a kernel that is written over [`Lanes`]. `zero` has as many as the level does.
#[macro_export]
macro_rules! dispatch_widest {
    ($level:expr, $zero:pat => $body:expr) => {
        match $level.token() {
            #[cfg(target_arch = "x86_64")]
            $crate::backend::Level::Avx512(token) => {
                $crate::dispatch!(@with token, simd => $crate::dispatch_widest!(@as f32x16, simd, $zero => $body))
            }
            _ if $level.lanes() == $crate::WIDEST => {
                $crate::dispatch_widest!(@as f32x16, $crate::baseline(), $zero => $body)
            }
            _ => $crate::dispatch!($level, simd => $crate::dispatch_widest!(@as f32x8, simd, $zero => $body)),
        }
    };
    (@as $lanes:ident, $simd:expr, $zero:pat => $body:expr) => {{
        let $zero = <$crate::backend::$lanes<_> as $crate::SimdBase<_>>::splat($simd, 0.0);
        $body
    }};
}

/// The instruction set that sixteen lanes are tested on.
#[doc(hidden)]
#[inline(always)]
pub fn baseline() -> impl Simd {
    #[cfg(target_arch = "x86_64")]
    return fearless_simd::Level::baseline().as_sse2().expect("every x86-64 CPU has SSE2");
    #[cfg(target_arch = "aarch64")]
    return fearless_simd::Level::baseline().as_neon().expect("every AArch64 CPU has NEON");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    fearless_simd::Fallback::new()
}

#[cfg(test)]
mod tests;
