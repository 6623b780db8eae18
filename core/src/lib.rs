//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Tables, baked assets, the world and its passes. Each subject has a folder with its columns, its
//! kernel and the scalar reference that specifies it. The items re-exported here are the public
//! API; the modules are for the other internal crates and the benches.

pub mod action;
pub mod avoid;
pub mod body;
pub mod character;
pub mod control;
pub mod error;
pub mod filter;
pub mod item;
pub mod level;
pub mod limits;
pub mod machine;
pub mod model;
pub mod motion;
pub mod net;
mod person;
mod placement;
pub mod pose;
pub mod queue;
pub mod random;
mod route;
pub mod table;
#[cfg(test)]
mod testing;
pub mod timeline;
pub mod tracker;
mod trap;
pub mod visual;
pub mod workers;
pub mod workload;
mod world;

pub use action::{Action, Collision, Condition, Cue, Matching, SizeRule};
pub use avoid::Movement;
pub use character::{ActionInfo, Character, CharacterSettings, MeshPart};
pub use control::{Animation, AnimationInfo, ClipLoad, Playback, Playhead, Preloads, Readiness};
pub use error::Error;
pub use filter::{
    BatchFilter, FilterBatch, FilterId, FilterSettings, Filtering, FlockSettings, Gap, Mark,
    Sample, Whence,
};
pub use item::{
    Announcement, Carrier, Item, ItemEffect, ItemEvent, ItemId, ItemInput, ItemSettings, ItemState,
    Light, LightKind, Recoil, Shake, Spin,
};
pub use level::course::{Course, Footing, Prop, PropKind, Terrain, Thresholds};
pub use level::{HeightField, Level};
pub use machine::{Energy, Input, Machine, State};
pub use model::{
    Binding, ClipInfo, JointInfo, JointMask, JointPose, Keyframes, Model, PartInfo, Vertex,
};
pub use net::{
    NetEvent, PacketSender, Replica, ReplicaSettings, Replicator, ReplicatorSettings, Value,
};
pub use placement::Placement;
pub use pose::{BlendMode, Blending, Instance, JointMatrix, Layering, SKINNING_WGSL};
pub use queue::{Queuing, Ticket};
pub use route::{Area, Goal, Path, PathSettings, Route, RouteId};
pub use table::Handle;
pub use teem_simd::SimdLevel;
pub use timeline::Timeline;
pub use tracker::{Angle, Pointing, Target, Tracker, TrackerLimit};
pub use trap::{Trap, TrapId};
pub use visual::{Atlas, Sprite, SpriteBatch, SpriteView, Visual, VisualTree, Wardrobe};
pub use world::{
    ActionWeight, Animate, BarrierId, Command, CommandSender, Equipment, Event, FieldId, Intent,
    ItemBatch, ItemPlaces, ItemStatus, KindId, Mounting, Nearby, Neighbours, PoseBatch, Poses,
    Probe, SharedPoses, Spawn, Status, TimerId, View, World, WorldSettings, bulletins, hear,
    layers_of, seal,
};
