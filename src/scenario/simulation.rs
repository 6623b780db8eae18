//! A scenario, running.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use teem_core::error::invalid;
use teem_core::model::Source;
use teem_core::random::Random;
use teem_core::{
    Barrier, Character, Error, Event, Handle, Kind, Model, Readiness, Settings, World, limits,
};
use teem_formats::{LoadError, record_files};

use super::armoury::Armoury;
use super::cast::Cast;
use super::director::Director;
use super::feed::Feeds;
use super::inflow::Inflow;
use super::muster::Muster;
use super::placement::scale_counts;
use super::schema::{Group, Point, ground_of};
use super::snapshot::Choices;
use super::{Overrides, Scenario, ScenarioError, roster};

/// The random stream of the feeds. Characters' own count up from 0.
const FEED_STREAM: u64 = u64::MAX;

/// A [`World`] filled from a [`Scenario`], with whatever else the scenario needs stepped.
///
/// ```
/// use teem::{Overrides, Scenario, Simulation};
///
/// let text = "[[group]]\npositions = [[0, 0], [2, 0]]\ndirection = [0, 1]";
/// let mut simulation = Simulation::new(&Scenario::parse(text, "pair.toml")?, &Overrides::default())?;
/// for _ in 0..30 {
///     simulation.step()?;
/// }
/// assert!(simulation.world().statuses().all(|person| person.position[2] > 0.9));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Simulation {
    pub(crate) scenario: Scenario,
    pub(super) choices: Choices,
    /// Each that was read, with its hash.
    pub(super) files: Vec<(PathBuf, Source)>,
    pub(super) world: World,
    pub(super) handles: Vec<Handle>,
    cast: Cast,
    armoury: Armoury,
    kinds: Vec<Kind>,
    pub(super) director: Director,
    pub(super) inflows: Vec<Inflow>,
    /// When barriers change, latest first: the time, the barrier in each world, and whether it closes.
    pub(super) timetable: Vec<(f32, [Barrier; 2], bool)>,
    pub(super) feeds: Option<Feeds>,
    feed_time: Duration,
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Simulation({:?})", self.world)
    }
}

impl Simulation {
    /// Loads the scenario's level and characters, and places its groups.
    pub fn new(scenario: &Scenario, overrides: &Overrides) -> Result<Self, ScenarioError> {
        let (simulation, files) = record_files(|| Self::start(scenario, overrides));
        simulation.map(|simulation| Self { files, ..simulation })
    }

    fn start(scenario: &Scenario, overrides: &Overrides) -> Result<Self, ScenarioError> {
        let agents = overrides.agents.or(scenario.default_agents);
        let (scenario, counts) = resize(scenario, overrides.agents)?;
        let (source, file) = (&scenario.source, &scenario.file);
        let mut settings = Settings::default();
        (settings.seed, settings.simd) = (overrides.seed.unwrap_or(file.seed), overrides.simd);
        settings.movement = overrides.movement.unwrap_or(file.movement());
        settings.search_budget = file.search_budget.unwrap_or(settings.search_budget);
        (settings.filter, settings.water_level) = (file.filter.settings(), file.water_level);
        settings.level = file.level.as_ref().map(|level| level.build(source)).transpose()?;
        // The remote world takes no pool of its own.
        let [world, remote] = [overrides.threads, overrides.threads.min(1)].map(|threads| {
            settings.threads = threads;
            World::new(&settings).map_err(|error| match &error {
                Error::Invalid { what, .. } if what == "search_budget" || what == "water_level" => {
                    source.error(&[what], &error).into()
                }
                Error::Invalid { what, .. }
                    if what.contains("latency") || what == "snap_distance" =>
                {
                    source.error(&["filter", what], &error).into()
                }
                Error::Invalid { what, .. }
                    if !what.contains("threads") && overrides.movement.is_none() =>
                {
                    source.error(&["movement", what], &error).into()
                }
                _ => ScenarioError::Overrides(error),
            })
        });
        let mut worlds = [world?, remote?];
        let timetable = add_barriers(&scenario, &mut worlds)?;
        let armoury = Armoury::new(&scenario, &mut worlds)?;
        for trap in file
            .traps
            .iter()
            .filter(|keys| keys.on.is_none())
            .flat_map(|keys| keys.trap(file, settings.level.as_ref()))
        {
            worlds
                .iter_mut()
                .try_for_each(|world| world.add_trap(trap).map(drop))
                .map_err(|error| source.error(&["trap"], error))?;
        }
        let [world, remote] = worlds;

        let positions = roster::positions(&scenario, world.level(), &counts, settings.seed)?;
        let mut muster = Muster::new(
            (&scenario, overrides, &armoury),
            settings.seed,
            world,
            Feeds::new(remote, Random::new(settings.seed, FEED_STREAM)),
        );
        let groups = positions.iter().zip(&counts).enumerate();
        let troupes = groups
            .map(|(index, (positions, &count))| muster.add_group(index, positions, count))
            .collect::<Result<Vec<_>, _>>()?;
        let Muster { mut world, feeds, cast, handles, inflows, .. } = muster;
        let mut director = Director::default();
        for troupe in &troupes {
            director.add(
                &scenario,
                troupe,
                &mut world,
                (handles.len(), settings.seed, overrides.character.is_some()),
                &armoury,
            )?;
        }
        let mut feeds = (!feeds.remote.is_empty()).then_some(feeds);
        director
            .step((&mut world, &mut feeds), (&handles, &armoury), 0.0)
            .map_err(|error| source.error(&[], error))?;
        let kinds = troupes.iter().map(|troupe| troupe.kind).collect();
        Ok(Self {
            scenario,
            choices: Choices::new(overrides, agents, settings.seed),
            files: Vec::new(),
            armoury,
            world,
            handles,
            cast,
            kinds,
            director,
            inflows,
            timetable,
            feeds,
            feed_time: Duration::ZERO,
        })
    }

