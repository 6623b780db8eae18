//! From a scenario to its first tick.

use std::time::Duration;

use teem_formats::{LoadError, Loader, beside};
use teem_table::error::{check_memory, check_range, invalid};
use teem_table::limits;
use teem_table::random::Random;
use teem_world::{BarrierId, Error, Level, World, WorldSettings};

use super::armoury::Armoury;
use super::director::Director;
use super::feed::Feeds;
use super::looks::Look;
use super::placement::scale_counts;
use super::race::Race;
use super::schema::{Group, Polygon};
use super::snapshot::Choices;
use super::spawner::Spawner;
use super::survey::Survey;
use super::{Overrides, Scenario, ScenarioError, Simulation, roster};

#[cfg(feature = "lua")]
use super::scripted::Scripted;

/// The random stream of the feeds. Characters' own count up from 0.
const FEED_STREAM: u64 = u64::MAX;
/// What a character takes at the peak, with lists that have just doubled. It leaves out its pose.
const BYTES_EACH: usize = 1000;

impl Simulation {
    pub(super) fn start(
        scenario: &Scenario,
        overrides: &Overrides,
        loader: &Loader,
    ) -> Result<Self, ScenarioError> {
        let agents = overrides.agents.or(scenario.default_agents);
        let own_loader = scenario.source.loader.clone();
        let (mut scenario, counts) = resize(scenario, overrides)?;
        scenario.source.loader = with_roots_of(&scenario, &own_loader, loader)?;
        let (source, file) = (&scenario.source, &scenario.file);
        let settings = settings_of(&scenario, overrides)?;
        let mut worlds = worlds_of(&scenario, overrides, &settings)?;
        let survey = Survey::new(&scenario, settings.level.as_ref());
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

        let positions = roster::positions(&scenario, &world, &counts, settings.seed)?;
        let mut spawner = Spawner::new(
            (&scenario, overrides, &armoury),
            settings.seed,
            world,
            Feeds::new(remote, Random::new(settings.seed, FEED_STREAM)),
        );
        let groups = positions.iter().zip(&counts).enumerate();
        let spawned_groups = groups
            .map(|(index, (positions, &count))| spawner.add_group(index, positions, count))
            .collect::<Result<Vec<_>, _>>()?;
        let Spawner { mut world, feeds, cast, handles, inflows, .. } = spawner;
        let mut director = Director::default();
        for spawned in &spawned_groups {
            director.add(
                &scenario,
                spawned,
                &mut world,
                (handles.len(), settings.seed, overrides.character.is_some()),
                &armoury,
            )?;
        }
        let mut feeds = (!feeds.remote.is_empty()).then_some(feeds);
        director
            .step((&mut world, &mut feeds), (&handles, &armoury), 0.0)
            .map_err(|error| source.error(&[], error))?;
        let kinds = spawned_groups.iter().map(|spawned| spawned.kind).collect();
        race.kinds = spawned_groups
            .iter()
            .filter(|spawned| file.groups[spawned.index].race)
            .map(|spawned| spawned.kind)
            .collect();
        #[cfg(feature = "lua")]
        let mut scripted = Scripted::new(&scenario, &spawned_groups, &mut world, settings.seed)?;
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
        let looks = spawned_groups.iter().filter_map(|spawned| {
            Look::new(&scenario, spawned, &world, overrides.character.is_some()).transpose()
        });
        let mut looks = looks.collect::<Result<Vec<_>, _>>()?;
        looks.iter_mut().for_each(|look| look.dress(&mut world, &handles));
        scenario.source.loader = own_loader;
        Ok(Self {
            race,
            survey,
            looks,
            #[cfg(feature = "lua")]
            scripted,
            late_times: Default::default(),
            timeline: None,
            clock: teem_table::workers::wall_clock,
            tally: None,
            departures: Vec::with_capacity(handles.len()),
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
}

/// `loader`, with the roots that a scenario was loaded with and the one that it names.
fn with_roots_of(
    Scenario { source, file, .. }: &Scenario,
    loaded_with: &Loader,
    loader: &Loader,
) -> Result<Loader, LoadError> {
    let named = file.root.as_ref().map(|root| beside(&source.path, root));
    if let Some(root) = named.as_ref().filter(|root| !root.is_dir()) {
        return Err(source.error(&["root"], format!("{}: there is no such folder", root.display())));
    }
    Ok(loaded_with.roots().iter().chain(&named).fold(loader.clone(), Loader::root))
}

fn settings_of(
    Scenario { source, file, .. }: &Scenario,
    overrides: &Overrides,
) -> Result<WorldSettings, LoadError> {
    let mut settings = WorldSettings::default();
    (settings.seed, settings.simd) = (overrides.seed.unwrap_or(file.seed), overrides.simd);
    settings.movement = overrides.movement.unwrap_or(file.movement());
    (settings.filter, settings.water_level) = (file.filter.settings(), file.water_level);
    settings.level = file.level.as_ref().map(|level| level.build(source)).transpose()?;
    // A course has so many triangles that racers would otherwise wait seconds for their way.
    let course = settings.level.as_ref().and_then(Level::course);
    let vertices = course.map_or(0, |course| course.vertex_terrains().len());
    settings.search_budget =
        file.search_budget.unwrap_or(settings.search_budget.max(4 * vertices as u32));
    Ok(settings)
}

/// The world that is shown, and the one at the far end of the feeds, which takes no pool of its own.
fn worlds_of(
    Scenario { source, .. }: &Scenario,
    overrides: &Overrides,
    settings: &WorldSettings,
) -> Result<[World; 2], ScenarioError> {
    let blame = |error: Error| {
        let keys = Vec::from_iter(error.place().unwrap_or("threads").split('.'));
        match keys[0] {
            "threads" => ScenarioError::Overrides(error),
            "movement" if overrides.movement.is_some() => ScenarioError::Overrides(error),
            _ => source.error(&keys, &error).into(),
        }
    };
    let [world, remote] = [overrides.threads, overrides.threads.min(1)].map(|threads| {
        let mut settings = settings.clone();
        settings.threads = threads;
        World::new(&settings).map_err(blame)
    });
    Ok([world?, remote?])
}

/// The scenario with as many bodies as are asked for, of the radius that is, and the size of each group.
fn resize(
    scenario: &Scenario,
    overrides: &Overrides,
) -> Result<(Scenario, Vec<usize>), ScenarioError> {
    check_range("the radius", overrides.radius.unwrap_or(1.0), 0.01, limits::RADIUS)
        .map_err(ScenarioError::Overrides)?;
    let (mut scenario, counts) = scaled(scenario, overrides.agents)?;
    for group in &mut scenario.file.groups {
        group.radius = overrides.radius.or(group.radius);
    }
    // A fed character is in both worlds.
    let twins = scenario.file.groups.iter().zip(&counts).filter(|group| group.0.feed.is_some());
    let (total, fed): (usize, usize) = (counts.iter().sum(), twins.map(|group| group.1).sum());
    check_memory(format!("{total} characters"), (total + 2 * fed).saturating_mul(BYTES_EACH))
        .map_err(|error| scenario.source.error(&[], error))?;
    Ok((scenario, counts))
}

/// The scenario for this many characters, and the size of each group.
fn scaled(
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
) -> Result<Vec<(f32, [BarrierId; 2], bool)>, LoadError> {
    let has_feeds = file.groups.iter().any(|group| group.feed.is_some());
    let mut add = |polygon: &Polygon, closed| {
        let add_to =
            |world: &mut World| world.add_barrier(&polygon.ground(), polygon.floor(), closed);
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
