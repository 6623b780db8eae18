//! The results as a picture: a bar for each case, cut into its passes.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::baseline::Baseline;
use super::compare::{Comparison, Verdict};
use super::measurement::Measurement;
use crate::plot::{Canvas, FONT, Plot};

/// Pixels.
const WIDTH: i32 = 1500;
const ROW: i32 = 34;
const LETTER: i32 = 10;
const MARGIN: i32 = 20;
/// Passes to a line of the key.
const KEY_COLUMNS: usize = 8;
/// The most cases that are drawn.
const MOST_ROWS: usize = 400;
/// The share of a tick that a pass must take, in some case, to be in the key.
const VISIBLE: f64 = 0.01;
const CAPTION: &str = "Nanoseconds an agent in the median tick. Grey is other passes. The line reaches the 99th percentile.";

pub fn draw(plot: Plot, now: &Baseline, comparisons: &[Option<Comparison>]) -> Result<()> {
    let results = &now.results[..now.results.len().min(MOST_ROWS)];
    let mut names: Vec<&str> = Vec::new();
    for result in results {
        for pass in
            result.passes.iter().filter(|pass| pass.median_ms > VISIBLE * result.tick.median_ms)
        {
            if !names.contains(&pass.name.as_str()) {
                names.push(&pass.name);
            }
        }
    }
    let top = (2 + names.len().div_ceil(KEY_COLUMNS) as i32) * ROW + MARGIN;
    let longest = results.iter().map(|result| result.title().chars().count()).max().unwrap_or(0);
    let left = 2 * MARGIN + LETTER * longest.min(60) as i32;
    let tail = |result: &Measurement| result.per_agent(result.tick.p99_ms);
    let scale =
        f64::from(WIDTH - left - 38 * LETTER) / results.iter().map(tail).fold(1e-9, f64::max);
    let height = top + ROW * results.len() as i32 + MARGIN;

    plot.draw([WIDTH as u32, height as u32], |canvas| {
        write(canvas, &now.machine.to_string(), (MARGIN, MARGIN), BLACK)?;
        write(canvas, CAPTION, (MARGIN, MARGIN + ROW), BLACK)?;
        for (index, name) in names.iter().enumerate() {
            let x = MARGIN + (index % KEY_COLUMNS) as i32 * 17 * LETTER;
            let y = MARGIN + (2 + (index / KEY_COLUMNS) as i32) * ROW;
            canvas.draw(&Rectangle::new(
                [(x, y - 8), (x + 16, y + 8)],
                Palette99::pick(index).filled(),
            ))?;
            write(canvas, name, (x + 24, y), BLACK)?;
        }
        for (row, (result, comparison)) in results.iter().zip(comparisons).enumerate() {
            let y = top + row as i32 * ROW + ROW / 2;
            let x = |milliseconds: f64| left + (result.per_agent(milliseconds) * scale) as i32;
            let title = result.title();
            let end = x(result.tick.p99_ms);
            let skipped = title.chars().count().saturating_sub(60);
            write(canvas, &title.chars().skip(skipped).collect::<String>(), (MARGIN, y), BLACK)?;
            canvas.draw(&PathElement::new(
                [(left, y), (end, y), (end, y - 6), (end, y + 6)],
                BLACK,
            ))?;
            let bar = |[from, to]: [f64; 2]| [(x(from), y - 11), (x(to), y + 11)];
            canvas.draw(&Rectangle::new(
                bar([0.0, result.tick.median_ms]),
                RGBColor(200, 200, 200).filled(),
            ))?;
            let mut sum = 0.0;
            for (index, name) in names.iter().enumerate() {
                let Some(pass) = result.passes.iter().find(|pass| pass.name == *name) else {
                    continue;
                };
                canvas.draw(&Rectangle::new(
                    bar([sum, sum + pass.median_ms]),
                    Palette99::pick(index).filled(),
                ))?;
                sum += pass.median_ms;
            }
            let verdict = comparison.as_ref().map(|comparison| comparison.verdict);
            let label = format!(
                "median {:.1}  {}",
                result.per_agent(result.tick.median_ms),
                verdict.map_or("", Verdict::words)
            );
            write(
                canvas,
                &label,
                (end + LETTER, y),
                if verdict == Some(Verdict::Slower) { RED } else { BLACK },
            )?;
        }
        Ok(())
    })
}

fn write(canvas: &Canvas, text: &str, place: (i32, i32), colour: RGBColor) -> Result<()> {
    let style = TextStyle::from(FONT).color(&colour).pos(Pos::new(HPos::Left, VPos::Center));
    Ok(canvas.draw_text(text, &style, place)?)
}
