//! Fills a world with a scenario's groups, one after another.

use teem_core::{Area, Character, Error, Goal, Handle, Kind, Spawn, World};

use super::cast::Cast;
use super::director::Troupe;
use super::feed::Feeds;
use super::inflow::Inflow;
use super::schema::{Aim, Behaviour};
use super::{Overrides, Scenario, ScenarioError, roster};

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
        self.0.push((
            character.clone(),
            behaviour,
            world.add_kind(character, &behaviour.machine())?,
        ));
        self.0[self.0.len() - 1].2
    }
}

pub(super) struct Muster<'a> {
    scenario: &'a Scenario,
    overrides: &'a Overrides,
    seed: u64,
    kinds: Kinds,
    remote_kinds: Kinds,
    pub world: World,
    pub feeds: Feeds,
    pub cast: Cast,
    pub handles: Vec<Handle>,
    pub inflows: Vec<Inflow>,
}

impl<'a> Muster<'a> {
    pub fn new(
        scenario: &'a Scenario,
        overrides: &'a Overrides,
        seed: u64,
        world: World,
        feeds: Feeds,
    ) -> Self {
        let (kinds, remote_kinds, cast, handles, inflows) = Default::default();
        Self {
            scenario,
            overrides,
            seed,
            kinds,
            remote_kinds,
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
    ) -> Result<Troupe, ScenarioError> {
        let (source, group) = (&self.scenario.source, &self.scenario.file.groups[index]);
        let character = self.cast.find(source, index, group, self.overrides)?;
        let aim_key = group.aim_keys().next().unwrap_or("");
        let refused = |error: Error| source.group_error(index, aim_key, error);
        let (world, kinds) = match group.feed {
            Some(_) => (&mut self.feeds.remote, &mut self.remote_kinds),
            None => (&mut self.world, &mut self.kinds),
        };
        let members = self.handles.len()..self.handles.len() + count;
        let (mut kind, aim) = (kinds.find(world, &character, group.behaviour), group.aim());
        let goal = match &aim {
            Aim::Goal(goal) => *goal,
            Aim::Route(route) => Goal::Route(world.add_route(route).map_err(refused)?),
            Aim::Opposite(_) => Goal::Stand,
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
            self.handles.resize(members.end, Handle::from_bits(0));
            let inflow = Inflow::new(index, kind, goal, members.clone(), random);
            inflow
                .check(group, world)
                .map_err(|(key, error)| source.group_error(index, key.unwrap_or(aim_key), error))?;
            self.inflows.push(inflow);
            return Ok(Troupe { index, kind, character, members });
        }
        let spawn = |&position: &[f32; 3]| {
            let opposite = Area::new(
                [-position[0] - 0.25, -position[2] - 0.25],
                [0.25 - position[0], 0.25 - position[2]],
            );
            roster::member(group, position, &mut random).goal(match aim {
                Aim::Opposite(true) => Goal::Exit(opposite),
                Aim::Opposite(false) => Goal::Reach(opposite),
                _ => goal,
            })
        };
        let mut handles = world.spawn(kind, positions.iter().map(spawn)).map_err(refused)?;
        if let Some(feed) = group.feed {
            let statuses = handles.iter().flat_map(|&handle| self.feeds.remote.status(handle));
            let twins = statuses.map(|status| {
                Spawn::at(status.position).heading(status.heading).radius(status.radius).fed()
            });
            kind = self.kinds.find(&mut self.world, &character, Behaviour::Travel);
            let local = self.world.spawn(kind, twins).map_err(refused)?;
            self.feeds.link(
                &std::mem::replace(&mut handles, local.clone()),
                &local,
                feed,
                self.scenario.file.tick_rate,
            );
        }
        self.handles.extend(handles);
        Ok(Troupe { index, kind, character, members: members.start..self.handles.len() })
    }
}
