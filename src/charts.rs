//! Charts as PNG files. They need no GPU and no installed font.

use image::ImageEncoder;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::Error;
use crate::checks::invalid;

/// Under a name of its own, as plotters keeps one list of fonts for a whole program.
pub const FONT: (&str, u32) = ("teem", 18);

/// What a chart is drawn on.
pub type Canvas<'a> = DrawingArea<BitMapBackend<'a>, Shift>;

fn failed(cause: impl std::fmt::Display) -> Error {
    invalid("the picture", format!("cannot be drawn: {cause}"))
}

/// Draws on rows of RGB, of so many pixels across and down.
pub fn draw_over<E: std::fmt::Display>(
    pixels: &mut [u8],
    [width, height]: [u32; 2],
    chart: impl FnOnce(&Canvas) -> Result<(), E>,
) -> Result<(), Error> {
    plotters::style::register_font(FONT.0, FontStyle::Normal, epaint_default_fonts::HACK_REGULAR)
        .map_err(|_| failed("the built-in font is damaged"))?;
    let backend = BitMapBackend::with_buffer_and_format(pixels, (width, height)).map_err(failed)?;
    chart(&backend.into_drawing_area()).map_err(failed)
}

/// The bytes of a PNG of that size.
pub fn png<E: std::fmt::Display>(
    [width, height]: [u32; 2],
    chart: impl FnOnce(&Canvas) -> Result<(), E>,
) -> Result<Vec<u8>, Error> {
    let mut pixels = vec![255; 3 * width as usize * height as usize];
    draw_over(&mut pixels, [width, height], chart)?;
    let mut bytes = Vec::new();
    image::codecs::png::PngEncoder::new(&mut bytes)
        .write_image(&pixels, width, height, image::ExtendedColorType::Rgb8)
        .map_err(failed)?;
    Ok(bytes)
}
