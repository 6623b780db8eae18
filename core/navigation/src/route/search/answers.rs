//! Reading ways from what a search has found.

use super::{Search, Terms};
use crate::level::{Place, Side};
use crate::route::gates::{Exit, searched};

impl Search {
    /// Whether it knows any way out of a triangle.
    #[inline]
    pub fn has_reached(&self, triangle: u32) -> bool {
        (0..3).any(|edge| self.index((triangle, edge)).is_some())
    }

    /// The best link that is known from a place's own triangle: its cost, which is infinite beyond a neck, and its end there.
    pub fn best_link(&self, terms: &Terms, from: Place) -> Option<(f32, u32)> {
        let Terms { ground, width, .. } = terms;
        let cost = |end: u32| {
            let point = ground.links.place(end).point;
            if ground.is_pinched(from.triangle, [from.point, point], *width) {
                return (f32::INFINITY, end);
            }
            let metres = point.distance(from.point);
            (self.link_costs[end as usize] + metres * ground.toll(from.triangle), end)
        };
        let known = ground.links.on(from.triangle).filter(|&end| self.link_cost(end).is_finite());
        known.map(cost).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The cost from an end of a link, by that link.
    pub fn link_cost(&self, end: u32) -> f32 {
        self.link_costs[end as usize]
    }

    /// The best way that is known out of a place's triangle, and its cost, which is infinite if none is.
    pub fn best_exit(&self, terms: &Terms, from: Place) -> (f32, Exit) {
        let Terms { ground, width, .. } = terms;
        let by_link = self.best_link(terms, from).map_or(f32::INFINITY, |best| best.0);
        let mut best = (by_link, Exit::LINK);
        let necks = ground.necks(from.triangle, *width);
        for edge in 0..3 {
            let Some(index) = self.index((from.triangle, edge)) else { continue };
            let side = (from.triangle, edge);
            let metres = match &necks {
                None => searched(ground.edge(side.0, edge)).map(|gate| gate.distance(from.point)),
                Some(necks) => terms.gates(side).map(|gate| gate.metres_from(from.point, necks)),
            };
            for (gate, metres) in metres.into_iter().enumerate() {
                let cost = self.nodes[index].costs[gate] + metres * ground.toll(from.triangle);
                if cost < best.0 {
                    best = (cost, Exit::by(edge, gate));
                }
            }
        }
        best
    }

    /// The cost from a gate, and how its way leaves the triangle beyond.
    #[inline]
    pub fn after(&self, side: Side, gate: usize) -> Option<(f32, Exit)> {
        let node = &self.nodes[self.index(side)?];
        Some((node.costs[gate], node.next[gate]))
    }
}
