//! Gives a scenario's groups their orders, and starts their loads in the background.

use std::ops::Range;

use crate::LoadError;
use crate::checks::{check_range, invalid};
use crate::groups::FormationId;
use crate::{
    Animation, ClipLoad, Error, Handle, KindId, Machine, Spawn, Target, World, WorldSettings,
};

use super::bodies::Body;
use super::feeds::Feeds;
use super::items::Items;
use super::schema::{ClipFile, Order};
use super::{Scenario, starts};

/// One order to one group.
struct GroupOrder {
    order: Order,
    /// Its file, line and table, to put before an error.
    place: String,
    /// Each member's delay and index among the handles, soonest first.
    turns: Vec<(f32, usize)>,
    /// How many turns have been taken, over all rounds.
    taken: usize,
    /// For an order to formations, whose turns are indices among these.
    formations: Option<Formations>,
}

/// Those of one group.
struct Formations {
    ids: Vec<FormationId>,
    /// Metres, of their widest bodies.
    radius: f32,
    /// Whether they are on the server.
    is_fed: bool,
}

/// What is the same for all groups when their orders are taken.
pub(super) struct Context<'a> {
    pub scenario: &'a Scenario,
    pub items: &'a Items,
    /// How many characters there are in all.
    pub ids: usize,
    pub seed: u64,
    /// Whether one character replaces the groups' own. It gets no orders about its animation.
    pub is_substituted: bool,
}

/// Where orders are given, and to whom.
pub(super) struct Recipients<'a> {
    pub world: &'a mut World,
    pub feeds: Option<&'a mut Feeds>,
    pub handles: &'a [Handle],
    pub items: &'a Items,
}

#[derive(Default)]
pub(super) struct Orders(Vec<GroupOrder>);

/// A group, once it is in the world.
pub(super) struct SpawnedGroup {
    pub index: usize,
    pub bodies: Vec<Body>,
    /// Its members' indices among the handles.
    pub members: Range<usize>,
    pub formations: Vec<FormationId>,
}

impl SpawnedGroup {
    pub fn kinds(&self) -> impl Iterator<Item = KindId> {
        self.bodies.iter().map(|body| body.kind)
    }
}

/// Whether a member has come yet. It may have left again.
fn has_come(handle: Handle) -> bool {
    handle.to_bits() != 0
}

fn target_of(
    order: &Order,
    find: impl Fn(usize) -> Result<Option<Handle>, Error>,
) -> Result<Option<Target>, Error> {
    Ok(order.target.map(|target| target.target(find)).transpose()?.flatten())
}

impl Orders {
    /// Takes a group's orders, after trying each on a stand-in.
    pub fn add(
        &mut self,
        context: &Context,
        spawned: &SpawnedGroup,
        world: &mut World,
    ) -> Result<(), LoadError> {
        let &Context { scenario, seed, is_substituted, .. } = context;
        let source = &scenario.source;
        let group = &scenario.file.groups[spawned.index];
        let loading =
            if is_substituted { Vec::new() } else { start_loads(scenario, spawned, world)? };
        let aims = group.trackers.iter().enumerate().filter_map(|(index, keys)| {
            Some(("tracker", index, Order::aiming(&keys.name, keys.target?)))
        });
        let orders =
            group.orders.iter().enumerate().map(|(index, order)| ("order", index, order.clone()));
        let mut random = starts::order_stream(seed, spawned.index);
        for (list, index, order) in aims.chain(orders) {
            if is_substituted && !order.is_logic() {
                continue;
            }
            let is_for_formations = order.is_for_formations();
            let takers = if is_for_formations {
                0..spawned.formations.len()
            } else {
                spawned.members.clone()
            };
            let mut turns =
                Vec::from_iter(takers.map(|taker| (order.spread * random.unit(), taker)));
            turns.sort_by(|a, b| a.0.total_cmp(&b.0));
            let group_order = GroupOrder {
                order,
                place: source.part_error(spawned.index, list, index, "it failed:").to_string(),
                turns,
                taken: 0,
                formations: is_for_formations.then(|| Formations {
                    ids: spawned.formations.clone(),
                    radius: group.radius(&world.movement()),
                    is_fed: group.feed.is_some(),
                }),
            };
            for body in &spawned.bodies {
                group_order
                    .try_out(body, world, &loading, context)
                    .map_err(|error| source.part_error(spawned.index, list, index, error))?;
            }
            self.0.push(group_order);
        }
        Ok(())
    }

