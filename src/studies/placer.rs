//! Finds places for bodies that overlap neither each other nor the walls.

use super::bodies::Bodies;
use super::layout::check_area;
use crate::checks::{check_range, invalid};
use crate::levels::RegionFloor;
use crate::movement::Region;
use crate::world::Random;
use crate::{Error, Handle, Level, World, limits};

/// Throws per character before an area is taken to be too full for scattering at random.
const THROWS: usize = 30;
/// The share of an area that the squares round its bodies may take. Random throws jam when bodies cover about half.
const JAMMED: f32 = 0.6;
/// Spacings from one row of a hexagonal lattice to the next: half the root of 3, rounded up so that no bodies touch.
const ROW_SPACING: f32 = 0.8661;

/// Hands out places to spawn at, clear of the walls, of everyone who was in the world, and of each other.
pub struct Placer {
    level: Option<Level>,
    bodies: Bodies,
}

impl std::fmt::Debug for Placer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Placer")
    }
}

/// The radius of the circle round a character, whose own radius is this.
pub(super) fn room_taken(world: &World, handle: Handle, radius: f32) -> f32 {
    match world.hull(handle) {
        Ok(Some(hull)) => hull.outer_radius(),
        _ => radius,
    }
}

pub(super) fn check_radius(radius: f32) -> Result<(), Error> {
    check_range("the radius", radius, 0.01, limits::RADIUS)
}

/// The ground that a region means in a world.
pub(super) struct StandingGround<'a> {
    level: Option<(&'a Level, RegionFloor)>,
    /// On an open plane.
    height: f32,
}

impl<'a> StandingGround<'a> {
    pub fn new(level: Option<&'a Level>, area: &Region) -> Self {
        Self {
            level: level.map(|level| (level, level.floor_in(area.clone()))),
            height: area.height().unwrap_or(0.0),
        }
    }

    /// The position at `point`, if a body has room to stand there.
    pub fn standing_room(&self, point: [f32; 2], radius: f32) -> Option<[f32; 3]> {
        let Some((level, floor)) = &self.level else {
            return Some([point[0], self.height, point[1]]);
        };
        let position = floor.ground(point)?;
        let clearance = level.clearance(position, radius).ok()?;
        (clearance >= 0.999 * radius).then_some(position)
    }
}

/// Where the centres of bodies may be.
struct Site<'a> {
    area: &'a Region,
    ground: StandingGround<'a>,
    radius: f32,
    min: [f32; 2],
    size: [f32; 2],
}

impl<'a> Site<'a> {
    /// Whole bodies stay inside, except across an area that is narrower than one.
    fn new(level: Option<&'a Level>, area: &'a Region, radius: f32) -> Self {
        let [least, most] = area.bounds().corners();
        let inset = [0, 1].map(|axis| radius.min((most[axis] - least[axis]) / 2.0));
        let min = [0, 1].map(|axis| least[axis] + inset[axis]);
        let size = [0, 1].map(|axis| (most[axis] - inset[axis] - min[axis]).max(0.0));
        Self { area, ground: StandingGround::new(level, area), radius, min, size }
    }

    /// Square metres of the box round it.
    fn span(&self) -> f32 {
        (self.size[0] + 2.0 * self.radius) * (self.size[1] + 2.0 * self.radius)
    }

    /// Square metres.
    fn room(&self) -> f32 {
        if self.area.rectangle().is_some() { self.span() } else { self.area.size() }
    }

    fn holds(&self, point: [f32; 2]) -> bool {
        self.area.rectangle().is_some()
            || self.area.depth(point) >= self.radius.min(self.area.thickness() / 4.0)
    }
}

impl Placer {
    /// One for a world as it is now.
    pub fn new(world: &World) -> Self {
        let mut bodies = Bodies::default();
        for status in world.statuses().filter(|status| !status.ghost) {
            bodies.add(status.position, room_taken(world, status.handle, status.radius));
        }
        Self { level: world.level().cloned(), bodies }
    }

    /// Keeps later places clear of a body that you have placed yourself. Its radius is 0.01 to 100 metres.
    pub fn occupy(&mut self, position: impl Into<[f32; 3]>, radius: f32) -> Result<(), Error> {
        check_radius(radius)?;
        self.bodies.add(position.into(), radius);
        Ok(())
    }

