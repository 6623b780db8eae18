//! Whose shadows matter, under Bevy's lights.

use bevy::ecs::system::SystemParam;
use bevy::light::CascadeShadowConfig;
use bevy::prelude::*;
use teem::View;

/// The sine of the lowest sun whose shadows Teem can allow for.
const LOWEST_SUN: f32 = 0.053;

/// Whose shadows can show. Bevy draws a caster once more for each shadow map, so it pays to leave the rest out.
#[derive(Clone, Copy, Default)]
pub(super) enum Casters {
    #[default]
    Nobody,
    Everyone,
    /// Those whose shadows may get within the range of the suns' maps.
    Near {
        eye: Vec3,
        forward: Vec3,
        /// Metres ahead at which those maps end.
        range: f32,
        /// The height at which shadows end.
        floor: f32,
        /// Metres that a shadow goes as it falls by one.
        stretch: f32,
    },
}

impl Casters {
    /// Whether a ball is one of them.
    #[inline]
    pub fn has(&self, centre: Vec3, radius: f32) -> bool {
        match *self {
            Self::Nobody => false,
            Self::Everyone => true,
            Self::Near { eye, forward, range, floor, stretch } => {
                let length = ((centre.y - floor).max(0.0) + radius) * stretch;
                (centre - eye).dot(forward) - radius - length < range
            }
        }
    }
}

#[derive(SystemParam)]
pub(super) struct Lights<'w, 's> {
    suns: Query<
        'w,
        's,
        (&'static DirectionalLight, &'static GlobalTransform, &'static CascadeShadowConfig),
    >,
    points: Query<'w, 's, &'static PointLight>,
    spots: Query<'w, 's, &'static SpotLight>,
}

impl Lights<'_, '_> {
    /// The range of each lamp that casts shadows.
    fn lamps(&self) -> impl Iterator<Item = f32> {
        let points = self.points.iter().filter(|light| light.shadow_maps_enabled);
        let spots = self.spots.iter().filter(|light| light.shadow_maps_enabled);
        points.map(|light| light.range).chain(spots.map(|light| light.range))
    }

    /// The brightness of each sun that casts shadows, the way to it, and the range of its maps.
    fn suns(&self) -> impl Iterator<Item = (f32, Vec3, f32)> {
        self.suns.iter().filter(|(sun, ..)| sun.shadow_maps_enabled).map(|(sun, place, maps)| {
            let to_sun = place.back().with_y(place.back().y.max(LOWEST_SUN));
            (sun.illuminance, to_sun, maps.bounds.last().copied().unwrap_or_default())
        })
    }

    /// Widens a view to those whose shadows may fall in it.
    pub fn widen(&self, view: View<'static>, margin: f32) -> View<'static> {
        let view = view.margin(self.lamps().fold(margin, f32::max));
        match self.suns().max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, to_sun, _)) => view.shadows(to_sun),
            None => view,
        }
    }

    /// For one camera.
    pub fn casters(&self, eye: Vec3, forward: Vec3, floor: f32) -> Casters {
        if self.lamps().next().is_some() {
            return Casters::Everyone;
        }
        Casters::Near {
            eye,
            forward,
            range: self.suns().map(|(.., range)| range).fold(0.0, f32::max),
            floor,
            stretch: self.suns().map(|(_, to_sun, _)| to_sun.y.recip()).fold(0.0, f32::max),
        }
    }
}
