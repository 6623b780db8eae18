//! Saving a simulation, and going on from what was saved.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::analysis::Tally;
use super::connection::SavedConnection;
use super::feeds::Traffic;
use super::inflow::{GroupInflow, SavedInflow};
use super::{Overrides, Scenario, ScenarioError, Simulation};
use crate::files::{seal, unseal};
use crate::{Error, Handle, Loader};

/// The start of a simulation's snapshot.
const MAGIC: &[u8; 8] = b"TEEMSIMU";

fn refusal(reason: impl Into<String>) -> Error {
    Error::Snapshot(reason.into())
}

/// The overrides that a snapshot remembers.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Choices {
    agents: Option<usize>,
    pub seed: u64,
    radius: Option<f32>,
    character: Option<PathBuf>,
    clips: [Option<String>; 4],
    walk_speed: Option<f32>,
    run_speed: Option<f32>,
    scale: Option<f32>,
    height: Option<f32>,
    facing: Option<f32>,
    hide: Vec<String>,
}

fn absolute(loader: &Loader, path: &std::path::Path) -> PathBuf {
    // A snapshot holds text.
    loader.absolute(path).to_string_lossy().into_owned().into()
}

impl Choices {
    /// `loader` is the scenario's own.
    pub fn new(overrides: &Overrides, agents: Option<usize>, seed: u64, loader: &Loader) -> Self {
        let settings = overrides.character_settings.clone();
        let loader = overrides.loader.clone().and(loader);
        Self {
            agents,
            seed,
            radius: overrides.radius,
            character: overrides.character.as_ref().map(|path| absolute(&loader, path)),
            clips: [settings.idle, settings.walk, settings.run, settings.wave],
            walk_speed: settings.walk_speed,
            run_speed: settings.run_speed,
            scale: settings.scale,
            height: settings.height,
            facing: settings.facing,
            hide: settings.hide,
        }
    }

    /// Fills in what `given` leaves out, and refuses what it contradicts.
    fn complete(self, given: &Overrides) -> Result<Overrides, Error> {
        let mut overrides = given.clone();
        overrides.agents = given.agents.or(self.agents);
        overrides.seed = given.seed.or(Some(self.seed));
        overrides.radius = given.radius.or(self.radius);
        overrides.character = given.character.clone().or(self.character.clone());
        let own = &mut overrides.character_settings;
        for (own, saved) in
            [&mut own.idle, &mut own.walk, &mut own.run, &mut own.wave].into_iter().zip(&self.clips)
        {
            *own = own.take().or(saved.clone());
        }
        own.walk_speed = own.walk_speed.or(self.walk_speed);
        own.run_speed = own.run_speed.or(self.run_speed);
        own.scale = own.scale.or(self.scale);
        own.height = own.height.or(self.height);
        own.facing = own.facing.or(self.facing);
        if own.hide.is_empty() {
            own.hide.clone_from(&self.hide);
        }
        let asked =
            Self::new(&overrides, overrides.agents, overrides.seed.unwrap_or(0), &given.loader);
        if asked.seed != self.seed {
            return Err(refusal(format!("was made with seed {}", self.seed)));
        }
        if asked.agents != self.agents {
            return Err(refusal(match self.agents {
                Some(agents) => format!("was made for {agents} agents"),
                None => "was made for the scenario's own number of agents".into(),
            }));
        }
        // The character's file may have moved. Its hash tells whether it is the same.
        if asked.character.is_some() != self.character.is_some()
            || (Self { character: self.character.clone(), ..asked }) != self
        {
            return Err(refusal("was made with other character options"));
        }
        Ok(overrides)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    /// Even a built-in scenario's, so that a better one voids no snapshot.
    text: String,
    /// The file, or the name of a built-in scenario.
    path: PathBuf,
    is_built_in: bool,
    choices: Choices,
    files: Vec<(PathBuf, u64)>,
    world: ByteBuf,
    /// The server of the feeds.
    remote: ByteBuf,
    connections: Option<Vec<SavedConnection>>,
    #[serde(skip_serializing)]
    traffic: Traffic,
    handles: Vec<u64>,
    orders_given: Vec<usize>,
    inflows: Vec<SavedInflow>,
    barrier_changes_left: usize,
    catches: std::collections::BTreeMap<u64, u32>,
    tally: Option<Tally>,
}

/// The keys that do not change what happens in a run, and so may differ when it is resumed.
const FREE_KEYS: [&str; 9] = [
    "camera",
    "time_of_day",
    "colour_by",
    "colour_max",
    "ticks",
    "until_empty",
    "line",
    "zone",
    "root",
];

/// All of a scenario's other keys.
fn substance(text: &str) -> Option<toml::Table> {
    let mut table: toml::Table = text.parse().ok()?;
    table.retain(|key, _| !FREE_KEYS.contains(&key));
    Some(table)
}

impl Scenario {
    /// Tells before a run whether it could be [saved](Simulation::snapshot).
    #[doc(hidden)]
    pub fn check_snapshots(&self) -> Result<(), Error> {
        match self.file.script {
            Some(_) => Err(refusal(
                "cannot hold the state of Lua, so a scenario that has a [script] cannot be saved",
            )),
            None => Ok(()),
        }
    }
}

impl Simulation {
    /// Its whole state, with its scenario's text, a hash of each file that it read, and what an
    /// [`Analysis`](super::Analysis) has counted. [`save_file`](crate::save_file) writes it safely. The state of Lua cannot be saved, so with a `[script]` it is an error.
    pub fn snapshot(&self) -> Result<Vec<u8>, Error> {
        self.scenario.check_snapshots()?;
        let source = &self.scenario.source;
        let is_built_in = self.scenario.is_built_in;
        let saved = Saved {
            text: source.text.clone(),
            path: if is_built_in {
                source.path.clone()
            } else {
                absolute(&source.loader, &source.path)
            },
            is_built_in,
            choices: self.choices.clone(),
            files: self
                .files
                .iter()
                .map(|(path, hash)| (absolute(&source.loader, path), *hash))
                .collect(),
            world: self.world.snapshot().into(),
            remote: self
                .feeds
                .as_ref()
                .map(|feeds| feeds.server.snapshot())
                .unwrap_or_default()
                .into(),
            connections: self.feeds.as_ref().map(|feeds| feeds.save()),
            traffic: Traffic::default(),
            handles: self.handles.iter().map(|handle| handle.to_bits()).collect(),
            orders_given: self.orders.progress().copied().collect(),
            inflows: self.inflows.iter().map(GroupInflow::save).collect(),
            barrier_changes_left: self.timetable.changes.len(),
            catches: self.race.catches.clone(),
            tally: self.tally.clone().filter(|tally| tally.reaches(self.world.tick())),
        };
        Ok(seal(MAGIC, &saved))
    }

