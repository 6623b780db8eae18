//! Scenario files, and the simulations that they describe.

mod analysis;
mod bodies;
mod builder;
mod built_in;
mod changes;
mod characters;
mod connection;
mod equipment;
mod feeds;
#[cfg(feature = "render")]
mod filming;
mod implied;
mod inflow;
mod items;
mod looks;
mod mix;
mod orders;
mod overview;
mod packing;
mod parties;
mod race;
mod records;
mod report;
mod schema;
#[cfg(feature = "lua")]
mod scripted;
mod setup;
mod simulation;
mod snapshot;
mod source;
mod spawner;
mod starts;
mod timetable;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::limits;
use crate::{CharacterSettings, Error, Level, Movement, SimdLevel, View};
use crate::{LoadError, Loader};
use source::Source;

pub use analysis::{Analysis, TrapCount};
pub use builder::{GroupBuilder, ScenarioBuilder};
pub use records::{Moment, PersonRecord, Records};
pub use simulation::Simulation;

/// The hour that is drawn where none is given. It is that of the default lighting.
pub(crate) const DEFAULT_HOUR: f32 = 14.5;

/// Seconds after which a run that waits for everyone to leave gives up, unless it has `ticks`.
const LONGEST_EVACUATION: f32 = 3600.0;

/// A checked scenario file, or a built-in scenario. [`Simulation::new`] starts it.
#[derive(Clone, Debug)]
pub struct Scenario {
    source: Source,
    file: schema::File,
    /// Writes a built-in scenario for another number of characters.
    rewrite: Option<built_in::Writer>,
    /// What has been changed in it, which is changed again when it is rewritten.
    changes: Vec<changes::Change>,
    /// The size of a built-in scenario, whose counts are only proportions.
    default_agents: Option<usize>,
    is_built_in: bool,
    /// Whether it stands for a level's file, and so has a crowd that follows from the level.
    is_of_level: bool,
    /// The text of a built-in scenario with true counts, once it has been asked for.
    counted_text: OnceLock<String>,
}

