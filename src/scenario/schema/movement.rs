//! The keys that say how people walk.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Movement;
use crate::movement::Routing;

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// Keeps pace and flows round.
    #[default]
    Game,
    /// The mixed, unhurried crowd of design guides.
    Pedestrian,
    /// Adults who want to get on, as in laboratory trials.
    Brisk,
}

impl Preset {
    pub fn name(self) -> &'static str {
        match self {
            Self::Game => "game",
            Self::Pedestrian => "pedestrian",
            Self::Brisk => "brisk",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MovementKeys {
    /// What the other keys default to. Default "game".
    pub preset: Preset,
    /// Metres of the bodies of groups that give no radius.
    radius: Option<f32>,
    /// Seconds ahead that collisions are avoided.
    horizon: Option<f32>,
    /// Metres within which others are noticed.
    range: Option<f32>,
    /// Seconds to come within a third of a new velocity.
    response: Option<f32>,
    /// Seconds of walking kept clear ahead.
    time_gap: Option<f32>,
    /// How many times the speed at which the gap ahead opens people add to their own.
    eagerness: Option<f32>,
    /// The share of its radius that a body gives up in a press.
    narrowing: Option<f32>,
    /// How far those who are held up veer, from −1 (left) to 1.
    keep_right: Option<f32>,
    /// Multiplies the speed up stairs.
    stairs_up: Option<f32>,
    /// Multiplies the speed down stairs.
    stairs_down: Option<f32>,
    /// What ways are chosen by. Default "quickest".
    routing: Option<RoutingKey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RoutingKey {
    /// The time that a way takes, with the crowd that is on it.
    Quickest,
    /// The time that it would take alone.
    Shortest,
}

impl From<Preset> for MovementKeys {
    fn from(preset: Preset) -> Self {
        Self { preset, ..Self::default() }
    }
}

impl MovementKeys {
    pub fn movement(&self) -> Movement {
        let mut movement = match self.preset {
            Preset::Game => Movement::game(),
            Preset::Pedestrian => Movement::pedestrian(),
            Preset::Brisk => Movement::brisk(),
        };
        movement.radius = self.radius.unwrap_or(movement.radius);
        movement.horizon = self.horizon.unwrap_or(movement.horizon);
        movement.range = self.range.unwrap_or(movement.range);
        movement.response = self.response.unwrap_or(movement.response);
        movement.time_gap = self.time_gap.unwrap_or(movement.time_gap);
        movement.eagerness = self.eagerness.unwrap_or(movement.eagerness);
        movement.narrowing = self.narrowing.unwrap_or(movement.narrowing);
        movement.keep_right = self.keep_right.unwrap_or(movement.keep_right);
        movement.stairs_up = self.stairs_up.unwrap_or(movement.stairs_up);
        movement.stairs_down = self.stairs_down.unwrap_or(movement.stairs_down);
        if self.routing == Some(RoutingKey::Shortest) {
            movement.routing = Routing::Shortest;
        }
        movement
    }
}
