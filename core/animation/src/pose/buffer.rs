//! The records of the packed pose buffer.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};
use teem_table::placement::{Frame, Placement, turn};

/// WGSL for a renderer of your own: the struct `TeemInstance`, and the functions `teem_skin`, `teem_position` and
/// `teem_normal`. Add your own binding of `teem_joints: array<mat3x4f>`.
pub const SKINNING_WGSL: &str = include_str!("skinning.wgsl");

/// A skinning matrix: it carries a vertex from the mesh's space to the character's, in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct JointMatrix {
    /// The top three rows of a 4 × 4 matrix. The translation is in the last column.
    pub rows: [[f32; 4]; 3],
}

impl JointMatrix {
    /// Applies the matrix to a point.
    pub fn transform_point(&self, point: impl Into<[f32; 3]>) -> [f32; 3] {
        let [x, y, z] = point.into();
        self.rows.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3])
    }
}

/// Where a posed character stands in the world, in 48 bytes: position (three `f32`), scale (`f32`),
/// rotation (four `f32`), variation (`u32`), tint (four `u8`), hidden parts (`u32`) and pose (`u32`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Instance {
    /// Where its feet are, in metres.
    pub position: [f32; 3],
    /// The character's size, relative to its kind.
    pub scale: f32,
    /// A unit quaternion, as x, y, z, w.
    pub rotation: [f32; 4],
    /// Bits that choose its colours.
    pub variation: u32,
    /// Multiplies its colours: sRGB, and then 255.
    pub tint: [u8; 4],
    /// A bit for each [part](crate::Character::parts) that does not show.
    pub hidden_parts: u32,
    /// Among `SharedPoses`, the index of its pose. Otherwise 0.
    pub pose: u32,
}

teem_table::record! {
    /// How a character differs from its kind, besides its size and its variation.
    Look {
        /// As [`Instance::tint`], from the lowest byte.
        tint: u32 = u32::MAX,
        /// As [`Instance::hidden_parts`].
        hidden_parts: u32,
    }
}

impl Look {
    /// With this tint, in sRGB.
    pub fn tinted(self, [red, green, blue]: [u8; 3]) -> Self {
        Self { tint: u32::from_le_bytes([red, green, blue, 255]), ..self }
    }
}

impl Instance {
    #[inline]
    #[doc(hidden)]
    pub fn new(position: [f32; 3], yaw: f32, scale: f32, variation: u32) -> Self {
        let (sine, cosine) = teem_simd::maths::half_sin_cos(yaw);
        Self {
            position,
            scale,
            rotation: [0.0, sine, 0.0, cosine],
            variation,
            tint: [255; 4],
            ..Self::default()
        }
    }

    #[doc(hidden)]
    pub fn placed(frame: Frame, scale: f32, variation: u32) -> Self {
        let Placement { position, rotation } = frame.into();
        Self { position, scale, rotation, variation, tint: [255; 4], ..Self::default() }
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn with_look(self, Look { tint, hidden_parts }: Look) -> Self {
        Self { tint: tint.to_le_bytes(), hidden_parts, ..self }
    }

    /// The same, with its front raised by `pitch` and its left by `roll`.
    #[doc(hidden)]
    pub fn tilted(self, [pitch, roll]: [f32; 2]) -> Self {
        let tilt = Frame { rotation: turn([0.0, pitch, roll]), ..Frame::default() };
        let Placement { position, rotation } = (self.frame() * tilt).into();
        Self { position, rotation, ..self }
    }

    #[doc(hidden)]
    pub fn frame(&self) -> Frame {
        Placement { position: self.position, rotation: self.rotation }.into()
    }

    /// Turns a direction from the world's space into the character's, with the same bits on every platform.
    #[inline(always)]
    #[doc(hidden)]
    pub fn inward(&self, direction: Vec3) -> Vec3 {
        let [x, y, z, w] = self.rotation;
        let axis = -Vec3::new(x, y, z);
        let twice = direction * 2.0;
        direction + axis.cross(axis.cross(twice) + twice * w)
    }

    /// Carries a point from the character's space to the world's.
    pub fn transform_point(&self, point: impl Into<[f32; 3]>) -> [f32; 3] {
        let turned = Quat::from_array(self.rotation) * Vec3::from(point.into());
        (turned * self.scale + Vec3::from(self.position)).into()
    }
}
