//! The tables that states are checked and baked into.

use std::sync::Arc;

use teem_animation::action::Action;
use teem_table::error::{Error, check_range, invalid, unknown};
use teem_table::limits;

use super::state::{Condition, Effects, StateGoal};
use super::{Input, State};

/// A store that states drain, and that drives one input bit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Energy {
    /// The game's bit, 0 to 15, that is set while the store holds more than `minimum`.
    pub input: u8,
    /// The amount at the start, and the most that it holds, 0 to 10⁹.
    pub capacity: f32,
    /// The threshold of `input`, 0 to 10⁹. Default 0.
    pub minimum: f32,
    /// The amount regained each second, 0 to 10⁹. Default 0.
    pub recharge: f32,
}

impl Energy {
    /// A full store of `capacity` that drives the bit `input`.
    pub fn new(input: u8, capacity: f32) -> Self {
        Self { input, capacity, minimum: 0.0, recharge: 0.0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transition {
    /// The bits that it tests, and those of them that must be set.
    pub bits: u32,
    pub value: u32,
    pub target: u32,
    /// Whether it is from any state, and so waits for no timer.
    pub is_urgent: bool,
}

impl Transition {
    #[inline(always)]
    pub fn holds(&self, inputs: u32) -> bool {
        inputs & self.bits == self.value
    }
}

/// A state with its names resolved.
#[derive(Clone, Debug)]
pub(crate) struct BakedState {
    pub timeout: [f32; 2],
    pub on_timeout: Option<u32>,
    /// Probabilities, and where each leads.
    pub chances: Vec<(f32, u32)>,
    pub waits: bool,
    /// Whether its conditions are tested as it is entered, even if it waits.
    pub is_tested_on_entry: bool,
    /// Whether it goes on draining once its timer is spent.
    pub always_drains: bool,
    pub conditions: Vec<Transition>,
    /// Whether any of those is urgent, or has several tests.
    pub is_compound: bool,
    /// Bits that can lead out of the state when set, and when clear.
    pub when_set: u32,
    pub when_clear: u32,
    /// Bits written on entry, and their values.
    pub written: u32,
    pub values: u32,
    pub drain: f32,
    pub name: String,
    pub effects: Effects,
    /// The sense that finds its target.
    pub target: Option<usize>,
    /// The bits that it tests, or finds its target by.
    pub uses: u32,
    /// The bits that are about the goal which it replaces, and so cannot be tested until it has taken effect.
    pub stale: u32,
    /// The bits that it, or any state that it can lead to, has a use for.
    pub needs: u32,
}

impl BakedState {
    fn add_condition(&mut self, transition: Transition) {
        self.when_set |= transition.value;
        self.when_clear |= transition.bits ^ transition.value;
        self.uses |= transition.bits;
        self.is_compound |= transition.is_urgent || !transition.bits.is_power_of_two();
        let place = self.conditions.partition_point(|own| own.is_urgent || !transition.is_urgent);
        self.conditions.insert(place, transition);
    }

    pub fn successors(&self) -> impl Iterator<Item = usize> {
        let urgent = self.conditions.iter().filter(|transition| transition.is_urgent);
        urgent.map(|transition| transition.target as usize).chain(self.own_successors())
    }

    /// Those that its own transitions lead to, without the ones from any state.
    pub fn own_successors(&self) -> impl Iterator<Item = usize> {
        let own = self.conditions.iter().filter(|transition| !transition.is_urgent);
        let conditions = own.map(|transition| transition.target);
        let chances = self.chances.iter().map(|chance| chance.1);
        conditions.chain(chances).chain(self.on_timeout).map(|state| state as usize)
    }
}

/// A state machine that every character of a kind runs. It starts in its first state.
///
/// Conditions test the present value of an [`Input`]. Besides the game's bits and arrival, one machine can
/// use 15 different ones.
#[derive(Clone, Debug)]
pub struct Machine {
    pub(crate) states: Arc<[BakedState]>,
    /// What the engine writes into the bits after the game's.
    pub(crate) senses: Arc<[Input]>,
    pub(crate) carries_remainder: bool,
    pub(crate) energy: Option<Energy>,
    /// What its bits are called, if it is an item's.
    pub(crate) bit_names: &'static [&'static str],
    /// What the columns that it tests are called, by their index, if it has been told.
    pub(crate) column_names: Arc<[String]>,
}

struct Baker<'a> {
    all: &'a [State],
    senses: Vec<Input>,
}

impl Baker<'_> {
    /// The first state of this name, or failing that of this index.
    fn find(&self, name: &str) -> Result<u32, Error> {
        let names = || self.all.iter().map(|state| state.name.as_str());
        let by_index = || name.parse().ok().filter(|&index| index < self.all.len());
        let found = names().position(|known| known == name).or_else(by_index);
        found.map(|index| index as u32).ok_or_else(|| unknown("state", name, names()))
    }

