//! Making, stepping and destroying worlds.

use bytemuck::Contiguous;
use teem::movement::Movement;
use teem::studies::Simulation;
use teem::world::WorldSettings;
use teem::{Column, World};

use crate::arguments::{self, Definition, choice, output, size, write_defaults};
use crate::error::{Failure, Outcome, TeemResult, guard};
use crate::level::TeemLevel;
use crate::registry::{Id, object_id};
use crate::tasks::TeemThreads;

/// A crowd, with its level and its clock.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemWorld {
    /// Opaque. 0 is null.
    pub bits: u64,
}
object_id!(TeemWorld, WorldObject, "world");

pub(crate) enum Source {
    Code(Box<World>),
    Scenario(Box<Simulation>),
}

pub(crate) struct WorldObject {
    pub source: Source,
    /// Those that the host has added, in order.
    pub columns: Vec<Column<f32>>,
    /// Whether the host has added a kind or a column, or changed the level.
    pub is_extended: bool,
}

impl WorldObject {
    pub fn world(&self) -> &World {
        match &self.source {
            Source::Code(world) => world,
            Source::Scenario(simulation) => simulation.world(),
        }
    }

    pub fn world_mut(&mut self) -> &mut World {
        match &mut self.source {
            Source::Code(world) => world,
            Source::Scenario(simulation) => simulation.world_mut(),
        }
    }
}

impl TeemWorld {
    /// Gives a new world its threads and its id.
    pub(crate) fn register(source: Source, threads: TeemThreads, keeps_past: bool) -> Self {
        let mut object = WorldObject { source, columns: Vec::new(), is_extended: false };
        threads.lend(object.world_mut());
        object.world_mut().keep_past(keeps_past);
        Self::create(object)
    }

    /// The body of a function that reads a world.
    pub(crate) fn query(self, work: impl FnOnce(&World) -> Outcome) -> TeemResult {
        guard(|| self.read(|object| work(object.world())))
    }

    /// The body of one that changes it.
    pub(crate) fn edit(self, work: impl FnOnce(&mut World) -> Outcome) -> TeemResult {
        guard(|| self.change(|object| work(object.world_mut())))
    }
}

/// How characters walk and get past each other.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemMovement {
    /// They keep their pace, and flow round each other.
    Game = 0,
    /// The mixed, unhurried crowd that design guides assume.
    Pedestrian = 1,
    /// Adults who want to get on.
    Brisk = 2,
}

fn movement_of(preset: u32) -> Outcome<Movement> {
    Ok(match choice(preset, "movement")? {
        TeemMovement::Game => Movement::game(),
        TeemMovement::Pedestrian => Movement::pedestrian(),
        TeemMovement::Brisk => Movement::brisk(),
    })
}

/// What a world is made with.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemWorldDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// A `TeemMovement`. Default `TEEM_MOVEMENT_GAME`.
    pub movement: u32,
    /// Decides everything that is drawn at random. Default 0.
    pub seed: u64,
    /// Where they can walk. The world shares it, so it may be destroyed at once. Default null: an open plane.
    pub level: TeemLevel,
    /// Default: Teem's own, one for each core.
    pub threads: TeemThreads,
    /// Whether each step first records where everyone is, for `TeemViewDefinition.between`. Default false.
    pub keeps_past: bool,
}

impl Definition for TeemWorldDefinition {
    fn defaults() -> Self {
        Self {
            size: size::<Self>(),
            movement: TeemMovement::Game as u32,
            seed: 0,
            level: TeemLevel { bits: 0 },
            threads: TeemThreads::OWN,
            keeps_past: false,
        }
    }
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_defaults(
    definition: *mut TeemWorldDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}

/// Makes an empty world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_create(
    definition: *const TeemWorldDefinition,
    world: *mut TeemWorld,
) -> TeemResult {
    guard(|| {
        let world = output(world, "world")?;
        let definition = arguments::definition(definition, "definition")?;
        let mut settings = WorldSettings::default();
        settings.seed = definition.seed;
        settings.threads = definition.threads.own_count();
        settings.movement = movement_of(definition.movement)?;
        settings.level = definition.level.optional()?;
        let source = Source::Code(Box::new(World::new(&settings)?));
        world.write(TeemWorld::register(source, definition.threads, definition.keeps_past));
        Ok(())
    })
}

/// Frees a world, and waits for its threads to end.
#[unsafe(no_mangle)]
pub extern "C" fn teem_world_destroy(world: TeemWorld) -> TeemResult {
    guard(|| world.destroy())
}

/// Advances everyone by `seconds`, from 0 to 1. For the world of a scenario, call `teem_scenario_step`.
#[unsafe(no_mangle)]
pub extern "C" fn teem_world_step(world: TeemWorld, seconds: f32) -> TeemResult {
    guard(|| {
        world.change(|object| match &mut object.source {
            Source::Code(world) => Ok(world.step(seconds)?),
            Source::Scenario(_) => {
                Err(Failure::invalid("world", "is of a scenario: step it by teem_scenario_step"))
            }
        })
    })
}

/// Changes how the crowd walks, to a `TeemMovement`. Those who are there keep their radii.
#[unsafe(no_mangle)]
pub extern "C" fn teem_world_set_movement(world: TeemWorld, movement: u32) -> TeemResult {
    world.edit(|world| Ok(world.set_movement(movement_of(movement)?)?))
}

/// A world as it is now.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemWorldInfo {
    /// How many characters it has, which is the length of each column.
    pub count: usize,
    /// How many steps it has taken.
    pub tick: u64,
    /// The sum of those steps, in seconds.
    pub time: f64,
}

/// Tells of a world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_info(world: TeemWorld, info: *mut TeemWorldInfo) -> TeemResult {
    world.query(|world| {
        let found = TeemWorldInfo { count: world.len(), tick: world.tick(), time: world.time() };
        output(info, "info")?.write(found);
        Ok(())
    })
}

/// A hash of all the state and of every event so far, to compare runs by. In 16 hexadecimal digits it is the `state_hash` of
/// `teem run`. It holds within one version of Teem.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_hash(world: TeemWorld, hash: *mut u64) -> TeemResult {
    guard(|| {
        output(hash, "hash")?.write(world.read(|object| match &object.source {
            Source::Code(world) => Ok(world.state_hash()),
            Source::Scenario(simulation) => Ok(simulation.state_hash()),
        })?);
        Ok(())
    })
}
