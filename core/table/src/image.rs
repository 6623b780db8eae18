//! Pictures in memory.

/// Pixels in sRGB with alpha, top row first.
#[derive(Debug)]
pub struct Image {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// Four bytes each.
    pub pixels: Vec<u8>,
}

impl Image {
    /// One pixel.
    pub fn plain([red, green, blue]: [u8; 3]) -> Self {
        Self { width: 1, height: 1, pixels: vec![red, green, blue, 255] }
    }
}
