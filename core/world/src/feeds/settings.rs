//! Which filter a character has, and what all of them share.

use serde::{Deserialize, Serialize};
use teem_simd::maths::Real;
use teem_table::error::{Error, check_range};
use teem_table::limits;

/// A [`BatchFilter`](crate::BatchFilter) that a world knows, from [`World::add_filter`](crate::World::add_filter).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FilterId(pub(crate) u32);

teem_table::id_bits!(FilterId(u32));

/// How a fed character's samples become its motion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filtering {
    /// Replays them slightly in the past, along straight lines through their error boxes.
    #[default]
    Avatar,
    /// The same, and then drops it onto the ground, unless it is on a vehicle.
    Drop,
    /// The same, and then gives it the ground's pitch and roll.
    DropAligned,
    /// Shows the newest at once, with no velocity.
    Dumb,
    /// The same, but takes older samples too. It is for the character that this program controls.
    Player,
    /// One of your own.
    Custom(FilterId),
}

impl Filtering {
    const BUILT_IN: [Self; 5] =
        [Self::Avatar, Self::Drop, Self::DropAligned, Self::Dumb, Self::Player];
    /// The code of the first custom one. Snapshots store codes, so it leaves room for more built-in ones.
    const CUSTOM: u32 = 256;

    pub(crate) fn code(self) -> u32 {
        match self {
            Self::Custom(id) => Self::CUSTOM + id.0,
            _ => Self::BUILT_IN.iter().take_while(|&&other| other != self).count() as u32,
        }
    }

    pub(crate) fn from_code(code: u32) -> Self {
        let custom = Self::Custom(FilterId(code.wrapping_sub(Self::CUSTOM)));
        Self::BUILT_IN.get(code as usize).copied().unwrap_or(custom)
    }

    /// Whether it has a playback timeline.
    pub(crate) fn is_avatar(self) -> bool {
        matches!(self, Self::Avatar | Self::Drop | Self::DropAligned)
    }
}

/// How far in the past fed characters are shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FilterSettings {
    /// Update intervals by which playback trails the newest sample, 0 to 7. Default 2.
    pub latency_intervals: f32,
    /// The least latency aimed for, 0 to 60 seconds. Default 0.1.
    pub minimum_latency: f32,
    /// The latency of a new or teleported character, 0 to 60 seconds. Default 0.3.
    pub initial_latency: f32,
    /// The fastest that latency changes, 0 to 1 seconds per second. Default 1.
    pub latency_rate: f32,
    /// A gap of under a second to the ideal latency is raised to this power, 0 to 8, to scale
    /// that rate. Higher is steadier and slower to adapt. Default 2.
    pub latency_curve_power: u8,
    /// Whether a new character takes at once the latency that its first two samples call for. Default true.
    pub settles_at_once: bool,
    /// A sample that is this many metres further on than twice the last speed explains is a teleport.
    /// At least 0, and by default 10. With infinity none is.
    pub snap_distance: f32,
    /// With false, every filter of the avatar family shows its newest sample at once. Default true.
    pub enabled: bool,
}

impl Default for FilterSettings {
    fn default() -> Self {
        Self {
            latency_intervals: 2.0,
            minimum_latency: 0.1,
            initial_latency: 0.3,
            latency_rate: 1.0,
            latency_curve_power: 2,
            settles_at_once: true,
            snap_distance: 10.0,
            enabled: true,
        }
    }
}

impl FilterSettings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        check_range("latency_intervals", self.latency_intervals, 0.0, 7.0)?;
        check_range("minimum_latency", self.minimum_latency, 0.0, limits::LATENCY)?;
        check_range("initial_latency", self.initial_latency, 0.0, limits::LATENCY)?;
        check_range("latency_rate", self.latency_rate, 0.0, 1.0)?;
        check_range("snap_distance", self.snap_distance, 0.0, f32::INFINITY)?;
        check_range("latency_curve_power", self.latency_curve_power.into(), 0.0, 8.0)
    }

    /// `latency` moved towards `ideal` for `dt` seconds.
    #[inline(always)]
    pub(super) fn adapt<R: Real>(&self, latency: R, ideal: R, dt: f32) -> R {
        let gap = ideal - latency;
        let closeness = gap.magnitude().at_most(gap.constant(1.0));
        let mut limit = gap.constant(self.latency_rate * dt);
        for _ in 0..self.latency_curve_power {
            limit = limit * closeness;
        }
        latency + gap.within(-limit, limit)
    }
}
