//! A run from above: tracks over the highest density that each place reached, with the goals, lines and zones.

use std::collections::HashMap;

use glam::Vec2;
use plotters::coord::types::RangedCoordf32;
use plotters::prelude::*;

use super::layout::{check_area, check_points};
use super::per_character::{PerCharacter, Positions};
use super::{Line, Zone};
use crate::charts::{self, Canvas, FONT};
use crate::{Area, Error, Handle, World};

/// The most people whose tracks are drawn, and the most points in each before every other one is dropped.
const TRACKS: usize = 250;
const POINTS: u64 = 1000;
/// People per square metre at the top of the colour scale.
const DENSEST: f32 = 6.0;

/// Pixels along the longer side of the ground.
const LONGER_SIDE: f32 = 1100.0;

type Drawn = Result<(), Box<dyn std::error::Error>>;
type Chart<'a, 'b> =
    ChartContext<'a, BitMapBackend<'b>, Cartesian2d<RangedCoordf32, RangedCoordf32>>;

/// Something to outline in a [`TrackPlot`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Marking {
    /// In green.
    Goal(Area),
    /// In purple, with its name unless that is empty.
    Line(Line),
    /// The same.
    Zone(Zone),
}

#[derive(Clone, Debug)]
struct Track {
    /// How many were seen before its person.
    number: u64,
    person: Handle,
    points: Vec<(f32, f32)>,
}

/// A picture of a run from above: the walls, up to 250 tracks, and the highest density that each place reached. Call
/// [`Self::record`] after each step.
#[derive(Clone, Debug)]
pub struct TrackPlot {
    /// Ticks between samples.
    interval: u64,
    /// Metres across the cells that density is counted in.
    cell: f32,
    /// How many samples the tracks hold.
    samples: u64,
    /// How many people have been seen, and of how many one has a track.
    seen: u64,
    stride: u64,
    is_known: PerCharacter<bool>,
    tracks: Vec<Track>,
    peaks: HashMap<[i32; 2], u32>,
    /// Scratch.
    counts: HashMap<[i32; 2], u32>,
    now: Positions,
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

impl TrackPlot {
    /// Starts with a world as it is now.
    pub fn new(world: &World) -> Self {
        let [min, max] = bounds(world.statuses().map(|status| on_paper(status.position)));
        let mut plot = Self {
            interval: 1,
            cell: ((max - min).max_element() / 200.0).max(1.0),
            samples: 0,
            seen: 0,
            stride: 1,
            is_known: PerCharacter::default(),
            tracks: Vec::new(),
            peaks: HashMap::new(),
            counts: HashMap::new(),
            now: Positions::default(),
        };
        plot.record(world);
        plot
    }

    /// Takes in the world as it is now.
    pub fn record(&mut self, world: &World) {
        if !world.tick().is_multiple_of(self.interval) {
            return;
        }
        // How long a run will be is not known, as it may end once it is empty.
        self.samples += 1;
        if self.samples > POINTS {
            self.samples /= 2;
            self.interval *= 2;
            for track in &mut self.tracks {
                track.points = track.points.iter().copied().step_by(2).collect();
            }
        }
        self.now.read(world);
        self.start_tracks();
        for track in &mut self.tracks {
            if let Ok(status) = world.status(track.person) {
                track.points.push(on_paper(status.position).into());
            }
        }
        for &position in &self.now.positions {
            let cell = (on_paper(position) / self.cell).floor().as_ivec2();
            *self.counts.entry(cell.into()).or_default() += 1;
        }
        for (cell, count) in self.counts.drain() {
            let peak = self.peaks.entry(cell).or_default();
            *peak = count.max(*peak);
        }
    }

    /// Nor is it known how many will come, so every other track is dropped when there are too many.
    fn start_tracks(&mut self) {
        for &person in &self.now.handles {
            if self.is_known.replace(person, true).is_some() {
                continue;
            }
            if self.seen.is_multiple_of(self.stride) {
                self.tracks.push(Track { number: self.seen, person, points: Vec::new() });
            }
            self.seen += 1;
            if self.tracks.len() > TRACKS {
                self.stride *= 2;
                self.tracks.retain(|track| track.number.is_multiple_of(self.stride));
            }
        }
    }

