//! What each member of a group is given as it comes: its kind, its items and its traps; and the group's machine.

use crate::LoadError;
use crate::checks::{invalid, unknown};
use crate::{
    Character, Column, Command, Error, Goal, Handle, Input, ItemId, Machine, Model, Mounting,
    State, Trap, World, WorldSettings,
};

use super::Scenario;
use super::items::Items;
use super::mix::Mix;
use super::schema::StateKeys;

#[derive(Clone, Default)]
pub(super) struct GroupEquipment {
    pub mix: Mix,
    items: Vec<(u8, ItemId, Mounting)>,
    traps: Vec<Trap>,
    pub enemies: u32,
    values: Vec<(Column<f32>, f32)>,
    stands_ground: bool,
    /// Sets of parts, of which each member shows one.
    pub wardrobe: Vec<Vec<u32>>,
    /// For racers, the seconds that they wait for their start clip.
    pub lead_in: Option<f32>,
}

impl GroupEquipment {
    pub fn new(
        Scenario { source, file, .. }: &Scenario,
        index: usize,
        items: &Items,
    ) -> Result<Self, LoadError> {
        let group = &file.groups[index];
        let enemies = group.enemies.as_ref().map_or(Ok(0), |names| file.group_bits(names));
        let mut equipment = Self {
            enemies: enemies.map_err(|error| source.group_error(index, "enemies", error))?,
            values: file
                .amounts(&group.columns)
                .map_err(|error| source.group_error(index, "columns", error))?,
            stands_ground: group.stand_ground,
            ..Self::default()
        };
        for (name, slot) in group.items.iter().zip(0..).filter(|item| !item.0.is_empty()) {
            let loaded =
                items.find(name).map_err(|error| source.group_error(index, "items", error))?;
            equipment.items.push((slot, loaded.id, loaded.mounting));
        }
        let worn = file.traps.iter().filter(|keys| keys.on.is_some() && keys.on == group.name);
        equipment.traps.extend(worn.flat_map(|keys| keys.trap(file, None)));
        Ok(equipment)
    }

    pub fn give(&self, world: &mut World, handles: &[Handle]) -> Result<(), Error> {
        for &handle in handles {
            for &(column, value) in &self.values {
                world.set(column, handle, value)?;
            }
            if self.stands_ground {
                world.apply(handle, Command::StandGround(true))?;
            }
            for &(slot, item, how) in &self.items {
                world.equip(handle)?.mount_with(slot, item, how)?;
            }
            for trap in &self.traps {
                world.add_trap(trap.on(handle))?;
            }
        }
        Ok(())
    }
}

/// Waits in a queue, and then leaves, or goes on as [`Machine::travel`] does.
fn through_queue(tag: u32, leaves: bool) -> Result<Machine, Error> {
    let queue = State::new("queue").goal(Goal::Queue(tag));
    if leaves {
        return Machine::new([
            queue.when(Input::Arrived, true, "served"),
            State::new("served").leave(),
        ]);
    }
    Machine::new([
        queue.when(Input::Arrived, true, "going"),
        State::new("going").own_goal().when(Input::Arrived, true, "arrived"),
        State::new("arrived"),
    ])
}

/// A state may name a clip as well as an action, so the nearest name is looked for among both.
fn with_clips_known(mut error: Error, model: &Model) -> Error {
    if let Error::Unknown { what: "action", known, .. } = &mut error {
        known.extend(model.clips().iter().map(|clip| clip.name.clone()));
    }
    error
}

impl Scenario {
    /// Finds what is wrong with its traps and behaviours, whether or not any group uses them.
    pub(super) fn check_logic(&self) -> Result<(), LoadError> {
        let mut settings = WorldSettings::default();
        settings.threads = 1;
        for (index, keys) in self.file.traps.iter().enumerate() {
            let laid =
                keys.trap(&self.file, None).and_then(|trap| World::new(&settings)?.add_trap(trap));
            laid.map_err(|error| self.source.item_error("trap", index, "", error))?;
        }
        for (index, keys) in self.file.behaviours.iter().enumerate() {
            if keys.name.is_empty()
                || self.file.behaviours[..index].iter().any(|other| other.name == keys.name)
            {
                return Err(self.source.item_error(
                    "behaviour",
                    index,
                    "name",
                    "it needs a name of its own",
                ));
            }
            self.own_machine(index, None, None)?;
        }
        for index in 0..self.file.groups.len() {
            self.machine(index, None, None)?;
        }
        Ok(())
    }

