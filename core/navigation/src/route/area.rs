//! Rectangles on the ground.

use glam::Vec2;

/// A rectangle on the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Area {
    #[doc(hidden)]
    pub min: Vec2,
    #[doc(hidden)]
    pub max: Vec2,
    #[doc(hidden)]
    pub floor: Option<f32>,
}

/// Metres. An area is at least twice this across, and is aimed at this far inside its edge.
pub(super) const MARGIN: f32 = 0.05;

impl Area {
    /// From the corner with the least `[x, z]` to the corner with the greatest, in metres, on the lowest connected floor there.
    /// Both must be within 20 km of the origin on each axis. One under 0.1 m across counts as that wide.
    pub fn new(min: impl Into<[f32; 2]>, max: impl Into<[f32; 2]>) -> Self {
        Self { min: min.into().into(), max: max.into().into(), floor: None }
    }

    /// Only the floor within 1.8 m of this height, in metres.
    pub fn on_floor(self, height: f32) -> Self {
        Self { floor: Some(height), ..self }
    }

    /// Its corners with the least and the greatest `[x, z]`.
    pub fn corners(&self) -> [[f32; 2]; 2] {
        [self.min.into(), self.max.into()]
    }

    /// The height of its floor, if it was [given one](Self::on_floor).
    pub fn height(&self) -> Option<f32> {
        self.floor
    }

    /// The same, but never too small to stop in.
    pub(crate) fn padded(&self) -> Self {
        let missing = (Vec2::splat(MARGIN) - (self.max - self.min) / 2.0).max(Vec2::ZERO);
        Self { min: self.min - missing, max: self.max + missing, ..*self }
    }

    /// The nearest point that is safely inside.
    #[doc(hidden)]
    pub fn entry(&self, from: Vec2) -> Vec2 {
        from.max(self.min + 0.9 * MARGIN).min(self.max - 0.9 * MARGIN)
    }

    #[doc(hidden)]
    pub fn distance(&self, from: Vec2) -> f32 {
        from.max(self.min).min(self.max).distance(from)
    }
}
