//! Which translucent characters are in front of a level's glass, and so are drawn after it.

use glam::Vec3;
use teem_world::{Level, Ray};

use crate::member::Member;
use crate::pieces::Bounds;

/// The most members of one list that are tested, nearest first. The rest are drawn before the glass.
const MOST_RAYS: usize = 256;
/// Metres that the box of a pane is grown by, as a ray meets nothing at its very ends.
const MARGIN: f32 = 0.01;

/// A level that has glass, and where it is seen from.
#[derive(Clone, Copy)]
pub(crate) struct Glazing<'a> {
    pub level: &'a Level,
    /// The box round each piece of its glass.
    pub panes: &'a [Bounds],
    pub eye: Vec3,
    /// The height above which the level is cut away.
    pub cut: f32,
}

impl Glazing<'_> {
    /// Whether no glass is drawn between a point and the eye.
    fn is_in_front(&self, point: Vec3) -> bool {
        let way = self.eye - point;
        let share = if self.eye.y > self.cut {
            ((self.cut - point.y) / way.y).clamp(0.0, 1.0)
        } else {
            1.0
        };
        let ray = Ray::pick(point, way).within(share * way.length());
        let parts = self.panes.iter().map(|&[min, max]| ray.within_box(min - MARGIN, max + MARGIN));
        // The box of a slanting pane is mostly air.
        parts.flatten().all(|part| self.level.cast(part).is_ok_and(|hit| hit.is_none()))
    }

    /// Moves those who are in front to the end of a list that goes from far to near, and returns how many they are.
    /// `reach` is that of their character.
    pub fn move_to_front(&self, list: &mut [Member], reach: f32) -> usize {
        let first = list.len().saturating_sub(MOST_RAYS);
        let nearest = &mut list[first..];
        let middle =
            |member: &Member| Vec3::from(member.position) + Vec3::Y * (reach * member.scale / 2.0);
        let (in_front, behind): (Vec<_>, Vec<_>) =
            nearest.iter().copied().partition(|member| self.is_in_front(middle(member)));
        let count = in_front.len();
        nearest.copy_from_slice(&[behind, in_front].concat());
        count
    }
}
