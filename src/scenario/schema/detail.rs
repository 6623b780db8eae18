//! Where the simulation keeps its detail.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Point;
use crate::movement::Focus;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FocusKeys {
    /// Its centre. A height is allowed, but a focus covers every floor.
    at: Point,
    /// Metres.
    radius: f32,
}

impl FocusKeys {
    pub fn focus(&self) -> Focus {
        Focus::new(self.at.ground, self.radius)
    }
}