    fn bit(&mut self, state: &State, input: Input) -> Result<u8, Error> {
        let what = format!("state {:?}", state.name);
        match input {
            Input::Bit(bit) if bit < Machine::GAME_BITS => return Ok(bit),
            Input::Bit(bit) => {
                return Err(invalid(what, format!("uses bit {bit}, but the game's are 0 to 15")));
            }
            Input::Arrived => return Ok(Machine::ARRIVED),
            Input::Below(_, limit) | Input::Above(_, limit) => {
                check_range(&format!("a limit of {what}"), limit, f32::MIN, f32::MAX)?
            }
            Input::Losses(share) => check_range(&format!("the losses of {what}"), share, 0.0, 1.0)?,
            _ => {
                if let Some(targeting) = input.targeting() {
                    targeting.check(&what)?;
                }
            }
        }
        let index = self.senses.iter().position(|&known| known == input).unwrap_or_else(|| {
            self.senses.push(input);
            self.senses.len() - 1
        });
        let bit = Machine::GAME_BITS + index as u8;
        if bit >= Machine::ARRIVED {
            let problem =
                "makes it more than 15 different tests besides the game's bits and arrival";
            return Err(invalid(what, problem));
        }
        Ok(bit)
    }

    fn transition(&mut self, state: &State, condition: &Condition) -> Result<Transition, Error> {
        let target = self.find(&condition.target)?;
        let mut transition =
            Transition { bits: 0, value: 0, target, is_urgent: state.exceptions.is_some() };
        let refuse =
            |problem| Err(invalid(format!("a condition of state {:?}", state.name), problem));
        for &(input, value) in &condition.tests {
            let bit = 1 << self.bit(state, input)?;
            if transition.bits & bit != 0 && (transition.value & bit != 0) != value {
                return refuse("wants one input both true and false");
            }
            transition.bits |= bit;
            transition.value |= if value { bit } else { 0 };
        }
        if transition.bits == 0 { refuse("tests nothing") } else { Ok(transition) }
    }

    /// Gives each state the conditions of those that stand for any.
    fn add_urgent(&mut self, any: &[State], states: &mut [BakedState]) -> Result<(), Error> {
        let ordinary = reachable(states, 0);
        let ends = ending(states);
        let mut is_exempt = vec![false; states.len()];
        let mut added = Vec::new();
        for state in any {
            let bare =
                State { conditions: Vec::new(), exceptions: Some(Vec::new()), ..state.clone() };
            if bare != State::any() {
                return Err(invalid("the state that stands for any", "can have only conditions"));
            }
            let exceptions = state.exceptions.iter().flatten().map(|name| self.find(name));
            let exceptions: Vec<u32> = exceptions.collect::<Result<_, _>>()?;
            for condition in &state.conditions {
                let transition = self.transition(state, condition)?;
                let following = reachable(states, transition.target as usize);
                let is_ghost =
                    |(state, &follows): (&BakedState, &bool)| follows && state.effects.is_ghost;
                let is_death =
                    ends[transition.target as usize] && states.iter().zip(&following).any(is_ghost);
                for (index, follows) in following.into_iter().enumerate() {
                    is_exempt[index] |= follows && (is_death || !ordinary[index]);
                    let number = index as u32;
                    if !is_exempt[index]
                        && number != transition.target
                        && !exceptions.contains(&number)
                    {
                        added.push((index, transition));
                    }
                }
            }
        }
        for (index, transition) in added {
            states[index].add_condition(transition);
        }
        Ok(())
    }

