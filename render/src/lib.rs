//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Draws packed pose buffers with wgpu. It never changes the world.

mod camera;
mod character;
mod gpu;
mod picture;
mod pipelines;
mod renderer;
mod target;

pub use camera::Camera;
pub use gpu::RenderError;
pub use picture::Picture;
pub use renderer::{Renderer, limit_bindings};
