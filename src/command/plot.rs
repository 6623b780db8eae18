//! The files that charts are written to.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use image::codecs::png::PngEncoder;
use image::{GenericImage, RgbImage};
pub use teem::charts::{Canvas, FONT};
use teem_formats::FileKind;

use crate::output::OutputFile;

/// A file that is known to be writable, waiting for its chart.
pub struct Plot<'a>(&'a Path);

impl<'a> Plot<'a> {
    pub fn create(path: &'a Path) -> Result<Self> {
        let is_png = teem_formats::has_extension(path, &["png"]);
        ensure!(is_png, "{}: the picture is a PNG, so its name must end in .png", path.display());
        OutputFile::check(path, FileKind::Png).map(|()| Self(path))
    }

    pub fn draw(self, size: [u32; 2], chart: impl FnOnce(&Canvas) -> Result<()>) -> Result<()> {
        self.write(&teem::charts::png(size, chart)?)
    }

    /// Writes several PNGs as one, each under the last.
    pub fn stack(self, pngs: &[Vec<u8>]) -> Result<()> {
        let decode = |png: &Vec<u8>| Ok(image::load_from_memory(png)?.into_rgb8());
        let pictures = pngs.iter().map(decode).collect::<Result<Vec<_>>>()?;
        let width = pictures.iter().map(RgbImage::width).max().unwrap_or(1);
        let mut whole = RgbImage::from_pixel(
            width,
            pictures.iter().map(RgbImage::height).sum(),
            [255; 3].into(),
        );
        let mut top = 0;
        for picture in &pictures {
            whole.copy_from(picture, 0, top)?;
            top += picture.height();
        }
        let mut png = Vec::new();
        whole.write_with_encoder(PngEncoder::new(&mut png))?;
        self.write(&png)
    }

    fn write(self, png: &[u8]) -> Result<()> {
        OutputFile::write(self.0, FileKind::Png, |file| file.write_all(png))
    }
}
