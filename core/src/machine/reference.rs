//! What a machine does, one character at a time. The kernel calls in here for the rare lanes
//! that change state.

use teem_simd::maths::Real;

use super::definition::BakedState;
use super::{Arrival, ENTRY_LIMIT, Entry, Machine, Run};
use crate::random::Random;

/// Puts a new character in the first state.
pub fn start(machine: &Machine, random: u32, row: u32, entries: &mut Vec<Entry>) -> Run {
    let mut run = Run { random, ..Run::default() };
    if let Some(energy) = &machine.energy {
        run.energy = energy.capacity;
        run.inputs = u32::from(energy.capacity > energy.minimum) << energy.bit;
    }
    // No state is current yet, so the first entry is not a self transition.
    run.state = u32::MAX;
    Update { machine, run: &mut run, row, entries, budget: ENTRY_LIMIT }.enter(0, 0.0);
    run
}

/// Advances one character by `dt` seconds.
#[inline]
pub fn update(machine: &Machine, run: &mut Run, row: u32, dt: f32, entries: &mut Vec<Entry>) {
    if let Some(energy) = &machine.energy {
        run.energy = (run.energy + energy.recharge * dt).at_most(energy.capacity);
    }
    let mut update = Update { machine, run, row, entries, budget: ENTRY_LIMIT };
    let used = update.spend(dt);
    update.follow(used, dt - used);
}

/// One character's update in progress.
pub(super) struct Update<'a> {
    pub machine: &'a Machine,
    pub run: &'a mut Run,
    pub row: u32,
    pub entries: &'a mut Vec<Entry>,
    pub budget: u32,
}

impl<'a> Update<'a> {
    #[inline(always)]
    fn state(&self) -> &'a BakedState {
        &self.machine.states[self.run.state as usize]
    }

    /// Runs the timer for up to `time`, and returns how much of it that took.
    #[inline(always)]
    fn spend(&mut self, time: f32) -> f32 {
        let used = self.run.timer.at_most(time);
        self.run.timer -= used;
        if let Some(energy) = &self.machine.energy {
            self.run.energy = (self.run.energy - self.state().drain * used).at_least(0.0);
            let enough = u32::from(self.run.energy > energy.minimum);
            self.run.inputs = self.run.inputs & !(1 << energy.bit) | enough << energy.bit;
        }
        used
    }

    /// Takes whatever transitions are due, with `used` seconds spent and `left` to go.
    #[inline(always)]
    pub fn follow(&mut self, mut used: f32, mut left: f32) {
        let carries = self.machine.carries_remainder;
        loop {
            let timed_out = self.state().on_timeout.filter(|_| self.run.timer <= 0.0);
            let Some(target) = self.condition().or(timed_out) else { return };
            self.enter(target, if carries { left } else { 0.0 });
            if !(carries && left > 0.0 && self.run.timer > 0.0 && used != 0.0 && self.budget > 0) {
                return;
            }
            used = self.spend(left);
            left -= used;
        }
    }

    /// The target of the first condition that holds, if the state is open to them.
    #[inline(always)]
    fn condition(&self) -> Option<u32> {
        let state = self.state();
        if state.waits && self.run.timer > 0.0 {
            return None;
        }
        let first = state.conditions.iter().find(|test| self.run.inputs & test.bit == test.value);
        first.map(|transition| transition.target)
    }

    #[inline(always)]
    fn enter(&mut self, mut target: u32, leftover: f32) {
        loop {
            let repeated = target == self.run.state;
            self.budget -= 1;
            self.run.state = target;
            let state = self.state();
            self.run.timer = self.draw(state.timeout);
            let next = if repeated {
                self.report(Arrival::Repeated, leftover);
                None
            } else if let Some(passed_to) = self.condition() {
                Some(passed_to)
            } else {
                self.run.inputs = self.run.inputs & !state.written | state.values;
                self.report(Arrival::Entered, leftover);
                state.on_timeout.filter(|_| self.run.timer == 0.0)
            };
            match next {
                None => return,
                Some(_) if self.budget == 0 => return self.report(Arrival::Runaway, leftover),
                Some(next) => target = next,
            }
        }
    }

    #[inline(always)]
    fn draw(&mut self, [shortest, longest]: [f32; 2]) -> f32 {
        if shortest == longest {
            return shortest;
        }
        let mut random = Random(self.run.random);
        let timeout = random.between(shortest, longest);
        self.run.random = random.0;
        timeout
    }

    #[inline(always)]
    fn report(&mut self, arrival: Arrival, leftover: f32) {
        self.entries.push(Entry { row: self.row, state: self.run.state, leftover, arrival });
    }
}