    fn bake(&mut self, state: &State) -> Result<BakedState, Error> {
        check(state)?;
        let target = state.effects.target.map(|input| self.bit(state, input)).transpose()?;
        let chances = state.chances.iter().map(|chance| Ok((chance.0, self.find(&chance.1)?)));
        let mut baked = BakedState {
            name: state.name.clone(),
            timeout: state.timeout,
            on_timeout: state.on_timeout.as_ref().map(|name| self.find(name)).transpose()?,
            chances: chances.collect::<Result<_, Error>>()?,
            waits: state.waits,
            is_tested_on_entry: false,
            always_drains: false,
            conditions: Vec::new(),
            is_compound: false,
            when_set: 0,
            when_clear: 0,
            written: 0,
            values: 0,
            drain: state.drain,
            effects: state.effects.clone(),
            target: target.map(|bit| (bit - Machine::GAME_BITS).into()),
            uses: target.map_or(0, |bit| 1 << bit),
            stale: 0,
            needs: 0,
        };
        for condition in &state.conditions {
            baked.add_condition(self.transition(state, condition)?);
        }
        for &(bit, value) in &state.writes {
            let bit = 1 << self.bit(state, Input::Bit(bit))?;
            baked.written |= bit;
            baked.values = if value { baked.values | bit } else { baked.values & !bit };
        }
        Ok(baked)
    }
}

/// Adds to each state's needs those of all the states that it can lead to.
fn spread_needs(states: &mut [BakedState]) {
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for index in (0..states.len()).rev() {
            let own = states[index].needs;
            let needs = states[index].successors().fold(own, |all, to| all | states[to].needs);
            states[index].needs = needs;
            has_changed |= needs != own;
        }
    }
}

/// For each state, whether every way from it ends in a state that has no way out.
fn ending(states: &[BakedState]) -> Vec<bool> {
    let mut ends = vec![false; states.len()];
    let is_next = |ends: &[bool], index: usize| {
        !ends[index] && states[index].successors().all(|next| next == index || ends[next])
    };
    while let Some(index) = (0..states.len()).rfind(|&index| is_next(&ends, index)) {
        ends[index] = true;
    }
    ends
}

/// For each state, whether it can be got to from `start`.
pub(super) fn reachable(states: &[BakedState], start: usize) -> Vec<bool> {
    let mut reached = vec![false; states.len()];
    let mut open = vec![start];
    while let Some(state) = open.pop() {
        if !std::mem::replace(&mut reached[state], true) {
            open.extend(states[state].successors());
        }
    }
    reached
}

fn check(state: &State) -> Result<(), Error> {
    let of = |field: &str| format!("the {field} of state {:?}", state.name);
    let effects = &state.effects;
    check_range(&of("timeout"), state.timeout[0], 0.0, limits::DURATION)?;
    check_range(&of("longest timeout"), state.timeout[1], state.timeout[0], limits::DURATION)?;
    check_range(&of("drain"), state.drain, 0.0, 1e9)?;
    check_range(&of("pace"), effects.pace, 0.0, 100.0)?;
    check_range(&of("speed"), effects.speed.unwrap_or(0.0), 0.0, limits::SPEED)?;
    let chances = || state.chances.iter().map(|chance| chance.0);
    chances().try_for_each(|chance| check_range(&of("chance"), chance, 0.0, 1.0))?;
    if chances().sum::<f32>() > 1.0001 {
        return Err(invalid(of("chances"), "sum to more than 1"));
    }
    for &(slot, _) in &effects.triggers {
        check_range(&of("slot"), slot.into(), 0.0, (limits::ITEM_SLOTS - 1) as f32)?;
    }
    if let Some((_, height)) = effects.aim {
        check_range(&of("height to aim at"), height, -limits::EXTENT, limits::EXTENT)?;
    }
    if let Some(StateGoal::Pursue(distance)) = effects.goal {
        check_range(&of("distance to pursue to"), distance, 0.0, 1000.0)?;
    }
    for addition in &effects.additions {
        check_range(&of("amount to add"), addition.amount, f32::MIN, f32::MAX)?;
    }
    let chases = matches!(effects.goal, Some(StateGoal::Pursue(_) | StateGoal::Flee));
    let strikes = effects.additions.iter().any(|addition| addition.is_to_target);
    if effects.target.is_none() && (chases || strikes || effects.faces || effects.aim.is_some()) {
        Err(invalid(of("target"), "is missing, but it pursues, flees, faces, aims or adds to one"))
    } else {
        Ok(())
    }
}

