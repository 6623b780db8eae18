//! Saving a simulation, and going on from what was saved.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use teem_formats::Loader;
use teem_table::source::Source;
use teem_world::seal::{self, refusal};
use teem_world::{CharacterSettings, Error, Handle};

use super::feed::Traffic;
use super::inflow::Progress;
use super::tally::Tally;
use super::{Overrides, Scenario, ScenarioError, Simulation};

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

fn absolute(path: &std::path::Path) -> PathBuf {
    // A snapshot holds text.
    std::path::absolute(path).unwrap_or_else(|_| path.into()).to_string_lossy().into_owned().into()
}

impl Choices {
    pub fn new(overrides: &Overrides, agents: Option<usize>, seed: u64) -> Self {
        let CharacterSettings {
            idle,
            walk,
            run,
            wave,
            walk_speed,
            run_speed,
            scale,
            height,
            facing,
            hide,
            ..
        } = overrides.character_settings.clone();
        let (character, clips) =
            (overrides.character.as_deref().map(absolute), [idle, walk, run, wave]);
        let radius = overrides.radius;
        Self {
            agents,
            seed,
            radius,
            character,
            clips,
            walk_speed,
            run_speed,
            scale,
            height,
            facing,
            hide,
        }
    }

    /// Fills in what `given` leaves out, and refuses what it contradicts.
    fn complete(self, given: &Overrides) -> Result<Overrides, Error> {
        let mut overrides = given.clone();
        (overrides.agents, overrides.seed) =
            (given.agents.or(self.agents), given.seed.or(Some(self.seed)));
        overrides.radius = given.radius.or(self.radius);
        overrides.character = given.character.clone().or(self.character.clone());
        let own = &mut overrides.character_settings;
        for (own, saved) in
            [&mut own.idle, &mut own.walk, &mut own.run, &mut own.wave].into_iter().zip(&self.clips)
        {
            *own = own.take().or(saved.clone());
        }
        (own.walk_speed, own.run_speed) =
            (own.walk_speed.or(self.walk_speed), own.run_speed.or(self.run_speed));
        (own.scale, own.height, own.facing) =
            (own.scale.or(self.scale), own.height.or(self.height), own.facing.or(self.facing));
        own.hide =
            if own.hide.is_empty() { self.hide.clone() } else { std::mem::take(&mut own.hide) };
        let asked = Self::new(&overrides, overrides.agents, overrides.seed.unwrap_or(0));
        match () {
            () if asked.seed != self.seed => {
                Err(refusal(format!("was made with seed {}", self.seed)))
            }
            () if asked.agents != self.agents => Err(refusal(match self.agents {
                Some(agents) => format!("was made for {agents} agents"),
                None => "was made for the scenario's own number of agents".into(),
            })),
            // The character's file may have moved. Its hash tells whether it is the same.
            () if asked.character.is_some() != self.character.is_some()
                || (Self { character: self.character.clone(), ..asked }) != self =>
            {
                Err(refusal("was made with other character options"))
            }
            () => Ok(overrides),
        }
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
    files: Vec<(PathBuf, Source)>,
    world: ByteBuf,
    remote: ByteBuf,
    traffic: Traffic,
    handles: Vec<u64>,
    orders_given: Vec<usize>,
    inflows: Vec<Progress>,
    barrier_changes_left: usize,
    catches: std::collections::BTreeMap<u64, u32>,
    tally: Option<Tally>,
}

/// What decides a scenario's course.
fn substance(text: &str) -> Option<toml::Table> {
    let mut table: toml::Table = text.parse().ok()?;
    table.retain(|key, _| {
        !["ticks", "until_empty", "camera", "time_of_day", "line", "zone", "root"].contains(&key)
    });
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
        let (source, is_built_in) = (&self.scenario.source, self.scenario.is_built_in);
        let saved = Saved {
            text: source.text.clone(),
            path: if is_built_in { source.path.clone() } else { absolute(&source.path) },
            is_built_in,
            choices: self.choices.clone(),
            files: self.files.iter().map(|(path, hash)| (absolute(path), *hash)).collect(),
            world: self.world.snapshot().into(),
            remote: self
                .feeds
                .as_ref()
                .map(|feeds| feeds.remote.snapshot())
                .unwrap_or_default()
                .into(),
            traffic: self.feeds.as_ref().map(|feeds| feeds.traffic.clone()).unwrap_or_default(),
            handles: self.handles.iter().map(|handle| handle.to_bits()).collect(),
            orders_given: self.director.progress().copied().collect(),
            inflows: self.inflows.iter().map(|inflow| inflow.progress.clone()).collect(),
            barrier_changes_left: self.timetable.len(),
            catches: self.race.catches.clone(),
            tally: self.tally.clone().filter(|tally| tally.until == self.world.tick()),
        };
        Ok(seal::close(seal::SIMULATION, &saved))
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
        let saved: Saved =
            seal::open(seal::SIMULATION, snapshot).map_err(ScenarioError::Snapshot)?;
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
        let allowed = saved.files.iter().map(|file| &file.0).filter(|path| path.is_file());
        overrides.loader = allowed.fold(overrides.loader, Loader::root);
        let mut simulation = Self::new(&scenario, &overrides)?;
        match saved.files.iter().find(|old| simulation.files.iter().all(|new| new.1 != old.1)) {
            Some((path, _)) => refused(format!("was made before {} changed", path.display())),
            None => simulation.take(saved).map(|()| simulation).map_err(ScenarioError::Snapshot),
        }
    }

    fn take(&mut self, saved: Saved) -> Result<(), Error> {
        self.world.restore(&saved.world)?;
        let mut fits =
            (saved.handles.len(), saved.inflows.len()) == (self.handles.len(), self.inflows.len());
        if let Some(feeds) = &mut self.feeds {
            feeds.remote.restore(&saved.remote)?;
            fits &= feeds.restore(saved.traffic);
        }
        self.handles = saved.handles.into_iter().map(Handle::from_bits).collect();
        fits &= self.director.restore(&saved.orders_given);
        fits &= self
            .inflows
            .iter_mut()
            .zip(saved.inflows)
            .all(|(inflow, progress)| inflow.restore(progress));
        self.race.catches = saved.catches;
        self.tally = Some(Tally::resumed(saved.tally, self));
        self.timetable.truncate(saved.barrier_changes_left);
        if fits { Ok(()) } else { Err(refusal("is damaged: it does not fit its own scenario")) }
    }
}
