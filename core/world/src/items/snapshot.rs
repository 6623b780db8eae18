//! The items' part of a snapshot.

use serde::{Deserialize, Serialize};
use teem_animation::character;
use teem_table::error::{Error, require};
use teem_table::limits;
use teem_table::source::Source;

use super::show::{Show, Track, Tracks};
use super::{
    Hold, Item, ItemColumns, ItemEvent, Items, LONGEST_PREFIX, MOST_PREFIXES, SHAPES, numbered,
};
use crate::snapshot::Restoring;
use crate::snapshot::plausible::{are_moderate, is_time_or_never};
use crate::snapshot::seal::refusal;
use crate::snapshot::{Renumbering, state_names};

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedItem {
    name: String,
    models: Vec<Option<Source>>,
    states: Vec<String>,
}

impl SavedItem {
    pub fn of(item: &Item) -> Self {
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

impl Items {
    /// For each item that was saved, the numbers that its states have now.
    pub fn renumber(&self, saved: &[SavedItem]) -> Result<Vec<Renumbering>, Error> {
        let renumber = |(index, saved): (usize, &SavedItem)| {
            let present = self
                .known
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

    pub fn restore(
        &mut self,
        prefixes: Vec<String>,
        mut pending: Vec<ItemEvent>,
        states: &[Renumbering],
    ) -> Result<(), Error> {
        let are_short = prefixes.iter().all(|prefix| prefix.len() <= LONGEST_PREFIX);
        require(are_short && prefixes.len() <= MOST_PREFIXES, "prefixes")?;
        let renumber = |event: &mut ItemEvent| {
            usize::from(event.slot) < limits::ITEM_SLOTS
                && states
                    .get(event.item.0 as usize)
                    .is_some_and(|states| states.apply(&mut event.state))
        };
        require(pending.iter_mut().all(renumber), "the events of items")?;
        self.prefixes = prefixes;
        self.pending = pending;
        Ok(())
    }
}

impl ItemColumns {
    /// Makes restored rows suit this world.
    pub fn fit(&mut self, restoring: &Restoring) -> Result<(), Error> {
        let slots = self.racks.slots.len().max(self.shows.len());
        require(slots <= limits::ITEM_SLOTS, "slots")?;
        self.widen(slots);
        for slot in 0..slots {
            let rack = &mut self.racks.slots[slot];
            rack.holds.fit(&format!("slot.{slot}.hold"), |hold| {
                hold.0.item.max(hold.0.pending.item) as usize <= restoring.items.len()
            })?;
            let holds: Vec<Hold> = rack.holds.iter().map(|hold| hold.0).collect();
            let mut states = holds.iter().map(|hold| numbered(restoring.item_states, hold.item));
            rack.runs.fit(&format!("slot.{slot}.machine"), |run| {
                states.next().flatten().is_none_or(|states| states.apply(&mut run.state))
                    && run.timer >= 0.0
            })?;
            // Taking each up again works out what the hot loop reads of it.
            for (row, hold) in holds.into_iter().enumerate() {
                self.racks.slots[slot].holds.set(row, Default::default());
                self.racks.edit(restoring.items, row, slot as u8, |slot| *slot.hold = hold);
            }

            let looks = &mut self.shows[slot];
            looks.shows.fit(&format!("slot.{slot}.show"), |show| is_plausible_show(&show.0))?;
            let name = format!("slot.{slot}.tracks");
            require(looks.tracks.len() == SHAPES, &name)?;
            for tracks in looks.tracks.iter_mut().flatten() {
                tracks.fit(&name, |tracks| is_plausible_tracks(&tracks.0))?;
            }
        }
        Ok(())
    }
}

fn is_plausible_show(Show { mounted, fired, spinner, .. }: &Show) -> bool {
    is_time_or_never(*fired)
        && are_moderate(&[&[*mounted, spinner.played, spinner.since]])
        && are_moderate(&[&spinner.rates, &[spinner.ramp]])
}

fn is_plausible_tracks(tracks: &Tracks) -> bool {
    let is_sound =
        |track: &Track| are_moderate(&[&[track.phase.into(), track.rate.into(), track.since]]);
    [tracks.main, tracks.fading, tracks.flash].iter().all(is_sound)
        && are_moderate(&[&[tracks.blend_time.into(), tracks.blend_start]])
}
