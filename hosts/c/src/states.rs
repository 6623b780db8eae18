//! The states of a machine.

use std::ffi::c_char;

use bytemuck::Contiguous;
use teem::behaviour::{Input, State, Targeting};

use crate::arguments::{
    Definition, array, choice, convert_array, each, optional_text, size, text, with_flags,
    write_defaults,
};
use crate::commands::input_bit;
use crate::error::{Outcome, TeemResult};
use crate::goals::TeemGoal;
use crate::world::WorldObject;

/// What a test looks at.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemTestKind {
    /// The input whose number is `bits`, 0 to 15, is set.
    Input = 0,
    /// It has got to its goal.
    Arrived = 1,
    /// Someone else in any of the groups `bits` is within `number` metres.
    Near = 2,
    /// One of its enemies is within `number` metres.
    EnemyNear = 3,
    /// It is inside a trap whose tag is `bits`.
    InTrap = 4,
    /// Anyone is inside a trap whose tag is `bits`.
    TrapSprung = 5,
    /// Its value in the column `bits`, from `teem_column_add`, is less than `number`.
    Below = 6,
    /// That value is more than `number`.
    Above = 7,
    /// It is in its place in its formation.
    InSlot = 8,
    /// Its formation has lost at least the share `number` of its members.
    Losses = 9,
}

/// One test of a transition.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemTest {
    /// A `TeemTestKind`.
    pub kind: u32,
    /// An input, groups, a tag or a column.
    pub bits: u32,
    /// A distance or a limit.
    pub number: f32,
    /// Whether it passes when that is not so.
    pub is_negated: bool,
}

/// A way out of a state, which is taken while all its tests pass.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemTransition {
    /// The name of the state that it leads to.
    pub target: *const c_char,
    /// At least one.
    pub tests: *const TeemTest,
    /// How many there are.
    pub test_count: usize,
}

/// A way out of a state, which may be taken when its timer is spent.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemChance {
    /// The name of the state that it leads to.
    pub target: *const c_char,
    /// Those of a state sum to at most 1.
    pub probability: f32,
}

/// What entering a state adds to a column.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemAddition {
    /// From `teem_column_add`.
    pub column: u32,
    /// What is added. A negative amount to a target is a blow.
    pub amount: f32,
    /// Whether it is added to the target's value, and not to the character's own.
    pub is_to_target: bool,
}

/// What a character does about its state's target.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemStance {
    /// It keeps to its goal.
    Ignore = 0,
    /// It turns to the target while it stands.
    Face = 1,
    /// It follows the target to within `pursuit_distance`.
    Pursue = 2,
    /// It heads away from the target.
    Flee = 3,
}

/// One state of a machine.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemStateDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// Bits that its actions' conditions see in this state. Default 0.
    pub capabilities: u32,
    /// What transitions call it. One with a null name stands for any state: it has only transitions, which are tried first.
    pub name: *const c_char,
    /// The seconds of a timer that starts on entry. Transitions wait until it is spent. Default 0.
    pub timeout: f32,
    /// Unless this is 0, each entry draws a time between `timeout` and this. Default 0.
    pub longest_timeout: f32,
    /// The name of the state to go to when the timer is spent and nothing else is taken. Default null: it stays.
    pub then: *const c_char,
    /// Earlier ones win.
    pub transitions: *const TeemTransition,
    /// How many there are.
    pub transition_count: usize,
    /// They are tried before `then`.
    pub chances: *const TeemChance,
    /// How many there are.
    pub chance_count: usize,
    /// They are made on entry.
    pub additions: *const TeemAddition,
    /// How many there are.
    pub addition_count: usize,
    /// The name of an action to play on entry. Default null.
    pub action: *const c_char,
    /// With `has_goal`, the character takes this on entry.
    pub goal: TeemGoal,
    /// Multiplies its preferred speed, from 0 to 100. With 0 it stands its ground. Default 1.
    pub pace: f32,
    /// Metres within which it takes the nearest of `target_groups` as its target. Default 0: it seeks none.
    pub target_radius: f32,
    /// Default 0: its own enemies.
    pub target_groups: u32,
    /// A `TeemStance`. Default `TEEM_STANCE_IGNORE`.
    pub stance: u32,
    /// Metres. Default 1.
    pub pursuit_distance: f32,
    /// Default false.
    pub has_goal: bool,
    /// Whether it goes back to the goal that it was spawned with, or last given. Default false.
    pub takes_own_goal: bool,
    /// Whether transitions are taken while the timer still runs. Default false.
    pub is_interruptible: bool,
    /// Whether it leaves its formation on entry. Default false.
    pub breaks_away: bool,
    /// Whether it stays where it is, and nobody notices it, as for the dead. Default false.
    pub is_ghost: bool,
    /// Whether it leaves the world on entry. Default false.
    pub leaves: bool,
}

