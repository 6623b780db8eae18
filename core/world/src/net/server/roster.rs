//! The entities of one connection, and how each is found.

use std::collections::BTreeMap;

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};
use teem_simd::prefetch;
use teem_table::Handle;

use super::entity::{Entity, Round};
use super::extras::Messages;
use crate::net::wire::{HIGHEST_COUNT, MOST_UPDATES};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Roster {
    /// In the order of their ids. One that has left stays until the client knows so.
    pub entities: Vec<Entity>,
    pub ids: Vec<u64>,
    next_id: u64,
    /// By a slot of the world, the index of the entity of the latest character to have it.
    #[serde(skip)]
    indices: Vec<u32>,
    /// How many entities have left.
    #[serde(skip)]
    pub leavers: usize,
    /// Messages to characters that are too new to be entities.
    pub held: BTreeMap<Handle, Messages>,
    /// The client's own characters, each with the last round before that was said.
    pub owned: BTreeMap<Handle, Round>,
}

impl Roster {
    /// Works out what a snapshot leaves out, and tells whether the rest makes sense.
    pub fn complete(&mut self) -> bool {
        let is_sound = self.next_id < HIGHEST_COUNT
            && self.ids.len() == self.entities.len()
            && self.ids.is_sorted_by(|a, b| a < b)
            && self.ids.last().is_none_or(|&last| last < self.next_id)
            && self.entities.iter().all(Entity::is_sound)
            && self
                .entities
                .iter()
                .all(|own| own.handle.slot() < 2 * teem_table::limits::CHARACTERS)
            && self.held.values().all(Messages::are_sound);
        if is_sound {
            self.leavers = self.entities.iter().filter(|entity| entity.has_left).count();
            for index in 0..self.entities.len() {
                self.list(index);
            }
        }
        is_sound
    }

    /// Empties it for another world, where the same handles may be other characters. What has been said of them since the last
    /// `round` is taken to be of that world.
    pub fn reset(&mut self, round: Round) {
        let Self { entities, mut held, mut owned, .. } = std::mem::take(self);
        let messages = |entity: Entity| Some((entity.handle, entity.extras()?.messages.clone()));
        held.extend(entities.into_iter().filter_map(messages));
        held.values_mut().for_each(|messages| messages.keep_those_after(round));
        held.retain(|_, messages| !messages.is_empty());
        owned.retain(|_, since| *since == round);
        *self = Self { held, owned, ..Self::default() };
    }

    fn list(&mut self, index: usize) {
        let handle = self.entities[index].handle;
        let slot = handle.slot();
        if slot >= self.indices.len() {
            self.indices.resize(slot + 1, u32::MAX);
        }
        // One that has gone may enter for its messages after its slot has been used again.
        let is_later = |own: &Entity| own.handle.slot() == slot && own.handle > handle;
        if !self.entities.get(self.indices[slot] as usize).is_some_and(is_later) {
            self.indices[slot] = index as u32;
        }
    }

    /// The index that a character's entity has, if it has one. This reads no entity, and starts loading that one.
    #[inline(always)]
    pub fn guess(&self, handle: Handle) -> usize {
        let index = self.indices.get(handle.slot()).map_or(u32::MAX, |&index| index) as usize;
        prefetch(&self.entities, index.wrapping_mul(size_of::<Entity>()));
        index
    }

    #[inline(always)]
    pub fn index_of(&self, handle: Handle) -> Option<usize> {
        let index = self.guess(handle);
        self.entities.get(index).is_some_and(|entity| entity.handle == handle).then_some(index)
    }

    /// The same, unless that one has left.
    pub fn staying(&self, handle: Handle) -> Option<usize> {
        self.index_of(handle).filter(|&index| !self.entities[index].has_left)
    }

    /// The id that others' updates can name a character by.
    pub fn known(&self, handle: Handle) -> Option<u64> {
        let index = self.index_of(handle).filter(|&index| self.entities[index].is_known())?;
        Some(self.ids[index])
    }

    /// Returns its index.
    pub fn add(&mut self, mut entity: Entity) -> usize {
        if let Some(messages) = self.held.remove(&entity.handle) {
            entity.extras_mut().messages = messages;
        }
        let index = self.entities.len();
        self.entities.push(entity);
        self.ids.push(self.next_id);
        self.next_id += 1;
        self.list(index);
        index
    }

    /// Drops those that are [done](Entity::is_done).
    pub fn drop_finished(&mut self) {
        if self.leavers == 0 {
            return;
        }
        let mut kept = 0;
        for index in 0..self.entities.len() {
            let listed = &mut self.indices[self.entities[index].handle.slot()];
            if self.entities[index].is_done() {
                self.leavers -= 1;
                continue;
            }
            if kept < index {
                if *listed as usize == index {
                    *listed = kept as u32;
                }
                self.entities.swap(kept, index);
                self.ids[kept] = self.ids[index];
            }
            kept += 1;
        }
        self.entities.truncate(kept);
        self.ids.truncate(kept);
    }

    /// The index of an id, or of the first above it, from `start` on.
    #[inline(always)]
    fn seek(&self, id: u64, start: usize) -> usize {
        // Ids are unique, so the index is no further on than the id is, and is mostly exactly that far.
        let Some(&first) = self.ids.get(start) else { return start };
        let gap = id.saturating_sub(first).min((self.ids.len() - 1 - start) as u64) as usize;
        if self.ids[start + gap] == id {
            return start + gap;
        }
        start + self.ids[start..=start + gap].partition_point(|&own| own < id)
    }

    /// Takes note that the client has had these entities, whose ids rise, in a round.
    pub fn acknowledge<'a>(&mut self, round: Round, ids: impl Iterator<Item = &'a u64>) {
        // All are found first, so that the waits for them overlap.
        let mut found = ArrayVec::<u32, MOST_UPDATES>::new();
        let mut index = 0;
        for &id in ids.take(MOST_UPDATES) {
            index = self.seek(id, index);
            if self.ids.get(index) == Some(&id) {
                prefetch(&self.entities, index * size_of::<Entity>());
                found.push(index as u32);
            }
        }
        for &index in &found {
            self.entities[index as usize].acknowledge(round);
        }
    }
}
