//! Giving a corner room. The shortest ways all touch it, so a crowd that kept to them would pass in single file,
//! however wide the gap.

use glam::Vec2;

use super::sight::SIGHT;
use crate::level::{Girth, Mesh, Place};

/// Metres ahead within which a corner is noticed.
const NOTICE: f32 = 3.0;
/// The most metres by which one is passed wide.
const WIDEST: f32 = 2.0;
/// The share of its speed that a character must have lost before it leaves the shortest way.
const LEAST_LOSS: f32 = 0.1;
/// Metres before its goal within which it goes straight.
const LAST_STRETCH: f32 = 1.0;

/// A wider aim, with the metres that are left beyond it, for one who has lost this share of its speed and whose way to
/// `aim` grazes a corner. It turns aside by up to 45°, as far as the walls allow.
pub(crate) fn widen(
    mesh: &Mesh,
    from: Place,
    radius: f32,
    (aim, rest): (Vec2, f32),
    loss: f32,
) -> Option<(Vec2, f32)> {
    let length = aim.distance(from.point);
    let reach = if rest > 0.0 { length + radius } else { length - LAST_STRETCH }.min(NOTICE);
    if loss < LEAST_LOSS || reach.min(length) < 0.01 {
        return None;
    }
    let (direction, graze) = ((aim - from.point) / length, 2.0 * radius);
    // Metres ahead, and to the side.
    let mut corner = Vec2::new(reach, 0.0);
    mesh.walls_near(from, from.point + direction * reach, graze, |ends| {
        for offset in ends.map(|end| end - from.point) {
            let seen = Vec2::new(direction.dot(offset), direction.perp_dot(offset));
            if seen.x > 0.0 && seen.x < corner.x && seen.y.abs() < graze {
                corner = seen;
            }
        }
    });
    if corner.y == 0.0 {
        return None;
    }
    let abreast = from.point + direction * corner.x;
    let aside = direction.perp() * (-corner.y.signum() * loss * corner.x.min(WIDEST));
    let is_clear = |wide: &Vec2| mesh.sweep(from, *wide, Girth::new(radius, 1.0), SIGHT).clear;
    let wide = [1.0, 0.5, 0.25].map(|share| abreast + aside * share).into_iter().find(is_clear)?;
    // The whole way counts as no longer, so its turn in a jam stays. A rest of 0 would mean that the goal is in sight.
    Some((wide, (rest + length - wide.distance(from.point)).max(0.01)))
}