    /// Advances by one tick of the scenario's rate.
    pub fn step(&mut self) -> Result<(), Error> {
        let dt = 1.0 / self.scenario.file.tick_rate;
        let now = self.world.time() + f64::from(dt) / 2.0;
        while let Some((_, [local, remote], closed)) =
            self.timetable.pop_if(|change| f64::from(change.0) <= now)
        {
            self.world.set_barrier(local, closed)?;
            self.feeds
                .as_mut()
                .map(|feeds| feeds.remote.set_barrier(remote, closed))
                .transpose()?;
        }
        for inflow in &mut self.inflows {
            inflow.step(
                &self.scenario.file.groups[inflow.group],
                &mut self.world,
                &mut self.handles,
                dt,
            )?;
        }
        if let Some(feeds) = &mut self.feeds {
            let start = Instant::now();
            feeds.step(&mut self.world, dt)?;
            self.armoury.judge(&mut feeds.remote, !self.choices.seed)?;
            self.feed_time = start.elapsed();
        }
        self.director.step(
            (&mut self.world, &mut self.feeds),
            (&self.handles, &self.armoury),
            now,
        )?;
        self.world.step(dt)?;
        self.armoury.judge(&mut self.world, self.choices.seed)
    }

    /// What it is of.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The files that it was made from, besides its scenario's own.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.0.as_path())
    }

    /// Its items.
    pub fn items(&self) -> impl Iterator<Item = &teem_core::Item> {
        self.armoury.arms.iter().map(|arm| &arm.item)
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to change between steps.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Everyone in the scenario, in the order of its groups: id 1 comes first. The handle of one who
    /// has left, or has yet to come, is stale.
    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    /// How many of them have yet to come.
    pub fn still_to_come(&self) -> usize {
        self.inflows.iter().map(|inflow| inflow.progress.ids.len()).sum()
    }

    /// Each distinct character, with its model and that model's file, if it has one.
    pub fn characters(&self) -> impl Iterator<Item = (Option<&Path>, &Model, &Character)> {
        self.cast.0.iter().map(|member| (member.path.as_deref(), &member.model, &member.character))
    }

    /// What its behaviours, items and files of actions were warned of, and why loads in the background have failed so far.
    pub fn warnings(&self) -> Vec<String> {
        let animations = self.kinds.iter().flat_map(|&kind| self.world.animations(kind)).flatten();
        let failures = animations.filter_map(|animation| match &animation.readiness {
            Readiness::Failed(error) => Some(format!("{:?} did not load: {error}", animation.name)),
            _ => None,
        });
        let doubts = self.scenario.behaviours().enumerate().flat_map(|(index, (_, machine))| {
            machine.warnings().into_iter().map(move |warning| {
                self.scenario.source.item_error("behaviour", index, "name", warning).to_string()
            })
        });
        let mut warnings: Vec<String> = self
            .cast
            .0
            .iter()
            .flat_map(|member| member.warnings.iter().cloned())
            .chain(self.armoury.warnings.iter().cloned())
            .chain(doubts)
            .chain(failures)
            .collect();
        warnings.dedup();
        warnings
    }

    /// The last step's events, and whether each is from the far end of the feeds.
    pub(super) fn events(&self) -> impl Iterator<Item = (bool, &Event)> {
        let remote = self.feeds.iter().flat_map(|feeds| feeds.remote.events());
        self.world
            .events()
            .iter()
            .map(|event| (false, event))
            .chain(remote.map(|event| (true, event)))
    }

    /// As [`World::pass_times`], after `"feeds"` if the scenario has any.
    pub fn pass_times(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        let feeds = self.feeds.as_ref().map(|_| ("feeds", self.feed_time));
        feeds.into_iter().chain(self.world.pass_times())
    }

    /// As [`World::state_hash`], with the far end of the feeds included.
    pub fn state_hash(&self) -> u64 {
        self.world.state_hash()
            ^ self.feeds.as_ref().map_or(0, |feeds| feeds.remote.state_hash().rotate_left(1))
    }
}

