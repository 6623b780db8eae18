//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! The world, and a folder for each of its subsystems. What is exported here is the public API. The public modules
//! are for the benches.

mod animation;
mod attachments;
pub mod behaviour;
mod bulk;
mod command;
mod crowd;
mod event;
mod extensions;
pub mod feeds;
mod fields;
mod groups;
pub mod items;
mod kinds;
mod movement;
pub mod net;
mod order;
mod poses;
mod ranges;
mod records;
mod removal;
mod sender;
mod settings;
mod snapshot;
mod spawn;
mod status;
mod step;
mod table;
#[cfg(test)]
mod tests;
mod timers;
mod traps;
pub mod workload;
mod world;

/// Refusals in Teem's own form, for passes, formats and bindings of your own.
pub mod checks {
    pub use teem_table::error::{check_memory, check_range, invalid, nearest_name, unknown};
}

pub use animation::{ActionWeight, Animate, JointControl, Wardrobe};
pub use behaviour::{Choosing, Energy, Gauge, Input, Machine, State, Targeting};
pub use bulk::Column;
pub use command::Command;
pub use event::Event;
pub use extensions::{Batch, Stage};
pub use feeds::{
    BatchFilter, FilterBatch, FilterId, FilterSettings, Filtering, FlockSettings, Gap, Mark,
    Sample, Whence,
};
pub use fields::{Audience, FieldId};
pub use groups::{
    Formation, FormationId, FormationStatus, Holder, March, Queue, QueueId, Seat, SeatId,
    SlotStatus,
};
pub use items::{
    Announcement, Equipment, Item, ItemEffect, ItemEffectKind, ItemEvent, ItemId, ItemInput,
    ItemPlaces, ItemRecord, ItemSettings, ItemState, ItemStatus, Light, LightKind, Mounting,
    Recoil, Shake, Spin,
};
pub use kinds::KindId;
pub use movement::{BarrierId, Intent, Nearby, Neighbours, Probe, Progress};
pub use net::{
    LeftReason, NetEvent, PacketSender, Replica, ReplicaSettings, Replicator, ReplicatorSettings,
    Value,
};
pub use poses::{ItemBatch, PoseBatch, Poses, SharedPoses, View, layers_of};
pub use records::{EventKind, EventRecord};
pub use sender::CommandSender;
pub use settings::WorldSettings;
pub use snapshot::seal;
pub use spawn::Spawn;
pub use status::Status;
pub use teem_animation::{
    Action, ActionInfo, Angle, Animation, AnimationInfo, Atlas, Binding, BlendMode, Blending,
    COMPACT_SKINNING_WGSL, Carrier, Character, CharacterSettings, ClipInfo, ClipLoad, Collision,
    CompactJoint, CompactJoints, Condition, Cue, Instance, JointInfo, JointMask, JointMatrix,
    JointPose, Keyframes, Layering, Matching, MeshPart, Model, PartInfo, Playback, Playhead,
    Pointing, Preloads, Queuing, Readiness, SKINNING_WGSL, SizeRule, Sprite, SpriteBatch,
    SpriteView, Target, Ticket, Tracker, TrackerLimit, Vertex, Visual, VisualTree,
};
pub use teem_animation::{
    DYEING_WGSL, Dye, Dyeing, JointDefinition, Material, ModelDefinition, Morph, PartDefinition,
    SkeletonJoint, Sole, Texture, Wrap,
};
#[cfg(feature = "meshopt")]
pub use teem_animation::{Finish, MeshLevels, PartLevels};
pub use teem_navigation::level::same_floor;
pub use teem_navigation::{
    Area, Course, Footing, Goal, HeightField, Level, Movement, Path, PathSettings, Prop, PropKind,
    Route, RouteId, Terrain, Thresholds, Trap, TrapId,
};
pub use teem_navigation::{
    Building, Flight, Floor, Inventory, Island, Outline, Ray, RayHit, Region, RegionFloor, Stairs,
};
pub use teem_navigation::{
    CourseLooks, Facet, Focus, Ground, Hull, Link, Routing, Scenery, SceneryMesh, SceneryVertex,
    Sky, Stand, Surface,
};
pub use teem_simd::SimdLevel;
pub use teem_table::image::Image;
pub use teem_table::limits;
pub use teem_table::random::Random;
pub use teem_table::workers::TaskSystem;
pub use teem_table::{Error, ErrorKind, Handle, Placement, Timeline};
pub use timers::TimerId;
pub use world::World;
