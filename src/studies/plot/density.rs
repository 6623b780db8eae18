//! What the density has been at each place, as smooth fields.

use glam::{IVec2, Vec2};
use plotters::prelude::*;

use super::Drawn;
use crate::charts::{Canvas, FONT};

/// People per square metre at the top of the colour scale.
pub(super) const DENSEST: f32 = 6.0;
/// People per square metre from which a place is congested. It is about where Fruin's worst level of service begins.
const CONGESTED: f32 = 2.0;
/// Metres. Each person is spread over a bell of this deviation, which evens out a crowd of one to a square metre.
const SPREAD: f32 = 0.6;
/// Metres across the finest cells, and the most of them along a side before they are made coarser.
const FINEST: f32 = 0.25;
const MOST_CELLS: i32 = 400;

/// Values at the points of a lattice.
#[derive(Clone, Debug, Default)]
pub(super) struct DensityMap {
    /// Metres between points.
    cell: f32,
    /// The first point, in cells, and how many there are each way.
    origin: IVec2,
    size: IVec2,
    values: Vec<f32>,
}

impl DensityMap {
    /// One of zeros that covers a rectangle.
    fn over([min, max]: [Vec2; 2], mut cell: f32) -> Self {
        while (max - min).max_element() > cell * MOST_CELLS as f32 {
            cell *= 2.0;
        }
        let origin = (min / cell).floor().as_ivec2();
        let size = (max / cell).ceil().as_ivec2() - origin + 1;
        Self { cell, origin, size, values: vec![0.0; size.element_product() as usize] }
    }

    /// The corners of what it covers.
    pub fn bounds(&self) -> [Vec2; 2] {
        [self.origin, self.origin + self.size - 1].map(|point| point.as_vec2() * self.cell)
    }

    fn index(&self, point: IVec2) -> Option<usize> {
        let point = point - self.origin;
        (point.cmpge(IVec2::ZERO) & point.cmplt(self.size))
            .all()
            .then(|| (point.y * self.size.x + point.x) as usize)
    }

    fn points(&self) -> impl Iterator<Item = IVec2> + use<> {
        let Self { origin, size, .. } = *self;
        (0..size.y).flat_map(move |y| (0..size.x).map(move |x| origin + IVec2::new(x, y)))
    }

    /// The four points round a place, with their weights.
    fn around(&self, place: Vec2) -> impl Iterator<Item = (IVec2, f32)> + use<> {
        let place = place / self.cell;
        let corners = [[0, 0], [1, 0], [0, 1], [1, 1]]
            .map(|step| place.floor().as_ivec2() + IVec2::from(step));
        corners
            .into_iter()
            .map(move |corner| (corner, (1.0 - (corner.as_vec2() - place).abs()).element_product()))
    }

    pub fn at(&self, place: Vec2) -> f32 {
        self.around(place)
            .filter_map(|(point, weight)| Some(self.values[self.index(point)?] * weight))
            .sum()
    }

    fn blur(&mut self, step: IVec2) {
        let deviation = (SPREAD / self.cell).max(0.7);
        let reach = (3.0 * deviation) as i32;
        let bell = Vec::from_iter(
            (-reach..=reach).map(|offset| libm::expf(-0.5 * (offset as f32 / deviation).powi(2))),
        );
        let total: f32 = bell.iter().sum();
        let mut blurred = vec![0.0; self.values.len()];
        for (point, value) in self.points().zip(&self.values).filter(|own| *own.1 > 0.0) {
            for (offset, weight) in (-reach..).zip(&bell) {
                if let Some(index) = self.index(point + step * offset) {
                    blurred[index] += value * weight / total;
                }
            }
        }
        self.values = blurred;
    }

    /// Keeps the greater of its own values and another's, whose cells are no coarser.
    fn absorb(&mut self, other: &Self) {
        for (point, value) in other.points().zip(&other.values).filter(|own| *own.1 > 0.0) {
            let own = (point.as_vec2() * (other.cell / self.cell)).round().as_ivec2();
            if let Some(index) = self.index(own) {
                self.values[index] = self.values[index].max(*value);
            }
        }
    }

    /// Raises its values to the density of people at these places, and returns that density.
    pub fn record(&mut self, places: &[Vec2]) -> Self {
        let [min, max] = super::bounds(places.iter().copied());
        let margin = 3.0 * SPREAD.max(self.cell).max((max - min).max_element() / MOST_CELLS as f32);
        let wanted = [min - margin, max + margin];
        self.cover(wanted);
        let mut now = Self::over(wanted, self.cell);
        for &place in places {
            for (point, weight) in now.around(place) {
                if let Some(index) = now.index(point) {
                    now.values[index] += weight / (now.cell * now.cell);
                }
            }
        }
        now.blur(IVec2::X);
        now.blur(IVec2::Y);
        self.absorb(&now);
        now
    }

    /// Grows, if it must, to cover a rectangle.
    fn cover(&mut self, [min, max]: [Vec2; 2]) {
        let [own_min, own_max] = if self.values.is_empty() { [min, max] } else { self.bounds() };
        if self.values.is_empty() || min.cmplt(own_min).any() || max.cmpgt(own_max).any() {
            let larger = Self::over([own_min.min(min), own_max.max(max)], self.cell.max(FINEST));
            let old = std::mem::replace(self, larger);
            self.absorb(&old);
        }
    }

    /// Adds seconds to its values wherever a density is congested.
    pub fn add_congestion(&mut self, density: &Self, seconds: f32) {
        if density.most() < CONGESTED {
            return;
        }
        self.cover(density.bounds());
        for (point, value) in self.points().zip(&mut self.values) {
            if density.at(point.as_vec2() * self.cell) >= CONGESTED {
                *value += seconds;
            }
        }
    }

    pub fn most(&self) -> f32 {
        self.values.iter().copied().fold(0.0, f32::max)
    }
}

/// The colour for a share of the top of a scale.
pub(super) fn heat(share: f32) -> RGBColor {
    let share = share.min(1.0);
    let fade = |depth: f32, curve: f32| (255.0 - depth * share.powf(curve)) as u8;
    RGBColor(fade(95.0, 3.0), fade(235.0, 1.2), fade(235.0, 0.6))
}

pub(super) fn draw_key(canvas: &Canvas, label: &str, top: f32) -> Drawn {
    let mut chart = ChartBuilder::on(canvas)
        .margin(15)
        .margin_bottom(65)
        .y_label_area_size(70)
        .build_cartesian_2d(0.0..1.0_f32, 0.0..top)?;
    let band = |step: u8| [f32::from(step), f32::from(step + 1)].map(|edge| edge * top / 60.0);
    chart.draw_series(
        (0..60)
            .map(band)
            .map(|[low, high]| Rectangle::new([(0.0, low), (1.0, high)], heat(low / top).filled())),
    )?;
    Ok(chart.configure_mesh().disable_mesh().y_desc(label).y_labels(7).label_style(FONT).draw()?)
}
