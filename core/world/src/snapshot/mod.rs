//! The whole state of a world as bytes, and back.
//!
//! Everything is stored by name: fields, states, actions and animations. What can be worked out again is not stored.

mod plausible;
mod renumbering;
pub mod seal;
mod services;
mod sheet;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use renumbering::{KindNumbers, Renumbering};
use seal::refusal;
use serde::{Deserialize, Serialize};
use services::Services;
use sheet::Sheet;
use tables::{SavedTable, Setting};
use teem_animation::character;
pub(crate) use teem_animation::control::{Readiness, Repertoire};
use teem_navigation::Movement;
use teem_navigation::level::geometry::Polygon;
use teem_navigation::level::{BarrierShape, Level};
use teem_navigation::route::{Planner, Plans};
use teem_table::source::Source;
use teem_table::{Digest, Error, Location, Slots, limits};

use super::movement::passes::mesh_of;
use super::table::Table;
use super::{BarrierId, Event, World, WorldSettings};
use crate::world::State;
use crate::{FilterSettings, Item, Machine};

fn damaged(what: &str) -> Error {
    refusal(format!("is damaged: what it holds as {what} makes no sense"))
}

/// Refuses a snapshot whose part called `what` is not sound.
fn require(is_sound: bool, what: &str) -> Result<(), Error> {
    is_sound.then_some(()).ok_or_else(|| damaged(what))
}

/// Adds anything that a snapshot can hold to a hash.
pub(crate) fn digest(value: &impl Serialize, digest: &mut Digest) {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("a vector takes any bytes");
    digest.update(&bytes);
}

fn state_names(machine: &Machine) -> Vec<String> {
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
    steered: SavedTable,
    fed: SavedTable,
}

