//! Travel and turn on the ground, taken out of a clip so that it can move the character instead.

use teem_simd::maths::{fraction, nearest, sin_cos};

use super::list::MOST_LOOPS;

/// Where a clip has got to at even phases: x, z and an unwrapped yaw. With no keys, it stays put.
#[derive(Clone, Debug, Default)]
pub struct RootMotion(pub Vec<[f32; 3]>);

/// A vector on the ground, turned to the left by `yaw`.
pub fn turned([x, z]: [f32; 2], yaw: f32) -> [f32; 2] {
    let (sine, cosine) = sin_cos(yaw);
    [x * cosine + z * sine, z * cosine - x * sine]
}

/// `second`, done after `first` in the space that it ends in.
fn then(first: [f32; 3], second: [f32; 3]) -> [f32; 3] {
    let [x, z] = turned([second[0], second[1]], first[2]);
    [first[0] + x, first[1] + z, first[2] + second[2]]
}

/// What undoes a motion.
pub fn inverse([x, z, yaw]: [f32; 3]) -> [f32; 3] {
    let [x, z] = turned([-x, -z], -yaw);
    [x, z, -yaw]
}

impl RootMotion {
    /// From the start to `phase`, which is from 0 to 1.
    pub fn at(&self, phase: f32) -> [f32; 3] {
        let Some(last) = self.0.len().checked_sub(2) else { return [0.0; 3] };
        let position = phase * (last + 1) as f32;
        let key = (position as usize).min(last);
        std::array::from_fn(|part| {
            self.0[key][part]
                + (self.0[key + 1][part] - self.0[key][part]) * (position - key as f32)
        })
    }

    /// From one phase to a later one, which may be some loops on.
    pub fn between(&self, from: f32, to: f32) -> [f32; 3] {
        let loops = if to > 1.0 { nearest(to - fraction(to)).min(MOST_LOOPS.into()) } else { 0.0 };
        let looped =
            (0..loops as u32).fold(inverse(self.at(from)), |motion, _| then(motion, self.at(1.0)));
        then(looped, self.at((to - loops).min(1.0)))
    }
}
