//! States as people write them.

use teem_navigation::route::Goal;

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
}

impl From<u8> for Input {
    fn from(bit: u8) -> Self {
        Self::Bit(bit)
    }
}

/// Where a state sends its character.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Errand {
    Goal(Goal),
    OwnGoal,
    Pursue(f32),
    Flee,
}

/// What a state does to its character.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Effects {
    pub pace: f32,
    pub speed: Option<f32>,
    pub capabilities: u32,
    pub errand: Option<Errand>,
    pub action: Option<String>,
    /// Groups and a radius.
    pub target: Option<(u32, f32)>,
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
    pub(super) conditions: Vec<(Input, bool, String)>,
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
            writes: Vec::new(),
            drain: 0.0,
            effects: Effects { pace: 1.0, ..Effects::default() },
        }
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
    pub fn when(mut self, input: impl Into<Input>, value: bool, target: impl Into<String>) -> Self {
        self.conditions.push((input.into(), value, target.into()));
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

    /// Multiplies the character's preferred speed while in this state, from 0 to 100. Default 1.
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
        self.effects.errand = Some(Errand::Goal(goal));
        self
    }

    /// Goes back to the goal that the character was spawned with, or was last given by a command.
    pub fn own_goal(mut self) -> Self {
        self.effects.errand = Some(Errand::OwnGoal);
        self
    }

    /// Plays an action on entry. A [filler](teem_animation::Action::filler) stops when the state is left.
    pub fn action(mut self, name: impl Into<String>) -> Self {
        self.effects.action = Some(name.into());
        self
    }

    /// Gives the state a target: whoever makes [`Input::Near`] true for these groups and this radius,
    /// 0 to 20,000 metres. Default: none.
    pub fn target(mut self, groups: u32, radius: f32) -> Self {
        self.effects.target = Some((groups, radius));
        self
    }

    /// Follows the [target](Self::target) to within this many metres, 0 to 1,000.
    pub fn pursue(mut self, distance: f32) -> Self {
        self.effects.errand = Some(Errand::Pursue(distance));
        self
    }

    /// Heads straight away from the [target](Self::target).
    pub fn flee(mut self) -> Self {
        self.effects.errand = Some(Errand::Flee);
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
