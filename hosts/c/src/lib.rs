//! Teem's interface for C. `include/teem.h` and the C# declarations are generated from this crate, with its comments.
//!
//! # Safety
//!
//! Every function has one contract: a pointer is null, or leads to as many values as its count says, for as long as
//! the call lasts, and text ends in a zero. Only `arguments` follows such pointers, and `tasks` calls the host back.

#![expect(
    unsafe_op_in_unsafe_fn,
    clippy::missing_safety_doc,
    reason = "each function passes that one contract on to `arguments`, and adds nothing to it"
)]

pub mod actions;
pub mod animation;
mod arguments;
pub mod character;
pub mod columns;
pub mod commands;
pub mod error;
pub mod events;
pub mod files;
pub mod formations;
pub mod geometry;
pub mod goals;
mod keep;
pub mod kinds;
pub mod level;
pub mod level_queries;
pub mod material;
pub mod meshes;
pub mod model;
pub mod model_arrays;
pub mod places;
pub mod poses;
mod registry;
pub mod scenario;
pub mod shaders;
pub mod snapshot;
pub mod spawn;
pub mod states;
pub mod tasks;
pub mod world;

use std::ffi::c_char;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn teem_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
