//! Runs timers and tests conditions across lanes, then enters states where one is due.

use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdMask, Words, dispatch};
use teem_table::workers::Workers;
use teem_table::{CHUNK_ROWS, Chunk, Columns, Outbox, Row, row};

use super::reference::{self, Listing, Update};
use super::{BakedState, ENTRY_LIMIT, Entry, Machine, Run, RunBlock};

row! {
    /// What the current state is waiting for, copied beside each character so that the hot loop
    /// reads no table. The default waits for nothing.
    Watch in WatchBlock {
        /// Bits that lead out of the state when set.
        when_set: u32,
        /// Bits that lead out of the state when clear.
        when_clear: u32,
        /// `INTERRUPTIBLE`, `TIMES_OUT` and `ALWAYS_DRAINS`.
        flags: u32,
        /// Energy per second.
        drain: f32,
    }
}

const INTERRUPTIBLE: u32 = 1;
const TIMES_OUT: u32 = 2;
const ALWAYS_DRAINS: u32 = 4;

impl Watch {
    /// That of each state.
    pub fn all(machine: &Machine) -> Vec<Self> {
        let watch = |state: &BakedState| Watch {
            when_set: state.when_set,
            when_clear: state.when_clear,
            flags: u32::from(!state.waits) * INTERRUPTIBLE
                + u32::from(state.on_timeout.is_some() || !state.chances.is_empty()) * TIMES_OUT
                + u32::from(state.always_drains) * ALWAYS_DRAINS,
            drain: if machine.energy.is_some() { state.drain } else { 0.0 },
        };
        machine.states.iter().map(watch).collect()
    }

    /// That of a character whose state has conditions of several tests, or urgent ones. Of each condition it watches one test that
    /// fails now, as nothing can happen before that changes. So it may be due for nothing, but only when an input has changed.
    #[cold]
    fn of_compound(self, state: &BakedState, run: &Run) -> Self {
        let waits = state.waits && run.timer > 0.0;
        let flags = self.flags | INTERRUPTIBLE | if waits { TIMES_OUT } else { 0 };
        let mut watch = Self { when_set: 0, when_clear: 0, flags, ..self };
        for test in state.conditions.iter().take_while(|test| test.is_urgent || !waits) {
            let failing = (run.inputs ^ test.value) & test.bits;
            let bit = 1 << if failing == 0 { test.bits } else { failing }.trailing_zeros();
            watch.when_set |= bit & test.value;
            watch.when_clear |= bit & !test.value;
        }
        watch
    }

    #[inline(always)]
    fn of(machine: &Machine, watch_of_state: &[Self], run: &Run) -> Self {
        let state = &machine.states[run.state as usize];
        let plain = watch_of_state[run.state as usize];
        if state.is_compound { plain.of_compound(state, run) } else { plain }
    }
}

teem_table::columns! {
    /// The machines of one table.
    pub struct Machines {
        machine: Machine,
        watch_of_state: Vec<Watch>,
    } with {
        /// Change only the inputs of these.
        pub runs: Columns<Run> as "machine",
        /// 1 for one that takes no transition. A server's twin has not even entered its first state.
        dormant: teem_table::Tail<u32> as "dormant",
        watches: Columns<Watch>,
        /// The states entered since they were last taken, in row order.
        pub entries: Outbox<Entry>,
    }
}

impl Machines {
    /// No characters yet.
    pub fn new(machine: Machine) -> Self {
        Self {
            watch_of_state: Watch::all(&machine),
            machine,
            runs: Columns::default(),
            watches: Columns::default(),
            dormant: Default::default(),
            entries: Outbox::with_room(2),
        }
    }

    /// The machine that they all run.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Takes the states entered since the last call, in row order.
    pub fn drain(&mut self) -> (&Machine, impl Iterator<Item = Entry>) {
        (&self.machine, self.entries.drain())
    }

    /// Has a new row enter the first state.
    pub fn start(&mut self, row: usize, random: u32, inputs: u32) {
        let run = Run { random, inputs, ..Run::default() };
        self.runs
            .set(row, reference::start(&self.machine, run, row as u32, self.entries.list_of(row)));
        self.watch(row);
    }

    fn watch(&mut self, row: usize) {
        let watch = if self.is_dormant(row) {
            Watch::default()
        } else {
            Watch::of(&self.machine, &self.watch_of_state, &self.runs.get(row))
        };
        self.watches.set(row, watch);
    }

    /// Has a row stay in its state, or go on from there.
    pub(crate) fn set_dormant(&mut self, row: usize, is_dormant: bool) {
        self.dormant.set(row, is_dormant.into());
        self.watch(row);
    }

    #[inline]
    pub(crate) fn is_dormant(&self, row: usize) -> bool {
        self.dormant.get(row) != 0
    }

    /// Works out what restored rows wait for.
    pub(crate) fn watch_again(&mut self) {
        (0..self.runs.rows()).for_each(|row| self.watch(row));
    }

