//! One floor of a plot: a field in colours, tracks over that, and the walls.

use std::collections::BTreeMap;

use glam::{IVec2, UVec2, Vec2};
use plotters::prelude::*;

use super::density::{DensityMap, heat};
use super::tracks::Tracks;
use super::{Chart, Drawn};
use crate::charts::{Canvas, FONT};

/// What the floors show.
pub(super) struct Layer<'a> {
    /// For each floor.
    pub maps: &'a BTreeMap<usize, DensityMap>,
    /// What their values are, and the one at the top of the colour scale.
    pub label: &'a str,
    pub top: f32,
    pub tracks: Option<&'a Tracks>,
}

impl Layer<'_> {
    pub fn draw_floor(
        &self,
        chart: &mut Chart,
        floor: usize,
        walls: &[[Vec2; 2]],
        [min, max]: [Vec2; 2],
    ) -> Drawn {
        let ground: Canvas = chart.plotting_area().strip_coord_spec();
        let (width, height) = ground.dim_in_pixel();
        let pixel = (max - min) / UVec2::new(width, height).as_vec2();
        if let Some(map) = self.maps.get(&floor) {
            for (x, y) in (0..height as i32).flat_map(|y| (0..width as i32).map(move |x| (x, y))) {
                let place =
                    Vec2::new(min.x, max.y) + Vec2::new(x as f32 + 0.5, -0.5 - y as f32) * pixel;
                ground.draw_pixel((x, y), &heat(map.at(place) / self.top))?;
            }
        }
        let labels = (width / 110).max(2) as usize;
        chart
            .configure_mesh()
            .disable_mesh()
            .x_labels(labels)
            .x_desc("x (m)")
            .y_desc("z (m)")
            .y_label_formatter(&|up| format!("{:.1}", 0.0 - up))
            .label_style(FONT)
            .draw()?;
        let colour = RGBColor(20, 60, 140).mix(0.45);
        for line in self.tracks.iter().flat_map(|tracks| tracks.lines(floor)) {
            let shown = line.array_windows().filter_map(|&ends| within(ends, [min, max]));
            let lines = shown.map(|ends| {
                ends.map(|end| (end - Vec2::new(min.x, max.y)) / pixel * Vec2::new(1.0, -1.0))
            });
            for at in pixels_along(lines) {
                ground.draw_pixel(at.into(), &colour)?;
            }
        }
        let shown = walls.iter().filter_map(|&ends| within(ends, [min, max]));
        chart.draw_series(
            shown.map(|ends| PathElement::new(ends.map(<(f32, f32)>::from), BLACK.stroke_width(2))),
        )?;
        Ok(())
    }
}

/// Each pixel that some lines pass, once. Plotters leaves gaps in a thin line of short stretches.
fn pixels_along(lines: impl Iterator<Item = [Vec2; 2]>) -> Vec<IVec2> {
    let mut pixels = Vec::new();
    for [from, to] in lines {
        let steps = (to - from).abs().max_element().ceil().max(1.0);
        pixels.extend((0..=steps as u32).map(|step| from.lerp(to, step as f32 / steps).as_ivec2()));
    }
    pixels.dedup();
    pixels
}

/// The part of a line that is in a rectangle.
fn within([from, to]: [Vec2; 2], [min, max]: [Vec2; 2]) -> Option<[Vec2; 2]> {
    let way = Vec2::select((to - from).cmpeq(Vec2::ZERO), Vec2::splat(1e-12), to - from);
    let [first, second] = [min, max].map(|corner| (corner - from) / way);
    let start = first.min(second).max_element().max(0.0);
    let end = first.max(second).min_element().min(1.0);
    (start <= end).then(|| [start, end].map(|share| from.lerp(to, share)))
}
