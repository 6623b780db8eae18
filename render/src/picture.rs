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
    /// The GPU's own time for each pass. There are none where the adapter cannot time them.
    pub gpu_times: Vec<(&'static str, std::time::Duration)>,
    /// How long the CPU took to sort and upload it.
    #[doc(hidden)]
    pub preparing: std::time::Duration,
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Picture({} × {}, {} drawn)", self.width, self.height, self.counts.drawn)
    }
}

impl Picture {
    /// Writes it as a PNG, with no alpha, and flushes the writer. To replace a file whole or not at all, write to a `Vec` and
    /// give that to `save_file`.
    pub fn write_png(&self, mut writer: impl Write) -> io::Result<()> {
        if self.pixels.len() as u64 != u64::from(self.width) * u64::from(self.height) {
            return Err(io::Error::other("the picture's size does not match its pixels"));
        }
        let colours: Vec<u8> =
            self.pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
        let compression = image::codecs::png::CompressionType::Default;
        let filter = Default::default();
        // The encoder writes its last chunk as it is dropped, where an error would be lost.
        let mut bytes = Vec::new();
        let encoder =
            image::codecs::png::PngEncoder::new_with_quality(&mut bytes, compression, filter);
        encoder
            .write_image(&colours, self.width, self.height, image::ExtendedColorType::Rgb8)
            .map_err(io::Error::other)?;
        writer.write_all(&bytes)?;
        writer.flush()
    }
}
