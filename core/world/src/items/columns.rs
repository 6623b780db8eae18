//! The columns of what characters carry.

use teem_animation::character;
use teem_animation::model::Node;
use teem_table::limits::ITEM_SLOTS;
use teem_table::{Column, Columns, Numbered, Whole, columns};

use super::SHAPES;
use crate::items::kernel::Racks;
use crate::items::show::{Show, Tracks};
use crate::items::{Item, ItemSettings, numbered, stance};
use crate::table::Table;

columns! {
    /// The items of one table, which it stores once someone has any.
    #[derive(Default)]
    pub(crate) struct ItemColumns {
        /// For each of the world's items, the carrier's node that holds it.
        pub mounts: Vec<Node>,
        /// For each of them, the number of the first that has its carrier prefix, or 0 if it has none.
        namesakes: Vec<u32>,
        /// Each set of those that has been held together, and the clips that it puts in place of others.
        pub stances: Vec<([u32; ITEM_SLOTS], Option<Vec<u32>>)>,
    } with {
        pub racks: Racks as "",
        /// One for each slot that is stored.
        pub shows: Numbered<ShowColumns> as "slot",
        /// Each carrier's index among the stances plus one, or 0.
        pub stance_of: Vec<u32>,
    }
}

columns! {
    /// How the items in one slot look.
    pub(crate) struct ShowColumns {} with {
        pub shows: Columns<Whole<Show>> as "show",
        /// By shape, once one with clips has been there.
        pub tracks: Numbered<Option<Columns<Whole<Tracks>>>> as "tracks",
    }
}

impl Default for ShowColumns {
    fn default() -> Self {
        Self { shows: Columns::default(), tracks: Numbered(vec![None; SHAPES]) }
    }
}

impl ItemColumns {
    pub fn widen(&mut self, slots: usize) {
        self.racks.widen(slots);
        self.shows.widen(self.racks.slots.len(), self.stance_of.len());
    }

    /// Whether anyone's items have changed the clips that it moves with.
    pub fn has_stances(&self) -> bool {
        self.stances.iter().any(|stance| stance.1.is_some())
    }

    /// For each action, the one whose clip a row shows in its place.
    #[inline(always)]
    pub fn stance(&self, row: usize) -> Option<&[u32]> {
        numbered(&self.stances, self.stance_of[row])?.1.as_deref()
    }
}

impl Table {
    /// The columns of its items, which everyone gets now if they have none.
    pub fn item_columns(&mut self) -> &mut ItemColumns {
        self.items.get_or_insert_with(|| {
            let mut carried = ItemColumns::default();
            carried.grow(self.handles.len());
            let energy = character::data(&self.character).settings.carrier.energy;
            (0..self.handles.len()).for_each(|row| carried.racks.energy.set(row, energy));
            carried
        })
    }

    /// Forgets what it has worked out from the world's items, as one of them has gone.
    pub fn fit_items_anew(&mut self, items: &[Item]) {
        let Some(carried) = &mut self.items else { return };
        carried.namesakes.clear();
        carried.mounts.clear();
        carried.stances.clear();
        for row in 0..self.handles.len() {
            self.fit_items(items, row);
        }
    }

    /// Works out what follows from the items that a row holds.
    pub fn fit_items(&mut self, items: &[Item], row: usize) {
        let Some(carried) = &mut self.items else { return };
        let data = character::data(&self.character);
        for ItemSettings { mount, carrier_prefix, .. } in
            items.iter().skip(carried.mounts.len()).map(Item::settings)
        {
            let first =
                items.iter().position(|other| other.settings().carrier_prefix == *carrier_prefix);
            carried.namesakes.push(match first {
                Some(first) if !carrier_prefix.is_empty() => first as u32 + 1,
                _ => 0,
            });
            carried.mounts.push(data.node(mount).unwrap_or_default());
        }
        let held = std::array::from_fn(|slot| {
            let item = carried.racks.slots.get(slot).map_or(0, |rack| rack.holds.get(row).0.item);
            numbered(&carried.namesakes, item).copied().unwrap_or(0)
        });
        let index =
            carried.stances.iter().position(|stance| stance.0 == held).unwrap_or_else(|| {
                let prefixes = held.map(|item| {
                    numbered(items, item).map_or("", |item| &item.settings().carrier_prefix)
                });
                let clips: Vec<&str> =
                    self.character.actions().iter().map(|action| action.clip.as_str()).collect();
                let stance = stance(&data.actions, &clips, &prefixes);
                let changes_any = stance.iter().zip(0..).any(|(&shown, own)| shown != own);
                carried.stances.push((held, changes_any.then_some(stance)));
                carried.stances.len() - 1
            });
        carried.stance_of[row] = index as u32 + 1;
    }
}
