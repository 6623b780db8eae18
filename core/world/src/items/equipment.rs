//! One character's items, from outside the step.

use teem_table::error::{Error, check_range, invalid};
use teem_table::{Handle, Location, limits};

use crate::World;
use crate::items::reference::{Slot, bulletin, with};
use crate::items::{
    ASKED, Bulletin, Hold, ItemId, ItemInput, Items, Request, TRIGGERS, UNCOUNTED, numbered,
};
use crate::table::Table;

/// Prefixes of slots in one world.
pub(crate) const MOST_PREFIXES: usize = 1024;
/// Bytes in one of them, which a packet must have room for.
pub(crate) const LONGEST_PREFIX: usize = crate::net::LONGEST_NAME;

/// How an item starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mounting {
    /// [`ItemInput::Loaded`]. Default true.
    pub loaded: bool,
    /// [`ItemInput::Ammunition`] after its first entry, unless energy or a magazine decides it. Default true.
    pub ammunition: bool,
    /// Rounds to refill its magazine from. Default: no end of them.
    pub spare: Option<u32>,
}

impl Default for Mounting {
    fn default() -> Self {
        Self { loaded: true, ammunition: true, spare: None }
    }
}

/// One character's four slots, from [`World::equip`]. They are numbered 0 to 3.
pub struct Equipment<'a> {
    world: &'a mut World,
    location: Location,
}

impl std::fmt::Debug for Equipment<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Equipment")
    }
}

impl World {
    /// Changes what a character carries.
    pub fn equip(&mut self, handle: Handle) -> Result<Equipment<'_>, Error> {
        Ok(Equipment { location: self.crowd.slots.find(handle)?, world: self })
    }
}

impl Items {
    /// What a server tells of a slot, and the slot's prefix.
    pub(crate) fn bulletin(&self, table: &Table, row: usize, slot: usize) -> (Bulletin, &str) {
        let Some(carried) = &table.items else { return Default::default() };
        let Some(rack) = carried.racks.slots.get(slot) else { return Default::default() };
        let news = bulletin(&self.known, &rack.runs.get(row), &rack.holds.get(row).0);
        (news, prefix_in(&self.prefixes, carried.shows[slot].shows.get(row).0.prefix))
    }
}

/// The one of a world's prefixes that a slot has this number for.
pub(crate) fn prefix_in(prefixes: &[String], number: u32) -> &str {
    numbered(prefixes, number).map_or("", String::as_str)
}

pub(crate) fn check_slot(slot: u8) -> Result<(), Error> {
    check_range("the slot", slot.into(), 0.0, (limits::ITEM_SLOTS - 1) as f32)
}

