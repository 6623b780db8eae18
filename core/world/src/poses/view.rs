//! Who is posed, and how finely.

use glam::Vec3;
use teem_animation::pose::{LAYERS, MOST_LAYERS};
use teem_table::error::{Error, check_range, invalid};
use teem_table::{Handle, limits};

use super::frustum::Frustum;

/// The sine of the sun's least height, which is about 3°.
const LOWEST_SUN: f32 = 0.05;

/// Who to pose, and in how much detail. The default is everyone, in full.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub(crate) only: Option<&'a [Handle]>,
    pub(crate) clips: u8,
    pub(crate) force: bool,
    pub(crate) budget: Option<usize>,
    pub(crate) shares: bool,
    pub(crate) is_compact: bool,
    /// The share of the last step that is taken back.
    pub(crate) rewound: f32,
    camera: Option<Camera>,
    up: Vec3,
    to_sun: Option<Vec3>,
    pixels: f32,
    margin: f32,
}

#[derive(Clone, Copy, Debug)]
struct Camera {
    eye: Vec3,
    target: Vec3,
    field_of_view: f32,
    size: [u32; 2],
}

impl Default for View<'_> {
    fn default() -> Self {
        Self {
            only: None,
            clips: MOST_LAYERS as u8,
            force: false,
            budget: None,
            shares: false,
            is_compact: false,
            rewound: 0.0,
            camera: None,
            up: Vec3::Y,
            to_sun: None,
            pixels: 1.0,
            margin: 0.0,
        }
    }
}

impl<'a> View<'a> {
    /// Just these characters. Each batch lists its own in this order.
    pub fn only(characters: &'a [Handle]) -> Self {
        Self { only: Some(characters), ..Self::default() }
    }

    /// Those whom a camera can see, each in as much detail as shows. `field_of_view` is the radians from
    /// the bottom of the picture to the top, 0.001 to 3.1, and `size` its width and height in pixels.
    ///
    /// With distance, characters have fewer joints and clips, and are posed less often. They come in no set order.
    pub fn camera(
        eye: impl Into<[f32; 3]>,
        target: impl Into<[f32; 3]>,
        field_of_view: f32,
        size: [u32; 2],
    ) -> Self {
        Self {
            camera: Some(Camera {
                eye: eye.into().into(),
                target: target.into().into(),
                field_of_view,
                size,
            }),
            ..Self::default()
        }
    }

    /// The error that each of a camera's three savings may cause, 0 to 1,000 pixels. Default 1.
    pub fn tolerance(self, pixels: f32) -> Self {
        Self { pixels, ..self }
    }

    /// The way that is up in a camera's picture. Default +Y.
    pub fn up(self, direction: impl Into<[f32; 3]>) -> Self {
        Self { up: direction.into().into(), ..self }
    }

    /// Also poses those whose shadows may fall in a camera's view, from a sun in this direction, at least 3° up.
    /// Shadows end at the level's lowest point, or with no level at a height of 0.
    pub fn shadows(self, to_sun: impl Into<[f32; 3]>) -> Self {
        Self { to_sun: Some(to_sun.into().into()), ..self }
    }

    /// Has those who are at most 24 tolerances across in a camera's picture share their poses, which is many times cheaper.
    /// They are then in [`PoseBatch::shared`](crate::PoseBatch::shared), and items of under six tolerances are left out.
    pub fn share_poses(self) -> Self {
        Self { shares: true, ..self }
    }

    /// Writes joints in 16 bytes each and not 48, for each kind whose skin that keeps within 0.5 mm. Those are then in
    /// [`PoseBatch::compact_joints`](crate::PoseBatch::compact_joints). A kind that turns out to scale a joint unevenly goes
    /// back to matrices, and stays so in these [`Poses`](crate::Poses).
    pub fn compact(self) -> Self {
        Self { is_compact: true, ..self }
    }

    /// Shows everyone this far through the last step, from 0 to 1. It needs [`World::keep_past`](crate::World::keep_past). Default 1.
    pub fn between(self, share: f32) -> Self {
        Self { rewound: 1.0 - share, ..self }
    }

    /// Also poses those within this many metres of a camera's view. With infinity nobody is left out. Default 0.
    pub fn margin(self, metres: f32) -> Self {
        Self { margin: metres, ..self }
    }

    /// The most joints to pose in one call. Those whose poses are least wrong on screen wait, though never for
    /// good. Whoever has no pose yet gets one even beyond it, as in turn does one who alone needs more.
    pub fn joint_budget(self, joints: usize) -> Self {
        Self { budget: Some(joints), ..self }
    }

    /// Blends only this many of each character's heaviest clips, 1 to 8. Default 8.
    pub fn clips(self, most: u8) -> Self {
        Self { clips: most, ..self }
    }

    /// Poses even those whose poses have not changed. The first call without it after one with it may do so too.
    pub fn force(self) -> Self {
        Self { force: true, ..self }
    }

    /// Whether it shows all of the matcher's clips, just as they are after the step.
    pub(crate) fn is_exact(&self) -> bool {
        self.camera.is_none()
            && self.budget.is_none()
            && self.rewound == 0.0
            && usize::from(self.clips) >= LAYERS
    }

    /// Refuses what [`World::pose`](crate::World::pose) would, but for stale handles.
    pub fn check(&self) -> Result<(), Error> {
        self.frustum(0.0).map(drop)
    }

    /// Checks it, and returns its camera's frustum. Nothing below `floor` has a shadow on it.
    pub(crate) fn frustum(&self, floor: f32) -> Result<Option<Frustum>, Error> {
        check_range("the share of the step", 1.0 - self.rewound, 0.0, 1.0)?;
        check_range("the number of clips", self.clips.into(), 1.0, MOST_LAYERS as f32)?;
        check_range("the tolerance", self.pixels, 0.0, 1000.0)?;
        check_range("the margin", self.margin, 0.0, f32::INFINITY)?;
        let Some(Camera { eye, target, field_of_view, size: [width, height] }) = self.camera else {
            return Ok(None);
        };
        check_range("the field of view", field_of_view, 0.001, 3.1)?;
        check_range("a side of the picture", width.min(height) as f32, 1.0, f32::INFINITY)?;
        let forward = match (target - eye).try_normalize() {
            Some(forward) if eye.abs().max_element() < 100.0 * limits::EXTENT => forward,
            _ => return Err(invalid("the camera", format!("at {eye} cannot look at {target}"))),
        };
        let to_sun = self.to_sun.map(Vec3::normalize_or_zero);
        if to_sun.is_some_and(|to_sun| to_sun.y < LOWEST_SUN) {
            return Err(invalid("the sun", "must be at least 3° up"));
        }
        if !self.up.is_finite() {
            return Err(invalid("the camera", format!("cannot have {} as up", self.up)));
        }
        let right = forward.cross(self.up).normalize_or(Vec3::X);
        let up = right.cross(forward);
        let rise = (field_of_view / 2.0).tan();
        let spread = rise * width as f32 / height as f32;
        Ok(Some(Frustum {
            eye,
            sides: [
                right - forward * spread,
                -right - forward * spread,
                up - forward * rise,
                -up - forward * rise,
            ]
            .map(Vec3::normalize),
            forward,
            slant: 1.0 / (1.0 + rise * rise + spread * spread).sqrt(),
            shadow: to_sun.map(|to_sun| (-to_sun / to_sun.y, floor)),
            per_depth: self.pixels * 2.0 * rise / height as f32,
            margin: self.margin,
        }))
    }
}
