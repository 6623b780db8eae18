//! The sun's views: a shadow map for each of three slices of the camera's.

use glam::{DVec3, Mat4, Vec3};

use crate::camera::Lens;

pub(crate) const CASCADES: usize = 3;
/// Texels along each side of a map.
pub(crate) const RESOLUTION: u32 = 2048;
/// Where each slice ends, as a share of the distance that shadows reach.
const ENDS: [f32; CASCADES] = [0.12, 0.36, 1.0];
/// Metres towards the sun, beyond a slice, from which things still cast shadows on it.
const HEADROOM: f32 = 150.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Cascade {
    /// From positions relative to the eye. Depth is 1 towards the sun.
    pub to_clip: Mat4,
    /// Metres from the middle of the map to its edge.
    radius: f32,
}

impl Cascade {
    /// Each holds a sphere that turning the camera does not resize, and moves by whole texels, so that shadows do not shimmer.
    pub fn all(lens: &Lens, to_sun: Vec3, distance: f32) -> [Self; CASCADES] {
        let spread = (lens.right + lens.up).length_squared();
        let (across, along) = to_sun.any_orthonormal_pair();
        std::array::from_fn(|index| {
            let near = if index == 0 { 0.0 } else { ENDS[index - 1] * distance };
            let far = ENDS[index] * distance;
            let middle = ((near + far) / 2.0 * (1.0 + spread)).min(far);
            let radius = (far - middle).hypot(far * spread.sqrt()).min(2.0 * far);
            // Rounding in the camera's axes must not change the size of a texel.
            let radius = f32::from_bits((radius.to_bits() | 0x7_FFFF) + 1);
            let eye = lens.eye.as_dvec3();
            let texel = f64::from(2.0 * radius / RESOLUTION as f32);
            let row = |axis: Vec3| {
                let place = |point: DVec3| point.dot(axis.as_dvec3());
                let centre =
                    (place(eye + (lens.forward * middle).as_dvec3()) / texel).round() * texel;
                axis.extend((place(eye) - centre) as f32) / radius
            };
            let depth = to_sun.extend(radius - to_sun.dot(lens.forward) * middle)
                / (2.0 * radius + HEADROOM);
            let rows = [row(across), row(along), depth, glam::Vec4::W];
            Self { to_clip: Mat4::from_cols_array_2d(&rows.map(Into::into)).transpose(), radius }
        })
    }

    /// Metres across one texel.
    pub fn texel(&self) -> f32 {
        2.0 * self.radius / RESOLUTION as f32
    }

    /// Whether a sphere, relative to the eye, may show in the map.
    #[inline]
    pub fn holds(&self, centre: Vec3, radius: f32) -> bool {
        let place = self.to_clip.transform_point3(centre);
        place.x.abs().max(place.y.abs()) <= 1.0 + radius / self.radius
            && (-radius / HEADROOM..=1.0 + radius / HEADROOM).contains(&place.z)
    }
}
