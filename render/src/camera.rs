//! Where a picture is taken from.

use glam::{Mat4, Vec3, Vec4};
use teem_world::View;

use crate::{Lighting, RenderError};

/// Metres from the eye at which drawing starts. There is no far limit.
const NEAR: f32 = 0.05;
/// Metres ahead that a camera from matrices is taken to look.
const FOCUS: f32 = 20.0;
/// Metres by which a cut is raised, so that a floor at its very height is whole.
const CUT_MARGIN: f32 = 0.01;

/// A perspective camera. It sees from 5 cm ahead, with no far limit, unless it is [your own](Self::from_matrices).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where it is, in metres.
    pub eye: [f32; 3],
    /// The point in the middle of the picture, in metres. It cannot be the eye. Its distance scales the haze and the reach of shadows.
    pub target: [f32; 3],
    /// Radians from the bottom of the picture to the top, 0.001 to 3.1. Default 0.6.
    pub field_of_view: f32,
    /// The way that is up in the picture. Default +Y.
    pub up: [f32; 3],
    /// The height above which the level is cut away, with its shadows and whoever stands on it. A course is never cut. Default none.
    pub cut_above: Option<f32>,
    /// A host's: the depth in clip space is the first times the metres ahead, plus the second.
    depth: Option<[f32; 2]>,
}

/// Where a cut really is, or infinity.
pub(crate) fn cut_height(cut_above: Option<f32>) -> f32 {
    cut_above.map_or(f32::INFINITY, |height| height + CUT_MARGIN)
}

/// A checked camera, for a picture of some size.
#[derive(Clone, Copy)]
pub(crate) struct Lens {
    pub eye: Vec3,
    pub forward: Vec3,
    /// Scaled to reach the edges of the picture at one metre.
    pub right: Vec3,
    pub up: Vec3,
    /// Metres to the target.
    pub focus: f32,
    /// The size of a pixel at one metre.
    pub pixel: f32,
    depth: [f32; 2],
}

impl Lens {
    /// Whether a sphere, relative to the eye, may show.
    pub fn holds(&self, centre: Vec3, radius: f32) -> bool {
        [self.right, self.up].into_iter().all(|edge| {
            let (aside, spread) = edge.normalize_and_length();
            centre.dot(aside).abs() - centre.dot(self.forward) * spread
                <= radius * spread.hypot(1.0)
        })
    }

    /// From positions relative to the eye.
    pub fn to_clip(self) -> Mat4 {
        let rows = [
            (self.right / self.right.length_squared()).extend(0.0),
            (self.up / self.up.length_squared()).extend(0.0),
            self.forward.extend(0.0) * self.depth[0] + Vec4::W * self.depth[1],
            self.forward.extend(0.0),
        ];
        Mat4::from_cols_array_2d(&rows.map(Into::into)).transpose()
    }
}

impl Camera {
    /// A camera at `eye` that looks at `target`, both in metres.
    pub fn new(eye: impl Into<[f32; 3]>, target: impl Into<[f32; 3]>) -> Self {
        Self {
            eye: eye.into(),
            target: target.into(),
            field_of_view: 0.6,
            up: [0.0, 1.0, 0.0],
            cut_above: None,
            depth: None,
        }
    }

    /// Your own camera, with the very depths that it gives your own drawing. The matrices are column by column: from the world
    /// to a view along −Z, and a centred perspective from there to depths of 0 to 1, either way round.
    pub fn from_matrices(view: [f32; 16], projection: [f32; 16]) -> Result<Self, RenderError> {
        let to_world = Mat4::from_cols_array(&view).inverse();
        if !to_world.is_finite()
            || !Mat4::from_cols_array(&projection).is_finite()
            || projection[11] != -1.0
            || projection[8].hypot(projection[9]) > 0.01
        {
            return Err(RenderError::Invalid("the camera needs a view that has an inverse, and a centred, right-handed perspective".into()));
        }
        let eye = to_world.w_axis.truncate();
        Ok(Self {
            field_of_view: 2.0 * projection[5].recip().atan(),
            up: to_world.y_axis.truncate().into(),
            depth: Some([-projection[10], projection[14]]),
            ..Self::new(eye, eye - to_world.z_axis.truncate().normalize_or_zero() * FOCUS)
        })
    }

    /// The view that poses just what a picture of this width and height in pixels needs: whoever it sees, or sees the shadow of.
    pub fn view(&self, size: [u32; 2], lighting: &Lighting) -> View<'static> {
        let view =
            View::camera(self.eye, self.target, self.field_of_view, size).up(self.up).share_poses();
        if lighting.shadows { view.shadows(lighting.sun()) } else { view }
    }

    /// Whether something that stands at this height is [cut away](Self::cut_above).
    pub fn cuts(&self, height: f32) -> bool {
        height > self.cut()
    }

    pub(crate) fn cut(&self) -> f32 {
        cut_height(self.cut_above)
    }

    /// Where a point is in a picture of this size, in pixels from the top left, unless it is behind the camera.
    pub fn project(&self, point: impl Into<[f32; 3]>, size: [u32; 2]) -> Option<[f32; 2]> {
        let lens = self.lens(size, self.depth.is_none_or(|depth| depth[1] > 0.0)).ok()?;
        let clip = lens.to_clip() * (Vec3::from(point.into()) - lens.eye).extend(1.0);
        (clip.w > NEAR).then(|| {
            [
                (1.0 + clip.x / clip.w) * size[0] as f32 / 2.0,
                (1.0 - clip.y / clip.w) * size[1] as f32 / 2.0,
            ]
        })
    }

    pub(crate) fn lens(
        &self,
        [width, height]: [u32; 2],
        reversed: bool,
    ) -> Result<Lens, RenderError> {
        let refuse = |cause: String| Err(RenderError::Invalid(cause));
        let eye = Vec3::from(self.eye);
        let target = Vec3::from(self.target);
        let Some(forward) = (target - eye).try_normalize() else {
            return refuse(format!(
                "the camera at {:?} cannot look at {:?}",
                self.eye, self.target
            ));
        };
        if !(0.001..=3.1).contains(&self.field_of_view) {
            return refuse(format!(
                "the field of view is {}, but must be from 0.001 to 3.1",
                self.field_of_view
            ));
        }
        if width.min(height) == 0 {
            return refuse(format!("a picture cannot be {width} × {height}"));
        }
        let depth = self.depth.unwrap_or(if reversed { [0.0, NEAR] } else { [1.0, -NEAR] });
        if (depth[1] > 0.0) != reversed {
            return refuse("the camera's depth runs the other way from that of the targets".into());
        }
        let right = forward.cross(self.up.into()).normalize_or(Vec3::X);
        let rise = (self.field_of_view / 2.0).tan();
        Ok(Lens {
            eye,
            forward,
            right: right * rise * width as f32 / height as f32,
            up: right.cross(forward) * rise,
            focus: eye.distance(target),
            pixel: 2.0 * rise / height as f32,
            depth,
        })
    }
}
