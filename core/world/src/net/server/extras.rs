//! What only some entities have: items, aims, fields, messages and a departure.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use teem_table::error::{Error, invalid};
use teem_table::limits::{ITEM_SLOTS, TRACKERS};

use super::entity::{Round, Tracked};
use crate::fields::{Audience, FieldStore};
use crate::items::Bulletin;
use crate::net::wire::{Aiming, HIGHEST_COUNT, News, SlotNews};
use crate::net::{LONGEST_NAME, LeftReason, Value, is_default};

/// The most messages that wait for one character.
const MOST_MESSAGES: usize = 256;
/// Bits of messages after which no more go in one update.
const MESSAGE_BITS: usize = 8 * 1024;
/// About how many bits the news of a slot takes, that of an aim, and that of a field besides its value.
const SLOT_BITS: usize = 40;
const AIM_BITS: usize = 60;
const FIELD_BITS: usize = 6;

#[derive(Clone, Serialize, Deserialize)]
struct Message {
    name: String,
    argument: Value,
    /// The last round before it was queued.
    queued: Round,
    /// The first round that had it. Every later update has too.
    sent: Option<Round>,
}

impl Message {
    fn bits(&self) -> usize {
        8 * self.name.len() + self.argument.bits()
    }
}

/// The messages that the client has not acknowledged.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Messages(VecDeque<Message>);

impl Messages {
    pub fn push(&mut self, name: &str, argument: Value, queued: Round) -> Result<(), Error> {
        if self.0.len() == MOST_MESSAGES {
            let problem = format!("has not acknowledged {MOST_MESSAGES} messages to one character");
            return Err(invalid("the client", problem));
        }
        self.0.push_back(Message { name: name.into(), argument, queued, sent: None });
        Ok(())
    }

