//! One character, as the client's end of a connection keeps track of it.

use serde::{Deserialize, Serialize};
use teem_table::limits::ITEM_SLOTS;
use teem_table::{Error, Handle};

use super::NetEvent;
use super::entity::is_default;
use super::packet::{Condition, Update};
use crate::World;
use crate::items::Bulletin;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Twin {
    pub local: Handle,
    pub remote: Handle,
    /// That of the newest packet that had it.
    pub sequence: u64,
    pub condition: Condition,
    /// The clock's, when it last had a sample.
    pub epoch: u32,
    pub next_message: u64,
    /// Each slot's last news, and whether a counter of it is still to be shown.
    #[serde(skip_serializing_if = "is_default")]
    pub slots: [(Bulletin, bool); ITEM_SLOTS],
}

impl Twin {
    /// Whether one from a snapshot has only what a packet could have given it, in a world of so many items.
    pub fn is_sound(&self, items: usize) -> bool {
        self.slots.iter().all(|(bulletin, _)| {
            bulletin.item as usize <= items
                && bulletin.inputs < 1 << 11
                && bulletin.counters < 1 << 9
                && bulletin.announcing < 1 << 3
        })
    }

    /// Takes an update's items, fields and messages.
    pub fn take_rest(
        &mut self,
        world: &mut World,
        update: &mut Update,
        is_new: bool,
        events: &mut Vec<NetEvent>,
    ) -> Result<(), Error> {
        let character = self.local;
        for ((news, (known, is_due)), slot) in update.slots.iter().zip(&mut self.slots).zip(0..) {
            if let Some(news) = news {
                let bulletin = Bulletin {
                    item: news.prefix.as_ref().map_or(known.item, |_| news.bulletin.item),
                    ..news.bulletin
                };
                *is_due |= std::mem::replace(known, bulletin) != bulletin;
                // A world that has no room for another prefix shows the clips of the last.
                if let Some(prefix) = &news.prefix {
                    _ = world.equip(character)?.set_prefix(slot, prefix);
                }
            }
            *is_due = *is_due && world.equip(character)?.hear(slot, *known, !is_new)?;
        }
        for (index, value) in std::mem::take(&mut update.fields) {
            let field = world.fields.id_at(index);
            let old = world.set_field(character, field, value)?;
            let new = world.field(character, field)?;
            if old != *new && !is_new {
                let (path, slice, old) = old.narrowed(new, Vec::new());
                events.push(NetEvent::FieldChanged { character, field, path, slice, old });
            }
        }
        for ((name, argument), number) in
            std::mem::take(&mut update.messages).into_iter().zip(update.first_message..)
        {
            if number >= self.next_message {
                self.next_message = number + 1;
                events.push(NetEvent::Message { character, name, argument });
            }
        }
        Ok(())
    }
}
