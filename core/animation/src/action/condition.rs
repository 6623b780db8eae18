//! The tests that start and end matched actions.

use std::ops::RangeInclusive;

use teem_table::error::{Error, invalid};

/// A test on how a character moves. Every part must hold; the default always holds.
///
/// Angles are radians, positive to the left. A window may run past π to take in the back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Condition {
    pub(super) speed: [f32; 2],
    pub(super) direction: [f32; 2],
    pub(super) turn: [f32; 2],
    pub(super) on: u32,
    pub(super) off: u32,
}

pub(super) const OPEN: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

impl Default for Condition {
    fn default() -> Self {
        Self { speed: OPEN, direction: OPEN, turn: OPEN, on: 0, off: 0 }
    }
}

impl Condition {
    /// A condition that always holds, to narrow with the other methods.
    pub fn always() -> Self {
        Self::default()
    }

    /// A condition that never holds.
    pub fn never() -> Self {
        Self::always().speed(-1.0..=-1.0)
    }

    /// Ground speed in metres per second, divided by the character's own scale.
    pub fn speed(mut self, range: RangeInclusive<f32>) -> Self {
        self.speed = range.into_inner().into();
        self
    }

    /// The direction of travel, from where the model faces. It is 0 at rest.
    pub fn direction(mut self, window: RangeInclusive<f32>) -> Self {
        self.direction = window.into_inner().into();
        self
    }

    /// The turn that is due: the character's heading, from where the model faces.
    pub fn turn(mut self, window: RangeInclusive<f32>) -> Self {
        self.turn = window.into_inner().into();
        self
    }

    /// Capability bits that must all be set.
    pub fn with(mut self, bits: u32) -> Self {
        self.on = bits;
        self
    }

    /// Capability bits that must all be clear.
    pub fn without(mut self, bits: u32) -> Self {
        self.off = bits;
        self
    }

    pub(super) fn check(&self, what: &str) -> Result<(), Error> {
        for (name, [low, high]) in
            [("speed", self.speed), ("direction", self.direction), ("turn", self.turn)]
        {
            if low.is_nan() || high.is_nan() || low > high {
                return Err(invalid(
                    what,
                    format!("has a {name} from {low} to {high}, which is no range"),
                ));
            }
        }
        Ok(())
    }
}
