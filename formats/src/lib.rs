//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Files in, the core's assets out. The quirks of each format stop here.

mod error;
mod gltf;
pub mod text;

pub use error::{Fault, LoadError, LoadErrorKind, read_file};
pub use gltf::{load_gltf, parse_gltf};
