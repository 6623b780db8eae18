//! What a machine does, one character at a time. The kernel calls in here for the rare lanes
//! that change state.

use teem_simd::maths::Real;
use teem_table::random::Random;

use super::definition::BakedState;
use super::{Arrival, ENTRY_LIMIT, Entry, Machine, Passage, Run};

/// What the user of a machine adds to its rules.
pub(crate) trait Hooks {
    /// Takes note of a state that has just become current. It may change the inputs.
    fn report(&mut self, run: &mut Run, passage: Passage);

    /// Whether a transition may lead from another state to this one.
    #[inline(always)]
    fn admits(&self, _state: u32) -> bool {
        true
    }

    /// Whether coming to this state ends the machine's run, before the state has any effect.
    #[inline(always)]
    fn diverts(&mut self, _state: u32) -> bool {
        false
    }

    /// Whether energy decides its bit.
    #[inline(always)]
    fn follows_energy(&self) -> bool {
        true
    }
}

/// The hooks of a behaviour: the states that take effect are listed.
pub(super) struct Listing<'a> {
    pub row: u32,
    pub entries: &'a mut Vec<Entry>,
}

impl Hooks for Listing<'_> {
    #[inline(always)]
    fn report(&mut self, run: &mut Run, Passage { arrival, leftover, .. }: Passage) {
        if arrival != Arrival::Passed {
            self.entries.push(Entry { row: self.row, state: run.state, leftover, arrival });
        }
    }
}

/// Puts a new character, which has its stream and its inputs, in the first state.
pub fn start(machine: &Machine, mut run: Run, row: u32, entries: &mut Vec<Entry>) -> Run {
    if let Some(energy) = &machine.energy {
        run.energy = energy.capacity;
        run.inputs |= u32::from(energy.capacity > energy.minimum) << energy.input;
    }
    Update { machine, run: &mut run, hooks: Listing { row, entries }, budget: ENTRY_LIMIT }
        .force(0);
    run
}

/// Advances one character by `dt` seconds.
#[inline]
pub fn update(machine: &Machine, run: &mut Run, row: u32, dt: f32, entries: &mut Vec<Entry>) {
    if let Some(energy) = &machine.energy {
        run.energy = (run.energy + energy.recharge * dt).at_most(energy.capacity);
    }
    let mut update = Update { machine, run, hooks: Listing { row, entries }, budget: ENTRY_LIMIT };
    let used = update.spend(dt);
    update.follow(used, dt - used);
}

/// One character's update in progress.
pub(crate) struct Update<'a, H> {
    pub machine: &'a Machine,
    pub run: &'a mut Run,
    pub hooks: H,
    pub budget: u32,
}

impl<'a, H: Hooks> Update<'a, H> {
    #[inline(always)]
    fn state(&self) -> &'a BakedState {
        &self.machine.states[self.run.state as usize]
    }

    /// Runs the timer for up to `time`, and returns how much of it that took.
    #[inline(always)]
    pub fn spend(&mut self, time: f32) -> f32 {
        let used = self.run.timer.at_most(time);
        self.run.timer -= used;
        if let Some(energy) = &self.machine.energy {
            let draining = if self.state().always_drains { time } else { used };
            self.run.energy = (self.run.energy - self.state().drain * draining).at_least(0.0);
            if self.hooks.follows_energy() {
                let enough = u32::from(self.run.energy > energy.minimum);
                self.run.inputs = self.run.inputs & !(1 << energy.input) | enough << energy.input;
            }
        }
        used
    }

    /// Takes whatever transitions are due, with `used` seconds spent and `left` to go.
    #[inline(always)]
    pub fn follow(&mut self, mut used: f32, mut left: f32) {
        let carries = self.machine.carries_remainder;
        loop {
            let Some(target) = self.condition(false, 0).or_else(|| self.timed_out()) else {
                return;
            };
            self.enter(target, if carries { left } else { 0.0 }, false);
            if !(carries && left > 0.0 && self.run.timer > 0.0 && used != 0.0 && self.budget > 0) {
                return;
            }
            used = self.spend(left);
            left -= used;
        }
    }

    /// Enters a state afresh, even the current one.
    pub fn force(&mut self, state: u32) {
        self.enter(state, 0.0, true);
    }

    /// The target of the first condition that holds, of those that the state is open to and that test no `stale` bit.
    #[inline(always)]
    fn condition(&self, even_if_waiting: bool, stale: u32) -> Option<u32> {
        let state = self.state();
        let waits = state.waits && self.run.timer > 0.0 && !even_if_waiting;
        let mut open = state.conditions.iter().take_while(|test| test.is_urgent || !waits);
        let first = open.find(|test| test.holds(self.run.inputs) && test.bits & stale == 0);
        first.map(|transition| transition.target)
    }

    /// Where a spent timer leads.
    #[inline(always)]
    fn timed_out(&mut self) -> Option<u32> {
        let state = self.state();
        if self.run.timer > 0.0 {
            return None;
        }
        if state.chances.is_empty() {
            return state.on_timeout;
        }
        let mut drawn = self.draw([0.0, 1.0]);
        for &(probability, target) in &state.chances {
            drawn -= probability;
            if drawn < 0.0 {
                return Some(target);
            }
        }
        state.on_timeout.or(Some(self.run.state))
    }

    #[inline(always)]
    fn enter(&mut self, mut target: u32, leftover: f32, mut forced: bool) {
        loop {
            let previous = self.run.state;
            let passage = |arrival| Passage { arrival, leftover, previous };
            if !forced && target != previous && !self.hooks.admits(target) {
                return;
            }
            self.budget -= 1;
            self.run.state = target;
            let state = self.state();
            self.run.timer = self.draw(state.timeout);
            let next = if target == previous && !forced {
                return self.hooks.report(self.run, passage(Arrival::Repeated));
            } else if self.hooks.diverts(target) {
                self.budget = 0;
                return;
            } else if let Some(passed_to) = self.condition(state.is_tested_on_entry, state.stale) {
                self.hooks.report(self.run, passage(Arrival::Passed));
                Some(passed_to)
            } else {
                self.run.inputs = self.run.inputs & !state.written | state.values;
                self.hooks.report(self.run, passage(Arrival::Entered));
                self.timed_out()
            };
            match next {
                None => return,
                Some(_) if self.budget == 0 => {
                    return self.hooks.report(self.run, passage(Arrival::Runaway));
                }
                Some(next) => {
                    target = next;
                    forced = false;
                }
            }
        }
    }

    #[inline(always)]
    fn draw(&mut self, [least, most]: [f32; 2]) -> f32 {
        if least == most {
            return least;
        }
        let mut random = Random(self.run.random);
        let drawn = random.between(least, most);
        self.run.random = random.0;
        drawn
    }
}
