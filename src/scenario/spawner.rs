//! Fills a world with a scenario's groups, one after another.

use std::ops::Range;

use teem_table::error::{invalid, unknown};
use teem_world::{Area, Character, Error, Goal, Handle, KindId, Level, Machine, Spawn, World};

use super::armoury::Armoury;
use super::cast::Cast;
use super::director::SpawnedGroup;
use super::equipment::GroupEquipment;
use super::feed::Feeds;
use super::inflow::Inflow;
use super::race::{self, Race};
use super::schema::{Aim, Feed, Group};
use super::{Overrides, Scenario, ScenarioError, roster};

/// Groups that look and behave alike share a kind, and so are batched together.
#[derive(Default)]
struct Kinds(Vec<(Character, Option<String>, KindId)>);

impl Kinds {
    fn find(
        &mut self,
        world: &mut World,
        character: &Character,
        (name, machine): (&Option<String>, &Machine),
    ) -> Result<KindId, Error> {
        if let Some(known) = self.0.iter().find(|known| known.0 == *character && known.1 == *name) {
            return Ok(known.2);
        }
        self.0.push((character.clone(), name.clone(), world.add_kind(character, machine)?));
        Ok(self.0[self.0.len() - 1].2)
    }
}

pub(super) struct Spawner<'a> {
    scenario: &'a Scenario,
    overrides: &'a Overrides,
    armoury: &'a Armoury,
    seed: u64,
    kinds: Kinds,
    remote_kinds: Kinds,
    /// Each group's places among the handles.
    members: Vec<Range<usize>>,
    pub world: World,
    pub feeds: Feeds,
    pub cast: Cast,
    pub handles: Vec<Handle>,
    pub inflows: Vec<Inflow>,
}

