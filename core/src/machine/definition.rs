//! Machines as people write them, and the tables that they are checked and baked into.

use std::sync::Arc;

use crate::action::Action;
use crate::error::{Error, check_range, invalid, unknown};
use crate::limits;

/// One state of a [`Machine`].
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    name: String,
    timeout: [f32; 2],
    on_timeout: Option<String>,
    waits: bool,
    conditions: Vec<(u8, bool, String)>,
    writes: Vec<(u8, bool)>,
    drain: f32,
    pace: f32,
    capabilities: u32,
}

impl State {
    /// A state that lasts for ever, at full pace.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            timeout: [0.0; 2],
            on_timeout: None,
            waits: true,
            conditions: Vec::new(),
            writes: Vec::new(),
            drain: 0.0,
            pace: 1.0,
            capabilities: 0,
        }
    }

    /// Starts a timer of `seconds` on entry. Conditions wait until it is spent. Default 0.
    pub fn timeout(self, seconds: f32) -> Self {
        self.timeout_between(seconds, seconds)
    }

    /// Draws the timeout anew at each entry, evenly between two times in seconds.
    pub fn timeout_between(mut self, shortest: f32, longest: f32) -> Self {
        self.timeout = [shortest, longest];
        self
    }

    /// Goes to `target` when the timer is spent and no condition holds.
    pub fn then(mut self, target: impl Into<String>) -> Self {
        self.on_timeout = Some(target.into());
        self
    }

    /// Lets conditions leave the state while its timer still runs.
    pub fn interruptible(mut self) -> Self {
        self.waits = false;
        self
    }

    /// Goes to `target` while input `bit` (0 to 31) has `value`. Earlier conditions win.
    pub fn when(mut self, bit: u8, value: bool, target: impl Into<String>) -> Self {
        self.conditions.push((bit, value, target.into()));
        self
    }

    /// Sets input `bit` (0 to 31) on entry. Passing straight through the state does not.
    pub fn write(mut self, bit: u8, value: bool) -> Self {
        self.writes.push((bit, value));
        self
    }

    /// Takes this much [`Energy`] a second while the timer runs. Default 0.
    pub fn drain(mut self, per_second: f32) -> Self {
        self.drain = per_second;
        self
    }

    /// Multiplies the character's preferred speed while in this state, from 0 to 100. Default 1.
    pub fn pace(mut self, factor: f32) -> Self {
        self.pace = factor;
        self
    }

    /// Capability bits that the action matcher sees while in this state. Default none.
    pub fn capabilities(mut self, bits: u32) -> Self {
        self.capabilities = bits;
        self
    }
}

/// A store that states drain, and that drives one input bit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Energy {
    /// The input bit, 0 to 31, that is set while the store holds more than `minimum`.
    pub bit: u8,
    /// The amount at the start, and the most that it holds.
    pub capacity: f32,
    /// The threshold of `bit`. Default 0.
    pub minimum: f32,
    /// The amount regained each second. Default 0.
    pub recharge: f32,
}

