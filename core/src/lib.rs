//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Tables, baked assets, the world and its passes. Each subject has a folder with its columns, its
//! kernel and the scalar reference that specifies it. The items re-exported here are the public
//! API; the modules are for the other internal crates and the benches.

pub mod action;
pub mod avoid;
pub mod body;
pub mod character;
pub mod error;
pub mod filter;
pub mod level;
pub mod limits;
pub mod machine;
pub mod model;
pub mod motion;
mod person;
pub mod pose;
pub mod random;
mod route;
pub mod table;
#[cfg(test)]
mod testing;
pub mod workers;
mod world;

pub use action::{Action, Condition};
pub use avoid::Movement;
pub use character::{ActionInfo, Character, CharacterSettings};
pub use error::Error;
pub use filter::{FilterSettings, Sample};
pub use level::{HeightField, Level};
pub use machine::{Energy, Machine, State};
pub use model::{ClipInfo, JointInfo, Model, PartInfo};
pub use pose::{Instance, JointMatrix};
pub use route::{Area, Goal, Path, PathSettings, Route, RouteId};
pub use table::Handle;
pub use teem_simd::SimdLevel;
pub use world::{
    Barrier, Command, CommandSender, Event, Kind, Neighbours, PoseBatch, Poses, Settings, Spawn,
    Status, View, World,
};
