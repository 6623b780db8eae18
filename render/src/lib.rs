//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Draws packed pose buffers with wgpu. It never changes the world.

mod buffers;
mod camera;
mod camera_path;
mod cards;
mod cascades;
mod chase;
mod colouring;
mod course;
mod crowd;
mod effects;
mod facets;
mod frame;
mod framing;
mod glass;
mod gpu;
mod kind;
mod level;
mod lighting;
mod material;
mod member;
mod mesh;
mod offscreen;
mod painter;
mod picture;
mod pieces;
mod pipelines;
mod resident;
mod scene;
mod scenery;
mod shaders;
mod shadows;
mod surfaces;
mod target;
mod textures;
mod timer;

pub use camera::Camera;
pub use camera_path::CameraPath;
pub use chase::Chase;
pub use colouring::{ColourBy, Colouring, Legend};
pub use effects::Effects;
pub use gpu::{Gpu, RenderError, instance};
pub use lighting::Lighting;
pub use offscreen::{Renderer, destroy_device, limit_buffers};
pub use painter::Painter;
pub use picture::Picture;
pub use scene::{FrameCounts, Scene};
pub use shaders::{shader_source, shadows_wgsl};
pub use target::{Attachments, Targets};
pub use timer::GpuTimer;
pub use wgpu;