    /// One input bit of one character.
    #[inline]
    pub(crate) fn input(&self, row: usize, bit: u8) -> bool {
        self.runs.get(row).inputs >> bit & 1 == 1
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
        let machine = &self.machine;
        let watch_of_state = &self.watch_of_state[..];
        let chunks = (self.runs.chunks_mut(), self.watches.chunks_mut(), self.entries.lists());
        workers.for_each(chunks.into_par_iter(), |(runs, watches, entries)| {
            let mut due = Due::new();
            dispatch!(workers.level, simd => {
                find_due(simd, runs.blocks, watches.blocks, dt, &mut due, #[inline(always)] |_, run, drained| {
                    refuel(simd, machine, run, drained, dt)
                })
            });
            enter_due(machine, watch_of_state, runs, watches.blocks, dt, &due, entries);
        });
    }
}

/// The rows of a chunk that have a transition to take.
pub(crate) struct Due {
    rows: [u16; CHUNK_ROWS],
    count: usize,
    /// Seconds of the tick that each row's timer took.
    used: [[f32; LANES]; CHUNK_ROWS / LANES],
}

impl Due {
    pub fn new() -> Self {
        Self { rows: [0; CHUNK_ROWS], count: 0, used: [[0.0; LANES]; CHUNK_ROWS / LANES] }
    }

    #[inline(always)]
    pub fn rows(&self) -> &[u16] {
        &self.rows[..self.count]
    }

    /// The seconds that a row's timer took.
    #[inline(always)]
    pub fn used(&self, row: usize) -> f32 {
        self.used.as_flattened()[row % CHUNK_ROWS]
    }
}

/// The hot loop of behaviours and of items. `supply` brings a block's inputs up to date, given its index
/// and the energy that its states take.
#[inline(always)]
pub(crate) fn find_due<S: Simd>(
    simd: S,
    runs: &mut [RunBlock],
    watches: &[WatchBlock],
    dt: f32,
    due: &mut Due,
    mut supply: impl FnMut(usize, &mut RunBlock, Floats<S>),
) {
    let dt = Floats::splat(simd, dt);
    let mut count = 0;
    for (index, (run, watch)) in runs.iter_mut().zip(watches).enumerate() {
        let timer = run.timer.load(simd);
        let flags = watch.flags.load(simd);
        let used = timer.at_most(dt);
        let timer = timer - used;
        run.timer.store(timer);
        used.store_array(&mut due.used[index]);
        let draining = (flags & ALWAYS_DRAINS).simd_eq(0).select(used, dt);
        supply(index, run, watch.drain.load(simd) * draining);

        let leaving = leaving(simd, watch, run.inputs.load(simd), timer);
        count = teem_simd::append_lanes(&mut due.rows, count, index, leaving.to_bitmask());
    }
    due.count = count;
}

/// The lanes that have a transition to take.
#[inline(always)]
pub(crate) fn leaving<S: Simd>(
    simd: S,
    watch: &WatchBlock,
    inputs: Words<S>,
    timer: Floats<S>,
) -> Mask<S> {
    let flags = watch.flags.load(simd);
    let none = Words::splat(simd, 0);
    let holding = inputs & watch.when_set.load(simd) | !inputs & watch.when_clear.load(simd);
    let if_spent = holding | flags & TIMES_OUT;
    let if_running = (flags & INTERRUPTIBLE).simd_eq(0).select(none, holding);
    timer.simd_le(0.0).select(if_spent, if_running).simd_ne(none)
}

/// `inputs`, with each lane's `bits` set where `on` and cleared elsewhere.
#[inline(always)]
pub(crate) fn with_bits<S: Simd>(inputs: Words<S>, bits: Words<S>, on: Mask<S>) -> Words<S> {
    on.select(inputs | bits, inputs & !bits)
}

#[inline(always)]
fn refuel<S: Simd>(simd: S, machine: &Machine, run: &mut RunBlock, drained: Floats<S>, dt: f32) {
    let Some(store) = &machine.energy else { return };
    let energy = run.energy.load(simd) + store.recharge * dt;
    let energy = (energy.at_most(drained.constant(store.capacity)) - drained)
        .at_least(drained.constant(0.0));
    run.energy.store(energy);
    let bit = Words::splat(simd, 1 << store.input);
    run.inputs.store(with_bits(run.inputs.load(simd), bit, energy.simd_gt(store.minimum)));
}

fn enter_due(
    machine: &Machine,
    watch_of_state: &[Watch],
    runs: Chunk<RunBlock>,
    watches: &mut [WatchBlock],
    dt: f32,
    due: &Due,
    entries: &mut Vec<Entry>,
) {
    for row in due.rows().iter().map(|&row| usize::from(row)) {
        let block = row / LANES;
        let lane = row % LANES;
        let used = due.used(row);
        let mut run = Run::get(&runs.blocks[block], lane);
        let hooks = Listing { row: (runs.first_row + row) as u32, entries };
        Update { machine, run: &mut run, hooks, budget: ENTRY_LIMIT }.follow(used, dt - used);
        run.set(&mut runs.blocks[block], lane);
        Watch::of(machine, watch_of_state, &run).set(&mut watches[block], lane);
    }
}
