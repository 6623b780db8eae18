//! The records of the packed pose buffer.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use crate::placement::{Frame, Placement, turn};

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
/// rotation (four `f32`), variation (`u32`), and 12 reserved bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Instance {
    /// Metres.
    pub position: [f32; 3],
    /// The character's size, relative to its kind.
    pub scale: f32,
    /// A unit quaternion, as x, y, z, w.
    pub rotation: [f32; 4],
    /// Bits that choose its colours.
    pub variation: u32,
    reserved: [u32; 3],
}

impl Instance {
    #[inline]
    pub(crate) fn new(position: [f32; 3], yaw: f32, scale: f32, variation: u32) -> Self {
        let (sine, cosine) = teem_simd::maths::half_sin_cos(yaw);
        Self { position, scale, rotation: [0.0, sine, 0.0, cosine], variation, reserved: [0; 3] }
    }

    pub(crate) fn placed(frame: Frame, scale: f32, variation: u32) -> Self {
        let Placement { position, rotation } = frame.into();
        Self { position, scale, rotation, variation, reserved: [0; 3] }
    }

    /// The same, with its front raised by `pitch` and its left by `roll`.
    pub(crate) fn tilted(self, [pitch, roll]: [f32; 2]) -> Self {
        let tilt = Frame { rotation: turn([0.0, pitch, roll]), ..Frame::default() };
        Self::placed(self.frame() * tilt, self.scale, self.variation)
    }

    pub(crate) fn frame(&self) -> Frame {
        Placement { position: self.position, rotation: self.rotation }.into()
    }

    /// Turns a direction from the world's space into the character's, with the same bits on every platform.
    #[inline(always)]
    pub(crate) fn inward(&self, direction: Vec3) -> Vec3 {
        let [x, y, z, w] = self.rotation;
        let (axis, twice) = (-Vec3::new(x, y, z), direction * 2.0);
        direction + axis.cross(axis.cross(twice) + twice * w)
    }

    /// Carries a point from the character's space to the world's.
    pub fn transform_point(&self, point: impl Into<[f32; 3]>) -> [f32; 3] {
        let turned = Quat::from_array(self.rotation) * Vec3::from(point.into());
        (turned * self.scale + Vec3::from(self.position)).into()
    }
}
