//! Finds places for bodies that overlap neither each other nor the walls.

use std::collections::HashMap;

use super::layout::{check_area, ground};
use crate::checks::{check_range, invalid};
use crate::levels::same_floor;
use crate::world::Random;
use crate::{Area, Error, Level, World, limits};

/// Throws per character before an area is taken to be too full for scattering at random.
const THROWS: usize = 30;
/// The share of an area that the squares round its bodies may take. Random throws jam when bodies cover about half.
const JAMMED: f32 = 0.6;

#[derive(Clone, Copy)]
struct Body {
    position: [f32; 3],
    radius: f32,
    /// The one before it in its cell.
    earlier: Option<u32>,
}

/// Hands out places to spawn at, clear of the walls, of everyone who was in the world, and of each other.
pub struct Placer {
    level: Option<Level>,
    /// Metres across a cell, which is no less than any body.
    cell: f32,
    /// For each cell that has any, its latest body.
    latest: HashMap<[i32; 2], u32>,
    bodies: Vec<Body>,
}

impl std::fmt::Debug for Placer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Placer({} bodies)", self.bodies.len())
    }
}

pub(super) fn check_radius(radius: f32) -> Result<(), Error> {
    check_range("the radius", radius, 0.01, limits::RADIUS)
}

/// The position at `point` in `area`, if a body has room to stand there.
pub(super) fn standing_room(
    level: Option<&Level>,
    area: &Area,
    point: [f32; 2],
    radius: f32,
) -> Option<[f32; 3]> {
    let Some(level) = level else {
        return Some([point[0], area.height().unwrap_or(0.0), point[1]]);
    };
    let position = ground(level, point, area.height())?;
    let clearance = level.clearance(position, radius).ok()?;
    (clearance >= 0.999 * radius).then_some(position)
}

/// Where the centres of bodies may be.
struct Site<'a> {
    area: &'a Area,
    radius: f32,
    min: [f32; 2],
    size: [f32; 2],
}

impl<'a> Site<'a> {
    /// Whole bodies stay inside, except across an area that is narrower than one.
    fn new(area: &'a Area, radius: f32) -> Self {
        let [least, most] = area.corners();
        let inset = [0, 1].map(|axis| radius.min((most[axis] - least[axis]) / 2.0));
        let min = [0, 1].map(|axis| least[axis] + inset[axis]);
        let size = [0, 1].map(|axis| (most[axis] - inset[axis] - min[axis]).max(0.0));
        Self { area, radius, min, size }
    }

    /// Square metres.
    fn room(&self) -> f32 {
        (self.size[0] + 2.0 * self.radius) * (self.size[1] + 2.0 * self.radius)
    }
}

impl Placer {
    /// One for a world as it is now.
    pub fn new(world: &World) -> Self {
        let level = world.level().cloned();
        let mut placer = Self { level, cell: 0.0, latest: HashMap::new(), bodies: Vec::new() };
        for status in world.statuses() {
            placer.fit_cells(status.radius);
            placer.add(status.position, status.radius);
        }
        placer
    }

    /// Keeps later places clear of a body that you have placed yourself. Its radius is 0.01 to 100 metres.
    pub fn occupy(&mut self, position: impl Into<[f32; 3]>, radius: f32) -> Result<(), Error> {
        check_radius(radius)?;
        self.fit_cells(radius);
        self.add(position.into(), radius);
        Ok(())
    }

    /// Places `count` bodies in an area: at random, or on a lattice where that would jam. If they do not fit, none is
    /// placed, and the error's [place](Error::place) is `count`, or `area` if not even one does.
    pub fn spread(
        &mut self,
        area: Area,
        count: usize,
        radius: f32,
        random: &mut Random,
    ) -> Result<Vec<[f32; 3]>, Error> {
        check_area(&area)?;
        check_radius(radius)?;
        check_range("the count", count as f32, 0.0, limits::CHARACTERS as f32)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        self.fit_cells(radius);
        let site = Site::new(&area, radius);
        let is_roomy = count as f32 * 4.0 * radius * radius < JAMMED * site.room();
        let thrown = if is_roomy { self.throw(&site, count, random) } else { None };
        thrown.map_or_else(|| self.pack(&site, count, random), Ok)
    }

    fn throw(&mut self, site: &Site, count: usize, random: &mut Random) -> Option<Vec<[f32; 3]>> {
        let first = self.bodies.len();
        for _ in 0..THROWS * count {
            let point = [0, 1].map(|axis| site.min[axis] + site.size[axis] * random.unit());
            if let Some(position) = self.free_place(site, point) {
                self.add(position, site.radius);
            }
            if self.bodies.len() == first + count {
                return Some(self.bodies[first..].iter().map(|body| body.position).collect());
            }
        }
        self.truncate(first);
        None
    }

