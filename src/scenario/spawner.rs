//! Fills a world with a scenario's groups, one after another.

use std::ops::Range;

use super::bodies::{Body, body_of};
use super::characters::{Characters, Request};
use super::equipment::GroupEquipment;
use super::feeds::Feeds;
use super::inflow::GroupInflow;
use super::items::Items;
use super::mix::Mix;
use super::orders::SpawnedGroup;
use super::race::{self, Race};
use super::schema::{Aim, AttachKeys, File, Group};
use super::{Overrides, Scenario, ScenarioError, parties, starts};
use crate::checks::{invalid, unknown};
use crate::movement::Region;
use crate::studies::Inflow;
use crate::world::Random;
use crate::{Area, Character, Error, Goal, Handle, KindId, Level, Machine, World};

/// Metres either way from the point opposite a start that count as at it.
const OPPOSITE_REACH: f32 = 0.25;
/// The same for a spot of one's own, and the points that are tried for each.
const SPOT_REACH: f32 = 0.5;
const SPOT_TRIES: usize = 10_000;
/// Metres that a follower keeps within, and at which one who flees stops, unless their group says.
const FOLLOW_DISTANCE: f32 = 1.5;
const FLEE_DISTANCE: f32 = 50.0;

/// Groups that look and behave alike share a kind, and so are batched together.
#[derive(Default)]
struct Kinds(Vec<(Character, MachineName, KindId)>);

/// What tells one group's machine from another's. The default is that of [`Machine::travel`].
#[derive(Clone, Default, PartialEq)]
struct MachineName {
    behaviour: Option<String>,
    /// The one that it goes through first.
    queue: Option<String>,
    leaves_from_queue: bool,
}

impl MachineName {
    fn of(group: &Group) -> Self {
        Self {
            behaviour: group.behaviour.clone(),
            queue: if group.queues_first() { group.queue.clone() } else { None },
            leaves_from_queue: group.leaves_from_queue(),
        }
    }
}

impl Kinds {
    fn find(
        &mut self,
        world: &mut World,
        character: &Character,
        name: MachineName,
        machine: &Machine,
    ) -> Result<KindId, Error> {
        for (known_character, known_name, kind) in &self.0 {
            if known_character == character && *known_name == name {
                return Ok(*kind);
            }
        }
        let kind = world.add_kind(character, machine)?;
        self.0.push((character.clone(), name, kind));
        Ok(kind)
    }
}

/// The goal of a group, unless each member has its own. `earlier` are the members of the groups before it.
fn goal_of(
    file: &File,
    group: &Group,
    world: &mut World,
    earlier: &[Handle],
) -> Result<Goal, Error> {
    let other = |id: usize, verb: &str| {
        let other = earlier.get(id.wrapping_sub(1));
        let other = other.filter(|&&other| group.feed.is_none() && world.contains(other));
        let problem = format!(
            "is not someone that it can {verb}: ids count from 1 through the earlier groups, and a fed group cannot {verb}"
        );
        other.copied().ok_or_else(|| invalid(format!("id {id}"), problem))
    };
    if let Some(name) = &group.queue
        && !group.queues_first()
    {
        return file.queue_tag(name).map(Goal::Queue);
    }
    if let Some(name) = &group.seat {
        return file.seat_tag(name).map(Goal::Seat);
    }
    Ok(match group.aim() {
        Aim::Destination(destination) => destination.goal_in(world)?,
        Aim::Opposite(_) | Aim::OwnGoals(..) => Goal::Stand,
        Aim::Race(leaves) => {
            let course = world.level().and_then(Level::course);
            let finish =
                course.ok_or_else(|| invalid("race", "needs a level that is a course"))?.finish();
            goal_in(finish, leaves)
        }
        Aim::Follow(follow) => {
            Goal::Follow(other(follow.id, "follow")?, follow.distance.unwrap_or(FOLLOW_DISTANCE))
        }
        Aim::Flee(flee) => {
            Goal::Flee(other(flee.id, "flee")?, flee.distance.unwrap_or(FLEE_DISTANCE))
        }
    })
}

