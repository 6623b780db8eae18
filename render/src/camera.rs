//! Where a picture is taken from.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};
use teem_core::{Poses, View};

use crate::RenderError;

/// Metres from the eye at which drawing starts. There is no far limit.
const NEAR: f32 = 0.05;

/// A perspective camera with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where it is, in metres.
    pub eye: [f32; 3],
    /// The point in the middle of the picture.
    pub target: [f32; 3],
    /// Radians from the bottom of the picture to the top, under π. Default 0.6.
    pub field_of_view: f32,
}

/// The `Frame` of the shaders. Positions there are relative to the eye, to keep their precision.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FrameUniform {
    to_clip: Mat4,
    /// The eye, and the distance at which haze is thick.
    eye: Vec4,
    right: Vec4,
    up: Vec4,
    forward: Vec4,
}

impl Camera {
    /// A camera at `eye` that looks at `target`.
    pub fn new(eye: impl Into<[f32; 3]>, target: impl Into<[f32; 3]>) -> Self {
        Self { eye: eye.into(), target: target.into(), field_of_view: 0.6 }
    }

    /// A raised view of these characters. It takes in the whole of a small crowd. It stands at
    /// the edge of a large one, close enough to make people out, and looks across it.
    pub fn framing(poses: &Poses) -> Self {
        let people = || {
            poses.batches().flat_map(|batch| {
                let height = batch.character().height();
                batch
                    .instances()
                    .iter()
                    .map(move |instance| (Vec3::from(instance.position), height * instance.scale))
            })
        };
        let Some(height) = people().map(|person| person.1).reduce(f32::max) else {
            return Self::new([0.0, 2.0, 6.0], [0.0, 1.0, 0.0]);
        };
        let height = height.max(0.01);
        let (min, max) =
            people().fold((Vec3::MAX, Vec3::MIN), |(min, max), (at, _)| (min.min(at), max.max(at)));
        let (centre, radius) = ((min + max) / 2.0, min.distance(max) / 2.0);
        if radius < 12.0 * height {
            let target = centre + Vec3::Y * height * 0.5;
            let rise = 0.12 + 0.3 * radius / (radius + 2.0 * height);
            return Self::new(
                target + Vec3::new(0.35, rise, 0.93) * (2.2 * height + 2.0 * radius),
                target,
            );
        }
        // The middle of the near edge may be empty ground, so go by whoever is closest to it.
        let edge = Vec3::new(centre.x, centre.y, max.z);
        let gap = |at: &Vec3| at.distance_squared(edge);
        let front = people()
            .map(|person| person.0)
            .min_by(|a, b| gap(a).total_cmp(&gap(b)))
            .unwrap_or(edge);
        let eye = front + Vec3::new(1.5, 2.9, 6.2) * height;
        Self { field_of_view: 0.75, ..Self::new(eye, front + Vec3::new(-1.0, 0.5, -3.0) * height) }
    }

    /// The view that poses whoever it sees, for a picture of this size.
    pub fn view(&self, width: u32, height: u32) -> View<'static> {
        View::camera(self.eye, self.target, self.field_of_view, [width, height])
    }

    pub(crate) fn uniform(&self, aspect: f32) -> Result<FrameUniform, RenderError> {
        let (eye, target) = (Vec3::from(self.eye), Vec3::from(self.target));
        let forward = (target - eye).try_normalize().ok_or_else(|| {
            RenderError::Invalid(format!(
                "the camera at {:?} cannot look at {:?}",
                self.eye, self.target
            ))
        })?;
        if !(0.001..=3.1).contains(&self.field_of_view) {
            let cause = format!(
                "the field of view is {}, but must be from 0.001 to 3.1",
                self.field_of_view
            );
            return Err(RenderError::Invalid(cause));
        }
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        let up = right.cross(forward);
        let half_height = (self.field_of_view / 2.0).tan();
        let half_width = half_height * aspect;
        // Depth runs from 1 at the near plane to 0 at infinity, which suits floats best.
        let rows = [
            (right / half_width).extend(0.0),
            (up / half_height).extend(0.0),
            Vec4::W * NEAR,
            forward.extend(0.0),
        ];
        Ok(FrameUniform {
            to_clip: Mat4::from_cols_array_2d(&rows.map(Into::into)).transpose(),
            eye: eye.extend((8.0 * eye.distance(target)).max(300.0)),
            right: (right * half_width).extend(0.0),
            up: (up * half_height).extend(0.0),
            forward: forward.extend(0.0),
        })
    }
}
