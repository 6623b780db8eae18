//! Maths that gives the same bits for one float and for lanes, on every instruction set.
//!
//! It uses only correctly rounded operations: no fused multiply-add, no estimates, no platform
//! trigonometry.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{f32x8, f32x16, prelude::*};

/// One float, or lanes of them.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    /// `value`, as wide as `self`.
    fn constant(self, value: f32) -> Self;
    /// `yes` where `self < limit`, else `no`.
    fn if_below(self, limit: Self, yes: Self, no: Self) -> Self;
    /// The absolute value.
    fn magnitude(self) -> Self;
    /// The square root.
    fn root(self) -> Self;

    /// The smaller value, or `other` on a tie. Unlike `min`, zeros keep one sign on every CPU.
    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        self.if_below(other, self, other)
    }

    /// The larger value, or `other` on a tie.
    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        other.if_below(self, self, other)
    }

    /// Clamps to `low..=high`.
    #[inline(always)]
    fn within(self, low: Self, high: Self) -> Self {
        self.at_least(low).at_most(high)
    }
}

impl Real for f32 {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn if_below(self, limit: Self, yes: Self, no: Self) -> Self {
        if self < limit { yes } else { no }
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }
}

macro_rules! real {
    ($lanes:ident) => {
        impl<S: Simd> Real for $lanes<S> {
            #[inline(always)]
            fn constant(self, value: f32) -> Self {
                Self::splat(self.simd, value)
            }

            #[inline(always)]
            fn if_below(self, limit: Self, yes: Self, no: Self) -> Self {
                self.simd_lt(limit).select(yes, no)
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }

            // x86's own instructions have exactly the default methods' meaning.
            #[cfg(target_arch = "x86_64")]
            #[inline(always)]
            fn at_most(self, other: Self) -> Self {
                self.min(other)
            }

            #[cfg(target_arch = "x86_64")]
            #[inline(always)]
            fn at_least(self, other: Self) -> Self {
                self.max(other)
            }
        }
    };
}
real!(f32x8);
real!(f32x16);

/// The nearest whole number, for magnitudes under 2²². SSE2 has no instruction for it.
#[inline(always)]
pub fn nearest<R: Real>(value: R) -> R {
    /// 1.5 × 2²³. Floats near it are whole numbers, so adding it rounds.
    const SHIFT: f32 = 12_582_912.0;
    (value + SHIFT) - SHIFT
}

/// What is left above the whole number below, in `0.0..=1.0` for any finite value.
#[inline(always)]
pub fn fraction<R: Real>(value: R) -> R {
    let zero = value.constant(0.0);
    let one = value.constant(1.0);
    let rest = value - nearest(value);
    rest.if_below(zero, rest + 1.0, rest).within(zero, one)
}

/// The same direction in −π..=π.
#[inline(always)]
pub fn wrap_angle<R: Real>(angle: R) -> R {
    angle - nearest(angle * (1.0 / TAU)) * TAU
}

/// `from` turned towards `to` by at most `limit`, along the shorter arc.
#[inline(always)]
pub fn turn_towards<R: Real>(from: R, to: R, limit: R) -> R {
    wrap_angle(from + wrap_angle(to - from).within(-limit, limit))
}

/// The angle of (x, y), within 3e-6. Zero for the zero vector.
#[inline(always)]
pub fn atan2<R: Real>(y: R, x: R) -> R {
    let zero = x.constant(0.0);
    let across = x.magnitude();
    let up = y.magnitude();
    let ratio = across.at_most(up) / across.at_least(up).at_least(x.constant(f32::MIN_POSITIVE));
    let square = ratio * ratio;
    let mut series = square * -0.011_721_2 + 0.052_653_32;
    for coefficient in [-0.116_432_87, 0.193_543_46, -0.332_623_47, 0.999_977_26] {
        series = series * square + coefficient;
    }
    let angle = series * ratio;
    let angle = across.if_below(up, -angle + FRAC_PI_2, angle);
    let angle = x.if_below(zero, -angle + PI, angle);
    y.if_below(zero, -angle, angle)
}

/// The sine and cosine of an angle of a few turns at most, within 2e-6.
#[inline(always)]
pub fn sin_cos<R: Real>(angle: R) -> (R, R) {
    let (sine, cosine) = half_sin_cos(wrap_angle(angle));
    (sine * cosine * 2.0, cosine * cosine - sine * sine)
}

/// The sine and cosine of half of an angle in −π..=π, as a quaternion needs.
#[inline(always)]
pub fn half_sin_cos<R: Real>(angle: R) -> (R, R) {
    let half = angle * 0.5;
    let square = half * half;
    let mut sine = square * (-1.0 / 39_916_800.0) + 1.0 / 362_880.0;
    for coefficient in [-1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0] {
        sine = sine * square + coefficient;
    }
    let mut cosine = square * (1.0 / 479_001_600.0) - 1.0 / 3_628_800.0;
    for coefficient in [1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0] {
        cosine = cosine * square + coefficient;
    }
    (sine * half, cosine)
}
