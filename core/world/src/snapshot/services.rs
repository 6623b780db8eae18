//! What a snapshot holds besides tables and the level.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use teem_table::{Error, Handle, limits};

use super::seal::refusal;
use super::{Renumbering, damaged, plausible, require};
use crate::attachments::Attachment;
use crate::feeds::Extras;
use crate::feeds::boids::Flock;
use crate::fields::{FieldId, FieldStore};
use crate::items::{LONGEST_PREFIX, MOST_PREFIXES};
use crate::timers::Timers;
use crate::traps::pass::Traps;
use crate::world::State;
use crate::{ItemEvent, Value};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Services {
    timers: Timers,
    traps: Traps,
    extras: Vec<(Handle, Extras)>,
    flocks: BTreeMap<Handle, Flock>,
    attachments: Vec<Attachment>,
    prefixes: Vec<String>,
    item_events: Vec<ItemEvent>,
    fields: BTreeMap<Handle, BTreeMap<String, Value>>,
}

impl State {
    pub(crate) fn services(&self) -> Services {
        let named = |entries: &Vec<(u32, Value, u64)>| {
            entries
                .iter()
                .map(|entry| (self.fields.declared[entry.0 as usize].0.clone(), entry.1.clone()))
                .collect()
        };
        Services {
            timers: self.timers.clone(),
            traps: self.traps.clone(),
            extras: self.feeds.extras.entries().to_vec(),
            flocks: self.feeds.flocks.clone(),
            attachments: self.attachments.clone(),
            prefixes: self.prefixes.clone(),
            item_events: self.pending_item_events.clone(),
            fields: self
                .fields
                .values
                .iter()
                .map(|(&handle, entries)| (handle, named(entries)))
                .collect(),
        }
    }

    /// Takes them into a state that has its characters. `old` has the fields that are declared.
    pub(crate) fn take_services(
        &mut self,
        saved: Services,
        old: &FieldStore,
        item_states: &[Renumbering],
    ) -> Result<(), Error> {
        let Services {
            timers,
            traps,
            extras,
            flocks,
            attachments,
            prefixes,
            mut item_events,
            fields,
        } = saved;
        let mut laid = traps.laid.iter().filter_map(|laid| laid.trap);
        let is_sorted = traps.laid.is_sorted_by(|a, b| a.id < b.id);
        require(is_sorted && laid.all(|trap| trap.check().is_ok()), "traps")?;

        let is_fed_or_gone = |handle| self.slots.find(handle).is_err() || self.fed(handle).is_ok();
        let flies = |flock: &Flock| {
            plausible::flock(flock) && flock.boids.iter().all(|boid| is_fed_or_gone(boid.character))
        };
        require(flocks.values().all(flies), "flocks")?;

        let are_short = prefixes.iter().all(|prefix| prefix.len() <= LONGEST_PREFIX);
        require(are_short && prefixes.len() <= MOST_PREFIXES, "prefixes")?;

        let renumber = |event: &mut ItemEvent| {
            let states = item_states.get(event.item.0 as usize);
            usize::from(event.slot) < limits::ITEM_SLOTS
                && states.is_some_and(|states| states.apply(&mut event.state))
        };
        require(item_events.iter_mut().all(renumber), "the events of items")?;

        for (handle, extras) in extras {
            require(
                self.fed(handle).is_ok() && plausible::extras(&extras, handle),
                "vehicles, gaps and marks",
            )?;
            *self.feeds.extras.get_or_default(handle) = extras;
        }
        (self.timers, self.traps, self.feeds.flocks) =
            (timers.restored(&self.slots), traps, flocks);
        (self.prefixes, self.pending_item_events) = (prefixes, item_events);
        self.take_attachments(attachments)?;
        self.take_fields(fields, old)
    }

    fn take_attachments(&mut self, mut links: Vec<Attachment>) -> Result<(), Error> {
        let mut holding = Vec::new();
        // The next step drops those that have lost an end.
        for link in links
            .iter_mut()
            .filter(|link| self.slots.find(link.parent).and(self.slots.find(link.child)).is_ok())
        {
            let [parent, child] = [link.parent, link.child].map(|handle| {
                self.hard_point(handle, &link.hard_point).map_err(|_| damaged("attachments"))
            });
            link.nodes = [parent?, child?];
            require(self.fed(link.child).is_ok(), "attachments")?;
            holding.push((link.child, link.parent));
        }
        self.attachments = links;
        require(plausible::is_forest(holding), "attachments")
    }

    fn take_fields(
        &mut self,
        saved: BTreeMap<Handle, BTreeMap<String, Value>>,
        old: &FieldStore,
    ) -> Result<(), Error> {
        // A server that is already sending must see every value as new.
        let revision = old.revision + 1;
        self.fields =
            FieldStore { declared: old.declared.clone(), values: BTreeMap::new(), revision };
        let entry = |(name, value): (String, Value)| {
            let index =
                old.declared.iter().position(|known| known.0 == name).map(|index| index as u32);
            match index.filter(|&index| old.check(FieldId(index), &value).is_ok()) {
                Some(index) => Ok((index, value, revision)),
                None => {
                    Err(refusal(format!("has field {name:?}, which this world lacks in that type")))
                }
            }
        };
        for (handle, values) in saved {
            require(self.slots.find(handle).is_ok(), "fields")?;
            let mut entries = values.into_iter().map(entry).collect::<Result<Vec<_>, _>>()?;
            entries.sort_by_key(|entry| entry.0);
            self.fields.values.insert(handle, entries);
        }
        Ok(())
    }
}
