//! States as people write them.

use teem_navigation::route::Goal;

use super::{Gauge, Targeting};

/// What a condition of a [`State`] tests. A `u8` converts to [`Input::Bit`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Input {
    /// One of the game's bits, 0 to 15, from [`Command::SetInput`](crate::Command::SetInput).
    Bit(u8),
    /// True from the character's arrival until its next goal.
    Arrived,
    /// Someone else in any of these [groups](crate::Spawn::groups) is within this many metres, 0 to 20,000.
    Near(u32, f32),
    /// The character is inside a [trap](teem_navigation::Trap) with this tag.
    InTrap(u32),
    /// Anyone is inside a trap with this tag.
    TrapSprung(u32),
    /// It has found someone in this way, or has been [given a target](crate::Command::SetTarget).
    Finds(Targeting),
    /// Its value in a column is less than this.
    Below(Gauge, f32),
    /// Its value in a column is more than this.
    Above(Gauge, f32),
    /// Its goal is a slot, and it has one: it is in a formation or has companions, has found a queue, or has claimed a seat.
    HasSlot,
    /// It is within half a metre of that slot, or has got into that seat.
    InSlot,
    /// Its formation has lost at least this share of its members, from 0 to 1.
    Losses(f32),
}

impl Input {
    /// [`Self::Below`], for a column.
    pub fn below(column: impl Into<Gauge>, limit: f32) -> Self {
        Self::Below(column.into(), limit)
    }

    /// [`Self::Above`], for a column.
    pub fn above(column: impl Into<Gauge>, limit: f32) -> Self {
        Self::Above(column.into(), limit)
    }

    /// How it looks for someone, if it does.
    pub(super) fn targeting(&self) -> Option<Targeting> {
        match *self {
            Self::Near(groups, radius) => Some(Targeting::groups(groups, radius)),
            Self::Finds(targeting) => Some(targeting),
            _ => None,
        }
    }
}

impl From<u8> for Input {
    fn from(bit: u8) -> Self {
        Self::Bit(bit)
    }
}

/// Where a state sends its character.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StateGoal {
    Fixed(Goal),
    Own,
    Pursue(f32),
    Flee,
}

/// What a state adds to a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Addition {
    pub gauge: Gauge,
    pub amount: f32,
    pub is_to_target: bool,
}

/// A way out of a state, which is taken while all its inputs have their values.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Condition {
    pub tests: Vec<(Input, bool)>,
    pub target: String,
}

/// What a state does to its character.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Effects {
    pub pace: f32,
    pub speed: Option<f32>,
    pub capabilities: u32,
    pub goal: Option<StateGoal>,
    pub action: Option<String>,
    /// The input that finds it.
    pub target: Option<Input>,
    pub additions: Vec<Addition>,
    pub breaks_away: bool,
    pub faces: bool,
    /// A tracker, and a height on the target.
    pub aim: Option<(String, f32)>,
    /// Slots, and whether it is the alternate trigger.
    pub triggers: Vec<(u8, bool)>,
    pub groups: Option<u32>,
    pub is_ghost: bool,
    pub leaves: bool,
}

/// One state of a [`Machine`](crate::Machine).
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub(super) name: String,
    pub(super) timeout: [f32; 2],
    pub(super) on_timeout: Option<String>,
    pub(super) chances: Vec<(f32, String)>,
    pub(super) waits: bool,
    pub(super) conditions: Vec<Condition>,
    /// For the state that stands for any, those that it leaves out.
    pub(super) exceptions: Option<Vec<String>>,
    pub(super) writes: Vec<(u8, bool)>,
    pub(super) drain: f32,
    pub(super) effects: Effects,
}

