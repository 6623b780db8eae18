//! Skinning for a host's shaders.

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use bytemuck::Contiguous;
use teem::poses::{COMPACT_SKINNING_WGSL, DYEING_WGSL, SKINNING_WGSL};

use crate::arguments::{choice, output};
use crate::error::{TeemResult, guard};
use crate::keep::c_string;

/// A language of shaders.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemLanguage {
    /// For OpenGL 3.3, OpenGL ES 3 and Vulkan.
    Glsl = 0,
    /// For Direct3D, Unity and Unreal.
    Hlsl = 1,
    /// For WebGPU.
    Wgsl = 2,
}

static SOURCES: LazyLock<[CString; 3]> = LazyLock::new(|| {
    [
        include_str!("../shaders/teem_skinning.glsl"),
        include_str!("../shaders/teem_skinning.hlsl"),
        &[SKINNING_WGSL, COMPACT_SKINNING_WGSL, DYEING_WGSL].concat(),
    ]
    .map(c_string)
});

/// Points at the functions that skin a vertex, in a `TeemLanguage`, to put in your own shader. The text lasts for ever, and says at its
/// top what it needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_skinning_source(
    language: u32,
    source: *mut *const c_char,
) -> TeemResult {
    guard(|| {
        let language: TeemLanguage = choice(language, "language")?;
        output(source, "source")?.write(SOURCES[language as usize].as_ptr());
        Ok(())
    })
}
