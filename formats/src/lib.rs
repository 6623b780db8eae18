//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Files in, the core's assets out. The quirks of each format stop here.

mod bigworld;
mod error;
mod files;
mod gltf;
mod level;
mod output;
mod paths;
pub mod pictures;
pub mod text;
mod torque;
mod trace;
mod tux;

pub use bigworld::{ActionSet, load_actions};
pub use error::{Fault, LoadError, LoadErrorKind};
pub use files::{read_file, read_text, record_attempts, record_files};
pub use gltf::{load_gltf, parse_gltf};
pub use level::{LevelSettings, level_from_triangles, load_level};
pub use output::{NewFile, save_file};
pub use paths::{beside, find, folder_of, has_extension, is_same_file};
pub use pictures::load_atlas;
pub use torque::{ItemSet, TorqueSettings, load_items};
pub use trace::write_timeline;
pub use tux::{
    CourseSettings, Shape, Sphere, is_course, is_shape, list_catalogue, load_course, load_shape,
};

/// Reads a character in any format: glTF, or a Tux Racer shape file or folder.
pub fn load_model(path: impl AsRef<std::path::Path>) -> Result<teem_core::Model, LoadError> {
    match path.as_ref() {
        path if is_shape(path) || path.is_dir() => load_shape(path).map(|shape| shape.model),
        path => load_gltf(path),
    }
}
