//! The curve of those who are still inside.

use plotters::prelude::*;

use super::Drawn;
use crate::Error;
use crate::charts::{self, Canvas, FONT};
use crate::studies::{Statistics, Study};

/// Pixels.
const SIZE: [u32; 2] = [1100, 450];
/// Times at which the runs are compared.
const POINTS: u16 = 500;

/// A run's count at a time, from its counts in order. After its end, it stays as it was.
fn count_at(counts: &[(f32, f32)], time: f32) -> f32 {
    let next = counts.partition_point(|own| own.0 <= time);
    match (counts[..next].last(), counts.get(next)) {
        (Some(before), Some(after)) => {
            before.1 + (after.1 - before.1) * (time - before.0) / (after.0 - before.0)
        }
        (before, after) => before.or(after).map_or(0.0, |own| own.1),
    }
}

impl Study {
    /// The bytes of a PNG of how many are inside over time: the mean of the runs, in a band from the least to the most.
    pub fn png(&self) -> Result<Vec<u8>, Error> {
        charts::png(SIZE, |canvas| self.draw(canvas))
    }

    fn draw(&self, canvas: &Canvas) -> Drawn {
        let runs: Vec<Vec<(f32, f32)>> = self
            .runs
            .iter()
            .map(|run| run.records.moments().map(|own| (own.time, own.inside as f32)).collect())
            .collect();
        let times = Statistics::of(runs.iter().flatten().map(|own| own.0));
        let [start, end] =
            times.map_or([0.0, 1.0], |times| [times.min, times.max.max(times.min + 1.0)]);
        let spread_at = |point: u16| {
            let time = start + (end - start) * f32::from(point) / f32::from(POINTS);
            Some((time, Statistics::of(runs.iter().map(|counts| count_at(counts, time)))?))
        };
        let curve = Vec::from_iter((0..=POINTS).filter_map(spread_at));
        let most = curve.iter().map(|own| own.1.max).fold(1.0, f32::max);
        let mut chart = ChartBuilder::on(canvas)
            .margin(15)
            .x_label_area_size(50)
            .y_label_area_size(90)
            .build_cartesian_2d(start..end, 0.0..1.05 * most)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .x_desc("time (s)")
            .y_desc("people inside")
            .y_label_formatter(&|count| format!("{count:.0}"))
            .label_style(FONT)
            .draw()?;
        let colour = RGBColor(20, 60, 140);
        let upper = curve.iter().map(|(time, own)| (*time, own.max));
        let lower = curve.iter().rev().map(|(time, own)| (*time, own.min));
        chart.draw_series([Polygon::new(Vec::from_iter(upper.chain(lower)), colour.mix(0.25))])?;
        let mean = Vec::from_iter(curve.iter().map(|(time, own)| (*time, own.mean)));
        let line = chart.draw_series([PathElement::new(mean, colour.stroke_width(2))])?;
        if runs.len() > 1 {
            line.label(format!("mean of {} runs, within their range", runs.len()));
            let mut labels = chart.configure_series_labels();
            labels
                .position(SeriesLabelPosition::UpperRight)
                .label_font(FONT)
                .background_style(WHITE)
                .draw()?;
        }
        Ok(())
    }
}
