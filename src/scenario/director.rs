//! Gives a scenario's groups their orders, and starts their loads in the background.

use std::ops::Range;

use crate::LoadError;
use crate::checks::{check_range, invalid};
use crate::groups::FormationId;
use crate::{
    Animation, ClipLoad, Error, Handle, KindId, Machine, Spawn, Target, World, WorldSettings,
};

use super::armoury::Armoury;
use super::bodies::Body;
use super::feeds::Feeds;
use super::schema::{AnimationKeys, ClipFile, Order};
use super::{Scenario, roster};

/// One order to one group.
struct Duty {
    order: Order,
    /// Its file, line and table, to put before an error.
    place: String,
    /// Each member's delay and index among the handles, soonest first.
    turns: Vec<(f32, usize)>,
    /// How many turns have been taken, over all rounds.
    taken: usize,
    /// For an order to formations, whose turns are indices among these: the radius of their bodies, and whether they are on the server.
    formations: Option<(Vec<FormationId>, f32, bool)>,
}

#[derive(Default)]
pub(super) struct Director(Vec<Duty>);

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

impl Director {
    /// Takes a group's orders, after trying each on a stand-in. There are `ids` characters in all. A character that
    /// is substituted for the group's own gets no orders about its animation.
    pub fn add(
        &mut self,
        scenario: &Scenario,
        spawned: &SpawnedGroup,
        world: &mut World,
        (ids, seed, is_substituted): (usize, u64, bool),
        armoury: &Armoury,
    ) -> Result<(), LoadError> {
        let (source, group) = (&scenario.source, &scenario.file.groups[spawned.index]);
        let mut loading = Vec::new();
        for (index, keys) in group
            .clip_files
            .iter()
            .enumerate()
            .filter(|file| file.1.background.is_some() && !is_substituted)
        {
            for kind in spawned.kinds() {
                let name = start_load(scenario, (spawned.index, kind), keys, world)
                    .map_err(|error| source.part_error(spawned.index, "clip_file", index, error))?;
                loading.extend(Some(name).filter(|name| !loading.contains(name)));
            }
        }
        let aims = group.trackers.iter().enumerate().filter_map(|(index, keys)| {
            Some(("tracker", index, Order::aiming(&keys.name, keys.target?)))
        });
        let orders =
            group.orders.iter().enumerate().map(|(index, order)| ("order", index, order.clone()));
        let mut random = roster::order_stream(seed, spawned.index);
        for (list, index, order) in
            aims.chain(orders).filter(|order| order.2.is_logic() || !is_substituted)
        {
            let is_for_formations = order.is_for_formations();
            let takers = if is_for_formations {
                0..spawned.formations.len()
            } else {
                spawned.members.clone()
            };
            let mut turns =
                Vec::from_iter(takers.map(|taker| (order.spread * random.unit(), taker)));
            let radius = group.radius(&world.movement());
            turns.sort_by(|a, b| a.0.total_cmp(&b.0));
            let duty = Duty {
                order,
                place: source.part_error(spawned.index, list, index, "it failed:").to_string(),
                turns,
                taken: 0,
                formations: is_for_formations
                    .then(|| (spawned.formations.clone(), radius, group.feed.is_some())),
            };
            for body in &spawned.bodies {
                duty.rehearse(body, world, &loading, (ids, armoury))
                    .map_err(|error| source.part_error(spawned.index, list, index, error))?;
            }
            self.0.push(duty);
        }
        Ok(())
    }

    /// How many turns each order has taken.
    pub fn progress(&self) -> impl Iterator<Item = &usize> {
        self.0.iter().map(|duty| &duty.taken)
    }

    /// Takes those numbers, and tells whether there is one for each.
    pub fn restore(&mut self, taken: &[usize]) -> bool {
        self.0.iter_mut().zip(taken).for_each(|(duty, &taken)| duty.taken = taken);
        self.0.len() == taken.len()
    }

