//! The keys of conditions, of targets, and of the columns that they test.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::places::tag_of;
use super::{File, Names};
use crate::behaviour::{Choosing, Targeting};
use crate::checks::{check_range, invalid};
use crate::{Column, Error, Input, State, World, WorldSettings};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ColumnKeys {
    /// What conditions and states call it.
    pub name: String,
    /// Everyone's value at the start. Default 0.
    #[serde(default)]
    default: f32,
}

impl ColumnKeys {
    pub fn add_to(&self, world: &mut World) -> Result<Column<f32>, Error> {
        check_range("default", self.default, f32::MIN, f32::MAX)?;
        world.add_column(&self.name, self.default)
    }
}

/// A number for each of some columns.
pub type Amounts = BTreeMap<String, f32>;

impl File {
    /// A world with nothing in it but the columns.
    pub fn bare_world(
        &self,
        level: Option<&crate::Level>,
    ) -> Result<(World, Vec<Column<f32>>), Error> {
        let mut settings = WorldSettings::default();
        settings.threads = 1;
        settings.level = level.cloned();
        let mut world = World::new(&settings)?;
        let columns =
            self.columns.iter().map(|keys| keys.add_to(&mut world)).collect::<Result<_, _>>()?;
        Ok((world, columns))
    }

    /// The column of this name, which is the same in every world that has been given them in order.
    pub fn column(&self, name: &str) -> Result<Column<f32>, Error> {
        let index = tag_of("column", name, self.columns.iter().map(|keys| keys.name.as_str()))?;
        Ok(self.bare_world(None)?.1[index as usize])
    }

