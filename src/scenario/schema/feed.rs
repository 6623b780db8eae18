//! The keys of what moves a group from outside: a feed, a flock or a hard point.

use serde::Deserialize;
use teem_core::error::check_range;
use teem_core::{Error, FilterSettings, Filtering, FlockSettings};

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FilterKey {
    #[default]
    Avatar,
    Drop,
    DropAligned,
    Dumb,
    Player,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "{ rate, delay, jitter, loss, precision, filter }"
)]
pub struct Feed {
    pub rate: f32,
    pub delay: f32,
    pub jitter: f32,
    pub loss: f32,
    pub precision: f32,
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
        use Filtering::*;
        [Avatar, Drop, DropAligned, Dumb, Player][self.filter as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FilterKeys {
    latency_intervals: Option<f32>,
    minimum_latency: Option<f32>,
    initial_latency: Option<f32>,
    latency_rate: Option<f32>,
    latency_curve_power: Option<u8>,
    snap_distance: Option<f32>,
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

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "{ id, speed, influence_radius, collision_fraction, landing }"
)]
pub struct FlockKeys {
    pub id: usize,
    speed: Option<f32>,
    influence_radius: Option<f32>,
    collision_fraction: Option<f32>,
    #[serde(default)]
    landing: bool,
}

impl FlockKeys {
    pub fn settings(&self) -> FlockSettings {
        let mut settings = FlockSettings::default();
        (settings.speed, settings.landing) = (self.speed.unwrap_or(settings.speed), self.landing);
        settings.influence_radius = self.influence_radius.unwrap_or(settings.influence_radius);
        settings.collision_fraction =
            self.collision_fraction.unwrap_or(settings.collision_fraction);
        settings
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ to, hard_point }")]
pub struct AttachKeys {
    pub to: String,
    pub hard_point: String,
}
