//! Lines and zones to measure, and how much of each can be walked on.

use glam::Vec2;

use crate::checks::{check_range, invalid};
use crate::levels::same_floor;
use crate::{Area, Error, Level, limits};

/// Points at which the ground is tried: along a line, and along each side of a zone.
const LINE_SAMPLES: usize = 2000;
const ZONE_SAMPLES: usize = 200;
/// Metres to either side of a line, so that a stretch along the face of a wall does not count.
const BESIDE: f32 = 0.005;

/// A line that a [`Survey`](super::Survey) measures the flow across.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub(super) name: String,
    pub(super) ends: [[f32; 2]; 2],
    pub(super) floor: Option<f32>,
}

/// An area that a [`Survey`](super::Survey) measures the density in.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    pub(super) name: String,
    pub(super) area: Area,
}

/// Refuses points that are no numbers, or beyond the limit.
pub(super) fn check_points(
    what: &str,
    points: [[f32; 2]; 2],
    floor: Option<f32>,
) -> Result<(), Error> {
    let mut numbers = points.into_iter().flatten().chain(floor);
    numbers.try_for_each(|metres| check_range(what, metres, -limits::EXTENT, limits::EXTENT))
}

pub(super) fn check_area(area: &Area) -> Result<(), Error> {
    let [min, max] = area.corners();
    check_points("the area", [min, max], area.height())?;
    if min[0] > max[0] || min[1] > max[1] {
        return Err(invalid("the area", format!("has its min {min:?} beyond its max {max:?}")));
    }
    Ok(())
}

/// The position on the ground at a point, if that is on the floor.
pub(super) fn ground(level: &Level, point: [f32; 2], floor: Option<f32>) -> Option<[f32; 3]> {
    level.ground(point, floor).filter(|position| same_floor(floor, position[1]))
}

/// The middles of so many equal parts of 0 to 1.
fn middles(parts: usize) -> impl Iterator<Item = f32> {
    (0..parts).map(move |part| (part as f32 + 0.5) / parts as f32)
}

impl Line {
    /// Between two points `[x, z]`, in metres, on any floor.
    pub fn new(
        name: impl Into<String>,
        from: impl Into<[f32; 2]>,
        to: impl Into<[f32; 2]>,
    ) -> Self {
        Self { name: name.into(), ends: [from.into(), to.into()], floor: None }
    }

    /// Only on the floor within 1.8 m of this height.
    pub fn on_floor(self, height: f32) -> Self {
        Self { floor: Some(height), ..self }
    }

    /// The metres of it that can be walked across.
    pub(super) fn open_width(&self, level: Option<&Level>) -> Result<f32, Error> {
        check_points("the line", self.ends, self.floor)?;
        let [from, to] = self.ends.map(Vec2::from);
        if from == to {
            return Err(invalid("the line", "has no length"));
        }
        let Some(level) = level else { return Ok(from.distance(to)) };
        let aside = (to - from).normalize_or_zero().perp() * BESIDE;
        let is_open = |share: &f32| {
            let point = from + (to - from) * share;
            [point + aside, point - aside]
                .iter()
                .all(|&side| ground(level, side.into(), self.floor).is_some())
        };
        let open = middles(LINE_SAMPLES).filter(is_open).count();
        Ok(from.distance(to) * (open as f32 / LINE_SAMPLES as f32))
    }
}

impl Zone {
    /// One over this area.
    pub fn new(name: impl Into<String>, area: Area) -> Self {
        Self { name: name.into(), area }
    }

    /// The square metres of it that can be walked on.
    pub(super) fn open_area(&self, level: Option<&Level>) -> Result<f32, Error> {
        check_area(&self.area)?;
        let [min, max] = self.area.corners().map(Vec2::from);
        let size = max - min;
        let Some(level) = level else { return Ok(size.element_product()) };
        let points = middles(ZONE_SAMPLES)
            .flat_map(|x| middles(ZONE_SAMPLES).map(move |z| min + size * Vec2::new(x, z)));
        let open =
            points.filter_map(|point| ground(level, point.into(), self.area.height())).count();
        Ok(size.element_product() * (open as f32 / ZONE_SAMPLES.pow(2) as f32))
    }

    pub(super) fn contains(&self, [x, y, z]: [f32; 3]) -> bool {
        let [min, max] = self.area.corners();
        (min[0]..max[0]).contains(&x)
            && (min[1]..max[1]).contains(&z)
            && same_floor(self.area.height(), y)
    }
}
