//! One who is drawn, as the GPU takes them.

use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use teem_world::Instance;

/// The `Member` of the shaders: an instance in 40 bytes. These are most of what a large crowd uploads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Member {
    pub position: [f32; 3],
    pub scale: f32,
    /// As fractions of 32,767, which is within 0.1 mm at 2 m.
    rotation: [i16; 4],
    variation: u32,
    pub tint: [u8; 4],
    hidden_parts: u32,
    pose: u32,
}

impl Member {
    /// `pose` counts within its page of joints.
    #[inline]
    pub fn new(instance: &Instance, pose: u32) -> Self {
        /// A float of this size has no fraction, and its lowest bits are the whole number that was added to it.
        const ROUNDER: f32 = (3 << 22) as f32;
        let Instance { position, scale, variation, tint, hidden_parts, .. } = *instance;
        let rounded = Vec4::from(instance.rotation) * f32::from(i16::MAX) + ROUNDER;
        let rotation = rounded.to_array().map(|part| part.to_bits() as i16);
        Self { position, scale, rotation, variation, tint, hidden_parts, pose }
    }
}