/// A spot of its own for each of so many bodies of a radius, anywhere in a region that has room for one.
fn own_spots(
    world: &World,
    region: &Region,
    count: usize,
    radius: f32,
    random: &mut Random,
) -> Result<Vec<Area>, Error> {
    let [min, max] = region.bounds().corners();
    let level = world.level().map(|level| (level, level.floor_in(region.clone())));
    let mut draw = || {
        let [x, z] = [0, 1].map(|axis| random.between(min[axis], max[axis]));
        let spot = Area::new([x - SPOT_REACH, z - SPOT_REACH], [x + SPOT_REACH, z + SPOT_REACH]);
        if region.depth([x, z]) < 0.0 {
            return None;
        }
        let Some((level, floor)) = &level else { return Some(spot) };
        let position = floor.ground([x, z])?;
        (level.clearance(position, radius).ok()? >= radius).then(|| spot.on_floor(position[1]))
    };
    let spot = |_| {
        (0..SPOT_TRIES)
            .find_map(|_| draw())
            .ok_or_else(|| invalid("own_goals", "has no room to stand in"))
    };
    (0..count).map(spot).collect()
}

fn opposite([x, _, z]: [f32; 3]) -> Area {
    Area::new([-x - OPPOSITE_REACH, -z - OPPOSITE_REACH], [OPPOSITE_REACH - x, OPPOSITE_REACH - z])
}

fn goal_in(area: Area, leaves: bool) -> Goal {
    if leaves { Goal::Exit(area) } else { Goal::Reach(area) }
}

pub(super) struct Spawner<'a> {
    scenario: &'a Scenario,
    overrides: &'a Overrides,
    items: &'a Items,
    seed: u64,
    kinds: Kinds,
    server_kinds: Kinds,
    /// Each group's places among the handles.
    pub members: Vec<Range<usize>>,
    pub world: World,
    pub feeds: Option<Feeds>,
    pub characters: Characters,
    pub handles: Vec<Handle>,
    pub inflows: Vec<GroupInflow>,
}

impl<'a> Spawner<'a> {
    pub fn new(
        scenario: &'a Scenario,
        overrides: &'a Overrides,
        items: &'a Items,
        seed: u64,
        world: World,
        feeds: Option<Feeds>,
    ) -> Self {
        Self {
            scenario,
            overrides,
            items,
            seed,
            kinds: Kinds::default(),
            server_kinds: Kinds::default(),
            members: Vec::new(),
            world,
            feeds,
            characters: Characters::default(),
            handles: Vec::new(),
            inflows: Vec::new(),
        }
    }

    /// The world that a group is simulated in, and its kinds.
    fn home_of(&mut self, group: &Group) -> (&mut World, &mut Kinds) {
        match &mut self.feeds {
            Some(feeds) if group.feed.is_some() => (&mut feeds.server, &mut self.server_kinds),
            _ => (&mut self.world, &mut self.kinds),
        }
    }

    /// Adds a kind for one of a group's characters, unless there is one.
    fn body(
        &mut self,
        index: usize,
        character: Character,
        mut equipment: GroupEquipment,
    ) -> Result<Body, ScenarioError> {
        let scenario = self.scenario;
        let group = &scenario.file.groups[index];
        let is_substituted = self.overrides.character.is_some() && !group.is_prop();
        if !is_substituted {
            // An empty name stands for none of them.
            let bits =
                |name: &String| if name.is_empty() { Ok(0) } else { character.part_bits(name) };
            let wardrobe: Result<_, _> =
                group.one_of.iter().map(|names| names.iter().map(bits).collect()).collect();
            equipment.wardrobe =
                wardrobe.map_err(|error| scenario.source.group_error(index, "one_of", error))?;
        }
        equipment.lead_in = (group.race && group.rate.is_none()).then(|| race::lead_in(&character));
        let loaded = self.characters.all.iter().find(|loaded| loaded.character == character);
        let model = loaded.expect("every character was found there").model.clone();
        let (world, kinds) = self.home_of(group);
        let machine = scenario.machine(index, is_substituted.then_some(&character), Some(world))?;
        let kind = kinds.find(world, &character, MachineName::of(group), &machine);
        let kind =
            kind.map_err(|error| scenario.misfit(index, &character, &model, world, error))?;
        Ok(Body { kind, character, equipment })
    }

