//! A finished frame.

use std::io::{self, Write};

use image::ImageEncoder;

/// A drawn frame, and what it took.
#[derive(Clone)]
#[non_exhaustive]
pub struct Picture {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// sRGB with alpha, top row first.
    pub pixels: Vec<[u8; 4]>,
    /// What it took.
    pub counts: crate::FrameCounts,
    /// How long the CPU took to sort and upload it.
    pub preparing: std::time::Duration,
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Picture({} × {}, {} drawn)", self.width, self.height, self.counts.drawn)
    }
}

impl Picture {
    /// Writes it as a PNG.
    pub fn write_png(&self, writer: impl Write) -> io::Result<()> {
        if self.pixels.len() as u64 != u64::from(self.width) * u64::from(self.height) {
            return Err(io::Error::other("the picture's size does not match its pixels"));
        }
        let colours: Vec<u8> =
            self.pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
        let (compression, filter) =
            (image::codecs::png::CompressionType::Default, Default::default());
        let encoder = image::codecs::png::PngEncoder::new_with_quality(writer, compression, filter);
        encoder
            .write_image(&colours, self.width, self.height, image::ExtendedColorType::Rgb8)
            .map_err(io::Error::other)
    }
}
