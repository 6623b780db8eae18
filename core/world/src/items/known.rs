//! The items that a world knows.

use teem_table::Whole;
use teem_table::error::{Error, invalid};

use crate::items::{Item, ItemEvent, ItemId, ItemSettings};
use crate::{ItemEffect, World};

/// What holds the place of an item that has been removed.
static REMOVED: std::sync::LazyLock<Item> = std::sync::LazyLock::new(|| {
    Item::new(ItemSettings::new("removed")).expect("an item with no settings is valid")
});

impl World {
    /// Makes an item known, so that it can be mounted. One that is known already keeps its id.
    pub fn add_item(&mut self, item: &Item) -> ItemId {
        let items = &mut self.items.known;
        let index = items.iter().position(|known| known == item).unwrap_or(items.len());
        if index == items.len() {
            items.push(item.clone());
        }
        ItemId(index as u32)
    }

    /// The item that has this id, unless it has been removed or the id is of another world.
    pub fn item(&self, id: ItemId) -> Option<&Item> {
        self.items.known.get(id.0 as usize).filter(|item| **item != *REMOVED)
    }

    /// Unmounts an item from everyone who has it or waits for it, and forgets it. Its id is then refused for good. Of its
    /// events that are still to come, only those that end it are kept, in state 0.
    pub fn remove_item(&mut self, id: ItemId) -> Result<(), Error> {
        self.item(id).ok_or_else(|| invalid("the item", "is not of this world"))?;
        let mut holders = Vec::new();
        for table in &mut self.crowd.tables {
            let racks = table.items.iter_mut().flat_map(|items| items.racks.slots.iter_mut());
            for (rack, slot) in racks.zip(0..) {
                for (row, &handle) in table.handles.iter().enumerate() {
                    rack.holds.edit(row, |Whole(hold)| {
                        if hold.pending.item == id.0 + 1 {
                            hold.pending = Default::default();
                        }
                        if hold.item == id.0 + 1 {
                            holders.push((handle, slot));
                        }
                    });
                }
            }
        }
        for (handle, slot) in holders {
            self.equip(handle)?.unmount(slot)?;
        }
        self.items.pending.retain(|event| {
            event.item != id
                || matches!(event.effect, ItemEffect::Unmounted | ItemEffect::StopSounds)
        });
        for event in self.items.pending.iter_mut().filter(|event| event.item == id) {
            event.state = 0;
        }
        self.items.known[id.0 as usize] = REMOVED.clone();
        for table in &mut self.crowd.tables {
            table.fit_items_anew(&self.items.known);
        }
        Ok(())
    }

    /// What items did in the last step, after what calls had caused before it.
    pub fn item_events(&self) -> &[ItemEvent] {
        &self.items.events
    }
}