    /// How many turns each order has taken.
    pub fn progress(&self) -> impl Iterator<Item = &usize> {
        self.0.iter().map(|group_order| &group_order.taken)
    }

    /// Takes those numbers, and tells whether there is one for each.
    pub fn restore(&mut self, taken: &[usize]) -> bool {
        for (group_order, &taken) in self.0.iter_mut().zip(taken) {
            group_order.taken = taken;
        }
        self.0.len() == taken.len()
    }

    /// Gives the orders that are due by `now`.
    pub fn step(&mut self, recipients: &mut Recipients, now: f64) -> Result<(), Error> {
        for group_order in &mut self.0 {
            if group_order.turns.is_empty() {
                continue;
            }
            group_order.give_due(recipients, now)?;
        }
        Ok(())
    }
}

impl Recipients<'_> {
    /// The character of an id, if it is in the world.
    fn find(&self, id: usize) -> Option<Handle> {
        Some(self.handles[id - 1]).filter(|&handle| self.world.contains(handle))
    }

    /// Gives an order of logic where a member is simulated, which for a fed one is on the server.
    fn give_logic(&mut self, order: &Order, member: Handle) -> Result<(), Error> {
        let mut world = &mut *self.world;
        let mut handle = member;
        let mut victim = order.attack.map(|id| self.handles[id - 1]);
        if let Some(feeds) = &mut self.feeds
            && let Some(original) = feeds.original_of(member)
        {
            handle = original;
            victim = victim.and_then(|twin| feeds.original_of(twin));
            world = &mut feeds.server;
        }
        if !world.contains(handle) {
            return Ok(());
        }
        let victim = victim.filter(|&victim| world.contains(victim));
        order.give_logic(world, handle, self.items, victim)
    }

    fn give_to_formation(
        &mut self,
        order: &Order,
        formations: &Formations,
        index: usize,
    ) -> Result<(), Error> {
        let world = match &mut self.feeds {
            Some(feeds) if formations.is_fed => &mut feeds.server,
            _ => &mut *self.world,
        };
        let id = formations.ids[index];
        // A program may have removed it.
        if world.formation(id).is_err() {
            return Ok(());
        }
        order.give_to_formation(world, id, formations.radius)
    }
}

impl GroupOrder {
    /// Whose turn is next, if that is due by `now`.
    fn next_due(&self, now: f64) -> Option<usize> {
        let round = self.taken / self.turns.len();
        if round > 0 && self.order.every.is_none() {
            return None;
        }
        let (delay, taker) = self.turns[self.taken % self.turns.len()];
        let time = f64::from(self.order.at)
            + f64::from(delay)
            + round as f64 * f64::from(self.order.every.unwrap_or(0.0));
        if time > now { None } else { Some(taker) }
    }

    /// Takes every turn that is due by `now`.
    fn give_due(&mut self, recipients: &mut Recipients, now: f64) -> Result<(), Error> {
        let order = &self.order;
        let target = target_of(order, |id| Ok(recipients.find(id)))?;
        let leader = order.by.as_ref().and_then(|by| recipients.find(by.id));
        let lacks_someone =
            order.target.is_some() && target.is_none() || order.by.is_some() && leader.is_none();
        while let Some(taker) = self.next_due(now) {
            let given = if let Some(formations) = &self.formations {
                recipients.give_to_formation(order, formations, taker)
            } else {
                let member = recipients.handles[taker];
                // A standing order waits for its member, and for its target.
                if order.is_standing() && (!has_come(member) || lacks_someone) {
                    break;
                }
                if order.is_logic() {
                    recipients.give_logic(order, member)
                } else if recipients.world.contains(member) {
                    order.give(recipients.world, member, target, leader)
                } else {
                    Ok(())
                }
            };
            given.map_err(|error| invalid(&self.place, error.to_string()))?;
            self.taken += 1;
        }
        Ok(())
    }

