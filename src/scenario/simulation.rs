//! A scenario, running.

use std::path::Path;
use std::time::{Duration, Instant};

use teem_core::error::invalid;
use teem_core::random::Random;
use teem_core::{Character, Error, Handle, Kind, Machine, Model, Settings, Spawn, World, limits};
use teem_formats::LoadError;

use super::cast::Cast;
use super::feed::Feeds;
use super::placement::{Floor, scale_counts};
use super::schema::{Behaviour, Group};
use super::{Overrides, Scenario, ScenarioError};

/// Random streams of the scenario's own. Characters count up from 0.
const FEED_STREAM: u64 = u64::MAX;
const GROUP_STREAMS: u64 = 1 << 62;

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
    world: World,
    dt: f32,
    handles: Vec<Handle>,
    cast: Cast,
    feeds: Option<Feeds>,
    feed_time: Duration,
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Simulation({:?})", self.world)
    }
}

/// Groups that look and behave alike share a kind, and so are batched together.
#[derive(Default)]
struct Kinds(Vec<(Character, Behaviour, Kind)>);

impl Kinds {
    fn find(&mut self, world: &mut World, character: &Character, behaviour: Behaviour) -> Kind {
        if let Some(known) =
            self.0.iter().find(|known| known.0 == *character && known.1 == behaviour)
        {
            return known.2;
        }
        let machine: Machine = behaviour.machine();
        self.0.push((character.clone(), behaviour, world.add_kind(character, &machine)));
        self.0[self.0.len() - 1].2
    }
}

impl Simulation {
    /// Loads the scenario's characters and places its groups.
    pub fn new(scenario: &Scenario, overrides: &Overrides) -> Result<Self, ScenarioError> {
        let (scenario, counts) = resize(scenario, overrides.agents)?;
        let (source, file) = (&scenario.source, &scenario.file);
        let mut settings = Settings::default();
        (settings.seed, settings.threads, settings.simd) =
            (overrides.seed.unwrap_or(file.seed), overrides.threads, overrides.simd);
        let mut world = World::new(&settings).map_err(ScenarioError::Overrides)?;
        let spawns = place(&scenario, &counts, settings.seed)?;

        // The remote world takes no pool of its own.
        settings.threads = settings.threads.min(1);
        let remote = World::new(&settings).map_err(ScenarioError::Overrides)?;
        let mut feeds = Feeds::new(remote, Random::new(settings.seed, FEED_STREAM));
        let (mut cast, mut kinds, mut remote_kinds, mut handles) =
            (Cast::default(), Kinds::default(), Kinds::default(), Vec::new());
        for (index, (group, spawns)) in file.groups.iter().zip(spawns).enumerate() {
            let character = cast.find(source, index, group, overrides)?;
            let refused = |error: Error| source.group_error(index, "", error);
            let Some(feed) = group.feed else {
                let kind = kinds.find(&mut world, &character, group.behaviour);
                handles.extend(world.spawn(kind, spawns).map_err(refused)?);
                continue;
            };
            let kind = remote_kinds.find(&mut feeds.remote, &character, group.behaviour);
            let remote = feeds.remote.spawn(kind, spawns).map_err(refused)?;
            let statuses = remote.iter().flat_map(|&handle| feeds.remote.status(handle));
            let twins =
                statuses.map(|status| Spawn::at(status.position).heading(status.heading).fed());
            let kind = kinds.find(&mut world, &character, Behaviour::Travel);
            let local = world.spawn(kind, twins).map_err(refused)?;
            feeds.link(&remote, &local, feed, file.tick_rate);
            handles.extend(local);
        }
        let feeds = (!feeds.remote.is_empty()).then_some(feeds);
        Ok(Self {
            world,
            dt: 1.0 / file.tick_rate,
            handles,
            cast,
            feeds,
            feed_time: Duration::ZERO,
        })
    }

    /// Advances by one tick of the scenario's rate.
    pub fn step(&mut self) -> Result<(), Error> {
        if let Some(feeds) = &mut self.feeds {
            let start = Instant::now();
            feeds.step(&mut self.world, self.dt)?;
            self.feed_time = start.elapsed();
        }
        self.world.step(self.dt)
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to change between steps.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Everyone that the scenario has spawned, in the order of its groups. Some may have left.
    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    /// Each distinct character, with its model and that model's file, if it has one.
    pub fn characters(&self) -> impl Iterator<Item = (Option<&Path>, &Model, &Character)> {
        self.cast.0.iter().map(|member| (member.path.as_deref(), &member.model, &member.character))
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
        Some(write) => Scenario::parse(&write(total), &scenario.source.path)?,
        None => scenario.clone(),
    };
    let counts = scale_counts(&resized.file.groups, total)
        .map_err(|cause| resized.source.error(&[], cause))?;
    Ok((resized, counts))
}

/// How each character of each group starts.
fn place(scenario: &Scenario, counts: &[usize], seed: u64) -> Result<Vec<Vec<Spawn>>, LoadError> {
    let groups = || scenario.file.groups.iter().zip(counts.iter().copied());
    let listed = |group: &Group, count| {
        group.positions.iter().flatten().take(count).copied().collect::<Vec<_>>()
    };
    let mut floor = Floor::new(groups().map(|(group, _)| group.radius()).fold(0.01, f32::max));
    for (group, count) in groups() {
        listed(group, count).iter().for_each(|point| floor.occupy(point.ground, group.radius()));
    }
    // Groups that share an area are spread as one, so that the first does not leave the next only gaps.
    let mut shared: Vec<Vec<[f32; 2]>> = vec![Vec::new(); counts.len()];
    let place_group = |(index, (group, count)): (usize, (&Group, usize))| {
        let mut random = Random::new(seed, GROUP_STREAMS + index as u64);
        let places: Vec<([f32; 2], Option<f32>)> = match &group.area {
            None => listed(group, count).iter().map(|point| (point.ground, point.height)).collect(),
            Some(area) => {
                let alike =
                    |other: &Group| other.area == group.area && other.radius() == group.radius();
                let first = groups().position(|(other, _)| alike(other)).unwrap_or(index);
                if first == index {
                    let all: usize =
                        groups().filter(|(other, _)| alike(other)).map(|(_, count)| count).sum();
                    let too_many = |fit| {
                        format!(
                            "{all} people of radius {} m do not fit in the area; {fit} do",
                            group.radius()
                        )
                    };
                    let points = floor.spread(all, group.radius(), area, &mut random);
                    shared[first] = points.map_err(|fit| {
                        scenario.source.group_error(index, "count", too_many(fit))
                    })?;
                }
                shared[first].drain(..count).map(|point| (point, area.min.height)).collect()
            }
        };
        let spawn = |([x, z], height): ([f32; 2], Option<f32>)| {
            let spawn = Spawn::at([x, height.unwrap_or(0.0), z]).goal(group.goal());
            group.speed.draw(&mut random).map_or(spawn, |speed| spawn.speed(speed))
        };
        Ok(places.into_iter().map(spawn).collect())
    };
    groups().enumerate().map(place_group).collect()
}
