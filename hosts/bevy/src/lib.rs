#![doc = include_str!("../README.md")]

mod assets;
mod attachment;
mod crowd;
mod draw;
mod gizmos;
mod kind;
mod level;
mod member;
mod plugin;

pub use assets::{LevelAsset, ModelAsset};
pub use attachment::JointAttachment;
pub use crowd::{Crowd, CrowdError, CrowdEvent, CrowdFocus};
pub use draw::{CrowdCamera, CrowdDetail, CrowdPoses};
pub use gizmos::{CrowdGizmos, TeemGizmosPlugin};
pub use kind::{CrowdKind, CrowdSpawned};
pub use level::{CrowdLevel, CrowdLevelMade, NotInLevel};
pub use member::{CrowdMember, Driven};
pub use plugin::{TeemPlugin, TeemSystems};
/// The engine itself, in the version that this plug-in uses.
pub use teem;

/// The names that most programs need. None is one of Bevy's prelude.
pub mod prelude {
    #[doc(no_inline)]
    pub use teem::movement::Area;
    #[doc(no_inline)]
    pub use teem::{Column, Goal, Machine, Spawn as CrowdSpawn};

    #[doc(no_inline)]
    pub use crate::{
        Crowd, CrowdCamera, CrowdDetail, CrowdError, CrowdEvent, CrowdFocus, CrowdGizmos,
        CrowdKind, CrowdLevel, CrowdLevelMade, CrowdMember, CrowdSpawned, Driven, JointAttachment,
        LevelAsset, ModelAsset, NotInLevel, TeemGizmosPlugin, TeemPlugin, TeemSystems,
    };
}
