//! What characters carry.

use teem_animation::character;
use teem_animation::model::Node;
use teem_navigation::motion::aim;
use teem_simd::LANES;
use teem_table::limits::ITEM_SLOTS;
use teem_table::workers::Workers;
use teem_table::{Columns, Digest, Whole};

use crate::items::kernel::Racks;
use crate::items::reference::with;
use crate::items::show::{Show, Tracks};
use crate::items::{Item, ItemId, ItemInput, ItemSettings, numbered};
use crate::table::{Drive, Table};
use crate::world::State;
use crate::{World, items as item};

/// The share of its height that a carrier is under water by when its item is wet.
const SOAKED: f32 = 0.4;

/// The items of one table, which it stores once someone has any.
#[derive(Default)]
pub(crate) struct Gear {
    pub racks: Racks,
    /// One for each slot that is stored.
    pub shows: Vec<Columns<Whole<Show>>>,
    /// By slot and shape, once one with clips has been there.
    pub tracks: [[Option<Columns<Whole<Tracks>>>; 3]; ITEM_SLOTS],
    /// For each of the world's items, the carrier's node that holds it.
    pub(crate) mounts: Vec<Node>,
    /// For each of them, the number of the first that has its carrier prefix, or 0 if it has none.
    namesakes: Vec<u32>,
    /// Each set of those that has been held together, and the clips that it puts in place of others.
    pub(crate) stances: Vec<([u32; ITEM_SLOTS], Option<Vec<u32>>)>,
    /// Each carrier's index among those plus one, or 0.
    pub(crate) stance_of: Vec<u32>,
}

impl Gear {
    pub fn widen(&mut self, slots: usize) {
        self.racks.widen(slots);
        let rows = self.stance_of.len();
        self.shows
            .resize_with(self.racks.slots.len(), || (0..rows).map(|_| Whole::default()).collect());
    }

    pub fn push(&mut self, energy: f32) {
        self.racks.push(energy);
        self.shows.iter_mut().for_each(|shows| shows.push(Whole::default()));
        self.tracks.iter_mut().flatten().flatten().for_each(|tracks| tracks.push(Whole::default()));
        self.stance_of.push(0);
    }

    pub fn swap_remove(&mut self, row: usize) {
        self.racks.swap_remove(row);
        self.shows.iter_mut().for_each(|shows| shows.swap_remove(row));
        self.tracks.iter_mut().flatten().flatten().for_each(|tracks| tracks.swap_remove(row));
        self.stance_of.swap_remove(row);
    }

