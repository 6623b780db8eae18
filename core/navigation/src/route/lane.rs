//! Keeping one's place across a passage. The shortest ways all touch the inside of a turn, so a crowd that kept to
//! them would pass in single file, however wide the gap.

use glam::Vec2;

use super::sight::{SIGHT, UNDERFOOT};
use crate::level::{Girth, Mesh, Place};

/// Metres within which a wall is heeded.
const NOTICE: f32 = 6.0;
/// The share of its speed that a character must have lost before it leaves the shortest way.
const LEAST_LOSS: f32 = 0.1;
/// How far it turns from that way towards its lane. Below 1, it always gains ground.
const SHARE: f32 = 0.85;
/// Per metre. The weight of that way beside those of the walls, which fade to nothing with distance.
const OWN_WEIGHT: f32 = 0.02;
/// The tangent of the least turn that is worth making.
const LEAST_TURN: f32 = 0.02;
/// Metres ahead that it aims along its lane.
const STRIDE: f32 = 1.5;
/// Metres before its goal within which it goes straight.
const LAST_STRETCH: f32 = 1.0;

/// An aim along its lane, with the metres that are left beyond it, for one who has lost this share of its speed and whose
/// way to `aim` closes on a wall. A lane keeps the ratio of the distances to the walls on either hand.
pub(crate) fn keep_lane(
    mesh: &Mesh,
    from: Place,
    radius: f32,
    (aim, rest): (Vec2, f32),
    loss: f32,
) -> Option<(Vec2, f32)> {
    let length = aim.distance(from.point);
    let reach = if rest > 0.0 { length + radius } else { length - LAST_STRETCH };
    if loss < LEAST_LOSS || reach < 0.01 || length < radius + UNDERFOOT {
        return None;
    }
    let direction = (aim - from.point) / length;
    // The nearest on each hand, in metres ahead and to that side.
    let mut walls = [Vec2::new(0.0, NOTICE); 2];
    mesh.walls_near(from, NOTICE, |_, offset| {
        let ahead = direction.dot(offset);
        let aside = direction.perp_dot(offset);
        let nearest = &mut walls[usize::from(aside < 0.0)];
        if ahead < reach && offset.length_squared() < nearest.length_squared() {
            *nearest = Vec2::new(ahead, aside.abs());
        }
    });
    let along = |wall: Vec2, away: f32| {
        let distance = wall.length().max(0.01);
        Vec2::new(wall.y, wall.x * away) * ((1.0 / distance - 1.0 / NOTICE) / distance)
    };
    let lane = Vec2::new(OWN_WEIGHT, 0.0) + along(walls[0], -1.0) + along(walls[1], 1.0);
    // To follow a wall that it is leaving would only be a detour.
    if walls[usize::from(lane.y > 0.0)].x <= 0.0 || lane.y.abs() < LEAST_TURN * lane.x {
        return None;
    }
    let turned = |share: f32| {
        let turn = Vec2::X + (lane.normalize_or_zero() - Vec2::X) * (SHARE * share);
        from.point
            + (direction * turn.x + direction.perp() * turn.y).normalize() * length.min(STRIDE)
    };
    let is_clear = |point: &Vec2| mesh.sweep(from, *point, Girth::new(radius, 1.0), SIGHT).clear;
    let point = [1.0, 0.5, 0.25].into_iter().map(turned).find(is_clear)?;
    // The whole way counts as no longer, so its turn in a jam stays. A rest of 0 would mean that the goal is in sight.
    Some((point, (rest + length - point.distance(from.point)).max(0.01)))
}