    fn bodies(&mut self, index: usize, mix: &Mix) -> Result<Vec<Body>, ScenarioError> {
        let source = &self.scenario.source;
        let group = &self.scenario.file.groups[index];
        let mut equipment = GroupEquipment::new(self.scenario, index, self.items)?;
        equipment.mix = mix.clone();
        let course = self.world.level().and_then(Level::course);
        let characters = self.characters.find(Request {
            source,
            index,
            group,
            states: self.scenario.file.behaviour_of(group).map_or(&[], |keys| &keys.states),
            items: self.items,
            course,
            overrides: self.overrides,
        })?;
        characters
            .into_iter()
            .map(|character| self.body(index, character, equipment.clone()))
            .collect()
    }

    /// Spawns those who start at `positions`. A group with a rate has none, and `count` to come.
    pub fn add_group(
        &mut self,
        index: usize,
        positions: &[[f32; 3]],
        count: usize,
        mix: &Mix,
    ) -> Result<SpawnedGroup, ScenarioError> {
        let source = &self.scenario.source;
        let group = &self.scenario.file.groups[index];
        let aim_key = group.aim_keys().next().unwrap_or("");
        let refused = |error: Error| source.group_error(index, aim_key, error);
        let mut bodies = self.bodies(index, mix)?;
        let members = self.handles.len()..self.handles.len() + count;
        self.members.push(members.clone());
        let mut random = starts::member_stream(self.seed, index);
        let earlier = std::mem::take(&mut self.handles);
        let goal = goal_of(&self.scenario.file, group, self.home_of(group).0, &earlier);
        self.handles = earlier;
        let goal = goal.map_err(|error| match error.place() {
            Some(key @ ("shares" | "known")) => source.group_error(index, key, &error),
            _ => refused(error),
        })?;
        let parties = parties::of(&self.scenario.file, index, count, self.seed);
        let world = self.home_of(group).0;
        let radius = group.radius(&world.movement());

        if let Some((rate, area)) = group.rate.zip(group.area.as_ref()) {
            let inflow = Inflow::new(world, area.0.clone(), count, radius, rate, random)
                .map_err(|error| source.group_error(index, "area", error))?;
            world.check_goal(&goal).map_err(refused)?;
            self.inflows.push(GroupInflow {
                group: index,
                bodies: bodies.clone(),
                goal,
                members: members.clone(),
                inflow,
            });
            self.handles.resize(members.end, Handle::default());
            return Ok(SpawnedGroup { index, bodies, members, formations: Vec::new() });
        }

        let aim = group.aim();
        let spots = match &aim {
            Aim::OwnGoals(region, _) => {
                own_spots(world, region, positions.len(), radius, &mut random).map_err(refused)?
            }
            _ => Vec::new(),
        };
        let mut spawn = |member: usize| {
            let position = positions[member];
            let goal = match aim {
                Aim::Opposite(leaves) => goal_in(opposite(position), leaves),
                Aim::OwnGoals(_, leaves) => goal_in(spots[member], leaves),
                _ => goal,
            };
            let equipment = &body_of(&bodies, member).equipment;
            let spawn = starts::member(group, equipment, member, position, &mut random).goal(goal);
            match &group.formation {
                Some(keys) => {
                    let party = &parties[parties.partition_point(|party| party.end <= member)];
                    let first = positions[party.start];
                    let last = positions[party.end - 1];
                    let middle = [(first[0] + last[0]) / 2.0, (first[2] + last[2]) / 2.0];
                    spawn.goal(Goal::Stand).heading(parties::heading(group, keys, middle))
                }
                None if group.flock.is_some() || group.attach.is_some() => spawn.fed(),
                None => spawn,
            }
        };
        let mut handles = Vec::with_capacity(positions.len());
        while handles.len() < positions.len() {
            let kind = body_of(&bodies, handles.len()).kind;
            let rest = handles.len()..positions.len();
            let alike = rest.take_while(|&member| body_of(&bodies, member).kind == kind);
            handles.extend(world.spawn(kind, alike.map(&mut spawn)).map_err(refused)?);
        }
        bodies[0]
            .equipment
            .give(world, &handles)
            .map_err(|error| source.group_error(index, "items", error))?;
        let formations =
            parties::gather(group, &parties, &handles, goal, world).map_err(refused)?;
        if group.race {
            for &racer in &handles {
                Race::play(world, racer, "start").map_err(refused)?;
            }
        }
        if let Some((feed, feeds)) = group.feed.zip(self.feeds.as_mut()) {
            for Body { kind, character, .. } in &mut bodies {
                let twin_kind = self
                    .kinds
                    .find(&mut self.world, character, MachineName::default(), &Machine::travel())
                    .map_err(refused)?;
                feeds.map_kind(&self.world, *kind, twin_kind).map_err(refused)?;
                *kind = twin_kind;
            }
            handles = feeds
                .connect(&mut self.world, &handles, feed, self.scenario.file.tick_rate)
                .map_err(|error| source.group_error(index, "feed", error))?;
        }
        self.carry(group, &handles).map_err(refused)?;
        self.handles.extend(handles);
        Ok(SpawnedGroup { index, bodies, members: members.start..self.handles.len(), formations })
    }