impl Energy {
    /// A full store of `capacity` that drives input `bit`.
    pub fn new(bit: u8, capacity: f32) -> Self {
        Self { bit, capacity, minimum: 0.0, recharge: 0.0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transition {
    pub bit: u32,
    /// `bit` if it must be set, or 0 if it must be clear.
    pub value: u32,
    pub target: u32,
}

/// A state with its names resolved.
#[derive(Clone, Debug)]
pub(crate) struct BakedState {
    pub name: String,
    pub timeout: [f32; 2],
    pub on_timeout: Option<u32>,
    pub waits: bool,
    pub conditions: Vec<Transition>,
    /// Bits that lead out of the state when set, and when clear.
    pub when_set: u32,
    pub when_clear: u32,
    /// Bits written on entry, and their values.
    pub written: u32,
    pub values: u32,
    pub drain: f32,
    pub pace: f32,
    pub capabilities: u32,
}

/// A state machine that every character of a kind runs. It starts in its first state.
///
/// Conditions test the present value of 32 input bits. Bits 0 to 23 are the game's, through
/// [`Command::SetInput`](crate::Command::SetInput); the rest are reserved for the engine.
#[derive(Clone, Debug)]
pub struct Machine {
    pub(crate) states: Arc<[BakedState]>,
    pub(crate) carries_remainder: bool,
    pub(crate) energy: Option<Energy>,
}

fn mask(state: &State, bit: u8) -> Result<u32, Error> {
    let problem = || format!("uses input bit {bit}, but the bits are 0 to 31");
    let mask = 1u32.checked_shl(bit.into());
    mask.ok_or_else(|| invalid(format!("state {:?}", state.name), problem()))
}

fn bake(state: &State, all: &[State]) -> Result<BakedState, Error> {
    let find = |name: &String| match all.iter().position(|state| state.name == *name) {
        Some(index) => Ok(index as u32),
        None => Err(unknown("state", name, all.iter().map(|state| state.name.as_str()))),
    };
    let of = |field: &str| format!("the {field} of state {:?}", state.name);
    check_range(&of("timeout"), state.timeout[0], 0.0, limits::DURATION)?;
    check_range(&of("longest timeout"), state.timeout[1], state.timeout[0], limits::DURATION)?;
    check_range(&of("drain"), state.drain, 0.0, 1e9)?;
    check_range(&of("pace"), state.pace, 0.0, 100.0)?;
    let mut baked = BakedState {
        name: state.name.clone(),
        timeout: state.timeout,
        on_timeout: state.on_timeout.as_ref().map(find).transpose()?,
        waits: state.waits,
        conditions: Vec::new(),
        when_set: 0,
        when_clear: 0,
        written: 0,
        values: 0,
        drain: state.drain,
        pace: state.pace,
        capabilities: state.capabilities,
    };
    for (bit, value, target) in &state.conditions {
        let bit = mask(state, *bit)?;
        let value = if *value { bit } else { 0 };
        baked.when_set |= value;
        baked.when_clear |= bit ^ value;
        baked.conditions.push(Transition { bit, value, target: find(target)? });
    }
    for &(bit, value) in &state.writes {
        let bit = mask(state, bit)?;
        baked.written |= bit;
        baked.values = if value { baked.values | bit } else { baked.values & !bit };
    }
    Ok(baked)
}

impl Machine {
    /// The input bit that is set from a character's arrival until its next goal.
    pub const ARRIVED: u8 = 31;
    /// The first of the input bits that only the engine writes.
    pub(crate) const FIRST_RESERVED: u8 = 24;

    /// Checks the states and links them by name.
    pub fn new(states: impl IntoIterator<Item = State>) -> Result<Self, Error> {
        let states: Vec<State> = states.into_iter().collect();
        if states.is_empty() {
            return Err(invalid("a machine", "needs at least one state"));
        }
        for (index, state) in states.iter().enumerate() {
            if states[..index].iter().any(|earlier| earlier.name == state.name) {
                return Err(invalid(format!("state {:?}", state.name), "is defined twice"));
            }
        }
        let states = states.iter().map(|state| bake(state, &states)).collect::<Result<_, _>>()?;
        Ok(Self { states, carries_remainder: false, energy: None })
    }

    /// Two states, `"going"` and `"arrived"`, that follow [`Self::ARRIVED`]. The default.
    pub fn travel() -> Self {
        let states = [
            State::new("going").when(Self::ARRIVED, true, "arrived"),
            State::new("arrived").when(Self::ARRIVED, false, "going"),
        ];
        Self::new(states).expect("the built-in machine is valid")
    }

    /// Walks for a while, pauses, walks on, stops to wave, and starts again.
    pub fn stroll() -> Self {
        let states = [
            State::new("start").timeout_between(0.0, 25.0).then("greet"),
            State::new("greet").pace(0.0).timeout(0.7).then("wave"),
            State::new("wave").pace(0.0).capabilities(Action::WAVE).timeout(2.4).then("walk"),
            State::new("walk").timeout_between(3.0, 16.0).then("pause"),
            State::new("pause").pace(0.0).timeout_between(1.5, 5.0).then("walk on"),
            State::new("walk on").timeout_between(3.0, 16.0).then("greet"),
        ];
        Self::new(states).expect("the built-in machine is valid")
    }

    /// Spends what is left of a tick in the following states, so that timeouts are not rounded
    /// up to whole ticks.
    pub fn carry_remainder(mut self) -> Self {
        self.carries_remainder = true;
        self
    }

    /// Gives each character a store of energy.
    pub fn with_energy(mut self, energy: Energy) -> Result<Self, Error> {
        check_range("the energy's input bit", energy.bit.into(), 0.0, 31.0)?;
        check_range("the energy's capacity", energy.capacity, 0.0, 1e9)?;
        check_range("the energy's minimum", energy.minimum, 0.0, 1e9)?;
        check_range("the energy's recharge", energy.recharge, 0.0, 1e9)?;
        self.energy = Some(energy);
        Ok(self)
    }

    /// The name of the state with this index, counting in the order given.
    pub fn state_name(&self, index: usize) -> Option<&str> {
        self.states.get(index).map(|state| state.name.as_str())
    }
}

impl Default for Machine {
    fn default() -> Self {
        Self::travel()
    }
}
