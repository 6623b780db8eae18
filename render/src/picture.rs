//! A finished frame.

use std::io::{self, Write};

use image::ImageEncoder;

/// A drawn frame, and what it took.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// sRGB with alpha, top row first.
    pub pixels: Vec<[u8; 4]>,
    /// How many characters were drawn.
    pub drawn: usize,
    /// How many draw calls that took.
    pub draw_calls: usize,
    /// Bytes of poses and settings sent to the GPU. Meshes and textures are sent once, and not counted.
    pub upload_bytes: usize,
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Picture({} × {}, {} drawn)", self.width, self.height, self.drawn)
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
