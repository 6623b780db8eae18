//! The keys of what moves a group from outside: a feed, a flock or a hard point.

use crate::checks::check_range;
use crate::{Error, FilterSettings, Filtering, FlockSettings};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FilterKey {
    #[default]
    Avatar,
    Drop,
    DropAligned,
    Dumb,
    Player,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "{ rate, delay, jitter, loss, precision, filter }"
)]
pub struct Feed {
    /// Updates a second.
    pub rate: f32,
    /// Seconds that each takes to arrive.
    pub delay: f32,
    /// Seconds by which that varies either way.
    pub jitter: f32,
    /// The share of packets that is lost.
    pub loss: f32,
    /// Metres that positions are rounded to, and no less than 0.001.
    pub precision: f32,
    /// What smooths the samples. Default "avatar".
    filter: FilterKey,
}

impl Default for Feed {
    fn default() -> Self {
        Self {
            rate: 10.0,
            delay: 0.05,
            jitter: 0.03,
            loss: 0.0,
            precision: 0.0,
            filter: FilterKey::Avatar,
        }
    }
}

impl Feed {
    pub fn check(&self) -> Result<(), Error> {
        check_range("the feed's rate", self.rate, 0.1, 1000.0)?;
        check_range("the feed's delay", self.delay, 0.0, 10.0)?;
        check_range("the feed's jitter", self.jitter, 0.0, 10.0)?;
        check_range("the feed's loss", self.loss, 0.0, 1.0)?;
        check_range("the feed's precision", self.precision, 0.0, 10.0)
    }

    pub fn filtering(&self) -> Filtering {
        match self.filter {
            FilterKey::Avatar => Filtering::Avatar,
            FilterKey::Drop => Filtering::Drop,
            FilterKey::DropAligned => Filtering::DropAligned,
            FilterKey::Dumb => Filtering::Dumb,
            FilterKey::Player => Filtering::Player,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FilterKeys {
    /// Update intervals by which playback trails the newest sample. Default 2.
    latency_intervals: Option<f32>,
    /// Seconds. Default 0.1.
    minimum_latency: Option<f32>,
    /// Seconds, for a new character. Default 0.3.
    initial_latency: Option<f32>,
    /// The fastest that latency changes, in seconds a second. Default 1.
    latency_rate: Option<f32>,
    /// Higher is steadier, and slower to adapt. Default 2.
    latency_curve_power: Option<u8>,
    /// Metres of unexplained travel that count as a teleport. Default 10.
    snap_distance: Option<f32>,
    /// With false, the newest sample shows at once. Default true.
    enabled: Option<bool>,
}

impl FilterKeys {
    pub fn settings(&self) -> FilterSettings {
        let mut settings = FilterSettings::default();
        settings.latency_intervals = self.latency_intervals.unwrap_or(settings.latency_intervals);
        settings.minimum_latency = self.minimum_latency.unwrap_or(settings.minimum_latency);
        settings.initial_latency = self.initial_latency.unwrap_or(settings.initial_latency);
        settings.latency_rate = self.latency_rate.unwrap_or(settings.latency_rate);
        settings.latency_curve_power =
            self.latency_curve_power.unwrap_or(settings.latency_curve_power);
        settings.snap_distance = self.snap_distance.unwrap_or(settings.snap_distance);
        settings.enabled = self.enabled.unwrap_or(settings.enabled);
        settings
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "{ id, speed, influence_radius, collision_fraction, landing }"
)]
pub struct FlockKeys {
    /// The leader. Ids count from 1 through the groups.
    pub id: usize,
    /// Metres a second. Default 15.
    speed: Option<f32>,
    /// Metres within which they notice each other. Default 10.
    influence_radius: Option<f32>,
    /// The higher, the closer they come: 0 to 0.99. Default 0.5.
    collision_fraction: Option<f32>,
    /// Whether they come down to the leader.
    #[serde(default)]
    landing: bool,
}

impl FlockKeys {
    pub fn settings(&self) -> FlockSettings {
        let mut settings = FlockSettings::default();
        settings.speed = self.speed.unwrap_or(settings.speed);
        settings.landing = self.landing;
        settings.influence_radius = self.influence_radius.unwrap_or(settings.influence_radius);
        settings.collision_fraction =
            self.collision_fraction.unwrap_or(settings.collision_fraction);
        settings
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ to, hard_point }")]
pub struct AttachKeys {
    /// The name of an earlier group.
    pub to: String,
    /// The name of a node in both, without its HP_.
    pub hard_point: String,
}
