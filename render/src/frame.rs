//! The camera and the light, as the shaders take them.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::camera::Lens;
use crate::cascades::{CASCADES, Cascade};
use crate::{RenderError, Scene, Targets};

/// The camera's view comes after the sun's.
pub(crate) const CAMERA: usize = CASCADES;
pub(crate) const VIEWS: usize = CASCADES + 1;

/// Where a frame is seen from.
pub(crate) struct Views {
    pub lens: Lens,
    /// Metres that shadows reach, or 0 with none.
    pub shadow_distance: f32,
    cascades: [Cascade; CASCADES],
}

impl Views {
    pub fn new(scene: &Scene, size: [u32; 2], targets: &Targets) -> Result<Self, RenderError> {
        let lens = scene.camera.lens(size, targets.reversed_depth)?;
        let lighting = &scene.lighting;
        lighting.check()?;
        if ![scene.camera.cut_above, scene.shadow_plane]
            .iter()
            .flatten()
            .all(|height| height.is_finite())
        {
            return Err(RenderError::Invalid(
                "the heights of a cut and of a plane must be finite".into(),
            ));
        }
        let distance = lighting.shadow_distance.unwrap_or((6.0 * lens.focus).clamp(30.0, 400.0));
        Ok(Self {
            lens,
            shadow_distance: if lighting.shadows { distance } else { 0.0 },
            cascades: Cascade::all(&lens, lighting.sun(), distance),
        })
    }

    pub fn cascades(&self) -> &[Cascade] {
        if self.shadow_distance > 0.0 { &self.cascades } else { &[] }
    }

    /// Those that are drawn.
    pub fn all(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.cascades().len()).chain([CAMERA])
    }

    /// Whether a sphere may show in one.
    pub fn holds(&self, view: usize, centre: Vec3, radius: f32) -> bool {
        let offset = centre - self.lens.eye;
        match self.cascades.get(view) {
            Some(cascade) => cascade.holds(offset, radius),
            None => self.lens.holds(offset, radius),
        }
    }
}

/// The `Frame` of the shaders. Positions there are relative to the eye, to keep their precision.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FrameUniform {
    pub to_clip: Mat4,
    /// Each of these has a number after its vector, which the shader names.
    eye: Vec4,
    right: Vec4,
    up: Vec4,
    forward: Vec4,
    to_sun: Vec4,
    sunlight: Vec4,
    sky_light: Vec4,
    ground_light: Vec4,
    zenith: Vec4,
    horizon: Vec4,
    crop: Vec4,
}

impl FrameUniform {
    pub fn new(scene: &Scene, lens: &Lens, targets: &Targets) -> Self {
        let light = &scene.lighting;
        let with = |vector: [f32; 3], number: f32| Vec3::from(vector).extend(number);
        let plane = scene.shadow_plane.unwrap_or(0.0);
        // Below the level, so that its floors are on top.
        let ground = scene.level.map_or(plane, |level| level.lowest() - 0.02);
        // A host's ground may be at any height, as a level's may.
        let has_level = scene.level.is_some() || !scene.backdrop && scene.shadow_plane.is_none();
        let cut = (scene.camera.cut() - lens.eye.y).min(f32::MAX);
        Self {
            to_clip: lens.to_clip(),
            eye: lens.eye.extend(light.haze_distance.unwrap_or((10.0 * lens.focus).max(700.0))),
            right: lens.right.extend(ground),
            up: lens.up.extend(lens.pixel),
            forward: lens.forward.extend(has_level.into()),
            to_sun: light.sun().extend(targets.needs_encoding().into()),
            sunlight: with(
                light.sunlight,
                (light.tone_mapping && !targets.has_high_range()).into(),
            ),
            sky_light: with(light.sky_light, cut),
            ground_light: with(light.ground_light, scene.camera.cut_above.is_some().into()),
            zenith: with(light.zenith, plane - lens.eye.y),
            horizon: with(light.horizon, 0.0),
            crop: Vec4::new(0.0, 0.0, 1.0, 1.0),
        }
    }

    /// The same, for the part of the picture that has this middle and this half-size, in clip space.
    pub fn cropped(mut self, middle: Vec2, half: Vec2) -> Self {
        let zoom = Mat4::from_scale(half.recip().extend(1.0))
            * Mat4::from_translation(-middle.extend(0.0));
        self.to_clip = zoom * self.to_clip;
        self.crop = (middle, half).into();
        self.forward += (self.right * middle.x + self.up * middle.y).with_w(0.0);
        self.right = (self.right * half.x).with_w(self.right.w);
        self.up = (self.up * half.y).with_w(self.up.w);
        self
    }
}