impl Machine {
    /// How many input bits are the game's. Those of the senses follow.
    pub(crate) const GAME_BITS: u8 = 16;
    pub(crate) const ARRIVED: u8 = 31;

    /// Checks up to 1,024 states, and links them by name.
    pub fn new(states: impl IntoIterator<Item = State>) -> Result<Self, Error> {
        let listed = states.into_iter().take(2 * limits::STATES + 1);
        let (any, states): (Vec<State>, Vec<State>) =
            listed.partition(|state| state.exceptions.is_some());
        let machine = Self::link(&states, &any)?;
        for (index, state) in states.iter().enumerate() {
            if states[..index].iter().any(|earlier| earlier.name == state.name) {
                return Err(invalid(format!("state {:?}", state.name), "is defined twice"));
            }
        }
        Ok(machine)
    }

    /// The same, where names may repeat.
    pub(crate) fn link(all: &[State], any: &[State]) -> Result<Self, Error> {
        if !(1..=limits::STATES).contains(&all.len()) || any.len() > limits::STATES {
            let problem = format!("needs at least one state, and at most {}", limits::STATES);
            return Err(invalid("a machine", problem));
        }
        let mut baker = Baker { all, senses: Vec::new() };
        let mut states: Vec<BakedState> =
            all.iter().map(|state| baker.bake(state)).collect::<Result<_, _>>()?;
        baker.add_urgent(any, &mut states)?;
        let about_slots = baker
            .senses
            .iter()
            .zip(Self::GAME_BITS..)
            .filter(|sense| matches!(sense.0, Input::HasSlot | Input::InSlot));
        let about_goal = about_slots.fold(1 << Self::ARRIVED, |bits, (_, bit)| bits | 1 << bit);
        for state in &mut states {
            state.needs = state.uses;
            if matches!(state.effects.goal, Some(StateGoal::Fixed(_) | StateGoal::Own)) {
                state.stale = about_goal;
            }
        }
        spread_needs(&mut states);
        Ok(Self {
            states: states.into(),
            senses: baker.senses.into(),
            carries_remainder: false,
            energy: None,
            bit_names: &[],
            column_names: Arc::default(),
        })
    }

    /// Two states, `"going"` and `"arrived"`, that follow [`Input::Arrived`]. The default.
    pub fn travel() -> Self {
        let states = [
            State::new("going").when(Input::Arrived, true, "arrived"),
            State::new("arrived").when(Input::Arrived, false, "going"),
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
    /// up to whole ticks. Default: off.
    pub fn carry_remainder(mut self) -> Self {
        self.carries_remainder = true;
        self
    }

    /// Gives each character a store of energy. Default: none.
    pub fn with_energy(mut self, energy: Energy) -> Result<Self, Error> {
        check_range("the energy's input bit", energy.input.into(), 0.0, 15.0)?;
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

impl Machine {
    /// The goals that its states set.
    pub(crate) fn goals(&self) -> impl Iterator<Item = crate::Goal> {
        self.states.iter().filter_map(|state| match state.effects.goal {
            Some(StateGoal::Fixed(goal)) => Some(goal),
            _ => None,
        })
    }
}
