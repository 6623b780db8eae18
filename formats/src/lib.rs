//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Files in, the core's assets out. The quirks of each format stop here.

mod allowance;
mod bigworld;
mod bvh;
mod error;
#[cfg(feature = "fbx")]
mod fbx;
mod file_kind;
mod file_source;
mod gltf;
mod level;
mod loader;
mod models;
mod output;
mod paths;
mod pictures;
mod rigging;
mod shortcuts;
pub mod text;
mod torque;
mod trace;
mod tux;

pub use bigworld::ActionSet;
use error::Fault;
pub use error::{LoadError, LoadErrorKind};
pub use file_kind::FileKind;
pub use file_source::{FileEntry, FileSource};
pub use level::{LevelSettings, level_from_triangles, outlines_from_wkt};
pub use loader::Loader;
pub use models::ModelFormat;
pub use output::{NewFile, is_stream, save_file};
pub use paths::{folder_of, has_extension, is_same_file, resolved};
pub use shortcuts::{
    list_catalogue, load_actions, load_atlas, load_bodies, load_course, load_gltf, load_items,
    load_level, load_model, load_shape, parse_gltf,
};
pub use text::{advice_on_dashes, with_line_feeds};
pub use torque::{ItemSet, TorqueSettings};
pub use trace::write_timeline;
pub use tux::{CourseSettings, Shape, Sphere};
