//! Poses the crowd for Bevy's cameras.

use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::prepass::MotionVectorPrepass;
use bevy::prelude::*;
use teem::{Poses, View};

use super::lights::{Casters, Lights};
use crate::Crowd;

/// The radians of the far and narrow camera that stands for an orthographic one.
const NARROW: f32 = 0.01;
/// The most metres that it stands back.
const FURTHEST: f32 = 500_000.0;

/// Has the crowd culled and simplified for this camera alone, where the others do not show it or need not show all of it.
///
/// With one camera it is not needed. With several and no mark, nobody is culled, which is slower.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component)]
pub struct CrowdCamera;

/// How the crowd is drawn.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct CrowdDetail {
    /// Pixels of error that a coarser mesh, and each saving in posing, may cause, 0 to 1,000. Default 1.
    pub tolerance: f32,
    /// Metres outside the view within which members are still drawn, 0 or more. Shadows of lamps and of the brightest sun are allowed for
    /// anyway. Default 0.
    pub margin: f32,
    /// Whether those who are small in the picture share their poses, which is many times cheaper. Default true.
    pub shares_poses: bool,
    /// Default true.
    pub casts_shadows: bool,
    /// The layers that it is on. Default: the first.
    pub layers: RenderLayers,
}

impl Default for CrowdDetail {
    fn default() -> Self {
        Self {
            tolerance: 1.0,
            margin: 0.0,
            shares_poses: true,
            casts_shadows: true,
            layers: default(),
        }
    }
}

/// What was posed for this frame's picture. It derefs to [`teem::Poses`].
#[derive(Resource, Default, Deref)]
pub struct CrowdPoses {
    #[deref]
    poses: Poses,
    pub(super) lenses: Vec<Lens>,
    /// Whether any camera needs to know where everything was in the last frame.
    pub(super) needs_past: bool,
    pub(super) casters: Casters,
}

/// A camera, as a perspective.
#[derive(Clone, Copy)]
pub(super) struct Lens {
    /// Where the camera is. An orthographic one's eye is far behind that.
    place: Vec3,
    eye: Vec3,
    forward: Vec3,
    up: Vec3,
    field_of_view: f32,
    size: UVec2,
    /// The metres that a pixel covers, one metre ahead.
    pixel: f32,
}

impl Lens {
    fn new(camera: &Camera, place: &GlobalTransform) -> Option<Self> {
        let mut size = camera.physical_viewport_size().filter(|size| size.min_element() > 0)?;
        let clip = camera.clip_from_view();
        let is_orthographic = clip.w_axis.w != 0.0;
        // A picture that is off centre is widened to one that is not.
        let shift = if is_orthographic { clip.w_axis.xy() } else { clip.z_axis.xy() };
        let half = (1.0 + shift.abs()) / Vec2::new(clip.x_axis.x, clip.y_axis.y).abs();
        size.y = (size.y as f32 * (1.0 + shift.y.abs())).round() as u32;
        size.x = (size.y as f32 * half.x / half.y).ceil() as u32;
        let forward = *place.forward();
        let (eye, rise) = if is_orthographic {
            let rise = (NARROW / 2.0).tan().max(half.y / FURTHEST);
            (place.translation() - forward * half.y * place.scale().y / rise, rise)
        } else {
            (place.translation(), half.y)
        };
        let field_of_view = (2.0 * rise.atan()).clamp(0.001, 3.1);
        let lens = Self {
            place: place.translation(),
            eye,
            forward,
            up: *place.up(),
            field_of_view,
            size,
            pixel: 2.0 * rise / size.y as f32,
        };
        (eye.is_finite() && forward.is_finite() && field_of_view.is_finite()).then_some(lens)
    }

    /// The metres that a pixel covers at the nearest part of a ball.
    #[inline]
    pub fn pixel_at(&self, centre: Vec3, radius: f32) -> f32 {
        let offset = centre - self.eye;
        // One who is beside or behind the camera is there for its shadow.
        (offset.dot(self.forward).max(offset.length() / 2.0) - radius) * self.pixel
    }

    fn view(&self) -> View<'static> {
        // Far from the origin, a near target would be rounded to another direction.
        let target = self.eye + self.forward * self.eye.length().clamp(1.0, FURTHEST);
        View::camera(self.eye, target, self.field_of_view, self.size.into()).up(self.up)
    }
}

type Cameras<'w, 's> = Query<
    'w,
    's,
    (
        &'static Camera,
        &'static GlobalTransform,
        Option<&'static RenderLayers>,
        Has<CrowdCamera>,
        Has<MotionVectorPrepass>,
    ),
    With<Camera3d>,
>;

pub(super) fn pose(
    crowd: Res<Crowd>,
    time: Res<Time<Fixed>>,
    detail: Res<CrowdDetail>,
    cameras: Cameras,
    lights: Lights,
    mut posed: ResMut<CrowdPoses>,
) -> Result {
    let showing = || {
        let shows =
            |layers: Option<&RenderLayers>| layers.unwrap_or_default().intersects(&detail.layers);
        cameras.iter().filter(move |(camera, _, layers, ..)| camera.is_active && shows(*layers))
    };
    let is_any_marked = showing().any(|(.., is_marked, _)| is_marked);
    let chosen = showing().filter(|&(.., is_marked, _)| is_marked || !is_any_marked);
    let CrowdPoses { poses, lenses, needs_past, casters } = &mut *posed;
    *needs_past = showing().any(|(.., needs_past)| needs_past);
    lenses.clear();
    lenses.extend(chosen.filter_map(|(camera, place, ..)| Lens::new(camera, place)));
    *casters = match &lenses[..] {
        _ if !detail.casts_shadows => Casters::Nobody,
        [lens] => lights.casters(
            lens.place,
            lens.forward,
            crowd.level().map_or(0.0, teem::levels::Level::lowest),
        ),
        _ => Casters::Everyone,
    };
    let view = match lenses[..] {
        [] => View::only(&[]),
        [lens] => {
            let view = lens.view().tolerance(detail.tolerance).margin(detail.margin);
            let view = if detail.casts_shadows { lights.widen(view, detail.margin) } else { view };
            if detail.shares_poses { view.share_poses() } else { view }
        }
        _ => View::default(),
    };
    if let Err(error) = crowd.pose(&view.between(crowd.share(&time)), poses) {
        error_once!("the crowd is not drawn: {error}");
        crowd.pose(&View::only(&[]), poses)?;
    }
    Ok(())
}