    /// Gives the orders that are due by `now`.
    pub fn step(
        &mut self,
        (world, feeds): (&mut World, &mut Option<Feeds>),
        (handles, armoury): (&[Handle], &Armoury),
        now: f64,
    ) -> Result<(), Error> {
        for Duty { order, place, turns, taken, formations } in
            self.0.iter_mut().filter(|duty| !duty.turns.is_empty())
        {
            let find = |id: usize| Some(handles[id - 1]).filter(|&handle| world.contains(handle));
            let target = target_of(order, |id| Ok(find(id)))?;
            let leader = order.by.as_ref().and_then(|by| find(by.id));
            while *taken < turns.len() || order.every.is_some() {
                let (round, (delay, member)) = (*taken / turns.len(), turns[*taken % turns.len()]);
                let time = f64::from(order.at)
                    + f64::from(delay)
                    + round as f64 * f64::from(order.every.unwrap_or(0.0));
                if let Some((formations, radius, is_fed)) = formations {
                    if time > now {
                        break;
                    }
                    let world = feeds
                        .as_mut()
                        .filter(|_| *is_fed)
                        .map_or(&mut *world, |feeds| &mut feeds.server);
                    // A program may have removed it.
                    if world.formation(formations[member]).is_ok() {
                        let given = order.give_to_formation(world, formations[member], *radius);
                        given.map_err(|error| invalid(&*place, error.to_string()))?;
                    }
                    *taken += 1;
                    continue;
                }
                // A standing order waits for its member, and for its target.
                let waits = !has_come(handles[member])
                    || order.target.is_some() && target.is_none()
                    || order.by.is_some() && leader.is_none();
                if time > now || order.is_standing() && waits {
                    break;
                }
                let original_victim =
                    order.attack.and_then(|id| feeds.as_ref()?.original_of(handles[id - 1]));
                let original = feeds.as_mut().filter(|_| order.is_logic()).and_then(|feeds| {
                    Some((feeds.original_of(handles[member])?, &mut feeds.server))
                });
                let victim = order.attack.and_then(|id| match original.is_some() {
                    true => original_victim,
                    false => Some(handles[id - 1]),
                });
                let (handle, world) = original.unwrap_or((handles[member], &mut *world));
                let victim = victim.filter(|&victim| world.contains(victim));
                let given = match order.is_logic() {
                    _ if !world.contains(handle) => Ok(()),
                    true => order.give_logic(world, handle, armoury, victim),
                    false => order.give(world, handle, target, leader),
                };
                given.map_err(|error| invalid(&*place, error.to_string()))?;
                *taken += 1;
            }
        }
        Ok(())
    }
}

impl Duty {
    /// Finds what is wrong with it before the run, and bakes what it plays so that no tick has to.
    fn rehearse(
        &self,
        body: &Body,
        world: &mut World,
        loading: &[String],
        (ids, armoury): (usize, &Armoury),
    ) -> Result<(), Error> {
        let (order, mut settings) = (&self.order, WorldSettings::default());
        order.check()?;
        settings.threads = 1;
        let mut stage = World::new(&settings)?;
        let kind = stage.add_kind(&body.character, &Machine::travel())?;
        let stand_in = stage.spawn(kind, [Spawn::at([0.0; 3])])?[0];
        if let Some((formations, radius, _)) = &self.formations {
            let most =
                formations.iter().flat_map(|&own| world.formation(own)).map(|own| own.count).max();
            order.shape(*radius)?.iter().try_for_each(|shape| {
                shape.positions(most.unwrap_or(0), [0.0; 3], 0.0).map(drop)
            })?;
            return order.march.iter().try_for_each(|keys| {
                keys.march().and(keys.goal()).and_then(|goal| world.check_goal(&goal))
            });
        }
        check_range("the id to attack", order.attack.unwrap_or(1) as f32, 1.0, ids.max(1) as f32)?;
        if order.is_logic() {
            armoury.arms.iter().for_each(|arm| _ = stage.add_item(&arm.item));
            return order.give_logic(&mut stage, stand_in, armoury, None);
        }
        for name in loading {
            // All that matters here is that the name is known.
            stage.preloads_mut(kind)?.add("", 30.0, 1)?;
            stage.load_animation(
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
        order.give(&mut stage, stand_in, target, None)?;
        match &order.play {
            Some(name) if !world.animations(body.kind)?.any(|known| known.name == *name) => {
                world.add_animation(body.kind, &body.character.animation(name))
            }
            _ => Ok(()),
        }
    }
}

/// Starts a file's load, unless another group of the kind has, and returns the name of its animation.
fn start_load(
    scenario: &Scenario,
    (group, kind): (usize, KindId),
    keys: &ClipFile,
    world: &mut World,
) -> Result<String, Error> {
    let ((clip, name), background) = keys
        .single()
        .zip(keys.background)
        .ok_or_else(|| invalid("background", "needs a clip or a name"))?;
    let (path, arrives) = (scenario.source.beside(&keys.file), background.arrives.unwrap_or(1.0));
    check_range("arrives", arrives, 0.0, f32::MAX)?;
    // Reading it here too finds a missing file at once, and lets a snapshot know the file.
    scenario.source.loader.read_file(&path).map_err(|error| Error::Load(error.to_string()))?;
    if world.animations(kind)?.all(|known| known.name != name) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        world.preloads_mut(kind)?.add(stem, background.frame_rate, background.frames)?;
        let animations = &scenario.file.groups[group].animations;
        let animation = animations
            .iter()
            .find(|animation| animation.name == name)
            .map_or(Animation::new(&name, &clip), |keys: &AnimationKeys| {
                keys.animation(Some(clip))
            });
        let loader = scenario.source.loader.unrecorded();
        let load = ClipLoad::new(path, move |path| loader.load_model(path))
            .binding(keys.binding())
            .at_tick((arrives * scenario.file.tick_rate).round() as u64);
        world.load_animation(kind, &animation, load)?;
    }
    Ok(name)
}