    /// Finds what is wrong with it before the run, and bakes what it plays so that no tick has to.
    fn try_out(
        &self,
        body: &Body,
        world: &mut World,
        loading: &[String],
        context: &Context,
    ) -> Result<(), Error> {
        let &Context { ids, items, .. } = context;
        let order = &self.order;
        order.check()?;
        let mut settings = WorldSettings::default();
        settings.threads = 1;
        let mut trial = World::new(&settings)?;
        let kind = trial.add_kind(&body.character, &Machine::travel())?;
        let stand_in = trial.spawn(kind, [Spawn::at([0.0; 3])])?[0];
        if let Some(formations) = &self.formations {
            let statuses = formations.ids.iter().flat_map(|&id| world.formation(id));
            let largest = statuses.map(|status| status.count).max().unwrap_or(0);
            if let Some(shape) = order.shape(formations.radius)? {
                shape.positions(largest, [0.0; 3], 0.0)?;
            }
            if let Some(keys) = &order.march {
                keys.march()?;
                world.check_goal(&keys.goal()?)?;
            }
            return Ok(());
        }
        check_range("the id to attack", order.attack.unwrap_or(1) as f32, 1.0, ids.max(1) as f32)?;
        if order.is_logic() {
            for loaded in &items.all {
                trial.add_item(&loaded.item);
            }
            return order.give_logic(&mut trial, stand_in, items, None);
        }
        for name in loading {
            // All that matters here is that the name is known.
            trial.preloads_mut(kind)?.add("", 30.0, 1)?;
            trial.load_animation(
                kind,
                &Animation::new(name, ""),
                ClipLoad::new("", |_| Err("unused")),
            )?;
        }
        let target = target_of(order, |id| {
            check_range("the target's id", id as f32, 1.0, ids as f32).map(|()| Some(stand_in))
        })?;
        if let Some(by) = &order.by {
            check_range("the id that controls it", by.id as f32, 1.0, ids as f32)?;
        }
        order.give(&mut trial, stand_in, target, None)?;
        match &order.play {
            Some(name) if !world.animations(body.kind)?.any(|known| known.name == *name) => {
                world.add_animation(body.kind, &body.character.animation(name))
            }
            _ => Ok(()),
        }
    }
}

/// Starts a group's loads in the background, and returns the names of their animations.
fn start_loads(
    scenario: &Scenario,
    spawned: &SpawnedGroup,
    world: &mut World,
) -> Result<Vec<String>, LoadError> {
    let mut names = Vec::new();
    for (index, keys) in scenario.file.groups[spawned.index].clip_files.iter().enumerate() {
        if keys.background.is_none() {
            continue;
        }
        for kind in spawned.kinds() {
            let name = start_load(scenario, spawned.index, kind, keys, world).map_err(|error| {
                scenario.source.part_error(spawned.index, "clip_file", index, error)
            })?;
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    Ok(names)
}

/// Starts a file's load, unless another group of the kind has, and returns the name of its animation.
fn start_load(
    scenario: &Scenario,
    group: usize,
    kind: KindId,
    keys: &ClipFile,
    world: &mut World,
) -> Result<String, Error> {
    let (Some((clip, name)), Some(background)) = (keys.single(), keys.background) else {
        return Err(invalid("background", "needs a clip or a name"));
    };
    let path = scenario.source.beside(&keys.file);
    let arrives = background.arrives.unwrap_or(1.0);
    check_range("arrives", arrives, 0.0, f32::MAX)?;
    // Reading it here too finds a missing file at once, and lets a snapshot know the file.
    scenario.source.loader.read_file(&path).map_err(|error| Error::Load(error.to_string()))?;
    if world.animations(kind)?.all(|known| known.name != name) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        world.preloads_mut(kind)?.add(stem, background.frame_rate, background.frames)?;
        let animations = &scenario.file.groups[group].animations;
        let animation = match animations.iter().find(|keys| keys.name == name) {
            Some(keys) => keys.animation(Some(clip)),
            None => Animation::new(&name, &clip),
        };
        let loader = scenario.source.loader.unrecorded();
        let load = ClipLoad::new(path, move |path| loader.load_model(path))
            .binding(keys.binding())
            .at_tick((arrives * scenario.file.tick_rate).round() as u64);
        world.load_animation(kind, &animation, load)?;
    }
    Ok(name)
}
