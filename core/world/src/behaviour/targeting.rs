//! How a character chooses its target.

use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::Gauge;

/// Which of those who could be a target is taken. The nearer wins a tie.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Choosing {
    /// The nearest.
    #[default]
    Nearest,
    /// Whoever has the fewest attackers.
    LeastAttacked,
    /// Any, each as likely as the next.
    Random,
    /// Whoever has the least of something, such as health.
    Lowest(Gauge),
}

/// Whom a state looks for, by [`State::seek`](crate::State::seek), or a condition tests for, by [`Input::Finds`](crate::Input::Finds).
///
/// A character keeps the one that it has found for as long as that one would be found. It counts as an *attacker* of that one
/// while its state seeks or tests by the same `Targeting`, whatever its kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Targeting {
    /// `None` for each character's own enemies.
    pub(super) groups: Option<u32>,
    pub(super) radius: f32,
    pub(super) choosing: Choosing,
    pub(super) most: u32,
    pub(super) needs_sight: bool,
}

impl Targeting {
    /// Anyone in any of these [groups](crate::Spawn::groups) within this many metres, 0 to 20,000.
    pub fn groups(bits: u32, radius: f32) -> Self {
        Self { groups: Some(bits), ..Self::enemies(radius) }
    }

    /// Any of the character's own [enemies](crate::Spawn::enemies) within this many metres.
    pub fn enemies(radius: f32) -> Self {
        Self {
            groups: None,
            radius,
            choosing: Choosing::Nearest,
            most: u32::MAX,
            needs_sight: false,
        }
    }

    /// Only whom [`Command::SetTarget`](crate::Command::SetTarget) gives it.
    pub fn given() -> Self {
        Self::groups(0, 0.0)
    }

    /// The rule to choose by. Default: the nearest.
    pub fn choosing(self, rule: Choosing) -> Self {
        Self { choosing: rule, ..self }
    }

    /// Passes over anyone who has so many attackers already, at least 1. Default: no limit.
    pub fn at_most(self, attackers: u32) -> Self {
        Self { most: attackers, ..self }
    }

    /// Passes over anyone whose eyes the level or a closed barrier hides from its own. People hide nobody. Default: walls do not count.
    pub fn in_sight(self) -> Self {
        Self { needs_sight: true, ..self }
    }

    /// Whether what one finds depends on what others have.
    pub(super) fn is_shared(&self) -> bool {
        self.most != u32::MAX || self.choosing == Choosing::LeastAttacked
    }

    pub(super) fn check(&self, what: &str) -> Result<(), Error> {
        if self.most == 0 {
            return Err(invalid(format!("a target of {what}"), "must allow at least one attacker"));
        }
        check_range(&format!("a radius of {what}"), self.radius, 0.0, limits::EXTENT)
    }
}

impl std::fmt::Display for Targeting {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.groups {
            Some(0) => return formatter.write_str("a given target"),
            Some(groups) => write!(formatter, "{groups:#b} ({} m", self.radius)?,
            None => write!(formatter, "an enemy ({} m", self.radius)?,
        }
        if self.most != u32::MAX {
            write!(formatter, ", under {} attackers", self.most)?;
        }
        formatter.write_str(if self.needs_sight { ", in sight)" } else { ")" })
    }
}
