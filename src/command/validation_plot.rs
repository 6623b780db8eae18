//! The picture that `teem validate` draws.

use anyhow::Result;
use plotters::prelude::*;
use teem::studies::ValidationCase;
use teem::weidmann_speed;

use crate::plot::{Canvas, FONT, Plot};

/// Pixels.
const WIDTH: u32 = 1000;
const DIAGRAM_HEIGHT: u32 = 500;
const ROW_HEIGHT: u32 = 20;
const AXIS_HEIGHT: u32 = 110;
/// The ratios that the axis runs between.
const RATIOS: [f32; 2] = [0.2, 1.8];

const PASSED: RGBColor = RGBColor(30, 100, 170);
const FAILED: RGBColor = RGBColor(200, 60, 50);

fn colour_of(case: &ValidationCase) -> RGBColor {
    if case.pass { PASSED } else { FAILED }
}

pub fn draw(plot: Plot, cases: &[ValidationCase]) -> Result<()> {
    let (points, others): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.density.is_some());
    let figures = Vec::from_iter(others.into_iter().filter(|case| case.reference.is_some()));
    let top = if points.is_empty() { 0 } else { DIAGRAM_HEIGHT };
    plot.draw([WIDTH, top + AXIS_HEIGHT + ROW_HEIGHT * figures.len() as u32], |canvas| {
        let (above, below) = canvas.split_vertically(top);
        if !points.is_empty() {
            draw_diagram(&above, &points)?;
        }
        draw_figures(&below, &figures)
    })
}

/// A row for each figure: its band, and ours as a share of what it should be.
fn draw_figures(canvas: &Canvas, cases: &[&ValidationCase]) -> Result<()> {
    let small = (FONT.0, 14);
    let count = cases.len() as f32;
    let mut chart = ChartBuilder::on(canvas)
        .margin(20)
        .margin_left(400)
        .margin_right(150)
        .x_label_area_size(50)
        .build_cartesian_2d(RATIOS[0]..RATIOS[1], 0.0..count)?;
    let caption = "Teem ÷ expected; hollow if fitted to";
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .x_desc(caption)
        .label_style(FONT)
        .draw()?;
    for (row, case) in cases.iter().enumerate() {
        let reference = case.reference.unwrap_or(1.0);
        let ratio = |value: f32| (value / reference).clamp(RATIOS[0], RATIOS[1]);
        let middle = count - row as f32 - 0.5;
        let band =
            [(ratio(*case.band.start()), middle + 0.4), (ratio(*case.band.end()), middle - 0.4)];
        chart.draw_series([Rectangle::new(band, BLACK.mix(0.12).filled())])?;
        let colour = colour_of(case);
        if case.measured.is_finite() {
            let style = if case.fitted { colour.stroke_width(2) } else { colour.filled() };
            chart.draw_series([Circle::new((ratio(case.measured), middle), 5, style)])?;
        }
        let (left, top) = canvas.get_base_pixel();
        let height = chart.backend_coord(&(RATIOS[0], middle)).1 - top - 7;
        let style = small.into_font().color(if case.pass { &BLACK } else { &FAILED });
        canvas.draw_text(&case.name, &style, (left + 20, height))?;
        let figures = format!("{:.2} / {reference:.2}", case.measured);
        canvas.draw_text(&figures, &style, (left + WIDTH as i32 - 135, height))?;
    }
    Ok(())
}

/// Speed against density, beside Weidmann's curve.
fn draw_diagram(canvas: &Canvas, cases: &[&ValidationCase]) -> Result<()> {
    let mut chart = ChartBuilder::on(canvas)
        .margin(20)
        .x_label_area_size(50)
        .y_label_area_size(60)
        .build_cartesian_2d(0.0..5.5_f32, 0.0..1.6_f32)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_desc("density (people/m²)")
        .y_desc("speed (m/s)")
        .label_style(FONT)
        .draw()?;
    let curve = |offset: f32| {
        (1..=108)
            .map(|step| step as f32 * 0.05)
            .map(move |density| (density, (weidmann_speed(density) + offset).max(0.0)))
    };
    chart.draw_series([Polygon::new(
        curve(0.15).chain(curve(-0.15).rev()).collect::<Vec<_>>(),
        BLACK.mix(0.08),
    )])?;
    chart
        .draw_series([PathElement::new(curve(0.0).collect::<Vec<_>>(), BLACK.stroke_width(2))])?
        .label("Weidmann (1993), ± 0.15 m/s")
        .legend(|(x, y)| PathElement::new([(x, y), (x + 20, y)], BLACK.stroke_width(2)));
    let dot = PASSED.filled();
    let points = cases.iter().filter(|case| case.measured.is_finite()).filter_map(|case| {
        Some(Circle::new((case.density?, case.measured), 6, colour_of(case).filled()))
    });
    chart.draw_series(points)?.label("Teem").legend(move |(x, y)| Circle::new((x + 10, y), 6, dot));
    Ok(chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .label_font(FONT)
        .background_style(WHITE)
        .draw()?)
}
