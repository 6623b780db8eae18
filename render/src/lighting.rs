//! The sun, the sky and the air.

use std::f32::consts::PI;

use glam::Vec3;
use teem_world::Course;

use crate::RenderError;
use crate::textures::decoded;

/// The sine of the lowest that the sun is taken to be, which bounds the length of shadows.
const LOWEST: f32 = 0.12;

/// How a scene is lit. Colours are linear RGB, from 0 to a million, and 1 is white. The default is [`Self::at_hour`] 14:30.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lighting {
    /// The direction of the sun, of any length. One that is under 7° up is raised to that.
    pub to_sun: [f32; 3],
    /// The sun's light on a white surface that faces it.
    pub sunlight: [f32; 3],
    /// The ambient light from above.
    pub sky_light: [f32; 3],
    /// The ambient light from below.
    pub ground_light: [f32; 3],
    /// The sky overhead.
    pub zenith: [f32; 3],
    /// The sky at the horizon, and the haze.
    pub horizon: [f32; 3],
    /// Metres at which haze is thick, above 0. Default: ten times the distance of the camera's target, and at least 700.
    pub haze_distance: Option<f32>,
    /// Whether the sun casts any. Default true.
    pub shadows: bool,
    /// Metres beyond which characters have only a smudge for a shadow, 0.1 to 100,000. Default: six times the distance of the camera's
    /// target, from 30 to 400.
    pub shadow_distance: Option<f32>,
    /// Whether the ground darkens under bodies and feet. Default true.
    pub contact_shading: bool,
    /// Whether light above 0.72 is eased into the picture's range, with its hue, rather than cut off at 1. Default true.
    pub tone_mapping: bool,
}

impl Default for Lighting {
    fn default() -> Self {
        Self::at_hour(14.5)
    }
}

impl Lighting {
    /// A clear day, at an hour from 0 to 24. The sun rises in +X at 6, is over +Z at noon and sets at 18. The moon lights the night.
    pub fn at_hour(hour: f32) -> Self {
        let (rise, east) = ((hour - 6.0) / 12.0 * PI).sin_cos();
        let step = |from: f32, to: f32| ((rise - from) / (to - from)).clamp(0.0, 1.0);
        let blend = |night: [f32; 3], dusk: [f32; 3], day: [f32; 3]| {
            Vec3::from(night).lerp(dusk.into(), step(-0.2, 0.05)).lerp(day.into(), step(0.05, 0.45))
        };
        // Each fades at the horizon, so that shadows do not jump.
        let sunlight = if rise > 0.0 {
            blend([0.0; 3], [2.0, 0.95, 0.36], [1.25, 1.14, 0.96]) * step(0.0, 0.08)
        } else {
            Vec3::new(0.1, 0.13, 0.21) * step(0.0, -0.15)
        };
        Self {
            to_sun: [east * rise.signum(), 0.85 * rise.abs(), 0.55 * rise.abs()],
            sunlight: sunlight.into(),
            sky_light: blend([0.035, 0.05, 0.09], [0.37, 0.35, 0.47], [0.36, 0.43, 0.56]).into(),
            ground_light: blend([0.015, 0.018, 0.025], [0.3, 0.2, 0.15], [0.3, 0.26, 0.21]).into(),
            zenith: blend([0.002, 0.005, 0.02], [0.09, 0.14, 0.36], [0.17, 0.36, 0.78]).into(),
            horizon: blend([0.02, 0.03, 0.06], [0.8, 0.48, 0.32], [0.68, 0.76, 0.85]).into(),
            haze_distance: None,
            shadows: true,
            shadow_distance: None,
            contact_shading: true,
            tone_mapping: true,
        }
    }

    /// The lights and the colour of the fog that a course has, if it has any.
    pub fn of_course(course: &Course) -> Option<Self> {
        let sky = course.looks().sky.as_ref()?;
        // The game adds its lights up as sRGB, and cuts the sum off at 1.
        let ambient = Vec3::from(sky.ambient).min(Vec3::ONE);
        let lit = (ambient + Vec3::from(sky.sunlight)).min(Vec3::splat(1.06)).map(decoded);
        let shaded = ambient.map(decoded);
        let plain = Self::default();
        Some(Self {
            to_sun: sky.to_sun,
            sunlight: (lit - shaded).into(),
            sky_light: shaded.into(),
            ground_light: (0.9 * shaded).into(),
            horizon: sky.fog.map_or(plain.horizon, |fog| fog.map(decoded)),
            tone_mapping: false,
            ..plain
        })
    }

    /// The unit direction that light comes from.
    pub(crate) fn sun(&self) -> Vec3 {
        let to_sun = Vec3::from(self.to_sun).normalize_or(Vec3::Y);
        if to_sun.y < LOWEST {
            to_sun.with_y(0.0).normalize_or(Vec3::X) * (1.0 - LOWEST * LOWEST).sqrt()
                + Vec3::Y * LOWEST
        } else {
            to_sun
        }
    }

    pub(crate) fn check(&self) -> Result<(), RenderError> {
        let colours = [self.sunlight, self.sky_light, self.ground_light, self.zenith, self.horizon];
        let is_sound = colours.as_flattened().iter().all(|part| (0.0..=1e6).contains(part))
            && self.haze_distance.is_none_or(|metres| metres > 0.0)
            && self.shadow_distance.is_none_or(|metres| (0.1..=1e5).contains(&metres));
        let cause = "the lighting needs colours from 0 to a million, haze beyond 0 m, and shadows to between 0.1 m and 100 km";
        if is_sound { Ok(()) } else { Err(RenderError::Invalid(cause.into())) }
    }
}