    /// The corners of the ground that is shown.
    fn frame(&self, walls: &[[Vec2; 2]]) -> [Vec2; 2] {
        let corners = self.peaks.keys().flat_map(|&[x, y]| [[x, y], [x + 1, y + 1]]);
        let cells = corners.map(|[x, y]| Vec2::new(x as f32, y as f32) * self.cell);
        let [min, max] =
            if walls.is_empty() { bounds(cells) } else { bounds(walls.iter().flatten().copied()) };
        let size =
            (max - min).max((max - min).max_element() * Vec2::splat(0.3)).max(Vec2::ONE) * 1.04;
        [-0.5, 0.5].map(|side| (min + max) / 2.0 + size * side)
    }

    /// The bytes of a PNG, with the world's walls as they are now.
    pub fn png(&self, world: &World, markings: &[Marking]) -> Result<Vec<u8>, Error> {
        markings.iter().try_for_each(Marking::check)?;
        let walls = world.level().into_iter().flat_map(|level| level.walls());
        let walls: Vec<[Vec2; 2]> = walls.map(|ends| ends.map(on_paper)).collect();
        let [min, max] = self.frame(&walls);
        let pixels = ((max - min) * LONGER_SIDE / (max - min).max_element()).as_uvec2();
        charts::png([pixels.x + 230, pixels.y + 80], |canvas| {
            let (ground, key) = canvas.split_horizontally(pixels.x + 100);
            let mut chart = ChartBuilder::on(&ground)
                .margin(15)
                .x_label_area_size(50)
                .y_label_area_size(70)
                .build_cartesian_2d(min.x..max.x, min.y..max.y)?;
            self.draw_crowd(&mut chart)?;
            let wall = |ends: &[Vec2; 2]| {
                PathElement::new(ends.map(<(f32, f32)>::from), BLACK.stroke_width(3))
            };
            chart.draw_series(walls.iter().map(wall))?;
            for marking in markings {
                marking.draw(&mut chart, &ground)?;
            }
            draw_key(&key)
        })
    }

    fn draw_crowd(&self, chart: &mut Chart) -> Drawn {
        let cell = |(&[x, y], &peak): (&[i32; 2], &u32)| {
            let corners =
                [0, 1].map(|step| ((x + step) as f32 * self.cell, (y + step) as f32 * self.cell));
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
        let colour = RGBColor(20, 60, 140).mix(0.45);
        chart.draw_series(
            self.tracks.iter().map(|track| PathElement::new(track.points.clone(), colour)),
        )?;
        Ok(())
    }
}

/// Once round an area, as x and z.
fn outline_of(area: &Area) -> Vec<[f32; 2]> {
    let [[left, near], [right, far]] = area.corners();
    vec![[left, near], [right, near], [right, far], [left, far], [left, near]]
}

impl Marking {
    fn check(&self) -> Result<(), Error> {
        match self {
            Self::Goal(area) | Self::Zone(Zone { area, .. }) => check_area(area),
            Self::Line(line) => check_points("the line", line.ends, line.floor),
        }
    }

    fn draw(&self, chart: &mut Chart, ground: &Canvas) -> Drawn {
        let purple = RGBColor(130, 0, 160);
        let (name, outline, colour) = match self {
            Self::Goal(area) => ("", outline_of(area), RGBColor(0, 150, 60)),
            Self::Line(line) => (&line.name[..], line.ends.into(), purple),
            Self::Zone(zone) => (&zone.name[..], outline_of(&zone.area), purple),
        };
        // Pixels are counted in 32 bits, so what lies very far outside is drawn nearer.
        let [across, up] = [chart.x_range(), chart.y_range()];
        let margin = 20.0 * (across.end - across.start).max(up.end - up.start);
        let near = |value: f32, range: &std::ops::Range<f32>| {
            value.clamp(range.start - margin, range.end + margin)
        };
        let outline: Vec<_> =
            outline.into_iter().map(|[x, z]| (near(x, &across), near(-z, &up))).collect();
        chart.draw_series([PathElement::new(outline.clone(), colour.stroke_width(2))])?;
        if !name.is_empty() {
            let name = name.replace(char::is_control, "\u{fffd}");
            let style = FONT.into_font().color(&colour);
            let (width, _) = ground.estimate_text_size(&name, &style).unwrap_or_default();
            let plate = Rectangle::new([(3, -24), (width as i32 + 9, -4)], WHITE.mix(0.9).filled());
            chart.draw_series([EmptyElement::at(outline[1])
                + plate
                + Text::new(name, (6, -22), style)])?;
        }
        Ok(())
    }
}

fn draw_key(canvas: &Canvas) -> Drawn {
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
