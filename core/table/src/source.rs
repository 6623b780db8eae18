//! What an asset was made from.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Identifies an asset by its input, not by its bake, so that a better bake voids no snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source(pub u64);

impl Source {
    /// The source of something generated, which is known by its name alone.
    pub fn built_in(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()))
    }

    /// The source of something made from this and from `bytes`.
    pub fn and(self, bytes: &[u8]) -> Self {
        Self(xxh3_64_with_seed(bytes, self.0))
    }

    /// The same for numbers.
    pub fn and_numbers(self, numbers: impl IntoIterator<Item = f32>) -> Self {
        self.and(&numbers.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<u8>>())
    }
}
