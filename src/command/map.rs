//! A run from above: tracks over the highest density that each place reached, with the goals, lines and zones.

use std::collections::HashMap;

use anyhow::Result;
use glam::Vec2;
use plotters::prelude::*;
use teem::Simulation;

use crate::output::plain;
use crate::plot::{Canvas, FONT, Plot};

/// The most people whose tracks are drawn, and the most points in each before every other one is dropped.
const TRACKS: usize = 250;
const POINTS: u64 = 1000;
/// People per square metre at the top of the colour scale.
const DENSEST: f32 = 6.0;

pub struct Map {
    /// Ticks between samples.
    interval: u64,
    /// Metres across the cells that density is counted in.
    cell: f32,
    /// How many samples the tracks hold.
    samples: u64,
    tracks: Vec<Vec<(f32, f32)>>,
    counts: HashMap<[i32; 2], u32>,
    peaks: HashMap<[i32; 2], u32>,
}

/// The picture has −z upwards, so that it is not mirrored.
fn on_paper([x, _, z]: [f32; 3]) -> Vec2 {
    Vec2::new(x, -z)
}

fn bounds(points: impl Iterator<Item = Vec2>) -> [Vec2; 2] {
    points
        .map(|point| [point; 2])
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        .unwrap_or_default()
}

fn heat(density: f32) -> RGBColor {
    let share = (density / DENSEST).min(1.0);
    let fade = |depth: f32, curve: f32| (255.0 - depth * share.powf(curve)) as u8;
    RGBColor(fade(95.0, 3.0), fade(235.0, 1.2), fade(235.0, 0.6))
}

impl Map {
    pub fn new(simulation: &Simulation) -> Self {
        let [min, max] = bounds(simulation.positions().flatten().map(on_paper));
        let (interval, cell) = (1, ((max - min).max_element() / 200.0).max(1.0));
        let tracks = vec![Vec::new(); simulation.handles().len().min(TRACKS)];
        let mut map = Self {
            interval,
            cell,
            samples: 0,
            tracks,
            counts: HashMap::new(),
            peaks: HashMap::new(),
        };
        map.record(simulation);
        map
    }

    pub fn record(&mut self, simulation: &Simulation) {
        if !simulation.world().tick().is_multiple_of(self.interval) {
            return;
        }
        // How long a run will be is not known, as it may end once it is empty.
        self.samples += 1;
        if self.samples > POINTS {
            (self.samples, self.interval) = (self.samples / 2, self.interval * 2);
            self.tracks
                .iter_mut()
                .for_each(|track| *track = track.iter().copied().step_by(2).collect());
        }
        let (handles, count) = (simulation.handles(), self.tracks.len());
        for (index, track) in self.tracks.iter_mut().enumerate() {
            let status = simulation.world().status(handles[index * handles.len() / count]);
            track.extend(status.map(|status| <(f32, f32)>::from(on_paper(status.position))));
        }
        for position in simulation.positions().flatten() {
            *self
                .counts
                .entry((on_paper(position) / self.cell).floor().as_ivec2().into())
                .or_default() += 1;
        }
        for (cell, count) in self.counts.drain() {
            let peak = self.peaks.entry(cell).or_default();
            *peak = count.max(*peak);
        }
    }

    pub fn draw(&self, plot: Plot, simulation: &Simulation) -> Result<()> {
        let level = simulation.world().level();
        let walls: Vec<[Vec2; 2]> =
            level.iter().flat_map(|level| level.walls()).map(|ends| ends.map(on_paper)).collect();
        let cells = self
            .peaks
            .keys()
            .flat_map(|&[x, y]| [[x, y], [x + 1, y + 1]])
            .map(|[x, y]| Vec2::new(x as f32, y as f32) * self.cell);
        let [min, max] =
            if walls.is_empty() { bounds(cells) } else { bounds(walls.iter().flatten().copied()) };
        let size =
            (max - min).max((max - min).max_element() * Vec2::splat(0.3)).max(Vec2::ONE) * 1.04;
        let ([min, max], pixels) = (
            [-0.5, 0.5].map(|side| (min + max) / 2.0 + size * side),
            (size * 1100.0 / size.max_element()).as_uvec2(),
        );
        plot.draw([pixels.x + 230, pixels.y + 80], |canvas| {
            let (ground, key) = canvas.split_horizontally(pixels.x + 100);
            let mut chart = ChartBuilder::on(&ground)
                .margin(15)
                .x_label_area_size(50)
                .y_label_area_size(70)
                .build_cartesian_2d(min.x..max.x, min.y..max.y)?;
            let cell = |(&[x, y], &peak): (&[i32; 2], &u32)| {
                let corners = [0, 1]
                    .map(|step| ((x + step) as f32 * self.cell, (y + step) as f32 * self.cell));
                Rectangle::new(corners, heat(peak as f32 / (self.cell * self.cell)).filled())
            };
            let mut peaks: Vec<_> = self.peaks.iter().collect();
            peaks.sort_unstable();
            chart.draw_series(peaks.into_iter().map(cell))?;
            chart
                .configure_mesh()
                .disable_mesh()
                .x_desc("x (m)")
                .y_desc("z (m)")
                .y_label_formatter(&|up| format!("{:.1}", 0.0 - up))
                .label_style(FONT)
                .draw()?;
            chart.draw_series(
                self.tracks
                    .iter()
                    .map(|track| PathElement::new(track.clone(), RGBColor(20, 60, 140).mix(0.45))),
            )?;
            chart.draw_series(walls.iter().map(|ends| {
                PathElement::new(ends.map(<(f32, f32)>::from), BLACK.stroke_width(3))
            }))?;
            for (kind, name, outline) in simulation.scenario().markings() {
                let colour =
                    if kind == "goal" { RGBColor(0, 150, 60) } else { RGBColor(130, 0, 160) };
                let outline: Vec<_> = outline.into_iter().map(|[x, z]| (x, -z)).collect();
                let label = |name| {
                    let (name, style) = (plain(name), FONT.into_font().color(&colour));
                    let (width, _) = ground.estimate_text_size(&name, &style).unwrap_or_default();
                    EmptyElement::at(outline[1])
                        + Rectangle::new(
                            [(3, -24), (width as i32 + 9, -4)],
                            WHITE.mix(0.9).filled(),
                        )
                        + Text::new(name, (6, -22), style)
                };
                chart.draw_series([PathElement::new(outline.clone(), colour.stroke_width(2))])?;
                chart.draw_series(name.map(label))?;
            }
            draw_key(&key)
        })
    }
}

fn draw_key(canvas: &Canvas) -> Result<()> {
    let mut chart = ChartBuilder::on(canvas)
        .margin(15)
        .margin_bottom(65)
        .y_label_area_size(70)
        .build_cartesian_2d(0.0..1.0_f32, 0.0..DENSEST)?;
    let band = |step: u8| [f32::from(step), f32::from(step + 1)].map(|edge| edge * DENSEST / 60.0);
    chart.draw_series(
        (0..60)
            .map(band)
            .map(|[low, high]| Rectangle::new([(0.0, low), (1.0, high)], heat(low).filled())),
    )?;
    Ok(chart
        .configure_mesh()
        .disable_mesh()
        .y_desc("peak people/m²")
        .y_labels(7)
        .label_style(FONT)
        .draw()?)
}
