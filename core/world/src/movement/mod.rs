//! How steered characters get about: the level, routes, neighbours and avoidance.

mod arrivals;
mod barriers;
mod control;
mod foci;
mod ground;
mod hulls;
mod intent;
mod links;
mod nearby;
mod neighbours;
mod passes;
mod queries;
mod rays;
#[cfg(test)]
mod sleep_tests;
mod snapshot;
mod ways;

pub use barriers::BarrierId;
pub(crate) use control::{Control, Controls, Driving};
pub(crate) use foci::check_foci;
pub use intent::{Intent, Progress};
pub(crate) use links::{LinkRide, Riding};
pub use nearby::{Nearby, Probe};
pub(crate) use neighbours::{LazyIndex, Neighbourhood, row_of};
pub(crate) use passes::{Moving, mesh_of, stand};
pub use queries::Neighbours;
pub(crate) use snapshot::{
    SavedBarrier, is_plausible_goal, is_plausible_journey, is_plausible_steering, migrate_preset,
};
use teem_navigation::avoid::Leaver;
use teem_navigation::level::{Escape, with_barriers_fixed};
use teem_navigation::motion::Steering;
use teem_navigation::motion::detour::Hindered;
use teem_navigation::motion::journey::{Journey, Note};
use teem_navigation::route::{Planner, Way};
use teem_navigation::{Focus, Rota};
use teem_table::{Columns, Handle, Location, Outbox, Short, columns};
pub(crate) use ways::inquiry_of;

use crate::{Level, Movement, WorldSettings};

#[derive(Default)]
pub(crate) struct MovementState {
    pub settings: Movement,
    pub search_budget: u32,
    pub foci: Vec<Focus>,
    pub rota: Rota,
    pub level: Option<Level>,
    /// The level before any barrier.
    pub uncut: Option<Level>,
    pub barriers_added: u64,
    pub planner: Planner,
    /// Those who may come to rest in this step, and whether each is in its goal.
    pub settling: Vec<(Location, bool)>,
    /// Those who have just left by an exit, and are still kept behind.
    pub leavers: Vec<Leaver>,
    /// Those who are on links.
    pub rides: Vec<LinkRide>,
    /// Those who would go on to one in this step, and at which end.
    pub boarding: Vec<(Handle, u32)>,
    /// Scratch: for each end of a link, whether nobody can go on there now.
    pub taken: Vec<bool>,
    pub escape: Escape,
    pub controls: Controls,
}

impl MovementState {
    pub fn new(settings: &WorldSettings) -> Self {
        let level = settings.level.clone().map(with_barriers_fixed);
        let mut planner = Planner::default();
        planner.set_level(mesh_of(&level));
        Self {
            planner,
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
        pub ways: Option<Vec<Way>> as "way",
        pub notes: Outbox<(u32, Note)>,
        pub hindered: Outbox<Hindered>,
        /// Rows that have come onto another terrain, and its number.
        pub trails: Outbox<(u32, u32)>,
    }
}

impl SteeredColumns {
    pub fn new() -> Self {
        Self { notes: Outbox::with_room(3), hindered: Outbox::with_room(1), ..Self::default() }
    }
}
