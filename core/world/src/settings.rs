//! What a world is made with.

use teem_simd::SimdLevel;
use teem_table::error::{Error, check_range, within};
use teem_table::limits;

use crate::{FilterSettings, Level, Movement};

/// What a world is made with.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldSettings {
    /// Decides everything that is drawn at random. Default 0.
    pub seed: u64,
    /// 0, the default, uses the rayon pool that the caller is in, or else starts one of all
    /// cores. 1 stays on the calling thread. Up to 1,024 starts a pool of that size.
    pub threads: usize,
    /// The instruction set. Default: the best that the CPU has.
    pub simd: SimdLevel,
    /// How fed characters are smoothed. Default: [`FilterSettings::default`].
    pub filter: FilterSettings,
    /// How steered characters walk and get past each other. Default: [`Movement::game`].
    pub movement: Movement,
    /// Where they can walk. Default: an open plane.
    pub level: Option<Level>,
    /// The most steps of route search in one tick, at least 100. Each takes about 0.3 µs. A tick takes only
    /// as many as answer everyone within two seconds, and those whose search is not done wait. Default 250,000.
    pub search_budget: u32,
    /// The height of the water in metres, within 20 km of 0, which decides [`ItemInput::Wet`](crate::ItemInput::Wet) in slot 0. Default: none.
    pub water_level: Option<f32>,
    /// The most commands that can wait in its [senders](crate::World::sender), at least 1. Default 4,194,304.
    pub command_limit: usize,
}

impl Default for WorldSettings {
    fn default() -> Self {
        Self {
            seed: 0,
            threads: 0,
            simd: SimdLevel::Auto,
            filter: FilterSettings::default(),
            movement: Movement::game(),
            level: None,
            search_budget: 250_000,
            water_level: None,
            command_limit: 1 << 22,
        }
    }
}

impl WorldSettings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.filter.check().map_err(within("filter"))?;
        self.movement.check().map_err(within("movement"))?;
        check_range("command_limit", self.command_limit as f32, 1.0, f32::INFINITY)?;
        check_range(
            "water_level",
            self.water_level.unwrap_or(0.0),
            -limits::EXTENT,
            limits::EXTENT,
        )?;
        check_range("search_budget", self.search_budget as f32, 100.0, f32::INFINITY)
    }
}