impl<'a> Spawner<'a> {
    pub fn new(
        (scenario, overrides, armoury): (&'a Scenario, &'a Overrides, &'a Armoury),
        seed: u64,
        world: World,
        feeds: Feeds,
    ) -> Self {
        let (kinds, remote_kinds, members, cast, handles, inflows) = Default::default();
        Self {
            scenario,
            overrides,
            armoury,
            seed,
            kinds,
            remote_kinds,
            members,
            world,
            feeds,
            cast,
            handles,
            inflows,
        }
    }

    /// Spawns those who start at `positions`. A group with a rate has none, and `count` to come.
    pub fn add_group(
        &mut self,
        index: usize,
        positions: &[[f32; 3]],
        count: usize,
    ) -> Result<SpawnedGroup, ScenarioError> {
        let (source, group) = (&self.scenario.source, &self.scenario.file.groups[index]);
        let (mut equipment, character) = (
            GroupEquipment::new(self.scenario, index, self.armoury)?,
            self.cast.find(
                source,
                (index, group),
                (self.armoury, self.world.level().and_then(Level::course)),
                self.overrides,
            )?,
        );
        // An empty name stands for none of them.
        let bits = |name: &String| if name.is_empty() { Ok(0) } else { character.part_bits(name) };
        let wardrobe = group
            .one_of
            .iter()
            .filter(|_| self.overrides.character.is_none())
            .map(|names| names.iter().map(bits).collect());
        equipment.wardrobe = wardrobe
            .collect::<Result<_, _>>()
            .map_err(|error| source.group_error(index, "one_of", error))?;
        let machine = self.scenario.machine(
            index,
            &group.behaviour,
            self.overrides.character.as_ref().map(|_| &character),
        )?;
        let aim_key = group.aim_keys().next().unwrap_or("");
        let refused = |error: Error| source.group_error(index, aim_key, error);
        let (world, kinds) = match group.feed {
            Some(_) => (&mut self.feeds.remote, &mut self.remote_kinds),
            None => (&mut self.world, &mut self.kinds),
        };
        let members = self.handles.len()..self.handles.len() + count;
        self.members.push(members.clone());
        let kind = kinds.find(world, &character, (&group.behaviour, &machine));
        let (mut kind, aim) = (
            kind.map_err(|error| self.scenario.misfit(index, &character, world, error))?,
            group.aim(),
        );
        let goal = match &aim {
            Aim::Goal(goal) => *goal,
            Aim::Route(route) => Goal::Route(world.add_route(route).map_err(refused)?),
            Aim::Opposite(_) => Goal::Stand,
            Aim::Race(leaves) => {
                let finish = world.level().and_then(Level::course).map(|course| course.finish());
                let finish = finish
                    .ok_or_else(|| refused(invalid("race", "needs a level that is a course")))?;
                if *leaves { Goal::Exit(finish) } else { Goal::Reach(finish) }
            }
            Aim::Follow(follow) => {
                let leader = self
                    .handles
                    .get(follow.id.wrapping_sub(1))
                    .filter(|&&leader| group.feed.is_none() && world.contains(leader));
                let absent = || {
                    source.group_error(index, "follow", format!("id {} is not someone that it can follow: ids count from 1 through the earlier groups, and a fed group cannot follow", follow.id))
                };
                Goal::Follow(*leader.ok_or_else(absent)?, follow.distance.unwrap_or(1.5))
            }
        };
        let mut random = roster::stream(self.seed, index, 1);
        if group.rate.is_some() {
            self.handles.resize(members.end, Handle::default());
            let inflow = Inflow::new(index, (kind, goal, equipment), members.clone(), random);
            inflow
                .check(group, world)
                .map_err(|(key, error)| source.group_error(index, key.unwrap_or(aim_key), error))?;
            self.inflows.push(inflow);
            return Ok(SpawnedGroup { index, kind, character, members });
        }
        equipment.lead_in = group.race.then(|| race::lead_in(&character));
        let spawn = |&position: &[f32; 3]| {
            let opposite = Area::new(
                [-position[0] - 0.25, -position[2] - 0.25],
                [0.25 - position[0], 0.25 - position[2]],
            );
            let spawn = roster::member(group, &equipment, position, &mut random).goal(match aim {
                Aim::Opposite(true) => Goal::Exit(opposite),
                Aim::Opposite(false) => Goal::Reach(opposite),
                _ => goal,
            });
            if group.flock.is_some() || group.attach.is_some() { spawn.fed() } else { spawn }
        };
        let mut handles = world.spawn(kind, positions.iter().map(spawn)).map_err(refused)?;
        equipment
            .give(world, &handles)
            .map_err(|error| source.group_error(index, "items", error))?;
        handles
            .iter()
            .filter(|_| group.race)
            .try_for_each(|&handle| Race::play(world, handle, "start"))
            .map_err(refused)?;
        if let Some(feed) = group.feed {
            (kind, handles) = self
                .add_twins((index, feed), (&character, &equipment), &handles)
                .map_err(refused)?;
        }
        self.carry(group, &handles).map_err(refused)?;
        self.handles.extend(handles);
        Ok(SpawnedGroup { index, kind, character, members: members.start..self.handles.len() })
    }

    fn add_twins(
        &mut self,
        (index, feed): (usize, Feed),
        (character, equipment): (&Character, &GroupEquipment),
        remote: &[Handle],
    ) -> Result<(KindId, Vec<Handle>), Error> {
        let (group, mut random) =
            (&self.scenario.file.groups[index], roster::stream(!self.seed, index, 1));
        let twins =
            remote.iter().flat_map(|&handle| self.feeds.remote.status(handle)).map(|status| {
                let twin = Spawn::at(status.position)
                    .heading(status.heading)
                    .radius(status.radius)
                    .groups(status.groups);
                roster::dressed(group, equipment, twin, &mut random).filtered(feed.filtering())
            });
        let kind = self.kinds.find(&mut self.world, character, (&None, &Machine::travel()))?;
        let local = self.world.spawn(kind, twins)?;
        self.feeds.link(remote, &local, feed, self.scenario.file.tick_rate);
        Ok((kind, local))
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
        let Some(attach) = group.attach.as_ref().filter(|_| self.overrides.character.is_none())
        else {
            return Ok(());
        };
        let earlier =
            || self.scenario.file.groups.iter().zip(&self.members[..self.members.len() - 1]);
        let named = earlier().filter(|other| other.0.name.as_ref() == Some(&attach.to));
        let parents: Vec<Handle> =
            named.flat_map(|other| &self.handles[other.1.clone()]).copied().collect();
        if !earlier().any(|other| other.0.name.as_ref() == Some(&attach.to)) {
            return Err(unknown(
                "earlier group named",
                &attach.to,
                earlier().filter_map(|other| other.0.name.as_deref()),
            ));
        }
        parents
            .into_iter()
            .zip(handles)
            .try_for_each(|(parent, &child)| self.world.attach(parent, &attach.hard_point, child))
    }
}
