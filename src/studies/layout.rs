//! Lines and zones to measure, and how much of each can be walked on.

use glam::Vec2;

use crate::checks::{check_range, invalid};
use crate::levels::{RegionFloor, same_floor};
use crate::movement::Region;
use crate::{Area, Error, Level, limits};

/// Points at which the ground is tried: along a line, and along each side of a zone.
const LINE_SAMPLES: usize = 2000;
const ZONE_SAMPLES: usize = 200;
/// Metres to either side of a line, so that a stretch along the face of a wall does not count.
const BESIDE: f32 = 0.005;
/// Metres to either side of a line in which its floor is looked for.
const STRIP: f32 = 0.05;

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
    pub(super) area: Region,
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

pub(super) fn check_area(region: &Region) -> Result<(), Error> {
    let [min, max] = region.bounds().corners();
    check_points("the area", [min, max], region.height())?;
    if min[0] > max[0] || min[1] > max[1] {
        return Err(invalid("the area", format!("has its min {min:?} beyond its max {max:?}")));
    }
    Ok(())
}

/// A line or a zone in a level.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Laid<T> {
    pub own: T,
    floor: Option<RegionFloor>,
    /// The metres or the square metres of it that can be walked on.
    pub open: f32,
}

impl Laid<Line> {
    pub fn is_on_floor(&self, position: [f32; 3]) -> bool {
        same_floor(self.own.floor, position[1])
            && self.floor.as_ref().is_none_or(|floor| floor.holds(position))
    }
}

impl Laid<Zone> {
    pub fn contains(&self, position @ [x, y, z]: [f32; 3]) -> bool {
        self.own.area.contains([x, z])
            && same_floor(self.own.area.height(), y)
            && self.floor.as_ref().is_none_or(|floor| floor.holds(position))
    }
}

/// The middles of so many equal parts of 0 to 1.
fn middles(parts: usize) -> impl Iterator<Item = f32> {
    (0..parts).map(move |part| (part as f32 + 0.5) / parts as f32)
}

impl Line {
    /// Between two points `[x, z]`, in metres, on the lowest connected floor there.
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

    /// A strip along it, on its floor.
    pub(super) fn strip(&self) -> Result<Region, Error> {
        check_points("the line", self.ends, self.floor)?;
        let [from, to] = self.ends.map(Vec2::from);
        if from == to {
            return Err(invalid("the line", "has no length"));
        }
        let aside = (to - from).normalize_or_zero().perp() * STRIP;
        let corners = [from - aside, to - aside, to + aside, from + aside].map(Into::into);
        // One that is too short to enclose anything is as good as a point.
        let strip =
            Region::polygon(&corners).unwrap_or(Area::new(from.min(to), from.max(to)).into());
        Ok(match self.floor {
            Some(height) => strip.on_floor(height),
            None => strip,
        })
    }

    pub(super) fn lay(&self, level: Option<&Level>) -> Result<Laid<Self>, Error> {
        let strip = self.strip()?;
        let floor = level.map(|level| level.floor_in(strip));
        let [from, to] = self.ends.map(Vec2::from);
        let aside = (to - from).normalize_or_zero().perp() * BESIDE;
        let is_open = |share: &f32| {
            let point = from + (to - from) * share;
            floor.iter().all(|floor| {
                [point + aside, point - aside].iter().all(|&side| floor.ground(side).is_some())
            })
        };
        let open = middles(LINE_SAMPLES).filter(is_open).count();
        Ok(Laid {
            own: self.clone(),
            floor,
            open: from.distance(to) * (open as f32 / LINE_SAMPLES as f32),
        })
    }
}

impl Zone {
    /// One over this area or region.
    pub fn new(name: impl Into<String>, area: impl Into<Region>) -> Self {
        Self { name: name.into(), area: area.into() }
    }

    pub(super) fn lay(&self, level: Option<&Level>) -> Result<Laid<Self>, Error> {
        check_area(&self.area)?;
        let floor = level.map(|level| level.floor_in(self.area.clone()));
        let [min, max] = self.area.bounds().corners().map(Vec2::from);
        let points = middles(ZONE_SAMPLES)
            .flat_map(|x| middles(ZONE_SAMPLES).map(move |z| min + (max - min) * Vec2::new(x, z)));
        let inside = Vec::from_iter(points.filter(|&point| self.area.contains(point)));
        let is_open = |point: &&Vec2| floor.iter().all(|floor| floor.ground(**point).is_some());
        let share = inside.iter().filter(is_open).count() as f32 / inside.len().max(1) as f32;
        Ok(Laid { own: self.clone(), floor, open: self.area.size() * share })
    }
}
