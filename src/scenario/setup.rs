//! From a scenario to its first tick.

use super::feeds::Feeds;
use super::items::Items;
use super::looks::Look;
use super::orders::{Context, Orders, SpawnedGroup};
use super::race::Race;
use super::schema::Group;
#[cfg(feature = "lua")]
use super::scripted::Scripted;
use super::simulation::OwnTimes;
use super::snapshot::Choices;
use super::spawner::Spawner;
use super::starts::{self, scale_counts};
use super::timetable::Timetable;
use super::{Overrides, Scenario, ScenarioError, Simulation};
use crate::checks::{check_memory, check_range, invalid};
use crate::{Error, Level, LoadError, Loader, World, WorldSettings, limits};

/// What a character takes at the peak, with lists that have just doubled. It leaves out its pose.
const BYTES_EACH: usize = 1000;

impl Simulation {
    /// Reads through `loader`, which the scenario does not keep.
    pub(super) fn start(
        scenario: &Scenario,
        overrides: &Overrides,
        loader: &Loader,
    ) -> Result<Self, ScenarioError> {
        let agents = overrides.agents.or(scenario.default_agents);
        let own_loader = scenario.source.loader.clone();
        let (mut scenario, counts) = resize(scenario, overrides)?;
        scenario.source.loader = with_named_root(&scenario, loader.clone().and(&own_loader))?;
        let settings = settings_of(&scenario, overrides)?;
        let mut world = world_of(&scenario, overrides, &settings)?;
        let (survey, warnings) = scenario.survey(settings.level.as_ref())?;
        let timetable = Timetable::new(&scenario, &mut world)?;
        let items = Items::new(&scenario, &mut world)?;
        furnish(&scenario, &mut world, settings.level.as_ref())?;
        let race = Race::new(&scenario, &mut world)?;
        let server = server_of(&scenario, overrides, &settings, &items)?;

        let mixes = starts::mixes(&scenario, &world, &counts, settings.seed);
        let positions = starts::positions(&scenario, &world, &counts, &mixes, settings.seed)?;
        let feeds = server.map(|server| Feeds::new(server, settings.seed));
        let mut spawner = Spawner::new(&scenario, overrides, &items, settings.seed, world, feeds);
        let mut groups = Vec::new();
        for (index, (positions, &count)) in positions.iter().zip(&counts).enumerate() {
            groups.push(spawner.add_group(index, positions, count, &mixes[index])?);
            spawner.accompany(index, &counts)?;
        }
        let Spawner { world, feeds, characters, handles, inflows, members, .. } = spawner;
        let mut simulation = Self {
            scenario,
            choices: Choices::new(overrides, agents, settings.seed, &own_loader),
            files: Vec::new(),
            warnings,
            world,
            handles,
            members,
            mixes,
            characters,
            items,
            kinds: groups.iter().flat_map(SpawnedGroup::kinds).collect(),
            orders: Orders::default(),
            inflows,
            timetable,
            feeds: feeds.filter(|feeds| !feeds.server.is_empty()),
            race,
            survey,
            looks: Vec::new(),
            #[cfg(feature = "lua")]
            scripted: None,
            times: OwnTimes::default(),
            timeline: None,
            tally: None,
        };
        if overrides.character.is_none() {
            simulation.warn_of_seats();
        }
        simulation.take_orders(&groups, overrides.character.is_some())?;
        simulation.start_scripts(&groups)?;
        simulation.dress(&groups, overrides.character.is_some())?;
        simulation.scenario.source.loader = overrides.loader.clone().and(&own_loader);
        Ok(simulation)
    }

    /// A seat does without an action that its user lacks, so a misspelt one would go unnoticed.
    fn warn_of_seats(&mut self) {
        let actions = || self.characters.all.iter().flat_map(|loaded| loaded.character.actions());
        for (index, keys) in self.scenario.file.seats.iter().enumerate() {
            for name in keys.actions().filter(|name| actions().all(|action| action.name != **name))
            {
                let cause = format!("no group has an action {name:?}");
                self.warnings.push(
                    self.scenario.source.item_error("seat", index, "name", cause).to_string(),
                );
            }
        }
    }