    pub fn digest(&self, digest: &mut Digest) {
        self.racks.energy.digest(digest);
        for (rack, shows) in self.racks.slots.iter().zip(&self.shows) {
            rack.runs.digest(digest);
            rack.holds.digest(digest);
            shows.digest(digest);
        }
        self.tracks.iter().flatten().flatten().for_each(|tracks| tracks.digest(digest));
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
    /// Its gear, which everyone gets now if they have none.
    pub fn gear(&mut self) -> &mut Gear {
        self.gear.get_or_insert_with(|| {
            let (mut gear, energy) =
                (Gear::default(), character::data(&self.character).settings.carrier.energy);
            self.handles.iter().for_each(|_| gear.push(energy));
            // Energy recharges before any slot is used.
            gear.widen(0);
            gear
        })
    }

    /// Works out what follows from the items that a row holds.
    pub fn fit_items(&mut self, items: &[Item], row: usize) {
        let (data, Some(gear)) = (character::data(&self.character), &mut self.gear) else { return };
        for ItemSettings { mount, carrier_prefix, .. } in
            items.iter().skip(gear.mounts.len()).map(Item::settings)
        {
            let first =
                items.iter().position(|other| other.settings().carrier_prefix == *carrier_prefix);
            gear.namesakes.push(
                first.filter(|_| !carrier_prefix.is_empty()).map_or(0, |first| first as u32 + 1),
            );
            gear.mounts.push(data.node(mount).unwrap_or_default());
        }
        let held = std::array::from_fn(|slot| {
            let item = gear.racks.slots.get(slot).map_or(0, |rack| rack.holds.get(row).0.item);
            numbered(&gear.namesakes, item).copied().unwrap_or(0)
        });
        let index = gear.stances.iter().position(|stance| stance.0 == held).unwrap_or_else(|| {
            let prefixes = held.map(|item| {
                numbered(items, item).map_or("", |item| &item.settings().carrier_prefix)
            });
            let clips: Vec<&str> =
                self.character.actions().iter().map(|action| action.clip.as_str()).collect();
            let stance = item::stance(&data.actions, &clips, &prefixes);
            gear.stances.push((
                held,
                stance.iter().zip(0..).any(|(&other, own)| other != own).then_some(stance),
            ));
            gear.stances.len() - 1
        });
        gear.stance_of[row] = index as u32 + 1;
    }

    /// Writes the inputs that follow from how carriers move, and where they are.
    fn feel_items(&mut self, tests_motion: bool, water_level: Option<f32>) {
        let (Some(gear), height) = (&mut self.gear, self.character.height() * SOAKED) else {
            return;
        };
        for (slot, rack) in gear.racks.slots.iter_mut().enumerate() {
            for (index, run) in rack.runs.blocks_mut().iter_mut().enumerate() {
                let (body, inputs) =
                    (self.bodies.block_of(index * LANES), run.inputs.as_mut_array());
                let (moving, predicted) = match &self.drive {
                    Drive::Steered(steering, _) => {
                        let block = steering.block_of(index * LANES);
                        let is_free =
                            (block.speed * block.pace).simd_gt(0.0) & block.delay.simd_le(0.0);
                        (
                            is_free.to_bitmask()
                                & !block
                                    .aim_kind
                                    .simd_eq(wide::u32x8::splat(aim::NOTHING))
                                    .to_bitmask(),
                            0,
                        )
                    }
                    Drive::Fed(_) => {
                        let holds = rack.holds.block_of(index * LANES).iter().zip(0..);
                        let predicted = holds.fold(0, |bits, (hold, lane)| {
                            bits | u32::from(hold.is_predicted()) << lane
                        });
                        (
                            (body.velocity[0].abs() + body.velocity[2].abs())
                                .simd_gt(0.05)
                                .to_bitmask(),
                            predicted,
                        )
                    }
                };
                let level = water_level.filter(|_| slot == 0);
                let wet = level.map(|level| {
                    (body.position[1] + body.scale * height).simd_lt(level).to_bitmask()
                });
                for (input, lanes) in
                    [(ItemInput::Motion, tests_motion.then_some(moving)), (ItemInput::Wet, wet)]
                {
                    let Some(lanes) = lanes else { continue };
                    for lane in 0..LANES {
                        let bit = input.bit() * (!predicted >> lane & 1);
                        inputs[lane] = with(inputs[lane], bit, lanes >> lane & 1 == 1);
                    }
                }
            }
        }
    }
}

impl World {
    /// Makes an item known, so that it can be mounted. One that is known already keeps its id.
    pub fn add_item(&mut self, item: &Item) -> ItemId {
        let items = &mut self.state.items;
        items.extend(Some(item).filter(|item| !items.contains(item)).cloned());
        ItemId(items.iter().take_while(|known| *known != item).count() as u32)
    }

    /// The item that has this id, unless the id is of another world.
    pub fn item(&self, id: ItemId) -> Option<&Item> {
        self.state.items.get(id.0 as usize)
    }

    /// What items did in the last step, after what calls had caused before it.
    pub fn item_events(&self) -> &[item::ItemEvent] {
        &self.state.item_events
    }
}

impl State {
    /// Reads items' inputs. Writes their states, their carriers' energy, and their clips.
    pub(crate) fn run_items(&mut self, workers: &Workers, dt: f32) {
        let tests_motion = self
            .items
            .iter()
            .any(|item| item.machine().states[0].needs & ItemInput::Motion.bit() != 0);
        for index in 0..self.tables.len() {
            let table = &mut self.tables[index];
            if tests_motion || self.water_level.is_some() {
                table.feel_items(tests_motion, self.water_level);
            }
            let Some(gear) = &mut table.gear else { continue };
            gear.racks.update(
                workers,
                &self.items,
                &character::data(&table.character).settings.carrier,
                dt,
            );
            self.take_steps(index, self.time + f64::from(dt));
        }
    }
}
