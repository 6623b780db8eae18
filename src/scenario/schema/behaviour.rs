//! The keys of behaviours.

use std::collections::BTreeSet;

use crate::checks::{invalid, unknown};
use crate::{Character, Energy, Error, Goal, State};
use schemars::JsonSchema;
use serde::Deserialize;

use super::File;
use super::condition::{Amounts, Quarry, StateCondition};

use super::shapes::{AreaKeys, Destination};
use super::values::{Bits, Point, Seconds, Switch, switched};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BehaviourKeys {
    /// What groups call it.
    pub name: String,
    /// Whether time left over in a tick counts towards the next state.
    pub carry_remainder: bool,
    /// A store that states drain.
    energy: Option<EnergyKeys>,
    /// It starts in the first.
    #[serde(rename = "state")]
    pub states: Vec<StateKeys>,
    /// Conditions of any state, the most urgent first.
    pub any: Vec<StateCondition>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ input, capacity, minimum, recharge }")]
struct EnergyKeys {
    /// The bit that is set while there is enough, 0 to 15.
    input: u8,
    /// How much it holds.
    capacity: f32,
    /// How much is enough.
    #[serde(default)]
    minimum: f32,
    /// What comes back each second.
    #[serde(default)]
    recharge: f32,
}

/// One name, or a list of them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a group's name, or a list of names")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

impl Names {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ probability, to }")]
struct Chance {
    /// From 0 to 1.
    probability: f32,
    /// The state to go to.
    to: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StateKeys {
    /// What other states call it.
    pub name: String,
    /// Seconds, or `[shortest, longest]`.
    timeout: Option<Seconds>,
    /// The state after the timeout.
    then: Option<String>,
    /// States that may come instead.
    chance: Vec<Chance>,
    /// Conditions, tried in order.
    when: Vec<StateCondition>,
    /// Whether conditions are tried before the timeout is over.
    interruptible: bool,
    /// Bits to set.
    set: Vec<u8>,
    /// Bits to clear.
    clear: Vec<u8>,
    /// Energy a second.
    pub drain: f32,
    /// Multiplies its speed.
    pace: Option<f32>,
    /// Metres a second.
    speed: Option<f32>,
    /// Bits for its actions to test.
    capabilities: Bits,
    /// Walk into this area.
    goal: Option<AreaKeys>,
    /// Walk into this area, and leave.
    exit: Option<AreaKeys>,
    /// Walk between random points of this area.
    wander: Option<AreaKeys>,
    /// Keep this heading.
    direction: Option<Point>,
    /// Stand still.
    stand: bool,
    /// Go back to the group's own goal, or to its slot in its formation or among its companions.
    own_goal: bool,
    /// Wait in a queue of this name, until it is served.
    queue: Option<String>,
    /// Take a seat of this name.
    seat: Option<String>,
    /// Leave its formation or its companions for good.
    break_away: bool,
    /// Amounts to add to its columns on entry, such as `{ hunger = -1 }`.
    add: Amounts,
    /// The same for its target's columns.
    add_to_target: Amounts,
    /// Keep within so many metres of the target.
    pursue: Option<f32>,
    /// Run from the target.
    flee: bool,
    /// Whom it attends to.
    target: Option<Quarry>,
    /// Turn to the target.
    face: bool,
    /// A tracker to aim at the target.
    aim: Option<String>,
    /// Metres above the target's feet. Default 1.3.
    aim_height: Option<f32>,
    /// An action to play, or else a clip, whose last frame is held.
    pub action: Option<String>,
    /// The slot whose trigger is held.
    trigger: Option<u8>,
    /// The slot whose alternate trigger is held.
    alternate_trigger: Option<u8>,
    /// The groups that it counts as.
    pub groups: Option<Names>,
    /// Nobody notices or avoids it.
    ghost: bool,
    /// Leave the world.
    leave: bool,
}

impl BehaviourKeys {
    pub fn energy(&self) -> Option<Energy> {
        self.energy.map(|keys| {
            let mut energy = Energy::new(keys.input, keys.capacity);
            energy.minimum = keys.minimum;
            energy.recharge = keys.recharge;
            energy
        })
    }
}

impl StateKeys {
    /// The states that it can lead to.
    pub fn successors(&self) -> impl Iterator<Item = &str> {
        let others = self
            .when
            .iter()
            .flat_map(|test| &test.to)
            .chain(self.chance.iter().map(|chance| &chance.to));
        self.then.iter().chain(others).map(String::as_str)
    }

    /// The same with no way out, to check by itself.
    pub fn alone(&self) -> Self {
        let mut alone = Self { then: None, ..self.clone() };
        let targets = alone
            .when
            .iter_mut()
            .flat_map(|test| &mut test.to)
            .chain(alone.chance.iter_mut().map(|chance| &mut chance.to));
        for target in targets {
            target.clone_from(&self.name);
        }
        alone
    }