    /// Each of its own behaviours, by name.
    pub fn behaviours(&self) -> impl Iterator<Item = (&str, Machine)> {
        let behaviours = self.file.behaviours.iter().enumerate();
        behaviours.filter_map(|(index, keys)| {
            let machine = self.own_machine(index, None, None).ok()?;
            let columns = self.file.columns.iter().map(|column| column.name.clone());
            Some((keys.name.as_str(), machine.with_column_names(columns)))
        })
    }

    fn own_machine(
        &self,
        index: usize,
        substitute: Option<&Character>,
        mut world: Option<&mut World>,
    ) -> Result<Machine, LoadError> {
        let keys = &self.file.behaviours[index];
        let mut states = Vec::new();
        let names = || keys.states.iter().map(|state| state.name.as_str());
        for (at, state) in keys.states.iter().enumerate() {
            let stranger = state.successors().find(|target| !names().any(|name| name == *target));
            let checked = match stranger {
                Some(name) => Err(unknown("state", name, names())),
                None if names().take(at).any(|name| name == state.name) => {
                    Err(invalid(format!("state {:?}", state.name), "is defined twice"))
                }
                None if state.drain != 0.0 && keys.energy().is_none() => {
                    Err(invalid("drain", "needs the behaviour to have energy"))
                }
                None => state
                    .alone()
                    .state(&self.file, None, None)
                    .and_then(|alone| Machine::new([alone])),
            };
            let made =
                checked.and_then(|_| state.state(&self.file, substitute, world.as_deref_mut()));
            states.push(made.map_err(|error| {
                self.source.nested_error(["behaviour", "state"], [index, at], error)
            })?);
        }
        for (at, condition) in keys.any.iter().enumerate() {
            let mut named = condition.to.iter().chain(&condition.except);
            let made = match named.find(|named| !names().any(|name| name == *named)) {
                Some(name) => Err(unknown("state", name, names())),
                None => condition.give_to(State::any_but(&condition.except), &self.file),
            };
            states.push(made.map_err(|error| {
                self.source.nested_error(["behaviour", "any"], [index, at], error)
            })?);
        }
        let refused = |error| self.source.item_error("behaviour", index, "", error);
        let mut machine = Machine::new(states).map_err(refused)?;
        if keys.carry_remainder {
            machine = machine.carry_remainder();
        }
        if let Some(energy) = keys.energy() {
            machine = machine.with_energy(energy).map_err(refused)?;
        }
        Ok(machine)
    }

    /// Puts the blame on the state that does not suit a group's character or the level, if it is one state.
    pub(super) fn misfit(
        &self,
        group: usize,
        character: &Character,
        model: &Model,
        world: &World,
        error: Error,
    ) -> LoadError {
        let try_alone = |state: &StateKeys| {
            let machine = Machine::new([state.alone().state(&self.file, None, None)?])?;
            let (mut bare, _) = self.file.bare_world(world.level())?;
            bare.add_kind(character, &machine)
        };
        for (index, keys) in self.file.behaviours.iter().enumerate() {
            if self.file.groups[group].behaviour.as_ref() != Some(&keys.name) {
                continue;
            }
            let culprit = keys
                .states
                .iter()
                .position(|state| try_alone(state).is_err_and(|own| own == error));
            if let Some(at) = culprit {
                let cause = format!("for group {}: {}", group + 1, with_clips_known(error, model));
                return self.source.nested_error(["behaviour", "state"], [index, at], cause);
            }
        }
        self.source.group_error(group, "behaviour", error)
    }

    /// The machine of the group with this index.
    pub(super) fn machine(
        &self,
        group: usize,
        substitute: Option<&Character>,
        world: Option<&mut World>,
    ) -> Result<Machine, LoadError> {
        let keys = &self.file.groups[group];
        if let Some(queue) = &keys.queue
            && keys.queues_first()
        {
            let machine = self
                .file
                .queue_tag(queue)
                .and_then(|tag| through_queue(tag, keys.leaves_from_queue()));
            return machine.map_err(|error| self.source.group_error(group, "queue", error));
        }
        let name = keys.behaviour.as_deref().unwrap_or("travel");
        let own = || self.file.behaviours.iter().map(|keys| keys.name.as_str());
        match (own().position(|known| known == name), name) {
            (Some(index), _) => self.own_machine(index, substitute, world),
            (None, "travel") => Ok(Machine::travel()),
            (None, "stroll") => Ok(Machine::stroll()),
            _ => Err(self.source.group_error(
                group,
                "behaviour",
                unknown("behaviour", name, own().chain(["travel", "stroll"])),
            )),
        }
    }
}
