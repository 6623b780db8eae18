//! What a character's items are doing.

use teem_animation::character;
use teem_table::Handle;
use teem_table::error::Error;

use super::equipment::check_slot;
use crate::World;
use crate::items::reference::would_fire;
use crate::items::{Announcement, ItemId, ItemInput, LightKind, UNCOUNTED};

/// One item as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ItemStatus<'a> {
    /// What it is.
    pub item: ItemId,
    /// What waits to replace it.
    pub pending: Option<ItemId>,
    /// The name of its state.
    pub state: &'a str,
    /// Seconds left of that state's timeout.
    pub timer: f32,
    /// Rounds in its magazine, if they are counted.
    pub rounds: Option<u32>,
    /// Rounds to refill from, if they are counted.
    pub spare: Option<u32>,
    /// Whether holding the trigger would lead to its fire state within six transitions.
    pub would_fire: bool,
    /// Whether it follows a server's.
    pub predicted: bool,
    /// The name of the clip that it shows, and how far through that it is, from 0 to 1.
    pub clip: Option<(&'a str, f32)>,
    /// The rate of its spin, from 0 to 1.
    pub spin: f32,
    /// The strength of its [`Light`](crate::Light), or 0.
    pub light: f32,
    inputs: u32,
    counters: u32,
}

impl ItemStatus<'_> {
    /// The value that conditions see.
    pub fn input(&self, input: ItemInput) -> bool {
        self.inputs & input.bit() != 0
    }

    /// How many of these there have been in this slot, modulo 8.
    pub fn count(&self, announcement: Announcement) -> u8 {
        (self.counters >> (3 * announcement as u32) & 7) as u8
    }
}

impl World {
    /// The item in one of a character's slots, 0 to 3. `None` if the slot is empty.
    pub fn item_status(&self, handle: Handle, slot: u8) -> Result<Option<ItemStatus<'_>>, Error> {
        check_slot(slot)?;
        let location = self.crowd.slots.find(handle)?;
        let now = self.clock.time;
        let Some(held) = self.figures().held(location, slot.into(), None) else { return Ok(None) };
        let rack = &held.carried.racks.slots[held.slot];
        let run = rack.runs.get(held.row);
        let hold = rack.holds.get(held.row).0;
        let show = held.show();
        let (shape_index, shape) = held.item.shape(held.is_first_person);
        let light = held.item.settings.light.map_or(0.0, |light| {
            light.intensity(
                now - if light.kind == LightKind::Fire { show.fired } else { show.mounted },
            )
        });
        let counted = |rounds: u32| (rounds != UNCOUNTED).then_some(rounds);
        Ok(Some(ItemStatus {
            item: ItemId(hold.item - 1),
            pending: hold.pending.item.checked_sub(1).map(ItemId),
            state: &held.item.settings.states[run.state as usize].name,
            timer: run.timer,
            rounds: counted(hold.rounds),
            spare: counted(hold.spare),
            would_fire: would_fire(held.item, &run),
            predicted: hold.is_predicted(),
            clip: held
                .tracks(shape_index)
                .main
                .playing(shape, now)
                .map(|(reel, phase)| (reel.name.as_str(), phase)),
            spin: show.spinner.at(now).1,
            light,
            inputs: run.inputs,
            counters: hold.counters,
        }))
    }

    /// The energy that a character's items share.
    pub fn energy(&self, handle: Handle) -> Result<f32, Error> {
        let (table, row) = self.crowd.row(handle)?;
        let full = character::data(&table.character).settings.carrier.energy;
        Ok(table.items.as_ref().map_or(full, |carried| carried.racks.energy.get(row)))
    }

    /// A character's [mass](crate::Carrier::mass), with that of its items.
    pub fn mass(&self, handle: Handle) -> Result<f32, Error> {
        let location = self.crowd.slots.find(handle)?;
        let (table, _) = self.crowd.at(location);
        let own = character::data(&table.character).settings.carrier.mass;
        let held = (0..teem_table::limits::ITEM_SLOTS)
            .filter_map(|slot| self.figures().held(location, slot, None));
        Ok(held.fold(own, |mass, held| mass + held.item.settings.mass))
    }
}
