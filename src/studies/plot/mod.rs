//! A run from above, floor by floor: tracks over the highest density that each place reached, with the goals, lines
//! and zones.

mod density;
mod inside;
mod layer;
mod marking;
mod tracks;

use std::collections::{BTreeMap, BTreeSet};

use density::{DENSEST, DensityMap, draw_key};
use glam::{UVec2, Vec2};
use layer::Layer;
pub use marking::Marking;
use plotters::coord::types::RangedCoordf32;
use plotters::prelude::*;
use tracks::Tracks;

use super::per_character::Positions;
use crate::charts::{self, FONT};
use crate::{Area, Error, Level, World};

/// Seconds between samples of density at first, and how many are taken before that doubles.
const INTERVAL: f64 = 0.25;
const SAMPLES: u32 = 400;
/// Pixels along the longer side of the ground, if there is one floor, and at the least.
const LONGER_SIDE: [f32; 2] = [1100.0, 400.0];
/// Pixels round each floor for its axes, for its title, and beside them all for the key.
const AXES: UVec2 = UVec2::new(100, 80);
const TITLE: u32 = 30;
const KEY: u32 = 130;
/// The most floors that are drawn, from the lowest up.
const MOST_FLOORS: usize = 120;
/// A level that is over so many times as wide as where the crowd went is shown only round that.
const MOST_SPARE: f32 = 4.0;

type Drawn = Result<(), Box<dyn std::error::Error>>;
type Chart<'a, 'b> =
    ChartContext<'a, BitMapBackend<'b>, Cartesian2d<RangedCoordf32, RangedCoordf32>>;

/// A picture of a run from above: the walls, up to 250 tracks, and the highest density that each place reached. Each
/// floor that anyone was on is drawn apart. Call [`Self::record`] after each step.
#[derive(Clone, Debug)]
pub struct TrackPlot {
    tracks: Tracks,
    /// For each floor, the highest density, and the seconds of congestion.
    peaks: BTreeMap<usize, DensityMap>,
    congestion: BTreeMap<usize, DensityMap>,
    /// The seconds between samples of density, the time of the last, and how many there have been.
    interval: f64,
    sampled: f64,
    samples: u32,
    /// Scratch.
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

impl TrackPlot {
    /// Starts with a world as it is now.
    pub fn new(world: &World) -> Self {
        let mut plot = Self {
            tracks: Tracks::default(),
            peaks: BTreeMap::new(),
            interval: INTERVAL,
            congestion: BTreeMap::new(),
            sampled: world.time(),
            samples: 0,
            now: Positions::default(),
        };
        plot.record(world);
        plot
    }

    /// Takes in the world as it is now.
    pub fn record(&mut self, world: &World) {
        self.now.read(world);
        self.tracks.admit(&self.now.handles);
        self.tracks.record(world);
        let seconds = world.time() - self.sampled;
        if self.samples > 0 && seconds < self.interval {
            return;
        }
        // How long a run will be is not known, as it may end once it is empty.
        self.samples += 1;
        if self.samples.is_multiple_of(SAMPLES) {
            self.interval *= 2.0;
        }
        self.sampled = world.time();
        let mut floors = BTreeMap::<usize, Vec<Vec2>>::new();
        for &position in &self.now.positions {
            let floor = world.level().map_or(0, |level| level.floor_at(position));
            floors.entry(floor).or_default().push(on_paper(position));
        }
        for (floor, places) in floors {
            let density = self.peaks.entry(floor).or_default().record(&places);
            self.congestion.entry(floor).or_default().add_congestion(&density, seconds as f32);
        }
    }

    /// The most people to a square metre that there have been at `[x, z]`, on one of the level's
    /// [floors](crate::levels::Inventory::floors). Each person is spread over a bell with a deviation of 0.6 m.
    pub fn peak_density(&self, floor: usize, [x, z]: [f32; 2]) -> f32 {
        self.peaks.get(&floor).map_or(0.0, |peaks| peaks.at(on_paper([x, 0.0, z])))
    }

    /// The seconds for which that density has been 2 or more there.
    pub fn congested_time(&self, floor: usize, [x, z]: [f32; 2]) -> f32 {
        self.congestion.get(&floor).map_or(0.0, |times| times.at(on_paper([x, 0.0, z])))
    }

    /// The most of those anywhere.
    pub fn longest_congestion(&self) -> f32 {
        self.congestion.values().map(DensityMap::most).fold(0.0, f32::max)
    }

    /// The floors that anyone has been on, from the lowest up.
    pub fn floors(&self) -> Vec<usize> {
        let visited = BTreeSet::from_iter(self.peaks.keys().copied().chain(self.tracks.floors()));
        visited.into_iter().collect()
    }

    /// The stretches of its tracks on one floor, as points `[x, z]`.
    pub fn tracks(&self, floor: usize) -> Vec<Vec<[f32; 2]>> {
        let on_ground = |line: Vec<Vec2>| line.iter().map(|point| [point.x, -point.y]).collect();
        self.tracks.lines(floor).into_iter().map(on_ground).collect()
    }

