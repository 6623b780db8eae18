//! What is shown, and making it anew when its files change.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use super::turntable::Turntable;
use crate::{
    CharacterSettings, Error, Loader, Overrides, Scenario, ScenarioError, Simulation, World,
};

/// How often files are looked at.
const POLL: Duration = Duration::from_millis(200);

pub(super) enum Subject {
    Crowd(Box<Simulation>),
    Turntable(Box<Turntable>),
    /// A caller's own, and the seconds in its step.
    World(Box<World>, f32),
}

impl Subject {
    pub fn world(&self) -> &World {
        match self {
            Self::Crowd(simulation) => simulation.world(),
            Self::Turntable(turntable) => &turntable.world,
            Self::World(world, _) => world,
        }
    }

    pub fn world_mut(&mut self) -> &mut World {
        match self {
            Self::Crowd(simulation) => simulation.world_mut(),
            Self::Turntable(turntable) => &mut turntable.world,
            Self::World(world, _) => world,
        }
    }

    /// Seconds in a step.
    pub fn dt(&self) -> f32 {
        match self {
            Self::Crowd(simulation) => 1.0 / simulation.scenario().tick_rate(),
            Self::Turntable(_) => Turntable::DT,
            Self::World(_, dt) => *dt,
        }
    }

    pub fn step(&mut self) -> Result<(), Error> {
        match self {
            Self::Crowd(simulation) => simulation.step(),
            Self::Turntable(turntable) => turntable.step(),
            Self::World(world, dt) => world.step(*dt),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        match self {
            Self::Crowd(simulation) => simulation.warnings(),
            Self::Turntable(turntable) => turntable.warnings.clone(),
            Self::World(..) => Vec::new(),
        }
    }
}

/// What a subject is made from.
#[derive(Clone)]
pub(super) enum Recipe {
    Crowd {
        scenario: Box<Scenario>,
        overrides: Box<Overrides>,
        /// Whether the scenario has a file to read again.
        has_file: bool,
    },
    Turntable {
        path: PathBuf,
        settings: Box<CharacterSettings>,
        loader: Loader,
    },
}

type Made = (Result<Subject, ScenarioError>, Vec<PathBuf>);

impl Recipe {
    pub fn path(&self) -> &Path {
        match self {
            Self::Crowd { scenario, .. } => scenario.path(),
            Self::Turntable { path, .. } => path,
        }
    }

    /// Also lists the files that it looked for.
    pub fn make(&self) -> Made {
        let loader = match self {
            Self::Crowd { overrides, .. } => &overrides.loader,
            Self::Turntable { loader, .. } => loader,
        };
        loader.record_attempts(|loader| self.load(loader))
    }

    fn load(&self, loader: &Loader) -> Result<Subject, ScenarioError> {
        Ok(match self {
            Self::Crowd { scenario, overrides, has_file } => {
                let scenario = if *has_file { scenario.reloaded(loader)? } else { scenario.anew() };
                let overrides = Overrides { loader: loader.clone(), ..Overrides::clone(overrides) };
                Subject::Crowd(Box::new(Simulation::new(&scenario, &overrides)?))
            }
            Self::Turntable { path, settings, .. } => {
                Subject::Turntable(Box::new(Turntable::new(path, settings, loader)?))
            }
        })
    }
}

/// When a file was changed, and its length.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let facts = path.metadata().ok()?;
    Some((facts.modified().ok()?, facts.len()))
}

/// Watches a subject's files, and makes it anew on another thread, so that the old one keeps running.
pub(super) struct Reloader {
    pub recipe: Recipe,
    files: Vec<(PathBuf, Stamp)>,
    polled: Instant,
    /// Whether something has changed that no load has started on.
    is_stale: bool,
    /// The crowd's size where that was set by hand: the one that is shown, and the one that is asked for.
    shown_agents: Option<usize>,
    asked_agents: Option<usize>,
    loading: Option<JoinHandle<Made>>,
}

impl Reloader {
    pub fn new(recipe: Recipe, files: Vec<PathBuf>) -> Self {
        let mut reloader = Self {
            recipe,
            files: Vec::new(),
            polled: Instant::now(),
            is_stale: false,
            shown_agents: None,
            asked_agents: None,
            loading: None,
        };
        reloader.watch(files);
        reloader
    }

    /// Files that were watched already keep their stamps, as they may have changed during the load. The first is the subject's own.
    fn watch(&mut self, files: Vec<PathBuf>) {
        let known = |path: &Path| {
            self.files.iter().find(|file| file.0 == path).map_or_else(|| stamp(path), |file| file.1)
        };
        self.files = [self.recipe.path().into()]
            .into_iter()
            .chain(files)
            .map(|path| (path.clone(), known(&path)))
            .collect();
    }

    pub fn is_loading(&self) -> bool {
        self.is_stale || self.loading.is_some()
    }

    /// Asks for it anew, with this many characters if that is given.
    pub fn restart(&mut self, agents: Option<usize>) {
        self.asked_agents = agents.or(self.asked_agents);
        self.is_stale = true;
    }

    /// The result of a load that has finished.
    pub fn poll(&mut self) -> Option<Result<Subject, String>> {
        if self.polled.elapsed() >= POLL {
            self.polled = Instant::now();
            // A scenario that is saved has the say on its size again.
            if self.files[0].1 != stamp(&self.files[0].0) {
                self.shown_agents = None;
                self.asked_agents = None;
            }
            let mut has_changed = false;
            for (path, old) in &mut self.files {
                let new = stamp(path);
                has_changed |= new != *old;
                *old = new;
            }
            // A file that is still being written is left until it is quiet.
            if !has_changed && self.is_stale && self.loading.is_none() {
                let mut recipe = self.recipe.clone();
                if let Recipe::Crowd { overrides, .. } = &mut recipe {
                    overrides.agents = self.asked_agents.or(overrides.agents);
                }
                self.is_stale = false;
                self.loading = Some(std::thread::spawn(move || recipe.make()));
            }
            self.is_stale |= has_changed;
        }
        let loaded = self.loading.take_if(|thread| thread.is_finished())?.join();
        let Ok((subject, files)) = loaded else { return Some(Err("loading failed".into())) };
        self.watch(files);
        if !self.is_stale {
            // A size that did not load is forgotten.
            if subject.is_ok() {
                self.shown_agents = self.asked_agents;
            } else {
                self.asked_agents = self.shown_agents;
            }
        }
        Some(subject.map_err(|error| error.to_string()))
    }
}