    /// Takes the groups' orders, and gives those that are due at the start.
    fn take_orders(
        &mut self,
        groups: &[SpawnedGroup],
        is_substituted: bool,
    ) -> Result<(), LoadError> {
        let context = Context {
            scenario: &self.scenario,
            items: &self.items,
            ids: self.handles.len(),
            seed: self.choices.seed,
            is_substituted,
        };
        for group in groups {
            self.orders.add(&context, group, &mut self.world)?;
            if self.scenario.file.groups[group.index].race {
                self.race.kinds.extend(group.kinds());
            }
        }
        self.give_orders(0.0).map_err(|error| self.scenario.source.error(&[], error))
    }

    #[cfg(feature = "lua")]
    fn start_scripts(&mut self, groups: &[SpawnedGroup]) -> Result<(), LoadError> {
        self.scripted = Scripted::new(&self.scenario, groups, &mut self.world, self.choices.seed)?;
        let Some(scripted) = &mut self.scripted else { return Ok(()) };
        let admitted = scripted.admit(&mut self.world, &self.handles);
        admitted.map_err(|error| self.scenario.source.error(&["script"], error))
    }

    #[cfg(not(feature = "lua"))]
    fn start_scripts(&mut self, _: &[SpawnedGroup]) -> Result<(), LoadError> {
        match self.scenario.file.script {
            Some(_) => Err(self
                .scenario
                .source
                .error(&["script"], "this build of teem lacks the `lua` feature")),
            None => Ok(()),
        }
    }

    fn dress(&mut self, groups: &[SpawnedGroup], is_substituted: bool) -> Result<(), LoadError> {
        for group in groups {
            if let Some(mut look) = Look::new(&self.scenario, group, &self.world, is_substituted)? {
                look.dress(&mut self.world, &self.handles);
                self.looks.push(look);
            }
        }
        Ok(())
    }
}

/// A scenario's level with the barriers that it starts with. Nobody is spawned.
pub(super) fn level_of(scenario: &Scenario) -> Result<Option<Level>, ScenarioError> {
    let overrides = Overrides { threads: 1, ..Overrides::default() };
    let (mut scenario, _) = scaled(scenario, None)?;
    scenario.source.loader = with_named_root(&scenario, scenario.source.loader.clone())?;
    let mut world = world_of(&scenario, &overrides, &settings_of(&scenario, &overrides)?)?;
    Timetable::new(&scenario, &mut world)?;
    Ok(world.level().cloned())
}

/// `loader`, with the root that a scenario names.
pub(super) fn with_named_root(
    Scenario { source, file, .. }: &Scenario,
    loader: Loader,
) -> Result<Loader, LoadError> {
    let Some(root) = &file.root else { return Ok(loader) };
    let root = loader.beside(&source.path, root);
    if !loader.is_folder(&root) {
        return Err(source.error(&["root"], format!("{}: there is no such folder", root.display())));
    }
    Ok(loader.root(root))
}

/// Adds the foci, columns, queues and seats, and the traps that stand still. `level` has no barriers.
fn furnish(
    Scenario { source, file, .. }: &Scenario,
    world: &mut World,
    level: Option<&Level>,
) -> Result<(), LoadError> {
    let foci = Vec::from_iter(file.foci.iter().map(|keys| keys.focus()));
    world.set_foci(&foci).map_err(|error| source.error(&["focus"], error))?;
    for (index, keys) in file.columns.iter().enumerate() {
        keys.add_to(world).map_err(|error| source.item_error("column", index, "name", error))?;
    }
    for (index, keys) in file.queues.iter().enumerate() {
        let added = keys.queue(file, level).and_then(|queue| world.add_queue(&queue));
        added.map_err(|error| source.item_error("queue", index, "line", error))?;
    }
    for (index, keys) in file.seats.iter().enumerate() {
        let refused = |error| source.item_error("seat", index, "positions", error);
        for seat in keys.seats(file, level).map_err(refused)? {
            world.add_seat(&seat).map_err(refused)?;
        }
    }
    let standing =
        file.traps.iter().filter(|keys| keys.on.is_none() && keys.course_items.is_none());
    for trap in standing.flat_map(|keys| keys.trap(file, level)) {
        world.add_trap(trap).map_err(|error| source.error(&["trap"], error))?;
    }
    Ok(())
}

