//! A scenario's scripts.

use std::ops::Range;

use crate::LoadError;
use crate::checks::{invalid, unknown};
use crate::{Error, Handle, World};
use crate::{ScriptSettings, Scripts};

use super::orders::SpawnedGroup;
use super::{Scenario, Simulation};

pub(super) struct Scripted {
    pub scripts: Scripts,
    /// For each scripted group, its type, and the places among the handles of those who have no object yet.
    waiting: Vec<(String, Range<usize>)>,
}

impl Scripted {
    pub fn new(
        Scenario { source, file, .. }: &Scenario,
        spawned_groups: &[SpawnedGroup],
        world: &mut World,
        seed: u64,
    ) -> Result<Option<Self>, LoadError> {
        let Some(keys) = &file.script else { return Ok(None) };
        let mut settings = ScriptSettings::default();
        settings.seed = seed;
        settings.classic = keys.classic;
        settings.pixels_per_metre = file.pixels_per_metre;
        settings.loader = source.loader.clone();
        let path = source.beside(&keys.file);
        let mut scripts =
            Scripts::load(path.components().collect::<std::path::PathBuf>(), world, &settings)
                .map_err(|error| {
                    if error.place.is_empty() {
                        source.caused_by(source.error(&["script", "file"], &error), &error)
                    } else {
                        error
                    }
                })?;
        scripts.name_traps(file.traps.iter().map(|keys| keys.name.clone()).collect());
        let types = scripts.types();
        let mut waiting = Vec::new();
        for spawned in spawned_groups {
            let Some(name) = &file.groups[spawned.index].script else { continue };
            if !types.contains(name) {
                return Err(source.group_error(
                    spawned.index,
                    "script",
                    unknown("object type", name, types.iter().map(String::as_str)),
                ));
            }
            waiting.push((name.clone(), spawned.members.clone()));
        }
        Ok(Some(Self { scripts, waiting }))
    }

    /// Gives objects to those who have come.
    pub fn admit(&mut self, world: &mut World, handles: &[Handle]) -> Result<(), Error> {
        for (name, waiting) in &mut self.waiting {
            let come =
                handles[waiting.clone()].iter().take_while(|&&handle| handle != Handle::default());
            waiting.start += come.clone().count();
            let present: Vec<Handle> =
                come.copied().filter(|&handle| world.contains(handle)).collect();
            if !present.is_empty() {
                self.scripts.attach(world, &present, name)?;
            }
        }
        Ok(())
    }
}

impl Simulation {
    pub(super) fn run_scripts(&mut self, dt: f32) -> Result<(), Error> {
        let Some(scripted) = &mut self.scripted else { return Ok(()) };
        scripted.admit(&mut self.world, &self.handles)?;
        scripted.scripts.step(&mut self.world, dt)
    }

    /// Its scripts, if it has any.
    pub fn scripts(&self) -> Option<&Scripts> {
        self.scripted.as_ref().map(|scripted| &scripted.scripts)
    }

    /// The same, to give keys to and take output from.
    pub fn scripts_mut(&mut self) -> Option<&mut Scripts> {
        self.scripted.as_mut().map(|scripted| &mut scripted.scripts)
    }

    /// As [`Scripts::evaluate`], on its world.
    pub fn evaluate(&mut self, source: &str) -> Result<String, Error> {
        let scripted =
            self.scripted.as_mut().ok_or_else(|| invalid("the scenario", "has no [script]"))?;
        scripted.scripts.evaluate(&mut self.world, source)
    }
}
