//! Where necks cross an edge, they divide it into *spans*. A way can cross any span that has room, so each needs a gate.

use arrayvec::ArrayVec;
use glam::Vec2;

use super::gates::{GATES, usual_share};
use crate::level::{Girth, MOST_NECKS, Necks, Place, Side, Walkable};

/// The shares of a span at which it is tried for room. The best may lie between them, so less than a radius will do.
const PROBES: [f32; 5] = [0.5, 0.3, 0.7, 0.1, 0.9];
const ENOUGH_ROOM: f32 = 0.75;
/// Radii of the shortest span that is tried.
const SHORTEST: f32 = 0.25;

/// For each gate of an edge, where it has moved to, if a span with room would otherwise have none.
#[inline(always)]
pub(super) fn moved_gates(ground: &Walkable, side: Side, radius: f32) -> [Option<Vec2>; GATES] {
    match ground.necks(side.0, Girth::width(radius)) {
        None => [None; GATES],
        Some(necks) => share_out(ground, side, radius, &necks),
    }
}

#[inline(never)]
fn share_out(ground: &Walkable, side: Side, radius: f32, necks: &Necks) -> [Option<Vec2>; GATES] {
    let mut moved = [None; GATES];
    let Some(twin) = ground.twin(side.0, side.1) else { return moved };
    // Both triangles must get the same gates, so the work is done along the edge in one of them.
    let [first, last] = ground.edge(side.0, side.1);
    let is_reversed = last.to_array() < first.to_array();
    let own = if is_reversed { twin } else { side };
    let [from, to] = ground.edge(own.0, own.1);

    let mut borders = ArrayVec::<f32, { MOST_NECKS + 2 }>::from_iter([0.0, 1.0]);
    borders.extend(necks.crossings([from, to]));
    borders.sort_unstable_by(f32::total_cmp);
    let roomiest = |span: usize| {
        let length = borders[span + 1] - borders[span];
        if length * from.distance(to) < SHORTEST * radius {
            return None;
        }
        let probes = PROBES.map(|probe| {
            let point = from + (to - from) * (borders[span] + length * probe);
            (ground.clearance(Place { triangle: side.0, point }, radius), point)
        });
        let best = probes.into_iter().reduce(|best, own| if own.0 > best.0 { own } else { best });
        best.filter(|best| best.0 >= ENOUGH_ROOM * radius).map(|best| best.1)
    };
    let mut spans: [usize; GATES] = std::array::from_fn(|gate| {
        let share = usual_share(ground, own, gate, radius);
        borders.partition_point(|&border| border <= share).clamp(1, borders.len() - 1) - 1
    });
    for span in 0..borders.len() - 1 {
        if spans.contains(&span) {
            continue;
        }
        let Some(point) = roomiest(span) else { continue };
        let is_spare = |&gate: &usize| {
            spans.iter().filter(|&&other| other == spans[gate]).count() > 1
                || roomiest(spans[gate]).is_none()
        };
        // The outer gates come last, as ways round corners need them.
        if let Some(gate) = [1, 2, 0, 3].into_iter().find(is_spare) {
            spans[gate] = span;
            moved[gate] = Some(point);
        }
    }
    if is_reversed {
        moved.reverse();
    }
    moved
}
