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
pub use character::DYEING_WGSL;
pub use character::{ActionInfo, Carrier, Character, CharacterSettings, Dyeing, MeshPart};
#[cfg(feature = "meshopt")]
pub use character::{Finish, MeshLevels, PartLevels};
pub use character::{SkeletonJoint, Sole};
pub use control::{Animation, AnimationInfo, ClipLoad, Playback, Playhead, Preloads, Readiness};
pub use model::{
    Binding, ClipInfo, JointInfo, JointMask, JointPose, Keyframes, Model, PartInfo, Vertex,
};
pub use model::{
    Dye, JointDefinition, Material, ModelDefinition, Morph, PartDefinition, Texture, Wrap,
};
pub use pose::{BlendMode, Blending, Instance, JointMatrix, Layering, SKINNING_WGSL};
pub use pose::{COMPACT_SKINNING_WGSL, CompactJoint, CompactJoints};
pub use queue::{Queuing, Ticket};
pub use tracker::{Angle, Pointing, Target, Tracker, TrackerLimit};
pub use visual::{Atlas, Sprite, SpriteBatch, SpriteView, Visual, VisualTree};
