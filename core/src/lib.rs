//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Tables, baked assets, the world and its passes. Each subject has a folder with its columns, its
//! kernel and the scalar reference that specifies it. The items re-exported here are the public
//! API; the modules are for the other internal crates and the benches.

pub mod action;
pub mod body;
pub mod character;
pub mod error;
pub mod filter;
pub mod limits;
pub mod machine;
pub mod model;
pub mod motion;
mod person;
pub mod pose;
pub mod random;
pub mod table;
#[cfg(test)]
mod testing;
pub mod workers;
mod world;

pub use action::{Action, Condition};
pub use character::{ActionInfo, Character, CharacterSettings};
pub use error::Error;
pub use filter::{FilterSettings, Sample};
pub use machine::{Energy, Machine, State};
pub use model::{ClipInfo, JointInfo, Model, PartInfo};
pub use motion::{Area, Goal};
pub use pose::{Instance, JointMatrix};
pub use table::Handle;
pub use teem_simd::SimdLevel;
pub use world::{
    Command, CommandSender, Event, Kind, PoseBatch, Poses, Settings, Spawn, Status, View, World,
};
