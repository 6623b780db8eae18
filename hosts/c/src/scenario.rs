//! Worlds that are filled from scenario files.

use std::ffi::c_char;
use std::path::PathBuf;

use teem::studies::{Overrides, Scenario, Simulation};

use crate::arguments::{
    self, Definition, array, hand_over, hand_over_lines, optional_text, output, size,
    write_defaults,
};
use crate::error::{Failure, Outcome, TeemResult, guard};
use crate::files::TeemFiles;
use crate::geometry::TeemHandle;
use crate::registry::Id;
use crate::tasks::TeemThreads;
use crate::world::{Source, TeemWorld};

/// A scenario, and what to change in it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemScenarioDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// Scales its groups to so many characters in all. Default 0: as it says.
    pub agents: u32,
    /// A TOML file, or the name of a built-in scenario, such as "plaza". With a snapshot it may be null.
    pub path: *const c_char,
    /// A character's file for every group. Default null: as it says.
    pub character: *const c_char,
    /// With `has_seed`, this replaces its seed.
    pub seed: u64,
    /// The bytes of a snapshot to go on from: of a scenario's world, or from `teem run --save`. Default null.
    pub snapshot: *const u8,
    /// How many those are.
    pub snapshot_size: usize,
    /// Default: the disk.
    pub files: TeemFiles,
    /// Default: Teem's own, one for each core.
    pub threads: TeemThreads,
    /// Default false.
    pub has_seed: bool,
    /// As in `TeemWorldDefinition`.
    pub keeps_past: bool,
}

impl Definition for TeemScenarioDefinition {
    fn defaults() -> Self {
        Self {
            size: size::<Self>(),
            agents: 0,
            path: std::ptr::null(),
            character: std::ptr::null(),
            seed: 0,
            snapshot: std::ptr::null(),
            snapshot_size: 0,
            files: TeemFiles::DISK,
            threads: TeemThreads::OWN,
            has_seed: false,
            keeps_past: false,
        }
    }
}

impl TeemScenarioDefinition {
    unsafe fn start(&self) -> Outcome<Simulation> {
        let mut overrides = Overrides::default();
        overrides.agents = (self.agents > 0).then_some(self.agents as usize);
        overrides.seed = self.has_seed.then_some(self.seed);
        overrides.character = optional_text(self.character, "character")?.map(PathBuf::from);
        overrides.threads = self.threads.own_count();
        overrides.loader = self.files.loader()?;
        let load = |path| match Scenario::built_in(path) {
            Some(scenario) => Ok(scenario),
            None => Scenario::load_with(path, &overrides.loader),
        };
        let scenario = optional_text(self.path, "path")?.map(load).transpose()?;
        if !self.snapshot.is_null() || self.snapshot_size > 0 {
            let snapshot = array(self.snapshot, self.snapshot_size, "snapshot")?;
            return Ok(Simulation::resume(snapshot, scenario.as_ref(), &overrides)?);
        }
        let scenario = scenario.ok_or_else(|| Failure::new(TeemResult::Null, "path", "is null"))?;
        Ok(Simulation::new(&scenario, &overrides)?)
    }
}

fn not_of_a_scenario() -> Failure {
    Failure::invalid("world", "was not made from a scenario")
}

fn query(world: TeemWorld, work: impl FnOnce(&Simulation) -> Outcome) -> TeemResult {
    guard(|| {
        world.read(|object| match &object.source {
            Source::Scenario(simulation) => work(simulation),
            Source::Code(_) => Err(not_of_a_scenario()),
        })
    })
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_scenario_defaults(
    definition: *mut TeemScenarioDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}

/// Makes the world of a scenario. It is read, changed, posed and destroyed as any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_scenario_start(
    definition: *const TeemScenarioDefinition,
    world: *mut TeemWorld,
) -> TeemResult {
    guard(|| {
        let world = output(world, "world")?;
        let definition = arguments::definition(definition, "definition")?;
        let source = Source::Scenario(Box::new(definition.start()?));
        world.write(TeemWorld::register(source, definition.threads, definition.keeps_past));
        Ok(())
    })
}

/// Advances the world of a scenario by one tick, with its inflows, its timed events and its scripts.
#[unsafe(no_mangle)]
pub extern "C" fn teem_scenario_step(world: TeemWorld) -> TeemResult {
    guard(|| {
        world.change(|object| match &mut object.source {
            Source::Scenario(simulation) => Ok(simulation.step()?),
            Source::Code(_) => Err(not_of_a_scenario()),
        })
    })
}

/// What a scenario asks for, and how far it has got.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemScenarioInfo {
    /// How many steps it asks for.
    pub ticks: u64,
    /// Steps in a second.
    pub tick_rate: f32,
    /// Whether `teem run` would stop here: it has taken those steps, or it runs until it is empty and is.
    pub is_finished: bool,
}

/// Tells of the scenario of a world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_scenario_info(
    world: TeemWorld,
    info: *mut TeemScenarioInfo,
) -> TeemResult {
    query(world, |simulation| {
        let scenario = simulation.scenario();
        output(info, "info")?.write(TeemScenarioInfo {
            ticks: scenario.ticks(),
            tick_rate: scenario.tick_rate(),
            is_finished: simulation.world().tick() >= scenario.ticks()
                || scenario.until_empty() && simulation.is_over(),
        });
        Ok(())
    })
}

/// Lists everyone in a scenario, in the order of its groups. The handle of one who has left, or has yet to come, is stale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_scenario_handles(
    world: TeemWorld,
    handles: *mut TeemHandle,
    capacity: usize,
    count: *mut usize,
) -> TeemResult {
    query(world, |simulation| {
        let all = simulation.handles().iter().map(|&handle| handle.into());
        hand_over(all, handles, "handles", capacity, count)
    })
}

/// Lists the bytes of what a scenario's files and scripts have been warned of, a line each, and then a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_scenario_warnings(
    world: TeemWorld,
    text: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> TeemResult {
    query(world, |simulation| hand_over_lines(&simulation.warnings(), text, capacity, count))
}
