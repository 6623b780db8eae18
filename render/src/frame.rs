//! The camera and the light, as the shaders take them.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::Scene;
use crate::camera::Lens;
use crate::cascades::{CASCADES, Cascade};

/// The `Frame` of the shaders. Positions there are relative to the eye, to keep their precision.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FrameUniform {
    pub to_clip: Mat4,
    to_shadow: [Mat4; CASCADES],
    /// Each of these has a number after its vector, which the shader names.
    texels: Vec4,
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

/// How far a scene's shadows reach, in metres.
pub(crate) fn shadow_distance(scene: &Scene, lens: &Lens) -> f32 {
    scene.lighting.shadow_distance.unwrap_or((6.0 * lens.focus).clamp(30.0, 400.0))
}

impl FrameUniform {
    /// `encodes` is for a target that does not turn linear colours into sRGB by itself.
    pub fn new(scene: &Scene, lens: &Lens, cascades: &[Cascade; CASCADES], encodes: bool) -> Self {
        let (light, with) =
            (&scene.lighting, |vector: [f32; 3], number: f32| Vec3::from(vector).extend(number));
        // Below the level, so that its floors are on top.
        let ground = scene.level.map_or(0.0, |level| level.lowest() - 0.02);
        Self {
            to_clip: lens.to_clip(),
            to_shadow: cascades.map(|cascade| cascade.to_clip),
            texels: with(
                cascades.map(|cascade| cascade.texel()),
                if light.shadows { shadow_distance(scene, lens) } else { 0.0 },
            ),
            eye: lens.eye.extend(light.haze_distance.unwrap_or((10.0 * lens.focus).max(700.0))),
            right: lens.right.extend(ground),
            up: lens.up.extend(lens.pixel),
            forward: lens.forward.extend(scene.level.is_some().into()),
            to_sun: light.sun().extend(encodes.into()),
            sunlight: with(light.sunlight, 0.0),
            sky_light: with(light.sky_light, 0.0),
            ground_light: with(light.ground_light, 0.0),
            zenith: with(light.zenith, 0.0),
            horizon: with(light.horizon, 0.0),
            crop: Vec4::new(0.0, 0.0, 1.0, 1.0),
        }
    }

    /// The same, for the part of the picture that has this middle and this half-size, in clip space.
    pub fn cropped(mut self, middle: Vec2, half: Vec2) -> Self {
        let zoom = Mat4::from_scale(half.recip().extend(1.0))
            * Mat4::from_translation(-middle.extend(0.0));
        (self.to_clip, self.crop) = (zoom * self.to_clip, (middle, half).into());
        self.forward += (self.right * middle.x + self.up * middle.y).with_w(0.0);
        (self.right, self.up) =
            ((self.right * half.x).with_w(self.right.w), (self.up * half.y).with_w(self.up.w));
        self
    }
}
