//! Runs timers and tests conditions across lanes, then enters states where one is due.

use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{Column, Floats, LANES, Select, Simd, SimdBase, SimdMask, Words, dispatch};

use super::reference::{self, Update};
use super::{ENTRY_LIMIT, Entry, Machine, Run, RunBlock};
use crate::table::{CHUNK_ROWS, Chunk, Columns, Outbox, Row, row};
use crate::workers::Workers;

row! {
    /// What the current state is waiting for, copied beside each character so that the hot loop
    /// reads no table. The default waits for nothing.
    Watch in WatchBlock {
        /// Bits that lead out of the state when set.
        when_set: u32,
        /// Bits that lead out of the state when clear.
        when_clear: u32,
        /// `INTERRUPTIBLE` and `TIMES_OUT`.
        flags: u32,
        /// Energy per second.
        drain: f32,
    }
}

const INTERRUPTIBLE: u32 = 1;
const TIMES_OUT: u32 = 2;

/// One machine, and every character of a table that runs it.
pub struct Machines {
    machine: Machine,
    watch_of_state: Vec<Watch>,
    /// Change only the inputs of these.
    pub runs: Columns<Run>,
    watches: Columns<Watch>,
    entries: Outbox<Entry>,
}

impl Machines {
    /// No characters yet.
    pub fn new(machine: Machine) -> Self {
        let watch_of_state = machine.states.iter().map(|state| Watch {
            when_set: state.when_set,
            when_clear: state.when_clear,
            flags: u32::from(!state.waits) * INTERRUPTIBLE
                + u32::from(state.on_timeout.is_some()) * TIMES_OUT,
            drain: state.drain,
        });
        Self {
            watch_of_state: watch_of_state.collect(),
            machine,
            runs: Columns::default(),
            watches: Columns::default(),
            entries: Outbox::default(),
        }
    }

    /// The machine that they all run.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Makes room for `more` characters, before they are started.
    pub fn reserve(&mut self, more: usize) {
        self.runs.reserve(more);
        self.watches.reserve(more);
        self.entries.fit(self.runs.rows() + more, 2);
    }

    /// Takes the states entered since the last call, in row order.
    pub fn drain(&mut self) -> (&Machine, impl Iterator<Item = Entry>) {
        (&self.machine, self.entries.drain())
    }

    /// Adds a character in the first state.
    pub fn start(&mut self, random: u32) {
        let row = self.runs.rows();
        let run = reference::start(&self.machine, random, row as u32, self.entries.list_of(row));
        self.runs.push(run);
        self.watches.push(self.watch_of_state[run.state as usize]);
    }

    /// Removes a character by moving the last one into its row.
    pub fn swap_remove(&mut self, row: usize) {
        self.runs.swap_remove(row);
        self.watches.swap_remove(row);
    }

    /// Sets one input bit of one character.
    #[inline]
    pub fn set_input(&mut self, row: usize, bit: u8, value: bool) {
        let (block, lane) = self.runs.lane_mut(row);
        let inputs = &mut block.inputs.as_mut_array()[lane];
        *inputs = *inputs & !(1 << bit) | u32::from(value) << bit;
    }

    /// Advances everyone by `dt` seconds.
    pub fn update(&mut self, workers: &Workers, dt: f32) {
        let (machine, watch_of_state) = (&self.machine, &self.watch_of_state[..]);
        let chunks = (self.runs.chunks_mut(), self.watches.chunks_mut(), self.entries.lists());
        workers.for_each(chunks.into_par_iter(), |(runs, watches, entries)| {
            let mut due = Due { rows: [0; CHUNK_ROWS], used: [[0.0; LANES]; CHUNK_ROWS / LANES] };
            let count = dispatch!(workers.level, simd => {
                find_due(simd, machine, runs.blocks, watches.blocks, dt, &mut due)
            });
            enter_due(machine, watch_of_state, runs, watches.blocks, dt, &due, count, entries);
        });
    }
}

/// The rows of a chunk that have a transition to take.
struct Due {
    rows: [u16; CHUNK_ROWS],
    /// Seconds of the tick that each row's timer took.
    used: [[f32; LANES]; CHUNK_ROWS / LANES],
}

#[inline(always)]
fn find_due<S: Simd>(
    simd: S,
    machine: &Machine,
    runs: &mut [RunBlock],
    watches: &[WatchBlock],
    dt: f32,
    due: &mut Due,
) -> usize {
    let (zero, none) = (Floats::splat(simd, 0.0), Words::splat(simd, 0));
    let mut count = 0;
    for (index, (run, watch)) in runs.iter_mut().zip(watches).enumerate() {
        let timer = run.timer.load(simd);
        let used = timer.at_most(Floats::splat(simd, dt));
        let timer = timer - used;
        run.timer.store(timer);
        used.store_array(&mut due.used[index]);

        let mut inputs = run.inputs.load(simd);
        if let Some(store) = &machine.energy {
            let energy = run.energy.load(simd) + store.recharge * dt;
            let energy = energy.at_most(zero.constant(store.capacity));
            let energy = (energy - watch.drain.load(simd) * used).at_least(zero);
            run.energy.store(energy);
            let bit = 1u32 << store.bit;
            inputs = energy.simd_gt(store.minimum).select(inputs | bit, inputs & !bit);
            run.inputs.store(inputs);
        }

        let holding = inputs & watch.when_set.load(simd) | !inputs & watch.when_clear.load(simd);
        let flags = watch.flags.load(simd);
        let if_spent = holding | flags & TIMES_OUT;
        let if_running = (flags & INTERRUPTIBLE).simd_eq(0).select(none, holding);
        let leaving = timer.simd_le(zero).select(if_spent, if_running).simd_ne(none);
        count = teem_simd::append_lanes(&mut due.rows, count, index, leaving.to_bitmask());
    }
    count
}

#[expect(clippy::too_many_arguments, reason = "a kernel takes its slices one by one")]
fn enter_due(
    machine: &Machine,
    watch_of_state: &[Watch],
    runs: Chunk<RunBlock>,
    watches: &mut [WatchBlock],
    dt: f32,
    due: &Due,
    count: usize,
    entries: &mut Vec<Entry>,
) {
    for &row in &due.rows[..count] {
        let (block, lane) = (usize::from(row) / LANES, usize::from(row) % LANES);
        let mut run = Run::get(&runs.blocks[block], lane);
        let used = due.used[block][lane];
        let row = runs.first_row as u32 + u32::from(row);
        Update { machine, run: &mut run, row, entries, budget: ENTRY_LIMIT }
            .follow(used, dt - used);
        run.set(&mut runs.blocks[block], lane);
        watch_of_state[run.state as usize].set(&mut watches[block], lane);
    }
}