fn settings_of(
    Scenario { source, file, .. }: &Scenario,
    overrides: &Overrides,
) -> Result<WorldSettings, LoadError> {
    let mut settings = WorldSettings::default();
    settings.seed = overrides.seed.unwrap_or(file.seed);
    settings.simd = overrides.simd;
    settings.threads = overrides.threads;
    settings.movement = overrides.movement.unwrap_or(file.movement());
    settings.filter = file.filter.settings();
    settings.water_level = file.water_level;
    settings.level = file.level.as_ref().map(|level| level.build(file, source)).transpose()?;
    settings.search_budget = file.search_budget.unwrap_or(settings.search_budget);
    Ok(settings)
}

fn world_of(
    scenario: &Scenario,
    overrides: &Overrides,
    settings: &WorldSettings,
) -> Result<World, ScenarioError> {
    World::new(settings).map_err(|error: Error| {
        let keys = Vec::from_iter(error.place().unwrap_or("threads").split('.'));
        match keys[0] {
            "threads" => ScenarioError::Overrides(error),
            "movement" if overrides.movement.is_some() => ScenarioError::Overrides(error),
            _ => scenario.source.error(&keys, &error).into(),
        }
    })
}

/// If any group is fed: a server with the same barriers, items, queues, seats and traps as the scenario's world.
fn server_of(
    scenario: &Scenario,
    overrides: &Overrides,
    settings: &WorldSettings,
    items: &Items,
) -> Result<Option<World>, ScenarioError> {
    if scenario.file.groups.iter().all(|group| group.feed.is_none()) {
        return Ok(None);
    }
    let mut settings = settings.clone();
    // It takes no pool of its own.
    settings.threads = settings.threads.min(1);
    let mut server = world_of(scenario, overrides, &settings)?;
    Timetable::new(scenario, &mut server)?;
    for loaded in &items.all {
        server.add_item(&loaded.item);
    }
    furnish(scenario, &mut server, settings.level.as_ref())?;
    Ok(Some(server))
}

/// The scenario with the overrides' number of characters and radius, and the size of each group.
fn resize(
    scenario: &Scenario,
    overrides: &Overrides,
) -> Result<(Scenario, Vec<usize>), ScenarioError> {
    check_range("the radius", overrides.radius.unwrap_or(1.0), 0.01, limits::RADIUS)
        .map_err(ScenarioError::Overrides)?;
    let (mut scenario, counts) = scaled(scenario, overrides.agents)?;
    for group in &mut scenario.file.groups {
        group.radius = overrides.radius.or(group.radius);
        for people in &mut group.mix {
            people.radius = overrides.radius.or(people.radius);
        }
    }
    // A fed character is in both worlds.
    let fed_groups =
        scenario.file.groups.iter().zip(&counts).filter(|(group, _)| group.feed.is_some());
    let fed: usize = fed_groups.map(|(_, count)| count).sum();
    let total: usize = counts.iter().sum();
    check_memory(format!("{total} characters"), (total + 2 * fed).saturating_mul(BYTES_EACH))
        .map_err(|error| scenario.source.error(&[], error))?;
    Ok((scenario, counts))
}

/// The scenario for this many characters, and the size of each group.
pub(super) fn scaled(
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
            let written = Scenario::parse(&write(total), &scenario.source.path)?;
            Scenario { is_built_in: true, ..written.with_changes(&scenario.changes)? }
        }
        None => scenario.clone(),
    };
    let mut counts = scale_counts(&resized.file.groups, total)
        .map_err(|cause| resized.source.error(&[], cause))?;
    // A very small crowd may have companions, but nobody for them to go with.
    for index in 0..counts.len() {
        let mut leaders = resized.file.accompanied(index);
        if leaders.clone().all(|leader| counts[leader] == 0)
            && let Some(leader) = leaders.next()
        {
            counts.swap(leader, index);
        }
    }
    Ok((resized, counts))
}
