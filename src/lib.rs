//! Teem simulates, animates and draws very large crowds.
//!
//! You own the loop. [`World::step`] advances the simulation, the same to the bit on any number of
//! threads, and [`World::pose`] blends everyone's clips into packed skinning matrices.
//!
//! ```
//! use teem::prelude::*;
//!
//! let mut world = World::default();
//! let people = world.add_kind(&Character::person(), &Machine::stroll())?;
//! let grid = (0..1000).map(|index| [(index % 40) as f32, 0.0, (index / 40) as f32]);
//! world.spawn(people, grid.map(|place| Spawn::at(place).goal(Goal::Direction([1.0, 0.0]))))?;
//!
//! let mut poses = Poses::default();
//! for _ in 0..60 {
//!     world.step(1.0 / 30.0)?;
//!     world.pose(&View::default(), &mut poses)?;
//! }
//! for batch in poses.batches() {
//!     // Both slices are plain old data, ready for a GPU buffer.
//!     assert_eq!(batch.instances().len(), 1000);
//!     assert_eq!(batch.joints().len(), 1000 * 24);
//! }
//! # Ok::<(), teem::Error>(())
//! ```
//!
//! The [`prelude`] has those names, and the modules have the rest by subject. A name that the manual shows without its
//! module, such as `teem::Level`, is here at the top too.
//!
//! Space is glTF's: right-handed, +Y up, and characters face +Z. Units are metres, seconds and
//! radians. For your own characters, see [`load_model`] and [`Character::new`]; for their
//! actions, clips and trackers, [`World::animate`]; for their items, [`World::equip`]; for servers,
//! [`Replicator`]; for scenario files, [`Simulation`].
//!
//! | Feature | Gives | Needs |
//! |---|---|---|
//! | `render` | `Renderer` | wgpu, and a C++ compiler |
//! | `wgpu30` | `wgpu30::Painter`, to draw on your own device | the same |
//! | `viewer` | `viewer::Viewer` | the same, winit and egui |
//! | `lua` | `Scripts` | a C compiler |
//! | `fbx` | FBX files | a C compiler |
//! | `meshopt` | meshopt-compressed glTF | a C++ compiler |
//! | `plots` | `studies::TrackPlot`, `Study::png` | |
//! | `command` | the `teem` program | |
//!
//! All are on by default. Without them the crate is pure Rust and needs no GPU.

/// Shared with the command.
#[cfg(feature = "plots")]
#[doc(hidden)]
pub mod charts;
#[cfg(all(feature = "plots", feature = "render"))]
mod legend;
mod scenario;
pub mod studies;
mod validation;
#[cfg(feature = "viewer")]
pub mod viewer;

pub use teem_world::{
    Character, Column, Command, Error, Event, Goal, Handle, Machine, Poses, Spawn, View, World,
};

pub use teem_world::{checks, limits};

/// The names that a first program needs.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Character, Column, Command, Error, Event, Goal, Handle, Machine, Poses, Spawn, View, World,
    };
}

/// The world, its characters, and what happens to them.
pub mod world {
    pub use teem_formats::write_timeline;
    pub use teem_world::{
        CommandSender, ErrorKind, EventKind, EventRecord, FieldId, KindId, Placement, Random,
        SimdLevel, Status, Timeline, TimerId, Value, WorldSettings,
    };

    #[doc(no_inline)]
    pub use crate::{Column, Command, Error, Event, Handle, Spawn, World};
}

/// Columns, passes and threads of your own.
pub mod host {
    pub use teem_world::{Batch, Stage, TaskSystem};
}

/// Goals, routes, avoidance and neighbours.
pub mod movement {
    pub use teem_world::{
        Area, BarrierId, Focus, Hull, Intent, Movement, Nearby, Neighbours, Path, PathSettings,
        Probe, Progress, Region, Route, RouteId, Routing,
    };

    #[doc(no_inline)]
    pub use crate::Goal;
}

/// Formations, companions, queues and seats.
pub mod groups {
    pub use teem_world::{
        Formation, FormationId, FormationStatus, Holder, March, Queue, QueueId, Seat, SeatId,
        SlotStatus,
    };
}