    fn pack(
        &mut self,
        site: &Site,
        count: usize,
        random: &mut Random,
    ) -> Result<Vec<[f32; 3]>, Error> {
        // Where next to none of a vast area is ground, searching all of it would never end.
        let most_places = 200 * count + 1_000_000;
        let tightest = (2.002 * site.radius).max((site.room() / most_places as f32).sqrt());
        let mut spacing = (site.room() / count as f32).sqrt() * 1.15;
        let mut places = Vec::new();
        while places.len() < count {
            spacing = (spacing * 0.96).max(tightest);
            places = lattice(site.min, site.size, spacing)
                .filter_map(|point| self.free_place(site, point))
                .collect();
            if places.len() < count && spacing <= tightest {
                return Err(self.no_room(count, site.radius, places.len()));
            }
        }
        for index in 0..count {
            let chosen = index + random.below(places.len() - index);
            places.swap(index, chosen);
            self.add(places[index], site.radius);
        }
        places.truncate(count);
        Ok(places)
    }

    fn no_room(&self, count: usize, radius: f32, fitting: usize) -> Error {
        if fitting == 0 && self.level.is_some() {
            let cause = "it is inside a wall, off the level or taken";
            return invalid(
                "the area",
                format!("has no room for anyone of radius {radius} m: {cause}"),
            );
        }
        let people = format!("{count} people of radius {radius} m");
        let mut error = invalid(people, format!("do not fit in the area; {fitting} do"));
        if let Error::Invalid { place, .. } = &mut error {
            *place = "count".into();
        }
        error
    }

    fn free_place(&self, site: &Site, point: [f32; 2]) -> Option<[f32; 3]> {
        let position = standing_room(self.level.as_ref(), site.area, point, site.radius)?;
        let is_clear = |body: &Body| {
            let x = body.position[0] - position[0];
            let z = body.position[2] - position[2];
            let reach = site.radius + body.radius;
            x * x + z * z >= reach * reach || !same_floor(Some(body.position[1]), position[1])
        };
        let [column, row] = self.cell_of(position);
        let cells = (0..9).map(|near| [column + near % 3 - 1, row + near / 3 - 1]);
        cells.flat_map(|cell| self.bodies_in(cell)).all(is_clear).then_some(position)
    }

    fn bodies_in(&self, cell: [i32; 2]) -> impl Iterator<Item = &Body> {
        let body = |index: u32| &self.bodies[index as usize];
        std::iter::successors(self.latest.get(&cell).copied().map(body), move |later| {
            later.earlier.map(body)
        })
    }

    fn cell_of(&self, [x, _, z]: [f32; 3]) -> [i32; 2] {
        [x, z].map(|part| (part / self.cell).floor() as i32)
    }

    /// Cells at least double when they grow, so that bodies are seldom sorted again.
    fn fit_cells(&mut self, radius: f32) {
        if 2.0 * radius > self.cell {
            self.cell = 2.0 * radius.max(self.cell);
            self.latest.clear();
            for body in std::mem::take(&mut self.bodies) {
                self.add(body.position, body.radius);
            }
        }
    }

    fn add(&mut self, position: [f32; 3], radius: f32) {
        let earlier = self.latest.insert(self.cell_of(position), self.bodies.len() as u32);
        self.bodies.push(Body { position, radius, earlier });
    }

    /// Takes back all but the first `count` bodies.
    fn truncate(&mut self, count: usize) {
        for body in self.bodies.split_off(count).into_iter().rev() {
            let cell = self.cell_of(body.position);
            match body.earlier {
                Some(earlier) => self.latest.insert(cell, earlier),
                None => self.latest.remove(&cell),
            };
        }
    }
}

/// The points of a hexagonal lattice in a rectangle.
fn lattice(min: [f32; 2], size: [f32; 2], spacing: f32) -> impl Iterator<Item = [f32; 2]> {
    // With no room to stagger, the rows are a whole spacing apart.
    let (stagger, rise) =
        if size[0] < spacing / 2.0 { (0.0, spacing) } else { (spacing / 2.0, spacing * 0.8661) };
    (0..=(size[1] / rise) as usize).flat_map(move |row| {
        let shift = stagger * (row % 2) as f32;
        let columns = 0..=((size[0] - shift) / spacing) as usize;
        columns.map(move |column| {
            [min[0] + shift + column as f32 * spacing, min[1] + row as f32 * rise]
        })
    })
}