    /// Has the members of a group that accompanies others join them.
    pub fn accompany(&mut self, index: usize, counts: &[usize]) -> Result<(), ScenarioError> {
        let handle =
            |(group, member): (usize, usize)| self.handles[self.members[group].start + member];
        let leaders = parties::leaders(&self.scenario.file, index, counts).into_iter().enumerate();
        let pairs = leaders.map(|(member, leader)| [handle(leader), handle((index, member))]);
        parties::accompany(pairs, &mut self.world)
            .map_err(|error| self.scenario.source.group_error(index, "accompany", error).into())
    }

    /// Makes a group a flock, or hangs each member from one of an earlier group.
    fn carry(&mut self, group: &Group, handles: &[Handle]) -> Result<(), Error> {
        if let Some(flock) = group.flock {
            let leader = self
                .handles
                .get(flock.id.wrapping_sub(1))
                .filter(|&&leader| self.world.contains(leader));
            let leader = leader.ok_or_else(|| {
                invalid(
                    format!("id {}", flock.id),
                    "is not of an earlier group that is there from the start",
                )
            })?;
            self.world.set_flock(*leader, handles, &flock.settings())?;
        }
        // Another character need not have the hard point.
        if let Some(attach) = &group.attach
            && self.overrides.character.is_none()
        {
            self.attach(attach, handles)?;
        }
        Ok(())
    }

    /// Hangs each of the latest group's members from one of an earlier group.
    fn attach(&mut self, attach: &AttachKeys, children: &[Handle]) -> Result<(), Error> {
        let earlier = &self.scenario.file.groups[..self.members.len() - 1];
        let is_named = |group: &Group| group.name.as_ref() == Some(&attach.to);
        if !earlier.iter().any(is_named) {
            let names = earlier.iter().filter_map(|group| group.name.as_deref());
            return Err(unknown("earlier group named", &attach.to, names));
        }
        let named = earlier.iter().zip(&self.members).filter(|(group, _)| is_named(group));
        let parents = named.flat_map(|(_, members)| &self.handles[members.clone()]);
        for (&parent, &child) in parents.zip(children) {
            self.world.attach(parent, &attach.hard_point, child)?;
        }
        Ok(())
    }
}