/// The ground, and what it looks like.
pub mod levels {
    pub use teem_formats::{
        CourseSettings, LevelSettings, level_from_triangles, outlines_from_wkt,
    };
    pub use teem_world::{
        Building, Course, CourseLooks, Facet, Flight, Floor, Footing, Ground, HeightField,
        Inventory, Island, Level, Link, Outline, Prop, PropKind, Ray, RayHit, RegionFloor, Scenery,
        SceneryMesh, SceneryVertex, Sky, Stairs, Stand, Surface, Terrain, Thresholds, same_floor,
    };
}

/// State machines, targets and traps.
pub mod behaviour {
    pub use teem_world::{Choosing, Energy, Gauge, Input, State, Targeting, Trap, TrapId};

    #[doc(no_inline)]
    pub use crate::Machine;
}

/// Skeletons, meshes and clips, and the characters that are made of them.
pub mod models {
    pub use teem_world::{
        ActionInfo, Binding, CharacterSettings, ClipInfo, Dye, Dyeing, Image, JointDefinition,
        JointInfo, JointPose, Keyframes, Material, MeshPart, Model, ModelDefinition, Morph,
        PartDefinition, PartInfo, SkeletonJoint, Sole, Texture, Vertex, Wrap,
    };
    #[cfg(feature = "meshopt")]
    pub use teem_world::{Finish, MeshLevels, PartLevels};

    #[doc(no_inline)]
    pub use crate::Character;
}

/// Actions, clips and trackers.
pub mod animation {
    pub use teem_world::{
        Action, ActionWeight, Angle, Animate, Animation, AnimationInfo, BlendMode, Blending,
        ClipLoad, Collision, Condition, Cue, JointControl, JointMask, Layering, Matching, Playback,
        Playhead, Pointing, Preloads, Queuing, Readiness, SizeRule, Target, Ticket, Tracker,
        TrackerLimit,
    };
}

/// Joint matrices, for any renderer.
pub mod poses {
    pub use teem_world::{
        COMPACT_SKINNING_WGSL, CompactJoint, CompactJoints, DYEING_WGSL, Instance, ItemBatch,
        JointMatrix, PoseBatch, SKINNING_WGSL, SharedPoses,
    };

    #[doc(no_inline)]
    pub use crate::{Poses, View};
}

/// Weapons, and whatever else is carried.
pub mod items {
    pub use teem_world::{
        Announcement, Carrier, Equipment, Item, ItemEffect, ItemEffectKind, ItemEvent, ItemId,
        ItemInput, ItemPlaces, ItemRecord, ItemSettings, ItemState, ItemStatus, Light, LightKind,
        Mounting, Recoil, Shake, Spin,
    };
}

/// Trees of looks, and sprites.
pub mod looks {
    pub use teem_world::{Atlas, Sprite, SpriteBatch, SpriteView, Visual, VisualTree, Wardrobe};
}

/// Replication, and the filters that smooth it.
pub mod network {
    pub use teem_world::{
        Audience, BatchFilter, FilterBatch, FilterId, FilterSettings, Filtering, FlockSettings,
        Gap, LeftReason, Mark, NetEvent, PacketSender, Replica, ReplicaSettings, Replicator,
        ReplicatorSettings, Sample, Whence,
    };
}

/// Loading and saving.
pub mod files {
    pub use teem_formats::{
        ActionSet, FileEntry, FileSource, ItemSet, LoadError, LoadErrorKind, Loader, ModelFormat,
        Shape, Sphere, TorqueSettings, advice_on_dashes, folder_of, list_catalogue, load_actions,
        load_atlas, load_bodies, load_course, load_gltf, load_items, load_level, load_model,
        load_shape, parse_gltf, save_file, with_line_feeds,
    };
    pub use teem_world::seal::{seal, unseal};
}

/// Pictures, through wgpu.
#[cfg(feature = "render")]
pub mod render {
    pub use teem_render::{
        Camera, CameraPath, Chase, ColourBy, Colouring, Effects, FrameCounts, Legend, Lighting,
        Picture, RenderError, Renderer, Scene,
    };

    #[cfg(feature = "plots")]
    pub use crate::legend::draw_legend;
}

/// Lua objects.
#[cfg(feature = "lua")]
pub mod scripts {
    pub use teem_script::{ScriptSettings, ScriptValue, Scripts, SpriteStatus};
}

