//! A scenario, running.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use teem_core::error::invalid;
use teem_core::model::Source;
use teem_core::random::Random;
use teem_core::{
    Barrier, Character, Error, Event, Handle, Kind, Level, Model, Readiness, Settings, SpriteBatch,
    Timeline, World, limits,
};
use teem_formats::{LoadError, record_files};

use super::armoury::Armoury;
use super::cast::Cast;
use super::director::Director;
use super::feed::Feeds;
use super::inflow::Inflow;
use super::looks::Look;
use super::muster::Muster;
use super::placement::scale_counts;
use super::race::Race;
use super::schema::{Group, Point, ground_of};
#[cfg(feature = "lua")]
use super::scripted::Scripted;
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
    pub(super) race: Race,
    looks: Vec<Look>,
    #[cfg(feature = "lua")]
    pub(super) scripted: Option<Scripted>,
    /// How long the scripts and the looks took in the last step.
    late_times: [Duration; 2],
    timeline: Option<Timeline>,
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
        let simulation = Self { files, ..simulation? };
        teem_core::table::tidy(simulation.handles.len());
        Ok(simulation)
    }

    fn start(scenario: &Scenario, overrides: &Overrides) -> Result<Self, ScenarioError> {
        let agents = overrides.agents.or(scenario.default_agents);
        let (scenario, counts) = resize(scenario, overrides.agents)?;
        let (source, file) = (&scenario.source, &scenario.file);
        let mut settings = Settings::default();
        (settings.seed, settings.simd) = (overrides.seed.unwrap_or(file.seed), overrides.simd);
        settings.movement = overrides.movement.unwrap_or(file.movement());
        (settings.filter, settings.water_level) = (file.filter.settings(), file.water_level);
        settings.level = file.level.as_ref().map(|level| level.build(source)).transpose()?;
        // A course has so many triangles that racers would otherwise wait seconds for their way.
        let vertices = settings
            .level
            .as_ref()
            .and_then(Level::course)
            .map_or(0, |course| course.vertex_terrains().len());
        settings.search_budget =
            file.search_budget.unwrap_or(settings.search_budget.max(4 * vertices as u32));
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
            .filter(|keys| keys.on.is_none() && keys.course_items.is_none())
            .flat_map(|keys| keys.trap(file, settings.level.as_ref()))
        {
            worlds
                .iter_mut()
                .try_for_each(|world| world.add_trap(trap).map(drop))
                .map_err(|error| source.error(&["trap"], error))?;
        }
        let [mut world, remote] = worlds;
        let mut race = Race::new(&scenario, &mut world)?;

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
        race.kinds = troupes
            .iter()
            .filter(|troupe| file.groups[troupe.index].race)
            .map(|troupe| troupe.kind)
            .collect();
        #[cfg(feature = "lua")]
        let mut scripted = Scripted::new(&scenario, &troupes, &mut world, settings.seed)?;
        #[cfg(feature = "lua")]
        scripted
            .iter_mut()
            .try_for_each(|scripted| scripted.admit(&mut world, &handles))
            .map_err(|error| source.error(&["script"], error))?;
        if cfg!(not(feature = "lua")) && file.script.is_some() {
            return Err(source
                .error(&["script"], "this build of teem lacks the `lua` feature")
                .into());
        }
        let looks = troupes.iter().filter_map(|troupe| {
            Look::new(&scenario, troupe, &world, overrides.character.is_some()).transpose()
        });
        let mut looks = looks.collect::<Result<Vec<_>, _>>()?;
        looks.iter_mut().for_each(|look| look.dress(&mut world, &handles));
        Ok(Self {
            race,
            looks,
            #[cfg(feature = "lua")]
            scripted,
            late_times: Default::default(),
            timeline: None,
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
        let time_of = |name, start: Instant| {
            self.timeline.iter().for_each(|timeline| timeline.record(name, start));
            start.elapsed()
        };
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
            self.feed_time = time_of("feeds", start);
        }
        self.director.step(
            (&mut self.world, &mut self.feeds),
            (&self.handles, &self.armoury),
            now,
        )?;
        self.world.step(dt)?;
        self.armoury.judge(&mut self.world, self.choices.seed)?;
        self.race.judge(&mut self.world)?;
        #[cfg(feature = "lua")]
        if let Some(scripted) = &mut self.scripted {
            let start = Instant::now();
            scripted.admit(&mut self.world, &self.handles)?;
            scripted.scripts.step(&mut self.world, dt)?;
            self.late_times[0] = time_of("scripts", start);
        }
        if !self.looks.is_empty() {
            let start = Instant::now();
            self.looks.iter_mut().for_each(|look| look.dress(&mut self.world, &self.handles));
            self.late_times[1] = time_of("looks", start);
        }
        Ok(())
    }

    /// What its trees and scripts draw, as seen from `eye`, [this far](crate::View::between) through the last step.
    pub fn sprites(&self, eye: impl Into<[f32; 3]>, share: f32) -> Vec<SpriteBatch> {
        let (seen, scale) = ((eye.into(), share), self.scenario.file.pixels_per_metre.recip());
        let batches = self
            .looks
            .iter()
            .filter_map(|look| look.sprites(&self.world, &self.handles, seen, scale));
        #[cfg(feature = "lua")]
        let batches = batches.chain(
            self.scripts().into_iter().flat_map(|scripts| scripts.sprites(&self.world, share)),
        );
        batches.collect()
    }

    /// How it is lit: for an `hour`, or else its own `time_of_day`, or else by its course's lights.
    #[cfg(feature = "render")]
    pub fn lighting(&self, hour: Option<f32>) -> crate::Lighting {
        let own = || self.world.level()?.course().and_then(crate::Lighting::of_course);
        hour.or(self.scenario.file.time_of_day)
            .map(crate::Lighting::at_hour)
            .or_else(own)
            .unwrap_or_default()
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

    /// What its files were warned of, and what has gone wrong so far in scripts and in loads in the background.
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
            .chain(
                self.world
                    .level()
                    .and_then(Level::course)
                    .into_iter()
                    .flat_map(|course| course.warnings.clone()),
            )
            .chain(self.looks.iter().flat_map(|look| look.warnings.clone()))
            .collect();
        #[cfg(feature = "lua")]
        warnings.extend(self.scripts().into_iter().flat_map(|scripts| scripts.problems()));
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

    /// As [`World::pass_times`], between `"feeds"` and `"scripts"` and `"looks"`, where the scenario has those.
    pub fn pass_times(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        let feeds = self.feeds.as_ref().map(|_| ("feeds", self.feed_time));
        let late =
            [("scripts", self.scenario.file.script.is_some()), ("looks", !self.looks.is_empty())]
                .into_iter()
                .zip(self.late_times);
        feeds
            .into_iter()
            .chain(self.world.pass_times())
            .chain(late.filter_map(|((name, has), time)| has.then_some((name, time))))
    }

    /// As [`World::set_timeline`], with its own passes too.
    pub fn set_timeline(&mut self, timeline: Option<Timeline>) {
        self.world.set_timeline(timeline.clone());
        self.feeds.iter_mut().for_each(|feeds| feeds.remote.set_timeline(timeline.clone()));
        self.timeline = timeline;
    }

    /// As [`World::state_hash`], with the far end of the feeds and the scripts included.
    pub fn state_hash(&self) -> u64 {
        let hash = self.world.state_hash();
        #[cfg(feature = "lua")]
        let hash = hash ^ self.scripts().map_or(0, |scripts| scripts.state_hash());
        hash ^ self.feeds.as_ref().map_or(0, |feeds| feeds.remote.state_hash().rotate_left(1))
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