    pub fn amounts(&self, amounts: &Amounts) -> Result<Vec<(Column<f32>, f32)>, Error> {
        let resolve = |(name, &amount): (&String, &f32)| {
            check_range(name, amount, f32::MIN, f32::MAX)?;
            Ok((self.column(name)?, amount))
        };
        amounts.iter().map(resolve).collect()
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Rule {
    Nearest,
    LeastAttacked,
    Random,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ near, within }")]
pub struct Quarry {
    /// The groups to look among. Default: the character's own enemies.
    near: Option<Names>,
    /// Metres.
    within: f32,
    /// Whom it takes. Default "nearest".
    rule: Option<Rule>,
    /// In place of a rule: take whoever has the least in this column.
    lowest: Option<String>,
    /// The most attackers that a target may have.
    at_most: Option<u32>,
    /// Take nobody who is behind a wall.
    #[serde(default)]
    in_sight: bool,
}

impl Quarry {
    fn targeting(&self, file: &File) -> Result<Targeting, Error> {
        let targeting = match &self.near {
            Some(names) => Targeting::groups(file.group_bits(names)?, self.within),
            None => Targeting::enemies(self.within),
        };
        let mut targeting = targeting.choosing(match (self.rule, &self.lowest) {
            (Some(_), Some(_)) => {
                return Err(invalid("a target", "has at most one of rule and lowest"));
            }
            (None, Some(name)) => Choosing::Lowest(file.column(name)?.into()),
            (None | Some(Rule::Nearest), None) => Choosing::Nearest,
            (Some(Rule::LeastAttacked), None) => Choosing::LeastAttacked,
            (Some(Rule::Random), None) => Choosing::Random,
        });
        if let Some(attackers) = self.at_most {
            targeting = targeting.at_most(attackers);
        }
        Ok(if self.in_sight { targeting.in_sight() } else { targeting })
    }

    /// Makes it a state's target. One that says only whom and how far is the one that `near` tests for.
    pub fn give_to(&self, state: State, file: &File) -> Result<State, Error> {
        let is_plain = self.rule.is_none()
            && self.lowest.is_none()
            && self.at_most.is_none()
            && !self.in_sight;
        Ok(match &self.near {
            Some(names) if is_plain => state.target(file.group_bits(names)?, self.within),
            _ => state.seek(self.targeting(file)?),
        })
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table with a test, such as { input = 0, to = \"…\" }"
)]
pub struct StateCondition {
    /// Tests this bit, 0 to 15.
    input: Option<u8>,
    /// Tests whether it has reached its goal.
    arrived: Option<bool>,
    /// Tests for someone of these groups.
    near: Option<Names>,
    /// Metres, for near.
    within: Option<f32>,
    /// Tests whether it is in a trap of this name.
    in_trap: Option<String>,
    /// Tests whether anyone is.
    trap_sprung: Option<String>,
    /// Tests whether it has found such a target.
    finds: Option<Quarry>,
    /// Tests this column, by below or above.
    column: Option<String>,
    /// For column.
    below: Option<f32>,
    /// For column.
    above: Option<f32>,
    /// Tests whether it has the slot that it wants.
    has_slot: Option<bool>,
    /// Tests whether it is in that slot.
    in_slot: Option<bool>,
    /// Tests whether its formation has lost this share, from 0 to 1.
    losses: Option<f32>,
    /// The result to go on. Default true.
    is: Option<bool>,
    /// In place of a test: several, which must all hold.
    all: Vec<StateCondition>,
    /// The state to go to.
    pub to: Option<String>,
    /// For a condition of any state: those that it leaves out.
    pub except: Vec<String>,
}

impl StateCondition {
    fn test(&self, file: &File) -> Result<(Input, bool), Error> {
        let near = match (&self.near, self.within) {
            (Some(names), Some(radius)) => Some(Input::Near(file.group_bits(names)?, radius)),
            (None, None) => None,
            _ => return Err(invalid("a condition", "needs near and within together")),
        };
        let column = match (&self.column, self.below, self.above) {
            (Some(name), Some(limit), None) => Some(Input::below(file.column(name)?, limit)),
            (Some(name), None, Some(limit)) => Some(Input::above(file.column(name)?, limit)),
            (None, None, None) => None,
            _ => {
                return Err(invalid(
                    "a condition",
                    "needs column together with one of below and above",
                ));
            }
        };
        let tag = |name: &Option<String>| name.as_ref().map(|name| file.trap_tag(name)).transpose();
        let inputs = [
            self.input.map(Input::Bit),
            near,
            column,
            tag(&self.in_trap)?.map(Input::InTrap),
            tag(&self.trap_sprung)?.map(Input::TrapSprung),
            self.finds.as_ref().map(|keys| keys.targeting(file)).transpose()?.map(Input::Finds),
            self.losses.map(Input::Losses),
        ];
        let switches = [
            (Input::Arrived, self.arrived),
            (Input::HasSlot, self.has_slot),
            (Input::InSlot, self.in_slot),
        ];
        let switches = switches.into_iter().filter_map(|(input, value)| Some((input, value?)));
        let tests = inputs.into_iter().flatten().map(|input| (input, true)).chain(switches);
        match Vec::from_iter(tests)[..] {
            [(input, value)] if self.all.is_empty() => {
                Ok((input, self.is.unwrap_or(true) == value))
            }
            _ => Err(invalid(
                "a condition",
                "needs one of input, arrived, near with within, in_trap, trap_sprung, finds, column, has_slot, in_slot and losses; put several in all = [ ]",
            )),
        }
    }

    /// Adds it to a state's.
    pub fn give_to(&self, state: State, file: &File) -> Result<State, Error> {
        let target =
            self.to.as_ref().ok_or_else(|| invalid("a condition", "needs to = \"a state\""))?;
        if self.all.is_empty() {
            return Ok(state.when_all([self.test(file)?], target));
        }
        let has_own_test =
            Self { all: Vec::new(), ..self.clone() }.test(file).is_ok() || self.is.is_some();
        if has_own_test || self.all.iter().any(|test| test.to.is_some() || !test.except.is_empty())
        {
            return Err(invalid(
                "all",
                "holds every test of its condition, and to stays outside it",
            ));
        }
        let tests: Vec<_> =
            self.all.iter().map(|test| test.test(file)).collect::<Result<_, _>>()?;
        Ok(state.when_all(tests, target))
    }
}
