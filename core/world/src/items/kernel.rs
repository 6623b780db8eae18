//! The items of a table across lanes, on the same hot loop as behaviours.

use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{
    Column, Floats, LANES, Select, Simd, SimdBase, SimdMask, Words, append_lanes, dispatch,
    prefetch_whole,
};
use teem_table::limits::ITEM_SLOTS;
use teem_table::workers::Workers;
use teem_table::{CHUNK_BLOCKS, CHUNK_ROWS, Columns, Outbox, Row, Whole, row};

use super::reference::Slot;
use super::{ASKED, Hold, Item, ItemInput, Step, TRIGGERS};
use crate::Carrier;
use crate::behaviour::kernel::{Due, Watch, WatchBlock, find_due, leaving, with_bits};
use crate::behaviour::{Run, RunBlock};

row! {
    /// How an item follows its carrier's energy, copied beside it.
    Meter in MeterBlock {
        /// The input that energy decides, or 0.
        bit: u32,
        /// The threshold.
        minimum: f32,
    }
}

teem_table::columns! {
    /// One slot of everyone in a table.
    #[derive(Default)]
    pub struct Rack {} with {
        /// Change only the inputs of these.
        pub runs: Columns<Run> as "machine",
        /// Change these only through [`Racks::edit`].
        pub holds: Columns<Whole<Hold>> as "hold",
        watches: Columns<Watch>,
        meters: Columns<Meter>,
    }
}

teem_table::columns! {
    /// The items of one table. Slots are stored once someone has used them.
    #[derive(Default)]
    pub struct Racks {} with {
        /// Each carrier's.
        pub energy: Columns<f32> as "energy",
        /// Up to four.
        pub slots: teem_table::Numbered<Rack> as "slot",
        /// What has happened, for its effects.
        pub steps: Outbox<Step>,
    }
}

/// What the hot loop reads of a slot.
#[inline(always)]
fn copies(slot: &Slot) -> (Watch, Meter) {
    let Some(item) = slot.item() else { return Default::default() };
    let minimum = item.settings.minimum_energy.filter(|_| !slot.hold.is_predicted());
    let meter = minimum.map(|minimum| Meter { bit: ItemInput::Ammunition.bit(), minimum });
    (item.rules[slot.run.state as usize].watch, meter.unwrap_or_default())
}

/// One chunk of a rack.
struct Shelf<'a> {
    runs: &'a mut [RunBlock],
    holds: &'a mut [[Hold; LANES]],
    watches: &'a mut [WatchBlock],
    meters: &'a mut [MeterBlock],
}

/// One chunk of every rack.
struct Task<'a> {
    items: &'a [Item],
    first_row: usize,
    energy: &'a mut [wide::f32x8],
    steps: &'a mut Vec<Step>,
}

impl Task<'_> {
    #[inline(always)]
    fn edit<R>(
        &mut self,
        (shelf, slot): (&mut Shelf, u8),
        (block, lane): (usize, usize),
        change: impl FnOnce(&mut Slot) -> R,
    ) -> R {
        let mut run = Run::get(&shelf.runs[block], lane);
        let hold = &mut shelf.holds[block][lane];
        let energy = &mut self.energy[block].as_mut_array()[lane];
        let before = (hold.item, hold.flags);
        let row = (self.first_row + block * LANES + lane) as u32;
        let mut slot =
            Slot { items: self.items, run: &mut run, hold, energy, row, slot, steps: self.steps };
        let result = change(&mut slot);
        let (watch, meter) = copies(&slot);
        if before != (hold.item, hold.flags) {
            meter.set(&mut shelf.meters[block], lane);
        }
        run.set(&mut shelf.runs[block], lane);
        watch.set(&mut shelf.watches[block], lane);
        result
    }
}

impl Rack {
    fn shelves(&mut self) -> impl Iterator<Item = Shelf<'_>> {
        let runs = self.runs.blocks_mut();
        let holds = self.holds.blocks_mut();
        let watches = self.watches.blocks_mut();
        let meters = self.meters.blocks_mut();
        let logical = runs.chunks_mut(CHUNK_BLOCKS).zip(holds.chunks_mut(CHUNK_BLOCKS));
        let copied = watches.chunks_mut(CHUNK_BLOCKS).zip(meters.chunks_mut(CHUNK_BLOCKS));
        logical.zip(copied).map(|((runs, holds), (watches, meters))| Shelf {
            runs,
            holds,
            watches,
            meters,
        })
    }
}

/// Chunks whose shelves are handed out together, so that the list of them fits on the stack.
const WAVE: usize = 64;

impl Racks {
    /// Gives every carrier at least this many slots.
    pub fn widen(&mut self, slots: usize) {
        self.slots.widen(slots, self.energy.rows());
        self.steps.fit(self.energy.rows(), 4 * self.slots.len());
    }

    /// Changes one slot of one carrier.
    pub fn edit<R>(
        &mut self,
        items: &[Item],
        row: usize,
        slot: u8,
        change: impl FnOnce(&mut Slot) -> R,
    ) -> R {
        if self.slots.len() <= slot.into() {
            self.widen(usize::from(slot) + 1);
        }
        let Rack { runs, holds, watches, meters } = &mut self.slots[usize::from(slot)];
        let mut shelf = Shelf {
            runs: runs.blocks_mut(),
            holds: holds.blocks_mut(),
            watches: watches.blocks_mut(),
            meters: meters.blocks_mut(),
        };
        let energy = self.energy.blocks_mut();
        let steps = self.steps.list_of(row);
        Task { items, first_row: 0, energy, steps }.edit(
            (&mut shelf, slot),
            (row / LANES, row % LANES),
            change,
        )
    }

