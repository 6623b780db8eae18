//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Draws packed pose buffers with wgpu. It never changes the world.

mod buffers;
mod camera;
mod cards;
mod cascades;
mod course;
mod crowd;
mod effects;
mod frame;
mod framing;
mod gpu;
mod lighting;
mod material;
mod mesh;
mod offscreen;
mod painter;
mod picture;
mod pipelines;
mod scene;
mod scenery;
mod target;

pub use camera::Camera;
pub use effects::Effects;
pub use gpu::{Gpu, RenderError, instance};
pub use lighting::Lighting;
pub use offscreen::{Renderer, limit_buffers};
pub use painter::Painter;
pub use picture::Picture;
pub use pipelines::Targets;
pub use scene::{FrameCounts, Scene};
pub use target::Attachments;
pub use wgpu;
