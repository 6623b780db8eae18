//! The whole state of a world as bytes, and back.
//!
//! Everything is stored by name: fields, states, actions and animations. What can be worked out again is not stored.

pub(crate) mod plausible;
mod renumbering;
mod replacing;
pub mod seal;
mod services;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use renumbering::KindNumbers;
pub(crate) use renumbering::Renumbering;
use seal::refusal;
use serde::{Deserialize, Serialize};
use services::Services;
pub(crate) use tables::Restoring;
use tables::SavedTable;
use teem_animation::character;
use teem_animation::control::{Readiness, Repertoire};
use teem_navigation::avoid::Leaver;
use teem_navigation::level::Numbering;
use teem_navigation::route::Plans;
use teem_table::error::{damaged, require};
use teem_table::source::Source;
use teem_table::{Digest, Handle, Location, Sheet, Slots, limits};

use crate::items::SavedItem;
use crate::movement::{LinkRide, SavedBarrier, mesh_of, migrate_preset};
use crate::net::Farewell;
use crate::step::Clock;
use crate::table::Table;
use crate::{Error, Event, FilterSettings, Goal, Machine, Movement, World, WorldSettings, event};

/// The model of walking that settings are now for.
const WALKING_MODEL: u32 = 1;
/// The most seconds on a restored clock, and the most that a restored counter may have reached. No run gets near either.
const LATEST_TIME: f64 = 1e11;
const HIGHEST_COUNT: u64 = 1 << 62;

/// Adds anything that a snapshot can hold to a hash.
pub(crate) fn digest(value: &impl Serialize, digest: &mut Digest) {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("a vector takes any bytes");
    digest.update(&bytes);
}