    /// Advances every item by `dt` seconds, and then pulls the triggers that were asked for.
    pub fn update(&mut self, workers: &Workers, items: &[Item], carrier: &Carrier, dt: f32) {
        let mut racks = self.slots.iter_mut().map(Rack::shelves);
        let mut racks: [_; ITEM_SLOTS] = std::array::from_fn(|_| racks.next());
        let chunks = self.energy.blocks_mut().chunks_mut(CHUNK_BLOCKS).zip(self.steps.iter_mut());
        let mut tasks = chunks.enumerate().map(|(chunk, (energy, steps))| {
            let shelves = racks.each_mut().map(|rack| rack.as_mut().and_then(Iterator::next));
            (Task { items, first_row: chunk * CHUNK_ROWS, energy, steps }, shelves)
        });
        loop {
            let mut wave: arrayvec::ArrayVec<_, WAVE> = tasks.by_ref().take(WAVE).collect();
            if wave.is_empty() {
                return;
            }
            workers.for_each(wave.par_iter_mut(), |(task, shelves)| {
                dispatch!(workers.level, simd => update_chunk(simd, task, shelves, carrier, dt));
            });
        }
    }
}

#[inline(always)]
fn update_chunk<S: Simd>(
    simd: S,
    task: &mut Task,
    shelves: &mut [Option<Shelf>],
    carrier: &Carrier,
    dt: f32,
) {
    let zero = Floats::splat(simd, 0.0);
    let mut due = Due::new();
    for energy in &mut *task.energy {
        energy.store(
            (energy.load(simd) + carrier.recharge * dt).at_most(zero.constant(carrier.energy)),
        );
    }
    for (shelf, slot) in shelves.iter_mut().flatten().zip(0..) {
        let energy = &mut *task.energy;
        let meters = &*shelf.meters;
        find_due(
            simd,
            shelf.runs,
            shelf.watches,
            dt,
            &mut due,
            #[inline(always)]
            |block, run, drained| {
                let left = (energy[block].load(simd) - drained).at_least(zero);
                energy[block].store(left);
                run.inputs.store(metered(simd, &meters[block], run.inputs.load(simd), left));
            },
        );
        visit(
            task,
            (shelf, slot),
            due.rows(),
            #[inline(always)]
            |row, slot| slot.follow(due.used(row), dt),
        );
    }
    let mut rows = [0; CHUNK_ROWS];
    for (shelf, slot) in shelves.iter_mut().flatten().zip(0..) {
        let count = pull_idle_triggers(simd, task, shelf, &mut rows);
        visit(
            task,
            (shelf, slot),
            &rows[..count],
            #[inline(always)]
            |_, slot| slot.pull_triggers(),
        );
    }
}

/// Pulls and releases the triggers that lead nowhere, and lists the rows of the others.
#[inline(always)]
fn pull_idle_triggers<S: Simd>(
    simd: S,
    task: &Task,
    shelf: &mut Shelf,
    rows: &mut [u16; CHUNK_ROWS],
) -> usize {
    let mut count = 0;
    let blocks =
        shelf.runs.iter_mut().zip(&*shelf.watches).zip(shelf.meters.iter().zip(&*task.energy));
    for (block, ((run, watch), (meter, energy))) in blocks.enumerate() {
        let inputs: Words<S> = run.inputs.load(simd);
        let changing = (inputs ^ inputs >> ASKED) & TRIGGERS;
        let pulled = metered(simd, meter, inputs ^ changing, energy.load(simd));
        // With both changing, the first alone might lead somewhere.
        let is_due =
            leaving(simd, watch, pulled, run.timer.load(simd)) | changing.simd_eq(TRIGGERS);
        let changes = changing.simd_ne(0);
        run.inputs
            .store(inputs ^ (changes & !is_due).select(inputs ^ pulled, Words::splat(simd, 0)));
        count = append_lanes(rows, count, block, (changes & is_due).to_bitmask());
    }
    count
}

/// `inputs`, with the bit that energy decides.
#[inline(always)]
fn metered<S: Simd>(simd: S, meter: &MeterBlock, inputs: Words<S>, energy: Floats<S>) -> Words<S> {
    with_bits(inputs, meter.bit.load(simd), energy.simd_gt(meter.minimum.load(simd)))
}

/// Changes some rows. The hot loop never touches holds, so each is fetched a little ahead.
#[inline(always)]
fn visit(
    task: &mut Task,
    (shelf, slot): (&mut Shelf, u8),
    rows: &[u16],
    mut change: impl FnMut(usize, &mut Slot),
) {
    const AHEAD: usize = 8;
    for index in 0..rows.len() + AHEAD {
        if let Some(&row) = rows.get(index) {
            prefetch_whole(&shelf.holds.as_flattened()[usize::from(row)]);
        }
        if let Some(row) = index.checked_sub(AHEAD).map(|index| usize::from(rows[index])) {
            task.edit(
                (shelf, slot),
                (row / LANES, row % LANES),
                #[inline(always)]
                |slot| change(row, slot),
            );
        }
    }
}
