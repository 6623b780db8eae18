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

/// The bytes of a PNG of so many pixels across and down.
pub fn png<E: std::fmt::Display>(
    [width, height]: [u32; 2],
    chart: impl FnOnce(&Canvas) -> Result<(), E>,
) -> Result<Vec<u8>, Error> {
    let failed =
        |cause: &dyn std::fmt::Display| invalid("the picture", format!("cannot be drawn: {cause}"));
    plotters::style::register_font(FONT.0, FontStyle::Normal, epaint_default_fonts::HACK_REGULAR)
        .map_err(|_| failed(&"the built-in font is damaged"))?;
    let mut pixels = vec![255; 3 * width as usize * height as usize];
    chart(&BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area())
        .map_err(|error| failed(&error))?;
    let mut bytes = Vec::new();
    image::codecs::png::PngEncoder::new(&mut bytes)
        .write_image(&pixels, width, height, image::ExtendedColorType::Rgb8)
        .map_err(|error| failed(&error))?;
    Ok(bytes)
}