    /// Places `count` bodies in an area or a region: at random, or on a lattice where that would jam. If they do not fit, none is
    /// placed, and the error's [place](Error::place) is `count`, or `area` if not even one does.
    pub fn spread(
        &mut self,
        area: impl Into<Region>,
        count: usize,
        radius: f32,
        random: &mut Random,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let area = area.into();
        check_area(&area)?;
        check_radius(radius)?;
        check_range("the count", count as f32, 0.0, limits::CHARACTERS as f32)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let level = self.level.clone();
        let site = Site::new(level.as_ref(), &area, radius);
        let is_roomy = count as f32 * 4.0 * radius * radius < JAMMED * site.room();
        if is_roomy && let Some(places) = self.throw(&site, count, random) {
            return Ok(places);
        }
        self.pack(&site, count, random)
    }

    /// Places a body at each of some points `[x, z]`, on the floor of a region. If any has no room there, none is placed.
    pub fn place_all(
        &mut self,
        floor: impl Into<Region>,
        points: &[[f32; 2]],
        radius: f32,
    ) -> Result<Option<Vec<[f32; 3]>>, Error> {
        check_radius(radius)?;
        let ground = StandingGround::new(self.level.as_ref(), &floor.into());
        let mut places = Vec::new();
        for &point in points {
            let place = ground
                .standing_room(point, radius)
                .filter(|&place| self.bodies.have_room(place, radius));
            let Some(place) = place else {
                self.bodies.take_back(places.len(), radius);
                return Ok(None);
            };
            self.bodies.add(place, radius);
            places.push(place);
        }
        Ok(Some(places))
    }

    /// Places a body as near to a position as there is room, in sight of it and within 50 of its radii.
    pub fn place_near(
        &mut self,
        position: impl Into<[f32; 3]>,
        radius: f32,
        random: &mut Random,
    ) -> Result<[f32; 3], Error> {
        const TRIES: u16 = 500;
        let position = position.into();
        check_radius(radius)?;
        for attempt in 0..TRIES {
            let distance = radius * (2.5 + 0.095 * f32::from(attempt));
            let place = match &self.level {
                Some(level) => level.random_point(
                    position,
                    distance..=distance,
                    radius,
                    random.word().into(),
                )?,
                None => {
                    let (x, z) = libm::sincosf(random.between(0.0, std::f32::consts::TAU));
                    [position[0] + x * distance, position[1], position[2] + z * distance]
                }
            };
            if self.bodies.have_room(place, radius) {
                self.bodies.add(place, radius);
                return Ok(place);
            }
        }
        Err(invalid(
            format!("a body of radius {radius} m"),
            format!("has no room near {position:?}"),
        ))
    }

    fn throw(&mut self, site: &Site, count: usize, random: &mut Random) -> Option<Vec<[f32; 3]>> {
        let mut places = Vec::new();
        for _ in 0..THROWS * count {
            let point = [0, 1].map(|axis| site.min[axis] + site.size[axis] * random.unit());
            if let Some(position) = self.free_place(site, point) {
                self.bodies.add(position, site.radius);
                places.push(position);
            }
            if places.len() == count {
                return Some(places);
            }
        }
        self.bodies.take_back(places.len(), site.radius);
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
        let tightest = (2.002 * site.radius).max((site.span() / most_places as f32).sqrt());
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
            self.bodies.add(places[index], site.radius);
        }
        places.truncate(count);
        Ok(places)
    }

    fn no_room(&self, count: usize, radius: f32, fitting: usize) -> Error {
        if fitting == 0 && self.level.is_some() {
            let cause =
                "it is inside a wall, off the level or taken, or is on a roof and has no height";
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
        if !site.holds(point) {
            return None;
        }
        let position = site.ground.standing_room(point, site.radius)?;
        self.bodies.have_room(position, site.radius).then_some(position)
    }
}

/// The points of a hexagonal lattice in a rectangle.
fn lattice(min: [f32; 2], size: [f32; 2], spacing: f32) -> impl Iterator<Item = [f32; 2]> {
    // With no room to stagger, the rows are a whole spacing apart.
    let (stagger, rise) = if size[0] < spacing / 2.0 {
        (0.0, spacing)
    } else {
        (spacing / 2.0, spacing * ROW_SPACING)
    };
    (0..=(size[1] / rise) as usize).flat_map(move |row| {
        let shift = stagger * (row % 2) as f32;
        let columns = 0..=((size[0] - shift) / spacing) as usize;
        columns.map(move |column| {
            [min[0] + shift + column as f32 * spacing, min[1] + row as f32 * rise]
        })
    })
}
