//! Levels that are written as polygons: floors at heights, joined by stairs and ramps.

use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use teem_table::error::{Error, check_range, invalid, within};
use teem_table::limits;
use teem_table::placement::check_position;
use teem_table::source::Source;

use super::bake::{Input, Rules, bake_marked};
use super::contours::{Contour, edges_of, hull, subtract, to_grid};
use super::geometry::{Polygon, distance_to_segment};
use super::outline::{Outline, Shape};
use super::relief::Climb;
use super::triangulation::Triangulation;
use super::{BODY_HEIGHT, Level, from_mesh};

/// Metres of the highest riser, and of the highest step between floors that touch.
const RISER: f32 = 0.18;
const STEP: f32 = 0.2;
/// Metres by which the end of a flight may miss its floor, as typed coordinates are rounded.
const LIP: f32 = 0.05;
/// Metres over a flight that are kept clear of floors.
const WELL: f32 = BODY_HEIGHT + 0.4;
/// Rise over run.
const STEEPEST: f32 = 1.5;
/// Metres across from which an obstacle is no furniture.
const ATRIUM: f32 = 3.0;

/// A straight flight of stairs, or a ramp. Its sides are walls, except where it is within 0.2 m of the ground beside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    bottom: Vec3,
    top: Vec3,
    width: f32,
    has_treads: bool,
}

impl Flight {
    /// Stairs between the middles of their two ends, each `[x, y, z]` and on a floor. Their risers are at most 0.18 m.
    pub fn stairs(from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>, width: f32) -> Self {
        Self { has_treads: true, ..Self::ramp(from, to, width) }
    }

    /// The same without treads. However steep, it does not count as stairs.
    pub fn ramp(from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>, width: f32) -> Self {
        let from = Vec3::from(from.into());
        let to = Vec3::from(to.into());
        let (bottom, top) = if to.y < from.y { (to, from) } else { (from, to) };
        Self { bottom, top, width, has_treads: false }
    }

    fn name(&self) -> &'static str {
        if self.has_treads { "the flight of stairs" } else { "the ramp" }
    }

    fn run(&self) -> f32 {
        self.top.xz().distance(self.bottom.xz())
    }

    fn rise(&self) -> f32 {
        self.top.y - self.bottom.y
    }

    /// Its left and right edges, so many metres along from its bottom, and so far above that.
    fn across(&self, along: f32, above: f32) -> [DVec3; 2] {
        let direction = (self.top.xz().as_dvec2() - self.bottom.xz().as_dvec2()).normalize();
        [-0.5, 0.5].map(|hand| {
            let offset =
                direction * f64::from(along) + direction.perp() * f64::from(hand * self.width);
            self.bottom.as_dvec3() + DVec3::new(offset.x, above.into(), offset.y)
        })
    }

    /// The hole that it needs in a floor at this height.
    fn well(&self, height: f32) -> Option<Contour> {
        let above = height - self.bottom.y;
        let share = ((above - WELL) / self.rise().max(1e-3)).max(0.0);
        let corners = [self.across(share * self.run(), 0.0), self.across(self.run(), 0.0)];
        (above > 0.01 && share < 1.0 && height < self.top.y + BODY_HEIGHT)
            .then(|| hull(corners.as_flattened().iter().map(|corner| to_grid(corner.xz())), 0))
    }

    fn add_faces(&self, flight: u32, faces: &mut Faces) {
        let run = self.run();
        let rise = self.rise();
        faces.strip(self.across(-LIP, 0.0), self.across(0.0, 0.0), None);
        faces.strip(self.across(run, rise), self.across(run + LIP, rise), None);
        if !self.has_treads {
            return faces.strip(self.across(0.0, 0.0), self.across(run, rise), None);
        }
        let steps = (rise / RISER - 1e-3).ceil().max(1.0);
        let gradient = (self.top.xz() - self.bottom.xz()) * (rise / (run * run));
        let climb = Climb { flight, rise: gradient, riser: rise / steps };
        for step in 0..steps as usize {
            let [near, far] = [step, step + 1].map(|step| step as f32 / steps);
            let nose = self.across(near * run, far * rise);
            faces.strip(self.across(near * run, near * rise), nose, None);
            faces.strip(nose, self.across(far * run, far * rise), Some(climb));
        }
    }
}