impl Equipment<'_> {
    fn edit<R>(&mut self, slot: u8, change: impl FnOnce(&mut Slot) -> R) -> Result<R, Error> {
        check_slot(slot)?;
        let world = &mut *self.world;
        let (table, row) = world.crowd.at_mut(self.location);
        let carried = table.item_columns();
        if carried.shows.len() <= slot.into() {
            carried.widen(usize::from(slot) + 1);
        }
        let result = carried.racks.edit(&world.items.known, row, slot, change);
        let now = world.clock.time;
        world.carrying().take_steps(self.location.table as usize, now);
        Ok(result)
    }

    /// Mounts an item. If the state of the one that is there forbids a change, it waits for one that allows it.
    /// Asking for the item that is there only cancels one that waits.
    pub fn mount(&mut self, slot: u8, item: ItemId) -> Result<(), Error> {
        self.mount_with(slot, item, Mounting::default())
    }

    /// As [`Self::mount`], with another start.
    pub fn mount_with(&mut self, slot: u8, item: ItemId, how: Mounting) -> Result<(), Error> {
        if self.world.item(item).is_none() {
            return Err(invalid("the item", "is not of this world"));
        }
        let inputs = with(0, ItemInput::Loaded.bit(), how.loaded)
            | with(0, ItemInput::Ammunition.bit(), how.ammunition);
        self.edit(slot, |slot| {
            slot.mount(Request { item: item.0 + 1, inputs, spare: how.spare.unwrap_or(UNCOUNTED) })
        })
    }

    /// Empties a slot at once, and forgets any item that waits for it.
    pub fn unmount(&mut self, slot: u8) -> Result<(), Error> {
        self.edit(slot, |slot| slot.mount(Request::default()))
    }

    /// Sets an input for the next step. A trigger is pulled after that step's update, and outlasts a change of item.
    pub fn set_input(&mut self, slot: u8, input: ItemInput, value: bool) -> Result<(), Error> {
        let bit = if input.bit() & TRIGGERS != 0 { input.bit() << ASKED } else { input.bit() };
        self.edit(slot, |slot| slot.run.inputs = with(slot.run.inputs, bit, value))
    }

    /// A player's two buttons. The first is the trigger of slot 0. The second is that of slot 1 if there is an
    /// item there, and else the alternate trigger of slot 0.
    pub fn press(&mut self, first: bool, second: bool) -> Result<(), Error> {
        let (table, row) = self.world.crowd.at(self.location);
        let has_second = self.world.items.bulletin(table, row, 1).0.item != 0;
        let stores_second =
            table.items.as_ref().is_some_and(|carried| carried.racks.slots.len() > 1);
        self.set_input(0, ItemInput::Trigger, first)?;
        self.set_input(0, ItemInput::AlternateTrigger, second && !has_second)?;
        if stores_second {
            self.set_input(1, ItemInput::Trigger, second && has_second)?;
        }
        Ok(())
    }

    /// Counts an item's rounds from now on: up to a billion that it can fire, and those to refill from,
    /// which with `None` have no end. The shot that takes the last clears [`ItemInput::Ammunition`] at once.
    pub fn set_rounds(&mut self, slot: u8, rounds: u32, spare: Option<u32>) -> Result<(), Error> {
        check_range("the rounds", rounds as f32, 0.0, 1e9)?;
        self.edit(slot, |slot| {
            slot.hold.rounds = rounds;
            slot.hold.spare = spare.unwrap_or(UNCOUNTED);
            slot.run.inputs = with(slot.run.inputs, ItemInput::Ammunition.bit(), rounds > 0);
        })
    }

    /// Sets what is put before the names of a slot's clips, of up to 64 bytes. It outlasts a change of item.
    /// A world remembers each one that it is given, and takes up to 1,024.
    pub fn set_prefix(&mut self, slot: u8, prefix: &str) -> Result<(), Error> {
        let index = self.world.items.prefixes.iter().take_while(|known| *known != prefix).count();
        if prefix.len() > LONGEST_PREFIX || index == MOST_PREFIXES && !prefix.is_empty() {
            return Err(invalid(
                "a prefix",
                format!(
                    "has at most {LONGEST_PREFIX} bytes, and a world has at most {MOST_PREFIXES}"
                ),
            ));
        }
        // This checks the slot, and has the table store it.
        self.edit(slot, |_| ())?;
        let known = &mut self.world.items.prefixes;
        if index == known.len() && !prefix.is_empty() {
            known.push(prefix.into());
        }
        let number = if prefix.is_empty() { 0 } else { index as u32 + 1 };
        self.world.carrying().change_prefix(self.location, slot, number);
        Ok(())
    }

    /// Sets the energy that its items share, from 0 to its [capacity](crate::Carrier::energy).
    pub fn set_energy(&mut self, energy: f32) -> Result<(), Error> {
        let (table, row) = self.world.crowd.at_mut(self.location);
        let capacity = teem_animation::character::data(&table.character).settings.carrier.energy;
        check_range("the energy", energy, 0.0, capacity)?;
        table.item_columns().racks.energy.set(row, energy);
        Ok(())
    }

    /// Whether its items are placed and drawn as seen through its own eyes. Default false.
    pub fn set_first_person(&mut self, is_first_person: bool) {
        let (table, row) = self.world.crowd.at_mut(self.location);
        table.standings.edit(row, |standing| standing.first_person = is_first_person.into());
    }

    /// Follows a server's slot, and tells whether to hear the same again. Its item must be of this world.
    pub(crate) fn hear(&mut self, slot: u8, news: Bulletin, is_known: bool) -> Result<bool, Error> {
        self.edit(slot, |slot| {
            // A carrier that is known has had this slot empty, so what its counters say is news.
            if is_known {
                slot.hold.flags |= Hold::PREDICTED;
            }
            slot.hear(news)
        })
    }
}