pub(crate) fn state_names(machine: &Machine) -> Vec<String> {
    machine.states.iter().map(|state| state.name.clone()).collect()
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedKind {
    model: Source,
    states: Vec<String>,
    actions: Vec<String>,
    trackers: Vec<String>,
    animations: Vec<String>,
    /// Those that were still loading.
    loading: Vec<String>,
    is_removed: bool,
    steered: SavedTable,
    fed: SavedTable,
}

impl SavedKind {
    /// Its names alone.
    fn of(repertoire: &Repertoire, machine: &Machine) -> Self {
        let data = character::data(&repertoire.character);
        let animations = || repertoire.animations.iter().map(|bound| &bound.info);
        Self {
            model: data.model.source,
            states: state_names(machine),
            actions: repertoire
                .character
                .actions()
                .iter()
                .map(|action| action.name.clone())
                .collect(),
            trackers: data.trackers.iter().map(|tracker| tracker.name.clone()).collect(),
            animations: animations().map(|info| info.name.clone()).collect(),
            loading: animations()
                .filter(|info| info.readiness == Readiness::Loading)
                .map(|info| info.name.clone())
                .collect(),
            ..Self::default()
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    seed: u64,
    tick: u64,
    time: f64,
    spawned: u64,
    ticket: u32,
    history: u64,
    filter: FilterSettings,
    movement: Movement,
    /// Which model of walking that was set for. In the first, 0, a time gap went with other settings.
    walking_model: u32,
    search_budget: u32,
    water_level: Option<f32>,
    level: Option<Source>,
    /// A hash of the level's triangles.
    bake: Option<Source>,
    /// How the triangles that barriers have made are numbered in that bake.
    pieces: Numbering,
    barriers: Vec<SavedBarrier>,
    barriers_added: u64,
    plans: Plans,
    rides: Vec<LinkRide>,
    leavers: Vec<Leaver>,
    generations: Sheet,
    free_slots: Vec<u32>,
    kinds: Vec<SavedKind>,
    items: Vec<SavedItem>,
    events: Vec<Event>,
    services: Services,
    /// If it is being replicated.
    #[serde(skip_serializing_if = "Option::is_none")]
    farewells: Option<BTreeMap<Handle, Farewell>>,
}

impl World {
    /// Its whole state, versioned and checksummed. Assets are not in it, nor are commands that wait in a
    /// [`CommandSender`](crate::CommandSender).
    pub fn snapshot(&self) -> Vec<u8> {
        seal::seal(seal::WORLD, &self.saved())
    }

    fn saved(&self) -> Saved {
        let kind = |(repertoire, tables): (&Repertoire, &[Table])| SavedKind {
            is_removed: tables[0].is_vacant,
            steered: SavedTable::new(&tables[0]),
            fed: SavedTable::new(&tables[1]),
            ..SavedKind::of(repertoire, tables[0].behaviour.machines.machine())
        };
        let mesh = mesh_of(&self.movement.level);
        let (numbers, free) = self.crowd.slots.save();
        let mut generations = Sheet::new(self.crowd.slots.capacity());
        generations.put("generation", numbers);
        Saved {
            seed: self.seed,
            tick: self.clock.tick,
            time: self.clock.time,
            spawned: self.crowd.spawned,
            ticket: self.animation.ticket,
            history: self.events.history,
            filter: self.feeds.settings,
            movement: self.movement.settings,
            walking_model: WALKING_MODEL,
            search_budget: self.movement.search_budget,
            water_level: self.items.water_level,
            level: mesh.map(|mesh| mesh.source),
            bake: mesh.map(|mesh| mesh.layout()),
            pieces: mesh.map(|mesh| mesh.numbering()).unwrap_or_default(),
            barriers: self.movement.saved_barriers(),
            barriers_added: self.movement.barriers_added,
            plans: self.movement.planner.save(),
            rides: self.movement.rides.clone(),
            leavers: self.movement.leavers.clone(),
            generations,
            free_slots: free.to_vec(),
            kinds: self
                .animation
                .repertoires
                .iter()
                .zip(self.crowd.tables.chunks(2))
                .map(kind)
                .collect(),
            items: self.items.known.iter().map(SavedItem::of).collect(),
            events: self.events.pending.clone(),
            services: Services::of(self),
            farewells: self.ledger.is_kept().then(|| self.ledger.farewells.clone()),
        }
    }

    /// A hash of all the simulation's state and of every event so far, to compare runs by.
    /// It holds within one version of Teem.
    pub fn state_hash(&self) -> u64 {
        let mut hash = Digest::new();
        let Clock { tick, time } = self.clock;
        let events = event::fold(self.events.history, &self.events.pending);
        for word in [
            self.seed,
            tick,
            time.to_bits(),
            self.crowd.spawned,
            self.animation.ticket.into(),
            events,
        ] {
            hash.update(&word.to_le_bytes());
        }
        let animations =
            self.animation.repertoires.iter().flat_map(|repertoire| &repertoire.animations);
        for awaited in animations.filter(|bound| bound.clip.is_none()) {
            hash.update(awaited.info.name.as_bytes());
        }
        digest(&self.movement.saved_barriers(), &mut hash);
        digest(&self.movement.planner.save(), &mut hash);
        digest(&self.movement.rides, &mut hash);
        digest(&self.movement.leavers, &mut hash);
        digest(&Services::of(self), &mut hash);
        self.crowd.slots.digest(&mut hash);
        for table in &self.crowd.tables {
            SavedTable::digest(table, &mut hash);
        }
        hash.digest()
    }

    /// Goes on from a [snapshot](Self::snapshot), to the bit. Handles and ids that were good then are good again.
    ///
    /// This world must have the same level, and the same kinds, items, fields and custom filters in the same order, and the
    /// same columns. Its characters, routes, barriers, traps, timers, formations, queues and seats are replaced, as are its settings but for threads and SIMD.
    /// If the snapshot is refused, the error says why and nothing changes.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), Error> {
        self.take_saved(seal::unseal(seal::WORLD, snapshot)?)
    }

    fn take_saved(&mut self, saved: Saved) -> Result<(), Error> {
        let (mut new, loaded) = self.rebuilt(saved)?;
        // The old tables take these loads in, so that the restored ones stay as they were saved.
        std::mem::swap(&mut self.animation.repertoires, &mut new.animation.repertoires);
        for (kind, animation) in loaded {
            _ = self.wait_for(kind, animation);
        }
        std::mem::swap(self, &mut new);
        let old = new;
        self.animation.repertoires = old.animation.repertoires;
        self.animation.loads = old.animation.loads;
        self.feeds.custom = old.feeds.custom;
        self.extensions = old.extensions;
        self.workers = old.workers;
        self.commands = old.commands;
        self.pass_times = old.pass_times;
        self.keeps_past = old.keeps_past;
        self.animation.watch.handle = old.animation.watch.handle.filter(|&own| self.contains(own));
        Ok(())
    }

    /// A new world from a snapshot and this one's assets, and the loads that it has had already.
    fn rebuilt(&self, saved: Saved) -> Result<(World, Vec<(usize, usize)>), Error> {
        let Saved {
            seed,
            tick,
            time,
            spawned,
            barriers_added,
            filter,
            movement,
            search_budget,
            water_level,
            ..
        } = saved;
        let movement = if saved.walking_model == 0 { migrate_preset(movement) } else { movement };
        require(
            (0.0..LATEST_TIME).contains(&time)
                && tick.max(spawned).max(barriers_added) < HIGHEST_COUNT,
            "settings",
        )?;
        let tables = saved.kinds.iter().flat_map(|kind| [&kind.steered, &kind.fed]);
        let total = tables.map(SavedTable::rows).fold(0, usize::saturating_add);
        require(total <= limits::CHARACTERS, "the number of characters")?;
        let level = self.movement.uncut.clone();
        let mesh = mesh_of(&level);
        let is_former =
            saved.level.is_some() && saved.level == mesh.and_then(|mesh| mesh.former_source);
        if saved.level != mesh.map(|mesh| mesh.source) && !is_former {
            return Err(refusal("is of another level, or the level's file has changed"));
        }
        let settings = WorldSettings {
            seed,
            threads: 1,
            filter,
            movement,
            level,
            search_budget,
            water_level,
            ..WorldSettings::default()
        };
        let mut new = World::new(&settings).map_err(|_| damaged("settings"))?;
        new.clock = Clock { tick, time };
        new.crowd.spawned = spawned;
        new.animation.ticket = saved.ticket;
        new.animation.repertoires = self.animation.repertoires.clone();
        new.items.known = self.items.known.clone();
        new.events.history = saved.history;
        new.events.pending = saved.events;
        if saved.farewells.is_some() || self.ledger.is_kept() {
            new.ledger.keep();
        }
        new.ledger.farewells = saved.farewells.unwrap_or_default();
        require(new.ledger.farewells.values().all(Farewell::is_sound), "those who have gone")?;

        new.movement.barriers_added = barriers_added;
        new.movement.restore_barriers(&saved.barriers, &saved.pieces)?;
        let item_states = self.items.renumber(&saved.items)?;
        let is_same_bake = saved.bake == mesh_of(&new.movement.level).map(|mesh| mesh.layout());
        let plans = if is_same_bake { saved.plans } else { saved.plans.for_another_bake() };
        new.movement.restore_routes(plans, saved.rides)?;
        require(saved.leavers.iter().all(Leaver::is_plausible), "those who have left")?;
        new.movement.leavers = saved.leavers;
        let mut loaded = Vec::new();
        let numbers = new.take_kinds(saved.kinds, self, &item_states, is_same_bake, &mut loaded)?;
        new.take_slots(&saved.generations, saved.free_slots)?;
        new.renumber_events(&numbers)?;
        new.reserve(total);
        saved.services.restore(&mut new, self, &item_states, is_same_bake)?;
        new.check_machines()
            .map_err(|_| refusal("lacks a route that a state of this world leads along"))?;
        Ok((new, loaded))
    }

    /// Makes a table for each of `old`'s. Adds the kind and the index of each animation that had loaded to `loaded`.
    fn take_kinds(
        &mut self,
        saved: Vec<SavedKind>,
        old: &World,
        item_states: &[Renumbering],
        is_same_bake: bool,
        loaded: &mut Vec<(usize, usize)>,
    ) -> Result<Vec<KindNumbers>, Error> {
        if saved.len() > self.animation.repertoires.len() {
            return Err(refusal(format!(
                "has {} kinds, but this world has {}",
                saved.len(),
                self.animation.repertoires.len()
            )));
        }
        let mut kinds = saved.into_iter();
        let mut all_numbers = Vec::new();
        for (index, (repertoire, tables)) in
            self.animation.repertoires.iter_mut().zip(old.crowd.tables.chunks(2)).enumerate()
        {
            let machine = tables[0].behaviour.machines.machine();
            // One that had been removed is as one that had not been added yet.
            let kind = kinds
                .next()
                .filter(|kind| !kind.is_removed)
                .unwrap_or_else(|| SavedKind::of(repertoire, machine));
            let loading: BTreeSet<&String> = kind.loading.iter().collect();
            for name in &kind.animations {
                let animation = repertoire.find_or_bind(name).map_err(|_| {
                    refusal(format!("has animation {name:?}, which this world lacks"))
                })?;
                if !loading.contains(name) {
                    loaded.push((index, animation));
                }
            }
            let present = SavedKind::of(repertoire, machine);
            if kind.model != present.model || !present.trackers.starts_with(&kind.trackers) {
                return Err(refusal(format!(
                    "has another character as kind {index}, or its file has changed"
                )));
            }
            let numbers = KindNumbers {
                states: Renumbering::new("state", &kind.states, &present.states)?,
                actions: Renumbering::new("action", &kind.actions, &present.actions)?,
                animations: Renumbering::new("animation", &kind.animations, &present.animations)?,
            };
            let restoring = Restoring {
                states: numbers.states.clone(),
                actions: numbers.actions.after_none(),
                animations: numbers.animations.after_none(),
                items: &self.items.known[..item_states.len()],
                item_states,
                mesh: mesh_of(&self.movement.level),
                is_same_bake,
                legs: self.movement.planner.legs.len(),
                custom_filters: old.feeds.custom.len(),
            };
            for (saved, fed) in [(kind.steered, false), (kind.fed, true)] {
                let mut table = Table::new(
                    tables[0].kind,
                    &repertoire.character,
                    machine,
                    fed,
                    &old.extensions.columns,
                )?;
                table.is_vacant = tables[0].is_vacant && !fed;
                if tables[0].is_vacant && saved.rows() > 0 {
                    return Err(refusal(format!("has kind {index}, which this world has removed")));
                }
                saved.restore(&mut table, &restoring)?;
                self.crowd.tables.push(table);
            }
            all_numbers.push(numbers);
        }
        Ok(all_numbers)
    }

    /// Takes the handles, which must be those of its tables.
    fn take_slots(&mut self, generations: &Sheet, free: Vec<u32>) -> Result<(), Error> {
        let living = self.crowd.tables.iter().zip(0..).flat_map(|(own, table)| {
            own.handles.iter().zip(0..).map(move |(&handle, row)| (handle, Location { table, row }))
        });
        let listed = living.clone().count() + free.len();
        require(generations.rows <= listed || generations.is_backed(), "handles")?;
        self.crowd.slots = Slots::restore(generations.get("generation")?, free, living)
            .ok_or_else(|| damaged("handles"))?;
        Ok(())
    }

    /// Routes are replaced, so those that states name must still be there.
    fn check_machines(&self) -> Result<(), Error> {
        let goals =
            self.crowd.tables.iter().flat_map(|table| table.behaviour.machines.machine().goals());
        goals
            .filter(|goal| matches!(goal, Goal::Route(_)))
            .try_for_each(|goal| self.check_goal(&goal))
    }
}
