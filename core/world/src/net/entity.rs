//! One character, as the server's end of a connection keeps track of it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use teem_table::Handle;
use teem_table::limits::ITEM_SLOTS;

use super::Value;
use super::access::Appearance;
use super::packet::{Condition, HIGHEST_COUNT, LONGEST_NAME, SlotNews, Update};
use crate::World;
use crate::items::Bulletin;

/// The most messages that wait for one entity.
pub(super) const MOST_MESSAGES: usize = 256;
/// Bits of messages after which no more go in one update.
const MESSAGE_BITS: usize = 8 * 1024;

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A value, and the round in which it last changed. Rounds count from 1.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Tracked<T> {
    value: T,
    changed: u64,
}

impl<T> Tracked<T> {
    fn note(&mut self, is_same: bool, round: u64, value: impl FnOnce() -> T) {
        if !is_same {
            *self = Self { value: value(), changed: round };
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Message {
    pub name: String,
    pub argument: Value,
    /// The first round that had it. Every later one has too.
    pub sent: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entity {
    pub id: u64,
    pub handle: Handle,
    /// The latest round of which the client has had it.
    pub acknowledged: u64,
    /// The round in which it left.
    pub left: Option<u64>,
    condition: Tracked<Condition>,
    /// Its scale and its radius.
    size: Tracked<[f32; 2]>,
    #[serde(skip_serializing_if = "is_default")]
    bulletins: [Tracked<Bulletin>; ITEM_SLOTS],
    /// Each slot's item and prefix.
    #[serde(skip_serializing_if = "is_default")]
    holdings: [Tracked<(u32, String)>; ITEM_SLOTS],
    /// By field, the revision of its value.
    #[serde(skip_serializing_if = "is_default")]
    fields: Vec<Tracked<u64>>,
    pub first_message: u64,
    pub messages: VecDeque<Message>,
}

impl Entity {
    pub fn new(id: u64, handle: Handle) -> Self {
        Self { id, handle, ..Self::default() }
    }

    /// Whether one from a snapshot makes sense.
    pub fn is_sound(&self) -> bool {
        let can_be_sent = |message: &Message| {
            message.name.len() <= LONGEST_NAME && message.argument.check().is_ok()
        };
        self.first_message < HIGHEST_COUNT
            && self.messages.len() <= MOST_MESSAGES
            && self.messages.iter().all(can_be_sent)
    }

    /// Takes note of what has changed, and adds whatever the client has not acknowledged.
    pub fn describe(&mut self, world: &World, now: &Appearance, round: u64, update: &mut Update) {
        let known = self.acknowledged;
        self.condition
            .note(known > 0 && self.condition.value == now.condition, round, || now.condition);
        let size = [now.introduction.scale, now.introduction.radius];
        self.size.note(self.size.changed > 0 && self.size.value == size, round, || size);
        update.introduction = (self.size.changed > known).then_some(now.introduction);
        update.condition = (self.condition.changed > known).then_some(now.condition);
        for (slot, &(bulletin, prefix)) in now.slots.iter().enumerate() {
            let bits = &mut self.bulletins[slot];
            let holding = &mut self.holdings[slot];
            bits.note(bits.value == bulletin, round, || bulletin);
            // Nearly all are empty, and on some CPUs `memcmp` is very slow for those.
            let is_same_prefix = if prefix.is_empty() {
                holding.value.1.is_empty()
            } else {
                holding.value.1 == prefix
            };
            let is_same = holding.value.0 == bulletin.item && is_same_prefix;
            holding.note(is_same, round, || (bulletin.item, prefix.into()));
            if bits.changed.max(holding.changed) > known {
                let prefix = (holding.changed > known).then(|| prefix.into());
                update.slots[slot] = Some(SlotNews { bulletin, prefix });
            }
        }
        let fields = &world.fields;
        let own = fields.values.get(&self.handle).map_or(&[][..], Vec::as_slice);
        self.fields.resize(
            self.fields.len().max(own.last().map_or(0, |entry| entry.0 as usize + 1)),
            Tracked::default(),
        );
        for ((tracked, declared), field) in self.fields.iter_mut().zip(&fields.declared).zip(0..) {
            let (value, revision) = own
                .iter()
                .find(|entry| entry.0 == field)
                .map_or((&declared.default, 0), |entry| (&entry.1, entry.2));
            tracked.note(tracked.value == revision, round, || revision);
            if tracked.changed > known && !declared.is_removed {
                update.fields.push((field, value.clone()));
            }
        }
    }

    pub fn add_messages(&mut self, round: u64, update: &mut Update) {
        let mut bits = 0;
        for message in &mut self.messages {
            if bits > MESSAGE_BITS {
                break;
            }
            bits += 8 * message.name.len() + message.argument.bits();
            message.sent = message.sent.min(round);
            update.messages.push((message.name.clone(), message.argument.clone()));
        }
        update.first_message = self.first_message;
    }
}
