//! People who come in at a rate.

use serde::{Deserialize, Serialize};

use super::bodies::Bodies;
use super::layout::check_area;
use super::per_character::Positions;
use super::placer::{StandingGround, check_radius, room_taken};
use crate::checks::{check_range, invalid};
use crate::movement::Region;
use crate::world::Random;
use crate::{Column, Error, Handle, KindId, Spawn, World};

/// Places that are tried for a newcomer in one tick. If all are taken, it waits for the next.
const TRIES: usize = 8;
/// Places that are tried before an area is taken to have no ground.
const FIRST_TRIES: usize = 1000;

/// What changes as an [`Inflow`] runs, to save beside a snapshot of its world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InflowProgress {
    /// How many have yet to come.
    pub still_to_come: usize,
    /// How many are due. From 1, someone is waiting for room.
    pub owed: f32,
    /// What places are drawn from.
    pub random: Random,
}

/// Lets people into an area at a steady rate, as there is room for them.
#[derive(Clone, Debug)]
pub struct Inflow {
    area: Region,
    radius: f32,
    rate: f32,
    /// How far it has got.
    pub progress: InflowProgress,
    /// Scratch.
    crowd: Positions,
    radii: Vec<f32>,
    bodies: Bodies,
}

fn draw_point(area: &Region, random: &mut Random) -> Option<[f32; 2]> {
    let [min, max] = area.bounds().corners();
    let mut points =
        (0..FIRST_TRIES).map(|_| [0, 1].map(|axis| random.between(min[axis], max[axis])));
    points.find(|&point| area.rectangle().is_some() || area.contains(point))
}

impl Inflow {
    /// For `count` bodies of this radius, at 0.0001 to a million a second. The first is due at once.
    pub fn new(
        world: &World,
        area: impl Into<Region>,
        count: usize,
        radius: f32,
        rate: f32,
        random: Random,
    ) -> Result<Self, Error> {
        let area = area.into();
        check_area(&area)?;
        check_radius(radius)?;
        check_range("the rate", rate, 1e-4, 1e6)?;
        let mut trial = random;
        let ground = StandingGround::new(world.level(), &area);
        let has_room = |_| {
            draw_point(&area, &mut trial)
                .and_then(|point| ground.standing_room(point, radius))
                .is_some()
        };
        if !(0..FIRST_TRIES).any(has_room) {
            return Err(invalid("the area", "is inside a wall or off the level"));
        }
        let progress = InflowProgress { still_to_come: count, owed: 1.0, random };
        Ok(Self {
            area,
            radius,
            rate,
            progress,
            crowd: Positions::default(),
            radii: Vec::new(),
            bodies: Bodies::default(),
        })
    }

    /// Spawns those who are due, and returns them. Call it before each step of `dt` seconds. `describe` is given each
    /// one's place, and a stream to draw its speed and its looks from. The radius is the inflow's.
    pub fn step(
        &mut self,
        world: &mut World,
        kind: KindId,
        dt: f32,
        describe: impl FnMut([f32; 3], &mut Random) -> Spawn,
    ) -> Result<Vec<Handle>, Error> {
        let radius = self.radius;
        self.step_mixed(world, dt, |_| (kind, radius), describe)
    }

    /// As [`Self::step`], for people of several kinds and sizes. `build_of` gives the kind and the radius of the next, the one
    /// after and so on, from 0. Each radius is held to the inflow's own.
    pub fn step_mixed(
        &mut self,
        world: &mut World,
        dt: f32,
        build_of: impl Fn(usize) -> (KindId, f32),
        mut describe: impl FnMut([f32; 3], &mut Random) -> Spawn,
    ) -> Result<Vec<Handle>, Error> {
        check_range("the time step", dt, 0.0, crate::limits::STEP)?;
        let mut progress = self.progress;
        let mut places = Vec::new();
        if progress.owed >= 1.0 && progress.still_to_come > 0 {
            self.note_bodies(world)?;
            let ground = StandingGround::new(world.level(), &self.area);
            while progress.owed >= 1.0 && places.len() < progress.still_to_come {
                let (kind, radius) = build_of(places.len());
                let radius = radius.min(self.radius);
                check_radius(radius)?;
                let Some(place) = self.find_room(&ground, radius, &mut progress.random) else {
                    break;
                };
                self.bodies.add(place, radius);
                places.push((kind, place, radius));
                progress.owed -= 1.0;
            }
        }
        progress.owed += self.rate * dt;
        progress.still_to_come -= places.len();
        let mut come = Vec::new();
        for alike in places.chunk_by(|a, b| a.0 == b.0) {
            let spawn = |&(_, place, radius): &(KindId, [f32; 3], f32)| {
                describe(place, &mut progress.random).radius(radius)
            };
            come.extend(world.spawn(alike[0].0, alike.iter().map(spawn))?);
        }
        self.progress = progress;
        Ok(come)
    }

    /// Finds those whom a newcomer could touch. One pass over the crowd costs far less than sorting it for a query would.
    fn note_bodies(&mut self, world: &World) -> Result<(), Error> {
        let [min, max] = self.area.bounds().corners();
        self.crowd.read(world);
        self.radii.resize(world.len(), 0.0);
        world.read(Column::RADIUS, &mut self.radii)?;
        self.bodies.clear();
        for ((handle, position), &radius) in self.crowd.iter().zip(&self.radii) {
            let radius = room_taken(world, handle, radius);
            let reach = self.radius + radius;
            let is_near = (min[0] - reach..max[0] + reach).contains(&position[0])
                && (min[1] - reach..max[1] + reach).contains(&position[2]);
            if is_near && !world.status(handle)?.ghost {
                self.bodies.add(position, radius);
            }
        }
        Ok(())
    }

    fn find_room(
        &self,
        ground: &StandingGround,
        radius: f32,
        random: &mut Random,
    ) -> Option<[f32; 3]> {
        (0..TRIES).find_map(|_| {
            let place = ground.standing_room(draw_point(&self.area, random)?, radius)?;
            self.bodies.have_room(place, radius).then_some(place)
        })
    }
}