impl SavedKind {
    /// Its names alone.
    fn of(repertoire: &Repertoire, machine: &Machine) -> Self {
        let (data, animations) = (character::data(&repertoire.character), || {
            repertoire.animations.iter().map(|bound| &bound.info)
        });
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

#[derive(PartialEq, Serialize, Deserialize)]
struct SavedItem {
    name: String,
    models: Vec<Option<Source>>,
    states: Vec<String>,
}

impl SavedItem {
    fn of(item: &Item) -> Self {
        let models = item.0.shapes.iter().map(|shape| {
            shape.as_ref().map(|shape| character::data(&shape.character).model.source)
        });
        Self {
            name: item.settings().name.clone(),
            models: models.collect(),
            states: state_names(item.machine()),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct SavedBarrier {
    id: BarrierId,
    polygon: Vec<[f32; 2]>,
    floor: Option<f32>,
    closed: bool,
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
    search_budget: u32,
    water_level: Option<f32>,
    level: Option<Source>,
    /// A hash of the level's triangles.
    bake: Option<Source>,
    cuts: Vec<Vec<[f32; 2]>>,
    barriers: Vec<SavedBarrier>,
    barriers_added: u64,
    plans: Plans,
    generations: Sheet,
    free_slots: Vec<u32>,
    kinds: Vec<SavedKind>,
    items: Vec<SavedItem>,
    events: Vec<Event>,
    services: Services,
}

impl World {
    /// Its whole state, versioned and checksummed. Assets are not in it, nor are commands that wait in a
    /// [`CommandSender`](crate::CommandSender).
    pub fn snapshot(&self) -> Vec<u8> {
        let (state, mesh) = (&self.state, mesh_of(&self.state.level));
        let kind = |(repertoire, tables): (&Repertoire, &[Table])| SavedKind {
            steered: SavedTable::new(&tables[0]),
            fed: SavedTable::new(&tables[1]),
            ..SavedKind::of(repertoire, tables[0].machines.machine())
        };
        let barrier = |(&id, (shape, closed)): (&BarrierId, &(BarrierShape, bool))| SavedBarrier {
            id,
            polygon: shape.polygon.0.iter().map(|&point| point.into()).collect(),
            floor: shape.floor,
            closed: *closed,
        };
        let (mut generations, (numbers, free)) =
            (Sheet::new(state.slots.capacity()), state.slots.save());
        generations.put("generation", numbers);
        let State {
            seed,
            tick,
            time,
            spawned,
            ticket,
            history,
            filter,
            movement,
            search_budget,
            water_level,
            barriers_added,
            ..
        } = *state;
        let saved = Saved {
            seed,
            tick,
            time,
            spawned,
            ticket,
            history,
            filter,
            movement,
            search_budget,
            water_level,
            barriers_added,
            generations,
            level: mesh.map(|mesh| mesh.source),
            bake: mesh.map(|mesh| mesh.layout()),
            cuts: state.cuts.clone(),
            barriers: state.barriers.iter().map(barrier).collect(),
            plans: state.planner.save(),
            free_slots: free.to_vec(),
            kinds: state.repertoires.iter().zip(state.tables.chunks(2)).map(kind).collect(),
            items: state.items.iter().map(SavedItem::of).collect(),
            events: state.pending.clone(),
            services: state.services(),
        };
        seal::close(seal::WORLD, &saved)
    }

    /// Goes on from a [snapshot](Self::snapshot), to the bit. Handles and ids that were good then are good again.
    ///
    /// This world must have the same level, and the same kinds, items, fields and custom filters in the same order. Its
    /// characters, routes, barriers, traps and timers are replaced, as are its settings but for threads and SIMD.
    /// If the snapshot is refused, the error says why and nothing changes.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), Error> {
        let (mut new, loaded) = self.state.rebuilt(seal::open(seal::WORLD, snapshot)?)?;
        let old = &mut self.state;
        // The old tables take these loads in, so that the restored ones stay as they were saved.
        std::mem::swap(&mut old.repertoires, &mut new.repertoires);
        loaded.into_iter().for_each(|(kind, animation)| _ = old.wait_for(kind, animation));
        (new.repertoires, new.loads) =
            (std::mem::take(&mut old.repertoires), std::mem::take(&mut old.loads));
        new.feeds.custom = std::mem::take(&mut old.feeds.custom);
        *old = new;
        Ok(())
    }
}

impl State {
    /// Its level, with the saved barriers.
    fn rebuild_level(&mut self, saved: &Saved) -> Result<(), Error> {
        if saved.level != mesh_of(&self.uncut).map(|mesh| mesh.source) {
            return Err(refusal("is of another level, or the level's file has changed"));
        }
        let polygon =
            |points: &[[f32; 2]]| Polygon::new("", points).map_err(|_| damaged("barriers"));
        for &SavedBarrier { id, polygon: ref points, floor, closed } in &saved.barriers {
            self.barriers.insert(id, (BarrierShape { polygon: polygon(points)?, floor }, closed));
        }
        self.level = self.uncut.clone();
        let has_changed = !saved.cuts.is_empty() || !saved.barriers.is_empty();
        if let Some(Level(mesh)) = self.level.as_mut().filter(|_| has_changed) {
            let mesh = Arc::make_mut(mesh);
            for points in &saved.cuts {
                mesh.cut_along(&polygon(points)?).map_err(|_| damaged("barriers"))?;
            }
            mesh.close(
                self.barriers.values().filter(|barrier| barrier.1).map(|barrier| &barrier.0),
            );
        }
        Ok(())
    }

    fn renumber_items(&self, saved: &[SavedItem]) -> Result<Vec<Renumbering>, Error> {
        let renumber = |(index, saved): (usize, &SavedItem)| {
            let present = self
                .items
                .get(index)
                .map(SavedItem::of)
                .filter(|present| present.name == saved.name);
            match present {
                None => Err(refusal(format!(
                    "has item {:?}, which this world lacks in that place",
                    saved.name
                ))),
                Some(present) if present.models != saved.models => Err(refusal(format!(
                    "has item {:?} with another model, or its file has changed",
                    saved.name
                ))),
                Some(present) => {
                    Renumbering::new("an item with state", &saved.states, &present.states)
                }
            }
        };
        saved.iter().enumerate().map(renumber).collect()
    }

    /// A new state from a snapshot and this one's assets, and the loads that it has had already.
    fn rebuilt(&self, mut saved: Saved) -> Result<(State, Vec<(usize, usize)>), Error> {
        let Saved {
            seed,
            tick,
            time,
            spawned,
            ticket,
            history,
            filter,
            movement,
            search_budget,
            water_level,
            barriers_added,
            ..
        } = saved;
        let is_timely =
            (0.0..1e11).contains(&time) && tick.max(spawned).max(barriers_added) < 1 << 62;
        let settings = WorldSettings {
            filter,
            movement,
            search_budget,
            water_level,
            ..WorldSettings::default()
        };
        require(is_timely && settings.check().is_ok(), "settings")?;
        let tables = saved.kinds.iter().flat_map(|kind| [&kind.steered, &kind.fed]);
        let total = tables.map(SavedTable::rows).fold(0, usize::saturating_add);
        require(total <= limits::CHARACTERS, "the number of characters")?;
        let mut new = State {
            seed,
            tick,
            time,
            spawned,
            ticket,
            history,
            filter,
            movement,
            search_budget,
            water_level,
            barriers_added,
            uncut: self.uncut.clone(),
            items: self.items.clone(),
            repertoires: self.repertoires.clone(),
            pending: std::mem::take(&mut saved.events),
            ..State::default()
        };
        new.rebuild_level(&saved)?;
        let (mesh, item_states) = (mesh_of(&new.level), self.renumber_items(&saved.items)?);
        let is_same_bake = saved.bake == mesh.map(|mesh| mesh.layout());
        let plans = if is_same_bake { saved.plans } else { saved.plans.for_another_bake() };
        new.planner = Planner::restore(plans, mesh).ok_or_else(|| damaged("routes"))?;
        require(new.planner.legs.iter().flat_map(|leg| &leg.areas).all(plausible::area), "routes")?;
        let mut loaded = Vec::new();
        let numbers = new.take_kinds(saved.kinds, self, &item_states, is_same_bake, &mut loaded)?;
        new.take_slots(&saved.generations, saved.free_slots)?;
        new.renumber_events(&numbers)?;
        new.reserve(total);
        new.cuts = saved.cuts;
        new.take_services(saved.services, &self.fields, &item_states)?;
        new.check_machines()
            .map_err(|_| refusal("lacks a route that a state of this world leads along"))?;
        Ok((new, loaded))
    }

    /// Makes a table for each of `old`'s. Adds the kind and the index of each animation that had loaded to `loaded`.
    fn take_kinds(
        &mut self,
        saved: Vec<SavedKind>,
        old: &State,
        item_states: &[Renumbering],
        is_same_bake: bool,
        loaded: &mut Vec<(usize, usize)>,
    ) -> Result<Vec<KindNumbers>, Error> {
        if saved.len() > self.repertoires.len() {
            return Err(refusal(format!(
                "has {} kinds, but this world has {}",
                saved.len(),
                self.repertoires.len()
            )));
        }
        let (mut kinds, mut all_numbers) = (saved.into_iter(), Vec::new());
        for (index, (repertoire, tables)) in
            self.repertoires.iter_mut().zip(old.tables.chunks(2)).enumerate()
        {
            let machine = tables[0].machines.machine();
            let kind = kinds.next().unwrap_or_else(|| SavedKind::of(repertoire, machine));
            let loading: BTreeSet<&String> = kind.loading.iter().collect();
            for name in &kind.animations {
                let animation = repertoire.find_or_bind(name).map_err(|_| {
                    refusal(format!("has animation {name:?}, which this world lacks"))
                })?;
                loaded.extend((!loading.contains(name)).then_some((index, animation)));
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
            let setting = Setting {
                states: numbers.states.clone(),
                actions: numbers.actions.after_none(),
                animations: numbers.animations.after_none(),
                items: &self.items[..item_states.len()],
                item_states,
                mesh: mesh_of(&self.level),
                is_same_bake,
                legs: self.planner.legs.len(),
                custom_filters: old.feeds.custom.len(),
            };
            for (saved, fed) in [(kind.steered, false), (kind.fed, true)] {
                let mut table = Table::new(tables[0].kind, &repertoire.character, machine, fed)?;
                saved.restore(&mut table, &setting)?;
                self.tables.push(table);
            }
            all_numbers.push(numbers);
        }
        Ok(all_numbers)
    }

    /// Takes the handles, which must be those of its tables.
    fn take_slots(&mut self, generations: &Sheet, free: Vec<u32>) -> Result<(), Error> {
        let living = self.tables.iter().zip(0..).flat_map(|(own, table)| {
            own.handles.iter().zip(0..).map(move |(&handle, row)| (handle, Location { table, row }))
        });
        let listed = living.clone().count() + free.len();
        require(generations.rows <= listed || generations.is_backed(), "handles")?;
        self.slots = Slots::restore(generations.get("generation", |_| true)?, free, living)
            .ok_or_else(|| damaged("handles"))?;
        Ok(())
    }

    /// Routes are replaced, so those that states name must still be there.
    fn check_machines(&self) -> Result<(), Error> {
        let states = self.tables.iter().flat_map(|table| table.machines.machine().states.iter());
        states.filter_map(|state| state.effects.errand).try_for_each(|errand| match errand {
            crate::behaviour::Errand::Goal(goal @ teem_navigation::Goal::Route(_)) => {
                self.check_goal(&goal)
            }
            _ => Ok(()),
        })
    }
}