    pub fn keep_those_after(&mut self, round: Round) {
        self.0.retain(|message| message.queued == round);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether those from a snapshot can be written.
    pub fn are_sound(&self) -> bool {
        let is_sound = |message: &Message| {
            message.name.len() <= LONGEST_NAME && message.argument.check().is_ok()
        };
        self.0.len() <= MOST_MESSAGES && self.0.iter().all(is_sound)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Departure {
    pub reason: LeftReason,
    pub time: f64,
    /// The first round that told of it.
    pub told: Option<Round>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Slot {
    bulletin: Tracked<Bulletin>,
    /// Its item and its prefix.
    holding: Tracked<(u32, String)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Extras {
    #[serde(skip_serializing_if = "is_default")]
    slots: [Slot; ITEM_SLOTS],
    #[serde(skip_serializing_if = "is_default")]
    aims: Vec<Tracked<Aiming>>,
    /// Those that have ever had another value than the default for this client, by field.
    #[serde(skip_serializing_if = "is_default")]
    fields: Vec<(u32, Tracked<Value>)>,
    first_message: u64,
    pub messages: Messages,
    pub departure: Option<Departure>,
}

impl Extras {
    /// Whether one from a snapshot can be written.
    pub fn is_sound(&self) -> bool {
        self.first_message < HIGHEST_COUNT
            && self.aims.len() <= TRACKERS
            && self.slots.iter().all(|slot| slot.holding.value.1.len() <= LONGEST_NAME)
            && self.fields.iter().all(|(_, tracked)| tracked.value.check().is_ok())
            && self.messages.are_sound()
    }

    /// Each of these three tells whether anything has changed.
    pub fn observe_slots(&mut self, slots: [(Bulletin, &str); ITEM_SLOTS], round: Round) -> bool {
        let mut has_changed = false;
        for (slot, (bulletin, prefix)) in self.slots.iter_mut().zip(slots) {
            let (item, known) = &slot.holding.value;
            // Nearly all are empty, and on some CPUs `memcmp` is very slow for those.
            let is_same = if prefix.is_empty() { known.is_empty() } else { known == prefix };
            if !is_same || *item != bulletin.item {
                has_changed |= slot.holding.note((bulletin.item, prefix.into()), round);
            }
            has_changed |= slot.bulletin.note(bulletin, round);
        }
        has_changed
    }

    pub fn observe_aims(&mut self, aims: impl Iterator<Item = Aiming>, round: Round) -> bool {
        let mut has_changed = false;
        for (tracker, aiming) in aims.enumerate() {
            if tracker == self.aims.len() {
                self.aims.push(Tracked::default());
            }
            let tracked = &mut self.aims[tracker];
            if !tracked.value.is_like(aiming) {
                tracked.changed = round;
                has_changed = true;
            }
            tracked.value = aiming;
        }
        has_changed
    }

    /// A field that the client may not see has its default there.
    pub fn observe_fields<'a>(
        &mut self,
        store: &FieldStore,
        values: impl Iterator<Item = (u32, &'a Value)>,
        is_owned: bool,
        round: Round,
    ) -> bool {
        let mut has_changed = false;
        for (field, value) in values {
            let Some(declared) = store.declared.get(field as usize) else { continue };
            let value = match declared.audience {
                Audience::Everyone => value,
                Audience::Owner if is_owned => value,
                _ => &declared.default,
            };
            let place = self.fields.binary_search_by_key(&field, |known| known.0);
            if value != place.map_or(&declared.default, |index| &self.fields[index].1.value) {
                let entry = (field, Tracked { value: value.clone(), changed: round });
                match place {
                    Ok(index) => self.fields[index] = entry,
                    Err(index) => self.fields.insert(index, entry),
                }
                has_changed = true;
            }
        }
        has_changed
    }

    /// Forgets the fields whose places are among these bits, as they have been removed.
    pub fn forget_fields(&mut self, places: u64) {
        self.fields.retain(|(field, _)| places.checked_shr(*field).unwrap_or(1) & 1 == 0);
    }

    pub fn start_again(&mut self) {
        for message in &mut self.messages.0 {
            message.sent = None;
        }
        if let Some(departure) = &mut self.departure {
            departure.told = None;
        }
    }

    pub fn drop_messages_up_to(&mut self, round: Round) {
        let has_arrived = |message: &mut Message| message.sent.is_some_and(|sent| sent <= round);
        while self.messages.0.pop_front_if(has_arrived).is_some() {
            self.first_message += 1;
        }
    }

    /// About how many bits its changes after a round take.
    pub fn bits_since(&self, known: Round) -> u32 {
        let slots = self.slots.iter().filter(|slot| slot.bulletin.changed > known).count();
        let aims = self.aims.iter().filter(|aim| aim.changed > known).count();
        let values = self.fields.iter().filter_map(|(_, tracked)| tracked.since(known));
        let fields: usize = values.map(|value| FIELD_BITS + value.bits()).sum();
        let mut messages = 0;
        for message in &self.messages.0 {
            if messages > MESSAGE_BITS {
                break;
            }
            messages += message.bits();
        }
        (SLOT_BITS * slots + AIM_BITS * aims + fields + messages) as u32
    }

    /// Adds those changes to an update of `round`, and tells whether there are messages that did not fit.
    pub fn tell(&mut self, known: Round, round: Round, news: &mut News) -> bool {
        for (Slot { bulletin, holding }, told) in self.slots.iter().zip(&mut news.slots) {
            if bulletin.changed.max(holding.changed) > known {
                let prefix = holding.since(known).map(|(_, prefix)| prefix.clone());
                *told = Some(SlotNews { bulletin: bulletin.value, prefix });
            }
        }
        for (tracked, told) in self.aims.iter().zip(&mut news.aims) {
            *told = tracked.since(known).copied();
        }
        for (field, tracked) in &self.fields {
            if let Some(value) = tracked.since(known) {
                news.fields.push((*field, value.clone()));
            }
        }
        news.first_message = self.first_message;
        let mut bits = 0;
        for message in &mut self.messages.0 {
            if bits > MESSAGE_BITS {
                return true;
            }
            bits += message.bits();
            message.sent.get_or_insert(round);
            news.messages.push((message.name.clone(), message.argument.clone()));
        }
        if let Some(departure) = &mut self.departure {
            departure.told.get_or_insert(round);
            news.departure = Some(departure.reason);
        }
        false
    }
}
