//! Where something is, and which way it faces.

use std::ops::Mul;

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};

use crate::error::{Error, check_range, invalid};
use crate::limits;

/// A position and a rotation. What is placed points along its own +Z, with +Y up.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Placement {
    /// Metres.
    pub position: [f32; 3],
    /// A unit quaternion, as x, y, z, w.
    pub rotation: [f32; 4],
}

impl Default for Placement {
    fn default() -> Self {
        Self::at([0.0; 3])
    }
}

impl Placement {
    /// At a position, unturned.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), rotation: [0.0, 0.0, 0.0, 1.0] }
    }

    /// The same position, facing `yaw` radians from +Z towards +X, with its front raised by `pitch`
    /// and its left by `roll`.
    pub fn facing(self, yaw: f32, pitch: f32, roll: f32) -> Self {
        Self { rotation: turn([yaw, pitch, roll]).as_quat().into(), ..self }
    }

    /// The direction that it points in.
    pub fn forward(&self) -> [f32; 3] {
        (Frame::from(*self).rotation * DVec3::Z).as_vec3().into()
    }

    /// Carries a point from its own space to the one that it is placed in.
    pub fn transform_point(&self, point: impl Into<[f32; 3]>) -> [f32; 3] {
        Frame::from(*self).carry(wide(point.into())).as_vec3().into()
    }

    #[doc(hidden)]
    pub fn check(&self, what: &str) -> Result<(), Error> {
        check_position(self.position)
            .map_err(|error| invalid(what, format!("is amiss: {error}")))?;
        if (Quat::from_array(self.rotation).as_dquat().length() - 1.0).abs() < 0.01 {
            Ok(())
        } else {
            Err(invalid(what, "has a rotation that is not of unit length"))
        }
    }
}

/// A rotation that has the same bits on every platform, unlike glam's.
pub fn axis_angle(axis: DVec3, angle: f64) -> DQuat {
    let (sine, cosine) = libm::sincos(angle / 2.0);
    DQuat::from_vec4((axis * sine).extend(cosine))
}

/// Refuses a position beyond the limit of distance.
pub fn check_position(position: [f32; 3]) -> Result<(), Error> {
    let check =
        |value| check_range("a coordinate of the position", value, -limits::EXTENT, limits::EXTENT);
    position.into_iter().try_for_each(check).map_err(crate::error::within("position"))
}

/// The same vector in `f64`.
pub fn wide(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

/// The rotation of a yaw, a pitch and a roll.
pub fn turn(angles: [f32; 3]) -> DQuat {
    let DVec3 { x: yaw, y: pitch, z: roll } = wide(angles);
    let yawed = axis_angle(DVec3::Y, yaw);
    if pitch == 0.0 && roll == 0.0 {
        yawed
    } else {
        yawed * axis_angle(DVec3::X, -pitch) * axis_angle(DVec3::Z, roll)
    }
}

/// A placement to calculate with. Plain `f64` gives the same bits everywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    /// Metres.
    pub position: DVec3,
    /// Of unit length.
    pub rotation: DQuat,
}

impl Frame {
    /// At `position`, pointing along `forward`, as upright towards `up` as that allows.
    pub fn looking(position: DVec3, forward: DVec3, up: DVec3) -> Self {
        let forward = forward.normalize_or(DVec3::Z);
        let left = up.cross(forward).try_normalize().unwrap_or(forward.any_orthonormal_vector());
        let axes = DMat3::from_cols(left, forward.cross(left), forward);
        Self { position, rotation: DQuat::from_mat3(&axes) }
    }

    /// A point of its own space, in the outer one.
    pub fn carry(&self, point: DVec3) -> DVec3 {
        self.position + self.rotation * point
    }

    /// The frame that undoes it.
    pub fn inverse(&self) -> Self {
        let rotation = self.rotation.conjugate();
        Self { position: rotation * -self.position, rotation }
    }

    /// The same offset, on something of this size.
    pub fn scaled(self, scale: f32) -> Self {
        Self { position: self.position * f64::from(scale), ..self }
    }

    /// Its yaw, pitch and roll.
    pub fn angles(&self) -> [f32; 3] {
        let DMat3 { x_axis: left, y_axis: up, z_axis: ahead } = DMat3::from_quat(self.rotation);
        let level = libm::hypot(ahead.x, ahead.z);
        let [yaw, roll] = if level > 1e-6 {
            [libm::atan2(ahead.x, ahead.z), libm::atan2(left.y, up.y)]
        } else {
            [libm::atan2(-left.z, left.x), 0.0]
        };
        [yaw, libm::atan2(ahead.y, level), roll].map(|angle| angle as f32)
    }
}

/// Scale and shear are dropped.
impl From<DAffine3> for Frame {
    fn from(matrix: DAffine3) -> Self {
        Self::looking(matrix.translation, matrix.z_axis, matrix.y_axis)
    }
}

impl From<Placement> for Frame {
    fn from(Placement { position, rotation }: Placement) -> Self {
        Self {
            position: wide(position),
            rotation: Quat::from_array(rotation).as_dquat().normalize(),
        }
    }
}

impl From<Frame> for Placement {
    fn from(Frame { position, rotation }: Frame) -> Self {
        Self { position: position.as_vec3().into(), rotation: rotation.as_quat().into() }
    }
}

impl Mul for Frame {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        Self { position: self.carry(inner.position), rotation: self.rotation * inner.rotation }
    }
}
