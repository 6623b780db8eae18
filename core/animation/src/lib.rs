//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Models, clips and their baking, and the kernels that match actions, play clips, aim trackers and pose. It knows
//! no world.

pub mod action;
pub mod character;
pub mod control;
#[cfg(any(test, feature = "testing"))]
pub mod fixtures;
pub mod model;
pub mod person;
pub mod pose;
pub mod queue;
pub mod tracker;
pub mod visual;

pub use action::{Action, Collision, Condition, Cue, Matching, SizeRule};
pub use character::{
    ActionInfo, Carrier, Character, CharacterSettings, DYEING_WGSL, Dyeing, MeshPart,
    SkeletonJoint, Sole,
};
#[cfg(feature = "meshopt")]
pub use character::{Finish, MeshLevels, PartLevels};
pub use control::{Animation, AnimationInfo, ClipLoad, Playback, Playhead, Preloads, Readiness};
pub use model::{
    Binding, ClipInfo, Dye, JointDefinition, JointInfo, JointMask, JointPose, Keyframes, Material,
    Model, ModelDefinition, Morph, PartDefinition, PartInfo, Texture, Vertex, Wrap,
};
pub use pose::{
    BlendMode, Blending, COMPACT_SKINNING_WGSL, CompactJoint, CompactJoints, Instance, JointMatrix,
    Layering, SKINNING_WGSL,
};
pub use queue::{Queuing, Ticket};
pub use tracker::{Angle, Pointing, Target, Tracker, TrackerLimit};
pub use visual::{Atlas, Sprite, SpriteBatch, SpriteView, Visual, VisualTree};
