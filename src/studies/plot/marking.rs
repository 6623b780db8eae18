//! Goals, lines and zones on a plot.

use plotters::prelude::*;

use super::{Chart, Drawn};
use crate::charts::{Canvas, FONT};
use crate::movement::Region;
use crate::studies::layout::check_area;
use crate::studies::{Line, Zone};
use crate::{Error, Level};

/// Points along each side of a marking at which its floor is looked for.
const SAMPLES: u8 = 8;

/// Something to outline in a [`TrackPlot`](super::TrackPlot).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Marking {
    /// In green.
    Goal(Region),
    /// In purple, with its name unless that is empty.
    Line(Line),
    /// The same.
    Zone(Zone),
}

/// Once round a region, as x and z.
fn outline_of(region: &Region) -> Vec<[f32; 2]> {
    let mut outline = region.outline();
    outline.push(outline[0]);
    outline
}

impl Marking {
    pub(super) fn region(&self) -> Result<Region, Error> {
        match self {
            Self::Goal(area) | Self::Zone(Zone { area, .. }) => {
                check_area(area).map(|()| area.clone())
            }
            Self::Line(line) => line.strip(),
        }
    }

    /// The floor that it is on, unless it is on none.
    pub fn floor(&self, level: &Level) -> Option<usize> {
        let region = self.region().ok()?;
        let [min, max] = region.bounds().corners();
        let along = |axis: usize, step: u8| {
            min[axis] + (max[axis] - min[axis]) * (f32::from(step) + 0.5) / f32::from(SAMPLES)
        };
        let mut points =
            (0..SAMPLES).flat_map(|x| (0..SAMPLES).map(move |z| [along(0, x), along(1, z)]));
        let floor = level.floor_in(region);
        points.find_map(|point| floor.ground(point)).map(|position| level.floor_at(position))
    }

    /// What it is called. A goal's name is empty.
    pub fn name(&self) -> &str {
        match self {
            Self::Goal(_) => "",
            Self::Line(Line { name, .. }) | Self::Zone(Zone { name, .. }) => name,
        }
    }

    /// The points `[x, z]` to join: the ends of a line, or once round an area.
    pub fn outline(&self) -> Vec<[f32; 2]> {
        match self {
            Self::Goal(area) | Self::Zone(Zone { area, .. }) => outline_of(area),
            Self::Line(line) => line.ends.into(),
        }
    }

    pub(super) fn draw(&self, chart: &mut Chart, ground: &Canvas) -> Drawn {
        let name = self.name();
        let outline = self.outline();
        let colour = match self {
            Self::Goal(_) => RGBColor(0, 150, 60),
            _ => RGBColor(130, 0, 160),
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