impl Definition for TeemStateDefinition {
    fn defaults() -> Self {
        use std::ptr::null;
        Self {
            size: size::<Self>(),
            capabilities: 0,
            name: null(),
            timeout: 0.0,
            longest_timeout: 0.0,
            then: null(),
            transitions: null(),
            transition_count: 0,
            chances: null(),
            chance_count: 0,
            additions: null(),
            addition_count: 0,
            action: null(),
            goal: TeemGoal::default(),
            pace: 1.0,
            target_radius: 0.0,
            target_groups: 0,
            stance: TeemStance::Ignore as u32,
            pursuit_distance: 1.0,
            has_goal: false,
            takes_own_goal: false,
            is_interruptible: false,
            breaks_away: false,
            is_ghost: false,
            leaves: false,
        }
    }
}

impl TeemTest {
    fn own(&self, world: &WorldObject) -> Outcome<(Input, bool)> {
        let input = match choice(self.kind, "kind")? {
            TeemTestKind::Input => Input::Bit(input_bit(self.bits, "bits")?),
            TeemTestKind::Arrived => Input::Arrived,
            TeemTestKind::Near => Input::Near(self.bits, self.number),
            TeemTestKind::EnemyNear => Input::Finds(Targeting::enemies(self.number)),
            TeemTestKind::InTrap => Input::InTrap(self.bits),
            TeemTestKind::TrapSprung => Input::TrapSprung(self.bits),
            TeemTestKind::Below => Input::below(world.added_column(self.bits)?, self.number),
            TeemTestKind::Above => Input::above(world.added_column(self.bits)?, self.number),
            TeemTestKind::InSlot => Input::InSlot,
            TeemTestKind::Losses => Input::Losses(self.number),
        };
        Ok((input, !self.is_negated))
    }
}

impl TeemStateDefinition {
    pub(crate) unsafe fn own(&self, world: &WorldObject) -> Outcome<State> {
        let state = optional_text(self.name, "name")?.map_or_else(State::any, State::new);
        let state = self.with_ways_out(state, world)?;
        let state = self.with_effects(state, world)?;
        self.with_target(state)
    }

    unsafe fn with_ways_out(&self, mut state: State, world: &WorldObject) -> Outcome<State> {
        let read = |transition: &TeemTransition| {
            let tests = convert_array(transition.tests, transition.test_count, "tests", |test| {
                test.own(world)
            })?;
            Ok((tests, text(transition.target, "target")?))
        };
        for (tests, target) in
            convert_array(self.transitions, self.transition_count, "transitions", read)?
        {
            state = state.when_all(tests, target);
        }
        let read = |chance: &TeemChance| Ok((chance.probability, text(chance.target, "target")?));
        for (probability, target) in
            convert_array(self.chances, self.chance_count, "chances", read)?
        {
            state = state.chance(probability, target);
        }
        if let Some(target) = optional_text(self.then, "then")? {
            state = state.then(target);
        }
        if self.longest_timeout != 0.0 {
            state = state.timeout_between(self.timeout, self.longest_timeout);
        } else {
            state = state.timeout(self.timeout);
        }
        Ok(if self.is_interruptible { state.interruptible() } else { state })
    }

    unsafe fn with_effects(&self, state: State, world: &WorldObject) -> Outcome<State> {
        let mut state = state.pace(self.pace).capabilities(self.capabilities);
        let additions = array(self.additions, self.addition_count, "additions")?;
        let columns = each(additions, "additions", |addition| world.added_column(addition.column))?;
        for (addition, column) in additions.iter().zip(columns) {
            state = if addition.is_to_target {
                state.add_to_target(column, addition.amount)
            } else {
                state.add(column, addition.amount)
            };
        }
        if let Some(action) = optional_text(self.action, "action")? {
            state = state.action(action);
        }
        if self.has_goal {
            state = state.goal(self.goal.own()?);
        }
        Ok(with_flags(
            state,
            &[
                (self.takes_own_goal, State::own_goal),
                (self.breaks_away, State::break_away),
                (self.is_ghost, State::ghost),
                (self.leaves, State::leave),
            ],
        ))
    }

    fn with_target(&self, mut state: State) -> Outcome<State> {
        if self.target_radius != 0.0 {
            state = match self.target_groups {
                0 => state.seek(Targeting::enemies(self.target_radius)),
                groups => state.target(groups, self.target_radius),
            };
        }
        Ok(match choice(self.stance, "stance")? {
            TeemStance::Ignore => state,
            TeemStance::Face => state.face(),
            TeemStance::Pursue => state.pursue(self.pursuit_distance),
            TeemStance::Flee => state.flee(),
        })
    }
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_state_defaults(
    definition: *mut TeemStateDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}
