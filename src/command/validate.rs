//! `teem validate`.

use anyhow::Result;
use plotters::prelude::*;
use serde_json::{Value, json};
use teem::{Movement, ValidationCase, weidmann_speed};

use crate::arguments::ValidateArguments;
use crate::output::{Report, number, spinner};
use crate::plot::{Canvas, FONT, Plot};

pub fn command(arguments: &ValidateArguments) -> Result<Report> {
    let plot = arguments.plot.as_deref().map(Plot::create).transpose()?;
    let mut movement = Movement::pedestrian();
    movement.time_gap = arguments.time_gap.unwrap_or(movement.time_gap);
    let cases =
        spinner("running every case", || teem::validate_movement(&movement, arguments.seed))?;
    plot.map(|plot| plot.draw([900, 600], |canvas| draw_diagram(canvas, &cases))).transpose()?;

    let mut lines = vec![format!("{:<56}{:>9}  {}", "case", "measured", "expected")];
    lines.extend(cases.iter().map(|case| {
        format!(
            "{:<56}{:>9.3}  {:<28}{}",
            case.name,
            case.measured,
            case.expected,
            if case.pass { "pass" } else { "FAIL" }
        )
    }));
    let case = |case: &ValidationCase| json!({ "name": case.name, "measured": number(case.measured), "expected": case.expected, "pass": case.pass });
    let report = Report::new(json!({ "cases": cases.iter().map(case).collect::<Value>() }), lines);
    Ok(Report { failed: cases.iter().any(|case| !case.pass), ..report })
}

/// Speed against density, beside Weidmann's curve.
fn draw_diagram(canvas: &Canvas, cases: &[ValidationCase]) -> Result<()> {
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
    let dot = RGBColor(200, 60, 50).filled();
    let points = cases
        .iter()
        .filter(|case| case.measured.is_finite())
        .filter_map(|case| Some(Circle::new((case.density?, case.measured), 6, dot)));
    chart.draw_series(points)?.label("Teem").legend(move |(x, y)| Circle::new((x + 10, y), 6, dot));
    Ok(chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .label_font(FONT)
        .background_style(WHITE)
        .draw()?)
}
