//! The kinds of people that a group is mixed from.

use schemars::JsonSchema;
use serde::Deserialize;

use super::fault::{Fault, at};
use super::values::{Colours, Spread};
use crate::checks::check_range;
use crate::limits;

/// One kind of people in a group. What it leaves out is as the group has it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PeopleKeys {
    /// Its part of the group, relative to the others' shares.
    pub share: f32,
    /// What tables, ground, behaviours and traps call it.
    pub name: Option<String>,
    /// Preferred metres a second.
    #[serde(default)]
    pub speed: Spread,
    /// Seconds before setting off.
    #[serde(default)]
    pub delay: Spread,
    /// Metres of the body.
    pub radius: Option<f32>,
    /// Those with more do less of the avoiding.
    pub priority: Option<f32>,
    /// How large it is drawn, relative to its character.
    #[serde(default)]
    pub size: Spread,
    /// A colour such as "#ff8000", or a list to choose from.
    #[serde(default)]
    pub tint: Colours,
}

impl PeopleKeys {
    /// The most that a size can be.
    pub const LARGEST: f32 = 100.0;

    pub fn check(&self) -> Result<(), Fault> {
        at("share", check_range("share", self.share, 0.0, 1e9))?;
        at("speed", self.speed.check("speed", limits::SPEED))?;
        at("size", self.size.check("size", Self::LARGEST))?;
        at("delay", self.delay.check("delay", limits::DURATION))?;
        at("radius", check_range("radius", self.radius.unwrap_or(1.0), 0.01, limits::RADIUS))?;
        at("priority", check_range("priority", self.priority.unwrap_or(1.0), 0.001, 1000.0))
    }

    /// The same, with what it leaves out from another.
    pub fn or(&self, other: &Self) -> Self {
        Self {
            share: self.share,
            name: self.name.clone(),
            speed: self.speed.or(other.speed),
            delay: self.delay.or(other.delay),
            radius: self.radius.or(other.radius),
            priority: self.priority.or(other.priority),
            size: self.size.or(other.size),
            tint: if self.tint.0.is_empty() { &other.tint } else { &self.tint }.clone(),
        }
    }
}