impl State {
    /// A state that lasts for ever, at full pace.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            timeout: [0.0; 2],
            on_timeout: None,
            chances: Vec::new(),
            waits: true,
            conditions: Vec::new(),
            exceptions: None,
            writes: Vec::new(),
            drain: 0.0,
            effects: Effects { pace: 1.0, ..Effects::default() },
        }
    }

    /// Stands for any state, and has only conditions. They are tried before a state's own, even while its timer runs.
    ///
    /// Put the most urgent first. What a condition leads to is safe from it and from those after it, so the dead stay dead. A state
    /// that ordinary transitions lead to as well is not safe, unless it is on a way that ends as a ghost.
    ///
    /// It can come anywhere in a machine's list, and has no index.
    pub fn any() -> Self {
        Self::any_but([""; 0])
    }

    /// The same, but for these states.
    pub fn any_but(states: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { exceptions: Some(states.into_iter().map(Into::into).collect()), ..Self::new("any") }
    }

    /// Starts a timer of `seconds`, up to a day, on entry. Conditions wait until it is spent. Default 0.
    pub fn timeout(self, seconds: f32) -> Self {
        self.timeout_between(seconds, seconds)
    }

    /// Draws the timeout anew at each entry, evenly between two times in seconds, up to a day.
    pub fn timeout_between(mut self, shortest: f32, longest: f32) -> Self {
        self.timeout = [shortest, longest];
        self
    }

    /// Goes to `target` when the timer is spent and no condition holds.
    pub fn then(mut self, target: impl Into<String>) -> Self {
        self.on_timeout = Some(target.into());
        self
    }

    /// Goes to `target` with this probability, in place of [`Self::then`]. A state's probabilities sum
    /// to at most 1. If none comes up and there is no `then`, the timer starts again.
    pub fn chance(mut self, probability: f32, target: impl Into<String>) -> Self {
        self.chances.push((probability, target.into()));
        self
    }

    /// Lets conditions leave the state while its timer still runs.
    pub fn interruptible(mut self) -> Self {
        self.waits = false;
        self
    }

    /// Goes to `target` while `input` has `value`. Earlier conditions win.
    pub fn when(self, input: impl Into<Input>, value: bool, target: impl Into<String>) -> Self {
        self.when_all([(input.into(), value)], target)
    }

    /// Goes to `target` while each of these inputs has its value.
    pub fn when_all(
        mut self,
        tests: impl IntoIterator<Item = (Input, bool)>,
        target: impl Into<String>,
    ) -> Self {
        self.conditions
            .push(Condition { tests: tests.into_iter().collect(), target: target.into() });
        self
    }

    /// Sets one of the game's bits, 0 to 15, on entry. Passing straight through the state does not.
    pub fn set_input(mut self, bit: u8, value: bool) -> Self {
        self.writes.push((bit, value));
        self
    }

    /// Takes this much [`Energy`](crate::Energy) a second while the timer runs, 0 to 10⁹. Default 0.
    pub fn drain(mut self, per_second: f32) -> Self {
        self.drain = per_second;
        self
    }

    /// Multiplies the character's preferred speed while in this state, from 0 to 100. With 0 it stands its ground, and others go
    /// round it. Default 1.
    pub fn pace(mut self, factor: f32) -> Self {
        self.effects.pace = factor;
        self
    }

    /// Takes the pace that gives this speed, 0 to 1,000 metres per second. One whose preferred speed is 0 stays still.
    pub fn speed(mut self, metres_per_second: f32) -> Self {
        self.effects.speed = Some(metres_per_second);
        self
    }

    /// Capability bits that the action matcher sees while in this state. Default none.
    pub fn capabilities(mut self, bits: u32) -> Self {
        self.effects.capabilities = bits;
        self
    }

    /// Gives the character a goal on entry, which it keeps until it gets another.
    pub fn goal(mut self, goal: Goal) -> Self {
        self.effects.goal = Some(StateGoal::Fixed(goal));
        self
    }

    /// Goes back to the goal that the character was spawned with, or was last given by a command.
    pub fn own_goal(mut self) -> Self {
        self.effects.goal = Some(StateGoal::Own);
        self
    }

    /// Plays an action on entry. One that [loops](teem_animation::Action::filler) or [holds](teem_animation::Action::hold) lasts as long as
    /// the state. So does a clip that is only a pose, and one that ends where the action of a following state begins.
    pub fn action(mut self, name: impl Into<String>) -> Self {
        self.effects.action = Some(name.into());
        self
    }

    /// Gives the state a target: whoever makes [`Input::Near`] true for these groups and this radius,
    /// 0 to 20,000 metres. Default: none.
    pub fn target(mut self, groups: u32, radius: f32) -> Self {
        self.effects.target = Some(Input::Near(groups, radius));
        self
    }

    /// Gives the state a [target](Self::target) that is chosen in this way.
    pub fn seek(mut self, targeting: Targeting) -> Self {
        self.effects.target = Some(Input::Finds(targeting));
        self
    }

    /// Adds an amount to the character's value in a column, on entry.
    pub fn add(mut self, column: impl Into<Gauge>, amount: f32) -> Self {
        self.effects.additions.push(Addition { gauge: column.into(), amount, is_to_target: false });
        self
    }

    /// Adds an amount to its [target](Self::target)'s value in a column, on entry: with a negative one, this is a blow.
    pub fn add_to_target(mut self, column: impl Into<Gauge>, amount: f32) -> Self {
        self.effects.additions.push(Addition { gauge: column.into(), amount, is_to_target: true });
        self
    }

    /// Leaves its formation or its companions for good, on entry.
    pub fn break_away(mut self) -> Self {
        self.effects.breaks_away = true;
        self
    }

    /// Follows the [target](Self::target) to within this many metres, 0 to 1,000.
    pub fn pursue(mut self, distance: f32) -> Self {
        self.effects.goal = Some(StateGoal::Pursue(distance));
        self
    }

    /// Heads straight away from the [target](Self::target).
    pub fn flee(mut self) -> Self {
        self.effects.goal = Some(StateGoal::Flee);
        self
    }

    /// Turns to the [target](Self::target) while standing.
    pub fn face(mut self) -> Self {
        self.effects.faces = true;
        self
    }

    /// Points a tracker at the target, this many metres above its feet, while in this state.
    pub fn aim(mut self, tracker: impl Into<String>, height: f32) -> Self {
        self.effects.aim = Some((tracker.into(), height));
        self
    }

    /// Holds the trigger of the item in a slot, 0 to 3, while in this state.
    pub fn trigger(mut self, slot: u8) -> Self {
        self.effects.triggers.push((slot, false));
        self
    }

    /// Holds the alternate trigger of the item in a slot, 0 to 3, while in this state.
    pub fn alternate_trigger(mut self, slot: u8) -> Self {
        self.effects.triggers.push((slot, true));
        self
    }

    /// Replaces the character's [groups](crate::Spawn::groups) on entry.
    pub fn groups(mut self, bits: u32) -> Self {
        self.effects.groups = Some(bits);
        self
    }

    /// While in this state it stays where it is, and no neighbour, query or trap notices it.
    pub fn ghost(mut self) -> Self {
        self.effects.is_ghost = true;
        self
    }

    /// Leaves the world, at the end of the step in which it enters this state.
    pub fn leave(mut self) -> Self {
        self.effects.leaves = true;
        self
    }
}
