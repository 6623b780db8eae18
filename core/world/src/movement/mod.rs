//! How steered characters get about: the level, routes, neighbours and avoidance.

mod arrivals;
mod barriers;
mod ground;
mod intent;
mod nearby;
mod neighbours;
mod passes;
mod rays;
mod snapshot;

pub use barriers::BarrierId;
pub use intent::Intent;
pub use nearby::{Nearby, Probe};
pub use neighbours::Neighbours;
pub(crate) use neighbours::{LazyIndex, Neighbourhood, row_of};
pub(crate) use passes::{Moving, mesh_of, stand};
pub(crate) use snapshot::{SavedBarrier, is_plausible_goal};
use teem_navigation::level::with_barriers_fixed;
use teem_navigation::motion::Steering;
use teem_navigation::motion::journey::{Journey, Note};
use teem_navigation::route::Planner;
use teem_table::{Columns, Location, Outbox, Short, columns};

use crate::{Level, Movement, WorldSettings};

#[derive(Default)]
pub(crate) struct MovementState {
    pub settings: Movement,
    pub search_budget: u32,
    pub level: Option<Level>,
    /// The level before any barrier.
    pub uncut: Option<Level>,
    pub barriers_added: u64,
    pub planner: Planner,
    /// Those who may come to rest in this step, and whether each is in its goal.
    pub settling: Vec<(Location, bool)>,
}

impl MovementState {
    pub fn new(settings: &WorldSettings) -> Self {
        let level = settings.level.clone().map(with_barriers_fixed);
        Self {
            settings: settings.movement,
            search_budget: settings.search_budget,
            uncut: level.clone(),
            level,
            ..Self::default()
        }
    }
}

columns! {
    #[derive(Default)]
    pub(crate) struct SteeredColumns {} with {
        pub steering: Columns<Steering> as "steering",
        pub journeys: Short<Journey> as "journey",
        pub notes: Outbox<(u32, Note)>,
        /// Rows that have come onto another terrain, and its number.
        pub trails: Outbox<(u32, u32)>,
    }
}

impl SteeredColumns {
    pub fn new() -> Self {
        Self { notes: Outbox::with_room(2), ..Self::default() }
    }
}