impl Scenario {
    /// Reads a TOML file. A level's file is a crowd that strolls over it, the folder of a course is a race of 200 down it, and
    /// that of an HZ game is that game.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_with(path, &Loader::default())
    }

    /// The same with a loader, whose [roots](Loader::root) hold for the files that it names too.
    pub fn load_with(path: impl AsRef<Path>, loader: &Loader) -> Result<Self, LoadError> {
        Self::load_with_keys(path.as_ref(), loader, &[])
    }

    /// Whether a path that is loaded stands for a crowd on a level.
    #[doc(hidden)]
    pub fn is_level(path: &Path, loader: &Loader) -> bool {
        implied::is_level(path, loader)
    }

    /// The same as loading it and then [changing keys](Self::with_keys), but a level's file is read only as they say.
    #[doc(hidden)]
    pub fn load_with_keys(
        path: &Path,
        loader: &Loader,
        keys: &[(String, Option<toml::Value>)],
    ) -> Result<Self, LoadError> {
        let is_of_level = implied::is_level(path, loader);
        let implied = if is_of_level {
            Some(implied::of_level_file(path, changes::touch_level(keys), loader)?)
        } else if loader.is_folder(path) {
            Some(implied::of_folder(path, loader)?)
        } else {
            None
        };
        // A text that is only implied has no lines that the user could look at.
        let has_lines = implied.is_none();
        let text = match implied {
            Some(text) => text,
            None => loader.read_text(path, limits::SCENARIO_MEBIBYTES)?,
        };
        let mut source = Source::new(&text, path);
        source.loader = loader.clone();
        source.has_lines = has_lines;
        let loaded = Self { is_of_level, ..Self::of_source(source)? };
        loaded.with_keys(keys.iter().cloned())
    }

    /// Reads TOML text. `path` names it in errors, and paths in it are relative to that.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::of_source(Source::new(text, path.as_ref()))
    }

    fn of_source(source: Source) -> Result<Self, LoadError> {
        let file: schema::File = source.parse()?;
        file.check(&source)?;
        let scenario = Self {
            source,
            file,
            rewrite: None,
            changes: Vec::new(),
            default_agents: None,
            is_built_in: false,
            is_of_level: false,
            counted_text: OnceLock::new(),
        };
        scenario.check_logic()?;
        Ok(scenario)
    }

    /// The built-in scenario of this name.
    pub fn built_in(name: &str) -> Option<Self> {
        let &(name, agents, write) = built_in::ALL.iter().find(|entry| entry.0 == name)?;
        let scenario = Self::parse(&write(agents), name).expect("the built-in scenarios are valid");
        Some(Self {
            rewrite: Some(write),
            default_agents: Some(agents),
            is_built_in: true,
            ..scenario
        })
    }

    /// The names of the built-in scenarios. The first is the demo.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        built_in::ALL.iter().map(|entry| entry.0)
    }

    /// A JSON Schema of scenario files, of draft 7, with which an editor can complete and check their keys.
    pub fn json_schema() -> String {
        format!("{:#}", schema::json_schema())
    }

    /// Loads its level, if it has one, as it is at the start.
    pub fn level(&self) -> Result<Option<Level>, ScenarioError> {
        setup::level_of(self)
    }

    /// The view to pose for, from its `[camera]` as that is at the start. One that follows someone gives none.
    pub fn view(&self) -> Option<View<'static>> {
        let keys = self.file.camera.as_ref()?;
        Some(keys.view(&keys.start()?))
    }

    /// The hour that it is drawn at, from 0 to 24. Default 14.5.
    pub fn time_of_day(&self) -> f32 {
        self.file.time_of_day.unwrap_or(DEFAULT_HOUR)
    }

    /// Its TOML, to save as a file.
    pub fn text(&self) -> &str {
        if self.default_agents.is_none() {
            return &self.source.text;
        }
        self.counted_text.get_or_init(|| {
            // A run could not start either, if its changes leave it no counts.
            self.with_true_counts().map_or(self.source.text.clone(), |own| own.source.text)
        })
    }

    /// The same, with counts in place of the shares that a built-in scenario has.
    fn with_true_counts(&self) -> Result<Self, ScenarioError> {
        let (scenario, counts) = setup::scaled(self, None)?;
        let groups = scenario.file.groups.iter().zip(counts).enumerate();
        let changes =
            groups.filter(|(_, (group, _))| group.count.is_some()).map(|(index, (_, count))| {
                (format!("group.{index}.count"), Some((count as i64).into()))
            });
        Ok(scenario.with_changes(&Vec::from_iter(changes))?)
    }

    /// Its file, or the name of a built-in one.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// Whether it is of a file that is there.
    #[cfg(feature = "viewer")]
    pub(crate) fn has_file(&self) -> bool {
        !self.is_built_in && self.source.loader.entry(self.path()).is_some()
    }

    /// The same file, as it is now.
    #[cfg(feature = "viewer")]
    pub(crate) fn reloaded(&self, loader: &Loader) -> Result<Self, LoadError> {
        let loader = loader.clone().and(&self.source.loader);
        let mut scenario = Self::load_with_keys(self.path(), &loader, &self.changes)?;
        scenario.source.loader = self.source.loader.clone();
        Ok(scenario)
    }

    /// The same scenario, at its own size.
    #[cfg(feature = "viewer")]
    pub(crate) fn anew(&self) -> Self {
        if self.is_built_in
            && let Some(scenario) = self.path().to_str().and_then(Self::built_in)
            && let Ok(scenario) = scenario.with_changes(&self.changes)
        {
            return scenario;
        }
        self.clone()
    }

    /// How many steps it asks for. Default 300, or an hour's if every group is to leave and it runs [until it is empty](Self::until_empty).
    pub fn ticks(&self) -> u64 {
        let can_empty = self.has_exits() && self.file.groups.iter().all(|group| group.leaves());
        if self.file.ticks.is_none() && self.until_empty() && can_empty {
            return (LONGEST_EVACUATION * self.tick_rate()) as u64;
        }
        self.fixed_ticks()
    }

    /// Whether it asks to end early, once the simulation [is over](Simulation::is_over). Default false.
    pub fn until_empty(&self) -> bool {
        self.file.until_empty
    }

    /// Steps per second. Default 30.
    pub fn tick_rate(&self) -> f32 {
        self.file.tick_rate
    }
}

/// What to change in a [`Scenario`], and how to run it. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Overrides {
    /// Scales the groups to this many characters in all, up to 16 million. A built-in scenario grows its ground too.
    pub agents: Option<usize>,
    /// Replaces the scenario's seed. Default: its own.
    pub seed: Option<u64>,
    /// Replaces the radius of every body, 0.01 to 100 metres.
    pub radius: Option<f32>,
    /// Replaces the scenario's movement.
    pub movement: Option<Movement>,
    /// As [`WorldSettings::threads`](crate::WorldSettings::threads).
    pub threads: usize,
    /// The instruction set. Default: the best that the CPU has.
    pub simd: SimdLevel,
    /// A character's file or folder for every group. What the groups say about their own characters is then ignored.
    pub character: Option<PathBuf>,
    /// Whatever is set here replaces that setting of every group. Parts to hide, actions, animations
    /// and trackers add.
    pub character_settings: CharacterSettings,
    /// What files are read with. Its [roots](Loader::root) add to the scenario's, and a [source](Loader::with_source) replaces that one's.
    pub loader: Loader,
}

/// Why a scenario could not be started.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ScenarioError {
    /// Something is wrong in the scenario, or in a file that it uses.
    File(LoadError),
    /// Something is wrong in the [`Overrides`].
    Overrides(Error),
    /// A snapshot was refused.
    Snapshot(Error),
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(error) => error.fmt(formatter),
            Self::Overrides(error) | Self::Snapshot(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for ScenarioError {}

impl From<LoadError> for ScenarioError {
    fn from(error: LoadError) -> Self {
        Self::File(error)
    }
}

/// So that `?` takes both in one function.
impl From<ScenarioError> for Error {
    fn from(error: ScenarioError) -> Self {
        match error {
            ScenarioError::File(error) => error.into(),
            ScenarioError::Overrides(error) | ScenarioError::Snapshot(error) => error,
        }
    }
}