    fn with_destination(
        &self,
        state: State,
        file: &File,
        mut world: Option<&mut crate::World>,
    ) -> Result<State, Error> {
        let queue = self.queue.as_ref().map(|name| file.queue_tag(name)).transpose()?;
        let seat = self.seat.as_ref().map(|name| file.seat_tag(name)).transpose()?;
        let destinations = [
            self.goal.as_ref().map(AreaKeys::reach),
            self.exit.as_ref().map(AreaKeys::exit),
            self.wander.as_ref().map(AreaKeys::wander),
            self.direction.map(|direction| Destination::Goal(Goal::Direction(direction.ground))),
            self.stand.then_some(Destination::Goal(Goal::Stand)),
            queue.map(|tag| Destination::Goal(Goal::Queue(tag))),
            seat.map(|tag| Destination::Goal(Goal::Seat(tag))),
        ];
        let goal = |destination| match (destination, &mut world) {
            (destination, Some(world)) => Destination::goal_in(destination, world),
            (Destination::Goal(goal), None) => Ok(goal),
            (Destination::Route(_), None) => Ok(Goal::Stand),
        };
        let goals: Vec<Goal> =
            destinations.into_iter().flatten().map(goal).collect::<Result<_, _>>()?;
        match (&goals[..], self.own_goal, self.pursue, self.flee) {
            ([], false, None, false) => Ok(state),
            (&[goal], false, None, false) => Ok(state.goal(goal)),
            ([], true, None, false) => Ok(state.own_goal()),
            ([], false, Some(distance), false) => Ok(state.pursue(distance)),
            ([], false, None, true) => Ok(state.flee()),
            _ => Err(invalid(
                "a state",
                "has at most one of goal, exit, wander, direction, stand, own_goal, queue, seat, pursue and flee",
            )),
        }
    }

    /// With a `substitute` for the groups' own characters, it leaves out the actions and trackers of those. A goal that is a
    /// polygon becomes a route of `world`, and with none the state is fit only to be checked or described.
    pub fn state(
        &self,
        file: &File,
        substitute: Option<&Character>,
        world: Option<&mut crate::World>,
    ) -> Result<State, Error> {
        if self.name.is_empty() || self.pace.is_some() && self.speed.is_some() {
            return Err(invalid("a state", "needs a name, and has at most one of pace and speed"));
        }
        let [shortest, longest] = self.timeout.map_or([0.0; 2], Seconds::range);
        let mut state = State::new(&self.name).timeout_between(shortest, longest).drain(self.drain);
        state = state.pace(self.pace.unwrap_or(1.0)).capabilities(self.capabilities.0);
        state = self.with_destination(state, file, world)?;
        if let Some(next) = &self.then {
            state = state.then(next);
        }
        for chance in &self.chance {
            state = state.chance(chance.probability, &chance.to);
        }
        for condition in &self.when {
            if !condition.except.is_empty() {
                return Err(invalid("except", "goes only with a condition of any state"));
            }
            state = condition.give_to(state, file)?;
        }
        for (column, amount) in file.amounts(&self.add)? {
            state = state.add(column, amount);
        }
        for (column, amount) in file.amounts(&self.add_to_target)? {
            state = state.add_to_target(column, amount);
        }
        for &bit in &self.set {
            state = state.set_input(bit, true);
        }
        for &bit in &self.clear {
            state = state.set_input(bit, false);
        }
        if let Some(speed) = self.speed {
            state = state.speed(speed);
        }
        if let Some(slot) = self.trigger {
            state = state.trigger(slot);
        }
        if let Some(slot) = self.alternate_trigger {
            state = state.alternate_trigger(slot);
        }
        if let Some(target) = &self.target {
            state = target.give_to(state, file)?;
        }
        if let Some(names) = &self.groups {
            state = state.groups(file.group_bits(names)?);
        }
        if let Some(name) = &self.action
            && substitute.is_none_or(|own| own.actions().iter().any(|action| action.name == *name))
        {
            state = state.action(name);
        }
        if let Some(tracker) = &self.aim
            && substitute.is_none()
        {
            state = state.aim(tracker, self.aim_height.unwrap_or(1.3));
        }
        let switches: [Switch<State>; _] = [
            (self.interruptible, State::interruptible),
            (self.face, State::face),
            (self.ghost, State::ghost),
            (self.leave, State::leave),
            (self.break_away, State::break_away),
        ];
        Ok(switched(state, &switches))
    }
}

impl File {
    /// The names of groups, those that states put characters in, and those in mixes. Bit 0 is for those who have none.
    fn group_names(&self) -> impl Iterator<Item = &str> {
        let names = self.groups.iter().filter_map(|group| group.name.as_ref());
        let states = self.behaviours.iter().flat_map(|behaviour| &behaviour.states);
        let joined = states.filter_map(|state| state.groups.as_ref()).flat_map(Names::all);
        let mixed = self.groups.iter().flat_map(|group| &group.mix).flat_map(|people| &people.name);
        let mut seen = BTreeSet::new();
        names.chain(joined).chain(mixed).map(String::as_str).filter(move |name| seen.insert(*name))
    }

    pub fn group_bits(&self, names: &Names) -> Result<u32, Error> {
        let mut bits = 0;
        for name in names.all() {
            match self.group_names().position(|known| known == name) {
                Some(index @ ..31) => bits |= 2 << index,
                Some(_) => {
                    return Err(invalid(
                        format!("group {name:?}"),
                        "is beyond the first 31 names, which are all that can be tested",
                    ));
                }
                None => return Err(unknown("group named", name, self.group_names())),
            }
        }
        Ok(bits)
    }
}
