//! Teem simulates, animates and draws very large crowds.
//!
//! You own the loop. [`World::step`] advances the simulation, the same to the bit on any number of
//! threads, and [`World::pose`] blends everyone's clips into packed skinning matrices.
//!
//! ```
//! use teem::{Character, Goal, Machine, Poses, Spawn, View, World};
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
//! Space is glTF's: right-handed, +Y up, and characters face +Z. Units are metres, seconds and
//! radians. For your own characters, see [`load_gltf`] and [`Character::new`]; for their
//! actions, clips and trackers, [`World::animate`]; for their items, [`World::equip`]; for servers,
//! [`Replicator`]; for scenario files, [`Simulation`].
//!
//! | Feature | Gives | Needs |
//! |---|---|---|
//! | `render` | `Renderer` | wgpu, and a C++ compiler |
//! | `wgpu30` | `wgpu30::Painter`, to draw on your own device | the same |
//! | `viewer` | `viewer::Viewer` | the same, winit and egui |
//! | `lua` | `Scripts` | a C compiler |
//! | `meshopt` | meshopt-compressed glTF | a C++ compiler |
//! | `command` | the `teem` program | |
//!
//! All are on by default. Without them the crate is pure Rust and needs no GPU.

mod scenario;
mod validation;
#[cfg(feature = "viewer")]
pub mod viewer;

pub use scenario::{
    Analysis, Density, LineFlow, Overrides, Scenario, ScenarioError, Simulation, TrapCount,
};
pub use teem_formats::{
    ActionSet, CourseSettings, ItemSet, LevelSettings, LoadError, LoadErrorKind, Loader, Shape,
    Sphere, TorqueSettings, level_from_triangles, list_catalogue, load_actions, load_atlas,
    load_course, load_gltf, load_items, load_level, load_model, load_shape, parse_gltf, save_file,
    write_timeline,
};
#[cfg(feature = "render")]
pub use teem_render::{
    Camera, Effects, FrameCounts, Lighting, Picture, RenderError, Renderer, Scene,
};
#[cfg(feature = "lua")]
pub use teem_script::{ScriptSettings, ScriptValue, Scripts, SpriteStatus};
pub use teem_world::{
    Action, ActionInfo, ActionWeight, Angle, Animate, Animation, AnimationInfo, Announcement, Area,
    Atlas, BarrierId, BatchFilter, Binding, BlendMode, Blending, Carrier, Character,
    CharacterSettings, ClipInfo, ClipLoad, Collision, Command, CommandSender, Condition, Course,
    Cue, Energy, Equipment, Error, Event, FieldId, FilterBatch, FilterId, FilterSettings,
    Filtering, FlockSettings, Footing, Gap, Goal, Handle, HeightField, Input, Instance, Intent,
    Item, ItemBatch, ItemEffect, ItemEvent, ItemId, ItemInput, ItemPlaces, ItemSettings, ItemState,
    ItemStatus, JointInfo, JointMask, JointMatrix, JointPose, Keyframes, KindId, Layering, Level,
    Light, LightKind, Machine, Mark, Matching, MeshPart, Model, Mounting, Movement, Neighbours,
    NetEvent, PacketSender, PartInfo, Path, PathSettings, Placement, Playback, Playhead, Pointing,
    PoseBatch, Poses, Preloads, Prop, PropKind, Queuing, Readiness, Recoil, Replica,
    ReplicaSettings, Replicator, ReplicatorSettings, Route, RouteId, SKINNING_WGSL, Sample, Shake,
    SharedPoses, SimdLevel, SizeRule, Spawn, Spin, Sprite, SpriteBatch, SpriteView, State, Status,
    Target, Terrain, Thresholds, Ticket, Timeline, TimerId, Tracker, TrackerLimit, Trap, TrapId,
    Value, Vertex, View, Visual, VisualTree, Wardrobe, Whence, World, WorldSettings,
};
#[doc(hidden)]
pub use validation::weidmann_speed;
pub use validation::{ValidationCase, validate_movement};

/// The renderer on your own device, for wgpu 30. These are the only calls that take wgpu's types.
#[cfg(feature = "wgpu30")]
pub mod wgpu30 {
    pub use teem_render::{Painter, Targets, wgpu};
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/animation.md")]
#[doc = include_str!("../docs/formats.md")]
#[doc = include_str!("../docs/limits.md")]
#[doc = include_str!("../docs/movement.md")]
#[doc = include_str!("../docs/networking.md")]
#[doc = include_str!("../docs/performance.md")]
#[cfg_attr(feature = "lua", doc = include_str!("../docs/behaviours.md"))]
#[cfg_attr(feature = "viewer", doc = include_str!("../docs/rendering.md"))]
struct Manual;