// The manual uses these without their modules.
#[doc(hidden)]
pub use animation::{
    Action, ActionWeight, Angle, Animate, Animation, AnimationInfo, BlendMode, Blending, ClipLoad,
    Collision, Condition, Cue, JointMask, Layering, Matching, Playback, Playhead, Pointing,
    Preloads, Queuing, Readiness, SizeRule, Target, Ticket, Tracker, TrackerLimit,
};
#[doc(hidden)]
pub use behaviour::{Energy, Input, State, Trap, TrapId};
#[doc(hidden)]
pub use files::{
    ActionSet, ItemSet, LoadError, LoadErrorKind, Loader, Shape, Sphere, TorqueSettings,
    list_catalogue, load_actions, load_atlas, load_course, load_gltf, load_items, load_level,
    load_model, load_shape, parse_gltf, save_file,
};
#[doc(hidden)]
pub use items::{
    Announcement, Carrier, Equipment, Item, ItemEffect, ItemEvent, ItemId, ItemInput, ItemPlaces,
    ItemSettings, ItemState, ItemStatus, Light, LightKind, Mounting, Recoil, Shake, Spin,
};
#[doc(hidden)]
pub use levels::{
    Course, CourseSettings, Footing, HeightField, Level, LevelSettings, Prop, PropKind, Terrain,
    Thresholds, level_from_triangles,
};
#[doc(hidden)]
pub use looks::{Atlas, Sprite, SpriteBatch, SpriteView, Visual, VisualTree, Wardrobe};
#[doc(hidden)]
pub use models::{
    ActionInfo, Binding, CharacterSettings, ClipInfo, JointInfo, JointPose, Keyframes, MeshPart,
    Model, PartInfo, Vertex,
};
#[doc(hidden)]
pub use movement::{
    Area, BarrierId, Intent, Movement, Neighbours, Path, PathSettings, Route, RouteId,
};
#[doc(hidden)]
pub use network::{
    BatchFilter, FilterBatch, FilterId, FilterSettings, Filtering, FlockSettings, Gap, Mark,
    NetEvent, PacketSender, Replica, ReplicaSettings, Replicator, ReplicatorSettings, Sample,
    Whence,
};
#[doc(hidden)]
pub use poses::{Instance, ItemBatch, JointMatrix, PoseBatch, SKINNING_WGSL, SharedPoses};
#[cfg(feature = "render")]
#[doc(hidden)]
pub use render::{Camera, Effects, FrameCounts, Lighting, Picture, RenderError, Renderer, Scene};
#[cfg(feature = "lua")]
#[doc(hidden)]
pub use scripts::{ScriptSettings, ScriptValue, Scripts, SpriteStatus};
#[doc(hidden)]
pub use studies::{
    Analysis, Density, LineFlow, Overrides, Scenario, ScenarioError, Simulation, TrapCount,
    ValidationCase, validate_movement,
};
#[doc(hidden)]
pub use validation::weidmann_speed;
#[doc(hidden)]
pub use world::{
    CommandSender, ErrorKind, FieldId, KindId, Placement, SimdLevel, Status, Timeline, TimerId,
    Value, WorldSettings, write_timeline,
};

/// The renderer on your own device, for wgpu 30. These are the only calls that take wgpu's types.
#[cfg(feature = "wgpu30")]
pub mod wgpu30 {
    pub use teem_render::{
        Attachments, Gpu, GpuTimer, Painter, Targets, instance, shadows_wgsl, wgpu,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/guides/characters.md")]
#[doc = include_str!("../docs/guides/level.md")]
#[doc = include_str!("../docs/guides/rust.md")]
#[doc = include_str!("../docs/animation.md")]
#[doc = include_str!("../docs/behaviours.md")]
#[doc = include_str!("../docs/benchmarks.md")]
#[doc = include_str!("../docs/characters.md")]
#[doc = include_str!("../docs/formats.md")]
#[doc = include_str!("../docs/groups.md")]
#[doc = include_str!("../docs/hosts.md")]
#[doc = include_str!("../docs/items.md")]
#[doc = include_str!("../docs/levels.md")]
#[doc = include_str!("../docs/movement.md")]
#[doc = include_str!("../docs/networking.md")]
#[doc = include_str!("../docs/old-formats.md")]
#[doc = include_str!("../docs/posing.md")]
#[doc = include_str!("../docs/routes.md")]
#[doc = include_str!("../docs/snapshots.md")]
#[doc = include_str!("../docs/sprites.md")]
#[doc = include_str!("../docs/studies.md")]
#[cfg_attr(feature = "lua", doc = include_str!("../docs/scripts.md"))]
#[cfg_attr(feature = "viewer", doc = include_str!("../docs/rendering.md"))]
struct Manual;
