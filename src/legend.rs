//! Draws a legend into a picture.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Error;
use crate::charts::{self, Canvas, FONT};
use crate::render::{Legend, Picture};

/// A line of text is this share of the picture's height, and at least so many pixels.
const LINE_SHARE: u32 = 42;
const LEAST_LINE: u32 = 11;
/// The most letters of a label.
const LONGEST: usize = 32;

fn shortened(label: &str) -> String {
    let mut letters = label.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let start = String::from_iter(letters.by_ref().take(LONGEST));
    if letters.next().is_some() { start + "…" } else { start }
}

/// The colour that lies `place` steps along a scale.
fn between(entries: &[(String, [u8; 3])], place: f32) -> RGBColor {
    let below = place as usize;
    let [from, to] =
        [below, below + 1].map(|step| entries[step.min(entries.len() - 1)].1.map(f32::from));
    let part = |part: usize| (from[part] + (to[part] - from[part]) * place.fract()).round() as u8;
    RGBColor(part(0), part(1), part(2))
}

fn draw(canvas: &Canvas, legend: &Legend) -> Result<(), Box<dyn std::error::Error>> {
    let height = canvas.dim_in_pixel().1;
    let line = (height / LINE_SHARE).max(LEAST_LINE) as i32;
    let style =
        TextStyle::from((FONT.0, line)).color(&WHITE).pos(Pos::new(HPos::Left, VPos::Center));
    let width_of = |text: &str| canvas.estimate_text_size(text, &style).map(|size| size.0 as i32);
    let mut entries =
        Vec::from_iter(legend.entries.iter().map(|(label, colour)| (shortened(label), *colour)));
    if legend.is_scale {
        entries.reverse();
    }
    let pitch = line * 5 / 4;
    let indent = line * 3 / 2;
    let mut width = width_of(legend.title)?;
    for (label, _) in &entries {
        width = width.max(indent + width_of(label)?);
    }
    let left = line * 3 / 2;
    let middle_of = |row: usize| height as i32 - 2 * line - (entries.len() - row) as i32 * pitch;
    let corners = [
        (line * 3 / 4, middle_of(0) - line),
        (left + width + line * 3 / 4, height as i32 - line * 3 / 4),
    ];
    canvas.draw(&Rectangle::new(corners, RGBColor(16, 18, 22).mix(0.8).filled()))?;
    canvas.draw_text(legend.title, &style, (left, middle_of(0)))?;
    let swatch = |top, bottom, colour: RGBColor| {
        canvas.draw(&Rectangle::new([(left, top), (left + line, bottom)], colour.filled()))
    };
    for (row, (label, _)) in entries.iter().enumerate() {
        let middle = middle_of(row + 1);
        canvas.draw_text(label, &style, (left + indent, middle))?;
        swatch(middle - line / 2, middle + line / 2, between(&entries, row as f32))?;
    }
    if legend.is_scale {
        for y in middle_of(1)..middle_of(entries.len()) {
            swatch(y, y + 1, between(&entries, (y - middle_of(1)) as f32 / pitch as f32))?;
        }
    }
    Ok(())
}

/// Draws a legend in the bottom left corner of a picture, at a size that goes with the picture's.
pub fn draw_legend(picture: &mut Picture, legend: &Legend) -> Result<(), Error> {
    let mut colours =
        Vec::from_iter(picture.pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]));
    charts::draw_over(&mut colours, [picture.width, picture.height], |canvas| {
        draw(canvas, legend)
    })?;
    for (pixel, colour) in picture.pixels.iter_mut().zip(colours.chunks(3)) {
        pixel[..3].copy_from_slice(colour);
    }
    Ok(())
}