    /// A rectangle outside which the densities of every floor are 0.
    pub fn extent(&self) -> Area {
        let [min, max] = bounds(self.peaks.values().flat_map(DensityMap::bounds));
        Area::new([min.x, -max.y], [max.x, -min.y])
    }

    /// The corners of the ground that is shown.
    fn frame(&self, walls: &[Vec<[Vec2; 2]>]) -> [Vec2; 2] {
        let crowd = bounds(self.peaks.values().flat_map(DensityMap::bounds));
        let level = bounds(walls.iter().flatten().flatten().copied());
        let [crowd_size, level_size] = [crowd, level].map(|[min, max]| (max - min).max_element());
        let [min, max] = if level_size == 0.0 {
            crowd
        } else if crowd_size > 0.0 && level_size > MOST_SPARE * crowd_size.max(10.0) {
            [
                (crowd[0] - crowd_size / 4.0).max(level[0]),
                (crowd[1] + crowd_size / 4.0).min(level[1]),
            ]
        } else {
            level
        };
        let size =
            (max - min).max((max - min).max_element() * Vec2::splat(0.3)).max(Vec2::ONE) * 1.04;
        [-0.5, 0.5].map(|side| (min + max) / 2.0 + size * side)
    }

    /// The bytes of a PNG, with the world's walls as they are now.
    pub fn png(&self, world: &World, markings: &[Marking]) -> Result<Vec<u8>, Error> {
        let layer = Layer {
            maps: &self.peaks,
            label: "peak people/m²",
            top: DENSEST,
            tracks: Some(&self.tracks),
        };
        self.draw(world, markings, &layer)
    }

    /// The same with no tracks, and coloured by [the time spent in congestion](Self::congested_time).
    pub fn congestion_png(&self, world: &World, markings: &[Marking]) -> Result<Vec<u8>, Error> {
        let top = self.longest_congestion().max(1.0);
        let layer =
            Layer {
                maps: &self.congestion, label: "seconds above 2 people/m²", top, tracks: None
            };
        self.draw(world, markings, &layer)
    }

    fn draw(&self, world: &World, markings: &[Marking], layer: &Layer) -> Result<Vec<u8>, Error> {
        for marking in markings {
            marking.region()?;
        }
        let level = world.level();
        let visited = self.floors();
        let floors = if visited.is_empty() {
            vec![0]
        } else {
            visited.into_iter().take(MOST_FLOORS).collect()
        };
        let walls_on = |&floor: &usize| {
            level
                .into_iter()
                .flat_map(|level| level.walls_on(floor))
                .map(|ends| ends.map(on_paper))
                .collect()
        };
        let walls: Vec<Vec<[Vec2; 2]>> = floors.iter().map(walls_on).collect();
        let [min, max] = self.frame(&walls);
        let shape = (max - min) / (max - min).max_element();
        let count = floors.len() as u32;
        let columns = ((count as f32 * shape.y / shape.x).sqrt().round() as u32).clamp(1, count);
        let grid = UVec2::new(columns, count.div_ceil(columns));
        let side = (1.4 * LONGER_SIDE[0] / (grid.as_vec2() * shape).max_element())
            .clamp(LONGER_SIDE[1], LONGER_SIDE[0]);
        let inventory = level.map(Level::inventory).filter(|own| own.floors.len() > 1);
        let title = |floor: usize| {
            Some(format!("height {:.2} m", inventory.as_ref()?.floors.get(floor)?.height))
        };
        let panel = (shape * side).as_uvec2()
            + AXES
            + UVec2::Y * if inventory.is_some() { TITLE } else { 0 };
        let marked = Vec::from_iter(
            markings.iter().map(|own| (own, level.and_then(|level| own.floor(level)))),
        );

        charts::png([grid.x * panel.x + KEY, grid.y * panel.y], |canvas| {
            let (grounds, key) = canvas.split_horizontally(grid.x * panel.x);
            let panels = grounds.split_evenly((grid.y as usize, grid.x as usize));
            // The highest floor comes first, as in a section.
            for ((&floor, walls), panel) in floors.iter().zip(&walls).rev().zip(&panels) {
                let ground =
                    title(floor).map_or(Ok(panel.clone()), |title| panel.titled(&title, FONT))?;
                let mut chart = ChartBuilder::on(&ground)
                    .margin(15)
                    .x_label_area_size(50)
                    .y_label_area_size(70)
                    .build_cartesian_2d(min.x..max.x, min.y..max.y)?;
                layer.draw_floor(&mut chart, floor, walls, [min, max])?;
                for (marking, _) in marked.iter().filter(|own| own.1.is_none_or(|own| own == floor))
                {
                    marking.draw(&mut chart, &ground)?;
                }
            }
            draw_key(&key, layer.label, layer.top)
        })
    }
}
