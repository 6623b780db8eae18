//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Files in, the core's assets out. The quirks of each format stop here.

mod bigworld;
mod error;
mod files;
mod gltf;
mod level;
pub mod text;
mod torque;

pub use bigworld::{ActionSet, load_actions};
pub use error::{Fault, LoadError, LoadErrorKind};
pub use files::{file_beside, folder_of, read_file, record_attempts, record_files, save_file};
pub use gltf::{load_gltf, parse_gltf};
pub use level::{LevelSettings, level_from_triangles, load_level};
pub use torque::{ItemSet, TorqueSettings, load_items};
