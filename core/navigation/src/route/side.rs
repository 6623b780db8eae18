//! Keeping to one side of a corridor. Two dense streams that each fill its width cannot pass: one drives the other
//! back, until that is wedged in a dead end.

use glam::Vec2;
use teem_simd::maths::sin_cos;

use super::sight::SIGHT;
use crate::level::{Girth, Mesh, Place};

/// Metres that one is driven back before it takes to its side.
const PROVOCATION: f32 = 0.5;
/// Metres that it then keeps to that side for.
const KEPT: f32 = 10.0;
/// Metres within which there must be a wall on each hand.
const CORRIDOR: f32 = 3.0;
/// Metres ahead that it looks for a narrowing.
const FORESIGHT: f32 = 7.0;
/// The sharpest turn to the side. Below a right angle, it always gains ground.
const TURN: f32 = 80_f32.to_radians();
/// Metres ahead that it aims.
const STRIDE: f32 = 0.7;
/// Metres before its goal within which it goes straight.
const LAST_STRETCH: f32 = 2.0;

/// The metres that one has been driven back, and those for which it is yet to keep to its side, after it gains `ground`
/// on its way: an aim, and the metres beyond it.
pub(crate) fn reckon_side(
    mesh: &Mesh,
    from: Place,
    way: (Vec2, f32),
    [driven, kept]: [f32; 2],
    ground: f32,
) -> [f32; 2] {
    if driven - ground > PROVOCATION {
        return [0.0, if stays_wide(mesh, from, way) { KEPT } else { kept }];
    }
    [(driven - ground).max(0.0), (kept - ground.max(0.0)).max(0.0)]
}

/// The metres between the walls on either hand, if it is in a corridor.
fn width(mesh: &Mesh, from: Place, direction: Vec2) -> Option<f32> {
    let room = |reach: f32| {
        let sweep = mesh.sweep(from, from.point + direction.perp() * reach, Girth::POINT, SIGHT);
        (!sweep.clear).then_some(sweep.share * CORRIDOR)
    };
    Some(room(CORRIDOR)? + room(-CORRIDOR)?)
}

/// Whether it is in a corridor that does not narrow ahead. Before a door, it is driven back by those who go its own way.
fn stays_wide(mesh: &Mesh, from: Place, (aim, rest): (Vec2, f32)) -> bool {
    let (direction, length) = (aim - from.point).normalize_and_length();
    let beyond = if rest > 0.0 { STRIDE } else { 0.0 };
    let ahead = from.point + direction * (length + beyond).min(FORESIGHT);
    let is_open =
        |aside: f32| mesh.sweep(from, ahead + direction.perp() * aside, Girth::POINT, SIGHT).clear;
    width(mesh, from, direction).is_some_and(|width| is_open(0.4 * width) || is_open(-0.4 * width))
}

/// An aim nearer to the wall on one hand than `aim` is, with the metres that are left beyond it. `hand` is 1 for the right
/// and −1 for the left.
pub(crate) fn keep_side(
    mesh: &Mesh,
    from: Place,
    radius: f32,
    (aim, rest): (Vec2, f32),
    hand: f32,
) -> Option<(Vec2, f32)> {
    let length = aim.distance(from.point);
    if length < 0.01 || length + rest < LAST_STRETCH {
        return None;
    }
    let direction = (aim - from.point) / length;
    let aside = direction.perp() * hand;
    let stride = length.min(STRIDE);
    width(mesh, from, direction)?;
    let turned = |share: f32| {
        let (sine, cosine) = sin_cos(share * TURN);
        from.point + (direction * cosine + aside * sine) * stride
    };
    let is_clear = |point: &Vec2| mesh.sweep(from, *point, Girth::new(radius, 1.0), SIGHT).clear;
    let point = [1.0, 0.5, 0.25, 0.1].into_iter().map(turned).find(is_clear)?;
    Some((point, (rest + length - stride).max(0.01)))
}