    /// Goes on from a [snapshot](Self::snapshot), to the bit.
    ///
    /// The snapshot has its scenario, size, seed and character options, so they need not be given again; any that are must
    /// agree with it. Give the `scenario` if its files have moved, or to change its `ticks`, camera, lines or zones.
    pub fn resume(
        snapshot: &[u8],
        scenario: Option<&Scenario>,
        overrides: &Overrides,
    ) -> Result<Self, ScenarioError> {
        let saved: Saved = unseal(MAGIC, snapshot).map_err(ScenarioError::Snapshot)?;
        let refused = |reason: String| Err(ScenarioError::Snapshot(refusal(reason)));
        let scenario = match scenario {
            Some(given)
                if given.is_built_in != saved.is_built_in
                    || given.is_built_in && given.source.path != saved.path =>
            {
                return refused(format!("is of another scenario: {}", saved.path.display()));
            }
            Some(given)
                if !given.is_built_in
                    && substance(&given.source.text) != substance(&saved.text) =>
            {
                return refused(format!(
                    "is of another scenario, or {} has changed",
                    given.source.path.display()
                ));
            }
            Some(given) if !given.is_built_in => given.clone(),
            _ => Scenario {
                is_built_in: saved.is_built_in,
                ..Scenario::parse(&saved.text, &saved.path)?
            },
        };
        let mut overrides =
            saved.choices.clone().complete(overrides).map_err(ScenarioError::Snapshot)?;
        // What the run was allowed to read, it may read again.
        let loader = overrides.loader.and(&scenario.source.loader);
        let allowed = saved.files.iter().map(|file| &file.0).filter(|path| loader.is_file(path));
        overrides.loader = allowed.fold(loader.clone(), Loader::root);
        let mut simulation = Self::new(&scenario, &overrides)?;
        match saved.files.iter().find(|old| simulation.files.iter().all(|new| new.1 != old.1)) {
            Some((path, _)) => refused(format!("was made before {} changed", path.display())),
            None => simulation.take(saved).map(|()| simulation).map_err(ScenarioError::Snapshot),
        }
    }

    fn take(&mut self, saved: Saved) -> Result<(), Error> {
        self.world.restore(&saved.world)?;
        let mut fits =
            saved.handles.len() >= self.handles.len() && saved.inflows.len() == self.inflows.len();
        if let Some(feeds) = &mut self.feeds {
            feeds.server.restore(&saved.remote)?;
            match saved.connections {
                Some(connections) => feeds.restore(&self.world, connections)?,
                None => {
                    feeds.keep_connections(&self.world)?;
                    saved.traffic.deliver(&mut self.world)?;
                }
            }
        }
        self.handles = saved.handles.into_iter().map(Handle::from_bits).collect();
        fits &= self.orders.restore(&saved.orders_given);
        fits &= self
            .inflows
            .iter_mut()
            .zip(saved.inflows)
            .all(|(inflow, progress)| inflow.restore(progress));
        self.race.catches = saved.catches;
        self.tally = saved.tally;
        if let Some(tally) = &mut self.tally {
            tally.is_resumed = true;
        }
        self.timetable.changes.truncate(saved.barrier_changes_left);
        if fits { Ok(()) } else { Err(refusal("is damaged: it does not fit its own scenario")) }
    }
}
