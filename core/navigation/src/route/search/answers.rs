//! Reading ways from what a search has found.

use super::{Search, Terms};
use crate::level::{Place, Side, Walkable};
use crate::route::gates::{Exit, searched, walked};

impl Search {
    /// Whether it knows any way out of a triangle.
    #[inline]
    pub fn has_reached(&self, triangle: u32) -> bool {
        (0..3).any(|edge| self.index((triangle, edge)).is_some())
    }

    /// The best link that is known from a place's own triangle: its cost, and its end there.
    pub fn best_link(&self, ground: &Walkable, from: Place) -> Option<(f32, u32)> {
        let cost = |end: u32| {
            let metres = ground.links.place(end).point.distance(from.point);
            (self.link_costs[end as usize] + metres * ground.toll(from.triangle), end)
        };
        let costs = ground.links.on(from.triangle).map(cost).filter(|own| own.0.is_finite());
        costs.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The cost from an end of a link, by that link.
    pub fn link_cost(&self, end: u32) -> f32 {
        self.link_costs[end as usize]
    }

    /// The best way that is known out of a place's triangle, and its cost, which is infinite if none is.
    pub fn best_exit(&self, terms: &Terms, from: Place) -> (f32, Exit) {
        let Terms { ground, width, .. } = terms;
        let by_link = self.best_link(ground, from).map_or(f32::INFINITY, |best| best.0);
        let mut best = (by_link, Exit::LINK);
        let is_roomy = ground.is_roomy(from.triangle, *width);
        for edge in 0..3 {
            let Some(index) = self.index((from.triangle, edge)) else { continue };
            for (gate, point) in searched(ground.edge(from.triangle, edge)).into_iter().enumerate()
            {
                let cost = self.nodes[index].costs[gate]
                    + point.distance(from.point) * ground.toll(from.triangle);
                if cost < best.0 && (is_roomy || is_in_reach(terms, from, edge, gate)) {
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

/// Whether no gap that is too narrow lies between a place and a gate of its triangle.
pub(super) fn is_in_reach(
    Terms { ground, width, .. }: &Terms,
    from: Place,
    edge: usize,
    gate: usize,
) -> bool {
    let point = walked(ground, (from.triangle, edge), gate, width / 2.0);
    !ground.is_pinched(from.triangle, [from.point, point], *width)
}
