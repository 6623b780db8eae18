//! Vectors of one float or of lanes.

use std::ops::{Add, Mul, Sub};

use teem_simd::maths::Real;

#[derive(Clone, Copy, Debug)]
pub(super) struct Vector<R>(pub [R; 3]);

impl<R: Real> Add for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl<R: Real> Sub for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl<R: Real> Mul<R> for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: R) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}

impl<R: Real> Vector<R> {
    /// A constant, as wide as `like`.
    #[inline(always)]
    pub fn constant(like: R, [x, y, z]: [f32; 3]) -> Self {
        Self([like.constant(x), like.constant(y), like.constant(z)])
    }

    #[inline(always)]
    pub fn dot(self, Self([x, y, z]): Self) -> R {
        self.0[0] * x + self.0[1] * y + self.0[2] * z
    }

    #[inline(always)]
    pub fn cross(self, Self([x, y, z]): Self) -> Self {
        let [a, b, c] = self.0;
        Self([b * z - c * y, c * x - a * z, a * y - b * x])
    }

    #[inline(always)]
    pub fn length(self) -> R {
        self.dot(self).root()
    }

    /// Of length 1, or else zero.
    #[inline(always)]
    pub fn unit(self) -> Self {
        let length = self.length();
        self * (length.constant(1.0) / length.at_least(length.constant(1e-18)))
    }

    /// Its part that is square to a unit vector.
    #[inline(always)]
    pub fn without(self, unit: Self) -> Self {
        self - unit * self.dot(unit)
    }
}
