//! What a snapshot holds besides tables and the level.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::damaged;
use super::seal::refusal;
use crate::filter::Extras;
use crate::filter::boids::Flock;
use crate::world::State;
use crate::world::attachments::Attachment;
use crate::world::fields::{Field, FieldStore};
use crate::world::timers::Timers;
use crate::world::traps::Traps;
use crate::{Error, Handle, ItemEvent, Value, limits};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::world) struct Services {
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
    pub(in crate::world) fn services(&self) -> Services {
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
    pub(super) fn take_services(
        &mut self,
        mut saved: Services,
        old: &FieldStore,
    ) -> Result<(), Error> {
        let traps = saved.traps.laid.iter().filter_map(|laid| laid.trap);
        traps.into_iter().try_for_each(|trap| trap.check()).map_err(|_| damaged("traps"))?;
        for flock in saved.flocks.values() {
            let flies = flock.settings.check().is_ok()
                && flock
                    .boids
                    .iter()
                    .all(|boid| boid.position.is_finite() && boid.heading.is_finite());
            (flies && flock.boids.len() <= limits::BOIDS)
                .then_some(())
                .ok_or_else(|| damaged("flocks"))?;
        }
        for link in saved
            .attachments
            .iter_mut()
            .filter(|link| self.slots.find(link.parent).and(self.slots.find(link.child)).is_ok())
        {
            let [parent, child] = [link.parent, link.child].map(|handle| {
                self.hard_point(handle, &link.hard_point).map_err(|_| damaged("attachments"))
            });
            link.nodes = [parent?, child?];
        }
        // A server that is already sending must see every value as new.
        self.fields = FieldStore {
            declared: old.declared.clone(),
            values: BTreeMap::new(),
            revision: old.revision + 1,
        };
        for (handle, values) in saved.fields {
            let mut entries = Vec::new();
            for (name, value) in values {
                let field = old
                    .declared
                    .iter()
                    .position(|known| known.0 == name)
                    .map(|index| Field(index as u32));
                let field = field.filter(|&field| old.check(field, &value).is_ok());
                let field = field.ok_or_else(|| {
                    refusal(format!("has field {name:?}, which this world lacks in that type"))
                })?;
                entries.push((field.0, value, self.fields.revision));
            }
            entries.sort_by_key(|entry| entry.0);
            self.fields.values.insert(handle, entries);
        }
        (self.timers, self.traps, self.attachments) =
            (saved.timers.sorted(), saved.traps, saved.attachments);
        for (handle, extras) in saved.extras {
            self.fed(handle).map_err(|_| damaged("vehicles"))?;
            *self.feeds.extras.get_or_default(handle) = extras;
        }
        self.feeds.flocks = saved.flocks;
        (self.prefixes, self.pending_item_events) = (saved.prefixes, saved.item_events);
        Ok(())
    }
}
