//! Random numbers that depend on the seed and the character, never on the order of work.

/// A stream of numbers whose whole state is one word, so that it fits a column.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Random(pub u32);

impl Random {
    /// The stream that `seed` gives to the thing numbered `stream`.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64_with_seed(&stream.to_le_bytes(), seed) as u32)
    }

    /// Thirty-two random bits.
    #[inline]
    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9);
        let mixed = (self.0 ^ (self.0 >> 16)).wrapping_mul(0x7FEB_352D);
        let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x846C_A68B);
        mixed ^ (mixed >> 16)
    }

    /// A number from 0 up to 1.
    #[inline]
    pub fn unit(&mut self) -> f32 {
        (self.word() >> 8) as f32 / (1 << 24) as f32
    }

    /// A number from `low` up to `high`.
    #[inline]
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    /// A whole number from 0 up to `count`.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u64::from(self.word()) * count as u64) >> 32) as usize
    }
}
