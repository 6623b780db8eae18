//! Cutting a way short by what can be seen along it.

use super::field::Waypoint;
use crate::level::{Girth, Mesh, Place};

/// Waypoints that a character looks along.
const LOOK_AHEAD: usize = 24;
/// Triangles that one line of sight may cross.
pub(super) const SIGHT: usize = 64;
/// Metres beyond a body within which a point is underfoot, and gives no direction.
pub(super) const UNDERFOOT: f32 = 0.1;

/// The cost of walking straight to a waypoint, if that is clear and on its floor.
pub(super) fn straight_cost(
    mesh: &Mesh,
    from: Place,
    to: &Waypoint,
    girth: Girth,
    limit: usize,
) -> Option<f32> {
    let sweep = mesh.sweep(from, to.point, girth, limit);
    (sweep.clear && to.between.contains(&sweep.triangle)).then_some(sweep.cost)
}

/// The furthest point of the way that a body can walk straight to, without losing time on slow ground.
pub(super) fn furthest(
    mesh: &Mesh,
    from: Place,
    radius: f32,
    way: impl Iterator<Item = Waypoint>,
) -> Option<Waypoint> {
    let mut way = way.take(LOOK_AHEAD);
    let first = way.next()?;
    let mut ahead = [first; LOOK_AHEAD];
    let mut count = 1;
    for waypoint in way {
        ahead[count] = waypoint;
        count += 1;
    }
    let whole = first.cost
        + first.point.distance(from.point) / mesh.triangles[from.triangle as usize].speed;
    let is_good = |waypoint: &Waypoint, share: f32| {
        straight_cost(mesh, from, waypoint, Girth::new(radius, share), SIGHT)
            .is_some_and(|cost| cost <= 1.02 * (whole - waypoint.cost) + 0.05)
    };
    // What is in sight is mostly one run from the start, so halving finds its end.
    let mut seen = 0;
    let mut hidden = count;
    while hidden - seen > 1 {
        let probe = if hidden == count && seen == 0 { count - 1 } else { (seen + hidden) / 2 };
        *(if is_good(&ahead[probe], 0.9) { &mut seen } else { &mut hidden }) = probe;
    }
    // Past a point underfoot, sliding round a corner does better than stopping.
    while seen + 1 < count
        && ahead[seen].point.distance(from.point) < radius + UNDERFOOT
        && is_good(&ahead[seen + 1], 0.0)
    {
        seen += 1;
    }
    Some(ahead[seen])
}