/// The scenario for this many characters, and the size of each group.
fn resize(
    scenario: &Scenario,
    agents: Option<usize>,
) -> Result<(Scenario, Vec<usize>), ScenarioError> {
    let Some(total) = agents.or(scenario.default_agents) else {
        return Ok((scenario.clone(), scenario.file.groups.iter().map(Group::size).collect()));
    };
    if total > limits::CHARACTERS {
        let problem = format!("is {total}, but a world holds at most {}", limits::CHARACTERS);
        return Err(ScenarioError::Overrides(invalid("the number of agents", problem)));
    }
    let resized = match scenario.rewrite {
        Some(write) => {
            Scenario { is_built_in: true, ..Scenario::parse(&write(total), &scenario.source.path)? }
        }
        None => scenario.clone(),
    };
    let counts = scale_counts(&resized.file.groups, total)
        .map_err(|cause| resized.source.error(&[], cause))?;
    Ok((resized, counts))
}

/// Gives both worlds the scenario's barriers, and returns when they change.
fn add_barriers(
    Scenario { source, file, .. }: &Scenario,
    worlds: &mut [World; 2],
) -> Result<Vec<(f32, [Barrier; 2], bool)>, LoadError> {
    let has_feeds = file.groups.iter().any(|group| group.feed.is_some());
    let mut add = |polygon: &[Point], closed| {
        let add_to = |world: &mut World| {
            world.add_barrier(
                &ground_of(polygon),
                polygon.iter().find_map(|point| point.height),
                closed,
            )
        };
        let local = add_to(&mut worlds[0])?;
        Ok::<_, Error>([local, if has_feeds { add_to(&mut worlds[1])? } else { local }])
    };
    for (index, obstacle) in file.level.iter().flat_map(|level| level.loose_obstacles()).enumerate()
    {
        add(obstacle, true).map_err(|error| {
            source.error(
                &["level", "obstacles", &index.to_string()],
                format!("obstacle {}: {error}", index + 1),
            )
        })?;
    }
    let mut timetable = Vec::new();
    for (index, keys) in file.barriers.iter().enumerate() {
        let (closed, mut times) = (keys.closed.unwrap_or(true), keys.toggle_at.clone());
        let barriers = add(&keys.polygon, closed)
            .map_err(|error| source.item_error("barrier", index, "polygon", error))?;
        times.sort_by(f32::total_cmp);
        timetable.extend(
            times
                .into_iter()
                .zip([!closed, closed].into_iter().cycle())
                .map(|(time, closed)| (time, barriers, closed)),
        );
    }
    timetable.sort_by(|a, b| a.0.total_cmp(&b.0));
    timetable.reverse();
    Ok(timetable)
}
