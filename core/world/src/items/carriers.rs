//! What characters carry.

use teem_animation::character;
use teem_animation::model::Node;
use teem_navigation::motion::{SteeringBlock, aim};
use teem_simd::LANES;
use teem_table::body::BodyBlock;
use teem_table::error::{Error, invalid};
use teem_table::limits::ITEM_SLOTS;
use teem_table::workers::Workers;
use teem_table::{Column, Columns, Numbered, Whole, columns};

use super::{Items, SHAPES};
use crate::animation::AnimationState;
use crate::crowd::Crowd;
use crate::event::Events;
use crate::items::kernel::Racks;
use crate::items::reference::with;
use crate::items::show::{Show, Tracks};
use crate::items::{Hold, Item, ItemEvent, ItemId, ItemInput, ItemSettings, numbered, stance};
use crate::step::Clock;
use crate::table::{Drive, Table};
use crate::{ItemEffect, World};

/// The share of its height that a carrier is under water by when its item is wet.
const SOAKED: f32 = 0.4;
/// Metres per second up to which a fed carrier counts as still.
const STILL: f32 = 0.05;
/// What holds the place of an item that has been removed.
static REMOVED: std::sync::LazyLock<Item> = std::sync::LazyLock::new(|| {
    Item::new(ItemSettings::new("removed")).expect("an item with no settings is valid")
});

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

    /// Writes the inputs that follow from how carriers move, and where they are.
    fn feel_items(&mut self, tests_motion: bool, water_level: Option<f32>) {
        let Some(carried) = &mut self.items else { return };
        let height = self.character.height() * SOAKED;
        for (slot, rack) in carried.racks.slots.iter_mut().enumerate() {
            for (index, run) in rack.runs.blocks_mut().iter_mut().enumerate() {
                let first = index * LANES;
                let body = self.bodies.block_of(first);
                let (moving, predicted) = match &self.drive {
                    Drive::Steered(columns) => {
                        (trying_to_move(columns.steering.block_of(first)), 0)
                    }
                    Drive::Fed(_) => {
                        (moving_lanes(body), predicted_lanes(rack.holds.block_of(first)))
                    }
                };
                // The inputs of a predicted item are its server's.
                let mut write = |input: ItemInput, lanes: u32| {
                    for (lane, inputs) in run.inputs.as_mut_array().iter_mut().enumerate() {
                        let bit = input.bit() * (!predicted >> lane & 1);
                        *inputs = with(*inputs, bit, lanes >> lane & 1 == 1);
                    }
                };
                if tests_motion {
                    write(ItemInput::Motion, moving);
                }
                if slot == 0
                    && let Some(level) = water_level
                {
                    let wet = (body.position[1] + body.scale * height).simd_lt(level);
                    write(ItemInput::Wet, wet.to_bitmask());
                }
            }
        }
    }
}

#[inline(always)]
fn trying_to_move(steering: &SteeringBlock) -> u32 {
    let is_free = (steering.speed * steering.pace).simd_gt(0.0) & steering.delay.simd_le(0.0);
    let is_aimless = steering.aim_kind.simd_eq(wide::u32x8::splat(aim::NOTHING));
    is_free.to_bitmask() & !is_aimless.to_bitmask()
}

#[inline(always)]
fn moving_lanes(body: &BodyBlock) -> u32 {
    (body.velocity[0].abs() + body.velocity[2].abs()).simd_gt(STILL).to_bitmask()
}

#[inline(always)]
fn predicted_lanes(holds: &[Hold; LANES]) -> u32 {
    (0..LANES).fold(0, |lanes, lane| lanes | u32::from(holds[lane].is_predicted()) << lane)
}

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
        Ok(())
    }

    /// What items did in the last step, after what calls had caused before it.
    pub fn item_events(&self) -> &[ItemEvent] {
        &self.items.events
    }
}

/// What running items borrows.
pub(crate) struct Carrying<'a> {
    pub items: &'a mut Items,
    pub crowd: &'a mut Crowd,
    pub animation: &'a mut AnimationState,
    pub events: &'a mut Events,
    pub clock: Clock,
    pub seed: u64,
}

impl World {
    pub(crate) fn carrying(&mut self) -> Carrying<'_> {
        let Self { items, crowd, animation, events, clock, seed, .. } = self;
        Carrying { items, crowd, animation, events, clock: *clock, seed: *seed }
    }
}

impl Carrying<'_> {
    /// Reads items' inputs. Writes their states, their carriers' energy, and their clips.
    pub(crate) fn run_items(&mut self, workers: &Workers, dt: f32) {
        let tests_motion = self
            .items
            .known
            .iter()
            .any(|item| item.machine().states[0].needs & ItemInput::Motion.bit() != 0);
        for index in 0..self.crowd.tables.len() {
            let table = &mut self.crowd.tables[index];
            if tests_motion || self.items.water_level.is_some() {
                table.feel_items(tests_motion, self.items.water_level);
            }
            let Some(carried) = &mut table.items else { continue };
            carried.racks.update(
                workers,
                &self.items.known,
                &character::data(&table.character).settings.carrier,
                dt,
            );
            self.take_steps(index, self.clock.time + f64::from(dt));
        }
    }
}