#[derive(Default)]
struct Faces {
    triangles: Vec<[Vec3; 3]>,
    climbs: Vec<Option<Climb>>,
}

impl Faces {
    fn strip(&mut self, [a, b]: [DVec3; 2], [c, d]: [DVec3; 2], climb: Option<Climb>) {
        self.triangles.extend([[a, b, c], [b, d, c]].map(|corners| corners.map(|at| at.as_vec3())));
        self.climbs.extend([climb; 2]);
    }

    fn floor(&mut self, height: f32, [a, b, c]: [DVec2; 3]) {
        self.triangles.push([a, c, b].map(|at| Vec3::new(at.x as f32, height, at.y as f32)));
        self.climbs.push(None);
    }
}

/// A floor that has been checked.
struct Storey {
    height: f32,
    shape: Shape,
}

/// Floors at heights and the flights between them, for [`Level::from_building`].
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Building {
    floors: Vec<(f32, Outline)>,
    flights: Vec<Flight>,
}

impl Building {
    /// One with no floors yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a floor or a landing. Those that touch are joined, if their heights are within 0.2 m. One that lacks
    /// headroom under a larger one cuts a well in that.
    pub fn floor(mut self, height: f32, outline: Outline) -> Self {
        self.floors.push((height, outline));
        self
    }

    /// Adds stairs or a ramp. They cut their own well in the floors above them.
    pub fn flight(mut self, flight: Flight) -> Self {
        self.flights.push(flight);
        self
    }

    /// What a floor's obstacles cover, to draw. One that a flight comes up through is a well, and a wide one over
    /// another floor an atrium.
    fn blocks(&self, height: f32, shape: &Shape, storeys: &[Storey]) -> Vec<[DVec2; 3]> {
        let rising = self.flights.iter().filter(|flight| flight.well(height).is_some());
        let landings =
            Vec::from_iter(rising.map(|flight| flight.top.lerp(flight.bottom, 0.1).xz()));
        let is_atrium = |obstacle: &Polygon| {
            let middle = obstacle.0.iter().sum::<Vec2>() / obstacle.0.len() as f32;
            let is_open = |below: &Storey| {
                below.height < height - BODY_HEIGHT
                    && below.shape.outline.contains(middle)
                    && !below.shape.obstacles.iter().any(|other| other.contains(middle))
            };
            // A strip that is just wide enough, with the same perimeter, is so long.
            let length = (obstacle.perimeter() / 2.0 - ATRIUM).max(ATRIUM);
            obstacle.area().abs() >= ATRIUM * length && storeys.iter().any(is_open)
        };
        let is_solid = |obstacle: &&Polygon| {
            !landings.iter().any(|&point| obstacle.contains(point)) && !is_atrium(obstacle)
        };
        let solids = Vec::from_iter(shape.obstacles.iter().filter(is_solid).map(Polygon::contour));
        if solids.is_empty() {
            return Vec::new();
        }
        let outline = shape.outline.contour();
        let open = subtract([&outline], &solids).concat();
        let edges = edges_of(&subtract([&outline], &open).concat());
        Triangulation::new(&edges, &[]).map_or(Vec::new(), |own| Vec::from_iter(own.inside()))
    }

