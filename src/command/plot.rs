//! Charts as PNG files. They need no GPU and no installed font.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use image::ImageEncoder;
use plotters::coord::Shift;
use plotters::prelude::*;
use teem_formats::FileKind;

use crate::output::OutputFile;

pub const FONT: (&str, u32) = ("sans-serif", 18);

pub type Canvas<'a> = DrawingArea<BitMapBackend<'a>, Shift>;

/// A file that is known to be writable, waiting for its chart.
pub struct Plot<'a>(&'a Path);

impl<'a> Plot<'a> {
    pub fn create(path: &'a Path) -> Result<Self> {
        let is_png = teem_formats::has_extension(path, &["png"]);
        ensure!(is_png, "{}: the picture is a PNG, so its name must end in .png", path.display());
        OutputFile::check(path, FileKind::Png).map(|()| Self(path))
    }

    pub fn draw(
        self,
        [width, height]: [u32; 2],
        chart: impl FnOnce(&Canvas) -> Result<()>,
    ) -> Result<()> {
        plotters::style::register_font(
            FONT.0,
            FontStyle::Normal,
            epaint_default_fonts::HACK_REGULAR,
        )
        .map_err(|_| anyhow!("the built-in font is damaged"))?;
        let mut pixels = vec![255; 3 * width as usize * height as usize];
        chart(&BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area())?;
        OutputFile::write(self.0, FileKind::Png, |file| {
            let encoder = image::codecs::png::PngEncoder::new(file);
            let written =
                encoder.write_image(&pixels, width, height, image::ExtendedColorType::Rgb8);
            written.map_err(std::io::Error::other)
        })
    }
}