    fn check_flight(&self, index: usize, storeys: &[Storey]) -> Result<(), Error> {
        let flight = &self.flights[index];
        check_position(flight.bottom.into())?;
        check_position(flight.top.into())?;
        check_range("the width", flight.width, 0.1, 1000.0)?;
        if flight.run() < 0.1 || flight.rise() > STEEPEST * flight.run() {
            let problem = format!(
                "rises {} m in {} m, which is too short or too steep",
                flight.rise(),
                flight.run()
            );
            return Err(invalid(flight.name(), problem));
        }
        for end in [flight.bottom, flight.top] {
            let touches = |polygon: &Polygon, point: Vec2| {
                polygon.edges().any(|edge| distance_to_segment(point, edge) <= LIP)
            };
            let is_on = |Storey { height, shape }: &Storey| {
                let is_blocked = |obstacle: &Polygon| {
                    obstacle.contains(end.xz()) && !touches(obstacle, end.xz())
                };
                (height - end.y).abs() <= LIP
                    && (shape.outline.contains(end.xz()) || touches(&shape.outline, end.xz()))
                    && !shape.obstacles.iter().any(is_blocked)
            };
            let goes_on = |(other, own): (usize, &Flight)| {
                other != index && [own.bottom, own.top].iter().any(|own| own.distance(end) <= LIP)
            };
            if !storeys.iter().any(is_on) && !self.flights.iter().enumerate().any(goes_on) {
                let problem =
                    format!("ends at {:?}, where there is no floor at that height", end.to_array());
                return Err(invalid(flight.name(), problem));
            }
        }
        Ok(())
    }
}

impl Level {
    /// The ground of a building. An error's [place](Error::place) starts with `floors.` or `flights.`, and an index.
    pub fn from_building(building: &Building) -> Result<Self, Error> {
        if building.floors.is_empty()
            || building.floors.len().max(building.flights.len()) > limits::FLOORS
        {
            return Err(invalid(
                "the building",
                format!("needs 1 to {} floors, and at most as many flights", limits::FLOORS),
            ));
        }
        let mut storeys = Vec::new();
        for (index, &(height, ref outline)) in building.floors.iter().enumerate() {
            let checked = check_range("the height", height, -limits::EXTENT, limits::EXTENT);
            let shape = checked
                .and_then(|()| outline.checked())
                .map_err(within(&format!("floors.{index}")))?;
            storeys.push(Storey { height, shape });
        }
        let mut faces = Faces::default();
        let mut blocks = Faces::default();
        let mut source = Source::built_in("building");
        for (index, flight) in building.flights.iter().enumerate() {
            building.check_flight(index, &storeys).map_err(within(&format!("flights.{index}")))?;
            flight.add_faces(index as u32, &mut faces);
            super::mesh::check_count(faces.triangles.len())?;
            let ends = [flight.bottom, flight.top].into_iter().flat_map(|end| end.to_array());
            source = source.and_numbers(ends.chain([flight.width, flight.has_treads.into()]));
        }
        for (Storey { height, shape }, (_, outline)) in storeys.iter().zip(&building.floors) {
            let wells = building.flights.iter().filter_map(|flight| flight.well(*height));
            let size = shape.outline.area().abs();
            let landings = storeys.iter().filter(|below| {
                (STEP..WELL).contains(&(height - below.height))
                    && below.shape.outline.area().abs() < size
            });
            let wells = wells.chain(landings.map(|below| below.shape.outline.contour()));
            let holes = Vec::from_iter(shape.obstacles.iter().map(Polygon::contour).chain(wells));
            let edges = edges_of(&subtract([&shape.outline.contour()], &holes).concat());
            for corners in Triangulation::new(&edges, &[])?.inside() {
                faces.floor(*height, corners);
            }
            for corners in building.blocks(*height, shape, &storeys) {
                blocks.floor(*height, corners);
            }
            source = outline.add_to(source.and_numbers([*height]));
        }
        let rules = Rules {
            step_height: STEP,
            headroom: BODY_HEIGHT,
            max_slope: 1.0,
            input: Input::Building,
        };
        let mut mesh = bake_marked(faces.triangles, &faces.climbs, &rules)?;
        mesh.set_blocks(blocks.triangles);
        Ok(from_mesh(mesh, source))
    }
}
